package driver_test

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// writeCase gives a pool one write to make, and returns the pool before its first attempt.
type writeCase struct {
	call  string
	start func(*testing.T) *testEnv
}

func newWriteCase(call string, change func(*testEnv)) writeCase {
	return writeCase{call, func(t *testing.T) *testEnv {
		env := newLeanEnv(t, 1)
		env.variables().DirectScaling = call != putSetting && call != deleteSetting
		change(env.reconcileUntilSettled())
		return env
	}}
}

var (
	createCase        = writeCase{putScaleSet, func(t *testing.T) *testEnv { return newLeanEnv(t, 1) }}
	tokenCase         = newWriteCase(patchScaleSet, func(env *testEnv) { env.setToken("next") })
	fieldCase         = newWriteCase(patchScaleSet, func(env *testEnv) { env.variables().BootDiagnostics = new(false) })
	scaleOutCase      = newWriteCase(patchScaleSet, func(env *testEnv) { env.SetReplicas(2) })
	settingCase       = newWriteCase(putSetting, func(env *testEnv) { env.SetReplicas(2) })
	removalCase       = newWriteCase(postDelete, func(env *testEnv) { env.SetReplicas(0) })
	settingDeleteCase = newWriteCase(deleteSetting, func(env *testEnv) { env.variables().DirectScaling = true })
	destroyCase       = newWriteCase(deleteScaleSet, func(env *testEnv) { env.Request.Deleting = true })
)

// expectBackoff expects a write now, and one more after each pause. A reconcile just before that must only wait.
func (env *testEnv) expectBackoff(call string, seconds ...int) {
	env.Helper()
	env.clearLog()
	env.reconcile()
	env.expectSent(1, call)
	for n, pause := range seconds {
		env.reconcileAfter(time.Duration(pause-1) * time.Second)
		env.expect(len(env.listSent(call)) == n+1 && env.Result.Plan.Waiting.Code != "", "a wait, and no write within %d seconds of write %d", pause, n+1)
		env.reconcileAfter(time.Second)
		env.expect(len(env.listSent(call)) == n+2, "a write %d seconds after write %d", pause, n+1)
	}
}

func TestRetriesBackOffFromHalfAMinuteToFive(t *testing.T) {
	for name, e := range map[string]writeCase{
		"a create": createCase, "a field": fieldCase, "a scale-out": scaleOutCase, "a setting": settingCase, "a removal": removalCase, "no setting": settingDeleteCase, "a deletion": destroyCase,
	} {
		t.Run(name, func(t *testing.T) {
			env := e.start(t)
			env.rejectCalls(e.call, 409, "ScopeLocked")
			env.expectBackoff(e.call, 30, 60, 120, 240, 300, 300)
			env.expectWarning("", "409 ScopeLocked", "remove the lock")
		})
	}
}

func TestATokenWaitsOneMinuteAtMost(t *testing.T) {
	env := tokenCase.start(t)
	env.rejectCalls(patchScaleSet, 409, "ScopeLocked")
	env.expectBackoff(patchScaleSet, 30, 60, 60, 60)
	env.setToken("newer")
	env.expectBackoff(patchScaleSet, 30, 60)

	// That holds too while the token is all that a reconcile writes.
	env.rejectCalls(getInstances, 503, "ServiceUnavailable")
	env.Advance(time.Minute)
	env.expectBackoff(patchScaleSet, 60)
	env.expectWarning(pool.WarnUpdateRefused, "ScopeLocked")
}

func TestABlockedDrainDoesNotDelayTheRetryOfAToken(t *testing.T) {
	env := removalCase.start(t)
	env.Cluster.DrainsBlocked = true
	env.reconcile()
	env.reconcileAfter(5 * time.Minute)
	env.setToken("next")
	env.rejectCalls(patchScaleSet, 503, "ServiceUnavailable")
	env.reconcile()
	for n := 2; n <= 3; n++ {
		wait := env.Result.RequeueAfter
		env.Advance(wait)
		env.requireWithin(time.Minute+time.Second-wait, "another write of the token", func() bool { return len(env.listSent(patchScaleSet)) == n })
	}
}

func TestNewInputsStartAfreshAndANewTokenDoesNot(t *testing.T) {
	env := settingCase.start(t)
	env.rejectCalls(putSetting, 409, "ScopeLocked")
	env.expectBackoff(putSetting, 30, 60)
	env.clearLog()
	env.setToken("next")
	env.reconcileAfter(time.Second)
	env.expectSent(1, patchScaleSet)
	env.expectSent(0, putSetting)
	env.variables().RollPaused = true
	env.expectBackoff(putSetting, 30, 60)
}

