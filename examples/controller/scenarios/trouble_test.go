package scenarios

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

// In these scenarios others interfere, or something is wrong.

func TestOneShortListCostsNoNode(t *testing.T) {
	w := newPool(t)
	before, machines := w.ids(), w.machines()
	w.lists.armed.Store(true)
	w.until(func() error { return equal("the short list is still to come", w.lists.armed.Load(), false) })
	w.must(errors.Join(same("the list", w.pool.Spec.ProviderIDList, before), equal("replicas", w.pool.Status.Replicas, 3)))
	w.settle(3)
	for _, m := range machines {
		w.must(equal("the Machine's UID", w.machineOf(m.Spec.ProviderID).UID, m.UID))
	}
}

func TestAnEvictedInstanceTakesOnlyItsOwnMachine(t *testing.T) {
	w := newPool(t)
	before := w.ids()
	// Cluster API must not wait to drain the dead Node.
	w.forbidEvictions()
	w.must(w.cloud.Evict(before[0]))
	w.settle(3, isNot(before[0]))
	w.must(equal("the others stayed", slices.Contains(w.ids(), before[1]) && slices.Contains(w.ids(), before[2]), true))
}

func TestMachinesThatGoWithThePoolWishNothing(t *testing.T) {
	w := newPool(t)
	before := w.ids()
	// A foreground deletion may reach the Machines first. A policy that rejects
	// the deletion of our pool extends the period in which only they are being deleted.
	binding := w.forbidPoolDeletion()
	w.must(kube.Delete(w.ctx, w.machinePool))
	for _, m := range w.machines() {
		w.must(kube.Delete(w.ctx, &m))
	}
	w.pass(10 * time.Minute)
	w.must(errors.Join(same("instances", w.ids(), before), w.has(infrav1.SettledCondition, "Settled")))

	w.undrained = true
	w.must(kube.Delete(w.ctx, binding))
	w.await("the API server to accept the deletion", func() bool {
		return client.IgnoreNotFound(kube.Delete(w.ctx, w.pool)) == nil
	})
	// Cluster API has backed off after the rejections.
	w.annotate(w.machinePool, "example.com/wake", "")
	w.until(w.nothingIsLeft)
}

