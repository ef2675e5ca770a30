package e2e

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// TestTranscriptsOfTokens covers pools whose tokens live 15 minutes, and are replaced every 10.
func TestTranscriptsOfTokens(t *testing.T) {
	runTranscripts(t, map[string]func(*transcript){
		"scale-out-past-ten-models": func(tr *transcript) {
			tr.useKubeadmTokens()
			set, gone := tr.createAutoscaledPool(pool.AutoscalerNative, 1), tr.watchRemovals()
			tr.logEvent("Azure Autoscale adds an instance every ten minutes, each under a new token. Azure counts each token as a model, and allows ten in use.")
			tr.logInterval = time.Hour
			for size := 2; size <= 14; size++ {
				if size == 11 {
					tr.logEvent("Ten models are in use, and the scale-outs go on.")
					tr.logInterval = 10 * time.Minute
				}
				tr.requeueFor(10 * time.Minute)
				tr.resize(set, size)
			}
			tr.requeueFor(2 * time.Minute)
			tr.expectFinalSize(14)
			tr.expect(len(gone.all) == 0, "Every instance joined, and none was restarted or replaced.")
		},
		"roll-past-ten-models": func(tr *transcript) {
			tr.useKubeadmTokens()
			tr.createPool(30)
			tr.logEvent("A pool of 30 gets a new version, with roll_max_surge 1. An instance boots in four minutes, so the roll spans more than ten tokens.")
			tr.Azure.BootTicks, tr.variables().RollMaxSurge, tr.logInterval = 8, lifecycle.SurgeCount(1), time.Hour
			tr.SetVersion("v1.32.0")
			tr.requeueUntil(5*time.Hour, func() bool {
				return len(tr.listOwnScaleSets()) == 1 && tr.desiredScaleSet() == tr.listOwnScaleSets()[0]
			})
			tr.expectFinalSize(30)
			tr.expect(tr.minWorking == 30 && tr.scaleSetRecords[tr.desiredScaleSet().Serial].reachedModelLimit, "The new scale set met the limit, and the roll went on.")
		},
		"azure-monitor-down": func(tr *transcript) {
			logFailingList(tr, "Azure Monitor is down for 20 minutes, so the settings cannot be listed.",
				azuresim.Refusal{Reads: true, Status: 503, Code: "ServiceUnavailable", When: func(c azuresim.Call) bool { return c.Resource == string(azuresim.Settings) }})
		},
		"throttled-list": func(tr *transcript) {
			logFailingList(tr, "The list of instances is throttled for 20 minutes.",
				azuresim.Refusal{Reads: true, Code: azuresim.CodeThrottled, When: func(c azuresim.Call) bool { return c.Resource == string(azuresim.Instances) }})
		},
		"canary-overnight-on-spot": func(tr *transcript) {
			tr.useKubeadmTokens()
			tr.variables().Spot = true
			old := tr.createPool(10)
			first := slices.Clone(old.Instances)
			tr.ReconcileFor(time.Hour)
			tr.logEvent("A Spot pool of 10 gets a new roll_token, with roll_paused and roll_max_surge 1.")
			tr.variables().RollPaused, tr.variables().RollMaxSurge, tr.variables().RollToken, tr.logInterval = true, lifecycle.SurgeCount(1), "canary", time.Hour
			tr.requeueFor(20 * time.Minute)
			tr.logEvent("Overnight, Azure evicts one of the old instances every 45 minutes, and the old setting replaces it.")
			tr.logInterval = 3 * time.Hour
			for _, i := range first {
				tr.Azure.Evict(old, i)
				tr.requeueFor(45 * time.Minute)
			}
			tr.expect(len(old.Instances) == 10 && tr.countInstances(tr.isServing) == 11, "In the morning all 11 instances are Ready.")
			tr.logEvent("roll_paused is unset.")
			tr.variables().RollPaused = false
			tr.expectFinalSize(10)
		},
	})
}

// useKubeadmTokens gives the pool kubeadm's tokens and Azure's limit on models.
func (env *testEnv) useKubeadmTokens() {
	env.Cluster.Tokens.SetInterval(10 * time.Minute)
	env.Azure.ModelLimit = azuresim.AzureModelLimit
}

