package provider

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// updateStatus sends the whole status if edit changes it. A patch would leave
// out a count that starts at 0.
func (s *scope) updateStatus(ctx context.Context, edit func()) error {
	before := s.pool.Status.DeepCopy()
	edit()
	if equality.Semantic.DeepEqual(before, &s.pool.Status) {
		return nil
	}
	return s.client.Status().Update(ctx, s.pool)
}

func (s *scope) setPaused() {
	reason := clusterv1.NotPausedReason
	if s.paused() {
		reason = clusterv1.PausedReason
	}
	setCondition(s.pool, clusterv1.PausedCondition, s.paused(), reason, "")
	if s.paused() {
		setCondition(s.pool, infrav1.SettledCondition, false, reason,
			"the pool, its MachinePool or its Cluster is paused, so Azure gets no changes and no join tokens")
	}
}

// setStatus leaves as it was whatever this reconcile did not find out.
func (s *scope) setStatus(result driver.Result, failure error) {
	status := &s.pool.Status
	status.InfrastructureMachineKind = infrav1.MachineKind
	s.setPaused()
	if result.Postponed && failure == nil {
		return // The driver has not observed the pool, in order to save Azure's list calls.
	}
	reason, message := s.progress(result, failure)
	setCondition(s.pool, infrav1.SettledCondition, reason == infrav1.SettledCondition, reason, message)
	if reason == infrav1.SettledCondition && !s.deleting() {
		status.Version, status.Image = s.machinePool.Spec.Template.Spec.Version, s.image
	}
	s.setAcceptedModel(result, failure)

	switch {
	case s.workload != nil:
		setCondition(s.pool, infrav1.ClusterReachableCondition, true, "Reachable", "")
	case s.unreachable != nil:
		setCondition(s.pool, infrav1.ClusterReachableCondition, false, "Unreachable", s.unreachable.Error())
	}
	if s.published != nil {
		s.setObserved(*s.published)
	}
	if s.deleting() {
		setCondition(s.pool, clusterv1.ReadyCondition, false, clusterv1.DeletingReason, "")
	}
	// A failure may have left no plan, and then its silence says nothing.
	if warnings := result.Plan.Warnings; len(warnings) > 0 {
		var all []string
		for _, w := range warnings {
			all = append(all, w.String())
		}
		setCondition(s.pool, infrav1.WarningCondition, true, string(warnings[0].Code), strings.Join(all, "\n"))
	} else if failure == nil {
		setCondition(s.pool, infrav1.WarningCondition, false, "NoWarnings", "")
	}
}

func (s *scope) setObserved(seen driver.Status) {
	status := &s.pool.Status
	status.Initialization.Provisioned = s.pool.Spec.ProviderID != ""
	status.Ready = status.Initialization.Provisioned
	status.Replicas = count(seen.Replicas)
	status.ServingReplicas, status.UpToDateReplicas = count(seen.Counts.Serving), count(seen.Counts.UpToDate)
	s.setReady(seen)

	// Both are empty while the size is unknown. GPUs are left out, since their
	// resource is named for the maker, and Azure's size list does not give that.
	node := seen.Size.Node()
	cpu, cpuErr := resource.ParseQuantity(node.CPU)
	memory, memoryErr := resource.ParseQuantity(node.Memory)
	if cpuErr == nil && memoryErr == nil {
		status.Capacity = corev1.ResourceList{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory}
		status.NodeInfo = infrav1.NodeInfo{Architecture: node.Architecture, OperatingSystem: "linux"}
	}
}

// setReady adds the Nodes to the library's health, which knows only what Azure shows.
func (s *scope) setReady(seen driver.Status) {
	switch report, desired := seen.Outputs.Health, s.desired(seen); {
	case report.State == health.Running && !report.Healthy:
		setCondition(s.pool, clusterv1.ReadyCondition, false, health.ReasonScalingInProgress, report.Message)
	case report.Healthy && seen.Counts.Serving < desired:
		setCondition(s.pool, clusterv1.ReadyCondition, false, infrav1.TooFewServingReason,
			fmt.Sprintf("%d of %d desired instances have a Ready Node that takes pods", seen.Counts.Serving, desired))
	default:
		setCondition(s.pool, clusterv1.ReadyCondition, report.Healthy, reasonOf(report.State), report.Message)
	}
}

// desired is how many instances should serve.
func (s *scope) desired(seen driver.Status) int {
	if s.deleting() {
		return 0
	}
	replicas := int(ptr.Deref(s.machinePool.Spec.Replicas, 0))
	if annotations.ReplicasManagedByExternalAutoscaler(s.machinePool) {
		return ptr.Deref(seen.Outputs.Replicas, replicas)
	}
	return replicas
}

// progress gives the reason and the message of the Settled condition.
func (s *scope) progress(result driver.Result, failure error) (reason, message string) {
	switch plan, held := result.Plan, s.drainsHeldBy(); {
	case failure != nil:
		return reasonOfFailure(failure), failure.Error()
	case len(s.drains) == 0 && plan.Counts.Leaving > 0 && conditions.GetReason(s.pool, infrav1.SettledCondition) == infrav1.DrainSkippedReason:
		// A drain that failed backs off, and its way out must show between the attempts too.
		return infrav1.DrainSkippedReason, conditions.GetMessage(s.pool, infrav1.SettledCondition)
	case len(held) > 0:
		return infrav1.DrainingReason, strings.Join(held, "\n")
	case plan.Waiting.Code != "":
		return string(plan.Waiting.Code), plan.Waiting.Message
	case !plan.Settled:
		return infrav1.WorkingReason, ""
	case s.bootstrapWait != "":
		return infrav1.MissingInputReason, s.bootstrapWait
	}
	return infrav1.SettledCondition, ""
}

func reasonOfFailure(err error) string {
	switch {
	case errors.Is(err, pool.ErrInvalid):
		return infrav1.InvalidInputReason
	case errors.Is(err, pool.ErrMissing):
		return infrav1.MissingInputReason
	case errors.Is(err, pool.ErrConflict):
		return infrav1.NameConflictReason
	case errors.Is(err, pool.ErrState):
		return infrav1.StateUnusableReason
	case errors.Is(err, errIdentityNotAllowed):
		return infrav1.IdentityNotAllowedReason
	case errors.Is(err, errIdentityUnusable):
		return infrav1.IdentityUnusableReason
	case errors.Is(err, errDrainSkipped):
		return infrav1.DrainSkippedReason
	}
	return infrav1.FailedReason
}

func setCondition(o conditions.Setter, kind string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	conditions.Set(o, metav1.Condition{Type: kind, Status: status, Reason: reason, Message: clip(message, maxMessage)})
}

// The API server refuses an event's note above 1,024 bytes, and a condition's
// message above 32,768. Nobody reads the latter to its end.
const maxNote, maxMessage = 1024, 4096

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-3], "") + "..."
}

// reasonOf turns "running" into "Running".
func reasonOf(state health.State) string {
	return strings.ToUpper(string(state[:1])) + string(state[1:])
}

func count(n int) int32 { return int32(min(n, math.MaxInt32)) } //nolint:gosec // No count is negative.
