package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func (env *testEnv) closeWindow() { env.setWindow(24*time.Hour, 1) }

func (env *testEnv) openWindow() { env.setWindow(-time.Minute, 24) }

func (tr *modeTranscript) hasAzureAutoscale() bool {
	return tr.Request.Inputs.Autoscaling.Enabled && !tr.hasOutsideScaler()
}

// rollOutsideTheWindow returns how many instances the new scale set has: 1 if Azure Autoscale needs a metric.
func (tr *modeTranscript) rollOutsideTheWindow() (fresh int) {
	tr.closeWindow()
	tr.SetVersion("v1.32.0")
	if tr.stepTimes(6); tr.hasAzureAutoscale() {
		fresh = 1
	}
	tr.expectSizes(4, fresh)
	return fresh
}

func (tr *modeTranscript) expectSizes(old, fresh int) {
	tr.t.Helper()
	tr.expect(len(tr.first.Instances) == old && len(tr.desiredScaleSet().Instances) == fresh, "There are %d old instances and %d new ones.", old, fresh)
}

// lowerTo asks for fewer instances, by replicas or by the maximum.
func (tr *modeTranscript) lowerTo(n int) {
	tr.SetReplicas(n)
	tr.Request.Inputs.Autoscaling.Max = min(tr.Request.Inputs.Autoscaling.Max, n)
}

