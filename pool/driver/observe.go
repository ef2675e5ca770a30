package driver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

const (
	// optionalTimeout is the most that one reconcile spends on one kind of read that it can do without.
	optionalTimeout = 30 * time.Second
	// maxObservationAge is how long an observation may take before it is made again. A replica that has stalled
	// for longer may have lost its leadership, and would publish a list without the new leader's instances.
	maxObservationAge = time.Minute
)

// share gives one kind of call a part of the time to the deadline, so that one which hangs leaves time to write the token.
func share(ctx context.Context, parts time.Duration) (context.Context, context.CancelFunc) {
	if deadline, has := ctx.Deadline(); has {
		return context.WithTimeout(ctx, time.Until(deadline)/parts)
	}
	return ctx, func() {}
}

// optionalShare is [share] for reads that a reconcile can do without.
func optionalShare(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancelShare := share(ctx, 4)
	ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
	return ctx, func() { cancel(); cancelShare() }
}

// observe reads Azure and the Nodes. If that takes too long, it does so once more.
// A second slow observation shows that Azure is slow, and not that this process has stalled.
func (r *reconcile) observe(ctx context.Context) pool.Observed {
	start, toleratedCount := r.driver.now(), len(r.result.Tolerated)
	observed := r.observeOnce(ctx)
	if r.driver.now().Sub(start) <= maxObservationAge || r.hasFailedRead || ctx.Err() != nil {
		return observed
	}
	r.result.Tolerated, r.mustListAfresh = r.result.Tolerated[:toleratedCount], true
	return r.observeOnce(ctx)
}

// observeOnce reads the Nodes after the lists, so that they prove any instance that has joined since.
func (r *reconcile) observeOnce(ctx context.Context) (observed pool.Observed) {
	reader := reader{reconcile: r, observed: &observed, contexts: map[pool.ReadKind]context.Context{}}
	defer reader.close()
	_ = observed.SetTime(r.driver.now()) // The plan reports a time that is out of range.
	reader.readPending(ctx)
	r.recordRemaining()
	if r.hasFailedRead {
		_ = observed.SetNodes(nil) // Only the token can be written, and nil has no time to be out of range.
		return observed
	}
	r.addNodes(ctx, &observed)
	r.tolerate(observed.SetTime(r.driver.now()))
	reader.readPending(ctx)
	return observed
}

func (r *reconcile) addNodes(ctx context.Context, observed *pool.Observed) {
	if r.req.NoReadiness || ctx.Err() != nil {
		observed.SetNoNodes()
		return
	}
	ctx, cancel := share(ctx, 4)
	defer cancel()
	nodes, err := r.k.Nodes(ctx)
	if err != nil {
		// Without readiness, a roll would delete old Nodes before any new one is Ready.
		nodes, r.unsure = slices.Clone(nodes), true
		for i := range nodes {
			nodes[i] = pool.Node{ID: nodes[i].ID, Remove: nodes[i].Remove, RemoveFirst: nodes[i].RemoveFirst}
		}
		r.tolerate(fmt.Errorf("reading Nodes: %w", err))
	}
	r.tolerate(observed.SetNodes(nodes))
}
