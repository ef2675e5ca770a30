package testenv

import (
	"fmt"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

// MinRequeueDelay is the shortest time between two reconciles of [Env.ReconcileUntil].
const MinRequeueDelay = 100 * time.Millisecond

// Tick advances the clock to Azure's next tick.
func (e *Env) Tick() { e.Advance(e.timeUntilTick()) }

func (e *Env) timeUntilTick() time.Duration {
	return e.Now().Truncate(azuresim.TickLength).Add(azuresim.TickLength).Sub(e.Now())
}

// Advance advances the clock by exactly d, with no reconcile.
func (e *Env) Advance(d time.Duration) {
	for e.Cluster.Sync(); d > 0; e.runHook(e.AfterTick) {
		step := min(d, e.timeUntilTick())
		e.Azure.Elapse(step)
		d -= step
	}
}

// RequeueDelay returns the time until a controller reconciles again: the latest RequeueAfter, or the time until
// the next join token if that is shorter.
func (e *Env) RequeueDelay() time.Duration {
	delay := e.Result.RequeueAfter
	if tokens := &e.Cluster.Tokens; tokens.Interval() > 0 {
		delay = min(delay, tokens.NextRotation().Sub(e.Now()))
	}
	return max(delay, MinRequeueDelay)
}

// ReconcileUntil reconciles after each [Env.RequeueDelay]. It reports whether isDone was true after a reconcile
// within timeout. If not, the clock has advanced by exactly timeout.
func (e *Env) ReconcileUntil(timeout time.Duration, isDone func() bool) bool {
	for deadline := e.Now().Add(timeout); e.Now().Before(deadline); {
		if _, _ = e.Reconcile(); isDone() { // e.Err has the error.
			return true
		}
		e.Advance(min(e.RequeueDelay(), deadline.Sub(e.Now())))
	}
	return false
}

// ReconcileFor reconciles after each [Env.RequeueDelay], until the clock has advanced by d.
func (e *Env) ReconcileFor(d time.Duration) { e.ReconcileUntil(d, func() bool { return false }) }

// IsSettled reports whether the latest reconcile succeeded and its plan was settled.
func (e *Env) IsSettled() bool { return e.Err == nil && e.Result.Plan.Settled }

// IsPostponed reports whether the driver postponed the latest reconcile to save list calls.
func (e *Env) IsPostponed() bool { return e.Result.Postponed }

// ReconcileUntilSettled returns an error that describes the pool if it is not settled within timeout.
func (e *Env) ReconcileUntilSettled(timeout time.Duration) error {
	if !e.ReconcileUntil(timeout, e.IsSettled) {
		return fmt.Errorf("the pool is not settled after %v: %s", timeout, e.Describe())
	}
	return nil
}

// Describe summarizes the true state and the latest reconcile, for a failure message.
func (e *Env) Describe() string {
	count := func(matches func(*clustersim.Node) bool) int { return len(e.Cluster.ListNodes(matches)) }
	plan := e.Result.Plan
	return fmt.Sprintf("time=%s scale_sets=%d instances=%d serving=%d cordoned=%d published=%d\n"+
		"error: %v\nsteps: %v\nwaiting: %v\nwarnings: %v",
		e.Now().Format(time.TimeOnly), len(e.Azure.ScaleSets()), count(nil), count((*clustersim.Node).IsServing),
		count(func(node *clustersim.Node) bool { return node.Cordoned }), len(e.Cluster.Status.ProviderIDList),
		e.Err, plan.Steps, plan.Waiting, plan.Warnings)
}
