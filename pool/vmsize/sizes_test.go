package vmsize_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

func TestNode(t *testing.T) {
	for capabilities, want := range map[string]vmsize.Node{
		small: {CPU: "4", Memory: "16Gi", Architecture: "amd64"},
		"vCPUs=8 vCPUsAvailable=2 MemoryGB=218.75 CpuArchitectureType=x64": {CPU: "2", Memory: "224000Mi", Architecture: "amd64"},
		"VCPUS=1 memorygb=0.5 CpuArchitectureType=ARM64":                   {CPU: "1", Memory: "512Mi", Architecture: "arm64"},
		"vCPUs=44 MemoryGB=327.83 Later=anything":                          {CPU: "44", Memory: "335697Mi", Architecture: "amd64"},
		"vCPUs=128 MemoryGB=2048":                                          {CPU: "128", Memory: "2Ti", Architecture: "amd64"},
	} {
		if got := sizeOf(t, capabilities, inRegion).Node(); got != want {
			t.Errorf("%s: got %v", capabilities, got)
		}
	}
	if s := sizeOf(t, "vCPUs=8 vCPUsAvailable=2 MemoryGB=1 GPUs=3 MaxDataDiskCount=5", inRegion); s.VCPUs() != 8 || s.GPUs() != 3 || s.MaxDataDisks() != 5 {
		t.Errorf("got %+v", factsOf(s))
	}
}

func TestFeatures(t *testing.T) {
	for capabilities, want := range map[string][]vmsize.Feature{
		"": {vmsize.SCSI},
		"PremiumIO=TRUE LowPriorityCapable=false":         {vmsize.PremiumStorage, vmsize.SCSI},
		"AcceleratedNetworkingEnabled=True":               {vmsize.AcceleratedNetworking, vmsize.SCSI},
		"EncryptionAtHostSupported=True":                  {vmsize.EncryptionAtHost, vmsize.SCSI},
		"LowPriorityCapable=True":                         {vmsize.Spot, vmsize.SCSI},
		"EphemeralOSDiskSupported=True":                   {vmsize.EphemeralOSDisk, vmsize.SCSI},
		"RdmaEnabled=True":                                {vmsize.RDMA, vmsize.SCSI},
		"HyperVGenerations=V1,V2":                         {vmsize.TrustedLaunch, vmsize.SCSI},
		"HyperVGenerations=V1":                            {vmsize.SCSI},
		"HyperVGenerations=V2 TrustedLaunchDisabled=True": {vmsize.SCSI},
		"DiskControllerTypes=NVMe":                        {vmsize.NVMe},
		"DiskControllerTypes=scsi,nvme":                   {vmsize.SCSI, vmsize.NVMe},
	} {
		if got := factsOf(sizeOf(t, small+" "+capabilities, inRegion)).Features; !slices.Equal(got, want) {
			t.Errorf("%s: got %v", capabilities, got)
		}
	}
}

func TestEphemeralDisks(t *testing.T) {
	const (
		rooms     = " CachedDiskBytes=107374182399 MaxResourceVolumeMB=32768 NvmeDiskSizeInMiB=7208960"
		supported = " EphemeralOSDiskSupported=True"
		listed    = " SupportedEphemeralOSDiskPlacements="
	)
	for _, c := range []struct {
		why, capabilities string
		want              [6]int
	}{
		{"an older list goes by the room, rounded down and capped", supported + rooms, [6]int{99, 32, 2040, 98, 31, 2040}},
		{"room that is not listed", supported + rooms + listed + "ResourceDisk", [6]int{0, 32, 0, 0, 31, 0}},
		{"listed with no room", supported + listed + "CacheDisk,NvmeDisk NvmeDiskSizeInMiB=2048", [6]int{0, 0, 2, 0, 0, 1}},
		{"room on a size without the feature", rooms, [6]int{}},
	} {
		if got := factsOf(sizeOf(t, small+c.capabilities, inRegion)).Ephemeral; got != c.want {
			t.Errorf("%s: got %v", c.why, got)
		}
	}
}

