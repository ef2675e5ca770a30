package fleet_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

func TestGoal(t *testing.T) {
	const four = "u u u u"
	table{
		{"with no limit it is the target", steady(4, "").notListed().from(four), "4"},
		{"a surge limits it", steady(4, "").notListed().from(four).surge(2), "2"},
		{"it never passes the target", steady(4, "").from("u").surge(2), "4"},
		{"instances that are being deleted take up the surge", steady(4, "").from("ux u u u").surge(2), "2"},
		{"so do those that one list lacks", steady(4, "").from("u u u", oneUnlisted).surge(2), "2"},
		{"a floor of 1 starts a roll that has no room", steady(4, "").from(four).from("u").surge(1), "1"},
		{"a surge of 0 has no such floor", steady(4, "").from(four).surge(0).maxUnavailable(1), "0"},
		{"and uses the room that max unavailable has made", steady(4, "").from("u u u").surge(0).maxUnavailable(1), "1"},

		{"a lower surge keeps the instances that there are", steady(4, "n n n").from(four).surge(1), "3"},
		{"unless the target falls too", steady(2, "n n n").from(four).surge(1), "2"},
		{"it keeps those that are ordered", steady(4, "n", capacity(3)).from(four).surge(1), "3"},
		{"and those that the setting is about to order", steady(4, "n", resizing(2)).from(four).surge(1), "3"},
		{"unless the setting is giving way", steady(4, "n", resizing(2)).from(four).surge(1).direct(), "1"},
		{"it keeps those that one list lacks", steady(4, "n n", oneUnlisted).from(four).surge(1), "3"},
		{"also beside one that is being deleted", steady(4, "n n nx", oneUnlisted).from(four).surge(1), "3"},
		{"unless the capacity has fallen for them", steady(4, "n n", oneUnlisted, capacity(2)).from(four).surge(1), "2"},
		{"it gives up those that Azure does not supply", steady(4, "n n", shortOf(4)).from(four).surge(1), "2"},
		{"leaving instances are no part of it", steady(4, "uR uR u").from(four).surge(1), "1"},
		{"nor is a scale set that is being deleted", steady(4, "n n n", deleting).from(four).surge(1), "1"},
	}.check(t, func(d fleet.Decision) string { return strconv.Itoa(d.Goal) })
}

func TestFloorAndCeiling(t *testing.T) {
	table{
		{"a fixed pool is held at its target", steady(2, "u u u"), "2-2"},
		{"a scaler has its bounds", steady(3, "u u u").scaled(1, 9), "1-9"},
		{"in a roll the goal is its minimum", steady(3, "u").from("u u u").surge(2).scaled(1, 9), "2-9"},
		{"a revert has the goal plus its leaving instances", steady(2, "uR uR").rolling(), "4-4"},
		{"also under a scaler", steady(2, "uR uR").rolling().scaled(1, 3), "4-5"},
		{"a deleting instance leaves the floor, and stays under the ceiling", steady(2, "uRx u u").rolling(), "2-3"},
		{"also while its delete may yet fail", steady(2, "uRx u u").rolling(), "2-3"},
		{"a request is replaced once it is gone", steady(2, "u! u"), "2-2"},
		{"with a lower target it is the one that goes", steady(1, "u! u"), "1-2"},
		{"under a scaler only the minimum replaces it", steady(2, "uQx u").scaled(1, 2), "1-2"},
		{"a request for an instance that is being deleted adds nothing", steady(1, "u u!x", capacity(2)), "1-1"},
		{"an instance that one list lacks may be a leaving instance", steady(2, "u u", oneUnlisted), "2-3"},
		{"but adds nothing to a settled pool", steady(2, "u", oneUnlisted), "2-2"},
		{"no scale set has more than 1,000", steady(1000, "uR").rolling(), "1000-1000"},
	}.check(t, func(d fleet.Decision) string { return fmt.Sprintf("%d-%d", d.Floor, d.Ceiling) })
}

func TestCapacity(t *testing.T) {
	table{
		{"a create has the target", steady(3, "").notListed(), "3"},
		{"or the goal of a roll", steady(3, "").notListed().from("u u u").surge(1), "1"},
		{"a setting needs no update", steady(3, "u"), "1"},
		{"an outside scaler's is left alone", steady(3, "u").outsideScaler(), "1"},
		{"a roll raises it", steady(3, "u").from("u").outsideScaler(), "3"},
		{"and never lowers it", steady(1, "u", shortOf(3)).from("u").outsideScaler(), "3"},
		{"direct scaling scales out at once", steady(3, "u").direct(), "3"},
		{"and makes room for the successor of a leaving instance that is still needed", steady(2, "uS u").direct(), "3"},
		{"one at a time, if Azure refuses more", steady(2, "uS uS").direct().refused(), "3"},
		{"but the target is asked for whole", steady(4, "uS").direct().refused(), "4"},
		{"it never scales in over live instances", steady(1, "u u u").direct(), "3"},
		{"capacity that has no instance goes", steady(1, "u", shortOf(3)).direct(), "1"},
		{"down to the target", steady(2, "u", shortOf(3)).direct(), "2"},
		{"or to the live instances", steady(0, "u! u!", shortOf(4)).direct(), "2"},
		{"but not on the word of one list", steady(1, "u", capacity(3)).direct(), "3"},
		{"nor while a delete is in flight", steady(1, "u uSx", shortOf(4)).direct(), "4"},
	}.check(t, func(d fleet.Decision) string { return strconv.Itoa(d.Capacity) })
}

func TestPeak(t *testing.T) {
	table{
		{"with no limit the pool doubles", steady(3, "").notListed().from("u u u"), "6"},
		{"a surge adds itself", steady(3, "").notListed().from("u u u").surge(1), "4"},
		{"the floor of 1 passes it", steady(3, "").notListed().from("u u u").from("u").surge(1), "5"},
		{"the last old instance adds only itself", steady(3, "u u u").from("u").surge(2), "4"},
		{"it is never below what there is", steady(1, "u u u").from("u"), "4"},
	}.check(t, func(d fleet.Decision) string { return strconv.Itoa(d.Peak(d.Floor)) })
}

func TestCounts(t *testing.T) {
	d := withLimits(steady(3, "u u~ n ux").from("u~ u~").from("u~", deleting).maxUnavailable(1).Pool).Decide()
	if want := (fleet.Counts{Instances: 7, Serving: 2, UpToDate: 3, Leaving: 4}); d.Counts != want || d.Serving != 2 || d.Old != 3 {
		t.Errorf("got %+v, with %d new that serve and %d old", d.Counts, d.Serving, d.Old)
	}
}

func TestOnlyWhatIsKnownNotToRunNeedsNoDrain(t *testing.T) {
	for condition, want := range map[fleet.Condition]bool{fleet.Dead: false, fleet.Off: false, fleet.Unproven: true, fleet.Likely: true, fleet.Up: true} {
		if condition.NeedsDrain() != want {
			t.Errorf("condition %d: want %v", condition, want)
		}
	}
}
