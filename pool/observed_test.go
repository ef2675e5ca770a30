package pool_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

type (
	scaleSetPage = armcompute.VirtualMachineScaleSetsClientListResponse
	instancePage = armcompute.VirtualMachineScaleSetVMsClientListResponse
	settingPage  = armmonitor.AutoscaleSettingsClientListByResourceGroupResponse
)

func TestIncompleteObservationsGiveNoOutputs(t *testing.T) {
	in := inputs(t, `{}`)
	const set, more = `[{"name":"` + fixture.ScaleSet + `"}]`, `{"value":[],"nextLink":"https://next.invalid"}`
	for _, c := range []struct{ why, scaleSets, settings, instances, want string }{
		{"instances not fetched", set, `[]`, "", "was omitted"},
		{"a page of instances short", set, `[]`, more, "next link"},
		{"a page of scale sets short", more, `[]`, "", "next link"},
		{"a page of settings short", set, more, `[]`, "next link"},
		{"an instance with no ID", set, `[]`, `[{"instanceId":"1"},{}]`, "no provider ID"},
	} {
		seen := newObserved(t, startTime)
		_, errSets := seen.AddScaleSetsJSON([]byte(c.scaleSets))
		_, errSettings := seen.AddAutoscaleSettingsJSON([]byte(c.settings))
		fixture.Check(t, errors.Join(errSets, errSettings))
		if c.instances != "" {
			_, err := seen.AddInstancesJSON(fixture.ScaleSet, []byte(c.instances))
			fixture.Check(t, err)
		}
		out, err := pool.Refresh(in, seen, pool.State{})
		_, errPlan := pool.PlanApply(in, seen, pool.State{})
		if fixture.WantError(t, c.why, err, c.want); !errors.Is(err, pool.ErrObserved) || !errors.Is(errPlan, pool.ErrObserved) || out.ProviderIDList != nil {
			t.Errorf("%s: %v, %v, %v", c.why, out, err, errPlan)
		}
	}
}

func TestABadPageAddsNothing(t *testing.T) {
	for _, page := range []string{``, `null`, `{}`, `{"value":null}`, `{"error":{"code":"Throttled"}}`, `{"value":[{"instanceId":"1"},`, `[{"name":1}]`, `<html>`} {
		var seen pool.Observed
		_, errInstances := seen.AddInstancesJSON(fixture.ScaleSet, []byte(page))
		_, errSets := seen.AddScaleSetsJSON([]byte(page))
		if !errors.Is(errInstances, pool.ErrObserved) || !errors.Is(errSets, pool.ErrObserved) || !reflect.DeepEqual(seen, pool.Observed{}) {
			t.Errorf("%q: %v, %v", page, errInstances, errSets)
		}
	}
}

func TestACopyIsIndependent(t *testing.T) {
	first := bare(t, fixture.ScaleSet, 1, `[]`)
	for range 2 { // so that its slices have room to spare
		first.AddInstances(fixture.ScaleSet, instancePage{})
	}
	second := first
	_, errFirst := first.AddInstancesJSON(fixture.ScaleSet, []byte(`[{"instanceId":"1"}]`))
	_, errSecond := second.AddInstancesJSON(fixture.ScaleSet, []byte(`[{"instanceId":"2"}]`))
	if fixture.Check(t, errors.Join(errFirst, errSecond)); refresh(t, inputs(t, `{}`), first, pool.State{}).Instances[0].InstanceID != "1" {
		t.Error("adding to a copy changed the original")
	}
}

