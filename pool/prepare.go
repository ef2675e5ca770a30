package pool

import "github.com/azuremachinepool/azure-machinepool/bootstrap"

// PrepareBootstrapData returns in.BootstrapData with the custom data of these inputs attached,
// so that validating and planning do not build it again. That saves up to 0.2 s in each call
// if it needs compression. It changes no result: see [bootstrap.Prepare].
//
// Keep the returned payload in memory for each pool, and pass it as previous in the next reconcile.
// Unless the custom data's inputs have changed, nothing is built then:
//
//	in.BootstrapData = in.PrepareBootstrapData(previous)
//	previous = in.BootstrapData
func (in Inputs) PrepareBootstrapData(previous bootstrap.Payload) bootstrap.Payload {
	e, source, _ := in.exports() // Planning reports every error in the inputs.
	return bootstrap.Prepare(in.resolveBootstrapConfig(new(faults), e, source), previous)
}
