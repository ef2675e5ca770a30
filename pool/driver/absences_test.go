package driver_test

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

func (env *testEnv) isPublished(providerID string) bool {
	return slices.Contains(env.listPublished(), providerID)
}

// formatProviderID is that of an instance of the only scale set, which need not exist.
func (env *testEnv) formatProviderID(instanceID string) string {
	prefix, _ := path.Split(env.listLive()[0])
	return prefix + instanceID
}

// listOmissions omit a pool's only instance from the lists, and from the reads by name.
var listOmissions = map[string]func(*testEnv){
	"instance":  func(env *testEnv) { env.hideResources(getInstances) },
	"scale set": func(env *testEnv) { env.hideResources(getScaleSets) },
}

func TestHowLongListsMustLackSomething(t *testing.T) {
	type events map[time.Duration]func(*testEnv)
	unreachable, reachable := func(env *testEnv) { env.failingMethod = "Nodes" }, func(env *testEnv) { env.failingMethod = "" }
	for name, c := range map[string]struct {
		events events
		period time.Duration
	}{
		"its Node is Ready":        {period: 15 * time.Minute},
		"it is Ready and cordoned": {events{0: func(env *testEnv) { env.findNode(env.listLive()[0]).Unschedulable = true }}, 15 * time.Minute},
		"it is Ready, by its name": {events{0: func(env *testEnv) {
			env.Cluster.EditNodes = func([]pool.Node) []pool.Node {
				return []pool.Node{{ID: env.Cloud.Instances()[0].NodeName, Ready: true}}
			}
		}}, 15 * time.Minute},
		"it is not Ready": {events{0: func(env *testEnv) { env.findNode(env.listLive()[0]).Down = true }}, 30 * time.Second},
		"it is gone": {events{0: func(env *testEnv) {
			env.Cluster.EditNodes = func(nodes []pool.Node) []pool.Node { return nodes[:1] }
		}}, 30 * time.Second},
		"no Nodes are given":           {events{0: func(env *testEnv) { env.Request.NoReadiness = true }}, 3 * time.Minute},
		"none is Ready":                {events{0: unreachable}, 3 * time.Minute},
		"none is Ready from minute 5":  {events{5 * time.Minute: unreachable}, 5 * time.Minute},
		"none is Ready from minute 14": {events{14 * time.Minute: unreachable}, 14 * time.Minute},
		"an early read of the Nodes fails": {
			events{time.Minute: unreachable, 2 * time.Minute: reachable}, 15 * time.Minute,
		},
	} {
		for what, omit := range listOmissions {
			t.Run(what+"/"+name, func(t *testing.T) {
				env := newLeanEnv(t, 1).reconcileUntilSettled()
				env.Advance(15 * time.Minute) // A 404 counts only this long after the create.
				id, first := env.listLive()[0], env.elapsed()
				env.Cluster.KeepsUnpublishedNodes = true
				omit(env)
				moments := append(slices.Collect(maps.Keys(c.events)), 0, 100*time.Millisecond, c.period-time.Second, c.period)
				for _, moment := range slices.Compact(slices.Sorted(slices.Values(moments))) {
					if event := c.events[moment]; event != nil {
						event(env)
					}
					env.expect(len(env.listWrites()) == 0, "no write before the period has passed")
					env.reconcileAfter(first + moment - env.elapsed())
					env.expect(env.isPublished(id) == (moment < c.period), "published for %v, and now it is %v", c.period, moment)
				}
			})
		}
	}
}

func TestAGlitchOfAMomentUnpublishesNothing(t *testing.T) {
	ways := maps.Clone(listOmissions)
	ways["group"] = func(env *testEnv) { env.rejectCalls(getScaleSets, 404, "ResourceGroupNotFound") }
	ways["parent"] = func(env *testEnv) { env.rejectCalls(getInstances, 404, "ParentResourceNotFound") }
	for name, omit := range ways {
		t.Run(name, func(t *testing.T) {
			env := newLeanEnv(t, 3).reconcileUntilSettled()
			// A list that has them in between starts the period over.
			for range 2 {
				omit(env)
				env.reconcileAfter(20 * time.Minute)
				env.reconcileAfter(100 * time.Millisecond)
				env.expect(env.Err == nil && len(env.listPublished()) == 3 && len(env.listWrites()) == 0, "three published, and no write")
				clear(env.faults)
				env.reconcileAfter(time.Second)
			}
		})
	}
}

func TestAListThatHasTheScaleSetCountsWhileAnotherCallFails(t *testing.T) {
	for name, inject := range map[string]func(*testEnv){
		"the settings": func(env *testEnv) { env.rejectCalls(getSettings, 503, "ServiceUnavailable") },
		"Publish":      func(env *testEnv) { env.failingMethod = "Publish" },
	} {
		t.Run(name, func(t *testing.T) {
			env := newLeanEnv(t, 1).reconcileUntilSettled()
			env.hideResources(getScaleSets)
			env.reconcile()
			clear(env.faults)
			inject(env)
			env.reconcileAfter(10 * time.Minute)
			clear(env.faults)
			env.failingMethod = ""
			env.hideResources(getScaleSets)
			env.reconcileAfter(10 * time.Minute)
			env.expect(len(env.listPublished()) == 1, "the instance is published")
		})
	}
}