func TestWhatIsNoRefusalBacksOffAndWarnsToo(t *testing.T) {
	for says, fault := range map[string]transportFunc{
		"408 RequestTimeout: check Azure's service health": newErrorResponse(408, "RequestTimeout").respondTo,
		"412 PreconditionFailed: the list is behind":       newErrorResponse(412, "PreconditionFailed").respondTo,
		"429 TooManyRequests: it is throttling":            newErrorResponse(429, "TooManyRequests").respondTo,
		"500 InternalError: check Azure's service health":  newErrorResponse(500, "InternalError").respondTo,
		"did not answer": func(*http.Request) (*http.Response, error) { return nil, errInjected },
	} {
		for name, e := range map[string]writeCase{"a create": createCase, "a token": tokenCase} {
			t.Run(name+"/"+says, func(t *testing.T) {
				env := e.start(t)
				env.faults[e.call] = fault
				env.expectBackoff(e.call, 30, 60)
				env.expectWarning(pool.WarnRequestsFailing, says)
				env.expect(len(env.pastWarnings) == 1, "no warning of a refusal")
			})
		}
	}
}

func TestAWriteThatHangsIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		env := tokenCase.start(t)
		env.faults[patchScaleSet] = hang
		for range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			_, _ = env.ReconcileContext(ctx)
			synctest.Wait()
			env.expect(ctx.Err() == nil, "time left before the deadline")
			cancel()
			env.Advance(time.Minute)
		}
		env.expectWarning(pool.WarnRequestsFailing, "did not answer")
	})
}

func TestARefusalNamesItsCodeAndItsWayOut(t *testing.T) {
	for _, c := range []struct {
		writeCase
		status    int
		code, way string
	}{
		{createCase, 409, "OperationNotAllowed", "get more quota"},
		{scaleOutCase, 409, "QuotaExceeded", "get more quota"},
		{removalCase, 409, "OperationNotAllowed", "OperationNotAllowed: see the error"},
		{settingCase, 400, "SettingQuotaExceeded", "100 autoscale settings"},
		{fieldCase, 403, "RequestDisallowedByPolicy", "exemption"},
		{scaleOutCase, 400, "SubnetIsFull", "subnet_id"},
		{tokenCase, 403, "AuthorizationFailed", "permission for UpdateScaleSet"},
		{createCase, 403, "LinkedAuthorizationFailed", "use the subnet"},
		{createCase, 409, "SkuNotAvailable", "vm_size"},
		{createCase, 409, "MissingSubscriptionRegistration", "Microsoft.Compute"},
		{settingCase, 409, "MissingSubscriptionRegistration", "Microsoft.Insights in the subscription, or turn autoscaling off and set direct_scaling"},
	} {
		t.Run(c.call+"/"+c.code, func(t *testing.T) {
			env := c.start(t)
			env.faults[c.call] = response{status: c.status, body: `{"error":{"code":"` + c.code + `","message":"Azure's own words"}}`}.respondTo
			for range 3 {
				env.reconcileAfter(time.Minute)
			}
			env.expectWarning("", strconv.Itoa(c.status)+" "+c.code, c.way)
			env.expect(strings.Contains(env.Cluster.State.String(), c.code) && !strings.Contains(env.Cluster.State.String(), "own words"), "the code in the State, and not the message")
			clear(env.faults)
			env.reconcileUntilSettled().expect(len(env.Result.Plan.Warnings) == 0, "no warning once Azure accepts")
		})
	}
}

func TestAnAcceptedWriteIsNotRepeatedWithinAMinute(t *testing.T) {
	for name, e := range map[string]writeCase{
		"a create": createCase, "a scale-out": scaleOutCase, "a setting": settingCase, "a removal": removalCase, "no setting": settingDeleteCase, "a deletion": destroyCase,
	} {
		t.Run(name, func(t *testing.T) {
			env := e.start(t)
			env.ignoreWrites(e.call)
			env.expectBackoff(e.call, 60, 60)
			env.expectNoWarning(pool.WarnWriteHasNoEffect)
			env.reconcileAfter(time.Second)
			env.expectWarning(pool.WarnWriteHasNoEffect, "policy")
			env.Advance(119 * time.Second)
			env.expectBackoff(e.call, 240, 300)
		})
	}
}

