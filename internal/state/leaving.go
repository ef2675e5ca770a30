package state

import (
	"maps"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

// Leaving is the record of an instance from when it is marked for removal until no stale list can show it.
type Leaving struct {
	// UID distinguishes it from a later instance with the same ID, and may be empty.
	UID string `json:"-"`
	// Cause is empty if no plan has marked it, so that another client deletes it.
	Cause fleet.Cause `json:"cause,omitempty"`
	Phase Phase       `json:"phase"`
	// Drain is zero until its first Drain step, and in phase [Deleted].
	Drain Drain `json:"drain,omitzero"`
	// Operation is a key of [ScaleSet.DeleteOperations]. It is set only in phase [Deleting].
	Operation string `json:"operation,omitempty"`
	// Since is the Unix time at which it last entered phase [DeleteSent] or [Deleted], or 0.
	Since int64 `json:"since,omitempty"`
}

func (l Leaving) swapUID(uid string) (Leaving, string) {
	l.UID, uid = uid, l.UID
	return l, uid
}

// Phase is how far the removal of an instance has come:
//
//	Marked → Drained → DeleteSent → Deleting → Deleted
//	                    ↑      ↓      ↓
//	                    └─ DeleteTried
//
// An instance skips Drained if its drain ends within one step, times out or is not needed.
// Another client's delete moves it from any phase to Deleting or Deleted.
type Phase string

// The phases.
const (
	// Marked may still run pods.
	Marked Phase = "marked"
	// Drained was reported as drained while other instances of its Drain step were not.
	Drained Phase = "drained"
	// DeleteSent is stored before the delete is sent, so the delete's outcome is unknown.
	DeleteSent Phase = "delete_sent"
	// Deleting has a delete that Azure has accepted or listed.
	Deleting Phase = "deleting"
	// DeleteTried exists after a delete that was rejected or failed. It is drained and deleted again.
	DeleteTried Phase = "delete_tried"
	// Deleted is a tombstone: its delete operation succeeded, or a read by name did not find it.
	Deleted Phase = "deleted"
)

// IsDeleteUnresolved reports whether a delete may be in progress.
func (l Leaving) IsDeleteUnresolved() bool { return l.Phase == DeleteSent || l.Phase == Deleting }

// IsLive reports whether the instance is marked and has no delete in progress.
func (l Leaving) IsLive() bool { return !l.IsDeleteUnresolved() && l.Phase != Deleted }

// DrainReported records whether the caller reported the instance as drained.
func (l *Leaving) DrainReported(isDrained bool) {
	if l.Phase != Marked && l.Phase != Drained {
		return
	}
	if l.Phase = Marked; isDrained {
		l.Phase = Drained
	}
}

// SendingDelete records a delete that is about to be sent, and stops the drain's timer.
func (l *Leaving) SendingDelete(now int64) {
	l.Drain.Stop(now)
	l.Phase, l.Since = DeleteSent, now
}

// DeleteInProgress records that Azure accepted or listed a delete. operation may be empty.
func (l *Leaving) DeleteInProgress(operation string) { l.Phase, l.Operation = Deleting, operation }

// DeleteFailed records that the instance exists and that no delete is in progress.
func (l *Leaving) DeleteFailed() { l.Phase, l.Operation = DeleteTried, "" }

// DeleteSucceeded makes the record a tombstone.
func (l *Leaving) DeleteSucceeded(now int64) {
	if l.Phase != Deleted {
		*l = Leaving{UID: l.UID, Cause: l.Cause, Phase: Deleted, Since: now}
	}
}

// EditLeaving applies a transition to those of the instances that have a record.
func (s *ScaleSet) EditLeaving(ids []string, transition func(*Leaving)) {
	for _, id := range ids {
		if l, exists := s.Leaving[id]; exists {
			transition(&l)
			s.Leaving[id] = l
		}
	}
}

// AddDeleteOperation stores the path at which the accepted delete of these instances is polled.
func (s *ScaleSet) AddDeleteOperation(ids []string, path string) {
	key := Digest(path)
	s.EditLeaving(ids, func(l *Leaving) { l.DeleteInProgress(key) })
	if s.DeleteOperations == nil {
		s.DeleteOperations = map[string]string{}
	}
	s.DeleteOperations[key] = path
	s.PruneDeleteOperations()
}

// maxDeleteOperations bounds the state, since a path can have 4 KiB.
const maxDeleteOperations = 8

// PruneDeleteOperations drops the operations that no record refers to, and those above the limit.
// An instance whose operation is dropped is read by name instead.
func (s *ScaleSet) PruneDeleteOperations() {
	if len(s.DeleteOperations) == 0 {
		return
	}
	referenced := map[string]bool{}
	for _, l := range s.Leaving {
		referenced[l.Operation] = true
	}
	maps.DeleteFunc(s.DeleteOperations, func(key, _ string) bool { return !referenced[key] })
	if excess := len(s.DeleteOperations) - maxDeleteOperations; excess > 0 {
		for _, key := range sortedKeys(s.DeleteOperations)[:excess] {
			delete(s.DeleteOperations, key)
		}
	}
}
