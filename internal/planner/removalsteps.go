package planner

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// removal turns what the budget has granted into steps.
type removal struct {
	fleet.Removal
	decided
	from *observe.Generation
	name state.Operation
}

func (r removal) subject() string {
	if len(r.Members) == 0 {
		return r.from.Name
	}
	return r.nodeNames(r.Members)
}

// mayRepeat reports whether Azure may have accepted this delete before.
func (r removal) mayRepeat() bool {
	if len(r.Members) == 0 {
		return r.known.ScaleSets[r.from.Name].DeleteTried
	}
	return slices.ContainsFunc(r.Members, func(m fleet.Member) bool { return m.DeleteTried })
}

func (r removal) steps(b *builder) {
	// While Azure refuses the new scale set, only the old one's setting can replace a single instance.
	isAllThereIs := r.listed.Desired == nil && r.fleet.Refused && !r.Whole && !r.Cause.ReplacedFirst()
	if r.from != r.listed.Desired && !isAllThereIs {
		r.deleteSetting(b)
	}
	first, rest := r.split()
	if len(first) > 0 {
		r.remove(b, first, false)
		b.accepted()
		b.after(func(p *state.Pool) { p.Attempts.PartlySucceeded(r.name, stallFailureCount) })
	}
	r.remove(b, rest, r.Whole)
}

// keepsSetting reports whether the removal lowers the setting's minimum in place of deleting
// the setting. Batches and scale-ins are frequent, and each delete would lose the tags that others have added.
func (r removal) keepsSetting() bool {
	return (r.InBatch || r.Cause != fleet.Roll) && r.from == r.listed.Desired && r.Cause.ReplacedFirst() && r.fleet.Scaling.UsesSetting()
}

// lowerMinimum takes the drained instances off the setting's minimum, or Azure would replace them a second time.
func (r removal) lowerMinimum(b *builder, members []fleet.Member) {
	for _, m := range members {
		if m.Stage == fleet.Marked {
			b.deleted++
		}
	}
	put := settingPut{snapshot: r.snapshot, to: r.from, profile: r.desired.Profile, reason: "the drained instances are about to be deleted, and must not be replaced again"}
	put.profile.Bounds = autoscale.Bounds{Min: max(min(r.Floor, r.Goal), r.Floor-b.deleted), Max: r.Ceiling}
	if bounds, ok := autoscale.BoundsOf(r.from.Setting); !ok || bounds.Min <= put.profile.Bounds.Min {
		return
	}
	var p proposal
	put.tags = model.MergeTags(nil, r.from.Setting.Tags, nil)
	if _, err := put.propose(&p, r.name); err == nil {
		p.work[0].steps(b)
		b.done[effect{lowersMinimum, r.settingName(r.from.Name)}] = true
		// Record it as the setting's latest write. The next one then waits only if it asks for the same bounds.
		written := b.writeOf(p.work[0]).Accepted()
		b.after(func(p *state.Pool) { p.Writes[workName("put", r.settingName(r.from.Name))] = written })
	}
}

func (r removal) deleteSetting(b *builder) {
	b.deleteSettingOf(r.from.Name, "it would replace the instances that "+r.from.Name+" is about to lose")
}

// remove adds the drain and the delete of some members. With whole, it deletes the scale set.
func (r removal) remove(b *builder, members []fleet.Member, whole bool) {
	newStep := func(kind StepKind, ids []string) Step {
		step := instanceStep(kind, r.from, ids, r.reason(len(members), whole))
		step.Cause = r.Cause
		return step
	}
	edit := func(ids []string, transition func(*state.Leaving)) func(*state.Pool) {
		return of(r.from.Name, func(set *state.ScaleSet) { set.EditLeaving(ids, transition) })
	}
	toDrain := idsOf(slices.DeleteFunc(slices.Clone(members), func(m fleet.Member) bool {
		return !m.Condition.NeedsDrain() || r.hasTimedOut(m)
	}))
	if len(toDrain) > 0 {
		b.before(edit(toDrain, func(l *state.Leaving) { l.Drain.Requesting(b.now) }))
		step := newStep(Drain, toDrain)
		step.Stalled, step.Origin.isClusterUnreachable = r.isStalled(), r.fleet.NoNodeReady
		step.Origin.hasTimeout = r.desired.DrainTimeout != 0
		b.add(step)
	}
	// The desired scale set keeps its setting through the drain, so that the pool can scale while that is blocked.
	if r.keepsSetting() {
		r.lowerMinimum(b, members)
	} else if r.Cause.ReplacedFirst() {
		r.deleteSetting(b)
	}
	ids := idsOf(members)
	b.Record("that they are ready to be deleted", edit(ids, func(l *state.Leaving) {
		// The scale set's own status shows how its delete ends. If it is idle again, the instances are still there.
		if l.SendingDelete(b.now); whole {
			l.DeleteFailed()
		}
	}))
	if whole {
		b.add(newStep(DeleteScaleSet, ids))
		b.after(of(r.from.Name, (*state.ScaleSet).DeleteAccepted))
		return
	}
	// Another owner's setting may refill the scale set, which must not count as a scale-out.
	if !r.Set.ForeignSetting {
		b.before(func(p *state.Pool) { p.Rollout.RecordDeletes(r.from.Name, len(ids)) })
	}
	b.add(newStep(DeleteInstances, ids))
	b.after(edit(ids, func(l *state.Leaving) { l.DeleteInProgress("") }))
	// The delete lowers the capacity, so to raise it once more is no repeat.
	if r.from == r.listed.Desired && b.State().Writes[resizeWork].Failures == 0 {
		b.after(func(p *state.Pool) { delete(p.Writes, resizeWork) })
	}
}

func idsOf(members []fleet.Member) (ids []string) {
	for _, m := range members {
		ids = append(ids, m.ID)
	}
	return ids
}

func (r removal) reason(n int, whole bool) string {
	what := quote.Count(n, "instance")
	if whole {
		what = "the whole old scale set, with " + what
	}
	return r.Reason(r.Removal, what)
}

// instanceStep returns a step for some of a generation's instances, with slices of its own.
func instanceStep(kind StepKind, g *observe.Generation, ids []string, reason string) Step {
	step := Step{Kind: kind, Name: g.Name, Reason: reason, InstanceIDs: slices.Clone(ids)}
	for _, id := range ids {
		step.ProviderIDs = append(step.ProviderIDs, g.ProviderID(id))
	}
	return step
}
