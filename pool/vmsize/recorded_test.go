package vmsize_test

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// plainSKU is an entry as encoding/json reads it.
type plainSKU struct {
	ResourceType, Name, Family string
	Capabilities               []struct{ Name, Value string }
	LocationInfo               []struct{ Zones []string }
	Restrictions               []struct {
		Type            string
		RestrictionInfo struct{ Zones []string }
	}
}

// facts is a plain reading, good only for a sound entry with one location.
func (p plainSKU) facts() facts {
	c := map[string]string{}
	for _, capability := range p.Capabilities {
		c[capability.Name] = capability.Value
	}
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(c[name], 10, 64) // absent is 0
		return n
	}
	f := facts{Name: p.Name, Family: p.Family, VCPUs: int(number("vCPUs")), GPUs: int(number("GPUs")), DataDisks: int(number("MaxDataDiskCount"))}
	f.NetworkInterfaces = int(number("MaxNetworkInterfaces"))

	gib, _ := new(big.Rat).SetString(c["MemoryGB"])
	mib := gib.Num().Int64() * 1024 / gib.Denom().Int64()
	f.Node = vmsize.Node{CPU: cmp.Or(c["vCPUsAvailable"], c["vCPUs"]), Memory: fmt.Sprint(mib, "Mi"), Architecture: "amd64"}
	if gib.IsInt() {
		f.Node.Memory = c["MemoryGB"] + "Gi"
	}
	if c["CpuArchitectureType"] == "Arm64" {
		f.Node.Architecture = "arm64"
	}

	has := map[vmsize.Feature]bool{
		vmsize.PremiumStorage:        c["PremiumIO"] == "True",
		vmsize.AcceleratedNetworking: c["AcceleratedNetworkingEnabled"] == "True",
		vmsize.EncryptionAtHost:      c["EncryptionAtHostSupported"] == "True",
		vmsize.RDMA:                  c["RdmaEnabled"] == "True",
		vmsize.Spot:                  c["LowPriorityCapable"] == "True",
		vmsize.TrustedLaunch:         strings.Contains(c["HyperVGenerations"], "V2") && c["TrustedLaunchDisabled"] != "True",
		vmsize.EphemeralOSDisk:       c["EphemeralOSDiskSupported"] == "True",
		vmsize.SCSI:                  strings.Contains(cmp.Or(c["DiskControllerTypes"], "SCSI"), "SCSI"),
		vmsize.NVMe:                  strings.Contains(c["DiskControllerTypes"], "NVMe"),
	}
	f.Features = slices.DeleteFunc(slices.Clone(features), func(feature vmsize.Feature) bool { return !has[feature] })

	listed := cmp.Or(c["SupportedEphemeralOSDiskPlacements"], "CacheDisk,ResourceDisk,NvmeDisk")
	for i, room := range []int64{number("CachedDiskBytes") >> 30, number("MaxResourceVolumeMB") >> 10, number("NvmeDiskSizeInMiB") >> 10} {
		if has[vmsize.EphemeralOSDisk] && room > 0 && strings.Contains(listed, string(placements[i])) {
			f.Ephemeral[i], f.Ephemeral[3+i] = int(min(room, 2040)), int(min(room-1, 2040))
		}
	}

	f.Zones = slices.Sorted(slices.Values(p.LocationInfo[0].Zones))
	for _, r := range p.Restrictions {
		f.Restricted = f.Restricted || r.Type == "Location"
		f.Zones = slices.DeleteFunc(f.Zones, func(zone string) bool { return f.Restricted || slices.Contains(r.RestrictionInfo.Zones, zone) })
	}
	return f
}

func TestRecordedSizesAgreeWithAPlainReading(t *testing.T) {
	for _, c := range []struct {
		file, region string
		count        int
	}{{"skus_eastus_2020_full.json", "eastus", 377}, {"skus_southcentralus_2025_converted.json", "southcentralus", 20}} {
		text := fixture.Recorded(t, c.file)
		sizes, compared := readSizes(t, c.region, text), 0
		for _, plain := range fixture.Decode[struct{ Value []plainSKU }](t, text).Value {
			if plain.ResourceType == "virtualMachines" {
				size, _ := sizes.Lookup(strings.ToUpper(c.region), strings.ToLower(plain.Name))
				if diff := differ(plain.facts(), factsOf(size)); diff != "" {
					t.Errorf("%s: %s", plain.Name, diff)
				}
				compared++
			}
		}
		if fixture.Check(t, sizes.Skipped()); compared != c.count || len(sizes.All(c.region)) != c.count || !sizes.Complete() {
			t.Errorf("%s: compared %d of %d sizes", c.file, compared, len(sizes.All(c.region)))
		}
	}
}

func TestRecordedQuota(t *testing.T) {
	type plainRow struct {
		Name                struct{ Value string }
		CurrentValue, Limit int64
	}
	text := fixture.Recorded(t, "usages_westus_2023.json")
	rows := fixture.Decode[struct{ Value []plainRow }](t, text).Value
	size, _ := readSizes(t, "eastus", fixture.Recorded(t, "skus_eastus_2020_full.json")).Lookup("eastus", "Standard_D4s_v3")
	both := readQuota(t, text)
	if len(both) != 2 || len(rows) != 139 {
		t.Fatalf("%d readings of %d rows", len(both), len(rows))
	}
	for _, quota := range both {
		fixture.Check(t, quota.Skipped())
		for _, plain := range rows {
			if got, _ := quota.Row(strings.ToUpper(plain.Name.Value)); got != (vmsize.Row{Name: plain.Name.Value, Used: plain.CurrentValue, Limit: plain.Limit}) {
				t.Errorf("%v reads as %v", plain, got)
			}
		}
		if got, _ := quota.Headroom(size, false); got != (vmsize.Headroom{Instances: 22, Row: vmsize.Row{Name: "cores", Used: 9, Limit: 100}}) {
			t.Errorf("got %+v", got)
		}
	}
}
