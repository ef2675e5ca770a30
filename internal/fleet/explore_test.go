package fleet_test

import (
	"cmp"
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
)

var large = flag.Bool("large", false, "search larger pools, for about two minutes")

// bounds say what one search visits. In every search, any machine may stop or
// start working between two steps, and another generation may be desired, new or old.
type bounds struct {
	scaling fleet.Scaling
	// generations is 2 unless it is given.
	generations int
	// shrinks is how far below the pool's size the user may move the target, and back, at any time.
	shrinks int8
	// surges are those that the user may switch between, or 1. The quota is the pool's size plus the last of them, plus spare.
	surges                           []int8
	spare, maxUnavailable, maxDrains int
	marks                            []mark
	with                             trait
}

// A trait is something more that can happen in a search.
type trait uint

const (
	deaths trait = 1 << iota
	// doubts take the power state from machines that work.
	doubts
	evictions
	// refusals reject a write whose capacity passes the quota. Without this trait only a create is refused, and only with no quota left.
	refusals
	// slowSettings act in their own time, also in old generations. Without this trait a setting acts once, as it is written.
	slowSettings
	// slowDeletes leave what is being deleted in the lists for a while.
	slowDeletes
	// failedDeletes and lateCapacity need slowDeletes.
	failedDeletes
	// lateCapacity lowers the capacity when a deleted machine is gone, and not when its delete is accepted.
	lateCapacity
	shortLists
	pauses
	// outages make no Node Ready whenever no machine of the pool works.
	outages
	// repair is on, and dead machines never recover.
	repair
	// scaler owns the size, within the bounds of the target.
	scaler
	// storedTarget needs scaler. The target is then what [fleet.Pool.SetTarget] makes of the capacities, and not any size.
	storedTarget
	// windows open and close, and a lower target in a roll is then stored as a fall.
	windows
	// blockedDrains asks that the pool also reaches its target if no drain ever finishes.
	blockedDrains
)

func (b bounds) has(t trait) bool { return b.with&t != 0 }

// noLimit stands for [fleet.NoLimit], which does not fit an int8.
const noLimit = -1

// withLimits gives a pool the numbers that the planner resolves. A MaxDrains of 0 stands for no limit.
func withLimits(p fleet.Pool) fleet.Pool {
	if p.BatchSurge = p.Surge; p.Surge == noLimit {
		p.Surge, p.BatchSurge = fleet.NoLimit, 1
	}
	p.MaxDrains, p.MaxCordoned = cmp.Or(p.MaxDrains, fleet.NoLimit), cmp.Or(p.MaxCordoned, fleet.NoLimit)
	p.FailedRepairAfter = cmp.Or(p.FailedRepairAfter, p.RepairAfter)
	return p
}

