package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// quotaRows names the rows that an instance counts against.
func quotaRows(size vmsize.Size, spot bool) []string {
	if spot {
		return []string{"lowPriorityCores"}
	}
	return []string{"cores", size.Family()}
}

// rowLoad is what the pool's growth does to one row of the quota.
type rowLoad struct {
	vmsize.Row
	planner.Growth
	// each is the vCPUs of one new instance.
	each int
	// freed[n] is the fewest vCPUs that removing n old instances frees.
	freed []int
}

// peak returns the most vCPUs that the pool will use beyond today's, with a given
// surge. Old instances go only when the surge is used up.
//
// With 30 old and 30 new instances of 4 vCPUs and a surge of 22, it is 88: each
// new one after the 22nd takes the place of an old one. If the old ones count
// against another row, they free nothing here, and it is 120 with any surge.
func (l rowLoad) peak(surge int) int {
	old, most := len(l.freed)-1, 0
	for n := l.Have + 1; n <= l.Final; n++ {
		removed := 0
		if surge != fleet.NoLimit && n > min(1, surge) { // the first one starts even if there is no room
			removed = min(old, max(0, old+n-l.Final-surge))
		}
		most = max(most, (n-l.Have)*l.each-l.freed[removed])
	}
	return most
}

// needed is the peak with the pool's own surge, and at least the vCPUs of its next capacity.
func (l rowLoad) needed() int { return max(l.peak(l.Surge), (l.Next-l.Have)*l.each) }

func (l rowLoad) room() int64 { return l.Limit - l.Used }

// warnOfQuota warns if the pool's growth exceeds the quota. It skips rows that are not
// listed. It needs the defaults applied.
func (v Variables) warnOfQuota(ns *notices, c catalog, quota vmsize.Quota, growth planner.Growth, old []*observe.Generation) {
	size := c.lookup(v.VMSize)
	if !size.listed() || growth.Final <= growth.Have {
		return
	}
	var loads []rowLoad
	for _, name := range quotaRows(size.Size, v.Spot) {
		if row, known := quota.Row(name); known {
			loads = append(loads, rowLoad{row, growth, size.VCPUs(), v.freedBy(c, old, name)})
		}
	}
	if len(loads) == 0 {
		return
	}
	excess := func(l rowLoad) int64 { return int64(l.needed()) - l.room() }
	worst := slices.MaxFunc(loads, func(a, b rowLoad) int { return cmp.Compare(excess(a), excess(b)) })
	if excess(worst) <= 0 {
		return
	}

	fit := int(max(0, worst.room()) / int64(max(1, worst.each)))
	who, when, wayOut := "the pool", "", "raise the quota, or lower replicas or the autoscaling bounds"
	if len(old) > 0 {
		who, when, wayOut = "the roll", " at its peak", surgeThatFits(loads)
	}
	if v.CapacityReservationGroupID != "" {
		wayOut += "; instances within the capacity reservation need no more quota, but its reserved quantity cannot be seen here, so ignore this if it has room for them"
	}
	ns.add(WarnQuotaShort,
		"%s has yet to add %s of %s, and needs %d more vCPUs%s, but quota %s has %d of %d in use, which leaves room for %s; %s",
		who, quote.Count(growth.Final-growth.Have, "instance"), v.VMSize, worst.needed(), when,
		worst.Name, worst.Used, worst.Limit, quote.Count(fit, "instance"), wayOut)
}

// surgeThatFits names the largest surge with which the rest of the roll fits every row.
func surgeThatFits(loads []rowLoad) string {
	surge := -1
	for surge < loads[0].Final && !slices.ContainsFunc(loads, func(l rowLoad) bool { return int64(l.peak(surge+1)) > l.room() }) {
		surge++
	}
	switch surge {
	case -1:
		return "no roll_max_surge fits, since the old instances do not free enough of it, so raise the quota, lower replicas, or use another size"
	case 0:
		return "set roll_max_surge to 0 and roll_max_unavailable to 1 or more, or raise the quota"
	}
	return fmt.Sprintf("set roll_max_surge to %d, the largest that fits, or raise the quota", surge)
}

// freedBy returns [rowLoad.freed] for a row. An instance frees nothing if its size
// is not listed, or if a capacity reservation that new instances cannot use holds its quota.
func (v Variables) freedBy(c catalog, old []*observe.Generation, row string) []int {
	freed := []int{0}
	for _, g := range old {
		profile := ptr.Value(ptr.Value(g.Resource.Properties).VirtualMachineProfile)
		spot := profile.Priority != nil && !strings.EqualFold(string(*profile.Priority), string(armcompute.VirtualMachinePriorityTypesRegular))
		group := ptr.Value(profile.CapacityReservation).CapacityReservationGroup
		for _, i := range g.Instances {
			size, _ := c.find(cmp.Or(i.Machine.Size, sizeOf(g)))
			reserved := group != nil && (!strings.EqualFold(ptr.Value(group.ID), v.CapacityReservationGroupID) || !strings.EqualFold(size.Name(), v.VMSize))
			vCPUs := 0
			if !reserved && slices.ContainsFunc(quotaRows(size, spot), func(name string) bool { return strings.EqualFold(name, row) }) {
				vCPUs = size.VCPUs()
			}
			freed = append(freed, vCPUs)
		}
	}
	slices.Sort(freed)
	for n := range freed[1:] {
		freed[n+1] += freed[n]
	}
	return freed
}
