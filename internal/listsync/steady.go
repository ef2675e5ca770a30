package listsync

import (
	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// isSteady reports whether the lists can be used without reads by name. That holds for a pool with no work in
// progress whose lists agree with its inputs and its state. A stale list can then only delay work.
func (o Observation) isSteady() bool {
	scaleSet := o.Observed.Desired
	if o.IsDestroy || o.MayStartBatch || o.hasListFailed() || scaleSet == nil || len(o.Observed.Old) > 0 {
		return false
	}
	return !o.hasWorkInProgress() && o.matchesState(scaleSet) && o.matchesInputs(scaleSet)
}

func (o Observation) hasWorkInProgress() bool {
	for _, write := range o.Stored.Writes {
		if write.IsRecent(o.Observed.Now()) {
			return true
		}
	}
	return o.Stored.Wait.Code != "" // A roll, a batch or a removal always has a wait.
}

func (o Observation) matchesState(scaleSet *observe.Generation) bool {
	stored := o.Stored.ScaleSets[scaleSet.Name]
	isForeignSettingUnlisted := stored.ForeignSetting != "" && scaleSet.ForeignSetting == ""
	return len(o.Observed.StraySettings) == 0 && !isForeignSettingUnlisted &&
		!stored.IsReplacedBy(scaleSet.UniqueID) && !stored.HasEtagRegressed(scaleSet.Etag())
}

func (o Observation) matchesInputs(scaleSet *observe.Generation) bool {
	instanceList := o.Observed.ResultOf(observe.Resource{Kind: observe.InstanceList, Name: scaleSet.Name})
	if instanceList.Status == observe.Found && len(scaleSet.Instances) != ptr.Or(scaleSet.Capacity, -1) {
		return false
	}
	if !o.UsesSetting || scaleSet.ForeignSetting != "" {
		return scaleSet.Setting == nil
	}
	return scaleSet.Setting != nil && o.matchesSetting(scaleSet)
}

// matchesSetting reports whether the setting needs no write. A write replaces the whole setting and has no etag,
// so one that is based on a stale list would erase what others have added since.
func (o Observation) matchesSetting(scaleSet *observe.Generation) bool {
	desired := autoscale.Setting{TargetID: o.Observed.Scope.ScaleSetID(scaleSet.Name), Profile: o.Profile}
	claims := o.Stored.Settings[scaleSet.Name].Claims.Reclaim(o.Stored.DroppedTags, scaleSet.Setting.Tags)
	tags := model.MergeTags(o.Tags, scaleSet.Setting.Tags, claims.ForTags(o.Tags, scaleSet.Setting.Tags))
	return len(tags.Changes) == 0 && desired.Matches(scaleSet.Setting)
}
