package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// TestTranscriptsOfTroubledRolls covers rolls that could cost working nodes, or never end.
func TestTranscriptsOfTroubledRolls(t *testing.T) {
	runTranscripts(t, map[string]func(*transcript){
		"never-booted": func(tr *transcript) {
			tr.givesNodes, tr.Azure.EarlyPower, tr.Azure.TimeoutTicks = false, true, 10
			old, gone := tr.createPool(3), tr.watchRemovals()
			tr.logEvent("The version changes. The new instances power on and never finish booting, and the controller gives no readiness.")
			tr.failNextBoots(3, azuresim.TimesOut)
			tr.SetVersion("v1.32.0")
			tr.stepFor(30 * time.Minute)
			tr.expect(len(gone.all) == 0 && tr.countInstances(tr.isServing) == 3 && hasWarning(tr.plan, pool.WarnProvisioningFailed, "OSProvisioningTimedOut"),
				"After half an hour the 3 old nodes are untouched, and the warning has Azure's code.")
			tr.logEvent("The version is reverted.")
			tr.SetVersion("v1.31.4")
			tr.expectFinalSize(3)
			tr.expect(old.Instances[2].ID == 2, "They are the 3 that it began with.")
		},
		"demand-in-a-roll":                func(tr *transcript) { logScaleOut(tr, pool.AutoscalerNative, "Azure Autoscale") },
		"demand-in-a-roll-outside-scaler": func(tr *transcript) { logScaleOut(tr, pool.AutoscalerExternal, "An outside scaler") },
		"revert-with-a-blocked-drain": func(tr *transcript) {
			tr.disablePacing()
			old, gone := tr.createPool(3), tr.watchRemovals()
			tr.logEvent("The version changes, and a disruption budget blocks the drain of the old nodes.")
			tr.Cluster.DrainsBlocked = true
			tr.SetVersion("v1.32.0")
			tr.stepTimes(3)
			tr.logEvent("The upgrade was bad: the new Nodes stop being Ready. The version is reverted, and the drain stays blocked.")
			for _, i := range tr.desiredScaleSet().Instances {
				tr.nodeOf(i).Down = true
			}
			tr.SetVersion("v1.31.4")
			tr.stepTimes(3)
			tr.logInterval = 5 * time.Minute
			tr.stepFor(7 * time.Minute)
			tr.logInterval = 0
			tr.expect(len(gone.all) == 0 && tr.minWorking == 3, "No node is deleted while its drain is blocked, and at least 3 have worked throughout.")
			tr.logEvent("replicas goes to 4.")
			tr.SetReplicas(4)
			tr.stepUntil(func() bool { return tr.countInstances(tr.isServing) == 4 })
			tr.expect(len(old.Instances) == 7, "The pool scales beside its 3 cordoned nodes.")
			tr.logEvent("The drains can finish.")
			tr.Cluster.DrainsBlocked = false
			tr.expectFinalSize(4)
			tr.expect(len(gone.undrained) == 0 && tr.minWorking == 3, "Every working node was drained before it went.")
		},
		"one-bad-instance-in-100": func(tr *transcript) {
			tr.disablePacing()
			old := tr.createPool(100)
			tr.logEvent("A pool of 100 gets a new version, and one new instance fails.")
			tr.failNextBoots(1, azuresim.FailsOff)
			tr.SetVersion("v1.32.0")
			tr.stepFor(10 * time.Minute)
			bad := tr.desiredScaleSet().Instances[0]
			tr.expect(len(old.Instances) == 1 && tr.countInstances(tr.isServing) == 100 && strings.Contains(tr.plan.Waiting.Message, nodeName(tr.desiredName(), bad)),
				"It keeps one old instance, not 100, and the wait names it.")
			tr.logEvent("Its Machine is deleted.")
			tr.nodeOf(bad).Remove = true
			tr.expectFinalSize(100)
		},
		"spot-roll": func(tr *transcript) {
			old := startSpotRoll(tr, lifecycle.Allowance{}, "")
			tr.stepUntil(func() bool { return len(old.Instances) <= 50 })
			tr.expect(tr.elapsedMinutes() <= 30, "After %v minutes the old scale set is down to %d instances.", tr.elapsedMinutes(), len(old.Instances))
		},
		"roll-on-from-a-failed-generation": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("The quota is 6 instances. The version changes, and all 3 new instances fail.")
			tr.Azure.Quota = 6
			tr.failNextBoots(3, azuresim.FailsOff)
			tr.SetVersion("v1.32.0")
			tr.stepTimes(5)
			tr.logEvent("The user goes on to v1.32.1, for which there is no quota.")
			tr.SetVersion("v1.32.1")
			tr.expectFinalSize(3)
			tr.expect(tr.minWorking == 3, "The failed generation gave up its quota, and the working one stayed until it was replaced.")
		},
		"lower-the-surge": func(tr *transcript) {
			tr.disablePacing()
			tr.createPool(10)
			tr.logEvent("A pool of 10 gets a new version with roll_max_surge 10, and the quota is 14 instances.")
			tr.Azure.Quota, tr.variables().RollMaxSurge = 14, lifecycle.SurgeCount(10)
			tr.SetVersion("v1.32.0")
			tr.stepFor(5 * time.Minute)
			surge := namedSurge(tr.t, tr.plan.Waiting.Message)
			tr.logEvent("roll_max_surge is set to %d, as the wait says.", surge)
			tr.variables().RollMaxSurge = lifecycle.SurgeCount(surge)
			tr.expectFinalSize(10)
			tr.expect(tr.minWorking == 10, "It took no revert and no more quota.")
		},
	})
}

