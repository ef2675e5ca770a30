package pool_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const (
	publicIPPrefix = providers + "Microsoft.Network/publicIPPrefixes/Egress"
	proximityGroup = providers + "Microsoft.Compute/proximityPlacementGroups/Near"
	hostGroup      = providers + "Microsoft.Compute/hostGroups/Hosts"
	storageSubnet  = networks + "prod/subnets/storage"

	publicIP   = azuresim.IPConfig + "publicIPAddressConfiguration."
	nicList    = azuresim.Profile + "networkProfile.networkInterfaceConfigurations"
	fullLayout = `"public_ip":true,"public_ip_prefix_id":"` + publicIPPrefix + `","secondary_ip_count":2,"ipv6":true,` +
		`"additional_subnet_ids":["` + storageSubnet + `","` + ownSubnet + `"]`
)

// formatNICs returns one line for each NIC and each IP configuration of a scale set, with IDs shortened to names.
func formatNICs(scaleSet azuresim.Object) (lines []string) {
	shorten := func(id string) string { return id[strings.LastIndex(id, "/")+1:] }
	for _, item := range azuresim.At[[]any](scaleSet, nicList) {
		nic, _ := item.(azuresim.Object)
		lines = append(lines, fmt.Sprintf("%s primary=%t nsg=%s", nic["name"], azuresim.At[bool](nic, "properties.primary"),
			shorten(azuresim.At[string](nic, "properties.networkSecurityGroup.id"))))
		for _, item := range azuresim.At[[]any](nic, "properties.ipConfigurations") {
			config, _ := item.(azuresim.Object)
			ip := azuresim.At[azuresim.Object](config, "properties")
			lines = append(lines, fmt.Sprintf("  %s primary=%t %s %s %s public=%t pools=%d",
				config["name"], ip["primary"] == true,
				ip["privateIPAddressVersion"], shorten(azuresim.At[string](ip, "subnet.id")),
				shorten(azuresim.At[string](ip, "applicationSecurityGroups.id")), ip["publicIPAddressConfiguration"] != nil,
				len(azuresim.IDs(ip, "loadBalancerBackendAddressPools"))))
		}
	}
	return lines
}

func TestCreateBodyHasEveryNICAndAddress(t *testing.T) {
	in := inputs(t, `{`+fullLayout+`,"load_balancer_backend_pool_ids":["`+backendPool+`"]}`)
	expect(t, formatNICs(bodyOf(t, apply(t, in, pool.Observed{}, pool.State{}), pool.CreateScaleSet)), []string{
		"primary primary=true nsg=demo-worker-nsg",
		"  primary primary=true IPv4 workers demo-worker-asg public=true pools=1",
		"  ipv6 primary=false IPv6 workers demo-worker-asg public=false pools=0",
		"  secondary-1 primary=false IPv4 workers demo-worker-asg public=false pools=0",
		"  secondary-2 primary=false IPv4 workers demo-worker-asg public=false pools=0",
		"nic-1 primary=false nsg=demo-worker-nsg",
		"  primary primary=true IPv4 storage demo-worker-asg public=false pools=0",
		"nic-2 primary=false nsg=demo-worker-nsg",
		"  primary primary=true IPv4 own demo-worker-asg public=false pools=0",
	})
}

func withoutIdentity(in pool.Inputs) pool.Inputs {
	in = withExports(in, `"identity_id":`, `"no_identity":true,"unused_id":`)
	return withExports(in, `"identity_client_id":`, `"unused_client_id":`)
}

func withoutSecurityGroup(in pool.Inputs) pool.Inputs {
	return withExports(in, `"network_security_group_id":`, `"no_network_security_group":true,"unused_group":`)
}

// After each update the scale set must equal one that was created from the same inputs.
func TestNetworkAndPlacementSurviveUpdates(t *testing.T) {
	const oneZone = `"failure_domains":["2"],`
	unchanged := func(in pool.Inputs) pool.Inputs { return in }
	for name, c := range map[string]struct {
		set         string
		editExports func(pool.Inputs) pool.Inputs
	}{
		"layout":    {fullLayout, unchanged},
		"public IP": {`"public_ip":true,"os_disk_caching":"None","node_taints":["a=b:NoSchedule"]`, unchanged},
		"placement group": {
			oneZone + `"single_placement_group":true,"proximity_placement_group_id":"` + proximityGroup + `"`, unchanged,
		},
		"host group":        {oneZone + `"host_group_id":"` + hostGroup + `"`, unchanged},
		"no identity":       {`"os_disk_caching":"ReadOnly"`, withoutIdentity},
		"no security group": {fullLayout, withoutSecurityGroup},
	} {
		t.Run(name, func(t *testing.T) {
			set := c.set
			g := running(t, c.editExports(inputs(t, "{"+set+"}")))
			g.OddCase, g.ImageResetsDisk = true, true
			for index, edit := range []string{
				newToken, `"image_id":"` + gallery + `2.0.0"`,
				`"ip_forwarding":true,"subnet_id":"` + networks + `prod/subnets/next"`,
			} {
				set += "," + edit
				in := withExports(c.editExports(inputs(t, "{"+set+"}")), "demo-worker-asg", fmt.Sprint("asg-", index))
				in = withExports(in, "demo-worker-nsg", fmt.Sprint("nsg-", index))
				if warnings := g.converge(in).Warnings; len(warnings) > 0 && codes(warnings) != "InstancesOutdated" {
					t.Errorf("after %.20s: %v", edit, warnings)
				}
				expect(t, plainModel(t, g), plainModel(t, running(t, in)))
			}
		})
	}
}

