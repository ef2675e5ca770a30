package provider

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// driverTimeout keeps a call that hangs from holding a worker for good.
const driverTimeout = 3 * time.Minute

type reconciler struct {
	// client has no cache. A stale State could repeat a step, and a stale Machine
	// could lack the mark that cluster-autoscaler set before it lowered replicas.
	client client.Client
	// cache serves the machines of a settled pool.
	cache       client.Reader
	drivers     *drivers
	connections *connections
	watchFilter string
	events      events.EventRecorder
	now         func() time.Time
	pace        pace
}

// Reconcile takes one pool one round further. It never waits for Azure or for a drain.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if wait := r.pace.wait(req.NamespacedName); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	s := &scope{
		client: r.client, events: r.events, connections: r.connections,
		pool: &infrav1.ScaleSetMachinePool{}, drains: map[string]string{},
	}
	if err := r.client.Get(ctx, req.NamespacedName, s.pool); err != nil {
		if apierrors.IsNotFound(err) {
			r.pace.forget(req.NamespacedName)
			poolMetrics.forget(req.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if r.watchFilter != "" && !labels.HasWatchLabel(s.pool, r.watchFilter) {
		poolMetrics.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	if err := s.readOwners(ctx); err != nil {
		return ctrl.Result{}, err
	}
	switch {
	case s.movedAway(), s.deleting() && !controllerutil.ContainsFinalizer(s.pool, infrav1.Finalizer):
		return ctrl.Result{}, nil
	case !s.deleting() && s.machinePool == nil:
		// Cluster API has yet to set the owner, which will bring us back.
		return ctrl.Result{}, nil
	case s.paused():
		poolMetrics.recordPause(req.NamespacedName)
		return ctrl.Result{}, errors.Join(s.patchPool(ctx, s.allowMove), s.updateStatus(ctx, s.setPaused))
	}
	return r.reconcilePool(ctx, s)
}

// reconcilePool runs the driver for a pool that is not paused, and writes the results.
func (r *reconciler) reconcilePool(ctx context.Context, s *scope) (ctrl.Result, error) {
	if err := s.patchPool(ctx, func() {
		controllerutil.AddFinalizer(s.pool, infrav1.Finalizer)
		s.blockMove()
	}); err != nil {
		return ctrl.Result{}, err
	}
	if err := s.readMachines(ctx, r.cache); err != nil {
		return ctrl.Result{}, err
	}

	result, failure := r.drive(ctx, s)
	s.report(ctx, result, failure)
	s.removals = listRemovals(result)
	if result.Gone {
		if err := s.syncMachines(ctx, driver.Status{}); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, s.patchPool(ctx, func() { controllerutil.RemoveFinalizer(s.pool, infrav1.Finalizer) })
	}

	// These writes come after the steps, so that a failing one holds up no token.
	err := s.updateStatus(ctx, func() {
		s.setStatus(result, failure)
		s.setSentBootstrapData(result, r.now())
	})
	poolMetrics.record(s, result, failure, r.now)
	err = errors.Join(err, s.labelSecretsForMove(ctx))
	if seen := s.published; seen != nil {
		err = errors.Join(err, s.syncMachines(ctx, *seen), s.writeBackReplicas(ctx, seen.Outputs.Replicas), s.protectNewNodes(ctx, seen.Outputs))
	}
	if err != nil {
		// The back-off after an error grows to many minutes, which a token may not have.
		ctrl.LoggerFrom(ctx).Error(err, "Could not write all results to Kubernetes")
		result.RequeueAfter = minInterval
	}
	// A failure is in the conditions. Returning it would discard the driver's delay.
	return ctrl.Result{RequeueAfter: result.RequeueAfter}, nil
}

// drive gathers the driver's request and runs it. As with the driver, the
// result is usable beside an error.
func (r *reconciler) drive(ctx context.Context, s *scope) (driver.Result, error) {
	retry := driver.Result{RequeueAfter: time.Minute}
	// A damaged State is not taken for a lost one: someone should restore or remove it.
	state, err := pool.ParseState([]byte(s.pool.Annotations[infrav1.StateAnnotation]))
	if err != nil {
		return retry, err
	}
	if err := s.readSources(ctx); err != nil {
		return retry, err
	}
	azure, err := r.drivers.getDriver(ctx, s)
	if err != nil {
		// The State is saved before anything is created, so such a pool has nothing in Azure.
		if s.deleting() && state.IsZero() && s.pool.Spec.ProviderID == "" {
			return driver.Result{Gone: true}, nil
		}
		return retry, err
	}
	if err := s.trackBootstrapConfig(ctx); err != nil {
		return retry, err
	}
	request, err := s.buildRequest(state)
	if err != nil {
		return retry, err
	}

	key := client.ObjectKeyFromObject(s.pool)
	ctx, cancel := context.WithTimeout(countRequestsFor(ctx, key), driverTimeout)
	defer cancel()
	defer r.pace.looked(key)
	result, err := azure.Reconcile(ctx, request, s)
	return result, s.nameSources(err)
}