func TestTheInternalIP(t *testing.T) {
	const a, b, v6 = `"privateIPAddress":"10.0.0.1"}`, `"privateIPAddress":"10.0.0.2"}`, `"privateIPAddress":"0:0::1"}`
	one := func(members string, ips ...string) string {
		return nic(strings.ToUpper(fixture.ScaleSet), "1", members, ips...)
	}
	for why, nics := range map[string][]string{
		"primary can be absent":     {one("", "{"+b)},
		"the primary configuration": {one("", "{"+a, `{"primary":true,`+b)},
		"the primary NIC":           {one(`"primary":false,`, `{"primary":true,`+a), one(`"primary":true,`, "{"+b)},
		"IPv4 before IPv6":          {one("", "{"+v6, "{"+b)},
		"others' and loose NICs":    {nic("other", "1", "", "{"+a), nic(fixture.ScaleSet, "7", "", "{"+a), `{"properties":{}}`, `null`, one("", "{"+b)},
	} {
		for range 2 {
			seen := bare(t, fixture.ScaleSet, 1, `[{"instanceId":"1"}]`)
			fixture.Check(t, seen.AddNetworkInterfaces(instancePage{})) // any SDK's empty page
			fixture.Check(t, seen.AddNetworkInterfaces(json.RawMessage("["+strings.Join(nics, ",")+"]")))
			if diff := cmp.Diff([]pool.Address{{Type: pool.AddressInternalIP, Address: "10.0.0.2"}}, refresh(t, inputs(t, `{}`), seen, pool.State{}).Instances[0].Addresses); diff != "" {
				t.Errorf("%s: %s", why, diff)
			}
			slices.Reverse(nics)
		}
	}
}

func TestReadiness(t *testing.T) {
	in := inputs(t, `{"replicas":1,"min_ready_seconds":0,`+newVersion+"}")
	g := running(t, inputs(t, `{"replicas":1}`))
	g.run(g.plan(in))
	id := *refresh(t, in, g.seen(), g.state).ProviderID + "/virtualMachines/0"
	name := *refresh(t, in, g.seen(), g.state).ScaleSetName + "000000"
	if !strings.Contains(calls(g.plan(in)), "Drain") {
		t.Error("with no readiness given, a running instance does not serve")
	}
	for _, c := range []struct {
		ready  []string
		serves bool
	}{{nil, false}, {[]string{id + "1", "control-plane-abcde", ""}, false}, {[]string{strings.ToUpper(id)}, true}, {[]string{name}, true}} {
		seen := g.seen()
		var nodes []pool.Node
		for _, id := range c.ready {
			nodes = append(nodes, pool.Node{ID: id, Ready: true})
		}
		fixture.Check(t, seen.SetNodes(nodes))
		if plan := apply(t, in, seen, g.state); strings.Contains(calls(plan), "Drain") != c.serves {
			t.Errorf("with %q Ready: %v", c.ready, plan.Steps)
		}
	}
}

// object generates a JSON object in which each member may be absent or null, in any order.
func object(members map[string]*rapid.Generator[string]) *rapid.Generator[string] {
	keys := make([]string, 0, len(members))
	for key := range members {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return rapid.Custom(func(t *rapid.T) string {
		var out []string
		for _, key := range rapid.Permutation(keys).Draw(t, "order") {
			switch rapid.IntRange(0, 9).Draw(t, key) {
			case 9:
			case 8:
				out = append(out, fmt.Sprintf("%q : null", key))
			default:
				out = append(out, fmt.Sprintf("%q:%s", key, members[key].Draw(t, key)))
			}
		}
		return "{" + strings.Join(out, ",\n") + "}"
	})
}

func list(item *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(item, item, item, rapid.Just("null")), 0, 4), func(items []string) string { return "[" + strings.Join(items, ",") + "]" })
}

func text(values ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SampledFrom(values), func(s string) string { return `"` + s + `"` })
}

