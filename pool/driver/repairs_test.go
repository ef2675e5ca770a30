package driver_test

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func newRepairEnv(t *testing.T, replicas, minutes int) *testEnv {
	env := newLeanEnv(t, replicas)
	env.variables().RepairAfterMinutes = &minutes
	return env.reconcileUntilSettled()
}

func (env *testEnv) setDown(down bool, ids ...string) {
	for _, id := range ids {
		env.findNode(id).Down = down
	}
}

// expectRepairAfter expects an instance to stay until that much more time has passed, and no longer.
func (env *testEnv) expectRepairAfter(d time.Duration, id string) {
	env.Helper()
	env.reconcileAfter(d - time.Second)
	env.expect(env.isLive(id), "no repair within %v", d)
	env.reconcileAfter(time.Second)
	env.expect(!env.isLive(id), "a repair after %v", d)
}

// failOneRead has the Nodes unreadable for 30 seconds.
func (env *testEnv) failOneRead() {
	env.failingMethod = "Nodes"
	env.reconcile()
	env.failingMethod = ""
	env.reconcileAfter(30 * time.Second)
}

func TestAnInstancesTimeStandsStillInAnOutage(t *testing.T) {
	for name, outage := range map[string]func(env *testEnv, on bool){
		"more than a fifth are broken": func(env *testEnv, on bool) { env.setDown(on, env.listLive()[1]) },
		"no Node is Ready": func(env *testEnv, on bool) {
			if env.failingMethod = ""; on {
				env.failingMethod = "Nodes"
			}
		},
	} {
		for times, omitsTimes := range map[string]bool{"with times": false, "without": true} {
			t.Run(name+"/"+times, func(t *testing.T) {
				env := newRepairEnv(t, 3, 10)
				id := env.listLive()[0]
				env.findNode(id).Down, env.Cluster.OmitsTimes = true, omitsTimes
				env.reconcile()
				for range 2 {
					env.Advance(3 * time.Minute)
					outage(env, true)
					env.reconcile()
					env.reconcileAfter(time.Hour)
					env.expectWarning(pool.WarnRepairHeld)
					outage(env, false)
					env.reconcile()
				}
				env.expectRepairAfter(4*time.Minute, id)
			})
		}
	}
}

func TestTheLastNodesBackFromAnOutageAreNotRepaired(t *testing.T) {
	for name, meanwhile := range map[string]func(*testEnv){
		"one by one":                 func(*testEnv) {},
		"past a failed read of them": (*testEnv).failOneRead,
		"past an empty list": func(env *testEnv) {
			env.returnEmptyList(getInstances)
			env.reconcile()
			clear(env.faults)
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := newRepairEnv(t, 6, 10)
			zone := env.listLive()[:4]
			// The first reconcile comes long after the Nodes have stopped.
			env.setDown(true, zone...)
			env.reconcileAfter(time.Hour)
			for _, id := range zone {
				env.findNode(id).Down = false
				env.reconcileAfter(10 * time.Second)
				meanwhile(env)
			}
			env.expectSent(0, postDelete)
		})
	}
}

func TestInstancesThatWereOffForTheNightGetTheirTimeToStart(t *testing.T) {
	env := newRepairEnv(t, 2, 15)
	ids := env.listLive()
	env.setDown(true, ids...)
	env.listInstanceAs(ids[1], "Succeeded", "PowerState/deallocated")
	env.reconcile()
	env.reconcileAfter(8 * time.Hour)
	env.findNode(ids[0]).Down = false
	env.reconcile()
	env.expectRepairAfter(15*time.Minute, ids[1])
}

func TestAFailedInstanceIsRepairedOnTimeWhateverTheOutage(t *testing.T) {
	for name, lasts := range map[string]bool{"it lasts": true, "it has ended": false} {
		t.Run(name, func(t *testing.T) {
			env := newRepairEnv(t, 3, 10)
			ids := env.listLive()
			fixture.Check(t, env.Cloud.Fail(ids[0]))
			env.findNode(ids[1]).Down = true
			env.reconcile()
			env.findNode(ids[1]).Down = lasts
			env.reconcileAfter(5 * time.Minute)
			env.expectRepairAfter(5*time.Minute, ids[0])
		})
	}
}

