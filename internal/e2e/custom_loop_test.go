package e2e

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// customLoopEnv runs the loop of package controller, on the SDK's clients, with no auditor.
type customLoopEnv struct {
	*testEnv
	// overrides replaces keys of the sample inputs.
	overrides azuresim.Object
	removals  *removalLog
}

// newCustomLoopEnv returns a settled pool of 3.
func newCustomLoopEnv(t *testing.T) *customLoopEnv {
	env := &customLoopEnv{
		testEnv:   newTestEnvWith(t, testenv.Options{NewLoop: testenv.NewCustomLoop}),
		overrides: azuresim.Object{},
	}
	env.disableAudit()
	env.Azure.PageSize, env.Azure.EmptyInterfacesNotFound, env.removals = 2, true, env.watchRemovals()
	env.stepUntilSettled()
	return env
}

// step reconciles once, and advances the clock by a tick.
func (env *customLoopEnv) step() (settled bool, err error) {
	defer env.Tick()
	env.Request.TFVars = fixture.Inputs(env.t, string(fixture.Encode(env.t, env.overrides)))
	plan, err := env.reconcile()
	return plan.Settled, err
}

func (env *customLoopEnv) stepUntilSettled() {
	env.t.Helper()
	for range 60 {
		if settled, _ := env.step(); settled { // Describe has the error.
			return
		}
	}
	env.t.Fatalf("the pool does not settle: %s", env.Describe())
}

func TestCustomLoopARollWaitsForNodesAndDrains(t *testing.T) {
	env := newCustomLoopEnv(t)
	env.overrides["kubernetes_version"], env.overrides["roll_max_surge"], env.Cluster.Unreachable = "v1.32.0", 2, true
	for range 5 {
		if _, err := env.step(); err != nil || len(env.removals.all) > 0 {
			t.Fatalf("with no Ready Node, %d instances went: %v", len(env.removals.all), err)
		}
	}
	env.Cluster.Unreachable = false
	env.stepUntilSettled()
	if len(env.removals.all) != 3 || len(env.removals.undrained) > 0 || len(env.Cluster.Status.ProviderIDList) != 3 ||
		env.Cluster.Status.Outputs.Instances[2].Addresses[0].Type != pool.AddressInternalIP {
		t.Errorf(
			"%d went, %d with no drain, and the outputs are %+v",
			len(env.removals.all),
			len(env.removals.undrained),
			env.Cluster.Status.Outputs,
		)
	}
}

func TestCustomLoopAFailedListOfNICsStopsNothing(t *testing.T) {
	env := newCustomLoopEnv(t)
	for _, replicas := range []int{0, 2, 0} {
		env.overrides["replicas"] = replicas
		if env.stepUntilSettled(); env.Azure.InstanceCount() != replicas {
			t.Fatalf("%d instances, not %d", env.Azure.InstanceCount(), replicas)
		}
	}
	env.Request.Deleting = true
	if env.stepUntilSettled(); len(env.Azure.ScaleSets())+len(env.Azure.Settings()) > 0 {
		t.Error("the destroy left something")
	}
}

func TestCustomLoopWritesTheTokenAfterAFailedList(t *testing.T) {
	for list, isTolerated := range map[string]bool{"scaleSets": false, "settings": true, "instances": false} {
		env := newCustomLoopEnv(t)
		env.Azure.Throttle(time.Minute, func(call azuresim.Call) bool { return call.IsList() && call.Resource == list })
		env.Cluster.Tokens.Rotate()
		env.Cluster.Status.ProviderIDList = nil
		_, err := env.step()
		if published := env.Cluster.Status.ProviderIDList; (err == nil) != isTolerated || (published != nil) != isTolerated {
			t.Errorf("with no list of %s it published %q and returned %v", list, published, err)
		}
		if !env.hasCurrentToken(env.desiredScaleSet().CustomData) {
			t.Errorf("with no list of %s the token was not written", list)
		}
	}
}

func TestCustomLoopRefusedInputsStopNoTokenAndNoDestroy(t *testing.T) {
	for name, value := range map[string]any{"additional_tags": azuresim.Object{"cost/centre": "1"}, "ip_forwrding": true} {
		env := newCustomLoopEnv(t)
		env.overrides[name], env.Cluster.Status.ProviderIDList = value, nil
		env.Cluster.Tokens.Rotate()
		for range 3 {
			settled, err := env.step()
			fixture.WantError(t, name, err, name)
			if settled || len(env.Cluster.Status.ProviderIDList) != 3 ||
				!env.hasCurrentToken(env.desiredScaleSet().CustomData) {
				t.Fatalf(
					"%s: settled is %t, %d are published, or the token is missing",
					name,
					settled,
					len(env.Cluster.Status.ProviderIDList),
				)
			}
		}
		env.Request.Deleting = true
		if env.stepUntilSettled(); len(env.Azure.ScaleSets()) > 0 {
			t.Errorf("%s: the destroy left the scale set", name)
		}
	}
}

func TestCustomLoopRepairHasTheTime(t *testing.T) {
	env := newCustomLoopEnv(t)
	env.overrides["repair_after_minutes"], env.nodeOf(env.desiredScaleSet().Instance(1)).Down = 5, true
	env.stepUntilSettled()
	env.Advance(5 * time.Minute)
	if env.stepUntilSettled(); len(env.removals.all) != 1 || env.removals.all[0].ID != 1 {
		t.Errorf("Azure has %s", env.describeScaleSet(env.desiredScaleSet()))
	}
}

func TestCustomLoopAShortListCostsNoProviderID(t *testing.T) {
	env := newCustomLoopEnv(t)
	env.Azure.OmitOnce(azuresim.Instances, fixture.ScaleSet, "1")
	if _, err := env.step(); err != nil || len(env.Cluster.Status.Outputs.Instances) != 2 ||
		!slices.Contains(env.Cluster.Status.ProviderIDList, providerID(fixture.ScaleSet, 1)) {
		t.Errorf("it published %q: %v", env.Cluster.Status.ProviderIDList, err)
	}
}

func TestCustomLoopInstancesAreUpgradedAtTheModelLimit(t *testing.T) {
	env := newCustomLoopEnv(t)
	env.Azure.ModelLimit, env.Azure.PageSize, env.overrides["upgrade_on_model_limit"] = azuresim.AzureModelLimit, 0, true
	for replicas := 4; replicas <= 13; replicas++ {
		env.overrides["replicas"] = strconv.Itoa(replicas)
		env.Cluster.Tokens.Rotate()
		env.stepUntilSettled()
	}
	if set := env.desiredScaleSet(); len(set.Instances) != 13 || set.ModelsInUse() != 2 ||
		!env.hasCurrentToken(set.CustomData) {
		t.Errorf("%d instances use %d models", len(set.Instances), set.ModelsInUse())
	}
}
