package scenarios

import (
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/provider"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

// start runs a new controller, whose own identity serves the scenario's namespace.
func (w *world) start() { w.startWithArgs("--own-identity-namespaces=other," + w.name) }

func (w *world) startWithArgs(args ...string) {
	config := w.home.ControllerConfig()
	config.Wrap(w.requests.wrapTransport)
	controller, err := w.sim.StartController(w.ctx, sandbox.ControllerOptions{
		Config: config, Args: args, Log: &w.log, Policies: []policy.Policy{&w.lists, &w.writes},
		OnSignIn: func(identity provider.Identity) { w.identities.Store(identity, true) },
	})
	w.must(err)
	w.controller = controller
	w.stop = func() {
		if err := controller.Stop(); err != nil {
			w.t.Errorf("the controller: %v", err)
		}
	}
}