func namedSurge(t fixture.T, message string) int {
	t.Helper()
	found := regexp.MustCompile(`set roll_max_surge to (\d+)`).FindStringSubmatch(message)
	if found == nil {
		t.Fatalf("no surge is named in %q", message)
	}
	surge, err := strconv.Atoi(found[1])
	fixture.Check(t, err)
	return surge
}

func logScaleOut(tr *transcript, scaler pool.Autoscaler, name string) {
	tr.disablePacing()
	old := tr.createAutoscaledPool(scaler, 10)
	tr.logEvent("An autoscaled pool of 10 gets a new version, whose instances take two minutes to boot.")
	tr.Azure.BootTicks = 4
	tr.SetVersion("v1.32.0")
	tr.stepTimes(2)
	tr.logEvent("%s grows the old scale set to 30.", name)
	tr.resize(old, 30)
	tr.expectFinalSize(30)
}

func startSpotRoll(tr *transcript, maxUnavailable lifecycle.Allowance, with string) (old *azuresim.ScaleSet) {
	tr.variables().Spot, tr.variables().RollMaxUnavailable, tr.logInterval = true, maxUnavailable, 2*time.Minute
	old = tr.createPool(500)
	tr.Azure.EvictionsPerHour, tr.Azure.BootTicks = 0.2, int(5*time.Minute/azuresim.TickLength)
	tr.logEvent("A Spot pool of 500 gets a new version%s. A fifth is evicted in an hour, and an instance takes five minutes to be Ready.", with)
	tr.SetVersion("v1.32.0")
	return old
}

