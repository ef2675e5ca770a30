package listsync_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// Each test here is named for one rule of the gate.

type gateEnv struct {
	*testenv.Env
	t *testing.T
	// writeCount counts the requests other than GET, and instanceReadCount the reads of an instance by name.
	writeCount, instanceReadCount int
	// isNotFound, if set, selects the paths that return 404.
	isNotFound func(path string) bool
}

func newSettledEnv(t *testing.T, replicas int, edits ...func(*testenv.Env)) *gateEnv {
	t.Parallel()
	e := &gateEnv{Env: testenv.New(testenv.Options{}), t: t}
	e.SetReplicas(replicas)
	for _, edit := range edits {
		edit(e.Env)
	}
	e.Intercept = e.intercept
	e.reconcileUntilSettled()
	e.ReconcileFor(20 * time.Minute)
	e.writeCount = 0
	return e
}

func useDirectScaling(e *testenv.Env) { e.Request.Inputs.Variables.DirectScaling = true }
func giveNoNodes(e *testenv.Env)      { e.Request.NoReadiness = true }

func useAutoscaling(e *testenv.Env) {
	e.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: 20}
}

func (e *gateEnv) intercept(req *http.Request, next policy.Transporter) (*http.Response, error) {
	if req.Method != http.MethodGet {
		e.writeCount++
	} else if strings.Contains(req.URL.Path, "/virtualMachines/") {
		e.instanceReadCount++
	}
	if e.isNotFound == nil || !e.isNotFound(req.URL.Path) {
		return next.Do(req)
	}
	body := io.NopCloser(strings.NewReader(`{"error":{"code":"ResourceNotFound"}}`))
	return &http.Response{StatusCode: http.StatusNotFound, Header: http.Header{}, Body: body, Request: req}, nil
}

func (e *gateEnv) reconcileUntilSettled() {
	e.t.Helper()
	fixture.Check(e.t, e.ReconcileUntilSettled(3*time.Hour))
}

func (e *gateEnv) scaleSet() *azuresim.ScaleSet { return e.Azure.ScaleSets()[0] }

// lagListsTo makes lists show what was true at an earlier time, and lag by that much from now on.
func (e *gateEnv) lagListsTo(earlier time.Time, lists ...azuretest.List) {
	for _, list := range lists {
		e.Cloud.LagList(list, e.Now().Sub(earlier))
	}
}

func (e *gateEnv) assertWriteCount(want int) {
	e.t.Helper()
	if e.writeCount != want {
		e.t.Errorf("got %d writes, want %d: %s", e.writeCount, want, e.Describe())
	}
}

func (e *gateEnv) assertSettlesAt(want int) {
	e.t.Helper()
	e.ReconcileFor(20 * time.Minute)
	e.reconcileUntilSettled()
	undrained, unpublished := len(e.Cluster.ListUndrained()), len(e.Cluster.Unpublished)
	if got := e.Azure.InstanceCount(); got != want || undrained+unpublished > 0 {
		e.t.Errorf("got %d instances, %d undrained and %d unpublished, want %d instances", got, undrained, unpublished, want)
	}
}

func TestRegressedEtagIsReadByName(t *testing.T) {
	e := newSettledEnv(t, 3)
	beforeEdit := e.Now().Add(-time.Minute)
	e.Request.Inputs.Variables.VMSize = "Standard_D8s_v5"
	e.ReconcileFor(5 * time.Minute)
	e.lagListsTo(beforeEdit, azuretest.ScaleSetList)
	e.writeCount = 0
	e.ReconcileFor(10 * time.Minute)
	e.assertWriteCount(0)
}

func TestPredecessorInListIsReadByName(t *testing.T) {
	e := newSettledEnv(t, 3, useDirectScaling)
	for _, name := range []string{"a", "b", "c"} {
		e.Azure.AddTag(e.scaleSet(), name, "raises the etag")
	}
	e.Advance(time.Minute)
	beforeDelete := e.Now().Add(-azuresim.TickLength)
	e.Azure.Delete(e.scaleSet())
	e.Request.Inputs.Variables.VMSize = "Standard_D8s_v5"
	e.ReconcileFor(12 * time.Minute)
	e.lagListsTo(beforeDelete, azuretest.ScaleSetList)
	e.writeCount = 0
	_, _ = e.Reconcile() // The count of writes is the result.
	e.assertWriteCount(0)
}

func TestRecentWriteIsReadByName(t *testing.T) {
	e := newSettledEnv(t, 3)
	e.Cloud.LagList(azuretest.ScaleSetList, 5*time.Minute)
	e.Request.Inputs.BootstrapData = bootstrap.NewPayload([]byte("#cloud-config\nruncmd: [join]\n"))
	e.ReconcileFor(20 * time.Minute)
	e.assertWriteCount(1)
}

