package driver_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

func enableSharing(o *driver.Options) {
	o.ShareListsFor, o.NoSizes, o.NoAddresses = time.Minute, true, true
}

// poolGroup is a testEnv whose pools share a resource group and a driver.
type poolGroup struct {
	*testEnv
	requests []driver.Request
	clusters []*clustersim.Cluster
}

// newSettledGroup returns settled pools of one instance, and a new driver that shares lists.
func newSettledGroup(t testing.TB, pools int) *poolGroup {
	group := &poolGroup{testEnv: newTestEnv(t, enableSharing)}
	for n := range pools {
		in := azuretest.Inputs(fmt.Sprintf("pool-%02d", n))
		in.Replicas = new(1)
		group.requests = append(group.requests, driver.Request{Inputs: in})
		group.clusters = append(group.clusters, group.addCluster(in.MachinePoolName))
	}
	for rounds, settled := 0, false; !settled; rounds++ {
		settled = true
		for n := range pools {
			settled = group.mustReconcileAs(n).Plan.Settled && settled
		}
		if group.Advance(time.Minute); rounds > 10 {
			t.Fatal("the pools never settled")
		}
	}
	group.restart(enableSharing)
	return group
}

// selectPool makes pool n the one that the testEnv reconciles.
func (group *poolGroup) selectPool(n int) {
	group.Request, group.Cluster = group.requests[n], group.clusters[n]
}

// buildRequest returns the request of pool n, with its stored state.
func (group *poolGroup) buildRequest(n int) driver.Request {
	req := group.requests[n]
	req.State = group.clusters[n].State
	return req
}

func (group *poolGroup) reconcileAs(n int) (driver.Result, error) {
	group.Helper()
	group.selectPool(n)
	return group.Reconcile()
}

func (group *poolGroup) mustReconcileAs(n int) driver.Result {
	group.Helper()
	result, err := group.reconcileAs(n)
	fixture.Check(group, err)
	return result
}

// expectListCount reconciles a pool, which must list the scale sets and the settings so often.
func (group *poolGroup) expectListCount(when string, n, want int) driver.Result {
	group.Helper()
	result := group.mustReconcileAs(n)
	if group.countCalls(getScaleSets) != want || group.countCalls(getSettings) != want {
		group.Errorf("%s, pool %d should make each list %d times: %q", when, n, want, group.calls)
	}
	return result
}

func TestThirtySettledPoolsShareTheirLists(t *testing.T) {
	group := newSettledGroup(t, 30)
	// The clock stands still, and a different pool is first in each round.
	for round := range 3 {
		lists, settings := 0, 0
		for turn := range 30 {
			n := (turn + 29*round) % 30
			result := group.mustReconcileAs(n)
			lists, settings = lists+group.countCalls(getScaleSets), settings+group.countCalls(getSettings)
			if ids := result.Status.ProviderIDList; !result.Plan.Settled || len(ids) != 1 || !strings.Contains(ids[0], fmt.Sprintf("pool-%02d", n)) {
				t.Fatalf("pool %d has %q and %v", n, ids, result.Plan)
			}
		}
		if lists < 1 || lists > 2 || settings < 1 || settings > 2 {
			t.Errorf("round %d made %d lists of scale sets and %d of settings", round, lists, settings)
		}
	}
}

func TestListsAreSharedOnlyIfAskedAndWhileFresh(t *testing.T) {
	group := newSettledGroup(t, 3)
	group.expectListCount("at first", 0, 1)
	group.Advance(30 * time.Second)
	group.expectListCount("after 30 seconds", 1, 0)
	group.Advance(30 * time.Second)
	group.expectListCount("after a minute", 2, 1)
	group.restart()
	group.expectListCount("by default", 0, 1)
	group.expectListCount("by default", 1, 1)

	_, err := driver.New(group.Cloud.Credential(), &driver.Options{ShareListsFor: -time.Second})
	fixture.WantError(t, "a negative duration", err, "ShareListsFor")
}

func TestAnotherGroupGetsNoSharedList(t *testing.T) {
	group := newSettledGroup(t, 1)
	group.mustReconcileAs(0)
	group.Cluster = group.addCluster("other")
	group.Request = driver.Request{TFVars: []byte(strings.Replace(string(azuretest.TFVars("other")), `"resource_group_name": "`, `"resource_group_name": "other-`, 1))}
	if _, _ = group.Reconcile(); group.countCalls(getScaleSets) != 1 {
		t.Errorf("got %q", group.calls)
	}
}

func TestAPoolGetsNoListFromBeforeItsLastReconcileEnded(t *testing.T) {
	group := newSettledGroup(t, 2)
	group.expectListCount("at first", 0, 1)
	group.expectListCount("after its own list", 0, 1)
	group.expectListCount("after the other's list", 1, 0)
	group.expectListCount("after it has read that", 1, 1)

	// The other pool lists between this one's lists and its write.
	group.requests[0].Inputs.Replicas = new(2)
	group.respond = func(call string, _ *http.Request) (*http.Response, error) {
		if !strings.HasPrefix(call, "GET ") {
			_, err := group.Loop.Reconcile(t.Context(), group.buildRequest(1), group.clusters[1])
			fixture.Check(t, err)
		}
		return nil, nil
	}
	if group.mustReconcileAs(0); group.countCalls(getScaleSets) == 0 {
		t.Fatalf("the other pool made no list: %q", group.calls)
	}
	group.respond = nil
	group.expectListCount("after a list in the middle of its reconcile", 0, 1)
}

