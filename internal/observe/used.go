package observe

import (
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
)

// usedFields lists the fields of a resource that a pool reads or sends back to Azure.
// Only those must have the type that the SDK gives them, since Azure does not always
// keep to it. Each is a path of JSON keys with no list index and no key of a map.
// A path that ends in ".*" includes everything below it.
type usedFields []string

// has reports whether a path leads to a used field, or through one.
func (u usedFields) has(path string) bool {
	path = strings.ToLower(path) + "."
	return slices.ContainsFunc(u, func(used string) bool {
		used, whole := strings.CutSuffix("."+strings.ToLower(used), ".*")
		return strings.HasPrefix(used+".", path) || (whole && strings.HasPrefix(path, used+"."))
	})
}

// A variable whose row has an [input.Property] needs no line here.
var scaleSetFields = slices.Concat(
	usedFields{"id", "name", "location", "etag", "tags", "zones", "sku.name", "sku.capacity"},
	under("plan", "name", "product", "publisher"),
	under("identity", "type", "userAssignedIdentities"),
	under("properties", "provisioningState", "uniqueId", "upgradePolicy.mode"),
	under("properties.virtualMachineProfile",
		"priority", "evictionPolicy", "billingProfile.maxPrice", "networkProfile.*",
		"securityProfile.securityType", "securityProfile.uefiSettings.*",
		"osProfile.adminUsername", "osProfile.linuxConfiguration.ssh.publicKeys.keyData",
		"storageProfile.imageReference.*", "storageProfile.dataDisks.*"),
	under("properties.virtualMachineProfile.storageProfile.osDisk",
		"caching", "diskSizeGB", "diffDiskSettings.placement", "managedDisk.*", "writeAcceleratorEnabled"),
	propertyFields(),
)

// otherSettingFields are enough for a setting that cannot be the pool's.
var otherSettingFields = usedFields{"id", "name", "tags", "properties.targetResourceUri"}

var settingFields = slices.Concat(
	otherSettingFields,
	under("properties", "enabled", "notifications.*"),
	under("properties.profiles", "name", "capacity.*", "fixedDate.start", "fixedDate.end", "rules.scaleAction.*"),
	under("properties.profiles.recurrence.schedule", "days", "hours", "minutes"),
	under("properties.profiles.rules.metricTrigger",
		"metricName", "metricNamespace", "metricResourceUri", "dimensions", "dividePerInstance",
		"operator", "threshold", "statistic", "timeAggregation", "timeGrain", "timeWindow"),
)

func under(parent string, paths ...string) (fields usedFields) {
	for _, path := range paths {
		fields = append(fields, parent+"."+path)
	}
	return fields
}

func propertyFields() (fields usedFields) {
	for _, row := range input.Properties {
		fields = append(fields, row.Property.Path)
	}
	return fields
}
