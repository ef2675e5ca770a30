package e2e

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// This file checks maintenance_windows, roll_paused, and explicit values of min_ready_seconds, max_concurrent_drains
// and drain_timeout_seconds. It assumes no default for any of them.

// drainRecord is what those checks have recorded about one instance.
type drainRecord struct {
	// drainStartedAt is the time of the first Drain call for it. drainGeneration is the auditor's generation then.
	drainStartedAt  time.Time
	drainGeneration int
	// lastDrainReconcile is the number of the last reconcile that called Drain for it.
	lastDrainReconcile int
	// drainFailedAt is the time of the last call, unless that succeeded. drainFailedFor adds up the times from each
	// failed call to the next call.
	drainFailedAt  time.Time
	drainFailedFor time.Duration
	// timedOutReconcile is the number of the reconcile that deleted it with pods, after drain_timeout_seconds.
	timedOutReconcile int
}

func toDuration(n *int) time.Duration { return time.Duration(ptr.Value(n)) * time.Second }

// isOutsideWindows reports whether the time is outside every maintenance window.
func (env *testEnv) isOutsideWindows() bool {
	windows := env.variables().MaintenanceWindows
	return len(windows) > 0 && !slices.ContainsFunc(windows, func(window pool.MaintenanceWindow) bool {
		start, err := time.Parse("15:04-07:00", window.Start+cmp.Or(window.UTCOffset, "+00:00"))
		fixture.Check(env.t, err)
		now := env.Now().In(start.Location())
		for daysAgo := range 9 {
			opened := time.Date(now.Year(), now.Month(), now.Day()-daysAgo, start.Hour(), start.Minute(), 0, 0, now.Location())
			isItsDay := len(window.Days) == 0 ||
				slices.ContainsFunc(window.Days, func(day string) bool { return strings.EqualFold(day[:3], opened.Format("Mon")) })
			if isItsDay && !now.Before(opened) && now.Sub(opened) < time.Duration(window.Hours)*time.Hour {
				return true
			}
		}
		return false
	})
}

// isReplacementBlocked reports whether the operator wants no instance replaced now.
func (env *testEnv) isReplacementBlocked() bool {
	return env.variables().RollPaused || env.isOutsideWindows()
}

// canAuditPlan reports whether the latest reconcile planned from valid inputs and complete reads.
func (env *testEnv) canAuditPlan() bool {
	return env.current.hasPublished && len(pool.Faults(env.Err)) == 0 && !env.hasInvalidInputs && !env.Request.Deleting
}

func isReplacementCause(cause pool.Cause) bool {
	return cause == pool.CauseRoll || cause == pool.CauseAge
}

// auditMark runs for each instance in the outputs. A plan can mark an instance and name it in no step.
func (env *testEnv) auditMark(node *clustersim.Node, cause pool.Cause) {
	record := env.recordOf(node.Instance)
	isMarked := cause != "" && cause != pool.CauseRequest && cause != pool.CauseOther
	if isMarked && !record.isMarked {
		if env.auditCause(node); record.wasBlocked && isReplacementCause(cause) {
			env.reportViolation("maintenance_windows and roll_paused: %s was marked for %s while that was blocked", node, cause)
		}
	}
	record.isMarked = isMarked || (record.isMarked && cause != "") || node.Cordoned
	record.wasBlocked = env.isReplacementBlocked() && !record.isMarked
}

// auditDisruption runs after a reconcile.
func (env *testEnv) auditDisruption(plan pool.Plan) {
	if !env.canAuditPlan() {
		return
	}
	marked := env.recordMarks(plan)
	blocked := slices.Concat(marked[pool.CauseRoll], marked[pool.CauseAge])
	if len(blocked) > 0 &&
		env.isReplacementBlocked() {
		env.reportViolation("maintenance_windows and roll_paused: %v are marked while replacement is blocked", blocked)
	}
	env.auditAge(plan, marked[pool.CauseAge])
	timedOut := env.listOwnNodes(func(node *clustersim.Node) bool {
		return env.recordOf(node.Instance).timedOutReconcile == env.reconcileCount
	})
	if len(timedOut) > 0 && !hasWarning(plan, pool.WarnDrainTimedOut, "") {
		env.t.Fatalf(
			"drain_timeout_seconds: %v are deleted with their pods, and the warnings are %v",
			timedOut,
			plan.Warnings,
		)
	}
	isRolling := env.hasOldScaleSet() || env.current.hasListFault() || env.Azure.Linger > 0
	if plan.Waiting.Code == pool.WaitMaintenanceWindow && (!env.isOutsideWindows() || !isRolling) {
		env.t.Fatalf("maintenance_windows: a window is open or there is no roll, and the plan waits: %v", plan.Waiting)
	}
}

// recordMarks returns, by cause, the instances that the steps of a stored plan name for the first time.
func (env *testEnv) recordMarks(plan pool.Plan) map[pool.Cause][]*clustersim.Node {
	marked := map[pool.Cause][]*clustersim.Node{}
	for _, step := range plan.Steps {
		if step.Cause == "" || !env.current.hasSaved {
			continue
		}
		for _, node := range env.Cluster.FindNodes(step.ProviderIDs) {
			if record := env.recordOf(node.Instance); !record.isMarked {
				env.auditCause(node)
				record.isMarked, record.wasBlocked, marked[step.Cause] = true, false, append(marked[step.Cause], node)
			}
		}
	}
	return marked
}

