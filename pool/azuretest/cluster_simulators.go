package azuretest

import (
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

func (c *Cloud) newClusterSimulator(cloud *azuresim.Cloud) *clustersim.Cluster {
	isDown := func(instance *azuresim.Instance) bool { return c.unready[instance.Serial] }
	return clustersim.New(cloud, clustersim.Probes{IsDown: isDown, Contains: customDataHolds})
}

// The methods below give internal/testkit/testenv the simulators' switches, which are not public API.
// It reaches them through the Transport of [Cloud.ClientOptions].

// Simulator returns the simulator behind the Cloud.
func (t transport) Simulator() *azuresim.Cloud { return t.cloud.sim }

// NewClusterSimulator returns the simulator that is behind a [Cluster], for the instances of cloud.
func (t transport) NewClusterSimulator(cloud *azuresim.Cloud) *clustersim.Cluster {
	return t.cloud.newClusterSimulator(cloud)
}