func logFailingList(tr *transcript, what string, refusal azuresim.Refusal) {
	tr.useKubeadmTokens()
	set := tr.createAutoscaledPool(pool.AutoscalerExternal, 3)
	tr.logEvent("%s", what)
	tr.Azure.Refusals = []azuresim.Refusal{refusal}
	tr.requeueFor(19 * time.Minute)
	failure := errors.Join(tr.err, errors.Join(tr.Result.Tolerated...))
	tr.expect(errors.As(failure, new(*driver.AzureError)) && tr.hasCurrentToken(set.CustomData),
		"Every reconcile reports the failure, and the scale set has the latest token all the same.")
	tr.logEvent("An outside scaler grows the pool from 3 to 8.")
	tr.resize(set, 8)
	tr.requeueFor(time.Minute)
	tr.logEvent("The list works again.")
	tr.Azure.Refusals = nil
	tr.expectFinalSize(8)
}

// TestTranscriptsOfMisleadingSigns covers lists and Nodes that suggest, for a while, what is not true.
func TestTranscriptsOfMisleadingSigns(t *testing.T) {
	runTranscripts(t, map[string]func(*transcript){
		"two-empty-lists": func(tr *transcript) {
			set := tr.createPool(10)
			for _, glitch := range []struct {
				what, scaleSet string
				list           azuresim.List
			}{{"instances", set.Name, azuresim.Instances}, {"scale sets", "", azuresim.ScaleSets}} {
				tr.logEvent("Two lists of %s, 100 ms apart, are empty.", glitch.what)
				for range 2 {
					tr.Azure.OmitOnce(glitch.list, glitch.scaleSet)
					tr.logReconcile()
					tr.expect(len(tr.Result.Status.ProviderIDList) == 10 && len(tr.listWrites()) == 0, "All 10 provider IDs are published, and nothing is written.")
					tr.Advance(burstInterval)
				}
				tr.Tick()
				tr.expectFinalSize(10)
			}
		},
		"zone-outage": func(tr *transcript) {
			tr.variables().RepairAfterMinutes = new(10)
			set, gone := tr.createPool(30), tr.watchRemovals()
			zone := slices.DeleteFunc(slices.Clone(set.Instances), func(i *azuresim.Instance) bool { return i.Zone != "1" })
			tr.logEvent("repair_after_minutes is 10. Zone 1, with %d of 30 nodes, is cut off for an hour.", len(zone))
			for _, i := range zone {
				tr.nodeOf(i).Down = true
			}
			tr.requeueFor(time.Hour)
			tr.expect(len(gone.all) == 0 && hasWarning(tr.plan, pool.WarnRepairHeld, ""), "Repair is held, and the warning says so.")
			tr.logEvent("The zone is back. One of its Nodes becomes Ready every ten seconds, but for the last.")
			tr.logInterval = 30 * time.Second
			for _, i := range zone[:len(zone)-1] {
				tr.nodeOf(i).Down = false
				tr.logReconcile()
				tr.Advance(10 * time.Second)
			}
			tr.logInterval = 5 * time.Minute
			tr.requeueFor(5 * time.Minute)
			tr.expect(len(gone.all) == 0, "The outage has cost no machine.")
			tr.requeueUntil(10*time.Minute, func() bool { return len(gone.all) > 0 })
			tr.expectFinalSize(30)
			tr.expect(slices.Equal(gone.all, zone[len(zone)-1:]), "Only the one that stayed broken was repaired.")
		},
		"ready-and-unschedulable": func(tr *transcript) {
			tr.createPool(3)
			gone := tr.watchRemovals()
			tr.logEvent("The version changes. The cloud provider does not initialise the new Nodes, so they are Ready and take no pods.")
			tr.SetVersion("v1.32.0")
			tr.uninitializedScaleSet = tr.desiredName()
			tr.requeueFor(20 * time.Minute)
			tr.expect(len(gone.all) == 0 && tr.countInstances(tr.isServing) == 3 && hasWarning(tr.plan, pool.WarnInstancesNotJoined, nodeName(tr.desiredName(), tr.desiredScaleSet().Instances[0])),
				"The 3 old nodes are untouched, and the warning names the new ones.")
			tr.logEvent("The cloud provider is mended.")
			tr.uninitializedScaleSet = ""
			tr.expectFinalSize(3)
		},
	})
}
