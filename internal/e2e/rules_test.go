package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// Each of these scenarios checks one rule that random histories seldom reach.

func TestAnInstanceWithNoPowerStateIsDrained(t *testing.T) {
	for _, waitForNodes := range []bool{false, true} {
		env := newTestEnv(t)
		env.givesNodes = waitForNodes
		set, gone := env.createPool(3), env.watchRemovals()
		set.Instances[0].Hidden = azuresim.HidePower
		env.SetVersion("v1.32.0")
		if env.reconcileUntilSettled(); len(gone.all) != 3 || len(gone.undrained) > 0 {
			t.Errorf("%d instances went, %d with no drain", len(gone.all), len(gone.undrained))
		}
	}
}

func TestARefusedFieldHoldsUpNoOther(t *testing.T) {
	env := newTestEnv(t)
	set := env.createPool(3)
	env.variables().VMSize, env.Azure.Refusals = "Standard_D4s_v6", []azuresim.Refusal{{Size: "Standard_D4s_v6", UpdatesOnly: true}}
	env.setTag("team", "data")
	if env.reconcileUpTo(12); set.Tags()["team"] != "data" {
		t.Errorf("the tags are %v", set.Tags())
	}
}

func TestRefusedFieldsThatKeepChangingDoNotHoldUpTheToken(t *testing.T) {
	env := newTestEnv(t)
	set := env.createPool(3)
	env.Azure.Refusals = []azuresim.Refusal{{Tag: "team"}}
	env.Cluster.Tokens.Rotate()
	for _, team := range []string{"a", "b"} {
		env.setTag("team", team)
		env.reconcileUpTo(1)
	}
	if !env.hasCurrentToken(set.AcceptedCustomData()) {
		t.Error("the token has failed with the tag twice")
	}
}

func TestARefusedTagDoesNotHoldUpTheCapacity(t *testing.T) {
	env := newTestEnv(t)
	set := env.createPool(3)
	env.Azure.Refusals = []azuresim.Refusal{{Tag: "team"}}
	env.setTag("team", "data")
	env.SetReplicas(5)
	if env.reconcileUpTo(20); len(set.Instances) != 5 {
		t.Error(env.describeScaleSet(set))
	}
}

func TestTheModelLimitUpgradesNoInstanceThatWouldRestart(t *testing.T) {
	tr := &transcript{testEnv: newTestEnv(t)}
	tr.variables().UpgradeOnModelLimit = true
	tr.Azure.ModelLimit = azuresim.AzureModelLimit
	for n := range 10 {
		if n == 1 {
			tr.variables().VMSize = "Standard_D8s_v5"
		}
		tr.Cluster.Tokens.Rotate()
		tr.createPool(n + 1)
	}
	set := tr.desiredScaleSet()
	tr.Cluster.Tokens.Rotate()
	if tr.reconcileUpTo(20); !tr.hasCurrentToken(set.CustomData) || set.Instances[0].Size == set.Instances[1].Size || set.Instances[0].Restarts > 0 {
		t.Errorf("the token is missing, or the instance of the earlier size was upgraded: %s", tr.describeScaleSet(set))
	}
}

func TestAPausedRollLetsNoRuleShrinkTheOldScaleSet(t *testing.T) {
	env := newTestEnv(t)
	old := env.createAutoscaledPool(pool.AutoscalerNative, 3)
	env.variables().RollPaused = true
	env.SetVersion("v1.32.0")
	env.reconcileUpTo(10)
	if slices.ContainsFunc(env.Azure.Settings(), func(s *azuresim.Setting) bool { return s.Target == old.Name }) || len(old.Instances) != 3 {
		t.Error(env.describeScaleSet(old))
	}
}

func TestARetryOfTheCapacityDoesNotFailOnOurOwnWrite(t *testing.T) {
	env := newTestEnv(t)
	env.variables().DirectScaling = true
	set := env.createPool(3)
	env.Azure.Refusals = []azuresim.Refusal{{When: func(c azuresim.Call) bool { return c.Method == http.MethodPatch && c.Body["sku"] != nil }}}
	env.SetReplicas(5)
	env.reconcileUpTo(1)
	env.Azure.Refusals, env.variables().OSDiskSizeGiB = nil, new(256)
	for range 3 {
		_, err := env.reconcile()
		fixture.Check(t, err)
		env.Tick()
	}
	if set.Capacity != 5 {
		t.Error(env.describeScaleSet(set))
	}
}

func TestOneListDoesNotMoveAPoolWhoseCreateWasNotAnswered(t *testing.T) {
	env := moveAfterAnUnansweredCreate(t)
	_, err := env.Reconcile()
	fixture.WantError(t, "a changed group", err, "resource_group_name", "has changed")
	scope, err := pool.Locate(env.Request.Inputs, env.Cluster.State)
	if fixture.Check(t, err); scope.ResourceGroup != fixture.Group || len(env.Azure.ScaleSets()) != 1 {
		t.Errorf("the pool is in %s, and the first group has %d scale sets", scope.ResourceGroup, len(env.Azure.ScaleSets()))
	}
}

func TestLeavingInstancesAreReplacedAfterAnExternalAutoscalerTakesOver(t *testing.T) {
	env := newTestEnv(t)
	env.variables().DirectScaling, env.Cluster.DrainsBlocked = true, true
	set := env.createPool(3)
	env.SetReplicas(1)
	env.reconcileUpTo(2)
	env.Request.Inputs.Autoscaling, env.variables().Autoscaler, env.Cluster.DrainsBlocked = pool.Autoscaling{Enabled: true, Min: 2, Max: 6}, pool.AutoscalerExternal, false
	if env.reconcileUntilSettled(); len(set.Instances) != 2 || env.countInstances(env.isServing) != 2 {
		t.Error(env.describeScaleSet(set))
	}
}

func TestARevertedIdentityDoesNotGoWithTheOther(t *testing.T) {
	const first, second = `userAssignedIdentities/demo-worker"`, `userAssignedIdentities/second"`
	env := newTestEnv(t)
	set := env.createPool(1)
	env.loseState() // The first identity is no longer known to be ours, so the scale set gets both.
	env.replaceInExports(first, second)
	env.reconcileUntilSettled()
	env.Azure.LateModel, env.Azure.Delay = true, 3
	env.replaceInExports(second, first)
	env.reconcileUpTo(1)
	env.replaceInExports(first, second)
	if env.reconcileUntilSettled(); len(identitiesOf(set.Model)) != 1 {
		t.Errorf("the identities are %q", identitiesOf(set.Model))
	}
}

func TestTheFirstListAfterASettingsCreateMayBeShort(t *testing.T) {
	env := newTestEnv(t)
	env.reconcileUntil(func() bool { return len(env.Azure.Settings()) > 0 })
	setting := env.Azure.Settings()[0]
	env.addSettingTag(setting)
	env.Azure.OmitOnce(azuresim.Settings, "")
	if env.reconcileUntilSettled(); env.Azure.Setting(setting.Name).Tags()["audited"] == nil {
		t.Error("someone else's tag was lost")
	}
}
