package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

const strayReason = "its target is not a listed scale set of this pool"

// settingDeletes removes the settings that would do harm.
func (s *snapshot) settingDeletes() (p proposal) {
	p.add(s.strayDeletes(strayReason)...)
	if g := s.writable(); g != nil && !s.fleet.Scaling.UsesSetting() && s.known.HasSetting(g.Name) {
		p.add(s.settingDelete(g.Name, s.fleet.Scaling.NoSettingReason()))
	}
	for _, g := range s.listed.Old {
		bounds, ok := autoscale.BoundsOf(g.Setting)
		canShrink := g.Setting != nil && (!ok || bounds.Min < max(bounds.Max, ptr.Value(g.Capacity)))
		switch {
		case s.known.HasSetting(g.Name) && s.needsTokens(g) && !s.canTakeTokens(g):
			p.add(s.settingDelete(g.Name, g.Name+" gets no new join token, so growth goes to the new scale set"))
		case canShrink && s.fleet.Closed && s.writable() != nil:
			p.add(s.settingDelete(g.Name, "the roll waits for a maintenance window, so growth goes to the new scale set"))
		case canShrink && s.desired.Paused && s.writable() != nil:
			p.add(s.settingDelete(g.Name, "the roll is paused, so "+g.Name+" must not shrink, and growth goes to the new scale set"))
		}
	}
	return p
}

// strayDeletes removes the pool's settings whose scale sets are gone.
func (s *snapshot) strayDeletes(reason string) (all []work) {
	scaleSets := slices.Collect(maps.Keys(s.known.Settings))
	for _, name := range s.listed.StraySettings {
		if scaleSet, isUsual := strings.CutSuffix(name, naming.AutoscaleSetting("")); isUsual && s.listed.Find(scaleSet) == nil {
			scaleSets = append(scaleSets, scaleSet)
		} else if !slices.ContainsFunc(scaleSets, func(scaleSet string) bool { return s.settingName(scaleSet) == name }) {
			all = append(all, work{names: []state.Operation{workName("delete", name)}, kind: DeleteAutoscale, what: "delete " + name, steps: func(b *builder) {
				b.add(Step{Kind: DeleteAutoscale, Name: name, Reason: reason})
			}})
		}
	}
	slices.Sort(scaleSets)
	for _, name := range slices.Compact(scaleSets) {
		if s.listed.Find(name) == nil && s.known.ScaleSets[name].MissingSince == 0 {
			all = append(all, s.settingDelete(name, reason))
		}
	}
	return all
}

func (s *snapshot) settingDelete(scaleSet, reason string) work {
	name := s.settingName(scaleSet)
	return work{
		names:    []state.Operation{workName("delete", name)},
		kind:     DeleteAutoscale,
		what:     "delete " + name,
		notAfter: []effect{{DeleteAutoscale, name}},
		steps:    func(b *builder) { b.deleteSettingOf(scaleSet, reason) },
	}
}

// deleteSettingOf deletes the pool's own setting of a scale set, if it may have one by now.
func (b *builder) deleteSettingOf(scaleSet, reason string) {
	name := listsync.SettingName(b.listed, b.State(), scaleSet)
	mayExist := b.State().HasSetting(scaleSet) || slices.Contains(b.listed.StraySettings, name)
	if !mayExist || b.done[effect{DeleteAutoscale, name}] {
		return
	}
	b.add(Step{Kind: DeleteAutoscale, Name: name, Reason: reason})
	b.after(func(p *state.Pool) {
		delete(p.Settings, scaleSet)
		delete(p.Writes, workName("put", name)) // The same write is then no repeat.
	})
}

// setting leaves the capacity to a setting, since an update with a stale capacity would resize the scale set.
func (d decided) setting() proposal {
	put := settingPut{snapshot: d.snapshot, to: d.writable(), profile: d.desired.Profile}
	put.profile.Bounds = autoscale.Bounds{Min: d.Floor, Max: d.Ceiling}
	put.reason = "the capacity is " + put.profile.String()
	switch {
	case d.InBatch:
		put.reason = fmt.Sprintf("hold %d instances while some are replaced", d.Floor)
	case !d.fleet.Rolling && d.Ceiling > d.fleet.Max:
		put.reason += ", so that Azure removes no instance before its drain"
	case d.fleet.Rolling && d.fleet.Closed:
		put.reason = "the roll waits for a maintenance window, and " + put.reason
	case d.fleet.Rolling:
		put.reason = fmt.Sprintf("hold the roll's goal of %d, so that idle new nodes are not scaled in", d.Goal)
	}
	if put.countsLeaving = d.Floor > d.Goal && len(d.Leaving) > 0; put.countsLeaving {
		put.reason += fmt.Sprintf("; %d more are leaving, and stay until their replacements serve", d.Floor-d.Goal)
	}
	return put.proposal()
}

// steadySetting writes the inputs' own bounds for a scale set with no capacity,
// if nothing is under way that the budget would change them for.
func (s *snapshot) steadySetting() proposal {
	isLeaving := s.fleet.Counts().Leaving > 0
	if s.verdict.Reason != listsync.CapacityUnknown || s.fleet.Rolling || s.fleet.InBatch || isLeaving {
		return proposal{}
	}
	return settingPut{snapshot: s, to: s.writable(), profile: s.desired.Profile, reason: "the capacity is " + s.desired.Profile.String()}.proposal()
}

