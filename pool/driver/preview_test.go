package driver_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// runPreview also checks that it only read.
func (env *testEnv) runPreview() (driver.Result, error) {
	env.Helper()
	env.calls = nil
	result, err := env.Loop.(*driver.Driver).Preview(env.Context(), env.BuildRequest(), env.Cluster)
	if env.hasSideEffects() || result.StepsDone != 0 || result.Draining != nil || result.State != env.Cluster.State {
		env.Fatalf("the preview acted: %q, %+v", env.calls, result)
	}
	return result, err
}

func TestAPreviewShowsEachReconcileOfAPoolsLife(t *testing.T) {
	env := newTestEnv(t)
	kinds := map[pool.StepKind]bool{}
	for _, edit := range []func(){func() {}, func() { env.setToken("new") }, func() { env.SetVersion("v1.32.0") }, func() { env.Request.Deleting = true }} {
		edit()
		for passes, settled := 0, false; !settled; passes++ {
			previewed, err := env.runPreview()
			fixture.Check(t, err)
			result := env.mustReconcile()
			if diff := cmp.Diff(result.Plan, previewed.Plan) + cmp.Diff(result.Status.ProviderIDList, previewed.Status.ProviderIDList); diff != "" || passes > 50 {
				t.Fatalf("in pass %d:\n%s", passes, diff)
			}
			for _, step := range previewed.Plan.Steps {
				kinds[step.Kind] = true
			}
			settled = result.Plan.Settled
			env.Advance(result.RequeueAfter)
		}
	}
	for _, kind := range []pool.StepKind{pool.SaveState, pool.CreateScaleSet, pool.UpdateScaleSet, pool.Drain, pool.DeleteScaleSet} {
		if !kinds[kind] {
			t.Errorf("no preview had %s", kind)
		}
	}
}

func TestAPreviewWritesNoTokenAfterAFailure(t *testing.T) {
	env := newSettledEnv(t)
	env.setToken("new")
	env.respondAlways(getInstances, newErrorResponse(500, "InternalError"))
	if result, err := env.runPreview(); err == nil || len(result.Plan.Steps) == 0 {
		t.Errorf("got %v and %v", result.Plan.Steps, err)
	}
	env.respond = nil
	env.Request.Inputs.Variables.VMSize = "no size"
	if result, err := env.runPreview(); !errors.Is(err, pool.ErrInvalid) || len(result.Plan.Steps) == 0 {
		t.Errorf("with invalid inputs, got %v and %v", result.Plan.Steps, err)
	}
}

func TestAPreviewsFailuresAreNotRemembered(t *testing.T) {
	for _, call := range []string{getScaleSets, getInstances, getSizes, getQuota} {
		env := newSettledEnv(t)
		env.restart()
		env.respondAlways(call, response{status: 429, header: http.Header{"Retry-After": {"100"}}})
		if result, err := env.runPreview(); err == nil && len(result.Tolerated) == 0 {
			t.Errorf("the preview did not report the failure of %s", call)
		}
		env.respond = nil
		if result := env.mustReconcile(); env.countCalls(call) != 1 || len(result.Tolerated) > 0 {
			t.Errorf("after a failure of %s, got %q and %v", call, env.calls, result.Tolerated)
		}
	}
}

func TestAPreviewUsesWhatTheDriverRemembers(t *testing.T) {
	env := newSettledEnv(t)
	if result, _ := env.runPreview(); env.countCalls(getSizes) > 0 || result.Status.Size.IsZero() {
		t.Errorf("it did not use the known sizes: %q", env.calls)
	}
	env.respondAlways(getScaleSets, response{status: 429, header: http.Header{"Retry-After": {"100"}}})
	_, _ = env.Reconcile()
	if _, err := env.runPreview(); requireAzureError(t, err).RetryAfter != 100*time.Second || env.countCalls(getScaleSets) > 0 {
		t.Errorf("it did not wait for Retry-After: %q", env.calls)
	}
}

func TestAPreviewStaysOutOfSharedLists(t *testing.T) {
	group := newSettledGroup(t, 2)
	group.mustReconcileAs(0)
	group.selectPool(1)
	if _, _ = group.runPreview(); group.countCalls(getScaleSets) != 1 {
		t.Errorf("the preview made no list of its own: %q", group.calls)
	}
	group.expectListCount("after its preview", 1, 0)
}

func TestAPreviewStaysOutOfTheReserve(t *testing.T) {
	env := newSettledEnv(t)
	env.setRemainingLimits(subscriptionLists + ";1")
	_, _ = env.runPreview()
	env.respond = nil
	env.mustReconcile()

	env.setRemainingLimits(subscriptionLists + ";1")
	if _, err := env.Reconcile(); !env.IsPostponed() {
		t.Fatalf("the reconcile was not postponed: %v", err)
	}
	if result, err := env.runPreview(); err != nil || result.Status == nil {
		t.Errorf("the preview was postponed: %v", err)
	}
}
