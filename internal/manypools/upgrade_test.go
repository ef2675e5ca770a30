package manypools

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

var large = flag.Bool("large", false, "upgrade 300 pools, and not 2")

func TestEveryPoolIsUpgradedAtOnce(t *testing.T) {
	groups, poolsInGroup := 1, 2
	if *large {
		groups, poolsInGroup = 30, 10
	}
	for _, c := range []struct {
		name          string
		shareListsFor time.Duration
		watchesTokens bool
	}{
		{"shared-watched", 30 * time.Second, true},
		{"shared-polled", 30 * time.Second, false},
		{"own-watched", 0, true},
		{"own-polled", 0, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFleet(t, groups, poolsInGroup)
			f.restartDriver(time.Minute)
			f.reconcileUntilSettled(tokenInterval)

			version, start, before := "v1.32.0", f.azure.Now(), f.azure.TotalCounts()
			for _, p := range f.pools {
				p.SetVersion(version)
				p.Azure.BootTicks = int(bootTime / azuresim.TickLength)
			}
			f.azure.RateLimits, f.watchesTokens, f.statistics = true, c.watchesTokens, statistics{}
			f.restartDriver(c.shareListsFor)
			f.reconcileUntilSettled(3 * time.Hour)

			counts := f.azure.TotalCounts()
			calls := counts.Reads + counts.Writes - before.Reads - before.Writes
			t.Logf("%d pools took %s: %d of %d calls throttled, %d of %d reconciles postponed, longest delay %s, oldest token %s",
				len(f.pools), f.azure.Now().Sub(start), counts.Throttled, calls, f.postponed, f.reconciles, f.longestDelay, f.oldestToken)
			if counts.Throttled*100 >= calls {
				t.Error("1 call in 100 was throttled, or more")
			}
			if f.oldestToken >= clustersim.KubeadmTokenTTL {
				t.Error("a token expired in a scale set, or before its instance had booted")
			}
			for _, p := range f.pools {
				set := p.findDesiredScaleSet()
				if set == nil || len(p.listScaleSets()) != 1 || len(set.Instances) != replicas ||
					slices.ContainsFunc(set.Instances, func(i *azuresim.Instance) bool { return !i.Works() }) {
					t.Errorf("%s is not one new scale set of %d working instances", p.Request.Inputs.MachinePoolName, replicas)
				}
			}
		})
	}
}
