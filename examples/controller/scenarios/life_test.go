package scenarios

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// These scenarios follow a pool through its ordinary life.

func TestCreate(t *testing.T) {
	w := newPool(t)
	status := w.pool.Status
	state, err := pool.ParseState([]byte(w.pool.Annotations[infrav1.StateAnnotation]))
	w.must(errors.Join(
		err, equal("the State is missing", state.IsZero(), false),
		same("finalizers", w.pool.Finalizers, []string{infrav1.Finalizer}),
		equal("the provider ID", w.pool.Spec.ProviderID, strings.Split(w.ids()[0], "/virtualMachines/")[0]),
		equal("provisioned", status.Initialization.Provisioned, true),
		equal("up to date", status.UpToDateReplicas, 3),
		equal("the CPU", status.Capacity.Cpu().String(), "4"),
		equal("the memory", status.Capacity.Memory().String(), "16Gi"),
		equal("the platform", status.NodeInfo, infrav1.NodeInfo{Architecture: "amd64", OperatingSystem: "linux"}),
		w.has(infrav1.WarningCondition, "NoWarnings"), w.has(infrav1.ClusterReachableCondition, "Reachable"),
	))
	w.settle(3, func(instance azuretest.Instance) error {
		m := w.machineOf(instance.ProviderID).Status
		return errors.Join(
			equal("the MachinePool's phase", w.machinePool.Status.Phase, "Running"),
			equal("the Machine's Node", m.NodeRef.Name, instance.NodeName),
			equal("the Machine's zone", m.FailureDomain, instance.Zone),
			equal("the Machine's addresses", len(m.Addresses), 2),
			equal("booted with the label", w.cloud.BootedWith(instance.ProviderID, "example.com/role=worker"), true),
		)
	})
	var zones []string
	for _, m := range w.machines() {
		zones = append(zones, m.Status.FailureDomain)
	}
	w.must(same("zones", zones, []string{"1", "2", "3"}))
	w.awaitEvent("CreateScaleSet")

	version := w.pool.ResourceVersion
	w.pass(15 * time.Minute)
	w.must(equal("the resource version of a settled pool", w.pool.ResourceVersion, version))
}

func TestANewTokenReplacesNoNode(t *testing.T) {
	w := newPool(t)
	before, state := w.ids(), w.pool.Annotations[infrav1.StateAnnotation]
	const token = secretMark + "-second"
	w.putToken(token)
	w.until(func() error { return w.hasToken(token) })
	w.awaitEvent("UpdateScaleSet")
	w.settle(3)
	w.must(same("the pool's list", w.pool.Spec.ProviderIDList, before))
	w.must(equal("the State has changed", w.pool.Annotations[infrav1.StateAnnotation] != state, true))

	w.scale(4)
	w.settle(4, func(i azuretest.Instance) error {
		return equal(i.NodeName+" has the new token", w.cloud.BootedWith(i.ProviderID, token), !slices.Contains(before, i.ProviderID))
	})
}

func TestScaleUpFromZero(t *testing.T) {
	w := newWorld(t)
	w.machinePool.Spec.Replicas = ptr.To[int32](0)
	w.createPool()
	w.settle(0)
	w.must(equal("the CPU of a node to come", w.pool.Status.Capacity.Cpu().String(), "4"))
	w.scale(2)
	w.settle(2)
	first := w.ids()
	w.scale(5)
	w.settle(5)
	for _, id := range first {
		w.must(equal("an earlier instance is listed", slices.Contains(w.machinePool.Spec.ProviderIDList, id), true))
	}
}

func TestScaleInDrainsTheMarkedMachine(t *testing.T) {
	w := newPool(t)
	// Unmarked, the oldest would go. The middle one is first in no order.
	before := w.cloud.Instances()
	marked := before[1]
	w.annotate(w.machineOf(marked.ProviderID), clusterv1.DeleteMachineAnnotation, "yes")
	w.pass(10 * time.Minute)
	w.must(w.shows(3))

	w.scale(2)
	w.settle(2)
	w.must(same("the list", w.machinePool.Spec.ProviderIDList, []string{before[0].ProviderID, before[2].ProviderID}))
	_, stayed := w.pods()[marked.NodeName]
	w.must(errors.Join(equal("the marked Machine's pod stayed", stayed, false), equal("pods", len(w.pods()), 2)))
	w.awaitEvent("Drain")
	w.waitForRemovalEvents(marked, "(scale-in)")
}

