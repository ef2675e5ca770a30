package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// listWritesUntilSettled settles the pool, and returns the calls that changed anything.
func (env *testEnv) listWritesUntilSettled() (writes []string) {
	for range 50 {
		plan, err := env.reconcile()
		fixture.Check(env.t, err)
		if writes = append(writes, env.listWrites()...); plan.Settled {
			break
		}
		env.Tick()
	}
	return writes
}

// listWrites returns those of the latest reconcile.
func (env *testEnv) listWrites() (writes []string) {
	for _, call := range env.calls {
		if call.Method != http.MethodGet {
			writes = append(writes, call.Method+" "+call.Resource)
		}
	}
	return writes
}

func TestAThousandInstancesRollWithinTheirSurge(t *testing.T) {
	testkit.SkipUnlessLong(t)
	env := newTestEnv(t)
	env.Request.Inputs.Replicas, env.variables().RollMaxSurge = new(1000), lifecycle.SurgePercent(10)
	env.reconcileUntilSettled()
	env.SetVersion("v1.32.0")

	most, fewest, largestState := 0, 1000, 0
	measure := func() {
		serving := 0
		for _, set := range env.Azure.ScaleSets() {
			for _, i := range set.Instances {
				if i.Works() && !set.Deleting && !env.nodeOf(i).Cordoned {
					serving++
				}
			}
		}
		most, fewest, largestState = max(most, env.Azure.InstanceCount()), min(fewest, serving), max(largestState, len(env.Cluster.State.String()))
	}
	passes := 0
	for settled := false; !settled; passes++ {
		// Two scale sets and their settings may be read by name, and one delete may be polled.
		const maxOtherReads = 5
		maxReads := 2 + 2*len(env.Azure.ScaleSets()) + maxOtherReads
		plan, err := env.reconcile()
		if fixture.Check(t, err); env.readCount > maxReads || passes > 100 || (plan.Roll != nil && plan.Roll.Peak != 1100) {
			t.Fatalf("pass %d made %d reads, expected at most %d, with roll %+v", passes, env.readCount, maxReads, plan.Roll)
		}
		measure()
		env.Tick()
		measure()
		settled = plan.Settled
	}
	t.Logf("%d reconciles, at most %d instances, at least %d serving, a state of at most %d bytes", passes, most, fewest, largestState)
	if most != 1100 || fewest != 1000 || len(env.Azure.ScaleSets()) != 1 || len(env.desiredScaleSet().Instances) != 1000 {
		t.Errorf("the roll ended with %d scale sets", len(env.Azure.ScaleSets()))
	}
}

func TestAdoptionReplacesNothing(t *testing.T) {
	for _, oddCase := range []bool{false, true} {
		env := newTestEnv(t)
		env.adoptReferencePool()
		env.addLoadBalancerPool(env.desiredScaleSet(), "kubernetes")
		env.Azure.OddCase, env.Request.Inputs.ClusterFailureDomains = oddCase, []string{"1"}
		before := slices.Clone(env.desiredScaleSet().Instances)
		if diff := cmp.Diff([]string{"PATCH scaleSets"}, env.listWritesUntilSettled()); diff != "" || !slices.Equal(before, env.desiredScaleSet().Instances) {
			t.Errorf("instances %v, and writes %s", env.desiredScaleSet().Instances, diff)
		}
	}
}

// The module leaves terminate notifications on for Spot, and we would not.
func TestAdoptionLeavesOtherSettingsAlone(t *testing.T) {
	env := newTestEnv(t)
	env.variables().Spot = true
	env.adoptReferenceSpotPool()
	set := env.Azure.ScaleSets()[0]
	model, instances := fixture.Object(t, set.Model), slices.Clone(set.Instances)
	if !azuresim.At[bool](model, terminateNotification+".enable") || len(instances) != 3 {
		t.Fatalf("the module's scale set has %d instances and the model %v", len(instances), model)
	}

	env.Azure.Refusals = []azuresim.Refusal{{When: func(call azuresim.Call) bool {
		_, named := azuresim.At[azuresim.Object](call.Body, "properties.virtualMachineProfile")["scheduledEventsProfile"]
		return named
	}}}
	// The one write is the custom data, which is no part of the model that Azure shows.
	if diff := cmp.Diff([]string{"PATCH scaleSets"}, env.listWritesUntilSettled()); diff != "" {
		t.Errorf("the writes differ: %s", diff)
	}
	if env.desiredScaleSet() != set || !slices.Equal(instances, set.Instances) || !env.hasCurrentToken(set.CustomData) {
		t.Errorf("the scale set was not taken over as it was: %+v", env.desiredScaleSet())
	}
	if diff := cmp.Diff(model, fixture.Object(t, set.Model)); diff != "" {
		t.Errorf("the model changed: %s", diff)
	}
}

