package driver_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// newTokenEnv returns a pool whose token expires. It is not created yet.
func newTokenEnv(t *testing.T, replicas int) *testEnv {
	env := newLeanEnv(t, replicas)
	env.Cluster.Tokens.SetInterval(tokenInterval)
	return env
}

func TestOnlyTheTokenPassesAnUnrelatedFailure(t *testing.T) {
	for name, inject := range map[string]func(*testEnv){
		"the scale sets are throttled":   func(env *testEnv) { env.rejectCalls(getScaleSets, 429, "TooManyRequests") },
		"the instances are throttled":    func(env *testEnv) { env.rejectCalls(getInstances, 429, "TooManyRequests") },
		"the instances give another 404": func(env *testEnv) { env.rejectCalls(getInstances, 404, "NoSuchApiVersion") },
		"the instances are cut short":    func(env *testEnv) { env.faults[getInstances] = response{status: 200, body: `{"value":[{`}.respondTo },
		"an instance has no usable ID": func(env *testEnv) {
			env.editList(getInstances, func(e azuresim.Object) bool { e["instanceId"] = "a/b"; return true })
		},
		"the second page of instances fails": func(env *testEnv) {
			env.faults[getInstances] = func(req *http.Request) (*http.Response, error) {
				if req.URL.Query().Has("page") {
					return newErrorResponse(500, "InternalError").respondTo(req)
				}
				return response{status: 200, body: `{"value":[],"nextLink":"` + req.URL.String() + `&page=2"}`}.respondTo(req)
			}
		},
		"Publish fails": func(env *testEnv) { env.failingMethod = "Publish" },
	} {
		t.Run(name, func(t *testing.T) {
			env := newTokenEnv(t, 3).reconcileUntilSettled()
			inject(env)
			env.SetReplicas(5)
			env.variables().BootDiagnostics = new(false)
			for n := range 2 {
				env.advanceToNextToken()
				env.reconcile()
				env.expect(env.Err != nil && !env.Result.Plan.Settled && (env.countCalls("Publish") == 0 || env.failingMethod != ""), "an error, and nothing published")
				env.reconcileAfter(time.Minute)
				env.expect(env.hasNewestToken(env.onlyScaleSet()) && len(env.listWrites()) == n+1, "one write for each token")
			}
			env.expectSent(0, patchScaleSet, "bootDiagnostics")

			// The pool must not have concluded that its instances are gone.
			clear(env.faults)
			env.failingMethod = ""
			env.hideResources(getInstances)
			env.reconcile()
			env.expect(len(env.listPublished()) == 3, "three instances are published")
			clear(env.faults)
			env.reconcileUntilSettled().expectReady(5)
		})
	}
}

func TestAFailedListOfSettingsIsTolerated(t *testing.T) {
	env := newTokenEnv(t, 1)
	env.rejectCalls(getSettings, 503, "ServiceUnavailable")
	env.reconcileUntilSettled().SetReplicas(2)
	env.reconcileUntilSettled().expectReady(2)
	env.expect(len(env.Result.Tolerated) == 1, "one tolerated failure, not %v", env.Result.Tolerated)
}

func TestOnlyTheTokenIsWrittenWhileTheSettingCannotBeRead(t *testing.T) {
	env := newTokenEnv(t, 3).reconcileUntilSettled()
	env.rejectCalls(getSettings, 503, "ServiceUnavailable")
	env.rejectCalls(getSetting, 503, "ServiceUnavailable")
	env.SetReplicas(5)
	env.rotateTwice()
	env.expect(env.Err != nil && env.countCalls("Publish") == 1, "an error, and the members are published")
	env.expect(env.hasNewestToken(env.onlyScaleSet()) && len(env.listWrites()) == 2, "one write for each token")
}

func TestANewPoolIsNeitherPublishedNorCreatedAfterAFailedRead(t *testing.T) {
	for _, call := range []string{getScaleSets, getScaleSet} {
		env := newTokenEnv(t, 1)
		env.rejectCalls(call, 503, "ServiceUnavailable")
		env.reconcile()
		env.expect(env.Err != nil && !env.hasSideEffects(), "after %s fails: an error, nothing published and no write", call)
	}
}

