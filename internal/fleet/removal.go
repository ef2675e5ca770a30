package fleet

import (
	"cmp"
	"slices"
	"strings"
)

// Removal is the leaving instances of one cause in one scale set that may go now. The same
// removal comes back until its instances are listed as being deleted.
type Removal struct {
	Set   *ScaleSet
	Cause Cause
	// Whole says to delete the scale set, and not single instances.
	Whole bool
	// Members are in numeric order. With Whole there may be none.
	Members []Member
}

// removals groups the leaving instances that may go now, in the order of their scale sets' names.
func (b *budget) removals(leaving []Member) (removals []Removal) {
	for _, m := range b.going(leaving) {
		n := slices.IndexFunc(removals, func(r Removal) bool { return r.Set == m.Set && r.Cause == m.Cause })
		if n < 0 {
			n, removals = len(removals), append(removals, Removal{Set: m.Set, Cause: m.Cause})
		}
		removals[n].Members = append(removals[n].Members, m)
	}
	for n, r := range removals {
		slices.SortFunc(r.Members, byID)
		removals[n].Whole = r.Set != b.Desired && r.Set.holdsOnly(len(r.Members)) && !b.keepsLastOld()
	}
	removals = append(removals, b.emptied...)
	slices.SortFunc(removals, func(x, y Removal) int {
		return cmp.Or(strings.Compare(x.Set.Name, y.Set.Name), cmp.Compare(x.Cause, y.Cause))
	})
	return removals
}

// going returns the leaving instances that wait neither for a successor nor for a place to drain.
func (b *budget) going(leaving []Member) []Member {
	going := withoutMembers(leaving, b.stillNeeded())
	if b.awaitsAzureScaleIn() {
		going = slices.DeleteFunc(going, func(m Member) bool { return m.Set == b.Desired && m.Cause == ScaleIn })
	}
	return withoutMembers(going, b.beyondDrainLimit(going))
}

// holdsOnly reports whether deleting the scale set would take no more than n live instances. A capacity above
// them, or a pending resize, may stand for instances that the list omits, and those would go with no drain.
func (s *ScaleSet) holdsOnly(n int) bool {
	return s.live() == n && (s.Capacity+max(0, s.Resizing) <= n || s.ShortOfCapacity)
}
