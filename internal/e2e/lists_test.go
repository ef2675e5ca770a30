package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// These scenarios have lists that lag or lack something, in ways that random histories seldom reach.

func TestAPoolIsNotSettledWhileItsSettingMakesRoomForAnUnlistedInstance(t *testing.T) {
	env := newTestEnv(t)
	set := env.createPool(4)
	env.Azure.Evict(set, set.Instances[0])
	env.SetReplicas(2)
	env.ReconcileFor(5 * time.Minute) // The auditor checks each plan that says it is settled.
	if env.reconcileUntilSettled(); len(set.Instances) != 2 {
		t.Error(env.describeScaleSet(set))
	}
}

func TestAdditionsSurviveWhileTheListShowsAnEarlierScaleSetOfTheName(t *testing.T) {
	env := newTestEnv(t)
	first := env.createPool(3)
	env.Advance(15 * time.Minute) // A 404 counts only this long after the create.
	env.Azure.Edit(first, azuresim.Profile+"userData", "1")
	env.Azure.Freeze(azuresim.ScaleSets)
	env.Azure.Delete(first)
	env.reconcileUntil(func() bool { return env.desiredScaleSet() != nil && env.desiredScaleSet() != first })
	env.variables().IPForwarding = true
	// Each addition moves the successor's etag on, so that it meets the listed one.
	for _, name := range []string{"a", "b", "c", "d"} {
		env.addLoadBalancerPool(env.desiredScaleSet(), name)
		env.reconcileUpTo(3)
	}
	if !env.Azure.Stale() || !azuresim.At[bool](env.desiredScaleSet().Model, azuresim.NIC+"enableIPForwarding") {
		t.Errorf("expected a write of ip_forwarding while the list is stale; stale=%t", env.Azure.Stale())
	}
	env.auditConvergence()
}

func TestADestroyDeletesASettingThatTwoListsLack(t *testing.T) {
	env := newTestEnv(t)
	env.createPool(3)
	env.Azure.Lag(azuresim.Settings, time.Hour)
	env.Azure.Delete(env.desiredScaleSet())
	env.reconcileUpTo(2)
	env.Request.Deleting = true
	env.reconcileUntilSettled() // The auditor looks for leftovers only under fresh lists.
	env.auditNothingLeft()
}

func TestADestroyDeletesTheUnlistedSettingOfAScaleSetThatSomeoneElseDeleted(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.Delete(env.createPool(3))
	env.throttleList(azuresim.Settings, time.Minute)
	env.Cluster.Tokens.Rotate()
	_, _ = env.reconcile() // It stores that the scale set is being deleted, and cannot delete the setting.
	env.Advance(5 * time.Minute)
	env.Azure.OmitOnce(azuresim.Settings, "")
	env.auditDestroy()
}

func TestALockDoesNotMakeThePoolForgetAnUnlistedSetting(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.Freeze(azuresim.Settings)
	env.reconcileUpTo(3)
	env.Azure.Delete(env.desiredScaleSet())
	env.Azure.Refusals = []azuresim.Refusal{env.Azure.RefusalFor(azuresim.CodeLocked)}
	env.ReconcileFor(20 * time.Minute)
	env.auditDestroy()
}

func TestALockDoesNotMakeADestroyForgetAnUnlistedScaleSet(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.Freeze(azuresim.ScaleSets)
	env.reconcileUpTo(1)
	env.Request.Deleting, env.Azure.Refusals = true, []azuresim.Refusal{env.Azure.RefusalFor(azuresim.CodeLocked)}
	env.ReconcileFor(10 * time.Minute)
	env.auditDestroy()
}

func TestALockThatRefusedTheCreateDoesNotHoldADestroy(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.Refusals = []azuresim.Refusal{env.Azure.RefusalFor(azuresim.CodeLocked)}
	env.ReconcileFor(time.Minute)
	env.Request.Deleting = true
	env.reconcileUntilSettled()
}

func TestOneWrongListDoesNotEndABackOff(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	old := env.createPool(2)
	env.lockAgainstDeletes(old)
	env.SetVersion("v1.32.0")
	env.reconcileUntil(func() bool { return env.recordOf(old.Instances[0]).deleteSent || env.nodeOf(old.Instances[0]).Drained })
	env.Advance(time.Minute)
	for range 3 {
		_, _ = env.reconcile() // The auditor fails a write that is sent again at once.
		env.Azure.OmitOnce(azuresim.Instances, env.desiredName())
		_, _ = env.reconcile()
	}
	if plan, _ := env.reconcile(); len(env.listWrites()) > 0 {
		t.Error(plan.Steps)
	}
}

func TestADestroyDeletesAScaleSetThatALaggingListMadeThePoolForget(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.KeepHistory(time.Hour)
	env.Advance(time.Minute)
	env.createPool(0)
	env.Azure.Lag(azuresim.ScaleSets, time.Hour)
	env.SetVersion("v1.32.0")
	env.ReconcileFor(5 * time.Minute)
	env.Request.Deleting = true
	env.reconcileUntilSettled()
	env.auditNothingLeft()
}

