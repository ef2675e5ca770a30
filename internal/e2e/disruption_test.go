package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// modeTranscript is a transcript that starts with a settled pool of 4, under one of the four ways of scaling. Its text is shown only if it fails.
type modeTranscript struct {
	*transcript
	first *azuresim.ScaleSet
	// original are the instances that it starts with.
	original []*azuresim.Instance
	removals *removalLog
}

// runInEachScalingMode runs each case under every way of scaling, and in a quick run under one.
func runInEachScalingMode(t *testing.T, cases map[string]func(*modeTranscript)) {
	for c, name := range slices.Sorted(maps.Keys(cases)) {
		for m, mode := range []string{"setting", "direct", "autoscale", "outside scaler"} {
			if !testkit.Includes(c+m, 4) {
				continue
			}
			t.Run(name+"/"+mode, func(t *testing.T) {
				tr := &transcript{testEnv: newTestEnv(t)}
				defer func() {
					if t.Failed() {
						t.Logf("the transcript so far:\n%s", &tr.text)
					}
				}()
				tr.restartDriver(leanOptions)
				tr.givesNodes, tr.variables().DirectScaling = true, mode == "direct"
				if scaler, has := map[string]pool.Autoscaler{"autoscale": pool.AutoscalerNative, "outside scaler": pool.AutoscalerExternal}[mode]; has {
					tr.createAutoscaledPool(scaler, 4)
				} else {
					tr.createPool(4)
				}
				tr.logEvent("%s", name)
				cases[name](&modeTranscript{tr, tr.desiredScaleSet(), slices.Clone(tr.desiredScaleSet().Instances), tr.watchRemovals()})
			})
		}
	}
}

func (tr *transcript) countCordoned() int {
	return tr.countInstances(func(set *azuresim.ScaleSet, i *azuresim.Instance) bool {
		return tr.nodeOf(i).Cordoned && !i.Deleting() && !set.Deleting
	})
}

func (tr *modeTranscript) hasNoRemovals() bool {
	return tr.countCordoned() == 0 && len(tr.removals.all) == 0
}

func (tr *modeTranscript) hasOutsideScaler() bool {
	return tr.Request.Inputs.Autoscaling.Enabled && tr.variables().Autoscaler == pool.AutoscalerExternal
}

// expectFinalSizeAllDrained asserts a pool of n that has lost no pod.
func (tr *modeTranscript) expectFinalSizeAllDrained(n int) {
	tr.t.Helper()
	tr.expectFinalSize(n)
	tr.expect(len(tr.removals.undrained) == 0, "No instance went with pods.")
}

// rollUntilReady starts a roll, and returns when its first Node became Ready.
func (tr *modeTranscript) rollUntilReady() time.Time {
	tr.SetVersion("v1.32.0")
	tr.stepUntil(func() bool {
		set := tr.desiredScaleSet()
		return set != nil && len(set.Instances) > 0 && tr.nodeOf(set.Instances[0]).Ready
	})
	return tr.nodeOf(tr.desiredScaleSet().Instances[0]).Since
}

// minReady is min_ready_seconds in these scenarios.
const minReady = 5 * time.Minute

// expectFirstDrainAfterMinReady asserts that the first drain comes that long after start, or up to a minute later.
func (tr *modeTranscript) expectFirstDrainAfterMinReady(start time.Time) {
	tr.t.Helper()
	tr.stepUntil(func() bool { return !tr.hasNoRemovals() })
	took := tr.Now().Sub(start) - azuresim.TickLength
	tr.expect(took >= minReady && took <= minReady+time.Minute, "The first drain comes after %v, and is due after %v.", took, minReady)
}

