package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

const (
	// drainWorkers is how many instances one call of Drain works on at once.
	drainWorkers = 16
	// drainTimeout bounds one call of Drain.
	drainTimeout = time.Minute
)

// Drain cordons the instances' Nodes and deletes their Machines. Cluster API then
// runs the hooks, evicts the pods and waits for the volumes. Drain waits for
// nothing: the plan names the same instances again until all are done.
func (s *scope) Drain(ctx context.Context, req driver.DrainRequest) (done bool, err error) {
	if s.deleting() && (s.cluster == nil || !s.cluster.DeletionTimestamp.IsZero()) {
		return true, nil // Cluster API drains no Node of a Cluster that is being deleted.
	}
	if s.workload == nil {
		// Not knowing a Node is not the same as knowing that there is none.
		return false, fmt.Errorf("the workload cluster is unreachable: %w", s.unreachable)
	}
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	forEach := func(do func(i int) error) error {
		errs := make([]error, len(req.ProviderIDs))
		workqueue.ParallelizeUntil(ctx, drainWorkers, len(errs), func(i int) { errs[i] = do(i) })
		// A call that ran out of time has left out instances, which must not count as done.
		return errors.Join(append(errs, ctx.Err())...)
	}

	// Cluster API cordons one Node at a time, so an evicted pod could land on the next.
	nodes := make([]*corev1.Node, len(req.ProviderIDs))
	err = forEach(func(i int) (err error) {
		if nodes[i], err = s.workload.readNode(ctx, req.ProviderIDs[i], req.NodeNames[i]); err != nil {
			return err
		}
		return s.workload.cordon(ctx, nodes[i])
	})
	if err != nil {
		return false, err
	}
	held := make([]string, len(req.ProviderIDs))
	err = forEach(func(i int) (err error) {
		held[i], err = s.drainOne(ctx, s.members[s.memberName(req.ProviderIDs[i])], nodes[i])
		return err
	})
	done = err == nil
	for i, id := range req.ProviderIDs {
		s.drains[s.memberName(id)] = held[i]
		done = done && held[i] == ""
	}
	return done, err
}

func (w *workload) cordon(ctx context.Context, node *corev1.Node) error {
	if node == nil {
		return nil
	}
	if err := merge(ctx, w.client, node, func() { node.Spec.Unschedulable = true }); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cordoning the Node %s: %w", node.Name, err)
	}
	return nil
}

// drainOne takes one instance's drain a step further, and returns what holds it.
// That is empty once the instance may be deleted. The Node is nil if there is none.
func (s *scope) drainOne(ctx context.Context, m member, node *corev1.Node) (held string, err error) {
	switch {
	case m.machine == nil && node == nil:
		return "", nil
	case m.machine == nil && s.deleting():
		// Cluster API creates no Machine for a pool that is being deleted.
		return "", s.workload.checkEmpty(ctx, node, s.pool.Name)
	case m.machine == nil || m.ours == nil:
		return "waiting for Cluster API to create it", nil
	}
	return s.drainMachine(ctx, m, node)
}

// drainMachine is drainOne for a member that has both objects.
func (s *scope) drainMachine(ctx context.Context, m member, node *corev1.Node) (held string, err error) {
	switch {
	case !m.deleting() && !m.machine.Status.NodeRef.IsDefined() && node != nil && node.Spec.ProviderID == m.ours.Spec.ProviderID:
		// It would skip the drain and its hooks. A move drops every Machine's nodeRef for a while.
		return "waiting for Cluster API to find its Node", nil
	case m.machine.DeletionTimestamp.IsZero():
		// The annotation goes first, or a restart in between would read the deletion as a request.
		if !m.deleting() {
			if err := merge(ctx, s.client, m.ours, func() { metav1.SetMetaDataAnnotation(&m.ours.ObjectMeta, infrav1.DrainAnnotation, "") }); err != nil {
				return "", err
			}
		}
		return m.deletionStep(), s.client.Delete(ctx, m.machine)
	case m.deletionStep() != "":
		return m.deletionStep(), nil
	case node == nil || m.wasDrained():
		return "", nil
	}
	return "", s.workload.checkEmpty(ctx, node, m.machine.Name)
}

// deletionStep says where Cluster API is in deleting the Machine. It is empty
// once Cluster API has deleted ours, and waits only for the instance to go.
func (m member) deletionStep() string {
	switch c := conditions.Get(m.machine, clusterv1.MachineDeletingCondition); {
	case c == nil || c.Status != metav1.ConditionTrue:
		return "waiting for Cluster API to start the drain"
	case c.Reason == clusterv1.MachineDeletingWaitingForInfrastructureDeletionReason && !m.ours.DeletionTimestamp.IsZero():
		return ""
	default:
		return c.Reason + ": " + c.Message
	}
}

// drainsHeldBy has a line for each Machine that holds a drain. The plan does not
// ask about a blocked drain in every reconcile, so this looks at the Machines too.
func (s *scope) drainsHeldBy() (lines []string) {
	held := map[string]string{}
	for name, m := range s.members {
		if m.ours != nil && m.ours.Status.Leaving != "" && m.machine != nil && !m.machine.DeletionTimestamp.IsZero() {
			held[name] = m.deletionStep()
		}
	}
	maps.Copy(held, s.drains)
	for _, name := range slices.Sorted(maps.Keys(held)) {
		if held[name] != "" {
			lines = append(lines, "Machine "+name+": "+held[name])
		}
	}
	return lines
}
