package azuresim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// fixedPaths lead to the values that a scale set keeps for life.
var fixedPaths = []string{
	"location", "plan", Profile + "priority", Profile + "evictionPolicy", Profile + "capacityReservation",
	Profile + "osProfile.adminUsername", Profile + "osProfile.computerNamePrefix",
	diskPath + "managedDisk.storageAccountType", diskPath + "managedDisk.diskEncryptionSet",
	confidentialDiskPath, ultraPath, zoneBalancePath,
}

// checkChange refuses what cannot change in place.
func (c *Cloud) checkChange(s *ScaleSet, have, next *model) *answer {
	switch {
	case have == next:
	case !changesInPlace(have, next), c.RefuseDiskAndSKUChanges && !sameDisksAndSKU(have, next):
		return badRequest("PropertyChangeNotAllowed")
	case c.RefuseUncertain && isUncertain(have, next, slices.ContainsFunc(s.Instances, func(i *Instance) bool { return i.Power != "deallocated" })):
		return badRequest("UncertainChangeRefused")
	}
	return nil
}

func changesInPlace(have, next *model) bool {
	for _, path := range fixedPaths {
		if !have.sameAt(next, path) {
			return false
		}
	}
	for _, zone := range have.zones {
		if !slices.ContainsFunc(next.zones, func(other any) bool { return same("", zone, other) }) {
			return false
		}
	}
	// This also refuses a switch between a marketplace image and an ID.
	for _, key := range []string{".publisher", ".offer"} {
		if !strings.EqualFold(At[string](have.doc, imagePath+key), At[string](next.doc, imagePath+key)) {
			return false
		}
	}
	network := func(m *model) string {
		id, _, _ := strings.Cut(strings.ToLower(At[string](m.doc, IPConfig+"subnet.id")), "/subnets/")
		return id
	}
	controller := func(m *model) string { return cmp.Or(At[string](m.doc, controllerPath), "SCSI") }
	return network(have) == network(next) && controller(have) == controller(next) &&
		extensionsChangeInPlace(have, next) && placementChangesInPlace(have, next)
}

func sameDisksAndSKU(have, next *model) bool {
	disks := func(m *model) []Object {
		all := objects(m.doc, dataDisksPath)
		slices.SortFunc(all, func(a, b Object) int { return cmp.Compare(At[float64](a, "lun"), At[float64](b, "lun")) })
		return all
	}
	return have.sameAt(next, ephemeralPath) && strings.EqualFold(At[string](have.doc, imagePath+".sku"), At[string](next.doc, imagePath+".sku")) &&
		slices.EqualFunc(disks(have), disks(next), func(a, b Object) bool { return same("", a, b) })
}

// isUncertain is told whether any instance is not deallocated.
func isUncertain(have, next *model, allocated bool) bool {
	imageKind := func(m *model) []string { return slices.Sorted(maps.Keys(At[Object](m.doc, imagePath))) }
	const accelerated = NIC + "enableAcceleratedNetworking"
	return next.build.OSDiskGiB < have.build.OSDiskGiB ||
		!slices.Equal(imageKind(have), imageKind(next)) ||
		(allocated && At[bool](next.doc, accelerated) && !At[bool](have.doc, accelerated)) ||
		(allocated && At[float64](next.doc, maxPricePath) != At[float64](have.doc, maxPricePath))
}
