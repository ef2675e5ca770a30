package pool

import (
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Cause is why an instance leaves the pool. Later releases may add causes.
type Cause string

// The causes.
const (
	// CauseRoll, "roll", is a roll to another scale set, also one that was reverted since.
	CauseRoll Cause = Cause(fleet.Roll)
	// CauseScaleIn, "scale-in", is a lower size in the inputs: replicas, or the autoscaling maximum.
	CauseScaleIn Cause = Cause(fleet.ScaleIn)
	// CauseRequest, "request", is the caller's request: see [Node.Remove].
	CauseRequest Cause = Cause(fleet.Request)
	// CauseRepair, "repair", is an instance that has failed, or was broken for repair_after_minutes.
	CauseRepair Cause = Cause(fleet.Repair)
	// CauseAge, "age", is an instance that was older than max_node_age_hours.
	CauseAge Cause = Cause(fleet.Age)
	// CauseOutdated, "outdated", is an instance that a roll created before the image or the size changed again.
	CauseOutdated Cause = Cause(fleet.Outdated)
	// CauseOther is a deletion that no plan asked for, such as a scale-in by Azure Autoscale.
	CauseOther Cause = Cause(planner.OtherCause)
)

func (v Variables) causeSettings() fleet.Settings {
	return fleet.Settings{
		RepairAfter: 60 * int64(ptr.Value(v.RepairAfterMinutes)),
		MaxAge:      3600 * int64(ptr.Value(v.MaxNodeAgeHours)),
		ZoneBalance: v.ZoneBalance,
	}
}
