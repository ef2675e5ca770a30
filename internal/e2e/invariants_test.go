package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// This file checks the safety invariants that need no expected size. They read the true state, whatever the lists show.

// auditStatus runs after a Publish. It checks promise 3, and that no instance was restarted.
func (env *testEnv) auditStatus(status driver.Status) {
	env.current.hasPublished = true
	env.recordOmissions()
	listed := map[string]pool.Instance{}
	for _, instance := range status.Outputs.Instances {
		listed[instance.ProviderID] = instance
	}
	nodes := env.listOwnNodes(nil)
	for _, node := range nodes {
		if instance := node.Instance; instance.Restarts+instance.Reimages+instance.Reconfigurations > 0 {
			env.t.Fatalf("promise 4: %s was restarted, reimaged or given another network", node)
		}
		instance, isListed := listed[node.ProviderID]
		if isListed {
			env.auditMark(node, instance.Leaving)
		}
		isMissing := !isListed || !node.Published
		if isMissing && node.IsLive() && !env.current.hasListFault() {
			env.t.Fatalf("promise 3: the lists are correct, and the outputs omit %s", node)
		}
	}
	if len(listed) > len(nodes) && !env.current.hasListFault() {
		env.t.Fatalf("promise 3: the lists are correct, and the outputs have %d instances of %d", len(listed), len(nodes))
	}
	env.auditUnpublished()
	env.auditReplicas()
}

// auditUnpublished checks that no Ready Node of a live instance left the published list. Cluster API deletes those.
func (env *testEnv) auditUnpublished() {
	for _, node := range env.Cluster.Unpublished[env.auditedUnpublished:] {
		env.auditedUnpublished++
		env.reportViolation("promise 6: %s is Ready, and is unpublished", node)
	}
}

// recordRemovalRules runs before a reconcile, and records for each instance which rules allow its removal.
func (env *testEnv) recordRemovalRules() {
	_, maximum := env.inputBounds()
	liveCounts := map[bool]int{}
	for _, node := range env.listOwnNodes((*clustersim.Node).IsLive) {
		liveCounts[node.ScaleSet.Name == env.current.desiredName]++
	}
	hasSurplus := max(liveCounts[true], liveCounts[false]) > maximum || (env.period.hasShrunk && env.hasOldScaleSet())
	for _, node := range env.listOwnNodes(nil) {
		record := env.recordOf(node.Instance)
		record.wasReplaceable = record.wasReplaceable || env.isReplaceable(node)
		record.wasSurplus = record.wasSurplus || hasSurplus
		record.wasRequested = record.wasRequested || node.Remove
		record.wasRepairable = record.wasRepairable || env.isRepairDue(node)
		// Under autoscaling, a request or a repair lowers the capacity.
		env.period.isSizeChanged = env.period.isSizeChanged || record.wasRequested || record.wasRepairable
	}
}

// isReplaceable reports whether a roll or an age replacement may remove an instance. The latter also removes a surge
// that it no longer needs. A roll also replaces a new instance that is unschedulable or has another image or size.
func (env *testEnv) isReplaceable(node *clustersim.Node) bool {
	if node.ScaleSet.Name != env.desiredName() || env.variables().MaxNodeAgeHours != nil {
		return true
	}
	instance, build := node.Instance, node.ScaleSet.Build
	isOutdated := instance.Image != build.Image || instance.Size != build.Size
	return env.period.hasReplacement && (isOutdated || node.IsUnschedulable())
}

// auditCause checks that some rule allows the removal of an instance.
func (env *testEnv) auditCause(node *clustersim.Node) {
	record := env.recordOf(node.Instance)
	isAllowed := record.wasReplaceable || record.wasSurplus || record.wasRequested || record.wasRepairable
	if !isAllowed && node.IsLive() && !env.Request.Deleting {
		env.reportViolation("promise 2: %s is removed, and no rule allows that", node)
	}
}

// auditRemoval runs before instances are drained or deleted.
func (env *testEnv) auditRemoval(nodes []*clustersim.Node) {
	for _, node := range nodes {
		env.auditCause(node)
	}
	env.auditAvailability(nodes)
}

// auditScaleIns runs after a tick and before a reconcile. Azure may remove an instance that holds pods only for
// another client, or if the inputs of a pool with no Nodes lower its size.
func (env *testEnv) auditScaleIns() {
	for _, removal := range env.Cluster.Removals[env.auditedRemovals:] {
		env.auditedRemovals++
		node := removal.Node
		if env.scaleSetRecords[node.ScaleSet.Serial] == nil {
			continue
		}
		env.period.isSizeChanged = env.period.isSizeChanged || !env.recordOf(node.Instance).deleteSent
		isAllowed := env.period.allowsUndrainedScaleIn || env.hasForeignSetting()
		if removal.Cause == azuresim.ScaledIn && removal.HeldPods && !isAllowed {
			env.reportViolation("promise 2: Azure scales in %s with no drain", node)
		}
	}
}

