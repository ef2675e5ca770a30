package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// This file says why an instance is removed: in its machine's status, and in an event at the start and at the end.

// causeDestroy is the cause of each removal while the pool is being deleted.
const causeDestroy pool.Cause = "destroy"

// removal is what one reconcile's steps did to an instance.
type removal struct {
	cause pool.Cause
	// timedOut is set if Azure accepted its deletion in a plan in which drain_timeout_seconds ended a drain.
	timedOut bool
}

// listRemovals returns the removals by provider ID. The outputs precede the steps, so they omit those that start now.
func listRemovals(result driver.Result) map[string]removal {
	removals, steps := map[string]removal{}, result.Plan.Steps
	hasTimeout := slices.ContainsFunc(
		result.Plan.Warnings,
		func(n pool.Notice) bool { return n.Code == pool.WarnDrainTimedOut },
	)
	// The first step that is not done has started too, as an unfinished drain has.
	for i, step := range steps[:min(result.StepsDone+1, len(steps))] {
		if step.Kind == pool.Drain || step.Kind == pool.DeleteInstances || step.Kind == pool.DeleteScaleSet {
			for _, id := range step.ProviderIDs {
				removals[id] = removal{
					cause:    step.Cause,
					timedOut: hasTimeout && step.Kind != pool.Drain && i < result.StepsDone,
				}
			}
		}
	}
	return removals
}

// setRemovalStatus keeps the first cause and message, since later reconciles may only see that Azure is deleting it.
func (s *scope) setRemovalStatus(m member, instance pool.Instance) {
	status, step := &m.ours.Status, s.removals[instance.ProviderID]
	cause := cmp.Or(step.cause, instance.Leaving)
	if s.deleting() {
		cause = causeDestroy
	}
	switch {
	case cause == "":
		status.Leaving, status.LeavingMessage = "", ""
	case status.LeavingMessage == "" || cause == pool.CauseRequest && status.Leaving != string(cause):
		status.Leaving, status.LeavingMessage = string(cause), clip(s.explainCause(cause, m, instance), maxNote/2)
	}
	if m.machine != nil && m.deleting() {
		status.DrainTimedOut = status.DrainTimedOut || m.hasMachineDrainTimedOut() ||
			step.timedOut && m.deletionStep() != ""
	}
}

func (s *scope) explainCause(cause pool.Cause, m member, instance pool.Instance) string {
	switch {
	case cause == causeDestroy:
		return "the pool is being deleted"
	case cause == pool.CauseRequest && m.needsRemediation():
		message := conditions.GetMessage(m.machine, clusterv1.MachineHealthCheckSucceededCondition)
		return "a MachineHealthCheck requested remediation: " + strings.Join(strings.Fields(message), " ")
	case cause == pool.CauseRequest:
		return "a user or another controller deleted its Machine " + m.ours.Name
	case cause == pool.CauseRoll:
		return fmt.Sprintf("after an edit of the pool, its MachinePool or its bootstrap config, "+
			"scale set %s (Kubernetes %s) replaces %s",
			s.scaleSetName, s.machinePool.Spec.Template.Spec.Version, instance.ScaleSet)
	case cause == pool.CauseScaleIn:
		return fmt.Sprintf("the pool scales in to %d", s.desired(*s.published))
	case cause == pool.CauseRepair:
		return "repair replaces it, because it has failed or has no Ready Node"
	case cause == pool.CauseOutdated:
		return "the roll created it before the image or vm_size changed again"
	case cause == pool.CauseAge:
		return "it is older than max_node_age_hours"
	case cause == pool.CauseOther:
		return "Azure Autoscale or another client is deleting it"
	}
	return string(cause)
}

// hasMachineDrainTimedOut reports whether Cluster API ended the drain at nodeDrainTimeoutSeconds.
func (m member) hasMachineDrainTimedOut() bool {
	timeout := time.Duration(ptr.Deref(m.machine.Spec.Deletion.NodeDrainTimeoutSeconds, 0)) * time.Second
	times := ptr.Deref(m.machine.Status.Deletion, clusterv1.MachineDeletionStatus{})
	return timeout > 0 && !times.NodeDrainStartTime.IsZero() &&
		times.WaitForNodeVolumeDetachStartTime.Sub(times.NodeDrainStartTime.Time) >= timeout
}

// reportRemovalProgress records an event for each change of the removal in a machine's stored status.
func (s *scope) reportRemovalProgress(before, after *infrav1.ScaleSetMachine) {
	if after.Status.Leaving != "" && after.Status.Leaving != before.Status.Leaving {
		s.recordNodeEvent(after, corev1.EventTypeNormal, "RemovingNode", "is being removed"+formatCause(after))
	}
	if after.Status.DrainTimedOut && !before.Status.DrainTimedOut {
		s.recordNodeEvent(after, corev1.EventTypeWarning, string(pool.WarnDrainTimedOut),
			"was not drained before the timeout, and its remaining pods are deleted with it")
	}
}

// reportRemovalEnd records that an instance no longer exists.
func (s *scope) reportRemovalEnd(m *infrav1.ScaleSetMachine) {
	switch {
	case m.Status.DrainTimedOut:
		s.recordNodeEvent(m, corev1.EventTypeWarning, "NodeRemoved", "was removed after a drain timeout"+formatCause(m))
	case m.Status.Leaving != "":
		s.recordNodeEvent(m, corev1.EventTypeNormal, "NodeRemoved", "was removed"+formatCause(m))
	case s.deleting():
		s.recordNodeEvent(m, corev1.EventTypeNormal, "NodeRemoved", "was removed together with the pool")
	default:
		s.recordNodeEvent(
			m,
			corev1.EventTypeWarning,
			"NodeLost",
			"was not removed by this controller, and its instance "+
				"no longer exists: Azure evicted it, or Azure Autoscale or another client deleted it",
		)
	}
}

func formatCause(m *infrav1.ScaleSetMachine) string {
	return " (" + m.Status.Leaving + "): " + m.Status.LeavingMessage
}

// recordNodeEvent records an event on the pool. The recorder merges events that differ
// only in their note, so the machine is given as the related object.
func (s *scope) recordNodeEvent(m *infrav1.ScaleSetMachine, kind, reason, text string) {
	note := "Node " + cmp.Or(m.Status.NodeName, m.Spec.ProviderID) + " " + text
	s.events.Eventf(s.pool, m, kind, reason, "Remove", "%s", clip(note, maxNote))
}
