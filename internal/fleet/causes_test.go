package fleet_test

import (
	"strconv"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

func TestScaleIn(t *testing.T) {
	table{
		{"the oldest go", steady(1, "u u u").direct(), "scale-in new0 new1"},
		{"before that the fullest zone", steady(2, "u1 u2 u2").direct(), "scale-in new1"},
		{"before that outdated ones", steady(2, "u1 u1 u2~").direct(), "scale-in new2"},
		{"before that those that do not serve", steady(2, "u~ u l").direct(), "scale-in new2"},
		{"before that the caller's mark, although the pool is then short", steady(2, "d u u*").direct(), "scale-in new2"},
		{"zones end even", steady(3, "u1 u1 u1 u1 u2 u2 u3").direct(), "scale-in new0 new1 new2 new4"},
		{"and between even zones the oldest goes", steady(1, "u1 u2 u2 u1").direct(), "scale-in new0 new1 new2"},
		{"a mark alone removes nothing", steady(2, "u* u").direct(), ""},
		{"earlier leaving instances count", steady(2, "u u uS").direct(), "scale-in new2"},
		{"so does a request", steady(2, "u u u!").direct(), "request new2"},
		{"and a repair", steady(2, "u* u dB").direct().repairing(), "repair new2"},
		{"and what Azure is about to take", steady(2, "u u n", capacity(2)).direct(), ""},
		{"a protected instance is skipped", steady(1, "u# u").direct(), "scale-in new1"},
		{"even with a mark", steady(1, "u#* u").direct(), "scale-in new1"},
		{"and counts for its zone", steady(2, "u1 u2# u2").direct(), "scale-in new2"},
		{"zone balance outweighs a mark", steady(2, "u1 u1 u2*").direct().balanced(), "scale-in new0"},
		{"and an outdated instance", steady(3, "u1 u1 u1 u2~ u3~").direct().balanced(), "scale-in new0 new1"},
		{"ranks decide within the fullest zone", steady(2, "u1 u1~ u2*").direct().balanced(), "scale-in new1"},
		{"and between equal zones", steady(3, "u1 u1 u2 d2").direct().balanced(), "scale-in new3"},
		{"but it takes no instance that the pool needs", steady(2, "u1 u1 d2").direct().balanced(), ""},
		{"a setting scales in by itself", steady(1, "u u"), ""},
		{"so does an outside scaler", steady(1, "u u").outsideScaler(), ""},
	}.check(t, removals)
	table{
		{"a protected instance that is down does not take the place of one that serves", steady(1, "n# u u").direct(), "new1"},
	}.check(t, leaving)
}

func TestRequests(t *testing.T) {
	table{
		{"the last instance goes", steady(1, "u!"), "request new0"},
		{"in any mode", steady(1, "u!").outsideScaler(), "request new0"},
		{"and any generation", steady(2, "n n").from("u! u"), "request a0"},
		{"protected or not", steady(1, "u!#").direct(), "request new0"},
		{"a leaving instance that is still needed waits no longer", steady(1, "uR!").rolling(), "request new0"},
		{"it counts toward a roll", steady(2, "u").from("u u!").surge(1), "request a1"},
		{"and comes before a repair", steady(1, "dB!").repairing(), "request new0"},
		{"it stands when the request is gone", steady(1, "uQ"), "request new0"},
		{"until the instance is being deleted", steady(1, "u!x"), ""},
	}.check(t, removals)

	table{
		{"a fixed pool replaces it", steady(3, "u").from("u! u u"), "3"},
		{"a scaler's pool in a roll does not", steady(3, "n").from("u! u u").scaled(1, 9), "2"},
		{"down to the minimum", steady(3, "n").from("u! u! u!").scaled(2, 9), "2"},
		{"a request is counted once", steady(3, "n").from("uQ! u u").scaled(1, 9), "3"},
		{"to remove failed new instances costs no old one", steady(2, "d! d!").from("u u").scaled(0, 9), "2"},
		{"nor does the target fall below what still serves", steady(2, "u! n").from("u u").scaled(0, 9), "2"},
		{"or rise to it", steady(2, "u! u").from("u u").scaled(0, 9), "2"},
		{"outside a roll the capacity tells the size", steady(3, "u! u u").scaled(1, 9), "3"},
	}.check(t, func(d fleet.Decision) string { return strconv.Itoa(d.Target) })
}

func TestRepair(t *testing.T) {
	table{
		{"an instance goes once it has been broken for that long", steady(5, "u u u u nB").repairing(), "repair new4; held "},
		{"and no earlier", steady(5, "u u u u nb").repairing(), "; held "},
		{"repair is off by default", steady(5, "u u u u dB"), "; held "},
		{"it replaces a new instance that holds a roll", steady(2, "u nB").from("u u").repairing(), "repair new1; held "},
		{"a leaving instance keeps its cause", steady(1, "u").from("dBR").repairing(), "roll a0 with a; held "},

		{"more than a fifth set the repair limit", steady(5, "u u u nB nB").repairing(), "; held new3 new4"},
		{"a fifth is rounded up", steady(6, "u u u u nB nB").repairing(), "repair new4 new5; held "},
		{"and is of all generations", steady(3, "u nB nB").from("u u u").repairing(), "repair new1 new2; held "},
		{"those that broke a moment ago count", steady(5, "u u u nb nB").repairing(), "; held new4"},
		{"those that are being deleted do not", steady(5, "u u u nBx nB").repairing(), "repair new4; held "},
		{"no Ready Node sets it too", steady(1, "nB").repairing().noNodeReady(), "; held new0"},
		{"it holds all but the dead", steady(3, "dB oB nB").repairing().noNodeReady(), "repair new0; held new1 new2"},
	}.checkPools(t, func(p fleet.Pool) string {
		_, held := p.Repairs()
		return removals(p.Decide()) + "; held " + names(held)
	})
}

func TestWithNoReadyNodeAnywhere(t *testing.T) {
	table{
		{"a scale-in takes nothing that may run", steady(1, "n n").direct().noNodeReady(), ""},
		{"nor does max unavailable", steady(2, "").from("n n*").maxUnavailable(1).noNodeReady(), ""},
		{"what does not run still goes", steady(1, "n o").direct().noNodeReady(), "new1"},
		{"so does what the caller has marked for a scale-in", steady(1, "n n*").direct().noNodeReady(), "new1"},
		{"or requested", steady(2, "n n!").noNodeReady(), "new1"},
		{"and everything if the pool needs none", steady(0, "n n").direct().noNodeReady(), "new0 new1"},
	}.check(t, leaving)
}