func TestMaintenanceWindows(t *testing.T) {
	runInEachScalingMode(t, withEach(map[string]func(*modeTranscript){
		"a roll waits for the window, and says when it opens": func(tr *modeTranscript) {
			// The simulator's clock starts on a Thursday, at midnight UTC.
			tr.variables().MaintenanceWindows = []pool.MaintenanceWindow{
				{Days: []string{"sat"}, Start: "22:00", Hours: 6}, {Days: []string{"WEDNESDAY"}, Start: "23:00", Hours: 2, UTCOffset: "-02:00"},
			}
			opens := time.Date(2026, time.January, 1, 1, 0, 0, 0, time.UTC)
			tr.SetVersion("v1.32.0")
			tr.stepTimes(6)
			tr.expect(tr.plan.Waiting.Code == pool.WaitMaintenanceWindow && strings.Contains(tr.plan.Waiting.Message, opens.Format(time.RFC3339)), "The wait names the time.")
			tr.Advance(opens.Sub(tr.Now()) - time.Second)
			tr.logReconcile()
			tr.expect(tr.hasNoRemovals() && tr.maxInstances <= 5 && tr.Result.RequeueAfter <= maxRequeueDelay, "A second before, nothing has happened.")
			tr.Advance(time.Second)
			tr.expectAllReplaced(4)
			tr.expect(tr.Now().Sub(opens) < 5*time.Minute, "The roll began when the window opened.")
		},
		"what was marked finishes, and the surge stays": func(tr *modeTranscript) {
			tr.variables().MaxConcurrentDrains = lifecycle.DrainCount(1)
			tr.rollUntilBlocked()
			tr.closeWindow()
			tr.Cluster.DrainsBlocked = false
			tr.stepTimes(10)
			tr.expectSizes(3, 4)
			tr.openWindow()
			tr.expectAllReplaced(4)
		},
		"tokens, requests and repair go on": func(tr *modeTranscript) {
			tr.variables().RepairAfterMinutes = new(5)
			tr.rollOutsideTheWindow()
			tr.Cluster.Tokens.Rotate()
			tr.nodeOf(tr.original[0]).Remove, tr.nodeOf(tr.original[1]).Down = true, true
			tr.stepFor(10 * time.Minute)
			tr.expect(tr.countOriginals() == 2 && tr.hasCurrentToken(tr.desiredScaleSet().CustomData), "Both went, and the token has arrived.")
			tr.expect(tr.Request.Inputs.Autoscaling.Enabled || tr.countInstances(tr.isServing) == 4, "A pool with no scaler has its replicas.")
		},
		"growth goes to the desired scale set": func(tr *modeTranscript) {
			surge := tr.rollOutsideTheWindow()
			tr.SetReplicas(7)
			if tr.Request.Inputs.Autoscaling.Enabled {
				tr.resize(tr.desiredScaleSet(), 3)
			}
			tr.stepTimes(8)
			tr.expectSizes(4, 3)
			tr.openWindow()
			tr.expectAllReplaced(7 - surge)
		},
		"a fall drains old instances first": func(tr *modeTranscript) {
			fresh := tr.rollOutsideTheWindow()
			tr.lowerTo(2)
			tr.stepTimes(10)
			tr.expectSizes(2, fresh)
			tr.openWindow()
			tr.expectAllReplaced(2)
		},
		"a rise and a fall keep the new instances": func(tr *modeTranscript) {
			tr.Request.Inputs.Autoscaling = pool.Autoscaling{}
			tr.rollOutsideTheWindow()
			tr.SetReplicas(7)
			tr.stepTimes(6)
			tr.SetReplicas(4)
			tr.stepTimes(8)
			tr.expectSizes(1, 3)
			tr.SetReplicas(2)
			tr.expectFinalSize(2)
		},
		"the target follows a scaler down": func(tr *modeTranscript) {
			if !tr.Request.Inputs.Autoscaling.Enabled {
				tr.Request.Inputs.Autoscaling, tr.variables().Autoscaler = pool.Autoscaling{Enabled: true, Min: 1, Max: 9}, pool.AutoscalerExternal
			}
			surge := tr.rollOutsideTheWindow()
			for _, c := range []struct{ fresh, replicas int }{{4, 8 - surge}, {1, 5}} {
				tr.resize(tr.desiredScaleSet(), c.fresh)
				tr.stepTimes(6)
				tr.expectSizes(4, c.fresh)
				tr.expect(*tr.outputs.Replicas == c.replicas, "replicas is %d.", c.replicas)
			}
			tr.openWindow()
			tr.expectFinalSize(5)
		},
		"a scaler's fall first uses up the surge": func(tr *modeTranscript) {
			tr.Request.Inputs.Autoscaling, tr.variables().Autoscaler = pool.Autoscaling{Enabled: true, Min: 1, Max: 9}, pool.AutoscalerExternal
			tr.expectFinalSize(4)
			tr.variables().RollMaxSurge, tr.variables().MinReadySeconds = lifecycle.SurgeCount(2), new(300)
			tr.rollUntilReady()
			tr.closeWindow()
			tr.stepTimes(2)
			for _, c := range []struct{ old, replicas int }{{3, 4}, {1, 3}} {
				tr.resize(tr.first, c.old)
				tr.stepTimes(4)
				tr.expectSizes(c.old, 2)
				tr.expect(*tr.outputs.Replicas == c.replicas, "replicas is %d.", c.replicas)
			}
		},
		"a rise above the maximum is no fall": func(tr *modeTranscript) {
			tr.Request.Inputs.Autoscaling, tr.variables().Autoscaler = pool.Autoscaling{Enabled: true, Min: 1, Max: 4}, pool.AutoscalerExternal
			tr.expectFinalSize(4)
			tr.variables().RollPaused = true
			tr.rollUntilReady()
			tr.resize(tr.desiredScaleSet(), 6)
			tr.stepTimes(6)
			tr.expect(tr.hasNoRemovals(), "No old instance went.")
		},
		"aged instances bring no wait": func(tr *modeTranscript) {
			tr.closeWindow()
			tr.exceedMaxAge()
			tr.stepTimes(3)
			tr.expect(tr.plan.Settled && tr.hasNoRemovals() && tr.maxInstances == 4, "The pool is settled.")
			tr.openWindow()
			tr.expectAllReplaced(4)
		},
		"a batch keeps its surge until the next window": func(tr *modeTranscript) {
			tr.startAgeReplacement()
			tr.closeWindow()
			tr.stepTimes(10)
			tr.expect(tr.hasNoRemovals() && len(tr.first.Instances) == 5, "Nothing goes, and the surge stays.")
			tr.openWindow()
			tr.expectAllReplaced(4)
		},
		"a paused roll scales in by the same rule": func(tr *modeTranscript) {
			tr.variables().RollPaused, tr.variables().RollMaxSurge = true, lifecycle.SurgeCount(1)
			tr.SetVersion("v1.32.0")
			tr.stepTimes(6)
			tr.lowerTo(2)
			tr.stepTimes(10)
			tr.expectSizes(2, 1)
			tr.variables().RollPaused = false
			tr.expectAllReplaced(2)
		},
	}, (*modeTranscript).disablePacing))
}