func TestAListThatHasTheInstanceCountsWhilePublishFails(t *testing.T) {
	env := newLeanEnv(t, 1).reconcileUntilSettled()
	env.returnEmptyList(getInstances)
	env.reconcile()
	clear(env.faults)
	env.failingMethod = "Publish"
	env.reconcileAfter(10 * time.Minute)
	env.failingMethod = ""
	env.returnEmptyList(getInstances)
	env.reconcileAfter(10 * time.Minute)
	env.expect(len(env.listPublished()) == 1, "the instance is published")
}

func TestReadyNodesThatListsLackAreNamedAfterThreeMinutes(t *testing.T) {
	for what, omit := range listOmissions {
		t.Run(what, func(t *testing.T) {
			env := newLeanEnv(t, 1).reconcileUntilSettled()
			omit(env)
			env.reconcile()
			env.reconcileAfter(3*time.Minute - time.Second)
			env.expectNoWarning(pool.WarnInstancesUnlisted)
			env.reconcileAfter(time.Second)
			env.expectWarning(pool.WarnInstancesUnlisted, "instance "+path.Base(env.listLive()[0]), env.onlyScaleSet())
			env.failingMethod, env.Cluster.KeepsUnpublishedNodes = "Nodes", true
			env.reconcileAfter(time.Second)
			env.expectNoWarning(pool.WarnInstancesUnlisted)
		})
	}
}

func TestAReadyNodeVouchesOnceForAnInstanceThatNoListHad(t *testing.T) {
	env := newLeanEnv(t, 1).reconcileUntilSettled()
	id := env.formatProviderID("77")
	env.keepReady(id)
	env.reconcile()
	env.reconcileAfter(15*time.Minute - time.Second)
	env.expect(env.isPublished(id), "published for 15 minutes")
	// Each new token saves the State, with whatever it has forgotten.
	for n, broken := range []string{"", "", "Nodes", "", ""} {
		env.failingMethod = broken
		env.setToken(strconv.Itoa(n))
		env.reconcileAfter(time.Second)
		env.expect(!env.isPublished(id), "never published again")
	}
	env.reconcileUntilSettled()
}

func TestReadyNodesVouchForAPoolWhoseStateIsLost(t *testing.T) {
	for what, omit := range listOmissions {
		t.Run(what, func(t *testing.T) {
			env := newLeanEnv(t, 1).reconcileUntilSettled()
			env.Cluster.State = pool.State{}
			omit(env)
			for range 2 {
				env.reconcileAfter(time.Minute)
				env.expect(len(env.listPublished()) == 1, "the instance is published")
			}
		})
	}
}

func TestOnlyAReadyNodeOfThePoolVouches(t *testing.T) {
	env := newLeanEnv(t, 1).reconcileUntilSettled()
	env.Cluster.EditNodes = func(nodes []pool.Node) []pool.Node {
		inAnotherGroup := strings.Replace(env.formatProviderID("78"), "/"+azuretest.ResourceGroup+"/", "/other/", 1)
		return append(nodes, pool.Node{ID: env.formatProviderID("77")}, pool.Node{ID: inAnotherGroup, Ready: true})
	}
	env.reconcile()
	env.expect(len(env.listPublished()) == 1, "only the pool's instance is published")
}

func TestAReadyNodeDoesNotVouchForADeletedInstance(t *testing.T) {
	for name, remove := range map[string]func(env *testEnv, id string){
		"a plan deleted it": func(env *testEnv, id string) {
			env.findNode(id).Remove = true
			env.reconcile()
		},
		"a list showed it being deleted": func(env *testEnv, id string) {
			env.listInstanceAs(id, "Deleting")
			env.reconcile()
			clear(env.faults)
			fixture.Check(env, env.Cloud.Evict(id))
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := newLeanEnv(t, 2).reconcileUntilSettled()
			id := env.listLive()[0]
			env.keepReady(id)
			env.Cluster.KeepsUnpublishedNodes = true
			remove(env, id)
			for _, wait := range []time.Duration{2 * time.Minute, time.Minute, 20 * time.Minute, time.Minute} {
				env.reconcileAfter(wait)
				env.expect(!env.isPublished(id), "the deleted instance is not published")
			}
		})
	}
}

func TestNoNodeVouchesInAScaleSetThatIsBeingDeleted(t *testing.T) {
	env := newLeanEnv(t, 1).reconcileUntilSettled()
	id := env.formatProviderID("77")
	env.setListField(getScaleSets, "properties.provisioningState", "Deleting")
	env.reconcile()
	env.keepReady(id)
	env.reconcileAfter(time.Second)
	env.expect(!env.isPublished(id), "the instance is not published")
}

