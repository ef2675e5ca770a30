package fleet

import "slices"

// goal is the size that the desired scale set should have now, not counting leaving instances.
//
// In a roll it is what the surge leaves room for beside the old instances. It is
// at least 1 unless the surge is 0. With a target of 3, a surge of 1 and old
// generations of 3 and 1 there is no room, and no old instance goes before a new
// one serves, so without that floor the roll could never start.
func (b *budget) goal() int {
	switch {
	case b.InBatch:
		return max(0, b.Target+b.batchSurge())
	case !b.Rolling:
		return b.Min
	}
	room := max(b.Target+b.Surge-b.countOldAndOrdered(), min(1, b.Surge))
	// Outside the maintenance windows no surge starts, so it gets only what the old scale sets lack of the target.
	if b.Closed {
		room = min(room, b.Target-b.oldSize())
	}
	return min(b.Target, max(room, b.reached(b.Desired)))
}

// countOldAndOrdered counts the old instances, and those that a scaler has ordered and Azure has not created yet.
func (b *budget) countOldAndOrdered() int {
	instanceCount := listed(b.Old)
	for _, set := range b.Old {
		if !set.Deleting && !set.ShortOfCapacity {
			instanceCount += max(0, set.Capacity-len(set.Instances)-set.Unlisted)
		}
	}
	return instanceCount
}

func (b *budget) oldSize() (n int) {
	for _, set := range b.Old {
		n += b.reached(set)
	}
	return n
}

// reached is the size that a scale set has or is getting. A lower surge never takes
// the goal below it. It leaves out instances that Azure has failed to supply,
// so a lower surge frees a roll that is stuck on its quota.
func (b *budget) reached(set *ScaleSet) int {
	if set == nil || set.Deleting {
		return 0
	}
	staying := set.count((*Instance).isStaying)
	if set.ShortOfCapacity {
		return staying
	}
	coming := set.Capacity - (len(set.Instances) - staying)
	// A setting that gives way to another way of scaling will not finish its scale-out.
	if b.Scaling.UsesSetting() {
		coming += max(0, set.Resizing)
	}
	// In a frozen pool, an outside scaler's scale-in stands.
	if b.isFrozen() && !b.Scaling.KeepsBounds() {
		staying = min(staying, max(0, set.Capacity-set.count((*Instance).awaitsSuccessor)))
	}
	// An instance that this list lacks counts as far as the capacity still stands for it.
	return max(staying, coming, min(staying+set.Unlisted, set.Capacity))
}

// bounds returns the least and the most capacity for the desired scale set. needed is [budget.stillNeeded].
func (b *budget) bounds(needed []Member) (floor, ceiling int) {
	floor, ceiling = b.computeBaseBounds()
	if b.desiredSets() != nil {
		floor, ceiling = floor+b.countSuccessors(needed), b.addLeaving(b.computeDrainCeiling(floor, ceiling))
	}
	return min(floor, MaxCapacity), min(ceiling, MaxCapacity)
}

// computeBaseBounds returns the bounds as if no instance were leaving: the goal, and up to a scaler's maximum.
func (b *budget) computeBaseBounds() (floor, ceiling int) {
	switch goal := b.goal(); {
	case b.Min == b.Max:
		return goal, goal
	case b.isFrozen() && b.Scaling.UsesSetting():
		return b.scalersBounds(goal)
	default:
		return goal, max(goal, b.Max)
	}
}

// computeDrainCeiling raises the ceiling over the instances that the plan will remove with a drain, so that the
// setting does not remove them first. With 6 instances and replicas lowered to 3, it is 6 until one is marked.
// That also holds for a batch's surge after a revert, while the batch waits for the roll to end.
func (b *budget) computeDrainCeiling(floor, ceiling int) int {
	if !b.planScalesIn() && (!b.hasBatch || !b.Rolling) {
		return ceiling
	}
	set := b.Desired
	staying := set.count((*Instance).isStaying)
	// Capacity that Azure has not supplied is given up, or a batch or a scale-in could never end. A scale-in
	// waits for its deletes first: if the instance did appear, their late capacity would hide Azure's scale-in.
	switch {
	case !set.ShortOfCapacity || b.batchSurge() > 0 || (!b.InBatch && set.count((*Instance).isLeaving) > 0):
		return max(ceiling, staying, set.Capacity-set.count(func(i *Instance) bool { return i.Cause.ReplacedFirst() }))
	case b.InBatch:
		return max(floor, staying)
	default:
		return max(ceiling, staying)
	}
}

