package defaultstest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

func TestRollDrainsATenthAtOnce(t *testing.T) {
	forEachPool(t, allModes, append([]int{200}, allSizes...), func(p *testPool) {
		p.createPool()
		p.trackPeaks()
		start := p.Now()
		p.SetVersion(newVersion)
		p.waitUntilSettled(40 * time.Minute)
		p.t.Logf("the roll took %v", p.Now().Sub(start))
		p.assertRollFinishes(p.size, time.Minute)
		p.assertCount("concurrent drains", p.peaks.maxDraining, (p.size+9)/10, (p.size+9)/10)
		p.assertCount("serving Nodes at the minimum", p.peaks.minServing, p.size, p.size)
	})
}

func TestExplicitDrainLimitWins(t *testing.T) {
	type limitCase struct {
		limit         lifecycle.DrainLimit
		expectedCount int
	}
	cases := map[string]limitCase{"100%": {lifecycle.DrainPercent(100), 12}, "25%": {lifecycle.DrainPercent(25), 3}}
	forEachCase(t, cases, allModes, []int{12}, func(p *testPool, c limitCase) {
		p.variables.MaxConcurrentDrains = c.limit
		p.createPool()
		p.Cluster.DrainsBlocked = true
		p.SetVersion(newVersion)
		p.ReconcileFor(25 * time.Minute)
		p.assertCount("cordoned Nodes", p.countNodes(isCordoned), c.expectedCount, c.expectedCount)
	})
}

func TestStalledDrainsCordonAtMostThirtyPercent(t *testing.T) {
	cases := map[string]error{"blocked": nil, "failing": errors.New("eviction failed")}
	forEachCase(t, cases, allModes, []int{2, 12, 30}, func(p *testPool, drainError error) {
		p.createPool()
		p.Cluster.CheckDrain = func(*clustersim.Node) (bool, error) { return false, drainError }
		p.SetVersion(newVersion)
		p.ReconcileFor(40 * time.Minute)
		limit := max(2, p.size*3/10)
		// A failing call cordons only its first Node.
		if drainError == nil {
			p.assertCount("cordoned Nodes", p.countNodes(isCordoned), limit, limit)
		}
		p.assertCount("cordoned Nodes", p.countNodes(isCordoned), 1, limit)
		p.Cluster.CheckDrain = nil
		p.assertRollFinishes(p.size, time.Hour)
	})
}

func TestRevertDrainsNewNodesWhileOldDrainsAreBlocked(t *testing.T) {
	forEachCase(t, stateCases, allModes, allSizes, func(p *testPool, editState func(*testPool)) {
		p.createPool()
		original := p.getOnlyScaleSet()
		for _, node := range p.Cluster.ListNodes(nil) {
			node.DrainBlocked = true
		}
		p.SetVersion(newVersion)
		p.ReconcileFor(25 * time.Minute)
		p.SetVersion(oldVersion)
		editState(p)
		p.waitUntil("no instance of the new version", 2*time.Hour, func() bool {
			return p.countNodes(func(node *clustersim.Node) bool { return node.ScaleSet != original }) == 0
		})
		p.assertNoNodeLost()
	})
}

func TestDrainTimeoutAccumulatesAcrossErrors(t *testing.T) {
	cases := map[string]int{"every second call succeeds": 2, "every third call succeeds": 3}
	forEachCase(t, cases, allModes, []int{1, 2}, func(p *testPool, period int) {
		p.variables.DrainTimeoutSeconds = new(300)
		p.createPool()
		callCount := 0
		p.Cluster.DrainsBlocked = true
		p.Cluster.BeforeCall = func(_ context.Context, call clustersim.Call) error {
			if call.Method != clustersim.Drain {
				return nil
			}
			if callCount++; callCount%period != 0 {
				return errors.New("the API server is unavailable")
			}
			return nil
		}
		p.SetVersion(newVersion)
		p.waitUntilSettled(3 * time.Hour)
		for _, removal := range p.Cluster.Removals {
			p.assertCount("minutes of drain", int(removal.At.Sub(removal.Node.CordonedAt).Minutes()), 5, 120)
		}
	})
}
