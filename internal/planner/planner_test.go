package planner

import (
	"strconv"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// desiredPool is a pool of two in the scale set "new".
func desiredPool(t *testing.T, scaling fleet.Scaling) Desired {
	data, err := bootstrap.Build(bootstrap.Config{Payload: bootstrap.NewPayload([]byte("#cloud-config\n")), Format: bootstrap.CloudConfig})
	fixture.Check(t, err)
	d := Desired{CustomData: data, Sizing: fleet.Sizing{Replicas: 2}, Scaling: scaling, Profile: autoscale.Pinned(2)}
	d.Exports.Region, d.Spec.Name, d.Spec.Location = "westeurope", "new", "westeurope"
	d.Inputs = func() string { return "inputs" }
	d.MaskedDigest = func() string { return "masked" }
	return d
}

// list returns a group with the desired model under each name, and so many running instances.
func list(t *testing.T, d Desired, sizes map[string]int) observe.Pool {
	var lists observe.Lists
	scope := observe.Scope{SubscriptionID: "3b9d5c1e-7a42-4f08-9c6d-1e2f3a4b5c6d", ResourceGroup: "group", Desired: "new", Owner: naming.Owner{Name: "pool"}}
	scope.UniqueIDs = map[string]string{}
	lists.SetTime(1772366400)
	lists.AssumeCurrent()
	for name, n := range sizes {
		set := d.Spec.Create(n, "")
		set.Name, set.Properties.ProvisioningState = &name, new("Succeeded")
		lists.AddScaleSets([]*armcompute.VirtualMachineScaleSet{&set}, "")
		vms := make([]*armcompute.VirtualMachineScaleSetVM, n)
		for id := range vms {
			vms[id] = &armcompute.VirtualMachineScaleSetVM{InstanceID: new(strconv.Itoa(id)), Properties: &armcompute.VirtualMachineScaleSetVMProperties{
				InstanceView: &armcompute.VirtualMachineScaleSetVMInstanceView{Statuses: []*armcompute.InstanceViewStatus{{Code: new("PowerState/running")}}},
			}}
		}
		lists.AddInstances(name, vms, "")
		scope.UniqueIDs[name] = ""
	}
	listed, err := lists.Resources(scope, func(string) bool { return false })
	fixture.Check(t, err)
	fixture.Check(t, listed.AddInstances())
	return listed
}

func TestPhases(t *testing.T) {
	type sizes = map[string]int
	for _, c := range []struct {
		why     string
		scaling fleet.Scaling
		listed  sizes
		// stored has more keys of the state. DATA stands for the current custom data.
		stored, want string
	}{
		{"a new pool", fleet.BySetting, nil, ``, "CreateScaleSet new, WaitingForScaleSet"},
		{"the data comes before the setting", fleet.BySetting, sizes{"new": 1}, ``, "UpdateScaleSet new, PutAutoscale new-autoscale, WaitingForAutoscale"},
		{"also after it failed, since the setting adds instances", fleet.BySetting, sizes{"new": 1}, `,"attempts":[{"work":"custom_data","failures":1}]`,
			"UpdateScaleSet new, PutAutoscale new-autoscale, WaitingForAutoscale"},
		{"a setting that adds none does not wait", fleet.BySetting, sizes{"new": 2}, `,"attempts":[{"work":"custom_data","failures":1}]`,
			"PutAutoscale new-autoscale, UpdateScaleSet new, "},
		{"a resize carries the data", fleet.Directly, sizes{"new": 1}, ``, "UpdateScaleSet new, WaitingForScaleSet"},
		{"a pool that matches", fleet.Directly, sizes{"new": 2}, `,"scale_sets":{"new":{DATA}}`, ""},
		{"a scale-in", fleet.Directly, sizes{"new": 3}, `,"scale_sets":{"new":{DATA}}`, "Drain new, DeleteInstances new, WaitingForDeletion"},
		{"the setting comes before a roll's removals", fleet.BySetting, sizes{"new": 2, "old": 2}, `,"scale_sets":{"new":{DATA}}`,
			"PutAutoscale new-autoscale, Drain old, DeleteScaleSet old, WaitingForDeletion"},
		{"and gives way to a revert's", fleet.BySetting, sizes{"new": 3}, `,"scale_sets":{"new":{DATA,"victims":{"0":""}}}`, "Drain new, DeleteInstances new, WaitingForDeletion"},
		{"lists in doubt let only the data through", fleet.Directly, sizes{"new": 3}, `,"scale_sets":{"old":{}}`, "UpdateScaleSet new, WaitingForList"},
		{"a scale set is missing until the timeout", fleet.Directly, sizes{"new": 3},
			`,"scale_sets":{"new":{DATA},"old":{"missing_since":1772366221}}`, "WaitingForList"},
		{"a 404 after the timeout confirms its deletion", fleet.Directly, sizes{"new": 3},
			`,"scale_sets":{"new":{DATA},"old":{"missing_since":1772366220}}`,
			"Drain new, DeleteInstances new, WaitingForDeletion"},
	} {
		d := desiredPool(t, c.scaling)
		keys := strings.ReplaceAll(c.stored, "DATA", `"custom_data":"`+d.CustomData.Digest()+`"`)
		migrated, err := state.Canonical([]byte(`{"version":1` + keys + `}`))
		fixture.Check(t, err)
		stored := state.Open(migrated, naming.Owner{})
		plan, err := Apply(d, listsync.Observation{Observed: list(t, d, c.listed), Stored: stored})
		fixture.Check(t, err)
		var got []string
		for _, step := range plan.Steps {
			if step.Kind != SaveState {
				got = append(got, string(step.Kind)+" "+step.Name)
			}
		}
		if text := strings.Join(append(got, string(plan.Waiting.Code)), ", "); text != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.why, text, c.want)
		}
	}
}
