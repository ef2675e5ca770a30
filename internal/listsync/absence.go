package listsync

import (
	"cmp"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file decides when a scale set or an instance that is not observed counts as deleted. Cluster API deletes
// the Node of an instance that is no longer published, so that takes both a timeout and a 404 by name.

// The timeouts of an absence.
const (
	readyTimeout    = state.MaxListLag
	notReadyTimeout = 30 * state.Second
	// UnknownTimeout applies if no Nodes are given, or none at all is Ready.
	UnknownTimeout = 3 * state.Minute
)

func (o Observation) hasAbsenceTimedOut(since int64, hasReadyNode bool) bool {
	timeout := UnknownTimeout
	if hasReadyNode {
		timeout = readyTimeout
	} else if o.Observed.AnyNodeReady() {
		timeout = notReadyTimeout
	}
	return timeout.HasPassed(cmp.Or(since, o.Observed.Now()), o.Observed.Now())
}

// IsShortageConfirmed reports whether a scale set has had fewer instances than its capacity for longer than a list
// can hide one that runs pods. A Ready Node proves such an instance, so the wait is short if Nodes can be Ready.
func IsShortageConfirmed(observed observe.Pool, stored state.ScaleSet) bool {
	timeout := state.MaxListLag
	if observed.AnyNodeReady() {
		timeout = UnknownTimeout
	}
	return stored.ShortSince != 0 && timeout.HasPassed(stored.ShortSince, observed.Now())
}

// expectedInstances returns the instances that a scale set's list omits although they should exist:
// those of an earlier list, those that are leaving, and those with a Ready Node.
func (o Observation) expectedInstances(scaleSet *observe.Generation, stored state.ScaleSet) []string {
	if stored.IsDeleting || scaleSet.Status == model.Deleting {
		return nil
	}
	var ids []string
	if members := ptr.Value(stored.Members); members != idsOf(scaleSet, nil) {
		ids = members.List()
	}
	for id, l := range stored.Leaving {
		if l.Phase != state.Deleted {
			ids = append(ids, id)
		}
	}
	withReadyNode := slices.DeleteFunc(o.Observed.ReadyButUnlisted(scaleSet), func(id string) bool {
		// The cordoned Node of a deleted instance stays Ready for a while. A schedulable one may be a successor's.
		return stored.Leaving[id].Phase == state.Deleted && o.Observed.NodeOfID(scaleSet, id).Unschedulable
	})
	ids = append(ids, withReadyNode[:min(len(withReadyNode), fleet.MaxCapacity)]...)
	return sortedUnique(slices.DeleteFunc(ids, func(id string) bool { return scaleSet.Instance(id) != nil }))
}

// idsOf returns the instances that the next list must have too. Their records in stored cover those that are leaving.
func idsOf(scaleSet *observe.Generation, leaving state.Records[state.Leaving]) state.IDs {
	ids := make([]string, 0, len(scaleSet.Instances))
	for _, instance := range scaleSet.Instances {
		if l, exists := leaving[instance.ID]; !exists || !instance.HasUID(l.UID) {
			ids = append(ids, instance.ID)
		}
	}
	return state.IDsOf(ids)
}

// isOverdue reports whether an expected instance counts as deleted if a read by name returns 404.
func (o Observation) isOverdue(scaleSet *observe.Generation, stored state.ScaleSet, id string) bool {
	return stored.Leaving[id].Phase == state.Deleted ||
		o.hasAbsenceTimedOut(stored.Unlisted[id].Since, o.Observed.NodeOfID(scaleSet, id).Ready)
}

// overdueInstances returns the IDs of the unlisted instances that must be read by name.
func (o Observation) overdueInstances(scaleSet *observe.Generation) []string {
	stored := o.Stored.ScaleSets[scaleSet.Name]
	if stored.IsReplacedBy(scaleSet.UniqueID) {
		return nil
	}
	return slices.DeleteFunc(o.expectedInstances(scaleSet, stored), func(id string) bool {
		return stored.Leaving[id].IsDeleteUnresolved() || !o.isOverdue(scaleSet, stored, id)
	})
}

// recordMembers stores which instances the next list must have, and returns those that this one omits.
// deleted has the listed instances that are tombstones.
func (o Observation) recordMembers(scaleSet *observe.Generation, stored *state.ScaleSet, deleted map[string]bool) []string {
	now, unlisted := o.Observed.Now(), state.Records[state.FirstSeen]{}
	members := idsOf(scaleSet, stored.Leaving)
	for _, id := range o.expectedInstances(scaleSet, *stored) {
		l, isLeaving := stored.Leaving[id]
		if o.isOverdue(scaleSet, *stored, id) && o.Observed.ResultOf(instanceResource(scaleSet, id)).Status == observe.NotFound {
			l.DeleteSucceeded(now)
			stored.Leaving[id] = l
			continue
		}
		if unlisted[id] = (state.FirstSeen{Since: cmp.Or(stored.Unlisted[id].Since, now)}); !isLeaving || l.Phase == state.Deleted {
			members += state.IDs("," + id)
		}
	}
	if stored.Unlisted = unlisted; len(unlisted) > 0 {
		members = state.IDsOf(members.List())
	}

	capacity, listedCount := ptr.Value(scaleSet.Capacity), len(scaleSet.Instances)-len(deleted)
	comingCapacity := capacity
	if bounds, hasBounds := autoscale.BoundsOf(scaleSet.Setting); hasBounds {
		comingCapacity = max(capacity, bounds.Min)
	}
	if stored.ShortSince = cmp.Or(stored.ShortSince, now); listedCount >= comingCapacity || stored.IsDeleting {
		stored.ShortSince = 0
	}
	isComplete := listedCount+len(unlisted) >= capacity || stored.IsDeleting || IsShortageConfirmed(o.Observed, *stored)
	if stored.Members != nil || isComplete || o.Observed.AssumesCurrent() {
		stored.Members = &members
	}
	return sortedKeys(unlisted)
}

// recordProvenScaleSets gives a lost state an entry for each scale set that has a Ready Node and returns 404.
// Its create may be recent, so it gets the timeout of any other missing scale set.
func (o Observation) recordProvenScaleSets() {
	if o.Stored.EverObserved || len(o.Stored.ScaleSets) > 0 {
		return
	}
	for _, name := range o.scaleSetNames() {
		hasReadyNode := len(o.Observed.ReadyButUnlisted(o.Observed.Unlisted(name))) > 0
		if hasReadyNode && o.statusOf(observe.ScaleSetByName, name) == observe.NotFound {
			o.Stored.EverObserved, o.Stored.ScaleSets[name] = true, state.ScaleSet{}
		}
	}
}

// keepConflictingInstances publishes this cluster's Ready Nodes in the desired scale set if its tags name another
// owner, as after a move to another namespace that lost the state. The plan reports the conflict.
func (o Observation) keepConflictingInstances(result *Result) {
	if name := o.Observed.Scope.Desired; o.Observed.Find(name) == nil && o.Observed.ListsScaleSet(name) {
		result.Unlisted[name] = o.expectedInstances(o.Observed.Unlisted(name), state.ScaleSet{})
	}
}

// recordMissingScaleSets drops the entries of the scale sets that are deleted, and times the others that are not observed.
func (o Observation) recordMissingScaleSets(result *Result) {
	for _, name := range sortedKeys(o.Stored.ScaleSets) {
		stored := o.Stored.ScaleSets[name]
		if o.Observed.Find(name) != nil {
			continue
		}
		if !stored.IsPending && o.Stored.Rollout != nil {
			o.Stored.Rollout.Split = true // No remaining capacity is the pool's size.
		}
		instanceIDs := o.expectedInstances(o.Observed.Unlisted(name), stored)
		if o.isScaleSetGone(name, stored, instanceIDs) {
			delete(o.Stored.ScaleSets, name)
			continue
		}
		if result.Unlisted[name] = instanceIDs; !stored.IsPending {
			stored.MissingSince = cmp.Or(stored.MissingSince, o.Observed.Now())
			o.Stored.ScaleSets[name] = stored
			result.setVerdict(ScaleSetMissing, name)
		}
	}
}

func (o Observation) isScaleSetGone(name string, stored state.ScaleSet, instanceIDs []string) bool {
	switch status := o.statusOf(observe.ScaleSetByName, name); {
	case status != observe.NotFound:
		return status == observe.Found // It exists under another owner.
	case stored.IsDeleting:
		return true
	case stored.Create.IsRecent(o.Observed.Now()):
		return false
	case stored.IsPending || o.IsDestroy:
		return true
	}
	scaleSet := o.Observed.Unlisted(name)
	hasReadyNode := slices.ContainsFunc(instanceIDs, func(id string) bool { return o.Observed.NodeOfID(scaleSet, id).Ready })
	return o.hasAbsenceTimedOut(stored.MissingSince, hasReadyNode)
}
