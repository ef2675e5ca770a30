package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// auditDestroy starts with whatever lists are stale or wrong.
func (env *testEnv) auditDestroy() {
	env.Request.Deleting, env.Azure.FailOperations, env.publishFailsUntil = true, 0, env.Now()
	env.Azure.Unthrottle()
	env.Azure.Refusals = slices.DeleteFunc(env.Azure.Refusals, func(r azuresim.Refusal) bool { return r.Code != "" })
	// The planner cannot see a delete fail while no list shows the scale set. So let such a delete finish first, and show it if it has failed.
	for _, set := range env.listOwnScaleSets() {
		isListed := slices.ContainsFunc(env.Azure.ListedScaleSets(), func(s azuresim.ScaleSet) bool { return s.Serial == set.Serial })
		for !isListed && set.Deleting && env.Azure.ScaleSet(set.Name) == set {
			env.Tick()
		}
		if !isListed && env.scaleSetRecords[set.Serial].wasDeleting && env.Azure.ScaleSet(set.Name) == set {
			env.Azure.ClearListLag()
			env.Azure.CancelOmissions()
		}
	}
	for range 3 {
		if plan, err := env.reconcile(); err == nil && plan.Settled {
			env.auditNothingLeft()
			return
		}
	}
	env.Azure.ClearListLag()
	env.reconcileUntilSettled()
	env.auditNothingLeft()
}

func (env *testEnv) auditNothingLeft() {
	for range 8 * (env.Azure.Delay + 1) { // Deletions by name may still be in flight.
		env.Tick()
	}
	env.auditNoLeftovers()
}

// auditConvergence ends every fault. The pool must then reach its inputs with no warning of a fault, and with no node left cordoned.
func (env *testEnv) auditConvergence() {
	env.Azure.ClearListLag()
	env.Azure.CancelOmissions()
	env.Azure.FailOperations, env.Azure.PreemptDeletes, env.Azure.RefuseUncertain, env.Azure.ModelLimit, env.fault = 0, 0, false, 0, stepFault{}
	env.variables().RollPaused, env.Cluster.IgnoresTokenExpiry = false, true
	env.setInvalidTag(false)
	for range env.Azure.Delay + 2 { // An instance whose deletion fails comes back as it was.
		env.Tick()
		env.clearFaults()
	}
	for _, set := range env.listOwnScaleSets() {
		for _, i := range set.Instances {
			i.Protected = false
		}
	}
	// What Azure accepted three times to no effect is tried again with the next token.
	env.Cluster.Tokens.Rotate()
	env.relaxDisruptionLimits()
	plan := env.reconcileUntilSettled()
	env.auditIdempotence()
	if hasWarning(plan, pool.WarnUpdateRefused, "") || hasWarning(plan, pool.WarnScaleSetFailed, "") || !env.outputs.Health.Healthy {
		env.t.Fatalf("promise 9: with no fault left the pool has %v and %v", plan.Warnings, env.outputs.Health)
	}
	set := env.desiredScaleSet()
	for _, i := range set.Instances {
		if node := env.nodeOf(i); node.Cordoned || node.Remove {
			env.t.Fatalf("promise 6: %s is left cordoned, or its removal was asked for in vain", nodeName(set.Name, i))
		}
	}
}

// hasWarning reports whether the plan has a warning with this code that mentions a text.
func hasWarning(plan pool.Plan, code pool.Code, text string) bool {
	return slices.ContainsFunc(plan.Warnings, func(n pool.Notice) bool { return n.Code == code && strings.Contains(n.Message, text) })
}

// permanentFault is a fault that never ends, in a pool that was settled.
type permanentFault struct {
	// independent is the work that does not depend on it.
	independent []string
	// named reports whether a plan names the fault.
	named func(plan pool.Plan, err error) bool
	// done, if set, reports whether the blocked work has got as far as the fault allows.
	done func() bool
}

// auditProgress checks promise 9. With one fault that never ends, all work that
// does not depend on it must finish, and the plan must name the fault.
func (h *history) auditProgress(t *rapid.T) {
	h.unsetDisruption()
	h.simplify()
	lasting := h.startPermanentFault(t)
	var expected []func() bool
	for _, name := range lasting.independent {
		if name == "token" || drawBool(t, name) {
			expected = append(expected, h.startWork(name))
		}
	}
	if lasting.done != nil {
		expected = append(expected, lasting.done)
	}
	if drawBool(t, "crash") {
		h.crash(t)
		h.Cluster.Tokens.Rotate()
	}
	var plan pool.Plan
	var err error
	for range 120 {
		plan, err = h.reconcile()
		h.advanceToNextReconcile()
		if !slices.ContainsFunc(expected, func(done func() bool) bool { return !done() }) && lasting.named(plan, err) {
			return
		}
	}
	var finished []bool
	for _, done := range expected {
		finished = append(finished, done())
	}
	t.Fatalf("promise 9: of the work that can finish, %v did, and the plan has %v and waits for %v", finished, plan.Warnings, plan.Waiting)
}

