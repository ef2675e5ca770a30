package pool_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// edit is a new value for one input, and any other keys that it needs to take effect.
type edit struct{ value, given string }

// edits has an edit of every input. A row's sample gives it, unless it is written out here.
func edits(t fixture.T) map[lifecycle.Input]edit {
	sample := inputs(t, `{}`)
	exports, otherExports := string(sample.ClusterOutputs), string(withExports(sample, "demo-worker-nsg", "other-nsg").ClusterOutputs)
	tags := strings.Replace(string(fixture.Encode(t, sample.Tags)), `template":""`, `template":"t"`, 1)
	const scaling = `"autoscaling":{"enabled":true,"min":1,"max":5}`
	const ignition = `"bootstrap_format":"ignition","bootstrap_data":"eyJpZ25pdGlvbiI6eyJ2ZXJzaW9uIjoiMy40LjAifX0="`
	all := map[lifecycle.Input]edit{
		"captf_contract": {value: `"v1alpha2"`}, "captf_cluster": {value: `{"name":"x"}`}, "captf_object": {value: `{"name":"x"}`},
		"captf_cluster_outputs": {value: otherExports}, "captf_tags": {value: tags}, "machinepool_name": {value: `"demo.pool.0"`}, "replicas": {value: `4`},
		"bootstrap_data": {value: `"I2Nsb3VkLWNvbmZpZwo="`}, "bootstrap_format": {value: `"ignition"`},
		"failure_domains": {value: `["1"]`}, "cluster_failure_domains": {value: `["1"]`}, "kubernetes_version": {value: `"v1.31.4+rke2r1"`},
		"node_labels": {value: `{"a":"b"}`}, "autoscaling": {value: `{"enabled":true,"min":1,"max":5}`},
		"image_id": {value: `"/sharedGalleries/g/images/i"`}, "additional_tags": {value: `{"a":"b"}`},
		"autoscaling_scale_in_cpu_percent": {`10`, scaling}, "autoscaling_scale_out_cpu_percent": {`90`, scaling}, "autoscaler": {`"external"`, scaling},
		"external_cluster_exports": {otherExports, `"captf_cluster_outputs":{},"external_cluster_exports":` + exports},
		"extend_ignition":          {`true`, ignition},
		"roll_max_surge":           {value: `1`}, "roll_max_unavailable": {value: `"5%"`}, "roll_on_change": {value: `["image_id"]`},
		"data_disks": {value: twoDisks}, "image_plan": {value: paidPlan}, "spot_max_price": {`0.05`, `"spot":true`},
		"marketplace_image": {strings.Replace(marketplace, "latest", "1.2.3", 1), `"image_id":null,"marketplace_image":` + marketplace},
		"subnet_id":         {value: `"` + ownSubnet + `"`}, "additional_identity_ids": {value: `["` + identity + `extra"]`},

		"maintenance_windows": {value: `[{"days":["Sat","sunday"],"start":"22:00","hours":6,"utc_offset":"+01:00"}]`},

		"extensions":                     {"[" + gpuDriver + "]", `"extensions":[` + script + `]`},
		"load_balancer_backend_pool_ids": {value: `["` + backendPool + `"]`},
		"raw_bootstrap":                  {`true`, `"node_labels":{}`},
		"public_ip_prefix_id":            {`"` + publicIPPrefix + `"`, `"public_ip":true`},
		"host_group_id":                  {`"` + hostGroup + `"`, `"failure_domains":["1"]`},
		"proximity_placement_group_id":   {`"` + proximityGroup + `"`, `"failure_domains":["1"]`},
		"additional_subnet_ids":          {value: `["` + storageSubnet + `"]`},
		"cluster_autoscaler_tags":        {`true`, `"autoscaler":"external",` + scaling},
	}
	for _, row := range input.All() {
		if _, written := all[lifecycle.Input(row.Name)]; written {
			continue
		}
		value := fixture.Sample(t, row)
		if value == nil {
			t.Fatalf("the row of %s needs a Sample", row.Name)
		}
		all[lifecycle.Input(row.Name)] = edit{value: string(fixture.Encode(t, value))}
	}
	return all
}

