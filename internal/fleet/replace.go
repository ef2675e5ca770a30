package fleet

import (
	"cmp"
	"slices"
)

// replace returns how many of the candidates their successors have replaced. It keeps
// enough of them that they and the serving successors add up to minAvailable.
//
// With no max unavailable, a roll takes nothing until nine tenths of the goal serve, so
// that a generation that half works replaces nothing. But take a target of 10, a quota
// of 12, and two old generations of 10 and 2 that both serve. The new one can never
// start, so while Azure does not supply it the old ones give up what they have above the target.
func (b *budget) replace(candidates []Member) int {
	if len(candidates) > 0 && candidates[0].Set == b.Desired {
		return b.replaceInBatch(candidates)
	}
	switch successors := b.counting(b.desiredSets(), (*Instance).replacesOld); {
	case b.MaxUnavailable > 0 || (b.desiredSets() != nil && 10*successors >= 9*b.goal()):
		return len(candidates) - b.oldToKeep(b.minAvailable()-successors)
	case b.unsupplied() && b.serving(b.sets()) > 0:
		return len(candidates) - b.oldToKeep(b.minAvailable())
	}
	return 0
}

// oldToKeep returns how many old instances must be kept so that n remain once Azure
// has made its coming scale-ins. With 5 instances and a capacity of 4, a delete of one
// leaves 4 and a capacity of 3, so Azure still takes another.
func (b *budget) oldToKeep(n int) int {
	if n <= 0 {
		return 0
	}
	for _, set := range b.Old {
		n += b.atRisk(set, (*Instance).isStaying)
	}
	return n
}

// stillNeeded returns the leaving instances that must wait, because they still work and
// the pool is short without them.
func (b *budget) stillNeeded() []Member {
	working := slices.DeleteFunc(members(b.sets(), (*Instance).awaitsSuccessor), func(m Member) bool {
		// While no Node is Ready, the leaving instances may be the only ones that work.
		mayWork := m.Condition >= Disputed || (b.NoNodeReady && m.Condition == Unproven)
		return !mayWork || m.goesAtOnce()
	})
	if len(working) == 0 {
		return nil
	}
	slices.SortFunc(working, b.leastWorthKeeping)
	// Say that 3 are needed, 1 serves, and 4 leaving instances work in a scale set that Azure is
	// about to scale in by 1. The pool lacks 2, and the scale-in may take one that is kept, so 3 are kept.
	first, lacking, doomed := len(working), b.minAvailable(), map[*ScaleSet]int{}
	for _, set := range b.sets() {
		// An old instance that is likely to work counts too. To keep a cordoned one in its place would gain nothing.
		works := func(i *Instance) bool {
			return i.takesOver() || (i.Serves() && !b.replacing()) || (set != b.Desired && i.isStaying() && i.Condition == Likely)
		}
		lost := b.atRisk(set, works)
		lacking -= set.count(works) - lost
		doomed[set] = b.atRisk(set, (*Instance).isLive) - lost
	}
	for first > 0 && lacking > 0 {
		first--
		if m := working[first]; doomed[m.Set] > 0 && !m.Protected {
			doomed[m.Set]--
		} else {
			lacking--
		}
	}
	return b.withRoomForSuccessors(working[first:])
}

// withRoomForSuccessors leaves out the needed instances whose successors would take the desired scale set above
// [MaxCapacity]. After a revert to 1,000 instances with 100 marked, those 100 leave before their successors start.
func (b *budget) withRoomForSuccessors(needed []Member) []Member {
	overflow := b.goal() + count(b.desiredSets(), (*Instance).awaitsSuccessor) - MaxCapacity
	return slices.DeleteFunc(needed, func(m Member) bool {
		if overflow <= 0 || !b.isReverted(m) {
			return false
		}
		overflow--
		return true
	})
}

// leastWorthKeeping orders leaving instances so that the pool keeps the last ones.
func (b *budget) leastWorthKeeping(x, y Member) int {
	return cmp.Or(
		falseFirst(y.DeleteTried, x.DeleteTried), // It was drained, so to keep it keeps no pod running.
		cmp.Compare(x.Condition, y.Condition),
		falseFirst(y.Unschedulable, x.Unschedulable),
		falseFirst(x.DrainAsked == 0, y.DrainAsked == 0), // Its Node may be cordoned.
		falseFirst(x.Set == b.Desired, y.Set == b.Desired),
		oldestFirst(x, y),
	)
}
