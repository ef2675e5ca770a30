package pool

// Azure's limits on the instances of a single placement group: by default, and after a support request.
const (
	defaultPlacementGroupLimit = 100
	maxPlacementGroupLimit     = 300
)

// checkPlacement adds the conflicts of host_group_id and single_placement_group with other variables.
func (v Variables) checkPlacement(fs *faults) {
	const format = "is set and so is %s; keep one of them"
	if v.HostGroupID != "" && v.Spot {
		fs.add(ErrInvalid, "host_group_id", format, "spot, which cannot use dedicated hosts")
	}
	if v.HostGroupID != "" && v.SinglePlacementGroup {
		fs.add(ErrInvalid, "host_group_id", format, "single_placement_group, which needs more than one fault domain")
	}
	if v.SinglePlacementGroup && v.CapacityReservationGroupID != "" {
		fs.add(ErrInvalid, "single_placement_group", format, "capacity_reservation_group_id, which does not support it")
	}
}

// checkPlacementGroupLimit adds a fault or returns a warning if the pool may outgrow a single placement group.
func (d desired) checkPlacementGroupLimit(fs *faults) (warnings notices) {
	const format = "allows %d instances, and replicas or autoscaling.max is %d; lower that, or %s"
	switch instanceCount := d.profile.Bounds.Max; {
	case !d.variables.SinglePlacementGroup:
	case instanceCount > maxPlacementGroupLimit:
		fs.add(ErrInvalid, "single_placement_group", format, maxPlacementGroupLimit, instanceCount, "unset the variable")
	case instanceCount > defaultPlacementGroupLimit:
		warnings.add(WarnUnsupportedCombination, "single_placement_group "+format,
			defaultPlacementGroupLimit, instanceCount, "ask Azure support to raise the limit")
	}
	return warnings
}
