package vmsize

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// maxCount bounds every count and every number of GiB, so that each fits an int
// and can be multiplied safely.
const maxCount = 1 << 20

func (e sku) hardware() (*hardware, error) {
	r := capabilityReader{values: &e.Capabilities}
	h := &hardware{
		name: e.Name, family: e.Family, vCPUs: r.count(capVCPUs, 1), gpus: r.count(capGPUs, 1),
		dataDisks: r.count(capMaxDataDiskCount, 1), networkInterfaces: r.count(capMaxNetworkInterfaces, 1),
	}
	if h.vCPUs == 0 {
		r.fail(capVCPUs, "a number above 0")
	}
	availableVCPUs := cmp.Or(r.count(capVCPUsAvailable, 1), h.vCPUs)
	h.node = Node{CPU: strconv.Itoa(availableVCPUs), Memory: r.memory(), Architecture: r.architecture()}

	h.features = map[Feature]bool{
		PremiumStorage:        r.flag(capPremiumIO),
		AcceleratedNetworking: r.flag(capAcceleratedNetworkingEnabled),
		RDMA:                  r.flag(capRDMAEnabled),
		EncryptionAtHost:      r.flag(capEncryptionAtHostSupported),
		Spot:                  r.flag(capLowPriorityCapable),
		TrustedLaunch:         !r.flag(capTrustedLaunchDisabled) && r.lists(capHyperVGenerations, "V2"),
		SCSI:                  r.absent(capDiskControllerTypes) || r.lists(capDiskControllerTypes, "SCSI"),
		NVMe:                  r.lists(capDiskControllerTypes, "NVMe"),
		EphemeralOSDisk:       r.flag(capEphemeralOSDiskSupported),
		Generation1:           r.lists(capHyperVGenerations, "V1"),
		Generation2:           r.lists(capHyperVGenerations, "V2"),
		// A size with SGX enclaves is an ordinary VM, and so is a "_cc" size, which hosts confidential ones.
		ConfidentialVM: !r.absent(capConfidentialComputingType) && !r.lists(capConfidentialComputingType, "SGX") &&
			!strings.Contains(strings.ToLower(e.Name), "_cc_"),
	}
	h.ephemeralGiB = map[Placement]int{
		CacheDisk:    r.count(capCachedDiskBytes, 1<<30),
		ResourceDisk: r.count(capMaxResourceVolumeMB, 1<<10),
		NVMeDisk:     r.count(capNVMeDiskSizeInMiB, 1<<10),
	}
	// Older lists name no placements, and then the room alone decides.
	const placements = capEphemeralOSDiskPlacements
	for p := range h.ephemeralGiB {
		if !h.features[EphemeralOSDisk] || (!r.absent(placements) && !r.lists(placements, string(p))) {
			h.ephemeralGiB[p] = 0
		}
	}
	return h, r.err
}

// capabilityReader turns the named values of an entry into numbers and flags, and keeps the first fault.
type capabilityReader struct {
	values *capabilityValues
	err    error
}

func (r *capabilityReader) text(name capability) string { return r.values[name] }

func (r *capabilityReader) absent(name capability) bool { return r.text(name) == "" }

func (r *capabilityReader) fail(name capability, want string) {
	switch {
	case r.err != nil:
	case r.absent(name):
		r.err = fmt.Errorf("it has no %s", name)
	default:
		r.err = fmt.Errorf("%s is %s, not %s", name, quote.Text(r.text(name)), want)
	}
}

// count reads a whole number and divides it by unit, rounding down. Absent is 0.
func (r *capabilityReader) count(name capability, unit uint64) int {
	if r.absent(name) {
		return 0
	}
	n, err := strconv.ParseUint(r.text(name), 10, 64)
	if n /= unit; err != nil || n > maxCount {
		r.fail(name, "a whole number of a likely size")
		return 0
	}
	return int(n)
}

// flag reads a boolean. Absent is false.
func (r *capabilityReader) flag(name capability) bool {
	value := strings.EqualFold(r.text(name), "True")
	if !value && !r.absent(name) && !strings.EqualFold(r.text(name), "False") {
		r.fail(name, "True or False")
	}
	return value
}

// lists reports whether a list with commas holds the item.
func (r *capabilityReader) lists(name capability, item string) bool {
	for listed := range strings.SplitSeq(r.text(name), ",") {
		if strings.EqualFold(strings.TrimSpace(listed), item) {
			return true
		}
	}
	return false
}

// memory reads MemoryGB, which is in GiB despite its name.
func (r *capabilityReader) memory() string {
	gib, err := strconv.ParseFloat(r.text(capMemoryGB), 64)
	if likely := gib*1024 >= 1 && gib <= maxCount; err != nil || !likely { // NaN fails both comparisons
		r.fail(capMemoryGB, "a number of a likely size")
		return ""
	}
	// Kubernetes writes a quantity with the largest unit that leaves no fraction.
	n, units := int(gib*1024), []string{"Mi", "Gi", "Ti", "Pi"}
	for n%1024 == 0 {
		n, units = n/1024, units[1:]
	}
	return strconv.Itoa(n) + units[0]
}

func (r *capabilityReader) architecture() string {
	switch text := r.text(capCPUArchitectureType); {
	case text == "" || strings.EqualFold(text, "x64"):
		return "amd64"
	case strings.EqualFold(text, "Arm64"):
		return "arm64"
	}
	r.fail(capCPUArchitectureType, "x64 or Arm64")
	return ""
}