func TestAPoolThatIsBeingDeletedGetsNoToken(t *testing.T) {
	env := newTokenEnv(t, 1).reconcileUntilSettled()
	env.Request.Deleting = true
	env.rejectCalls(getSettings, 503, "ServiceUnavailable")
	env.reconcileAfter(tokenInterval)
	env.expect(env.Err != nil && len(env.listWrites()) == 0, "an error and no write")
}

func TestCallsThatHangLeaveTimeForTheToken(t *testing.T) {
	for _, c := range []struct {
		calls     []string
		publishes bool
	}{
		{calls: []string{getSettings}, publishes: true},
		{calls: []string{getSetting}, publishes: true},
		{calls: []string{getScaleSets}},
		{calls: []string{getInstances}},
		{calls: []string{"Publish"}},
		{calls: []string{getNICs}, publishes: true},
		{calls: []string{getFailure}, publishes: true},
		{calls: []string{"Nodes"}, publishes: true},
		{calls: []string{getSizes, getQuota, getFailure, getNICs, "Nodes"}, publishes: true},
	} {
		t.Run(strings.Join(c.calls, ", "), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				env := newTokenEnv(t, 1).reconcileUntilSettled()
				env.restart()
				env.editResources(getScaleSets, showFailed)
				for _, call := range c.calls {
					if env.faults[call] = hang; !strings.HasPrefix(call, "GET ") {
						env.hangingMethod = call
					}
				}
				env.advanceToNextToken()
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				defer cancel()
				_, _ = env.ReconcileContext(ctx)
				synctest.Wait()
				env.expect(ctx.Err() == nil, "time left before the deadline")
				env.Advance(time.Minute)
				env.expect(env.hasNewestToken(env.onlyScaleSet()) && (env.countCalls("Publish") == 1) == c.publishes, "the token, and published=%t", c.publishes)
			})
		})
	}
}

func hang(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	return nil, req.Context().Err()
}

func showFailed(scaleSet azuresim.Object) bool {
	azuresim.At[azuresim.Object](scaleSet, "properties")["provisioningState"] = "Failed"
	return true
}

func TestADeletedScaleSetThatLingersStopsNothing(t *testing.T) {
	for _, code := range []string{"ResourceNotFound", "ParentResourceNotFound"} {
		t.Run(code, func(t *testing.T) {
			env := newTokenEnv(t, 2).reconcileUntilSettled()
			env.disablePacing()
			old := env.onlyScaleSet()
			env.SetVersion("v1.32.0")
			env.requireWithin(10*time.Minute, "the old scale set's delete", func() bool { return len(env.listSent(deleteScaleSet)) > 0 })
			env.Advance(2 * time.Minute)
			env.Cloud.LagList(azuretest.ScaleSetList, 150*time.Second)
			env.faults[getInstances] = func(req *http.Request) (*http.Response, error) {
				if strings.Contains(req.URL.Path, old) {
					return newErrorResponse(404, code).respondTo(req)
				}
				return nil, nil
			}
			env.clearLog()
			env.reconcile()
			env.expect(len(env.listSent(getScaleSet, old)) > 0, "a read by name of %s", old)
			env.expect(env.Err == nil && len(env.listPublished()) == 2 && len(env.listWrites()) == 0, "the new instances published, and no write")
			env.setToken("next")
			env.reconcile()
			env.expectSent(1, patchScaleSet, env.onlyScaleSet(), "customData")
		})
	}
}

// startPausedRoll starts a roll that goes no further than one new instance, and returns the old scale set.
func (env *testEnv) startPausedRoll() (old string) {
	old = env.onlyScaleSet()
	env.variables().RollPaused, env.variables().RollMaxSurge, env.variables().RollToken = true, lifecycle.SurgeCount(1), "canary"
	env.ReconcileFor(2 * time.Minute)
	return old
}

