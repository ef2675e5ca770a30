package pool_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const (
	backendPool = providers + "Microsoft.Network/loadBalancers/outbound/backendAddressPools/nodes"
	ultraDisk   = `"data_disks":[{"lun":0,"size_gib":8,"storage_account_type":"UltraSSD_LRS"}]`
	talos       = "version: v1alpha1\nmachine:\n  type: worker\n"
)

func payload(text string) string {
	return fmt.Sprintf(`"bootstrap_data":%q`, base64.StdEncoding.EncodeToString([]byte(text)))
}

func TestConflictsAndWrongValuesOfOptions(t *testing.T) {
	extension := func(old, replacement string) string {
		return `"extensions":[` + strings.Replace(script, old, replacement, 1) + `]`
	}
	disk := func(old, replacement string) string { return strings.Replace(ultraDisk, old, replacement, 1) }
	for _, c := range []struct{ set, path, also string }{
		{`"confidential_vm":"VMGuestStateOnly","trusted_launch":true`, "confidential_vm", "trusted_launch"},
		{`"confidential_vm":"DiskWithVMGuestState","encryption_at_host":true`, "confidential_vm", "encryption_at_host"},
		{`"confidential_vm":"VMGuestStateOnly","image_id":"` + managedImage + `"`, "confidential_vm", "image_id"},
		{`"ultra_ssd":true,` + reserved, "capacity_reservation_group_id", "ultra_ssd"},
		{ultraDisk + "," + reserved, "capacity_reservation_group_id", "data_disks"},
		{disk(`:8`, `:3`), "data_disks[0].size_gib", "4 GiB"},
		{disk(`:8`, `:8,"caching":"ReadOnly"`), "data_disks[0].caching", ""},
		{disk(`:8`, `:8,"iops":0`), "data_disks[0].iops", "range"},
		{disk(`"UltraSSD_LRS"`, `"Premium_LRS","mbps":200`), "data_disks[0].mbps", "storage_account_type"},
		{`"zone_balance":true,"failure_domains":["1","1"]`, "zone_balance", "failure_domains"},
		{`"zone_balance":true,"cluster_failure_domains":[]`, "zone_balance", "failure_domains"},
		{`"raw_bootstrap":true,"node_labels":{"a":"b"}`, "node_labels", "raw_bootstrap"},
		{`"raw_bootstrap":true,"node_labels":{},"compress_bootstrap":true`, "raw_bootstrap", "compress_bootstrap"},
		{`"raw_bootstrap":true,"node_labels":{},"extend_ignition":true`, "raw_bootstrap", "extend_ignition"},
		{`"raw_bootstrap":true,"node_labels":{},` + payload(strings.Repeat("a", bootstrap.MaxSize+1)), "bootstrap_data", "too large"},
		{`"raw_bootstrap":true,"node_labels":{},` + payload(" \n"), "bootstrap_data", "empty"},
		{`"load_balancer_backend_pool_ids":["` + providers + `Microsoft.Network/loadBalancers/a"]`, "load_balancer_backend_pool_ids[0]", "backendAddressPools"},
		{`"extensions":[` + script + "," + strings.Replace(gpuDriver, "gpu", "SCRIPT", 1) + `]`, "extensions[1].name", "extensions[0]"},
		{extension(`"publisher":"Pub",`, ``), "extensions[0].publisher", "missing"},
		{extension(`"2.10"`, `2.10`), "extensions[0].version", "quotes"},
		{extension(`"2.10"`, `"2.1.0"`), "extensions[0].version", "major.minor"},
		{extension(`1.50`, `1e999`), "extensions[0].settings", "number"},
		{extension(`A/b`, strings.Repeat("a", 300_000)), "extensions", "limit"},
		{extension(`"`+vault+`"`, `null`), "extensions[0].key_vault_id", "protected_settings_secret_url"},
		{extension(`https:`, `http:`), "extensions[0].protected_settings_secret_url", "https"},
		{extension(`/s/1`, `/s`), "extensions[0].protected_settings_secret_url", "VERSION"},
		{extension(`/s/1`, `/s/`), "extensions[0].protected_settings_secret_url", "VERSION"},
		{
			`"extensions":[` + script + "," + strings.NewReplacer("Script", "other", "Run", "RUN").Replace(script) + `]`,
			"extensions[1].type", "extensions[0]",
		},
		{
			`"confidential_vm":"DiskWithVMGuestState","disk_encryption_set_id":"` + encryptionSet + `",` + ultraDisk,
			"confidential_vm", "data_disks",
		},
		{disk(`"UltraSSD_LRS"`, `"PremiumV2_LRS","iops":2999`), "data_disks[0].iops", "3000 to 80000"},
		{disk(`"UltraSSD_LRS"`, `"premiumv2_lrs","iops":80001`), "data_disks[0].iops", "3000 to 80000"},
		{disk(`"UltraSSD_LRS"`, `"PremiumV2_LRS","mbps":124`), "data_disks[0].mbps", "125 to 2000"},
		{disk(`"UltraSSD_LRS"`, `"PremiumV2_LRS","mbps":2001`), "data_disks[0].mbps", "125 to 2000"},
		{`"subnet_id":"` + networks + `../subnets/own"`, "subnet_id", "virtualNetworks"},
		{`"cluster_failure_domains":["1\n"]`, "cluster_failure_domains[0]", "control character"},
		{`"node_taints":{}`, "node_taints", "list"},
	} {
		in, err := pool.ParseInputs(fixture.Inputs(t, "{"+c.set+"}"))
		if err == nil {
			_, err = in.Validate()
			_, planErr := pool.PlanApply(in, bare(t, "other", 0, "[]"), pool.State{})
			fixture.WantError(t, c.path, planErr, c.path)
		}
		if faults := pool.Faults(err); len(faults) != 1 || faults[0].Field != c.path || !strings.Contains(faults[0].Message, c.also) || strings.Contains(err.Error(), "nearest") {
			t.Errorf("%.90s: %v", c.set, err)
		}
	}
}

