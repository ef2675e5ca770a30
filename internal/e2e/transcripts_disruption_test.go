package e2e

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// TestTranscriptsOfDisruption has one transcript for each variable that controls disruption.
func TestTranscriptsOfDisruption(t *testing.T) {
	runTranscripts(t, map[string]func(*transcript){
		"min-ready-seconds": func(tr *transcript) {
			old := tr.createPool(3)
			tr.logEvent("min_ready_seconds is 1200. The version changes, and the new Nodes will die after 15 minutes.")
			tr.variables().MinReadySeconds, tr.logInterval = new(1200), 10*time.Minute
			tr.SetVersion("v1.32.0")
			tr.requeueFor(15 * time.Minute)
			tr.logEvent("They die.")
			tr.canJoinFrom = func(scaleSet string) bool { return scaleSet == old.Name }
			tr.requeueFor(10 * time.Minute)
			tr.expect(tr.countInstances(tr.isServing) == 3 && len(old.Instances) == 3, "The old nodes are untouched.")
			tr.logEvent("The cause is mended, and the new Nodes are Ready again.")
			tr.canJoinFrom, tr.logInterval = nil, 0
			tr.expectFinalSize(3)
			tr.expect(tr.elapsedMinutes() > 45, "They had to stay Ready for 20 minutes from then.")
		},
		"max-concurrent-drains": func(tr *transcript) {
			tr.createPool(5)
			tr.logEvent("max_concurrent_drains is 2. The version changes, and each drain takes two reconciles.")
			tr.variables().MaxConcurrentDrains, tr.Cluster.DrainDuration = lifecycle.DrainCount(2), slowDrain
			tr.SetVersion("v1.32.0")
			tr.expectFinalSize(5)
		},
		"drain-timeout-seconds": func(tr *transcript) {
			old, gone := tr.createPool(3), tr.watchRemovals()
			tr.logEvent("drain_timeout_seconds is 600, with max_concurrent_drains 2. The version changes, and a pod on instance 0 cannot be evicted.")
			tr.variables().DrainTimeoutSeconds, tr.variables().MaxConcurrentDrains = new(600), lifecycle.DrainCount(2)
			tr.nodeOf(old.Instances[0]).DrainBlocked = true
			tr.SetVersion("v1.32.0")
			tr.expectFinalSize(3)
			tr.expect(len(gone.undrained) == 1 && tr.elapsedMinutes() > 10, "One instance went with its pod, after ten minutes.")
		},
		"max-node-age-hours": func(tr *transcript) {
			tr.createAutoscaledPool(pool.AutoscalerNative, 2)
			gone := tr.watchRemovals()
			tr.exceedMaxAge()
			tr.logEvent("Azure Autoscale holds a pool of 2, whose instances have passed max_node_age_hours.")
			tr.expectFinalSize(2)
			tr.expect(len(gone.all) == 2 && len(gone.undrained) == 0 && tr.minWorking == 2, "Each was drained once its successor served.")
		},
		"maintenance-windows": func(tr *transcript) {
			tr.disablePacing()
			tr.createPool(3)
			tr.logEvent("The window opens at 03:00 UTC+01:00, for an hour. The version changes soon after midnight UTC.")
			tr.variables().MaintenanceWindows = []pool.MaintenanceWindow{{Start: "03:00", Hours: 1, UTCOffset: "+01:00"}}
			tr.SetVersion("v1.32.0")
			tr.stepTimes(4)
			tr.logEvent("replicas goes to 4, and then back to 3.")
			tr.SetReplicas(4)
			tr.stepTimes(4)
			tr.SetReplicas(3)
			tr.stepTimes(4)
			tr.Advance(2 * time.Hour)
			tr.logEvent("The window is open.")
			tr.expectFinalSize(3)
		},
	})
}
