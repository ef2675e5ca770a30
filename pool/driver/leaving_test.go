package driver_test

import (
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func TestARollEmptiesNoZone(t *testing.T) {
	env := newLeanEnv(t, 3)
	env.variables().RollMaxSurge = lifecycle.SurgeCount(1)
	// The oldest instance is then no longer in the zone that the first new one gets.
	fixture.Check(t, env.Cloud.Evict(env.reconcileUntilSettled().listLive()[0]))
	env.Advance(2 * time.Minute)
	old := env.reconcileUntilSettled().onlyScaleSet()
	env.SetVersion("v1.32.0")
	env.requireWithin(time.Hour, "the roll ends", func() bool {
		zones := map[string]bool{}
		for _, i := range env.Cloud.Instances() {
			if env.findNode(i.ProviderID).IsServing() {
				zones[i.Zone] = true
			}
		}
		env.expect(len(zones) == 3, "a serving Node in each zone, not only in %v", zones)
		return len(env.listLive(old)) == 0
	})
}

func TestAFallOfReplicasInARollTakesTheMarkedNodes(t *testing.T) {
	for name, c := range map[string]struct{ old, desired, fall, gone int }{
		"a new one":          {desired: 1, fall: 1, gone: 1},
		"an old one":         {old: 1, fall: 1, gone: 1},
		"one of each":        {old: 1, desired: 1, fall: 2, gone: 2},
		"more than the fall": {old: 2, fall: 1, gone: 1},
		"no fall":            {old: 1, desired: 1},
	} {
		t.Run(name, func(t *testing.T) {
			env := newLeanEnv(t, 4)
			env.variables().DirectScaling = true
			old := env.reconcileUntilSettled().listLive()
			env.startPausedRoll()
			desired := slices.DeleteFunc(env.listLive(), func(id string) bool { return slices.Contains(old, id) })
			marked := slices.Concat(old[len(old)-c.old:], desired[:c.desired])
			for _, id := range marked {
				env.findNode(id).RemoveFirst = true
			}
			env.SetReplicas(4 - c.fall)
			env.ReconcileFor(2 * time.Minute)
			gone := slices.DeleteFunc(slices.Concat(old, desired), env.isLive)
			env.expect(len(gone) == c.gone && !slices.ContainsFunc(gone, func(id string) bool { return !env.findNode(id).RemoveFirst || !env.findNode(id).Drained }),
				"%d marked instances are drained and deleted, not %v", c.gone, gone)
		})
	}
}

func TestAnOutsideScalerThatGrowsAHalfRolledScaleSetRaisesTheTarget(t *testing.T) {
	env := newLeanEnv(t, 4)
	env.enableAutoscaling(1)
	env.variables().Autoscaler, env.variables().RollMaxSurge = pool.AutoscalerExternal, lifecycle.SurgeCount(1)
	old := env.reconcileUntilSettled().onlyScaleSet()
	env.SetVersion("v1.32.0")
	env.requireWithin(time.Hour, "half of the roll", func() bool { return len(env.listLive(old)) == 2 })
	env.Advance(time.Minute)
	env.resize(old, 4)
	env.reconcileUntilSettled().expectReady(6)
}