// simplify leaves a settled pool of 3 with no autoscaler, so that each change has only one correct result.
func (h *history) simplify() {
	for _, setting := range h.Azure.Settings() {
		if strings.HasPrefix(setting.Name, "ops-") {
			h.Azure.DeleteSetting(setting)
		}
	}
	v := h.variables()
	v.OSDiskEphemeral = "" // With it a new size would roll.
	h.Request.Inputs.Autoscaling, v.VMSize, v.RollOnChange, v.RepairAfterMinutes, h.givesNodes = pool.Autoscaling{}, "", nil, nil, true
	h.SetReplicas(3)
	h.setTag("team", "")
	h.reconcileUntilSettled()
}

func (h *history) startPermanentFault(t *rapid.T) permanentFault {
	set, v := h.desiredScaleSet(), h.variables()
	warning := func(code pool.Code, text string) func(pool.Plan, error) bool {
		return func(plan pool.Plan, _ error) bool { return hasWarning(plan, code, text) }
	}
	fails := func(text string) func(pool.Plan, error) bool {
		return func(_ pool.Plan, err error) bool { return err != nil && strings.Contains(err.Error(), text) }
	}
	// A roll to a new scale set leaves some faults behind, and then there is nothing to name.
	unlessRolled := func(named func(pool.Plan, error) bool) func(pool.Plan, error) bool {
		return func(plan pool.Plan, err error) bool {
			return named(plan, err) || (h.desiredScaleSet() != set && plan.Settled)
		}
	}
	switch pickAndLog(t, "size", "image", "tag", "failed", "drain", "drain in a roll", "boot", "quota", "invalid", "lists", "publish", "policy") {
	case "size":
		v.VMSize, h.Azure.Refusals = "Standard_E4s_v5", []azuresim.Refusal{{Size: "Standard_E4s_v5", UpdatesOnly: true}}
		// A new scale set gets the size, and then any update that raises its capacity names it.
		v.RollMaxSurge = lifecycle.Surge{}
		return permanentFault{independent: []string{"token", "replicas", "field", "request", "roll"}, named: unlessRolled(warning(pool.WarnUpdateRefused, "vm_size")),
			done: func() bool {
				if h.desiredScaleSet() != set {
					h.Azure.Refusals = nil
				}
				return true
			}}
	case "image":
		h.Azure.Refusals = []azuresim.Refusal{{Image: set.Build.Image}}
		return permanentFault{independent: []string{"token", "replicas", "field", "request"}, named: func(pool.Plan, error) bool { return true }}
	case "tag":
		h.setTag("refused", "x")
		h.Azure.Refusals = []azuresim.Refusal{{Tag: "refused"}}
		return permanentFault{independent: []string{"token", "replicas", "field", "request"}, named: func(plan pool.Plan, _ error) bool {
			return hasWarning(plan, pool.WarnUpdateRefused, "tags.refused") || hasWarning(plan, pool.WarnTagLimit, "refused")
		}}
	case "failed":
		h.Azure.StickFailed(set)
		return permanentFault{independent: []string{"token", "replicas", "field", "request", "roll"}, named: unlessRolled(func(plan pool.Plan, _ error) bool {
			// A plan that only saves is not Settled, and the next token can be due before the next reconcile.
			isIdle := plan.Waiting.Code == "" && len(h.listWrites()) == 0
			return isIdle && hasWarning(plan, pool.WarnScaleSetFailed, set.Name)
		})}
	case "drain":
		blocked := set.Instances[1]
		h.nodeOf(blocked).Remove, h.nodeOf(blocked).DrainBlocked = true, true
		return permanentFault{independent: []string{"token", "replicas", "field", "request"}, named: warning(pool.WarnRemovalUnfinished, nodeName(set.Name, blocked))}
	case "drain in a roll":
		blocked := pick(t, "instance", set.Instances...)
		h.nodeOf(blocked).DrainBlocked, v.RollMaxSurge, v.RollToken = true, lifecycle.Surge{}, "blocked"
		return permanentFault{independent: []string{"token", "replicas", "field"}, named: warning(pool.WarnRemovalUnfinished, nodeName(set.Name, blocked)),
			done: func() bool { return len(set.Instances) == 1 }}
	case "lists":
		h.throttleList(pickAndLog(t, azuresim.Settings, azuresim.Instances), 24*time.Hour)
		return permanentFault{independent: []string{"token"}, named: func(_ pool.Plan, err error) bool {
			// A failed list of settings stops nothing if the pool does not depend on it.
			return strings.Contains(fmt.Sprint(err, h.Result.Tolerated), azuresim.CodeThrottled)
		}}
	case "publish":
		h.publishFailsUntil = h.Now().Add(24 * time.Hour)
		return permanentFault{independent: []string{"token"}, named: fails(errPublish.Error())}
	case "policy":
		h.setTag("governed", "ours")
		h.Azure.PolicyTags = map[string]string{"governed": "by policy"}
		if len(set.Tags()) >= 50 { // The policy's tag would be one too many.
			h.Azure.PolicyTags = nil
		}
		return permanentFault{independent: []string{"token", "replicas", "field", "request"}, named: func(plan pool.Plan, _ error) bool {
			return hasWarning(plan, pool.WarnWriteHasNoEffect, "") || hasWarning(plan, pool.WarnUpdateRefused, "governed") || hasWarning(plan, pool.WarnTagLimit, "governed")
		}}
	case "boot":
		return h.startFailingBoot(set)
	case "quota":
		h.Azure.Quota = h.Azure.InstanceCount()
		h.SetReplicas(5)
		return permanentFault{independent: []string{"token", "field"}, named: func(plan pool.Plan, _ error) bool {
			return strings.Contains(plan.Waiting.Message, "quota")
		}}
	}
	h.setInvalidTag(true)
	return permanentFault{independent: []string{"token"}, named: fails("additional_tags")}
}

