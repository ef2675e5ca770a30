package fleet

import "slices"

// Decision is what the budget grants. Its members show the pool after the decision.
type Decision struct {
	// Target is the pool's, less what requests take from a pool that a scaler owns.
	Target int
	// InBatch is whether a batch starts or goes on, so that the target must be stored.
	InBatch bool
	// Fall is what is left of [Pool.Fall], for instances that could not be marked yet.
	Fall int
	// Goal is the desired scale set's size for now, not counting leaving instances.
	// Serving is how many of its instances serve and will stay.
	Goal, Serving int
	// Old is how many instances the old scale sets have.
	Old int
	// Floor and Ceiling bound the desired scale set's capacity, leaving instances included.
	Floor, Ceiling int
	// Capacity is what an update must set, where no setting of the pool does that. Otherwise it is the listed one.
	Capacity int

	// Leaving are the marked instances that are not being deleted yet. Store them before any drain.
	Leaving []Member
	// Removals are those of them that may go now.
	Removals []Removal
	Held     []Held
	Wait     Wait
	Counts   Counts
	// After holds every listed instance, with the new marks.
	After []*ScaleSet

	leastPeak, maxUnavailable int
	desiredName               string
}

// Peak is the most instances that the pool will have from here on if the desired
// scale set gets this capacity, unless someone else adds some.
func (d Decision) Peak(capacity int) int { return max(d.leastPeak, d.Old+capacity) }

// budget is the work of one decision. Its pool is a copy, in which it marks instances.
type budget struct {
	Pool
	// protected are the instances that keep a scale-in from reaching the target.
	protected []Member
	// waitsForNodes is set if instances could be marked once any Node is Ready.
	waitsForNodes bool
	// emptied are the removals of scale sets that have no instances.
	emptied  []Removal
	held     []Held
	fallLeft int
}

// Decide asks every cause, and grants what the pool can afford.
func (p Pool) Decide() Decision {
	b := &budget{Pool: p.clone()}
	proposed := make([][]proposal, len(policies))
	for n, policy := range policies {
		proposed[n] = policy.propose(&b.Pool)
		b.addToBatch(policy.traits().cause, proposed[n])
	}
	for n, policy := range policies {
		for _, proposal := range proposed[n] {
			b.grant(policy.traits(), proposal)
		}
	}

	d := Decision{Target: b.Target, InBatch: b.batchGoesOn(), Goal: b.goal(), Serving: b.serving(b.desiredSets()), Old: listed(b.Old), After: b.sets()}
	d.Fall, d.Held = b.fallLeft, b.held
	needed := b.stillNeeded()
	d.Floor, d.Ceiling = b.bounds(needed)
	d.Capacity = b.capacity(d.Floor, needed)
	d.leastPeak, d.Counts, d.maxUnavailable, d.desiredName = b.leastPeak(), b.Counts(), p.MaxUnavailable, p.DesiredName
	d.Leaving = members(b.sets(), func(i *Instance) bool { return i.isLeaving() && i.isLive() })
	d.Removals = b.removals(d.Leaving)
	d.Wait = b.wait(d, needed)
	return d
}

func (b *budget) grant(t traits, p proposal) {
	staying := slices.DeleteFunc(slices.Clone(p.candidates), Member.isLeaving)
	switch p.operation {
	case removeNow:
		b.removeNow(t.cause, p.candidates)
	case shrink:
		b.mark(t, staying, b.shrink(staying, p.protected))
	case followFall:
		n := b.followFall(staying)
		b.fallLeft = n - b.mark(t, staying, n)
	case replace:
		b.mark(t, staying, b.replace(staying))
	case removeSpare:
		b.mark(t, staying, b.removeSpare(staying))
	case freeQuota:
		b.mark(t, staying, b.freeQuota(staying))
	case deleteEmpty:
		b.deleteEmpty(t.cause)
	}
}

// mark marks the first n candidates, and returns how many it did. While no Node is Ready, nothing tells which instances
// the pool can do without. A mark cannot be taken back, so it waits until the cluster answers,
// and until the drain has a slot.
func (b *budget) mark(t traits, candidates []Member, n int) (marked int) {
	if n <= 0 || len(candidates) == 0 {
		return 0
	}
	slots := b.countFreeDrainSlots()
	for _, m := range candidates[:min(n, len(candidates))] {
		if b.NoNodeReady && b.minAvailable() > 0 && m.Condition.NeedsDrain() && (!t.obeysRemoveFirst || !m.removeFirstApplies) {
			b.waitsForNodes = true
			continue
		}
		if t.replacedFirst && m.Condition.NeedsDrain() && m.DrainWeight != CountsNever {
			if slots--; slots < 0 {
				continue
			}
		}
		m.Stage, m.Cause, marked = Marked, t.cause, marked+1
	}
	return marked
}

// removeNow takes every candidate. Where a scaler owns the size, a removed
// instance is not replaced, so a stored target falls with it. It never
// falls below what still serves: to delete ten failed new instances must not
// cost ten old ones that work.
func (b *budget) removeNow(cause Cause, candidates []Member) {
	lost := 0
	for _, m := range candidates {
		if m.Serves() {
			lost++
		}
		// An instance that already goes at once keeps its cause.
		if m.isStaying() || m.Cause.ReplacedFirst() {
			m.Stage, m.Cause = max(m.Stage, Marked), cause
		}
	}
	if !b.replacing() || lost == 0 {
		return
	}
	target := max(b.Min, b.Target-lost, min(b.Target, count(b.sets(), (*Instance).Serves)))
	// Max unavailable may be a percentage of the target, so it falls in proportion until the next reconcile works it out anew.
	if target < b.Target {
		b.MaxUnavailable = b.MaxUnavailable * target / b.Target
	}
	b.Target = target
}

