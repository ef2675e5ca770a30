package pool_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// unparsed returns what ParseInputs leaves of a document that it refuses.
func unparsed(t *testing.T, document []byte) pool.Inputs {
	t.Helper()
	in, err := pool.ParseInputs(document)
	if err == nil {
		t.Fatalf("it parsed: %.200s", document)
	}
	if _, err := pool.PlanApply(in, pool.Observed{}, pool.State{}); !errors.Is(err, pool.ErrInvalid) {
		t.Errorf("PlanApply gives %v", err)
	}
	return in
}

// planToken returns the plan that PlanApply gives beside its error for invalid inputs.
func planToken(t *testing.T, in pool.Inputs, g *group) pool.Plan {
	t.Helper()
	plan, err := pool.PlanApply(in, g.seen(), g.state)
	if !errors.Is(err, pool.ErrInvalid) {
		t.Errorf("PlanApply gives %v, expected ErrInvalid", err)
	}
	return plan
}

func nameOf(in pool.Inputs) string {
	scope, _ := pool.Locate(in, pool.State{})
	return scope.ScaleSetName
}

func TestWhatAFaultyDocumentStillGives(t *testing.T) {
	flood := numbered(`"a#":[]`, 2000)
	g := running(t, inputs(t, `{"bootstrap_data":"I2Nsb3VkLWNvbmZpZwo="}`))
	update := bodyOf(t, g.plan(inputs(t, `{}`)), pool.UpdateScaleSet)
	for _, c := range []struct {
		set        string
		name, data bool
	}{
		{`"additional_tags":{"a":[]}`, true, true},
		{`"favourite_colour":1`, true, true},
		{`"vm_sise":"x","replicas":"many","autoscaling":[]`, true, true},
		{`"tags":{},"labels":{},"node_labels":{}`, true, true}, // captf_tags and node_labels are there
		{`"external_cluster_exports":7`, true, true},
		{`"additional_tags":{` + flood + `}`, true, true},
		{`"node_labels":[]`, true, false},
		{`"extend_ignitoin":true`, true, false},
		{`"bootstrap_format":{}`, true, false},
		{`"os_disk_size_gib":"big"`, true, true},
		{`"os_disk_size_gib":"big","os_disk_ephemeral":"CacheDisk"`, false, false},
		{`"data_disks":[{"lun":0}]`, false, false},
		{`"spott":true`, false, false},
		{`"spott":true,"spot":null`, false, false},
		{`"os_disk":"StandardSSD_LRS"`, false, false}, // as near to the disk's type as to its size
		{`"kubernetes_version":1.31`, false, false},
		{`"failure_domains":["1",{}]`, false, false},
		{`"additional_tags":{` + flood + `},"spot":"yes"`, false, false}, // more faults than are listed
		{`"additional_tags":{` + flood + `},"spott":true`, false, false},
		{flood + `,"spott":true`, false, false},
	} {
		in, want := unparsed(t, fixture.Inputs(t, "{"+c.set+"}")), ""
		if c.name {
			want = fixture.ScaleSet
		}
		scope, err := pool.Locate(in, pool.State{})
		if err != nil || scope.ScaleSetName != want || len(refresh(t, in, g.seen(), g.state).Instances) != 3 {
			t.Errorf("%.80s: the name %q, %v", c.set, scope.ScaleSetName, err)
		}
		if plan := planToken(t, in, g); (calls(plan) != "") != c.data {
			t.Errorf("%.80s: the steps are %v", c.set, plan.Steps)
		} else if c.data {
			expect(t, bodyOf(t, plan, pool.UpdateScaleSet), update)
		}
	}
}

func TestTheTokenFlowsWithoutAnImage(t *testing.T) {
	g := running(t, inputs(t, `{"bootstrap_data":"I2Nsb3VkLWNvbmZpZwo="}`))
	plan := planToken(t, unparsed(t, fixture.Inputs(t, `{"image_id":[]}`)), g)
	if body := string(fixture.Encode(t, bodyOf(t, plan, pool.UpdateScaleSet))); strings.Contains(body, "imageReference") || !strings.Contains(body, "customData") {
		t.Errorf("the body is %.300s", body)
	}
}