// startFailingBoot rolls a pool of 10 in which one new instance never boots. That may keep one old instance, and no more.
func (h *history) startFailingBoot(old *azuresim.ScaleSet) permanentFault {
	v := h.variables()
	h.SetReplicas(10)
	h.reconcileUntilSettled()
	var bad string
	h.Azure.BootOutcome = func(set *azuresim.ScaleSet, i *azuresim.Instance) azuresim.BootOutcome {
		if bad != "" {
			return azuresim.Boots
		}
		bad = nodeName(set.Name, i)
		return azuresim.TimesOut
	}
	v.RollMaxSurge, v.RollMaxUnavailable, v.RollToken = lifecycle.Surge{}, lifecycle.Allowance{}, "bad boot"
	return permanentFault{
		independent: []string{"token", "field"},
		done:        func() bool { return len(old.Instances) == 1 },
		named: func(plan pool.Plan, _ error) bool {
			return strings.Contains(plan.Waiting.Message, bad) && hasWarning(plan, pool.WarnProvisioningFailed, bad+" (OSProvisioningTimedOut)")
		},
	}
}

// startWork changes the inputs, and returns what reports that the change has really arrived.
func (h *history) startWork(name string) func() bool {
	inDesired := func(holds func(*azuresim.ScaleSet) bool) func() bool {
		return func() bool {
			set := h.desiredScaleSet()
			return set != nil && holds(set)
		}
	}
	switch name {
	case "token":
		h.Cluster.Tokens.Rotate()
		return inDesired(func(set *azuresim.ScaleSet) bool { return h.hasCurrentToken(set.CustomData) })
	case "replicas":
		h.SetReplicas(5)
		return inDesired(func(set *azuresim.ScaleSet) bool {
			return len(set.Instances) == 5 && !slices.ContainsFunc(set.Instances, func(i *azuresim.Instance) bool { return !i.Works() })
		})
	case "field":
		on := !ptr.Or(h.variables().BootDiagnostics, true)
		h.variables().BootDiagnostics = &on
		return inDesired(func(set *azuresim.ScaleSet) bool {
			return azuresim.At[bool](set.Model, azuresim.Profile+"diagnosticsProfile.bootDiagnostics.enabled") == on
		})
	case "request":
		set := h.desiredScaleSet()
		i := set.Instances[0]
		h.nodeOf(i).Remove = true
		return func() bool { return !slices.Contains(set.Instances, i) || h.Azure.ScaleSet(set.Name) != set }
	}
	h.variables().RollToken = "around the fault"
	return inDesired(func(*azuresim.ScaleSet) bool { return len(h.listOwnScaleSets()) == 1 })
}
