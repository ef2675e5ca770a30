package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// observe reads the pool, and checks what must hold at every moment of every
// scenario. What is true comes from the simulator, never from the controller.
func (w *world) observe() {
	w.t.Helper()
	w.must(client.IgnoreNotFound(w.read(w.pool)))
	w.must(client.IgnoreNotFound(w.read(w.machinePool)))
	// Azure is read first, so a deletion that it shows has its drain behind it.
	instances, nodes, pods := w.cloud.Instances(), w.nodes(), w.pods()
	for _, instance := range instances {
		id := instance.ProviderID
		node, hasNode := nodes[id]
		if w.sim.Joined[id] && !hasNode {
			w.t.Fatalf("Cluster API deleted the Node of the live instance %s", instance.NodeName)
		}
		listed := slices.Contains(w.pool.Spec.ProviderIDList, id)
		if w.published[id] && !listed {
			w.t.Fatalf("the live instance %s left spec.providerIDList", instance.NodeName)
		}
		w.published[id] = listed
		w.scaleSets[instance.ScaleSet] = true

		if instance.Deleting && hasNode && !w.undrained {
			pod, hasPod := pods[instance.NodeName]
			if !node.Spec.Unschedulable || hasPod && pod.DeletionTimestamp.IsZero() {
				w.t.Fatalf("the instance %s is being deleted, and was not drained", instance.NodeName)
			}
		}
	}
}

// checkNoSecretShows looks at everything that the controller writes.
func (w *world) checkNoSecretShows() {
	for what, text := range map[string][]byte{
		"the log": []byte(w.log.String()), "the pool": w.json(w.pool), "a machine": w.json(w.ourMachines()), "an event": w.json(w.events()),
	} {
		// The others are the start of the bootstrap data and of a private key, in base64.
		for _, secret := range []string{secretMark, "I2Nsb3VkLWNvbmZp", "LS0tLS1CRUdJTi"} {
			if bytes.Contains(text, []byte(secret)) {
				w.t.Errorf("%s shows a secret: %s", what, text)
			}
		}
	}
}

// settle waits until the pool is settled with n working instances, each passing
// the checks, and Kubernetes shows exactly those.
func (w *world) settle(n int, checks ...func(azuretest.Instance) error) {
	w.t.Helper()
	w.until(func() error {
		errs := []error{w.has(infrav1.SettledCondition, "Settled"), w.has(clusterv1.ReadyCondition, "Running"), w.shows(n)}
		for _, instance := range w.cloud.Instances() {
			for _, check := range checks {
				errs = append(errs, check(instance))
			}
		}
		return errors.Join(errs...)
	})
}

// shows checks that Azure has n instances, and that every list and count in Kubernetes agrees.
func (w *world) shows(n int) error {
	want := w.ids()
	if len(want) != n {
		return fmt.Errorf("there are %d instances, not %d", len(want), n)
	}
	var machines, ours, nodes []string
	for _, m := range w.machines() {
		machines = append(machines, m.Spec.ProviderID)
		if !m.DeletionTimestamp.IsZero() || !conditions.IsTrue(&m, clusterv1.MachineReadyCondition) {
			return fmt.Errorf("the Machine %s is not Ready: %+v", m.Name, m.Status.Conditions)
		}
	}
	for _, m := range w.ourMachines() {
		ours = append(ours, m.Spec.ProviderID)
	}
	for id := range w.nodes() {
		nodes = append(nodes, id)
	}
	status := w.machinePool.Status
	return errors.Join(
		same("the pool's list", w.pool.Spec.ProviderIDList, want),
		same("the MachinePool's list", w.machinePool.Spec.ProviderIDList, want),
		same("Machines", machines, want), same("ScaleSetMachines", ours, want), same("Nodes", nodes, want),
		equal("the pool's replicas", int(w.pool.Status.Replicas), n),
		equal("the pool's serving replicas", int(w.pool.Status.ServingReplicas), n),
		equal("the MachinePool's replicas", int(ptr.Deref(status.Replicas, -1)), n),
		equal("the MachinePool's ready replicas", int(ptr.Deref(status.ReadyReplicas, -1)), n),
		equal("the MachinePool's Nodes", len(status.NodeRefs), n),
	)
}

// has checks the reason of one of the pool's conditions, and parts of its message.
func (w *world) has(condition, reason string, parts ...string) error {
	c := conditions.Get(w.pool, condition)
	if c == nil || c.Reason != reason || c.ObservedGeneration != w.pool.Generation ||
		slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(c.Message, part) }) {
		return fmt.Errorf("want %s with the reason %s and %q, got %+v", condition, reason, parts, c)
	}
	return nil
}

func (w *world) untilHas(condition, reason string, parts ...string) {
	w.t.Helper()
	w.until(func() error { return w.has(condition, reason, parts...) })
}

