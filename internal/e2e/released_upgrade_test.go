package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// runAfterEachStep upgrades the library after each step of the recordings in one directory of
// testdata/released, from the step at which the pool is settled. check receives the pool at the upgrade.
func runAfterEachStep(t *testing.T, directory string, check func(*testing.T, *testEnv)) {
	files, err := filepath.Glob(filepath.Join("testdata/released", directory, "*.jsonl"))
	if fixture.Check(t, err); len(files) == 0 {
		t.Fatalf("testdata/released/%s has no recordings", directory)
	}
	for _, file := range files {
		lines := loadRecording(t, file)
		first := slices.IndexFunc(lines, func(r recorded) bool { return r.Settled }) + 1
		for lineCount := first; lineCount <= len(lines); lineCount++ {
			if !testkit.Includes(lineCount-first, 7) {
				continue
			}
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(file), lineCount), func(t *testing.T) {
				env := newTestEnv(t)
				env.givesNodes = true
				env.replay(lines[:lineCount])
				check(t, env)
			})
		}
	}
}

// requireReplicasServe checks that the pool is one scale set of exactly replicas serving instances.
func requireReplicasServe(t *testing.T, env *testEnv, replicas int) {
	t.Helper()
	if len(env.Azure.ScaleSets()) != 1 || env.Azure.InstanceCount() != replicas ||
		env.countInstances(env.isServing) != replicas {
		t.Fatalf("want one scale set of %d serving instances: %s", replicas, env.describeAzure())
	}
}

func TestUpgradeReplacesNothingInASettledPool(t *testing.T) {
	runAfterEachStep(t, "settled", func(t *testing.T, env *testEnv) {
		scaleSet, replicas, removals := env.Azure.ScaleSets()[0], *env.Request.Inputs.Replicas, env.watchRemovals()
		env.reconcileUntilSettled()
		env.Advance(time.Hour)
		env.reconcileUntilSettled()
		requireReplicasServe(t, env, replicas)
		isRestarted := func(i *azuresim.Instance) bool { return i.Restarts+i.Reimages > 0 }
		if env.Azure.ScaleSets()[0] != scaleSet || len(removals.all) > 0 ||
			slices.ContainsFunc(scaleSet.Instances, isRestarted) {
			t.Errorf("%d instances were removed, want none removed or restarted: %s",
				len(removals.all), env.describeAzure())
		}
	})
}

func TestUpgradeFinishesAnAgeReplacement(t *testing.T) {
	runAfterEachStep(t, "batch", func(t *testing.T, env *testEnv) {
		replicas, removals := *env.Request.Inputs.Replicas, env.watchRemovals()
		env.reconcileUntilSettled()
		requireReplicasServe(t, env, replicas)
		if len(removals.undrained) > 0 {
			t.Errorf("%d instances were removed undrained, want 0", len(removals.undrained))
		}
		maxAgeHours := env.variables().MaxNodeAgeHours
		for _, i := range env.Azure.ScaleSets()[0].Instances {
			if age := env.Now().Sub(i.Created); maxAgeHours != nil && age.Hours() > float64(*maxAgeHours) {
				t.Errorf("instance %d is %v old, above max_node_age_hours %d", i.ID, age, *maxAgeHours)
			}
		}
	})
}

func TestUpgradeFinishesAScaleIn(t *testing.T) {
	runAfterEachStep(t, "scale-in", func(t *testing.T, env *testEnv) {
		// The auditor was off when the recording lowered replicas.
		env.period.hasShrunk, env.period.allowsUndrainedScaleIn = true, true
		replicas, removals := *env.Request.Inputs.Replicas, env.watchRemovals()
		env.reconcileUntilSettled()
		requireReplicasServe(t, env, replicas)
		// Without direct_scaling the release lowered its autoscale setting, and Azure may scale in at once.
		if env.variables().DirectScaling && len(removals.undrained) > 0 {
			t.Errorf("%d instances were removed undrained, want 0", len(removals.undrained))
		}
	})
}