// TestTranscriptsOfRefusals covers inputs that Azure or the library does not take.
func TestTranscriptsOfRefusals(t *testing.T) {
	runTranscripts(t, map[string]func(*transcript){
		"refused-size": func(tr *transcript) {
			tr.createPool(3)
			tr.logEvent("vm_size goes to Standard_D4s_v6, to which Azure refuses to update this scale set.")
			tr.variables().VMSize, tr.Azure.Refusals = "Standard_D4s_v6", []azuresim.Refusal{{Size: "Standard_D4s_v6", UpdatesOnly: true}}
			tr.stepTimes(4)
			tr.expect(hasWarning(tr.plan, pool.WarnUpdateRefused, "vm_size") && hasWarning(tr.plan, pool.WarnUpdateMayBeRefused, "vm_size"), "The warnings name vm_size.")
			logWorkDuringRejection(tr)
			tr.logEvent("roll_token changes, as the warning says.")
			tr.variables().RollToken = "v6"
			tr.expectFinalSize(2)
			tr.expect(tr.desiredScaleSet().Instances[0].Size == "Standard_D4s_v6", "They have the new size.")
		},
		"refused-image": func(tr *transcript) {
			tr.createPool(3)
			before := tr.variables().ImageID
			tr.logEvent("image_id goes to an image that the controller may not read.")
			tr.variables().ImageID, tr.Azure.Refusals = patchedImage, []azuresim.Refusal{{Image: patchedImage}}
			tr.stepTimes(4)
			tr.expect(hasWarning(tr.plan, pool.WarnUpdateRefused, "image"), "The warning names the image.")
			logWorkDuringRejection(tr)
			tr.logEvent("The change is undone, as the warning says.")
			tr.variables().ImageID = before
			tr.expectFinalSize(2)
		},
		"unreadable-image": func(tr *transcript) {
			set := tr.createPool(3)
			tr.logEvent("The controller loses the right to read the pool's own image, so Azure refuses each write that names it.")
			tr.Azure.Refusals = []azuresim.Refusal{{Image: set.Build.Image}}
			logWorkDuringRejection(tr)
			tr.expectFinalSize(2)
		},
		"ten-models": func(tr *transcript) {
			tr.restartDriver(driver.Options{NoSizes: true, NoModelUpgrades: true})
			set := reachTenModels(tr)
			tr.logEvent("The controller has upgrades turned off.")
			tr.stepTimes(6)
			tr.expect(hasWarning(tr.plan, pool.WarnUpdateRefused, "upgrade_on_model_limit") && !tr.hasCurrentToken(set.CustomData), "The warning names the limit and its ways out.")
			tr.logEvent("replicas goes up to 12.")
			tr.SetReplicas(12)
			tr.stepTimes(6)
			tr.expect(len(set.Instances) == 10 && strings.Contains(tr.plan.Waiting.Message, "custom data"), "No instance is added, since it could not join, and the wait says so.")
			tr.logEvent("replicas goes down to 8.")
			tr.SetReplicas(8)
			tr.expectFinalSize(8)
			tr.expect(tr.hasCurrentToken(set.CustomData), "With fewer models in use, the token has arrived too.")
		},
		"ten-models-with-upgrades": func(tr *transcript) {
			set, gone := reachTenModels(tr), tr.watchRemovals()
			tr.logEvent("replicas goes up to 12.")
			tr.SetReplicas(12)
			tr.expectFinalSize(12)
			tr.expect(tr.hasCurrentToken(set.Instances[11].CustomData) && len(gone.all) == 0 && tr.minWorking == 10, "The new instances got the token, and no old one was taken down.")
		},
		"invalid-tag": func(tr *transcript) {
			set := tr.createAutoscaledPool(pool.AutoscalerNative, 3)
			tr.logEvent("additional_tags gains a name that Azure does not allow, and the token rotates.")
			tr.setInvalidTag(true)
			tr.Cluster.Tokens.Rotate()
			tr.stepTimes(3)
			tr.logEvent("Azure Autoscale adds an instance.")
			tr.resize(set, 4)
			tr.stepTimes(3)
			tr.expect(tr.hasCurrentToken(set.Instances[3].CustomData) && len(tr.outputs.ProviderIDList) == 4, "It boots with the new token, and is published.")
			tr.logEvent("The tag is removed.")
			tr.setInvalidTag(false)
			tr.expectFinalSize(4)
		},
		"stays-failed": func(tr *transcript) {
			set := tr.createPool(3)
			tr.logEvent("The scale set becomes Failed, and no write changes that.")
			tr.Azure.StickFailed(set)
			writes := 0
			for range time.Hour / azuresim.TickLength {
				tr.step()
				writes += len(tr.listWrites())
			}
			tr.expect(writes <= 3 && tr.plan.Settled && hasWarning(tr.plan, pool.WarnScaleSetFailed, set.Name), "An hour brought %d updates. The pool is settled, with a warning.", writes)
			tr.logEvent("replicas goes to 5, with a new token.")
			tr.SetReplicas(5)
			tr.Cluster.Tokens.Rotate()
			tr.expectFinalSize(5)
			tr.expect(tr.hasCurrentToken(set.Instances[4].CustomData), "The new instances got the token.")
		},
		"stays-failed-outside-scaler": func(tr *transcript) {
			tr.createAutoscaledPool(pool.AutoscalerExternal, 3)
			tr.logEvent("A pool with an outside scaler gets a new version, with roll_max_surge 1. The new scale set is Failed from its start, and stays so.")
			tr.variables().RollMaxSurge = lifecycle.SurgeCount(1)
			tr.SetVersion("v1.32.0")
			tr.step()
			tr.Azure.StickFailed(tr.desiredScaleSet())
			tr.expectFinalSize(3)
			tr.expect(hasWarning(tr.plan, pool.WarnScaleSetFailed, tr.desiredName()), "The warning stays.")
		},
	})
}

const patchedImage = "/communityGalleries/patched/images/node/versions/1.31.5"

func logWorkDuringRejection(tr *transcript) {
	set := tr.desiredScaleSet()
	tr.logEvent("The token rotates, and replicas goes from 3 to 5.")
	tr.Cluster.Tokens.Rotate()
	tr.SetReplicas(5)
	tr.stepUntil(func() bool { return tr.countInstances(tr.isServing) == 5 })
	tr.expect(tr.hasCurrentToken(set.Instances[4].CustomData), "The pool has 5 nodes, and the new ones got the token.")
	tr.logEvent("replicas goes down to 2.")
	tr.SetReplicas(2)
	tr.stepUntil(func() bool { return len(set.Instances) == 2 })
}

// reachTenModels leaves a pool of 10 whose next token Azure refuses.
func reachTenModels(tr *transcript) *azuresim.ScaleSet {
	tr.Azure.ModelLimit = azuresim.AzureModelLimit
	for n := range 10 {
		tr.Cluster.Tokens.Rotate()
		tr.createPool(n + 1)
	}
	tr.logEvent("The pool grew to 10 one instance at a time, each under a new token, and Azure counts each as a model. The token rotates again.")
	tr.Cluster.Tokens.Rotate()
	return tr.desiredScaleSet()
}

