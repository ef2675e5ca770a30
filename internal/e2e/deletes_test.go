package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// These scenarios have a delete that Azure refuses or never carries out, or a long wait that must end.

// lockAgainstDeletes refuses every delete of a scale set or its instances, as a lock in Azure does.
func (env *testEnv) lockAgainstDeletes(set *azuresim.ScaleSet) {
	env.Azure.Refusals = []azuresim.Refusal{{When: func(c azuresim.Call) bool {
		return c.Name == set.Name && (c.Method == http.MethodDelete || c.Action == "delete")
	}}}
}

// revertAfterARefusedDelete leaves a pool whose first scale set is drained, locked and desired again.
func revertAfterARefusedDelete(t *testing.T) (env *testEnv, first, second *azuresim.ScaleSet) {
	env = newTestEnv(t)
	env.givesNodes = true
	env.disablePacing()
	env.createPool(3)
	first = env.desiredScaleSet()
	env.lockAgainstDeletes(first)
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(4)
	second = env.desiredScaleSet()
	if !env.nodeOf(first.Instances[0]).Drained {
		t.Fatal("the roll has not drained the first scale set")
	}
	env.SetVersion("v1.31.4")
	return env, first, second
}

func TestARevertKeepsDrainedNodesThatAreTheLastToWork(t *testing.T) {
	env, first, second := revertAfterARefusedDelete(t)
	env.Azure.Refusals = nil
	env.canJoinFrom = func(scaleSet string) bool { return scaleSet != second.Name }
	for range 10 {
		if env.reconcileUpTo(1); len(env.listWorking()) < 3 {
			t.Fatalf("only %d nodes work in %s", len(env.listWorking()), env.describeScaleSet(first))
		}
	}
	env.auditConvergence()
}

func TestALeavingInstanceWithPodsIsKeptBeforeADrainedOne(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	old := env.createPool(2)
	env.lockAgainstDeletes(old)
	env.nodeOf(old.Instances[0]).DrainBlocked = true
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(40)
	if !env.recordOf(old.Instances[1]).deleteSent || env.nodeOf(old.Instances[0]).Drained {
		t.Fatalf("the roll has not tried to delete one instance alone: %s", env.describeScaleSet(old))
	}
	env.nodeOf(old.Instances[0]).DrainBlocked, env.nodeOf(env.desiredScaleSet().Instances[0]).Down = false, true
	if env.reconcileUpTo(10); env.nodeOf(old.Instances[0]).Drained {
		t.Error("the pool is short, and lost the pods of an old node")
	}
}

func TestThePoolScalesWhileADeleteIsRefused(t *testing.T) {
	env, first, _ := revertAfterARefusedDelete(t)
	env.SetReplicas(8)
	plan := env.reconcileUpTo(20)
	open := slices.DeleteFunc(slices.Clone(first.Instances), func(i *azuresim.Instance) bool { return !i.Works() || env.nodeOf(i).Cordoned })
	if len(open) != 8 || !hasWarning(plan, pool.WarnRemovalUnfinished, nodeName(first.Name, first.Instances[0])) {
		t.Errorf("%d serve, with the warnings %v", len(open), plan.Warnings)
	}
}

func TestADeleteThatAzureAcceptsAndNeverCarriesOutIsNamed(t *testing.T) {
	for _, delay := range []int{0, 2} {
		env := newTestEnv(t)
		env.givesNodes = true
		env.createPool(3)
		set := env.desiredScaleSet()
		env.Azure.Delay, env.nodeOf(set.Instances[0]).Remove = delay, true
		named := false
		for range 30 {
			env.Azure.FailOperations = 1000
			plan := env.reconcileUpTo(1)
			named = named || hasWarning(plan, pool.WarnRemovalUnfinished, set.Name+"000000")
		}
		if !named {
			t.Errorf("with a delay of %d, no plan names the instance", delay)
		}
	}
}

func TestOneInstanceThatCannotBeDeletedHoldsNoOther(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	env.createPool(4)
	set := env.desiredScaleSet()
	set.Instances[0].Power = "stopped"
	env.Azure.Refusals = []azuresim.Refusal{{When: func(c azuresim.Call) bool { return slices.Contains(azuresim.At[[]any](c.Body, "instanceIds"), "0") }}}
	for _, i := range set.Instances[:3] {
		env.nodeOf(i).Remove = true
	}
	if env.reconcileUpTo(40); set.Instance(0) == nil || set.Instance(1) != nil || set.Instance(2) != nil {
		t.Error(env.describeScaleSet(set))
	}
}

func TestShortOutagesDoNotPostponeARepairForEver(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes, env.variables().RepairAfterMinutes = true, new(60)
	env.createPool(5)
	set := env.desiredScaleSet()
	env.nodeOf(set.Instances[0]).Down = true
	start := env.Now()
	for pass := 0; set.Instance(0) != nil && pass < 1000; pass++ {
		env.Cluster.Unreachable = pass%40 == 39
		env.reconcileUpTo(1)
	}
	if took := env.Now().Sub(start); took < time.Hour || took > 65*time.Minute {
		t.Errorf("the repair came after %v", took)
	}
}

