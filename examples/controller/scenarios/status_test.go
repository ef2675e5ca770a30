package scenarios

import (
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// These scenarios check what the objects say about each instance.

func TestModelChangesMarkInstancesOutdated(t *testing.T) {
	w := newPool(t)
	old := w.ids()
	checkOutdated := func(ofOld, ofNew string) func(azuretest.Instance) error {
		return func(instance azuretest.Instance) error {
			want := ofNew
			if slices.Contains(old, instance.ProviderID) {
				want = ofOld
			}
			ours := w.ourMachines()
			index := slices.IndexFunc(
				ours,
				func(m infrav1.ScaleSetMachine) bool { return m.Spec.ProviderID == instance.ProviderID },
			)
			if index < 0 {
				return errors.New(instance.NodeName + " has no ScaleSetMachine")
			}
			status := ours[index].Status
			return errors.Join(
				equal("outdated", status.Outdated, want),
				equal("up to date", status.UpToDate, want == ""),
			)
		}
	}
	const inputs = "encryption_at_host,node_labels,os_disk_size_gib"
	original := w.pool.Spec.DeepCopy()
	w.setVariable("encryption_at_host", true)
	w.setVariable("os_disk_size_gib", 256)
	w.edit(w.pool, func() { w.pool.Spec.NodeLabels = nil })
	w.settle(3, checkOutdated(inputs, ""))
	w.scale(4)
	w.settle(4, checkOutdated(inputs, ""))
	w.must(equal("the pool's up-to-date count", w.pool.Status.UpToDateReplicas, 1))

	w.edit(w.pool, func() { w.pool.Spec.Variables, w.pool.Spec.NodeLabels = original.Variables, original.NodeLabels })
	w.settle(4, checkOutdated("", inputs))
	w.must(equal("the pool's up-to-date count after a revert", w.pool.Status.UpToDateReplicas, 3))
}

func TestOnlySpotNodesAreInterruptible(t *testing.T) {
	w := newPool(t)
	regular := w.ids()
	w.setVariable("roll_paused", true)
	w.setVariable("spot", true)
	w.until(func() error {
		errs := []error{equal("Nodes", len(w.nodes()), 4)}
		for id, node := range w.nodes() {
			_, hasLabel := node.Labels[clusterv1.InterruptibleLabel]
			errs = append(errs, equal(node.Name+" is interruptible", hasLabel, !slices.Contains(regular, id)))
		}
		return errors.Join(errs...)
	})
}

func TestFaultsThatKubectlInjects(t *testing.T) {
	w := newPool(t)
	instances := w.cloud.Instances()
	w.runKubectl("annotate", "node", instances[0].NodeName, sandbox.FaultAnnotation+"=evict")
	w.settle(3, isNot(instances[0].ProviderID))
	w.waitForNodeEvent(instances[0], corev1.EventTypeWarning, "NodeLost", "evicted")

	w.runKubectl("annotate", "cluster", "demo", sandbox.QuotaAnnotation+"=4", sandbox.BadImageAnnotation+"=1.31.4")
	w.scale(5)
	w.untilHas(clusterv1.ReadyCondition, "ScalingInProgress", "4 of 4")
	w.must(errors.Join(equal("instances", len(w.ids()), 4), equal("Nodes", len(w.nodes()), 3)))
	w.runKubectl("annotate", "cluster", "demo", sandbox.QuotaAnnotation+"-", sandbox.BadImageAnnotation+"-")
	w.until(func() error { return equal("Nodes", len(w.nodes()), 4) })

	w.runKubectl("annotate", "node", instances[1].NodeName, sandbox.FaultAnnotation+"=fail")
	w.until(func() error {
		message := conditions.GetMessage(w.ourMachineOf(instances[1].ProviderID), clusterv1.ReadyCondition)
		return equal(message+" has Azure's code", strings.Contains(message, "AllocationFailed"), true)
	})
}
