package scenarios

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

func TestAMachineHealthCheckReplacesAnInstance(t *testing.T) {
	w := newPool(t)
	before := w.cloud.Instances()
	const deadlock = "KernelDeadlock"
	check := &clusterv1.MachineHealthCheck{ObjectMeta: w.meta("workers")}
	check.Spec.ClusterName = w.cluster.Name
	check.Spec.Selector.MatchLabels = map[string]string{clusterv1.MachinePoolNameLabel: w.name}
	check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
		{Type: deadlock, Status: corev1.ConditionTrue, TimeoutSeconds: new(int32(1))},
	}
	// The Node stays Ready, so repair does not apply, and its pod must be evicted.
	node := w.nodes()[before[1].ProviderID]
	healthy := node.DeepCopy()
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
		Type: deadlock, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Minute)),
	})
	w.must(errors.Join(kube.Status().Patch(w.ctx, &node, client.MergeFrom(healthy)), kube.Create(w.ctx, check)))

	w.settle(3, isNot(before[1].ProviderID))
	w.must(w.keeps(before[0].ProviderID, before[2].ProviderID))
	w.waitForRemovalEvents(before[1], "MachineHealthCheck", deadlock)
}

func TestOnlyACurrentRemediationRequestRemovesAnInstance(t *testing.T) {
	w := newPool(t)
	before := w.ids()
	recovered, overThreshold := w.machineOf(before[0]), w.machineOf(before[1])
	w.setMachineConditions(recovered, map[string]metav1.ConditionStatus{
		clusterv1.MachineHealthCheckSucceededCondition: metav1.ConditionTrue,
		clusterv1.MachineOwnerRemediatedCondition:      metav1.ConditionFalse,
	})
	w.setMachineConditions(overThreshold, map[string]metav1.ConditionStatus{
		clusterv1.MachineHealthCheckSucceededCondition: metav1.ConditionFalse,
	})
	w.until(func() error {
		return equal(
			"the stale request exists",
			conditions.Has(w.machineOf(before[0]), clusterv1.MachineOwnerRemediatedCondition),
			false,
		)
	})
	w.pass(10 * time.Minute)
	w.must(errors.Join(w.keeps(before...), w.has(infrav1.SettledCondition, "Settled")))
}

func (w *world) setMachineConditions(machine *clusterv1.Machine, statuses map[string]metav1.ConditionStatus) {
	w.must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		w.must(w.read(machine))
		for kind, status := range statuses {
			conditions.Set(machine, metav1.Condition{Type: kind, Status: status, Reason: "Test"})
		}
		return kube.Status().Update(w.ctx, machine)
	}))
}
