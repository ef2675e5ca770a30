package e2e

import (
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file checks max_node_age_hours.

func (env *testEnv) isAged(instance *azuresim.Instance) bool {
	hours := env.variables().MaxNodeAgeHours
	return hours != nil && env.Now().Sub(instance.Created)+time.Second > time.Duration(*hours)*time.Hour
}

// auditAge checks the instances that a plan has newly marked for their age.
func (env *testEnv) auditAge(plan pool.Plan, marked []*clustersim.Node) {
	// A plan can mark instances that no step names. Only the next outputs identify them.
	unnamedCount := plan.Counts.Leaving - len(env.listOwnNodes(func(node *clustersim.Node) bool {
		return env.recordOf(node.Instance).isMarked || !node.IsLive()
	}))
	for _, node := range marked {
		if !env.isAged(node.Instance) {
			env.reportViolation("max_node_age_hours: %s is marked at the age of %v", node, env.Now().Sub(node.Instance.Created))
		}
		if env.period.hasListFault {
			continue
		}
		isHealthy := node.Instance.Works() && node.Instance.Hidden == azuresim.HideNothing &&
			(!env.givesNodes || !isMissingNode(node))
		if older := env.listOlderCandidates(node); env.hasOldScaleSet() || (isHealthy && len(older) > max(0, unnamedCount)) {
			env.t.Fatalf("max_node_age_hours: %s is marked in a roll, or before the older %v", node, older)
		}
	}
	env.auditSettingSurvivesAgeRemoval(plan)
}

func (env *testEnv) listOlderCandidates(node *clustersim.Node) []*clustersim.Node {
	return env.listOwnNodes(func(other *clustersim.Node) bool {
		record := env.recordOf(other.Instance)
		// Zone balance has priority over age.
		isComparable := !env.variables().ZoneBalance || other.Instance.Zone == node.Instance.Zone
		isStaying := other.IsLive() && !record.isMarked && !other.Remove && !record.wasRepairable
		return isComparable && isStaying && other.Instance.Created.Before(node.Instance.Created.Add(-time.Second))
	})
}

func (env *testEnv) auditSettingSurvivesAgeRemoval(plan pool.Plan) {
	in, name := env.Request.Inputs, env.desiredName()
	if env.scalesDirectly() || (in.Autoscaling.Enabled && in.Variables.Autoscaler == pool.AutoscalerExternal) {
		return
	}
	steps := slices.DeleteFunc(slices.Clone(plan.Steps), func(step pool.Step) bool { return step.Kind == pool.SaveState })
	for index := 1; index < len(steps); index++ {
		previous, step := steps[index-1], steps[index]
		isAgeRemoval := step.Kind == pool.DeleteInstances && step.Cause == pool.CauseAge && step.Name == name
		if isAgeRemoval && previous.Kind == pool.DeleteAutoscale && previous.Name == name+"-autoscale" {
			env.t.Fatalf("max_node_age_hours: the autoscale setting is deleted: %v", previous)
		}
	}
}

// auditSettledAges checks that a settled pool has no aged instance without a reason.
func (env *testEnv) auditSettledAges(plan pool.Plan, set *azuresim.ScaleSet) {
	hasReason := env.isReplacementBlocked() || hasWarning(plan, pool.WarnReplacementHeld, "") ||
		hasWarning(plan, pool.WarnLimitNeedsTime, "max_node_age_hours")
	if index := slices.IndexFunc(set.Instances, env.isAged); index >= 0 && !hasReason {
		env.t.Fatalf(
			"max_node_age_hours: the pool is settled with no warning, and %s is too old",
			env.nodeOf(set.Instances[index]),
		)
	}
}
