package defaultstest

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

func TestScaleInDrains(t *testing.T) {
	cases := map[string]func(*testPool){
		"settled":          func(*testPool) {},
		"after lost state": (*testPool).loseState,
		"at roll start":    func(p *testPool) { p.SetVersion(newVersion) },
		"in a roll":        func(p *testPool) { p.SetVersion(newVersion); p.waitUntilCordon() },
		"after a revert":   func(p *testPool) { p.SetVersion(newVersion); p.waitUntilCordon(); p.SetVersion(oldVersion) },
	}
	forEachCase(t, cases, boundedModes, allSizes, func(p *testPool, prepare func(*testPool)) {
		p.createPool()
		prepare(p)
		p.setSize(p.size / 2)
		p.assertSettlesAt(p.size/2, 2*time.Hour)
	})
}

func TestScaleInRemovesNotReadyNodesFirst(t *testing.T) {
	forEachPool(t, boundedModes, []int{2, 12, 30}, func(p *testPool) {
		p.createPool()
		for _, node := range p.Cluster.ListNodes(nil)[:p.size/2] {
			node.Down = true
		}
		p.trackPeaks()
		p.setSize(p.size / 2)
		p.assertSettlesAt(p.size/2, time.Hour)
		p.assertCount("serving Nodes at the minimum", p.peaks.minServing, p.size/2, p.size/2)
	})
}

func TestDisablingAutoscalingDrains(t *testing.T) {
	forEachPool(t, []scalingMode{autoscaled, external}, allSizes, func(p *testPool) {
		p.createPool()
		p.Request.Inputs.Autoscaling, p.variables.Autoscaler = pool.Autoscaling{}, ""
		p.SetReplicas(p.size / 3)
		p.assertSettlesAt(p.size/3, time.Hour)
	})
}

func TestCancelledScaleInRemovesOnlyCordonedNodes(t *testing.T) {
	forEachPool(t, replicaModes, []int{2, 12, 30}, func(p *testPool) {
		p.createPool()
		p.setSize(1)
		p.waitUntilCordon()
		cordonedCount := p.countNodes(isCordoned)
		p.assertCount("cordoned Nodes", cordonedCount, 1, (p.size+9)/10)
		p.setSize(p.size)
		p.assertSettlesAt(p.size, time.Hour)
		p.assertCount("removals", len(p.Cluster.Removals), cordonedCount, cordonedCount)
	})
}

func TestScaleInWaitsForUnreachableCluster(t *testing.T) {
	forEachCase(t, stateCases, boundedModes, []int{2, 12}, func(p *testPool, editState func(*testPool)) {
		p.createPool()
		p.Cluster.Unreachable = true
		editState(p)
		p.setSize(1)
		p.ReconcileFor(20 * time.Minute)
		p.assertCount("removals", len(p.Cluster.Removals), 0, 0)
		if p.Result.Plan.Waiting.Code == "" {
			p.t.Errorf("expected a wait: %s", p.Describe())
		}
		p.Cluster.Unreachable = false
		p.assertSettlesAt(1, time.Hour)
	})
}

func TestScaleInToZeroProceedsWithUnreachableCluster(t *testing.T) {
	cases := map[string]func(*testPool){
		"settled":   func(*testPool) {},
		"in a roll": func(p *testPool) { p.SetVersion(newVersion); p.waitUntilCordon() },
	}
	forEachCase(t, cases, boundedModes, allSizes, func(p *testPool, prepare func(*testPool)) {
		p.createPool()
		prepare(p)
		p.Cluster.Unreachable = true
		p.setSize(0)
		p.ReconcileFor(4 * time.Minute)
		p.assertNoNodeLost()
		p.waitUntilServing(0, 15*time.Minute)
		p.assertWarned(pool.WarnDrainTimedOut)
	})
}

func TestLowerMaximumOnlyWarnsUnderExternalAutoscaler(t *testing.T) {
	forEachPool(t, []scalingMode{external}, []int{2, 12}, func(p *testPool) {
		p.createPool()
		p.setSize(1)
		p.ReconcileFor(30 * time.Minute)
		p.assertCount("serving Nodes", p.countNodes(isServing), p.size, p.size)
		p.assertWarned(pool.WarnCapacityOutOfBounds)
	})
}