func TestRawJSONAgreesWithTheSDK(t *testing.T) {
	type members = map[string]*rapid.Generator[string]
	statuses := list(object(members{"code": text("PowerState/running", `PowerState\/Stopped`, "ProvisioningState/failed/X", "ProvisioningState/deleting", "OSState/x", "PowerState/")}))
	vms := list(object(members{
		"instanceId": text("1", "2", "10", `\u0033`, ""), "id": text("/a/virtualMachines/4"), "name": text("p_5"), "InstanceID": text("6"), "zones": list(text("1", "2")),
		"properties": object(members{
			"vmId": text("0a1b2c3d-0000"), "provisioningState": text("Succeeded", "Failed", "Deleting"), "osProfile": object(members{"computerName": text("hé", "")}),
			"instanceView": object(members{"computerName": text("view"), "statuses": statuses, "disks": list(object(members{"statuses": statuses}))}),
		}),
	}))
	in := inputs(t, `{"roll_max_surge":1,`+newVersion+"}")
	g := running(t, inputs(t, `{}`))
	g.run(g.plan(in))

	proptest.Check(t, func(t *rapid.T) {
		var raw, decoded pool.Observed
		check := func(_ string, err error) { fixture.Check(t, err) }
		g.OddCase = rapid.Bool().Draw(t, "odd case")
		sets, settings := g.Page(azuresim.ScaleSets, ""), g.Page(azuresim.Settings, "")
		check(raw.AddScaleSetsJSON(sets))
		check(raw.AddAutoscaleSettingsJSON(settings))
		decoded.AddScaleSets(fixture.Decode[scaleSetPage](t, sets))
		decoded.AddAutoscaleSettings(fixture.Decode[settingPage](t, settings))
		for _, set := range g.ScaleSets() {
			pages := rapid.SliceOfN(vms, 1, 2).Draw(t, "pages")
			for i, page := range pages {
				check(raw.AddInstancesJSON(set.Name, []byte(`{"value":`+page+`}`)))
				// In the other order, which must not matter either.
				decoded.AddInstances(set.Name, fixture.Decode[instancePage](t, []byte(`{"value":`+pages[len(pages)-1-i]+`}`)))
			}
		}
		outRaw, errRaw := pool.Refresh(in, raw, g.state)
		outDecoded, errDecoded := pool.Refresh(in, decoded, g.state)
		planRaw, _ := pool.PlanApply(in, raw, g.state)
		planDecoded, _ := pool.PlanApply(in, decoded, g.state)
		if diff := cmp.Diff(outDecoded, outRaw); diff != "" || (errRaw == nil) != (errDecoded == nil) || !reflect.DeepEqual(planRaw, planDecoded) {
			t.Fatalf("%s\n%v, %v\n%v\n%v", diff, errRaw, errDecoded, planRaw, planDecoded)
		}
	})
}

// FuzzPages gives the planner any page for each list in turn.
func FuzzPages(f *testing.F) {
	sample, rolling := inputs(f, `{}`), inputs(f, `{"roll_max_surge":1,`+newVersion+"}")
	g := running(f, sample)
	lists := []azuresim.List{azuresim.ScaleSets, azuresim.Settings, azuresim.Instances, azuresim.Interfaces}
	pages := [][]byte{g.Page(lists[0], ""), g.Page(lists[1], ""), g.Page(lists[2], fixture.ScaleSet), g.Page(lists[3], fixture.ScaleSet)}
	for i, page := range pages {
		f.Add(uint8(i), page)
	}
	f.Add(uint8(0), []byte(`[{"name":"`+fixture.ScaleSet+`","tags":{"a":null},"identity":{},"properties":{"virtualMachineProfile":{"networkProfile":{"networkInterfaceConfigurations":[null,{"properties":{"ipConfigurations":[null]}}]}}}}]`))
	f.Fuzz(func(t *testing.T, which uint8, page []byte) {
		pages := slices.Clone(pages)
		pages[which%4] = page
		var seen pool.Observed
		_, errSets := seen.AddScaleSetsJSON(pages[0])
		_, errSettings := seen.AddAutoscaleSettingsJSON(pages[1])
		_, errInstances := seen.AddInstancesJSON(fixture.ScaleSet, pages[2])
		_, errNICs := seen.AddNetworkInterfacesJSON(pages[3])
		if errors.Join(errSets, errSettings, errInstances, errNICs) != nil {
			return
		}
		for _, in := range []pool.Inputs{sample, rolling} {
			out, err := pool.Refresh(in, seen, g.state)
			if err == nil && (!slices.IsSorted(out.ProviderIDList) || len(slices.Compact(out.ProviderIDList)) != len(out.Instances)) {
				t.Fatalf("provider_id_list = %q", out.ProviderIDList)
			}
			plan, err := pool.PlanApply(in, seen, g.state)
			if _, errDestroy := pool.PlanDestroy(in, seen, g.state); (err != nil && len(plan.Steps) > 0) || (errDestroy != nil && err == nil) {
				t.Fatalf("%v with %v, and to destroy %v", err, plan.Steps, errDestroy)
			}
		}
	})
}