func TestMinReadySeconds(t *testing.T) {
	cases := map[string]func(*modeTranscript){
		"a roll waits, and says until when": func(tr *modeTranscript) {
			ready := tr.rollUntilReady()
			tr.stepTimes(2)
			tr.expect(strings.Contains(tr.plan.Waiting.Message, ready.Add(minReady).Format(time.RFC3339)), "The wait names the time.")
			tr.expectFirstDrainAfterMinReady(ready)
			tr.expectFinalSizeAllDrained(4)
		},
		"a break between two reconciles starts the time again": func(tr *modeTranscript) {
			tr.rollUntilReady()
			tr.stepFor(3 * time.Minute)
			node := tr.nodeOf(tr.desiredScaleSet().Instances[0])
			node.Down = true
			tr.Tick()
			node.Down = false
			tr.expectFirstDrainAfterMinReady(tr.Now())
		},
		"with no Since it runs from the first reconcile": func(tr *modeTranscript) {
			tr.Cluster.OmitsTimes = true
			tr.rollUntilReady()
			tr.Advance(time.Hour)
			tr.expectFirstDrainAfterMinReady(tr.Now())
			tr.expectFinalSizeAllDrained(4)
		},
		"with no Since a break starts the time again": func(tr *modeTranscript) {
			tr.Cluster.OmitsTimes = true
			tr.rollUntilReady()
			tr.stepFor(3 * time.Minute)
			node := tr.nodeOf(tr.desiredScaleSet().Instances[0])
			node.Down = true
			tr.step()
			node.Down = false
			tr.expectFirstDrainAfterMinReady(tr.Now())
		},
		"with no Since a revert does not start the time again": func(tr *modeTranscript) {
			tr.Cluster.OmitsTimes = true
			version := *tr.Request.Inputs.KubernetesVersion
			tr.stepFor(2 * minReady)
			tr.rollUntilReady()
			tr.step()
			tr.SetVersion(version)
			tr.stepFor(minReady / 2)
			tr.expect(len(tr.removals.all) > 0 && !slices.ContainsFunc(tr.removals.all, func(i *azuresim.Instance) bool { return slices.Contains(tr.original, i) }), "The new instances went.")
			tr.expectFinalSize(4)
		},
		"nodes that die young replace nothing": func(tr *modeTranscript) {
			tr.rollUntilReady()
			tr.stepFor(4 * time.Minute)
			tr.canJoinFrom = func(name string) bool { return name == tr.first.Name }
			tr.stepFor(5 * time.Minute)
			tr.expect(tr.hasNoRemovals(), "The old nodes are untouched.")
		},
		"a young pool can be rolled with no surge": func(tr *modeTranscript) {
			tr.variables().RollMaxSurge, tr.variables().RollMaxUnavailable = lifecycle.SurgeCount(0), lifecycle.AllowanceCount(1)
			tr.SetVersion("v1.32.0")
			tr.stepFor(4 * time.Minute)
			tr.expect(len(tr.removals.all) == 1, "One old instance went at once, and the next waits.")
			tr.expectFinalSizeAllDrained(4)
			tr.expect(tr.minWorking == 3, "Never fewer than 3 worked.")
		},
		"a successor of an aged instance waits too": func(tr *modeTranscript) {
			tr.exceedMaxAge()
			tr.stepUntil(func() bool { return tr.countInstances(tr.isServing) == 5 })
			tr.expectFirstDrainAfterMinReady(tr.nodeOf(tr.first.Instances[4]).Since)
			tr.expectAllReplaced(4)
		},
		"a request does not wait": func(tr *modeTranscript) {
			tr.nodeOf(tr.original[0]).Remove = true
			tr.stepTimes(3)
			tr.expect(len(tr.removals.all) == 1, "The instance is gone.")
		},
		"with no Nodes nothing goes": func(tr *modeTranscript) {
			tr.givesNodes = false
			tr.SetVersion("v1.32.0")
			tr.stepFor(2 * minReady)
			tr.expect(tr.hasNoRemovals() && hasWarning(tr.plan, pool.WarnLimitNeedsTime, "min_ready_seconds"), "Nothing went, and a warning says why.")
		},
		"ten minutes outlast an outside scaler": func(tr *modeTranscript) {
			for _, n := range []int{599, 600} {
				tr.variables().MinReadySeconds = &n
				tr.step()
				tr.expect(tr.plan.Settled && hasWarning(tr.plan, pool.WarnMinReadyOutlastsScaler, "") == (n == 600 && tr.hasOutsideScaler()), "Only 600 and an outside scaler bring the warning.")
			}
		},
	}
	runInEachScalingMode(t, withEach(cases, func(tr *modeTranscript) { tr.variables().MinReadySeconds = new(300) }))
}

// withEach starts every case in the same way.
func withEach(cases map[string]func(*modeTranscript), start func(*modeTranscript)) map[string]func(*modeTranscript) {
	for name, run := range cases {
		cases[name] = func(tr *modeTranscript) { start(tr); run(tr) }
	}
	return cases
}

// rollUntilBlocked starts a roll in which no drain finishes.
func (tr *modeTranscript) rollUntilBlocked() {
	tr.Cluster.DrainsBlocked = true
	tr.SetVersion("v1.32.0")
	tr.stepUntil(func() bool { return tr.countCordoned() > 0 })
}