func TestTheFieldsAreInTheOrderOfTheRows(t *testing.T) {
	var fields []lifecycle.Input
	for _, f := range slices.Concat(reflect.VisibleFields(reflect.TypeFor[pool.Inputs]()), reflect.VisibleFields(reflect.TypeFor[pool.Variables]())) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "variables" && f.Name != "NoUpgradeOnModelLimit" {
			fields = append(fields, lifecycle.Input(name))
		}
	}
	if diff := cmp.Diff(lifecycle.AllInputs(), fields); diff != "" {
		t.Error(diff)
	}
}

func TestThePlanDoesWhatChangesSays(t *testing.T) {
	want := map[lifecycle.Effect]string{
		lifecycle.NoEffect: "", lifecycle.UpdateModel: "UpdateScaleSet", lifecycle.UpdateTags: "UpdateScaleSet PutAutoscale",
		lifecycle.UpdateSetting: "PutAutoscale", lifecycle.Replace: "CreateScaleSet",
	}
	for name, e := range edits(t) {
		before := inputs(t, "{"+e.given+"}")
		after := inputs(t, "{"+strings.TrimPrefix(e.given+`,"`+string(name)+`":`+e.value, ",")+"}")
		changes := pool.Changes(before, after)
		if len(changes) != 1 || changes[0].Input != name {
			t.Fatalf("%s: %v", name, changes)
		}
		wantCalls := want[changes[0].Effect]
		switch name {
		case "captf_contract": // there is no other valid value
			continue
		case "cluster_autoscaler_tags": // an outside scaler has no setting
			wantCalls = "UpdateScaleSet"
		case "autoscaler", "direct_scaling":
			wantCalls = "DeleteAutoscale"
		case "compress_bootstrap": // it only decides whether a large payload is refused
			wantCalls = ""
			large := `{"compress_bootstrap":true,"bootstrap_data":` + string(fixture.Encode(t, nodetest.CloudConfig(100_000, 50))) + `}`
			apply(t, inputs(t, large), pool.Observed{}, pool.State{})
		}
		if got := calls(running(t, before).plan(after)); got != wantCalls {
			t.Errorf("%s is %s, and the plan has %q", name, changes[0].Effect, got)
		}
	}
}

func TestReplaceExactlyWhenTheNameChanges(t *testing.T) {
	all, sample := edits(t), inputs(t, `{}`)
	values := func(name lifecycle.Input) []string {
		spellings := map[lifecycle.Input][]string{"failure_domains": {`[]`, `["1","2"]`, `[2,1]`, `["2"]`}, "os_disk_storage_account_type": {`"premium_lrs"`}}
		return append(spellings[name], all[name].value, "null")
	}
	// It changes set, so the second inputs are near the first and one edit can decide.
	draw := func(t *rapid.T, set map[lifecycle.Input]json.RawMessage) (pool.Inputs, string) {
		for _, name := range append(rapid.SliceOfN(rapid.SampledFrom(lifecycle.AllInputs()), 0, 3).Draw(t, "inputs"), "failure_domains") {
			set[name] = json.RawMessage(rapid.SampledFrom(values(name)).Draw(t, string(name)))
		}
		in := inputs(t, string(fixture.Encode(t, set)))
		scope, err := pool.Locate(pool.Inputs{
			Tags: sample.Tags, ClusterOutputs: sample.ClusterOutputs,
			MachinePoolName: in.MachinePoolName, FailureDomains: in.FailureDomains, KubernetesVersion: in.KubernetesVersion, Variables: in.Variables,
		}, pool.State{})
		fixture.Check(t, err)
		return in, scope.ScaleSetName
	}
	proptest.Check(t, func(t *rapid.T) {
		set := map[lifecycle.Input]json.RawMessage{}
		before, oldName := draw(t, set)
		after, newName := draw(t, set)
		if oldName == "" || newName == "" {
			t.Skip("a pool with no name has no scale set")
		}
		changes := pool.Changes(before, after)
		if slices.ContainsFunc(changes, func(c lifecycle.Change) bool { return c.Effect == lifecycle.Replace }) != (oldName != newName) {
			t.Fatalf("%s becomes %s, with %v", oldName, newName, changes)
		}
	})
}