// isAwaitingMinReady reports whether a successor has been Ready for less than min_ready_seconds, and so cannot replace
// an instance yet. A scale-in needs no successor, so this applies only while the size is unchanged.
func (env *testEnv) isAwaitingMinReady(node *clustersim.Node) bool {
	minReady := toDuration(env.variables().MinReadySeconds)
	record := env.recordOf(node.Instance)
	isSuccessor := node.ScaleSet.Name == env.desiredName() && !env.isAged(node.Instance) && !record.isMarked
	if minReady == 0 || !env.givesNodes || env.period.isSizeChanged || !env.period.hasReplacement || !isSuccessor {
		return false
	}
	readySince := node.Since
	if env.Cluster.OmitsTimes { // The controller cannot know of a transition between two reconciles.
		readySince = node.JoinedAt
	}
	return env.Now().Sub(readySince)+time.Second <= minReady // The state has whole seconds.
}

// recordDrainCall runs at the start of every Drain call, which counts as failed until [testEnv.recordDrainSuccess].
func (env *testEnv) recordDrainCall(req driver.DrainRequest) []*clustersim.Node {
	nodes := env.Cluster.FindNodes(req.ProviderIDs)
	for _, node := range nodes {
		if env.scaleSetRecords[node.ScaleSet.Serial] == nil {
			env.t.Fatalf("promise 1: a drain of %s, which has another owner", node)
		}
		record := env.recordOf(node.Instance)
		if record.drainStartedAt.IsZero() {
			record.drainStartedAt, record.drainGeneration = env.Now(), env.generation
		}
		if !record.drainFailedAt.IsZero() {
			record.drainFailedFor += env.Now().Sub(record.drainFailedAt)
		}
		record.drainFailedAt, record.lastDrainReconcile = env.Now(), env.reconcileCount
	}
	return nodes
}

func (env *testEnv) recordDrainSuccess(req driver.DrainRequest) {
	for _, node := range env.Cluster.FindNodes(req.ProviderIDs) {
		env.recordOf(node.Instance).drainFailedAt = time.Time{}
	}
}

// recordDrainTimeout reports whether an instance that is being deleted has had all of drain_timeout_seconds to drain.
func (env *testEnv) recordDrainTimeout(node *clustersim.Node) bool {
	record, timeout := env.recordOf(node.Instance), toDuration(env.variables().DrainTimeoutSeconds)
	drainedFor := cmp.Or(record.drainFailedAt, env.Now()).Sub(record.drainStartedAt) - record.drainFailedFor
	if timeout == 0 || record.drainStartedAt.IsZero() || drainedFor+time.Second < timeout {
		return false
	}
	record.timedOutReconcile = env.reconcileCount
	return true
}

// auditDrain runs before a Drain call cordons its Nodes.
func (env *testEnv) auditDrain(nodes []*clustersim.Node) {
	fails := env.Cluster.Unreachable ||
		slices.ContainsFunc(nodes, func(node *clustersim.Node) bool { return node.DrainError != nil })
	if !fails && !env.Request.Deleting {
		env.auditRemoval(nodes)
		env.auditDrainLimit(nodes)
	}
}

// usesDrainSlot reports whether a Node's drain counts toward max_concurrent_drains. Requests, repairs, NotReady Nodes
// and the drains of a reverted roll do not.
func (env *testEnv) usesDrainSlot(node *clustersim.Node) bool {
	record := env.recordOf(node.Instance)
	isExempt := record.wasRequested || record.wasRepairable || record.deleteSent ||
		record.drainGeneration != env.generation
	return node.HoldsPods() && !isExempt
}

func (env *testEnv) auditDrainLimit(nodes []*clustersim.Node) {
	size, _, isKnown := env.expectedSize()
	limit, isSet := parseAmount(env.variables().MaxConcurrentDrains.String(), env.computeLargestSize(), true)
	if !isSet || limit == 0 {
		return
	}
	// A cordoned Node whose drain is not repeated keeps its slot, unless the pool is short and needs that Node.
	isServing := func(node *clustersim.Node) bool {
		return node.IsServing() && !env.recordOf(node.Instance).isMarked && !slices.Contains(nodes, node) &&
			!env.isAwaitingMinReady(node)
	}
	cordonsMore := slices.ContainsFunc(nodes, func(node *clustersim.Node) bool {
		return env.usesDrainSlot(node) && node.IsServing() && !env.recordOf(node.Instance).isMarked
	})
	countsCordons := isKnown && !env.period.isSizeChanged && cordonsMore && len(env.listOwnNodes(isServing)) >= size
	draining := env.listOwnNodes(func(node *clustersim.Node) bool {
		isCalled := env.recordOf(node.Instance).lastDrainReconcile == env.reconcileCount
		return env.usesDrainSlot(node) && (isCalled || (countsCordons && node.Cordoned))
	})
	if len(draining) > limit {
		env.reportViolation("max_concurrent_drains: %v are being drained, and the limit is %d", draining, limit)
	}
}

// computeLargestSize returns the size to which a percentage of drains may refer.
func (env *testEnv) computeLargestSize() int {
	size := env.period.largestSize
	if _, maximum, _ := env.expectedSize(); !env.period.isSizeChanged {
		size = maximum
	}
	for _, set := range env.listOwnScaleSets() {
		size = max(size, len(set.Instances))
	}
	return size
}
