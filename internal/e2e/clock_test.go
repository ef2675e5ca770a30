package e2e

import (
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// This file has the delays between reconciles.

const (
	// burstInterval is the time between the reconciles of a burst, as when each save starts the next.
	burstInterval = 100 * time.Millisecond
	// slowDrain is a drain duration with which the first Drain call for a Node is unfinished.
	slowDrain = time.Millisecond
	// maxRequeueDelay is the longest that the driver asks a controller to wait.
	maxRequeueDelay = 3 * time.Minute
)

// advanceToNextReconcile advances the clock for a pool that is left to settle. It advances one tick, unless
// skipsIdleTime is set. Then Azure finishes its operations first, and the delay grows while nothing is written.
func (env *testEnv) advanceToNextReconcile() {
	if env.Tick(); !env.skipsIdleTime {
		return
	}
	if len(env.listWrites()) > 0 || env.isAzureBusy() {
		env.idleDelay = 0
	}
	for n := 0; n < 2*env.Azure.Delay+3 && env.isAzureBusy(); n++ {
		env.Tick()
	}
	env.Advance(env.idleDelay)
	env.idleDelay = min(2*env.idleDelay+time.Minute, maxRequeueDelay)
}

func (env *testEnv) isAzureBusy() bool {
	return slices.ContainsFunc(env.listOwnScaleSets(), func(set *azuresim.ScaleSet) bool {
		setting := env.Azure.SettingOf(set.Name)
		return set.Busy() || len(set.Instances) != set.Capacity || (setting != nil && (set.Capacity < setting.Min || set.Capacity > setting.Max)) ||
			slices.ContainsFunc(set.Instances, func(i *azuresim.Instance) bool { return i.Deleting() || i.Provisioning == "creating" })
	})
}
