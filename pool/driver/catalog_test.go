package driver_test

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

func TestCapacityIsThatOfThePoolsSize(t *testing.T) {
	env := newSettledEnv(t)
	byDefault := env.mustReconcile().Status.Size.Node()
	if byDefault.CPU == "" {
		t.Error("the default size has no capacity")
	}
	for size, want := range map[string]vmsize.Node{
		env.Cloud.ScaleSets()[0].Size: byDefault,
		"Standard_E4s_v5":             {CPU: "4", Memory: "32Gi", Architecture: "amd64"},
		"standard_d4ps_v5":            {CPU: "4", Memory: "16Gi", Architecture: "arm64"},
		"Standard_Unlisted":           {},
	} {
		env.Request.Inputs.Variables.VMSize = size
		if result, _ := env.Reconcile(); result.Status.Size.Node() != want {
			t.Errorf("%s: got %+v", size, result.Status.Size.Node())
		}
	}
}

func TestSizesReachThePlan(t *testing.T) {
	env := newTestEnv(t)
	env.Request.Inputs.Variables.VMSize = "Standard_Unlisted"
	if warnings := env.mustReconcile().Plan.Warnings; len(warnings) != 1 || warnings[0].Code != pool.WarnSizeUnavailable {
		t.Errorf("got %v", warnings)
	}
}

func TestAShortQuotaReachesThePlan(t *testing.T) {
	for limit, want := range map[int]bool{5: true, 6: false} {
		env := newSettledEnv(t)
		env.Cloud.LimitInstances(limit)
		env.Advance(2 * time.Minute) // The quota that the driver has is then old.
		env.SetVersion("v1.31.5")
		warnings := env.mustReconcile().Plan.Warnings
		if slices.ContainsFunc(warnings, func(n pool.Notice) bool { return n.Code == pool.WarnQuotaShort }) != want {
			t.Errorf("a roll of 3 with room for %d: got %v", limit, warnings)
		}
	}
}

// expectCatalogCalls lets time pass, and checks how often the next reconcile lists sizes and quota.
func (env *testEnv) expectCatalogCalls(after time.Duration, sizes, quota int) driver.Result {
	env.Helper()
	env.Advance(after)
	result, _ := env.Reconcile()
	if env.countCalls(getSizes) != sizes || env.countCalls(getQuota) != quota {
		env.Errorf("after %v it made %q", after, env.calls)
	}
	return result
}

func TestSizesAndQuotaAreSharedAndRenewed(t *testing.T) {
	env := newTestEnv(t)
	env.expectCatalogCalls(0, 1, 1)
	env.Request.Inputs, env.Cluster = azuretest.Inputs("another"), env.addCluster("another")
	env.expectCatalogCalls(time.Minute, 0, 0)
	env.expectCatalogCalls(time.Minute, 0, 1)
	env.expectCatalogCalls(6*time.Hour, 1, 1)

	for _, change := range [][2]string{{azuretest.Region, "northeurope"}, {azuretest.SubscriptionID, "00000000-0000-4000-8000-000000000009"}} {
		env.Cluster = env.addCluster("far")
		env.Request = driver.Request{TFVars: bytes.ReplaceAll(azuretest.TFVars("far"), []byte(change[0]), []byte(change[1]))}
		if result := env.expectCatalogCalls(0, 1, 1); result.Status.Size.Node().CPU != "" {
			t.Errorf("%s got another place's sizes", change[1])
		}
	}
	newTestEnv(t, func(o *driver.Options) { o.NoSizes = true }).expectCatalogCalls(0, 0, 0)
}

func TestAFailedSizeListStopsNothingAndRests(t *testing.T) {
	env := newTestEnv(t)
	env.respondAlways(getSizes, newErrorResponse(403, "AuthorizationFailed"))
	if result := env.expectCatalogCalls(0, 1, 1); len(result.Tolerated) != 1 || env.countCalls(create) != 1 || result.Status.Size.Node().CPU != "" {
		t.Errorf("got %+v after %q", result, env.calls)
	}
	env.expectCatalogCalls(4*time.Minute, 0, 1)
	env.respond = nil
	env.expectCatalogCalls(time.Minute, 1, 0)

	env.respondAlways(getSizes, response{status: 200, body: `{"value":[`})
	if result := env.expectCatalogCalls(7*time.Hour, 1, 1); len(result.Tolerated) != 1 || result.Status.Size.Node().CPU != "4" {
		t.Errorf("the old sizes were not kept: %+v", result)
	}
}

func TestASizeListThatHangsLeavesTimeForThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		env := newTestEnv(t)
		env.respond = func(call string, req *http.Request) (*http.Response, error) {
			if call == getSizes {
				<-req.Context().Done()
			}
			return nil, nil
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		result, err := env.ReconcileContext(ctx)
		if fixture.Check(t, err); env.countCalls(create) != 1 || len(result.Tolerated) == 0 {
			t.Errorf("got %+v after %q", result, env.calls)
		}
	})
}
