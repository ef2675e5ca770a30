package azuretest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

// Method is a method of driver.Kubernetes.
type Method string

// The methods that [Cluster.FailCalls] can fail.
const (
	NodesMethod     Method = "Nodes"
	PublishMethod   Method = "Publish"
	SaveStateMethod Method = "SaveState"
	DrainMethod     Method = "Drain"
)

// clusterFault is one lasting fault of a [Cluster]. One of err, blocksDrain and failsNode is set.
type clusterFault struct {
	methods                []Method
	err                    error
	blocksDrain, failsNode func(*clustersim.Node) bool
}

// FailCalls makes every call of method return err and have no effect.
func (c *Cluster) FailCalls(method Method, err error) (restore func()) {
	return c.addFault(&clusterFault{methods: []Method{method}, err: err})
}

// Disconnect makes the workload cluster unreachable: [Cluster.Nodes] and [Cluster.Drain] fail. The management
// cluster still takes [Cluster.Publish] and [Cluster.SaveState].
func (c *Cluster) Disconnect() (restore func()) {
	return c.addFault(&clusterFault{methods: []Method{NodesMethod, DrainMethod}, err: clustersim.ErrUnreachable})
}

// BlockDrain keeps the drain of a Node from finishing, as a PodDisruptionBudget can. The empty providerID
// stands for every Node.
func (c *Cluster) BlockDrain(providerID string) (restore func()) {
	return c.addFault(&clusterFault{blocksDrain: func(node *clustersim.Node) bool {
		return providerID == "" || providerID == node.ProviderID
	}})
}

// FailNodes makes each Node of an image NotReady once lifetime has passed since it joined. With a lifetime of 0
// no new one joins. Azure shows no fault. The image is as for [Cloud.RefuseImage].
func (c *Cluster) FailNodes(image string, lifetime time.Duration) (restore func()) {
	image = strings.ToLower(image)
	return c.addFault(&clusterFault{failsNode: func(node *clustersim.Node) bool {
		hasExpired := lifetime <= 0 || (node.IsRegistered() && c.cloud.sim.Now().Sub(node.JoinedAt) >= lifetime)
		return hasExpired && strings.HasSuffix(strings.ToLower(node.Instance.Image), image)
	}})
}

func (c *Cluster) addFault(added *clusterFault) (restore func()) {
	defer c.lock()()
	c.faults = append(c.faults, added)
	c.sim.Sync()
	return func() {
		defer c.lock()()
		c.faults = slices.DeleteFunc(c.faults, func(other *clusterFault) bool { return other == added })
		c.sim.Sync()
	}
}

// The next three methods are hooks of the simulator, and run under the lock.

func (c *Cluster) findCallError(ctx context.Context, call clustersim.Call) error {
	for _, f := range c.faults {
		if f.err != nil && slices.Contains(f.methods, Method(call.Method)) {
			return f.err
		}
	}
	return ctx.Err()
}

func (c *Cluster) isNodeFailed(node *clustersim.Node) bool {
	return slices.ContainsFunc(c.faults, func(f *clusterFault) bool { return f.failsNode != nil && f.failsNode(node) })
}

func (c *Cluster) canFinishDrain(node *clustersim.Node) (bool, error) {
	isBlocking := func(f *clusterFault) bool { return f.blocksDrain != nil && f.blocksDrain(node) }
	return !slices.ContainsFunc(c.faults, isBlocking), nil
}
