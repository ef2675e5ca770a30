package pool_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

const taintTagPrefix = "k8s.io_cluster-autoscaler_node-template_taint_"

func TestAutoscalerTagsFollowTaints(t *testing.T) {
	g := running(t, inputs(t, "{"+withScalerTags+"}"))
	for _, c := range []struct {
		taints string
		want   map[string]any
	}{
		{`"example.com/my_gpu=true:NoSchedule","spot:PreferNoSchedule"`,
			map[string]any{"example.com_my~2gpu": "true:NoSchedule", "spot": ":PreferNoSchedule"}},
		{`"a=1:NoSchedule","a=2:NoExecute","b=1:NoExecute","b=2:PreferNoSchedule"`,
			map[string]any{"a": "1:NoSchedule", "b": "1:NoExecute"}},
		{``, map[string]any{}},
	} {
		g.converge(inputs(t, "{"+withScalerTags+`,"node_taints":[`+c.taints+`]}`))
		got := map[string]any{}
		for name, value := range g.scaleSet().Tags() {
			if key, isTaint := strings.CutPrefix(name, taintTagPrefix); isTaint {
				got[key] = value
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", c.taints, diff)
		}
	}
}

func TestConflictingTaintTagsAreRejected(t *testing.T) {
	for variables, want := range map[string]string{
		`"node_taints":["a:NoSchedule","A:NoSchedule"]`:                                    "differ only in letter case",
		`"node_taints":["a:NoSchedule"],"additional_tags":{"` + taintTagPrefix + `a":"x"}`: "so does additional_tags",
	} {
		_, err := inputs(t, "{"+withScalerTags+","+variables+"}").Validate()
		fixture.WantError(t, variables, err, "cluster_autoscaler_tags", want)
	}
}
