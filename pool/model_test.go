package pool_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// leaves maps paths in a request's body to their values.
type leaves map[string]any

// absent marks a leaf that a body must not have, where nil is a JSON null.
const absent = "(absent)"

// modelCase is one edit of the sample inputs, and all that it does to the model.
type modelCase struct {
	// input names the edited input, and value is its JSON. For an export, input is
	// the key's path, and value replaces the text old in the exports.
	input, old, value string
	// given holds other keys that the input needs. The sample gets them too.
	given string
	// field is what plans call it, if that is not input, and shown is its value there.
	field, shown string
	// create is every leaf in which the create body differs from the sample's.
	create leaves
	// warned is a warning that the input gets by itself.
	warned pool.Code
	// outcome is what happens to a running sample pool.
	outcome outcome
	// update is what the update's body must hold, if that is not the same as create.
	update leaves
}

type outcome int

const (
	updatesInPlace outcome = iota
	rolls
	waitsForARoll
	isRefused
)

const (
	storage    = azuresim.Profile + "storageProfile."
	osDisk     = storage + "osDisk.managedDisk."
	security   = azuresim.Profile + "securityProfile."
	publicKey  = azuresim.Profile + "osProfile.linuxConfiguration.ssh.publicKeys."
	terminate  = azuresim.Profile + "scheduledEventsProfile.terminateNotificationProfile."
	identities = "identity.userAssignedIdentities."

	providers = "/subscriptions/" + fixture.Subscription + "/resourceGroups/" + fixture.Group + "/providers/"
	identity  = providers + "Microsoft.ManagedIdentity/userAssignedIdentities/"
	networks  = "/subscriptions/" + fixture.Subscription + "/resourceGroups/shared-net/providers/Microsoft.Network/virtualNetworks/"
	gallery   = "/communityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/images/capi-ubun2-2404/versions/"
)

