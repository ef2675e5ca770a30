package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// placement is where the instances run.
type placement struct {
	Location string
	Zones    []string
}

func (p placement) create(body newBody) {
	body.Location, body.Zones = &p.Location, ptr.Slice(p.Zones)
	body.Properties.SinglePlacementGroup = new(false)
	body.Properties.PlatformFaultDomainCount = p.chooseFaultDomainCount(body.spec.Properties)
}

// chooseFaultDomainCount returns nil for Azure's default: 1 with zones, and 5 without.
// Azure cannot change the count, so diff ignores it.
func (p placement) chooseFaultDomainCount(properties map[string]string) *int32 {
	switch isZonal := len(p.Zones) > 0; {
	case properties["host_group_id"] != "": // The count cannot exceed the host group's, which is at least 1.
		return new(int32(1))
	case properties["capacity_reservation_group_id"] != "" && !isZonal: // A reservation allows at most 3.
		return new(int32(1))
	case properties["single_placement_group"] != "" && isZonal: // A single placement group excludes a count of 1.
		return new(int32(5))
	}
	return nil
}

// diff finds zones that someone has added, or that an adopted scale set lacks.
// It ignores the region, since the planner refuses a change of that.
func (p placement) diff(d *differ) {
	asSet := func(zones []string) string { return fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(zones)))) }
	d.compareFixed("failure_domains", "zones", asSet(ptr.Values(d.observed.Zones)), asSet(p.Zones))
}

func (p placement) describe() []Change {
	return []Change{{Field: "location", To: p.Location}, {Field: "zones", To: "[" + strings.Join(p.Zones, ", ") + "]"}}
}
