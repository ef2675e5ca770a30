package scenarios

import (
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// In these scenarios Cluster API drains, or fails to.

const preDrainHook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/backup"

func TestARollRunsHooksAndSkipsPods(t *testing.T) {
	w := newPool(t)
	old := w.cloud.Instances()
	for _, instance := range old {
		w.annotate(w.machineOf(instance.ProviderID), preDrainHook, "test")
	}
	// An agent that tolerates the cordon would come back after each eviction, so a rule skips it.
	agent := map[string]string{"app": "agent"}
	w.must(kube.Create(w.ctx, &clusterv1.MachineDrainRule{ObjectMeta: w.meta("agent"), Spec: clusterv1.MachineDrainRuleSpec{
		Drain: clusterv1.MachineDrainRuleDrainConfig{Behavior: clusterv1.MachineDrainRuleDrainBehaviorSkip},
		Pods:  []clusterv1.MachineDrainRulePodSelector{{Selector: &metav1.LabelSelector{MatchLabels: agent}}},
	}}))
	w.must(w.sim.RunPod(w.ctx, "agent", old[0].NodeName, agent))
	w.must(w.sim.RunPod(w.ctx, "labelled", old[1].NodeName, map[string]string{clusterv1.PodDrainLabel: "skip"}))
	w.attach(old[2], corev1.AttachedVolume{Name: "kubernetes.io/csi/disk^data"})

	w.rollAllAtOnce()
	w.setVersion("v1.32.0")
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, preDrainHook)
	w.pass(10 * time.Minute)
	for _, instance := range old {
		pod, runs := w.pods()[instance.NodeName]
		w.must(errors.Join(
			// Cluster API cordons a Node only after its hooks.
			equal("the Node is cordoned", w.nodes()[instance.ProviderID].Spec.Unschedulable, true),
			equal("its pod runs", runs && pod.DeletionTimestamp.IsZero(), true),
			equal("why it leaves", w.ourMachineOf(instance.ProviderID).Status.Leaving, string(pool.CauseRoll)),
		))
	}

	for _, instance := range old {
		w.unannotate(w.machineOf(instance.ProviderID), preDrainHook)
	}
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, clusterv1.MachineDeletingWaitingForVolumeDetachReason)
	w.pass(10 * time.Minute)
	w.must(equal("the Node with the volume is Ready", sandbox.IsReady(w.nodes()[old[2].ProviderID]), true))
	w.attach(old[2])
	w.settle(3, hasImage("1.32.0"))
	for _, name := range []string{"agent", "labelled"} {
		pod, exists := w.pods()[name]
		w.must(equal("the pod "+name+" was left alone", exists && pod.DeletionTimestamp.IsZero(), true))
	}
}

func TestTheMachinePoolsTimeoutsEndABlockedDrain(t *testing.T) {
	w := newPool(t)
	leaving := w.cloud.Instances()[0]
	w.forbidEvictions()
	w.attach(leaving, corev1.AttachedVolume{Name: "kubernetes.io/csi/disk^data"})
	w.scaleInBy(leaving)
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, "disruption budget")

	// The timeouts run on Cluster API's clock, which is the real one.
	w.undrained = true
	w.edit(w.machinePool, func() {
		w.machinePool.Spec.Template.Spec.Deletion = clusterv1.MachineDeletionSpec{
			NodeDrainTimeoutSeconds: ptr.To[int32](1), NodeVolumeDetachTimeoutSeconds: ptr.To[int32](2), NodeDeletionTimeoutSeconds: ptr.To[int32](3),
		}
	})
	w.settle(2, isNot(leaving.ProviderID))
	w.waitForNodeEvent(leaving, corev1.EventTypeWarning, "DrainTimedOut")
	w.waitForNodeEvent(leaving, corev1.EventTypeWarning, "NodeRemoved", "drain timeout", "scales in to 2")
	w.must(equal("the Node deletion timeout", ptr.Deref(w.machines()[0].Spec.Deletion.NodeDeletionTimeoutSeconds, 0), 3))

	w.edit(w.machinePool, func() { w.machinePool.Spec.Template.Spec.Deletion = clusterv1.MachineDeletionSpec{} })
	w.until(func() error {
		return equal("the drain timeout once it is unset", w.machines()[0].Spec.Deletion.NodeDrainTimeoutSeconds, nil)
	})
}

