package pool_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// TestRecordedResponses reads real answers. Their scale sets are given this
// pool's owner tags, and one instance a view that was recorded on its own.
func TestRecordedResponses(t *testing.T) {
	in := withExports(inputs(t, `{}`), "westeurope", "eastus2")
	const name = "vmssed8453136b26b0"
	vms := fixture.Decode[azuresim.Object](t, fixture.Recorded(t, "vmss_vm_list.json"))
	azuresim.At[azuresim.Object](vms, "value.properties")["instanceView"] = fixture.Decode[azuresim.Object](t, fixture.Recorded(t, "vmss_vm_instanceview.json"))
	sets := fixture.Encode(t, azuresim.Object{"value": []any{fixture.RecordedScaleSet(t)}})
	settings := fmt.Appendf(nil, `{"value":[%s]}`, fixture.Recorded(t, "autoscale_get_pinned.json"))

	raw, decoded := newObserved(t, startTime), newObserved(t, startTime)
	check := func(_ string, err error) { fixture.Check(t, err) }
	for _, page := range [][]byte{fixture.Recorded(t, "vmss_list_etag_windows.json"), sets} {
		check(raw.AddScaleSetsJSON(page))
		decoded.AddScaleSets(fixture.Decode[scaleSetPage](t, page))
	}
	check(raw.AddAutoscaleSettingsJSON(settings))
	decoded.AddAutoscaleSettings(fixture.Decode[settingPage](t, settings))
	check(raw.AddInstancesJSON(name, fixture.Encode(t, vms)))
	decoded.AddInstances(name, fixture.Decode[instancePage](t, fixture.Encode(t, vms)))

	for _, seen := range []pool.Observed{raw, decoded} {
		check(seen.AddNetworkInterfacesJSON(fixture.Recorded(t, "vmss_nic_list.json")))
		var got []string
		for _, i := range refresh(t, in, seen, pool.State{}).Instances {
			got = append(got, fmt.Sprint(i.InstanceID, " ", i.State, " ", i.Addresses))
		}
		if diff := cmp.Diff([]string{
			"2 running [{InternalIP 172.16.1.6} {Hostname vmss-vm15281000002}]",
			"3 pending [{InternalIP 172.16.1.7} {Hostname vmss-vm15281000003}]",
			"5 pending [{InternalIP 172.16.1.9} {Hostname vmss-vm15281000005}]",
		}, got); diff != "" {
			t.Error(diff)
		}
		destroy, err := pool.PlanDestroy(in, seen, pool.State{})
		if plan := apply(t, in, seen, pool.State{}); calls(plan) != "CreateScaleSet" || plan.Roll.Peak != 6 || calls(destroy) != "DeleteScaleSet" || err != nil {
			t.Errorf("apply %v, destroy %v, %v", plan, destroy, err)
		}
	}

	// Under the wanted name, its load balancer pools survive a diff of everything.
	renamed := fixture.RecordedScaleSet(t)
	renamed["name"] = fixture.ScaleSet
	seen := newObserved(t, startTime)
	_, errSets := seen.AddScaleSetsJSON(fixture.Encode(t, []any{renamed}))
	_, errInstances := seen.AddInstancesJSON(fixture.ScaleSet, []byte(`[]`))
	fixture.Check(t, errors.Join(errSets, errInstances))
	const pools = azuresim.IPConfig + "loadBalancerBackendAddressPools"
	if got := azuresim.IDs(bodyOf(t, apply(t, in, seen, pool.State{}), pool.UpdateScaleSet), pools); len(got) != 2 || !cmp.Equal(azuresim.IDs(renamed, pools), got) {
		t.Errorf("the pools became %q", got)
	}

	setting := fixture.Decode[settingPage](t, settings).Value[0]
	if diffs := (autoscale.Setting{TargetID: ptr.Value(setting.Properties.TargetResourceURI), Profile: autoscale.Pinned(2)}).Diff(setting); len(diffs) > 0 {
		t.Errorf("the recorded setting differs in %v", diffs)
	}
}