func TestWhereASizeIsOffered(t *testing.T) {
	for _, c := range []struct {
		why, restriction, zones string
		restricted              bool
	}{
		{"none", ``, "123", false},
		{"one zone", `{"type":"Zone","values":["westeurope"],"restrictionInfo":{"zones":["2"]}}`, "13", false},
		{"every zone leaves the region", `{"type":"zone","restrictionInfo":{"locations":["WESTEUROPE"],"zones":["3","2","1"]}}`, "", false},
		{"the region", `{"type":"Location","values":["westeurope"]}`, "", true},
		{"no location named", `{"type":"Location"}`, "", true},
		{"another region's", `{"type":"Location","values":["eastus"]},{"type":"Zone","values":["eastus"],"restrictionInfo":{"zones":["1"]}}`, "123", false},
		{"an unknown type", `null,{"type":"Later","values":["westeurope"]}`, "123", false},
	} {
		size := sizeOf(t, small, inRegion+`,"restrictions":[`+c.restriction+`]`)
		if strings.Join(size.Zones(), "") != c.zones || size.Restricted() != c.restricted || size.InZone("2") != strings.Contains(c.zones, "2") {
			t.Errorf("%s: zones %q, restricted %t", c.why, size.Zones(), size.Restricted())
		}
	}

	sizes := readSizes(t, region, page("",
		entry("a", small, `"locationInfo":[{"location":"westeurope","extendedLocations":["edge1"],"type":"EdgeZone"}]`),
		entry("a", small, inRegion),
		entry("A", small, `"locations":["westeurope"]`),
		entry("a", small, `"locations":["northeurope"],"locationInfo":[{"location":"eastus","zones":["1"]}]`)))
	for region, zones := range map[string]string{"West Europe": "123", "eastus": "1", "northeurope": ""} {
		if size, presence := sizes.Lookup(region, "a"); presence != vmsize.Listed || strings.Join(size.Zones(), "") != zones {
			t.Errorf("%s: %s in %q", region, presence, size.Zones())
		}
	}
}

func TestOnlyAWholeListShowsThatASizeIsAbsent(t *testing.T) {
	a, disk := entry("a", small, inRegion), `{"resourceType":"disks","name":"b","capabilities":[]}`
	for _, c := range []struct {
		why   string
		pages [][]byte
		want  vmsize.Presence
	}{
		{"one page", [][]byte{page("", a, disk)}, vmsize.Absent},
		{"two pages", [][]byte{page("next", a), page("")}, vmsize.Absent},
		{"a bare array after a byte order mark", [][]byte{[]byte("\uFEFF[" + a + "]")}, vmsize.Absent},
		{"a last page whose list is null", [][]byte{page("next", a), []byte(`{"value":null}`)}, vmsize.Absent},
		{"another size is damaged", [][]byte{page("", a, entry("c", "", inRegion))}, vmsize.Absent},
		{"no page", nil, vmsize.Unknown},
		{"an empty list", [][]byte{page("")}, vmsize.Unknown},
		{"a page is to come", [][]byte{page("next", a)}, vmsize.Unknown},
		{"another region's list", [][]byte{page("", entry("b", small, `"locations":["eastus"]`))}, vmsize.Unknown},
		{"the size is damaged", [][]byte{page("", a, entry("B", "", inRegion))}, vmsize.Unknown},
		{"a damaged entry has no name", [][]byte{page("", a, "null")}, vmsize.Unknown},
	} {
		sizes := readSizes(t, region, c.pages...)
		if size, got := sizes.Lookup(region, "b"); got != c.want || !size.IsZero() || sizes.IsZero() != (c.pages == nil) {
			t.Errorf("%s: got %s", c.why, got)
		}
	}
}

func TestAPageThatCannotBeReadAddsNothing(t *testing.T) {
	b := entry("b", small, inRegion)
	for _, bad := range []string{"", "null", `{"error":{"code":"TooManyRequests"}}`, `{"value":{}}`, `{"value":[5,` + b, `{"value":[` + b + `],"nextLink":5}`, "\xff"} {
		var r vmsize.SizesReader
		next, err := r.AddJSON(page("https://example.invalid/2", entry("a", small, inRegion)))
		if fixture.Check(t, err); next != "https://example.invalid/2" {
			t.Fatalf("the next link is %q", next)
		}
		_, err = r.AddJSON([]byte(bad))
		fixture.WantError(t, bad, err, "size list")
		r.Add(armcompute.ResourceSKUsClientListResponse{})
		sizes := r.Sizes()
		if _, presence := sizes.Lookup(region, "b"); presence != vmsize.Unknown || len(sizes.All(region)) != 1 || sizes.Skipped() != nil {
			t.Errorf("%s: b is %s, and skipped: %v", bad, presence, sizes.Skipped())
		}
	}
}

