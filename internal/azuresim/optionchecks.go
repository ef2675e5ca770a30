package azuresim

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	confidentialDiskPath = diskPath + "managedDisk.securityProfile"
	ultraPath            = "properties.additionalCapabilities.ultraSSDEnabled"
	zoneBalancePath      = "properties.zoneBalance"
)

// checkOptions refuses what Azure refuses of the parts that few scale sets have.
func checkOptions(m *model) *answer {
	// The count can be too high only if it was left to Azure, in a scale set with no zones.
	if At[string](m.doc, reservationPath) != "" && m.faultDomains > 3 {
		return badRequest("TooManyFaultDomainsForReservation")
	}
	return cmp.Or(checkConfidential(m), checkConfidentialKey(m.doc), checkUltraDisks(m.doc),
		checkBackendPools(m.doc), checkExtensions(m.doc), checkPlacement(m))
}

func checkConfidential(m *model) *answer {
	security, disk := At[Object](m.doc, securityPath), At[Object](m.doc, confidentialDiskPath)
	confidential, encryption := security["securityType"] == "ConfidentialVM", At[string](disk, "securityEncryptionType")
	wholeDisk := encryption == "DiskWithVMGuestState"
	switch {
	case !confidential && disk == nil:
	case !confidential, !wholeDisk && encryption != "VMGuestStateOnly", !At[bool](security, "uefiSettings.vTpmEnabled"),
		isID(m.build.Image, "Microsoft.Compute/images"):
		return badRequest("InvalidConfidentialVM")
	case wholeDisk && (At[bool](security, "encryptionAtHost") || !At[bool](security, "uefiSettings.secureBootEnabled")),
		wholeDisk && At[any](m.doc, diskPath+"managedDisk.diskEncryptionSet") != nil, !wholeDisk && disk["diskEncryptionSet"] != nil:
		return badRequest("InvalidConfidentialDiskEncryption")
	}
	return nil
}

func checkUltraDisks(doc Object) *answer {
	enabled := At[bool](doc, ultraPath)
	if enabled && At[string](doc, reservationPath) != "" {
		return badRequest("UltraSSDWithCapacityReservation")
	}
	for _, disk := range objects(doc, dataDisksPath) {
		switch kind := At[string](disk, "managedDisk.storageAccountType"); {
		case kind == "UltraSSD_LRS" && (!enabled || At[float64](disk, "diskSizeGB") < 4 || disk["caching"] != "None"):
			return badRequest("InvalidUltraDisk")
		case !oneOf(kind, "UltraSSD_LRS", "PremiumV2_LRS") && (disk["diskIOPSReadWrite"] != nil || disk["diskMBpsReadWrite"] != nil):
			return badRequest("DiskPerformanceNotSettable")
		case kind == "PremiumV2_LRS" && !isPremiumV2PerformanceInRange(disk):
			return badRequest("DiskPerformanceOutOfRange")
		}
	}
	return nil
}

func isPremiumV2PerformanceInRange(disk Object) bool {
	iops, throughput := At[float64](disk, "diskIOPSReadWrite"), At[float64](disk, "diskMBpsReadWrite")
	return 3000 <= iops && iops <= 80_000 && 125 <= throughput && throughput <= 2000
}

// checkConfidentialKey rejects a data disk that uses the confidential encryption set of the OS disk.
func checkConfidentialKey(doc Object) *answer {
	key := At[string](doc, confidentialDiskPath+".diskEncryptionSet.id")
	for _, disk := range objects(doc, dataDisksPath) {
		if key != "" && strings.EqualFold(key, At[string](disk, "managedDisk.diskEncryptionSet.id")) {
			return badRequest("ConfidentialEncryptionSetOnDataDisk")
		}
	}
	return nil
}

// fillDiskPerformance gives a disk the lowest performance of its type.
func fillDiskPerformance(disk Object) {
	switch At[string](disk, "managedDisk.storageAccountType") {
	case "UltraSSD_LRS":
		fillDefault(disk, "diskIOPSReadWrite", 100.0)
		fillDefault(disk, "diskMBpsReadWrite", 1.0)
	case "PremiumV2_LRS":
		fillDefault(disk, "diskIOPSReadWrite", 3000.0)
		fillDefault(disk, "diskMBpsReadWrite", 125.0)
	}
}

var backendPoolID = regexp.MustCompile(`(?i)/loadBalancers/[^/]+/backendAddressPools/[^/]+$`)

func checkBackendPools(doc Object) *answer {
	for _, config := range objects(doc, NIC+"ipConfigurations") {
		ids := IDs(config, "properties.loadBalancerBackendAddressPools")
		for n, id := range ids {
			if !backendPoolID.MatchString(id) || slices.ContainsFunc(ids[:n], func(other string) bool { return strings.EqualFold(id, other) }) {
				return badRequest("InvalidBackendAddressPool")
			}
		}
	}
	return nil
}

// zoneFor returns a new instance's zone. With zoneBalance it is the emptiest one,
// even if that has no room, and otherwise the zones take turns.
func (s *ScaleSet) zoneFor(id int) string {
	zone, _ := s.model.zones[id%len(s.model.zones)].(string)
	if !At[bool](s.model.doc, zoneBalancePath) {
		return zone
	}
	counts := map[string]int{}
	for _, i := range s.Instances {
		if !i.Deleting() {
			counts[i.Zone]++
		}
	}
	for _, listed := range s.model.zones {
		if other, _ := listed.(string); counts[other] < counts[zone] {
			zone = other
		}
	}
	return zone
}
