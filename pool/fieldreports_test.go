package pool_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// These are faults that users of similar tools have met, each with the right result.

func expect[V any](t *testing.T, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFieldAMixedCaseGroup(t *testing.T) {
	in := withExports(inputs(t, `{}`), fixture.Group, "Shop-RG")
	g := running(t, in)
	g.OddCase = true
	expect(t, refresh(t, in, g.seen(fixture.ScaleSet+`"`, strings.ToUpper(fixture.ScaleSet)+`"`), g.state).ProviderIDList[0],
		"azure:///subscriptions/"+fixture.Subscription+"/resourceGroups/shop-rg/providers/Microsoft.Compute/virtualMachineScaleSets/"+fixture.ScaleSet+"/virtualMachines/0")
}

func TestFieldTwoScaleSetsWithTheSameInstanceIDs(t *testing.T) {
	in := inputs(t, "{"+newVersion+"}")
	g := running(t, inputs(t, `{}`))
	g.run(g.plan(in))
	addresses, got := map[string]string{}, map[string]string{}
	for _, set := range g.ScaleSets() {
		for _, i := range set.Instances {
			addresses[fmt.Sprintf("%s/virtualMachines/%d", set.Name, i.ID)] = i.Address()
		}
	}
	for _, i := range refresh(t, in, g.seen(), g.state).Instances {
		_, id, _ := strings.Cut(i.ProviderID, "virtualMachineScaleSets/")
		got[id] = i.Addresses[0].Address
	}
	expect(t, len(got), 6)
	expect(t, got, addresses)
}

func TestFieldTheOrderOfTheList(t *testing.T) {
	outputs := func(instances string) pool.Outputs {
		return refresh(t, inputs(t, `{}`), bare(t, fixture.ScaleSet, 2, instances), pool.State{})
	}
	expect(t, outputs(`[{"instanceId":"10"},{"instanceId":"2"}]`), outputs(`[{"instanceId":"2"},{"instanceId":"10"},{"instanceId":"2"}]`))
}

func TestFieldZeroIsNotNull(t *testing.T) {
	in := inputs(t, `{}`)
	expect(t, fixture.Object(t, refresh(t, in, bare(t, fixture.ScaleSet, 0, `[]`), pool.State{}))["replicas"], 0.0)
	none := fixture.Object(t, refresh(t, in, pool.Observed{}, pool.State{}))
	delete(none, "health")
	expect(t, none, fixture.Decode[azuresim.Object](t, []byte(`{"replicas":null,"provider_id":null,"provider_id_list":[],"instances":[],
		"scale_set_id":null,"scale_set_name":null,"autoscale_setting_id":null,"dropped_node_labels":[]}`)))
}

func TestFieldNoRollToAGuessedSize(t *testing.T) {
	g := running(t, inputs(t, "{"+scaling+"}"))
	for _, missing := range []string{`"sku"`, `"capacity"`} {
		for _, set := range []string{newVersion, newVersion + "," + scaling} {
			plan := g.plan(inputs(t, "{"+set+"}"), missing, `"gone"`)
			expect(t, []string{calls(plan), string(plan.Waiting.Code)}, []string{"", "CapacityUnknown"})
		}
	}
}

func TestFieldOnlyTheTokenChanges(t *testing.T) {
	expect(t, calls(running(t, inputs(t, `{}`)).plan(inputs(t, "{"+newToken+"}"))), "UpdateScaleSet")
}

func TestFieldAPolicyAddedATag(t *testing.T) {
	g := running(t, inputs(t, `{"additional_tags":{"old":"1"}}`))
	g.AddTag(g.scaleSet(), "policy", "x")
	g.AddSettingTag(g.Settings()[0], "policy", "x")
	expect(t, g.plan(inputs(t, `{"additional_tags":{"old":"1"}}`)).Settled, true)
	for _, kind := range []pool.StepKind{pool.UpdateScaleSet, pool.PutAutoscale} {
		tags := azuresim.At[azuresim.Object](bodyOf(t, g.plan(inputs(t, `{"additional_tags":{"new":"2"}}`)), kind), "tags")
		expect(t, []any{tags["policy"], tags["old"], tags["new"]}, []any{"x", nil, "2"})
	}
}

func TestFieldALoadBalancerPoolSurvives(t *testing.T) {
	const pools = azuresim.IPConfig + "loadBalancerBackendAddressPools"
	g := running(t, inputs(t, `{}`))
	g.AddReference(g.scaleSet(), pools, "/kubernetes")
	body := bodyOf(t, g.plan(inputs(t, `{"ip_forwarding":true}`)), pool.UpdateScaleSet)
	expect(t, azuresim.IDs(body, pools), []string{"/kubernetes"})
	expect(t, azuresim.At[bool](body, azuresim.NIC+"enableIPForwarding"), true)
}

func TestFieldTheCapacityStaysScaledOut(t *testing.T) {
	g := running(t, inputs(t, "{"+scaling+"}"))
	g.Resize(g.scaleSet(), 7)
	expect(t, azuresim.At[float64](bodyOf(t, g.plan(inputs(t, `{"vm_size":"Standard_D8s_v5",`+scaling+"}")), pool.UpdateScaleSet), "sku.capacity"), 7)
	expect(t, azuresim.At[float64](bodyOf(t, g.plan(inputs(t, "{"+newVersion+","+scaling+"}")), pool.CreateScaleSet), "sku.capacity"), 7)
}

func TestFieldNoPriorityInTheAnswer(t *testing.T) {
	g := running(t, inputs(t, `{}`))
	expect(t, strings.Contains(string(g.Page(azuresim.ScaleSets, "")), "priority"), false)
	expect(t, g.plan(inputs(t, `{}`)).Settled, true)
}

func TestFieldGalleryKeywordsInAnotherCase(t *testing.T) {
	lower, upper := inputs(t, `{"image_id":"/communityGalleries/g/images/i/versions/1.31.4"}`), inputs(t, `{"image_id":"/CommunityGalleries/g/Images/i/Versions/1.31.4"}`)
	g := running(t, lower)
	expect(t, g.plan(upper).Settled, true)
	g.OddCase = true
	expect(t, g.plan(lower).Settled, true)
}

func TestFieldHalfOfTheNewGenerationRuns(t *testing.T) {
	in := inputs(t, `{"replicas":4,`+newVersion+"}")
	g := running(t, inputs(t, `{"replicas":4}`))
	g.Quota = 6
	started := g.Now()
	g.run(g.plan(in))
	plan := g.plan(in)
	expect(t, calls(plan), "PutAutoscale")
	expect(t, *plan.Roll, pool.RollProgress{Target: 4, Goal: 4, Serving: 2, Old: 4, Peak: 8, Started: started})
	expect(t, len(refresh(t, in, g.seen(), g.state).ProviderIDList), 6)
}

func TestFieldARollStatesItsPeak(t *testing.T) {
	plan := running(t, inputs(t, `{"replicas":6}`)).plan(inputs(t, `{"replicas":6,`+newVersion+"}"))
	expect(t, plan.Roll.Peak, 12)
	for _, text := range []string{stepOf(t, plan, pool.CreateScaleSet).Reason, plan.Waiting.Message} {
		expect(t, strings.Contains(text, "peaks at 12") && strings.Contains(text, "roll_max_surge"), true)
	}
}

func TestFieldOneInstanceFailedProvisioning(t *testing.T) {
	in := inputs(t, `{}`)
	g := running(t, in)
	failed := g.scaleSet().Instances[1]
	failed.Power, failed.Provisioning = "", "failed"
	out := refresh(t, in, g.seen(), g.state)
	expect(t, len(out.ProviderIDList), 3)
	expect(t, out.Health.Reasons, []string{"ProvisioningState/failed:" + fixture.ScaleSet + "000001"})
	expect(t, len(g.plan(in).Steps), 0)
}

func TestFieldAHollowInstanceIsAMember(t *testing.T) {
	seen := bare(t, fixture.ScaleSet, 3, `[{"instanceId":"1"},null,{"id":"/a/virtualMachines/2","properties":{"instanceView":{"statuses":[null]}}},{"name":"p_3"}]`)
	expect(t, refresh(t, inputs(t, `{}`), seen, pool.State{}).Health.Reasons, []string{"PowerState/unknown:1", "PowerState/unknown:2", "PowerState/unknown:3"})
}

func TestFieldTheSizeLimit(t *testing.T) {
	in := inputs(t, `{"bootstrap_format":"ignition"}`)
	const config = `{"ignition":{"version":"3.3.0"}}`
	for size, fault := range map[int][]string{65535: nil, 65536: {"bootstrap_data", "65536", "65535"}} {
		in.BootstrapData = bootstrap.NewPayload([]byte(config + strings.Repeat(" ", size-len(config))))
		_, err := pool.PlanApply(in, pool.Observed{}, pool.State{})
		fixture.WantError(t, fmt.Sprint(size), err, fault...)
	}
}

func TestFieldARoleLabel(t *testing.T) {
	in := inputs(t, `{"node_labels":{"node-role.kubernetes.io/batch":""}}`)
	plan := running(t, inputs(t, `{}`)).plan(in)
	expect(t, []string{calls(plan), codes(plan.Warnings)}, []string{"", "NodeLabelsDropped"})
	expect(t, refresh(t, in, pool.Observed{}, pool.State{}).DroppedNodeLabels, []string{"node-role.kubernetes.io/batch"})
}

func TestFieldAHostnameInBase36(t *testing.T) {
	_, id, err := naming.ParseHostname(fixture.ScaleSet + "00000A")
	fixture.Check(t, err)
	expect(t, []string{id, naming.NodeName(fixture.ScaleSet + "00000A")}, []string{"10", fixture.ScaleSet + "00000a"})
}

func TestFieldTagsEqualButForCase(t *testing.T) {
	_, err := inputs(t, `{"additional_tags":{"Owner":"a","owner":"b"}}`).Validate()
	fixture.WantError(t, "both are named", err, "additional_tags", `"Owner"`, `"owner"`)
}

func TestFieldAutoscaleWarnings(t *testing.T) {
	for _, c := range []struct {
		least, in, out int
		code           pool.Code
	}{{1, 60, 80, pool.WarnScaleInSkipped}, {1, 25, 75, ""}, {0, 25, 75, pool.WarnMinimumZero}} {
		set := fmt.Sprintf(`{"autoscaling":{"enabled":true,"min":%d,"max":5},"autoscaling_scale_in_cpu_percent":%d,"autoscaling_scale_out_cpu_percent":%d}`, c.least, c.in, c.out)
		plan := apply(t, inputs(t, set), pool.Observed{}, pool.State{})
		expect(t, codes(plan.Warnings), string(c.code))
		expect(t, slices.ContainsFunc(plan.Warnings, func(n pool.Notice) bool { return n.Message == "" }), false)
	}
}
