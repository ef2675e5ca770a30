package vmsize_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

const (
	region = "westeurope"
	// inRegion are the members that place an entry in three zones of the region.
	inRegion = `"locations":["WestEurope"],"locationInfo":[{"location":"WestEurope","zones":["3","1","2"]}]`
	small    = "vCPUs=4 MemoryGB=16"
)

var (
	features = []vmsize.Feature{
		vmsize.RDMA,
		vmsize.PremiumStorage, vmsize.AcceleratedNetworking, vmsize.EncryptionAtHost, vmsize.Spot,
		vmsize.TrustedLaunch, vmsize.EphemeralOSDisk, vmsize.SCSI, vmsize.NVMe,
	}
	placements = []vmsize.Placement{vmsize.CacheDisk, vmsize.ResourceDisk, vmsize.NVMeDisk}
)

// entry writes a size, with capabilities given as "name=value name=value".
func entry(name, capabilities, members string) string {
	var listed []string
	for pair := range strings.FieldsSeq(capabilities) {
		name, value, _ := strings.Cut(pair, "=")
		listed = append(listed, fmt.Sprintf(`{"name":%q,"value":%q}`, name, value))
	}
	return fmt.Sprintf(`{"resourceType":"virtualMachines","name":%q,"family":"Test Family","capabilities":[%s],%s}`, name, strings.Join(listed, ","), members)
}

func row(name string, used, limit int64) string {
	return fmt.Sprintf(`{"unit":"Count","name":{"value":%q},"currentValue":%d,"limit":%d}`, name, used, limit)
}

func page(nextLink string, entries ...string) []byte {
	return fmt.Appendf(nil, `{"value":[%s],"nextLink":%q}`, strings.Join(entries, ","), nextLink)
}

// facts are all of a size's answers.
type facts struct {
	Name, Family           string
	VCPUs, GPUs, DataDisks int
	NetworkInterfaces      int
	Node                   vmsize.Node
	Features               []vmsize.Feature
	// Ephemeral has the largest disk of each placement, then the same with trusted launch.
	Ephemeral  [6]int
	Restricted bool
	Zones      []string
}

func factsOf(s vmsize.Size) facts {
	f := facts{Name: s.Name(), Family: s.Family(), VCPUs: s.VCPUs(), GPUs: s.GPUs(), DataDisks: s.MaxDataDisks(), Node: s.Node(), Restricted: s.Restricted(), Zones: s.Zones()}
	f.NetworkInterfaces = s.MaxNetworkInterfaces()
	for _, feature := range features {
		if s.Supports(feature) {
			f.Features = append(f.Features, feature)
		}
	}
	for i, p := range placements {
		f.Ephemeral[i], f.Ephemeral[3+i] = s.MaxEphemeralGiB(p, false), s.MaxEphemeralGiB(p, true)
	}
	return f
}

func allFacts(sizes vmsize.Sizes, region string) (all []facts) {
	for _, size := range sizes.All(region) {
		all = append(all, factsOf(size))
	}
	return all
}

func differ[V any](want, got V) string { return cmp.Diff(want, got, cmpopts.EquateEmpty()) }

// readSizes reads raw pages. Where the SDK can decode them, its pages must give the same.
func readSizes(t testing.TB, region string, pages ...[]byte) vmsize.Sizes {
	t.Helper()
	var raw, sdk vmsize.SizesReader
	decodable := true
	for _, text := range pages {
		_, err := raw.AddJSON(text)
		fixture.Check(t, err)
		var decoded armcompute.ResourceSKUsClientListResponse
		decodable = decodable && json.Unmarshal(text, &decoded) == nil
		sdk.Add(decoded)
	}
	a, b := raw.Sizes(), sdk.Sizes()
	if diff := differ(allFacts(a, region), allFacts(b, region)) + differ(fmt.Sprint(a.Complete(), a.Skipped()), fmt.Sprint(b.Complete(), b.Skipped())); decodable && diff != "" {
		t.Fatalf("raw JSON and the SDK's pages differ: %s", diff)
	}
	return a
}

func sizeOf(t testing.TB, capabilities, members string) vmsize.Size {
	t.Helper()
	sizes := readSizes(t, region, page("", entry("Standard_T", capabilities, members)))
	fixture.Check(t, sizes.Skipped())
	size, presence := sizes.Lookup(region, "Standard_T")
	if presence != vmsize.Listed {
		t.Fatalf("the size is %s", presence)
	}
	return size
}

// readQuota returns the quota from raw JSON, and from the SDK's page if it can decode one.
func readQuota(t testing.TB, text []byte) []vmsize.Quota {
	t.Helper()
	var raw, sdk vmsize.QuotaReader
	_, err := raw.AddJSON(text)
	fixture.Check(t, err)
	var decoded armcompute.UsageClientListResponse
	if json.Unmarshal(text, &decoded) != nil {
		return []vmsize.Quota{raw.Quota()}
	}
	sdk.Add(decoded)
	return []vmsize.Quota{raw.Quota(), sdk.Quota()}
}
