package listsync

import (
	"maps"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file moves leaving instances through the phases that depend on Azure. A list alone cannot distinguish
// a failed delete from one that it does not show yet, so only an operation's status or a read by name does that.

// leavingInstance is a record with the evidence about it.
type leavingInstance struct {
	state.Leaving
	// observed is the instance with its ID, which may be another one, or nil.
	observed  *observe.Instance
	operation observe.OperationStatus
	read      observe.ReadStatus
	now       int64
}

func (o Observation) leavingInstance(scaleSet *observe.Generation, stored state.ScaleSet, id string) leavingInstance {
	l := leavingInstance{Leaving: stored.Leaving[id], observed: scaleSet.Instance(id), now: o.Observed.Now()}
	l.read = o.Observed.ResultOf(instanceResource(scaleSet, id)).Status
	if path := stored.DeleteOperations[l.Operation]; path != "" {
		l.operation = o.Observed.ResultOf(observe.Resource{Kind: observe.OperationPoll, Name: path}).Operation
	}
	// An operation that never ends must not keep the pool out of sync.
	if l.operation == observe.OperationInProgress && state.MaxListLag.HasPassed(l.Since, l.now) {
		l.operation = observe.OperationUnknown
	}
	return l
}

func (l leavingInstance) isListed() bool { return l.observed != nil && l.observed.HasUID(l.UID) }

func (l leavingInstance) isListedAsDeleting() bool {
	return l.isListed() && l.observed.Provisioning("deleting")
}

func (l leavingInstance) hasUID() bool {
	return l.UID != "" && l.observed != nil && l.observed.UID() != ""
}

// needsRead reports whether the list contradicts the record, or cannot resolve its delete.
func (l leavingInstance) needsRead() bool {
	switch {
	case l.Phase == state.Deleted:
		// With no UID, the listed instance may be a new one that reuses the ID.
		return l.isListed() && !l.isListedAsDeleting() && (!l.hasUID() || state.MaxListLag.HasPassed(l.Since, l.now))
	case l.IsLive():
		return l.observed != nil && (!l.isListed() || l.isListedAsDeleting())
	case l.operation == observe.OperationInProgress || l.operation == observe.OperationSucceeded:
		return false
	}
	// Another client can delete hundreds of instances at once, and a stale list only delays their records.
	return l.Cause != "" || !l.isListedAsDeleting()
}

// isSuccessor reports whether the instance that was read by name is a later one with the same ID.
func (l leavingInstance) isSuccessor() bool {
	if l.hasUID() {
		return !l.isListed()
	}
	mayBeDeleted := l.IsDeleteUnresolved() && l.operation != observe.OperationFailed
	return l.Phase == state.Deleted || (mayBeDeleted && l.observed.Provisioning("creating"))
}

// advance applies the evidence to the record. exists is false if the record no longer describes any instance.
func (l *leavingInstance) advance() (exists bool) {
	switch {
	case l.operation == observe.OperationSucceeded || l.read == observe.NotFound:
		l.DeleteSucceeded(l.now)
	case l.operation == observe.OperationInProgress || l.read != observe.Found:
	case l.isSuccessor():
		l.DeleteSucceeded(l.now)
		return l.hasUID()
	case l.isListedAsDeleting():
		l.DeleteInProgress("")
	case !l.IsLive():
		l.DeleteFailed()
		// Another client's delete has failed. A drain has cordoned the Node, so the pool must finish the removal.
		if l.Cause == "" && l.Drain.StartedAt != 0 {
			l.Cause = fleet.Request
		}
		return l.Cause != ""
	}
	return true
}

// unresolvedDeletes returns the IDs of the leaving instances that must be read by name.
func (o Observation) unresolvedDeletes(scaleSet *observe.Generation) (ids []string) {
	stored := o.Stored.ScaleSets[scaleSet.Name]
	if scaleSet.Status == model.Deleting || stored.IsReplacedBy(scaleSet.UniqueID) {
		return nil
	}
	for _, id := range sortedKeys(stored.Leaving) {
		if o.leavingInstance(scaleSet, stored, id).needsRead() {
			ids = append(ids, id)
		}
	}
	return ids
}

// recordDeletes advances every record, and adds one for each instance that another client deletes.
// It reports whether the list shows every delete that may be in progress.
func (o Observation) recordDeletes(scaleSet *observe.Generation, stored *state.ScaleSet) (isInSync bool) {
	if stored.Leaving == nil {
		stored.Leaving = state.Records[state.Leaving]{}
	}
	if isInSync = true; scaleSet.Status == model.Deleting {
		return isInSync
	}
	for id := range stored.Leaving {
		l := o.leavingInstance(scaleSet, *stored, id)
		if l.IsDeleteUnresolved() && l.operation == observe.OperationSucceeded && stored.Members != nil {
			stored.Members = new(stored.Members.Without(id))
		}
		wasSent := l.IsDeleteUnresolved() && l.Cause != ""
		exists := l.advance()
		if wasSent && l.Phase == state.DeleteTried {
			o.Stored.Rollout.RecordDeletes(scaleSet.Name, -1)
		}
		if !exists {
			delete(stored.Leaving, id)
			continue
		}
		stored.Leaving[id] = l.Leaving
		isInSync = isInSync && (!l.IsDeleteUnresolved() || l.isListedAsDeleting())
	}
	for _, instance := range scaleSet.Instances {
		l, exists := stored.Leaving[instance.ID]
		if instance.Provisioning("deleting") && (!exists || (l.Phase == state.Deleted && !instance.HasUID(l.UID))) {
			stored.Leaving[instance.ID] = state.Leaving{UID: instance.UID(), Phase: state.Deleting}
		}
	}
	stored.PruneDeleteOperations()
	return isInSync
}

// findTombstones returns the IDs of the listed instances that are known to be deleted.
func findTombstones(scaleSet *observe.Generation, stored *state.ScaleSet) map[string]bool {
	ids := map[string]bool{}
	for id, l := range stored.Leaving {
		if instance := scaleSet.Instance(id); l.Phase == state.Deleted && instance != nil && instance.HasUID(l.UID) {
			ids[id] = true
		}
	}
	return ids
}

// expireTombstones keeps a tombstone while the list shows its instance, or its Node may be Ready.
func (o Observation) expireTombstones(scaleSet *observe.Generation, stored *state.ScaleSet) {
	listed := findTombstones(scaleSet, stored)
	maps.DeleteFunc(stored.Leaving, func(id string, l state.Leaving) bool {
		hasReadyNode := scaleSet.Instance(id) == nil && o.Observed.NodeOfID(scaleSet, id).Ready
		return l.Phase == state.Deleted && state.MaxListLag.HasPassed(l.Since, o.Observed.Now()) &&
			!listed[id] && !hasReadyNode
	})
}
