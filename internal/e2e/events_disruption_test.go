package e2e

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file mixes the five variables that control disruption into half of the histories.

var disruptionVariables = []string{"max age", "windows", "min ready", "drain limit", "drain timeout"}

func (h *history) drawDisruption(t *rapid.T) {
	if h.limitsDisruption = drawBool(t, "limits disruption"); !h.limitsDisruption {
		return
	}
	for _, name := range disruptionVariables {
		if drawBool(t, name) {
			h.setDisruption(t, name)
		}
	}
	if h.variables().MaxNodeAgeHours != nil && drawBool(t, "old from the start") {
		h.reconcileUpTo(8)
		h.Advance(time.Hour)
	}
}

// changeDisruption does nothing in a history that has none of the variables.
func (h *history) changeDisruption(t *rapid.T) {
	switch {
	case !h.limitsDisruption:
	case drawBool(t, "a variable"):
		h.setDisruption(t, pickAndLog(t, disruptionVariables...))
	case drawRareBool(t, "an hour"):
		h.Advance(time.Hour)
	default:
		h.makeProgress(t)
	}
}

func (h *history) setDisruption(t *rapid.T, name string) {
	v := h.variables()
	number := func(values ...int) *int {
		if n := pickAndLog(t, append(values, 0)...); n > 0 {
			return &n
		}
		return nil
	}
	switch t.Log("->", name); name {
	case "max age":
		v.MaxNodeAgeHours = number(1, 1, 2)
	case "min ready":
		v.MinReadySeconds = number(45, 240)
	case "drain limit":
		v.MaxConcurrentDrains = pickAndLog(t, lifecycle.DrainCount(1), lifecycle.DrainCount(2), lifecycle.DrainPercent(34), lifecycle.DrainLimit{})
	case "drain timeout":
		v.DrainTimeoutSeconds, h.Cluster.DrainsBlocked = number(300, 60), drawBool(t, "drains are blocked")
	case "windows":
		v.MaintenanceWindows = nil
		if opensIn := pickAndLog(t, 12*time.Hour, -57*time.Minute, 5*time.Minute, -time.Minute, 0); opensIn != 0 {
			h.setWindow(opensIn, 1)
		}
	}
}

// setWindow gives the pool one window a week.
func (env *testEnv) setWindow(opensIn time.Duration, hours int) {
	opens := env.Now().Add(opensIn).In(time.FixedZone("", -(3*60+30)*60))
	env.variables().MaintenanceWindows = []pool.MaintenanceWindow{{Days: []string{opens.Format("Mon")}, Start: opens.Format("15:04"), Hours: hours, UTCOffset: "-03:30"}}
}

// relaxDisruptionLimits keeps the variables set while a history ends, in such a way that the pool can settle.
// Every instance that is too old by now must be replaced, and a drain timeout must get past drains that never finish.
func (env *testEnv) relaxDisruptionLimits() {
	v := env.variables()
	if v.MaintenanceWindows != nil {
		env.setWindow(-time.Hour, 160)
	}
	if !env.givesNodes { // Nothing can be timed as Ready.
		v.MinReadySeconds = nil
	}
	env.Cluster.DrainsBlocked = ptr.Value(v.DrainTimeoutSeconds) == 60
	if v.MaxNodeAgeHours == nil {
		return
	}
	began, maxAge := env.Now(), time.Duration(*v.MaxNodeAgeHours)*time.Hour
	isLeft := func(set *azuresim.ScaleSet) bool {
		return slices.ContainsFunc(set.Instances, func(i *azuresim.Instance) bool { return began.Sub(i.Created) >= maxAge })
	}
	for n := 0; slices.ContainsFunc(env.listOwnScaleSets(), isLeft); n++ {
		plan, err := env.reconcile()
		if plan.Settled && (env.Azure.SparseInstances || hasWarning(plan, pool.WarnForeignSetting, "") || hasWarning(plan, pool.WarnCapacityOutOfBounds, "")) {
			break
		}
		if env.advanceToNextReconcile(); n > 200 {
			env.t.Fatalf("max_node_age_hours: with no fault left an old instance stays\nerror: %v\nwaiting: %v\nwarnings: %v", err, plan.Waiting, plan.Warnings)
		}
	}
	// Instances may age as fast as they are replaced.
	v.MaxNodeAgeHours = new(8760)
}

// unsetDisruption is for the endings that count on a roll at full speed.
func (env *testEnv) unsetDisruption() {
	v := env.variables()
	v.MaxConcurrentDrains, v.DrainTimeoutSeconds, env.Cluster.DrainsBlocked = lifecycle.DrainLimit{}, nil, false
}