func TestAReconcileThatPanicsHasEndedToo(t *testing.T) {
	group := newSettledGroup(t, 1)
	func() {
		defer func() { _ = recover() }()
		group.clusters[0].BeforeCall = func(_ context.Context, call clustersim.Call) error {
			if call.Method == clustersim.Publish {
				panic(errInjected)
			}
			return nil
		}
		_, _ = group.reconcileAs(0)
	}()
	group.configureCluster(group.clusters[0])
	group.expectListCount("after a panic", 0, 1)
}

func TestAScaleSetThatASharedListOmitsIsReadByName(t *testing.T) {
	group := newSettledGroup(t, 2)
	group.respondAlways(getScaleSets, response{status: 200, body: `{"value":[]}`})
	group.mustReconcileAs(0)
	result := group.expectListCount("after an empty list", 1, 0)
	if group.countCalls(getScaleSet) != 1 || len(result.Status.Outputs.Instances) != 1 || !result.Plan.Settled {
		t.Errorf("got %+v after %q", result.Status.Outputs, group.calls)
	}
}

func TestAFailedListIsNotShared(t *testing.T) {
	group := newSettledGroup(t, 2)
	group.respond = func(_ string, req *http.Request) (*http.Response, error) {
		group.respondAlways(getScaleSets, newErrorResponse(500, "InternalError"))
		return response{status: 200, body: `{"value":[],"nextLink":"` + req.URL.String() + `&page=2"}`}.respondTo(req)
	}
	if _, err := group.reconcileAs(0); err == nil {
		t.Fatal("the list did not fail")
	}
	group.respond = nil
	group.expectListCount("after a failed page", 1, 1)
}

func TestEveryPageIsShared(t *testing.T) {
	group := newSettledGroup(t, 2)
	pages := []string{`{"value":[],"nextLink":"%s"}`, "", `{"value":[]}`}
	azure := group.Cloud.ClientOptions().Transport
	group.respond = func(call string, req *http.Request) (*http.Response, error) {
		if call != getScaleSets {
			return nil, nil
		}
		page, link := pages[0], fmt.Sprintf("%s&page=%d", req.URL, len(pages))
		if pages = pages[1:]; page == "" {
			resp, err := azure.Do(req)
			fixture.Check(t, err)
			body, err := io.ReadAll(resp.Body)
			fixture.Check(t, errors.Join(err, resp.Body.Close()))
			page = `{"nextLink":"%s",` + string(body[1:])
		}
		return response{status: 200, body: strings.Replace(page, "%s", link, 1)}.respondTo(req)
	}
	group.mustReconcileAs(0)
	if result := group.expectListCount("after three pages", 1, 0); !result.Plan.Settled {
		t.Errorf("got %v", result.Plan)
	}
}

func TestAHugeListIsNotKept(t *testing.T) {
	group := newSettledGroup(t, 2)
	group.respond = func(call string, req *http.Request) (*http.Response, error) {
		if call != getSettings {
			return nil, nil
		}
		group.respondAlways(getSettings, response{status: 200, body: `{"value":[]}` + strings.Repeat(" ", 16<<20)})
		return response{status: 200, body: `{"value":[],"nextLink":"` + req.URL.String() + `&page=2"}`}.respondTo(req)
	}
	group.mustReconcileAs(0)
	group.respond = nil
	if group.mustReconcileAs(1); group.countCalls(getSettings) != 1 {
		t.Errorf("got %q", group.calls)
	}
}

func TestA404ForTheInstancesOfASharedListUnpublishesNothing(t *testing.T) {
	group := newSettledGroup(t, 2)
	group.mustReconcileAs(0)
	group.respondAlways(getInstances, newErrorResponse(404, "ResourceNotFound"))
	if result := group.mustReconcileAs(1); len(result.Status.ProviderIDList) != 1 || result.Plan.Settled {
		t.Errorf("got %+v after %q", result, group.calls)
	}
}

func TestConcurrentPoolsWaitForOneList(t *testing.T) {
	const pools = 5
	for name, c := range map[string]struct {
		first              func(*http.Request) error
		lists, failedPools int32
	}{
		"it succeeds": {func(*http.Request) error { return nil }, 1, 0},
		"it fails":    {func(*http.Request) error { return errInjected }, pools, 1},
		"it panics":   {func(*http.Request) error { panic(errInjected) }, pools, 1},
		"it hangs":    {func(req *http.Request) error { <-req.Context().Done(); return errInjected }, pools, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			group := newSettledGroup(t, pools)
			var lists, failedPools atomic.Int32
			azure := group.Cloud.ClientOptions().Transport
			group.restart(enableSharing, func(o *driver.Options) {
				o.Client.Transport = transportFunc(func(req *http.Request) (*http.Response, error) {
					if classifyCall(req) == getScaleSets && lists.Add(1) == 1 {
						time.Sleep(time.Second) // The bubble's clock moves once all other pools wait.
						if err := c.first(req); err != nil {
							return nil, err
						}
					}
					return azure.Do(req)
				})
			})
			var all sync.WaitGroup
			for n := range pools {
				req, cluster := group.buildRequest(n), azuretest.NewCluster(group.Cloud)
				all.Go(func() {
					began, succeeded := time.Now(), false
					defer func() {
						if _ = recover(); !succeeded {
							failedPools.Add(1)
						}
					}()
					result, err := group.Loop.Reconcile(t.Context(), req, cluster)
					succeeded = err == nil && len(result.Status.ProviderIDList) == 1 && time.Since(began) < time.Minute
				})
			}
			if all.Wait(); lists.Load() != c.lists || failedPools.Load() != c.failedPools {
				t.Errorf("if %s, got %d lists, and %d pools failed or were late", name, lists.Load(), failedPools.Load())
			}
		})
	}
}