func TestADeletedMachineIsReplaced(t *testing.T) {
	w := newPool(t)
	before, instance := w.ids(), w.cloud.Instances()[1]
	id, machine := before[1], w.machineOf(before[1])
	const hook = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/backup"
	w.annotate(machine, hook, "test")
	w.must(kube.Delete(w.ctx, machine))

	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, machine.Name)
	w.pass(10 * time.Minute)
	w.must(errors.Join(
		equal("the Node is Ready while the hook runs", sandbox.IsReady(w.nodes()[id]), true),
		equal("why it leaves", w.ourMachineOf(id).Status.Leaving, string(pool.CauseRequest)),
	))

	w.edit(machine, func() { delete(machine.Annotations, hook) })
	w.until(func() error {
		if !slices.Contains(w.ids(), id) {
			return nil
		}
		w.must(same("finalizers while the instance exists", w.ourMachineOf(id).Finalizers, []string{infrav1.Finalizer}))
		return errors.New("the instance is still there")
	})
	w.settle(3, isNot(id))
	w.waitForRemovalEvents(instance, "deleted its Machine "+machine.Name)
	w.must(equal("the others stayed", slices.Contains(w.ids(), before[0]) && slices.Contains(w.ids(), before[2]), true))
}

func TestADisruptionBudgetHoldsAVersionRoll(t *testing.T) {
	w := newPool(t)
	old := w.cloud.Instances()
	budget := w.forbidEvictions()
	w.setVersion("v1.32.0")
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, "disruption budget")
	w.until(func() error { return equal("the MachinePool's Nodes", len(w.machinePool.Status.NodeRefs), 4) })

	// Each blocked pass saves the State, and no save may ask for another pass.
	// A late event from Cluster API can spoil one try, but spinning spoils all.
	w.until(func() error {
		events, version := w.controller.EventCount(), w.pool.ResourceVersion
		w.pass(5 * time.Minute)
		w.must(equal("the State was saved", w.pool.ResourceVersion != version, true))
		return equal("reconciles that a watch asked for", w.controller.EventCount()-events, 0)
	})
	cordoned := 0
	for _, instance := range old {
		pod, runs := w.pods()[instance.NodeName]
		w.must(equal("the pod on "+instance.NodeName+" runs", runs && pod.DeletionTimestamp.IsZero(), true))
		if w.nodes()[instance.ProviderID].Spec.Unschedulable {
			cordoned++
		}
	}
	w.must(errors.Join(equal("cordoned Nodes", cordoned, 1), equal("replicas", w.pool.Status.Replicas, 4), equal("up to date", w.pool.Status.UpToDateReplicas, 1)))

	// The token flows past the blocked drain.
	w.putToken(secretMark + "-held")
	w.until(func() error { return w.hasToken(secretMark + "-held") })

	w.must(equal("status.version in mid-roll", w.pool.Status.Version, "v1.31.4"))
	w.allowEvictions(budget, 3)
	w.settle(3, hasImage("1.32.0"))
	w.must(equal("status.version", w.pool.Status.Version, "v1.32.0"))
	w.must(equal("status.image", path.Base(w.pool.Status.Image), "1.32.0"))
	for _, instance := range old {
		w.waitForRemovalEvents(instance, "(roll)", "v1.32.0")
	}
	w.must(errors.Join(equal("scale sets", len(w.cloud.ScaleSets()), 1), equal("up to date", w.pool.Status.UpToDateReplicas, 3)))
}

func TestANewImageRolls(t *testing.T) {
	w := newPool(t)
	providerID := w.pool.Spec.ProviderID
	w.setVariable("image_id", "/communityGalleries/example/images/patched/versions/2.0.0")
	w.until(func() error {
		ready := 0
		for _, node := range w.nodes() {
			if sandbox.IsReady(node) && !node.Spec.Unschedulable {
				ready++
			}
		}
		if instances := len(w.ids()); ready < 3 || instances > 4 {
			t.Fatalf("with a surge of 1, %d Nodes take pods and there are %d instances", ready, instances)
		}
		return errors.Join(equal("scale sets", len(w.cloud.ScaleSets()), 1), equal("the provider ID is new", w.pool.Spec.ProviderID != providerID, true))
	})
	w.settle(3, hasImage("patched/versions/2.0.0"))
}

func TestRepair(t *testing.T) {
	w := newPool(t)
	before := w.ids()
	w.must(w.cloud.MakeUnready(before[0]))
	// The sample repairs after 15 minutes.
	w.pass(14 * time.Minute)
	w.must(errors.Join(
		same("the list", w.pool.Spec.ProviderIDList, before),
		equal("serving", w.pool.Status.ServingReplicas, 2),
		equal("cordoned early", w.nodes()[before[0]].Spec.Unschedulable, false),
	))
	// The Node's kubelet is dead, so its pod never finishes terminating.
	w.settle(3, isNot(before[0]))
	w.must(equal("the others stayed", slices.Contains(w.ids(), before[1]) && slices.Contains(w.ids(), before[2]), true))
}

