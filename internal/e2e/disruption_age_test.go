package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// exceedMaxAge makes every instance older than the maximum.
func (tr *transcript) exceedMaxAge() {
	tr.variables().MaxNodeAgeHours = new(2)
	tr.Advance(2 * time.Hour)
}

func (tr *modeTranscript) countOriginals() int {
	return tr.countInstances(func(_ *azuresim.ScaleSet, i *azuresim.Instance) bool { return slices.Contains(tr.original, i) })
}

func (tr *modeTranscript) expectAllReplaced(n int) {
	tr.t.Helper()
	tr.expectFinalSizeAllDrained(n)
	tr.expect(tr.countOriginals() == 0, "None of the first instances is left.")
}

// startAgeReplacement starts a batch, and returns once a successor exists.
func (tr *modeTranscript) startAgeReplacement() {
	tr.exceedMaxAge()
	tr.stepUntil(func() bool { return len(tr.first.Instances) > 4 })
}

// unlistedSurge freezes the lists just before a batch raises the capacity, and then closes the window.
func unlistedSurge(before func(*modeTranscript)) func(*modeTranscript) {
	return func(tr *modeTranscript) {
		tr.exceedMaxAge()
		before(tr)
		for _, list := range laggingLists {
			tr.Azure.Freeze(list)
		}
		tr.step()
		tr.closeWindow()
		tr.setTag("team", "a")
		tr.stepFor(5 * time.Minute)
		tr.expectAllReplacedAfterListLag()
	}
}

func (tr *modeTranscript) expectAllReplacedAfterListLag() {
	tr.t.Helper()
	tr.Azure.ClearListLag()
	tr.stepFor(20 * time.Minute)
	tr.openWindow()
	tr.expectAllReplaced(4)
}