func TestADamagedEntryCostsOnlyItself(t *testing.T) {
	for damaged, reason := range map[string]string{
		`7`:            "it is a number",
		`{"name":"b"}`: "no resourceType",
		entry(strings.Repeat("b", 129), small, inRegion):                      "128 bytes",
		entry("b", "MemoryGB=1", inRegion):                                    `"b": it has no vCPUs`,
		entry("b", "vCPUs=0 MemoryGB=1", inRegion):                            `vCPUs is "0"`,
		entry("b", "vCPUs=1 MemoryGB=NaN", inRegion):                          `MemoryGB is "NaN"`,
		entry("b", "vCPUs=1 MemoryGB=1e300", inRegion):                        "MemoryGB",
		entry("b", small+" GPUs=-1", inRegion):                                "GPUs",
		entry("b", small+" PremiumIO=maybe", inRegion):                        "True or False",
		entry("b", small+" CpuArchitectureType=riscv", inRegion):              "x64 or Arm64",
		entry("b", small, `"locations":[]`):                                   "no location",
		entry("b", small, inRegion+`,"restrictions":{}`):                      "restrictions is an object",
		entry("b", small, `"locationInfo":[{"zones":[1]}]`):                   "zones is a number",
		entry("b", small, `"locations":[`+strings.Repeat(`"a",`, 100)+`"a"]`): "more than 100",
	} {
		sizes := readSizes(t, region, page("next", entry("a", small, inRegion)), page("", damaged, entry("c", small, inRegion)))
		fixture.WantError(t, damaged, sizes.Skipped(), "entry 2", reason)
		if _, presence := sizes.Lookup(region, "b"); presence != vmsize.Unknown || len(sizes.All(region)) != 2 {
			t.Errorf("%s: b is %s, beside %d sizes", damaged, presence, len(sizes.All(region)))
		}
	}
	junk := page("", slices.Repeat([]string{"{}"}, 100_000)...)
	guard.Refusal(t, "100,000 damaged entries", "more faults", 64, func() error {
		var r vmsize.SizesReader
		_, err := r.AddJSON(junk)
		fixture.Check(t, err)
		return r.Sizes().Skipped()
	})
}

func TestSizesNeverChange(t *testing.T) {
	var r vmsize.SizesReader
	text := page("", entry("a", small, inRegion))
	_, err := r.AddJSON(text)
	fixture.Check(t, err)
	sizes := r.Sizes()
	want := allFacts(sizes, region)

	clear(text)
	_, err = r.AddJSON(page("next", entry("b", small, inRegion), "null"))
	fixture.Check(t, err)
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			all := sizes.All(region)
			clear(all[0].Zones())
			clear(all)
		})
	}
	users.Wait()
	if diff := differ(want, allFacts(sizes, region)); diff != "" || !sizes.Complete() || sizes.Skipped() != nil || want[0].Name != "a" {
		t.Errorf("the sizes changed: %s", diff)
	}
	if diff := differ(facts{}, factsOf(vmsize.Size{})); diff != "" {
		t.Errorf("the zero size: %s", diff)
	}
}

func TestLookupsAllocateNothing(t *testing.T) {
	sizes := readSizes(t, region, page("", entry("Standard_NC24ads_A100_v4_with_a_long_name", small+" EphemeralOSDiskSupported=True MaxResourceVolumeMB=2048", inRegion)))
	quota := readQuota(t, page("", row("cores", 0, 8), row("test family", 0, 4)))[0]
	long := strings.Repeat("A", 1000)
	allocations := testing.AllocsPerRun(10, func() {
		size, listed := sizes.Lookup("West Europe", "STANDARD_nc24ADS_a100_V4_WITH_A_LONG_NAME")
		_, absent := sizes.Lookup(region, long)
		headroom, _ := quota.Headroom(size, false)
		if listed != vmsize.Listed || absent != vmsize.Absent || headroom.Instances != 1 || !size.InZone("1") ||
			!size.Supports(vmsize.SCSI) || size.MaxEphemeralGiB(vmsize.ResourceDisk, true) != 1 || size.Node().CPU != "4" {
			t.Fatalf("got %s, %s and %d", string(listed), string(absent), headroom.Instances)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzAddJSON(f *testing.F) {
	f.Add(page("", entry("a", small+" EphemeralOSDiskSupported=True CachedDiskBytes=9999999999", inRegion+`,"restrictions":[{"type":"Zone","restrictionInfo":{"zones":["2"]}}]`)))
	f.Add(page("next", row("cores", 9, 100), row("Test Family", 200, 100), "null"))
	known := sizeOf(f, small, inRegion)
	f.Fuzz(func(t *testing.T, text []byte) {
		var r vmsize.SizesReader
		if _, err := r.AddJSON(text); err != nil {
			if !r.Sizes().IsZero() {
				t.Fatalf("a refused page was added: %v", err)
			}
			return
		}
		for _, size := range r.Sizes().All(region) {
			found, _ := r.Sizes().Lookup(region, size.Name())
			if f := factsOf(size); found.Name() != f.Name || f.VCPUs < 1 || f.Node.Memory == "" || slices.Min(f.Ephemeral[:]) < 0 || slices.Max(f.Ephemeral[:]) > 2040 {
				t.Fatalf("got %+v", f)
			}
		}
		// What the SDK makes of the text must read the same both ways.
		if decoded := new(armcompute.ResourceSKUsResult); decoded.UnmarshalJSON(text) == nil && decoded.Value != nil {
			readSizes(t, region, fixture.Encode(t, decoded))
		}
		for _, quota := range readQuota(t, text) {
			if h, ok := quota.Headroom(known, false); ok && (h.Instances < 0 || int64(h.Instances)*4 > max(h.Row.Limit-h.Row.Used, 0)) {
				t.Fatalf("got %+v", h)
			}
		}
	})
}
