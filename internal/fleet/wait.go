package fleet

import "slices"

// Wait is why the budget grants no more.
type Wait struct {
	Reason Reason
	// Members are the instances that the pool waits for, oldest first.
	Members []Member
	// Have and Want are the count that falls short, and what it should be.
	Have, Want int
	// Unsupplied is how many of the desired instances Azure has not listed at all.
	Unsupplied int
	// StillNeeded is how many leaving instances wait until others take over.
	StillNeeded int
}

// Reason is the kind of a [Wait].
type Reason uint8

// The reasons.
const (
	// Nothing is held back.
	Nothing Reason = iota
	// NotListed waits for the desired scale set to appear.
	NotListed
	// DesiredDeleting waits for it to be gone, so that it can be created again.
	DesiredDeleting
	// RollPaused waits for the user.
	RollPaused
	// WindowClosed waits for a maintenance window.
	WindowClosed
	// NoneReady waits for any Node to be Ready, before it marks instances.
	NoneReady
	// TooFewServe waits for instances of the desired scale set to serve.
	TooFewServe
	// Soaking waits for successors to have been Ready for the minimum time.
	Soaking
	// Protected waits for the protection of instances to be lifted.
	Protected
	// Leaving waits for instances or old scale sets to go.
	Leaving
	// Resizing waits for the capacity to come within its bounds.
	Resizing
	// Starting waits for instances to appear and boot.
	Starting
	// SurgeLeft waits until instances above the target, such as a batch's surge, can be removed.
	SurgeLeft
	// AwaitingRepair waits for failed instances to be replaced.
	AwaitingRepair
)

func (b *budget) wait(d Decision, needed []Member) Wait {
	w := b.firstWait(d, len(needed))
	w.StillNeeded = len(needed)
	slices.SortFunc(w.Members, oldestFirst)
	return w
}

func (i *Instance) isSoaking() bool { return i.Serves() && !i.takesOver() }

// waitsForSoak reports whether a successor is soaking, and an instance waits for it while none is being removed.
func (b *budget) waitsForSoak(d Decision, needed int) bool {
	waiting := needed + count(b.Old, (*Instance).isStaying)
	if !b.isHeld() {
		waiting += count(b.desiredSets(), (*Instance).isDue)
	}
	return b.replacing() && waiting > 0 && len(d.Removals) == 0 && count(b.desiredSets(), (*Instance).isSoaking) > 0
}

func (b *budget) firstWait(d Decision, needed int) Wait {
	desired, size := b.desiredSets(), d.Goal
	if !b.replacing() {
		size = d.Target
	}
	switch {
	case b.Desired == nil:
		return Wait{Reason: NotListed}
	case b.Desired.Deleting:
		return Wait{Reason: DesiredDeleting}
	case b.Paused && len(b.Old) > 0:
		return Wait{Reason: RollPaused, Have: d.Serving, Want: size}
	case b.Closed && count(b.Old, (*Instance).isStaying) > 0:
		return Wait{Reason: WindowClosed, Have: d.Serving, Want: size}
	case b.waitsForNodes || (b.NoNodeReady && needed > 0):
		return Wait{Reason: NoneReady}
	case (b.replacing() || needed > 0) && d.Serving < size:
		return Wait{
			Reason: TooFewServe, Members: members(desired, (*Instance).isStayingAndDown),
			Have: d.Serving, Want: size, Unsupplied: max(0, size-count(desired, (*Instance).isStaying)),
		}
	case b.waitsForSoak(d, needed):
		return Wait{Reason: Soaking, Members: members(desired, (*Instance).isSoaking)}
	case len(b.protected) > 0:
		return Wait{Reason: Protected, Members: b.protected, Have: count(desired, (*Instance).isStaying), Want: size}
	case len(d.Leaving) > 0:
		return Wait{Reason: Leaving, Members: slices.Clone(d.Leaving)}
	case len(b.Old) > 0:
		return Wait{Reason: Leaving, Members: members(b.Old, (*Instance).isDeleting)}
	}

	capacity, want := b.Desired.Capacity, min(max(b.Desired.Capacity, d.Floor), d.Ceiling)
	started := count(desired, func(i *Instance) bool { return i.isLive() && !i.Starting })
	switch leaving := members(desired, (*Instance).isDeleting); {
	case b.Scaling.KeepsBounds() && capacity != want:
		return Wait{Reason: Resizing, Members: members(desired, func(i *Instance) bool { return i.Protected && capacity > want }), Have: capacity, Want: want}
	case len(leaving) > 0:
		return Wait{Reason: Leaving, Members: leaving}
	case started < capacity:
		return Wait{
			Reason: Starting, Members: members(desired, func(i *Instance) bool { return i.Starting }),
			Have: started, Want: capacity, Unsupplied: max(0, capacity-len(b.Desired.Instances)),
		}
	case len(b.Desired.Instances) > capacity:
		// Azure has yet to scale in, and cannot take protected instances.
		return Wait{Reason: Resizing, Members: members(desired, func(i *Instance) bool { return i.Protected }), Have: len(b.Desired.Instances), Want: capacity}
	case b.planScalesIn() && count(desired, (*Instance).isStaying) > max(size, b.scaleInTarget()):
		// With zone balance a scale-in takes from the fullest zone, and the pool may need every instance there.
		return Wait{Reason: SurgeLeft, Members: members(desired, (*Instance).isStayingAndDown), Have: count(desired, (*Instance).isStaying), Want: size}
	}
	isFailed := func(i *Instance) bool { return i.Condition == Dead && b.RepairTime(i) != 0 }
	if failed := members(desired, isFailed); len(failed) > 0 {
		return Wait{Reason: AwaitingRepair, Members: failed, Have: d.Serving, Want: size}
	}
	return Wait{}
}
