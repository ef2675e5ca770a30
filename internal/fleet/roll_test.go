package fleet_test

import (
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

func leaving(d fleet.Decision) string { return names(d.Leaving) }

func TestProgress(t *testing.T) {
	table{
		{"nothing goes before a new instance serves", steady(2, "n n").from("u u"), ""},
		{"all that are replaced go, with their scale set", steady(2, "u u").from("u u"), "roll a0 a1 with a"},
		{"each step of a surge replaces as many", steady(4, "u u").from("u u u u").surge(2), "roll a0 a1"},
		{"eight tenths of the goal replace nothing", steady(10, times(8, "u")+"n n").from("u u u"), ""},
		{"nine tenths replace all but what they lack", steady(10, times(9, "u")+"n").from("u u u"), "roll a0 a1"},
		{"nine tenths are rounded up", steady(11, times(9, "u")+"n n").from("u u u"), ""},
		{"one bad instance in 100 keeps one old one", steady(100, times(99, "u")+"d").from("u u u"), "roll a0 a1"},
		{"an instance with half a proof replaces nothing", steady(1, "l").from("u"), ""},
		{"nor does one that is being deleted", steady(1, "ux").from("u"), ""},
		{"nor does a scale set that is", steady(1, "u", deleting).from("u"), ""},
		{"a target of 0 waits for the desired scale set", steady(0, "").notListed().from("u"), ""},
		{"and then takes all", steady(0, "").from("u"), "roll a0 with a"},

		{"max unavailable is spent from the start", steady(4, "").notListed().from("u u u u").maxUnavailable(1), "roll a0"},
		{"and needs no nine tenths", steady(4, "u n n n").from("u u u u").maxUnavailable(1), "roll a0 a1"},
		{"old instances that are down use it up", steady(3, "").from("u u n").maxUnavailable(1).surge(0), "roll a2"},
		{"max unavailable above the target takes all", steady(2, "").from("u u").maxUnavailable(5), "roll a0 a1 with a"},
		{"a leaving instance is counted once", steady(3, "u").from("uR u u").surge(1), "roll a0"},
	}.check(t, removals)
}

func TestAComingScaleIn(t *testing.T) {
	table{
		{"new instances above the capacity replace nothing", steady(2, "u u", capacity(1)).from("u u"), ""},
		{"nor do those that the setting is about to take", steady(2, "u u", resizing(-1)).from("u u"), ""},
		{"nor those above the goal", steady(1, "u n").from("u"), ""},
		{"unless an outside scaler keeps them", steady(1, "u n").from("u").outsideScaler(), "a0"},
		{"or they are protected", steady(1, "u# n").from("u"), "a0"},
		{"an old instance that Azure will take is gone already", steady(3, "u").from("u u u", capacity(2)).surge(1), ""},
		{"but Azure takes no protected one", steady(3, "u").from("u# u# u#", capacity(2)).surge(1), "a0"},
		{"once all are replaced it does not matter", steady(1, "u").from("u u", capacity(1)), "a0 a1"},
		{"a roll that is short of capacity minds it too", steady(1, "", shortOf(1)).from("u u", capacity(1)), ""},
	}.check(t, leaving)
	table{
		{"a leaving instance that Azure may take stands in for nothing", steady(1, "n").from("uR uR", capacity(1)), ""},
		{"nor does an old instance that is likely to work", steady(2, "u").from("l uR", capacity(1)), ""},
		{"Azure takes no more than it has too many", steady(2, "n").from("u u uR uR", capacity(3)), "roll a2"},
		{"a protected leaving instance is safe from it", steady(1, "n").from("uR uR#", capacity(1)), "roll a0"},
	}.check(t, removals)
}

func TestOrderInARoll(t *testing.T) {
	// Each row has one instance to give.
	oneOfFour := func(words string) pool { return steady(4, "u").from(words).surge(1) }
	table{
		{"the oldest", oneOfFour("u u u u"), "a0"},
		{"before that the fullest zone", oneOfFour("u1 u2 u2 u3"), "a1"},
		{"before that the caller's mark", oneOfFour("u1 u2 u2 u3*"), "a3"},
		{"before that one that does not serve", oneOfFour("u* u n u"), "a2"},
		{"of those the newest", oneOfFour("n n u u"), "a1"},
		{"but first one that does not run", oneOfFour("o n u u"), "a0"},
		{"and first of all one that failed", oneOfFour("d o u u"), "a0"},
		{"one that is likely to work is the last of them", oneOfFour("n l u u"), "a0"},
		{"protection is from scale-in only", oneOfFour("u# u u u"), "a0"},
		{"a mark alone removes nothing", steady(2, "n n").from("u* u"), ""},
		{"zones end even", steady(6, "u u u").from("u1 u1 u1 u2 u2 u3").surge(3), "a0 a1 a3"},
		{"also across generations", steady(3, "u").from("u1").from("u2 u2").surge(1), "b0"},
	}.check(t, leaving)

	unknownAges := func(s *fleet.ScaleSet) {
		s.Instances[0].ID, s.Instances[0].Created, s.Instances[1].ID, s.Instances[1].Created = "10", 0, "9", 0
	}
	reusedID := func(s *fleet.ScaleSet) { s.Instances[0].Created = 99 }
	table{
		{"with no age the lowest ID is the oldest", steady(2, "u").from("u u", unknownAges).surge(1), "roll a9"},
		{"a removal is in numeric order", steady(2, "u u").from("u u", unknownAges), "roll a9 a10 with a"},
		{"an age outweighs the ID", steady(2, "u").from("u u", reusedID).surge(1), "roll a1"},
	}.check(t, removals)
}

func TestOldInstancesThatDoNotServe(t *testing.T) {
	table{
		{"a failed generation frees its quota", steady(2, "").notListed().from("u u").from("d n"), "b0 b1"},
		{"as many stay as the pool lacks", steady(3, "n n n").from("u n n").from("n"), "a2"},
		{"those that do not run go first", steady(2, "n n").from("u o n"), "a1"},
		{"new instances that serve count", steady(3, "u n n").from("u n n"), "a2"},
		{"so do leaving instances that a revert keeps", steady(2, "uR uR").from("n n"), "a0 a1 new0 new1"},
		{"but not those that are kept on a guess", steady(2, "nR nR").from("n n").noNodeReady(), "new0 new1"},
		{"while nothing counts only the dead go", steady(1, "n").from("n o d n"), "a2"},
		{"all of them, although the pool lacks more", steady(2, "n n").from("d d"), "a0 a1"},
		{"with a target of 0 nothing needs to count", steady(0, "").notListed().from("n"), "a0"},
		{"a dead one stays while the pool lacks it", steady(3, "n").from("u u d").surge(1), ""},
	}.check(t, leaving)
}

func TestARollThatAzureDoesNotSupply(t *testing.T) {
	table{
		{"a dead instance gives its quota to its successor", steady(3, "", shortOf(1)).from("u u d"), "a2"},
		{"one that may recover does not", steady(3, "", shortOf(1)).from("u u o"), ""},
		{"old generations give up what they have above the target", steady(2, "", shortOf(1)).from("u u").from("u"), "a0"},
		{"also for a create that is refused", steady(2, "").notListed().refused().from("u u").from("u"), "a0"},
		{"or an update", steady(2, "").refused().from("u u").from("u").direct(), "a0"},
		{"but not for one list that is short", steady(2, "", capacity(1)).from("u u").from("u"), ""},
		{"nor before the create", steady(2, "").notListed().from("u u").from("u"), ""},
		{"nor while nothing serves", steady(1, "", shortOf(1)).from("n n"), ""},
	}.check(t, leaving)
}

func TestLeavingInstancesThatAreStillNeeded(t *testing.T) {
	table{
		{"a revert keeps the last that work", steady(2, "uR uR n n").rolling(), ""},
		{"and lets them go as others take over", steady(2, "uR uR u n").rolling(), "roll new0"},
		{"until none is left, but never the scale set", steady(0, "uR uR").rolling(), "roll new0 new1"},
		{"old instances take over too", steady(2, "uR uR").from("u"), "roll new0"},
		{"max unavailable needs fewer", steady(2, "uR uR").rolling().maxUnavailable(1), "roll new0"},
		{"a leaving instance that does not work goes at once", steady(3, "nR oR dR").rolling(), "roll new0 new1 new2"},
		{"one that is likely to work stays", steady(1, "lR").rolling(), ""},
		{"but goes before one that surely does", steady(1, "uR lR").rolling(), "roll new1"},
		{"an old instance that is likely to work takes over", steady(2, "u").from("l uR").surge(1), "roll a1"},
		{"a new one does not", steady(1, "l").from("uR"), ""},
		{"nor does one that Azure shows as stopped, whatever its Node says", steady(2, "u").from("q uR").surge(1), "roll a0"},

		{"with no Ready Node anywhere, a revert's leaving instances may be the ones that work", steady(2, "nR oR").rolling().noNodeReady(), "roll new1"},
		{"so may an old generation's", steady(1, "n").from("nR").noNodeReady(), ""},
		{"and those of a scale-in", steady(2, "nS n").direct().noNodeReady(), ""},
		{"an old leaving instance stays while its successor is down", steady(2, "n").from("uR u").surge(1), ""},
		{"a missing power state is no reason to go early", steady(2, "u n").from("l l"), ""},
		{"old leaving instances go before the desired scale set's", steady(1, "uR").from("ux uR"), "roll a1 with a"},
		{"however many there are", steady(20, times(20, "uR")).from("uR"), "roll a0 with a"},
		{"a scale-in's leaving instance stays if the pool is short again", steady(2, "uS u n").direct(), ""},
		{"max unavailable is for rolls only", steady(2, "uS u n").direct().maxUnavailable(1), ""},
		{"a marked one does not stay", steady(2, "uS* u n").direct(), "scale-in new0"},
		{"though a mark does not hurry a roll", steady(2, "uR* u n").rolling(), ""},
	}.check(t, removals)
}

func TestPause(t *testing.T) {
	table{
		{"blue and green", steady(2, "u u").from("u u").paused(), ""},
		{"max unavailable is not spent", steady(2, "").from("u u").maxUnavailable(1).paused(), ""},
		{"old instances that do not serve stay", steady(1, "u").from("u d").paused(), ""},
		{"so does an empty scale set", steady(1, "u").from("").paused(), ""},
		{"earlier leaving instances go on", steady(2, "u u").from("uR u").paused(), "roll a0"},
		{"so do requests", steady(2, "u u!").from("u! u").paused(), "request a0, request new1"},
		{"and repair", steady(2, "u u").from("u dB").repairing().paused(), "repair a1"},
	}.check(t, removals)
	table{
		{"a surge of 1 is a canary", steady(3, "u").from("u u u").surge(1).paused(), "target 3 goal 1 bounds 1-1 capacity 1"},
		{"growth goes to the desired scale set", steady(5, "u").from("u u u").surge(1).paused(), "target 5 goal 3 bounds 3-3 capacity 1"},
	}.check(t, sizes)
}

func TestWholeScaleSets(t *testing.T) {
	table{
		{"an empty one goes, in the order of names", steady(1, "u").from("").from("u"), "roll with a, roll b0 with b"},
		{"but not before the desired one exists", steady(1, "").notListed().from(""), ""},
		{"unless that is refused", steady(1, "").notListed().refused().from("").from("u"), "roll with a"},
		{"but the last one stays, so that the pool can grow", steady(1, "").notListed().refused().from(""), ""},
		{"nor twice", steady(1, "u").from("u", deleting), ""},
		{"instances that are being deleted do not hold it", steady(1, "u").from("ux u"), "roll a1 with a"},
		{"a leaving instance that is still needed does", steady(2, "u n").from("uR uR"), "roll a0"},
		{"so does a leaving instance of another cause", steady(1, "u").from("u u!"), "request a1, roll a0"},
		{"and an instance that one list lacks", steady(1, "u").from("u", oneUnlisted), "roll a0"},
		{"even if the capacity has fallen for it", steady(1, "u").from("", oneUnlisted, capacity(0)), ""},
		{"and capacity that may stand for one", steady(1, "u").from("u", capacity(2)), "roll a0"},
		{"until a second list confirms the shortage", steady(1, "u").from("u", shortOf(2)), "roll a0 with a"},
	}.check(t, removals)
}

func TestFailedDelete(t *testing.T) {
	table{
		{"is repeated", steady(2, "u u").from("uR> uR>"), "roll a0 a1 with a"},
		{"but not while the pool needs the instance", steady(2, "u n").from("uR> uR>"), "roll a0"},
		{"an instance that was drained for it is not the one to keep", steady(1, "n").from("uR uR", deleteTried(1)), "roll a1"},
		{"nor is a cordoned one", steady(1, "n").from("uR uR", func(s *fleet.ScaleSet) { s.Instances[1].DrainAsked = 1 }), "roll a1"},
		{"nor one that someone else cordoned", steady(1, "n").from("uR uR", func(s *fleet.ScaleSet) { s.Instances[1].Unschedulable = true }), "roll a1"},
	}.check(t, removals)
}

func TestDrainSlots(t *testing.T) {
	limited := func(p pool) pool { p.MaxDrains, p.MaxCordoned = 1, 2; return p }
	table{
		{"a failed delete keeps its slot", limited(steady(2, "u u").from("uR> u")), "roll a0"},
		{"an accepted delete releases it", limited(steady(2, "u u").from("uRx u")), "roll a1 with a"},
		{"so does a stalled drain", limited(steady(3, "u u u").from("uRs u u")), "roll a0 a1"},
		{"up to the limit on cordons", limited(steady(3, "u u u").from("uRs uRs u")), "roll a0 a1"},
		{"which a scale-in does not have", limited(steady(0, "uSs uSs u u").direct()), "scale-in new0 new1 new2"},
		{"a reverted roll's drains hold no slot", limited(steady(2, "uR uR u u").from("u u")), "roll a0, roll new0 new1"},
	}.check(t, removals)
}

func deleteTried(id int) func(*fleet.ScaleSet) {
	return func(s *fleet.ScaleSet) { s.Instances[id].DeleteTried = true }
}

func TestAFallInAClosedWindow(t *testing.T) {
	fallen := func(p pool) pool { p.Fall = 1; return p.closed() }
	table{
		{"takes an old instance", fallen(steady(2, "").from("n n n")), "a2"},
		{"unless Azure is taking one already", fallen(steady(2, "").from("n n n", capacity(2))), ""},
	}.check(t, leaving)
}

func TestAClosedWindowLeavesTheSizeToAzureAutoscale(t *testing.T) {
	table{
		{"with room for the old instances", steady(3, "u").from("u u").scaled(1, 4).closed(), "target 3 goal 1 bounds 1-2 capacity 1"},
		{"but with no scale-in to make that room", steady(3, "u u u u").from("u u").scaled(1, 4).closed(), "target 3 goal 3 bounds 1-4 capacity 4"},
	}.check(t, sizes)
}