// proposal has the write, and after a failure also one with no new tags.
func (put settingPut) proposal() (p proposal) {
	s, g := put.snapshot, put.to
	if g == nil || !s.fleet.Scaling.UsesSetting() {
		return p
	}
	name, observed := s.settingName(g.Name), ptr.Value(g.Setting).Tags
	put.tags = model.MergeTags(s.desired.Spec.Tags, observed, s.known.Settings[g.Name].Claims)
	p.warnings = tagWarnings(name, put.tags.LeftOut)
	all := workName("put", name)
	changes, err := put.propose(&p, all)
	if last := s.known.Writes[all]; len(p.work) > 0 && fieldNames(changes) == "tags" &&
		last.Failures == 0 && last.Repeats >= state.MaxWrites && last.Request == state.Digest(p.work[0].request) {
		p.work, p.suspended = nil, []state.Operation{all}
		p.warn(WarnWriteHasNoEffect, "Azure accepted %d writes of %s and still shows other values for %s, so they have stopped; "+
			"look for a policy that rewrites tags", last.Repeats, name, fieldPaths(changes))
		return p
	}
	a := s.known.Attempts.Of(all)
	if err == nil && (a.Refusals() > 0 || s.known.Writes[all].Repeats >= state.MaxWrites) && len(put.tags.Changes) > 0 {
		// Also write the bounds with no new tags but the owner's, so that a refused tag cannot block them.
		ownerTags := maps.Clone(s.desired.Spec.Tags)
		maps.DeleteFunc(ownerTags, func(key, _ string) bool { return g.Setting != nil || !model.IsOwnerTag(key) })
		put.tags = model.MergeTags(ownerTags, observed, nil)
		_, err = put.propose(&p, workName("bounds", name))
	}
	if a.Refusals() >= refusals && len(changes) > 0 {
		what := "creating it"
		if g.Setting != nil {
			what = fieldPaths(changes)
		}
		p.warnOf(a, WarnUpdateRefused, "%d writes of %s in a row have failed, for %s; %s",
			a.Failures, name, what, explain(a, PutAutoscale, ", then undo that change"))
		p.explained = append(p.explained, workName("bounds", name))
	}
	if err != nil {
		p.err = refuse(Unreadable, "autoscale_settings", "cannot build %s: %v", name, err)
	}
	return p
}

// settingPut is one write of a scale set's setting.
type settingPut struct {
	*snapshot
	to      *observe.Generation
	profile autoscale.Profile
	tags    model.TagMerge
	reason  string
	// countsLeaving is set if the minimum has room for leaving instances beside their successors.
	countsLeaving bool
}

// propose adds the write if it changes anything, and returns the changes.
func (put settingPut) propose(p *proposal, as state.Operation) (changes []model.Change, err error) {
	g := put.to
	desired := autoscale.Setting{
		Name: put.settingName(g.Name), Location: put.desired.Spec.Location, TargetID: put.listed.Scope.ScaleSetID(g.Name), Profile: put.profile,
	}
	for _, change := range desired.Diff(g.Setting) {
		changes = append(changes, model.Change(change))
	}
	changes = append(changes, put.tags.Changes...)
	if len(changes) == 0 {
		return nil, nil
	}
	desired.Tags = put.tags.Tags
	body, err := desired.Resource()
	if observed := ptr.Value(g.Setting).Properties; err == nil && observed != nil && len(observed.Notifications) > 0 {
		err = model.Recode(observed.Notifications, &body.Properties.Notifications)
	}
	reason := "write " + fieldNames(changes) + ": " + put.reason
	if g.Setting == nil {
		reason = "create it: " + put.reason
		for i := range changes {
			changes[i].From = ""
		}
	}

	// Once the setting was deleted to let instances go, the next plan restores it.
	w := work{names: []state.Operation{as}, kind: PutAutoscale, what: "write " + desired.Name, request: put.profile.String() + requestOf(changes),
		notAfter: []effect{{DeleteAutoscale, desired.Name}, {lowersMinimum, desired.Name}}}
	if bounds, _ := autoscale.BoundsOf(g.Setting); put.profile.Bounds.Min > max(bounds.Min, ptr.Value(g.Capacity)) && slices.Contains(put.tokenTakers(), g) {
		w.after = []effect{{hasData, g.Name}}
	}
	// Room for instances that this plan has just deleted would start too many, and Azure would then scale in with no drain.
	if put.countsLeaving {
		w.notAfter = append(w.notAfter, effect{DeleteInstances, g.Name})
	}
	w.steps = func(b *builder) {
		b.before(func(p *state.Pool) {
			p.RecordRequestedCapacity(g.Name, put.profile.Bounds.Min)
			if g.Setting == nil {
				p.EditSetting(g.Name, func(setting *state.Setting) {
					setting.Create.Sending(b.now)
					setting.Claims = setting.Claims.ForTags(put.desired.Spec.Tags, nil)
				})
			}
		})
		b.add(Step{Kind: PutAutoscale, Name: desired.Name, Reason: reason, Changes: changes, Setting: &body,
			Origin: Origin{scaleSet: g.Name, createsSetting: g.Setting == nil}})
		b.after(func(p *state.Pool) { p.Settings[g.Name].Claims.Release(put.tags.Removed) })
		b.after(func(p *state.Pool) { delete(p.Writes, workName("delete", desired.Name)) })
	}
	p.add(w)
	return changes, err
}