func TestChangesThatDependOnValues(t *testing.T) {
	sample := inputs(t, `{}`)
	scaling := `"autoscaling":{"enabled":true,"min":1,"max":5}`
	outside := `"autoscaler":"external",` + scaling
	tagged, wider := `"cluster_autoscaler_tags":true,`+outside, `,"autoscaling":{"enabled":true,"min":1,"max":9}`
	following := pool.Variables{RollOnChange: []lifecycle.Input{"captf_cluster_outputs"}}
	otherOwner := inputs(t, `{}`)
	otherOwner.Tags["captf.io/name"] = "other"
	for _, c := range []struct {
		why           string
		before, after pool.Inputs
		want          lifecycle.Effect
	}{
		{"a default spelt out", pool.Inputs{}, pool.Inputs{Variables: pool.Variables{VMSize: "Standard_D4s_v5"}}, ""},
		{"respaced exports", sample, withExports(sample, `,"`, ",\n\""), ""},
		{"exports that arrive", pool.Inputs{}, pool.Inputs{ClusterOutputs: sample.ClusterOutputs}, lifecycle.UpdateModel},
		{"replicas under autoscaling", inputs(t, "{"+scaling+"}"), inputs(t, `{"replicas":5,`+scaling+"}"), lifecycle.NoEffect},
		{"unused external exports", sample, inputs(t, `{"external_cluster_exports":{"schema":"x"}}`), lifecycle.NoEffect},
		{"a threshold with autoscaling off", sample, inputs(t, `{"autoscaling_scale_in_cpu_percent":10}`), lifecycle.NoEffect},
		{"a threshold under an outside scaler", inputs(t, "{"+outside+"}"), inputs(t, `{"autoscaling_scale_out_cpu_percent":90,`+outside+"}"), lifecycle.NoEffect},
		{"the scaler with autoscaling off", sample, inputs(t, `{"autoscaler":"external"}`), lifecycle.NoEffect},
		{"bounds with autoscaling off", sample, inputs(t, `{"autoscaling":{"enabled":false,"min":1,"max":2}}`), lifecycle.NoEffect},
		{"bounds under an outside scaler", inputs(t, "{"+outside+"}"), inputs(t, "{"+outside+wider+"}"), lifecycle.NoEffect},
		{"bounds in the scaler's tags", inputs(t, "{"+tagged+"}"), inputs(t, "{"+tagged+wider+"}"), lifecycle.UpdateTags},
		{"direct_scaling under autoscaling", inputs(t, "{"+scaling+"}"), inputs(t, `{"direct_scaling":true,`+scaling+"}"), lifecycle.NoEffect},
		{"extend_ignition with cloud-config", sample, inputs(t, `{"extend_ignition":true}`), lifecycle.NoEffect},
		{"no price spelt out", inputs(t, `{"spot":true}`), inputs(t, `{"spot":true,"spot_max_price":-1}`), ""},
		{"a followed size", inputs(t, `{"roll_on_change":["vm_size"]}`), inputs(t, `{"roll_on_change":["vm_size","vm_size"],"vm_size":"Standard_D8s_v5"}`), lifecycle.Replace},
		{"followed exports that arrive", pool.Inputs{Variables: following}, pool.Inputs{Variables: following, ClusterOutputs: sample.ClusterOutputs}, lifecycle.UpdateModel},
		{"an ID in other letters", inputs(t, `{"subnet_id":"`+ownSubnet+`"}`), inputs(t, `{"subnet_id":"`+strings.ToUpper(ownSubnet)+`"}`), ""},
		{"another region", sample, withExports(sample, "westeurope", "northeurope"), lifecycle.Refuse},
		{"another owner", sample, otherOwner, lifecycle.Refuse},
	} {
		var got lifecycle.Effect
		for _, change := range pool.Changes(c.before, c.after) {
			got += change.Effect
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}
