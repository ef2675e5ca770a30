// Package testenv is the environment of every test that runs a pool through time: a simulated Azure, a simulated
// cluster, and a reconcile loop between them.
//
// An [Env] needs no testing.T, starts no goroutine and shares nothing with another Env. It is not safe for
// concurrent use.
package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// Loop runs one reconcile. *driver.Driver implements it.
type Loop interface {
	Reconcile(ctx context.Context, req driver.Request, k driver.Kubernetes) (driver.Result, error)
}

// Options configure an [Env]. The zero value gives a new azuretest.Cloud and a driver with default options.
type Options struct {
	// Azure, if set, replaces the azuretest.Cloud, for a test that needs other names or several resource groups.
	Azure *azuresim.Cloud
	// Driver configures the driver. The Env sets Client and Now if they are nil.
	Driver driver.Options
	// NewLoop, if set, creates the loop in place of driver.New. [NewCustomLoop] is such a function.
	NewLoop func(*Env) (Loop, error)
}

// Env is one pool with its Azure and its cluster. A test may set any field between two reconciles.
type Env struct {
	// Azure and Cluster have the true state, and every switch. Cluster.State is the stored state.
	Azure   *azuresim.Cloud
	Cluster *clustersim.Cluster
	// Cloud is the public interface of Azure. It is nil with [Options.Azure]. Its fault methods reset Azure's
	// quota, lags, throttles and boot time, so use either those methods or those switches.
	Cloud *azuretest.Cloud
	Loop  Loop

	// Request starts with azuretest.Inputs("workers"). Each reconcile takes its State from Cluster.State, and its
	// bootstrap data from Cluster.Tokens if that has issued a token.
	Request driver.Request
	// ClockOffset is added to the simulator's time to give the loop's time.
	ClockOffset time.Duration
	// Intercept, if set, handles each HTTP request of the loop. It may forward the request to next.
	Intercept func(req *http.Request, next policy.Transporter) (*http.Response, error)
	// BeforeReconcile and AfterReconcile, if set, run around each reconcile. AfterTick runs after each move of the
	// clock, which is at least every azuresim.TickLength. The Nodes are in sync for all three.
	BeforeReconcile, AfterReconcile, AfterTick func()

	// Result and Err are those of the latest reconcile.
	Result driver.Result
	Err    error

	// Options apply at the next [Env.Restart].
	Options   Options
	source    simulatorSource
	transport policy.Transporter
}

// simulatorSource is implemented by the transport of an azuretest.Cloud.
type simulatorSource interface {
	policy.Transporter
	Simulator() *azuresim.Cloud
	NewClusterSimulator(*azuresim.Cloud) *clustersim.Cluster
}

// New returns an Env whose pool does not exist yet. It panics if options are invalid.
func New(options Options) *Env {
	cloud := azuretest.New()
	source := cloud.ClientOptions().Transport.(simulatorSource) //nolint:forcetypeassert // Any test detects a mismatch.
	e := &Env{Azure: options.Azure, Options: options, source: source, transport: options.Azure}
	if options.Azure == nil {
		e.Azure, e.Cloud, e.transport = source.Simulator(), cloud, source
	}
	e.Cluster, e.Request.Inputs = source.NewClusterSimulator(e.Azure), azuretest.Inputs("workers")
	e.Restart()
	return e
}

// AddPool returns an Env for another pool in the resource group azure, with a cluster of its own and e's loop.
// Its Nodes are the instances of the scale sets whose names start with name and a hyphen. Only the Env that
// advances the clock runs its AfterTick, and the loop's requests pass through e.Intercept.
func (e *Env) AddPool(azure *azuresim.Cloud, name string) *Env {
	added := &Env{Azure: azure, Cloud: e.Cloud, Loop: e.Loop, Options: e.Options, source: e.source, transport: e.transport}
	added.Cluster, added.Request.Inputs = e.source.NewClusterSimulator(azure), azuretest.Inputs(name)
	added.Cluster.Includes = func(scaleSet *azuresim.ScaleSet) bool { return strings.HasPrefix(scaleSet.Name, name+"-") }
	return added
}

// Restart replaces the loop with a new one, as a restart of the controller does. It panics if e.Options are invalid.
func (e *Env) Restart() {
	newLoop := e.Options.NewLoop
	if newLoop == nil {
		newLoop = newDriver
	}
	var err error
	if e.Loop, err = newLoop(e); err != nil {
		panic(fmt.Sprintf("testenv: creating the loop: %v", err))
	}
}

func newDriver(e *Env) (Loop, error) {
	options := e.Options.Driver
	if options.Client == nil {
		options.Client = e.ClientOptions()
	}
	if options.Now == nil {
		options.Now = e.LoopTime
	}
	return driver.New(e.Azure.Credential(), &options)
}

// ClientOptions returns options for an SDK client whose requests pass through e.Intercept.
func (e *Env) ClientOptions() *arm.ClientOptions {
	options := e.Azure.ClientOptions()
	options.Transport = interceptingTransport{e}
	return options
}

type interceptingTransport struct{ env *Env }

// Do implements policy.Transporter.
func (t interceptingTransport) Do(req *http.Request) (*http.Response, error) {
	if t.env.Intercept != nil {
		return t.env.Intercept(req, t.env.transport)
	}
	return t.env.transport.Do(req)
}

// Now returns the simulator's time.
func (e *Env) Now() time.Time { return e.Azure.Now() }

// LoopTime returns the time on the loop's clock.
func (e *Env) LoopTime() time.Time { return e.Now().Add(e.ClockOffset) }

// Reconcile runs one reconcile and does not advance the clock.
func (e *Env) Reconcile() (driver.Result, error) { return e.ReconcileContext(context.Background()) }

// ReconcileContext is [Env.Reconcile] with a context.
func (e *Env) ReconcileContext(ctx context.Context) (driver.Result, error) {
	e.runHook(e.BeforeReconcile)
	e.Result, e.Err = e.Loop.Reconcile(ctx, e.BuildRequest(), e.Cluster)
	e.runHook(e.AfterReconcile)
	return e.Result, e.Err
}

// BuildRequest returns e.Request with the stored state and the current join token.
func (e *Env) BuildRequest() driver.Request {
	req, tokens := e.Request, &e.Cluster.Tokens
	if req.State = e.Cluster.State; tokens.Current() == 0 {
		return req
	}
	req.Inputs.BootstrapData = tokens.Payload()
	var document map[string]json.RawMessage
	if req.TFVars != nil && json.Unmarshal(req.TFVars, &document) == nil && document != nil {
		document["bootstrap_data"], _ = json.Marshal(tokens.FormatPayload(tokens.Current())) // Bytes become base64.
		req.TFVars, _ = json.Marshal(document)                                               // Every value is valid JSON.
	}
	return req
}

func (e *Env) runHook(hook func()) {
	if e.Cluster.Sync(); hook != nil {
		hook()
	}
}

// SetVersion sets the Kubernetes version of e.Request.Inputs.
func (e *Env) SetVersion(version string) { e.Request.Inputs.KubernetesVersion = &version }

// SetReplicas sets the replicas of e.Request.Inputs.
func (e *Env) SetReplicas(replicas int) { e.Request.Inputs.Replicas = &replicas }
