package pool_test

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const (
	newVersion = `"kubernetes_version":"v1.32.0"`
	newToken   = `"bootstrap_data":"I2Nsb3VkLWNvbmZpZwo="`
	scaling    = `"autoscaling":{"enabled":true,"min":1,"max":9}`
	customData = azuresim.Profile + "osProfile.customData"
)

func TestTheWholeModel(t *testing.T) {
	profileOf := func(body azuresim.Object) azuresim.Object {
		delete(azuresim.At[azuresim.Object](body, azuresim.Profile+"osProfile"), "customData")
		return azuresim.At[azuresim.Object](body, "properties.virtualMachineProfile")
	}
	want := fixture.Decode[azuresim.Object](t, fixture.Read(t, "reference-scale-set.json"))
	plan := apply(t, inputs(t, `{}`), pool.Observed{}, pool.State{})
	got := bodyOf(t, plan, pool.CreateScaleSet)
	if diff := cmp.Diff(profileOf(want), profileOf(got)) + cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, options := stepOf(t, plan, pool.CreateScaleSet).CreateRequest(); *options.IfNoneMatch != "*" {
		t.Errorf("options = %+v", options)
	}

	got = profileOf(bodyOf(t, apply(t, inputs(t, `{"spot":true,"trusted_launch":true,"encryption_at_host":true}`), pool.Observed{}, pool.State{}), pool.CreateScaleSet))
	for key, want := range fixture.Decode[azuresim.Object](t, []byte(`{
		"priority": "Spot", "evictionPolicy": "Delete", "billingProfile": {"maxPrice": -1}, "scheduledEventsProfile": null,
		"securityProfile": {"encryptionAtHost": true, "securityType": "TrustedLaunch", "uefiSettings": {"secureBootEnabled": true, "vTpmEnabled": true}}}`)) {
		if diff := cmp.Diff(want, got[key]); diff != "" {
			t.Errorf("%s: %s", key, diff)
		}
	}
}

func TestUpdateBodies(t *testing.T) {
	sample := inputs(t, `{}`)
	g := running(t, sample)
	oldIdentity := "/subscriptions/" + fixture.Subscription + "/resourcegroups/" + fixture.Group + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/demo-worker"
	for _, c := range []struct {
		why        string
		in         pool.Inputs
		has, lacks []string
		guarded    bool
		warnings   string
	}{
		{"a token needs no etag", inputs(t, "{"+newToken+"}"), []string{"customData", "imageReference", `"mode":"Manual"`}, []string{"sku", "networkProfile", "tags", "identity"}, false, ""},
		{"a size goes with the observed capacity", inputs(t, `{"vm_size":"Standard_D8s_v5"}`), []string{`"capacity":3`}, []string{"customData"}, true, "InstancesOutdated"},
		{"another kind of image clears the old field", inputs(t, `{"image_id":"/sharedGalleries/g/images/i"}`), []string{`"communityGalleryImageId":null`, "storageAccountType"}, nil, false, "UpdateMayBeRefused InstancesOutdated"},
		{"a smaller disk is tried", inputs(t, `{"os_disk_size_gib":64}`), []string{`"diskSizeGB":64`}, nil, false, "UpdateMayBeRefused"},
		{"our old identity goes under Azure's spelling", withExports(sample, `/demo-worker"`, `/next"`), []string{`"` + oldIdentity + `":null`, `/next":{}`}, nil, true, ""},
		{"a subnet in the same network", withExports(sample, "subnets/workers", "subnets/more"), []string{"subnets/more"}, nil, true, ""},
		{"another network is left out", withExports(inputs(t, `{"ip_forwarding":true}`), "/prod/", "/next/"), []string{"/prod/subnets/workers"}, []string{"/next/"}, true, "ChangeNeedsRoll"},
		{"a key goes to the user that exists", withExports(withExports(sample, `"captf",`, `"ops",`), " example", " next"), []string{"/home/captf/", " next"}, []string{"ops"}, false, "ChangeNeedsRoll"},
	} {
		plan := g.plan(c.in)
		body := string(fixture.Encode(t, bodyOf(t, plan, pool.UpdateScaleSet)))
		for _, part := range c.has {
			if !strings.Contains(body, part) {
				t.Errorf("%s: no %s in %s", c.why, part, body)
			}
		}
		for _, part := range c.lacks {
			if strings.Contains(body, part) {
				t.Errorf("%s: %s in %s", c.why, part, body)
			}
		}
		if _, options := stepOf(t, plan, pool.UpdateScaleSet).UpdateRequest(); (options.IfMatch != nil) != c.guarded || codes(plan.Warnings) != c.warnings {
			t.Errorf("%s: If-Match %v, warnings %v", c.why, options.IfMatch, plan.Warnings)
		}
	}
}

