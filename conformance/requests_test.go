package conformance

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

const ownProviders = "/subscriptions/" + fixture.Subscription + "/resourceGroups/" + fixture.Group + "/providers/"

// writtenEdits are for the inputs whose row has no sample, or whose value needs others.
var writtenEdits = []string{
	`{"replicas":1}`, `{"replicas":4}`, `{"failure_domains":["1","2"]}`, `{"cluster_failure_domains":[]}`, `{"kubernetes_version":"v1.32.0"}`,
	`{"bootstrap_data":"I2Nsb3VkLWNvbmZpZwo="}`, `{"node_labels":{"a":"b"}}`, `{"additional_tags":{"a":"b"}}`,
	`{"autoscaling":{"enabled":true,"min":1,"max":5},"autoscaling_scale_in_cpu_percent":10,"autoscaling_scale_out_cpu_percent":90}`,
	`{"autoscaling":{"enabled":true,"min":1,"max":5},"autoscaler":"external","cluster_autoscaler_tags":true}`,
	`{"roll_max_surge":1,"roll_max_unavailable":1}`, `{"roll_on_change":["vm_size"]}`, `{"spot":true,"spot_max_price":0.05}`,
	`{"image_id":"/sharedGalleries/g/images/i","marketplace_image":null}`,
	`{"image_id":"` + ownProviders + `Microsoft.Compute/images/i","marketplace_image":null}`,
	`{"image_id":null,"marketplace_image":{"publisher":"p","offer":"o","sku":"s","version":"1.0.0"}}`,
	`{"image_id":null,"marketplace_image":{"publisher":"p","offer":"o","sku":"s","version":"latest"}}`,
	`{"maintenance_windows":[{"days":["Sat"],"start":"22:00","hours":6}]}`, `{"max_concurrent_drains":1}`,
	`{"image_plan":{"name":"n","publisher":"p","product":"o"}}`,
	`{"data_disks":[{"lun":0,"size_gib":8,"caching":"ReadOnly"},{"lun":1,"size_gib":8,"storage_account_type":"PremiumV2_LRS"}]}`,
	`{"data_disks":[{"lun":0,"size_gib":8,"storage_account_type":"UltraSSD_LRS","iops":1200,"mbps":50}]}`,
	`{"additional_identity_ids":["` + ownProviders + `Microsoft.ManagedIdentity/userAssignedIdentities/extra"]}`,
	`{"load_balancer_backend_pool_ids":["` + ownProviders + `Microsoft.Network/loadBalancers/l/backendAddressPools/p"]}`,
	`{"public_ip":true,"public_ip_prefix_id":"` + ownProviders + `Microsoft.Network/publicIPPrefixes/p"}`,
	`{"failure_domains":["1"],"host_group_id":"` + ownProviders + `Microsoft.Compute/hostGroups/h"}`,
	`{"additional_subnet_ids":["/subscriptions/` + fixture.Subscription +
		`/resourceGroups/shared-net/providers/Microsoft.Network/virtualNetworks/prod/subnets/storage"]}`,
	`{"extensions":[{"name":"a","publisher":"p","type":"t","version":"1.0"}]}`,
	`{"extensions":[{"name":"b","publisher":"p","type":"t","version":"1.0","settings":{"any":[1]},` +
		`"protected_settings_secret_url":"https://k.vault.azure.net/secrets/s/1",` +
		`"key_vault_id":"` + ownProviders + `Microsoft.KeyVault/vaults/k"}]}`,
}

// allEdits has a value for every variable, and each of its choices.
func allEdits(t *testing.T) (edits []azuresim.Object) {
	for _, text := range writtenEdits {
		edits = append(edits, fixture.Decode[azuresim.Object](t, []byte(text)))
	}
	edits = append(edits, azuresim.Object{"external_cluster_exports": fixture.Decode[azuresim.Object](t, fixture.Inputs(t, `{}`))["captf_cluster_outputs"]})
	for _, row := range input.Variables {
		for _, choice := range row.Form.Spellings {
			edits = append(edits, azuresim.Object{row.Name: choice})
		}
		if sample := fixture.Sample(t, row); sample != nil {
			edits = append(edits, azuresim.Object{row.Name: sample})
		}
		if !slices.ContainsFunc(edits, func(edit azuresim.Object) bool { return edit[row.Name] != nil }) {
			t.Fatalf("%s needs a Sample in its row, or a line in writtenEdits", row.Name)
		}
	}
	return edits
}

// edited returns the document after some edits and removals. It leaves out each that would make the inputs invalid.
func edited(t *rapid.T, document azuresim.Object, edits []azuresim.Object) (azuresim.Object, pool.Inputs) {
	parse := func(document azuresim.Object) (pool.Inputs, error) {
		return pool.ParseInputs(fixture.Inputs(t, string(fixture.Encode(t, document))))
	}
	for _, edit := range rapid.Permutation(edits).Draw(t, "edits")[:rapid.IntRange(1, len(edits)/2).Draw(t, "count")] {
		next, isSet := maps.Clone(document), false
		for name := range edit {
			isSet = isSet || document[name] != nil
			delete(next, name)
		}
		if !isSet || rapid.Bool().Draw(t, "replace") {
			maps.Copy(next, edit)
		}
		in, err := parse(next)
		if _, invalid := in.Validate(); err == nil && invalid == nil {
			document = next
		}
	}
	in, err := parse(document)
	fixture.Check(t, err)
	return document, in
}

