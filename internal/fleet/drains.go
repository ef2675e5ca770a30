package fleet

import (
	"cmp"
	"slices"
)

// This file applies [Pool.MaxDrains] and [Pool.MaxCordoned]. Requests, repairs and instances that need
// no drain do not count, or a limit of 1 would deadlock on a broken successor.

// DrainWeight says toward which limits an instance counts while it is drained.
type DrainWeight uint8

// The weights.
const (
	// CountsFully counts toward both limits.
	CountsFully DrainWeight = iota
	// CountsAsCordoned has a stalled drain. It releases its slot, so that it does not block the others.
	CountsAsCordoned
	// CountsNever has a Node that is not Ready, whose pods are already unavailable.
	CountsNever
)

// isCordoned reports whether a marked instance counts toward [Pool.MaxCordoned].
func (i *Instance) isCordoned() bool {
	return i.awaitsSuccessor() && i.Condition.NeedsDrain() && i.DrainWeight != CountsNever
}

// holdsDrainSlot reports whether a marked instance counts toward [Pool.MaxDrains]. The drains of a
// reverted roll do not: they may be blocked, and the new Nodes that caused the revert must lose their pods.
func (b *budget) holdsDrainSlot(m Member) bool {
	return m.isCordoned() && m.DrainWeight == CountsFully && !b.isReverted(m)
}

func (b *budget) isReverted(m Member) bool { return m.Set == b.Desired && m.Cause == Roll }

// countFreeDrainSlots returns how many more instances may be marked for a drain. One that the pool
// still needs is not being drained, and must not keep the quota of its successor from being freed.
//
// With 20 instances, the default limits are 2 drains and 6 cordoned. While every drain is blocked, 2 more are
// marked every five minutes, up to 6. If the roll is then reverted, 2 of the new instances can still be drained.
func (b *budget) countFreeDrainSlots() int {
	drainCount, cordonedCount, revertedCount := 0, 0, 0
	for _, set := range b.sets() {
		drainCount, cordonedCount = drainCount+set.UnlistedLeaving, cordonedCount+set.UnlistedLeaving
	}
	for _, m := range withoutMembers(members(b.sets(), (*Instance).isCordoned), b.stillNeeded()) {
		if b.isReverted(m) {
			revertedCount++
			continue
		}
		if cordonedCount++; b.holdsDrainSlot(m) {
			drainCount++
		}
	}
	if !b.replacing() {
		return b.MaxDrains - drainCount
	}
	return min(b.MaxDrains-drainCount, max(b.MaxCordoned-revertedCount, b.MaxDrains)-cordonedCount)
}

// beyondDrainLimit returns the leaving instances that must wait for a slot, as after a lower limit.
// Those that were being drained last keep theirs.
func (b *budget) beyondDrainLimit(going []Member) []Member {
	draining := slices.DeleteFunc(slices.Clone(going), func(m Member) bool { return !b.holdsDrainSlot(m) })
	if len(draining) <= b.MaxDrains {
		return nil
	}
	slices.SortFunc(draining, func(x, y Member) int {
		return cmp.Or(cmp.Compare(y.DrainAsked, x.DrainAsked), oldestFirst(x, y))
	})
	return draining[b.MaxDrains:]
}

// withoutMembers returns those of all that are not in omitted.
func withoutMembers(all, omitted []Member) []Member {
	isOmitted := make(map[*Instance]bool, len(omitted))
	for _, m := range omitted {
		isOmitted[m.Instance] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(m Member) bool { return isOmitted[m.Instance] })
}
