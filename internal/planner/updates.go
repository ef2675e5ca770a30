package planner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// updates brings the desired scale set to its custom data, its fields and,
// where no setting holds that, its capacity. A nil capacity is left as it is.
//
// What has not failed goes as one update. After a failure each of the three goes
// on its own, and after a refusal each field does too. So whichever part Azure
// objects to, the others arrive.
func (s *snapshot) updates(capacity *int) (p proposal) {
	g := s.writable()
	if g == nil {
		return p
	}
	known, attempts := s.known.ScaleSets[g.Name], s.known.Attempts
	fields, progress := s.fieldsUpdate()
	// A list may show an update only once it has finished, so nothing is built on the listed model until then.
	inFlight := known.Update.Accepted && g.Status == model.Busy && len(s.diff.Changes) > 0
	hasFields := len(s.diff.Changes) > 0 && !s.awaitsUpgrade()
	fieldsNew := hasFields && progress == state.NotSent
	fieldsFailed := hasFields && !inFlight && (progress == state.Unanswered || progress == state.Accepted)
	resizes := capacity != nil && !inFlight && (*capacity > *g.Capacity || (*capacity < *g.Capacity && g.Status != model.Busy))
	resizeFailed := resizes && attempts.Of(resizeWork).Failures > 0
	resize := func(u update) work {
		u.capacity = capacity
		return u.work()
	}

	data := s.customData(g)
	// Inputs that keep changing bring new fields each time. If the last ones failed, the custom data goes first and alone.
	if fieldsNew && known.Update.IsUnanswered() {
		p, data = data, proposal{}
	}
	switch resizeNew := resizes && !resizeFailed; {
	case fieldsNew && resizeNew:
		both := resize(fields)
		both.names = append(both.names, resizeWork)
		p.add(both)
	case fieldsNew:
		p.add(fields.work())
	case resizeNew:
		p.add(resize(update{snapshot: s, to: g, name: resizeWork}))
	}
	p.join(data)
	if fieldsFailed {
		p.add(fields.work())
	}
	if resizeFailed {
		p.add(resize(update{snapshot: s, to: g, name: resizeWork}))
	}

	if a := attempts.Of(fields.name); a.Refusals() >= refusals && fieldsFailed {
		p.join(s.singleFields())
		p.warnOf(a, WarnUpdateRefused, "%d updates of %s in a row have failed, for %s; %s", a.Failures, g.Name, fieldPaths(s.diff.Changes),
			explain(a, UpdateScaleSet, ", then mend its cause or undo that change; if Azure refuses it only in place, change roll_token"))
	}
	if progress == state.Ineffective && !inFlight {
		p.warn(WarnUpdateRefused, "Azure accepted %d updates of %s and still shows other values for %s, so they wait for new inputs or a new token; "+
			"see its activity log for a failed operation, or for a policy that undoes them", state.MaxWrites, g.Name, fieldPaths(s.diff.Changes))
	}
	if a := attempts.Of(resizeWork); a.Refusals() >= refusals && resizeFailed {
		p.warnOf(a, WarnUpdateRefused, "%d updates of %s in a row have failed, for the capacity of %d; %s",
			a.Failures, g.Name, *capacity, explain(a, UpdateScaleSet, ", and check the quota"))
	}
	return p
}

// fieldsUpdate returns the update of all changed fields, and how far it has come.
func (s *snapshot) fieldsUpdate() (update, state.UpdateStage) {
	if len(s.diff.Changes) == 0 {
		return update{}, state.NotSent
	}
	digest := s.desired.Spec.Digest()
	return update{snapshot: s, to: s.listed.Desired, name: workName("fields", digest), fields: &s.diff}, s.known.ScaleSets[s.desired.Spec.Name].Update.StageOf(digest)
}

// singleFields returns an update for each changed field. The update of all
// stays among the work, since some changes are valid only together.
func (s *snapshot) singleFields() (p proposal) {
	if len(s.diff.Changes) == 1 {
		return p
	}
	g := s.listed.Desired
	for _, change := range s.diff.Changes {
		// The diff of all fields has succeeded, so that of one has no error to add.
		if one, err := s.desired.Spec.DiffField(change.Field, g.Resource, s.known.ScaleSets[g.Name].Claims); err == nil && len(one.Changes) > 0 {
			// A tag's name can be too long to store.
			w := update{snapshot: s, to: g, name: workName("field", state.Digest(change.Field)), fields: &one}.work()
			// They go one to a plan, because Azure takes only four updates a minute.
			w.notAfter = writesTo(g.Name)
			p.add(w)
			p.explained = append(p.explained, w.names...)
		}
	}
	return p
}

// update is one PATCH. With neither fields nor a capacity it has only the custom data, and an old scale set gets no other.
type update struct {
	*snapshot
	to       *observe.Generation
	name     state.Operation
	fields   *model.Update
	capacity *int
}

func (u update) work() work {
	w := work{names: []state.Operation{u.name}, kind: UpdateScaleSet, what: "update " + u.to.Name, steps: u.steps}
	if u.capacity != nil {
		w.request = strconv.Itoa(*u.capacity)
	}
	if u.capacity != nil || (u.fields != nil && u.fields.Guarded) {
		w.notAfter = writesTo(u.to.Name)
	} else if u.fields != nil {
		w.notAfter = []effect{{UpgradeInstances, u.to.Name}}
	}
	return w
}