func TestUnreadableClusterExportsDoNotSelectTheExternalOnes(t *testing.T) {
	in := unparsed(t, fixture.Inputs(t, fmt.Sprintf(`{"captf_cluster_outputs":[],"external_cluster_exports":%s}`, inputs(t, `{}`).ClusterOutputs)))
	if scope, err := pool.Locate(in, pool.State{}); err == nil {
		t.Errorf("got %+v", scope)
	}
}

// Each document sets inputs that are in the name, some only together.
var namedDocuments = []string{
	`{"spot":true,"trusted_launch":true,"failure_domains":["2"],"os_disk_storage_account_type":"Standard_LRS","roll_token":"a"}`,
	`{"roll_on_change":["image_id","vm_size"],"vm_size":"Standard_D8s_v5"}`,
	`{"os_disk_ephemeral":"CacheDisk","vm_size":"Standard_D8s_v3","os_disk_size_gib":64,"image_id":null,"marketplace_image":` + marketplace + `}`,
	`{"roll_on_change":["external_cluster_exports"],"subnet_id":"` + ownSubnet + `"}`,
}

func TestAFaultyDocumentNeverGivesAWrongName(t *testing.T) {
	for _, set := range namedDocuments {
		document, right := string(fixture.Inputs(t, set)), nameOf(inputs(t, set))
		for _, row := range input.All() {
			key := `"` + row.Name + `":`
			for _, at := range indexes(document, key) {
				for _, replacement := range []string{`"` + row.Name + `x":`, key + `[[]],"unrelated":`, key + `null,` + key} {
					in, err := pool.ParseInputs([]byte(document[:at] + replacement + document[at+len(key):]))
					if got := nameOf(in); err != nil && got != "" && got != right {
						t.Errorf("%s with %s: the name is %s, and should be %s or none", set, replacement, got, right)
					}
				}
			}
		}
	}
}

func indexes(text, part string) (all []int) {
	for from := 0; ; from++ {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return all
		}
		from += i
		all = append(all, from)
	}
}

func TestWhatFaultyVariablesStillGive(t *testing.T) {
	g := running(t, inputs(t, `{"bootstrap_data":"I2Nsb3VkLWNvbmZpZwo="}`))
	good := inputs(t, `{}`)
	update := bodyOf(t, g.plan(good), pool.UpdateScaleSet)
	base := good
	base.Variables = pool.Variables{Spot: true} // None of these may show through.

	in, err := base.WithVariablesJSON(fixture.Encode(t, good.Variables))
	fixture.Check(t, err)
	expect(t, bodyOf(t, g.plan(in), pool.UpdateScaleSet), update)
	for _, none := range []string{"", " null ", "{}"} {
		in, err := base.WithVariablesJSON([]byte(none))
		fixture.Check(t, err)
		expect(t, in.Variables, pool.Variables{})
	}

	for _, c := range []struct {
		raw, fault string
		name, data bool
	}{
		{`{"vm_sise":"x"}`, "vm_sise", true, true},
		{`{"replicas":9}`, "replicas", true, true},
		{`{"colour":1,"os_disk_size_gib":1}`, "os_disk_size_gib", true, true},
		{`{"extend_ignitoin":true}`, "extend_ignitoin", true, false},
		{`{"spott":true}`, "spott", false, false},
		{`{"vm_size":[],"roll_on_change":["vm_size"]}`, "vm_size", false, false},
		{`{"spot":`, "cannot read", false, false},
		{`[]`, "object", false, false},
	} {
		in, err := base.WithVariablesJSON([]byte(strings.Replace(c.raw, "{", fmt.Sprintf(`{"image_id":%q,`, good.Variables.ImageID), 1)))
		fixture.WantError(t, c.raw, err, c.fault)
		if _, err := pool.PlanApply(in, g.seen(), g.state); !errors.Is(err, pool.ErrInvalid) {
			t.Errorf("%s: PlanApply gives %v", c.raw, err)
		}
		if name := nameOf(in); (name != "") != c.name || (c.name && name != fixture.ScaleSet) || len(refresh(t, in, g.seen(), g.state).Instances) != 3 {
			t.Errorf("%s: the name is %q", c.raw, name)
		}
		if plan := planToken(t, in, g); (calls(plan) != "") != c.data {
			t.Errorf("%s: the steps are %v", c.raw, plan.Steps)
		} else if c.data {
			expect(t, bodyOf(t, plan, pool.UpdateScaleSet), update)
		}
	}
}