// addLeaving counts leaving instances toward the ceiling until they are gone, even if a delete fails.
// Otherwise Azure might scale in and remove the wrong ones. With a ceiling of 3 and one marked, it gives 4.
func (b *budget) addLeaving(ceiling int) int {
	set := b.Desired
	replaced := set.count(func(i *Instance) bool { return i.Cause.ReplacedFirst() })
	// An instance that this list omits may be leaving too.
	leaving := set.count(func(i *Instance) bool { return i.Cause != "" }) + set.Unlisted
	return max(ceiling+replaced, min(set.Capacity, ceiling+leaving))
}

// countSuccessors returns how many marked instances get a successor beside them, which raises the floor.
// In a scale-in from 6 to 3 with one marked, that is none: the 5 that stay cover the goal.
func (b *budget) countSuccessors(needed []Member) (successorCount int) {
	isSurplus := b.Scaling.UsesSetting() && !b.InBatch && b.Desired.count((*Instance).isStaying) >= b.goal()
	for _, m := range members(b.desiredSets(), (*Instance).awaitsSuccessor) {
		switch {
		case m.Cause == ScaleIn && isSurplus:
		// In a roll, a successor beside an instance that can go at once would pass the surge.
		case b.Rolling && (m.goesAtOnce() || (m.Cause == Outdated && !slices.Contains(needed, m))):
		default:
			successorCount++
		}
	}
	return successorCount
}

// scalersBounds hands a frozen pool back to Azure Autoscale, so that it scales both ways. The minimum holds
// the goal only until the scale set has reached it. In a roll it is at least 1, which gives the setting a metric.
func (b *budget) scalersBounds(goal int) (floor, ceiling int) {
	if floor = min(goal, max(0, b.Min-b.oldSize())); b.reached(b.Desired) < goal || b.Desired == nil || b.Desired.Resizing > 0 {
		floor = goal
	}
	if len(b.Old) > 0 {
		floor = max(floor, min(1, b.Max))
	}
	// The maximum leaves room for the old instances. It does not go below the scale
	// set's size to make that room, because Azure would then scale in with no drain.
	return floor, max(floor, goal, b.Max-b.oldSize(), min(b.Max, b.reached(b.Desired)))
}

// capacity returns what the desired scale set's capacity should be set to by an update.
func (b *budget) capacity(floor int, needed []Member) int {
	if b.desiredSets() == nil {
		return floor
	}
	set := b.Desired
	// The instances of a scale-in can outlast direct scaling, and an outside scaler does not know that they wait for successors.
	replacing := b.replacing() || len(needed) > 0
	switch {
	case b.Scaling.UsesSetting() || (!b.Scaling.KeepsBounds() && !replacing):
		return set.Capacity
	case set.Capacity < floor && b.Refused:
		// Take a target of 2, a quota of 3, and 2 leaving instances that wait for successors.
		// Azure refuses a capacity of 4 as a whole, so the successors start one at a time.
		return max(b.goal(), set.Capacity+1)
	case set.Capacity < floor:
		return floor
	case b.planScalesIn() && set.ShortOfCapacity && set.count((*Instance).isDeleting) == 0:
		// Only capacity that has no instance can go by an update. While a delete
		// is in flight, there is no telling whether the capacity still counts it.
		return min(set.Capacity, max(floor, set.live()))
	}
	return set.Capacity
}

// leastPeak is what the pool has now, or what the rest of the roll takes if that is more.
func (b *budget) leastPeak() int {
	return max(listed(b.sets()), b.Target+min(listed(b.Old), b.Surge))
}