func TestWarningsOfWhatCannotWork(t *testing.T) {
	const (
		confidential = `"confidential_vm":"VMGuestStateOnly","vm_size":"Standard_DC4as_v5"`
		slowNetwork  = `,"accelerated_networking":false`
		labels       = `"node_labels":{"a":"b"},`
	)
	for _, c := range []struct{ set, codes, part string }{
		{`"vm_size":"Standard_D2_v3","os_disk_storage_account_type":"Standard_LRS","data_disks":` + twoDisks, "PremiumStorageUnsupported", "data_disks[1]"},
		{`"cluster_failure_domains":[],"data_disks":` + twoDisks, "DiskNeedsZone", "PremiumV2_LRS"},
		{`"cluster_failure_domains":[],"ultra_ssd":true`, "DiskNeedsZone", "ultra_ssd"},
		{ultraDisk, "", ""},
		{confidential + slowNetwork, "", ""},
		{confidential, "UnsupportedCombination", "accelerated_networking"},
		{confidential + slowNetwork + "," + ultraDisk, "UnsupportedCombination", "Ultra"},
		{`"confidential_vm":"VMGuestStateOnly"` + slowNetwork, "SizeLacksFeature", "confidential"},
		{`"vm_size":"Standard_EC96iads_v5"`, "SizeNeedsConfidentialVM", "confidential_vm"},
		{`"vm_size":"Standard_NCC40ads_H100_v5"`, "SizeNeedsConfidentialVM", "confidential_vm"},
		{`"vm_size":"Standard_DC8s_v3"`, "", ""},
		{`"vm_size":"Standard_DC8as_cc_v5"`, "", ""},
		{`"trusted_launch":true,"extensions":[` + gpuDriver + `]`, "UnsupportedCombination", "secure boot"},
		{`"subnet_id":"` + networks + `next/subnets/own"`, "UnsupportedCombination", "application security group"},
		{labels + payload("#cloud-config\nruncmd: [k0s install worker]"), "NodeLabelsIgnored", "k0s"},
		{labels + payload("#cloud-config\nruncmd: [snap install microk8s]"), "NodeLabelsIgnored", "MicroK8s"},
		{labels + payload("#cloud-config\nruncmd: [kubeadm join from-microk8s.example]"), "", ""},
		{`"node_labels":{},` + payload("#cloud-config\nruncmd: [k0s install worker]"), "", ""},
		{`"raw_bootstrap":true,"extensions":[` + script + `]`, "UnsupportedCombination", "raw_bootstrap"},
		{`"data_disks":[{"lun":0,"size_gib":512,"storage_account_type":"PremiumV2_LRS","iops":80000,"mbps":2000}]`, "", ""},
		{payload(talos), "BootstrapDataUnrecognized", "raw_bootstrap"},
	} {
		in := inputs(t, "{"+c.set+"}")
		warnings, err := in.Validate()
		fixture.Check(t, err)
		wantWarnings(t, c.set, warnings, c.codes, c.part)
		wantWarnings(t, c.set, apply(t, in, pool.Observed{}, pool.State{}).Warnings, c.codes, c.part)
	}
}