func TestWaitingPoolIsReadByName(t *testing.T) {
	e := newSettledEnv(t, 3, useDirectScaling)
	e.Cloud.SlowBoot(4 * time.Minute)
	e.Azure.Freeze(azuresim.ScaleSets)
	e.Azure.Freeze(azuresim.Instances)
	e.SetReplicas(5)
	e.ReconcileFor(150 * time.Second)
	e.assertWriteCount(1)
}

func TestCapacityThatDiffersFromInstancesIsReadByName(t *testing.T) {
	e := newSettledEnv(t, 3, useAutoscaling)
	e.Azure.Freeze(azuresim.ScaleSets)
	e.Azure.Resize(e.scaleSet(), 5)
	e.Advance(2 * time.Minute)
	result, err := e.Reconcile()
	if fixture.Check(t, err); *result.Status.Outputs.Replicas != 5 {
		t.Errorf("got replicas %d, want 5", *result.Status.Outputs.Replicas)
	}
}

func TestSettingIsReadByNameBeforeWrite(t *testing.T) {
	e := newSettledEnv(t, 3)
	e.Azure.Freeze(azuresim.Settings)
	e.Azure.AddSettingTag(e.Azure.Settings()[0], "cost-center", "1234")
	e.Request.Inputs.Variables.AdditionalTags = map[string]string{"team": "a"}
	e.ReconcileFor(5 * time.Minute)
	if tags := e.Azure.Settings()[0].Tags(); tags["cost-center"] != "1234" || tags["team"] != "a" {
		t.Errorf("got tags %v, want both cost-center and team", tags)
	}
}

func TestStraySettingIsReadByNameBeforeDelete(t *testing.T) {
	e := newSettledEnv(t, 3)
	e.SetVersion("v1.32.0")
	e.ReconcileFor(3 * time.Minute)
	e.Azure.Freeze(azuresim.Settings)
	e.reconcileUntilSettled()
	e.writeCount = 0
	e.ReconcileFor(10 * time.Minute)
	e.assertWriteCount(0)
}

func TestUnlistedForeignSettingIsReadByName(t *testing.T) {
	e := newSettledEnv(t, 3, useDirectScaling)
	profile := azuresim.Object{
		"name": "fixed", "rules": []any{}, "capacity": azuresim.Object{"minimum": "3", "maximum": "3", "default": "3"},
	}
	fixture.Check(t, e.Azure.PutSetting("foreign", azuresim.Object{"location": azuretest.Region, "properties": azuresim.Object{
		"enabled": true, "targetResourceUri": e.Azure.ScaleSetID(e.scaleSet().Name), "profiles": []any{profile},
	}}))
	e.ReconcileFor(5 * time.Minute)
	e.Azure.DeleteSetting(e.Azure.Setting("foreign"))
	e.SetReplicas(5)
	e.assertSettlesAt(5)
}

func TestPoolWithMaximumAgeIsReadByName(t *testing.T) {
	e := newSettledEnv(t, 4, useAutoscaling)
	e.Advance(3 * time.Hour)
	beforeScaleIn := e.Now().Add(-azuresim.TickLength)
	e.Azure.Resize(e.scaleSet(), 3)
	e.Advance(30 * time.Second)
	e.lagListsTo(beforeScaleIn, azuretest.ScaleSetList, azuretest.InstanceList)
	e.Request.NoReadiness, e.Request.Inputs.Variables.MaxNodeAgeHours = true, new(3)
	e.ReconcileFor(time.Hour)
	if got := e.Azure.InstanceCount(); got != 3 {
		t.Errorf("got %d instances, want 3", got)
	}
}

func TestDeleteThatIsNotListedClosesGate(t *testing.T) {
	e := newSettledEnv(t, 5, useDirectScaling)
	e.Azure.Delay = 4
	e.Azure.Freeze(azuresim.Instances)
	e.SetReplicas(3)
	e.ReconcileFor(time.Minute)
	if e.assertWriteCount(1); e.Result.Plan.Waiting.Code != pool.WaitList {
		t.Errorf("got the wait %v, want %s", e.Result.Plan.Waiting, pool.WaitList)
	}
}

