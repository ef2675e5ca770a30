package defaultstest

import (
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

func TestAnotherClientsDeleteIsDrained(t *testing.T) {
	forEachCase(t, stateCases, allModes, []int{2, 12}, func(p *testPool, editState func(*testPool)) {
		p.createPool()
		editState(p)
		p.Azure.Delay = 16
		p.Azure.Resize(p.getOnlyScaleSet(), p.size/2)
		p.Azure.Tick() // The scale-in starts before the pool can restore its capacity.
		p.ReconcileFor(30 * time.Minute)
		p.assertCount("removals", len(p.Cluster.Removals), 0, p.size/2)
		if p.mode != pinned {
			p.assertCount("removals", len(p.Cluster.Removals), p.size/2, p.size/2)
		}
		for _, removal := range p.Cluster.Removals {
			if !removal.Node.Drained {
				p.t.Errorf("Node %s was not drained while its instance was being deleted", removal.Node)
			}
		}
	})
}

func TestBlockedDrainOfAnotherClientsDeleteDelaysNoToken(t *testing.T) {
	forEachPool(t, []scalingMode{autoscaled, external}, []int{2}, func(p *testPool) {
		p.createPoolWithRotatingToken()
		scaleSet := p.getOnlyScaleSet()
		p.Azure.Delay, p.Cluster.DrainsBlocked = 16, true
		p.Azure.Resize(scaleSet, 1)
		p.waitUntil("a cordon of the deleting instance's Node", 2*time.Minute, func() bool {
			return len(p.Cluster.Removals) == 1 && p.Cluster.Removals[0].Node.Cordoned
		})
		p.Cluster.Tokens.Rotate()
		p.waitUntil("the new token", time.Minute, func() bool {
			return p.Cluster.Tokens.IsCurrent(scaleSet.AcceptedCustomData())
		})
	})
}

func TestRollKeepsGrowthOfHalfRolledOldScaleSet(t *testing.T) {
	cases := map[string]int{"1 added": 1, "7 added": 7}
	forEachCase(t, cases, []scalingMode{external}, []int{2, 12, 30}, func(p *testPool, addedCount int) {
		p.createPool()
		original, blocked := p.getOnlyScaleSet(), p.Cluster.ListNodes(nil)[p.size-1]
		blocked.DrainBlocked = true
		p.SetVersion(newVersion)
		p.waitUntil("one old instance", time.Hour, func() bool { return len(original.Instances) == 1 })
		p.ReconcileFor(2 * time.Minute)
		p.Azure.Resize(original, original.Capacity+addedCount)
		p.ReconcileFor(5 * time.Minute)
		blocked.DrainBlocked = false
		p.assertRollFinishes(p.size+addedCount, time.Hour)
	})
}

func TestDisabledForeignSettingOwnsNoCapacity(t *testing.T) {
	forEachPool(t, replicaModes, []int{2, 12}, func(p *testPool) {
		p.createPool()
		for _, setting := range p.Azure.Settings() {
			p.Azure.DeleteSetting(setting)
		}
		capacity := azuresim.Object{"minimum": "1", "maximum": "1", "default": "1"}
		fixture.Check(p.t, p.Azure.PutSetting("manual", azuresim.Object{
			"location": azuretest.Region,
			"properties": azuresim.Object{
				"enabled": false, "targetResourceUri": p.Azure.ScaleSetID(p.getOnlyScaleSet().Name),
				"profiles": []any{azuresim.Object{"name": "default", "rules": []any{}, "capacity": capacity}},
			},
		}))
		for _, size := range []int{p.size + 2, 1} {
			p.setSize(size)
			p.waitUntilServing(size, 40*time.Minute)
		}
		p.assertNoNodeLost()
	})
}

func TestWritesStopWhenPolicyRewritesTag(t *testing.T) {
	forEachCase(t, tokenCases, allModes, []int{2}, func(p *testPool, rotatesToken bool) {
		p.variables.AdditionalTags = map[string]string{"environment": "prod"}
		p.Azure.PolicyTags = map[string]string{"environment": "Production"}
		if rotatesToken {
			p.Cluster.Tokens.SetInterval(tokenInterval)
		}
		p.ReconcileFor(time.Hour)
		writeCount, token := p.Azure.Counts.Writes, p.Cluster.Tokens.Current()
		p.ReconcileFor(time.Hour)
		p.assertCount("writes", p.Azure.Counts.Writes-writeCount, 0, p.Cluster.Tokens.Current()-token)
		p.assertCount("warnings", len(p.Result.Plan.Warnings), 1, 3)
		if p.mode != external {
			p.setSize(4)
			p.waitUntilServing(4, 10*time.Minute)
			p.setSize(1)
			p.waitUntilServing(1, 20*time.Minute)
		}
		p.SetVersion(newVersion)
		p.waitUntil("the end of the roll", time.Hour, func() bool {
			return len(p.Azure.ScaleSets()) == 1 && strings.HasSuffix(p.getOnlyScaleSet().Build.Image, newVersion[1:])
		})
		p.assertNoNodeLost()
	})
}
