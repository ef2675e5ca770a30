package e2e

import (
	"cmp"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

// This file checks the drains of a destroy, and of a scale-in to 0.

// The documented times after which every instance is removed with no drain.
const (
	defaultDestroyTimeout = time.Hour
	unreachableTimeout    = 5 * time.Minute
)

// recordDrainExemptions runs before a reconcile.
func (env *testEnv) recordDrainExemptions() {
	if env.Cluster.Unreachable {
		env.unreachableSince = cmp.Or(env.unreachableSince, env.Now())
	}
	if env.Request.Deleting {
		env.destroyStartedAt = cmp.Or(env.destroyStartedAt, env.Now())
	}
}

// hasElapsed reports whether timeout has passed since a nonzero start. The state has whole seconds.
func (env *testEnv) hasElapsed(start time.Time, timeout time.Duration) bool {
	return !start.IsZero() && env.Now().Sub(start)+time.Second >= timeout
}

// isClusterLost reports whether every instance is to be removed, and the cluster has been unreachable for too long.
func (env *testEnv) isClusterLost() bool {
	_, maximum := env.inputBounds()
	removesAll := env.Request.Deleting || maximum == 0
	return removesAll && env.givesNodes && env.Cluster.Unreachable && env.hasElapsed(env.unreachableSince, unreachableTimeout)
}

// auditDestroyDrains runs before a destroy deletes instances.
func (env *testEnv) auditDestroyDrains(removed []*clustersim.Node) {
	timeout := cmp.Or(toDuration(env.variables().DrainTimeoutSeconds), defaultDestroyTimeout)
	if !env.givesNodes || env.isClusterLost() || env.hasElapsed(env.destroyStartedAt, timeout) {
		return
	}
	for _, node := range removed {
		if node.HoldsPods() {
			env.reportViolation("a destroy deletes %s with no drain", node)
		}
	}
}
