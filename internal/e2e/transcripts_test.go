package e2e

import (
	"slices"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// TestTranscriptsOfALife tells what every pool goes through.
func TestTranscriptsOfALife(t *testing.T) {
	runTranscripts(t, map[string]func(*transcript){
		"create": func(tr *transcript) {
			tr.showSaves = true
			tr.logEvent("A new pool of 3. This transcript shows every save.")
			tr.expectFinalSize(3)
		},
		"rotation": func(tr *transcript) {
			set := tr.createPool(3)
			tr.showSaves = true
			tr.logEvent("The token rotates. This transcript shows every save.")
			tr.Cluster.Tokens.Rotate()
			tr.stepUntilSettled()
			tr.logEvent("It rotates again, and the controller crashes once Azure has the update.")
			tr.Cluster.Tokens.Rotate()
			tr.fault = stepFault{step: 3, status: 500}
			tr.step()
			tr.logEvent("The inputs go back to the token before.")
			tr.Cluster.Tokens.Select(tr.Cluster.Tokens.Current() - 1)
			tr.stepUntilSettled()
			tr.expect(tr.hasCurrentToken(set.CustomData) && tr.minWorking == 3 && tr.maxInstances == 3, "The model has that token, and no instance was touched.")
		},
		"scaling": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("replicas goes from 3 to 4.")
			tr.SetReplicas(4)
			tr.stepUntilSettled()
			tr.logEvent("Autoscaling is turned on, from 1 to 2.")
			tr.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: 2}
			tr.stepUntilSettled()
			tr.logEvent("An outside scaler takes over.")
			tr.variables().Autoscaler = pool.AutoscalerExternal
			tr.expectFinalSize(2)
		},
		"roll": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("kubernetes_version goes to v1.32.0.")
			tr.SetVersion("v1.32.0")
			tr.expectFinalSize(3)
		},
		"batched-roll": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("kubernetes_version goes to v1.32.0, with roll_max_surge 2.")
			tr.variables().RollMaxSurge = lifecycle.SurgeCount(2)
			tr.SetVersion("v1.32.0")
			tr.expectFinalSize(3)
		},
		"external-roll": func(tr *transcript) {
			tr.createAutoscaledPool(pool.AutoscalerExternal, 4)
			tr.logEvent("An outside scaler has grown the pool to 4. The version changes, with roll_max_surge 50%%.")
			tr.variables().RollMaxSurge = lifecycle.SurgePercent(50)
			tr.SetVersion("v1.32.0")
			tr.expectFinalSize(4)
		},
		"rollback": func(tr *transcript) {
			tr.disablePacing()
			tr.createPool(3)
			tr.logEvent("A roll with roll_max_surge 1 starts, and its first drain does not finish.")
			tr.variables().RollMaxSurge, tr.Cluster.DrainsBlocked = lifecycle.SurgeCount(1), true
			tr.SetVersion("v1.32.0")
			tr.stepTimes(3)
			tr.logEvent("The version is reverted, and the drain can finish.")
			tr.SetVersion("v1.31.4")
			tr.Cluster.DrainsBlocked = false
			tr.expectFinalSize(3)
		},
		"stuck-roll": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("The version changes with roll_max_surge 3, and the quota is 4 instances.")
			tr.variables().RollMaxSurge = lifecycle.SurgeCount(3)
			tr.Azure.Quota = 4
			tr.SetVersion("v1.32.0")
			tr.stepTimes(5)
			tr.logEvent("The token rotates while the roll is stuck.")
			tr.Cluster.Tokens.Rotate()
			tr.stepTimes(2)
			tr.expect(tr.hasCurrentToken(tr.desiredScaleSet().CustomData), "The new scale set has the token.")
			tr.logEvent("The quota is raised.")
			tr.Azure.Quota = 6
			tr.expectFinalSize(3)
		},
		"deleted-from-outside": func(tr *transcript) {
			set := tr.createPool(3)
			tr.logEvent("Someone deletes the scale set.")
			tr.Azure.Delete(set)
			tr.expectFinalSize(3)
		},
		"adoption": func(tr *transcript) {
			tr.adoptReferencePool()
			before := slices.Clone(tr.desiredScaleSet().Instances)
			tr.logEvent("The Terraform module made this pool, and there is no state.")
			tr.stepUntilSettled()
			tr.expect(slices.Equal(before, tr.desiredScaleSet().Instances), "The pool has the same 3 instances.")
		},
		"destroy": func(tr *transcript) {
			tr.createPool(3)
			tr.SetVersion("v1.32.0")
			_, err := tr.reconcile()
			fixture.Check(tr.t, err)
			tr.logEvent("The pool is deleted in mid-roll, and the cluster's exports are gone already.")
			tr.Request.Deleting, tr.Request.Inputs.ClusterOutputs = true, nil
			tr.stepUntilSettled()
			tr.expect(len(tr.Azure.ScaleSets())+len(tr.Azure.Settings()) == 0, "Nothing is left in Azure.")
		},
	})
}