func TestAnOldScaleSetGetsTheTokenAndNothingElse(t *testing.T) {
	for name, seenBefore := range map[string]bool{"the payload changed before the roll": true, "it changes in the roll": false} {
		t.Run(name, func(t *testing.T) {
			env := newTokenEnv(t, 3)
			env.variables().Spot = true
			if env.reconcileUntilSettled(); seenBefore {
				env.rotateTwice()
			}
			env.variables().BootDiagnostics, env.variables().AdditionalTags = new(false), map[string]string{"stage": "canary"}
			env.clearLog()
			old := env.startPausedRoll()
			env.rotateTwice()
			env.expect(env.hasNewestToken(old) && env.hasSetting(old), "the token and a setting on the old scale set")
			for _, r := range env.listSent(patchScaleSet, old) {
				for _, field := range []string{"bootDiagnostics", "tags", "imageReference", "capacity"} {
					env.expect(!strings.Contains(r.body, `"`+field+`"`), "no %s in an update of the old scale set", field)
				}
			}

			// It gets the token while a list fails, and while the inputs are refused.
			env.rejectCalls(getInstances, 503, "ServiceUnavailable")
			env.rotateTwice()
			env.expect(env.hasNewestToken(old), "the token while the instance list fails")
			clear(env.faults)
			env.variables().OSDiskSizeGiB = new(-1)
			env.rotateTwice()
			env.expect(env.Err != nil && env.hasNewestToken(old), "the token beside an invalid variable")
			env.variables().OSDiskSizeGiB = nil
			env.editList(getScaleSets, func(e azuresim.Object) bool { return e["name"] == old })
			env.advanceToNextToken()
			env.ReconcileFor(time.Minute)
			env.expect(env.hasNewestToken(old), "the token while the list lacks the desired scale set")
			clear(env.faults)

			fixture.Check(t, env.Cloud.Evict(env.listLive(old)[0]))
			env.ReconcileFor(3 * time.Minute)
			env.expectReady(4)
			env.expectNoWarning(pool.WarnOldScaleSetHasNoToken)
		})
	}
}

func TestTheOnlyScaleSetOfABlockedRollCanGrow(t *testing.T) {
	for name, prepare := range map[string]func(*testEnv){
		"by its setting":       func(*testEnv) {},
		"by an outside scaler": func(env *testEnv) { env.variables().Autoscaler = pool.AutoscalerExternal },
		"while Publish fails":  func(env *testEnv) { env.reconcileUntilSettled().failingMethod = "Publish" },
	} {
		t.Run(name, func(t *testing.T) {
			env := newTokenEnv(t, 2)
			env.enableAutoscaling(2)
			prepare(env)
			env.ReconcileFor(2 * time.Minute)
			old := env.onlyScaleSet()
			env.rejectCalls(putScaleSet, 409, "OperationNotAllowed")
			env.variables().RollToken = "blocked"
			env.rotateTwice()
			env.resize(old, 4)
			env.expectReady(4)
			env.expectNoWarning(pool.WarnOldScaleSetHasNoToken)

			env.rejectCalls(getInstances, 503, "ServiceUnavailable")
			env.rotateTwice()
			env.resize(old, 5)
			env.expectReady(5)
		})
	}
}

func TestAnOldScaleSetWithNoSettingGetsTokensOnlyWhileItLacksInstances(t *testing.T) {
	for name, lacksOne := range map[string]bool{"full": false, "short": true} {
		t.Run(name, func(t *testing.T) {
			env := newTokenEnv(t, 2)
			env.variables().DirectScaling = true
			if env.reconcileUntilSettled(); lacksOne {
				env.Cloud.LimitInstances(2)
				env.SetReplicas(3)
				env.ReconcileFor(time.Minute)
			}
			old := env.startPausedRoll()
			env.rotateTwice()
			env.expect(env.hasNewestToken(old) == lacksOne, "the token on the old scale set: %t", lacksOne)
		})
	}
}

// listForeignSetting shows someone else's setting on a scale set, and no other.
func (env *testEnv) listForeignSetting(scaleSet string) {
	target := "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/" + azuretest.ResourceGroup + "/providers/Microsoft.Compute/virtualMachineScaleSets/" + scaleSet
	env.faults[getSettings] = response{status: http.StatusOK, body: `{"value":[{"name":"theirs","properties":{"targetResourceUri":"` + target + `"}}]}`}.respondTo
}