// startRoll returns a settled pool whose inputs now ask for a roll in batches and a new token.
func startRoll(t *testing.T) *testEnv {
	env := newTestEnv(t)
	env.variables().RollMaxSurge = lifecycle.SurgeCount(2)
	env.reconcileUntilSettled()
	env.SetVersion("v1.32.0")
	env.Cluster.Tokens.Rotate()
	return env
}

// crashPoint is one step of one reconcile of the roll. Passes count from 0, and steps from 1.
type crashPoint struct {
	pass, step int
	kind       pool.StepKind
}

// crashPoints runs the roll with no fault, and returns every step that it takes.
func crashPoints(t *testing.T) (points []crashPoint) {
	env := startRoll(t)
	for pass := range 50 {
		plan, err := env.reconcile()
		if fixture.Check(t, err); plan.Settled {
			return points
		}
		for i, step := range plan.Steps {
			points = append(points, crashPoint{pass, i + 1, step.Kind})
		}
		env.Tick()
	}
	t.Fatal("the roll does not finish")
	return nil
}

// crashAt runs the roll up to a point, and fails that step.
func crashAt(t *testing.T, point crashPoint, afterEffect bool) *testEnv {
	env := startRoll(t)
	for range point.pass {
		_, err := env.reconcile()
		fixture.Check(t, err)
		env.Tick()
	}
	env.fault = stepFault{step: point.step, status: http.StatusInternalServerError, afterEffect: afterEffect}
	plan, err := env.reconcile()
	if err == nil || env.firedFaultCount != 1 || env.Result.StepsDone != point.step-1 || plan.Steps[point.step-1].Kind != point.kind {
		t.Fatalf("%d faults fired, and the controller stopped at step %d of %v with error %v", env.firedFaultCount, env.Result.StepsDone+1, plan.Steps, err)
	}
	env.Tick()
	return env
}

func TestEveryCrashPointOfARoll(t *testing.T) {
	points := crashPoints(t)
	for _, kind := range []pool.StepKind{pool.SaveState, pool.CreateScaleSet, pool.PutAutoscale, pool.DeleteAutoscale, pool.Drain, pool.DeleteInstances, pool.DeleteScaleSet} {
		if !slices.ContainsFunc(points, func(p crashPoint) bool { return p.kind == kind }) {
			t.Errorf("the roll has no %s to crash at", kind)
		}
	}
	t.Logf("the roll has %d steps", len(points))
	for n, point := range points {
		for variant := range 8 {
			if !testkit.Includes(n+variant, 8) {
				continue
			}
			afterEffect, loseState, revert := variant&1 != 0, variant&2 != 0, variant&4 != 0
			t.Run(fmt.Sprintf("%v,afterEffect=%t,loseState=%t,revert=%t", point, afterEffect, loseState, revert), func(t *testing.T) {
				env := crashAt(t, point, afterEffect)
				if loseState {
					env.loseState()
				}
				if revert {
					env.SetVersion("v1.31.4")
					env.Cluster.Tokens.Select(1)
				}
				env.auditConvergence()
			})
		}
	}
}

func TestARefusedFieldDoesNotHoldUpTheToken(t *testing.T) {
	env := newTestEnv(t)
	env.reconcileUntilSettled()
	env.Azure.RefuseUncertain, env.variables().OSDiskSizeGiB = true, new(64)
	for range 3 {
		env.Advance(10 * time.Minute)
		env.Cluster.Tokens.Rotate()
		_, first := env.reconcile()
		_, second := env.reconcile()
		if !env.hasCurrentToken(env.desiredScaleSet().CustomData) || errors.Join(first, second) == nil {
			t.Fatalf("token %d is not in the model, or the refusal is hidden: %v, %v", env.Cluster.Tokens.Current(), first, second)
		}
	}
}

func TestWorkInFlightIsNotRepeated(t *testing.T) {
	env := newTestEnv(t)
	env.Azure.Delay, env.Azure.LateModel, env.Azure.LateCapacity = 3, true, true
	env.reconcileUntilSettled()
	env.variables().VMSize = "Standard_D8s_v5"
	writes := env.listWritesUntilSettled()
	env.variables().RollMaxSurge = lifecycle.SurgeCount(2)
	env.SetVersion("v1.32.0")
	want := []string{"PATCH scaleSets", "PUT scaleSets", "PUT settings", "DELETE settings", "POST scaleSets", "PUT settings", "DELETE scaleSets"}
	if diff := cmp.Diff(want, append(writes, env.listWritesUntilSettled()...)); diff != "" {
		t.Error(diff)
	}
}

func TestAPolicyThatPutsATagBackIsNotFoughtForEver(t *testing.T) {
	env := newTestEnv(t)
	env.setTag("cost", "4711")
	env.reconcileUntilSettled()
	env.setTag("cost", "")
	env.foreignTags["cost"] = true
	for range 5 {
		_, err := env.reconcile()
		fixture.Check(t, err)
		env.Azure.AddTag(env.desiredScaleSet(), "cost", "4711")
		env.Advance(time.Minute)
	}
	if writes := env.listWritesUntilSettled(); len(writes) > 0 {
		t.Errorf("still writing: %q", writes)
	}
}

