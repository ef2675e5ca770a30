package driver_test

import (
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// useTenModels adds an instance for each new token, and ends as the token arrives that Azure will refuse.
func (env *testEnv) useTenModels(scaleSet string) {
	for range 9 {
		env.advanceToNextToken()
		env.reconcile()
		env.resize(scaleSet, len(env.listLive(scaleSet))+1)
	}
	env.advanceToNextToken()
	env.clearLog()
}

// newOutdatedModelEnv returns a pool of ten, in which no instance has the latest model, as a new token arrives.
func newOutdatedModelEnv(t *testing.T) *testEnv {
	env := newTokenEnv(t, 10).reconcileUntilSettled()
	env.advanceToNextToken()
	env.reconcile()
	env.advanceToNextToken()
	env.clearLog()
	return env
}

// rejectTokenWrites answers as at the limit, whatever is upgraded.
func (env *testEnv) rejectTokenWrites() {
	env.faults[patchScaleSet] = func(req *http.Request) (*http.Response, error) {
		if strings.Contains(env.log[len(env.log)-1].body, "customData") {
			return newErrorResponse(400, "BadRequest").respondTo(req)
		}
		return nil, nil
	}
}

// listUpgraded returns the provider IDs in the logged upgrades, in order.
func (env *testEnv) listUpgraded() (ids []string) {
	for _, r := range env.listSent(postUpgrade) {
		var body struct{ InstanceIDs []string }
		fixture.Check(env, json.Unmarshal([]byte(r.body), &body))
		for _, id := range body.InstanceIDs {
			ids = append(ids, "azure://"+path.Dir(r.path)+"/virtualMachines/"+id)
		}
	}
	return ids
}

func (env *testEnv) waitForCanary() string {
	env.Helper()
	env.requireWithin(3*time.Minute, "an upgrade", func() bool { return len(env.listUpgraded()) > 0 })
	ids := env.listUpgraded()
	env.expect(len(ids) == 1 && slices.Contains(env.listReady(), ids[0]), "one serving instance is upgraded first, not %v", ids)
	env.clearLog()
	return ids[0]
}

func TestTenModelsDoNotStopTheToken(t *testing.T) {
	// The first model has two instances, so the upgrade of one frees nothing.
	env := newTokenEnv(t, 2)
	env.enableAutoscaling(2)
	set := env.reconcileUntilSettled().onlyScaleSet()
	env.useTenModels(set)
	for n := 12; n <= 14; n++ {
		env.requireWithin(tokenTTL-tokenInterval, "the token arrives before the last one expires", func() bool { return env.hasNewestToken(set) })
		env.resize(set, n)
		env.advanceToNextToken()
	}
	env.expectReady(14)
	env.expect(len(env.listUpgraded()) > 0, "the pool met the limit")
}

func TestTenModelsDoNotStopTheTokenOfAnOldScaleSet(t *testing.T) {
	env := newTokenEnv(t, 1)
	env.enableAutoscaling(1)
	env.variables().Autoscaler = pool.AutoscalerExternal
	env.reconcileUntilSettled().rotateTwice()
	old := env.startPausedRoll()
	env.useTenModels(old)
	env.requireWithin(tokenTTL-tokenInterval, "the old scale set gets the token", func() bool { return env.hasNewestToken(old) })
	env.expect(len(env.listSent(postUpgrade, old)) > 0, "the old scale set met the limit")
}

func TestASlowRollOutlastsTenModels(t *testing.T) {
	testkit.SkipUnlessLong(t)
	env := newTokenEnv(t, 30).reconcileUntilSettled()
	old := env.onlyScaleSet()
	env.Cloud.SlowBoot(4 * time.Minute)
	env.variables().RollMaxSurge = lifecycle.SurgeCount(1)
	env.SetVersion("v1.32.0")
	env.requireWithin(8*time.Hour, "the roll ends", func() bool { return env.Result.Plan.Settled })
	env.expect(len(env.listReady()) == 30 && env.onlyScaleSet() != old && len(env.listUpgraded()) > 0, "30 new Nodes, past the limit")
}

func TestUpgradesCanBeTurnedOff(t *testing.T) {
	for name, c := range map[string]struct {
		option    bool
		variables string
		upgrades  bool
	}{
		"by the driver's option":      {option: true},
		"by the document":             {variables: `,"upgrade_on_model_limit":false`},
		"and on again for one pool":   {option: true, variables: `,"upgrade_on_model_limit":true`, upgrades: true},
		"but not by an explicit null": {variables: `,"upgrade_on_model_limit":null`, upgrades: true},
	} {
		t.Run(name, func(t *testing.T) {
			env := newOutdatedModelEnv(t)
			env.restart(func(o *driver.Options) { o.NoModelUpgrades, o.NoSizes, o.NoAddresses = c.option, true, true })
			in, err := env.Request.Inputs.WithVariablesJSON([]byte(`{"image_id":"` + env.variables().ImageID + `"` + c.variables + `}`))
			fixture.Check(t, err)
			env.Request.Inputs = in
			env.rejectTokenWrites()
			env.ReconcileFor(2 * time.Minute)
			env.expect((len(env.listUpgraded()) > 0) == c.upgrades, "upgrades: %t", c.upgrades)
			env.expectWarning(pool.WarnUpdateRefused, "ten models")
		})
	}
}

func TestOnlyTwoAnswersOf400AreTakenForTheLimit(t *testing.T) {
	limit, lock, busy := newErrorResponse(400, "BadRequest"), newErrorResponse(409, "ScopeLocked"), newErrorResponse(429, "TooManyRequests")
	for name, c := range map[string]struct {
		answers []response
		isLimit bool
	}{
		"two of 400":                {answers: []response{limit, limit, busy}, isLimit: true},
		"one of 400":                {answers: []response{limit, busy, busy}},
		"a lock":                    {answers: []response{lock, lock, lock}},
		"a lock between two 400":    {answers: []response{limit, lock, limit}},
		"a policy that answers 400": {answers: slices.Repeat([]response{newErrorResponse(400, "RequestDisallowedByPolicy")}, 3)},
		"a policy":                  {answers: slices.Repeat([]response{newErrorResponse(403, "RequestDisallowedByPolicy")}, 3)},
		"throttling":                {answers: []response{busy, busy, busy}},
	} {
		t.Run(name, func(t *testing.T) {
			env := newOutdatedModelEnv(t)
			for _, answer := range append(c.answers, busy) {
				env.faults[patchScaleSet] = answer.respondTo
				env.reconcileAfter(time.Minute)
			}
			env.expect((len(env.listUpgraded()) > 0) == c.isLimit && strings.Contains(env.pastWarnings[pool.WarnUpdateRefused], "ten models") == c.isLimit, "taken for the limit: %t", c.isLimit)
		})
	}
}

func TestTooFewInstancesForTenModelsAreNotUpgraded(t *testing.T) {
	for replicas, upgrades := range map[int]int{8: 0, 9: 1} {
		env := newTokenEnv(t, replicas).reconcileUntilSettled()
		env.reconcileAfter(tokenInterval)
		env.rejectTokenWrites()
		env.advanceToNextToken()
		env.ReconcileFor(2 * time.Minute)
		env.expectSent(upgrades, postUpgrade)
	}
}

func TestFailuresThatWereNeverStoredAreNotTakenForTheLimit(t *testing.T) {
	env := newOutdatedModelEnv(t)
	env.faults[patchScaleSet] = func(req *http.Request) (*http.Response, error) {
		env.failingMethod = "SaveState"
		return newErrorResponse(409, "ScopeLocked").respondTo(req)
	}
	for range 4 {
		env.failingMethod = ""
		env.reconcileAfter(time.Minute)
	}
	env.expectSent(4, patchScaleSet)
	env.expectSent(0, postUpgrade)
}

func TestAnUpgradeBringsNoOtherChangeToANode(t *testing.T) {
	replaceExport := func(from, to string) func(*testEnv) {
		return func(env *testEnv) {
			env.Request.Inputs.ClusterOutputs = []byte(strings.Replace(string(env.Request.Inputs.ClusterOutputs), from, to, 1))
		}
	}
	editNIC := func(edit func(azuresim.Object)) func(*testEnv) {
		return func(env *testEnv) {
			env.editList(getInstances, func(e azuresim.Object) bool {
				nic := azuresim.At[[]any](e, "properties.networkProfileConfiguration.networkInterfaceConfigurations")[0].(azuresim.Object)
				edit(azuresim.At[azuresim.Object](nic, "properties"))
				return true
			})
		}
	}
	for name, c := range map[string]struct {
		change   func(*testEnv)
		upgrades bool
	}{
		"size":                       {change: func(env *testEnv) { env.variables().VMSize = "Standard_D8s_v5" }},
		"subnet":                     {change: replaceExport("subnets/workers", "subnets/larger")},
		"IP forwarding":              {change: func(env *testEnv) { env.variables().IPForwarding = true }},
		"network security group":     {change: replaceExport("networkSecurityGroups/demo-worker", "networkSecurityGroups/strict")},
		"application security group": {change: replaceExport("applicationSecurityGroups/demo-worker", "applicationSecurityGroups/strict")},
		"accelerated networking":     {change: editNIC(func(nic azuresim.Object) { nic["enableAcceleratedNetworking"] = false })},
		"security profile": {change: func(env *testEnv) {
			env.setListField(getInstances, "properties.securityProfile.securityType", "TrustedLaunch")
		}},
		"load balancer pools": {upgrades: true, change: editNIC(func(nic azuresim.Object) {
			ip := azuresim.At[[]any](nic, "ipConfigurations")[0].(azuresim.Object)
			azuresim.At[azuresim.Object](ip, "properties")["loadBalancerBackendAddressPools"] = []azuresim.Object{{"id": "kubernetes"}}
		})},
		"data disks": {upgrades: true, change: func(env *testEnv) {
			env.setListField(getInstances, "properties.storageProfile.dataDisks", []azuresim.Object{{"lun": 3, "createOption": "Attach"}})
		}},
		"encryption at host": {change: func(env *testEnv) { env.variables().EncryptionAtHost = true }},
		"a profile that is not listed": {upgrades: true, change: func(env *testEnv) {
			env.variables().IPForwarding = true
			env.editList(getInstances, func(e azuresim.Object) bool {
				delete(azuresim.At[azuresim.Object](e, "properties"), "networkProfileConfiguration")
				return true
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTokenEnv(t, 10).reconcileUntilSettled()
			c.change(env)
			env.reconcileAfter(tokenInterval)
			env.rejectTokenWrites()
			env.advanceToNextToken()
			for range 3 {
				env.reconcileAfter(time.Minute)
			}
			env.expectWarning(pool.WarnUpdateRefused, "ten models")
			env.expect((len(env.listUpgraded()) > 0) == c.upgrades, "upgrades: %t", c.upgrades)
		})
	}
}

func TestOneInstanceIsWatchedForTwoMinutesBeforeTheOthersAreUpgraded(t *testing.T) {
	env := newOutdatedModelEnv(t)
	env.findNode(env.listLive()[0]).Unschedulable = true
	env.rejectTokenWrites()
	canary := env.waitForCanary()
	env.expect(!env.findNode(canary).Unschedulable, "the first to be upgraded takes pods")
	env.reconcileAfter(2*time.Minute - time.Second)
	env.expectSent(0, postUpgrade)
	env.reconcileAfter(time.Second)
	env.expect(len(env.listUpgraded()) == 9, "the other nine are upgraded")
}

func TestAnotherInstanceIsWatchedIfTheFirstIsDeleted(t *testing.T) {
	for name, remove := range map[string]func(env *testEnv, canary string){
		"evicted":    func(env *testEnv, canary string) { fixture.Check(env, env.Cloud.Evict(canary)) },
		"by request": func(env *testEnv, canary string) { env.findNode(canary).Remove = true },
		"after its Node has stopped": func(env *testEnv, canary string) {
			env.findNode(canary).Down = true
			env.reconcileAfter(10 * time.Second)
			fixture.Check(env, env.Cloud.Evict(canary))
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := newOutdatedModelEnv(t)
			env.rejectTokenWrites()
			first := env.waitForCanary()
			remove(env, first)
			env.expect(env.waitForCanary() != first, "another instance")
			env.expectNoWarning(pool.WarnUpgradeStopped)
		})
	}
}

func TestNoMoreIsUpgradedOnceTheFirstStopsServing(t *testing.T) {
	for name, inject := range map[string]func(env *testEnv, canary string){
		"it is not Ready": func(env *testEnv, canary string) { env.findNode(canary).Down, env.Cluster.OmitsTimes = true, true },
		"it restarts between two reconciles": func(env *testEnv, canary string) {
			env.findNode(canary).Down = true
			env.Cluster.Sync()
			env.findNode(canary).Down = false
		},
		"its network is unavailable": func(env *testEnv, canary string) { env.findNode(canary).Unschedulable = true },
		"it is deleted much later": func(env *testEnv, canary string) {
			env.findNode(canary).Down = true
			env.reconcile()
			env.reconcileAfter(5 * time.Minute)
			fixture.Check(env, env.Cloud.Evict(canary))
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := newOutdatedModelEnv(t)
			env.rejectTokenWrites()
			canary := env.waitForCanary()
			env.Advance(time.Minute)
			inject(env, canary)
			for range 4 {
				env.reconcileAfter(time.Minute)
			}
			env.expectSent(0, postUpgrade)
			env.expectWarning(pool.WarnUpgradeStopped, "instance "+path.Base(canary), "roll_token")
		})
	}
}

func TestTheWatchWaitsForTheNodes(t *testing.T) {
	env := newOutdatedModelEnv(t)
	env.rejectTokenWrites()
	env.waitForCanary()
	env.failingMethod = "Nodes"
	env.reconcileAfter(time.Minute)
	env.reconcileAfter(2 * time.Minute)
	env.expectSent(0, postUpgrade)
	env.failingMethod = ""
	env.reconcileAfter(time.Second)
	env.expect(len(env.listUpgraded()) == 9, "the others are upgraded once the first is seen to serve")
}

func TestAnUpgradeThatDidNotHappenProvesNothing(t *testing.T) {
	env := newOutdatedModelEnv(t)
	env.rejectTokenWrites()
	env.ignoreWrites(postUpgrade)
	env.waitForCanary()
	delete(env.faults, postUpgrade)
	env.waitForCanary()
}

// The upgrade would give every instance the new size, and so restart it.
func TestNothingIsUpgradedWhileAListHidesANewSize(t *testing.T) {
	for name, c := range map[string]struct{ reverted, answerLost bool }{
		"that the inputs have": {}, "that they no longer have": {reverted: true}, "whose write got no answer": {answerLost: true},
	} {
		t.Run(name, func(t *testing.T) {
			env := newOutdatedModelEnv(t)
			env.rejectTokenWrites()
			env.reconcile()
			env.Advance(time.Minute)
			env.Cloud.LagList(azuretest.ScaleSetList, 8*time.Minute)
			env.variables().VMSize = "Standard_D8s_v5"
			if refuseTokens := env.faults[patchScaleSet]; c.answerLost {
				env.loseResponses(patchScaleSet)
				loseAnswer := env.faults[patchScaleSet]
				env.faults[patchScaleSet] = func(req *http.Request) (*http.Response, error) {
					if resp, err := refuseTokens(req); resp != nil {
						return resp, err
					}
					return loseAnswer(req)
				}
			}
			env.requireWithin(2*time.Minute, "the new size arrives", func() bool { return env.Cloud.ScaleSets()[0].Size == "Standard_D8s_v5" })
			if c.reverted {
				env.variables().VMSize = ""
			}
			env.ReconcileFor(4 * time.Minute)
			for _, instance := range env.Cloud.Instances() {
				env.expect(instance.Size == "Standard_D4s_v5", "%s keeps its size", instance.NodeName)
			}
			if !c.reverted {
				env.expectWarning(pool.WarnUpdateRefused, "ten models")
				env.expectSent(0, postUpgrade)
			}
		})
	}
}

func TestAWriteThatLeavesTheEtagDelaysNoUpgrade(t *testing.T) {
	env := newOutdatedModelEnv(t)
	env.reconcile()
	env.Advance(time.Minute)
	// Azure accepts the write and changes nothing, so the etag stays.
	env.ignoreWrites(patchScaleSet)
	env.variables().BootDiagnostics = new(false)
	env.reconcile()
	env.variables().BootDiagnostics = nil
	env.rejectTokenWrites()
	env.advanceToNextToken()
	env.waitForCanary()
}

func TestAnErrorCodeWithFreeTextIsNotStored(t *testing.T) {
	env := newOutdatedModelEnv(t)
	env.rejectCalls(patchScaleSet, 409, "ScopeLocked")
	env.expectBackoff(patchScaleSet, 30, 60, 60)
	env.expectWarning(pool.WarnUpdateRefused, "409 ScopeLocked", "remove the lock")
	env.expectSent(0, postUpgrade)

	env.rejectCalls(patchScaleSet, 400, "the data has the token abcdef")
	env.reconcileAfter(time.Minute)
	env.expect(!strings.Contains(env.Cluster.State.String(), "abcdef"), "no free text in the State")
}
