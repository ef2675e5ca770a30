package e2e

import (
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// These scenarios check the rules for a roll's target where a scaler owns the pool's size.

func TestMaxUnavailableFallsWithTheTargetThatRequestsLower(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	set := env.createAutoscaledPool(pool.AutoscalerExternal, 5)
	env.variables().RollMaxUnavailable = lifecycle.AllowancePercent(25)
	env.requestRemovals(func(i *azuresim.Instance) bool { return i.ID < 2 })
	env.SetVersion("v1.32.0")
	if env.reconcileUpTo(1); env.countInstances(env.isServing) < 3 {
		t.Errorf("a quarter of 3 allows none to be missing: %s", env.describeScaleSet(set))
	}
}

func TestAnEmptyScaleSetThatWeDeletedNoLongerTellsTheSize(t *testing.T) {
	env := newTestEnv(t)
	env.createPool(0)
	env.Azure.Freeze(azuresim.ScaleSets)
	env.SetVersion("v1.32.0")
	env.SetReplicas(2)
	env.reconcileUpTo(1)
	env.Azure.FailOperations = 9 // The old scale set stays, so that its capacity of 0 is all that the list shows.
	env.reconcileUpTo(5)
	env.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Max: 6}
	env.reconcileUpTo(2)
	env.Azure.ClearListLag()
	env.Azure.FailOperations = 0
	if env.reconcileUntilSettled(); len(env.desiredScaleSet().Instances) != 2 {
		t.Error(env.describeScaleSet(env.desiredScaleSet()))
	}
}

func TestAScaleOutOfAScaleSetThatARevertMadeAnewCountsInFull(t *testing.T) {
	env := newTestEnv(t)
	old := env.createAutoscaledPool(pool.AutoscalerExternal, 3)
	env.SetVersion("v1.32.0")
	env.reconcileUntil(func() bool { return env.Azure.ScaleSet(old.Name) == nil })
	env.variables().RollMaxSurge = lifecycle.SurgeCount(1)
	env.SetVersion("v1.31.4")
	env.reconcileUpTo(2)
	env.resize(env.desiredScaleSet(), env.desiredScaleSet().Capacity+2)
	if env.reconcileUpTo(1); *env.outputs.Replicas != 5 {
		t.Errorf("a pool of 3 grew by 2, and replicas is %d", *env.outputs.Replicas)
	}
}

func TestADeleteThatHasLoweredTheCapacityIsNotCountedTwice(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	env.createAutoscaledPool(pool.AutoscalerExternal, 3)
	env.Azure.Delay = 4
	env.requestRemovals(func(i *azuresim.Instance) bool { return i.ID == 0 })
	env.reconcileUpTo(1)
	env.SetVersion("v1.32.0")
	if env.reconcileUpTo(1); *env.outputs.Replicas != 2 {
		t.Errorf("a pool of 3 lost 1, and replicas is %d", *env.outputs.Replicas)
	}
}

func TestADeleteThatFailsAfterALostStateIsNoScaleOut(t *testing.T) {
	env := newTestEnv(t)
	env.variables().RollMaxSurge = lifecycle.SurgeCount(2)
	old := env.createAutoscaledPool(pool.AutoscalerExternal, 3)
	env.Azure.Delay = 3
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(1)
	env.Azure.FailOperations = 1
	env.reconcileUntil(func() bool { return old.Capacity < 3 })
	env.loseState()
	if env.reconcileUntilSettled(); len(env.desiredScaleSet().Instances) != 3 {
		t.Error(env.describeScaleSet(env.desiredScaleSet()))
	}
}

func TestARollKeepsItsTargetThroughOneListThatLacksADeletingScaleSet(t *testing.T) {
	env := newTestEnv(t)
	old := env.createAutoscaledPool(pool.AutoscalerExternal, 3)
	env.Azure.Delay = 4
	env.SetVersion("v1.32.0")
	env.reconcileUntil(func() bool { return old.Deleting })
	env.Request.Inputs.Autoscaling.Max = 2
	env.reconcileUpTo(1)
	env.Azure.OmitOnce(azuresim.ScaleSets, "", old.Name)
	env.reconcileUpTo(1)
	env.Request.Inputs.Autoscaling.Max = 6
	if env.reconcileUpTo(1); *env.outputs.Replicas != 2 {
		t.Errorf("the target was lowered to 2, and replicas is %d", *env.outputs.Replicas)
	}
}

func TestATargetFollowsReplicasWhileAListMayBeWrong(t *testing.T) {
	env := newTestEnv(t)
	old := env.createPool(2)
	env.variables().RollPaused = true
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(4)
	env.SetReplicas(4)
	env.Azure.OmitOnce(azuresim.ScaleSets, "", old.Name)
	env.reconcileUpTo(1)
	env.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: 6}
	if env.reconcileUpTo(1); *env.outputs.Replicas != 4 {
		t.Errorf("a scaler took over a pool of 4, and replicas is %d", *env.outputs.Replicas)
	}
}

func TestARiseThatCouldNotRaiseTheTargetIsNoScaleOutLater(t *testing.T) {
	for _, before := range []pool.Autoscaling{{}, {Enabled: true, Min: 1, Max: 3}} {
		env := newTestEnv(t)
		env.variables().RollMaxSurge = lifecycle.SurgeCount(1)
		old := env.createPool(3)
		env.Azure.Delay, env.Request.Inputs.Autoscaling = 2, before
		env.SetVersion("v1.32.0")
		env.reconcileUntil(func() bool { return old.Capacity == 2 })
		env.resize(old, 4)
		env.reconcileUpTo(1)
		env.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: 6}
		if env.reconcileUpTo(4); *env.outputs.Replicas != 3 {
			t.Errorf("after %+v, replicas is %d", before, *env.outputs.Replicas)
		}
	}
}