func (u update) raises() bool { return u.capacity != nil && *u.capacity > *u.to.Capacity }

// carriesData decides whether the custom data goes along.
func (u update) carriesData(b *builder) bool {
	g := u.to
	if !slices.Contains(u.tokenTakers(), g) {
		return false
	}
	if b.done[effect{hasData, g.Name}] {
		// An operation in flight may be our last write of the data. If it fails and
		// this update then succeeds, no list would show the failure, so the data goes again.
		return (u.raises() || g.Status == model.Busy) && b.State().ScaleSets[g.Name].Data.Rewrites.Count == 0
	}
	// Instances that are added without it could not join. Otherwise it goes only with work that has not failed.
	return (u.fields == nil && u.capacity == nil) || u.raises() || u.known.Attempts.Of(u.name).Failures+u.known.Attempts.Of(dataWork).Failures == 0
}

// leavesOutImage makes every other retry go without the unchanged image. Azure is
// known to fail some updates that lack it, and refuses those that name an image
// which the caller may no longer read. After a failure of the fields, other work starts without it.
func (u update) leavesOutImage() bool {
	failures := u.known.Attempts.Of(u.name).Refusals()
	if all, _ := u.fieldsUpdate(); all.name != u.name && u.known.Attempts.Of(all.name).Refusals() > 0 {
		failures++
	}
	return failures%2 == 1 || u.to != u.listed.Desired
}

func (u update) steps(b *builder) {
	g := u.to
	patch := u.desired.Spec.EmptyUpdate(g.Resource)
	if u.fields != nil {
		patch = u.fields.Clone()
	}
	// A listed capacity can be wrong, and one below the live instances would delete them with no drain.
	liveCount := len(slices.DeleteFunc(slices.Clone(g.Instances), func(i *observe.Instance) bool { return i.Provisioning("deleting") }))
	if ptr.Value(g.Capacity) < liveCount {
		patch.LeaveOutCapacity()
	}
	if u.capacity != nil {
		patch.SetCapacity(g.Resource, *g.Capacity, max(*u.capacity, liveCount))
		b.deleteSettingOf(g.Name, u.fleet.Scaling.NoSettingReason())
	}
	if u.leavesOutImage() {
		patch.LeaveOutImage()
	}
	carriesData, writesData := u.carriesData(b), false
	if carriesData {
		patch.SetCustomData(u.desired.CustomData.Base64())
		if writesData = !b.done[effect{hasData, g.Name}]; writesData {
			patch.Changes = append([]model.Change{u.dataChange(b.State().ScaleSets[g.Name].Data.Digest)}, patch.Changes...)
		}
	}

	b.before(func(p *state.Pool) {
		if u.raises() {
			p.RecordRequestedCapacity(g.Name, *u.capacity)
		}
		p.Edit(g.Name, func(set *state.ScaleSet) {
			if writesData {
				set.Data.Sending(u.dataDigests(g.Name))
			}
			if u.fields != nil {
				set.SendingFields(u.desired.Spec.Digest(), g.Etag(), patch.MixesImages)
			}
		})
	})
	step := Step{Kind: UpdateScaleSet, Name: g.Name, Reason: u.reason(patch.Changes, writesData), Changes: patch.Changes, Update: &patch.Body}
	if patch.Guarded {
		step.IfMatch = g.Etag()
	}
	b.add(step)
	b.done[effect{hasData, g.Name}] = b.done[effect{hasData, g.Name}] || carriesData
	b.after(of(g.Name, func(set *state.ScaleSet) {
		if carriesData {
			set.Data.Accepted(u.dataDigests(g.Name))
		}
		// New data gives an ineffective update another try. A policy that rewrites a tag would do so again.
		if writesData && fieldNames(u.diff.Changes) != "tags" {
			set.Update.Repeats = 0
		}
		if u.fields != nil {
			set.FieldsAccepted(u.fields == &u.diff)
		}
		// A tag that is still there after two removals is left alone. On a busy scale set
		// this update may only repeat a removal that is in flight, so it does not count as another.
		if g.Status != model.Busy {
			set.Claims.Release(patch.Removed)
		}
	}))
}

func (u update) reason(changes []model.Change, writesData bool) string {
	g := u.to
	var parts []string
	switch names := fieldNames(slices.DeleteFunc(slices.Clone(changes), func(c model.Change) bool { return c.Field == "capacity" })); names {
	case "":
	case "tags":
		parts = append(parts, "write tags")
	default:
		parts = append(parts, "write "+names+" for new instances, and leave running ones alone")
	}
	switch {
	case u.raises():
		parts = append(parts, fmt.Sprintf("raise the capacity from %d to %d, as no setting of this pool holds it", *g.Capacity, *u.capacity))
	case u.capacity != nil:
		parts = append(parts, fmt.Sprintf("lower the capacity from %d to %d, which gives up only capacity that has no instance", *g.Capacity, *u.capacity))
	}
	switch failures := u.known.Attempts.Of(u.name).Failures; {
	case failures > 0:
		parts = append(parts, fmt.Sprintf("this is attempt %d", failures+1))
	case writesData && g.Status == model.Failed:
		parts = append(parts, "the last operation failed, so the custom data may not have arrived")
	case writesData && u.known.ScaleSets[g.Name].Data.Digest == "":
		parts = append(parts, "Azure never returns custom data, and none is on record")
	}
	return strings.Join(parts, "; ")
}
