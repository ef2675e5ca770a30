package pool_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const (
	encryptionSet = providers + "Microsoft.Compute/diskEncryptionSets/Keys"
	reservation   = providers + "Microsoft.Compute/capacityReservationGroups/Held"
	ownSubnet     = networks + "prod/subnets/own"
	twoDisks      = `[{"lun":1,"size_gib":64,"caching":"ReadOnly"},{"lun":0,"size_gib":8192,"storage_account_type":"PremiumV2_LRS"}]`
	marketplace   = `{"publisher":"Pub","offer":"Node","sku":"stable","version":"latest"}`
	paidPlan      = `{"name":"Stable","publisher":"Pub","product":"Node"}`

	withScalerTags = `"cluster_autoscaler_tags":true,"autoscaler":"external","autoscaling":{"enabled":true,"min":1,"max":5}`
	// mostOptions lacks those that conflict with one another.
	mostOptions = `"os_disk_ephemeral":"CacheDisk","data_disks":` + twoDisks + `,"disk_encryption_set_id":"` + encryptionSet + `","disk_controller_type":"NVMe",` +
		`"image_plan":` + paidPlan + `,"subnet_id":"` + ownSubnet + `","additional_identity_ids":["` + identity + `extra"],"ipv6":true`
)

// converge sends each plan's updates to the simulator, which must take them, until the pool settles.
func (g *group) converge(in pool.Inputs) pool.Plan {
	g.t.Helper()
	for range 8 {
		plan := g.plan(in)
		if plan.Settled {
			return plan
		}
		for _, step := range plan.Steps {
			if step.Kind == pool.UpdateScaleSet {
				g.patch(step)
			}
		}
		plan.Steps = slices.DeleteFunc(plan.Steps, func(s pool.Step) bool { return s.Kind == pool.UpdateScaleSet })
		g.run(plan)
	}
	g.t.Fatalf("not settled: %v", g.plan(in))
	return pool.Plan{}
}

func (g *group) patch(step pool.Step) {
	g.t.Helper()
	body, errBody := step.RequestJSON()
	request, errRequest := http.NewRequest(http.MethodPatch, azuresim.Endpoint+g.ScaleSetID(step.Name), bytes.NewReader(body)) //nolint:noctx // it stays in the process
	fixture.Check(g.t, errors.Join(errBody, errRequest))
	response, err := g.Do(request)
	fixture.Check(g.t, err)
	var answer bytes.Buffer
	_, err = answer.ReadFrom(response.Body)
	if fixture.Check(g.t, errors.Join(err, response.Body.Close())); response.StatusCode != http.StatusOK {
		g.t.Fatalf("%v gets %s", step, answer.String())
	}
}

// Each pool goes through a token, an image and a network change, and must end as if it had been created so.
func TestOptionsSurviveUpdates(t *testing.T) {
	const (
		nextImage   = `"image_id":"` + gallery + `2.0.0"`
		nextNetwork = `"ip_forwarding":true,"subnet_id":"` + networks + `prod/subnets/next"`
	)
	for name, c := range map[string]struct{ set, image string }{
		"none":          {`"spot":false`, nextImage},
		"a key":         {`"disk_encryption_set_id":"` + encryptionSet + `"`, nextImage},
		"a reservation": {mostOptions + `,"capacity_reservation_group_id":"` + reservation + `"`, nextImage},
		"Spot": {
			mostOptions + `,"spot":true,"spot_max_price":0.12345,"image_id":null,"marketplace_image":` + marketplace + "," + withScalerTags,
			`"marketplace_image":` + strings.Replace(marketplace, "latest", "2.0.0", 1),
		},
	} {
		for _, odd := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", odd), func(t *testing.T) {
				set := c.set
				g := running(t, inputs(t, "{"+set+"}"))
				g.OddCase, g.ImageResetsDisk, g.IgnoreImageNulls = odd, true, true
				for _, edit := range []string{newToken, c.image, nextNetwork} {
					set += "," + edit
					in := withExports(inputs(t, "{"+set+"}"), "demo-worker-asg", "asg-"+fmt.Sprint(len(set)))
					if plan := g.converge(in); strings.Contains(codes(plan.Warnings), string(pool.WarnNeedsRoll)) {
						t.Errorf("after %.20s: %v", edit, plan.Warnings)
					}
					got, want := plainModel(t, g), plainModel(t, running(t, in))
					if diff := cmp.Diff(want, got); diff != "" {
						t.Errorf("after %.20s: %s", edit, diff)
					}
				}
			})
		}
	}
}