func (w *world) forbidPoolDeletion() (binding client.Object) {
	objects, err := sandbox.ParseManifest(fmt.Appendf(nil, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], resources: [scalesetmachinepools], operations: [DELETE]}]
  validations: [{expression: "request.namespace != '%[1]s'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, w.name))
	w.must(err)
	w.must(errors.Join(kube.Create(w.ctx, objects[0]), kube.Create(w.ctx, objects[1])))
	w.await("the policy to apply", func() bool { return kube.Delete(w.ctx, w.pool, client.DryRunAll) != nil })
	return objects[1]
}

func TestAnOutsideScalerOwnsTheReplicas(t *testing.T) {
	w := newPool(t)
	w.annotate(w.machinePool, clusterv1.ReplicasManagedByAnnotation, "scaler")
	w.untilHas(infrav1.SettledCondition, infrav1.InvalidInputReason, "autoscaling", "min and max")
	w.setVariable("autoscaler", "external")
	w.edit(w.pool, func() { w.pool.Spec.Autoscaling = &infrav1.Bounds{Min: 1, Max: 10} })
	w.settle(3)

	w.must(w.cloud.Resize(w.cloud.ScaleSets()[0].Name, 5))
	w.settle(5)
	w.until(func() error { return equal("spec.replicas", *w.machinePool.Spec.Replicas, 5) })
	w.scale(2)
	w.until(func() error { return equal("spec.replicas", *w.machinePool.Spec.Replicas, 5) })
	w.must(w.shows(5))
}

// The other scenarios would pass with no watches, since a pool comes back by itself.
func TestEditsWakeTheController(t *testing.T) {
	w := newPool(t)
	for what, change := range map[string]func(){
		"a token":         func() { w.putToken(secretMark + "-second") },
		"the pool":        func() { w.setVariable("repair_after_minutes", 20) },
		"the MachinePool": func() { w.edit(w.machinePool, func() { w.machinePool.Spec.FailureDomains = []string{"1", "2", "3"} }) },
		"a Machine":       func() { w.annotate(w.machineOf(w.ids()[0]), clusterv1.DeleteMachineAnnotation, "yes") },
		"the Cluster":     func() { w.edit(w.cluster, func() { w.cluster.Spec.Paused = ptr.To(true) }) },
	} {
		before := w.controller.EventCount()
		change()
		w.await("a reconcile after an edit of "+what, func() bool { return w.controller.EventCount() > before })
	}
}

func TestPausing(t *testing.T) {
	w := newPool(t)
	for _, pause := range []func(bool){
		func(on bool) { w.edit(w.cluster, func() { w.cluster.Spec.Paused = &on }) },
		func(on bool) {
			w.edit(w.pool, func() {
				if w.pool.Annotations[clusterv1.PausedAnnotation] = ""; !on {
					delete(w.pool.Annotations, clusterv1.PausedAnnotation)
				}
			})
		},
		func(on bool) {
			if w.unannotate(w.machinePool, clusterv1.PausedAnnotation); on {
				w.annotate(w.machinePool, clusterv1.PausedAnnotation, "")
			}
		},
	} {
		n := len(w.ids())
		pause(true)
		w.untilHas(clusterv1.PausedCondition, clusterv1.PausedReason)
		w.must(w.has(infrav1.SettledCondition, clusterv1.PausedReason))
		w.must(equal("the gauge paused", w.metrics()["paused"], 1))
		w.scale(int32(n + 1))
		w.pass(10 * time.Minute)
		w.must(equal("the capacity while paused", w.cloud.ScaleSets()[0].Capacity, n))
		pause(false)
		w.settle(n + 1)
		w.must(w.has(clusterv1.PausedCondition, clusterv1.NotPausedReason))
	}
}

func TestAnUnreachableClusterCostsNoNode(t *testing.T) {
	w := newPool(t)
	before := w.ids()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	w.putSecret("demo-kubeconfig", kubeconfig.FromEnvTestConfig(&rest.Config{Host: down.URL, Username: "test"}, w.cluster))
	w.untilHas(infrav1.ClusterReachableCondition, "Unreachable", "listing Nodes")

	// Repair holds and the token flows. A scale-in still chooses the marked Machine, and waits to drain it.
	w.putToken(secretMark + "-second")
	w.pass(30 * time.Minute)
	w.must(errors.Join(
		w.has(infrav1.WarningCondition, "RepairHeld"),
		w.hasToken(secretMark+"-second"),
	))
	w.awaitEvent("RepairHeld")
	w.annotate(w.machineOf(before[1]), clusterv1.DeleteMachineAnnotation, "yes")
	w.scale(2)
	w.untilHas(infrav1.SettledCondition, infrav1.FailedReason, "unreachable")
	w.putSecret("demo-kubeconfig", []byte("users: "+secretMark))
	w.untilHas(infrav1.ClusterReachableCondition, "Unreachable", "no usable kubeconfig")
	w.must(same("instances", w.ids(), before))

	w.putSecret("demo-kubeconfig", kubeconfig.FromEnvTestConfig(kube.Config, w.cluster))
	w.settle(2, isNot(before[1]))
}

func TestBadInputsHideNoInstance(t *testing.T) {
	w := newPool(t)
	w.setVariable("vm_sise", "Standard_D8s_v5")
	w.untilHas(infrav1.SettledCondition, infrav1.InvalidInputReason, `did you mean "vm_size"`)
	w.awaitEvent(infrav1.InvalidInputReason)
	w.must(w.cloud.Resize(w.cloud.ScaleSets()[0].Name, 4))
	w.until(func() error { return w.shows(4) })
	w.must(w.cloud.Evict(w.ids()[0]))
	w.until(func() error { return w.shows(3) })
	w.putToken(secretMark + "-second")
	w.until(func() error { return w.hasToken(secretMark + "-second") })

	w.setVariable("captf_tags", map[string]string{"captf.io/name": "another"})
	w.setVariable("vm_sise", nil)
	w.untilHas(infrav1.SettledCondition, infrav1.InvalidInputReason, "captf_tags", "is no variable")

	w.putSecret("demo-exports", []byte("{"+secretMark))
	w.setVariable("captf_tags", nil)
	w.untilHas(infrav1.SettledCondition, infrav1.InvalidInputReason, "captf_cluster_outputs", "the Secret demo-exports")
	w.must(w.shows(3))
	w.putSecret("demo-exports", w.exports())
	w.settle(3)
}

func TestADamagedStateStopsThePoolUntilItIsRemoved(t *testing.T) {
	w := newPool(t)
	before := w.ids()
	w.annotate(w.pool, infrav1.StateAnnotation, "{")
	// A change of the State alone waits for the next regular reconcile.
	w.untilHas(infrav1.SettledCondition, infrav1.StateUnusableReason)
	w.must(w.shows(3))
	w.edit(w.pool, func() { delete(w.pool.Annotations, infrav1.StateAnnotation) })
	w.settle(3)
	w.must(same("instances", w.ids(), before))
}

func TestAPoolThatWasNeverLocatedCanBeDeleted(t *testing.T) {
	w := newWorld(t)
	w.deleteSecret("demo-exports")
	w.createPool()
	w.untilHas(infrav1.SettledCondition, infrav1.MissingInputReason, "the Secret demo-exports is missing")
	w.must(errors.Join(
		same("finalizers", w.pool.Finalizers, []string{infrav1.Finalizer}),
		equal("provisioned", ptr.Deref(w.machinePool.Status.Initialization.InfrastructureProvisioned, false), false),
	))
	w.must(kube.Delete(w.ctx, w.machinePool))
	w.until(w.nothingIsLeft)
}

func TestAPoolThatCannotBeFoundKeepsItsFinalizer(t *testing.T) {
	w := newPool(t)
	w.deleteSecret("demo-exports")
	w.untilHas(infrav1.SettledCondition, infrav1.MissingInputReason)
	w.stop()
	w.edit(w.pool, func() { delete(w.pool.Annotations, infrav1.StateAnnotation) })
	w.must(kube.Delete(w.ctx, w.machinePool))
	w.start()
	w.untilHas(clusterv1.ReadyCondition, clusterv1.DeletingReason)
	w.pass(10 * time.Minute)
	w.must(errors.Join(w.read(w.pool), w.has(infrav1.SettledCondition, infrav1.MissingInputReason), equal("Machines", len(w.machines()), 3)))

	w.undrained = true
	w.putSecret("demo-exports", w.exports())
	w.until(w.nothingIsLeft)
}