func TestAListThatLacksReadyNodesIsNoLackOfQuota(t *testing.T) {
	env := newTokenEnv(t, 1).reconcileUntilSettled()
	env.rotateTwice()
	env.changeCustomData()
	old := env.startPausedRoll()
	env.editResources(getInstances, func(e azuresim.Object) bool {
		return strings.Contains(azuresim.At[string](e, "id"), old)
	})
	env.ReconcileFor(5 * time.Minute)
	env.expectWarning(pool.WarnInstancesUnlisted)
	env.expectNoWarning(pool.WarnOldScaleSetHasNoToken)
}

func TestAnInstanceWhoseDeleteFailedIsKnownAgain(t *testing.T) {
	env := newLeanEnv(t, 2).reconcileUntilSettled()
	id := env.listLive()[0]
	env.Request.NoReadiness = true // With Nodes it is drained, and the pool then finishes the removal.
	env.listInstanceAs(id, "Deleting")
	env.reconcile()
	clear(env.faults)
	env.reconcileAfter(time.Minute)
	env.omitInstance(id)
	env.reconcileAfter(time.Minute)
	env.expect(env.isPublished(id), "the instance is published")
}

func TestAListThatGoesBackInTimeUnpublishesNoNewNode(t *testing.T) {
	for _, list := range []azuretest.List{azuretest.InstanceList, azuretest.ScaleSetList} {
		t.Run(string(list), func(t *testing.T) {
			env := newLeanEnv(t, 2)
			env.Advance(10 * time.Minute)
			env.reconcileUntilSettled().SetReplicas(5)
			env.reconcileUntilSettled().Cloud.LagList(list, env.elapsed()-9*time.Minute)
			env.ReconcileFor(5 * time.Minute)
			env.expect(len(env.listPublished()) == 5 && len(env.listLive()) == 5, "five instances, all published")
		})
	}
}

func TestANewScaleSetsNodesArePublishedBeforeAnyListShowsIt(t *testing.T) {
	env := newLeanEnv(t, 2)
	env.hideResources(getScaleSets)
	env.ReconcileFor(2 * time.Minute)
	env.expect(len(env.listPublished()) == 2, "both Ready Nodes are published")
	env.ReconcileFor(4 * time.Minute)
	env.expectWarning(pool.WarnRequestsFailing, "the list is behind")
}

func TestCapacityIsNotLoweredOverNodesThatAListLacks(t *testing.T) {
	env := newLeanEnv(t, 2)
	env.variables().DirectScaling = true
	env.reconcileUntilSettled().Advance(10 * time.Minute)
	lift := env.Cloud.LagList(azuretest.InstanceList, 10*time.Minute)
	env.SetReplicas(6)
	env.ReconcileFor(2 * time.Minute)
	all := env.listReady()
	env.SetReplicas(3)
	env.ReconcileFor(6 * time.Minute)
	lift()
	env.reconcileUntilSettled().expectReady(3)
	for _, id := range all {
		env.expect(env.isLive(id) || env.findNode(id).Drained, "instance %s is drained before it goes", path.Base(id))
	}
}

func TestWithoutNodesCapacityWithNoInstanceIsGivenUpOnlyAfter15Minutes(t *testing.T) {
	env := newLeanEnv(t, 2)
	env.variables().DirectScaling, env.Request.NoReadiness = true, true
	env.reconcileUntilSettled().Cloud.LimitInstances(2)
	env.SetReplicas(4)
	env.reconcile()
	env.SetReplicas(2)
	env.reconcileAfter(time.Minute)
	env.reconcileAfter(15*time.Minute - time.Second)
	env.expect(env.Cloud.ScaleSets()[0].Capacity == 4, "the capacity stays while a list may only be behind")
	env.reconcileAfter(time.Second)
	env.expect(env.Cloud.ScaleSets()[0].Capacity == 2, "the capacity falls")
}

// The lists still show the deleted instances. A setting with room for them would start new ones.
func TestAStaleListMakesNoRoomForDeletedInstances(t *testing.T) {
	env := newLeanEnv(t, 4)
	env.variables().DirectScaling = true
	env.reconcileUntilSettled().Advance(5 * time.Minute)
	env.Cloud.LagList(azuretest.ScaleSetList, 5*time.Minute)
	env.Cloud.LagList(azuretest.InstanceList, 5*time.Minute)
	env.SetReplicas(2)
	env.reconcile()
	env.variables().DirectScaling = false
	for range 6 {
		env.reconcileAfter(30 * time.Second)
		env.expect(len(env.listLive()) == 2, "two instances")
	}
	env.expect(len(env.listSent(putSetting)) > 0, "a setting")
}

func TestEmptyListsRewriteNoSettingAndEndNoDeletion(t *testing.T) {
	env := newLeanEnv(t, 1).reconcileUntilSettled()
	env.returnEmptyList(getSettings)
	env.returnEmptyList(getScaleSets)
	env.ReconcileFor(time.Hour)
	env.expect(len(env.listWrites()) == 0, "no write")

	env.Request.Deleting = true
	env.requireWithin(10*time.Minute, "the deletion ends", func() bool { return env.Result.Gone })
	env.expect(env.Cloud.ScaleSets() == nil && env.Cloud.AutoscaleSettings() == nil, "no resource is left")
}