func modelCases() []modelCase {
	const (
		ownGallery = providers + "Microsoft.Compute/galleries/g/images/i/versions/1.0.0"
		nextKey    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA next"
		nextNSG    = providers + "Microsoft.Network/networkSecurityGroups/next-nsg"
		nextASG    = providers + "Microsoft.Network/applicationSecurityGroups/next-asg"
		community  = storage + "imageReference.communityGalleryImageId"
		tags       = `{"captf.io/cluster":"demo","captf.io/namespace":"team-a","captf.io/kind":"TerraformMachinePool","captf.io/name":"demo-pool-0",` +
			`"captf.io/managed-by":"captf","captf.io/template":"t"}`
	)
	otherKind := func(key, id string) modelCase {
		return modelCase{
			input: "image_id", value: `"` + id + `"`, shown: id,
			create: leaves{community: absent, storage + "imageReference." + key: id},
			update: leaves{community: nil, storage + "imageReference." + key: id},
		}
	}
	diskType := func(written, canonical string) modelCase {
		return modelCase{
			input: "os_disk_storage_account_type", value: `"` + written + `"`, shown: canonical, outcome: rolls,
			create: leaves{storage + "osDisk.managedDisk.storageAccountType": canonical},
		}
	}
	return []modelCase{
		{input: "image_id", value: `"` + gallery + `2.0.0"`, shown: gallery + "2.0.0", create: leaves{community: gallery + "2.0.0"}},
		otherKind("sharedGalleryImageId", "/sharedGalleries/g/images/i"),
		otherKind("id", ownGallery),
		otherKind("id", managedImage),
		{input: "kubernetes_version", value: `"v1.32.0"`, field: "image_id", shown: gallery + "1.32.0", outcome: rolls, create: leaves{community: gallery + "1.32.0"}},
		{input: "vm_size", value: `"Standard_D8s_v5"`, shown: "Standard_D8s_v5", create: leaves{"sku.name": "Standard_D8s_v5"}},
		{input: "vm_size", value: `"Basic_A2"`, shown: "Basic_A2", create: leaves{"sku.name": "Basic_A2", "sku.tier": "Basic"}},
		{input: "os_disk_size_gib", value: `256`, shown: "256", create: leaves{storage + "osDisk.diskSizeGB": 256.0}},
		diskType("Premium_ZRS", "Premium_ZRS"),
		diskType("Standard_LRS", "Standard_LRS"),
		diskType("standardssd_lrs", "StandardSSD_LRS"),
		diskType("StandardSSD_ZRS", "StandardSSD_ZRS"),
		{input: "accelerated_networking", value: `false`, shown: "false", create: leaves{azuresim.NIC + "enableAcceleratedNetworking": false}},
		{input: "ip_forwarding", value: `true`, shown: "true", create: leaves{azuresim.NIC + "enableIPForwarding": true}},
		{input: "boot_diagnostics", value: `false`, shown: "false", create: leaves{azuresim.Profile + "diagnosticsProfile.bootDiagnostics.enabled": false}},
		{input: "encryption_at_host", value: `true`, shown: "true", create: leaves{security + "encryptionAtHost": true}},
		{input: "trusted_launch", value: `true`, shown: "true", outcome: rolls, create: leaves{
			security + "securityType": "TrustedLaunch", security + "uefiSettings.secureBootEnabled": true, security + "uefiSettings.vTpmEnabled": true,
		}},
		{input: "spot", value: `true`, shown: "true", outcome: rolls, create: leaves{
			azuresim.Profile + "priority": "Spot", azuresim.Profile + "evictionPolicy": "Delete", azuresim.Profile + "billingProfile.maxPrice": -1.0,
			terminate + "enable": absent, terminate + "notBeforeTimeout": absent,
		}},
		{input: "failure_domains", value: `["2"]`, field: "zones", shown: "[2]", outcome: rolls, create: leaves{"zones": []any{"2"}}},
		{input: "additional_tags", value: `{"team":"data"}`, field: "tags.team", shown: `"data"`, create: leaves{"tags.team": "data"}},
		{input: "captf_tags", value: tags, field: "tags.captf.io_template", shown: `"t"`, create: leaves{"tags.captf.io_template": "t"}},

		{input: "os_disk_ephemeral", value: `"resourcedisk"`, shown: "ResourceDisk", outcome: rolls, create: leaves{
			storage + "osDisk.diffDiskSettings.option": "Local", storage + "osDisk.diffDiskSettings.placement": "ResourceDisk", storage + "osDisk.caching": "ReadOnly",
		}},
		{input: "data_disks", value: `[{"lun":3,"size_gib":64}]`, shown: "LUN 3: 64 GiB Premium_LRS, caching None", outcome: rolls, create: leaves{
			storage + "dataDisks.lun": 3.0, storage + "dataDisks.diskSizeGB": 64.0, storage + "dataDisks.createOption": "Empty",
			storage + "dataDisks.caching": "None", storage + "dataDisks.managedDisk.storageAccountType": "Premium_LRS",
		}},
		{
			input: "disk_encryption_set_id", value: `"` + encryptionSet + `"`, given: `"data_disks":[{"lun":0,"size_gib":1}]`, shown: encryptionSet, outcome: rolls,
			create: leaves{storage + "osDisk.managedDisk.diskEncryptionSet.id": encryptionSet, storage + "dataDisks.managedDisk.diskEncryptionSet.id": encryptionSet},
		},
		{input: "disk_controller_type", value: `"nvme"`, shown: "NVMe", outcome: rolls, create: leaves{storage + "diskControllerType": "NVMe"}},
		{input: "marketplace_image", value: marketplace + `,"image_id":null`, shown: "Pub:Node:stable:latest", outcome: rolls, create: leaves{
			community: absent, storage + "imageReference.publisher": "Pub", storage + "imageReference.offer": "Node",
			storage + "imageReference.sku": "stable", storage + "imageReference.version": "latest",
		}},
		{
			input: "marketplace_image", value: strings.Replace(marketplace, "latest", "{semver}", 1), given: `"image_id":null,"marketplace_image":` + marketplace,
			shown: "Pub:Node:stable:1.31.4", create: leaves{storage + "imageReference.version": "1.31.4"},
		},
		{input: "image_plan", value: paidPlan, shown: "Pub:Node:Stable", outcome: rolls, create: leaves{"plan.name": "Stable", "plan.publisher": "Pub", "plan.product": "Node"}},
		{input: "spot_max_price", value: `"0.00001"`, given: `"spot":true`, shown: "0.00001", create: leaves{azuresim.Profile + "billingProfile.maxPrice": 0.00001}},
		{input: "capacity_reservation_group_id", value: `"` + reservation + `"`, shown: reservation, outcome: rolls, create: leaves{
			azuresim.Profile + "capacityReservation.capacityReservationGroup.id": reservation,
		}},
		{
			input: "subnet_id", value: `"` + ownSubnet + `"`, given: `"subnet_id":"` + networks + `prod/subnets/first"`, shown: ownSubnet,
			create: leaves{azuresim.IPConfig + "subnet.id": ownSubnet},
		},
		{
			input: "subnet_id", value: `"` + networks + `next/subnets/own"`, shown: networks + "next/subnets/own", outcome: waitsForARoll, warned: pool.WarnUnsupportedCombination,
			create: leaves{azuresim.IPConfig + "subnet.id": networks + "next/subnets/own"},
		},
		{
			input: "additional_identity_ids", value: `["` + identity + `extra","` + identity + `EXTRA","` + identity + `demo-worker"]`, shown: identity + "extra",
			create: leaves{identities + identity + "extra": azuresim.Object{}, identityTag: "8f641420"},
		},
		{
			input: "load_balancer_backend_pool_ids", value: `["` + backendPool + `2","` + strings.ToUpper(backendPool) + `2"]`, shown: backendPool + "2",
			given:  `"load_balancer_backend_pool_ids":["` + backendPool + `"]`,
			create: leaves{azuresim.IPConfig + "loadBalancerBackendAddressPools.id": backendPool + "2"},
		},
		{input: "confidential_vm", value: `"vmgueststateonly"`, given: `"disk_encryption_set_id":"` + encryptionSet + `"`, shown: "VMGuestStateOnly", outcome: rolls, create: leaves{
			security + "securityType": "ConfidentialVM", security + "uefiSettings.secureBootEnabled": true, security + "uefiSettings.vTpmEnabled": true,
			osDisk + "securityProfile.securityEncryptionType": "VMGuestStateOnly",
		}},
		{
			input: "confidential_vm", value: `"DiskWithVMGuestState"`, given: `"confidential_vm":"VMGuestStateOnly","disk_encryption_set_id":"` + encryptionSet + `"`,
			shown: "DiskWithVMGuestState", outcome: rolls, create: leaves{
				osDisk + "securityProfile.securityEncryptionType": "DiskWithVMGuestState",
				osDisk + "securityProfile.diskEncryptionSet.id":   encryptionSet, osDisk + "diskEncryptionSet.id": absent,
			},
		},
		{
			input: "data_disks", value: `[{"lun":0,"size_gib":4,"storage_account_type":"ultrassd_lrs","iops":"1200"}]`, given: `"data_disks":[{"lun":0,"size_gib":4}]`,
			shown: "LUN 0: 4 GiB UltraSSD_LRS, caching None, 1200 IOPS", outcome: rolls, create: leaves{
				storage + "dataDisks.managedDisk.storageAccountType": "UltraSSD_LRS", storage + "dataDisks.diskIOPSReadWrite": 1200.0,
				"properties.additionalCapabilities.ultraSSDEnabled": true,
			},
		},
		{
			input: "capacity_reservation_group_id", value: `"` + reservation + `"`, given: `"cluster_failure_domains":[]`, shown: reservation, outcome: rolls,
			create: leaves{azuresim.Profile + "capacityReservation.capacityReservationGroup.id": reservation, "properties.platformFaultDomainCount": 1.0},
		},
		{input: "os_disk_caching", value: `"none"`, shown: "None", outcome: rolls, create: leaves{
			storage + "osDisk.caching": "None",
		}},
		{input: "public_ip", value: `true`, shown: "true", outcome: rolls, create: leaves{
			publicIP + "name": "public", publicIP + "sku.name": "Standard",
			publicIP + "properties.publicIPAddressVersion": "IPv4",
		}},
		{
			input: "public_ip_prefix_id", value: `"` + publicIPPrefix + `"`, given: `"public_ip":true`, shown: publicIPPrefix,
			outcome: rolls,
			create:  leaves{publicIP + "sku.name": absent, publicIP + "properties.publicIPPrefix.id": publicIPPrefix},
		},
		{
			input: "host_group_id", value: `"` + hostGroup + `"`, given: `"cluster_failure_domains":[]`, shown: hostGroup,
			outcome: rolls, create: leaves{"properties.hostGroup.id": hostGroup, "properties.platformFaultDomainCount": 1.0},
		},
		{input: "single_placement_group", value: `true`, shown: "true", outcome: rolls, create: leaves{
			"properties.singlePlacementGroup": true, "properties.platformFaultDomainCount": 5.0,
		}},

		{input: "region", old: "westeurope", value: "northeurope", field: "location", shown: "northeurope", outcome: isRefused, create: leaves{"location": "northeurope"}},
		{
			input: "worker_subnet_id", old: "subnets/workers", value: "subnets/more", shown: networks + "prod/subnets/more",
			create: leaves{azuresim.IPConfig + "subnet.id": networks + "prod/subnets/more"},
		},
		{
			input: "worker_subnet_id", old: "/prod/", value: "/next/", shown: networks + "next/subnets/workers", outcome: waitsForARoll,
			create: leaves{azuresim.IPConfig + "subnet.id": networks + "next/subnets/workers"},
		},
		{
			input: "admin_username", old: `"captf",`, value: `"ops",`, shown: "ops", outcome: waitsForARoll,
			create: leaves{azuresim.Profile + "osProfile.adminUsername": "ops", publicKey + "path": "/home/ops/.ssh/authorized_keys"},
		},
		{input: "admin_ssh_public_key", old: " example", value: " next", shown: nextKey, create: leaves{publicKey + "keyData": nextKey}},
		{
			input: "identity_id", old: `/demo-worker"`, value: `/next"`, shown: identity + "next",
			create: leaves{identities + identity + "demo-worker": absent, identities + identity + "next": azuresim.Object{}},
			update: leaves{
				identities + strings.Replace(identity, "resourceGroups", "resourcegroups", 1) + "demo-worker": nil,
				identities + identity + "next": azuresim.Object{},
			},
		},
		{input: "network_security_group_id", old: "/demo-worker-nsg", value: "/next-nsg", shown: nextNSG, create: leaves{azuresim.NIC + "networkSecurityGroup.id": nextNSG}},
		{input: "application_security_group_id", old: "/demo-worker-asg", value: "/next-asg", shown: nextASG, create: leaves{azuresim.IPConfig + "applicationSecurityGroups.id": nextASG}},
	}
}

