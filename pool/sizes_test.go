package pool_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

const capable = "PremiumIO=True AcceleratedNetworkingEnabled=True LowPriorityCapable=True EncryptionAtHostSupported=True HyperVGenerations=V1,V2 "

// sku writes an entry of the size list, with capabilities given as "name=value name=value".
func sku(name, family, capabilities, restrictions string) string {
	var listed []string
	for pair := range strings.FieldsSeq("MemoryGB=16 " + capabilities) {
		name, value, _ := strings.Cut(pair, "=")
		listed = append(listed, fmt.Sprintf(`{"name":%q,"value":%q}`, name, value))
	}
	return fmt.Sprintf(`{"resourceType":"virtualMachines","name":%q,"family":%q,"capabilities":[%s],"locations":["westeurope"],
		"locationInfo":[{"location":"westeurope","zones":["1","2","3"]}],"restrictions":[%s]}`, name, family, strings.Join(listed, ","), restrictions)
}

var skus = []string{
	sku("Standard_D4s_v5", "dFamily", capable+"vCPUs=4 MaxDataDiskCount=2", ""),
	sku("Standard_D8s_v5", "dFamily", capable+"vCPUs=8 MaxNetworkInterfaces=2 RdmaEnabled=True", ""),
	sku("Standard_E4s_v5", "E Family", capable+"vCPUs=4", ""),
	sku("Standard_E8-2s_v5", "E Family", capable+"vCPUs=8 vCPUsAvailable=2", ""),
	sku("Standard_F4s_v2", "fFamily", "vCPUs=4", ""),
	sku("Standard_D4ds_v5", "dFamily", capable+"vCPUs=4 EphemeralOSDiskSupported=True SupportedEphemeralOSDiskPlacements=ResourceDisk,CacheDisk "+
		"MaxResourceVolumeMB=153600 CachedDiskBytes=53687091200", ""),
	// The names of these four mislead.
	sku("Standard_B2", "bFamily", capable+"vCPUs=2", ""),
	sku("Standard_D4s_v6", "dFamily", capable+"vCPUs=4 DiskControllerTypes=SCSI,NVMe", ""),
	sku("Standard_L4s_v4", "lFamily", capable+"vCPUs=4 DiskControllerTypes=NVMe", ""),
	sku("Standard_G4s", "gFamily", capable+"vCPUs=4 CpuArchitectureType=Arm64", ""),

	sku("Standard_M4s", "mFamily", capable+"vCPUs=4", `{"type":"Zone","values":["westeurope"],"restrictionInfo":{"locations":["westeurope"],"zones":["2"]}}`),
	sku("Standard_H4s", "hFamily", capable+"vCPUs=4", `{"type":"Location","values":["westeurope"],"restrictionInfo":{"locations":["westeurope"]}}`),
}

func sizeList(t fixture.T, entries ...string) vmsize.Sizes {
	var r vmsize.SizesReader
	_, err := r.AddJSON([]byte("[" + strings.Join(entries, ",") + "]"))
	fixture.Check(t, err)
	fixture.Check(t, r.Sizes().Skipped())
	return r.Sizes()
}

// quotaOf takes each row's use and limit.
func quotaOf(t fixture.T, rows map[string][2]int) vmsize.Quota {
	var items []string
	for name, row := range rows {
		items = append(items, fmt.Sprintf(`{"name":{"value":%q},"currentValue":%d,"limit":%d}`, name, row[0], row[1]))
	}
	var r vmsize.QuotaReader
	_, err := r.AddJSON([]byte("[" + strings.Join(items, ",") + "]"))
	fixture.Check(t, err)
	return r.Quota()
}

func with(seen pool.Observed, sizes vmsize.Sizes, quota vmsize.Quota) pool.Observed {
	seen.SetSizes(sizes)
	seen.SetQuota(quota)
	return seen
}

// wantWarnings checks the codes, and that the messages hold each part.
func wantWarnings(t *testing.T, why string, got []pool.Notice, want string, parts ...string) {
	t.Helper()
	if text := fmt.Sprint(got); codes(got) != want || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }) {
		t.Errorf("%s: want %q with %q, got %v", why, want, parts, got)
	}
}

// formatSubnets returns variables for a size with subnetCount additional subnets.
func formatSubnets(size string, subnetCount int) string {
	var ids []string
	for i := range subnetCount {
		ids = append(ids, fmt.Sprintf(`"%sprod/subnets/extra-%d"`, networks, i))
	}
	return fmt.Sprintf(`"vm_size":%q,"additional_subnet_ids":[%s]`, size, strings.Join(ids, ","))
}

