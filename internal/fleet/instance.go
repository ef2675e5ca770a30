package fleet

// Instance is one listed instance.
type Instance struct {
	ID, Zone string
	// Created is a Unix time, and is 0 if that is not known.
	Created   int64
	Condition Condition
	// Starting is set until its first boot has ended, well or badly.
	Starting bool
	// Soaking is set for a successor whose Node has not been Ready for the minimum time yet.
	Soaking bool
	Stage   Stage
	// Cause is set if a plan has marked it for removal, in whatever stage.
	Cause Cause
	// DeleteTried is set once a plan has sent its delete, even if that has failed since.
	DeleteTried bool
	// DrainAsked is the Unix time of its latest drain step, or 0.
	DrainAsked  int64
	DrainWeight DrainWeight
	// Unschedulable is set if its Node takes no new pods, whoever cordoned it.
	Unschedulable bool

	// Requested and RemoveFirst are the caller's two requests.
	Requested, RemoveFirst bool
	// Protected is Azure's protection from scale-in. Outdated is an old generation, or another image or size than the inputs'.
	Protected, Outdated bool
	// IsOutdatedSuccessor is set if it is Outdated and this roll created it. It then replaces no old instance.
	IsOutdatedSuccessor bool
	// Broken is whether repair would replace it, and BrokenFor is for how many seconds it has been so.
	Broken    bool
	BrokenFor int64

	// due is set by the budget for an instance of the desired scale set that a cause wants replaced.
	due bool
	// removeFirstApplies is set by the budget for RemoveFirst if the inputs set the size. Any other
	// scale-in, such as that of a surge, must not cost an instance that the pool needs.
	removeFirstApplies bool
}

// Condition is how fit an instance is to serve, from the least fit up.
type Condition uint8

// The conditions.
const (
	// Dead failed its provisioning, does not run, and has no Ready Node.
	Dead Condition = iota
	// Off is known not to run, and has no Ready Node.
	Off
	// Unproven runs or may run, and has not shown that it works.
	Unproven
	// Disputed has a Ready Node, although Azure shows it as not running. Either may be out of date.
	Disputed
	// Likely shows no power state and no fault. It has a Ready Node, or it has booted and no Nodes are given.
	Likely
	// Up serves unless it is leaving.
	Up
)

// NeedsDrain reports whether pods may be running on an instance in this condition.
func (c Condition) NeedsDrain() bool { return c > Off }

// Stage is how far an instance is on its way out.
type Stage uint8

// The stages, in order.
const (
	// Staying is not leaving.
	Staying Stage = iota
	// Marked is marked for removal, and its drain has not finished.
	Marked
	// Deleting is being deleted, by a plan or by another client.
	Deleting
)

// Serves reports whether the instance counts toward the target.
func (i *Instance) Serves() bool { return i.Stage == Staying && i.Condition == Up }

// takesOver reports whether the instance can stand in for another. One that is due to be replaced has nothing to prove.
func (i *Instance) takesOver() bool { return i.Serves() && (!i.Soaking || i.due) }

// replacesOld reports whether the instance is a successor for an instance of an old scale set.
func (i *Instance) replacesOld() bool { return i.takesOver() && !i.IsOutdatedSuccessor }

func (i *Instance) isStaying() bool { return i.Stage == Staying }

func (i *Instance) isLeaving() bool { return i.Stage != Staying }

func (i *Instance) isStayingAndDown() bool { return i.Stage == Staying && i.Condition != Up }

func (i *Instance) isLive() bool { return i.Stage != Deleting }

func (i *Instance) isDeleting() bool { return i.Stage == Deleting }

func (i *Instance) isDue() bool { return i.due && i.isStaying() }

// goesAtOnce reports whether a marked instance has a RemoveFirst that its cause obeys.
func (i *Instance) goesAtOnce() bool {
	return i.removeFirstApplies && i.Cause.policy().traits().obeysRemoveFirst
}

// awaitsSuccessor reports whether the instance is marked, may still hold pods, and is to be replaced first.
func (i *Instance) awaitsSuccessor() bool { return i.Stage == Marked && i.Cause.ReplacedFirst() }