// awaitEvent waits for an event about the pool, since they are sent in the background.
func (w *world) awaitEvent(reason string) {
	w.t.Helper()
	w.await("the event "+reason, func() bool {
		return slices.ContainsFunc(w.events(), func(e eventsv1.Event) bool { return e.Regarding.Kind == infrav1.PoolKind && e.Reason == reason })
	})
}

// waitForNodeEvent waits for an event that names an instance's Node and has all parts in its note.
func (w *world) waitForNodeEvent(instance azuretest.Instance, kind, reason string, parts ...string) {
	w.t.Helper()
	parts = append(parts, "Node "+instance.NodeName+" ")
	w.await(fmt.Sprintf("the %s event %s with %q", kind, reason, parts), func() bool {
		return slices.ContainsFunc(w.events(), func(e eventsv1.Event) bool {
			isAbsent := func(part string) bool { return !strings.Contains(e.Note, part) }
			return e.Regarding.Kind == infrav1.PoolKind && e.Type == kind && e.Reason == reason &&
				!slices.ContainsFunc(parts, isAbsent)
		})
	})
}

func (w *world) waitForRemovalEvents(instance azuretest.Instance, parts ...string) {
	w.t.Helper()
	w.waitForNodeEvent(instance, corev1.EventTypeNormal, "RemovingNode", parts...)
	w.waitForNodeEvent(instance, corev1.EventTypeNormal, "NodeRemoved", parts...)
}

// keeps checks that instances still exist, and that their Nodes are not cordoned.
func (w *world) keeps(ids ...string) error {
	nodes := w.nodes()
	for _, id := range ids {
		if !slices.Contains(w.ids(), id) || nodes[id].Spec.Unschedulable {
			return fmt.Errorf("%s is gone or cordoned", id)
		}
	}
	return nil
}

// hasToken checks that the pool's next instance would join with a token.
func (w *world) hasToken(token string) error {
	return equal("the scale set has the token", w.cloud.WouldBootWith(path.Base(w.pool.Spec.ProviderID), token), true)
}

func hasImage(suffix string) func(azuretest.Instance) error {
	return func(instance azuretest.Instance) error {
		return equal(instance.Image+" ends in "+suffix, strings.HasSuffix(instance.Image, suffix), true)
	}
}

func isNot(providerID string) func(azuretest.Instance) error {
	return func(instance azuretest.Instance) error {
		return equal(instance.NodeName+" is still there", instance.ProviderID == providerID, false)
	}
}

func equal[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

// same compares two lists in any order.
func same(what string, got, want []string) error {
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

// ids are the provider IDs of Azure's instances.
func (w *world) ids() (ids []string) {
	for _, instance := range w.cloud.Instances() {
		ids = append(ids, instance.ProviderID)
	}
	return ids
}

// nodes are by their instance's provider ID.
func (w *world) nodes() map[string]corev1.Node {
	list, err := w.sim.ListNodes(w.ctx)
	w.must(err)
	nodes := map[string]corev1.Node{}
	for _, node := range list {
		nodes[node.Annotations[sandbox.InstanceAnnotation]] = node
	}
	return nodes
}

// pods are by name, which for a Node's ordinary pod is the Node's.
func (w *world) pods() map[string]corev1.Pod {
	var list corev1.PodList
	w.must(w.workload.List(w.ctx, &list, client.InNamespace(w.name)))
	pods := map[string]corev1.Pod{}
	for _, pod := range list.Items {
		pods[pod.Name] = pod
	}
	return pods
}

func (w *world) machines() []clusterv1.Machine {
	var list clusterv1.MachineList
	w.must(w.home.List(w.ctx, &list, client.InNamespace(w.name), client.HasLabels{clusterv1.MachinePoolNameLabel}))
	return list.Items
}

func (w *world) machineOf(providerID string) *clusterv1.Machine {
	w.t.Helper()
	for _, m := range w.machines() {
		if m.Spec.ProviderID == providerID {
			return &m
		}
	}
	w.t.Fatalf("%s has no Machine", providerID)
	return nil
}

func (w *world) ourMachines() []infrav1.ScaleSetMachine {
	var list infrav1.ScaleSetMachineList
	w.must(w.home.List(w.ctx, &list, client.InNamespace(w.name)))
	return list.Items
}

func (w *world) ourMachineOf(providerID string) *infrav1.ScaleSetMachine {
	w.t.Helper()
	ours := &infrav1.ScaleSetMachine{ObjectMeta: w.meta(w.machineOf(providerID).Spec.InfrastructureRef.Name)}
	w.must(w.read(ours))
	return ours
}

func (w *world) events() []eventsv1.Event {
	var list eventsv1.EventList
	w.must(w.home.List(w.ctx, &list, client.InNamespace(w.name)))
	return list.Items
}