func TestWarningsFromTheSizeList(t *testing.T) {
	sizes := sizeList(t, skus...)
	for _, c := range []struct{ set, want, part string }{
		{`"spot":true,"encryption_at_host":true,"trusted_launch":true`, "", ""},
		{`"vm_size":"Standard_d4S_V5"`, "", ""},
		{`"vm_size":"Standard_B2","spot":true`, "", ""},
		{`"vm_size":"Standard_D4_v9"`, "SizeUnavailable PremiumStorageUnsupported", "has no vm_size Standard_D4_v9"},
		{`"vm_size":"Standard_H4s"`, "SizeUnavailable", "may not use"},
		{`"vm_size":"Standard_M4s","failure_domains":["2","3"]`, "SizeUnavailable", `in zone 2 of region "westeurope"; its usable zones are 1, 3`},
		{`"vm_size":"Standard_M4s","failure_domains":["1","3"]`, "", ""},
		{`"vm_size":"Standard_F4s_v2","spot":true`, "PremiumStorageUnsupported SpotSizeUnsupported AcceleratedNetworkingUnsupported", "unset spot"},
		{plain + `"encryption_at_host":true`, "SizeLacksFeature", "unset encryption_at_host"},
		{plain + `"trusted_launch":true`, "SizeLacksFeature", "unset trusted_launch"},
		{`"disk_controller_type":"SCSI","data_disks":[{"lun":0,"size_gib":1},{"lun":1,"size_gib":1}]`, "", ""},
		{`"data_disks":[{"lun":0,"size_gib":1},{"lun":1,"size_gib":1},{"lun":2,"size_gib":1}]`, "SizeLacksFeature", "takes 2 data disks, and there are 3"},
		{formatSubnets("Standard_D8s_v5", 1), "", ""},
		{formatSubnets("Standard_D8s_v5", 2), "SizeLacksFeature", "supports 2 network interfaces, and additional"},
		{formatSubnets("Standard_D4s_v5", 2), "", ""}, // its entry has no MaxNetworkInterfaces
		{`"vm_size":"Standard_D8s_v5","single_placement_group":true`, "", ""},
		{`"single_placement_group":true`, "SizeLacksFeature", "no InfiniBand"},
		{`"disk_controller_type":"nvme"`, "SizeLacksFeature", "no NVMe disk controller"},
		{`"vm_size":"Standard_D4s_v6","disk_controller_type":"SCSI"`, "", ""},
		{`"vm_size":"Standard_E4s_v6","disk_controller_type":"SCSI"`, "SizeUnavailable SizeLacksFeature", "no SCSI disk controller"},
		{`"os_disk_ephemeral":"CacheDisk"`, "EphemeralDiskDoesNotFit", "on a CacheDisk; use another size"},
		{local + `"ResourceDisk","os_disk_size_gib":150`, "", ""},
		{local + `"ResourceDisk","os_disk_size_gib":150,"trusted_launch":true`, "EphemeralDiskDoesNotFit", "; lower os_disk_size_gib to 149"},
		{local + `"CacheDisk"`, "EphemeralDiskDoesNotFit", "set os_disk_ephemeral to ResourceDisk, lower os_disk_size_gib to 50"},
		{local + `"NvmeDisk","os_disk_size_gib":200`, "EphemeralDiskDoesNotFit", "to ResourceDisk and os_disk_size_gib to 150"},
	} {
		in := inputs(t, "{"+c.set+"}")
		wantWarnings(t, c.set, apply(t, in, with(pool.Observed{}, sizes, vmsize.Quota{}), pool.State{}).Warnings, c.want, c.part)
		warnings, err := in.Variables.ValidateWithSizes(sizes, "West Europe", in.FailureDomains)
		fixture.Check(t, err)
		wantWarnings(t, c.set+" in a webhook", warnings, c.want)
	}
	warnings, _ := inputs(t, `{"vm_size":"Standard_B2s"}`).Variables.ValidateWithSizes(sizes, "eastus", nil)
	wantWarnings(t, "another region's list leaves the guesses", warnings, "AcceleratedNetworkingUnsupported")
}

const (
	plain    = `"vm_size":"Standard_F4s_v2","accelerated_networking":false,"os_disk_storage_account_type":"Standard_LRS",`
	local    = `"vm_size":"Standard_D4ds_v5","os_disk_ephemeral":`
	reserved = `"capacity_reservation_group_id":"/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/capacityReservationGroups/r"`
)

func TestTheSizeIsCheckedInThePinnedZones(t *testing.T) {
	g := running(t, inputs(t, `{"vm_size":"Standard_M4s","cluster_failure_domains":["1","2"]}`))
	in := inputs(t, `{"vm_size":"Standard_M4s","cluster_failure_domains":["1"]}`)
	wantWarnings(t, "pinned", apply(t, in, with(g.seen(), sizeList(t, skus...), vmsize.Quota{}), g.state).Warnings, "SizeUnavailable", "zone 2")
}

