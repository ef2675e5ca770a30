package driver_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// cordonAllBut makes the Nodes of every other scale set unschedulable.
func (env *testEnv) cordonAllBut(scaleSet string) {
	env.Cluster.EditNodes = func(nodes []pool.Node) []pool.Node {
		for n, node := range nodes {
			nodes[n].Unschedulable = node.Unschedulable || !strings.Contains(node.ID, scaleSet)
		}
		return nodes
	}
}

func TestNodesThatTakeNoPodsReplaceNoWorkingNode(t *testing.T) {
	env := newLeanEnv(t, 2)
	env.variables().RepairAfterMinutes = new(5)
	old := env.reconcileUntilSettled().onlyScaleSet()
	env.cordonAllBut(old)
	env.SetVersion("v1.32.0")
	env.ReconcileFor(2 * time.Minute)
	env.reconcileAfter(20 * time.Minute)
	env.expect(len(env.listReady()) == 4 && env.lastDrain.ProviderIDs == nil && env.Result.Status.Counts.Serving == 2, "two serving Nodes of four, and no drain")
	env.expectWarning(pool.WarnInstancesNotJoined, "the cloud provider's taint")
	env.expectNoWarning(pool.WarnRepairHeld)
	env.Cluster.EditNodes = nil
	env.reconcileUntilSettled().expect(env.onlyScaleSet() != old, "the roll ends once they take pods")
}

func TestACordonedNodeIsDrainedBeforeItGoes(t *testing.T) {
	env := newLeanEnv(t, 2)
	env.variables().DirectScaling = true
	id := env.reconcileUntilSettled().listLive()[1]
	env.findNode(id).Unschedulable = true
	env.SetReplicas(1)
	env.reconcileUntilSettled().expect(!env.isLive(id) && env.findNode(id).Drained, "the cordoned instance is drained and deleted")
}

func TestARevertKeepsTheNodesThatOurOwnDrainCordoned(t *testing.T) {
	env := newLeanEnv(t, 2).reconcileUntilSettled()
	env.disablePacing()
	before, old := env.Request.Inputs, env.listLive()
	env.Cluster.DrainsBlocked = true
	env.SetVersion("v1.32.0")
	env.requireWithin(5*time.Minute, "a drain", func() bool { return env.findNode(old[0]).Cordoned && env.findNode(old[1]).Cordoned })

	// The new Nodes die, and the reverted scale set has no room for successors.
	for _, id := range env.listLive() {
		env.findNode(id).Down = !slices.Contains(old, id)
	}
	lift := env.Cloud.LimitInstances(0)
	env.Request.Inputs, env.Cluster.DrainsBlocked = before, false
	env.ReconcileFor(3 * time.Minute)
	env.expect(env.isLive(old[0]) && env.isLive(old[1]), "the last working Nodes stay")
	lift()
	env.reconcileUntilSettled().expect(len(env.listReady()) == 2 && !env.isLive(old[0]), "they go once they have successors")
}

func TestInstancesThatNeverJoinAreNamedAfter15Minutes(t *testing.T) {
	env := newLeanEnv(t, 1).reconcileUntilSettled()
	env.Cloud.BreakImage("")
	env.SetReplicas(8)
	env.ReconcileFor(2 * time.Minute)
	all := env.Cloud.Instances()
	env.reconcileAfter(all[7].Created.Add(15*time.Minute - time.Second).Sub(env.Now()))
	env.expectNoWarning(pool.WarnInstancesNotJoined)
	env.reconcileAfter(time.Second)
	named := slices.DeleteFunc(all, func(i azuretest.Instance) bool { return !env.hasWarning(pool.WarnInstancesNotJoined, i.NodeName) })
	env.expect(len(named) == 5 && !env.findNode(named[0].ProviderID).Ready, "five of the seven are named")
	env.expect(env.Result.Plan.Settled && !env.hasWarning("", "check the workload cluster"), "a settled pool, in a cluster that answers")

	env.failingMethod = "Nodes"
	env.reconcile()
	env.expectWarning(pool.WarnInstancesNotJoined, "check the workload cluster")
	env.Request.NoReadiness = true
	env.listInstanceAs(named[0].ProviderID, "Creating", "PowerState/running")
	env.reconcile()
	env.expectNoWarning(pool.WarnInstancesNotJoined)
}

func TestANodeThatStopsGets15MinutesFromThen(t *testing.T) {
	for name, c := range map[string]struct {
		inject func(env *testEnv, id string)
		named  bool
	}{
		"it runs": {inject: func(*testEnv, string) {}, named: true},
		"nothing gives a time": {named: true, inject: func(env *testEnv, _ string) {
			env.Cluster.OmitsTimes = true
			env.setListField(getInstances, "properties.timeCreated", nil)
		}},
		"it has no power state": {inject: func(env *testEnv, id string) { env.listInstanceAs(id, "Succeeded") }},
		"it is leaving":         {inject: func(env *testEnv, id string) { env.findNode(id).Remove, env.Cluster.DrainsBlocked = true, true }},
	} {
		t.Run(name, func(t *testing.T) {
			env := newLeanEnv(t, 1).reconcileUntilSettled()
			id := env.listLive()[0]
			env.Advance(time.Hour)
			env.findNode(id).Down = true
			c.inject(env, id)
			env.reconcile()
			env.reconcileAfter(15*time.Minute - time.Second)
			env.expectNoWarning(pool.WarnInstancesNotJoined)
			env.reconcileAfter(time.Second)
			env.expect(env.hasWarning(pool.WarnInstancesNotJoined) == c.named, "a warning: %t", c.named)
		})
	}
}

func TestAFailedInstanceMayBeRunningWhileNoNodeIsReady(t *testing.T) {
	for name, change := range map[string]func(*testEnv){
		"a repair": func(env *testEnv) { env.variables().RepairAfterMinutes = new(5) },
		"a roll": func(env *testEnv) {
			env.Cloud.BreakImage("")
			env.SetVersion("v1.32.0")
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := newLeanEnv(t, 2).reconcileUntilSettled()
			id := env.listLive()[0]
			env.listInstanceAs(id, "Failed")
			change(env)
			env.failingMethod = "Nodes"
			for range 3 {
				env.reconcileAfter(5 * time.Minute)
			}
			env.expect(env.isLive(id) && env.lastDrain.ProviderIDs == nil, "the instance is left alone")

			env.failingMethod, env.findNode(id).Remove = "", true
			env.Cluster.EditNodes = func([]pool.Node) []pool.Node { return []pool.Node{{ID: id, Remove: true}} }
			env.reconcile()
			env.expect(!env.isLive(id) && env.findNode(id).Drained, "a request drains it first")
		})
	}
}

func TestAFailedInstanceThatIsKnownNotToRunGoesWithNoDrain(t *testing.T) {
	for name, c := range map[string]struct {
		statuses []string
		broken   string
	}{
		"by its failure code": {[]string{"ProvisioningState/failed/AllocationFailed"}, "Nodes"},
		"by its power state":  {[]string{"PowerState/deallocated"}, "Nodes"},
		"by its Node":         {},
	} {
		t.Run(name, func(t *testing.T) {
			env := newRepairEnv(t, 2, 5)
			id := env.listLive()[0]
			env.listInstanceAs(id, "Failed", c.statuses...)
			env.failingMethod, env.findNode(id).Down = c.broken, true
			env.reconcile()
			env.expectRepairAfter(5*time.Minute, id)
			env.expect(env.lastDrain.ProviderIDs == nil, "no drain")
		})
	}
}
