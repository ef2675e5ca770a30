package e2e

import (
	"errors"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// auditor has the records of the checks in invariants_test.go and audit_*_test.go.
//
// The safety invariants read the true state of Azure and the cluster, and hold whatever the lists show. Checks that
// need the pool's size apply while [testEnv.expectedSize] knows it. Checks of progress and of what a plan reports
// apply to reconciles whose lists were correct. No check reads the stored state.
type auditor struct {
	// nodeRecords and scaleSetRecords are keyed by the simulator's serial numbers. scaleSetRecords has only the
	// pool's own.
	nodeRecords     map[int]*nodeRecord
	scaleSetRecords map[int]*scaleSetRecord
	ownSettings     map[string]bool
	// foreignAdditions are what other clients have added. Each reports whether it still exists.
	foreignAdditions map[string]func() bool
	foreignTags      map[string]bool
	// keptTags counts removals that had no effect. docs/limits.md says that a tag is left alone after two.
	keptTags map[string]int
	// hasLostClaims is whether the state was ever lost, and with it which tags were the pool's.
	hasLostClaims bool
	// tolerationCounts has a key for each enabled toleration.
	tolerationCounts map[toleration]int

	reconcileCount int
	current        reconcileRecord
	period         periodRecord
	// record has the responses of the latest reconcile's reads.
	record *azuresim.Record
	// auditedRemovals and auditedUnpublished count the entries of the Cluster's logs that were checked.
	auditedRemovals, auditedUnpublished int
	// capacityBeforeWrite is that of the scale set that the current call writes to.
	capacityBeforeWrite int
	// generation counts the changes of the desired name.
	generation int

	// hasStoredCorrectLists is set if the controller's state is from complete, current lists. stateCreatedAt is when
	// the state was last empty.
	hasStoredCorrectLists bool
	stateCreatedAt        time.Time

	// unreachableSince is the time of the first reconcile that could not read Nodes since one stored that it could.
	// destroyStartedAt is the time of the first reconcile of a destroy.
	unreachableSince, destroyStartedAt time.Time
	// frozenAt is when a history froze a list, or zero.
	frozenAt time.Time

	tokenWait    tokenWait
	recentWrites recentWrites
	lastInputs   pool.Inputs
	// storedToken is that of the last save, which changed at tokenChanged.
	storedToken  int
	tokenChanged time.Time
	rotationSeen bool
}

func newAuditor(now time.Time) auditor {
	return auditor{
		nodeRecords: map[int]*nodeRecord{}, scaleSetRecords: map[int]*scaleSetRecord{}, ownSettings: map[string]bool{},
		foreignAdditions: map[string]func() bool{}, foreignTags: map[string]bool{}, keptTags: map[string]int{},
		tolerationCounts: map[toleration]int{}, record: &azuresim.Record{}, stateCreatedAt: now,
	}
}

// reconcileRecord describes the running or the latest reconcile.
type reconcileRecord struct {
	isRunning, hasPublished, hasPublishFailed, hasSaved bool
	desiredName                                         string
	// isStale is set if a list lagged, and hasOmission if one omitted an entry.
	isStale, hasOmission bool
	// demandBefore has [testEnv.computeDemand] of each scale set at the start, by serial number.
	demandBefore map[int]int
}

func (r reconcileRecord) hasListFault() bool { return r.isStale || r.hasOmission }

// isStored reports whether a reconcile that ended with err left its observation in the state.
func (r reconcileRecord) isStored(err error) bool {
	return r.hasPublished && (r.hasSaved || err == nil)
}

// periodRecord describes the time since the pool was last settled on correct lists.
type periodRecord struct {
	hasListFault, hasLostState bool
	// hasReplacement is set once there was a roll, or max_node_age_hours was set.
	hasReplacement bool
	// autoscaling and size are the inputs' bounds and the true capacity at the start. isSizeChanged is set once
	// anything has happened that may change the size.
	autoscaling   pool.Autoscaling
	size          int
	isSizeChanged bool
	// largestSize is the most instances that the inputs allowed, or that the pool had when they changed.
	largestSize int
	// hasShrunk is set once the inputs or another client may have lowered the size. allowsUndrainedScaleIn is set if
	// Azure then selects the instances: for another client, or for a pool that has no Nodes to drain.
	hasShrunk, allowsUndrainedScaleIn bool
}

// nodeRecord is what the auditor has recorded about one instance.
type nodeRecord struct {
	// These record which rules have allowed its removal in any reconcile. They stay set, because a removal cannot
	// be cancelled.
	wasReplaceable, wasSurplus, wasRequested, wasRepairable bool
	// isMarked is set once a plan or the outputs have announced its removal.
	isMarked bool
	// wasBlocked is set if it was not marked in the last outputs, and no replacement was allowed then.
	wasBlocked bool
	// deleteSent is set once a delete of it has been sent to Azure.
	deleteSent bool

	// lastHealthyAt is its creation, or the last stored reconcile in which it was healthy.
	lastHealthyAt time.Time
	// notServingSince is the first of the stored reconciles in which it has had no Node that takes pods.
	notServingSince time.Time

	drainRecord
}

type scaleSetRecord struct {
	// tokenOpportunities are those since the controller last reported a failure.
	tokenOpportunities []tokenOpportunity
	// reachedModelLimit is set if Azure rejected a write because of the limit on models.
	reachedModelLimit bool

	observationRecord
}

func (env *testEnv) nodeOf(instance *azuresim.Instance) *clustersim.Node {
	return env.Cluster.Node(instance.Serial)
}

func (env *testEnv) recordOf(instance *azuresim.Instance) *nodeRecord {
	if env.nodeRecords[instance.Serial] == nil {
		env.nodeRecords[instance.Serial] = &nodeRecord{lastHealthyAt: instance.Created}
	}
	return env.nodeRecords[instance.Serial]
}

// listOwnNodes returns the Nodes of the pool's instances that match. A nil matches selects all.
func (env *testEnv) listOwnNodes(matches func(*clustersim.Node) bool) []*clustersim.Node {
	return env.Cluster.ListNodes(func(node *clustersim.Node) bool {
		return env.scaleSetRecords[node.ScaleSet.Serial] != nil && (matches == nil || matches(node))
	})
}

func (env *testEnv) hasOldScaleSet() bool {
	desiredName := env.desiredName()
	return slices.ContainsFunc(
		env.listOwnScaleSets(),
		func(set *azuresim.ScaleSet) bool { return set.Name != desiredName },
	)
}

func (env *testEnv) scalesDirectly() bool {
	return env.variables().DirectScaling && !env.Request.Inputs.Autoscaling.Enabled
}

// canReadNodes reports whether the controller learns which Nodes are Ready.
func (env *testEnv) canReadNodes() bool { return env.givesNodes && !env.Cluster.Unreachable }

// startAudit runs before a reconcile.
func (env *testEnv) startAudit() {
	env.expireRecentWrites()
	env.auditModelsAreLive()
	env.current.isRunning = false
	previousName, desiredName := env.current.desiredName, env.desiredName()
	if desiredName != previousName {
		env.generation++
	}
	env.current = reconcileRecord{
		isRunning:    true,
		desiredName:  desiredName,
		isStale:      env.Azure.Stale(),
		demandBefore: map[int]int{},
	}
	for _, set := range env.listOwnScaleSets() {
		env.current.demandBefore[set.Serial] = env.computeDemand(set)
	}
	env.period.hasListFault = env.period.hasListFault || env.current.isStale || env.Azure.Omitting()
	env.record = env.Azure.Record()
	env.auditScaleIns()
	env.recordSizeChanges()
	env.recordRemovalRules()
	env.recordDrainExemptions()
	if env.reconcileCount++; env.reconcileCount%8 == 0 {
		if stored, err := pool.ParseState([]byte(env.Cluster.State.String())); err != nil || stored != env.Cluster.State {
			env.t.Fatalf("the state %v is parsed from its text as %v, %v", env.Cluster.State, stored, err)
		}
	}
}

// recordOmissions runs once the lists are read.
func (env *testEnv) recordOmissions() {
	env.current.hasOmission = slices.ContainsFunc(
		env.record.Listings,
		func(l *azuresim.Listing) bool { return l.Omitted > 0 },
	)
}

// auditReconcile runs after a reconcile.
func (env *testEnv) auditReconcile() {
	plan, err := env.Result.Plan, env.Err
	env.recordOmissions()
	// With no state, the outputs wait for a list that is short of the capacity to be confirmed.
	isWaiting := (env.period.hasLostState || env.hasReleasedState) && errors.Is(err, pool.ErrObserved) && !env.current.hasPublished
	isExpectedFault := env.hasInvalidInputs || isWaiting ||
		env.isTolerated(conflictWithDeletedSetting, errors.Is(err, pool.ErrConflict) && env.listsDeletedForeignSetting())
	if slices.ContainsFunc(pool.Faults(err), isPlannerFault) && !isExpectedFault {
		env.t.Fatalf("the planner failed: %v", err)
	}
	if err == nil && env.stepCount == 0 && !plan.Settled && plan.Waiting.Code == "" {
		env.t.Fatalf("promise 9: an unsettled plan has neither a step nor a wait")
	}
	env.auditSurge()
	env.auditDisruption(plan)
	env.auditMissingNodes(plan)
	env.auditToken(err)
	env.recordTokenOpportunities(plan)
	if env.current.isStored(err) {
		env.recordHealth()
	}
	hasFailedRead := errors.As(errors.Join(env.Result.Tolerated...), new(*driver.AzureError))
	if plan.Settled && !env.current.hasListFault() && !hasFailedRead {
		env.auditSettled(plan)
		env.startPeriod()
	}
	env.current.isRunning = false
}

// isPlannerFault is false for a read that Azure failed.
func isPlannerFault(fault pool.Fault) bool { return !errors.As(fault, new(*driver.AzureError)) }

// recordStateLoss runs when the state is lost.
func (env *testEnv) recordStateLoss() {
	env.hasLostClaims, env.hasStoredCorrectLists, env.stateCreatedAt = true, false, env.Now()
	env.period.hasLostState = true
	env.tokenWait, env.recentWrites.sent = tokenWait{}, nil
	env.storedToken, env.tokenChanged, env.rotationSeen = 0, time.Time{}, false
	for _, node := range env.listOwnNodes(nil) {
		env.convertDrainToOperatorCordon(node)
		env.recordOf(node.Instance).notServingSince = time.Time{}
	}
	for _, record := range env.scaleSetRecords {
		record.isStored, record.wasEverStored, record.isSettingStored, record.tokenOpportunities = false, false, false, nil
	}
}

// convertDrainToOperatorCordon is for a lost state, after which the pool cannot tell its own cordon from an operator's.
func (env *testEnv) convertDrainToOperatorCordon(node *clustersim.Node) {
	node.Unschedulable = node.Unschedulable || (node.Cordoned && env.givesNodes)
	node.Cordoned, node.Drained = false, false
	record := env.recordOf(node.Instance)
	record.isMarked, record.wasBlocked = false, false
}