func TestANewSizeThatAzureMayRefuse(t *testing.T) {
	g := running(t, inputs(t, `{}`))
	for _, c := range []struct{ size, byName, byList string }{
		{"Standard_D8s_v5", "", ""},
		{"Standard_D4s_v6", "SCSI to NVMe", ""},
		{"Standard_L4s_v4", "", "SCSI to NVMe"},
		{"Standard_G4s", "", "amd64 to arm64"},
		{"Standard_D4ps_v5", "amd64 to arm64", "amd64 to arm64"},
	} {
		in := inputs(t, `{"vm_size":"`+c.size+`"}`)
		for part, plan := range map[*string]pool.Plan{
			&c.byName: g.plan(in),
			&c.byList: apply(t, in, with(g.seen(), sizeList(t, skus...), vmsize.Quota{}), g.state),
		} {
			warnings := slices.DeleteFunc(plan.Warnings, func(n pool.Notice) bool { return n.Code != pool.WarnUpdateMayBeRefused })
			if *part == "" {
				wantWarnings(t, c.size, warnings, "")
			} else {
				wantWarnings(t, c.size, warnings, "UpdateMayBeRefused", *part, "roll_on_change")
			}
		}
	}
}

func TestQuota(t *testing.T) {
	type rows = map[string][2]int
	const roll = `"replicas":30,"kubernetes_version":"v1.32.0",`
	g, sizes := running(t, inputs(t, `{"replicas":30}`)), sizeList(t, skus...)
	for _, c := range []struct {
		why, set string
		rows     rows
		want     string
	}{
		{"settled at the limit", `"replicas":30`, rows{"cores": {120, 120}}, ""},
		{"a scale-in above the limit", `"replicas":20`, rows{"cores": {120, 0}}, ""},
		{"a scale-out that just fits", `"replicas":35`, rows{"cores": {120, 140}, "DFAMILY": {120, 140}}, ""},
		{"a scale-out", `"replicas":36`, rows{"cores": {120, 999}, "DFAMILY": {120, 140}}, "add 6 instances of Standard_D4s_v5, and needs 24 more vCPUs, but quota DFAMILY has 120 of 140"},
		{"a scaler's maximum is not asked for yet", `"autoscaling":{"enabled":true,"min":1,"max":99}`, rows{"cores": {120, 120}}, ""},
		{"a scaler's minimum is", `"autoscaling":{"enabled":true,"min":31,"max":99}`, rows{"cores": {120, 120}}, "add 1 instance "},
		{"rows that are not listed", roll + `"spot":false`, rows{"lowPriorityCores": {0, 0}}, ""},
		{"a roll", roll + `"spot":false`, rows{"cores": {129, 220}, "dFamily": {120, 999}}, "roll_max_surge to 22,"},
		{"with that surge", roll + `"roll_max_surge":22`, rows{"cores": {129, 220}}, ""},
		{"with one more", roll + `"roll_max_surge":23`, rows{"cores": {129, 220}}, "needs 92 more vCPUs at its peak"},
		{"no room at all", roll + `"roll_max_surge":1`, rows{"cores": {120, 120}}, "roll_max_surge to 0 and roll_max_unavailable"},
		{"no room and no surge", roll + `"roll_max_surge":0,"roll_max_unavailable":1`, rows{"cores": {120, 120}}, ""},
		{"another family frees nothing", roll + `"vm_size":"Standard_E4s_v5","roll_max_surge":1`, rows{"cores": {120, 999}, "E Family": {0, 100}}, "no roll_max_surge fits"},
		{"but it frees cores", roll + `"vm_size":"Standard_E4s_v5"`, rows{"cores": {120, 140}, "E Family": {0, 120}}, "roll_max_surge to 5,"},
		{"a larger size peaks at the end", roll + `"vm_size":"Standard_D8s_v5"`, rows{"dFamily": {120, 260}}, "roll_max_surge to 5,"},
		{"a constrained size counts in full", roll + `"vm_size":"Standard_E8-2s_v5"`, rows{"E Family": {0, 239}}, "needs 240 more"},
		{"a reservation may be too small", roll + reserved, rows{"cores": {120, 120}}, "its reserved quantity cannot be seen"},
		{"Spot has its own row", roll + `"spot":true`, rows{"cores": {120, 120}, "lowPriorityCores": {0, 120}}, ""},
		{"which regular instances do not free", roll + `"spot":true,"roll_max_surge":1`, rows{"lowPriorityCores": {0, 100}}, "no roll_max_surge fits"},
	} {
		got := apply(t, inputs(t, "{"+c.set+"}"), with(g.seen(), sizes, quotaOf(t, c.rows)), g.state).Warnings
		if c.want == "" {
			wantWarnings(t, c.why, got, "")
		} else {
			wantWarnings(t, c.why, got, "QuotaShort", c.want)
		}
	}

	empty := quotaOf(t, rows{"cores": {0, 11}})
	wantWarnings(t, "a create", apply(t, inputs(t, `{}`), with(pool.Observed{}, sizes, empty), pool.State{}).Warnings, "QuotaShort", "add 3 instances", "room for 2")
	wantWarnings(t, "with no size list", apply(t, inputs(t, `{}`), with(pool.Observed{}, vmsize.Sizes{}, empty), pool.State{}).Warnings, "")

	held := running(t, inputs(t, "{"+reserved+"}"))
	wantWarnings(t, "leaving a reservation frees nothing",
		apply(t, inputs(t, `{"roll_max_surge":1}`), with(held.seen(), sizes, empty), held.state).Warnings, "QuotaShort", "no roll_max_surge fits")

	// The new generation's first batch exists, and the quota's use includes it.
	in := inputs(t, "{"+roll+`"roll_max_surge":22}`)
	g.run(g.plan(in))
	wantWarnings(t, "in mid-roll", apply(t, in, with(g.seen(), sizes, quotaOf(t, rows{"cores": {217, 220}})), g.state).Warnings, "")
}

