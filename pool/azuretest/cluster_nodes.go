package azuretest

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// NodeState is the true state of one instance in a [Cluster].
type NodeState struct {
	_ [0]func() // This forbids ==, so that a later release can add any field.

	// ProviderID and Name identify the Node.
	ProviderID, Name string
	// Registered reports whether the Node object exists, and Ready whether its Ready condition is true.
	Registered, Ready bool
	// TokenExpired reports whether the instance tried to join with an expired token.
	TokenExpired bool
	// Cordoned reports whether a drain or [Cluster.SetCordoned] has cordoned the Node.
	Cordoned bool
	// Drained reports whether a drain of the Node has finished.
	Drained bool
	// HoldsPods reports whether the Node is Ready and not drained.
	HoldsPods bool
	// Published reports whether the last published list has the provider ID.
	Published bool
}

// NodeStates returns one entry for each of [Cloud.Instances], in the same order.
func (c *Cluster) NodeStates() (states []NodeState) {
	defer c.lock()()
	for _, node := range c.sim.ListNodes(nil) {
		states = append(states, NodeState{
			ProviderID: node.ProviderID, Name: node.Name, Registered: node.IsRegistered(), Ready: node.Ready,
			TokenExpired: node.TokenExpired, Cordoned: node.Cordoned || node.Unschedulable, Drained: node.Drained,
			HoldsPods: node.HoldsPods(), Published: node.Published,
		})
	}
	return states
}

// Undrained returns the provider IDs of the instances that were removed while their Nodes held pods, in order.
// Those of [Cloud.Evict] do not count. The instances of every pool in the Cloud do.
func (c *Cluster) Undrained() []string {
	defer c.lock()()
	return listProviderIDs(c.sim.ListUndrained())
}

// Unpublished returns the provider IDs that left the published list while their Nodes were Ready, in order.
func (c *Cluster) Unpublished() []string {
	defer c.lock()()
	return listProviderIDs(c.sim.Unpublished)
}

func listProviderIDs(nodes []*clustersim.Node) (providerIDs []string) {
	for _, node := range nodes {
		providerIDs = append(providerIDs, node.ProviderID)
	}
	return providerIDs
}

// SetCordoned cordons or uncordons a Node, as an operator would. Pods return to an uncordoned Node.
// The error, here and in [Cluster.RequestRemoval], is for an instance that does not exist.
func (c *Cluster) SetCordoned(providerID string, cordoned bool) error {
	return c.updateNode(providerID, func(node *clustersim.Node) {
		if node.Unschedulable = cordoned; !cordoned {
			node.Cordoned, node.Drained = false, false
		}
	})
}

// RequestRemoval sets pool.Node.Remove for an instance, as the deletion of its Machine does.
func (c *Cluster) RequestRemoval(providerID string) error {
	return c.updateNode(providerID, func(node *clustersim.Node) { node.Remove = true })
}

func (c *Cluster) updateNode(providerID string, update func(*clustersim.Node)) error {
	defer c.lock()()
	node := c.sim.FindNode(providerID)
	if node == nil {
		return fmt.Errorf("azuretest: no instance has the provider ID %s", quote.Text(providerID))
	}
	update(node)
	return nil
}
