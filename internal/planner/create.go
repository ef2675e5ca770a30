package planner

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// create creates the desired scale set if it does not exist.
func (d decided) create() (p proposal) {
	if d.listed.Desired != nil {
		return p
	}
	spec, data := d.desired.Spec, d.desired.CustomData
	capacity, reason := d.Target, "the pool has no scale set yet"
	switch {
	case len(d.listed.Old) > 0:
		capacity, reason = d.Floor, "it replaces "+namesOf(d.listed.Old)+"; "+d.describePeak()
	case d.known.EverObserved:
		reason = "the pool's scale set is gone"
	}
	if a := d.known.Attempts.Of(state.CreateOperation(spec.Name)); a.Refusals() >= refusals {
		ways := []string{"mend the input that it names", "get more quota"}
		if len(d.listed.Old) > 0 {
			ways = append(ways, "set a lower roll_max_surge if it names the quota", "revert the change")
		}
		p.warnOf(a, WarnCreateRefused, "%d attempts in a row to create %s with %s have failed; %s",
			a.Failures, spec.Name, quote.Count(capacity, "instance"), explain(a, CreateScaleSet, ", then "+either(ways)))
	}
	body := spec.Create(capacity, data.Base64())
	if foreign := d.foreignEntries(); !d.omitsForeignEntries() {
		foreign.AddTo(&body)
	} else if ids := foreign.IDs(); len(ids) > 0 {
		p.warn(WarnForeignEntriesOmitted, "Azure rejected the create of %s, so this attempt omits what other owners added "+
			"to the old scale set: %s; if it succeeds, add them again", spec.Name, some(len(ids), func(i int) string { return ids[i] }))
	}
	p.add(work{names: []state.Operation{state.CreateOperation(spec.Name)}, kind: CreateScaleSet, what: "create " + spec.Name, steps: func(b *builder) {
		// A setting outlives its target, and would put its old bounds on the new scale set.
		b.deleteSettingOf(spec.Name, strayReason)
		b.before(func(p *state.Pool) {
			p.Creating(spec.Name, capacity, data.Digest(), b.now)
			p.Edit(spec.Name, func(set *state.ScaleSet) {
				set.KubernetesVersion = ptr.Value(d.desired.Generation.KubernetesVersion)
				set.Claims = set.Claims.ForScaleSet(spec, nil, "")
			})
		})
		b.add(Step{
			Kind:    CreateScaleSet,
			Name:    spec.Name,
			Reason:  fmt.Sprintf("start %s: %s", quote.Count(capacity, "instance"), reason),
			Changes: append([]model.Change{{Field: "capacity", To: strconv.Itoa(capacity)}, d.dataChange("")}, spec.Describe()...),
			Create:  &body,
		})
		b.after(of(spec.Name, func(set *state.ScaleSet) { set.Data.Accepted(d.dataDigests(spec.Name)) }))
	}})
	return p
}

// foreignEntries returns what other owners have added to the old scale sets.
func (s *snapshot) foreignEntries() (foreign model.ForeignEntries) {
	for _, old := range s.listed.Old {
		foreign.Add(old.Resource, s.known.ScaleSets[old.Name].Claims)
	}
	return foreign
}

// omitsForeignEntries makes every other retry go without them, if Azure's code may concern them.
// After any other code they stay, or a quota error would lose them.
func (s *snapshot) omitsForeignEntries() bool {
	attempt := s.known.Attempts.Of(state.CreateOperation(s.desired.Spec.Name))
	return attempt.Response != nil && attempt.Refusals()%2 == 1 &&
		slices.ContainsFunc([]string{"Identity", "LinkedAuthorization", "Reference", "Policy"}, codeHas(*attempt.Response))
}