func TestMissingLayoutNeedsRoll(t *testing.T) {
	in := inputs(t, "{"+fullLayout+"}")
	g := running(t, in)
	for _, c := range []struct{ from, to, field string }{
		{`"publicIPAddressConfiguration"`, `"unknown"`, "public_ip"},
		{`"publicIPPrefix"`, `"unknown"`, "public_ip_prefix_id"},
		{`"secondary-2"`, `"other"`, "secondary_ip_count"},
		{`"nic-2"`, `"other"`, "additional_subnet_ids"},
		{`subnets/storage`, `subnets/other`, "additional_subnet_ids"},
	} {
		plan := g.plan(in, c.from, c.to)
		wantWarnings(t, c.from, plan.Warnings, "ChangeNeedsRoll", c.field+":")
		expect(t, calls(plan), "")
	}
}

func TestOnlyPrimaryAddressesAreInternalIPs(t *testing.T) {
	in := inputs(t, `{"secondary_ip_count":3,"additional_subnet_ids":["`+storageSubnet+`"]}`)
	g := running(t, in)
	for _, g.OddCase = range []bool{false, true} {
		first := g.scaleSet().Instances[0]
		expect(t, strings.Count(string(g.Page(azuresim.Interfaces, g.scaleSet().Name)), `"privateIPAddress"`), 3*5)
		expect(t, refresh(t, in, g.seen(), g.state).Instances[0].Addresses, []pool.Address{
			{Type: pool.AddressInternalIP, Address: first.Address()},
			{Type: pool.AddressHostname, Address: first.Hostname(g.scaleSet().Name)},
		})
	}
}

func TestNetworkAndPlacementFaults(t *testing.T) {
	const host, otherNetwork = `"host_group_id":"` + hostGroup + `"`, networks + "next/subnets/a"
	for _, c := range []struct{ set, path, part string }{
		{`"os_disk_caching":"None","os_disk_ephemeral":"CacheDisk"`, "os_disk_caching", "os_disk_ephemeral"},
		{`"public_ip_prefix_id":"` + publicIPPrefix + `"`, "public_ip_prefix_id", "public_ip is not"},
		{
			`"public_ip":true,"public_ip_prefix_id":"` + strings.Replace(publicIPPrefix, fixture.Subscription, "other", 1) + `"`,
			"public_ip_prefix_id", "subscription",
		},
		{host, "host_group_id", "failure_domains"},
		{host + `,"failure_domains":["1"],"spot":true`, "host_group_id", "spot"},
		{host + `,"failure_domains":["1"],"single_placement_group":true`, "host_group_id", "single_placement_group"},
		{`"single_placement_group":true,` + reserved, "single_placement_group", "capacity_reservation_group_id"},
		{`"single_placement_group":true,"replicas":301`, "single_placement_group", "300"},
		{`"secondary_ip_count":255,"ipv6":true`, "secondary_ip_count", "ipv6"},
		{`"additional_subnet_ids":["` + hostGroup + `"]`, "additional_subnet_ids[0]", "subnets"},
		{`"additional_subnet_ids":["` + otherNetwork + `"]`, "additional_subnet_ids[0]", "subnets/workers"},
		{`"additional_subnet_ids":["` + ownSubnet + `","` + otherNetwork + `"]`, "additional_subnet_ids[1]", "network"},
		{
			`"subnet_id":"` + otherNetwork + `","additional_subnet_ids":["` + ownSubnet + `"]`,
			"additional_subnet_ids[0]", "next",
		},
		{`"node_taints":["a:NoSchedule","b"]`, "node_taints[1]", "effect"},
		{`"node_taints":["a=1:NoSchedule","a=2:NoSchedule"]`, "node_taints", "same key"},
		{`"node_taints":["a:NoSchedule"],"raw_bootstrap":true`, "node_taints", "raw_bootstrap"},
	} {
		_, err := pool.PlanApply(inputs(t, "{"+c.set+"}"), pool.Observed{}, pool.State{})
		faults := pool.Faults(err)
		if len(faults) != 1 || faults[0].Field != c.path || !strings.Contains(faults[0].Message, c.part) {
			t.Errorf("%.90s: got %v, expected one fault in %s with %q", c.set, err, c.path, c.part)
		}
	}
}

