package azuresim

const (
	proximityGroupPath       = "properties.proximityPlacementGroup"
	hostGroupPath            = "properties.hostGroup"
	singlePlacementGroupPath = "properties.singlePlacementGroup"
)

// checkPlacement rejects invalid placement groups and host groups. A simulated host group has one fault domain.
func checkPlacement(m *model) *answer {
	proximityGroup, hostGroup := At[Object](m.doc, proximityGroupPath), At[Object](m.doc, hostGroupPath)
	isSingle := At[bool](m.doc, singlePlacementGroupPath)
	switch {
	case proximityGroup != nil && !isID(At[string](proximityGroup, "id"), "Microsoft.Compute/proximityPlacementGroups"):
		return badRequest("InvalidProximityPlacementGroup")
	case isSingle && At[string](m.doc, reservationPath) != "":
		return badRequest("SinglePlacementGroupWithCapacityReservation")
	case isSingle && m.faultDomains == 1:
		return badRequest("SinglePlacementGroupWithOneFaultDomain")
	case hostGroup == nil:
	case !isID(At[string](hostGroup, "id"), "Microsoft.Compute/hostGroups"), m.spot, len(m.zones) > 1, m.faultDomains > 1:
		return badRequest("InvalidHostGroup")
	}
	return nil
}

// placementChangesInPlace is false if next has another group, or turns singlePlacementGroup on.
func placementChangesInPlace(current, next *model) bool {
	return current.sameAt(next, proximityGroupPath) && current.sameAt(next, hostGroupPath) &&
		(At[bool](current.doc, singlePlacementGroupPath) || !At[bool](next.doc, singlePlacementGroupPath))
}