func TestATagThatNeverArrivedIsNotOurs(t *testing.T) {
	env := newTestEnv(t)
	env.reconcileUntilSettled()
	env.setTag("cost", "4711")
	env.fault = stepFault{step: 2, status: http.StatusTooManyRequests}
	_, err := env.reconcile()
	fixture.WantError(t, "the update", err, "UpdateScaleSet")
	env.setTag("cost", "")
	env.Cluster.Tokens.Rotate()
	env.reconcileUntilSettled()
	env.addPolicyTag(env.desiredScaleSet(), "cost")
	if writes := env.listWritesUntilSettled(); len(writes) > 0 {
		t.Errorf("got %q", writes)
	}
}

func TestLeavingInstancesAreKeptWhenTheirReplacementsFail(t *testing.T) {
	env := newTestEnv(t)
	env.reconcileUntilSettled()
	env.Cluster.DrainsBlocked = true
	env.SetVersion("v1.32.0")
	for range 3 {
		_, _ = env.reconcile()
		env.Tick()
	}
	for _, i := range env.desiredScaleSet().Instances {
		i.Power = "stopped"
	}
	env.Cluster.DrainsBlocked = false
	plan, err := env.reconcile()
	if fixture.Check(t, err); len(env.listWrites()) > 0 || env.countInstances(env.isDrained) > 0 || !strings.Contains(plan.Waiting.Message, "keeps 3 leaving instances") {
		t.Errorf("got %v", plan)
	}
}

func TestSomeoneElsesSettingOwnsTheCapacity(t *testing.T) {
	env := newTestEnv(t)
	env.reconcileUntilSettled()
	env.Azure.DeleteSetting(env.Azure.Settings()[0])
	fixture.Check(t, env.putForeignSetting("ops", fixture.ScaleSet, 5, 5, azuresim.Object{}))
	env.Tick()
	env.Request.Inputs.Replicas = new(2)
	plan := env.reconcileUntilSettled()
	if len(plan.Warnings) != 1 || plan.Warnings[0].Code != pool.WarnForeignSetting || *env.outputs.Replicas != 5 || env.outputs.AutoscaleSettingID != nil {
		t.Errorf("warnings %v, outputs %+v", plan.Warnings, env.outputs)
	}
	env.Request.Deleting = true
	if env.reconcileUntilSettled(); len(env.Azure.ScaleSets()) != 0 || env.Azure.Setting("ops") == nil {
		t.Error("the destroy left the scale set, or took the setting")
	}
}

func TestASettingKeepsOthersNotifications(t *testing.T) {
	env := newTestEnv(t)
	env.reconcileUntilSettled()
	const address = "properties.notifications.email.customEmails"
	body := fixture.Object(t, env.Azure.Settings()[0].Model)
	azuresim.At[azuresim.Object](body, "properties")["notifications"] = []any{azuresim.Object{"operation": "Scale", "email": azuresim.Object{"customEmails": []any{"ops@example.com"}}}}
	fixture.Check(t, env.Azure.PutSetting(env.Azure.Settings()[0].Name, body))
	env.Request.Inputs.Replicas = new(4)
	if env.reconcileUntilSettled(); fmt.Sprint(azuresim.At[[]any](env.Azure.Settings()[0].Model, address)) != "[ops@example.com]" {
		t.Errorf("the setting is %v", env.Azure.Settings()[0].Model)
	}
}

func TestDestroyFindsWhatAStaleListHides(t *testing.T) {
	for passes, list := range []azuresim.List{azuresim.ScaleSets, azuresim.Settings} {
		env := newTestEnv(t)
		env.Azure.Freeze(list)
		for range passes + 1 {
			_, err := env.reconcile()
			fixture.Check(t, err)
		}
		env.Request.Deleting = true
		env.reconcileUntilSettled()
		env.auditNothingLeft()
	}
}

func TestAMissingGroupIsEmpty(t *testing.T) {
	env := newTestEnv(t)
	env.reconcileUntilSettled()
	env.Azure.DeleteGroup()
	env.Request.Deleting = true
	// Azure can return 404 for 15 minutes after a create, so the destroy ends only then.
	for _, want := range []pool.Code{pool.WaitList, ""} {
		if plan, err := env.reconcile(); err != nil || plan.Waiting.Code != want || plan.Settled != (want == "") || env.outputs.Health.State != "terminated" {
			t.Errorf("got %v, %v and %v", plan, env.outputs.Health, err)
		}
		env.Advance(15 * time.Minute)
	}
}

func TestMembersArePublishedWhenPlanningFails(t *testing.T) {
	env := newTestEnv(t)
	env.reconcileUntilSettled()
	env.hasInvalidInputs, env.variables().VMSize, env.outputs = true, "large", pool.Outputs{}
	if _, err := env.reconcile(); !errors.Is(err, pool.ErrInvalid) || len(env.outputs.ProviderIDList) != 3 {
		t.Errorf("got %v and %v", err, env.outputs)
	}
}
