package pool_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

type vector struct {
	Name     string
	Set      json.RawMessage
	Want     azuresim.Object
	Field    string
	ScaleSet struct {
		Name      string
		Capacity  int
		Instances []map[string]string
	} `json:"scale_set"`
}

// eachVector fails if the file has fewer cases than were released. Adding one needs no new count.
func eachVector(t *testing.T, file string, released int, test func(*testing.T, vector)) {
	lines := slices.Collect(bytes.Lines(fixture.Read(t, "vectors/"+file)))
	if len(lines) < released {
		t.Fatalf("%s has %d cases, and had %d", file, len(lines), released)
	}
	for _, line := range lines {
		v := fixture.Decode[vector](t, line)
		t.Run(v.Name, func(t *testing.T) { test(t, v) })
	}
}

// TestDesiredVectors reads each result from the simulated Azure and a booted scratch root.
func TestDesiredVectors(t *testing.T) {
	eachVector(t, "desired.jsonl", 52, func(t *testing.T, v vector) {
		in := inputs(t, string(v.Set))
		g := running(t, in)
		set, setting := g.scaleSet(), g.Settings()[0]
		at := func(path string) any { return azuresim.At[any](set.Model, path) }
		number := func(key string) int {
			n, err := strconv.Atoi(azuresim.At[string](setting.Model, "properties.profiles.capacity."+key))
			fixture.Check(t, err)
			return n
		}
		autoscale := azuresim.Object{"minimum": number("minimum"), "maximum": number("maximum"), "default": number("default"), "scale_in_cpu_percent": nil, "scale_out_cpu_percent": nil}
		for _, item := range setting.Rules() {
			rule, _ := item.(azuresim.Object)
			key := map[string]string{"Increase": "scale_out_cpu_percent", "Decrease": "scale_in_cpu_percent"}[azuresim.At[string](rule, "scaleAction.direction")]
			autoscale[key] = azuresim.At[float64](rule, "metricTrigger.threshold")
		}
		got := azuresim.Object{
			"scale_set_name": set.Name, "autoscale_setting_name": setting.Name, "autoscale": autoscale, "capacity": set.Capacity,
			"location": at("location"), "zones": append([]any{}, azuresim.At[[]any](set.Model, "zones")...), "tags": set.Tags(), "vm_size": at("sku.name"),
			"spot":                   at(azuresim.Profile+"priority") == "Spot",
			"os_disk_size_gib":       at(azuresim.Profile + "storageProfile.osDisk.diskSizeGB"),
			"accelerated_networking": at(azuresim.NIC + "enableAcceleratedNetworking"),
			"dropped_node_labels":    refresh(t, in, g.seen(), g.state).DroppedNodeLabels,
		}
		for _, id := range azuresim.At[azuresim.Object](set.Model, azuresim.Profile+"storageProfile.imageReference") {
			got["image_id"] = id
		}

		customData, err := base64.StdEncoding.DecodeString(set.CustomData)
		fixture.Check(t, err)
		if in.BootstrapFormat == bootstrap.Ignition {
			// The payload goes in unchanged, so azure.json shows only in a wrapper.
			if !bootstrap.NewPayload(customData).Equal(in.BootstrapData) {
				t.Errorf("the custom data is %s", customData)
			}
			in.Variables.ExtendIgnition = true
			wrapper, err := base64.StdEncoding.DecodeString(running(t, in).scaleSet().CustomData)
			fixture.Check(t, err)
			source := azuresim.At[string](fixture.Decode[azuresim.Object](t, wrapper), "storage.files.contents.source")
			got["azure_json"], got["node_labels_flag"] = json.RawMessage(nodetest.DataURL(t, source)), ""
		} else {
			node := nodetest.NewNode(t, t.TempDir(), []string{"sh"}, nil)
			files := node.Boot([]byte(nodetest.Parts(t, customData)[0].Body))
			flag := regexp.MustCompile(`--node-labels=([^"]*)|$`).FindStringSubmatch(node.ResolveExtraArgs(nil))[1]
			got["azure_json"], got["node_labels_flag"] = json.RawMessage(files[nodetest.AzureJSONFile]), flag
		}
		if diff := cmp.Diff(v.Want, fixture.Object(t, got)) + cmp.Diff(set.Tags(), setting.Tags()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestRefreshVectors(t *testing.T) {
	eachVector(t, "refresh.jsonl", 19, func(t *testing.T, v vector) {
		var vms, nics []string
		for _, i := range v.ScaleSet.Instances {
			vms = append(vms, fmt.Sprintf(`{"instanceId":%q,"zones":[%q],"properties":{"osProfile":{"computerName":%q},"instanceView":{"statuses":[{"code":"PowerState/%s"}]}}}`,
				i["instance_id"], i["zone"], i["computer_name"], i["power_state"]))
			nics = append(nics, nic(v.ScaleSet.Name, i["instance_id"], "", `{"privateIPAddress":"`+i["private_ip_address"]+`"}`))
		}
		seen := bare(t, v.ScaleSet.Name, v.ScaleSet.Capacity, "["+strings.Join(vms, ",")+"]")
		_, err := seen.AddNetworkInterfacesJSON([]byte("[" + strings.Join(nics, ",") + "]"))
		fixture.Check(t, err)

		got := fixture.Object(t, refresh(t, inputs(t, string(v.Set)), seen, pool.State{}))
		delete(azuresim.At[azuresim.Object](got, "health"), "message")
		for key, want := range v.Want {
			if diff := cmp.Diff(want, got[key]); diff != "" {
				t.Errorf("%s: %s", key, diff)
			}
		}
	})
}

// nic takes members for the NIC's properties, each with its comma, and each IP configuration's properties.
func nic(scaleSet, instanceID, members string, ipConfigurations ...string) string {
	return fmt.Sprintf(`{"properties":{%s"virtualMachine":{"id":"/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/%s/virtualMachines/%s"},`+
		`"ipConfigurations":[{"properties":%s}]}}`, members, scaleSet, instanceID, strings.Join(ipConfigurations, `},{"properties":`))
}

func TestRefusedVectors(t *testing.T) {
	eachVector(t, "refused.jsonl", 33, func(t *testing.T, v vector) {
		var plan pool.Plan
		in, err := pool.ParseInputs(fixture.Inputs(t, string(v.Set)))
		if err == nil {
			plan, err = pool.PlanApply(in, pool.Observed{}, pool.State{})
		}
		faults := pool.Faults(err)
		if len(faults) != 1 || strings.Split(faults[0].Field, ".")[0] != v.Field || !strings.Contains(err.Error(), v.Field) || len(plan.Steps) > 0 {
			t.Errorf("want one fault, in %s, and got: %v", v.Field, err)
		}
	})
}