func TestAFailedDeleteDoesNotMakeAnOutageCountTowardARepair(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes, env.variables().RepairAfterMinutes = true, new(10)
	env.Azure.Delay = 2
	set := env.createPool(3)
	env.nodeOf(set.Instances[0]).Down, env.nodeOf(set.Instances[1]).Down = true, true
	env.reconcileAtInterval(20*time.Minute, azuresim.TickLength)
	env.nodeOf(set.Instances[1]).Down = false
	env.reconcileUpTo(1)
	env.Azure.FailOperations = 1
	env.deleteAsAnotherClient(set)
	env.reconcileAtInterval(5*time.Minute, azuresim.TickLength)
	if set.Deleting || set.Instance(0) == nil {
		t.Errorf("five minutes after the outage Azure has %s", env.describeScaleSet(set))
	}
	if env.reconcileAtInterval(10*time.Minute, azuresim.TickLength); set.Instance(0) != nil {
		t.Errorf("the repair is overdue, and Azure has %s", env.describeScaleSet(set))
	}
}

func TestAnInstanceDoesNotInheritTheBrokenTimeOfItsID(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes, env.variables().RepairAfterMinutes = true, new(10)
	env.Azure.ReuseIDs, env.Azure.SparseInstances, env.Cluster.OmitsTimes = true, true, true
	env.createPool(5)
	set := env.desiredScaleSet()
	first := set.Instance(0)
	env.nodeOf(first).Down = true
	for range 18 {
		env.reconcileUpTo(1)
	}
	env.Azure.Evict(set, first)
	env.Azure.Resize(set, 5)
	for set.Instance(0) == nil || set.Instance(0) == first {
		env.Tick()
	}
	second := set.Instance(0)
	env.nodeOf(second).Down = true
	for range 10 {
		env.reconcileUpTo(1)
	}
	if set.Instance(0) != second || second.Deleting() {
		t.Errorf("the second instance is repaired before its time: %s", env.describeScaleSet(set))
	}
}

func TestABusyScaleSetStillScalesOut(t *testing.T) {
	env := newTestEnv(t)
	env.variables().DirectScaling = true
	env.createPool(3)
	env.Azure.Delay = 100
	env.setTag("team", "data")
	env.reconcileUpTo(2)
	env.SetReplicas(6)
	if env.reconcileUpTo(1); env.desiredScaleSet().Capacity != 6 || !env.desiredScaleSet().Busy() {
		t.Error(env.describeScaleSet(env.desiredScaleSet()))
	}
}

func TestAnInstanceThatStaysDeletingIsNamed(t *testing.T) {
	env := newTestEnv(t)
	env.createPool(3)
	old := env.desiredScaleSet()
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(2)
	env.Azure.Delay = 100
	if plan := env.reconcileUpTo(5); !strings.Contains(plan.Waiting.Message, nodeName(old.Name, old.Instances[0])) {
		t.Error(plan.Waiting)
	}
}

func TestAnOldScaleSetReplacesAnInstanceWhileTheNewOneIsRefused(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	env.createPool(3)
	old := env.desiredScaleSet()
	env.Azure.Refusals = []azuresim.Refusal{{Image: "1.32.0"}}
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(3)
	env.nodeOf(old.Instances[0]).Remove = true
	if plan := env.reconcileUpTo(6); old.Instance(0) != nil || len(old.Instances) != 3 || !hasWarning(plan, pool.WarnCreateRefused, "") {
		t.Error(env.describeScaleSet(old), plan.Warnings)
	}
}

func TestABootingInstanceStaysMarkedWhenItsDeleteFails(t *testing.T) {
	env := newTestEnv(t)
	env.variables().DirectScaling, env.Azure.NoVMIDs, env.Azure.SparseInstances = true, true, true
	set := env.createPool(2)
	env.failNextBoots(1, azuresim.Hangs)
	env.SetReplicas(3)
	env.reconcileUpTo(4)
	booting := set.Instance(2)
	env.SetReplicas(2)
	env.Azure.FailOperations = 1
	env.reconcileUpTo(1)
	env.SetReplicas(3)
	if env.reconcileUpTo(10); !env.nodeOf(booting).Cordoned || set.Instance(2) == booting {
		t.Errorf("the drained instance is taken for a new one: %s", env.describeScaleSet(set))
	}
}

func TestOneListDoesNotProveThatADeleteHasSucceeded(t *testing.T) {
	env := newTestEnv(t)
	set := env.createPool(3)
	env.Azure.Delay, env.Azure.FailOperations = 2, 1
	env.Azure.Delete(set)
	env.reconcileUntil(func() bool { return !set.Deleting })
	env.editOwnerTag(set, "another", false)
	env.Azure.OmitOnce(azuresim.ScaleSets, "")
	if env.reconcileUntilSettled(); env.desiredScaleSet() != set || len(env.outputs.ProviderIDList) != 3 {
		t.Errorf("the outputs list %q for %s", env.outputs.ProviderIDList, env.describeScaleSet(set))
	}
}

