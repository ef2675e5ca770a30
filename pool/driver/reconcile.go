package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// Reconcile makes one pass over one pool, as the package's overview describes.
//
// The error may hold faults of package pool, such as [pool.ErrInvalid], an
// [AzureError], an error of k, of the transport or of the context. A read that failed
// is a [pool.ErrObserved]. Use [errors.Is] and [errors.As], since
// refused inputs and a failed step can come together.
func (d *Driver) Reconcile(ctx context.Context, req Request, k Kubernetes) (Result, error) {
	r := reconcile{driver: d, k: k, req: req, result: Result{State: req.State}}
	return r.outcome(r.run(ctx))
}

// outcome completes the result of a pass that ended with this failure, or with none.
func (r *reconcile) outcome(failure error) (Result, error) {
	r.result.RequeueAfter = r.delay(failure)
	switch {
	case r.refusal == nil:
		return r.result, failure
	case failure == nil:
		return r.result, r.refusal
	}
	return r.result, errors.Join(r.refusal, failure)
}

// reconcile is one pass in progress.
type reconcile struct {
	driver *Driver
	client *client
	k      Kubernetes
	req    Request
	scope  pool.Scope
	key    poolKey
	place  place
	result Result
	// preview is set if the pass only reads.
	preview bool
	// hasFailedRead is set if the scale sets or their instances could not be listed, so that only the token is written.
	hasFailedRead, hasFailedScaleSetList bool
	// mustListAfresh is set if no list of another pool may be used.
	mustListAfresh bool
	publishErr     error
	// refusal is why the inputs cannot be applied. The reconcile still goes on.
	refusal error
	// unsure is set if this pass lacks something that the next may have.
	unsure bool
	// stalled is set if a drain has been blocked for long, and none of its instances is ready to go.
	stalled bool
}

func (r *reconcile) run(ctx context.Context) error {
	switch {
	case r.driver == nil || r.driver.connection == nil:
		return errors.New("driver: the Driver did not come from New")
	case r.k == nil:
		return errors.New("driver: the Kubernetes is nil")
	case r.req.TFVars != nil && r.req.VariablesJSON != nil:
		return errors.New("driver: the request has both TFVars and VariablesJSON; set one")
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if !r.locate() {
		return nil
	}
	r.key, r.place = poolKeyOf(r.scope), r.findPlace()
	r.client = &client{connection: r.driver.connection, remaining: remaining{}}
	if r.preview {
		r.keepApart()
	}
	// A write may come before a panic in k, from which controllers recover.
	defer r.leaveSharedLists()
	// Sizes come first, so that the time they take does not age the pool's own lists.
	catalog := r.catalog(ctx)
	observed := r.observe(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	observed.SetSizes(catalog.sizes)
	observed.SetQuota(catalog.quota)
	outputs, refreshErr := pool.Refresh(r.req.Inputs, observed, r.req.State)
	if refreshErr == nil {
		observed.SetPublishError(r.publish(ctx, newStatus(outputs, catalog.size)))
	}
	err := cmp.Or(r.plan(observed), refreshErr)
	if errors.Is(err, errPostponed) {
		err = nil
	}
	r.result.Gone = r.req.Deleting && r.result.Plan.Settled
	return errors.Join(err, r.runSteps(ctx))
}

func (r *reconcile) publish(ctx context.Context, status Status) error {
	r.result.Status = &status
	r.unsure = r.unsure || len(status.ProviderIDList) > len(status.Outputs.Instances)
	if r.preview {
		return nil
	}
	ctx, cancel := share(ctx, 2)
	defer cancel()
	if err := r.k.Publish(ctx, status); err != nil {
		r.publishErr = fmt.Errorf("publishing: %w", err)
	}
	return r.publishErr
}

// locate reads the inputs, and reports whether they and the state say where the pool is.
func (r *reconcile) locate() bool {
	var parseErr, err error
	if r.req.TFVars != nil {
		r.req.Inputs, parseErr = pool.ParseInputs(r.req.TFVars)
	} else if r.req.VariablesJSON != nil {
		r.req.Inputs, parseErr = r.req.Inputs.WithVariablesJSON(r.req.VariablesJSON)
	}
	if v := &r.req.Inputs.Variables; r.driver.noUpgrades && !v.UpgradeOnModelLimit {
		v.NoUpgradeOnModelLimit = true
	}
	r.prepareBootstrapData()
	if r.scope, err = pool.Locate(r.req.Inputs, r.req.State); r.req.Deleting {
		r.scope = r.scope.ForDestroy()
	}
	// The place is saved before anything is created, so such a pool has nothing.
	if err != nil && r.req.Deleting && r.req.NeverPublished && r.req.State.IsZero() {
		r.result.Gone = true
	}
	switch {
	case r.req.Deleting && (err == nil || r.result.Gone):
		// An error here would keep most callers from dropping their finalizer.
		r.tolerate(parseErr)
	case parseErr != nil:
		// The parser has dropped what it could not read, so later faults would mislead.
		r.refusal = parseErr
	default:
		r.refusal = err
	}
	return err == nil
}

func (r *reconcile) tolerate(err error) {
	if err != nil {
		r.result.Tolerated = append(r.result.Tolerated, err)
	}
}

// plan sets the result's plan, and returns why it is not a whole one. Faults of the inputs go to the refusal.
func (r *reconcile) plan(observed pool.Observed) (err error) {
	if r.req.Deleting {
		r.result.Plan, err = pool.PlanDestroy(r.req.Inputs, observed, r.req.State)
		return err
	}
	r.result.Plan, err = pool.PlanApply(r.req.Inputs, observed, r.req.State)
	var inputFaults, readFaults []error
	for _, fault := range pool.Faults(err) {
		if errors.Is(fault.Kind, pool.ErrObserved) {
			readFaults = append(readFaults, fault)
		} else {
			inputFaults = append(inputFaults, fault)
		}
	}
	r.refusal = cmp.Or(r.refusal, errors.Join(inputFaults...))
	return errors.Join(append(readFaults, r.publishErr)...)
}
