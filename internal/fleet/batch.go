package fleet

import "slices"

// A batch replaces instances within the desired scale set. It stores the pool's size as a
// roll does, raises the capacity by the surge, and marks an instance once its successor serves.

// Held is instances that a cause wants replaced, and that no batch can start for.
type Held struct {
	Cause   Cause
	Members []Member
	// Why completes "because", and ends in the way out.
	Why string
}

// addToBatch notes the instances of the desired scale set that a cause wants replaced. A roll goes first.
func (b *budget) addToBatch(cause Cause, proposed []proposal) {
	for _, p := range proposed {
		if p.operation != replace || len(p.candidates) == 0 || p.candidates[0].Set != b.Desired || b.Rolling || (b.isHeld() && !b.InBatch) {
			continue
		}
		if why := b.batchObstacle(p.candidates); why != "" {
			b.held = append(b.held, Held{Cause: cause, Members: p.candidates, Why: why})
			continue
		}
		b.InBatch = true
		for _, m := range p.candidates {
			m.due = true
		}
	}
}

// batchObstacle returns why a batch cannot start or go on, or "".
func (b *budget) batchObstacle(candidates []Member) string {
	// A candidate may be cordoned by a batch that a lost state has forgotten.
	cordoned := slices.DeleteFunc(slices.Clone(candidates), func(m Member) bool { return !m.Unschedulable })
	switch set := b.Desired; {
	case set.Outdated:
		return "Azure has yet to take the inputs' image and size, which successors should get; see the other warnings"
	case set.ForeignSetting:
		return "someone else's autoscale setting would undo the surge; delete that setting"
	case b.InBatch:
		return ""
	case b.serving(b.sets())+len(cordoned) < b.Target:
		return "fewer instances serve than the target; repair or remove those that do not"
	case set.Capacity+set.Resizing != b.Target || set.live() != b.Target:
		return "the scale set is not at its target; wait for it to be resized"
	case b.Target >= MaxCapacity && b.MaxUnavailable == 0:
		return "the scale set has no room for a successor; set roll_max_unavailable"
	}
	return ""
}

// batchSurge is how far a batch's goal is above the target. Leaving instances take up the surge until
// they are gone, so with a max unavailable it can be negative. A held batch keeps only the surge that stands.
func (b *budget) batchSurge() int {
	if !b.InBatch {
		return 0
	}
	due, leaving := count(b.desiredSets(), (*Instance).isDue), count(b.desiredSets(), (*Instance).isLeaving)
	// An instance that the list lacks may be due too. It counts as due if the setting's minimum already includes its successor.
	for _, set := range b.desiredSets() {
		due += max(0, min(set.Unlisted-set.UnlistedLeaving, set.SettingMin-b.Target-leaving-due))
	}
	surge := min(due, b.BatchSurge-leaving)
	if b.isHeld() {
		return min(surge, max(0, b.reached(b.Desired)-b.Target))
	}
	return surge
}

// replaceInBatch returns how many of the candidates go, within the pace of surge plus max unavailable.
func (b *budget) replaceInBatch(candidates []Member) (n int) {
	spare := b.counting(b.desiredSets(), (*Instance).takesOver) - b.minAvailable()
	pace := b.BatchSurge + b.MaxUnavailable - count(b.desiredSets(), (*Instance).isLeaving)
	for _, m := range candidates {
		if m.Serves() {
			spare--
		}
		if !m.due || b.isHeld() || n >= pace || (spare < 0 && m.Condition >= Disputed) {
			break
		}
		n++
	}
	return n
}

// batchGoesOn holds until nothing is left to do and the capacity is back at the target.
// It outlasts a deleted scale set, so that the new one gets the size without the surge.
func (b *budget) batchGoesOn() bool {
	if !b.InBatch || b.desiredSets() == nil {
		return b.InBatch
	}
	set := b.Desired
	return set.Capacity != b.Target || set.Resizing != 0 || set.live() != b.Target ||
		set.count(func(i *Instance) bool { return (i.due && !b.isHeld()) || i.isLeaving() }) > 0
}
