package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file describes and counts the true state, and has the setups that many scenarios share.

// describeScaleSet groups a scale set's instances by their true state, and that of their Nodes.
func (env *testEnv) describeScaleSet(set *azuresim.ScaleSet) string {
	text := fmt.Sprintf("%s: capacity %d", set.Name, set.Capacity)
	if setting := env.Azure.SettingOf(set.Name); setting != nil {
		text += fmt.Sprintf(", setting %d..%d", setting.Min, setting.Max)
	}
	if set.Deleting || set.Failed {
		text += ", " + set.ProvisioningState()
	}
	env.Cluster.Sync()
	groups := map[string][]int{}
	for _, i := range set.Instances {
		state := env.describeInstance(i)
		groups[state] = append(groups[state], i.ID)
	}
	for _, state := range slices.Sorted(maps.Keys(groups)) {
		if ids := groups[state]; len(ids) > maxListedIDs {
			text += fmt.Sprintf("; %d %s", len(ids), state)
		} else {
			text += fmt.Sprintf("; %v %s", ids, state)
		}
	}
	return text
}

func (env *testEnv) describeInstance(i *azuresim.Instance) string {
	node, state := env.nodeOf(i), i.Provisioning
	switch {
	case i.Deleting():
		return state
	case state == "succeeded":
		state = i.Power
	case i.Power == "running":
		state += " and on"
	}
	for _, mark := range []struct {
		text  string
		holds bool
	}{
		{"not Ready", i.Works() && !node.Ready}, {"dead token", node.TokenExpired}, {"cordoned", node.Cordoned},
		{"unschedulable", node.IsUnschedulable()}, {"protected", i.Protected},
		{"to remove", node.Remove}, {"to remove first", node.RemoveFirst},
	} {
		if mark.holds {
			state += ", " + mark.text
		}
	}
	return state
}

// countInstances counts the pool's instances in their true state.
func (env *testEnv) countInstances(match func(*azuresim.ScaleSet, *azuresim.Instance) bool) (n int) {
	env.Cluster.Sync()
	for _, set := range env.listOwnScaleSets() {
		for _, i := range set.Instances {
			if match(set, i) {
				n++
			}
		}
	}
	return n
}

// holdsPods is true of a working Node until its drain has finished.
func (env *testEnv) holdsPods(_ *azuresim.ScaleSet, i *azuresim.Instance) bool {
	return env.nodeOf(i).HoldsPods()
}

func (env *testEnv) isServing(_ *azuresim.ScaleSet, i *azuresim.Instance) bool {
	return env.nodeOf(i).IsServing()
}

func (env *testEnv) isDrained(_ *azuresim.ScaleSet, i *azuresim.Instance) bool {
	return env.nodeOf(i).Drained
}

// createPool settles a pool of n, and returns its scale set.
func (env *testEnv) createPool(n int) *azuresim.ScaleSet {
	env.SetReplicas(n)
	env.reconcileUntilSettled()
	return env.desiredScaleSet()
}

// createAutoscaledPool lets a scaler hold the pool between 1 and 50.
func (env *testEnv) createAutoscaledPool(scaler pool.Autoscaler, n int) *azuresim.ScaleSet {
	env.Request.Inputs.Autoscaling, env.variables().Autoscaler = pool.Autoscaling{Enabled: true, Min: 1, Max: 50}, scaler
	env.reconcileUntilSettled()
	env.resize(env.desiredScaleSet(), n)
	env.Advance(time.Minute)
	env.reconcileUntilSettled()
	return env.desiredScaleSet()
}

// failNextBoots makes the next n new instances fail to boot in the given way.
func (env *testEnv) failNextBoots(n int, fate azuresim.BootOutcome) {
	env.Azure.BootOutcome = func(*azuresim.ScaleSet, *azuresim.Instance) azuresim.BootOutcome {
		if n--; n < 0 {
			return azuresim.Boots
		}
		return fate
	}
}

// removalLog has the instances that are removed from now on, and those of them that held pods.
type removalLog struct{ all, undrained []*azuresim.Instance }

func (env *testEnv) watchRemovals() *removalLog {
	r := &removalLog{}
	previous := env.Azure.OnRemove
	env.Azure.OnRemove = func(set *azuresim.ScaleSet, i *azuresim.Instance, cause azuresim.Cause) {
		previous(set, i, cause)
		if cause == azuresim.Evicted {
			return
		}
		if r.all = append(r.all, i); env.holdsPods(set, i) {
			r.undrained = append(r.undrained, i)
		}
	}
	return r
}

// listWorking returns the Nodes that could run pods.
func (env *testEnv) listWorking() []*clustersim.Node { return env.listOwnNodes(env.isWorking) }

func (env *testEnv) describeAzure() string {
	text := "Azure has"
	for _, set := range env.Azure.ScaleSets() {
		text += "\n    " + env.describeScaleSet(set)
	}
	return text
}

// providerID and nodeName are written out here, so that the tests do not trust the library's.
func providerID(scaleSet string, id int) string {
	return "azure:///subscriptions/" + fixture.Subscription + "/resourceGroups/" + fixture.Group +
		"/providers/Microsoft.Compute/virtualMachineScaleSets/" + scaleSet + "/virtualMachines/" + strconv.Itoa(id)
}

func nodeName(scaleSet string, i *azuresim.Instance) string {
	return strings.ToLower(i.Hostname(scaleSet))
}

// countUnlisted counts the published provider IDs that the lists omitted.
func (env *testEnv) countUnlisted() int {
	return len(env.Cluster.Status.ProviderIDList) - len(env.outputs.Instances)
}
