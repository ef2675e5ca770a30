package e2e

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// TestAWeekOfTokens scales a pool every hour, and on the third day rolls its 100 nodes one at a time.
// The controller reconciles only when the driver asks, or the token is replaced.
func TestAWeekOfTokens(t *testing.T) {
	testkit.SkipUnlessLong(t)
	env := newTestEnv(t)
	env.restartDriver(leanOptions)
	env.useKubeadmTokens()
	env.givesNodes, env.Azure.BootTicks, env.variables().RollMaxSurge = true, 4, lifecycle.SurgeCount(1)
	started, rolled := 0, 0
	env.Azure.OnBoot = func(set *azuresim.ScaleSet, i *azuresim.Instance) {
		if started++; !env.canJoin(i.CustomData) {
			t.Fatalf("at %v, %s cannot join; the warnings are %v", env.Now(), nodeName(set.Name, i), env.Result.Plan.Warnings)
		}
	}
	const rollsAt = 2*24 + 12
	first, gone := env.createPool(5), env.watchRemovals()
	size := 0
	for hour := range 7 * 24 {
		// The pool grows for 14 hours of each day, and shrinks for 10. It is small but for the roll, which keeps the test quick.
		size = 5 + min(hour%24, 14*(24-hour%24)/10)
		env.Azure.ScaleIn = []azuresim.ScaleInOrder{azuresim.NewestFirst, azuresim.OldestFirst}[hour/24%2]
		switch {
		case hour == rollsAt-1:
			size = 100
		case hour == rollsAt:
			env.SetVersion("v1.32.0")
			size, gone = 100, env.watchRemovals()
		case len(env.listOwnScaleSets()) > 1:
			size, rolled = 100+hour%2, rolled+1
		}
		if len(env.listOwnScaleSets()) > 1 && len(gone.undrained) > 0 {
			t.Fatalf("in the roll %d nodes went with no drain", len(gone.undrained))
		}
		env.SetReplicas(size)
		env.ReconcileFor(time.Hour)
		if env.countInstances(env.isServing) < size-1 {
			t.Fatalf("after hour %d, %d of %d nodes take pods, and the plan has %v", hour, env.countInstances(env.isServing), size, env.Result.Plan)
		}
	}
	plan := env.reconcileUntilSettled()
	t.Logf("%d tokens, %d reconciles, %d instances started, and a roll of %d hours", env.Cluster.Tokens.Current(), env.reconcileCount, started, rolled)
	if len(env.listOwnScaleSets()) != 1 || env.desiredScaleSet() == first || env.countInstances(env.isServing) != size || len(plan.Warnings) > 0 {
		t.Errorf("the week ends with %s and %v", env.describeScaleSet(env.desiredScaleSet()), plan.Warnings)
	}
	if !env.scaleSetRecords[first.Serial].reachedModelLimit || !env.scaleSetRecords[env.desiredScaleSet().Serial].reachedModelLimit {
		t.Error("a scale set never met the limit on models, so the week shows too little")
	}
}
