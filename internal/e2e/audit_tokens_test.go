package e2e

import (
	"net/http"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file checks promise 8: tokens reach Azure, and no instance starts with a dead one in silence.

const customDataPath = azuresim.Profile + "osProfile.customData"

// tokenWarnings are those from which a user learns that new instances may not join.
var tokenWarnings = []pool.Code{
	pool.WarnUpdateRefused, pool.WarnScaleSetFailed, pool.WarnRequestsFailing, pool.WarnWriteHasNoEffect, pool.WarnOldScaleSetHasNoToken, pool.WarnUpgradeStopped,
}

// tokenOpportunity is a reconcile in which a scale set could have been given a token, and which reported no trouble with that.
type tokenOpportunity struct {
	at    time.Time
	token int
}

// maxMissedOpportunities must come a minute apart. The first update may carry a field that Azure refuses, and a retry may wait a minute.
const maxMissedOpportunities = 3

// recordTokenOpportunities runs after a reconcile. A failure that a token does not depend on, such as that of a list of settings, is no trouble.
func (env *testEnv) recordTokenOpportunities(plan pool.Plan) {
	now := env.Now()
	troubled := env.tokenPathFailed || env.Request.Deleting || slices.ContainsFunc(plan.Warnings, func(n pool.Notice) bool { return slices.Contains(tokenWarnings, n.Code) })
	// An old scale set may have to lose its setting, and a reconcile that fails cannot see to that.
	tendsOld := env.rotationSeen && !env.hasInvalidInputs && env.current.hasPublished
	for _, set := range env.listOwnScaleSets() {
		record := env.scaleSetRecords[set.Serial]
		// A stale list hides that an accepted write has failed.
		switch {
		case troubled || (set.Failed && env.current.isStale) || !env.wasListed(set) || (set.Name != env.desiredName() && !tendsOld) || (!env.canGrow(set) && !env.wasListedShort(set)):
			record.tokenOpportunities = nil
		// The chance was taken, even if Azure goes on to lose that write.
		case env.hasCurrentToken(set.AcceptedCustomData()) || (set.Name != env.desiredName() && env.deletedSettingOf(set)):
		case len(record.tokenOpportunities) == 0 || now.Sub(record.tokenOpportunities[len(record.tokenOpportunities)-1].at) >= time.Minute:
			record.tokenOpportunities = append(slices.DeleteFunc(record.tokenOpportunities, func(c tokenOpportunity) bool { return now.Sub(c.at) > 2*clustersim.KubeadmTokenTTL }), tokenOpportunity{now, env.Cluster.Tokens.Current()})
		}
	}
}

// deletedSettingOf reports whether Azure accepted a delete of a scale set's autoscale setting in this reconcile.
func (env *testEnv) deletedSettingOf(set *azuresim.ScaleSet) bool {
	return slices.ContainsFunc(env.calls, func(c azuresim.Call) bool {
		return c.Method == http.MethodDelete && c.Name == set.Name+"-autoscale" && c.Status < http.StatusMultipleChoices
	})
}

// wasListed reports whether this reconcile was shown the scale set, and not as being deleted.
func (env *testEnv) wasListed(set *azuresim.ScaleSet) bool {
	return slices.ContainsFunc(env.listObservedScaleSets(), func(s azuresim.ScaleSet) bool { return s.Serial == set.Serial && !s.Deleting })
}

// wasListedShort reports whether a scale set has fewer instances than its capacity, and this reconcile's lists showed that.
func (env *testEnv) wasListedShort(set *azuresim.ScaleSet) bool {
	return len(set.Instances) < set.Capacity && env.current.hasPublished && !env.current.hasListFault()
}

// recordRotation follows whether the controller can know that tokens expire: it has stored two changes within half an hour.
// A state begins with a whole reconcile of valid inputs.
func (env *testEnv) recordRotation() {
	if now := env.Now(); env.storedToken != env.Cluster.Tokens.Current() && (env.storedToken != 0 || (env.current.hasPublished && !env.hasInvalidInputs)) {
		if env.storedToken != 0 {
			env.rotationSeen, env.tokenChanged = env.rotationSeen || now.Sub(env.tokenChanged) < 30*time.Minute, now
		}
		env.storedToken = env.Cluster.Tokens.Current()
	}
}

// auditStart checks the custom data that an instance starts with, or would. A dead token is the
// controller's fault if it had enough chances to write one that would still be live. If not, it was away or has warned.
func (env *testEnv) auditStart(set *azuresim.ScaleSet, encoded, what string) {
	record := env.scaleSetRecords[set.Serial]
	if record == nil || env.canJoin(encoded) {
		return
	}
	missed := 0
	for _, c := range record.tokenOpportunities {
		if env.Cluster.Tokens.IsValid(c.token, env.Now()) {
			missed++
		}
	}
	if missed >= maxMissedOpportunities {
		env.t.Fatalf("promise 8: %s %s with a dead token, and %d reconciles that had a live one did not warn", set.Name, what, missed)
	}
}

// auditModelsAreLive does not wait for an instance to start, which in most histories none does at the right time.
func (env *testEnv) auditModelsAreLive() {
	for _, set := range env.listOwnScaleSets() {
		if env.Cluster.Tokens.Interval() > 0 && env.canGrow(set) {
			env.auditStart(set, set.AcceptedCustomData(), "can grow")
		}
	}
}

// canGrow takes it that an outside scaler finds scale sets by the tags of cluster_autoscaler_tags, where those are on.
func (env *testEnv) canGrow(set *azuresim.ScaleSet) bool {
	v := env.Request.Inputs.Variables
	hasOutsideScaler := env.Request.Inputs.Autoscaling.Enabled && v.Autoscaler == pool.AutoscalerExternal && (!v.ClusterAutoscalerTags || set.Tags()["cluster-autoscaler-enabled"] != nil)
	return !set.Deleting && (set.Name == env.desiredName() || hasOutsideScaler || env.hasListedSetting(set))
}

// hasListedSetting reports whether a scale set has a setting, which the last list of settings showed.
func (env *testEnv) hasListedSetting(set *azuresim.ScaleSet) bool {
	return env.Azure.SettingOf(set.Name) != nil && env.findObservedSetting(set.Name) != nil
}

// auditNewInstancesCanJoin runs when the controller itself asks for more instances.
func (env *testEnv) auditNewInstancesCanJoin(set *azuresim.ScaleSet) {
	// An old scale set that follows replicas may have an earlier token.
	customData := set.AcceptedCustomData()
	isOldAndValid := set.Name != env.desiredName() && env.canJoin(customData)
	if !set.Failed && !isOldAndValid && !env.hasCurrentToken(customData) {
		env.reportViolation("promise 8: %s gets more instances before it has the current token", set.Name)
	}
}

// isTokenOnly reports whether a call changes the custom data and nothing else. An update may repeat the upgrade policy, and the listed image with its disks.
func (env *testEnv) isTokenOnly(call azuresim.Call) bool {
	size := func(path string) int { return len(azuresim.At[azuresim.Object](call.Body, path)) }
	parts := size("properties.virtualMachineProfile")
	hasImage := func(set azuresim.ScaleSet) bool {
		return set.Name == call.Name && azuresim.Refusal{Image: set.Build.Image}.Matches(call)
	}
	if hasImage(ptr.Value(env.Azure.ScaleSet(call.Name))) || slices.ContainsFunc(env.listObservedScaleSets(), hasImage) {
		parts--
	}
	return call.Method == http.MethodPatch && azuresim.At[string](call.Body, customDataPath) != "" && len(call.Body) == 1 &&
		size("properties") <= 2 && parts == 1 && size(azuresim.Profile+"osProfile") == 1
}

// auditOldToken checks that an old scale set's new custom data brings it nothing of the new generation.
func (env *testEnv) auditOldToken(call azuresim.Call, set *azuresim.ScaleSet) {
	// A Failed one may have lost the write of its own custom data, from when it was desired.
	if set == nil || set.Failed {
		return
	}
	isChanged := env.removePayload(azuresim.At[string](call.Body, customDataPath)) != env.removePayload(set.AcceptedCustomData())
	if isChanged && !env.isTolerated(oldCustomDataAfterLostState, env.period.hasLostState) {
		env.reportViolation("promise 4: %s is old, and its custom data changes in more than the token", set.Name)
	}
}

// auditUpgrade checks that only the ten-model limit brings an upgrade. [testEnv.auditStatus] checks that it disturbs no instance.
func (env *testEnv) auditUpgrade(set *azuresim.ScaleSet) {
	if env.Options.Driver.NoModelUpgrades && !env.variables().UpgradeOnModelLimit {
		env.t.Fatalf("promise 4: instances are upgraded, and that is turned off")
	}
	if set != nil && !env.scaleSetRecords[set.Serial].reachedModelLimit {
		env.t.Fatalf("promise 4: instances of %s are upgraded, and it has not met the limit on models", set.Name)
	}
}

// tokenWait follows the undisturbed reconciles for which the desired scale set has lacked the token of the inputs.
type tokenWait struct {
	token, reconciles int
	scaleSet          string
	// last is the time of the last that counted.
	last time.Time
	// hasFailed is set once a reconcile has failed since the token last arrived.
	hasFailed bool
}

// auditToken gives a new token two reconciles to reach Azure, because the first update may carry a field that
// Azure refuses. After a failure it allows more, because failing work takes turns. A burst counts as one reconcile,
// and the second comes after a minute, for which custom data may be held back.
func (env *testEnv) auditToken(err error) {
	t, set := &env.tokenWait, env.desiredScaleSet()
	if set != nil && env.hasCurrentToken(set.AcceptedCustomData()) {
		t.reconciles, t.hasFailed = 0, err != nil && (t.hasFailed || env.tokenPathFailed)
		return
	}
	limit := env.Azure.ModelLimit > 0 && set != nil && set.ModelsInUse() >= env.Azure.ModelLimit
	if set == nil || !env.wasListed(set) || set.Deleting || set.Failed || limit || env.faultHitTokenPath || env.rejectsTokenWrites() || env.current.isStale || env.Request.Deleting {
		t.reconciles, t.hasFailed = 0, true
		return
	}
	if t.token != env.Cluster.Tokens.Current() || t.scaleSet != set.Name {
		t.token, t.scaleSet, t.reconciles = env.Cluster.Tokens.Current(), set.Name, 0
	}
	if since := env.Now().Sub(t.last); (t.reconciles == 1 && since < time.Minute) || (t.reconciles > 1 && since < azuresim.TickLength) {
		return
	}
	t.reconciles, t.last = t.reconciles+1, env.Now()
	t.hasFailed = t.hasFailed || slices.ContainsFunc(env.Azure.Refusals, func(r azuresim.Refusal) bool { return r.Image != "" })
	if t.reconciles >= 16 || (t.reconciles >= 2 && !t.hasFailed && len(pool.Changes(env.lastInputs, env.BuildRequest().Inputs)) == 0) {
		env.t.Fatalf("promise 8: the token has not reached the model in %d reconciles: %v", t.reconciles, err)
	}
	env.lastInputs = env.BuildRequest().Inputs
}

// rejectsTokenWrites reports whether Azure refuses even an update that has nothing else, as under a lock.
func (env *testEnv) rejectsTokenWrites() bool {
	update := azuresim.Call{Method: http.MethodPatch, Resource: string(azuresim.ScaleSets), Name: env.desiredName()}
	return slices.ContainsFunc(env.Azure.Refusals, func(r azuresim.Refusal) bool { return r.Matches(update) })
}
