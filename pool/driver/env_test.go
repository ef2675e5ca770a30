package driver_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// Cluster API replaces a kubeadm token before it expires.
const (
	tokenInterval = 10 * time.Minute
	tokenTTL      = clustersim.KubeadmTokenTTL
)

var errInjected = errors.New("injected failure")

// testEnv adds a call log, fault injection and assertions to a [testenv.Env]. It fails a test that unpublishes a
// Ready Node, unless Cluster.KeepsUnpublishedNodes is set.
type testEnv struct {
	testing.TB
	*testenv.Env
	start time.Time

	// respond, for any call, and faults, by call, may return a response or an error in place of the simulator.
	respond func(call string, req *http.Request) (*http.Response, error)
	faults  map[string]transportFunc
	// failingMethod names a Kubernetes method that returns errInjected, and hangingMethod one that blocks until
	// its context ends.
	failingMethod, hangingMethod string

	// calls has the latest reconcile's requests and Kubernetes calls, in order.
	calls []string
	// log has every request since [testEnv.clearLog].
	log       []sentRequest
	lastDrain driver.DrainRequest
	// pastWarnings has the latest message of each warning code that any plan had.
	pastWarnings map[pool.Code]string
}

// newTestEnv returns a pool of 3 that is not created yet.
func newTestEnv(t testing.TB, adjust ...func(*driver.Options)) *testEnv {
	env := &testEnv{
		TB: t, Env: testenv.New(testenv.Options{}), faults: map[string]transportFunc{}, pastWarnings: map[pool.Code]string{},
	}
	env.start, env.Intercept = env.Now(), env.intercept
	env.BeforeReconcile, env.AfterReconcile = func() { env.calls = nil }, env.checkResult
	env.configureCluster(env.Cluster)
	env.restart(adjust...)
	return env
}

func (env *testEnv) configureCluster(cluster *clustersim.Cluster) {
	cluster.BeforeCall = env.beforeKubernetesCall
	cluster.NotReadyWhileDeleting, cluster.DeletesNodesImmediately = true, true
	cluster.Tokens.TokenFormat, cluster.Tokens.PayloadFormat = "join%04d.secret", payloadFormat
}

// addCluster returns an empty cluster for another pool in the resource group.
func (env *testEnv) addCluster(poolName string) *clustersim.Cluster {
	cluster := env.AddPool(env.Azure, poolName).Cluster
	env.configureCluster(cluster)
	return cluster
}

// newSettledEnv returns a settled pool of 3.
func newSettledEnv(t testing.TB, adjust ...func(*driver.Options)) *testEnv {
	env := newTestEnv(t, adjust...)
	env.mustSettle()
	return env
}

// newLeanEnv returns a pool that is not created yet, whose driver lists no sizes and no addresses.
func newLeanEnv(t *testing.T, replicas int) *testEnv {
	env := newTestEnv(t, func(o *driver.Options) { o.NoSizes, o.NoAddresses = true, true })
	env.SetReplicas(replicas)
	return env
}

// restart replaces the driver with one that has the default options, changed by adjust.
func (env *testEnv) restart(adjust ...func(*driver.Options)) {
	env.Options.Driver = driver.Options{Client: env.ClientOptions()}
	for _, change := range adjust {
		change(&env.Options.Driver)
	}
	env.Restart()
}

func (env *testEnv) beforeKubernetesCall(ctx context.Context, call clustersim.Call) error {
	method := string(call.Method)
	if env.hangingMethod == method {
		<-ctx.Done()
		return ctx.Err()
	}
	if env.calls = append(env.calls, method); call.Method == clustersim.Drain {
		env.lastDrain = call.Drain
	}
	if env.failingMethod == method {
		return errInjected
	}
	return nil
}

// checkResult checks what holds after every reconcile.
func (env *testEnv) checkResult() {
	env.Helper()
	result := env.Result
	if result.State != env.Cluster.State || (result.RequeueAfter > 0) == result.Gone || (result.Gone && env.Err != nil) {
		env.Fatalf("the result is inconsistent: %+v, %v", result, env.Err)
	}
	if lost := env.Cluster.Unpublished; len(lost) > 0 && !env.Cluster.KeepsUnpublishedNodes {
		env.Fatalf("after %v the Ready Nodes %v are no longer published", env.elapsed(), lost)
	}
	for _, warning := range result.Plan.Warnings {
		env.pastWarnings[warning.Code] = warning.Message
	}
}

