package driver_test

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// Azure's limits on lists, as its responses name them.
const (
	subscriptionLists = "Microsoft.Compute/HighCostGetVMScaleSetSubscriptionMaximum"
	scaleSetLists     = "Microsoft.Compute/HighCostGetVMScaleSetResource"
	listedInstances   = "Microsoft.Compute/VMScaleSetVMViewsSubscriptionMaximum"
)

// setRemainingLimits has each list of scale sets or instances say what is left of the limits. Other calls keep their answer.
func (env *testEnv) setRemainingLimits(header ...string) {
	azure, other := env.Cloud.ClientOptions().Transport, env.respond
	env.respond = func(call string, req *http.Request) (*http.Response, error) {
		if call != getScaleSets && call != getInstances {
			if other == nil {
				return nil, nil
			}
			return other(call, req)
		}
		resp, err := azure.Do(req)
		if err == nil {
			resp.Header["X-Ms-Ratelimit-Remaining-Resource"] = header
		}
		return resp, err
	}
}

// newDrainingEnv returns a pool whose next reconciles all ask about a drain.
func newDrainingEnv(t *testing.T) *testEnv {
	env := newSettledEnv(t)
	env.findNode(env.listProviderIDs()[0]).Remove, env.Cluster.DrainsBlocked = true, true
	_, _ = env.reconcileUntil(func(r driver.Result, _ error) bool { return r.Draining != nil })
	return env
}

func TestTheDelayGrowsAsTheListCallsRunOut(t *testing.T) {
	env := newDrainingEnv(t)
	for limit, counts := range map[string][]int{subscriptionLists: {1079, 800, 600, 100}, listedInstances: {29999, 20000, 15000, 100}, scaleSetLists: {29, 8, 4, 0}} {
		var delays []time.Duration
		for _, left := range counts {
			env.setRemainingLimits("Microsoft.Compute/Other;0," + limit + ";" + strconv.Itoa(left))
			delays = append(delays, env.mustReconcile().RequeueAfter)
		}
		// A token has five minutes left when it is replaced, and a failed write takes half a minute.
		if delays[0] != 15*time.Second || delays[1] <= delays[0] || delays[2] <= delays[1] || delays[3] < 3*time.Minute || delays[3] > 4*time.Minute {
			t.Errorf("with %v left of %s, got %v", counts, limit, delays)
		}
	}
}

func TestTheHeaderIsReadInAnyForm(t *testing.T) {
	env := newDrainingEnv(t)
	for header, slows := range map[string]bool{
		scaleSetLists + ";29\n" + subscriptionLists + ";100":      true,
		scaleSetLists + ";29, " + subscriptionLists + "; 100":     true,
		strings.ToUpper(subscriptionLists) + ";100":               true,
		subscriptionLists + ";100," + subscriptionLists + ";1079": true,
		subscriptionLists:                           false,
		subscriptionLists + ";-1":                   false,
		subscriptionLists + ";99999999999999999999": false,
		";,;;,few": false,
	} {
		env.setRemainingLimits(strings.Split(header, "\n")...)
		if delay := env.mustReconcile().RequeueAfter; (delay > 15*time.Second) != slows {
			t.Errorf("%q gives %s", header, delay)
		}
	}
}

func TestSlowedPoolsAreSpreadOut(t *testing.T) {
	group := newSettledGroup(t, 10)
	group.setRemainingLimits(subscriptionLists + ";100")
	delays := map[time.Duration]bool{}
	for n := range 10 {
		delay := group.mustReconcileAs(n).RequeueAfter
		if delays[delay] = true; delay < 3*time.Minute || delay > 4*time.Minute {
			t.Errorf("pool %d waits %s", n, delay)
		}
	}
	if len(delays) < 7 {
		t.Errorf("10 pools come back at only %d different times", len(delays))
	}
}

func TestNoDelayIsStretchedWhileATokenWaits(t *testing.T) {
	env := newSettledEnv(t)
	env.setToken("new")
	env.respondAlways(patchScaleSet, newErrorResponse(500, "InternalError"))
	env.setRemainingLimits(subscriptionLists + ";100")
	for _, when := range []string{"after the write failed", "while it backs off"} {
		if result, _ := env.Reconcile(); result.RequeueAfter > 30*time.Second {
			t.Errorf("%s, got %s", when, result.RequeueAfter)
		}
	}
	env.respondAlways(getScaleSets, response{status: 500, header: http.Header{"X-Ms-Ratelimit-Remaining-Resource": {subscriptionLists + ";100"}}})
	if result, _ := env.Reconcile(); result.RequeueAfter > 30*time.Second {
		t.Errorf("with no list of scale sets, got %s", result.RequeueAfter)
	}
	env.respond = nil
	env.setRemainingLimits(subscriptionLists + ";100")
	env.Advance(time.Minute)
	if result := env.mustReconcile(); env.countCalls(patchScaleSet) != 1 || result.RequeueAfter < 3*time.Minute {
		t.Errorf("once it is written, got %s after %q", result.RequeueAfter, env.calls)
	}
}