func TestDrainTimeoutSecondsEndsAHook(t *testing.T) {
	w := newPool(t)
	leaving := w.cloud.Instances()[0]
	machine := w.machineOf(leaving.ProviderID)
	w.annotate(machine, preDrainHook, "test")
	w.setVariable("drain_timeout_seconds", 7200)
	w.scaleInBy(leaving)
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, preDrainHook)
	w.pass(10 * time.Minute)

	w.undrained = true
	w.setVariable("drain_timeout_seconds", 300)
	w.until(func() error { return equal("instances", len(w.ids()), 2) })
	w.awaitEvent("DrainTimedOut")
	// The Machine stays until the hook's owner lets it go.
	w.unannotate(machine, preDrainHook)
	w.settle(2, isNot(leaving.ProviderID))
	w.waitForNodeEvent(leaving, corev1.EventTypeWarning, "NodeRemoved", "drain timeout")
}

func TestASkippedDrainDeletesNoPod(t *testing.T) {
	w := newPool(t)
	controlPlane := &clusterv1.Machine{ObjectMeta: w.meta("control-plane")}
	w.edit(controlPlane, func() { delete(controlPlane.Labels, clusterv1.MachineControlPlaneLabel) })
	leaving := w.cloud.Instances()[0]
	w.must(w.sim.RunPod(w.ctx, "labelled", leaving.NodeName, map[string]string{clusterv1.PodDrainLabel: "skip"}))
	w.scaleInBy(leaving)
	w.untilHas(infrav1.SettledCondition, infrav1.DrainSkippedReason, w.name+"/"+leaving.NodeName, "kubectl drain")
	w.awaitEvent(infrav1.DrainSkippedReason)
	w.setVariable("drain_timeout_seconds", 1500)
	for end := w.cloud.Now().Add(40 * time.Minute); w.cloud.Now().Before(end); w.tick() {
		w.must(equal("why the pool is not settled", conditions.GetReason(w.pool, infrav1.SettledCondition), infrav1.DrainSkippedReason))
	}
	w.must(equal("the instance works", w.cloud.Instances()[0].Works && w.ids()[0] == leaving.ProviderID, true))

	w.must(kube.Delete(w.ctx, &corev1.Pod{ObjectMeta: w.meta(leaving.NodeName)}))
	w.settle(2, isNot(leaving.ProviderID))
}

// A foreground deletion of a Machine does this, and Cluster API then drops its drain.
func TestDeletingOurMachineCutsNoDrainShort(t *testing.T) {
	w := newPool(t)
	id := w.ids()[0]
	w.forbidEvictions()
	w.must(kube.Delete(w.ctx, w.machineOf(id)))
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, "disruption budget")
	w.must(kube.Delete(w.ctx, w.ourMachineOf(id)))
	w.untilHas(infrav1.SettledCondition, infrav1.DrainSkippedReason)

	w.undrained = true
	w.annotate(w.machineOf(id), clusterv1.ExcludeNodeDrainingAnnotation, "")
	w.settle(3, isNot(id))
}

func TestADrainEndsAfterTheStateIsLost(t *testing.T) {
	w := newPool(t)
	leaving := w.cloud.Instances()[0]
	w.annotate(w.machineOf(leaving.ProviderID), preDrainHook, "test")
	w.scaleInBy(leaving)
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, preDrainHook)

	// Nothing but the Machine's deletion is then left to say that the instance must go.
	w.stop()
	w.scale(3)
	w.unannotate(w.pool, infrav1.StateAnnotation)
	w.setVariable("repair_after_minutes", nil)
	w.start()
	w.until(func() error {
		return equal("why it leaves", w.ourMachineOf(leaving.ProviderID).Status.Leaving, string(pool.CauseRequest))
	})
	w.unannotate(w.machineOf(leaving.ProviderID), preDrainHook)
	w.settle(3, isNot(leaving.ProviderID))
}

// scaleInBy lowers replicas by one instance, as cluster-autoscaler does.
func (w *world) scaleInBy(instance azuretest.Instance) {
	w.annotate(w.machineOf(instance.ProviderID), clusterv1.DeleteMachineAnnotation, "yes")
	w.scale(*w.machinePool.Spec.Replicas - 1)
}

// attach sets the volumes that an instance's Node reports.
func (w *world) attach(instance azuretest.Instance, volumes ...corev1.AttachedVolume) {
	node := w.nodes()[instance.ProviderID]
	before := node.DeepCopy()
	node.Status.VolumesAttached = slices.Clone(volumes)
	w.must(kube.Status().Patch(w.ctx, &node, client.MergeFrom(before)))
}