func TestWhichOldScaleSetsGetTokens(t *testing.T) {
	for name, c := range map[string]struct {
		before, during func(*testEnv)
		gets           bool
	}{
		"one under someone else's setting": {gets: true, before: func(env *testEnv) {
			env.variables().DirectScaling = true
			env.listForeignSetting(env.reconcileUntilSettled().onlyScaleSet())
		}},
		"one whose payload is first seen to change beside a failed list": {
			gets: true, before: func(env *testEnv) { env.reconcileUntilSettled() },
			during: func(env *testEnv) { env.rejectCalls(getInstances, 503, "ServiceUnavailable") },
		},
		"not one that may have got other labels": {before: func(env *testEnv) {
			env.reconcileUntilSettled().loseResponses(patchScaleSet)
			env.Request.Inputs.NodeLabels = map[string]string{"tier": "canary"}
			env.reconcile()
			clear(env.faults)
			env.Request.Inputs.NodeLabels = nil
		}},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTokenEnv(t, 1)
			c.before(env)
			old := env.startPausedRoll()
			if c.during != nil {
				c.during(env)
			}
			env.rotateTwice()
			env.expect(env.hasNewestToken(old) == c.gets, "the token on the old scale set: %t", c.gets)
		})
	}
}

func TestOnlyAPayloadThatChangesTwiceInHalfAnHourExpires(t *testing.T) {
	for name, c := range map[string]struct {
		gaps    []time.Duration
		expires bool
	}{
		"one change":               {gaps: []time.Duration{time.Minute}},
		"changes 31 minutes apart": {gaps: []time.Duration{time.Minute, 31 * time.Minute, 31 * time.Minute}},
		"changes 30 minutes apart": {gaps: []time.Duration{time.Hour, 30 * time.Minute}, expires: true},
	} {
		t.Run(name, func(t *testing.T) {
			env := newLeanEnv(t, 1).reconcileUntilSettled()
			old := env.startPausedRoll()
			for n, gap := range c.gaps {
				env.setToken("edit" + strings.Repeat("!", n+1))
				env.reconcileAfter(gap)
			}
			env.Advance(time.Minute)
			env.expect(env.Cloud.WouldBootWith(old, "edit!") == c.expires && env.hasSetting(old), "the old scale set keeps its setting, and gets the payload: %t", c.expires)
		})
	}
}

func TestAPayloadThatNeverExpiresLeavesAnOldScaleSetItsSetting(t *testing.T) {
	env := newLeanEnv(t, 1).reconcileUntilSettled()
	env.SetVersion("v1.32.0")
	old := env.startPausedRoll()
	env.reconcileAfter(time.Hour)
	env.expect(env.hasSetting(old), "a setting on the old scale set")
	env.listForeignSetting(old)
	env.reconcile()
	env.expectNoWarning(pool.WarnOldScaleSetHasNoToken)
}

