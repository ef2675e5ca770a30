package e2e

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// These scenarios have Nodes that are missing or take no pods, in ways that random histories seldom reach.

func TestANodeThatTakesNoPodsIsTimedWithNoTimeOfCreation(t *testing.T) {
	for name, change := range map[string]func(*testEnv){
		"repair is turned off":        func(env *testEnv) { env.variables().RepairAfterMinutes = nil },
		"the cluster stops answering": func(env *testEnv) { env.Cluster.Unreachable = true },
	} {
		env := newTestEnv(t)
		env.givesNodes, env.Cluster.OmitsTimes, env.Azure.SparseInstances, env.variables().RepairAfterMinutes = true, true, true, new(5)
		tainted := env.nodeOf(env.createPool(3).Instances[0])
		env.Cluster.IsUninitialized = func(node *clustersim.Node) bool { return node == tainted }
		if env.ReconcileFor(10 * time.Minute); hasWarning(env.Result.Plan, pool.WarnInstancesNotJoined, "") {
			t.Error("the warning comes before its 15 minutes")
		}
		env.ReconcileFor(10 * time.Minute)
		if change(env); !hasWarning(env.reconcileUpTo(1), pool.WarnInstancesNotJoined, "") {
			t.Errorf("the warning ends when %s", name)
		}
	}
}

func TestAReadyNodeGivenByNameProtectsAnInstanceThatNoListHad(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes, env.Cluster.ListsByName, env.variables().DirectScaling = true, true, true
	env.createPool(1)
	env.Azure.Freeze(azuresim.Instances)
	env.SetReplicas(2)
	env.ReconcileFor(2 * time.Minute)
	env.SetReplicas(1)
	if env.ReconcileFor(10 * time.Minute); len(env.Cluster.ListUndrained()) > 0 || env.countUnlisted() != 1 {
		t.Errorf("expected the unlisted instance to stay published: %s", env.Describe())
	}
}
