package lifecycle_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// Package pool's tests compare each effect with the real names and plans.
func TestEveryInputHasAnEffect(t *testing.T) {
	for _, input := range lifecycle.AllInputs() {
		change, ok := lifecycle.ChangeOf(input, lifecycle.Mode{})
		if !ok || change.Input != input || change.Effect == "" || change.Reason == "" {
			t.Errorf("%s: %+v", input, change)
		}
	}
	if change, ok := lifecycle.ChangeOf("colour", lifecycle.Mode{}); ok {
		t.Errorf("an unknown input: %+v", change)
	}
}

func TestZones(t *testing.T) {
	pin := func(zones ...string) lifecycle.Pin { return lifecycle.Pin{Known: true, Zones: zones} }
	cluster := []string{"3", "1", "3"}
	for _, c := range []struct {
		why   string
		in    lifecycle.Zones
		zones []string
		pin   lifecycle.Pin
	}{
		{"the first apply pins the cluster's", lifecycle.Zones{Cluster: cluster}, []string{"1", "3"}, pin("1", "3")},
		{"also while they are not used", lifecycle.Zones{Own: []string{"2"}, Cluster: cluster}, []string{"2"}, pin("1", "3")},
		{"an empty pin holds", lifecycle.Zones{Stored: pin(), Existing: pin("2"), Cluster: cluster}, nil, pin()},
		{"a scale set supplies a lost pin", lifecycle.Zones{Existing: pin("2"), Cluster: cluster}, []string{"2"}, pin("2")},
	} {
		zones, pin := c.in.Resolve()
		if diff := cmp.Diff(c.zones, zones, cmpopts.EquateEmpty()) + cmp.Diff(c.pin, pin, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
}

func TestTarget(t *testing.T) {
	for _, c := range []struct {
		why  string
		in   lifecycle.Sizing
		want int
	}{
		{"the only scale set's capacity wins over replicas", lifecycle.Sizing{Replicas: 8, Capacities: []int{7}}, 7},
		{"and over a stored target", lifecycle.Sizing{Capacities: []int{2}, Stored: new(5)}, 2},
		{"unless it may be a part of the pool", lifecycle.Sizing{Capacities: []int{2}, Stored: new(5), Overlapped: true}, 5},
		{"with two, the stored one holds", lifecycle.Sizing{Replicas: 8, Capacities: []int{7, 1}, Stored: new(5)}, 5},
		{"a lost one is replicas", lifecycle.Sizing{Replicas: 6, Capacities: []int{3, 4}}, 6},
		{"raised to the largest capacity", lifecycle.Sizing{Replicas: 3, Capacities: []int{7, 4}}, 7},
		{"a stored one is clamped", lifecycle.Sizing{Capacities: []int{1, 1}, Stored: new(20)}, 9},
	} {
		c.in.Autoscaling, c.in.Min, c.in.Max = true, 1, 9
		if got := c.in.Target(); got != c.want {
			t.Errorf("%s: got %d, want %d", c.why, got, c.want)
		}
		if c.in.Autoscaling = false; c.in.Target() != c.in.Replicas {
			t.Errorf("%s: without autoscaling, got %d", c.why, c.in.Target())
		}
	}
}

func TestSurge(t *testing.T) {
	for _, c := range []struct {
		text         string
		target, want int
	}{{"2", 10, 2}, {"10%", 1000, 100}, {"10%", 11, 2}, {"1%", 0, 1}, {"", 6, 6}} {
		var surge lifecycle.Surge
		fixture.Check(t, surge.UnmarshalText([]byte(c.text)))
		if got := surge.Instances(c.target); got != c.want || surge.String() != c.text || surge.Validate() != nil {
			t.Errorf("%q of %d = %d, want %d", c.text, c.target, got, c.want)
		}
	}
	for _, text := range []string{"0", "0%", "-1", "1.5", "%", "two", "9999999"} {
		if surge, err := lifecycle.ParseSurge(text); err == nil && surge.Validate() == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func FuzzParseSurge(f *testing.F) {
	f.Add("25%")
	f.Fuzz(func(t *testing.T, text string) {
		if surge, err := lifecycle.ParseSurge(text); err == nil {
			if again, err := lifecycle.ParseSurge(surge.String()); err != nil || again != surge || surge.Instances(1000) < 1 {
				t.Fatalf("%q came back as %v, %v", text, again, err)
			}
		}
	})
}

// set draws a scale set with one letter for each instance: "u" is up, "d" down,
// "m" marked for removal and up, and "x" marked and being deleted. Zones go 1, 2, 1, 2.
func set(name, instances string) lifecycle.ScaleSet {
	s := lifecycle.ScaleSet{Name: name, Capacity: len(instances) - strings.Count(instances, "x")}
	for i, c := range instances {
		s.Instances = append(s.Instances, lifecycle.Instance{
			ID: strconv.Itoa(i), Zone: strconv.Itoa(1 + i%2), Up: c != 'd', Victim: c == 'm' || c == 'x', Deleting: c == 'x',
		})
	}
	return s
}

func TestNext(t *testing.T) {
	one := lifecycle.SurgeCount(1)
	desired := func(instances string, edit ...func(*lifecycle.ScaleSet)) *lifecycle.ScaleSet {
		s := set("new", instances)
		for _, e := range edit {
			e(&s)
		}
		return &s
	}
	old := func(instances ...string) (sets []lifecycle.ScaleSet) {
		for i, s := range instances {
			sets = append(sets, set(string(rune('a'+i)), s))
		}
		return sets
	}
	for _, c := range []struct {
		why  string
		roll lifecycle.Roll
		want string
	}{
		{"by default the pool doubles", lifecycle.Roll{Target: 3, Old: old("uuu")}, "goal 3 peak 6 []"},
		{"half of the new is not enough", lifecycle.Roll{Target: 2, Wanted: desired("ud"), Old: old("uu")}, "goal 2 peak 4 []"},
		{"old ones that are down stay only as the pool lacks", lifecycle.Roll{Target: 2, Wanted: desired("ud"), Old: old("dd")}, "goal 2 peak 4 [{a false [1]}]"},
		{"nine tenths are enough", lifecycle.Roll{Target: 10, Wanted: desired("uuuuuuuuud"), Old: old("uu")}, "goal 10 peak 12 [{a false [0]}]"},
		{"a revert keeps the last that work", lifecycle.Roll{Target: 2, Wanted: desired("mm"), Old: old("dd")}, "goal 4 peak 6 [{a true [0 1]}]"},
		{"also in a marked scale set", lifecycle.Roll{Target: 1, Wanted: desired("u", func(s *lifecycle.ScaleSet) { s.Victim = true }), Old: old("d")}, "goal 1 peak 2 hold []"},
		{"an emptied scale set goes whole", lifecycle.Roll{Target: 2, Wanted: desired("uu"), Old: old("uu", "")}, "goal 2 peak 4 [{a true [0 1]} {b true []}]"},
		{"the fullest zone gives first", lifecycle.Roll{Target: 5, Surge: lifecycle.SurgeCount(3), Wanted: desired("uuu"), Old: old("uuuuu")}, "goal 3 peak 8 [{a false [0 1 2]}]"},
		{"a deleting instance still takes quota", lifecycle.Roll{Target: 3, Surge: one, Wanted: desired("u"), Old: old("xuu")}, "goal 1 peak 4 []"},
		{"the floor of 1 passes the surge", lifecycle.Roll{Target: 3, Surge: one, Old: old("uuu", "u")}, "goal 1 peak 5 []"},
		{"a removal is repeated", lifecycle.Roll{Target: 3, Surge: one, Wanted: desired("u"), Old: old("umu")}, "goal 1 peak 4 [{a false [1]}]"},
		{"but waits while its replacement is down", lifecycle.Roll{Target: 3, Surge: one, Wanted: desired("d"), Old: old("umu")}, "goal 1 peak 4 []"},
		{"a mark stays after a revert", lifecycle.Roll{Target: 3, Surge: one, Wanted: desired("muu"), Old: old("u")}, "goal 3 peak 4 hold [{new false [0]}]"},
		{"a marked desired scale set blocks other removals", lifecycle.Roll{Target: 1, Wanted: desired("u", func(s *lifecycle.ScaleSet) { s.Victim = true }), Old: old("mu")}, "goal 1 peak 3 hold [{new true [0]}]"},
		{"instances about to be scaled in do not count", lifecycle.Roll{Target: 2, Wanted: desired("uu", func(s *lifecycle.ScaleSet) { s.Resizing = -1 }), Old: old("uu")}, "goal 2 peak 4 []"},
		{"nor do those above the goal", lifecycle.Roll{Target: 1, Wanted: desired("ud"), Old: old("u")}, "goal 1 peak 3 []"},
		{"unless an outside scaler keeps them", lifecycle.Roll{Target: 1, OutsideScaler: true, Wanted: desired("uud"), Old: old("u")}, "goal 1 peak 4 [{a true [0]}]"},
		{"a scale-out under way is kept", lifecycle.Roll{Target: 2, Surge: one, Wanted: desired("d", func(s *lifecycle.ScaleSet) { s.Resizing = 1 }), Old: old("uu")}, "goal 2 peak 4 []"},
		{"but not made up for an outside scaler", lifecycle.Roll{Target: 2, Surge: one, OutsideScaler: true, Wanted: desired("d", func(s *lifecycle.ScaleSet) { s.Resizing = 1 }), Old: old("uu")}, "goal 1 peak 3 []"},
		{"a target of 0 still waits for the desired one", lifecycle.Roll{Old: old("u")}, "goal 0 peak 1 []"},
	} {
		m, err := c.roll.Next()
		fixture.Check(t, err)
		hold := map[bool]string{true: " hold"}[m.Hold]
		if diff := cmp.Diff(c.want, fmt.Sprintf("goal %d peak %d%s %v", m.Goal, m.Peak, hold, m.Remove)); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
	_, err := lifecycle.Roll{Target: -1, Surge: lifecycle.SurgeCount(0), Wanted: desired(""), Old: []lifecycle.ScaleSet{{Name: "new"}}}.Next()
	fixture.WantError(t, "all faults come at once", err, "target", "surge", "twice")
}

func TestRemovalsAreEvenAndInAFixedOrder(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		zones := rapid.SliceOfN(rapid.IntRange(1, 3), 2, 15).Draw(t, "zones")
		surge := rapid.IntRange(1, len(zones)-1).Draw(t, "surge")
		old := set("old", strings.Repeat("u", len(zones)))
		for i, zone := range zones {
			old.Instances[i].Zone = strconv.Itoa(zone)
		}
		roll := lifecycle.Roll{Target: len(zones), Surge: lifecycle.SurgeCount(surge), Wanted: new(set("new", strings.Repeat("u", surge))), Old: []lifecycle.ScaleSet{old}}
		moves, err := roll.Next()
		fixture.Check(t, err)

		left, lost := map[string]int{}, map[string]bool{}
		for _, i := range old.Instances {
			if slices.Contains(moves.Remove[0].InstanceIDs, i.ID) {
				lost[i.Zone] = true
			} else {
				left[i.Zone]++
			}
		}
		// Zones count over the whole pool, and only one that has an old instance left could have lost it instead.
		whole := maps.Clone(left)
		for _, i := range roll.Wanted.Instances {
			whole[i.Zone]++
		}
		for zone := range lost {
			for other := range left {
				if whole[other] > whole[zone]+1 {
					t.Fatalf("zone %s lost an instance although %s has more: %v", zone, other, left)
				}
			}
		}
		roll.Old[0].Instances = rapid.Permutation(old.Instances).Draw(t, "order")
		if again, _ := roll.Next(); !cmp.Equal(moves, again) || len(moves.Remove[0].InstanceIDs) != surge {
			t.Fatalf("got %v, then %v", moves, again)
		}
	})
}

func TestARollWithMaxUnavailableAndAPause(t *testing.T) {
	for _, c := range []struct {
		why           string
		roll          lifecycle.Roll
		serving       string
		goal, removed int
	}{
		{"a surge of 0 makes room first", lifecycle.Roll{Surge: lifecycle.SurgeCount(0), MaxUnavailable: lifecycle.AllowanceCount(2)}, "", 0, 2},
		{"with at least one instance", lifecycle.Roll{Surge: lifecycle.SurgePercent(0), MaxUnavailable: lifecycle.AllowancePercent(1)}, "", 0, 1},
		{"max unavailable adds to the surge", lifecycle.Roll{Surge: lifecycle.SurgeCount(1), MaxUnavailable: lifecycle.AllowanceCount(1)}, "u", 1, 2},
		{"a pause keeps its canary, and removes nothing", lifecycle.Roll{Surge: lifecycle.SurgeCount(1), Paused: true}, "u", 1, 0},
	} {
		c.roll.Target, c.roll.Wanted, c.roll.Old = 4, new(set("new", c.serving)), []lifecycle.ScaleSet{set("old", "uuuu")}
		moves, err := c.roll.Next()
		if removed := len(append(moves.Remove, lifecycle.Removal{})[0].InstanceIDs); err != nil || moves.Goal != c.goal || removed != c.removed {
			t.Errorf("%s: got %+v and %v", c.why, moves, err)
		}
	}
	_, err := lifecycle.Roll{Surge: lifecycle.SurgeCount(0), MaxUnavailable: lifecycle.AllowanceCount(0)}.Next()
	fixture.WantError(t, "a roll that could neither add nor remove", err, "surge")
}
