package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func TestANewSizeWaitsForAnUpgradeInFlight(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.ModelLimit = azuresim.AzureModelLimit
	set := env.createAutoscaledPool(pool.AutoscalerExternal, 3)
	env.approachModelLimit()
	env.Azure.Edit(set, azuresim.Profile+"userData", "the tenth model")
	env.resize(set, set.Capacity+1)
	env.Advance(time.Minute)
	env.Azure.Delay = 4
	env.Cluster.Tokens.Rotate()
	env.reconcileUntil(func() bool {
		return slices.ContainsFunc(env.Result.Plan.Steps, func(s pool.Step) bool { return s.Kind == pool.UpgradeInstances })
	})
	// Azure would take the size now, and the upgrade would restart its instance with it. The auditor checks that.
	env.Azure.ModelLimit, env.variables().VMSize = 0, "Standard_D8s_v5"
	if env.reconcileUntilSettled(); set.Build.Size != "Standard_D8s_v5" {
		t.Error(set.Build)
	}
}

func TestNoUpgradeRestsOnAListThatWentBackInTime(t *testing.T) {
	for _, tokenComesFirst := range []bool{true, false} {
		env := newTestEnv(t)
		env.Azure.ModelLimit = azuresim.AzureModelLimit
		env.Azure.KeepHistory(time.Hour)
		set := env.createAutoscaledPool(pool.AutoscalerExternal, 3)
		env.approachModelLimit()
		env.reconcileUntilSettled()
		env.Advance(10 * time.Minute)
		env.addSecurityGroup(set)
		env.resize(set, set.Capacity+1)
		if env.Advance(time.Minute); tokenComesFirst {
			env.Cluster.Tokens.Rotate()
		}
		env.reconcileUpTo(1)
		env.Azure.Lag(azuresim.ScaleSets, 10*time.Minute)
		env.Cluster.Tokens.Rotate()
		env.ReconcileFor(15 * time.Minute) // The auditor checks that no running instance gets the group.
	}
}
