// Package manager puts the provider, its webhook, its metrics and its probes
// together as the flags say. It is all of the command but the Azure credential.
package manager

import (
	"context"
	"errors"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/provider"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// Leader election needs these.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=scaleset-system
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch,namespace=scaleset-system

// Environment is what the sandbox replaces. Only NewCredential is required.
type Environment struct {
	// NewCredential is called once for each identity.
	NewCredential func(provider.Identity) (azcore.TokenCredential, error)
	// Azure has the transport and the policies for requests to Azure. The flags select the cloud.
	Azure policy.ClientOptions
	// Now defaults to [time.Now].
	Now func() time.Time
	// Controller is passed to controller-runtime. The flags set its number of workers.
	Controller controller.Options
}

// New returns a manager that is ready to start. Start it with ctx.
func New(ctx context.Context, f *Flags, config *rest.Config, env Environment) (mgr ctrl.Manager, err error) {
	options := ctrl.Options{
		Logger:                 env.Controller.Logger,
		LeaderElection:         f.leaderElect,
		LeaderElectionID:       "scaleset-controller",
		Metrics:                metrics.Options{BindAddress: f.metricsAddress},
		HealthProbeBindAddress: f.healthAddress,
		// The server starts only if a webhook is set up.
		WebhookServer: webhook.NewServer(webhook.Options{Host: f.webhookHost, Port: f.webhookPort, CertDir: f.webhookCertDir}),
	}
	if f.namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{f.namespace: {}}
	}
	if options.Scheme, err = provider.NewScheme(); err != nil {
		return nil, err
	}
	if mgr, err = ctrl.NewManager(config, options); err != nil {
		return nil, err
	}

	// The probes leave out Azure and the workload clusters, since a restart mends neither.
	ready := healthz.Ping
	if f.webhookCertDir != "" {
		ready, err = mgr.GetWebhookServer().StartedChecker(), provider.SetupWebhook(mgr)
	}
	return mgr, errors.Join(
		err,
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ready", ready),
		provider.Setup(ctx, mgr, buildProviderOptions(f, env)),
	)
}

func buildProviderOptions(f *Flags, env Environment) provider.Options {
	if env.Now == nil {
		env.Now = time.Now
	}
	env.Controller.MaxConcurrentReconciles = f.workers
	env.Azure.Cloud = f.Cloud
	env.Azure.PerCallPolicies = append([]policy.Policy{provider.RequestCounter{}}, env.Azure.PerCallPolicies...)
	return provider.Options{
		OwnIdentityNamespaces: f.ownIdentityNamespaces, WatchFilter: f.watchFilter,
		Now: env.Now, Controller: env.Controller,
		NewDriver: func(identity provider.Identity) (*driver.Driver, error) {
			credential, err := env.NewCredential(identity)
			if err != nil {
				return nil, err
			}
			return driver.New(credential, &driver.Options{
				Client: &arm.ClientOptions{ClientOptions: env.Azure}, Now: env.Now, ShareListsFor: f.shareListsFor,
			})
		},
	}
}
