package fleet

import (
	"cmp"
	"slices"
	"strings"
)

// These ranks lie before and after every [Condition].
const (
	rankFirst = -1
	rankLast  = int(Up) + 1
)

// oldestFirst is a total order, so that the order of Azure's lists never matters.
func oldestFirst(a, b Member) int {
	return cmp.Or(cmp.Compare(a.Created, b.Created), strings.Compare(a.Set.Name, b.Set.Name), byID(a, b))
}

// falseFirst orders false before true.
func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// byID orders decimal numbers without parsing them.
func byID(a, b Member) int { return cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID)) }

// leastFitFirst puts the newest first among equals, as it is the least likely to have held any work.
func leastFitFirst(candidates []Member) []Member {
	slices.SortFunc(candidates, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Condition, b.Condition), oldestFirst(b, a)) })
	return candidates
}

// evenlyOverZones orders by rank. Within a rank it always takes the oldest instance of
// the zone that has the most left, counting the others, which stay, along with the candidates.
func evenlyOverZones(candidates, others []Member, rank func(Member) int) []Member {
	staying := map[string]int{}
	for _, m := range others {
		staying[m.Zone]++
	}
	size := func(queue []Member) int { return len(queue) + staying[queue[0].Zone] }
	slices.SortFunc(candidates, func(a, b Member) int { return cmp.Or(rank(a)-rank(b), oldestFirst(a, b)) })
	queues := map[string][]Member{}
	for _, m := range candidates {
		queues[m.Zone] = append(queues[m.Zone], m)
	}
	ordered := make([]Member, 0, len(candidates))
	for range candidates {
		var best []Member
		for _, queue := range queues {
			if len(queue) > 0 && (best == nil || cmp.Or(rank(queue[0])-rank(best[0]), size(best)-size(queue), oldestFirst(queue[0], best[0])) < 0) {
				best = queue
			}
		}
		ordered, queues[best[0].Zone] = append(ordered, best[0]), best[1:]
	}
	return ordered
}

// fullestZoneFirst reorders the instances of a scale set, so that each is from the zone
// that then has the most. Their present order decides within a zone, and between equal zones.
func fullestZoneFirst(instances []Member) {
	inZone, left := map[string]int{}, map[*Instance]int{}
	for _, m := range slices.Backward(instances) {
		inZone[m.Zone]++
		left[m.Instance] = inZone[m.Zone]
	}
	slices.SortStableFunc(instances, func(a, b Member) int { return left[b.Instance] - left[a.Instance] })
}
