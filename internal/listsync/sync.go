package listsync

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// Reason is why a scale set is out of sync.
type Reason uint8

// The reasons.
const (
	// InSync is no reason.
	InSync Reason = iota
	// ScaleSetMissing is a scale set that was observed, is not now, and may still exist.
	ScaleSetMissing
	// CapacityUnknown is a scale set with no capacity.
	CapacityUnknown
	// DeleteNotListed is an instance whose delete may be in progress, and that is not listed as deleting.
	DeleteNotListed
	// InstancesUnconfirmed is a list of fewer instances than the capacity, with no stored members to compare it to.
	InstancesUnconfirmed
)

// Verdict says whether the observation is enough to add or remove instances. The zero value is in sync.
type Verdict struct {
	Reason   Reason
	ScaleSet string
}

// IsOutOfSync reports whether a plan must leave the instances and the capacities as they are.
func (v Verdict) IsOutOfSync() bool { return v.Reason != InSync }

// String describes the verdict for a wait's message.
func (v Verdict) String() string {
	formats := map[Reason]string{
		ScaleSetMissing:      "scale set %s is not found, and counts as deleted only if that lasts",
		CapacityUnknown:      "scale set %s has no capacity, and no size is guessed; if this lasts, check it in Azure",
		DeleteNotListed:      "the instance list of %s does not show a delete that may be in progress",
		InstancesUnconfirmed: "the instance list of %s is shorter than its capacity, and the State has no earlier list",
	}
	return fmt.Sprintf(cmp.Or(formats[v.Reason], "in sync%.0s"), v.ScaleSet)
}

// Result is an observation, reconciled with the state.
type Result struct {
	// Observed has no instance that is known to be deleted.
	Observed observe.Pool
	Verdict  Verdict
	// Unlisted has the IDs of the instances that are not observed and may exist, by scale set.
	Unlisted map[string][]string
	// Unconfirmed names a scale set whose instances must not be published yet, or is empty.
	Unconfirmed string
}

func (r *Result) setVerdict(reason Reason, scaleSet string) {
	if !r.Verdict.IsOutOfSync() {
		r.Verdict = Verdict{reason, scaleSet}
	}
}

// Sync updates the state from the observation, which must have every read for [ForOutputs].
func (o Observation) Sync() Result {
	result := Result{Unlisted: map[string][]string{}}
	o.recordProvenScaleSets()
	o.RecordScaleSets()
	o.recordSettings()
	o.recordMissingScaleSets(&result)
	o.keepConflictingInstances(&result)
	deleted := map[string]map[string]bool{}
	for _, scaleSet := range o.Observed.Generations {
		if scaleSet.Capacity == nil && scaleSet.Status != model.Deleting {
			result.setVerdict(CapacityUnknown, scaleSet.Name)
		}
		o.Stored.Edit(scaleSet.Name, func(stored *state.ScaleSet) {
			if !o.recordDeletes(scaleSet, stored) {
				result.setVerdict(DeleteNotListed, scaleSet.Name)
			}
			if ids := findTombstones(scaleSet, stored); len(ids) > 0 {
				deleted[scaleSet.Name] = ids
			}
			result.Unlisted[scaleSet.Name] = o.recordMembers(scaleSet, stored, deleted[scaleSet.Name])
			if stored.Members == nil {
				result.Unconfirmed = scaleSet.Name
				result.setVerdict(InstancesUnconfirmed, scaleSet.Name)
			}
		})
	}
	result.Observed = o.Observed.Without(deleted)
	return result
}

// RecordScaleSets is the part of [Observation.Sync] that needs only the scale sets.
// It draws no conclusion from a resource that is not observed.
func (o Observation) RecordScaleSets() {
	for _, scaleSet := range o.Observed.Generations {
		stored, isStored := o.Stored.ScaleSets[scaleSet.Name]
		// The state is older than this scale set, as after a restore, so its rollout describes another roll.
		if o.isConfirmed(scaleSet) && (!isStored || stored.IsReplacedBy(scaleSet.UniqueID)) {
			o.Stored.Rollout = nil
		}
		// A stale list can show an earlier scale set of the name.
		if !stored.IsReplacedBy(scaleSet.UniqueID) || o.isConfirmed(scaleSet) {
			stored.Observed(scaleSet.UniqueID, scaleSet.Status == model.Deleting)
		}
		o.Stored.EverObserved, o.Stored.ScaleSets[scaleSet.Name] = true, stored
	}
}

func (o Observation) isConfirmed(scaleSet *observe.Generation) bool {
	return o.statusOf(observe.ScaleSetByName, scaleSet.Name) == observe.Found
}

func (o Observation) statusOf(kind observe.ReadKind, name string) observe.ReadStatus {
	return o.Observed.ResultOf(observe.Resource{Kind: kind, Name: name}).Status
}

// recordSettings keeps an entry for each setting of the pool until a read by name shows that it is gone.
func (o Observation) recordSettings() {
	for _, scaleSet := range o.Observed.Generations {
		if scaleSet.Setting != nil {
			o.Stored.EditSetting(scaleSet.Name, func(setting *state.Setting) {
				if setting.Name = observe.SettingName(scaleSet.Setting); setting.Name == defaultSettingName(scaleSet.Name) {
					setting.Name = ""
				}
			})
		}
		o.Stored.Edit(scaleSet.Name, func(stored *state.ScaleSet) {
			status := o.statusOf(observe.SettingByName, stored.ForeignSetting)
			isRead := status == observe.Found || status == observe.NotFound
			// A scale set has one setting at most, so the pool's own replaces another owner's.
			if isRead || scaleSet.ForeignSetting != "" || scaleSet.Setting != nil {
				stored.ForeignSetting, stored.IsForeignSettingDisabled = scaleSet.ForeignSetting, scaleSet.IsForeignSettingDisabled
			}
		})
	}
	maps.DeleteFunc(o.Stored.Settings, func(scaleSet string, setting state.Setting) bool {
		name := o.settingName(scaleSet)
		return o.Observed.HasForeignSetting(name) ||
			(o.statusOf(observe.SettingByName, name) == observe.NotFound && !setting.Create.IsRecent(o.Observed.Now()))
	})
}

// Expire drops the records that no stale list can need any more, and stores the latest etags.
// Neither is worth a save of its own.
func (o Observation) Expire() {
	for _, scaleSet := range o.Observed.Generations {
		o.Stored.Edit(scaleSet.Name, func(stored *state.ScaleSet) {
			if o.isConfirmed(scaleSet) || !stored.HasEtagRegressed(scaleSet.Etag()) {
				stored.LatestEtag = scaleSet.Etag()
			}
			if !stored.Create.IsRecent(o.Observed.Now()) {
				stored.Create = state.Create{}
			}
			o.expireTombstones(scaleSet, stored)
		})
	}
}

func sortedUnique(ids []string) []string {
	slices.Sort(ids)
	return slices.Compact(ids)
}
