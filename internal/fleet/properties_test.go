package fleet_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

// anyPool also draws pools that no history leads to.
func anyPool(t *rapid.T) fleet.Pool {
	number := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "number") }
	oneIn := func(n int) bool { return number(1, n) == n }
	word := rapid.StringMatching(`[uuulnod][123](|R|R|S|Q|P|R>|Rx|x|!|\*|#|~|\^|b|B)`)
	anySet := func(name string) *fleet.ScaleSet {
		s := set(name, strings.Join(rapid.SliceOfN(word, 0, 12).Draw(t, name), " "))
		s.Capacity, s.Resizing, s.Deleting, s.ShortOfCapacity = max(0, s.Capacity+number(-1, 1)), number(-1, 1), oneIn(8), oneIn(4)
		for n := range s.Instances {
			s.Instances[n].Created = int64(number(0, 2)) // Ties are where an order could show.
		}
		return s
	}
	p := fleet.Pool{
		Target: number(0, 10), Scaling: fleet.Scaling(number(0, 3)), Surge: number(noLimit, 3), MaxUnavailable: number(0, 2),
		Rolling: oneIn(2), Paused: oneIn(5), NoNodeReady: oneIn(5), Settings: fleet.Settings{RepairAfter: 300 * int64(number(0, 1))},
	}
	p.Min, p.Max = number(0, p.Target), p.Target+number(0, 2)
	if !oneIn(8) {
		p.Desired = anySet("new")
	}
	for _, name := range []string{"a", "b", "c"}[:number(0, 3)] {
		p.Old, p.Rolling = append(p.Old, anySet(name)), true
	}
	return withLimits(p)
}

// rearranged returns a copy that shares nothing with the pool.
func rearranged(p fleet.Pool, order func([]fleet.Instance) []fleet.Instance) fleet.Pool {
	copyOf := func(s *fleet.ScaleSet) *fleet.ScaleSet {
		c := *s
		c.Instances = order(slices.Clone(s.Instances))
		return &c
	}
	if p.Desired != nil {
		p.Desired = copyOf(p.Desired)
	}
	p.Old = slices.Clone(p.Old)
	for n, s := range p.Old {
		p.Old[n] = copyOf(s)
	}
	return p
}

// outcome prints all of a decision. Leaving is a set, and everything else has a fixed order.
func outcome(d fleet.Decision) string {
	sorted := func(members []fleet.Member) []string { return slices.Sorted(strings.FieldsSeq(names(members))) }
	return fmt.Sprintln(sizes(d), d.Serving, d.Old, d.Peak(d.Floor), d.Counts, sorted(d.Leaving), removals(d), wait(d))
}

func TestTheOrderOfListsNeverMatters(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		p := anyPool(t)
		other := rearranged(p, func(list []fleet.Instance) []fleet.Instance { return rapid.Permutation(list).Draw(t, "instances") })
		other.Old = rapid.Permutation(other.Old).Draw(t, "scale sets")
		if first, second := outcome(p.Decide()), outcome(other.Decide()); first != second {
			t.Fatalf("got\n%sand then\n%s", first, second)
		}
	})
}

func TestDecideLeavesItsPoolAlone(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		p := anyPool(t)
		// Spare room in the slice would let an append write into the caller's array.
		room := append(slices.Clip(p.Old), nil)
		p.Old = room[:len(p.Old)]
		before := rearranged(p, func(list []fleet.Instance) []fleet.Instance { return list })
		p.Counts()
		for _, s := range p.Decide().After {
			s.Capacity++
			clear(s.Instances)
		}
		if !reflect.DeepEqual(p, before) || room[len(p.Old)] != nil {
			t.Fatal("the pool has changed, or shares memory with the decision")
		}
	})
}

func TestAScaleInLeavesTheZonesEven(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"u1", "u2", "u3"}), 1, 30).Draw(t, "zones")
		target := rapid.IntRange(0, len(words)).Draw(t, "target")
		d := withLimits(steady(target, strings.Join(words, " ")).direct().Pool).Decide()
		left := map[string]int{}
		for _, i := range d.After[0].Instances {
			if i.Serves() {
				left[i.Zone]++
			}
		}
		for _, leaving := range d.Leaving {
			for zone, n := range left {
				if n > left[leaving.Zone]+1 {
					t.Fatalf("zone %s lost an instance although %s has more: %v", leaving.Zone, zone, left)
				}
			}
		}
		if len(d.Leaving) != len(words)-target {
			t.Fatalf("%d leaving instances", len(d.Leaving))
		}
	})
}
