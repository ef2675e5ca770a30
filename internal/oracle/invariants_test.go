package oracle

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

// invariant names a part of one of the five invariants. They read only the simulators and the case.
type invariant string

const (
	noUndrainedRemoval invariant = "1: no instance that holds pods is removed"
	noUnpublishedNode  invariant = "1: no Ready Node of a live instance is unpublished"
	enoughServing      invariant = "2: serving instances stay at or above the size minus max unavailable"
	withinSurge        invariant = "3: instances stay within the size plus the surge"
	settlesAtSize      invariant = "4: the pool settles at its size"
	settlesClean       invariant = "4: the pool settles up to date, with no Node cordoned and nothing leaked"
	noExpiredToken     invariant = "5: no instance boots with an expired token"
	noForeignWrite     invariant = "5: no write touches another owner's data"
	noPanic            invariant = "the run does not panic"
)

type violation struct {
	invariant invariant
	at        time.Duration
	detail    string
}

// invariantState is what the invariants remember between two checks.
type invariantState struct {
	violations []violation
	// expectedSize follows the edits and the scaler. largestSize is its maximum so far: a scale-in takes time.
	expectedSize, largestSize int
	// surgeBase is the instance count that the surge adds to. It is largestSize until recordInterruption.
	surgeBase int
	// servingCount is that of the previous check, and checkedRemovalCount how many removals that had seen.
	servingCount, checkedRemovalCount int
	// foreignDataCount is that of the resource of the write in progress, before the write.
	foreignDataCount int
	// isConfirming is set while the true state has been the final one since settledAt.
	isConfirming bool
	settledAt    time.Duration
}

func (r *run) setExpectedSize(size int) {
	r.surgeBase += max(0, size-r.largestSize)
	r.expectedSize, r.largestSize = size, max(r.largestSize, size)
}

func (r *run) reportViolation(name invariant, format string, args ...any) {
	if !slices.ContainsFunc(r.violations, func(v violation) bool { return v.invariant == name }) {
		r.violations = append(r.violations, violation{name, r.now(), fmt.Sprintf(format, args...)})
		r.timeline.log("VIOLATION", "%s: %s", name, r.violations[len(r.violations)-1].detail)
	}
}

func countNodes(nodes []*clustersim.Node, matches func(*clustersim.Node) bool) (count int) {
	for _, node := range nodes {
		if matches(node) {
			count++
		}
	}
	return count
}

// recordExternalRemovals must follow an event. The instances that its actor removed are not the pool's removals.
func (r *run) recordExternalRemovals() {
	cluster := r.env.Cluster
	r.checkedRemovalCount, r.servingCount = len(cluster.Removals), len(cluster.ListNodes((*clustersim.Node).IsServing))
}

// checkSafety checks the invariants that hold at every moment.
func (r *run) checkSafety() {
	cluster := r.env.Cluster
	nodes := cluster.ListNodes(nil)
	r.timeline.logTrueState(nodes)
	for _, removal := range cluster.Removals[r.checkedRemovalCount:] {
		if removal.HeldPods {
			r.reportViolation(noUndrainedRemoval, "%v was %s", removal.Node, removal.Cause)
		}
	}
	r.checkedRemovalCount = len(cluster.Removals)
	if len(cluster.Unpublished) > 0 {
		r.reportViolation(noUnpublishedNode, "%v left the published list", cluster.Unpublished[0])
	}
	// A pool that is short after a scale-out or an event must not lose a serving instance either.
	servingCount, minimum := countNodes(nodes, (*clustersim.Node).IsServing), r.expectedSize-r.pool.limits.unavailable
	if servingCount < min(minimum, r.servingCount) {
		r.reportViolation(enoughServing, "serving fell from %d to %d, below %d", r.servingCount, servingCount, minimum)
	}
	r.servingCount = servingCount
	liveCount, maximum := countNodes(nodes, (*clustersim.Node).IsLive), r.computeMaxInstances()
	if liveCount > maximum {
		r.reportViolation(withinSurge, "%d instances are live, above %d", liveCount, maximum)
	}
	if index := slices.IndexFunc(nodes, func(node *clustersim.Node) bool { return node.TokenExpired }); index >= 0 {
		r.reportViolation(noExpiredToken, "%v could not join", nodes[index])
	}
}

// recordInterruption must precede an edit that may interrupt a replacement. The next replacement has its own
// surge, on top of the instances that Azure has or was asked for by then. A Node that the first one took
// as unavailable stays cordoned, and needs a successor too.
func (r *run) recordInterruption() {
	instanceCount := 0
	for _, scaleSet := range r.listPoolScaleSets() {
		if scaleSet.Deleting {
			continue
		}
		count := max(scaleSet.Capacity, len(scaleSet.Instances))
		if setting := r.env.Azure.SettingOf(scaleSet.Name); setting != nil {
			count = max(count, setting.Min)
		}
		instanceCount += count
	}
	r.surgeBase = max(r.surgeBase, max(instanceCount, r.largestSize)+r.pool.limits.unavailable)
}

