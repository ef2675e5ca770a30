package provider

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	deprecatedconditions "sigs.k8s.io/cluster-api/util/conditions/deprecated/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
)

// needsRemediation reports whether a MachineHealthCheck has asked the Machine's owner to replace it.
func (m member) needsRemediation() bool { return collections.IsUnhealthyAndOwnerRemediated(m.machine) }

// clearRemediation removes the request from a Machine that has recovered. The health check never does,
// and at the Machine's next failure a stale request would bypass the check's unhealthy threshold.
func (s *scope) clearRemediation(ctx context.Context, m member) error {
	if m.machine == nil || m.deleting() ||
		!conditions.IsTrue(m.machine, clusterv1.MachineHealthCheckSucceededCondition) ||
		!conditions.IsFalse(m.machine, clusterv1.MachineOwnerRemediatedCondition) {
		return nil
	}
	before := m.machine.DeepCopy()
	conditions.Delete(m.machine, clusterv1.MachineOwnerRemediatedCondition)
	deprecatedconditions.Delete(m.machine, clusterv1.MachineOwnerRemediatedV1Beta1Condition)
	return s.client.Status().Patch(
		ctx,
		m.machine,
		client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}),
	)
}

// hasRemediationChanged is a predicate for updates of Machines.
func hasRemediationChanged(e event.UpdateEvent) bool {
	before, after := member{
		machine: e.ObjectOld.(*clusterv1.Machine),
	}, member{
		machine: e.ObjectNew.(*clusterv1.Machine),
	}
	return before.needsRemediation() != after.needsRemediation()
}