func TestAFailedReadEvery20MinutesDoesNotPostponeARepair(t *testing.T) {
	for name, c := range map[string]struct {
		replicas   int
		omitsTimes bool
	}{
		"one of three":               {3, false},
		"one of three, with no time": {3, true},
		"the only one":               {1, false},
		"the only one, with no time": {1, true},
	} {
		t.Run(name, func(t *testing.T) {
			env := newRepairEnv(t, c.replicas, 50)
			id := env.listLive()[0]
			env.findNode(id).Down, env.Cluster.OmitsTimes = true, c.omitsTimes
			env.reconcile()
			for range 2 {
				env.Advance(20 * time.Minute)
				env.failOneRead()
			}
			env.expectRepairAfter(10*time.Minute, id)
		})
	}
}

func TestAShortListDoesNotStartAnInstancesTimeOver(t *testing.T) {
	env := newRepairEnv(t, 3, 10)
	id := env.listLive()[0]
	env.findNode(id).Down, env.Cluster.OmitsTimes = true, true
	env.reconcile()
	env.omitInstance(id)
	env.reconcileAfter(5 * time.Minute)
	clear(env.faults)
	env.expectRepairAfter(5*time.Minute, id)
}

// repairSuccessors breaks an instance and every new one. It expects each to last so many minutes, and returns the next.
func (env *testEnv) repairSuccessors(minutes ...int) (next string) {
	env.Helper()
	lift := env.Cloud.BreakImage("")
	defer lift()
	next = env.listLive()[0]
	env.findNode(next).Down = true
	env.reconcile()
	for n, m := range minutes {
		env.expect(env.hasWarning(pool.WarnRepairNotHelping) == (n > 3), "a warning once three successors were repaired, and %d were", n-1)
		env.expectRepairAfter(time.Duration(m)*time.Minute, next)
		env.reconcileAfter(2 * time.Minute)
		all := env.listLive()
		next = all[len(all)-1]
	}
	return next
}

func TestRepairsThatDoNotHelpSlowDown(t *testing.T) {
	for name, minutes := range map[string][]int{
		"up to six hours":        {60, 60, 60, 60, 120, 240, 360, 360},
		"or to the pool's delay": {480, 480, 480, 480, 480, 480},
	} {
		t.Run(name, func(t *testing.T) {
			env := newRepairEnv(t, 2, minutes[0])
			env.repairSuccessors(minutes...)
			env.expectWarning(pool.WarnRepairNotHelping, "boot diagnostics")
		})
	}
}

func TestWhatEndsALoopOfRepairs(t *testing.T) {
	recovers := func(env *testEnv, successor string) {
		fixture.Check(env, env.Cloud.Recover(successor))
		env.reconcile()
		env.reconcileAfter(10*time.Minute - time.Second)
		env.expectWarning(pool.WarnRepairNotHelping)
	}
	for name, c := range map[string]struct {
		change func(env *testEnv, successor string)
		ends   bool
	}{
		"a successor that stays Ready": {recovers, true},
		"also a cordoned one":          {func(env *testEnv, id string) { env.findNode(id).Unschedulable = true; recovers(env, id) }, true},
		"a field of the model":         {func(env *testEnv, _ string) { env.variables().VMSize = "Standard_D8s_v5" }, true},
		"a new name":                   {func(env *testEnv, _ string) { env.variables().RollToken = "next" }, true},
		"not a new token":              {func(env *testEnv, _ string) { env.setToken("next") }, false},
		"not an invalid variable": {func(env *testEnv, _ string) {
			env.variables().OSDiskSizeGiB = new(-1)
			env.reconcile()
			env.variables().OSDiskSizeGiB = nil
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			env := newRepairEnv(t, 2, 10)
			c.change(env, env.repairSuccessors(10, 10, 10, 10))
			env.reconcileAfter(time.Second)
			env.expect(env.hasWarning(pool.WarnRepairNotHelping) != c.ends, "the loop ends: %t", c.ends)
		})
	}
}

func TestAnOlderInstanceIsRepairedOnTimeInALoop(t *testing.T) {
	env := newRepairEnv(t, 6, 10)
	env.repairSuccessors(10, 10, 10, 10)
	older := env.listLive()[0]
	env.findNode(older).Down = true
	env.reconcile()
	env.expectRepairAfter(10*time.Minute, older)
	env.reconcile()
	env.expect(env.hasWarning(pool.WarnRepairNotHelping, "3 replacements"), "it does not count as a successor")
}

func TestARepairWithASlowDrainCountsOnce(t *testing.T) {
	env := newRepairEnv(t, 2, 10)
	env.repairSuccessors(10)
	env.Cluster.DrainsBlocked, env.Cluster.DrainsUnregistered = true, true
	env.Advance(10 * time.Minute)
	env.ReconcileFor(90 * time.Second)
	env.expect(len(env.Result.Draining) == 1 && !env.hasWarning(pool.WarnRepairNotHelping), "a drain, and no warning after one successor")
}