func (c modelCase) inputs(t *testing.T) pool.Inputs {
	if c.old != "" {
		return withExports(inputs(t, `{}`), c.old, c.value)
	}
	return inputs(t, "{"+strings.TrimPrefix(c.given+`,"`+c.input+`":`+c.value, ",")+"}")
}

func (c modelCase) sample(t *testing.T) pool.Inputs { return inputs(t, "{"+c.given+"}") }

func forEachModelCase(t *testing.T, test func(t *testing.T, c modelCase)) {
	for _, c := range modelCases() {
		c.field = cmp.Or(c.field, c.input)
		t.Run(c.input, func(t *testing.T) { test(t, c) })
	}
}

// leavesOf flattens a body. A list of one object adds nothing to the path.
func leavesOf(body azuresim.Object) leaves {
	all := leaves{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if list, ok := value.([]any); ok && len(list) == 1 {
			if object, ok := list[0].(azuresim.Object); ok {
				value = object
			}
		}
		object, _ := value.(azuresim.Object)
		if len(object) == 0 {
			all[path] = value
		}
		for key, inner := range object {
			walk(strings.TrimPrefix(path+"."+key, "."), inner)
		}
	}
	walk("", body)
	return all
}

// changedFrom returns the leaves of l that differ from those of base.
func (l leaves) changedFrom(base leaves) leaves {
	changed := maps.Clone(l)
	for path, was := range base {
		if is, has := l[path]; !has {
			changed[path] = absent
		} else if reflect.DeepEqual(is, was) {
			delete(changed, path)
		}
	}
	return changed
}

