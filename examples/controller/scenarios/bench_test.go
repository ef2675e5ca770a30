package scenarios

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

// BenchmarkSettledReconcile times a pool of 10 while its cluster grows. Each Node has a Machine.
// The time includes the API server's. The allocations are the controller's and the simulated Azure's.
func BenchmarkSettledReconcile(b *testing.B) {
	w := newBenchmarkWorld(b)
	createdCount := len(w.ids())
	for _, nodeCount := range []int{50, 5000} {
		errs := make([]error, nodeCount-createdCount)
		workqueue.ParallelizeUntil(w.ctx, 16, len(errs), func(i int) { errs[i] = w.createOtherNode(createdCount + i) })
		w.must(errors.Join(errs...))
		createdCount = nodeCount
		reconcile := func() {
			w.cloud.Advance(5 * time.Minute)
			w.must(w.sim.RunDueReconciles(w.ctx))
		}
		reconcile()
		b.Run(fmt.Sprint("nodes=", nodeCount), func(b *testing.B) {
			b.ReportAllocs()
			w.requests.takeURLs()
			for b.Loop() {
				reconcile()
			}
			b.ReportMetric(float64(len(w.requests.takeURLs()))/float64(b.N), "gets/op")
		})
		w.observe()
		w.must(
			errors.Join(
				w.has(infrav1.SettledCondition, "Settled"),
				equal("serving", w.pool.Status.ServingReplicas, 10),
			),
		)
	}
}

// BenchmarkWebhook times the API server's dry run of an update, before and after the webhook is installed.
func BenchmarkWebhook(b *testing.B) {
	w := newBenchmarkWorld(b)
	buildUpdate := func(labelCount int) *infrav1.ScaleSetMachinePool {
		update := w.pool.DeepCopy()
		for i := range labelCount {
			update.Spec.NodeLabels[fmt.Sprint("example.com/label-", i)] = "value"
		}
		return update
	}
	runUpdates := func(webhook string) {
		for _, labelCount := range []int{10, 100, 1000} {
			b.Run(fmt.Sprintf("webhook=%s/labels=%d", webhook, labelCount), func(b *testing.B) {
				b.ReportAllocs()
				update := buildUpdate(labelCount)
				for b.Loop() {
					w.must(w.home.Patch(w.ctx, update.DeepCopy(), client.MergeFrom(w.pool), client.DryRunAll))
				}
			})
		}
	}
	runUpdates("off")
	w.runAsDeployed()
	invalid := w.pool.DeepCopy()
	invalid.Spec.Variables.Raw = []byte(`{"vm_sise": "Standard_D8s_v5"}`)
	w.await("the webhook to reject a typo", func() bool {
		return w.home.Patch(w.ctx, invalid.DeepCopy(), client.MergeFrom(w.pool), client.DryRunAll) != nil
	})
	runUpdates("on")
}

// newBenchmarkWorld has a settled pool of 10 on an API server without Cluster API, whose work would be timed too.
func newBenchmarkWorld(b *testing.B) *world {
	api, err := sandbox.StartAPIServer()
	b.Cleanup(func() {
		if err := api.Stop(); err != nil {
			b.Error(err)
		}
	})
	if err != nil {
		b.Fatal(err)
	}
	w := newWorldOn(b, api)
	w.machinePool.Spec.Replicas = new(int32(10))
	w.must(api.Create(w.ctx, w.machinePool))
	w.must(
		errors.Join(
			controllerutil.SetControllerReference(w.machinePool, w.pool, sandbox.Scheme),
			api.Create(w.ctx, w.pool),
		),
	)
	w.until(func() error {
		return errors.Join(
			w.has(infrav1.SettledCondition, "Settled"),
			equal("serving", w.pool.Status.ServingReplicas, 10),
		)
	})
	for _, ours := range w.ourMachines() {
		w.must(w.createMachine(ours.Name, w.name))
	}
	return w
}

func (w *world) createMachine(name, poolName string) error {
	machine := &clusterv1.Machine{ObjectMeta: w.meta(name), Spec: clusterv1.MachineSpec{
		ClusterName: sandbox.ClusterName,
		Bootstrap:   clusterv1.Bootstrap{DataSecretName: new("")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: infrav1.GroupVersion.Group, Kind: infrav1.MachineKind, Name: name,
		},
	}}
	machine.Labels = map[string]string{
		clusterv1.ClusterNameLabel:     sandbox.ClusterName,
		clusterv1.MachinePoolNameLabel: poolName,
	}
	return w.home.Create(w.ctx, machine)
}

// createOtherNode creates a Ready Node and its Machine in another pool of 100.
func (w *world) createOtherNode(index int) error {
	poolName := fmt.Sprint("other", index/100)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-00000000%06d", poolName, index)}}
	node.Spec.ProviderID = fmt.Sprintf("azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/"+
		"virtualMachineScaleSets/%s-00000000/virtualMachines/%d", poolName, index)
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return errors.Join(w.home.Create(w.ctx, node), w.createMachine(node.Name, poolName))
}
