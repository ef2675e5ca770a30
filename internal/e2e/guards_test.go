package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file checks that the safe defaults neither block a pool nor remove more than they should.

// runWithPoolSizes runs test on a settled pool of each size.
func runWithPoolSizes(t *testing.T, sizes []int, test func(env recoveryEnv, replicas int)) {
	for _, replicas := range sizes {
		t.Run(fmt.Sprint(replicas), func(t *testing.T) { test(newSettledRecoveryEnv(t, replicas), replicas) })
	}
}

func TestADestroyFinishesDespiteAFault(t *testing.T) {
	for name, c := range map[string]struct {
		inject  func(recoveryEnv)
		timeout time.Duration
	}{
		"the cluster is unreachable": {func(env recoveryEnv) { env.Cluster.Unreachable = true }, 15 * time.Minute},
		"every drain is blocked":     {func(env recoveryEnv) { env.Cluster.DrainsBlocked = true }, 90 * time.Minute},
		"the lists stay empty": {
			func(env recoveryEnv) { env.returnEmptyLists(time.Hour, scaleSetListPath, settingListPath) }, 30 * time.Minute,
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithPoolSizes(t, []int{1, 12}, func(env recoveryEnv, _ int) {
				c.inject(env)
				env.destroyWithin(c.timeout)
				env.expectNoResources()
			})
		})
	}
}

func TestADestroyOfAnUncreatedPoolTakesOneReconcile(t *testing.T) {
	newRecoveryEnv(t, 3).destroyWithin(time.Second)
}

func TestABlockedDrainIsNeverForcedByDefault(t *testing.T) {
	env := newSettledRecoveryEnv(t, 3)
	env.Cluster.DrainsBlocked = true
	env.rollUntilCordoned("v1.32.0")
	for range 26 {
		env.ReconcileFor(2 * time.Minute)
		env.Advance(time.Hour)
	}
	if removals := env.Cluster.Removals; len(removals) > 0 {
		t.Errorf("%d instances were removed while their drains were blocked", len(removals))
	}
}

func TestOneBlockedDrainKeepsOnlyItsOwnInstance(t *testing.T) {
	runWithPoolSizes(t, []int{2, 6, 15}, func(env recoveryEnv, _ int) {
		old, blocked := env.getScaleSet(), env.listServing()[0]
		blocked.DrainBlocked = true
		env.SetVersion("v1.32.0")
		env.requireWithin(time.Hour, "only the blocked instance is left", func() bool {
			return len(old.Instances) == 1 && blocked.IsLive()
		})
	})
}

func TestALargeRollFinishesWithinAnHour(t *testing.T) {
	runWithPoolSizes(t, []int{30, 200}, func(env recoveryEnv, replicas int) {
		old := env.getScaleSet()
		env.Cluster.DrainDuration = 2 * time.Minute
		env.SetVersion("v1.32.0")
		env.requireWithin(time.Hour, "the roll ends", func() bool { return env.IsSettled() && env.getScaleSet() != old })
		env.expectSize(replicas)
	})
}

func TestNoInstanceIsRemovedWithoutACause(t *testing.T) {
	for name, inject := range map[string]func(recoveryEnv){
		"an operator cordons a Node": func(env recoveryEnv) { env.listServing()[0].Unschedulable = true },
		"the cluster is unreachable": func(env recoveryEnv) { env.Cluster.Unreachable = true },
	} {
		t.Run(name, func(t *testing.T) {
			env := newSettledRecoveryEnv(t, 5)
			inject(env)
			env.ReconcileFor(2 * time.Hour)
			env.Cluster.State = pool.State{}
			env.ReconcileFor(2 * time.Hour)
			env.Cluster.Unreachable = false
			env.ReconcileFor(10 * time.Minute)
			intact := env.Cluster.ListNodes(func(node *clustersim.Node) bool { return node.IsLive() && !node.Cordoned })
			if len(intact) != 5 || len(env.Cluster.Removals) > 0 {
				t.Errorf("an instance was added, drained or removed\n%s", env.Describe())
			}
		})
	}
}

func TestAScaleOutNeedsNoCluster(t *testing.T) {
	runWithPoolSizes(t, []int{0, 2}, func(env recoveryEnv, replicas int) {
		env.Cluster.Unreachable = true
		env.SetReplicas(replicas + 3)
		env.ReconcileFor(10 * time.Minute)
		env.Cluster.Unreachable = false
		env.Tick()
		env.expectSize(replicas + 3)
	})
}

func TestAnEvictedInstanceIsReplacedAndUnpublished(t *testing.T) {
	runWithPoolSizes(t, []int{1, 3}, func(env recoveryEnv, replicas int) {
		evicted := env.listServing()[0].ProviderID
		fixture.Check(env.t, env.Cloud.Evict(evicted))
		env.requireWithin(10*time.Minute, "a successor serves, and the evicted instance is unpublished", func() bool {
			return len(env.listServing()) == replicas && !slices.Contains(env.Cluster.Status.ProviderIDList, evicted)
		})
	})
}

func TestADeletedScaleSetIsCreatedAgain(t *testing.T) {
	for name, delay := range map[string]time.Duration{"seen deleting": 0, "never seen deleting": 5 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			env := newSettledRecoveryEnv(t, 3)
			env.Azure.Delete(env.getScaleSet())
			env.Advance(delay)
			env.requireWithin(30*time.Minute, "three Nodes serve", func() bool { return len(env.listServing()) == 3 })
		})
	}
}

func TestADeletedSettingIsCreatedAgain(t *testing.T) {
	env := newAutoscaledRecoveryEnv(t, 3)
	env.Azure.DeleteSetting(env.Azure.Settings()[0])
	env.requireWithin(30*time.Minute, "a setting from 1 to 30", func() bool {
		settings := env.Azure.Settings()
		return len(settings) == 1 && settings[0].Min == 1 && settings[0].Max == 30
	})
	env.expectSize(3)
}

func TestASettledPoolSendsNoWriteAcrossARestart(t *testing.T) {
	for name, newEnv := range map[string]func(*testing.T, int) recoveryEnv{
		"replicas": newSettledRecoveryEnv, "autoscaling": newAutoscaledRecoveryEnv,
	} {
		t.Run(name, func(t *testing.T) {
			env := newEnv(t, 3)
			env.Intercept = func(req *http.Request, next policy.Transporter) (*http.Response, error) {
				if req.Method != http.MethodGet {
					t.Errorf("unexpected write: %s %s", req.Method, req.URL.Path)
				}
				return next.Do(req)
			}
			env.ReconcileFor(time.Hour)
			env.Restart()
			env.ReconcileFor(time.Hour)
		})
	}
}

func TestARollWithAnEvictionKeepsTheAutoscaledSize(t *testing.T) {
	for _, size := range []int{2, 7, 20} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			env := newAutoscaledRecoveryEnv(t, size)
			env.SetVersion("v1.32.0")
			_, _ = env.Reconcile()
			fixture.Check(t, env.Cloud.Evict(env.listServing()[0].ProviderID))
			env.requireSettled()
			if actual := len(env.listServing()); actual != size && actual != size-1 {
				t.Errorf("%d Nodes serve, expected %d or %d", actual, size, size-1)
			}
		})
	}
}