func TestOtherInputsDoNotRepeatAnAcceptedWrite(t *testing.T) {
	env := settingCase.start(t)
	env.ignoreWrites(putSetting)
	env.reconcile()
	env.variables().RollPaused = true
	env.reconcileAfter(time.Second)
	env.expectSent(1, putSetting)
	env.SetReplicas(3)
	env.reconcileAfter(time.Second)
	env.expectSent(2, putSetting)
}

func TestAListThatGoesBackRepeatsNoWriteWithinAMinute(t *testing.T) {
	env := settingCase.start(t)
	env.reconcileAfter(5 * time.Minute)
	env.reconcileAfter(30 * time.Second)
	env.Cloud.LagList(azuretest.SettingList, 2*time.Minute)
	env.reconcileAfter(29 * time.Second)
	env.expectSent(1, putSetting)
}

func TestATagThatVoidsAWriteDoesNotHoldTheBounds(t *testing.T) {
	env := settingCase.start(t)
	env.variables().AdditionalTags = map[string]string{"forbidden": "yes"}
	env.faults[putSetting] = func(req *http.Request) (*http.Response, error) {
		if strings.Contains(env.log[len(env.log)-1].body, "forbidden") {
			return response{status: http.StatusOK, body: "{}"}.respondTo(req)
		}
		return nil, nil
	}
	env.requireWithin(5*time.Minute, "the pool scales", func() bool { return len(env.listReady()) == 2 })
}

func TestAStormOfReconcilesDeletesAnInstanceOnce(t *testing.T) {
	env := newLeanEnv(t, 2).reconcileUntilSettled()
	env.Advance(time.Minute)
	env.Cloud.LagList(azuretest.ScaleSetList, time.Minute)
	env.Cloud.LagList(azuretest.InstanceList, time.Minute)
	env.findNode(env.listLive()[0]).Remove = true
	for range 10 {
		env.reconcileAfter(time.Second)
	}
	env.expectSent(1, postDelete)
}

func TestAPolicyThatUndoesATagIsNotFought(t *testing.T) {
	for list, write := range map[string]string{getSettings: putSetting, getScaleSets: patchScaleSet} {
		t.Run(list, func(t *testing.T) {
			env := newLeanEnv(t, 1)
			env.variables().AdditionalTags = map[string]string{"owner": "us"}
			env.reconcileUntilSettled().editResources(list, func(e azuresim.Object) bool {
				azuresim.At[azuresim.Object](e, "tags")["owner"] = "them"
				return true
			})
			env.ReconcileFor(15 * time.Minute)
			env.expect(len(env.listSent(write)) <= 6, "six writes at most")
			env.expectWarning("", "policy")
			env.SetReplicas(2)
			env.requireWithin(3*time.Minute, "the pool still scales", func() bool { return len(env.listReady()) == 2 })
		})
	}
}

func TestWritesThatTakeEffectAreNoRepeats(t *testing.T) {
	env := newLeanEnv(t, 2)
	env.variables().DirectScaling = true
	env.reconcileUntilSettled()
	for range 5 {
		fixture.Check(t, env.Cloud.Evict(env.listLive()[0]))
		env.reconcileAfter(30 * time.Second)
		env.reconcileAfter(30 * time.Second)
	}
	env.expectSent(5, patchScaleSet)
	env.expect(len(env.pastWarnings) == 0, "no warning, but got %v", env.pastWarnings)
}

func TestAnOperationThatFailsLaterIsExplained(t *testing.T) {
	env := newLeanEnv(t, 1)
	env.variables().DirectScaling, env.variables().RepairAfterMinutes = true, new(60)
	env.reconcileUntilSettled()
	lift := env.Cloud.FailAllocation("")
	env.SetReplicas(2)
	env.requireWithin(2*time.Minute, "a warning", func() bool {
		return env.hasWarning(pool.WarnOperationFailed, "ZonalAllocationFailed", "failure_domains")
	})
	env.ReconcileFor(5 * time.Minute)
	env.clearLog()
	env.ReconcileFor(10 * time.Minute)
	env.expectSent(0, getFailure)
	env.expectWarning(pool.WarnOperationFailed, "ZonalAllocationFailed")

	lift()
	env.findNode(env.listLive()[1]).Remove = true
	env.reconcileUntilSettled().expectNoWarning(pool.WarnOperationFailed)
}