func TestARollAgainstTheRecordedQuota(t *testing.T) {
	var sizes vmsize.SizesReader
	var quota vmsize.QuotaReader
	_, err := sizes.AddJSON(fixture.Recorded(t, "skus_southcentralus_2025_converted.json"))
	fixture.Check(t, err)
	_, err = quota.AddJSON(fixture.Recorded(t, "usages_westus_2023.json"))
	fixture.Check(t, err)
	at := func(version string) pool.Inputs {
		return withExports(inputs(t, `{"vm_size":"Standard_D4s_v3","replicas":30,"kubernetes_version":"`+version+`"}`), "westeurope", "southcentralus")
	}
	g := running(t, at("v1.31.4"))
	plan := apply(t, at("v1.32.0"), with(g.seen(), sizes.Sizes(), quota.Quota()), g.state)
	stepOf(t, plan, pool.CreateScaleSet)
	wantWarnings(t, "before it starts", plan.Warnings, "QuotaShort", "quota cores has 9 of 100 in use", "roll_max_surge to 22,")
}

func TestSizesAndQuotaNeverChangeAStep(t *testing.T) {
	names := []string{"Standard_D4s_v5", "Standard_D8s_v5", "Standard_F4s_v2", "Standard_G4s", "Standard_H4s", "Standard_M4s", "Standard_Z1"}
	draw := func(t *rapid.T) pool.Inputs {
		return inputs(t, fmt.Sprintf(`{"vm_size":%q,"replicas":%d,"spot":%t,"trusted_launch":%t,"roll_max_surge":%s}`,
			rapid.SampledFrom(names).Draw(t, "size"), rapid.IntRange(0, 9).Draw(t, "replicas"), rapid.Bool().Draw(t, "spot"),
			rapid.Bool().Draw(t, "trusted"), rapid.SampledFrom([]string{"null", "1", `"50%"`}).Draw(t, "surge")))
	}
	warned := map[pool.Code]bool{}
	proptest.Check(t, func(t *rapid.T) {
		seen, st, in := pool.Observed{}, pool.State{}, draw(t)
		if rapid.Bool().Draw(t, "exists") {
			g := running(t, draw(t))
			if plan := g.plan(in); strings.HasPrefix(calls(plan), "CreateScaleSet") && !strings.Contains(calls(plan), "Delete") && rapid.Bool().Draw(t, "rolling") {
				g.run(plan)
			}
			seen, st = g.seen(), g.state
		}
		rows := map[string][2]int{}
		for _, name := range []string{"cores", "lowPriorityCores", "dFamily"} {
			rows[name] = [2]int{rapid.IntRange(0, 40).Draw(t, "used"), rapid.IntRange(0, 60).Draw(t, "limit")}
		}
		informed := with(seen, sizeList(t, skus[:rapid.IntRange(0, len(skus)).Draw(t, "sizes")]...), quotaOf(t, rows))
		want, got := apply(t, in, seen, st), apply(t, in, informed, st)
		for _, warning := range got.Warnings {
			warned[warning.Code] = true
		}
		want.Warnings, got.Warnings = nil, nil
		if !reflect.DeepEqual(want, got) || !reflect.DeepEqual(refresh(t, in, seen, st), refresh(t, in, informed, st)) {
			t.Fatalf("the lists changed\n%v\ninto\n%v", want, got)
		}
	})
	if !warned[pool.WarnQuotaShort] || !warned[pool.WarnSizeUnavailable] {
		t.Errorf("the lists gave only %v", warned)
	}
}