func TestTimesForDashboards(t *testing.T) {
	runInEachScalingMode(t, map[string]func(*modeTranscript){
		"a wait keeps its start while its code stays": func(tr *modeTranscript) {
			tr.expect(tr.Result.Plan.WaitingSince.IsZero(), "A settled pool has no wait.")
			tr.variables().RollPaused = true
			tr.SetVersion("v1.32.0")
			tr.stepUntil(func() bool { return tr.plan.Waiting.Code == pool.WaitRollPaused })
			began := tr.Now().Add(-azuresim.TickLength)
			tr.stepTimes(4)
			tr.restartDriver(leanOptions)
			tr.Azure.OmitOnce(azuresim.ScaleSets, "")
			tr.step()
			tr.expect(tr.plan.Waiting.Code == pool.WaitRollPaused, "One list is empty, and the wait stays.")
			tr.stepTimes(2)
			tr.expect(tr.plan.WaitingSince.Equal(began), "Neither that nor a restart has moved the time.")
			tr.variables().RollPaused = false
			tr.closeWindow()
			began = tr.Now()
			tr.stepTimes(3)
			tr.expect(tr.plan.WaitingSince.Equal(began), "Another code has its own time.")
			tr.openWindow()
			tr.expectFinalSize(4)
			tr.expect(tr.plan.WaitingSince.IsZero(), "The time goes with the wait.")
		},
		"each roll says when it started": func(tr *modeTranscript) {
			tr.startAgeReplacement()
			for _, version := range []string{"v1.32.0", "v1.32.1"} {
				began := tr.Now()
				tr.SetVersion(version)
				tr.step()
				for tr.plan.Roll != nil {
					tr.expect(tr.plan.Roll.Started.Equal(began), "The roll started at %v.", began)
					tr.step()
				}
				tr.expect(tr.Now().Sub(began) > time.Minute, "Several plans told of it.")
				tr.expectFinalSize(4)
			}
		},
		"an instance says when it was created": func(tr *modeTranscript) {
			tr.Advance(time.Hour)
			tr.requestSize(5)
			tr.expectFinalSize(5)
			for n, i := range tr.first.Instances {
				tr.expect(tr.outputs.Instances[n].Created.Equal(i.Created), "Instance %d was created at %v.", i.ID, i.Created)
			}
		},
	})
}

func TestAStateStaysSmallWithEverythingOn(t *testing.T) {
	testkit.SkipUnlessLong(t)
	for name, start := range map[string]func(*testEnv){
		"roll": func(env *testEnv) { env.SetVersion("v1.32.0") },
		"batch": func(env *testEnv) {
			env.variables().RollMaxUnavailable = lifecycle.AllowancePercent(90)
			env.Advance(time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			env.restartDriver(leanOptions)
			v := env.variables()
			env.givesNodes, env.Cluster.OmitsTimes, v.DirectScaling = true, true, true
			v.MinReadySeconds, v.DrainTimeoutSeconds, v.MaxNodeAgeHours, v.RepairAfterMinutes = new(60), new(120), new(1), new(5)
			v.MaxConcurrentDrains = lifecycle.DrainPercent(100)
			env.openWindow()
			env.createPool(1000)
			env.Cluster.DrainsBlocked = true
			start(env)
			largest := 0
			for range 14 {
				env.reconcileUpTo(1)
				largest = max(largest, len(env.Cluster.State.String()))
			}
			if t.Logf("the largest state has %d bytes", largest); largest >= 64<<10 || env.countInstances(func(_ *azuresim.ScaleSet, i *azuresim.Instance) bool { return i.Serial > 1100 }) < 500 {
				t.Errorf("the state is too large, or too few were replaced: %s", env.describeScaleSet(env.desiredScaleSet()))
			}
		})
	}
}