func TestAFailureIsReadOnce(t *testing.T) {
	for status, reads := range map[int]int{200: 1, 403: 1, 404: 1, 503: 3} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			env := newLeanEnv(t, 1).reconcileUntilSettled()
			etag := `"7"`
			env.editResources(getScaleSets, func(e azuresim.Object) bool { e["etag"] = etag; return showFailed(e) })
			env.faults[getFailure] = response{status: status, body: `{"statuses":[{"code":"ProvisioningState/failed/SubnetIsFull"},{"code":"Other/succeeded/Code"}]}`}.respondTo
			if status == http.StatusNotFound {
				env.rejectCalls(getFailure, status, "ResourceNotFound")
			}
			for range 3 {
				env.reconcileAfter(time.Minute)
			}
			env.expectSent(reads, getFailure)
			env.expect(env.Err == nil && env.hasWarning(pool.WarnOperationFailed, "SubnetIsFull", "subnet_id") == (status == 200), "no error, and a warning if the reason was read")
			etag = `"8"`
			env.reconcileAfter(time.Minute)
			env.expectSent(reads+1, getFailure)
		})
	}
}

func TestTheReasonOfAFailureLastsWhileInstancesAreMissing(t *testing.T) {
	env := scaleOutCase.start(t)
	lift := env.Cloud.LimitInstances(1)
	env.reconcile()
	env.editResources(getScaleSets, showFailed)
	env.faults[getFailure] = response{status: 200, body: `{"statuses":[{"code":"ProvisioningState/failed/AllocationFailed"}]}`}.respondTo
	env.reconcileAfter(time.Minute)
	clear(env.faults)
	env.reconcileAfter(time.Minute)
	env.expectWarning(pool.WarnOperationFailed, "AllocationFailed")
	lift()
	env.reconcileUntilSettled().expectNoWarning(pool.WarnOperationFailed)
}

func TestABlockedDrainIsAskedAboutLessOftenAfterFiveMinutes(t *testing.T) {
	env := newLeanEnv(t, 2)
	env.variables().DirectScaling = true
	env.reconcileUntilSettled().SetReplicas(0)
	env.Cluster.DrainsBlocked = true
	for _, c := range []struct {
		after, requeue time.Duration
		drains         int
	}{
		{0, 15 * time.Second, 1}, {15 * time.Second, 15 * time.Second, 1}, {284 * time.Second, 15 * time.Second, 1},
		{time.Second, time.Minute, 3}, {24 * time.Hour, time.Minute, 3},
	} {
		env.reconcileAfter(c.after)
		env.expect(env.Result.RequeueAfter == c.requeue && env.countCalls("Drain") == c.drains, "%d drains and a requeue after %v, not %d and %v",
			c.drains, c.requeue, env.countCalls("Drain"), env.Result.RequeueAfter)
	}
	env.expectWarning(pool.WarnRemovalUnfinished, "disruption budget")
}

func TestBlockedDrainsKeepNoDrainedInstance(t *testing.T) {
	for name, blocked := range map[string]error{"they are unfinished": nil, "they fail": errInjected} {
		t.Run(name, func(t *testing.T) {
			env := newLeanEnv(t, 8)
			env.variables().DirectScaling = true
			env.disablePacing()
			all := env.reconcileUntilSettled().listLive()
			stuck := []string{all[0], all[3], all[4], all[7]}
			env.Cluster.CheckDrain = func(node *clustersim.Node) (bool, error) {
				if slices.Contains(stuck, node.ProviderID) {
					return false, blocked
				}
				return true, nil
			}
			env.SetReplicas(0)
			env.requireWithin(10*time.Minute, "only the blocked instances are left", func() bool { return slices.Equal(env.listLive(), stuck) })
			last := path.Base(stuck[0])
			stuck = stuck[1:]
			env.requireWithin(3*time.Minute, "instance "+last+" follows once it is drained", func() bool { return slices.Equal(env.listLive(), stuck) })
		})
	}
}

func TestA403IsNeverTakenForGone(t *testing.T) {
	env := newLeanEnv(t, 1).reconcileUntilSettled()
	env.rejectCalls(getScaleSets, 403, "AuthorizationFailed")
	env.reconcile()
	env.expect(env.Err != nil && !strings.Contains(env.Err.Error(), "finalizer"), "no word of the finalizer outside a deletion")
	env.Request.Deleting = true
	for range 3 {
		env.reconcileAfter(time.Hour)
		env.expect(!env.Result.Gone && env.Err != nil && containsAll(env.Err.Error(), "403", "resource group was deleted", "finalizer"), "an error that says how to finish")
	}
}
