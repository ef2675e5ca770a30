package azuretest_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// newCluster returns a Cluster, and a Cloud with an empty scale set that a test sizes with the returned function.
func newCluster(t *testing.T) (*azuretest.Cloud, *azuretest.Cluster, func(capacity int) (providerIDs []string)) {
	env := testenv.New(testenv.Options{})
	env.SetReplicas(0)
	env.Request.Inputs.Variables.DirectScaling = true
	fixture.Check(t, env.ReconcileUntilSettled(time.Hour))
	return env.Cloud, azuretest.NewCluster(env.Cloud), func(capacity int) (providerIDs []string) {
		fixture.Check(t, env.Cloud.Resize(env.Cloud.ScaleSets()[0].Name, capacity))
		env.Cloud.Advance(time.Minute)
		for _, instance := range env.Cloud.Instances() {
			providerIDs = append(providerIDs, instance.ProviderID)
		}
		return providerIDs
	}
}

// listPoolNodes returns the result of Nodes without the control plane's Node.
func listPoolNodes(t *testing.T, cluster *azuretest.Cluster) []pool.Node {
	t.Helper()
	nodes, err := cluster.Nodes(t.Context())
	if fixture.Check(t, err); !nodes[0].Ready {
		t.Fatalf("the control plane's Node is %+v", nodes[0])
	}
	return nodes[1:]
}

func TestNodeJoinsAfterJoinDelayAndFollowsItsInstance(t *testing.T) {
	cloud, cluster, resize := newCluster(t)
	cluster.SetJoinDelay(time.Minute)
	providerID := resize(1)[0]
	joinAt := cloud.Now().Add(time.Minute)
	if nodes := listPoolNodes(t, cluster); len(nodes) > 0 {
		t.Fatalf("before the join delay, got %+v", nodes)
	}
	cloud.Advance(time.Hour)
	if got := listPoolNodes(t, cluster)[0]; got.ID != providerID || !got.Ready || !got.Since.Equal(joinAt) {
		t.Errorf("got %+v, want Ready since %v", got, joinAt)
	}
	fixture.Check(
		t,
		errors.Join(cloud.MakeUnready(providerID), cluster.SetCordoned(providerID, true), cluster.RequestRemoval(providerID)),
	)
	if got := listPoolNodes(t, cluster)[0]; got.Ready || !got.Unschedulable || !got.Remove ||
		!got.Since.Equal(cloud.Now()) {
		t.Errorf("got %+v, want NotReady since now, cordoned and with a request", got)
	}
	fixture.Check(t, cloud.Evict(providerID))
	if nodes := listPoolNodes(t, cluster); len(nodes) > 0 {
		t.Errorf("after the eviction, got %+v", nodes)
	}
	fixture.WantError(t, "a deleted instance", cluster.RequestRemoval(providerID), "no instance has")
}

func TestFailNodes(t *testing.T) {
	cloud, cluster, resize := newCluster(t)
	restore := cluster.FailNodes("1.31.4", 0)
	cluster.FailNodes("1.32.0", 0)
	if resize(1); cluster.NodeStates()[0].Registered {
		t.Error("a Node with a lifetime of 0 joined")
	}
	restore()
	cluster.FailNodes("", 2*time.Minute)
	for _, wantReady := range []bool{true, false} {
		if cloud.Advance(time.Minute); cluster.NodeStates()[0].Ready != wantReady {
			t.Errorf("at %v got %+v, want Ready=%t", cloud.Now(), cluster.NodeStates()[0], wantReady)
		}
	}
}

func TestDrainTakesTimeAndBlocks(t *testing.T) {
	cloud, cluster, resize := newCluster(t)
	providerIDs := resize(2)
	cluster.SetDrainDuration(time.Minute)
	restore := cluster.BlockDrain(providerIDs[1])
	expectDrained := func(want ...bool) {
		t.Helper()
		done, err := cluster.Drain(t.Context(), driver.DrainRequest{ProviderIDs: providerIDs})
		fixture.Check(t, err)
		for index, node := range cluster.NodeStates() {
			if !node.Cordoned || node.Drained != want[index] || node.HoldsPods == want[index] ||
				done == slices.Contains(want, false) {
				t.Errorf("got %+v and done=%t, want Drained=%t", node, done, want[index])
			}
		}
	}
	expectDrained(false, false)
	cloud.Advance(time.Minute)
	expectDrained(true, false)
	restore()
	expectDrained(true, true)
	fixture.Check(t, cluster.SetCordoned(providerIDs[1], false))
	if resize(0); !slices.Equal(cluster.Undrained(), providerIDs[1:]) {
		t.Errorf("Undrained is %q, want the uncordoned Node", cluster.Undrained())
	}
}

func TestPublishDeletesNodeThatLeavesTheList(t *testing.T) {
	_, cluster, resize := newCluster(t)
	providerIDs := resize(2)
	for _, published := range [][]string{nil, providerIDs, providerIDs[:1], providerIDs} {
		fixture.Check(t, cluster.Publish(t.Context(), driver.Status{ProviderIDList: published}))
	}
	nodes := listPoolNodes(t, cluster)
	if len(nodes) != 1 || nodes[0].ID != providerIDs[0] || !slices.Equal(cluster.Unpublished(), providerIDs[1:]) {
		t.Errorf("Nodes are %+v and Unpublished is %q, want the second Node deleted", nodes, cluster.Unpublished())
	}
}

func TestInstanceWithExpiredTokenNeverJoins(t *testing.T) {
	cloud, cluster, resize := newCluster(t)
	cluster.RotateTokens(5*time.Minute, 15*time.Minute)
	firstToken := cluster.JoinToken()
	resize(1)
	cloud.Advance(15 * time.Minute)
	resize(2)
	nodes := cluster.NodeStates()
	if !nodes[0].Ready || nodes[1].Registered || !nodes[1].TokenExpired || cluster.JoinToken() == firstToken {
		t.Errorf("got %+v with token %s, want only the second instance to find its token expired", nodes, firstToken)
	}
}

func TestFailedCallsHaveNoEffect(t *testing.T) {
	_, cluster, resize := newCluster(t)
	req, errInjected := driver.DrainRequest{ProviderIDs: resize(1)}, errors.New("injected")
	env := testenv.New(testenv.Options{})
	fixture.Check(t, env.ReconcileUntilSettled(time.Hour))
	state := env.Cluster.State

	reconnect, restoreSaves := cluster.Disconnect(), cluster.FailCalls(azuretest.SaveStateMethod, errInjected)
	_, nodesErr := cluster.Nodes(t.Context())
	_, drainErr := cluster.Drain(t.Context(), req)
	saveErr := cluster.SaveState(t.Context(), state)
	if nodesErr == nil || drainErr == nil || !errors.Is(saveErr, errInjected) || cluster.NodeStates()[0].Cordoned ||
		!cluster.State().IsZero() {
		t.Errorf("got the errors %v, %v and %v, with %+v", nodesErr, drainErr, saveErr, cluster.NodeStates())
	}
	reconnect()
	restoreSaves()
	fixture.Check(t, cluster.SaveState(t.Context(), state))
	if cluster.State() != state ||
		len(listPoolNodes(t, cluster)) != 1 {
		t.Error("the faults outlast their restore functions")
	}
	if cluster.SetState(pool.State{}); !cluster.State().IsZero() {
		t.Error("SetState did not clear the state")
	}
}