func TestADestroySparesANameThatAnotherPoolHasTaken(t *testing.T) {
	for _, away := range []time.Duration{0, time.Hour} {
		env := newTestEnv(t)
		old := env.createPool(0)
		env.variables().RollPaused = true
		env.SetVersion("v1.32.0")
		env.reconcileUpTo(3)
		env.Azure.Delete(old)
		env.Advance(time.Minute) // No list shows it being deleted.
		env.ReconcileFor(5 * time.Minute)
		body := referenceScaleSet(t, old.Name)
		azuresim.At[azuresim.Object](body, "tags")["captf.io_namespace"] = "team-b"
		fixture.Check(t, env.Azure.Create(old.Name, body))
		// Either one list has shown the new owner, or no list can be wrong about the old scale set any more.
		if env.Advance(away); away == 0 {
			env.reconcileUpTo(1)
		}
		env.Azure.OmitOnce(azuresim.ScaleSets, "", old.Name)
		env.Request.Deleting = true
		if env.reconcileUntilSettled(); env.Azure.ScaleSet(old.Name) == nil {
			t.Errorf("after %v the other pool's scale set is deleted", away)
		}
	}
}

func TestAScaleSetThatWasNotGoneAfterAllLosesTheTagThatWasDropped(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.KeepHistory(time.Hour)
	env.Advance(time.Minute)
	env.setTag("team", "data")
	env.createPool(0)
	env.Azure.Lag(azuresim.ScaleSets, time.Hour)
	env.setTag("team", "")
	env.ReconcileFor(5 * time.Minute)
	env.auditConvergence() // It checks the tags.
}

func TestADeletedInstanceThatAListShowsAgainDoesNotServeEvenWithNoIdentity(t *testing.T) {
	for name, reconciles := range map[string]int{"at once": 0, "after two lists have lacked it": 2} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			env.Azure.NoVMIDs, env.Azure.SparseInstances, env.Azure.Delay, env.variables().RollMaxUnavailable = true, true, 2, lifecycle.AllowanceCount(2)
			env.Azure.KeepHistory(time.Hour)
			old := env.createPool(3)
			env.Azure.Refusals = []azuresim.Refusal{{Image: "1.32.0"}}
			env.SetVersion("v1.32.0")
			env.reconcileUntil(func() bool { return len(old.Instances) == 1 })
			env.reconcileUpTo(reconciles)
			for _, list := range laggingLists {
				env.Azure.Lag(list, env.Now().Sub(old.Instances[0].Created)-azuresim.TickLength) // That is during the first boot.
			}
			if env.ReconcileFor(10 * time.Minute); len(old.Instances) != 1 || env.nodeOf(old.Instances[0]).Cordoned {
				t.Error("the last Node that works is lost")
			}
		})
	}
}

func TestANewInstanceWithADeletedOnesIDStaysEvenWithNoIdentity(t *testing.T) {
	for name, lagging := range map[string]bool{"no list shows its boot": false, "the capacity is listed late": true} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			env.givesNodes, env.Azure.NoVMIDs, env.Azure.SparseInstances, env.Azure.ReuseIDs = true, true, true, true
			set := env.createAutoscaledPool(pool.AutoscalerExternal, 3)
			env.nodeOf(set.Instances[2]).Remove = true
			env.reconcileUntil(func() bool { return len(set.Instances) == 2 })
			env.reconcileUpTo(2)
			if lagging {
				env.Azure.Freeze(azuresim.ScaleSets)
			}
			env.resize(set, 3)
			if env.Tick(); lagging {
				env.reconcileUpTo(2)
				env.Azure.ClearListLag()
			}
			env.Advance(2 * time.Minute)
			if env.reconcileUntilSettled(); set.Instance(2) == nil {
				t.Error(env.describeScaleSet(set))
			}
		})
	}
}

func TestAListThatWentBackInTimeRepeatsNoDeleteOfAScaleSet(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.NoVMIDs, env.Azure.SparseInstances, env.Azure.Delay = true, true, 2
	env.Azure.KeepHistory(time.Hour)
	old := env.createPool(3)
	env.SetVersion("v1.32.0")
	for n := 0; n < 100 && !old.Deleting; n++ {
		env.Tick()
		_, _ = env.reconcile() // The auditor judges the errors.
	}
	env.Azure.Lag(azuresim.ScaleSets, azuresim.TickLength)
	env.Azure.Lag(azuresim.Instances, env.Now().Sub(old.Instances[0].Created)-azuresim.TickLength) // That is during the first boot.
	if env.reconcileUpTo(1); !old.Deleting || slices.ContainsFunc(env.calls, func(call azuresim.Call) bool { return call.Method == http.MethodDelete && call.Name == old.Name }) {
		t.Error(env.listWrites())
	}
}

func TestAListThatGoesBackInTimeDoesNotEndTheClaimOnATag(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.KeepHistory(maxListLag)
	set := env.createPool(3)
	env.Advance(maxListLag)
	env.addPolicyTag(set, "compliance")
	env.setTag("cost", "a")
	env.reconcileUpTo(2)
	env.Azure.Lag(azuresim.ScaleSets, 3*time.Minute)
	env.setTag("cost", "")
	env.reconcileUpTo(3)
	env.auditConvergence()
}

func TestATagDroppedDuringInvalidInputsIsRemovedIfAStaleSettingBringsItBack(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.KeepHistory(maxListLag)
	env.setTag("cost", "a")
	set := env.createPool(3)
	env.setInvalidTag(true)
	env.setTag("cost", "")
	env.Azure.Delete(set)
	env.reconcileUpTo(12)
	env.Azure.Freeze(azuresim.Settings)
	env.setInvalidTag(false)
	env.SetReplicas(5)
	env.reconcileUntil(func() bool { return env.Azure.SettingOf(set.Name) == nil })
	env.reconcileUpTo(1)
	env.Azure.ClearListLag()
	env.reconcileUpTo(4)
	env.auditConvergence()
}
