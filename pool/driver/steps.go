package driver

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// runSteps performs the result's plan.
func (r *reconcile) runSteps(ctx context.Context) error {
	if r.preview {
		return nil
	}
	progress, err := r.result.Plan.Run(r.req.State, pool.Executor{
		SaveState: func(state pool.State) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return r.k.SaveState(ctx, state)
		},
		Drain: r.newDrainer(ctx),
		Write: func(step pool.Step) pool.Response { return r.write(ctx, step) },
	})
	r.result.StepsDone, r.result.State, r.result.Draining = progress.StepsDone, progress.State, progress.Draining
	r.result.Tolerated, r.stalled = append(r.result.Tolerated, progress.Tolerated...), progress.Stalled
	return err
}

// newDrainer returns the drainer of one plan. All of its calls share half of the time that is left
// at the first, so that drains which hang leave time to store their outcome.
func (r *reconcile) newDrainer(ctx context.Context) func(pool.Step) (bool, error) {
	var deadline time.Time
	nodeNames := sync.OnceValue(func() map[string]string {
		names := map[string]string{}
		for _, instance := range ptr.Value(r.result.Status).Outputs.Instances {
			names[instance.ProviderID] = instance.NodeName
		}
		return names
	})
	return func(step pool.Step) (bool, error) {
		limited := ctx
		if end, hasDeadline := ctx.Deadline(); hasDeadline {
			deadline = cmp.Or(deadline, end.Add(-time.Until(end)/2))
			var cancel context.CancelFunc
			limited, cancel = context.WithDeadline(ctx, deadline)
			defer cancel()
		}
		if err := limited.Err(); err != nil {
			return false, err
		}
		req := DrainRequest{ProviderIDs: slices.Clone(step.ProviderIDs), Cause: step.Cause}
		for _, id := range step.ProviderIDs {
			req.NodeNames = append(req.NodeNames, nodeNames()[id])
		}
		return r.k.Drain(limited, req)
	}
}

// write sends a step to Azure. It is done once Azure has accepted it.
func (r *reconcile) write(ctx context.Context, step pool.Step) pool.Response {
	w, err := step.Request()
	if err != nil {
		return failedResponse(err)
	}
	// A write that hangs must leave time to store that it did.
	ctx, cancel := share(ctx, 2)
	defer cancel()
	operationURL, err := r.client.write(ctx, request{
		method: w.Method, target: w.Path, ifMatch: w.IfMatch, ifNoneMatch: w.IfNoneMatch, body: w.Body,
	})
	if err != nil {
		return failedResponse(err)
	}
	return pool.Response{StatusCode: http.StatusAccepted, OperationURL: operationURL}
}