// plainModel returns the scale set as Azure has it, in lower case and with its data disks in order.
func plainModel(t *testing.T, g *group) azuresim.Object {
	doc := fixture.Decode[azuresim.Object](t, bytes.ToLower(fixture.Encode(t, g.scaleSet().Model)))
	slices.SortFunc(azuresim.At[[]any](doc, strings.ToLower(storage+"dataDisks")), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return doc
}

func TestBothIPConfigurationsKeepWhatOthersAdded(t *testing.T) {
	in := inputs(t, `{"ipv6":true}`)
	g := running(t, in)
	g.AddReference(g.scaleSet(), azuresim.IPConfig+"applicationSecurityGroups", "/theirs")
	g.AddReference(g.scaleSet(), azuresim.IPConfig+"loadBalancerBackendAddressPools", backendPool)
	g.converge(withExports(withExports(in, "/demo-worker-asg", "/next"), "subnets/workers", "subnets/more"))

	var got []string
	for _, item := range azuresim.At[[]any](g.scaleSet().Model, azuresim.NIC+"ipConfigurations") {
		config, _ := item.(azuresim.Object)
		ip := azuresim.At[azuresim.Object](config, "properties")
		got = append(got, fmt.Sprint(ip["privateIPAddressVersion"], " ", ip["primary"] == true, " ", azuresim.At[string](ip, "subnet.id"), " ",
			azuresim.IDs(ip, "applicationSecurityGroups"), azuresim.IDs(ip, "loadBalancerBackendAddressPools")))
	}
	const rest = networks + "prod/subnets/more [/theirs " + providers + "Microsoft.Network/applicationSecurityGroups/next] [" + backendPool + "]"
	if diff := cmp.Diff([]string{"IPv4 true " + rest, "IPv6 false " + rest}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyOurIdentitiesAreRemoved(t *testing.T) {
	with := func(names ...string) pool.Inputs {
		in := inputs(t, `{}`)
		for _, name := range names {
			in.Variables.AdditionalIdentityIDs = append(in.Variables.AdditionalIdentityIDs, identity+name)
		}
		return in
	}
	g := running(t, with("a", "b"))
	g.AddIdentity(g.scaleSet(), identity+"theirs")
	for _, c := range []struct {
		in   pool.Inputs
		want string
	}{
		{with("b"), "b demo-worker theirs"},
		{withExports(with("demo-worker"), `/demo-worker"`, `/b"`), "b demo-worker theirs"}, // the two change places
		{with(), "demo-worker theirs"},
	} {
		g.converge(c.in)
		var names []string
		for id := range azuresim.At[azuresim.Object](g.scaleSet().Model, strings.TrimSuffix(identities, ".")) {
			names = append(names, id[strings.LastIndex(id, "/")+1:])
		}
		if slices.Sort(names); strings.Join(names, " ") != c.want {
			t.Errorf("got %v, want %s", names, c.want)
		}
	}
}

func TestWorkersInNoApplicationSecurityGroup(t *testing.T) {
	sample := inputs(t, `{}`)
	none := withExports(sample, `"application_security_group_id":`, `"no_application_security_group":true,"unused":`)
	for _, first := range []pool.Inputs{none, sample} {
		g := running(t, first)
		for _, c := range []struct {
			in     pool.Inputs
			groups int
		}{{none, 0}, {sample, 1}} {
			if g.converge(c.in); len(azuresim.IDs(g.scaleSet().Model, azuresim.IPConfig+"applicationSecurityGroups")) != c.groups {
				t.Errorf("want %d groups in %v", c.groups, g.scaleSet().Model)
			}
		}
	}
}

func TestClusterAutoscalerTags(t *testing.T) {
	const labels = `"node_labels":{"example.com/my_team":"data","node-role.kubernetes.io/batch":""},`
	g := running(t, inputs(t, "{"+labels+withScalerTags+"}"))
	tags := func() leaves {
		return leavesOf(azuresim.At[azuresim.Object](g.scaleSet().Model, "tags")).changedFrom(leavesOf(azuresim.At[azuresim.Object](running(t, inputs(t, `{}`)).scaleSet().Model, "tags")))
	}
	if diff := cmp.Diff(leaves{
		"cluster-autoscaler-enabled": "true", "cluster-autoscaler-name": "demo", "min": "1", "max": "5",
		"k8s.io_cluster-autoscaler_node-template_label_example.com_my~2team": "data",
	}, tags()); diff != "" {
		t.Error(diff)
	}
	if g.converge(inputs(t, "{"+labels+withScalerTags+`,"autoscaling":{"enabled":false}}`)); len(tags()) > 0 {
		t.Errorf("with autoscaling off: %v", tags())
	}
}

func TestWhatAzureCannotChangeIsNeverSilent(t *testing.T) {
	const ephemeral = `"os_disk_ephemeral":"CacheDisk"`
	for _, c := range []struct{ set, from, to, field string }{
		{`"trusted_launch":true`, `"secureBootEnabled":true`, `"secureBootEnabled":false`, "trusted_launch"},
		{`"trusted_launch":true`, `"vTpmEnabled"`, `"unknown"`, "trusted_launch"},
		{`"trusted_launch":true`, `"TrustedLaunch"`, `"Standard"`, "trusted_launch"},
		{`"trusted_launch":true`, `"securityProfile"`, `"unknown"`, "trusted_launch"},
		{`"spot":true`, `"priority"`, `"unknown"`, "spot"},
		{`"spot":true`, `"Delete"`, `"Deallocate"`, "spot"},
		{`"failure_domains":["1"]`, `"zones":["1"]`, `"zones":["1","2"]`, "failure_domains"},
		{ephemeral, `"CacheDisk"`, `"NvmeDisk"`, "os_disk_ephemeral"},
		{ephemeral, `"diffDiskSettings"`, `"unknown"`, "os_disk_ephemeral"},
		{ephemeral, `"diskSizeGB":128`, `"diskSizeGB":64`, "os_disk_size_gib"},
		{``, `"caching"`, `"diffDiskSettings":{"option":"Local"},"caching"`, "os_disk_ephemeral"},
		{`"data_disks":` + twoDisks, `"lun":1`, `"lun":5`, "data_disks"},
		{`"data_disks":` + twoDisks, `"diskSizeGB":64`, `"diskSizeGB":65`, "data_disks"},
		{`"disk_encryption_set_id":"` + encryptionSet + `"`, "/Keys", "/other", "disk_encryption_set_id"},
		{`"disk_controller_type":"NVMe"`, `"NVMe"`, `"SCSI"`, "disk_controller_type"},
		{`"image_plan":` + paidPlan, `"Stable"`, `"stable"`, "image_plan"},
		{`"capacity_reservation_group_id":"` + reservation + `"`, `"capacityReservation"`, `"unknown"`, "capacity_reservation_group_id"},
		{`"ipv6":true`, `"IPv6"`, `"IPv4"`, "ipv6"},
		{`"image_id":null,"marketplace_image":` + marketplace, `"stable"`, `"beta"`, "marketplace_image"},
		{``, `"communityGalleryImageId"`, `"publisher":"p","offer":"o","sku":"s","version":"latest","unknown"`, "image_id"},
		// Azure kept the old image beside the new one, in either order of kinds.
		{``, `"communityGalleryImageId"`, `"id":"` + managedImage + `","communityGalleryImageId"`, "image_id"},
		{`"image_id":"` + managedImage + `"`, `"imageReference":{`, `"imageReference":{"sharedGalleryImageId":"/sharedGalleries/g/images/i",`, "image_id"},
	} {
		in := inputs(t, "{"+c.set+"}")
		plan := running(t, in).plan(in, c.from, c.to)
		if calls(plan) != "" || !strings.HasPrefix(codes(plan.Warnings), string(pool.WarnNeedsRoll)) ||
			!strings.HasPrefix(plan.Warnings[0].Message, c.field+":") || !strings.Contains(plan.Warnings[0].Message, "roll_token") {
			t.Errorf("%s for %s: steps %v, warnings %v", c.to, c.from, plan.Steps, plan.Warnings)
		}
	}
}

func TestChangesThatAzureMayRefuse(t *testing.T) {
	size := func(name string) string { return `"vm_size":"Standard_` + name + `"` }
	for _, c := range []struct {
		before, after string
		warns         bool
	}{
		{size("D4s_v5"), size("D4s_v6"), true},
		{size("E4as_v6"), size("E4as_v5"), true},
		{size("D4s_v5"), size("D4ps_v5"), true},
		{size("D4s_v6"), size("F8as_v7"), false},
		{size("D4s_v5"), size("E8s_v3"), false},
		{size("E4bs_v5") + `,"disk_controller_type":"NVMe"`, size("E4s_v6"), false},
		{`"spot":true`, `"spot_max_price":1`, true},
	} {
		plan := running(t, inputs(t, "{"+c.before+"}")).plan(inputs(t, "{"+c.before+","+c.after+"}"))
		warns := slices.ContainsFunc(plan.Warnings, func(n pool.Notice) bool {
			return n.Code == pool.WarnUpdateMayBeRefused && strings.Contains(n.Message, "roll_on_change")
		})
		if warns != c.warns || calls(plan) != "UpdateScaleSet" {
			t.Errorf("%s to %s: steps %v, warnings %v", c.before, c.after, plan.Steps, plan.Warnings)
		}
	}
}

func TestTheRecordedEphemeralScaleSetKeepsItsDisks(t *testing.T) {
	in := withExports(inputs(t, `{"os_disk_ephemeral":"CacheDisk","os_disk_size_gib":30,"os_disk_storage_account_type":"Standard_LRS","vm_size":"Standard_DS1_v2",
		"data_disks":[{"lun":0,"size_gib":1}],"image_id":null,"marketplace_image":{"publisher":"OpenLogic","offer":"CentOS","sku":"7.5","version":"latest"}}`), "westeurope", "westus")
	recorded := fixture.Decode[azuresim.Object](t, fixture.Recorded(t, "vmss_get_ephemeral.json"))
	recorded["name"] = nameOf(in)
	seen := newObserved(t, startTime)
	_, errSets := seen.AddScaleSetsJSON(fixture.Encode(t, []any{recorded}))
	_, errInstances := seen.AddInstancesJSON(nameOf(in), []byte(`[]`))
	fixture.Check(t, errors.Join(errSets, errInstances))

	plan := apply(t, in, seen, pool.State{})
	var fields []string
	for _, change := range stepOf(t, plan, pool.UpdateScaleSet).Changes {
		fields = append(fields, change.Field)
	}
	for _, warning := range plan.Warnings {
		field, _, _ := strings.Cut(warning.Message, ":")
		fields = append(fields, field)
	}
	if all := strings.Join(fields, " "); strings.Contains(all, "disk") || strings.Contains(all, "image") || strings.Contains(all, "failure_domains") {
		t.Errorf("these differ: %s", all)
	}
	has := leavesOf(recorded)
	for path, value := range leavesOf(bodyOf(t, plan, pool.UpdateScaleSet)) {
		if strings.HasPrefix(path, storage) && has[path] != value {
			t.Errorf("%s goes from %v to %v", path, has[path], value)
		}
	}
}

func TestFaultsInNewVariables(t *testing.T) {
	disk := func(members string) string { return `"data_disks":[{"lun":0,"size_gib":1},{` + members + `}]` }
	image := func(from, to string) string {
		return `"image_id":null,"marketplace_image":` + strings.Replace(marketplace, from, to, 1)
	}
	for _, c := range []struct{ set, path, also string }{
		{`"roll_max_surge":0`, "roll_max_surge", "roll_max_unavailable"},
		{`"roll_max_surge":"0%","roll_max_unavailable":"0%"`, "roll_max_surge", "roll_max_unavailable"},
		{`"roll_max_surge":-1,"roll_max_unavailable":1`, "roll_max_surge", ""},
		{`"roll_max_unavailable":"101%"`, "roll_max_unavailable", ""},
		{`"roll_token":"` + strings.Repeat("é", 129) + `"`, "roll_token", "256"},
		{`"roll_on_change":["vm_size","colour"]`, "roll_on_change[1]", "colour"},
		{`"roll_on_change":["bootstrap_data"]`, "roll_on_change[0]", "bootstrap_data"},
		{`"roll_on_change":["spot"]`, "roll_on_change[0]", "always"},
		{`"roll_on_change":["replicas"]`, "roll_on_change[0]", "replicas"},
		{`"roll_on_change":"vm_size"`, "roll_on_change", "list"},
		{`"repair_after_minutes":0`, "repair_after_minutes", ""},
		{`"repair_after_minutes":1441`, "repair_after_minutes", ""},
		{`"os_disk_ephemeral":true`, "os_disk_ephemeral", "CacheDisk"},
		{`"os_disk_ephemeral":"NvmeDisk","os_disk_size_gib":2041`, "os_disk_ephemeral", "os_disk_size_gib"},
		{`"os_disk_ephemeral":"NvmeDisk","os_disk_storage_account_type":"premium_zrs"`, "os_disk_ephemeral", "os_disk_storage_account_type"},
		{`"os_disk_storage_account_type":"PremiumV2_LRS"`, "os_disk_storage_account_type", ""},
		{disk(`"lun":0,"size_gib":1`), "data_disks[1].lun", "data_disks[0]"},
		{disk(`"lun":64,"size_gib":1`), "data_disks[1].lun", ""},
		{disk(`"size_gib":1`), "data_disks[1].lun", "missing"},
		{disk(`"lun":1,"size_gib":32768`), "data_disks[1].size_gib", ""},
		{disk(`"lun":1,"size_gib":1,"storage_account_type":"Floppy_LRS"`), "data_disks[1].storage_account_type", ""},
		{disk(`"lun":1,"size_gib":4096,"caching":"ReadOnly"`), "data_disks[1].caching", "size_gib"},
		{disk(`"lun":1,"size_gib":1,"caching":"ReadOnly","storage_account_type":"PremiumV2_LRS"`), "data_disks[1].caching", "storage_account_type"},
		{disk(`"lun":1,"size_gib":1,"name":"x"`), "data_disks[1].name", ""},
		{`"data_disks":"[{\"lun\":\"x\",\"size_gib\":1}]"`, "data_disks[0].lun", ""},
		{`"disk_encryption_set_id":"` + reservation + `"`, "disk_encryption_set_id", "diskEncryptionSets"},
		{`"disk_controller_type":"IDE"`, "disk_controller_type", "NVMe"},
		{`"disk_controller_type":"NVMe","image_id":"` + managedImage + `"`, "disk_controller_type", "image_id"},
		{`"marketplace_image":` + marketplace, "marketplace_image", "image_id"},
		{image("latest", "1.2"), "marketplace_image.version", ""},
		{image("Node", "a:b"), "marketplace_image.offer", ""},
		{image(`"sku":"stable",`, ""), "marketplace_image.sku", "missing"},
		{`"image_id":"Pub:Node:stable:latest"`, "image_id", ""},
		{`"image_plan":{"name":"n","publisher":"p"}`, "image_plan.product", "missing"},
		{`"spot_max_price":1`, "spot_max_price", "spot is not"},
		{`"spot":true,"spot_max_price":0`, "spot_max_price", ""},
		{`"spot":true,"spot_max_price":-2`, "spot_max_price", ""},
		{`"spot":true,"spot_max_price":0.123456`, "spot_max_price", ""},
		{`"spot":true,"spot_max_price":"NaN"`, "spot_max_price", ""},
		{`"spot":true,"capacity_reservation_group_id":"` + reservation + `"`, "capacity_reservation_group_id", "spot"},
		{`"subnet_id":"` + networks + `prod"`, "subnet_id", "subnets"},
		{`"additional_identity_ids":["` + identity + `a","` + identity + `"]`, "additional_identity_ids[1]", ""},
		{`"cluster_autoscaler_tags":true`, "cluster_autoscaler_tags", "autoscaler is native"},
		{`"cluster_autoscaler_tags":true,"autoscaler":"external","additional_tags":{"MAX":"9"}`, "cluster_autoscaler_tags", "additional_tags"},
	} {
		// Decoding keeps the last of two equal keys.
		v, err := pool.ParseVariables(fixture.Encode(t, fixture.Decode[azuresim.Object](t, []byte(`{"image_id":"`+gallery+`1.0.0",`+c.set+"}"))))
		if err == nil {
			_, err = v.Validate()
		}
		if faults := pool.Faults(err); len(faults) != 1 || faults[0].Field != c.path || !strings.Contains(faults[0].Message, c.also) || !errors.Is(err, pool.ErrInvalid) {
			t.Errorf("%.90s: %v", c.set, err)
		}
	}
}

func TestFaultsThatNeedMoreThanTheVariables(t *testing.T) {
	for set, part := range map[string]string{
		withScalerTags + `,"node_labels":{"a":"1"},"additional_tags":{"k8s.io_cluster-autoscaler_node-template_label_A":"1"}`:    "so does additional_tags",
		withScalerTags + `,"node_labels":{"a":"1","A":"1"}`:                                                                      "two node_labels",
		withScalerTags + `,"node_labels":{` + numbered(`"a#":""`, 400) + `}`:                                                     "Azure allows 50",
		`"kubernetes_version":null,"image_id":null,"marketplace_image":` + strings.Replace(marketplace, "latest", "{semver}", 1): "marketplace_image: has a version placeholder",
	} {
		_, err := inputs(t, "{"+set+"}").Validate()
		fixture.WantError(t, part, err, part)
	}
	for _, price := range []float64{math.NaN(), math.Inf(1), 1e-9} {
		_, err := pool.Variables{ImageID: managedImage, Spot: true, SpotMaxPrice: new(price)}.Validate()
		fixture.WantError(t, fmt.Sprint(price), err, "spot_max_price")
	}
}

// A ConfigMap holds only strings, and Go callers store variables as their JSON.
func TestEveryVariableFromAStringAndFromItsOwnJSON(t *testing.T) {
	for name, e := range edits(t) {
		want, err := pool.ParseVariables(fmt.Appendf(nil, `{%q:%s}`, name, e.value))
		if err != nil {
			continue // an input of the contract
		}
		documents := [][]byte{fixture.Encode(t, want)}
		if !strings.HasPrefix(e.value, `"`) {
			documents = append(documents, fixture.Encode(t, map[string]string{string(name): e.value}))
		}
		for _, document := range documents {
			got, err := pool.ParseVariables(document)
			if fixture.Check(t, err); !cmp.Equal(want, got) || cmp.Equal(got, pool.Variables{}) {
				t.Errorf("%s gives %+v", document, got)
			}
		}
	}
	if _, err := inputs(t, `{"roll_max_surge":"0%","roll_max_unavailable":"1%"}`).Validate(); err != nil {
		t.Errorf("no surge, with max unavailable: %v", err)
	}
}

func TestTheIPv6AddressComesSecond(t *testing.T) {
	in := inputs(t, `{"ipv6":true}`)
	g := running(t, in)
	for _, g.OddCase = range []bool{false, true} {
		first := g.scaleSet().Instances[0]
		want := []pool.Address{
			{Type: pool.AddressInternalIP, Address: first.Address()}, {Type: pool.AddressInternalIP, Address: first.IPv6Address()},
			{Type: pool.AddressHostname, Address: first.Hostname(g.scaleSet().Name)},
		}
		if diff := cmp.Diff(want, refresh(t, in, g.seen(), g.state).Instances[0].Addresses); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAnOldGenerationIsHiddenFromClusterAutoscaler(t *testing.T) {
	before, after := inputs(t, "{"+withScalerTags+"}"), inputs(t, `{"roll_token":"a","roll_paused":true,`+withScalerTags+"}")
	g := running(t, before)
	old := g.scaleSet()
	g.AddTag(old, "theirs", "1")
	g.run(g.plan(after))

	plan := g.plan(after)
	step, body := stepOf(t, plan, pool.UpdateScaleSet), bodyOf(t, plan, pool.UpdateScaleSet)
	tags := azuresim.At[azuresim.Object](body, "tags")
	if _, options := step.UpdateRequest(); step.Name != old.Name || options.IfMatch == nil || len(body) != 1 || len(step.Changes) != 2 ||
		tags["cluster-autoscaler-enabled"] != nil || tags["cluster-autoscaler-name"] != nil || tags["max"] != "5" || tags["theirs"] != "1" {
		t.Fatalf("%v, with %v", step, body)
	}
	g.patch(step)
	g.Tick()
	if again := g.plan(after); calls(again) != "" {
		t.Errorf("then: %v", again.Steps)
	}
	if revert := g.plan(before); azuresim.At[string](bodyOf(t, revert, pool.UpdateScaleSet), "tags.cluster-autoscaler-name") != "demo" {
		t.Errorf("a revert: %v", revert.Steps)
	}
}

func TestCapacityOutOfBounds(t *testing.T) {
	in := inputs(t, "{"+withScalerTags+"}")
	g := running(t, in)
	for capacity, want := range []pool.Code{pool.WarnCapacityOutOfBounds, "", "", "", "", "", pool.WarnCapacityOutOfBounds} {
		g.Resize(g.scaleSet(), capacity)
		if plan := g.converge(in); codes(plan.Warnings) != string(want) || g.scaleSet().Capacity != capacity {
			t.Errorf("at %d: %v", capacity, plan.Warnings)
		}
	}
}

// The state has forgotten the scale set by the time that a stale list shows its former setting.
func TestADroppedTagStaysDroppedWhenItsScaleSetIsMadeAgain(t *testing.T) {
	g, in := running(t, inputs(t, `{"additional_tags":{"cost":"a"}}`)), inputs(t, `{"replicas":4}`)
	former := g.Settings()[0]
	stale := slices.Clone(g.Page(azuresim.Settings, ""))
	g.Delete(g.scaleSet())
	g.DeleteSetting(former)
	g.Tick()
	g.Tick()
	for range 5 {
		g.Advance(16 * time.Minute) // A scale set counts as deleted only after a timeout.
		plan := g.plan(in)
		plan.Steps = slices.DeleteFunc(plan.Steps, func(s pool.Step) bool { return s.Kind == pool.DeleteAutoscale })
		g.run(plan)
	}
	plan := g.plan(in, string(g.Page(azuresim.Settings, "")), string(stale))
	if tags := azuresim.At[azuresim.Object](bodyOf(t, plan, pool.PutAutoscale), "tags"); tags["cost"] != nil || len(tags) == 0 {
		t.Errorf("the setting gets %v", tags)
	}
}

func TestAMarketplaceVersionWithAV(t *testing.T) {
	warnings, err := inputs(t, `{"image_id":null,"marketplace_image":`+strings.Replace(marketplace, "latest", "{version}", 1)+"}").Variables.Validate()
	if fixture.Check(t, err); codes(warnings) != string(pool.WarnImageVersionNotNumeric) || !strings.Contains(warnings[0].Message, "{semver}") {
		t.Errorf("got %v", warnings)
	}
}
