package pool

import (
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// advice returns the warnings from the zones, the sizes and the quota. It runs after the planner.
func (o Observed) advice(want desired, listed observe.Pool, plan planner.Plan) []Notice {
	c := catalog{o.sizes, want.exports.Region}
	ns := notices{}
	want.variables.warnOfSize(&ns, c, plan.Zones)
	want.variables.warnOfZonalDisks(&ns, plan.Zones)
	if g := listed.Desired; g != nil {
		c.warnOfResize(&ns, sizeOf(g), want.variables.VMSize)
	}
	want.variables.warnOfQuota(&ns, c, o.quota, plan.Growth, listed.Old)
	return ns
}

func sizeOf(g *observe.Generation) string { return ptr.Value(ptr.Value(g.Resource.SKU).Name) }