func TestProvisioningStates(t *testing.T) {
	g := running(t, inputs(t, `{}`))
	for _, c := range []struct {
		state, set, calls string
		wait              pool.Code
	}{
		{"Updating", `{}`, "", pool.WaitScaleSet},
		{"Updating", "{" + newToken + "}", "UpdateScaleSet", pool.WaitScaleSet},
		{"Failed", `{"replicas":5}`, "UpdateScaleSet PutAutoscale", pool.WaitAutoscale},
		{"Deleting", `{"replicas":5,` + newToken + "}", "", pool.WaitDeletion},
		{"SomethingNew", `{}`, "", ""},
	} {
		plan := g.plan(inputs(t, c.set), `"Succeeded","singlePlacementGroup"`, `"`+c.state+`","singlePlacementGroup"`)
		if calls(plan) != c.calls || plan.Waiting.Code != c.wait {
			t.Errorf("%s with %s: %v, waiting for %v", c.state, c.set, plan.Steps, plan.Waiting)
		}
	}
}

func TestWarningsDoNotUnsettle(t *testing.T) {
	sample := inputs(t, `{}`)
	full := running(t, sample)
	for i := range 44 {
		full.AddTag(full.scaleSet(), "policy"+strconv.Itoa(i), "x")
		full.AddSettingTag(full.Settings()[0], "policy"+strconv.Itoa(i), "x")
	}
	for _, c := range []struct {
		g    *group
		in   pool.Inputs
		want string
	}{
		{full, inputs(t, `{"additional_tags":{"a":"b"}}`), "TagLimitReached TagLimitReached"},
		{running(t, sample), withExports(sample, `"captf",`, `"ops",`), "ChangeNeedsRoll"},
		{running(t, sample), withExports(sample, `,"3":{}`, ``), "PinnedZoneGone"},
	} {
		c.g.run(c.g.plan(c.in))
		if plan := c.g.plan(c.in); !plan.Settled || codes(plan.Warnings) != c.want {
			t.Errorf("want a settled pool with %s, got %v", c.want, plan)
		}
	}
}

func TestOwnership(t *testing.T) {
	in := inputs(t, `{}`)
	g := running(t, in)
	known := g.state
	for why, st := range map[string]pool.State{"with no state": {}, "with the state of an earlier scale set": known} {
		foreign := g.seen(`"team-a"`, `"team-b"`, g.scaleSet().UniqueID(), "another")
		if _, err := pool.PlanApply(in, foreign, st); !errors.Is(err, pool.ErrConflict) {
			t.Errorf("%s, the wanted name under another owner: %v", why, err)
		}
		if plan, err := pool.PlanDestroy(in, foreign, st); err != nil || !plan.Settled || len(refresh(t, in, foreign, st).Instances) > 0 {
			t.Errorf("%s, another owner's pool is destroyed or listed: %v, %v", why, plan, err)
		}
	}
	for _, edit := range [][]string{{`"team-a"`, `"team-b"`}, {"captf.io_", "was_"}} {
		expect(t, calls(g.plan(in, edit...)), "UpdateScaleSet PutAutoscale")
		expect(t, len(refresh(t, inputs(t, "{"+newVersion+"}"), g.seen(edit...), known).ProviderIDList), 3)
	}

	g.state = pool.State{}
	if got := calls(g.plan(in, "captf.io_", "was_")); got != "UpdateScaleSet PutAutoscale" {
		t.Errorf("untagged resources with the wanted names get %q", got)
	}
	if plan := g.plan(inputs(t, "{"+newVersion+"}"), "captf.io_", "was_"); calls(plan) != "CreateScaleSet" || plan.Roll != nil {
		t.Errorf("untagged resources with other names get %v", plan)
	}
	g.AddSettingTag(g.Settings()[0], "captf.io_name", "other")
	plan := g.plan(in)
	expect(t, []string{calls(plan), codes(plan.Warnings)}, []string{"UpdateScaleSet", "ForeignAutoscaleSetting"})
	g.Delete(g.scaleSet())
	g.Tick()
	if _, err := pool.PlanApply(in, g.seen(), g.state); !errors.Is(err, pool.ErrConflict) {
		t.Errorf("the setting's name under another owner: %v", err)
	}
}

