package planner

import (
	"cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// This file is the one place that gives unset variables their defaults. The budget sees only numbers.
//
// The defaults need Nodes. Without them an instance serves once it has booted, and no default applies.

// The defaults.
const (
	defaultDrainPercent = 10
	// At most this many are cordoned in a roll or a batch, under the default limit on drains.
	defaultCordonedPercent  = 30
	defaultMinCordonedCount = 2
	defaultMinReady         = 5 * state.Minute
	defaultFailedRepairTime = 10 * state.Minute
	// defaultDestroyDrainTimeout is the only default of drain_timeout_seconds. When a whole cluster is deleted,
	// evicted pods have no other Node, so a disruption budget never allows the last eviction.
	defaultDestroyDrainTimeout = state.Hour
	// unreachableTimeout is how long the removal of every instance waits for an unreachable cluster.
	unreachableTimeout = 5 * state.Minute
)

// limits are the inputs' limits that do not depend on the pool's size, with their defaults.
type limits struct {
	minReady state.Period
	// waivesMinReady ends that wait once half of the successors have passed it.
	// Otherwise one eviction every five minutes would stop a roll indefinitely.
	waivesMinReady bool
	// hasDefaultDrains and fitsSurgeToQuota are set if max_concurrent_drains and roll_max_surge take their defaults.
	hasDefaultDrains, fitsSurgeToQuota bool
	causes                             fleet.Settings
	scaling                            fleet.Scaling
}

func resolveLimits(desired Desired, hasNodes bool) limits {
	l := limits{minReady: ptr.Value(desired.MinReady), causes: desired.Causes, scaling: desired.Scaling}
	l.causes.FailedRepairAfter = desired.Causes.RepairAfter
	// After a lost state, a batch's surge is a scale-in too.
	if l.scaling == fleet.BySetting && (hasNodes || desired.Causes.MaxAge != 0) {
		l.scaling = fleet.BySettingWithDrains
	}
	if !hasNodes {
		return l
	}
	l.hasDefaultDrains, l.fitsSurgeToQuota = desired.MaxDrains.IsZero(), desired.Surge.IsZero()
	l.causes.FailedRepairAfter = cmp.Or(desired.Causes.RepairAfter, int64(defaultFailedRepairTime))
	if desired.MinReady == nil {
		l.minReady, l.waivesMinReady = defaultMinReady, true
	}
	return l
}

// setSurge fills in the fleet's surges and max unavailable. An unset surge is a whole second scale set in a roll,
// or quotaSurge if that is not 0. In a batch it is 1, since no limit would double the pool.
func (s *snapshot) setSurge(quotaSurge int) {
	f := &s.fleet
	f.Surge, f.MaxUnavailable = s.desired.Surge.Instances(f.Target), s.desired.MaxUnavailable.Instances(f.Target)
	switch f.BatchSurge = f.Surge; s.desired.Surge {
	case lifecycle.Surge{}:
		f.Surge, f.BatchSurge = cmp.Or(quotaSurge, fleet.NoLimit), 1
	case lifecycle.SurgeCount(0), lifecycle.SurgePercent(0):
		// With no surge, a max unavailable that rounds down to 0 could never start a roll.
		f.Surge, f.BatchSurge, f.MaxUnavailable = 0, 0, max(1, f.MaxUnavailable)
	}
}

// setDrainLimits fills in the fleet's limits on drains. A percentage is of the target or the largest
// scale set, whichever is larger, so that a scale-in from 200 to 0 does not drain one at a time.
func (s *snapshot) setDrainLimits() {
	f, size := &s.fleet, s.fleet.Target
	for _, scaleSet := range s.counted {
		size = max(size, len(scaleSet.Instances))
	}
	f.MaxDrains, f.MaxCordoned = fleet.NoLimit, fleet.NoLimit
	switch limit := s.desired.MaxDrains; {
	case s.limits.hasDefaultDrains:
		f.MaxDrains = lifecycle.DrainPercent(defaultDrainPercent).Instances(size)
		f.MaxCordoned = max(defaultMinCordonedCount, size*defaultCordonedPercent/100)
	case !limit.IsZero() && limit != lifecycle.DrainPercent(100):
		f.MaxDrains = limit.Instances(size)
	}
}

// drainWeight says toward which limits an instance's drain counts. An explicit limit counts every drain.
func (s *snapshot) drainWeight(node observe.Node, drain state.Drain) fleet.DrainWeight {
	switch {
	case !s.limits.hasDefaultDrains:
		return fleet.CountsFully
	case !node.Ready:
		return fleet.CountsNever
	case drain.IsStalled(s.listed.Now()):
		return fleet.CountsAsCordoned
	}
	return fleet.CountsFully
}

// recordNoNodeReady times an unreachable cluster while every instance is to be removed.
func (s *snapshot) recordNoNodeReady(p *state.Pool, removesAll bool) {
	if p.NoNodeReadySince = cmp.Or(p.NoNodeReadySince, s.listed.Now()); !removesAll || !s.listed.NoNodeReady() {
		p.NoNodeReadySince = 0
	}
}

// isClusterLost reports whether instances go with no drain, because all are to go and the cluster stays unreachable.
func (s *snapshot) isClusterLost() bool {
	return s.known.NoNodeReadySince != 0 && unreachableTimeout.HasPassed(s.known.NoNodeReadySince, s.listed.Now())
}
