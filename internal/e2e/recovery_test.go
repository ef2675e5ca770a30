package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file has the recovery from a lost or restored State, empty lists, a stepped clock and a stalled replica.

// listOutages are the lists that are empty together.
var listOutages = map[string][]listPath{
	"scale sets":              {scaleSetListPath},
	"instances":               {instanceListPath},
	"scale sets and settings": {scaleSetListPath, settingListPath},
	"all":                     {scaleSetListPath, settingListPath, instanceListPath},
}

// runWithListOutages runs test for each of listOutages and each duration.
func runWithListOutages(t *testing.T, durations []time.Duration, test func(*testing.T, func(recoveryEnv))) {
	for name, lists := range listOutages {
		for _, duration := range durations {
			t.Run(fmt.Sprintf("%s/%v", name, duration), func(t *testing.T) {
				test(t, func(env recoveryEnv) { env.returnEmptyLists(duration, lists...) })
			})
		}
	}
}

// stateFaults return the State that replaces the stored one, given a backup.
var stateFaults = map[string]func(backup pool.State) pool.State{
	"lost":     func(pool.State) pool.State { return pool.State{} },
	"restored": func(backup pool.State) pool.State { return backup },
}

func TestALostStateAndEmptyListsLoseNoNode(t *testing.T) {
	for phase, prepare := range map[string]func(recoveryEnv){
		"settled":   func(recoveryEnv) {},
		"in a roll": func(env recoveryEnv) { env.rollUntilCordoned("v1.32.0") },
	} {
		t.Run(phase, func(t *testing.T) {
			durations := []time.Duration{time.Second, 5 * time.Minute}
			runWithListOutages(t, durations, func(t *testing.T, startOutage func(recoveryEnv)) {
				env := newSettledRecoveryEnv(t, 5)
				prepare(env)
				env.Cluster.State = pool.State{}
				startOutage(env)
				env.ReconcileFor(5 * time.Minute)
				env.requireSettled()
				env.expectSize(5)
			})
		})
	}
}

func TestADestroyWithEmptyListsLeaksNothing(t *testing.T) {
	for name, isStateLost := range map[string]bool{"with a State": false, "with no State": true} {
		t.Run(name, func(t *testing.T) {
			durations := []time.Duration{10 * time.Second, 10 * time.Minute}
			runWithListOutages(t, durations, func(t *testing.T, startOutage func(recoveryEnv)) {
				env := newAutoscaledRecoveryEnv(t, 3)
				if isStateLost {
					env.Cluster.State = pool.State{}
				}
				startOutage(env)
				env.destroyWithin(time.Hour)
				env.expectNoResources()
				env.expectSize(0)
			})
		})
	}
}

func TestALongListOutageLosesNoNode(t *testing.T) {
	durations := []time.Duration{20 * time.Minute, time.Hour}
	runWithListOutages(t, durations, func(t *testing.T, startOutage func(recoveryEnv)) {
		env := newSettledRecoveryEnv(t, 5)
		startOutage(env)
		env.ReconcileFor(time.Hour)
		env.requireSettled()
		env.expectSize(5)
	})
}

func TestAClockStepBetweenEmptyListsLosesNoNode(t *testing.T) {
	for _, step := range []time.Duration{-time.Hour, 20 * time.Minute, 24 * time.Hour} {
		t.Run(step.String(), func(t *testing.T) {
			runWithListOutages(t, []time.Duration{time.Minute}, func(t *testing.T, startOutage func(recoveryEnv)) {
				env := newSettledRecoveryEnv(t, 5)
				startOutage(env)
				env.ReconcileFor(30 * time.Second)
				env.ClockOffset = step
				env.ReconcileFor(time.Minute)
				env.requireSettled()
				env.expectSize(5)
			})
		})
	}
}

func TestARevertFinishesAfterAStateFault(t *testing.T) {
	for name, replaceState := range stateFaults {
		for _, replicas := range []int{1, 4, 12} {
			t.Run(fmt.Sprintf("%s/%d", name, replicas), func(t *testing.T) {
				env := newSettledRecoveryEnv(t, replicas)
				inputs, backup := env.Request.Inputs, env.Cluster.State
				env.rollUntilCordoned("v1.32.0")
				env.Request.Inputs, env.Cluster.State = inputs, replaceState(backup)
				env.requireSettled()
				env.expectSize(replicas)
			})
		}
	}
}

func TestCustomDataIsRewrittenAfterAStateFault(t *testing.T) {
	for name, replaceState := range stateFaults {
		for _, backupAge := range []time.Duration{time.Minute, time.Hour} {
			t.Run(fmt.Sprintf("%s/%v", name, backupAge), func(t *testing.T) {
				env := newRecoveryEnv(t, 3)
				env.Request.Inputs.BootstrapData = bootstrap.NewPayload([]byte("#cloud-config\ntoken: from-backup\n"))
				env.requireSettled()
				inputs, backup := env.Request.Inputs, env.Cluster.State
				env.Request.Inputs.BootstrapData = bootstrap.NewPayload([]byte("#cloud-config\ntoken: newer\n"))
				env.ReconcileFor(backupAge)
				env.Request.Inputs, env.Cluster.State = inputs, replaceState(backup)
				env.Restart()
				env.requireWithin(10*time.Minute, "the scale set has the inputs' token", func() bool {
					return env.Cloud.WouldBootWith(env.getScaleSet().Name, "from-backup")
				})
			})
		}
	}
}

