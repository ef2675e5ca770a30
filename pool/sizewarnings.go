package pool

import (
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/internal/sizename"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// catalog is what is known of one region's sizes. The zero value knows none.
type catalog struct {
	sizes  vmsize.Sizes
	region string
}

// knownSize is a size as the list has it, or else as its name suggests.
type knownSize struct {
	vmsize.Size
	presence vmsize.Presence
	guess    sizename.Name
	// guessed is set if the list lacks the size, and its name can be read.
	guessed bool
}

// find also takes a region as the portal shows it, such as "West Europe".
func (c catalog) find(name string) (vmsize.Size, vmsize.Presence) {
	return c.sizes.Lookup(strings.ReplaceAll(c.region, " ", ""), name)
}

func (c catalog) lookup(name string) (s knownSize) {
	if s.Size, s.presence = c.find(name); !s.listed() {
		s.guess, s.guessed = sizename.Parse(name)
	}
	return s
}

func (s knownSize) listed() bool { return s.presence == vmsize.Listed }

// lacks reports whether the list, or else the name, shows that the size lacks a feature.
func (s knownSize) lacks(feature vmsize.Feature) bool {
	if !s.guessed {
		return s.listed() && !s.Supports(feature)
	}
	switch feature {
	case vmsize.PremiumStorage:
		return s.guess.LacksPremiumStorage()
	case vmsize.AcceleratedNetworking:
		return s.guess.LacksAcceleratedNetworking()
	case vmsize.Spot:
		return s.guess.IsFirstBSeries() || s.guess.IsPromo()
	case vmsize.SCSI:
		return s.guess.IsNVMeOnly()
	case vmsize.ConfidentialVM:
		return !s.guess.IsConfidential()
	default:
		return false
	}
}

// architecture is "amd64", "arm64", or "" if it is not known.
func (s knownSize) architecture() string {
	switch {
	case s.listed():
		return s.Node().Architecture
	case !s.guessed:
		return ""
	case s.guess.IsArm():
		return "arm64"
	}
	return "amd64"
}

// onlyController returns the one disk controller that the size has, or "" if it may have both.
func (s knownSize) onlyController() vmsize.Feature {
	switch {
	case s.lacks(vmsize.SCSI):
		return vmsize.NVMe
	case s.lacks(vmsize.NVMe) || (s.guessed && s.guess.IsLikelySCSIOnly()):
		return vmsize.SCSI
	}
	return ""
}

// onlyGeneration returns the one generation of images that the size boots, or "" if it may boot both.
func (s knownSize) onlyGeneration() string {
	switch first, second := s.Supports(vmsize.Generation1), s.Supports(vmsize.Generation2); {
	case first == second:
		return ""
	case first:
		return "Hyper-V generation 1"
	}
	return "Hyper-V generation 2"
}

// warnOfSize says what the variables ask for and the size cannot give. It needs the defaults applied.
func (v Variables) warnOfSize(ns *notices, c catalog, zones []string) {
	if !vmSize.MatchString(v.VMSize) {
		return
	}
	size := c.lookup(v.VMSize)
	v.warnOfAvailability(ns, size, c.region, zones)
	warn := func(code Code, format string, args ...any) {
		ns.add(code, "vm_size %s "+format, append([]any{v.VMSize}, args...)...)
	}
	if size.lacks(vmsize.PremiumStorage) {
		v.warnOfPremiumDisks(warn)
	}
	if v.Spot && size.lacks(vmsize.Spot) {
		why := "is not offered as Spot"
		if size.guessed && size.guess.IsFirstBSeries() {
			why = "is in the first B-series, which Spot excludes"
		}
		warn(WarnSpotUnsupported, "%s; use another size, or unset spot", why)
	}
	if *v.AcceleratedNetworking && size.lacks(vmsize.AcceleratedNetworking) {
		warn(WarnAcceleratedNetworkingUnsupported,
			"has no accelerated networking, which is on by default; use another size, or set accelerated_networking to false")
	}
	if v.EncryptionAtHost && size.lacks(vmsize.EncryptionAtHost) {
		warn(WarnSizeLacksFeature, "has no encryption at host; use another size, or unset encryption_at_host")
	}
	if v.TrustedLaunch && size.lacks(vmsize.TrustedLaunch) {
		warn(WarnSizeLacksFeature, "has no trusted launch; use another size, or unset trusted_launch")
	}
	if v.ConfidentialVM != "" && size.lacks(vmsize.ConfidentialVM) {
		warn(WarnSizeLacksFeature, "runs no confidential VMs; use a size such as Standard_DC4as_v5, or unset confidential_vm")
	}
	if v.ConfidentialVM == "" && (size.Supports(vmsize.ConfidentialVM) || size.guess.IsConfidential()) {
		warn(WarnSizeNeedsConfidentialVM, "runs only confidential VMs; set confidential_vm, or use another size")
	}
	v.warnOfDisks(warn, size, zones)
	v.warnOfNetworkCapabilities(warn, size)
}

func (v Variables) warnOfAvailability(ns *notices, size knownSize, region string, zones []string) {
	region = quote.Text(region)
	lacking := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(zones), size.InZone))))
	switch {
	case size.presence == vmsize.Absent:
		ns.add(WarnSizeUnavailable, "region %s has no vm_size %s, in any zone; check its spelling, or use another size", region, v.VMSize)
	case size.Restricted():
		ns.add(WarnSizeUnavailable,
			"this subscription may not use vm_size %s in region %s, in any zone; use another size, or ask Azure for access", v.VMSize, region)
	case size.listed() && len(lacking) > 0:
		wayOut := "it has no usable zone there, so use another size, or a pool with no zones"
		if usable := size.Zones(); len(usable) > 0 {
			wayOut = "its usable zones are " + someOf(usable, "zone") + ", so set failure_domains to some of those, or use another size"
		}
		ns.add(WarnSizeUnavailable, "vm_size %s is not available in zone %s of region %s; %s", v.VMSize, someOf(lacking, "zone"), region, wayOut)
	}
}

// warnOfResize warns of a change of VM size that Azure may refuse in place.
func (c catalog) warnOfResize(ns *notices, from, to string) {
	if from == "" || strings.EqualFold(from, to) {
		return
	}
	const format = "vm_size goes from %s to %s, and so from %s to %s, which Azure may refuse in place; " +
		"add vm_size to roll_on_change to replace the scale set instead, with an image that suits the new size"
	old, next := c.lookup(from), c.lookup(to)
	switch {
	case differ(old.architecture(), next.architecture()):
		ns.add(WarnUpdateMayBeRefused, format, from, to, old.architecture(), next.architecture())
	case differ(old.onlyController(), next.onlyController()):
		ns.add(WarnUpdateMayBeRefused, format, from, to, "the disk controller "+old.onlyController(), next.onlyController())
	case differ(old.onlyGeneration(), next.onlyGeneration()):
		ns.add(WarnUpdateMayBeRefused, format, from, to, old.onlyGeneration(), next.onlyGeneration())
	}
}
