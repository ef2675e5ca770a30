package defaultstest

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

func TestRollToShortLivedNodesRemovesNoOldNode(t *testing.T) {
	cases := map[string]time.Duration{"1 minute": time.Minute, "270 seconds": 270 * time.Second}
	forEachCase(t, cases, allModes, allSizes, func(p *testPool, lifetime time.Duration) {
		p.createPool()
		original := p.getOnlyScaleSet()
		p.Cluster.IsDown = func(node *clustersim.Node) bool {
			return node.ScaleSet != original && !node.JoinedAt.IsZero() && p.Now().Sub(node.JoinedAt) >= lifetime
		}
		p.SetVersion(newVersion)
		p.ReconcileFor(30 * time.Minute)
		p.assertCount("serving Nodes", p.countNodes(isServing), p.size, p.size)
		p.assertCount("cordoned Nodes", p.countNodes(isCordoned), 0, 0)
	})
}

func TestRollFinishesWhileNewNodesAreEvicted(t *testing.T) {
	forEachPool(t, replicaModes, []int{12, 30}, func(p *testPool) {
		p.variables.Spot = true
		p.createPool()
		original, nextEviction := p.getOnlyScaleSet(), p.Now().Add(4*time.Minute)
		p.AfterTick = func() {
			successors := p.Cluster.ListNodes(func(node *clustersim.Node) bool { return node.ScaleSet != original })
			if len(successors) > 0 && !p.Now().Before(nextEviction) {
				p.Azure.Evict(successors[0].ScaleSet, successors[0].Instance)
				nextEviction = p.Now().Add(4 * time.Minute)
			}
		}
		p.SetVersion(newVersion)
		p.waitUntil("the deletion of the old scale set", 90*time.Minute, func() bool {
			return p.Azure.ScaleSet(original.Name) == nil
		})
		p.assertNoNodeLost()
	})
}