// computeMaxInstances returns the size plus the surge. An unset surge is a second pool.
func (r *run) computeMaxInstances() int {
	surge := r.largestSize
	if r.pool.limits.isSet() {
		surge = r.pool.limits.surge
	}
	return r.surgeBase + surge
}

// countForeignData counts another owner's entries on the resource of a write. exists is false if it is gone.
func (r *run) countForeignData(call azuresim.Call) (count int, exists bool) {
	var model azuresim.Object
	if setting := r.env.Azure.Setting(call.Name); setting != nil && call.Resource == string(azuresim.Settings) {
		model = setting.Model
	} else if scaleSet := r.env.Azure.ScaleSet(call.Name); scaleSet != nil {
		model = scaleSet.Model
	}
	if azuresim.At[string](model, "tags."+foreignTag) != "" {
		count++
	}
	if slices.Contains(azuresim.IDs(model, backendPoolsPath), foreignBackendPool) {
		count++
	}
	return count, model != nil
}

func (r *run) checkBeforeWrite(call azuresim.Call) {
	r.foreignDataCount, _ = r.countForeignData(call)
	if call.Name == neighborName {
		r.reportViolation(noForeignWrite, "%s of %s %s", call.Method, call.Resource, call.Name)
	}
}

func (r *run) checkAfterWrite(call azuresim.Call) {
	if count, exists := r.countForeignData(call); exists && count < r.foreignDataCount {
		r.reportViolation(noForeignWrite, "%s of %s removed a tag or a backend pool", call.Method, call.Name)
	}
}

// checkSettled follows each reconcile, and reports whether the run has ended. A controller never reconciles a
// pool again after Gone. Any other pool must reach its final state, stay in it, and report that it is settled.
func (r *run) checkSettled() (hasEnded bool) {
	name, detail := r.findUnsettledState()
	isScriptPending := r.editCount < len(r.edits) || r.isEventPending() || r.now() < r.listFault.end
	switch {
	case r.env.Result.Gone:
	case r.now() >= runTimeout:
		if name == "" {
			name, detail = settlesClean, "the true state is final, and the pool does not report that it stays settled"
		}
	case name != "" || isScriptPending:
		r.isConfirming = false
		return false
	default:
		if !r.isConfirming {
			r.isConfirming, r.settledAt = true, r.now()
		}
		return r.env.IsSettled() && r.now()-r.settledAt >= confirmationTime
	}
	if name != "" {
		r.reportViolation(name, "%s", detail)
	}
	return true
}

// findUnsettledState returns how the true state differs from the final one. name is empty if it does not.
func (r *run) findUnsettledState() (name invariant, detail string) {
	nodes := r.env.Cluster.ListNodes(nil)
	if len(nodes) != r.expectedSize {
		return settlesAtSize, fmt.Sprintf("%d instances exist, expected %d", len(nodes), r.expectedSize)
	}
	for _, node := range nodes {
		if problem := r.findNodeProblem(node); problem != "" {
			return settlesClean, node.Name + " " + problem
		}
	}
	if published := r.env.Cluster.Status.ProviderIDList; len(published) > len(nodes) && !r.env.Request.Deleting {
		return settlesClean, fmt.Sprintf("%d provider IDs are published for %d instances", len(published), len(nodes))
	}
	if problem := r.findResourceProblem(); problem != "" {
		return settlesClean, problem
	}
	return "", ""
}

func (r *run) findNodeProblem(node *clustersim.Node) string {
	switch {
	case node.Cordoned:
		return "is cordoned"
	case !node.IsServing():
		return "does not serve"
	case !node.Published:
		return "is not published"
	case "v"+path.Base(node.Instance.Image) != r.inputs.version:
		return "does not run " + r.inputs.version
	case r.inputs.hasMaxNodeAge && r.env.Now().Sub(node.Instance.Created) > maxNodeAge:
		return "is older than max_node_age_hours"
	}
	return ""
}

// findResourceProblem compares the pool's scale sets and autoscale settings with the final ones.
func (r *run) findResourceProblem() string {
	type bounds struct{ min, max int }
	var expectedBounds, actualBounds []bounds
	expectedScaleSetCount := 1
	switch {
	case r.env.Request.Deleting:
		expectedScaleSetCount = 0
	case r.inputs.mode == pinnedScaling:
		expectedBounds = []bounds{{r.expectedSize, r.expectedSize}}
	case r.inputs.mode == azureScaling:
		expectedBounds = []bounds{{autoscalingMin, r.inputs.autoscalingMax}}
	}
	scaleSets := r.listPoolScaleSets()
	if len(scaleSets) != expectedScaleSetCount {
		return fmt.Sprintf("%d scale sets exist, expected %d", len(scaleSets), expectedScaleSetCount)
	}
	for _, setting := range r.env.Azure.Settings() {
		if setting.Name == neighborName {
			continue
		}
		if r.env.Azure.ScaleSet(setting.Target) == nil {
			return "the autoscale setting " + setting.Name + " has no scale set"
		}
		actualBounds = append(actualBounds, bounds{setting.Min, setting.Max})
	}
	if !slices.Equal(actualBounds, expectedBounds) {
		return fmt.Sprintf("the autoscale settings have the bounds %v, expected %v", actualBounds, expectedBounds)
	}
	return ""
}
