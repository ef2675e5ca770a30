package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// TestTranscriptsOfJobs covers what an operator does with a running pool.
func TestTranscriptsOfJobs(t *testing.T) {
	runTranscripts(t, map[string]func(*transcript){
		"ship-an-image": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("image_id goes to a patched image.")
			tr.variables().ImageID = patchedImage
			tr.stepUntilSettled()
			tr.expect(tr.countInstances(isPatched) == 0 && hasWarning(tr.plan, pool.WarnInstancesOutdated, "roll_token"), "No node has it yet, and the warning says so.")
			tr.logEvent("roll_token is set.")
			tr.variables().RollToken = "patch-1"
			tr.expectFinalSize(3)
			tr.expect(tr.countInstances(isPatched) == 3 && len(tr.plan.Warnings) == 0 && tr.minWorking == 3, "Every node has the image.")
		},
		"roll-on-change": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("roll_on_change is set to image_id and vm_size, which rolls once.")
			tr.variables().RollOnChange = []lifecycle.Input{"image_id", "vm_size"}
			tr.stepUntilSettled()
			tr.logEvent("image_id goes to a patched image.")
			tr.variables().ImageID = patchedImage
			tr.expectFinalSize(3)
			tr.expect(tr.countInstances(isPatched) == 3 && tr.minWorking == 3, "Every node has the image.")
		},
		"canary": func(tr *transcript) {
			old, gone := tr.createPool(3), tr.watchRemovals()
			tr.logEvent("The version changes, with roll_paused and roll_max_surge 1.")
			tr.variables().RollPaused, tr.variables().RollMaxSurge = true, lifecycle.SurgeCount(1)
			tr.SetVersion("v1.32.0")
			tr.stepFor(10 * time.Minute)
			tr.expect(len(old.Instances) == 3 && tr.countInstances(tr.isServing) == 4 && len(gone.all) == 0 && tr.plan.Waiting.Code == pool.WaitRollPaused, "One new node serves beside the 3 old ones.")
			tr.logEvent("The token rotates.")
			tr.Cluster.Tokens.Rotate()
			tr.stepTimes(2)
			tr.expect(tr.hasCurrentToken(tr.desiredScaleSet().CustomData), "The pause does not hold it.")
			tr.logEvent("The canary is fine, and roll_paused is unset.")
			tr.variables().RollPaused = false
			tr.expectFinalSize(3)
		},
		"blue-green": func(tr *transcript) {
			blue := tr.createPool(3)
			before := slices.Clone(blue.Instances)
			tr.logEvent("The version changes, with roll_paused and no surge limit.")
			tr.variables().RollPaused = true
			tr.SetVersion("v1.32.0")
			tr.stepFor(10 * time.Minute)
			tr.expect(tr.countInstances(tr.isServing) == 6, "Blue and green serve side by side.")
			tr.logEvent("Green is no good, and the version is reverted.")
			tr.SetVersion("v1.31.4")
			tr.stepTimes(2)
			tr.logEvent("roll_paused is unset, so that green can go.")
			tr.variables().RollPaused = false
			tr.expectFinalSize(3)
			tr.expect(slices.Equal(before, blue.Instances), "They are the 3 that it began with.")
		},
		"no-spare-quota": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("The quota is the pool's 3 instances. The version changes, with roll_max_surge 0 and roll_max_unavailable 1.")
			tr.Azure.Quota, tr.Azure.QuotaRefuses = 3, true
			tr.variables().RollMaxSurge, tr.variables().RollMaxUnavailable = lifecycle.SurgeCount(0), lifecycle.AllowanceCount(1)
			tr.SetVersion("v1.32.0")
			tr.expectFinalSize(3)
			tr.expect(tr.minWorking == 2, "It was never more than one node short.")
		},
		"spot-roll-with-max-unavailable": func(tr *transcript) {
			startSpotRoll(tr, lifecycle.AllowancePercent(5), ", with roll_max_unavailable 5%")
			tr.stepUntil(func() bool { return len(tr.listOwnScaleSets()) == 1 })
			tr.expect(tr.elapsedMinutes() <= 30 && tr.desiredScaleSet() != nil, "After %v minutes the old scale set is gone. At least %d nodes worked throughout.", tr.elapsedMinutes(), tr.minWorking)
		},
		"direct-scaling": func(tr *transcript) {
			set, gone := tr.createPool(3), tr.watchRemovals()
			tr.logEvent("direct_scaling is turned on.")
			tr.variables().DirectScaling = true
			tr.stepUntilSettled()
			tr.logEvent("replicas goes from 3 to 6, with a new token.")
			tr.SetReplicas(6)
			tr.Cluster.Tokens.Rotate()
			tr.step()
			tr.expect(set.Capacity == 6 && tr.hasCurrentToken(set.Instances[5].CustomData), "The capacity rose in the same reconcile, with the token.")
			tr.stepUntilSettled()
			tr.logEvent("Instance 4 is marked to go first, instance 0 is protected, and replicas goes to 3. A drain takes two reconciles.")
			tr.nodeOf(set.Instance(4)).RemoveFirst, set.Instance(0).Protected, tr.Cluster.DrainDuration = true, true, slowDrain
			tr.SetReplicas(3)
			tr.expectFinalSize(3)
			tr.expect(set.Instance(4) == nil && set.Instance(0) != nil && len(gone.all) == 3 && len(gone.undrained) == 0 && len(perZone(set)) == 3,
				"The marked node went, the protected one stayed, each zone keeps one, and all were drained first.")
		},
		"remove-a-node": func(tr *transcript) {
			set, gone := tr.createPool(3), tr.watchRemovals()
			tr.logEvent("The Machine of instance 1 is deleted.")
			tr.nodeOf(set.Instance(1)).Remove = true
			tr.expectFinalSize(3)
			tr.expect(set.Instance(1) == nil && len(gone.all) == 1 && len(gone.undrained) == 0, "That one was drained, deleted and replaced.")
			tr.logEvent("Autoscaling is turned on, and the Machine of instance 2 is deleted.")
			tr.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: 5}
			tr.nodeOf(set.Instance(2)).Remove = true
			tr.expectFinalSize(2)
			tr.expect(set.Instance(2) == nil && len(gone.all) == 2 && len(gone.undrained) == 0, "That one was drained and deleted. To replace it is the scaler's choice.")
		},
		"repair": func(tr *transcript) {
			tr.variables().RepairAfterMinutes = new(10)
			set, gone := tr.createPool(5), tr.watchRemovals()
			tr.logEvent("repair_after_minutes is 10. The Node of instance 0 is not Ready for five minutes.")
			tr.nodeOf(set.Instance(0)).Down = true
			tr.stepFor(5 * time.Minute)
			tr.logEvent("It recovers, and that of instance 1 stops being Ready for good.")
			tr.nodeOf(set.Instance(0)).Down, tr.nodeOf(set.Instance(1)).Down = false, true
			tr.stepFor(10 * time.Minute)
			tr.expect(len(gone.all) == 0, "For ten minutes nothing is removed.")
			tr.expectFinalSize(5)
			tr.expect(len(gone.all) == 1 && gone.all[0].ID == 1, "Only instance 1 was replaced.")
		},
		"repair-held": func(tr *transcript) {
			tr.variables().RepairAfterMinutes = new(10)
			set, gone := tr.createPool(5), tr.watchRemovals()
			tr.logEvent("repair_after_minutes is 10. A fault in the network takes 3 of 5 Nodes out of Ready.")
			for _, i := range set.Instances[:3] {
				tr.nodeOf(i).Down = true
			}
			tr.stepFor(30 * time.Minute)
			tr.expect(len(gone.all) == 0 && hasWarning(tr.plan, pool.WarnRepairHeld, "fifth"), "The repair limit holds them.")
			tr.logEvent("The whole workload cluster becomes unreachable, and instance 4 fails and is off.")
			tr.Cluster.Unreachable = true
			set.Instance(4).Fail("InternalExecutionError")
			tr.stepFor(30 * time.Minute)
			tr.expect(len(gone.all) == 1 && gone.all[0].ID == 4 && hasWarning(tr.plan, pool.WarnRepairHeld, "no Node is Ready"), "Only the instance that is known to be dead was replaced.")
			tr.logEvent("The network is mended.")
			tr.clearFaults()
			tr.expectFinalSize(5)
			tr.expect(len(gone.all) == 1, "It cost no running instance.")
		},
	})
}

func isPatched(_ *azuresim.ScaleSet, i *azuresim.Instance) bool { return i.Image == patchedImage }

func perZone(set *azuresim.ScaleSet) map[string]int {
	zones := map[string]int{}
	for _, i := range set.Instances {
		zones[i.Zone]++
	}
	return zones
}
