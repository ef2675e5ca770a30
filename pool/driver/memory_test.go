package driver

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

func TestPoolsThatAreGoneAreForgotten(t *testing.T) {
	now := time.Now()
	d := &Driver{now: func() time.Time { return now }, shared: newSharedLists(time.Minute), reserves: newReserves()}
	d.payloads = newPayloadCache()
	for _, name := range []string{"a", "b", "c"} {
		now = now.Add(24 * time.Hour)
		r := reconcile{driver: d, key: poolKeyOf(pool.Scope{SubscriptionID: name}), client: &client{remaining: remaining{subscriptionLists: 1}}}
		r.place = place{subscription: name}
		r.req.Inputs.MachinePoolName = name
		r.prepareBootstrapData()
		r.result = Result{Status: new(Status), Plan: pool.Plan{Waiting: pool.Notice{Code: pool.WaitList}}}
		d.shared.join(listKey{r.key.groupKey, pool.ListScaleSets}, r.key, false, now)
		r.postpones(1, true)
		r.leaveSharedLists()
	}
	got := [...]int{len(d.shared.latest), len(d.reserves.readings), len(d.reserves.pools), len(d.payloads.byPool)}
	if got != [...]int{1, 1, 1, 1} {
		t.Errorf("only the last pool should be known, and the counts are %v", got)
	}
}
