package driver_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

func TestAPoolsWholeLife(t *testing.T) {
	env := newTestEnv(t)
	first := env.mustReconcile()
	if env.countCalls("PUT virtualMachineScaleSets") != 1 || first.StepsDone != len(first.Plan.Steps) || first.RequeueAfter != 30*time.Second ||
		first.Status.ProviderIDList == nil || slices.Index(env.calls, "Publish") > slices.Index(env.calls, "SaveState") {
		t.Fatalf("the first reconcile made %q and gave %+v", env.calls, first)
	}

	env.mustSettle()
	settled := env.mustReconcile()
	if want := []string{getScaleSets, getSettings, getInstances, getNICs, "Nodes", "Publish"}; !slices.Equal(env.calls, want) {
		t.Errorf("a settled reconcile made %q", env.calls)
	}
	if ids := settled.Status.ProviderIDList; len(ids) != 3 || !slices.Equal(ids, env.listProviderIDs()) || settled.RequeueAfter != 3*time.Minute ||
		settled.Status.Outputs.Instances[0].Addresses[0].Type != pool.AddressInternalIP || settled.Tolerated != nil {
		t.Errorf("a settled reconcile gave %+v with %+v", settled, settled.Status)
	}

	env.Request.Deleting = true
	if env.mustReconcile().Gone {
		t.Error("the pool is gone while its scale set is being deleted")
	}
	if last := env.mustSettle(); !last.Gone || env.Cloud.ScaleSets() != nil || env.Cloud.AutoscaleSettings() != nil {
		t.Errorf("got %+v, and Azure has %v and %v", last, env.Cloud.ScaleSets(), env.Cloud.AutoscaleSettings())
	}
}

func TestAnUnfinishedDrainIsNoError(t *testing.T) {
	env := newSettledEnv(t)
	env.disablePacing()
	old := env.listProviderIDs()
	env.SetVersion("v1.32.0")
	env.Cluster.DrainsBlocked = true
	result, err := env.reconcileUntil(func(driver.Result, error) bool { return env.countCalls("Drain") > 0 })
	if err != nil || !slices.Equal(slices.Sorted(slices.Values(result.Draining)), old) || result.RequeueAfter != 15*time.Second ||
		result.Plan.Steps[result.StepsDone].Kind != pool.Drain {
		t.Fatalf("got %+v and %v", result, err)
	}
	want := driver.DrainRequest{Cause: pool.CauseRoll}
	for _, i := range env.Cloud.Instances() {
		if slices.Contains(old, i.ProviderID) {
			want.ProviderIDs, want.NodeNames = append(want.ProviderIDs, i.ProviderID), append(want.NodeNames, i.NodeName)
		}
	}
	if diff := cmp.Diff(want, env.lastDrain); diff != "" {
		t.Error(diff)
	}
	if env.reconcileTimes(10); len(env.Cloud.Instances()) != 6 {
		t.Fatalf("instances went undrained: %+v", env.Cloud.Instances())
	}

	env.failingMethod, env.Cluster.DrainsBlocked = "Drain", false
	if result, err := env.Reconcile(); !errors.Is(err, errInjected) || result.Draining != nil || env.countCalls("Drain") != 1 || env.countCalls("DELETE virtualMachineScaleSets") != 0 {
		t.Errorf("a broken drain gave %+v and %v after %q", result, err, env.calls)
	}
	env.failingMethod = ""
	if ids := env.mustSettle().Status.ProviderIDList; len(ids) != 3 || slices.Contains(ids, old[0]) {
		t.Errorf("the roll ended with %q", ids)
	}
}

func TestUnreadableNodesHoldARollAndNothingElse(t *testing.T) {
	env := newSettledEnv(t)
	env.SetVersion("v1.32.0")
	env.failingMethod = "Nodes"
	env.reconcileTimes(10)
	env.setToken("second")
	result := env.reconcileTimes(3)
	instances := env.Cloud.Instances()
	if len(instances) != 6 || len(result.Tolerated) != 1 || !errors.Is(result.Tolerated[0], errInjected) {
		t.Fatalf("got %d instances and %+v", len(instances), result)
	}
	if !env.Cloud.WouldBootWith(*result.Status.Outputs.ScaleSetName, "token: second") {
		t.Error("the token did not flow")
	}

	env.Request.NoReadiness = true
	if result := env.mustSettle(); len(result.Status.ProviderIDList) != 3 || env.countCalls("Nodes") > 0 {
		t.Errorf("with no readiness, got %q after %q", result.Status.ProviderIDList, env.calls)
	}
}