// shrink returns how many candidates a scale-in takes. It stops short of the
// target if a protected instance that does not serve would otherwise stay in
// place of one that does. Only RemoveFirst with direct scaling overrides that.
func (b *budget) shrink(candidates, protected []Member) (n int) {
	// Capacity that has no instance goes first, which takes a second list to confirm.
	if set := b.Desired; (set.Capacity > len(set.Instances) && !set.ShortOfCapacity) || b.awaitsAzureScaleIn() {
		return 0
	}
	surplus := count(b.desiredSets(), (*Instance).isStaying) - b.atRisk(b.Desired, (*Instance).isStaying) - b.scaleInTarget()
	surplus -= min(count(b.desiredSets(), (*Instance).isDue), b.BatchSurge)
	serving := b.serving(b.sets())
	for _, m := range candidates {
		if n >= surplus || (m.Condition == Up && !m.removeFirstApplies && serving <= b.Target) {
			break
		}
		if m.Condition == Up {
			serving--
		}
		n++
	}
	if n < surplus {
		b.protected = protected
	}
	return n
}

// awaitsAzureScaleIn reports whether the setting has made Azure remove instances of its own choice, and that is
// still to come. The plan's scale-in waits for it, because the late capacity of its deletes would hide it.
func (b *budget) awaitsAzureScaleIn() bool {
	return b.Scaling.UsesSetting() && b.desiredSets() != nil && b.atRisk(b.Desired, (*Instance).isLive) > 0
}

// followFall returns how many candidates go for the fall of the target. Only
// RemoveFirst with direct scaling takes the pool below that.
func (b *budget) followFall(candidates []Member) (n int) {
	staying, serving := b.counting(b.sets(), (*Instance).isStaying), b.serving(b.sets())
	for _, m := range candidates {
		if m.Serves() {
			serving--
		}
		if n >= b.Fall || (!m.removeFirstApplies && (staying-n <= b.Target || (m.Serves() && serving < b.Target))) {
			break
		}
		n++
	}
	return n
}

// freeQuota returns how many of the old instances that do not serve go. As many
// stay as the pool lacks, since they may yet recover. While nothing serves at all
// the readiness itself is in doubt, so only dead instances go. Those also go when
// Azure does not supply the desired scale set: one dead instance of three would
// otherwise hold, for ever, the quota that its successor needs.
func (b *budget) freeQuota(candidates []Member) int {
	dead := 0
	for dead < len(candidates) && candidates[dead].Condition == Dead {
		dead++
	}
	working := b.counting(b.sets(), (*Instance).takesOver)
	// With no Nodes, an instance that a stale list shows as starting may serve. A cordoned one cannot replace it.
	starting := count(b.Old, func(i *Instance) bool { return i.isStaying() && i.Starting && !i.Broken && i.Condition < Likely })
	starting = min(starting, max(0, b.minAvailable()-working))
	for _, m := range b.stillNeeded() {
		if m.Condition >= Likely {
			working++
		}
	}
	// One that lacks only its power state probably works. It goes when it is replaced.
	likely := count(b.Old, func(i *Instance) bool { return i.isStaying() && i.Condition == Likely })
	surplus := len(candidates) - max(likely+starting, b.minAvailable()-working)
	switch {
	case working == 0 && b.minAvailable() > 0:
		return dead
	case b.unsupplied():
		return max(dead, surplus)
	}
	return surplus
}

// deleteEmpty keeps an empty old scale set until the desired one exists, or needs its room.
func (b *budget) deleteEmpty(cause Cause) {
	for _, set := range b.Old {
		if !set.Deleting && set.holdsOnly(0) && (b.desiredSets() != nil || b.unsupplied()) && !b.keepsLastOld() {
			b.emptied = append(b.emptied, Removal{Set: set, Cause: cause, Whole: true})
		}
	}
}

// minAvailable is how many instances must serve.
func (b *budget) minAvailable() int {
	if b.replacing() {
		return max(0, b.Target-b.MaxUnavailable)
	}
	return b.Target
}

// unsupplied reports whether Azure does not supply the desired scale set, most likely for lack of quota.
func (b *budget) unsupplied() bool {
	return b.Refused || (b.Desired != nil && b.Desired.ShortOfCapacity)
}

// serving counts the instances that serve and will stay.
func (b *budget) serving(sets []*ScaleSet) int { return b.counting(sets, (*Instance).Serves) }

// counting counts the instances that match and will stay. A scale-in by Azure
// may take any instance, so it is assumed to take those that match.
func (b *budget) counting(sets []*ScaleSet, match func(*Instance) bool) (n int) {
	for _, set := range sets {
		n += set.count(match) - b.atRisk(set, match)
	}
	return n
}

// atRisk returns how many of the instances that match Azure may be about to remove,
// as there are more than a capacity that is set or coming. It takes no protected one.
func (b *budget) atRisk(set *ScaleSet, match func(*Instance) bool) int {
	staying := set.Capacity + min(0, set.Resizing)
	if set == b.Desired && b.Scaling.UsesSetting() {
		_, ceiling := b.bounds(nil)
		staying = min(staying, ceiling)
	}
	above := set.live() - staying
	if above <= 0 {
		return 0
	}
	return min(above, set.count(func(i *Instance) bool { return match(i) && !i.Protected }))
}

// keepsLastOld reports whether the only old scale set stays even if it is empty. While Azure rejects the create,
// a pool that has scaled to 0 can grow in no other.
func (b *budget) keepsLastOld() bool {
	return b.Desired == nil && b.Refused && len(b.Old) == 1 && b.MaxUnavailable == 0
}