func TestMaxConcurrentDrains(t *testing.T) {
	limitedTo := func(limit lifecycle.DrainLimit, n int) func(*modeTranscript) {
		return func(tr *modeTranscript) {
			tr.variables().MaxConcurrentDrains = limit
			tr.rollUntilBlocked()
			tr.stepTimes(4)
			tr.expect(tr.countCordoned() == n && tr.plan.Counts.Leaving == n, "%d are cordoned, and no others are marked.", n)
			tr.Cluster.DrainsBlocked, tr.Cluster.DrainDuration = false, slowDrain
			tr.expectFinalSizeAllDrained(4)
		}
	}
	cases := map[string]func(*modeTranscript){
		"a count":                limitedTo(lifecycle.DrainCount(3), 3),
		"a percentage rounds up": limitedTo(lifecycle.DrainPercent(26), 2),
		"a pause costs no more than the limit": func(tr *modeTranscript) {
			tr.rollUntilBlocked()
			tr.variables().RollPaused, tr.Cluster.DrainsBlocked = true, false
			tr.stepTimes(8)
			tr.expect(len(tr.removals.all) == 1 && tr.countCordoned() == 0, "One went.")
		},
		"a revert costs no more than the limit": func(tr *modeTranscript) {
			tr.rollUntilBlocked()
			tr.SetVersion("v1.31.4")
			tr.Cluster.DrainsBlocked = false
			tr.expectFinalSizeAllDrained(4)
			tr.expect(tr.countOriginals() == 3, "Three of the first instances are left.")
		},
		"a request does not count": func(tr *modeTranscript) {
			tr.rollUntilBlocked()
			tr.Cluster.DrainsBlocked = false
			for _, i := range tr.original {
				tr.nodeOf(i).DrainBlocked = true
			}
			successor := tr.desiredScaleSet().Instances[0]
			tr.nodeOf(successor).Remove = true
			tr.stepTimes(6)
			tr.expect(slices.Contains(tr.removals.all, successor), "The requested instance went.")
		},
		"a repair does not count": func(tr *modeTranscript) {
			tr.variables().RepairAfterMinutes = new(5)
			tr.rollUntilBlocked()
			tr.Cluster.DrainsBlocked = false
			for _, i := range tr.original {
				tr.nodeOf(i).DrainBlocked = true
			}
			successor := tr.desiredScaleSet().Instances[0]
			tr.nodeOf(successor).Down = true
			tr.stepFor(8 * time.Minute)
			tr.expect(slices.Contains(tr.removals.all, successor), "The broken successor went.")
		},
		"an instance that needs no drain does not count": func(tr *modeTranscript) {
			tr.rollUntilBlocked()
			stopped := tr.original[slices.IndexFunc(tr.original, func(i *azuresim.Instance) bool { return !tr.nodeOf(i).Cordoned })]
			stopped.Power = "stopped"
			tr.stepFor(8 * time.Minute)
			tr.expect(slices.Contains(tr.removals.all, stopped) && tr.countCordoned() == 1, "The stopped instance went.")
		},
		"it slows a batch": func(tr *modeTranscript) {
			tr.variables().RollMaxSurge, tr.Cluster.DrainsBlocked = lifecycle.SurgeCount(3), true
			tr.exceedMaxAge()
			tr.stepTimes(8)
			tr.expect(tr.countCordoned() == 1, "One is cordoned.")
			tr.Cluster.DrainsBlocked = false
			tr.expectAllReplaced(4)
		},
		"it slows a direct scale-in": func(tr *modeTranscript) {
			tr.Request.Inputs.Autoscaling, tr.variables().DirectScaling, tr.Cluster.DrainsBlocked = pool.Autoscaling{}, true, true
			tr.SetReplicas(1)
			tr.stepTimes(4)
			tr.expect(tr.countCordoned() == 1, "One is cordoned.")
			tr.Cluster.DrainsBlocked = false
			tr.expectFinalSizeAllDrained(1)
		},
	}
	runInEachScalingMode(t, withEach(cases, func(tr *modeTranscript) { tr.variables().MaxConcurrentDrains = lifecycle.DrainCount(1) }))
}

