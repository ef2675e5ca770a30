// Package controller is one reconcile on package pool alone, for callers who have their own Azure client.
// Package pool/driver adds timeouts, shared lists and rate limits to the same calls.
package controller

import (
	"cmp"
	"errors"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// MachinePool is one pool's objects, and the I/O that a reconcile needs.
type MachinePool struct {
	TFVars     []byte
	State      pool.State
	IsDeleting bool
	Now        time.Time

	// SetNodes calls observed.SetNodes, with nil if the cluster is unreachable, or else observed.SetNoNodes.
	SetNodes func(observed *pool.Observed) error
	// Get sends a GET for a path to Azure Resource Manager.
	Get      func(path string) pool.Response
	Publish  func(pool.Outputs) error
	Executor pool.Executor
}

// Reconcile makes one pass. Call it again in 30 seconds, or in a few minutes if the plan is Settled.
func Reconcile(mp MachinePool) (pool.Plan, pool.Progress, error) {
	// 1. Locate. Inputs with a fault may still be enough to publish, to write the join token and to destroy.
	inputs, parseErr := pool.ParseInputs(mp.TFVars)
	scope, err := pool.Locate(inputs, mp.State)
	if err != nil {
		return pool.Plan{}, pool.Progress{State: mp.State}, errors.Join(parseErr, err)
	}
	makePlan := pool.PlanApply
	if mp.IsDeleting {
		scope, makePlan, parseErr = scope.ForDestroy(), pool.PlanDestroy, nil
	}

	// 2. Read. The later calls report every failure here that matters.
	var observed pool.Observed
	_, _ = observed.SetTime(mp.Now), mp.SetNodes(&observed)
	for reads := scope.PendingReads(observed); len(reads) > 0; reads = scope.PendingReads(observed) {
		for _, read := range reads {
			_ = observed.AddResponse(read, mp.Get(read.Path))
		}
	}

	// 3. Publish.
	outputs, refreshErr := pool.Refresh(inputs, observed, mp.State)
	if refreshErr == nil {
		observed.SetPublishError(mp.Publish(outputs))
	}

	// 4. Plan. With an error, the plan still has the steps for the join token.
	plan, planErr := makePlan(inputs, observed, mp.State)

	// 5. Run.
	progress, runErr := plan.Run(mp.State, mp.Executor)
	return plan, progress, errors.Join(cmp.Or(parseErr, planErr, refreshErr), runErr)
}
