package fleet_test

import (
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

func TestWait(t *testing.T) {
	newest := func(s *fleet.ScaleSet) { s.Instances[0].Created = 99 }
	table{
		{"a settled pool", steady(2, "u u"), "Nothing"},
		{"an instance that booted and does not serve is a matter of health", steady(2, "u n"), "Nothing"},
		{"a pause outside a roll", steady(2, "u u").paused(), "Nothing"},
		{"any capacity within a scaler's bounds", steady(2, "u u").scaled(1, 9), "Nothing"},
		{"any capacity of an outside scaler", steady(5, "u u").outsideScaler(), "Nothing"},

		{"before the create", steady(1, "").notListed(), "NotListed"},
		{"a desired scale set that is being deleted", steady(1, "u", deleting), "DesiredDeleting"},
		{"a pause comes before what else the roll lacks", steady(2, "u n").from("u u").paused(), "RollPaused 1 of 2"},
		{"a choice that needs a Ready Node", steady(1, "n n").direct().noNodeReady(), "NoneReady"},

		{"a roll names what holds it, oldest first", steady(3, "n u d", newest).from("u u u"), "TooFewServe 1 of 3 for new2 new0"},
		{"against its goal", steady(3, "n").from("u u u").surge(1), "TooFewServe 0 of 1 for new0"},
		{"and what Azure has not supplied", steady(3, "u", shortOf(3)).from("u u u"), "TooFewServe 1 of 3, 2 unsupplied"},
		{"a revert says what it keeps", steady(2, "uR u n").rolling(), "TooFewServe 1 of 2 for new2, 1 still needed"},
		{"so does a scale-in", steady(2, "uS u n").direct(), "TooFewServe 1 of 2 for new2, 1 still needed"},
		{"also once a scaler owns the size", steady(2, "uS u n").scaled(1, 9), "TooFewServe 1 of 2 for new2, 1 still needed"},

		{"protection that holds a scale-in", steady(1, "u# u# u").direct(), "Protected 2 of 1 for new0 new1"},
		{"protection that does not", steady(1, "u# u").direct(), "Leaving for new1"},
		{"leaving instances", steady(1, "u").from("u"), "Leaving for a0"},
		{"an old scale set that is being deleted", steady(1, "u").from("u", deleting), "Leaving for a0"},
		{"an instance that is", steady(1, "u ux"), "Leaving for new1"},

		{"a setting that has yet to scale out", steady(3, "u#"), "Resizing 1 of 3"},
		{"or in, which protection may hold", steady(1, "u# u"), "Resizing 2 of 1 for new0"},
		{"Azure, which has yet to follow the capacity", steady(1, "u# u#", capacity(1)), "Resizing 2 of 1 for new0 new1"},
		{"also while an instance boots", steady(1, "u n^", capacity(1)), "Resizing 2 of 1"},
		{"instances that boot or have yet to appear", steady(3, "u n^", capacity(3)), "Starting 1 of 3 for new1, 1 unsupplied"},
		{"a batch whose surge the zone balance keeps", steady(2, "u1 u1 d2").inBatch().balanced(), "SurgeLeft 3 of 2 for new2"},
	}.check(t, wait)
}