func TestUnreadableNodesKeepTheirRemovalRequests(t *testing.T) {
	env := newSettledEnv(t)
	requested := env.listProviderIDs()[1]
	env.failingMethod, env.findNode(requested).Remove = "Nodes", true
	result, _ := env.reconcileUntil(func(driver.Result, error) bool { return env.countCalls("POST delete") > 0 })
	if env.lastDrain.Cause != pool.CauseRequest || !slices.Equal(env.lastDrain.ProviderIDs, []string{requested}) || result.Status.Counts.Serving != 0 {
		t.Errorf("it drained %+v, with %+v", env.lastDrain, result.Status.Counts)
	}
	for _, i := range env.Cloud.Instances() {
		if i.Deleting != (i.ProviderID == requested) {
			t.Errorf("got %+v", i)
		}
	}
}

func TestMisspeltVariablesStopNeitherTheTokenNorTheCounts(t *testing.T) {
	env := newTestEnv(t)
	variables := fixture.Encode(t, env.Request.Inputs.Variables)
	env.Request.Inputs.Variables, env.Request.VariablesJSON = pool.Variables{}, variables
	if settled := env.mustSettle(); settled.Status.Counts != settled.Plan.Counts || settled.Status.Size.Name() != "Standard_D4s_v5" {
		t.Errorf("got %+v with %+v", settled, settled.Status)
	}

	const secret = "s3cr3t-of-the-client"
	env.Request.VariablesJSON = bytes.Replace(variables, []byte("{"), []byte(`{"vm_sise":"`+secret+`",`), 1)
	guard.Hidden(t, env.Request, secret, "%v", "%+v", "%#v", "%s")
	env.setToken("second")
	env.findNode(env.listProviderIDs()[0]).Remove = true
	fixture.Check(t, env.Cloud.MakeUnready(env.listProviderIDs()[1]))
	result, err := env.Reconcile()
	fixture.WantError(t, "a misspelt name", err, "vm_sise")
	if !env.Cloud.WouldBootWith(env.Cloud.ScaleSets()[0].Name, "token: second") {
		t.Error("the token did not flow")
	}
	if s := result.Status; s.Replicas != 3 || s.Counts != (pool.Counts{Instances: 3, Serving: 1, UpToDate: 3, Leaving: 1}) || !s.Size.IsZero() {
		t.Errorf("got %+v", s)
	}

	env.Request.Deleting, env.Request.VariablesJSON = true, []byte("{")
	if result := env.mustSettle(); !result.Gone || len(result.Tolerated) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestStatusesWorkWithGoCmp(t *testing.T) {
	env := newSettledEnv(t)
	before := env.mustReconcile().Status
	env.restart() // The sizes are listed anew.
	if diff := cmp.Diff(before, env.mustReconcile().Status); diff != "" {
		t.Error(diff)
	}
	env.Request.Inputs.Variables.VMSize = "Standard_E4s_v5"
	if cmp.Equal(before.Size, env.mustReconcile().Status.Size) {
		t.Error("two sizes are equal")
	}
}

func TestAFailureOfKubernetesStopsTheSteps(t *testing.T) {
	for _, method := range []string{"Publish", "SaveState"} {
		env := newTestEnv(t)
		env.failingMethod = method
		result, err := env.Reconcile()
		if !errors.Is(err, errInjected) || env.calls[len(env.calls)-1] != method || result.Status == nil ||
			(len(result.Plan.Steps) == 0) != (method == "Publish") || result.StepsDone != 0 {
			t.Errorf("%s: got %+v and %v after %q", method, result, err, env.calls)
		}
	}

	env := newSettledEnv(t)
	env.Request.Deleting = true
	env.mustSettle()
	env.failingMethod = "Publish"
	if result, err := env.Reconcile(); result.Gone || !errors.Is(err, errInjected) {
		t.Errorf("got %+v and %v", result, err)
	}
}

func TestRefusedInputsStillGetTheirToken(t *testing.T) {
	env := newSettledEnv(t)
	env.Request.Inputs.Variables.VMSize = "huge"
	env.setToken("second")
	result, err := env.Reconcile()
	if !errors.Is(err, pool.ErrInvalid) || len(result.Status.ProviderIDList) != 3 || !env.Cloud.WouldBootWith(env.Cloud.ScaleSets()[0].Name, "token: second") {
		t.Fatalf("got %+v and %v", result, err)
	}
	result, err = env.reconcileUntil(func(r driver.Result, _ error) bool { return r.RequeueAfter == 3*time.Minute })
	if !errors.Is(err, pool.ErrInvalid) || result.Plan.Settled {
		t.Errorf("with nothing left to do, got %+v and %v", result, err)
	}

	env.setToken("third")
	env.respondAlways("PATCH virtualMachineScaleSets", newErrorResponse(http.StatusConflict, "Conflict"))
	if _, err := env.Reconcile(); !errors.Is(err, pool.ErrInvalid) || requireAzureError(t, err).Code != "Conflict" {
		t.Errorf("want both errors, got %v", err)
	}
}

func TestAParseErrorHidesNoMemberAndStopsNoDeletion(t *testing.T) {
	env := newTestEnv(t)
	env.Request = driver.Request{TFVars: azuretest.TFVars("workers")}
	env.mustSettle()
	env.Request.TFVars = bytes.Replace(env.Request.TFVars, []byte(`"replicas"`), []byte(`"replicsa"`), 1)
	result, err := env.Reconcile()
	fixture.WantError(t, "a misspelt name", err, "replicsa")
	if len(pool.Faults(err)) != 1 || len(result.Status.ProviderIDList) != 3 || env.countCalls("Publish") != 1 || result.Plan.Settled || result.Status.Size.Node().CPU != "" {
		t.Errorf("got %+v and %v", result, err)
	}

	env.Request.Deleting = true
	if result := env.mustSettle(); !result.Gone || len(result.Tolerated) != 1 || env.Cloud.ScaleSets() != nil {
		t.Errorf("got %+v", result)
	}
}

func TestAPoolThatCannotBeLocated(t *testing.T) {
	saved := newSettledEnv(t).Cluster.State
	noExports := azuretest.Inputs("workers")
	noExports.ClusterOutputs = nil
	for why, c := range map[string]struct {
		req  driver.Request
		want error
	}{
		"it waits for its exports":        {driver.Request{Inputs: noExports, NeverPublished: true}, pool.ErrMissing},
		"it never existed":                {driver.Request{Inputs: noExports, Deleting: true, NeverPublished: true}, nil},
		"its inputs never parsed":         {driver.Request{TFVars: []byte("{"), Deleting: true, NeverPublished: true}, nil},
		"its state may have been lost":    {driver.Request{Inputs: noExports, Deleting: true}, pool.ErrMissing},
		"it has a state, and has no tags": {driver.Request{TFVars: []byte("{"), State: saved, Deleting: true, NeverPublished: true}, pool.ErrInvalid},
	} {
		env := newTestEnv(t)
		env.Request, env.Cluster.State = c.req, c.req.State
		if result, err := env.Reconcile(); !errors.Is(err, c.want) || result.Gone != (c.want == nil) || result.Status != nil || env.calls != nil {
			t.Errorf("%s: got %+v and %v after %q", why, result, err, env.calls)
		}
	}

	// A create can succeed before anything of it is published.
	env := newSettledEnv(t)
	env.Request = driver.Request{Inputs: noExports, Deleting: true, NeverPublished: true}
	if env.mustReconcile().Gone || !env.mustSettle().Gone || env.Cloud.ScaleSets() != nil {
		t.Error("the state did not locate the pool")
	}
}

func TestAConflictIsPublishedAndNotPlanned(t *testing.T) {
	env := newSettledEnv(t)
	env.Cluster.State, env.Request.Inputs.Tags["captf.io/namespace"] = pool.State{}, "other"
	if _, err := env.Reconcile(); !errors.Is(err, pool.ErrConflict) || env.calls[len(env.calls)-1] != "Publish" {
		t.Errorf("got %v after %q", err, env.calls)
	}
}

func TestOneShortListTakesNoProviderIDAway(t *testing.T) {
	for list, expected := range map[string]struct {
		observedCount int
		requeueAfter  time.Duration
	}{getInstances: {0, 30 * time.Second}, getScaleSets: {3, 3 * time.Minute}} {
		env := newSettledEnv(t)
		env.returnEmptyList(list)
		result := env.mustReconcile()
		if len(result.Status.Outputs.Instances) != expected.observedCount || result.RequeueAfter != expected.requeueAfter ||
			!slices.Equal(result.Status.ProviderIDList, env.listProviderIDs()) || result.Status.Replicas != 3 {
			t.Errorf("%s: got %+v with %+v", list, result, result.Status)
		}
	}
}

func TestRepairGoesByTheGivenClock(t *testing.T) {
	env := newTestEnv(t)
	minutes := 10
	env.Request.Inputs.Variables.RepairAfterMinutes = &minutes
	env.mustSettle()
	failed, start := env.listProviderIDs()[0], env.Now()
	fixture.Check(t, env.Cloud.Fail(failed))
	_, err := env.reconcileUntil(func(_ driver.Result, err error) bool { return err != nil || env.countCalls("POST delete") > 0 })
	if took := env.Now().Sub(start); err != nil || took < 10*time.Minute || took > 15*time.Minute {
		t.Errorf("the repair came after %v, with %v", took, err)
	}
}

func TestAnEndedContextStopsAtOnce(t *testing.T) {
	for _, last := range []string{"", getSizes, getScaleSets, getInstances, getNICs, "PATCH virtualMachineScaleSets"} {
		env := newSettledEnv(t)
		env.restart()
		env.setToken("second")
		ctx, cancel := context.WithCancel(t.Context())
		env.BeforeReconcile = func() { env.calls = []string{""} }
		env.respond = func(call string, _ *http.Request) (*http.Response, error) {
			if call == last {
				cancel()
			}
			return nil, nil
		}
		if last == "" {
			cancel()
		}
		if _, err := env.ReconcileContext(ctx); !errors.Is(err, context.Canceled) || env.calls[len(env.calls)-1] != last {
			t.Errorf("cancelled in %q: got %v after %q", last, err, env.calls)
		}
		cancel()
	}
}

func TestPoolsShareOneDriver(t *testing.T) {
	azure := azuretest.New()
	d, err := driver.New(azure.Credential(), &driver.Options{Client: azure.ClientOptions(), Now: azure.Now})
	fixture.Check(t, err)
	var pools sync.WaitGroup
	for n := range 8 {
		pools.Go(func() {
			req := driver.Request{Inputs: azuretest.Inputs(fmt.Sprint("pool-", n)), NoReadiness: true}
			req.Inputs.Replicas = &n
			cluster := azuretest.NewCluster(azure)
			for range 50 {
				result, err := d.Reconcile(t.Context(), req, cluster)
				if err != nil || result.Status.Size.Node().CPU != "4" {
					t.Errorf("pool %d: got %+v and %v", n, result, err)
					return
				}
				if result.Plan.Settled && len(result.Status.ProviderIDList) == n {
					return
				}
				req.State = result.State
				azure.Advance(result.RequeueAfter)
			}
			t.Errorf("pool %d never settled", n)
		})
	}
	if pools.Wait(); len(azure.Instances()) != 28 {
		t.Errorf("the pools have %d instances", len(azure.Instances()))
	}
}

func TestMisuseIsAnError(t *testing.T) {
	env := newTestEnv(t)
	_, err := driver.New(nil, nil)
	fixture.WantError(t, "no credential", err, "credential")
	_, err = driver.New(env.Cloud.Credential(), nil)
	fixture.WantError(t, "no options", err)
	for endpoint, want := range map[string]string{"": "Resource Manager", "management.invalid": "not a URL", "https://%": "not a URL"} {
		options := &arm.ClientOptions{}
		options.Cloud.Services = map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: endpoint, Audience: "a"}}
		_, err = driver.New(env.Cloud.Credential(), &driver.Options{Client: options})
		fixture.WantError(t, endpoint, err, want)
	}
	_, err = env.Loop.Reconcile(t.Context(), driver.Request{TFVars: azuretest.TFVars("workers"), VariablesJSON: []byte("{}")}, env.Cluster)
	fixture.WantError(t, "variables twice", err, "both TFVars and VariablesJSON")
	_, err = env.Loop.Reconcile(t.Context(), env.Request, nil)
	fixture.WantError(t, "no Kubernetes", err, "Kubernetes is nil")
	_, err = new(driver.Driver).Reconcile(t.Context(), env.Request, env.Cluster)
	fixture.WantError(t, "a zero Driver", err, "New")
}