func (env *testEnv) auditAdditions() {
	for name, exists := range env.foreignAdditions {
		if !exists() {
			env.t.Fatalf("promise 5: %s was lost", name)
		}
	}
}

func (env *testEnv) expectToSurvive(name string, exists func() bool) {
	env.foreignAdditions[name] = exists
}

// auditRequest runs before a write has its effect, and checks promises 1, 2 and 4.
func (env *testEnv) auditRequest(call azuresim.Call) {
	env.auditWriteIsPermitted(call)
	if call.Resource == string(azuresim.Settings) {
		env.auditSettingRequest(call)
		return
	}
	set := env.Azure.ScaleSet(call.Name)
	if set != nil && env.scaleSetRecords[set.Serial] == nil {
		env.t.Fatalf("promise 1: %s of %s, which has another owner", call.Method, call.Name)
	}
	env.capacityBeforeWrite = ptr.Value(set).Capacity
	switch {
	case call.Action == "manualupgrade":
		env.auditUpgrade(set)
	case call.Method == http.MethodDelete || call.Method == http.MethodPost:
		env.auditDeletion(call, set)
	case call.Name != env.desiredName():
		env.auditOldScaleSetUpdate(call, set)
	case azuresim.At[string](call.Body, "properties.upgradePolicy.mode") != "Manual":
		env.t.Fatalf("promise 4: %s of %s does not set the upgrade policy Manual", call.Method, call.Name)
	}
}

// auditWriteIsPermitted checks that a reconcile with invalid inputs, or that published nothing, writes only tokens.
func (env *testEnv) auditWriteIsPermitted(call azuresim.Call) {
	isTokenUpdate := call.Method == http.MethodPatch && call.Body["sku"] == nil && call.Body["tags"] == nil
	if env.hasInvalidInputs && !env.Request.Deleting && !isTokenUpdate {
		env.t.Fatalf("invalid inputs cause a write of more than the custom data: %s %s", call.Method, call.Name)
	}
	// With no state, a plan goes on while the outputs wait for a list that is short of the capacity to be confirmed.
	mayAwaitConfirmation := env.period.hasLostState && !env.current.hasPublishFailed
	if !env.current.hasPublished && !mayAwaitConfirmation && !env.isTokenOnly(call) {
		env.t.Fatalf("a reconcile that published nothing writes more than the custom data: %s %s", call.Method, call.Name)
	}
}

func (env *testEnv) auditOldScaleSetUpdate(call azuresim.Call, set *azuresim.ScaleSet) {
	// While the desired scale set cannot be created, the old one may follow replicas.
	if call.Body["sku"] != nil && env.desiredScaleSet() == nil {
		call.Body = maps.Clone(call.Body)
		if delete(call.Body, "sku"); azuresim.At[any](call.Body, "properties.virtualMachineProfile") == nil {
			return
		}
	}
	if env.isTokenOnly(call) {
		env.auditOldToken(call, set)
	} else if call.Method != http.MethodPatch || len(call.Body) != 1 || call.Body["tags"] == nil {
		env.t.Fatalf("promise 4: %s of more than the tags or the token of the old scale set %s", call.Method, call.Name)
	}
}

// auditDeletion checks that each running instance that a delete removes was drained.
func (env *testEnv) auditDeletion(call azuresim.Call, set *azuresim.ScaleSet) {
	instanceIDs := map[any]bool{}
	for _, id := range azuresim.At[[]any](call.Body, "instanceIds") {
		instanceIDs[id] = true
	}
	removed := env.listOwnNodes(func(node *clustersim.Node) bool {
		isNamed := call.Method == http.MethodDelete || instanceIDs[strconv.Itoa(node.Instance.ID)]
		return node.ScaleSet == set && node.IsLive() && isNamed
	})
	for _, node := range removed {
		env.recordOf(node.Instance).deleteSent = true
	}
	if env.Request.Deleting {
		env.auditDestroyDrains(removed)
	}
	if env.Request.Deleting || len(removed) == 0 {
		return
	}
	env.auditRemoval(removed)
	for _, node := range removed {
		if node.Instance.Power == "running" && !node.Drained && !env.isClusterLost() && !env.recordDrainTimeout(node) {
			env.reportUndrainedDelete(node)
		}
	}
	env.auditSettingOfOldScaleSet(set)
}

func (env *testEnv) reportUndrainedDelete(node *clustersim.Node) {
	if !env.isTolerated(unlistedWithoutReadyNode, env.isUnlistedWithoutReadyNode(node)) &&
		!env.isTolerated(restartBehindStaleList, env.hasRestartedBehindStaleList(node)) {
		env.reportViolation("promise 2: %s is deleted with no drain", node)
	}
}

