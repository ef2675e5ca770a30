package e2e

import (
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file checks the invariants that need the pool's size: promises 2 and 4.

// startPeriod runs when the pool is settled on correct lists.
func (env *testEnv) startPeriod() {
	// An age replacement that a pause or a closed window interrupts keeps its surge, and the pool is settled.
	if env.keepsSurge() {
		return
	}
	size := ptr.Value(env.desiredScaleSet()).Capacity
	env.period = periodRecord{autoscaling: env.Request.Inputs.Autoscaling, size: size, largestSize: size}
}

func (env *testEnv) keepsSurge() bool { return env.period.hasReplacement && env.isReplacementBlocked() }

// inputBounds returns the sizes that the inputs allow.
func (env *testEnv) inputBounds() (minimum, maximum int) {
	in := env.Request.Inputs
	if in.Autoscaling.Enabled {
		return in.Autoscaling.Min, in.Autoscaling.Max
	}
	return *in.Replicas, *in.Replicas
}

// recordSizeChanges runs before a reconcile.
func (env *testEnv) recordSizeChanges() {
	period, in := &env.period, env.Request.Inputs
	minimum, maximum := env.inputBounds()
	period.hasReplacement = period.hasReplacement || env.hasOldScaleSet() || in.Variables.MaxNodeAgeHours != nil
	if env.hasForeignSetting() || maximum < period.largestSize {
		isExternal := in.Autoscaling.Enabled && in.Variables.Autoscaler == pool.AutoscalerExternal
		period.hasShrunk = true
		period.allowsUndrainedScaleIn = period.allowsUndrainedScaleIn || !env.givesNodes || isExternal || env.hasForeignSetting()
	}
	period.largestSize = max(period.largestSize, maximum)
	isResized := in.Autoscaling != period.autoscaling || period.size < minimum || period.size > maximum ||
		env.hasForeignSetting()
	// A roll gives an empty autoscaled pool one instance, for Azure Autoscale to measure.
	isEmpty := period.size == 0 && in.Autoscaling.Enabled
	period.isSizeChanged = period.isSizeChanged || isResized || isEmpty
}

func (env *testEnv) hasForeignSetting() bool {
	return slices.ContainsFunc(env.listOwnScaleSets(), func(set *azuresim.ScaleSet) bool {
		setting := env.Azure.SettingOf(set.Name)
		return setting != nil && !env.ownSettings[setting.Name]
	})
}

// resize sets a capacity as a scaler would.
func (env *testEnv) resize(set *azuresim.ScaleSet, capacity int) {
	period := &env.period
	period.isSizeChanged, period.hasShrunk, period.allowsUndrainedScaleIn = true, true, true
	period.largestSize = max(period.largestSize, capacity)
	env.Azure.Resize(set, capacity)
}

// expectedSize returns the bounds of the pool's size. They are equal without autoscaling, and with it if nothing
// has changed the size since the pool was settled. isKnown is false after a list fault or a lost state.
func (env *testEnv) expectedSize() (minimum, maximum int, isKnown bool) {
	period := env.period
	if minimum, maximum = env.inputBounds(); !period.isSizeChanged {
		minimum, maximum = period.size, period.size
	}
	return minimum, maximum, !period.hasListFault && !period.hasLostState && !env.hasInvalidInputs && !env.Request.Deleting
}

// parseAmount reads a count or a percentage of size, and reports false for an unset value.
func parseAmount(text string, size int, roundUp bool) (int, bool) {
	digits, isPercent := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(digits)
	switch {
	case !isPercent:
	case roundUp && n > 0:
		n = max(1, (size*n+99)/100)
	default:
		n = size * n / 100
	}
	return n, err == nil
}

// computeMinAvailable returns how many instances of a pool of size must serve, as the variables define it.
func (env *testEnv) computeMinAvailable(size int) int {
	if !env.period.hasReplacement {
		return size
	}
	variables := env.Request.Inputs.Variables
	maxUnavailable, _ := parseAmount(variables.RollMaxUnavailable.String(), size, false)
	if surge, isSet := parseAmount(variables.RollMaxSurge.String(), size, true); isSet && surge == 0 {
		maxUnavailable = max(1, maxUnavailable)
	}
	return size - maxUnavailable
}

// isWorking reports whether an instance could run pods. Without Nodes, only Azure can tell the controller that.
func (env *testEnv) isWorking(node *clustersim.Node) bool {
	isUsable := node.Ready && (!node.IsUnschedulable() || env.recordOf(node.Instance).isMarked)
	return node.IsLive() && node.Instance.Works() && (isUsable || !env.givesNodes)
}

// auditAvailability runs before instances are drained or deleted. The pool must keep enough Nodes that take new pods,
// and enough that work at all: a cordoned Node whose drain is blocked still works.
func (env *testEnv) auditAvailability(removed []*clustersim.Node) {
	size, _, isKnown := env.expectedSize()
	if !isKnown {
		return
	}
	isRemoved := map[*clustersim.Node]bool{}
	for _, node := range removed {
		isRemoved[node] = true
	}
	var workingCount, schedulableCount int
	for _, node := range env.listOwnNodes(env.isWorking) {
		if !isRemoved[node] && !env.isAwaitingMinReady(node) {
			if workingCount++; !node.Cordoned {
				schedulableCount++
			}
		}
	}
	minAvailable := env.computeMinAvailable(size)
	for _, node := range removed {
		isNewlyMarked := !node.Cordoned && !env.recordOf(node.Instance).isMarked
		isShort := workingCount < minAvailable || (isNewlyMarked && schedulableCount < minAvailable)
		if isShort && env.isWorking(node) && !node.Drained && !env.isRemovalRequested(node) {
			env.reportViolation("promise 2: removing %v leaves %d working Nodes, of which %d are schedulable; the minimum is %d",
				removed, workingCount, schedulableCount, minAvailable)
		}
	}
}

// isRemovalRequested reports whether the user has asked for an instance's removal, even if the pool is then short.
func (env *testEnv) isRemovalRequested(node *clustersim.Node) bool {
	record := env.recordOf(node.Instance)
	return record.wasRequested || record.wasRepairable || (record.wasSurplus && node.RemoveFirst)
}

// computeDemand returns the number of instances that Azure has been asked to run in a scale set.
func (env *testEnv) computeDemand(set *azuresim.ScaleSet) int {
	if setting := env.Azure.SettingOf(set.Name); setting != nil && env.ownSettings[setting.Name] {
		return max(set.Capacity, setting.Min)
	}
	return set.Capacity
}

// auditSurge runs after a reconcile. A scale set that it grew may have the pool's size, and successors for its
// leaving instances. With roll_max_surge set, all scale sets together may have the size and the surge.
func (env *testEnv) auditSurge() {
	_, size, isKnown := env.expectedSize()
	set := env.desiredScaleSet()
	if !isKnown || set == nil || env.scaleSetRecords[set.Serial] == nil {
		return
	}
	demand := env.computeDemand(set)
	if demand <= max(env.current.demandBefore[set.Serial], len(set.Instances)) {
		return
	}
	leavingCount := len(env.listOwnNodes(func(node *clustersim.Node) bool {
		return node.ScaleSet == set && node.IsLive() && (node.Cordoned || env.recordOf(node.Instance).isMarked)
	}))
	oldCount := len(env.listOwnNodes(func(node *clustersim.Node) bool { return node.ScaleSet != set }))
	surge, isSet := parseAmount(env.variables().RollMaxSurge.String(), size, true)
	allowed := size
	switch {
	case env.hasOldScaleSet() && isSet:
		allowed = min(size, size+surge-oldCount)
	case !env.hasOldScaleSet() && env.period.hasReplacement && isSet:
		allowed = size + surge
	case !env.hasOldScaleSet() && env.period.hasReplacement:
		allowed = 2 * size
	}
	// A roll can always start one instance, or it would never begin in a pool that is above its size.
	if demand > max(allowed, min(size, 1))+leavingCount {
		env.reportViolation("promise 4: %s is asked for %d instances; size=%d surge=%d old=%d leaving=%d",
			set.Name, demand, size, surge, oldCount, leavingCount)
	}
}

// auditReplicas checks the replicas output in a roll.
func (env *testEnv) auditReplicas() {
	minimum, maximum, isKnown := env.expectedSize()
	if got := ptr.Or(env.outputs.Replicas, -1); isKnown && env.hasOldScaleSet() && (got < minimum || got > maximum) {
		env.reportViolation("promise 4: in a roll replicas is %d, expected %d to %d", got, minimum, maximum)
	}
}

// auditSettledSize checks that a roll or an age replacement leaves an autoscaled pool its size.
func (env *testEnv) auditSettledSize(set *azuresim.ScaleSet) {
	if _, size, isKnown := env.expectedSize(); isKnown && !env.period.isSizeChanged && set.Capacity != size {
		env.reportViolation("promise 4: the pool had %d instances, and settles with %d", size, set.Capacity)
	}
}

// auditSettingOfOldScaleSet runs before a delete of instances, which a setting would replace.
func (env *testEnv) auditSettingOfOldScaleSet(set *azuresim.ScaleSet) {
	setting, desired := env.Azure.SettingOf(set.Name), env.desiredScaleSet()
	_, _, isKnown := env.expectedSize()
	if isKnown && setting != nil && env.ownSettings[setting.Name] && desired != nil && set != desired {
		env.reportViolation("promise 4: %s loses instances while its setting would replace them", set.Name)
	}
}
