package scenarios

import (
	"errors"
	"slices"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

// In these scenarios instances run, and their Nodes are of no use.

func TestUninitialisedNodesReplaceNothing(t *testing.T) {
	w := newPool(t)
	old := w.ids()
	w.sim.NoCloudProvider = true
	w.rollAllAtOnce()
	w.setVersion("v1.32.0")
	w.until(func() error { return equal("Nodes", len(w.nodes()), 6) })
	w.pass(30 * time.Minute)
	w.must(errors.Join(
		w.keeps(old...),
		equal("serving", w.pool.Status.ServingReplicas, 3),
		equal("Ready", conditions.IsTrue(w.pool, clusterv1.ReadyCondition), false),
		w.has(infrav1.SettledCondition, "WaitingForInstances"),
	))

	w.initialiseNodes()
	w.settle(3, hasImage("1.32.0"))
}

func TestMinReadySeconds(t *testing.T) {
	w := newPool(t)
	old := w.ids()
	w.rollAllAtOnce()
	w.edit(w.machinePool, func() { w.machinePool.Spec.Template.Spec.MinReadySeconds = new(int32(1200)) })
	w.setVersion("v1.32.0")
	w.until(func() error { return equal("Nodes", len(w.nodes()), 6) })
	fresh := slices.DeleteFunc(w.ids(), func(id string) bool { return slices.Contains(old, id) })

	// The new Nodes fail for a minute, and their time starts over.
	w.pass(15 * time.Minute)
	for _, id := range fresh {
		w.must(w.cloud.MakeUnready(id))
	}
	w.pass(time.Minute)
	for _, id := range fresh {
		w.must(w.cloud.Recover(id))
	}
	w.pass(19 * time.Minute)
	w.must(w.keeps(old...))
	w.pass(5 * time.Minute)
	w.must(equal("the old Nodes are untouched after 24 minutes", w.keeps(old...) == nil, false))
	w.settle(3, hasImage("1.32.0"))
	w.must(same("instances", w.ids(), fresh))
}

func TestAPoolThatNeverJoinsIsNotReady(t *testing.T) {
	w := newWorld(t)
	w.cloud.BreakImage("")
	w.createPool()
	w.untilHas(clusterv1.ReadyCondition, infrav1.TooFewServingReason, "0 of 3")
	for range 20 {
		w.tick()
		w.must(equal("Ready", conditions.IsTrue(w.pool, clusterv1.ReadyCondition), false))
	}
	for _, id := range w.ids() {
		w.must(w.cloud.Recover(id))
	}
	w.settle(3)
}

func TestACordonedNodeDoesNotServe(t *testing.T) {
	w := newPool(t)
	node := w.nodes()[w.ids()[0]]
	w.pass(20 * time.Minute)
	w.edit(&node, func() { node.Spec.Unschedulable = true })
	w.untilHas(clusterv1.ReadyCondition, infrav1.TooFewServingReason, "2 of 3")
	w.must(w.has(infrav1.WarningCondition, "NoWarnings"))
	w.edit(&node, func() { node.Spec.Unschedulable = false })
	w.settle(3)
}

// initialiseNodes does what the cloud provider would.
func (w *world) initialiseNodes() {
	w.sim.NoCloudProvider = false
	for id, node := range w.nodes() {
		w.edit(&node, func() { node.Spec.ProviderID, node.Spec.Taints = id, nil })
	}
}