func TestNetworkAndPlacementWarnings(t *testing.T) {
	for set, part := range map[string]string{
		`"proximity_placement_group_id":"` + proximityGroup + `"`: "3 zones",
		`"single_placement_group":true,"replicas":101`:            "allows 100",
		`"single_placement_group":true,"replicas":100`:            "",
		`"secondary_ip_count":109,"replicas":37`:                  "4000",
		`"secondary_ip_count":109,"replicas":36`:                  "",
	} {
		expected := "UnsupportedCombination"
		if part == "" {
			expected = ""
		}
		wantWarnings(t, set, apply(t, inputs(t, "{"+set+"}"), pool.Observed{}, pool.State{}).Warnings, expected, part)
	}
}

func TestEquivalentValuesStartNoRoll(t *testing.T) {
	for _, c := range [][2]string{
		{``, `"os_disk_caching":"readwrite","secondary_ip_count":0,"additional_subnet_ids":[],"node_taints":[]`},
		{`"os_disk_ephemeral":"CacheDisk"`, `"os_disk_ephemeral":"CacheDisk","os_disk_caching":"ReadOnly"`},
		{`"additional_subnet_ids":["` + ownSubnet + `"]`, `"additional_subnet_ids":["` + strings.ToUpper(ownSubnet) + `"]`},
		{`"node_taints":["a:NoSchedule","b:NoExecute"]`, `"node_taints":["b:NoExecute","a:NoSchedule"]`},
	} {
		before, after := inputs(t, "{"+c[0]+"}"), inputs(t, "{"+c[1]+"}")
		if changes := pool.Changes(before, after); len(changes) > 0 || !running(t, before).plan(after).Settled {
			t.Errorf("%s gives the changes %v, or a write", c[1], changes)
		}
	}
}

func TestReorderingNICsStartsRoll(t *testing.T) {
	before, after := inputs(t, "{"+fullLayout+"}"), inputs(t, "{"+fullLayout+"}")
	slices.Reverse(after.Variables.AdditionalSubnetIDs)
	expect(t, pool.Changes(before, after)[0].Effect, lifecycle.Replace)
	expect(t, calls(running(t, before).plan(after)), "CreateScaleSet")
}

func TestWorkersWithoutIdentity(t *testing.T) {
	sample := inputs(t, `{}`)
	none := withoutIdentity(sample)
	onlyExtra := withoutIdentity(inputs(t, `{"additional_identity_ids":["`+identity+`extra"]}`))
	expect(t, bodyOf(t, apply(t, none, pool.Observed{}, pool.State{}), pool.CreateScaleSet)["identity"], nil)

	g := running(t, none)
	for _, in := range []pool.Inputs{sample, none, onlyExtra, none, sample, onlyExtra, sample} {
		wantWarnings(t, "settled", g.converge(in).Warnings, "")
		expect(t, plainModel(t, g), plainModel(t, running(t, in)))
	}

	g.Edit(g.scaleSet(), "identity.type", "SystemAssigned, UserAssigned")
	g.converge(none)
	expect(t, azuresim.At[azuresim.Object](g.scaleSet().Model, "identity"), azuresim.Object{"type": "SystemAssigned"})

	g = running(t, sample)
	g.AddIdentity(g.scaleSet(), identity+"foreign")
	g.converge(none)
	remaining := fmt.Sprint(g.scaleSet().Model["identity"])
	expect(t, strings.Contains(remaining, "/foreign") && !strings.Contains(remaining, "/demo-worker"), true)
}

func TestWorkersWithoutSecurityGroup(t *testing.T) {
	sample := inputs(t, "{"+fullLayout+"}")
	g := running(t, sample)
	g.converge(withoutSecurityGroup(sample))
	expect(t, strings.Contains(fmt.Sprint(g.scaleSet().Model), "networkSecurityGroup"), false)
	g.converge(sample)
	expect(t, plainModel(t, g), plainModel(t, running(t, sample)))
}

func TestTaintsReachCustomData(t *testing.T) {
	g := running(t, inputs(t, `{}`))
	g.converge(inputs(t, `{"node_taints":"[\"example.com/gpu=true:NoSchedule\"]"}`))
	customData, err := base64.StdEncoding.DecodeString(g.scaleSet().CustomData)
	fixture.Check(t, err)
	node := nodetest.NewNode(t, t.TempDir(), []string{"sh"}, nil)
	files := node.Boot([]byte(nodetest.Parts(t, customData)[0].Body))
	expect(t, strings.Contains(fmt.Sprint(files), "example.com/gpu=true:NoSchedule"), true)
}

// Custom data without the taints would let new Nodes accept any pod.
func TestInvalidTaintsBlockTokenWrites(t *testing.T) {
	g := running(t, inputs(t, `{"node_taints":["a:NoSchedule"]}`))
	tooMany := make([]string, 101)
	for index := range tooMany {
		tooMany[index] = fmt.Sprintf("key%d:NoSchedule", index)
	}
	for _, taints := range [][]string{{"a:NoShedule"}, tooMany} {
		in := inputs(t, "{"+newToken+"}")
		in.Variables.NodeTaints = taints
		plan, err := pool.PlanApply(in, g.seen(), g.state)
		fixture.WantError(t, taints[0], err, "node_taints")
		expect(t, calls(plan), "")
	}
}
