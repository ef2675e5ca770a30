package oracle

import (
	"context"
	"runtime/debug"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
)

const (
	// runTimeout is the time from the first edit within which the pool must settle. It is below maxNodeAge.
	runTimeout = 3 * time.Hour
	// confirmationTime is how long the pool must stay settled. It exceeds the 15 minutes for which a list may lag.
	confirmationTime = 16 * time.Minute
	// While nothing changes, a controller reconciles at the multiples of these times. A real one does so more
	// often, and reconciles are most of the cost of a run.
	waitingInterval = 90 * time.Second
	settledInterval = 20 * time.Minute
)

// run is one execution of a case.
type run struct {
	testCase
	runOptions
	env    *testenv.Env
	start  time.Time
	inputs inputs
	// editCount is how many edits have been applied.
	editCount int

	faultState
	eventState
	invariantState
	cacheState

	// nextReconcile is the latest time of the next reconcile.
	nextReconcile time.Duration
	// reconciledState is the digest of the true state at the latest reconcile, and hasActed whether that
	// reconcile wrote or drained.
	reconciledState uint64
	hasActed        bool
	reconcileCount  int
}

// outcome is the result of a run.
type outcome struct {
	// violations has the first violation of each invariant, in the order of their times.
	violations []violation
	// reconcileCount includes the cachedCount reconciles that came from the cache.
	reconcileCount, cachedCount int
	// effectsDigest covers every write and drain, with its time.
	effectsDigest uint64
}

// runOptions configure a run. Only loop is required.
type runOptions struct {
	loop loopName
	// timeline also makes the run continue after a violation.
	timeline *timeline
	cache    reconcileCache
	// afterReconcile lets a test of the oracle break an invariant.
	afterReconcile func(*run)
}

func runCase(c testCase, options runOptions) (result outcome) {
	r := &run{testCase: c, runOptions: options, inputs: newInputs(c.pool)}
	defer func() {
		if value := recover(); value != nil {
			r.reportViolation(noPanic, "%v\n%s", value, debug.Stack())
		}
		result = outcome{r.violations, r.reconcileCount, r.cachedCount, r.effectsDigest}
	}()
	r.setUp()
	for r.timeline != nil || len(r.violations) == 0 {
		if r.runStep() {
			break
		}
	}
	return result
}

func (r *run) setUp() {
	r.env = newSettledEnv(r.pool, r.loop)
	azure, cluster := r.env.Azure, r.env.Cluster
	if r.azure.hasNeighbor {
		addNeighbor(azure)
	}
	if r.listFault.kind == laggingList {
		azure.KeepHistory(r.listFault.lag)
	}
	r.env.Advance(r.timing.tokenAge)
	azure.Delay, azure.BootTicks = r.azure.extraOperationTicks, r.azure.bootTicks
	azure.LateCapacity, azure.ScaleIn = r.azure.lowersCapacityLate, r.azure.scaleInOrder
	azure.ReuseIDs, cluster.DrainDuration = r.event.kind == reusedIDs, r.timing.drainTime
	azure.Before, azure.After, cluster.BeforeCall = r.beforeAzureCall, r.afterAzureCall, r.beforeClusterCall
	r.start = r.env.Now()
	r.setExpectedSize(r.pool.size)
	recordEffects(r.env, r.addEffect)
	r.timeline.attach(r)
	r.checkSafety()
}

// now returns the time since the first edit.
func (r *run) now() time.Duration {
	if r.env == nil {
		return 0
	}
	return r.env.Now().Sub(r.start)
}

// runStep applies what is due, reconciles if the controller would, and advances the clock. It reports
// whether the run has ended.
func (r *run) runStep() (hasEnded bool) {
	hasEvent := r.applyDueEvent()
	hasEdit := r.applyDueEdits()
	hasListFault := r.updateListFault()
	trueState := r.digestTrueState()
	hasChanged := hasEvent || hasEdit || r.hasActed || trueState != r.reconciledState
	if hasChanged || hasListFault || r.now() >= r.nextReconcile {
		r.reconciledState = trueState
		r.reconcile()
		if r.checkSettled() {
			return true
		}
		interval := waitingInterval
		if r.env.IsSettled() {
			interval = settledInterval
		}
		r.nextReconcile = r.now().Truncate(interval) + interval
	}
	r.env.Advance(r.timing.reconcileInterval)
	r.checkSafety()
	return false
}

func (r *run) applyDueEdits() (hasEdit bool) {
	for ; r.editCount < len(r.edits) && r.edits[r.editCount].at <= r.now(); r.editCount++ {
		e := r.edits[r.editCount]
		r.timeline.log("edit", "%v", e)
		if r.editCount > 0 {
			r.recordInterruption()
		}
		switch hasEdit = true; e.kind {
		case setVersion:
			r.inputs.version = e.version
		case setMaxNodeAge:
			r.inputs.hasMaxNodeAge = true
		case setReplicas, disableAutoscaling:
			if r.inputs.replicas = e.size; e.kind == disableAutoscaling {
				r.inputs.mode = pinnedScaling
			}
			r.setExpectedSize(e.size)
		case setAutoscalingMax:
			r.inputs.autoscalingMax = e.size
			r.setExpectedSize(min(r.expectedSize, e.size))
		case destroyPool:
			r.env.Request.Deleting = true
			r.setExpectedSize(0)
		}
	}
	return hasEdit
}

func (r *run) reconcile() {
	r.inputs.applyTo(r.env)
	r.hasActed = false
	r.reconcileCount++
	r.timeline.log("reconcile", "%d", r.reconcileCount)
	r.reconcileOrReplay()
	r.timeline.logResult()
	if r.hasCrashed {
		r.hasCrashed, r.env.Result.Gone, r.env.Err = false, false, errCrashed
		r.env.Restart()
	}
	// Under autoscaling, Cluster API copies the published replicas into the inputs.
	if replicas := r.env.Cluster.Status.Outputs.Replicas; replicas != nil && r.inputs.mode.isAutoscaled() {
		r.inputs.replicas = *replicas
	}
	if r.afterReconcile != nil {
		r.afterReconcile(r)
	}
	r.checkSafety()
}

func (r *run) beforeClusterCall(_ context.Context, call clustersim.Call) error {
	if r.hasCrashed {
		return errCrashed
	}
	r.hasActed = r.hasActed || call.Method == clustersim.Drain
	r.timeline.logClusterCall(call)
	return nil
}

// digestTrueState covers what makes a controller reconcile: the join token, the scale sets and their instances.
func (r *run) digestTrueState() uint64 {
	digest := extendDigest(0, r.env.Cluster.Tokens.Current())
	for _, scaleSet := range r.env.Azure.ScaleSets() {
		digest = extendDigest(digest, [2]string{scaleSet.Etag(), scaleSet.ProvisioningState()})
		for _, instance := range scaleSet.Instances {
			digest = extendDigest(extendDigest(digest, instance.Serial), instance.Provisioning)
		}
	}
	return digest
}

// listPoolScaleSets returns the pool's scale sets, oldest first.
func (r *run) listPoolScaleSets() []*azuresim.ScaleSet {
	scaleSets := slices.DeleteFunc(r.env.Azure.ScaleSets(), func(s *azuresim.ScaleSet) bool {
		return !isPoolScaleSet(s)
	})
	slices.SortFunc(scaleSets, func(a, b *azuresim.ScaleSet) int { return a.Serial - b.Serial })
	return scaleSets
}
