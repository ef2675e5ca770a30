package defaultstest

import (
	"testing"
	"time"
)

func TestRollFitsQuota(t *testing.T) {
	type quotaCase struct {
		spareCount int
		isRejected bool
	}
	cases := map[string]quotaCase{
		"1 spare, shortfall": {1, false}, "1 spare, rejected": {1, true},
		"5 spare, shortfall": {5, false}, "5 spare, rejected": {5, true},
	}
	forEachCase(t, cases, allModes, []int{2, 12, 30}, func(p *testPool, c quotaCase) {
		p.createPool()
		p.trackPeaks()
		p.Azure.Quota, p.Azure.QuotaRefuses = p.size+c.spareCount, c.isRejected
		start := p.Now()
		p.SetVersion(newVersion)
		p.assertRollFinishes(p.size, time.Hour+time.Duration(p.size/c.spareCount)*12*time.Minute)
		p.t.Logf("the roll took %v", p.Now().Sub(start))
		p.assertCount("serving Nodes at the minimum", p.peaks.minServing, p.size, p.size)
	})
}

// The quota falls after the create, so Azure rejects a resize.
func TestRollFitsQuotaThatFallsInMidRoll(t *testing.T) {
	forEachCase(t, stateCases, allModes, []int{12, 30}, func(p *testPool, editState func(*testPool)) {
		p.createPool()
		p.Azure.Quota, p.Azure.QuotaRefuses = p.size+p.size/2, true
		p.SetVersion(newVersion)
		p.waitUntilCordon()
		p.Azure.Quota = p.size + 2
		editState(p)
		p.assertRollFinishes(p.size, 4*time.Hour)
	})
}

func TestRollRegainsSurgeAfterQuotaIsRaised(t *testing.T) {
	cases := map[string]bool{"shortfall": false, "rejected": true}
	forEachCase(t, cases, allModes, []int{12, 30}, func(p *testPool, isRejected bool) {
		p.createPool()
		p.Azure.Quota, p.Azure.QuotaRefuses = p.size+1, isRejected
		p.SetVersion(newVersion)
		p.ReconcileFor(10 * time.Minute)
		p.Azure.Quota = 0
		p.assertRollFinishes(p.size, 70*time.Minute)
	})
}