func TestAPoolCannotMove(t *testing.T) {
	sample := inputs(t, `{}`)
	g := running(t, sample)
	for key, moved := range map[string]pool.Inputs{
		"subscription_id":     withExports(sample, fixture.Subscription, "other"),
		"resource_group_name": withExports(sample, fixture.Group, "other"),
		"region":              withExports(sample, "westeurope", "northeurope"),
	} {
		_, err := pool.PlanApply(moved, g.seen(), g.state)
		fixture.WantError(t, key, err, "captf_cluster_outputs."+key, "restore it")
		if out := refresh(t, moved, g.seen(), g.state); !strings.Contains(out.ProviderIDList[0], fixture.Subscription+"/resourceGroups/"+fixture.Group) {
			t.Errorf("%s: the members moved to %v", key, out.ProviderIDList)
		}
	}
	_, err := pool.PlanApply(withExports(sample, "westeurope", "northeurope"), g.seen(), pool.State{})
	fixture.WantError(t, "with no state, the scale set tells its region", err, "region")
	if plan := g.plan(withExports(withExports(sample, `"region":"westeurope"`, `"region":"West Europe"`), `_name":"captf-team-a`, `_name":"CAPTF-team-a`)); !plan.Settled {
		t.Errorf("another spelling of the place: %v", plan.Steps)
	}

	// The answer to the create was lost, or Azure refused it. Either way every later call to that group fails too.
	state := apply(t, withExports(sample, fixture.Group, "typo"), newObserved(t, startTime), pool.State{}).Steps[0].State
	// The create may still arrive for 15 minutes.
	for _, elapsed := range []time.Duration{time.Minute, 14 * time.Minute, 16 * time.Minute} {
		scope, err := pool.Locate(sample, state)
		fixture.Check(t, err)
		expect(t, scope.ResourceGroup, "typo")
		plan, _ := pool.PlanApply(sample, newObserved(t, startTime.Add(elapsed)), state) // It reports the changed group.
		expect(t, calls(plan), "")
		if len(plan.Steps) > 0 {
			state = plan.Steps[0].State
		}
	}
	if scope, err := pool.Locate(sample, state); err != nil || scope.ResourceGroup != fixture.Group {
		t.Errorf("a pool that was never created stays in %+v: %v", scope, err)
	}
}