func TestPolledDeleteBecomesTombstone(t *testing.T) {
	e := newSettledEnv(t, 5, useDirectScaling)
	e.Azure.Freeze(azuresim.Instances)
	e.SetReplicas(3)
	fixture.Check(t, e.ReconcileUntilSettled(10*time.Minute))
	if e.assertWriteCount(2); e.Azure.InstanceCount() != 3 || e.instanceReadCount > 0 {
		t.Errorf("got %d instances after %d reads by name, want 3 after none", e.Azure.InstanceCount(), e.instanceReadCount)
	}
}

func TestDeleteWithFailedPollIsReadByName(t *testing.T) {
	e := newSettledEnv(t, 5, useDirectScaling)
	e.Cloud.FailRead(azuretest.OperationRead)
	e.Azure.FailOperations = 1
	e.SetReplicas(3)
	e.assertSettlesAt(3)
}

func TestMissingScaleSetClosesGate(t *testing.T) {
	e := newSettledEnv(t, 3)
	oldName := e.scaleSet().Name
	e.Request.Inputs.Variables.RollMaxSurge = lifecycle.SurgeCount(1)
	e.SetVersion("v1.32.0")
	e.ReconcileFor(2 * time.Minute)
	e.isNotFound = func(path string) bool { return strings.Contains(path, "/"+oldName) }
	e.ReconcileFor(10 * time.Minute)
	if got := e.Azure.InstanceCount(); got != 4 || len(e.Cluster.Unpublished) > 0 {
		t.Errorf("got %d instances and %d unpublished, want 4 and none", got, len(e.Cluster.Unpublished))
	}
}

func TestShortListWithNoStateIsNotPublished(t *testing.T) {
	e := newSettledEnv(t, 3, giveNoNodes)
	e.Cluster.State = pool.State{}
	for range 3 {
		e.Azure.OmitOnce(azuresim.Instances, e.scaleSet().Name, "1")
	}
	e.assertSettlesAt(3)
}

func TestUnlistedInstanceStaysUntil404(t *testing.T) {
	e := newSettledEnv(t, 3)
	e.BeforeReconcile = func() { e.Azure.OmitOnce(azuresim.Instances, e.scaleSet().Name) }
	restore := e.Cloud.FailRead(azuretest.InstanceRead)
	e.ReconcileFor(30 * time.Minute)
	restore()
	e.ReconcileFor(30 * time.Minute)
	e.BeforeReconcile = nil
	e.assertSettlesAt(3)
}

func TestNotFoundAfterCreateDoesNotEndDestroy(t *testing.T) {
	e := newSettledEnv(t, 3)
	e.SetVersion("v1.32.0")
	e.Cloud.LagIndex(10 * time.Minute)
	e.Azure.Freeze(azuresim.ScaleSets)
	e.ReconcileFor(azuresim.TickLength)
	e.Request.Deleting = true
	if !e.ReconcileUntil(time.Hour, func() bool { return e.Result.Gone }) || len(e.Azure.ScaleSets()) > 0 {
		t.Errorf("got %d scale sets, want none once the pool is gone: %s", len(e.Azure.ScaleSets()), e.Describe())
	}
}

func TestReadyNodesOutweigh404WithNoState(t *testing.T) {
	e := newSettledEnv(t, 3)
	name := e.scaleSet().Name
	e.Cluster.State, e.isNotFound = pool.State{}, func(path string) bool { return strings.Contains(path, "/"+name) }
	e.ReconcileFor(5 * time.Minute)
	e.isNotFound = nil
	e.assertSettlesAt(3)
}

func TestRolloutOfAnotherRollIsDiscarded(t *testing.T) {
	e := newSettledEnv(t, 4, useAutoscaling)
	startRoll := func(version string) {
		e.SetVersion(version)
		e.ReconcileFor(3 * time.Minute)
	}
	startRoll("v1.32.0")
	backup := e.Cluster.State
	e.reconcileUntilSettled()
	e.Azure.Resize(e.scaleSet(), 8)
	e.ReconcileFor(10 * time.Minute)
	startRoll("v1.33.0")
	e.Cluster.State = backup
	e.assertSettlesAt(8)
}

func TestShortageWithoutNodesOutlastsListLag(t *testing.T) {
	e := newSettledEnv(t, 3, useDirectScaling, giveNoNodes)
	e.Cloud.LagList(azuretest.InstanceList, 10*time.Minute)
	e.SetReplicas(5)
	e.ReconcileFor(time.Minute)
	e.SetReplicas(3)
	e.assertSettlesAt(3)
}

func TestSteadyPoolReadsNothingByName(t *testing.T) {
	e := newSettledEnv(t, 3)
	record := e.Azure.Record()
	e.ReconcileFor(time.Hour)
	if len(record.Reads) > 0 {
		t.Errorf("got %d reads by name, want none", len(record.Reads))
	}
}
