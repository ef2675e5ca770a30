package driver_test

import (
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// This file reads and changes the true state of scale sets, instances and Nodes.

// onlyScaleSet returns the name of the only scale set.
func (env *testEnv) onlyScaleSet() string {
	env.Helper()
	all := env.Cloud.ScaleSets()
	if len(all) != 1 {
		env.Fatalf("want one scale set, got %+v", all)
	}
	return all[0].Name
}

// resize simulates a scaler, and lets the new instances boot.
func (env *testEnv) resize(scaleSet string, capacity int) {
	env.Helper()
	fixture.Check(env, env.Cloud.Resize(scaleSet, capacity))
	env.Advance(time.Minute)
}

// listLive returns the provider IDs that have each of the parts, of the instances that are not being deleted, oldest
// first.
func (env *testEnv) listLive(parts ...string) (ids []string) {
	for _, i := range env.Cloud.Instances() {
		if !i.Deleting && containsAll(i.ProviderID, parts...) {
			ids = append(ids, i.ProviderID)
		}
	}
	return ids
}

func (env *testEnv) isLive(providerID string) bool {
	return slices.Contains(env.listLive(), providerID)
}

func (env *testEnv) hasSetting(scaleSet string) bool {
	return slices.ContainsFunc(
		env.Cloud.AutoscaleSettings(),
		func(a azuretest.AutoscaleSetting) bool { return a.ScaleSet == scaleSet },
	)
}

func (env *testEnv) listProviderIDs() (ids []string) {
	for _, i := range env.Cloud.Instances() {
		ids = append(ids, i.ProviderID)
	}
	slices.Sort(ids)
	return ids
}

func (env *testEnv) hasNewestToken(scaleSet string) bool {
	return env.Cloud.WouldBootWith(scaleSet, env.Cluster.Tokens.FormatToken(env.Cluster.Tokens.Current()))
}

// findNode returns the Node of the instance with providerID, which may have been removed.
func (env *testEnv) findNode(providerID string) *clustersim.Node {
	env.Helper()
	if node := env.Cluster.FindNode(providerID); node != nil {
		return node
	}
	for _, removal := range slices.Backward(env.Cluster.Removals) {
		if removal.Node.ProviderID == providerID {
			return removal.Node
		}
	}
	env.Fatalf("no instance ever had the provider ID %s", providerID)
	return nil
}

// listReady returns the provider IDs of the Ready Nodes.
func (env *testEnv) listReady() (providerIDs []string) {
	for _, node := range env.Cluster.ListNodes(func(node *clustersim.Node) bool { return node.Ready }) {
		providerIDs = append(providerIDs, node.ProviderID)
	}
	return providerIDs
}

// keepReady lists a Ready Node for providerID, whatever the state of its instance.
func (env *testEnv) keepReady(providerID string) {
	env.Cluster.EditNodes = func(nodes []pool.Node) []pool.Node {
		isItsNode := func(node pool.Node) bool { return node.ID == providerID }
		isRequested := slices.ContainsFunc(nodes, func(node pool.Node) bool { return isItsNode(node) && node.Remove })
		isCordoned := slices.Contains(env.lastDrain.ProviderIDs, providerID)
		node := pool.Node{ID: providerID, Ready: true, Remove: isRequested, Unschedulable: isCordoned}
		return append(slices.DeleteFunc(nodes, isItsNode), node)
	}
}

func (env *testEnv) listPublished() []string { return env.Cluster.Status.ProviderIDList }
