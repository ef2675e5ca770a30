package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// reconcileAtInterval reconciles at an interval, and returns the last plan.
func (env *testEnv) reconcileAtInterval(d, interval time.Duration) (plan pool.Plan) {
	for ; d > 0; d -= interval {
		var err error
		plan, err = env.reconcile()
		fixture.Check(env.t, err)
		env.Advance(interval)
	}
	return plan
}

func TestADayWithoutTheClusterCostsNoInstance(t *testing.T) {
	testkit.SkipUnlessLong(t)
	for _, noTimes := range []bool{false, true} {
		for _, nodeByNode := range []bool{false, true} {
			t.Run(fmt.Sprintf("noTimes=%t,nodeByNode=%t", noTimes, nodeByNode), func(t *testing.T) {
				env := newTestEnv(t)
				env.givesNodes, env.Cluster.OmitsTimes, env.variables().RepairAfterMinutes = true, noTimes, new(5)
				set, gone := env.createPool(10), env.watchRemovals()
				// The kubelets cannot reach the API server either, so their Nodes have been not Ready for a day when it is back.
				for _, i := range set.Instances {
					env.nodeOf(i).Down = nodeByNode
				}
				env.Cluster.Unreachable = true
				if plan := env.reconcileAtInterval(24*time.Hour, 15*time.Minute); !hasWarning(plan, pool.WarnRepairHeld, "no Node is Ready") {
					t.Errorf("the warnings are %v", plan.Warnings)
				}
				env.Cluster.Unreachable = false
				for _, i := range slices.Clone(set.Instances) {
					env.reconcileAtInterval(2*time.Minute, time.Minute)
					env.nodeOf(i).Down = false
				}
				if plan := env.reconcileUntilSettled(); len(gone.all) > 0 || len(plan.Warnings) > 0 {
					t.Errorf("%d instances were removed, and the warnings are %v", len(gone.all), plan.Warnings)
				}
			})
		}
	}
}

func TestANodeThatStaysBrokenAfterAnOutageIsRepaired(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes, env.variables().RepairAfterMinutes = true, new(5)
	set, gone := env.createPool(10), env.watchRemovals()
	broken := set.Instances[3]
	env.nodeOf(broken).Down, env.Cluster.Unreachable = true, true
	env.reconcileAtInterval(time.Hour, 3*time.Minute)
	env.Cluster.Unreachable = false
	if env.reconcileAtInterval(8*time.Minute, azuresim.TickLength); !slices.Equal(gone.all, []*azuresim.Instance{broken}) || env.countInstances(env.isServing) != 10 {
		t.Errorf("%d instances were removed, and Azure has %s", len(gone.all), env.describeScaleSet(set))
	}
}

func TestAThousandInstancesScaleInToAHundred(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes, env.Cluster.DrainDuration, env.variables().DirectScaling = true, slowDrain, true
	set, gone := env.createPool(1000), env.watchRemovals()
	env.SetReplicas(100)
	largest := 0
	env.Azure.Before = func(call azuresim.Call) int {
		largest = max(largest, len(env.Cluster.State.String())) // The state is largest between the drain and the delete.
		return env.beforeCall(call)
	}
	env.reconcileUntilSettled()
	zones := slices.Sorted(maps.Values(perZone(set)))
	t.Logf("a state of at most %d bytes, and zones of %v", largest, zones)
	if len(gone.all) != 900 || len(gone.undrained) > 0 || !slices.Equal(zones, []int{33, 33, 34}) || largest >= 64<<10 || env.countInstances(env.isServing) != 100 {
		t.Errorf("%d instances went, %d with no drain, and Azure has %s", len(gone.all), len(gone.undrained), env.describeScaleSet(set))
	}
}

// The transcripts cover one seed, with instant drains and deletes. Here Azure takes 90 seconds, and a drain two reconciles.
func TestSpotRollsFinishUnderOtherEvictions(t *testing.T) {
	testkit.SkipUnlessLong(t)
	for seed := range uint64(2) {
		for maxUnavailable, left := range map[lifecycle.Allowance]int{{}: 50, lifecycle.AllowancePercent(5): 0} {
			tr := &transcript{testEnv: newTestEnv(t)}
			tr.givesNodes, tr.Cluster.DrainDuration, tr.Azure.Delay, tr.Azure.Seed, tr.Azure.EvictionKeepsCapacity = true, slowDrain, 2, seed+1, seed == 1
			old := startSpotRoll(tr, maxUnavailable, "")
			tr.stepUntil(func() bool { return tr.Azure.ScaleSet(old.Name) == nil || (left > 0 && len(old.Instances) <= left) })
			if t.Logf("max unavailable %q: at most %d old instances after %v minutes", maxUnavailable, left, tr.elapsedMinutes()); tr.elapsedMinutes() > 30 {
				t.Errorf("that is too long:\n%s", &tr.text)
			}
		}
	}
}

// moveAfterAnUnansweredCreate has a create whose answer is lost, then a stale list, then exports that name another group.
func moveAfterAnUnansweredCreate(t *testing.T) *testEnv {
	env := newTestEnv(t)
	env.Azure.Freeze(azuresim.ScaleSets)
	env.fault = stepFault{step: 2, status: 500, afterEffect: true}
	if _, err := env.reconcile(); err == nil || env.desiredScaleSet() == nil {
		t.Fatalf("the create did not happen unanswered: %v", err)
	}
	env.replaceInExports(fixture.Group, "another-group")
	env.disableAudit() // The auditor knows of one group only.
	env.Request.NoReadiness = false
	return env
}

func TestAScaleSetIsNotForgottenWhenTheGroupChanges(t *testing.T) {
	for staleLists := range 4 {
		env := moveAfterAnUnansweredCreate(t)
		for n := range 6 {
			if n == staleLists {
				env.Azure.ClearListLag()
			}
			scope, err := pool.Locate(env.Request.Inputs, env.Cluster.State)
			if fixture.Check(t, err); scope.ResourceGroup != fixture.Group {
				break
			}
			_, _ = env.Reconcile()
			env.Tick()
		}
		scope, err := pool.Locate(env.Request.Inputs, env.Cluster.State)
		if fixture.Check(t, err); (scope.ResourceGroup == fixture.Group) != (len(env.Azure.ScaleSets()) == 1) {
			t.Errorf("after %d stale lists the pool is in %s, and the first group has %d scale sets", staleLists, scope.ResourceGroup, len(env.Azure.ScaleSets()))
		}
	}
}
