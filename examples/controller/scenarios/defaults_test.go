package scenarios

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

// newDefaultPool is a settled pool of three that sets only its image.
func newDefaultPool(t *testing.T) *world {
	w := newWorld(t)
	w.pool.Spec.Variables.Raw = []byte(`{"image_id": "/communityGalleries/example/images/node/versions/1.0.0"}`)
	w.machinePool.Spec.Template.Spec.MinReadySeconds = nil
	w.machinePool.Spec.Template.Spec.Deletion = clusterv1.MachineDeletionSpec{}
	w.createPool()
	w.settle(3)
	return w
}

// checkAllPodsRun checks that each of the three instances still works, and that no pod was evicted.
func (w *world) checkAllPodsRun() error {
	errs := []error{equal("instances", len(w.ids()), 3)}
	for _, instance := range w.cloud.Instances() {
		pod, exists := w.pods()[instance.NodeName]
		isRunning := instance.Works && exists && pod.DeletionTimestamp.IsZero()
		errs = append(errs, equal("the pod on "+instance.NodeName+" runs", isRunning, true))
	}
	return errors.Join(errs...)
}

func TestADefaultScaleInObeysADisruptionBudget(t *testing.T) {
	w := newDefaultPool(t)
	before := w.cloud.Instances()
	w.must(equal("autoscale settings", len(w.cloud.AutoscaleSettings()), 1))
	budget := w.forbidEvictions()
	w.scale(2)
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, "disruption budget")
	w.pass(90 * time.Minute)
	w.must(w.checkAllPodsRun())

	w.allowEvictions(budget, 1)
	w.settle(2)
	for _, instance := range before {
		if !slices.Contains(w.ids(), instance.ProviderID) {
			w.waitForRemovalEvents(instance, "(scale-in)")
		}
	}
}

func TestADefaultDeletionObeysADisruptionBudget(t *testing.T) {
	w := newDefaultPool(t)
	before := w.cloud.Instances()
	budget := w.forbidEvictions()
	w.must(kube.Delete(w.ctx, w.machinePool))
	// The drain has one simulated hour, which must not pass while Cluster API works in real time.
	w.waitForPoolDeletionStart()
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason)
	w.await("Cluster API to start a drain", func() bool {
		return slices.ContainsFunc(w.machines(), func(m clusterv1.Machine) bool {
			return strings.Contains(conditions.GetMessage(&m, clusterv1.MachineDeletingCondition), "disruption budget")
		})
	})
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, "disruption budget")
	w.pass(15 * time.Minute)
	w.must(w.checkAllPodsRun())

	w.allowEvictions(budget, 3)
	w.until(w.nothingIsLeft)
	for _, instance := range before {
		w.waitForRemovalEvents(instance, "the pool is being deleted")
	}
}