func TestARestartInMidRoll(t *testing.T) {
	w := newPool(t)
	w.setVersion("v1.32.0")
	created := map[string]bool{}
	remember := func() {
		for _, id := range w.ids() {
			created[id] = true
		}
	}
	// The controller restarts in each batch, while a pod is terminating.
	for batch := range int32(3) {
		w.sim.SlowPods = true
		w.until(func() error {
			remember()
			terminating := slices.ContainsFunc(slices.Collect(maps.Values(w.pods())), func(pod corev1.Pod) bool { return !pod.DeletionTimestamp.IsZero() })
			return errors.Join(equal("a pod is terminating", terminating, true), w.has(infrav1.SettledCondition, infrav1.DrainingReason), equal("up to date", w.pool.Status.UpToDateReplicas, batch+1))
		})
		w.stop()
		w.sim.SlowPods = false
		w.cloud.Advance(5 * time.Minute)
		w.must(w.sim.RunKubelets(w.ctx))
		w.start()
	}
	w.settle(3, hasImage("1.32.0"))
	remember()
	w.must(equal("instances that ever existed", len(created), 6))
}

func TestAShortQuotaGivesTrueCounts(t *testing.T) {
	w := newWorld(t)
	lift := w.cloud.LimitInstances(3)
	w.machinePool.Spec.Replicas = ptr.To[int32](10)
	w.createPool()
	w.until(func() error {
		return errors.Join(
			w.shows(3), w.has(clusterv1.ReadyCondition, "ScalingInProgress"),
			equal("the MachinePool's available replicas", ptr.Deref(w.machinePool.Status.AvailableReplicas, 0), 3),
			equal("the MachinePool's phase", w.machinePool.Status.Phase, "ScalingUp"),
		)
	})
	w.must(errors.Join(equal("the capacity", w.cloud.ScaleSets()[0].Capacity, 10), equal("spec.replicas", *w.machinePool.Spec.Replicas, 10)))
	lift()
	w.settle(10)
}

func TestDeletionLeavesNothing(t *testing.T) {
	w := newPool(t)
	// A held roll has two scale sets, and a Cluster's Secrets may go before its pools.
	w.forbidEvictions()
	w.setVersion("v1.32.0")
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, "disruption budget")
	w.until(func() error { return equal("the MachinePool's Nodes", len(w.machinePool.Status.NodeRefs), 4) })
	w.must(equal("scale sets", len(w.cloud.ScaleSets()), 2))
	w.deleteSecret("demo-exports")
	w.deleteSecret("demo-join")
	// Cluster API drains no Node of a Cluster that is being deleted, so the budget must not delay the deletion.
	w.undrained = true
	w.edit(w.cluster, func() { w.cluster.Finalizers = []string{clusterv1.ClusterFinalizer} })
	w.must(errors.Join(kube.Delete(w.ctx, w.cluster), kube.Delete(w.ctx, w.machinePool)))
	w.waitForPoolDeletionStart()
	start := w.cloud.Now()
	w.until(func() error { return equal("scale sets", len(w.cloud.ScaleSets()), 0) })
	w.must(equal("the deletion took under 30 minutes", w.cloud.Now().Sub(start) < 30*time.Minute, true))
	w.until(w.nothingIsLeft)
}

// waitForPoolDeletionStart waits for Cluster API while simulated time is stopped.
func (w *world) waitForPoolDeletionStart() {
	w.await("Cluster API to delete the pool", func() bool {
		return w.read(w.pool) == nil && !w.pool.DeletionTimestamp.IsZero()
	})
}

// nothingIsLeft also fails the test if the pool's object goes before its scale sets.
func (w *world) nothingIsLeft() error {
	poolIsGone := apierrors.IsNotFound(w.read(w.pool))
	inAzure := len(w.cloud.ScaleSets()) + len(w.cloud.AutoscaleSettings()) + len(w.cloud.Instances())
	if poolIsGone && inAzure > 0 {
		w.must(fmt.Errorf("the finalizer went, and Azure still has %+v", w.cloud.ScaleSets()))
	}
	nodeCount := len(w.nodes())
	if w.read(w.cluster) == nil && !w.cluster.DeletionTimestamp.IsZero() {
		nodeCount = 0 // Cluster API leaves the Nodes of a Cluster that is being deleted.
	}
	return errors.Join(
		equal("the pool is gone", poolIsGone, true),
		equal("the MachinePool is gone", apierrors.IsNotFound(w.read(w.machinePool)), true),
		equal("Machines", len(w.machines()), 0), equal("ScaleSetMachines", len(w.ourMachines()), 0),
		equal("Nodes", nodeCount, 0),
	)
}

// forbidEvictions creates a disruption budget for all of the scenario's pods.
func (w *world) forbidEvictions() *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: w.meta("app"), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{}, MaxUnavailable: ptr.To(intstr.FromInt32(0)),
	}}
	w.must(kube.Create(w.ctx, budget))
	return budget
}

// allowEvictions sets a budget's maxUnavailable.
func (w *world) allowEvictions(budget *policyv1.PodDisruptionBudget, n int32) {
	w.edit(budget, func() { budget.Spec.MaxUnavailable = ptr.To(intstr.FromInt32(n)) })
}