// searches split what can happen, since all of it at once has too many states.
var searches = []struct {
	name string
	// sizes are the pool's by default, with -tags long and with -large. 0 leaves the search out.
	sizes [3]int8
	bounds
}{
	{"three generations", [3]int8{2, 3, 4}, bounds{generations: 3, with: deaths}},
	{"no surge limit", [3]int8{1, 2, 3}, bounds{generations: 3, surges: []int8{noLimit}, spare: 3}},
	{"spare quota", [3]int8{1, 2, 4}, bounds{spare: 3}},
	{"a lowered surge", [3]int8{2, 3, 5}, bounds{surges: []int8{noLimit, 2, 1}}},
	{"a surge of 0", [3]int8{2, 3, 4}, bounds{generations: 3, surges: []int8{0}, maxUnavailable: 1, with: deaths}},
	{"a surge lowered to 0", [3]int8{2, 3, 4}, bounds{surges: []int8{1, 0}, maxUnavailable: 2, shrinks: 1}},
	{"a surge and max unavailable", [3]int8{2, 3, 4}, bounds{maxUnavailable: 1, with: deaths}},
	{"a changing target", [3]int8{2, 3, 4}, bounds{shrinks: 3}},
	{"a changing target in three generations", [3]int8{1, 2, 3}, bounds{generations: 3, shrinks: 1}},
	{"a pause", [3]int8{2, 3, 4}, bounds{with: pauses | deaths}},
	{"requests", [3]int8{1, 2, 4}, bounds{marks: []mark{remove}}},
	{"protection", [3]int8{1, 2, 3}, bounds{shrinks: 1, marks: []mark{protect}}},
	{"repair", [3]int8{2, 3, 4}, bounds{with: repair | deaths}},
	{"slow settings", [3]int8{1, 2, 2}, bounds{with: slowSettings}},
	{"slow settings and a changing target", [3]int8{0, 1, 2}, bounds{shrinks: 1, with: slowSettings}},
	{"failed deletes", [3]int8{1, 2, 3}, bounds{shrinks: 1, with: slowDeletes | failedDeletes}},
	// The target is fixed here. While a late capacity counts a deleted machine, no list shows that a scale-in is still to come.
	{"a late capacity", [3]int8{2, 3, 4}, bounds{with: slowDeletes | failedDeletes | lateCapacity}},
	{"blocked drains", [3]int8{1, 2, 3}, bounds{shrinks: 1, surges: []int8{noLimit}, spare: 3, with: blockedDrains}},
	{"evictions", [3]int8{2, 3, 4}, bounds{with: evictions}},
	{"wrong lists", [3]int8{2, 2, 3}, bounds{shrinks: 1, with: shortLists | doubts | outages}},
	{"a scale-in under the pool's own setting", [3]int8{2, 3, 4}, bounds{scaling: fleet.BySettingWithDrains, generations: 1, shrinks: 3, maxDrains: 1, marks: []mark{removeFirst}, with: slowSettings | slowDeletes | failedDeletes}},
	{"that scale-in with a late capacity", [3]int8{2, 3, 4}, bounds{scaling: fleet.BySettingWithDrains, generations: 1, shrinks: 3, with: slowSettings | slowDeletes | lateCapacity | shortLists}},
	{"that scale-in during a roll", [3]int8{1, 2, 3}, bounds{scaling: fleet.BySettingWithDrains, shrinks: 2, with: slowDeletes}},
	{"direct scaling", [3]int8{1, 2, 4}, bounds{scaling: fleet.Directly, shrinks: 2, with: shortLists}},
	{"refused writes", [3]int8{1, 2, 3}, bounds{scaling: fleet.Directly, generations: 3, surges: []int8{2, 1}, with: refusals | deaths}},
	{"refused writes and a changing target", [3]int8{1, 2, 4}, bounds{scaling: fleet.Directly, shrinks: 2, with: refusals}},
	{"direct scaling with marks", [3]int8{2, 3, 4}, bounds{scaling: fleet.Directly, generations: 1, shrinks: 2, marks: []mark{remove, removeFirst, protect}}},
	{"direct scaling with failed deletes", [3]int8{3, 4, 5}, bounds{scaling: fleet.Directly, generations: 1, shrinks: 3, with: slowDeletes | failedDeletes | lateCapacity | evictions}},
	{"direct scaling in a paused roll", [3]int8{1, 1, 2}, bounds{scaling: fleet.Directly, shrinks: 1, marks: []mark{remove}, with: pauses | slowDeletes}},
	{"autoscaling", [3]int8{1, 2, 3}, bounds{shrinks: 1, marks: []mark{remove}, with: scaler}},
	{"an outside scaler", [3]int8{1, 2, 3}, bounds{scaling: fleet.ByOutsideScaler, shrinks: 1, marks: []mark{remove}, with: scaler}},
	{"the target under autoscaling", [3]int8{0, 2, 3}, bounds{shrinks: 1, with: scaler | storedTarget | evictions}},
	{"the target under an outside scaler", [3]int8{0, 2, 3}, bounds{scaling: fleet.ByOutsideScaler, shrinks: 1, with: scaler | storedTarget}},
	{"a drain limit", [3]int8{2, 3, 4}, bounds{maxDrains: 1, surges: []int8{2}, with: deaths}},
	{"a drain limit with requests and a scale-in", [3]int8{0, 2, 3}, bounds{scaling: fleet.Directly, maxDrains: 1, shrinks: 2, marks: []mark{remove}}},
	{"a maximum age", [3]int8{1, 2, 3}, bounds{marks: []mark{aged}}},
	{"a maximum age with slow settings", [3]int8{1, 2, 3}, bounds{generations: 1, shrinks: 1, marks: []mark{aged}, with: slowSettings | slowDeletes}},
	{"a maximum age with max unavailable", [3]int8{2, 3, 4}, bounds{scaling: fleet.Directly, generations: 1, surges: []int8{1, 0}, maxUnavailable: 1, maxDrains: 1, marks: []mark{aged}, with: deaths}},
	{"a maximum age under autoscaling", [3]int8{2, 2, 3}, bounds{generations: 1, shrinks: 1, marks: []mark{aged}, with: scaler | slowSettings | windows}},
	{"a maximum age under an outside scaler", [3]int8{2, 3, 4}, bounds{scaling: fleet.ByOutsideScaler, generations: 1, shrinks: 1, marks: []mark{aged}, with: scaler | pauses}},
	{"windows", [3]int8{1, 2, 3}, bounds{shrinks: 1, with: windows | evictions}},
	{"windows and a pause with direct scaling", [3]int8{0, 2, 3}, bounds{scaling: fleet.Directly, shrinks: 1, with: windows | pauses}},
	{"windows under autoscaling", [3]int8{0, 2, 3}, bounds{shrinks: 1, with: windows | scaler}},
}

