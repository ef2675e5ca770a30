package scenarios

import (
	"errors"
	"slices"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

const scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

func TestClusterAutoscalerGetsNoSecondScaler(t *testing.T) {
	for name, annotations := range map[string]map[string]string{
		"on the scale set":   {clusterv1.ReplicasManagedByAnnotation: "cluster-autoscaler"},
		"on the MachinePool": {clusterv1.AutoscalerMinSizeAnnotation: "1", clusterv1.AutoscalerMaxSizeAnnotation: "10"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.machinePool.Annotations, w.pool.Spec.Autoscaling = annotations, &infrav1.Bounds{Min: 1, Max: 10}
			w.pool.Spec.Variables.Raw = []byte(`{"image_id": "/communityGalleries/example/images/node/versions/1.0.0", "autoscaler": "native"}`)
			w.createPool()
			w.settle(3)
			w.must(equal("autoscale settings", len(w.cloud.AutoscaleSettings()), 0))
		})
	}
}

func TestARollsNewNodesAreProtectedFromScaleDown(t *testing.T) {
	w := newWorld(t)
	w.machinePool.Annotations = map[string]string{clusterv1.ReplicasManagedByAnnotation: "cluster-autoscaler"}
	w.pool.Spec.Autoscaling = &infrav1.Bounds{Min: 1, Max: 10}
	w.createPool()
	w.settle(3)
	old := w.ids()
	protected := func() (ids []string) {
		for id, node := range w.nodes() {
			if node.Annotations[scaleDownDisabled] == "true" {
				ids = append(ids, id)
			}
		}
		return ids
	}
	w.must(same("protected Nodes with no roll", protected(), nil))

	// A user protects one new Node before the controller sees it.
	w.rollAllAtOnce()
	w.setVariable("roll_paused", true)
	w.setVersion("v1.32.0")
	w.until(func() error { return equal("instances", len(w.ids()), 6) })
	w.stop()
	w.until(func() error { return equal("Nodes", len(w.nodes()), 6) })
	fresh := slices.DeleteFunc(w.ids(), func(id string) bool { return slices.Contains(old, id) })
	users := w.nodes()[fresh[0]]
	w.annotate(&users, scaleDownDisabled, "true")
	w.start()
	w.until(func() error { return same("protected Nodes", protected(), fresh) })
	w.pass(15 * time.Minute)
	w.must(errors.Join(same("protected Nodes in a pause", protected(), fresh), equal("autoscale settings", len(w.cloud.AutoscaleSettings()), 0)))

	w.setVariable("roll_paused", nil)
	w.settle(3, hasImage("1.32.0"))
	w.until(func() error { return same("protected Nodes after the roll", protected(), fresh[:1]) })
}