func TestTheLastListCallsAreKeptForTokens(t *testing.T) {
	env := newSettledEnv(t)
	env.setToken("new")
	env.Request.Inputs.Replicas = new(5)
	env.setRemainingLimits(subscriptionLists + ";5")
	result, err := env.Reconcile()
	if !env.IsPostponed() || result.Status != nil || env.countCalls(getInstances)+env.countCalls("Publish") > 0 || result.RequeueAfter < 3*time.Minute {
		t.Errorf("got %v and %s after %q", err, result.RequeueAfter, env.calls)
	}
	if set := env.Cloud.ScaleSets()[0]; !env.Cloud.WouldBootWith(set.Name, "token: new") || env.Cloud.AutoscaleSettings()[0].Min != 3 {
		t.Errorf("the token, and only that, should be written: %q", env.calls)
	}

	began := env.Now()
	_, _ = env.reconcileUntil(func(_ driver.Result, err error) bool { return err == nil && !env.IsPostponed() })
	if waited := env.Now().Sub(began); waited > 15*time.Minute || env.Cloud.AutoscaleSettings()[0].Min != 5 {
		t.Errorf("under a lasting shortage, the pool waited %s and has %+v", waited, env.Cloud.AutoscaleSettings())
	}
}

func TestTheReserveHasACallForEachPoolThatLists(t *testing.T) {
	group := newSettledGroup(t, 10)
	for _, shares := range []bool{true, false} {
		if !shares {
			group.restart()
		}
		group.respond = nil
		for n := range 10 {
			group.mustReconcileAs(n)
		}
		group.setRemainingLimits(subscriptionLists + ";15")
		if _, err := group.reconcileAs(0); group.IsPostponed() == shares {
			t.Errorf("if sharing is %t, got %v", shares, err)
		}
	}
}

func TestAPoolWithASharedListKnowsOfTheShortage(t *testing.T) {
	group := newSettledGroup(t, 2)
	group.setRemainingLimits(subscriptionLists + ";5")
	_, _ = group.reconcileAs(0)
	if result, err := group.reconcileAs(1); !group.IsPostponed() || len(group.calls) > 0 || result.RequeueAfter < 3*time.Minute {
		t.Errorf("got %v and %s after %q", err, result.RequeueAfter, group.calls)
	}
	group.respond = nil
	group.Advance(time.Minute)
	group.mustReconcileAs(1)
}

func TestEachRegionHasItsOwnReserve(t *testing.T) {
	group := newSettledGroup(t, 2)
	inputs := &group.requests[1].Inputs
	*inputs = azuretest.Inputs("other-region")
	inputs.ClusterOutputs = bytes.ReplaceAll(inputs.ClusterOutputs, []byte(azuretest.Region), []byte("northeurope"))
	group.clusters[1] = group.addCluster("other-region")
	group.selectPool(1)
	group.mustSettle()

	group.setRemainingLimits(subscriptionLists + ";5")
	group.Advance(time.Minute)
	group.mustReconcileAs(0)
	group.expect(group.IsPostponed(), "the pool in the exhausted region is postponed")
	group.respond = nil
	group.mustReconcileAs(1)
	group.expect(!group.IsPostponed(), "the pool in the other region is not postponed")
}

// At the limit of ten models, only a whole reconcile can make room for the token.
func TestAPoolWhoseTokenFailedIsNotPostponed(t *testing.T) {
	env := newSettledEnv(t)
	env.setToken("new")
	env.respondAlways(patchScaleSet, newErrorResponse(400, "BadRequest"))
	env.setRemainingLimits(subscriptionLists + ";5")
	for pass := range 3 {
		result, err := env.Reconcile()
		if env.IsPostponed() != (pass == 0) {
			t.Errorf("in pass %d, got %v", pass, err)
		}
		env.Advance(result.RequeueAfter)
	}
}