func TestWarningsOfOptionsFromTheSizeList(t *testing.T) {
	ultraIn := func(name, details string) string {
		return strings.Replace(sku(name, "f", capable+"vCPUs=4 MaxDataDiskCount=1", ""), `"zones":`, `"zoneDetails":[`+details+`],"zones":`, 1)
	}
	const ultra = `"capabilities":[{"name":"UltraSSDAvailable","value":"True"}]`
	sizes := sizeList(t, skus[0], ultraIn("Standard_Some", `{"Name":["3","1"],`+ultra+`}`), ultraIn("Standard_Lost", `{`+ultra+`}`), ultraIn("Standard_None", ""),
		sku("Standard_X4s", "f", capable+"vCPUs=4 ConfidentialComputingType=SNP", ""), sku("Standard_DC4as_v9", "f", capable+"vCPUs=4", ""),
		sku("Standard_First", "f", capable+"vCPUs=4 HyperVGenerations=V1", ""), sku("Standard_Second", "f", capable+"vCPUs=4 HyperVGenerations=V2", ""))
	for _, c := range []struct{ set, codes, part string }{
		{`"vm_size":"Standard_Some",` + ultraDisk, "SizeLacksFeature", "zone 2;"},
		{`"vm_size":"Standard_Some","failure_domains":["1","3"],` + ultraDisk, "", ""},
		{`"vm_size":"Standard_None","ultra_ssd":true`, "SizeLacksFeature", "zone 1, 2, 3;"},
		{`"vm_size":"Standard_Lost",` + ultraDisk, "", ""},
		{ultraDisk, "", ""},
		{`"vm_size":"Standard_X4s"`, "SizeNeedsConfidentialVM", ""},
		{`"vm_size":"Standard_DC4as_v9"`, "", ""},
	} {
		var seen pool.Observed
		seen.SetSizes(sizes)
		wantWarnings(t, c.set, apply(t, inputs(t, "{"+c.set+"}"), seen, pool.State{}).Warnings, c.codes, c.part)
	}
	g := running(t, inputs(t, `{"vm_size":"Standard_First"}`))
	seen := g.seen()
	seen.SetSizes(sizes)
	for size, want := range map[string]bool{"Standard_Second": true, "Standard_D4s_v5": false} {
		expect(t, strings.Contains(fmt.Sprint(apply(t, inputs(t, `{"vm_size":"`+size+`"}`), seen, g.state).Warnings), "Hyper-V generation 2"), want)
	}
}

func TestThePinnedZonesDecide(t *testing.T) {
	g := running(t, inputs(t, `{}`))
	wantWarnings(t, "pinned", g.plan(inputs(t, `{"cluster_failure_domains":[],"zone_balance":true,"ultra_ssd":true}`)).Warnings, "")

	g = running(t, inputs(t, `{"cluster_failure_domains":[]}`))
	wantWarnings(t, "none pinned", g.plan(inputs(t, `{"ultra_ssd":true}`)).Warnings, "DiskNeedsZone")
	_, err := pool.PlanApply(inputs(t, `{"zone_balance":true}`), g.seen(), g.state)
	fixture.WantError(t, "none pinned", err, "zone_balance")
}

