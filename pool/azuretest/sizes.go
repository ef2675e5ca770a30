package azuretest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Size is an entry of the size list. It is offered in zones 1 to 3, and supports Spot,
// premium disks, accelerated networking and encryption at host.
type Size struct {
	_ [0]func() // This forbids ==, so that a later release can add any field.

	// Name is such as "Standard_NC24ads_A100_v4".
	Name string
	// Family names its row of the usage list. If it is empty, the size has a row of its own.
	Family string
	// VCPUs and MemoryGiB must be above 0.
	VCPUs, MemoryGiB int
	GPUs             int
	// TempDiskGiB is its local disk, which can hold an ephemeral OS disk.
	TempDiskGiB int
	// Arm64 is false for x64. An Arm size has no trusted launch.
	Arm64 bool
}

// usualSizes starts with that of [Inputs].
var usualSizes = []Size{
	{Name: "Standard_D4s_v5", Family: "standardDSv5Family", VCPUs: 4, MemoryGiB: 16},
	{Name: "Standard_D2s_v5", Family: "standardDSv5Family", VCPUs: 2, MemoryGiB: 8},
	{Name: "Standard_D8s_v5", Family: "standardDSv5Family", VCPUs: 8, MemoryGiB: 32},
	{Name: "Standard_D16s_v5", Family: "standardDSv5Family", VCPUs: 16, MemoryGiB: 64},
	{Name: "Standard_E4s_v5", Family: "standardESv5Family", VCPUs: 4, MemoryGiB: 32},
	{Name: "Standard_D4ds_v5", Family: "standardDDSv5Family", VCPUs: 4, MemoryGiB: 16, TempDiskGiB: 150},
	{Name: "Standard_D4ps_v5", Family: "standardDPSv5Family", VCPUs: 4, MemoryGiB: 16, Arm64: true},
}

// maxSizeNumber is above any real size's, and keeps the sums of vCPUs from overflowing.
const maxSizeNumber = 100_000

// AddSize puts a size in the size list, in place of one with that name. A driver keeps
// the list for a while, so add it before the first reconcile. The error is for a size
// with no name, no vCPUs or no memory, or with a number outside 0 to 100,000.
func (c *Cloud) AddSize(size Size) error {
	numbers := []int{size.VCPUs, size.MemoryGiB, size.GPUs, size.TempDiskGiB}
	switch {
	case size.Name == "":
		return errors.New("azuretest: the size has no name")
	case size.VCPUs == 0 || size.MemoryGiB == 0:
		return fmt.Errorf("azuretest: size %s needs VCPUs and MemoryGiB", quote.Text(size.Name))
	case slices.Min(numbers) < 0 || slices.Max(numbers) > maxSizeNumber:
		return fmt.Errorf("azuretest: size %s has a number that is not from 0 to %d", quote.Text(size.Name), maxSizeNumber)
	}
	size.Family = cmp.Or(size.Family, size.Name+"Family")

	c.mu.Lock()
	defer c.mu.Unlock()
	if n := c.sizeIndex(size.Name); n >= 0 {
		c.sizes[n] = size
	} else {
		c.sizes = append(c.sizes, size)
	}
	return nil
}

func (c *Cloud) sizeIndex(name string) int {
	return slices.IndexFunc(c.sizes, func(s Size) bool { return strings.EqualFold(s.Name, name) })
}

// sizeNamed takes a size that is not listed for the first one.
func (c *Cloud) sizeNamed(name string) Size { return c.sizes[max(0, c.sizeIndex(name))] }

func (c *Cloud) sizeList() []byte {
	word, architecture := map[bool]string{true: "True", false: "False"}, map[bool]string{true: "Arm64", false: "x64"}
	var entries []azuresim.Object
	for _, s := range c.sizes {
		var capabilities []azuresim.Object
		add := func(name, value string) {
			capabilities = append(capabilities, azuresim.Object{"name": name, "value": value})
		}
		for _, c := range [][2]string{
			{"vCPUs", strconv.Itoa(s.VCPUs)}, {"MemoryGB", strconv.Itoa(s.MemoryGiB)}, {"MaxDataDiskCount", strconv.Itoa(min(64, 2*s.VCPUs))},
			{"CpuArchitectureType", architecture[s.Arm64]}, {"HyperVGenerations", "V2"}, {"TrustedLaunchDisabled", word[s.Arm64]},
			{"PremiumIO", "True"}, {"AcceleratedNetworkingEnabled", "True"}, {"EncryptionAtHostSupported", "True"}, {"LowPriorityCapable", "True"},
			{"EphemeralOSDiskSupported", word[s.TempDiskGiB > 0]}, {"MaxResourceVolumeMB", strconv.Itoa(s.TempDiskGiB << 10)},
		} {
			add(c[0], c[1])
		}
		if s.GPUs > 0 {
			add("GPUs", strconv.Itoa(s.GPUs))
		}
		entries = append(entries, azuresim.Object{
			"resourceType": "virtualMachines", "name": s.Name, "family": s.Family, "capabilities": capabilities, "restrictions": []string{},
			"locations": []string{Region}, "locationInfo": []azuresim.Object{{"location": Region, "zones": []string{"1", "2", "3"}}},
		})
	}
	return encode(entries)
}

func encode(entries []azuresim.Object) []byte {
	text, _ := json.Marshal(entries) // They hold only texts and numbers.
	return text
}

// ampleVCPUs is the limit of a quota row that should never be reached.
const ampleVCPUs = 1_000_000

// usageList counts the vCPUs in use, and puts a limit on instances into the region's two totals.
func (c *Cloud) usageList() []byte {
	used, newest, newestSerial := map[string]int{}, c.sizes[0], 0
	for _, s := range c.sim.ScaleSets() {
		if s.Serial > newestSerial {
			newest, newestSerial = c.sizeNamed(s.Build.Size), s.Serial
		}
		for _, i := range s.Instances {
			if size := c.sizeNamed(i.Size); s.Spot() {
				used["lowPriorityCores"] += size.VCPUs
			} else {
				used["cores"] += size.VCPUs
				used[size.Family] += size.VCPUs
			}
		}
	}
	var rows []azuresim.Object
	add := func(name string, limit int) {
		rows = append(rows, azuresim.Object{"unit": "Count", "name": azuresim.Object{"value": name}, "currentValue": used[name], "limit": limit})
	}
	for _, total := range []string{"cores", "lowPriorityCores"} {
		limit := ampleVCPUs
		if n, limited := c.limit(); limited {
			limit = max(0, used[total]+(min(n, ampleVCPUs)-c.sim.InstanceCount())*newest.VCPUs)
		}
		add(total, limit)
	}
	for n, s := range c.sizes {
		if !slices.ContainsFunc(c.sizes[:n], func(earlier Size) bool { return earlier.Family == s.Family }) {
			add(s.Family, ampleVCPUs)
		}
	}
	return encode(rows)
}