func TestAnAddedIdentityIsRemovedAfterAStateFault(t *testing.T) {
	for name, replaceState := range stateFaults {
		t.Run(name, func(t *testing.T) {
			env := newSettledRecoveryEnv(t, 3)
			countIdentities := func() int {
				return len(azuresim.At[azuresim.Object](env.getScaleSet().Model, "identity.userAssignedIdentities"))
			}
			inputs, backup, expected := env.Request.Inputs, env.Cluster.State, countIdentities()
			group, _, _ := strings.Cut(env.Azure.ScaleSetID("any"), "/providers/")
			env.Request.Inputs.Variables.AdditionalIdentityIDs = []string{
				group + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/reader",
			}
			if env.requireSettled(); countIdentities() != expected+1 {
				t.Fatalf("the scale set has %d identities, expected %d", countIdentities(), expected+1)
			}
			env.Request.Inputs, env.Cluster.State = inputs, replaceState(backup)
			if env.requireSettled(); countIdentities() != expected {
				t.Errorf("the scale set has %d identities, expected %d", countIdentities(), expected)
			}
		})
	}
}

func TestAStateFromAnEarlierRollKeepsTheAutoscaledSize(t *testing.T) {
	for _, c := range []struct{ backupSize, currentSize int }{{4, 8}, {2, 3}, {3, 15}} {
		t.Run(fmt.Sprintf("%d to %d", c.backupSize, c.currentSize), func(t *testing.T) {
			env := newAutoscaledRecoveryEnv(t, c.backupSize)
			env.rollUntilCordoned("v1.32.0")
			backup := env.Cluster.State
			env.requireSettled()
			env.scaleOut(c.currentSize)
			env.rollUntilCordoned("v1.33.0")
			env.Cluster.State = backup
			env.Restart()
			env.requireSettled()
			env.expectSize(c.currentSize)
		})
	}
}

// A replica stalls in a list while the new leader starts a roll. Its saves then conflict, and its Publish does not.
func TestAStalledReplicaLosesNoNode(t *testing.T) {
	for _, list := range []listPath{scaleSetListPath, settingListPath, instanceListPath} {
		for _, stall := range []time.Duration{90 * time.Second, 8 * time.Minute} {
			t.Run(fmt.Sprintf("%s/%v", list, stall), func(t *testing.T) {
				env := newSettledRecoveryEnv(t, 4)
				env.SetVersion("v1.32.0")
				env.Intercept = func(req *http.Request, next policy.Transporter) (*http.Response, error) {
					response, err := next.Do(req)
					if list.matches(req) {
						env.Intercept = nil
						env.Restart()
						env.ReconcileFor(stall)
						env.Cluster.BeforeCall = rejectSaves
					}
					return response, err
				}
				_, _ = env.Reconcile()
				env.Cluster.BeforeCall = nil
				env.requireSettled()
				env.expectSize(4)
			})
		}
	}
}

func rejectSaves(_ context.Context, call clustersim.Call) error {
	if call.Method == clustersim.SaveState {
		return errors.New("the resourceVersion is stale")
	}
	return nil
}

func TestADestroyRetriesAFailedDeleteThatTheListHides(t *testing.T) {
	for _, outage := range []time.Duration{45 * time.Second, 20 * time.Minute} {
		t.Run(outage.String(), func(t *testing.T) {
			env := newSettledRecoveryEnv(t, 3)
			env.Intercept = func(req *http.Request, next policy.Transporter) (*http.Response, error) {
				if req.Method != http.MethodDelete || !strings.Contains(req.URL.Path, string(scaleSetListPath)) {
					return next.Do(req)
				}
				env.returnEmptyLists(outage, scaleSetListPath)
				return newJSONResponse(req, http.StatusAccepted, ""), nil
			}
			env.destroyWithin(time.Hour)
			env.expectNoResources()
		})
	}
}

func TestADestroyKeepsAnotherPoolsScaleSetOfTheSameName(t *testing.T) {
	runWithListOutages(t, []time.Duration{time.Minute}, func(t *testing.T, startOutage func(recoveryEnv)) {
		env := newSettledRecoveryEnv(t, 3)
		env.Azure.DeleteSetting(env.Azure.Settings()[0])
		env.Azure.Delete(env.getScaleSet())
		env.Advance(5 * time.Minute)
		env.Cluster.Includes = func(*azuresim.ScaleSet) bool { return false }

		other := recoveryEnv{env.AddPool(env.Azure, env.Request.Inputs.MachinePoolName), t}
		other.Request.Inputs.Tags = maps.Clone(other.Request.Inputs.Tags)
		other.Request.Inputs.Tags["captf.io/namespace"] = "other"
		other.SetReplicas(4)
		other.requireSettled()

		startOutage(env)
		env.destroyWithin(time.Hour)
		other.Advance(5 * time.Minute)
		if other.expectSize(4); len(env.Azure.Settings()) != 1 {
			t.Error("the other pool's setting was deleted")
		}
	})
}

func TestAnUnlistedSettingKeepsAnotherClientsTag(t *testing.T) {
	for _, interval := range []time.Duration{time.Second, 10 * time.Minute} {
		t.Run(interval.String(), func(t *testing.T) {
			env := newAutoscaledRecoveryEnv(t, 3)
			env.Azure.AddSettingTag(env.Azure.Settings()[0], "team", "billing")
			env.returnEmptyLists(time.Hour, settingListPath)
			for maximum := range 3 {
				env.Request.Inputs.Autoscaling.Max = 10 + maximum
				_, _ = env.Reconcile()
				env.Advance(interval)
			}
			env.requireSettled()
			setting := env.Azure.Settings()[0]
			if tag := azuresim.At[string](setting.Model, "tags.team"); tag != "billing" || setting.Max != 12 {
				t.Errorf("the setting has the tag %q and the maximum %d, expected billing and 12", tag, setting.Max)
			}
		})
	}
}