func TestRawBootstrapIsByteForByte(t *testing.T) {
	for _, text := range []string{talos, "\uFEFF \r\n" + talos, "\x1f\x8b\xff", `{"ignition":{"version":"3.4.0"}}`, strings.Repeat("a", bootstrap.MaxSize)} {
		g := running(t, inputs(t, `{"raw_bootstrap":true,"node_labels":{},"bootstrap_format":"talos",`+payload(text)+"}"))
		got, err := base64.StdEncoding.DecodeString(g.scaleSet().CustomData)
		if fixture.Check(t, err); !bytes.Equal(got, []byte(text)) {
			t.Errorf("%.40q arrives as %.40q", text, got)
		}
	}
}

func TestSpellingOutUltraSSDStartsNoRoll(t *testing.T) {
	before, after := inputs(t, "{"+ultraDisk+"}"), inputs(t, `{"ultra_ssd":true,`+ultraDisk+"}")
	expect(t, pool.Changes(before, after)[0].Effect, lifecycle.NoEffect)
	expect(t, running(t, before).plan(after).Settled, true)
}

func TestRemovingABackendPoolLeavesOthers(t *testing.T) {
	const pools = azuresim.IPConfig + "loadBalancerBackendAddressPools"
	g := running(t, inputs(t, `{"load_balancer_backend_pool_ids":["`+backendPool+`"]}`))
	g.AddReference(g.scaleSet(), pools, backendPool+"-theirs")
	g.converge(inputs(t, `{}`))
	expect(t, fmt.Sprint(azuresim.IDs(g.scaleSet().Model, pools)), "["+backendPool+"-theirs]")
}

func TestOptionsSurviveOtherUpdates(t *testing.T) {
	all := `{"extensions":[` + script + `],"load_balancer_backend_pool_ids":["` + backendPool + `"],` +
		`"ipv6":true,"zone_balance":true,"ultra_ssd":true` +
		`,"confidential_vm":"DiskWithVMGuestState","disk_encryption_set_id":"` + encryptionSet + `","raw_bootstrap":true,"node_labels":{}`
	g := running(t, inputs(t, all+"}"))
	g.ImageResetsDisk = true
	for _, edit := range []string{payload(talos), `"image_id":"` + gallery + `2.0.0"`, `"subnet_id":"` + ownSubnet + `"`, `"os_disk_size_gib":256`} {
		all += "," + edit
		in := inputs(t, all+"}")
		g.converge(in)
		expect(t, fmt.Sprint(plainModel(t, g)), fmt.Sprint(plainModel(t, running(t, in))))
	}
}

func TestVMSizeIsCaseInsensitive(t *testing.T) {
	for _, given := range []string{`"spot":false`, `"roll_on_change":["vm_size"]`, `"os_disk_ephemeral":"CacheDisk"`} {
		canonical := inputs(t, `{"vm_size":"Standard_D2s_v3",`+given+`}`)
		for _, size := range []string{"standard_d2s_v3", "STANDARD_D2S_V3"} {
			respelled := inputs(t, `{"vm_size":"`+size+`",`+given+`}`)
			expect(t, nameOf(respelled), nameOf(canonical))
			expect(t, len(pool.Changes(canonical, respelled)), 0)
			plan, g := running(t, canonical).plan(respelled), running(t, respelled)
			expect(t, plan.Settled && len(plan.Warnings) == 0 && g.plan(canonical).Settled, true)
			expect(t, azuresim.At[string](g.scaleSet().Model, "sku.tier"), "Standard")
		}
	}
}

func TestVMTypeOtherThanVMSSWarns(t *testing.T) {
	for member, expected := range map[string]string{
		`"vmType":"standard"`: "UnsupportedCombination", `"vmtype":"VmssFlex"`: "UnsupportedCombination",
		`"vmType":"VMSS"`: "", `"vmType":null`: "",
	} {
		warnings, err := withExports(inputs(t, `{}`), `"vmType":"vmss"`, member).Validate()
		fixture.Check(t, err)
		expect(t, codes(warnings), expected)
	}
}
