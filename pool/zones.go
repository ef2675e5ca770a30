package pool

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// A pool with no failure_domains has the zones that its State has pinned. So the
// checks in this file take the zones, and a plan runs them once it knows those.

func (v Variables) zoneFaults(zones []string) (fs faults) {
	n := countZones(zones)
	if v.ZoneBalance && n < 2 {
		fs.add(ErrInvalid, "zone_balance", "needs two zones or more, and the pool has %s; set failure_domains, or unset zone_balance", quote.Count(n, "zone"))
	}
	if v.HostGroupID != "" && n > 1 {
		fs.add(ErrInvalid, "host_group_id",
			"allows at most one zone, and the pool has %d; set failure_domains to the host group's zone", n)
	}
	return fs
}

func countZones(zones []string) int { return len(slices.Compact(slices.Sorted(slices.Values(zones)))) }

// warnOfZonalDisks warns of variables that Azure may reject with this number of zones.
func (v Variables) warnOfZonalDisks(ns *notices, zones []string) {
	if zoneCount := countZones(zones); v.ProximityPlacementGroupID != "" && zoneCount > 1 {
		ns.add(WarnUnsupportedCombination, "proximity_placement_group_id keeps instances in one datacenter, "+
			"and the pool has %d zones; set failure_domains to one zone", zoneCount)
	}
	needs := v.nameDataDisks(DataDisk.hasOwnPerformance)
	if v.UltraSSD {
		needs = slices.Insert(needs, 0, "ultra_ssd")
	}
	if len(zones) == 0 && len(needs) > 0 {
		ns.add(WarnDiskNeedsZone, "%s: the pool has no zones, and in a region with zones Azure attaches Premium v2 and Ultra disks "+
			"only to instances in one; set failure_domains, or use another type", someOf(needs, "disk"))
	}
}

// zonesWithSize returns those of the cluster's zones that offer the size, or all if the size list does not say.
// A pool with no failure_domains pins them before its first create.
func (o Observed) zonesWithSize(want desired, clusterZones []string) []string {
	size, _ := o.sizes.Lookup(want.exports.Region, want.variables.VMSize)
	if size.IsZero() || size.Restricted() {
		return clusterZones
	}
	return slices.DeleteFunc(slices.Clone(clusterZones), func(zone string) bool { return !size.InZone(zone) })
}
