package sandbox

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/manager"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/provider"
)

// ControllerOptions configure [Cluster.StartController].
type ControllerOptions struct {
	// Config selects the management cluster: see [Management.ControllerConfig].
	Config *rest.Config
	// Args are command-line flags. They follow those that limit the controller to the cluster's namespace.
	Args []string
	// Log receives the controller's log.
	Log io.Writer
	// Policies see each request to the simulated Azure.
	Policies []policy.Policy
	// OnSignIn, if it is not nil, is called for each identity that gets a credential.
	OnSignIn func(provider.Identity)
}

// Controller is a running provider.
type Controller struct {
	// Stop returns once the manager has stopped. Later calls return the same error.
	Stop  func() error
	queue *queue
}

// StartController runs the provider's manager on the cluster's simulated Azure and its clock.
func (c *Cluster) StartController(ctx context.Context, options ControllerOptions) (*Controller, error) {
	set := flag.NewFlagSet("manager", flag.ContinueOnError)
	flags := manager.AddFlags(set)
	// The queue detects idleness for one worker only.
	args := append([]string{"--namespace=" + c.Namespace, "--leader-elect=false", "--workers=1"}, options.Args...)
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	running := &Controller{queue: newQueue(c.Cloud.Now)}
	env := manager.Environment{
		Azure: c.Cloud.ClientOptions().ClientOptions,
		Now:   c.Cloud.Now,
		NewCredential: func(identity provider.Identity) (azcore.TokenCredential, error) {
			if options.OnSignIn != nil {
				options.OnSignIn(identity)
			}
			return c.Cloud.Credential(), nil
		},
		Controller: controller.Options{
			Logger: logr.FromSlogHandler(
				slog.NewTextHandler(options.Log, &slog.HandlerOptions{Level: slog.LevelDebug}),
			),
			SkipNameValidation: new(true),
			CacheSyncTimeout:   Timeout,
			NewQueue: func(
				string, workqueue.TypedRateLimiter[ctrl.Request],
			) workqueue.TypedRateLimitingInterface[ctrl.Request] {
				return running.queue
			},
		},
	}
	env.Azure.PerCallPolicies = append(env.Azure.PerCallPolicies, options.Policies...)
	ctx, cancel := context.WithCancel(ctx)
	mgr, err := manager.New(ctx, flags, options.Config, env)
	if err != nil {
		cancel()
		return nil, err
	}
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	running.Stop = sync.OnceValue(func() error {
		cancel()
		c.controllers = slices.DeleteFunc(c.controllers, func(other *Controller) bool { return other == running })
		return <-stopped
	})
	c.controllers = append(c.controllers, running)
	return running, nil
}

// EventCount returns how often a watch has requested a reconcile.
func (c *Controller) EventCount() int { return c.queue.eventCount() }

// RunDueReconciles starts the reconciles whose delay has passed in simulated time, and waits for them.
func (c *Cluster) RunDueReconciles(ctx context.Context) error {
	for _, running := range c.controllers {
		running.queue.releaseDue()
	}
	return c.waitUntilIdle(ctx)
}

func (c *Cluster) waitUntilIdle(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, time.Millisecond, Timeout, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(
			c.controllers,
			func(running *Controller) bool { return !running.queue.isIdle() },
		), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the controller to finish its reconcile: %w", err)
	}
	return nil
}
