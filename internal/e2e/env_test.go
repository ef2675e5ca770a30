package e2e

import (
	"errors"
	"maps"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// testEnv is a [testenv.Env] with the sample pool, faults at single steps, and an auditor that checks the
// invariants at every call.
type testEnv struct {
	// hasReleasedState is set if an earlier release wrote the State. The first one stored no instance list.
	hasReleasedState bool

	*testenv.Env
	t fixture.T

	// givesNodes is the inverse of Request.NoReadiness.
	givesNodes bool
	// canJoinFrom, if set, reports whether the Nodes of a scale set can be Ready.
	canJoinFrom func(scaleSet string) bool
	// uninitializedScaleSet, if set, names a scale set whose Nodes are Ready and take no pods.
	uninitializedScaleSet string
	// hasInvalidInputs is set by the test that makes the inputs invalid.
	hasInvalidInputs bool
	// outputs are the last that were published.
	outputs pool.Outputs

	// skipsIdleTime makes a pool settle in few reconciles. idleDelay is then the next delay.
	skipsIdleTime bool
	idleDelay     time.Duration

	faultInjector
	auditor
}

func newTestEnv(t fixture.T) *testEnv {
	return newTestEnvWith(t, testenv.Options{Driver: driver.Options{NoSizes: true}})
}

func newTestEnvWith(t fixture.T, options testenv.Options) *testEnv {
	options.Azure = azuresim.New(fixture.Subscription, fixture.Group)
	env := &testEnv{t: t, Env: testenv.New(options)}
	env.Request.Inputs, env.auditor = sampleInputs(t), newAuditor(env.Now())
	env.Azure.RefuseDiskAndSKUChanges = true

	cluster := env.Cluster
	cluster.KeepsUnpublishedNodes, cluster.DrainsUnregistered = true, true
	cluster.IsDown = func(node *clustersim.Node) bool {
		return env.canJoinFrom != nil && !env.canJoinFrom(node.ScaleSet.Name)
	}
	cluster.IsUninitialized = func(node *clustersim.Node) bool { return node.ScaleSet.Name == env.uninitializedScaleSet }
	// The recordings in testdata/released have this payload.
	cluster.Tokens.TokenFormat, cluster.Tokens.PayloadFormat = "fake%02d", payloadFormat
	cluster.Tokens.Rotate()
	env.enableAudit()
	return env
}

func (env *testEnv) enableAudit() {
	env.Azure.Before, env.Azure.After = env.beforeCall, env.afterCall
	env.Cluster.BeforeCall, env.Cluster.AfterCall = env.beforeKubernetesCall, env.afterKubernetesCall
	env.Cluster.OnCreate = func(node *clustersim.Node) {
		env.auditStart(node.ScaleSet, node.Instance.CustomData, "starts an instance")
	}
	env.BeforeReconcile, env.AfterReconcile, env.AfterTick = env.beforeReconcile, env.afterReconcile, env.afterTick
}

// disableAudit also disables the faults of [faultInjector].
func (env *testEnv) disableAudit() {
	env.Azure.Before, env.Azure.After = nil, nil
	env.Cluster.BeforeCall, env.Cluster.AfterCall, env.Cluster.OnCreate = nil, nil, nil
	env.BeforeReconcile, env.AfterReconcile, env.AfterTick = nil, nil, nil
}

// leanOptions lists only what a plan needs.
var leanOptions = driver.Options{NoSizes: true, NoAddresses: true}

func (env *testEnv) restartDriver(options driver.Options) {
	env.Options.Driver = options
	env.Restart()
}

// sample is parsed once. Tests replace its maps and slices, and never change them in place.
var sample pool.Inputs

func sampleInputs(t fixture.T) pool.Inputs {
	if sample.Contract == "" {
		var err error
		sample, err = pool.ParseInputs(fixture.Read(t, "vectors/inputs.json"))
		fixture.Check(t, err)
	}
	return sample
}

func (env *testEnv) beforeReconcile() {
	env.Request.NoReadiness = !env.givesNodes
	env.resetCallLog()
	env.enforceListAssumptions()
	env.startAudit()
}

func (env *testEnv) afterReconcile() {
	if t, isHistory := env.t.(*rapid.T); isHistory {
		t.Log(env.describeReconcile())
	}
	env.auditReconcile()
	env.recordObservations()
	env.fault, env.failingRead = stepFault{}, 0
}

func (env *testEnv) afterTick() {
	env.recordScaleSetLifetimes()
	env.auditScaleIns()
}

// reconcile runs the loop once. An unfinished drain is an error here, since it stops the plan.
func (env *testEnv) reconcile() (pool.Plan, error) {
	result, err := env.Reconcile()
	if err == nil && result.Draining != nil {
		err = errors.New("the drain is unfinished")
	}
	return result.Plan, err
}

// reconcileUntilSettled reconciles and lets time pass until the pool is settled.
func (env *testEnv) reconcileUntilSettled() pool.Plan {
	env.t.Helper()
	var plan pool.Plan
	var err error
	for range 200 {
		if plan, err = env.reconcile(); err == nil && plan.Settled {
			return plan
		}
		env.advanceToNextReconcile()
	}
	env.t.Fatalf(
		"promise 9: the pool does not settle\nerror: %v\nsteps: %v\nwaiting: %v\nwarnings: %v\nstate: %v",
		err,
		plan.Steps,
		plan.Waiting,
		plan.Warnings,
		env.Cluster.State,
	)
	return plan
}

// reconcileUntil reconciles until something holds.
func (env *testEnv) reconcileUntil(done func() bool) {
	env.t.Helper()
	for n := 0; !done(); n++ {
		if env.reconcileUpTo(1); n > 100 {
			env.t.Fatalf("the scenario does not get there: %v", env.Cluster.State)
		}
	}
}

// loseState first corrects the lists and the owner tags, because docs/limits.md excludes a lost state together with
// those faults.
func (env *testEnv) loseState() {
	env.Azure.ClearListLag()
	env.Azure.CancelOmissions()
	env.restoreOwnerTags()
	env.Cluster.State = pool.State{}
	env.recordStateLoss()
}

func (env *testEnv) setTag(name, value string) {
	tags := map[string]string{}
	if maps.Copy(tags, env.variables().AdditionalTags); value == "" {
		delete(tags, name)
	} else {
		tags[name] = value
	}
	env.variables().AdditionalTags = tags
}

// setInvalidTag adds or removes a tag whose name Azure does not allow.
func (env *testEnv) setInvalidTag(on bool) {
	env.hasInvalidInputs = on
	env.setTag("cost/centre", map[bool]string{true: "4711"}[on])
}

func (env *testEnv) replaceInExports(old, replacement string) {
	env.Request.Inputs.ClusterOutputs = []byte(
		strings.ReplaceAll(string(env.Request.Inputs.ClusterOutputs), old, replacement),
	)
}

// desiredName comes from the library. The vectors check it against the Terraform module.
func (env *testEnv) desiredName() string {
	if env.current.isRunning {
		return env.current.desiredName
	}
	scope, err := pool.Locate(env.Request.Inputs, loadLocationState(env.t))
	fixture.Check(env.t, err)
	return scope.ScaleSetName
}

// loadLocationState returns a state with only the sample pool's subscription and group, so that Locate needs no
// exports.
func loadLocationState(t fixture.T) pool.State {
	if locationState.IsZero() {
		locationState = fixture.Decode[pool.State](
			t,
			[]byte(`{"version":1,"subscription_id":"`+fixture.Subscription+`","resource_group":"`+fixture.Group+
				`","owner":{"cluster":"demo","namespace":"team-a","kind":"TerraformMachinePool","name":"demo-pool-0"}}`),
		)
	}
	return locationState
}

var locationState pool.State

func (env *testEnv) desiredScaleSet() *azuresim.ScaleSet {
	return env.Azure.ScaleSet(env.desiredName())
}

// listOwnScaleSets returns the pool's scale sets in their true state.
func (env *testEnv) listOwnScaleSets() (own []*azuresim.ScaleSet) {
	for _, set := range env.Azure.ScaleSets() {
		if env.scaleSetRecords[set.Serial] != nil {
			own = append(own, set)
		}
	}
	return own
}

func (env *testEnv) variables() *pool.Variables { return &env.Request.Inputs.Variables }

// disablePacing lifts the default min ready time and drain limit, for a test that is about neither.
func (env *testEnv) disablePacing() {
	env.variables().MinReadySeconds, env.variables().MaxConcurrentDrains = new(0), lifecycle.DrainPercent(100)
}
