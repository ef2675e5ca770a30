package defaultstest

import (
	"net/http"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

func TestTokenArrivesWhileScaleSetListFails(t *testing.T) {
	isScaleSetList := func(call azuresim.Call) bool { return call.IsList() && call.Resource == "scaleSets" }
	cases := map[string]func(*testPool){
		"throttled": func(p *testPool) { p.Azure.Throttle(time.Hour, isScaleSetList) },
		"unavailable": func(p *testPool) {
			p.Azure.Refusals = []azuresim.Refusal{{When: isScaleSetList, Reads: true, Status: 503, Code: "ServiceUnavailable"}}
		},
	}
	forEachCase(t, cases, allModes, []int{2}, func(p *testPool, inject func(*testPool)) {
		p.createPoolWithRotatingToken()
		inject(p)
		scaleSet, expiredTickCount := p.getOnlyScaleSet(), 0
		p.AfterTick = func() {
			if !p.Cluster.Tokens.CanJoin(scaleSet.CustomData, p.Now()) {
				expiredTickCount++
			}
		}
		p.ReconcileFor(45 * time.Minute)
		p.assertCount("ticks with an expired token", expiredTickCount, 0, 0)
	})
}

func TestPoolWithoutSettingNeedsNoInsights(t *testing.T) {
	cases := map[string]azuresim.Refusal{
		"forbidden":    {Status: http.StatusForbidden, Code: azuresim.CodeUnauthorized},
		"unregistered": {Status: http.StatusConflict, Code: azuresim.CodeUnregistered},
		"outage":       {Status: http.StatusServiceUnavailable, Code: "ServiceUnavailable"},
	}
	forEachCase(t, cases, []scalingMode{direct, external}, []int{2}, func(p *testPool, refusal azuresim.Refusal) {
		refusal.Reads, refusal.When = true, func(call azuresim.Call) bool { return call.Resource == "settings" }
		p.Azure.Refusals = []azuresim.Refusal{refusal}
		p.createPool()
		p.SetVersion(newVersion)
		p.assertRollFinishes(2, time.Hour)
		p.assertDestroyed(30 * time.Minute)
	})
}

func TestWrongCapacityIsNotWrittenBack(t *testing.T) {
	cases := map[string]string{"capacity 0": `"capacity":0`, "capacity 1": `"capacity":1`}
	forEachCase(t, cases, allModes, []int{2, 12}, func(p *testPool, listedCapacity string) {
		p.createPool()
		p.rewriteReads(`"capacity":\d+`, listedCapacity)
		p.variables.VMSize = "Standard_D8s_v5"
		p.ReconcileFor(10 * time.Minute)
		p.Intercept = nil
		p.assertSettlesAt(p.size, time.Hour)
		p.assertCount("removals", len(p.Cluster.Removals), 0, 0)
		if actual := p.getOnlyScaleSet().Build.Size; actual != p.variables.VMSize {
			p.t.Errorf("the model has the size %s, expected %s", actual, p.variables.VMSize)
		}
	})
}