func TestTwoListsDoNotMakeThePoolDisownAScaleSetWhoseDeleteFails(t *testing.T) {
	env := newTestEnv(t)
	old := env.createPool(0)
	env.editOwnerTag(old, "another", false)
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(1)
	env.Azure.Delay, env.Azure.FailOperations = 4, 2
	env.reconcileUntil(func() bool { return old.Deleting })
	for range 2 {
		env.Azure.OmitOnce(azuresim.ScaleSets, "", old.Name)
		_, _ = env.reconcile()
	}
	env.reconcileUntil(func() bool { return !old.Deleting })
	env.auditConvergence()
}

func TestAReadyNodeVouchesAgainOnceTheDeleteOfItsScaleSetHasFailed(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	set := env.createPool(2)
	env.Azure.Delay, env.Azure.FailOperations = 1, 1
	env.deleteAsAnotherClient(set)
	env.Azure.OmitOnce(azuresim.Instances, set.Name, "1")
	env.reconcileUpTo(1)
	env.Tick()
	env.Azure.OmitOnce(azuresim.Instances, set.Name, "1")
	if env.reconcileUpTo(1); set.Deleting || env.countUnlisted() != 1 {
		t.Errorf("%d are unlisted of %s", env.countUnlisted(), env.describeScaleSet(set))
	}
}

func TestASettingWithEditedTagsIsDeletedWhileAListStillShowsItsScaleSet(t *testing.T) {
	env := newTestEnv(t)
	old := env.createPool(3)
	env.editOwnerTag(old, "", true)
	env.Azure.Refusals = []azuresim.Refusal{{When: func(c azuresim.Call) bool { return c.Method == http.MethodDelete }}}
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(3)
	env.Azure.Freeze(azuresim.ScaleSets)
	env.Azure.Delete(old)
	for range 10 {
		env.Advance(3 * time.Minute)
		env.reconcileUpTo(1)
	}
	env.auditConvergence()
}

func TestDrainedNodesLeaveIfTheirScaleSetIsListedAgainAfterAFailedDelete(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	env.disablePacing()
	env.Azure.KeepHistory(maxListLag)
	old := env.createPool(3)
	env.Azure.Delay = 1
	env.SetVersion("v1.32.0")
	env.reconcileUntil(func() bool {
		return len(env.listOwnScaleSets()) == 2 && env.countInstances(func(_ *azuresim.ScaleSet, i *azuresim.Instance) bool { return i.Works() }) == 6
	})
	env.Azure.FailOperations = 1
	_, _ = env.reconcile()
	for range 2 {
		env.Azure.OmitOnce(azuresim.ScaleSets, "", old.Name)
		_, _ = env.reconcile()
	}
	if !old.Deleting || !env.nodeOf(old.Instances[0]).Drained {
		t.Fatalf("the roll has not deleted %s", env.describeScaleSet(old))
	}
	env.SetVersion("v1.31.4")
	env.auditConvergence()
}

func TestTheDeleteOfAScaleSetIsNotRepeatedForAnotherCause(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes = true
	old := env.createPool(1)
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(1)
	env.Azure.Delay, env.nodeOf(old.Instances[0]).Remove = 4, true
	env.Azure.Freeze(azuresim.ScaleSets)
	if _, _ = env.reconcile(); !old.Deleting {
		t.Fatalf("the request has not deleted %s", env.describeScaleSet(old))
	}
	// The lists next show the instance as being deleted, but not the scale set. The auditor fails a second delete.
	old.Instances[0].Provisioning = "deleting"
	_, _ = env.reconcile()
	env.auditConvergence()
}

func TestAnOutageDoesNotCountForAnInstanceThatTheListsShowAgain(t *testing.T) {
	env := newTestEnv(t)
	env.givesNodes, env.variables().RepairAfterMinutes = true, new(10)
	env.Azure.KeepHistory(maxListLag)
	set := env.createPool(3)
	env.nodeOf(set.Instances[1]).Down, env.nodeOf(set.Instances[2]).Down = true, true
	env.reconcileAtInterval(20*time.Minute, azuresim.TickLength)
	env.nodeOf(set.Instances[1]).Down = false
	env.reconcileUpTo(1)
	env.Azure.Evict(set, set.Instances[2])
	env.reconcileAtInterval(time.Minute, azuresim.TickLength)
	env.Azure.Lag(azuresim.Instances, 5*time.Minute)
	if plan := env.reconcileUpTo(1); slices.ContainsFunc(plan.Steps, func(s pool.Step) bool { return s.Kind == pool.DeleteInstances }) {
		t.Errorf("just after the outage the plan has %v", plan.Steps)
	}
}

// deleteAsAnotherClient starts the delete of a scale set. The pool drains its Ready Nodes meanwhile, and nothing
// uncordons a Node, so the pool may remove those instances if the delete fails.
func (env *testEnv) deleteAsAnotherClient(set *azuresim.ScaleSet) {
	for _, instance := range set.Instances {
		env.recordOf(instance).wasRequested = env.nodeOf(instance).Ready
	}
	env.Azure.Delete(set)
}