func TestEveryState(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // Nearly all that a search keeps stays to its end.
	total := 0
	for _, c := range searches {
		size := c.sizes[1]
		if *large {
			size = c.sizes[2]
		} else if testkit.Quick() {
			size = c.sizes[0]
		}
		if size > 0 {
			t.Run(c.name, func(t *testing.T) {
				states := explore(t, c.bounds, size)
				t.Logf("a pool of %d has %d states", size, states)
				total += states
			})
		}
	}
	t.Logf("%d states in all", total)
}

// key is a world in few bytes. It numbers the generations, and orders the old ones as their names do not matter.
type key struct {
	inputs
	sets [3]int32
}

// search visits every world that a settled pool can reach, nearest first, so a failure has a shortest history.
type search struct {
	bounds
	// least and most bound the target, and quota limits the machines of all generations together.
	least, most int8
	quota       int
	t           *testing.T
	scratch     [3]fleet.ScaleSet

	sets     []generation
	setIndex map[generation]int32
	nodes    []node
	index    map[key]int32
	// at is the node whose moves are being tried, and here is its world.
	at   int32
	here world
	// moves are those that the pool may count on.
	moves []move
}

type node struct {
	key
	parent int32
	by     string
}

type move struct {
	from, to int32
	drains   bool
}

func explore(t *testing.T, b bounds, size int8) (states int) {
	s := &search{bounds: b, t: t, sets: []generation{{}}, setIndex: map[generation]int32{{}: 0}, index: map[key]int32{}}
	s.generations = cmp.Or(b.generations, 2)
	if b.surges == nil {
		s.surges = []int8{1}
	}
	s.quota = int(size+max(0, s.surges[len(s.surges)-1])) + b.spare
	s.least, s.most = max(0, size-b.shrinks), size

	start := world{inputs: inputs{target: size, surge: s.surges[0]}}
	*start.desired() = generation{exists: true, capacity: start.target}
	for range start.target {
		start.desired().add(machine{condition: fleet.Up})
	}
	s.reach(&start, "the start", false)

	for ; int(s.at) < len(s.nodes); s.at++ {
		s.here = s.world(s.at)
		s.expand(&s.here)
	}
	s.requireWayTo("the pool can settle", s.isSettled, true)
	if b.has(blockedDrains) {
		s.requireWayTo("the pool can scale while its drains are blocked", func(w *world) bool { return hasScaled(w) || w.size() >= s.quota }, false)
	}
	return len(s.nodes)
}

func (s *search) expand(w *world) {
	lasting := view{hides: -1}
	if !w.desired().exists || s.has(refusals) {
		lasting.refused = !w.desired().deleting && s.refuses(w, s.observe(w, lasting).Decide().Capacity)
	}
	d, acts := s.reconcile(w, lasting, true)
	s.checkWait(w, &d, acts)
	if w.sets[0].short() || w.sets[1].short() || w.sets[2].short() || lasting.refused {
		s.reconcile(w, view{early: true, hides: -1}, false)
	}
	for n := range w.sets {
		g := &w.sets[n]
		if s.has(shortLists) && g.size > 0 && g.slots[g.size-1].live() {
			s.reconcile(w, view{hides: n}, false)
		}
		if g.exists {
			s.azure(w, n)
		}
	}
	s.user(w)
}