// TestTranscriptsOfWrongLists covers lists that hide a part of the pool.
func TestTranscriptsOfWrongLists(t *testing.T) {
	runTranscripts(t, map[string]func(*transcript){
		"owner-tag-edited": func(tr *transcript) {
			set := tr.createPool(3)
			tr.logEvent("A policy gives captf.io_name another value, on the scale set and on its setting.")
			tr.editOwnerTag(set, "another", true)
			tr.step()
			tr.expect(len(tr.outputs.ProviderIDList) == 3, "All 3 members stay listed.")
			tr.stepUntilSettled()
			tr.expect(set.Tags()["captf.io_name"] == "demo-pool-0" && tr.Azure.SettingOf(set.Name).Tags()["captf.io_name"] == "demo-pool-0", "Both have their tag back.")
		},
		"owner-tag-edited-in-a-roll": func(tr *transcript) {
			old, gone := tr.createPool(3), tr.watchRemovals()
			tr.logEvent("The version changes.")
			tr.SetVersion("v1.32.0")
			tr.step()
			tr.logEvent("A policy removes captf.io_name from the old scale set.")
			tr.editOwnerTag(old, "", true)
			tr.expectFinalSize(3)
			tr.expect(len(tr.Azure.ScaleSets()) == 1 && len(tr.Azure.Settings()) == 1 && len(gone.undrained) == 0, "The old generation was drained and deleted, with its setting.")
		},
		"short-list-of-instances": func(tr *transcript) {
			tr.disablePacing()
			old, gone := tr.createPool(20), tr.watchRemovals()
			tr.logEvent("A pool of 20 gets a new version, with roll_max_surge 2. The first list of its instances is empty.")
			tr.variables().RollMaxSurge, tr.logInterval = lifecycle.SurgeCount(2), 5*time.Minute
			tr.SetVersion("v1.32.0")
			tr.Azure.OmitOnce(azuresim.Instances, old.Name)
			tr.step()
			tr.expect(len(tr.Result.Status.ProviderIDList) == 20 && tr.desiredScaleSet().Capacity == 2, "All 20 provider IDs are still published, and the new scale set gets 2 instances.")
			tr.stepUntil(func() bool { return len(old.Instances) == 2 && tr.countInstances(tr.isServing) == 22 })
			tr.logEvent("The last 2 old instances are due to go, and again their list is empty.")
			tr.Azure.OmitOnce(azuresim.Instances, old.Name)
			tr.logInterval = 0
			tr.expectFinalSize(20)
			tr.expect(len(gone.undrained) == 0 && tr.maxInstances == 22, "Every old node was drained, and the surge held.")
		},
		"short-list-of-scale-sets": func(tr *transcript) {
			tr.disablePacing()
			old := tr.createAutoscaledPool(pool.AutoscalerNative, 6)
			tr.logEvent("Azure Autoscale holds the pool at 6. It gets a new version, with roll_max_surge 2.")
			tr.variables().RollMaxSurge = lifecycle.SurgeCount(2)
			tr.SetVersion("v1.32.0")
			tr.stepTimes(3)
			tr.logEvent("Now no capacity tells the pool's size, and one list lacks the old scale set.")
			tr.Azure.OmitOnce(azuresim.ScaleSets, "", old.Name)
			tr.step()
			tr.expect(len(tr.outputs.Instances) == 6 && *tr.outputs.Replicas == 6,
				"It is read by name, so all 6 instances are published and the size stays 6.")
			tr.expectFinalSize(6)
		},
		"short-list-of-settings": func(tr *transcript) {
			tr.disablePacing()
			old, gone := tr.createPool(3), tr.watchRemovals()
			tr.logEvent("One list of settings is empty.")
			tr.Azure.OmitOnce(azuresim.Settings, "")
			tr.step()
			tr.expect(len(tr.listWrites()) == 0, "The setting is not written again, which would lose what others have added to it.")
			tr.stepUntilSettled()
			tr.logEvent("The version changes, with roll_max_surge 2.")
			tr.variables().RollMaxSurge = lifecycle.SurgeCount(2)
			tr.SetVersion("v1.32.0")
			tr.stepTimes(2)
			tr.logEvent("The first old instances are due to go, and again the list is empty.")
			tr.Azure.OmitOnce(azuresim.Settings, "")
			tr.expectFinalSize(3)
			tr.expect(len(gone.all) == 3 && len(gone.undrained) == 0 && tr.maxInstances == 5 && !slices.ContainsFunc(tr.Azure.Settings(), func(setting *azuresim.Setting) bool { return setting.Target == old.Name }),
				"The old setting replaced no instance, and is gone.")
		},
	})
}