func TestZonesArePinned(t *testing.T) {
	const fewer = `"cluster_failure_domains":["1"]`
	for _, c := range []struct {
		why, first, then string
		lost             bool
		want             []any
	}{
		{"later values change nothing", ``, fewer + "," + newVersion, false, []any{"1", "2", "3"}},
		{"an empty pin holds", `"cluster_failure_domains":[]`, newVersion, false, nil},
		{"pinned while not used", `"failure_domains":["2"]`, fewer, false, []any{"1", "2", "3"}},
		{"a scale set with default zones supplies a lost pin", ``, fewer + "," + newVersion, true, []any{"1", "2", "3"}},
		{"one with its own zones does not", `"failure_domains":["2"]`, fewer, true, []any{"1"}},
		{"even across versions", `"failure_domains":["2"]`, fewer + "," + newVersion, true, []any{"1"}},
	} {
		g := running(t, inputs(t, "{"+c.first+"}"))
		if c.lost {
			g.state = pool.State{}
		}
		if diff := cmp.Diff(c.want, azuresim.At[[]any](bodyOf(t, g.plan(inputs(t, "{"+c.then+"}")), pool.CreateScaleSet), "zones")); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
}

func TestBadInputsHideNoMemberAndBlockNoDeletion(t *testing.T) {
	sample := inputs(t, `{}`)
	g := running(t, sample)
	want := refresh(t, sample, g.seen(), g.state)
	for why, c := range map[string]struct {
		in pool.Inputs
		st pool.State
	}{
		"bad values and no state":    {inputs(t, `{"bootstrap_data":"!","image_id":null,"replicas":-1,"os_disk_storage_account_type":"x"}`), pool.State{}},
		"exports with only a scope":  {withExports(sample, `"worker`, `"no_worker`), pool.State{}},
		"vanished exports":           {inputs(t, `{"captf_cluster_outputs":{}}`), g.state},
		"nothing but the owner tags": {pool.Inputs{Tags: sample.Tags}, g.state},
	} {
		plan, err := pool.PlanDestroy(c.in, g.seen(), c.st)
		if diff := cmp.Diff(fixture.Object(t, want), fixture.Object(t, refresh(t, c.in, g.seen(), c.st))); diff != "" || err != nil || calls(plan) != "DeleteAutoscale DeleteScaleSet" {
			t.Errorf("%s: %v, %v, %s", why, plan.Steps, err, diff)
		}
	}
}

func TestAMisspeltVariableHidesNoMember(t *testing.T) {
	sample := inputs(t, `{}`)
	g := running(t, sample)
	in, err := pool.ParseInputs(fixture.Inputs(t, `{"spott":true}`))
	fixture.WantError(t, "parsing", err, "spott")
	expect(t, fixture.Object(t, refresh(t, in, g.seen(), pool.State{})), fixture.Object(t, refresh(t, sample, g.seen(), g.state)))
	if plan, err := pool.PlanApply(in, g.seen(), g.state); !errors.Is(err, pool.ErrInvalid) {
		t.Errorf("it is planned: %v", plan)
	}
}

func TestNoCapacityIsSentWithoutAnEtag(t *testing.T) {
	plan := running(t, inputs(t, `{}`)).plan(inputs(t, `{"vm_size":"Standard_D8s_v5"}`), `"etag"`, `"gone"`)
	expect(t, azuresim.At[azuresim.Object](bodyOf(t, plan, pool.UpdateScaleSet), "sku"), azuresim.Object{"name": "Standard_D8s_v5", "tier": "Standard"})
}

func TestUsersCanCompareInputsAndPlans(t *testing.T) {
	in := inputs(t, `{"roll_max_surge":1}`)
	expect(t, in, inputs(t, `{"roll_max_surge":"1"}`))
	plan := func(in pool.Inputs) pool.Step {
		return stepOf(t, apply(t, in, pool.Observed{}, pool.State{}), pool.CreateScaleSet)
	}
	expect(t, []bool{cmp.Equal(plan(in), plan(in)), cmp.Equal(plan(in), plan(inputs(t, "{"+newToken+"}")))}, []bool{true, false})
}

func TestDestroyGivesUpOnAnUnseenScaleSet(t *testing.T) {
	in := inputs(t, `{}`)
	state := apply(t, in, newObserved(t, startTime), pool.State{}).Steps[0].State
	for _, minutes := range []time.Duration{1, 14, 16} {
		plan, err := pool.PlanDestroy(in, newObserved(t, startTime.Add(minutes*time.Minute)), state)
		if fixture.Check(t, err); plan.Settled != (minutes > 15) {
			t.Fatalf("after %d minutes: %v", minutes, plan)
		}
		if len(plan.Steps) > 0 {
			state = plan.Steps[0].State
		}
	}
}

func TestCallsArePure(t *testing.T) {
	const set = `{"failure_domains":["3","1"],"ip_forwarding":true,"additional_tags":{"a":"b"},"node_labels":{"b":"1","a":"2"}}`
	g := running(t, inputs(t, `{"failure_domains":["3","1"]}`))
	in, seen := inputs(t, set), g.seen()
	plans := make(chan pool.Plan)
	for range 4 { // the race detector watches these
		go func() {
			_, _ = pool.Refresh(in, seen, g.state)
			_, _ = pool.PlanDestroy(in, seen, g.state)
			plan, _ := pool.PlanApply(in, seen, g.state)
			plans <- plan
		}()
	}
	want := apply(t, inputs(t, set), g.seen(), g.state)
	for range 4 {
		if got := <-plans; !reflect.DeepEqual(want, got) {
			t.Errorf("equal arguments give %v and %v", want, got)
		}
	}
	if !reflect.DeepEqual(in, inputs(t, set)) || !reflect.DeepEqual(seen, g.seen()) {
		t.Error("an argument changed")
	}
}