func (env *testEnv) auditSettingRequest(call azuresim.Call) {
	if env.Azure.Setting(call.Name) != nil && !env.ownSettings[call.Name] {
		env.t.Fatalf("promise 1: %s of setting %s, which has another owner", call.Method, call.Name)
	}
	if call.Method != http.MethodPut {
		return
	}
	if env.scalesDirectly() {
		env.t.Fatalf("promise 6: a setting is written with direct scaling")
	}
	rules := azuresim.At[[]any](call.Body, "properties.profiles.rules")
	if env.Request.Inputs.Autoscaling.Enabled && len(rules) != 2 {
		env.t.Fatalf("promise 4: with native autoscaling the setting gets %d rules", len(rules))
	}
	set := env.Azure.ScaleSet(strings.TrimSuffix(call.Name, "-autoscale"))
	if set == nil || set.Deleting {
		return
	}
	parseBound := func(key string) int {
		bound, err := strconv.Atoi(azuresim.At[string](call.Body, "properties.profiles.capacity."+key))
		fixture.Check(env.t, err)
		return bound
	}
	_, allowed := env.inputBounds()
	env.auditCapacityLimit(set, parseBound("maximum"), min(allowed, set.Capacity))
	if parseBound("minimum") > env.computeDemand(set) {
		env.auditNewInstancesCanJoin(set)
	}
}

// auditCapacityLimit checks a write that limits a scale set's capacity. Azure removes instances above that limit with
// no drain, so it may be below the live instances only as far as allowedLimit is.
func (env *testEnv) auditCapacityLimit(set *azuresim.ScaleSet, limit, allowedLimit int) {
	staying := env.listOwnNodes(func(node *clustersim.Node) bool {
		return node.ScaleSet == set && node.IsLive() && !env.recordOf(node.Instance).deleteSent
	})
	stayingCount := len(staying)
	if limit >= min(stayingCount, allowedLimit) {
		return
	}
	if !env.isTolerated(unlistedWithoutReadyNode, limit >= len(slices.DeleteFunc(staying, env.isUnlistedWithoutReadyNode))) {
		env.reportViolation("promise 2: a write limits %s to %d instances, and %d are live", set.Name, limit, stayingCount)
	}
}

// auditResponse records what a write created, and checks that Azure did not reject it as malformed.
func (env *testEnv) auditResponse(call azuresim.Call) {
	set := env.Azure.ScaleSet(call.Name)
	switch {
	case call.Code == azuresim.CodeModelLimit:
		env.scaleSetRecords[set.Serial].reachedModelLimit = true
	case call.Code != "":
		env.auditRejection(call)
	case env.Azure.Ignore != nil && env.Azure.Ignore(call):
		env.recordKeptTags(call)
	case call.Resource == string(azuresim.Settings):
		env.ownSettings[call.Name] = call.Method == http.MethodPut
	case call.Method == http.MethodPut:
		env.scaleSetRecords[set.Serial] = &scaleSetRecord{}
	case call.Method == http.MethodPatch && call.Body["sku"] != nil:
		env.auditResize(set, int(azuresim.At[float64](call.Body, "sku.capacity")))
	}
}

func (env *testEnv) auditRejection(call azuresim.Call) {
	if call.Status == http.StatusNotImplemented {
		env.t.Fatalf("promise 4: a call that no plan should need: %s %s %s", call.Method, call.Resource, call.Action)
	}
	isExpected := call.Code == "UncertainChangeRefused" || call.Code == azuresim.CodeSubnetFull ||
		env.isTolerated(deleteOfUnknownInstance, call.Code == azuresim.CodeUnknownInstance && env.current.isStale)
	if call.Status == http.StatusBadRequest && !isExpected {
		env.t.Fatalf("promise 8: Azure rejected %s of %s with %s", call.Method, call.Name, call.Code)
	}
}

// recordKeptTags counts the removals of a setting's tags that Azure accepted to no effect, as if a policy had put them
// back.
func (env *testEnv) recordKeptTags(call azuresim.Call) {
	if setting := env.Azure.Setting(call.Name); setting != nil {
		for name := range setting.Tags() {
			if azuresim.At[azuresim.Object](call.Body, "tags")[name] == nil {
				env.keptTags[name]++
			}
		}
	}
}

// auditResize runs once Azure has accepted an update that names a capacity.
func (env *testEnv) auditResize(set *azuresim.ScaleSet, capacity int) {
	before := env.capacityBeforeWrite
	isLeaving := func(node *clustersim.Node) bool { return env.recordOf(node.Instance).isMarked }
	switch {
	case capacity == before:
	case !env.scalesDirectly() && !env.period.hasReplacement && len(env.listOwnNodes(isLeaving)) == 0:
		env.reportViolation("promise 4: an update changes the capacity of %s from %d to %d", set.Name, before, capacity)
	case capacity < before:
		env.auditCapacityLimit(set, capacity, before)
	case capacity > before:
		env.auditNewInstancesCanJoin(set)
	}
}

// auditIdempotence checks promise 7 on a settled pool: another spelling brings no step.
func (env *testEnv) auditIdempotence() {
	env.Azure.OddCase = !env.Azure.OddCase
	if plan, err := env.reconcile(); !env.current.hasOmission && (err != nil || !plan.Settled) {
		env.t.Fatalf(
			"promise 7: a settled pool, in another spelling, gets %v and waits for %v (%v)",
			plan.Steps,
			plan.Waiting,
			err,
		)
	}
}