// reach notes a move from the current world. sure is whether the pool may count on it.
func (s *search) reach(w *world, by string, sure bool) {
	if !s.has(slowDeletes) {
		w.finishDeletes()
	}
	if s.has(scaler) {
		s.follow(w)
	}
	if w.batch = w.inBatch(); !w.rolling() {
		w.fall = 0
	}
	k := key{inputs: w.inputs}
	for n := range w.sets {
		g := &w.sets[n]
		if *g == s.here.sets[n] && len(s.nodes) > 0 {
			k.sets[n] = s.nodes[s.at].sets[n]
			continue
		}
		g.sort()
		number, known := s.setIndex[*g]
		if !known {
			number = int32(len(s.sets))
			s.setIndex[*g], s.sets = number, append(s.sets, *g)
		}
		k.sets[n] = number
	}
	k.sets[1], k.sets[2] = max(k.sets[1], k.sets[2]), min(k.sets[1], k.sets[2])
	to, known := s.index[k]
	if !known {
		to = int32(len(s.nodes))
		s.index[k], s.nodes = to, append(s.nodes, node{k, s.at, by})
	}
	if sure {
		s.moves = append(s.moves, move{s.at, to, by == drainStep})
	}
}

func (s *search) world(at int32) world {
	k := s.nodes[at].key
	return world{k.inputs, [3]generation{s.sets[k.sets[0]], s.sets[k.sets[1]], s.sets[k.sets[2]]}}
}

// requireWayTo checks that from every world, the moves that the pool may count
// on lead to a goal, in whatever order they come. So it finds circles as well as dead ends.
func (s *search) requireWayTo(promise string, isGoal func(*world) bool, withDrains bool) {
	// The moves into each node form a linked list. Its links count from 1, so that 0 ends it.
	first, next := make([]int32, len(s.nodes)), make([]int32, len(s.moves))
	open := make([]int32, len(s.nodes)) // For each node, its moves that are not known to lead to a goal.
	for n, m := range s.moves {
		if withDrains || !m.drains {
			open[m.from]++
			next[n], first[m.to] = first[m.to], int32(n+1)
		}
	}
	hasWay := make([]bool, len(s.nodes))
	var queue []int32
	for at := range int32(len(s.nodes)) {
		if s.here = s.world(at); isGoal(&s.here) {
			hasWay[at], queue = true, append(queue, at)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for link := first[queue[0]]; link > 0; link = next[link-1] {
			from := s.moves[link-1].from
			if open[from]--; open[from] == 0 && !hasWay[from] {
				hasWay[from], queue = true, append(queue, from)
			}
		}
	}
	if s.at = int32(slices.Index(hasWay, false)); s.at < 0 {
		return
	}
	// The history goes on to the dead end, or once around the circle.
	var rest strings.Builder
	for at, seen := s.at, map[int32]bool{}; !seen[at]; {
		seen[at] = true
		if n := slices.IndexFunc(s.moves, func(m move) bool { return m.from == at && !hasWay[m.to] && (withDrains || !m.drains) }); n >= 0 {
			at = s.moves[n].to
			w := s.world(at)
			fmt.Fprintf(&rest, "\nfrom its end on to %v", &w)
		}
	}
	s.fail(promise + rest.String() + "\nthe history is:")
}

// require ends the search with the history of the current world if a promise does not hold.
func (s *search) require(holds bool, promise string) {
	if !holds {
		s.fail(promise)
	}
}

func (s *search) fail(promise string) {
	var history []string
	for at := s.at; ; at = s.nodes[at].parent {
		w := s.world(at)
		if history = append(history, fmt.Sprintf("%-30s %v", s.nodes[at].by, &w)); at == 0 {
			break
		}
	}
	slices.Reverse(history)
	w := s.world(s.at)
	d := s.observe(&w, view{hides: -1}).Decide()
	s.t.Fatalf("broken promise: %s\n%s\non a full list the decision is: %s; %s; %s", promise, strings.Join(history, "\n"), sizes(d), removals(d), wait(d))
}