// Inputs.

const payloadFormat = "#cloud-config\ntoken: %s\n"

func (env *testEnv) variables() *pool.Variables { return &env.Request.Inputs.Variables }

// disablePacing lifts the default min ready time and drain limit, for a test that is about neither.
func (env *testEnv) disablePacing() {
	env.variables().MinReadySeconds, env.variables().MaxConcurrentDrains = new(0), lifecycle.DrainPercent(100)
}

// changeCustomData changes more than the token, so that an old scale set cannot take the new custom data.
func (env *testEnv) changeCustomData() {
	env.Request.Inputs.NodeLabels = map[string]string{"tier": "canary"}
}

// enableAutoscaling gives the pool's size to a scaler, which a test simulates with [testEnv.resize].
func (env *testEnv) enableAutoscaling(minimum int) {
	env.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: minimum, Max: 100}
}

// setToken puts a token that never expires in the inputs.
func (env *testEnv) setToken(token string) {
	env.setBootstrapData(fmt.Sprintf(payloadFormat, token))
}

// setBootstrapData stops the rotation of tokens, and sets the inputs' bootstrap data.
func (env *testEnv) setBootstrapData(data string) {
	env.Cluster.Tokens.Disable()
	env.Request.Inputs.BootstrapData = bootstrap.NewPayload([]byte(data))
}

// Time.

func (env *testEnv) elapsed() time.Duration { return env.Now().Sub(env.start) }

func (env *testEnv) advanceToNextToken() { env.Advance(tokenInterval - env.elapsed()%tokenInterval) }

// rotateTwice lets the pool observe that its bootstrap data expires.
func (env *testEnv) rotateTwice() {
	for range 2 {
		env.advanceToNextToken()
		env.ReconcileFor(time.Minute)
	}
}

// reconcile runs one reconcile. env.Result and env.Err have its outcome.
func (env *testEnv) reconcile() { env.Helper(); _, _ = env.Reconcile() }

func (env *testEnv) mustReconcile() driver.Result {
	env.Helper()
	result, err := env.Reconcile()
	fixture.Check(env, err)
	return result
}

// reconcileAfter advances the clock by d, and reconciles once.
func (env *testEnv) reconcileAfter(d time.Duration) {
	env.Helper()
	env.Advance(d)
	env.reconcile()
}

// reconcileTimes runs count reconciles that must succeed, and returns the last result.
func (env *testEnv) reconcileTimes(count int) driver.Result {
	env.Helper()
	for range count {
		env.Advance(env.mustReconcile().RequeueAfter)
	}
	return env.Result
}

// requireWithin reconciles until isDone is true, and fails the test after timeout.
func (env *testEnv) requireWithin(timeout time.Duration, expected string, isDone func() bool) {
	env.Helper()
	if !env.ReconcileUntil(timeout, isDone) {
		env.Fatalf("not within %v: %s\n%s", timeout, expected, env.describe())
	}
}

// reconcileUntil reconciles until isDone accepts an outcome, and returns that outcome.
func (env *testEnv) reconcileUntil(isDone func(driver.Result, error) bool) (driver.Result, error) {
	env.Helper()
	env.requireWithin(time.Hour, "the expected result", func() bool { return isDone(env.Result, env.Err) })
	return env.Result, env.Err
}

// mustSettle reconciles until the plan is settled. No reconcile may fail.
func (env *testEnv) mustSettle() driver.Result {
	env.Helper()
	result, err := env.reconcileUntil(func(r driver.Result, err error) bool { return err != nil || r.Plan.Settled })
	fixture.Check(env, err)
	return result
}

// reconcileUntilSettled reconciles until the plan is settled and every Node is Ready, and clears the log.
func (env *testEnv) reconcileUntilSettled() *testEnv {
	env.Helper()
	env.requireWithin(time.Hour, "the pool settles", func() bool {
		return env.IsSettled() && len(env.listReady()) == env.Azure.InstanceCount()
	})
	env.clearLog()
	return env
}
