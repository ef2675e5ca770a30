package planner

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file keeps a pool at its size while Azure rejects the create of the desired scale set.

// fallback returns the old scale set that grows in place of the desired one, or nil.
// Its new instances must be able to join, so it must take tokens unless they never expire.
func (s *snapshot) fallback() (largest *observe.Generation) {
	createAttempt := s.known.Attempts.Of(state.CreateOperation(s.desired.Spec.Name))
	if s.listed.Desired != nil || createAttempt.Refusals() < refusals || !s.desired.Scaling.KeepsBounds() {
		return nil
	}
	for _, old := range s.listed.Old {
		// After a lost state, nothing shows that the old scale set's token is still valid.
		hasLastingToken := !s.known.Payload.Expires && s.known.ScaleSets[old.Name].Data.Digest != ""
		canJoin := hasLastingToken || s.canTakeTokens(old)
		canResize := old.Status != model.Deleting && old.Capacity != nil && s.known.ScaleSets[old.Name].ForeignSetting == ""
		if canJoin && canResize && (largest == nil || len(old.Instances) > len(largest.Instances)) {
			largest = old
		}
	}
	return largest
}

// growFallback raises the fallback's capacity until the old scale sets have the target. They stay short by
// max unavailable, which the budget has freed for the create. The budget also removes what is above the target.
func (d decided) growFallback() (p proposal) {
	old := d.fallback()
	if old == nil || d.Counts.Leaving > 0 {
		return p
	}
	size := d.Target - d.fleet.MaxUnavailable
	for _, other := range d.listed.Old {
		if other != old {
			size -= ptr.Value(other.Capacity)
		}
	}
	if size <= *old.Capacity {
		return p
	}
	if !d.fleet.Scaling.UsesSetting() {
		p.add(update{snapshot: d.snapshot, to: old, name: d.workOn(old, resizeWork), capacity: &size}.work())
		return p
	}
	put := settingPut{snapshot: d.snapshot, to: old, profile: d.desired.Profile}
	put.profile.Bounds = autoscale.Bounds{Min: size, Max: max(size, put.profile.Bounds.Max-(d.Target-size))}
	put.reason = fmt.Sprintf("hold %d instances while Azure rejects the create of %s", size, d.desired.Spec.Name)
	return put.proposal()
}