// changesInPlace leaves out the edits that start a roll, so that the rest lead to updates.
func changesInPlace(edits []azuresim.Object) []azuresim.Object {
	return slices.DeleteFunc(slices.Clone(edits), func(edit azuresim.Object) bool {
		return slices.ContainsFunc(input.All(), func(row input.Row) bool { return edit[row.Name] != nil && row.Effect == input.InName })
	})
}

func TestRequestsFollowTheSpecification(t *testing.T) {
	spec, edits, counts := readSpecification(t), allEdits(t), map[string]int{}
	proptest.Check(t, func(t *rapid.T) {
		cloud := azuresim.New(fixture.Subscription, fixture.Group)
		var writes []azuresim.Call
		cloud.After = func(call azuresim.Call) int {
			if call.Method != http.MethodGet && call.Method != http.MethodDelete {
				writes = append(writes, call)
			}
			return 0
		}
		d, err := driver.New(cloud.Credential(), &driver.Options{Client: cloud.ClientOptions(), Now: cloud.Now, NoSizes: true, NoAddresses: true})
		fixture.Check(t, err)
		document, req, cluster := azuresim.Object{}, driver.Request{}, &readyCluster{}
		for _, choices := range [][]azuresim.Object{edits, changesInPlace(edits), changesInPlace(edits), edits} {
			document, req.Inputs = edited(t, document, choices)
			for range 5 {
				result, _ := d.Reconcile(t.Context(), req, cluster) // a request that Azure refuses must be well formed too
				req.State, cluster.nodes = result.State, nil
				for _, id := range result.Status.ProviderIDList {
					cluster.nodes = append(cluster.nodes, pool.Node{ID: id, Ready: true, Since: cloud.Now()})
				}
				cloud.Tick()
				cloud.Tick()
			}
		}
		for _, call := range writes {
			kind := strings.TrimSpace(call.Method + " " + call.Resource + " " + call.Action)
			if counts[kind]++; spec[kind] == nil {
				t.Fatalf("%s has no schema", kind)
			}
			if err := spec.validate(kind, fixture.Encode(t, call.Body)); err != nil {
				t.Fatalf("%s: %v", kind, err)
			}
		}
	})

	// These pools are too young for an upgrade, whose body depends on no variable.
	body, err := pool.Step{Kind: pool.UpgradeInstances, InstanceIDs: []string{"0"}}.RequestJSON()
	fixture.Check(t, err)
	fixture.Check(t, spec.validate("POST scaleSets manualupgrade", body))
	counts["POST scaleSets manualupgrade"]++
	if t.Log(counts); len(counts) != len(spec) {
		t.Errorf("some kinds of request were never sent: %v", counts)
	}
}

func TestTheSpecificationCanRefuse(t *testing.T) {
	spec := readSpecification(t)
	profile := func(members string) string {
		return `{"location":"l","properties":{"virtualMachineProfile":{` + members + `}}}`
	}
	for _, c := range []struct{ kind, body, fault string }{
		{"PUT scaleSets", profile(`"osProfile":{"allowExtensionOperations":true}`), ""},
		{"PUT scaleSets", `{"location":"l","zone":"1"}`, "/zone"},
		{"PUT scaleSets", profile(`"storageProfile":{"dataDisks":[{"lun":0,"createOption":"Empty","iops":1}]}`), "/dataDisks/0/iops"},
		{"PUT scaleSets", `{"location":"l","etag":"1"}`, "/etag"},
		{"PUT scaleSets", profile(`"storageProfile":{"imageReference":{"exactVersion":"1"}}`), "/exactVersion"},
		{"PUT scaleSets", `{}`, "missing property 'location'"},
		{"PUT scaleSets", `{"location":"l","sku":{"capacity":"1"}}`, "want integer"},
		{"PUT scaleSets", profile(`"priority":"Cheap"`), "must be one of"},
		{"PUT scaleSets", profile(`"storageProfile":{"imageReference":{"id":null}}`), "want string"},
		{"PATCH scaleSets", `{"properties":{"virtualMachineProfile":{"storageProfile":{"imageReference":{"id":null}}}}}`, ""},
		{"PATCH scaleSets", `{"properties":{"virtualMachineProfile":{"osProfile":{"allowExtensionOperations":true}}}}`, "/allowExtensionOperations"},
		{"POST scaleSets delete", `{}`, "missing property 'instanceIds'"},
		{"PUT settings", `{"location":"l","properties":{"profiles":[{"name":"n","rules":[]}]}}`, "missing property 'capacity'"},
	} {
		fixture.WantError(t, c.body, spec.validate(c.kind, []byte(c.body)), slices.DeleteFunc([]string{c.fault}, func(s string) bool { return s == "" })...)
	}
}
