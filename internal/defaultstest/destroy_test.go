package defaultstest

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func (p *testPool) assertDestroyed(timeout time.Duration) {
	p.t.Helper()
	p.Request.Deleting = true
	p.waitUntil("Gone", timeout, func() bool { return p.Result.Gone })
	p.assertCount("resources", len(p.Azure.ScaleSets())+len(p.Azure.Settings()), 0, 0)
}

func TestDestroyDrainsAllNodesAtOnce(t *testing.T) {
	cases := map[string]func(*testPool){
		"settled":          func(*testPool) {},
		"after lost state": (*testPool).loseState,
		"in a roll":        func(p *testPool) { p.SetVersion(newVersion); p.waitUntilCordon() },
		"unlisted instance": func(p *testPool) {
			scaleSet := p.getOnlyScaleSet()
			for range 50 {
				p.Azure.OmitOnce(azuresim.Instances, scaleSet.Name, fmt.Sprint(scaleSet.Instances[0].ID))
			}
		},
	}
	forEachCase(t, cases, allModes, allSizes, func(p *testPool, prepare func(*testPool)) {
		p.createPool()
		prepare(p)
		p.Request.Deleting = true
		p.waitUntil("no serving Node", time.Minute, func() bool { return p.countNodes(isServing) == 0 })
		p.assertCount("settings during the drain", len(p.Azure.Settings()), 0, 0)
		p.assertDestroyed(20 * time.Minute)
		p.assertNoNodeLost()
	})
}

func TestDestroyWaitsForDrainUntilTimeout(t *testing.T) {
	type timeoutCase struct {
		inject  func(*testPool)
		timeout time.Duration
	}
	cases := map[string]timeoutCase{
		"unreachable": {func(p *testPool) { p.Cluster.Unreachable = true }, 5 * time.Minute},
		"blocked":     {func(p *testPool) { p.Cluster.DrainsBlocked = true }, time.Hour},
		"failing": {func(p *testPool) {
			p.Cluster.ListNodes(nil)[0].DrainError = errors.New("eviction failed")
		}, time.Hour},
		"explicit timeout": {func(p *testPool) {
			p.Cluster.DrainsBlocked, p.variables.DrainTimeoutSeconds = true, new(600)
		}, 10 * time.Minute},
	}
	forEachCase(t, cases, allModes, []int{1, 12}, func(p *testPool, c timeoutCase) {
		p.createPool()
		c.inject(p)
		p.Request.Deleting = true
		p.ReconcileFor(c.timeout - time.Minute)
		p.assertCount("removals before the timeout", len(p.Cluster.Removals), 0, 0)
		p.Restart()
		p.assertDestroyed(12 * time.Minute)
		p.assertWarned(pool.WarnDrainTimedOut)
	})
}