func TestAnOldScaleSetThatDiffersInMoreLosesItsSetting(t *testing.T) {
	for name, change := range map[string]func(*pool.Inputs){
		"version": func(in *pool.Inputs) { in.KubernetesVersion = new("v1.32.0") },
		"labels":  func(in *pool.Inputs) { in.NodeLabels = map[string]string{"tier": "canary"} },
		"exports": func(in *pool.Inputs) {
			in.ClusterOutputs = []byte(strings.Replace(string(in.ClusterOutputs), `"vmss"`, `"standard"`, 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTokenEnv(t, 2).reconcileUntilSettled()
			env.rotateTwice()
			before := env.Request.Inputs
			change(&env.Request.Inputs)
			env.clearLog()
			old := env.startPausedRoll()
			env.rotateTwice()
			env.expectSent(0, patchScaleSet, old)
			env.expect(!env.hasSetting(old), "no setting on the old scale set")

			fixture.Check(t, env.Cloud.Evict(env.listLive(old)[0]))
			env.ReconcileFor(3 * time.Minute)
			env.expect(len(env.listReady()) >= 2 && len(env.listReady()) == len(env.listLive()), "the desired scale set makes up for the eviction")
			env.expectNoWarning(pool.WarnOldScaleSetHasNoToken)

			env.Request.Inputs = before
			env.reconcileUntilSettled().expect(env.onlyScaleSet() == old && env.hasSetting(old) && env.hasNewestToken(old), "a revert brings back the token and the setting")
		})
	}
}

func TestAnOldScaleSetWithNoTokenIsNamedIfGrowthCannotGoElsewhere(t *testing.T) {
	for name, c := range map[string]struct {
		inject func(*testEnv)
		says   string
	}{
		"the create is refused": {func(env *testEnv) { env.rejectCalls(putScaleSet, 409, "OperationNotAllowed") }, "cannot grow"},
		"there is no quota":     {func(env *testEnv) { env.Cloud.LimitInstances(2) }, "cannot grow"},
		"an outside scaler": {func(env *testEnv) {
			env.enableAutoscaling(2)
			env.variables().Autoscaler = pool.AutoscalerExternal
		}, "outside scaler"},
		"someone else's setting": {func(env *testEnv) {
			env.variables().DirectScaling = true
			env.listForeignSetting(env.reconcileUntilSettled().onlyScaleSet())
		}, "outside scaler"},
		"the old one lacks instances": {func(env *testEnv) {
			env.Cloud.LimitInstances(2)
			env.SetReplicas(3)
			env.ReconcileFor(time.Minute)
		}, "lower its capacity"},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTokenEnv(t, 2).reconcileUntilSettled()
			env.rotateTwice()
			c.inject(env)
			before := env.Request.Inputs
			env.changeCustomData()
			old := env.startPausedRoll()
			env.reconcileAfter(4 * time.Minute)
			env.expectWarning(pool.WarnOldScaleSetHasNoToken, old, c.says, "revert")
			env.Request.Inputs = before
			env.requireWithin(5*time.Minute, "a revert ends the warning", func() bool { return !env.hasWarning(pool.WarnOldScaleSetHasNoToken) })
		})
	}
}

func TestAnOldScaleSetInAnotherFormatGetsNoPayload(t *testing.T) {
	env := newTokenEnv(t, 1).reconcileUntilSettled()
	env.rotateTwice()
	env.Request.Inputs.BootstrapFormat = "ignition"
	env.setBootstrapData(`{"ignition":{"version":"3.4.0"}}`)
	env.clearLog()
	old := env.startPausedRoll()
	env.expect(env.Err == nil && len(env.listSent(patchScaleSet, old)) == 0 && !env.hasSetting(old), "no update and no setting for the old scale set")
}

func TestAnOldScaleSetThatClusterAutoscalerCannotFindNeedsNoWarning(t *testing.T) {
	env := newTokenEnv(t, 1)
	env.enableAutoscaling(1)
	env.variables().Autoscaler, env.variables().ClusterAutoscalerTags = pool.AutoscalerExternal, true
	env.reconcileUntilSettled().rotateTwice()
	env.changeCustomData()
	env.startPausedRoll()
	env.expect(env.pastWarnings[pool.WarnOldScaleSetHasNoToken] != "" && !env.hasWarning(pool.WarnOldScaleSetHasNoToken), "a warning only until its tags are removed")
}

// If the first write failed and the second then succeeded, no list would show that the token is missing.
func TestAnUpdateBehindAnUnfinishedWriteOfTheTokenHasItToo(t *testing.T) {
	for wait, again := range map[time.Duration]int{0: 1, time.Minute: 0} {
		env := newTokenEnv(t, 1).reconcileUntilSettled()
		env.advanceToNextToken()
		env.reconcile()
		env.variables().BootDiagnostics = new(false)
		env.reconcileAfter(wait)
		env.expectSent(1, patchScaleSet, "bootDiagnostics")
		env.expectSent(again, patchScaleSet, "bootDiagnostics", "customData")
	}
}