func TestEachInputInTheCreateBody(t *testing.T) {
	create := func(t *testing.T, in pool.Inputs) (leaves, pool.Step) {
		plan := apply(t, in, pool.Observed{}, pool.State{})
		body, step := leavesOf(bodyOf(t, plan, pool.CreateScaleSet)), stepOf(t, plan, pool.CreateScaleSet)
		const prefix = azuresim.Profile + "osProfile.computerNamePrefix"
		if body[prefix] != step.Name {
			t.Errorf("the hosts of %s are named %v", step.Name, body[prefix])
		}
		delete(body, prefix)
		delete(body, azuresim.Profile+"osProfile.customData")
		return body, step
	}
	forEachModelCase(t, func(t *testing.T, c modelCase) {
		sample, _ := create(t, c.sample(t))
		body, step := create(t, c.inputs(t))
		if got := body.changedFrom(sample); !reflect.DeepEqual(got, c.create) {
			t.Errorf("the body changes in %v, want %v", got, c.create)
		}
		if !slices.Contains(step.Changes, pool.FieldChange{Field: c.field, To: c.shown}) {
			t.Errorf("%s = %s is not among %v", c.field, c.shown, step.Changes)
		}
	})
}

func TestEachInputOnARunningPool(t *testing.T) {
	forEachModelCase(t, func(t *testing.T, c modelCase) {
		g := running(t, c.sample(t))
		plan, err := pool.PlanApply(c.inputs(t), g.seen(), g.state)
		if c.outcome == isRefused {
			fixture.WantError(t, c.input, err, c.input+": has changed")
			return
		}
		fixture.Check(t, err)
		switch c.outcome {
		case rolls:
			if calls(plan) != "CreateScaleSet" || stepOf(t, plan, pool.CreateScaleSet).Name == g.scaleSet().Name {
				t.Errorf("no roll: %v", plan.Steps)
			}
		case waitsForARoll:
			if calls(plan) != "" || codes(plan.Warnings) != strings.TrimSpace(string(c.warned+" "+pool.WarnNeedsRoll)) ||
				!strings.HasPrefix(plan.Warnings[len(plan.Warnings)-1].Message, c.field+":") {
				t.Errorf("steps %v, warnings %v", plan.Steps, plan.Warnings)
			}
		default:
			if c.update == nil {
				c.update = c.create
			}
			checkUpdate(t, plan, c.field, c.update)
			if changes := stepOf(t, plan, pool.UpdateScaleSet).Changes; changes[0].To != c.shown {
				t.Errorf("changes = %v, want one to %s", changes, c.shown)
			}
		}
	})
}