func TestDrainTimeoutSeconds(t *testing.T) {
	const timeout = 5 * time.Minute
	deleteComesAfter := func(tr *modeTranscript, d time.Duration) {
		tr.t.Helper()
		start := tr.Now()
		tr.stepUntil(func() bool {
			return slices.ContainsFunc(tr.original, func(i *azuresim.Instance) bool { return tr.recordOf(i).deleteSent })
		})
		took := tr.Now().Sub(start)
		tr.expect(took >= d-azuresim.TickLength && took <= d+time.Minute && hasWarning(tr.plan, pool.WarnDrainTimedOut, ""), "The delete comes after %v, is due after %v, and has its warning.", took, d)
	}
	crashesBeforeTheDrain := func(crashes int, apart time.Duration) func(*modeTranscript) {
		return func(tr *modeTranscript) {
			tr.variables().DrainTimeoutSeconds, tr.nodeOf(tr.original[0]).Remove = new(60), true
			for range crashes {
				tr.fault = stepFault{step: 1, status: http.StatusInternalServerError, afterEffect: true}
				tr.logReconcile()
				tr.expect(tr.err != nil && tr.hasNoRemovals(), "The controller crashed between the save and the drain.")
				tr.Advance(apart)
			}
			tr.stepTimes(3)
			tr.expect(len(tr.removals.all) == 1 && len(tr.removals.undrained) == 0, "The instance was drained.")
		}
	}
	cases := map[string]func(*modeTranscript){
		"a stuck pod does not hold a roll": func(tr *modeTranscript) {
			tr.rollUntilBlocked()
			deleteComesAfter(tr, timeout)
			tr.expectFinalSize(4)
		},
		"each instance has its own time": func(tr *modeTranscript) {
			tr.variables().MaxConcurrentDrains = lifecycle.DrainCount(1)
			tr.rollUntilBlocked()
			tr.expectFinalSize(4)
			tr.expect(tr.elapsedMinutes() >= 4*timeout.Minutes(), "It took four timeouts.")
		},
		"nor a request": func(tr *modeTranscript) {
			tr.Cluster.DrainsBlocked, tr.nodeOf(tr.original[0]).Remove = true, true
			tr.step()
			deleteComesAfter(tr, timeout)
		},
		"nor a batch": func(tr *modeTranscript) {
			tr.Cluster.DrainsBlocked = true
			tr.exceedMaxAge()
			tr.stepUntil(func() bool { return tr.countCordoned() > 0 })
			deleteComesAfter(tr, timeout)
			tr.expectFinalSize(4)
		},
		"it waits while the pool is short": func(tr *modeTranscript) {
			tr.rollUntilBlocked()
			tr.canJoinFrom = func(name string) bool { return name == tr.first.Name }
			tr.stepFor(2 * timeout)
			tr.expect(len(tr.removals.all) == 0, "Nothing went.")
			tr.canJoinFrom = nil
			tr.expectFinalSize(4)
		},
		"time with no cluster does not count": func(tr *modeTranscript) {
			tr.rollUntilBlocked()
			tr.stepFor(2 * time.Minute)
			tr.Cluster.Unreachable = true
			tr.stepFor(2 * timeout)
			tr.Cluster.Unreachable = false
			deleteComesAfter(tr, timeout-2*time.Minute)
		},
		"time in which Drain fails does not count": func(tr *modeTranscript) {
			tr.givesNodes = false // Only Drain reaches for the cluster.
			tr.rollUntilBlocked()
			tr.stepFor(2 * time.Minute)
			tr.Cluster.Unreachable = true
			tr.stepFor(2 * timeout)
			tr.expect(len(tr.removals.all) == 0, "Nothing went.")
			tr.Cluster.Unreachable = false
			tr.expectFinalSize(4)
		},
		"time in which Drain fails for one instance does not count for it": func(tr *modeTranscript) {
			tr.variables().DrainTimeoutSeconds = new(600)
			tr.rollUntilBlocked()
			tr.stepFor(7 * time.Minute)
			tr.fault = stepFault{step: 6, status: http.StatusInternalServerError}
			tr.step()
			failed := slices.DeleteFunc(slices.Clone(tr.original), func(i *azuresim.Instance) bool { return tr.recordOf(i).drainFailedAt.IsZero() })
			tr.expect(len(failed) == 1, "Drain failed for one instance.")
			tr.Advance(4 * time.Minute)
			tr.stepTimes(3)
			tr.expect(len(tr.removals.all) == 3 && !tr.recordOf(failed[0]).deleteSent, "Only the others went.")
			tr.expectFinalSize(4)
		},
		"a Node whose drain keeps failing does not stop the time of the others": func(tr *modeTranscript) {
			tr.variables().DrainTimeoutSeconds = new(600)
			tr.rollUntilBlocked()
			failing := tr.nodeOf(tr.original[0])
			failing.DrainError = clustersim.ErrUnreachable
			tr.stepFor(20 * time.Minute)
			tr.expect(len(tr.removals.all) == 3 && !tr.recordOf(failing.Instance).deleteSent, "Only the others went.")
			failing.DrainError = nil
			tr.expectFinalSize(4)
		},
		"the time does not start before Drain is called": crashesBeforeTheDrain(1, 90*time.Second),
		"however often the controller crashes":           crashesBeforeTheDrain(3, 45*time.Second),
		"it warns unless the drains are paced": func(tr *modeTranscript) {
			v := tr.variables()
			for n, change := range []func(){func() {}, func() { v.RollMaxSurge = lifecycle.SurgeCount(1) }, func() { v.RollMaxSurge, v.MaxConcurrentDrains = lifecycle.Surge{}, lifecycle.DrainCount(1) }} {
				change()
				tr.step()
				tr.expect(tr.plan.Settled && hasWarning(tr.plan, pool.WarnDrainTimeoutUnpaced, "") == (n == 0),
					"Only an unpaced roll brings the warning.")
			}
		},
	}
	runInEachScalingMode(t, withEach(cases, func(tr *modeTranscript) {
		tr.disablePacing()
		tr.variables().DrainTimeoutSeconds = new(300)
	}))
}
