package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// Target returns the size that a roll aims for, or nil if that rests on a capacity that Azure did not give.
func Target(sizing fleet.Sizing, listed observe.Pool, known *state.Pool) *int {
	if sizing.Autoscaling && known.Rollout == nil && listed.LackingCapacity() != nil {
		return nil
	}
	var p fleet.Pool
	for _, g := range listed.Generations {
		p.Old = append(p.Old, countScaleSet(listed, g, known.ScaleSets[g.Name], model.Machine{}))
	}
	return &p.NextRollout(sizing, known.Rollout, nil).Target
}

// sizePool fills in the fleet's target and limits, and stores the rollout.
func (s *snapshot) sizePool() {
	f := &s.fleet
	pending := slices.DeleteFunc(slices.Collect(maps.Keys(s.known.ScaleSets)), func(name string) bool {
		return s.listed.Find(name) != nil
	})
	f.Scaling, f.Paused, f.Closed = s.scaling(), s.desired.Paused, s.isClosed()
	reason, next := "that the roll is over", f.SetTarget(s.desired.Sizing, s.known.Rollout, pending)
	if next != nil {
		reason = fmt.Sprintf("the roll's target of %d", next.Target)
	}
	supply := s.known.Attempts.Of(resizeWork)
	if f.Desired == nil {
		supply = s.known.Attempts.Of(state.CreateOperation(s.desired.Spec.Name))
	}
	f.Refused = supply.Refusals() >= refusals
	quotaSurge := s.fitSurge(next, supply)
	if !s.verdict.IsOutOfSync() {
		s.journal.Record(reason, func(p *state.Pool) {
			p.Rollout = next
			s.recordNoNodeReady(p, f.Max == 0 && f.Counts().Instances > 0)
		})
	}
	s.setSurge(quotaSurge)
	s.setDrainLimits()
}

// fitSurge updates the rollout's surge from the latest attempt to add capacity, and returns it, or 0 for no limit.
func (s *snapshot) fitSurge(rollout *fleet.Rollout, supply state.Attempt) int {
	if rollout == nil {
		return 0
	}
	last, rejectionCount := rollout.QuotaSurge, 0
	if supply.Response != nil && supply.Response.IsQuota() {
		rejectionCount = supply.Failures
	}
	if rollout.QuotaSurge = (fleet.QuotaSurge{}); s.limits.fitsSurgeToQuota {
		rollout.QuotaSurge = s.fleet.FitSurge(last, rejectionCount)
	}
	return rollout.QuotaSurge.Instances
}

// scaling is that of the inputs, unless another owner's setting targets the desired scale set. A disabled one
// sets no capacity, but Azure allows no second setting, so the plan then sets the capacity for replicas itself.
func (s *snapshot) scaling() fleet.Scaling {
	switch stored := s.known.ScaleSets[s.desired.Spec.Name]; {
	case stored.ForeignSetting == "":
		return s.limits.scaling
	case stored.HasActiveForeignSetting() || s.desired.Sizing.Autoscaling || !s.limits.scaling.KeepsBounds():
		return fleet.ByOutsideScaler
	}
	return fleet.Directly
}

// recordRollout stores what the budget has changed of the rollout.
func (d decided) recordRollout(p *state.Pool) {
	if p.Rollout != nil {
		p.Rollout.Fall = d.Fall
		for _, m := range d.newlyMarked() {
			p.Rollout.RecordMarked(m.Set.Name)
		}
	}
	switch {
	case d.InBatch && !d.fleet.InBatch:
		p.Rollout = &fleet.Rollout{Target: d.Target, Split: true, Batch: true, BatchOf: d.desired.Spec.Name}
		p.RecordRequestedCapacity(d.desired.Spec.Name, d.fleet.Desired.Capacity)
	case !d.InBatch && d.fleet.InBatch && len(p.ScaleSets[d.desired.Spec.Name].Unlisted) == 0: // An unlisted instance may be in the batch.
		p.Rollout = nil
	// The removal of an empty scale set marks no instance, and still takes away a capacity that told the pool's size.
	case len(d.Leaving)+len(d.Removals) > 0:
		p.RecordRemoval(d.Target)
	}
}
