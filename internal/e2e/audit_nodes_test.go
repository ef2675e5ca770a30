package e2e

import (
	"cmp"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file checks that a repair waits for its time, and that missing Nodes are reported.

const (
	// joinTimeout is how long an instance may be without a usable Node before the pool has to report it.
	joinTimeout = 15 * time.Minute
	// failedInstanceTimeout is the time after which a failed instance may be replaced with no repair_after_minutes.
	failedInstanceTimeout = 10 * time.Minute
)

func (env *testEnv) repairAfter() time.Duration {
	return time.Duration(ptr.Value(env.variables().RepairAfterMinutes)) * time.Minute
}

func isFailed(node *clustersim.Node) bool {
	return node.Instance.Provisioning == "failed" && !node.Ready
}

func (env *testEnv) isUnhealthy(node *clustersim.Node) bool {
	return isFailed(node) || (env.givesNodes && !node.Ready)
}

// isRepairDue reports whether an instance has been unhealthy for long enough to be replaced.
func (env *testEnv) isRepairDue(node *clustersim.Node) bool {
	timeout := env.repairAfter()
	if isFailed(node) && node.Instance.Power != "running" {
		timeout = min(cmp.Or(timeout, failedInstanceTimeout), failedInstanceTimeout)
	}
	// The state has whole seconds.
	unhealthyFor := env.Now().Sub(env.recordOf(node.Instance).lastHealthyAt) + time.Second
	return timeout > 0 && env.isUnhealthy(node) && unhealthyFor >= timeout
}

func isMissingNode(node *clustersim.Node) bool {
	return node.IsLive() && (!node.Ready || node.IsUnschedulable())
}

// recordHealth runs after a reconcile that stored its observation.
func (env *testEnv) recordHealth() {
	if !env.Cluster.Unreachable {
		env.unreachableSince = time.Time{}
	}
	for _, node := range env.listOwnNodes(nil) {
		record := env.recordOf(node.Instance)
		if !env.isUnhealthy(node) && env.canReadNodes() == env.givesNodes && !env.current.hasListFault() {
			record.lastHealthyAt = env.Now()
		}
		if !isMissingNode(node) || env.hasInvalidInputs || env.current.hasListFault() {
			record.notServingSince = time.Time{}
		} else if record.notServingSince.IsZero() || node.Since.After(record.notServingSince) {
			record.notServingSince = env.Now()
		}
	}
}

// auditMissingNodes checks that a plan reports an instance that has had no usable Node for joinTimeout.
func (env *testEnv) auditMissingNodes(plan pool.Plan) {
	hasPlan := len(plan.Steps)+len(plan.Warnings) > 0 || plan.Settled || plan.Waiting.Code != ""
	if !hasPlan || !env.givesNodes || !env.canAuditPlan() || env.current.hasListFault() ||
		hasWarning(plan, pool.WarnInstancesNotJoined, "") || hasWarning(plan, pool.WarnProvisioningFailed, "") {
		return
	}
	for _, node := range env.listOwnNodes(env.isJoinOverdue) {
		isSilent := node.Instance.ShownPower() == "running" || (env.outputs.Health.Healthy && plan.Waiting.Code == "")
		if isSilent && !strings.Contains(plan.Waiting.Message, node.Name) {
			env.t.Fatalf("promise 9: %s has had no usable Node since %v; warnings=%v waiting=%v",
				node, env.recordOf(node.Instance).notServingSince, plan.Warnings, plan.Waiting)
		}
	}
}

func (env *testEnv) isJoinOverdue(node *clustersim.Node) bool {
	record := env.recordOf(node.Instance)
	since := record.notServingSince
	return isMissingNode(node) && !record.isMarked && !since.IsZero() && !node.Since.After(since) &&
		env.Now().Sub(since) > joinTimeout
}