// The way back matters because a create body may leave out a default that an update has to send.
func TestEachUpdateCanBeUndone(t *testing.T) {
	forEachModelCase(t, func(t *testing.T, c modelCase) {
		if c.outcome != updatesInPlace {
			return
		}
		sample := c.sample(t)
		original := leavesOf(bodyOf(t, apply(t, sample, pool.Observed{}, pool.State{}), pool.CreateScaleSet))
		want := leaves{}
		for path, set := range c.create {
			if value, has := original[path]; has {
				want[path] = value
			} else if isOn, _ := set.(bool); isOn {
				want[path] = false // a create may leave out a flag that is off, but an update must send it
			} else if strings.HasPrefix(path, "tags.") {
				want[path] = absent // the tags are replaced whole
			} else {
				want[strings.Replace(path, "resourceGroups", "resourcegroups", 1)] = nil
			}
		}
		checkUpdate(t, running(t, c.inputs(t)).plan(sample), c.field, want)
	})
}

// checkUpdate wants an update that changes the one field, with the leaves in its body.
// identityTag records the additional identities, so that they can be removed after the State is lost.
const identityTag = "tags.captf.io_additional-identities"

func checkUpdate(t *testing.T, plan pool.Plan, field string, want leaves) {
	t.Helper()
	var fields []string
	for _, change := range stepOf(t, plan, pool.UpdateScaleSet).Changes {
		fields = append(fields, change.Field)
	}
	expected := []string{field}
	if _, hasTag := want[identityTag]; hasTag {
		expected = append(expected, identityTag)
	}
	expect(t, fields, expected)
	body := leavesOf(bodyOf(t, plan, pool.UpdateScaleSet))
	for path, value := range want {
		got, has := body[path]
		if !has {
			got = absent
		}
		if !reflect.DeepEqual(got, value) {
			t.Errorf("%s = %v, want %v", path, got, value)
		}
	}
}

