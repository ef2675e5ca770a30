package defaultstest

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

func TestFailedInstancesAreReplacedAfterTenMinutes(t *testing.T) {
	cases := map[string]string{"no code": "", "allocation": azuresim.CodeRegionFull, "internal": azuresim.CodeInternal}
	forEachCase(t, cases, boundedModes, allSizes, func(p *testPool, code string) {
		p.setSize(p.size)
		p.createPool()
		failedCount := (p.size + 1) / 2
		for _, instance := range p.getOnlyScaleSet().Instances[:failedCount] {
			instance.Fail(code)
		}
		if p.ReconcileUntil(9*time.Minute, p.IsSettled) {
			p.t.Errorf("the pool is settled with %d failed instances", failedCount)
		}
		p.assertCount("removals after 9 minutes", len(p.Cluster.Removals), 0, 0)
		p.assertSettlesAt(p.size, 15*time.Minute)
	})
}

func TestRunningNotReadyInstanceIsKept(t *testing.T) {
	forEachPool(t, allModes, []int{1, 12}, func(p *testPool) {
		p.createPool()
		p.Cluster.ListNodes(nil)[0].Down = true
		p.ReconcileFor(time.Hour)
		p.assertCount("removals", len(p.Cluster.Removals), 0, 0)
	})
}

func TestFailedAllocationsRetryWithoutBackoff(t *testing.T) {
	cases := map[string]func(*testPool) (finalSize int){
		"scale-out": func(p *testPool) int { p.setSize(2 * p.size); return 2 * p.size },
		"roll":      func(p *testPool) int { p.SetVersion(newVersion); return p.size },
	}
	forEachCase(t, cases, boundedModes, []int{1, 2, 12}, func(p *testPool, edit func(*testPool) int) {
		p.createPool()
		p.Azure.FullZones = []string{"1", "2", "3"}
		finalSize := edit(p)
		p.ReconcileFor(100 * time.Minute)
		p.Azure.FullZones = nil
		p.assertSettlesAt(finalSize, 45*time.Minute)
	})
}
