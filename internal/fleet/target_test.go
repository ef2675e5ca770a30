package fleet_test

import (
	"fmt"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

func TestSetTarget(t *testing.T) {
	fixed, scaled := fleet.Sizing{Replicas: 4}, fleet.Sizing{Replicas: 4, Autoscaling: true, Min: 1, Max: 9}
	split := func(target int, highest map[string]int) *fleet.Rollout {
		return &fleet.Rollout{Target: target, Split: true, Highest: highest}
	}
	// standing is a roll of 3 that follows its scaler, and last had so many old and new instances.
	standing := func(old, fresh int) *fleet.Rollout {
		return &fleet.Rollout{Target: 3, Split: true, Staying: map[string]int{"a": old, "new": fresh}, Highest: map[string]int{"a": old, "new": 1}}
	}
	pinnedAt3 := func(s *fleet.ScaleSet) { s.SettingMin = 3 }
	for _, c := range []struct {
		why    string
		pool   pool
		sizing fleet.Sizing
		last   *fleet.Rollout
		want   string
	}{
		{"replicas", steady(0, "u"), fixed, nil, "4"},
		{"a scaler's capacity", steady(0, "u u"), scaled, nil, "2"},
		{"less those whose successors start beside them", steady(0, "u uS uQ uP"), scaled, nil, "3"},
		{"a roll starts at the old capacity", steady(0, "").notListed().from("u u"), scaled, nil, "2 rolling, stored"},
		{"with a lost state it takes the largest size", steady(0, "u").from("u u"), scaled, nil, "4 rolling, stored"},
		{"a scale-out raises it", steady(0, "u").from("u u u"), scaled, split(2, map[string]int{"a": 2, "new": 1}), "3 rolling, stored"},
		{"a refill does not", steady(0, "u").from("u u u"), scaled, split(3, map[string]int{"a": 3, "new": 1}), "3 rolling, stored"},
		{"a roll lasts until the capacity has reached it", steady(0, "u"), scaled, split(2, nil), "2 rolling, stored"},
		{"an instance that a scale-in has marked does not count for that", steady(0, "u uS"), scaled, split(2, nil), "2 rolling, stored"},
		{"then the roll ends", steady(0, "u u"), scaled, split(2, nil), "2"},
		{"outside the windows it follows a scaler down", steady(0, "").from("u u").closed(), scaled, standing(3, 0), "2 rolling, stored"},
		{"but not below the sum of the capacities", steady(0, "u").from("u u").closed(), scaled, standing(3, 0), "3 rolling, stored"},
		{"nor for what a setting puts back", steady(0, "").from("u u", pinnedAt3).closed(), scaled, standing(3, 0), "3 rolling, stored"},
		{"a revert is a roll", steady(0, "uR u"), fixed, nil, "4 rolling, stored"},
	} {
		next := c.pool.SetTarget(c.sizing, c.last, nil)
		got := fmt.Sprint(c.pool.Target, map[bool]string{true: " rolling"}[c.pool.Rolling], map[bool]string{true: ", stored"}[next != nil])
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}

func TestAStaleCapacityIsNoScaleOutOnceAutoscalingIsTurnedOn(t *testing.T) {
	stale, fresh := steady(0, "").notListed().from("u u u"), steady(0, "u").from("u u u u u")
	last := stale.SetTarget(fleet.Sizing{Replicas: 1}, &fleet.Rollout{Target: 5, Highest: map[string]int{"a": 5}}, nil)
	if fresh.SetTarget(fleet.Sizing{Replicas: 1, Autoscaling: true, Min: 1, Max: 9}, last, nil); fresh.Target != 1 {
		t.Errorf("the target is %d, and no one asked for more than 1", fresh.Target)
	}
}
