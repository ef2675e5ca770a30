package driver_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// detailsEnv is a pool whose Nodes a test can edit, and whose drains never finish.
type detailsEnv struct {
	cloud    *azuretest.Cloud
	request  driver.Request
	editNode func(*pool.Node)
}

func (e *detailsEnv) Nodes(context.Context) (nodes []pool.Node, _ error) {
	for index, instance := range e.cloud.Instances() {
		nodes = append(nodes, pool.Node{ID: instance.ProviderID, Ready: instance.Works})
		if index == 0 && e.editNode != nil {
			e.editNode(&nodes[0])
		}
	}
	return nodes, nil
}

func (*detailsEnv) Publish(context.Context, driver.Status) error             { return nil }
func (*detailsEnv) Drain(context.Context, driver.DrainRequest) (bool, error) { return false, nil }

func (e *detailsEnv) SaveState(_ context.Context, state pool.State) error {
	e.request.State = state
	return nil
}

func newDetailsEnv(t *testing.T) *detailsEnv {
	e := &detailsEnv{cloud: azuretest.New(), request: driver.Request{Inputs: azuretest.Inputs("workers")}}
	if result, err := e.reconcileFor(t, 20*time.Minute); err != nil || !result.Plan.Settled {
		t.Fatalf("the pool is not settled: %v", err)
	}
	return e
}

// reconcileFor returns the result of the last reconcile.
func (e *detailsEnv) reconcileFor(t *testing.T, duration time.Duration) (result driver.Result, err error) {
	d, err := driver.New(e.cloud.Credential(), &driver.Options{Client: e.cloud.ClientOptions(), Now: e.cloud.Now})
	if err != nil {
		t.Fatal(err)
	}
	for range duration / (30 * time.Second) {
		e.cloud.Advance(30 * time.Second)
		result, err = d.Reconcile(t.Context(), e.request, e)
	}
	return result, err
}

func TestInstancesNotJoinedOmitsCordonedAndRequestedNodes(t *testing.T) {
	for name, c := range map[string]struct {
		editNode func(*pool.Node)
		want     bool
	}{
		"uninitialized":      {func(n *pool.Node) { n.Unschedulable = true }, true},
		"cordoned":           {func(n *pool.Node) { n.Cordoned = true }, false},
		"cordoned, NotReady": {func(n *pool.Node) { n.Cordoned, n.Ready = true, false }, true},
		"requested":          {func(n *pool.Node) { n.Unschedulable, n.Remove = true, true }, false},
	} {
		e := newDetailsEnv(t)
		e.editNode = c.editNode
		result, err := e.reconcileFor(t, 30*time.Second)
		got := slices.ContainsFunc(result.Plan.Warnings, func(n pool.Notice) bool { return n.Code == pool.WarnInstancesNotJoined })
		if err != nil || got != c.want || result.Status.Counts.Serving != 2 {
			t.Errorf("%s: got warning %t, %+v and %v, want warning %t and 2 serving", name, got, result.Status.Counts, err, c.want)
		}
	}
}

func TestInstancesReportTheirOwnPriorityAndFailureCode(t *testing.T) {
	e := newDetailsEnv(t)
	failed := e.cloud.Instances()[0]
	e.request.Inputs.Variables.Spot = true
	if _, err := e.reconcileFor(t, 5*time.Minute); err != nil {
		t.Fatal(err)
	}
	errFail := e.cloud.Fail(failed.ProviderID)
	result, err := e.reconcileFor(t, 30*time.Second)
	if err := errors.Join(errFail, err); err != nil || len(result.Status.Outputs.Instances) != 6 {
		t.Fatalf("got %+v and %v, want 6 instances", result.Status, err)
	}
	for _, instance := range result.Status.Outputs.Instances {
		if instance.Spot != (instance.ScaleSet != failed.ScaleSet) ||
			(instance.FailureCode == "AllocationFailed") != (instance.ProviderID == failed.ProviderID) {
			t.Errorf("%s: got Spot %t and FailureCode %q", instance.NodeName, instance.Spot, instance.FailureCode)
		}
	}
}

func TestAnInvalidLabelDoesNotStopTokens(t *testing.T) {
	e := newDetailsEnv(t)
	e.request.Inputs.NodeLabels = map[string]string{"team": "data science", "role": "worker"}
	e.request.Inputs.BootstrapData = bootstrap.NewPayload([]byte("#cloud-config\nruncmd: [second-token]\n"))
	if _, err := e.reconcileFor(t, 2*time.Minute); !errors.Is(err, pool.ErrInvalid) {
		t.Errorf("got %v, want ErrInvalid", err)
	}
	for text, want := range map[string]bool{"second-token": true, "role=worker": true, "data science": false} {
		if got := e.cloud.WouldBootWith(e.cloud.ScaleSets()[0].Name, text); got != want {
			t.Errorf("the custom data contains %q: got %t, want %t", text, got, want)
		}
	}
}
