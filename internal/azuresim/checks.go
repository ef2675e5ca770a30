package azuresim

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// checkRequest refuses the two values that a write has beside the model.
func checkRequest(m *model, capacity int, customData string) *answer {
	switch {
	case capacity < 0 || capacity > 1000, capacity > 100 && At[bool](m.doc, singlePlacementGroupPath):
		return badRequest("InvalidCapacity")
	case len(customData) > 87380:
		return badRequest("CustomDataTooLong")
	}
	return nil
}

// checkModel refuses what Azure refuses in any scale set.
func checkModel(m *model) *answer {
	doc := m.doc
	user := At[string](doc, Profile+"osProfile.adminUsername")
	switch {
	case At[string](doc, "location") == "" || m.build.Size == "" || user == "" || At[string](doc, IPConfig+"subnet.id") == "":
		return badRequest("MissingParameter")
	case At[any](doc, zoneBalancePath) != nil && len(m.zones) < 2:
		return badRequest("ZoneBalanceNeedsZones")
	case At[string](doc, Profile+"osProfile.linuxConfiguration.ssh.publicKeys.path") != "/home/"+user+"/.ssh/authorized_keys":
		return badRequest("InvalidSSHKeyPath")
	}
	return cmp.Or(checkImage(m), checkOSDisk(m), checkDataDisks(doc), checkPriority(m), checkNetwork(doc), checkIdentities(doc), checkTags(At[Object](doc, "tags")), checkOptions(m))
}

var imageVersion = regexp.MustCompile(`^(\d+\.\d+\.\d+|(?i:latest))$`)

func checkImage(m *model) *answer {
	reference, plan := At[Object](m.doc, imagePath), At[Object](m.doc, "plan")
	has := func(o Object, keys ...string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return At[string](o, key) == "" })
	}
	byID := len(reference) == 1 && strings.HasPrefix(m.build.Image, "/")
	byName := len(reference) == 4 && has(reference, "publisher", "offer", "sku") && imageVersion.MatchString(At[string](reference, "version"))
	switch controller := At[string](m.doc, controllerPath); {
	case !byID && !byName:
		return badRequest("InvalidImageReference")
	case isID(m.build.Image, "Microsoft.Compute/images") && At[string](m.doc, securityPath+".securityType") == "TrustedLaunch":
		return badRequest("BadRequest")
	case plan != nil && !has(plan, "name", "publisher", "product"):
		return badRequest("InvalidPlan")
	case !oneOf(controller, "", "SCSI", "NVMe"), controller == "NVMe" && isID(m.build.Image, "Microsoft.Compute/images"):
		return badRequest("InvalidDiskControllerType")
	}
	return nil
}

func checkOSDisk(m *model) *answer {
	disk := At[Object](m.doc, storagePath+"osDisk")
	kind, ephemeral := At[string](disk, "managedDisk.storageAccountType"), At[Object](disk, "diffDiskSettings")
	switch {
	case oneOf(kind, "PremiumV2_LRS", "UltraSSD_LRS"):
		return badRequest("InvalidOSDiskType")
	case ephemeral == nil:
	case ephemeral["option"] != "Local" || !oneOf(At[string](ephemeral, "placement"), "CacheDisk", "ResourceDisk", "NvmeDisk"):
		return badRequest("InvalidDiffDiskSettings")
	case disk["caching"] != "ReadOnly":
		return badRequest("EphemeralDiskNeedsReadOnlyCaching")
	case m.build.OSDiskGiB > 2040:
		return badRequest("EphemeralDiskTooLarge")
	case strings.HasSuffix(kind, "_ZRS"):
		return badRequest("InvalidOSDiskType")
	}
	return checkEncryptionSet(disk)
}

func checkDataDisks(doc Object) *answer {
	var used [64]bool
	for _, disk := range objects(doc, dataDisksPath) {
		lun, hasLUN := disk["lun"].(float64)
		size, kind, caching := At[float64](disk, "diskSizeGB"), At[string](disk, "managedDisk.storageAccountType"), At[string](disk, "caching")
		switch {
		case !hasLUN || lun < 0 || lun > 63 || used[int(lun)]:
			return badRequest("InvalidDataDiskLun")
		case disk["createOption"] != "Empty" || disk["name"] != nil || size < 1 || size > 32767,
			!oneOf(kind, "Standard_LRS", "StandardSSD_LRS", "StandardSSD_ZRS", "Premium_LRS", "Premium_ZRS", "PremiumV2_LRS", "UltraSSD_LRS"):
			return badRequest("InvalidDataDisk")
		case !oneOf(caching, "None", "ReadOnly", "ReadWrite"), caching != "None" && (kind == "PremiumV2_LRS" || size >= 4096):
			return badRequest("InvalidDataDiskCaching")
		}
		if a := checkEncryptionSet(disk); a != nil {
			return a
		}
		used[int(lun)] = true
	}
	return nil
}

