package pool

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// sizeWarner adds a warning whose message starts with the VM size.
type sizeWarner func(code Code, format string, args ...any)

// warnOfPremiumDisks is for a size that has no premium storage.
func (v Variables) warnOfPremiumDisks(warn sizeWarner) {
	const format = `has no premium storage, so %s will fail; use a size with an "s", or %s`
	if disk := v.OSDiskStorageAccountType; disk.needsPremiumStorage() {
		warn(WarnPremiumUnsupported, format, "a "+disk+" OS disk", "set os_disk_storage_account_type to "+DiskStandardSSDLRS)
	}
	disks := v.nameDataDisks(func(d DataDisk) bool { return d.StorageAccountType.needsPremiumStorage() })
	if len(disks) > 0 {
		warn(WarnPremiumUnsupported, format, someOf(disks, "disk"), "set storage_account_type to "+DiskStandardSSDLRS)
	}
	if v.UltraSSD {
		warn(WarnPremiumUnsupported, format, "Ultra disks", "unset ultra_ssd")
	}
}

// warnOfDisks says which disks the size cannot attach.
func (v Variables) warnOfDisks(warn sizeWarner, size knownSize, zones []string) {
	if offered, known := size.UltraZones(); known && v.usesUltraDisks() {
		lacking := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(zones))), func(zone string) bool { return slices.Contains(offered, zone) })
		if len(lacking) > 0 {
			warn(WarnSizeLacksFeature, "has no Ultra disks in zone %s; use another size, or set failure_domains to zones where it has them: %q",
				someOf(lacking, "zone"), offered)
		}
	}
	if controller := v.DiskControllerType; slices.Contains(input.DiskControllers, string(controller)) && size.lacks(vmsize.Feature(controller)) {
		warn(WarnSizeLacksFeature, "has no %s disk controller; use another size, or change disk_controller_type", controller)
	}
	if size.listed() && len(v.DataDisks) > size.MaxDataDisks() {
		warn(WarnSizeLacksFeature, "takes %s, and there are %d; use a larger size, or remove some data_disks",
			quote.Count(size.MaxDataDisks(), "data disk"), len(v.DataDisks))
	}
	if size.listed() && slices.Contains(input.Placements, string(v.OSDiskEphemeral)) {
		if why := v.ephemeralMisfit(size.Size); why != "" {
			warn(WarnEphemeralDiskDoesNotFit, "%s", why)
		}
	}
}

// ephemeralMisfit says why the ephemeral OS disk does not fit and what would, or returns "".
func (v Variables) ephemeralMisfit(size vmsize.Size) string {
	roomIn := func(placement string) int {
		return size.MaxEphemeralGiB(vmsize.Placement(placement), v.hasSecureBoot())
	}
	desired, room := *v.OSDiskSizeGiB, roomIn(string(v.OSDiskEphemeral))
	if desired <= room {
		return ""
	}
	why := fmt.Sprintf("has room for %d GiB on its %s, and os_disk_size_gib is %d", room, v.OSDiskEphemeral, desired)
	if room == 0 {
		why = "has no room for an ephemeral OS disk on a " + string(v.OSDiskEphemeral)
	}
	var ways []string
	switch best := slices.MaxFunc(input.Placements, func(a, b string) int { return roomIn(a) - roomIn(b) }); {
	case roomIn(best) >= desired:
		ways = append(ways, "set os_disk_ephemeral to "+best)
	case roomIn(best) > room && roomIn(best) >= input.MinOSDiskGiB:
		ways = append(ways, fmt.Sprintf("set os_disk_ephemeral to %s and os_disk_size_gib to %d", best, roomIn(best)))
	}
	if room >= input.MinOSDiskGiB {
		ways = append(ways, fmt.Sprintf("lower os_disk_size_gib to %d", room))
	}
	return why + "; " + strings.Join(append(ways, "use another size, or unset os_disk_ephemeral"), ", ")
}
