package azuretest

import (
	"context"
	"time"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// Cluster is the Kubernetes side of one pool in a [Cloud]. It implements [driver.Kubernetes], and is safe for
// concurrent use. Get one from [NewCluster] for each pool.
//
// An instance's Node registers once the instance has booted, and is Ready while [Instance.Works] is true.
// One control plane Node is always Ready. By default a drain finishes in its first call, and no token expires.
type Cluster struct {
	cloud  *Cloud
	sim    *clustersim.Cluster
	faults []*clusterFault
}

// NewCluster returns a cluster with an empty state store, whose Nodes follow the instances of cloud.
func NewCluster(cloud *Cloud) *Cluster {
	cloud.mu.Lock()
	defer cloud.mu.Unlock()
	c := &Cluster{cloud: cloud, sim: cloud.newClusterSimulator(cloud.sim)}
	c.sim.NotReadyWhileDeleting, c.sim.DeletesNodesImmediately = true, true
	c.sim.BeforeCall, c.sim.IsDown, c.sim.CheckDrain = c.findCallError, c.isNodeFailed, c.canFinishDrain
	return c
}

// lock locks the Cloud and syncs the Nodes with it.
func (c *Cluster) lock() (unlock func()) {
	c.cloud.mu.Lock()
	c.sim.Sync()
	return c.cloud.mu.Unlock
}

// Nodes implements [driver.Kubernetes].
func (c *Cluster) Nodes(ctx context.Context) ([]pool.Node, error) {
	defer c.lock()()
	return c.sim.Nodes(ctx)
}

// Publish implements [driver.Kubernetes]. As Cluster API does, it deletes each Node whose provider ID was
// published and no longer is. That Node does not register again.
func (c *Cluster) Publish(ctx context.Context, status driver.Status) error {
	defer c.lock()()
	return c.sim.Publish(ctx, status)
}

// SaveState implements [driver.Kubernetes].
func (c *Cluster) SaveState(ctx context.Context, state pool.State) error {
	defer c.lock()()
	return c.sim.SaveState(ctx, state)
}

// Drain implements [driver.Kubernetes]. It cordons each Node, and empties those that are not blocked and have
// been cordoned for the time of [Cluster.SetDrainDuration].
func (c *Cluster) Drain(ctx context.Context, req driver.DrainRequest) (done bool, err error) {
	defer c.lock()()
	return c.sim.Drain(ctx, req)
}

// State returns the stored state, for [driver.Request.State].
func (c *Cluster) State() pool.State {
	defer c.lock()()
	return c.sim.State
}

// SetState overwrites the stored state. The zero value simulates a lost state, and an earlier result of
// [Cluster.State] a restore from a backup.
func (c *Cluster) SetState(state pool.State) {
	defer c.lock()()
	c.sim.State = state
}

// Status returns the argument of the last successful [Cluster.Publish].
func (c *Cluster) Status() driver.Status {
	defer c.lock()()
	return c.sim.Status
}

// SetJoinDelay sets the time from the end of an instance's boot to the registration of its Node.
func (c *Cluster) SetJoinDelay(d time.Duration) {
	defer c.lock()()
	c.sim.JoinDelay = d
}

// SetDrainDuration sets the time from a Node's cordon until [Cluster.Drain] finds it empty.
func (c *Cluster) SetDrainDuration(d time.Duration) {
	defer c.lock()()
	c.sim.DrainDuration = d
}

// RotateTokens issues a join token now and at every interval. Each expires after ttl, and an instance that tries
// to join with an expired token never gets a Node. Bootstrap data with none of these tokens expires ttl from now.
// An interval of 0 or less stops both the rotation and the expiry.
//
// Before each reconcile, put [Cluster.BootstrapData] in the inputs, or [Cluster.JoinToken] in your own payload.
func (c *Cluster) RotateTokens(interval, ttl time.Duration) {
	defer c.lock()()
	c.sim.Tokens.TTL = ttl
	c.sim.Tokens.Rotate()
	c.sim.Tokens.SetInterval(interval)
}

// JoinToken returns the current join token, in kubeadm's format.
func (c *Cluster) JoinToken() string {
	defer c.lock()()
	return c.sim.Tokens.FormatToken(c.sim.Tokens.Current())
}

// BootstrapData returns a cloud-config payload with [Cluster.JoinToken], for [pool.Inputs.BootstrapData].
func (c *Cluster) BootstrapData() bootstrap.Payload {
	defer c.lock()()
	return c.sim.Tokens.Payload()
}
