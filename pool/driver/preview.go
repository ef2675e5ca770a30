package driver

import "context"

// Preview returns the [Result] of a reconcile that only reads. Its Plan is what
// [Driver.Reconcile] would run now, and its Status what that would publish. It writes
// nothing to Azure and calls only [Kubernetes.Nodes], so StepsDone is 0 and State is the
// request's. To see what an edit would do, pass the edited inputs with the live pool's State.
//
// It may run beside a reconcile of the same pool. It makes its own lists, is never
// postponed, and waits for a Retry-After as a reconcile does. The driver remembers none of
// its failures, so they hold no reconcile back.
func (d *Driver) Preview(ctx context.Context, req Request, k Kubernetes) (Result, error) {
	r := reconcile{driver: d, k: k, req: req, result: Result{State: req.State}, preview: true}
	return r.outcome(r.run(ctx))
}

// keepApart gives a preview its own copy of the driver, so that its lists, its calls and its refusals affect no reconcile.
func (r *reconcile) keepApart() {
	r.driver = new(*r.driver)
	r.driver.shared, r.driver.reserves = nil, newReserves()
	r.client.forgetsRefusals = true
}