func TestEachInputIsSilentOnItsOwnReadBack(t *testing.T) {
	forEachModelCase(t, func(t *testing.T, c modelCase) {
		in := c.inputs(t)
		g := running(t, in)
		for i, respelling := range [][]string{nil, nil, {"resourceGroups", "RESOURCEGROUPS", "Standard_", "standard_", "_ZRS", "_zrs", `"Spot"`, `"spot"`}} {
			g.OddCase = i == 0
			plan := g.plan(in, respelling...)
			if got := codes(plan.Warnings); !plan.Settled || strings.Contains(got, string(pool.WarnNeedsRoll)) || strings.Contains(got, string(pool.WarnUpdateMayBeRefused)) {
				t.Errorf("with %q: steps %v, warnings %v", respelling, plan.Steps, plan.Warnings)
			}
		}
	})
}

// A new variable that reaches the model fails here until it has a case, or a Property in its row.
func TestTheModelCasesAreComplete(t *testing.T) {
	covered := map[string]bool{"capacity": true, "custom_data": true}
	covered["ipv6"], covered["cluster_autoscaler_tags"], covered["extensions"], covered["raw_bootstrap"] = true, true, true, true // these have tests of their own
	// network_test.go covers these two.
	covered["secondary_ip_count"], covered["additional_subnet_ids"] = true, true
	for _, row := range input.Properties {
		covered[row.Name] = true
	}
	for _, c := range modelCases() {
		covered[c.input], covered[c.field] = true, true
	}
	create := func(in pool.Inputs) pool.Step {
		return stepOf(t, apply(t, in, pool.Observed{}, pool.State{}), pool.CreateScaleSet)
	}
	sample := create(inputs(t, `{}`))
	for _, change := range sample.Changes {
		if !covered[change.Field] && !strings.HasPrefix(change.Field, "tags.") {
			t.Errorf("the model's field %s has no case", change.Field)
		}
	}
	modelOf := func(step pool.Step) leaves {
		body, err := step.RequestJSON()
		fixture.Check(t, err)
		all := leavesOf(fixture.Decode[azuresim.Object](t, body))
		delete(all, azuresim.Profile+"osProfile.customData")
		delete(all, azuresim.Profile+"osProfile.computerNamePrefix")
		return all
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[pool.Variables]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if covered[name] || field.Name == "NoUpgradeOnModelLimit" {
			continue
		}
		edited := inputs(t, string(fixture.Encode(t, map[string]json.RawMessage{name: []byte(edits(t)[lifecycle.Input(name)].value)})))
		if _, err := edited.Validate(); err != nil || len(modelOf(create(edited)).changedFrom(modelOf(sample))) > 0 {
			t.Errorf("%s has no case, and it reaches the model or cannot be set alone: %v", name, err)
		}
	}
}
