package azuresim

import (
	"cmp"
	"slices"
	"time"
)

// Cause is why an instance is removed.
type Cause string

// The causes.
const (
	ScaledIn        Cause = "scaled in"
	DeletedByID     Cause = "deleted by ID"
	ScaleSetDeleted Cause = "deleted with its scale set"
	Evicted         Cause = "evicted"
)

func (c *Cloud) announce(s *ScaleSet, i *Instance, cause Cause) {
	if c.OnRemove != nil && !i.Deleting() && !s.Deleting {
		c.OnRemove(s, i, cause)
	}
}

func (c *Cloud) announceAll(s *ScaleSet) {
	for _, i := range s.Instances {
		c.announce(s, i, ScaleSetDeleted)
	}
}

// matchCapacity adds instances as far as the quota goes, or removes some.
func (c *Cloud) matchCapacity(s *ScaleSet) {
	// With LateCapacity, the capacity still counts those that were deleted by ID.
	if c.LateCapacity && slices.ContainsFunc(s.Instances, func(i *Instance) bool { return i.Deleting() && i.goneIn == 0 }) {
		return
	}
	missing := s.Capacity - s.staying()
	if missing < 0 {
		c.scaleIn(s, -missing)
	}
	if c.Quota != 0 {
		missing = min(missing, c.Quota-c.InstanceCount())
	}
	if missing > 0 {
		c.scaleOut(s, missing)
	}
}

func (c *Cloud) scaleIn(s *ScaleSet, count int) {
	order := slices.DeleteFunc(slices.Clone(s.Instances), func(i *Instance) bool { return i.Deleting() || i.Protected })
	switch c.ScaleIn {
	case Balanced:
		sortBalanced(order, s.Instances)
	case OldestFirst:
	case RandomOrder:
		slices.SortStableFunc(order, func(a, b *Instance) int { return cmp.Compare(c.draw(a), c.draw(b)) })
	case NewestFirst:
		slices.Reverse(order)
	}
	for _, i := range order[:min(count, len(order))] {
		c.announce(s, i, ScaledIn)
		i.Provisioning, i.goneIn = "deleting", c.Delay+1
	}
}

// sortBalanced puts the candidates of a scale-in in the order of [Balanced]. It numbers the
// instances of each fault domain, then in that order those of each zone, and the highest
// number goes first. Protected instances stay, so they get the lowest.
func sortBalanced(candidates, all []*Instance) {
	type place struct {
		zone        string
		faultDomain int
	}
	rank := make(map[*Instance]int, len(all))
	byRank := func(a, b *Instance) int { return cmp.Or(rank[a]-rank[b], a.ID-b.ID) }
	number := func(placeOf func(*Instance) place) {
		counts := map[place]int{}
		for _, i := range all {
			if i.Protected && !i.Deleting() {
				counts[placeOf(i)]++
			}
		}
		slices.SortFunc(candidates, byRank)
		for _, i := range candidates {
			counts[placeOf(i)]++
			rank[i] = counts[placeOf(i)]
		}
	}
	number(func(i *Instance) place { return place{i.Zone, i.FaultDomain} })
	number(func(i *Instance) place { return place{zone: i.Zone} })
	slices.SortFunc(candidates, func(a, b *Instance) int { return byRank(b, a) })
}

func (c *Cloud) scaleOut(s *ScaleSet, count int) {
	id := s.nextID
	var taken []bool
	if c.ReuseIDs {
		// The lowest free IDs are all below the number of instances that there will be.
		id, taken = 0, make([]bool, len(s.Instances)+count)
		for _, i := range s.Instances {
			if i.ID < len(taken) {
				taken[i.ID] = true
			}
		}
	}
	for range count {
		for id < len(taken) && taken[id] {
			id++
		}
		c.serial++
		i := &Instance{
			ID: id, Serial: c.serial, FaultDomain: id % s.model.faultDomains, Created: c.Now(), Provisioning: "creating",
			CustomData: s.CustomData, CustomDataAt: c.Now(), text: &instanceText{},
		}
		if len(s.model.zones) > 0 {
			i.Zone = s.zoneFor(id)
		}
		i.takeModel(s)
		if slices.Contains(c.FullZones, i.Zone) || slices.Contains(c.FullZones, "") {
			c.failAllocation(s, i)
		} else {
			c.startBoot(s, i)
		}
		s.Instances = append(s.Instances, i)
		id++
		s.nextID = max(s.nextID, id)
	}
}

// Evict removes an instance at once and lowers the capacity, as for Spot.
func (c *Cloud) Evict(s *ScaleSet, instance *Instance) {
	c.evict(s, func(i *Instance) bool { return i == instance })
}

func (c *Cloud) evictSteadily(s *ScaleSet) {
	if chance := c.EvictionsPerHour / float64(time.Hour/TickLength); chance > 0 && s.Spot() {
		c.evict(s, func(i *Instance) bool { return c.draw(i) < chance })
	}
}

func (c *Cloud) evict(s *ScaleSet, chosen func(*Instance) bool) {
	goes := func(i *Instance) bool { return chosen(i) && !i.Deleting() }
	count := 0
	for _, i := range s.Instances {
		if goes(i) {
			c.announce(s, i, Evicted)
			count++
		}
	}
	if count == 0 {
		return
	}
	if s.Instances = slices.DeleteFunc(s.Instances, goes); !c.EvictionKeepsCapacity {
		s.resize(max(0, s.Capacity-count))
	}
}

// draw returns a number in [0, 1) that depends on the seed, the tick and the
// instance alone, so that no other event shifts it. The mixing is SplitMix64's.
func (c *Cloud) draw(i *Instance) float64 {
	mix := func(x uint64) uint64 {
		x += 0x9e3779b97f4a7c15
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		return x ^ x>>31
	}
	x := mix(mix(c.Seed) ^ uint64(c.elapsed/TickLength)<<32 ^ uint64(i.Serial)) //nolint:gosec // Neither is ever negative.
	return float64(x>>11) / (1 << 53)
}