func TestMaxNodeAgeHours(t *testing.T) {
	paced := func(surge lifecycle.Surge, maxUnavailable, fewest, most int) func(*modeTranscript) {
		return func(tr *modeTranscript) {
			tr.variables().RollMaxSurge, tr.variables().RollMaxUnavailable = surge, lifecycle.AllowanceCount(maxUnavailable)
			tr.exceedMaxAge()
			tr.expectAllReplaced(4)
			tr.expect(tr.minWorking == fewest && tr.maxInstances == most && len(tr.removals.all) == 4, "It had %d to %d instances, and replaced each once.", fewest, most)
		}
	}
	runInEachScalingMode(t, map[string]func(*modeTranscript){
		"the surge is 1 if unset": paced(lifecycle.Surge{}, 0, 4, 5),
		"a surge of 3":            paced(lifecycle.SurgeCount(3), 0, 4, 7),
		"no surge":                paced(lifecycle.SurgeCount(0), 2, 2, 4),
		"a surge and one missing": paced(lifecycle.SurgeCount(1), 1, 3, 5),
		"Azure is slow": func(tr *modeTranscript) {
			tr.Azure.Delay, tr.Azure.LateCapacity, tr.Azure.LateModel, tr.Cluster.DrainDuration = 2, true, true, slowDrain
			paced(lifecycle.SurgeCount(2), 0, 4, 6)(tr)
		},
		"only older instances go, the oldest first": func(tr *modeTranscript) {
			for n := 5; n <= 6; n++ {
				tr.Advance(20 * time.Minute)
				tr.requestSize(n)
				tr.expectFinalSize(n)
			}
			fifth := tr.first.Instances[4]
			tr.variables().MaxNodeAgeHours = new(2)
			tr.Advance(fifth.Created.Add(2 * time.Hour).Sub(tr.Now()))
			tr.stepUntil(func() bool {
				return slices.ContainsFunc(tr.plan.Steps, func(step pool.Step) bool { return step.Cause == pool.CauseAge })
			})
			tr.expectAllReplaced(6)
			tr.expect(len(tr.removals.all) == 5 && tr.removals.all[4] == fifth, "Five went, and the youngest of them last.")
		},
		"successors get the latest model": func(tr *modeTranscript) {
			tr.variables().ImageID = "/communityGalleries/g/images/other/versions/{semver}"
			tr.exceedMaxAge()
			tr.expectAllReplaced(4)
			tr.expect(tr.desiredScaleSet() == tr.first && len(tr.removals.all) == 4 && tr.countInstances(func(_ *azuresim.ScaleSet, i *azuresim.Instance) bool { return i.Image == tr.desiredImage() }) == 4, "All have the new image.")
		},
		"no batch starts while the pool is short": func(tr *modeTranscript) {
			tr.nodeOf(tr.original[1]).Down = true
			tr.exceedMaxAge()
			tr.stepTimes(4)
			tr.expect(tr.hasNoRemovals() && tr.maxInstances == 4 && hasWarning(tr.plan, pool.WarnReplacementHeld, "serve"), "Nothing starts, and a warning says why.")
			tr.clearFaults()
			tr.expectAllReplaced(4)
		},
		"no batch starts under a pause": func(tr *modeTranscript) {
			tr.variables().RollPaused = true
			tr.exceedMaxAge()
			tr.stepTimes(4)
			tr.expect(tr.hasNoRemovals() && tr.maxInstances == 4 && tr.plan.Settled, "Nothing starts.")
		},
		"a pause stops a batch": func(tr *modeTranscript) {
			tr.startAgeReplacement()
			tr.variables().RollPaused = true
			tr.stepTimes(10)
			tr.expect(tr.hasNoRemovals() && len(tr.first.Instances) == 5, "Nothing goes, and the surge stays.")
			tr.variables().RollPaused = false
			tr.expectAllReplaced(4)
		},
		"a roll takes over the size": func(tr *modeTranscript) {
			tr.variables().RollMaxSurge = lifecycle.SurgeCount(2)
			tr.startAgeReplacement()
			tr.SetVersion("v1.32.0")
			tr.expectAllReplaced(4)
			tr.expect(tr.minWorking == 4, "Never fewer than 4 worked.")
		},
		"a roll takes over the size of a batch with no surge": func(tr *modeTranscript) {
			tr.variables().RollMaxSurge, tr.variables().RollMaxUnavailable = lifecycle.SurgeCount(0), lifecycle.AllowanceCount(2)
			tr.exceedMaxAge()
			tr.stepUntil(func() bool { return tr.first.Capacity < 4 || len(tr.removals.all) > 0 })
			tr.SetVersion("v1.32.0")
			tr.expectAllReplaced(4)
		},
		"a roll that is reverted gives the size back": func(tr *modeTranscript) {
			version := *tr.Request.Inputs.KubernetesVersion
			tr.variables().MinReadySeconds = new(300)
			tr.exceedMaxAge()
			tr.stepUntil(func() bool { return tr.countInstances(tr.isServing) == 5 })
			tr.closeWindow()
			tr.SetVersion("v1.32.0")
			tr.stepTimes(2)
			tr.SetVersion(version)
			tr.stepTimes(4)
			tr.openWindow()
			tr.expectAllReplaced(4)
		},
		"a reverted roll gives the size back to a batch with no surge": func(tr *modeTranscript) {
			version := *tr.Request.Inputs.KubernetesVersion
			tr.variables().RollMaxSurge, tr.variables().RollMaxUnavailable = lifecycle.SurgeCount(0), lifecycle.AllowanceCount(1)
			tr.Cluster.DrainsBlocked = true
			tr.exceedMaxAge()
			tr.stepUntil(func() bool { return tr.countCordoned() > 0 })
			tr.closeWindow()
			tr.SetVersion("v1.32.0")
			tr.stepTimes(2)
			tr.SetVersion(version)
			tr.stepTimes(4)
			tr.Cluster.DrainsBlocked = false
			tr.openWindow()
			tr.expectAllReplaced(4)
		},
		"a paused roll's new scale set follows a lower size": func(tr *modeTranscript) {
			tr.startAgeReplacement()
			tr.variables().RollPaused = true
			tr.SetVersion("v1.32.0")
			tr.stepTimes(8)
			tr.lowerTo(2)
			tr.stepFor(20 * time.Minute)
			isOutside := tr.variables().Autoscaler == pool.AutoscalerExternal
			tr.expect(isOutside || len(tr.desiredScaleSet().Instances) == 2, "The new scale set has 2 instances, unless its scaler keeps more.")
		},
		"a surge that the lists show only after the window has closed stays": unlistedSurge(func(*modeTranscript) {}),
		"an unlisted surge stays after the first replacement too": unlistedSurge(func(tr *modeTranscript) {
			tr.stepUntil(func() bool { return len(tr.removals.all) == 1 && len(tr.first.Instances) == 4 })
		}),
		"an unlisted surge stays if its write was throttled for long": unlistedSurge(func(tr *modeTranscript) {
			tr.fault = stepFault{step: 2, status: http.StatusTooManyRequests}
			tr.step()
			tr.Advance(16 * time.Minute)
		}),
		"an unlisted surge stays through a reverted roll": func(tr *modeTranscript) {
			version := *tr.Request.Inputs.KubernetesVersion
			tr.exceedMaxAge()
			for _, list := range laggingLists {
				tr.Azure.Freeze(list)
			}
			tr.step()
			tr.closeWindow()
			tr.SetVersion("v1.32.0")
			tr.stepTimes(2)
			tr.SetVersion(version)
			tr.stepTimes(2)
			tr.expectAllReplacedAfterListLag()
		},
		"a surge that only the capacity shows stays while a revert ends a roll": func(tr *modeTranscript) {
			version := *tr.Request.Inputs.KubernetesVersion
			tr.givesNodes = false
			tr.Azure.Freeze(azuresim.Instances)
			tr.startAgeReplacement()
			tr.variables().RollPaused = true
			tr.SetVersion("v1.32.0")
			tr.stepTimes(2)
			tr.SetVersion(version)
			tr.stepTimes(4)
			tr.variables().RollPaused = false
			tr.expectAllReplacedAfterListLag()
		},
		"a surge stays when the lists go back to before it": func(tr *modeTranscript) {
			tr.Azure.KeepHistory(maxListLag)
			tr.exceedMaxAge()
			tr.step()
			tr.closeWindow()
			tr.stepTimes(4)
			for _, list := range laggingLists {
				tr.Azure.Lag(list, 5*time.Minute)
			}
			tr.setTag("team", "a")
			tr.stepTimes(2)
			tr.expectAllReplacedAfterListLag()
		},
		"a list that lacks the instances does not take back the surge": func(tr *modeTranscript) {
			tr.exceedMaxAge()
			_, _ = tr.reconcile()
			tr.Azure.OmitOnce(azuresim.Instances, tr.first.Name)
			_, _ = tr.reconcile()
			setting := tr.Azure.SettingOf(tr.first.Name)
			tr.expect(setting == nil || setting.Min == 5, "The setting still holds the surge.")
			tr.expectAllReplaced(4)
		},
		"a scale-out stands after a surge was given up": func(tr *modeTranscript) {
			tr.Azure.Quota = 4
			tr.exceedMaxAge()
			tr.stepFor(5 * time.Minute)
			tr.variables().MaxNodeAgeHours = nil
			tr.stepFor(3 * time.Minute)
			tr.Azure.Quota = 0
			tr.requestSize(5)
			tr.expectFinalSizeAllDrained(5)
		},
		"a surge that Azure never took is given up": func(tr *modeTranscript) {
			tr.exceedMaxAge()
			tr.fault = stepFault{step: 2, status: http.StatusTooManyRequests}
			tr.step()
			tr.closeWindow()
			tr.expectFinalSizeAllDrained(4)
			tr.expect(tr.maxInstances == 4 && tr.countOriginals() == 4, "Nothing was added or replaced.")
		},
		"a rise above the surge adds to the size": func(tr *modeTranscript) {
			tr.startAgeReplacement()
			tr.requestSize(7)
			tr.expectAllReplaced(map[bool]int{true: 6, false: 7}[tr.Request.Inputs.Autoscaling.Enabled])
		},
		"a fall lowers the size": func(tr *modeTranscript) {
			tr.startAgeReplacement()
			tr.step()
			if tr.hasOutsideScaler() {
				tr.stepUntil(func() bool { return tr.first.Capacity == 5 })
				tr.resize(tr.first, 2)
				tr.Tick()
				tr.removals.undrained = nil
			} else {
				tr.SetReplicas(2)
				tr.Request.Inputs.Autoscaling.Max = min(tr.Request.Inputs.Autoscaling.Max, 2)
			}
			tr.expectAllReplaced(2)
		},
		"others' tags stay on the setting": func(tr *modeTranscript) {
			setting := tr.Azure.SettingOf(tr.first.Name)
			if setting != nil {
				tr.addSettingTag(setting)
			}
			tr.exceedMaxAge()
			tr.expectAllReplaced(4)
			tr.expect(setting == nil || tr.Azure.SettingOf(tr.first.Name).Tags()["audited"] != nil, "The tag is still there.")
		},
		"the surge may pass the maximum": func(tr *modeTranscript) {
			tr.Request.Inputs.Autoscaling.Max = min(tr.Request.Inputs.Autoscaling.Max, 4)
			paced(lifecycle.Surge{}, 0, 4, 5)(tr)
		},
		"a batch with no quota ends when the variable is unset": func(tr *modeTranscript) {
			tr.Azure.Quota = 4
			tr.exceedMaxAge()
			tr.stepFor(5 * time.Minute)
			tr.expect(tr.hasNoRemovals() && !tr.plan.Settled, "It waits.")
			tr.variables().MaxNodeAgeHours = nil
			tr.expectFinalSizeAllDrained(4)
			tr.expect(tr.hasNoRemovals(), "Nothing went.")
		},
		"a batch that Azure refuses ends when the variable is unset": func(tr *modeTranscript) {
			tr.Azure.Quota, tr.Azure.QuotaRefuses = 4, true
			tr.exceedMaxAge()
			tr.stepFor(5 * time.Minute)
			tr.variables().MaxNodeAgeHours = nil
			tr.expectFinalSizeAllDrained(4)
			tr.expect(tr.hasNoRemovals(), "Nothing went.")
		},
		"a successor that never joins goes when the variable is unset": func(tr *modeTranscript) {
			tr.failNextBoots(1, azuresim.TimesOut)
			tr.startAgeReplacement()
			tr.stepFor(5 * time.Minute)
			tr.expect(tr.hasNoRemovals(), "Nothing went.")
			tr.variables().MaxNodeAgeHours = nil
			tr.expectFinalSizeAllDrained(4)
			tr.expect(tr.countOriginals() == 4, "The first instances are all left.")
		},
	})
}