func checkEncryptionSet(disk Object) *answer {
	if set := At[Object](disk, "managedDisk.diskEncryptionSet"); set != nil && !isID(At[string](set, "id"), "Microsoft.Compute/diskEncryptionSets") {
		return badRequest("InvalidDiskEncryptionSet")
	}
	return nil
}

func checkPriority(m *model) *answer {
	price, hasPrice := At[any](m.doc, maxPricePath).(float64)
	steps := price * 1e5 // A price has at most five decimals.
	reservation := At[string](m.doc, reservationPath)
	switch {
	case hasPrice && !m.spot:
		return badRequest("MaxPriceNeedsSpot")
	case hasPrice && price != -1 && (math.Round(steps) < 1 || math.Abs(steps-math.Round(steps)) > 1e-3):
		return badRequest("InvalidMaxPrice")
	case reservation != "" && !isID(reservation, "Microsoft.Compute/capacityReservationGroups"):
		return badRequest("InvalidCapacityReservation")
	case reservation != "" && m.spot:
		return badRequest("CapacityReservationOnSpot")
	}
	return nil
}

// checkNotifications is no part of checkModel, whose result is kept, because it depends on a switch.
func (c *Cloud) checkNotifications(m *model) *answer {
	if m.spot && !c.SpotTakesNotifications && At[bool](m.doc, Profile+"scheduledEventsProfile.terminateNotificationProfile.enable") {
		return badRequest("TerminateNotificationOnSpot")
	}
	return nil
}

func checkNetwork(doc Object) *answer {
	for _, nic := range objects(doc, nicsPath) {
		if a := checkIPConfigurations(objects(nic, "properties.ipConfigurations")); a != nil {
			return a
		}
	}
	return checkNICs(objects(doc, nicsPath))
}

func checkIPConfigurations(configs []Object) *answer {
	subnet := func(config Object) string { return strings.ToLower(At[string](config, "properties.subnet.id")) }
	groups := func(config Object) []string {
		ids := IDs(config, "properties.applicationSecurityGroups")
		for n, id := range ids {
			ids[n] = strings.ToLower(id)
		}
		slices.Sort(ids)
		return ids
	}
	primaries := 0
	for n, config := range configs {
		primary := At[bool](config, "properties.primary") || len(configs) == 1
		switch {
		case !strings.Contains(subnet(config), "/subnets/"):
			return badRequest("InvalidSubnet")
		case subnet(config) != subnet(configs[0]):
			return badRequest("IPConfigurationsDifferInSubnet")
		case slices.Contains(groups(config), ""):
			return badRequest("InvalidApplicationSecurityGroup")
		case !slices.Equal(groups(config), groups(configs[0])):
			return badRequest("IPConfigurationsDifferInSecurityGroups")
		case primary && isIPv6(config), slices.ContainsFunc(configs[:n], func(other Object) bool { return same("", other["name"], config["name"]) }):
			return badRequest("InvalidIPConfiguration")
		case primary:
			primaries++
		}
	}
	if primaries != 1 {
		return badRequest("InvalidIPConfiguration")
	}
	return nil
}

func checkIdentities(doc Object) *answer {
	identities := At[Object](doc, identitiesPath)
	valid := strings.Contains(At[string](doc, "identity.type"), "UserAssigned") == (len(identities) > 0)
	for id := range identities {
		valid = valid && isID(id, "Microsoft.ManagedIdentity/userAssignedIdentities")
	}
	if !valid {
		return badRequest("InvalidIdentity")
	}
	return nil
}

func checkTags(tags Object) *answer {
	if len(tags) > 50 {
		return badRequest("TooManyTags")
	}
	// A bad name outweighs a bad value, so that the order of the map decides nothing.
	names, longValue := make(map[string]bool, len(tags)), false
	for name, value := range tags {
		lower := strings.ToLower(name)
		if names[lower] || strings.ContainsAny(name, `<>%&\?/`) || utf8.RuneCountInString(name) > 512 {
			return badRequest("InvalidTagName")
		}
		text, _ := value.(string)
		names[lower], longValue = true, longValue || utf8.RuneCountInString(text) > 256
	}
	if longValue {
		return badRequest("InvalidTagValue")
	}
	return nil
}

// isID reports whether id names a resource of a kind such as "Microsoft.Compute/images".
func isID(id, kind string) bool {
	parts := strings.Split(strings.ToLower(id), "/")
	return len(parts) == 9 && parts[1] == "subscriptions" && parts[3] == "resourcegroups" && parts[5] == "providers" &&
		strings.EqualFold(parts[6]+"/"+parts[7], kind) && parts[8] != ""
}

func oneOf(text string, choices ...string) bool { return slices.Contains(choices, text) }
