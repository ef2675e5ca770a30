package lifecycle_test

import (
	"strconv"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// Package internal/fleet searches the decisions themselves. This search covers what a Roll
// adds: Hold, a goal that includes leaving instances, and whole scale sets marked for removal.

// The exploration treats instances in the same condition as alike, so a
// generation is a handful of counts.
type generation struct {
	listed, deleting, marked bool
	// capacity is what the instances tend to.
	capacity int8
	// Instances: serving, not serving, marked for removal and up or down, and being deleted.
	up, down, leavingUp, leavingDown, going int8
}

func (g generation) live() int8  { return g.up + g.down }
func (g generation) total() int8 { return g.live() + g.leavingUp + g.leavingDown + g.going }

// state has the desired generation first. The other two are kept in order, as their names do not matter.
type state [3]generation

func (s state) normal() state {
	key := func(g generation) (k int64) {
		for _, flag := range []bool{g.listed, g.deleting, g.marked} {
			if k *= 2; flag {
				k++
			}
		}
		for _, n := range []int8{g.capacity, g.up, g.down, g.leavingUp, g.leavingDown, g.going} {
			k = k*16 + int64(n)
		}
		return k
	}
	if key(s[1]) < key(s[2]) {
		s[1], s[2] = s[2], s[1]
	}
	return s
}

func (s state) serving() (n int) {
	for _, g := range s {
		if !g.deleting && !g.marked {
			n += int(g.up)
		}
	}
	return n
}

// working also counts the leaving instances that are still up.
func (s state) working() (n int) {
	for _, g := range s {
		n += int(g.up + g.leavingUp)
	}
	return n
}

type explorer struct {
	t      *testing.T
	target int
	surge  lifecycle.Surge
}

func (e explorer) finished(s state) bool {
	return s == state{{listed: true, capacity: int8(e.target), up: int8(e.target)}}
}

func (e explorer) moves(s state) (lifecycle.Moves, map[string]lifecycle.ScaleSet) {
	roll, sets := lifecycle.Roll{Target: e.target, Surge: e.surge}, map[string]lifecycle.ScaleSet{}
	for n, g := range s {
		set := lifecycle.ScaleSet{Name: strconv.Itoa(n), Capacity: int(g.capacity), Deleting: g.deleting, Victim: g.marked}
		add := func(count int8, instance lifecycle.Instance) {
			for range count {
				instance.ID = strconv.Itoa(len(set.Instances))
				set.Instances = append(set.Instances, instance)
			}
		}
		add(g.up, lifecycle.Instance{Up: true})
		add(g.down, lifecycle.Instance{})
		add(g.leavingUp, lifecycle.Instance{Up: true, Victim: true})
		add(g.leavingDown, lifecycle.Instance{Victim: true})
		add(g.going, lifecycle.Instance{Up: true, Victim: true, Deleting: true})
		switch sets[set.Name] = set; {
		case g.listed && n == 0:
			roll.Wanted = &set
		case g.listed:
			roll.Old = append(roll.Old, set)
		}
	}
	moves, err := roll.Next()
	if err != nil {
		e.t.Fatal(err)
	}
	return moves, sets
}

// planned returns the states that the controller can reach by one step, and checks each.
func (e explorer) planned(s state) (next []state) {
	moves, sets := e.moves(s)
	if w := s[0]; !moves.Hold && (!w.listed || int(w.capacity) != moves.Goal) {
		old, goal := int(s[1].total()+s[2].total()), moves.Goal-int(w.leavingUp)
		overSurge := !e.surge.IsZero() && goal > max(1, int(w.live())) && goal+old > e.target+e.surge.Instances(e.target)
		if w.marked || goal < int(w.live()) || goal > e.target || overSurge || moves.Goal+old > moves.Peak {
			e.t.Fatalf("unsafe goal: %+v in %+v", moves, s)
		}
		grown := s
		grown[0].listed, grown[0].capacity = true, int8(moves.Goal)
		next = append(next, grown)
	}

	// Replacements can start in a marked scale set only once the caller marks its instances one by one instead.
	if w := s[0]; w.marked && len(moves.Remove) == 0 {
		single := s
		single[0] = generation{listed: true, capacity: w.capacity, leavingUp: w.up + w.leavingUp, leavingDown: w.down + w.leavingDown, going: w.going}
		next = append(next, single)
	}

	// All marks are stored at once. Each deletion is a step of its own, and may never come.
	stored := s
	for _, removal := range moves.Remove {
		g := &stored[removal.ScaleSet[0]-'0']
		if g.marked = g.marked || removal.Whole; g.marked {
			continue
		}
		for _, id := range removal.InstanceIDs {
			n, _ := strconv.Atoi(id)
			switch i := sets[removal.ScaleSet].Instances[n]; {
			case i.Victim:
			case i.Up:
				g.up, g.leavingUp = g.up-1, g.leavingUp+1
			default:
				g.down, g.leavingDown = g.down-1, g.leavingDown+1
			}
		}
	}
	if stored != s {
		if stored.serving() < min(e.target, s.serving()) || stored[0] != s[0] {
			e.t.Fatalf("unsafe marks: %+v in %+v", moves, s)
		}
		return append(next, stored)
	}
	for _, removal := range moves.Remove {
		deleted := s
		g := &deleted[removal.ScaleSet[0]-'0']
		for _, id := range removal.InstanceIDs {
			n, _ := strconv.Atoi(id)
			i := sets[removal.ScaleSet].Instances[n]
			from := map[[2]bool]*int8{{true, true}: &g.leavingUp, {true, false}: &g.leavingDown, {false, true}: &g.up, {false, false}: &g.down}
			*from[[2]bool{i.Victim, i.Up}]--
			g.capacity, g.going = g.capacity-1, g.going+1
		}
		if deleted.working() < min(e.target, s.working()) || (removal.Whole && g.going != g.total()) || (g == &deleted[0] && !moves.Hold) {
			e.t.Fatalf("unsafe removal: %+v in %+v", moves, s)
		}
		if removal.Whole {
			*g = generation{listed: true, deleting: true, going: g.going}
		}
		next = append(next, deleted)
	}
	return next
}

// events returns what Azure can do, with a quota of twice the target. Progress is
// what a roll may count on. That includes nothing getting better in an old
// generation, unless no instance works at all and they fill the quota.
func (e explorer) events(s state) (progress, other []state) {
	isFull := int(s[0].total()+s[1].total()+s[2].total()) >= 2*e.target
	for n, g := range s {
		add := func(possible, countsOn bool, change func(*generation)) {
			if !possible || !g.listed {
				return
			}
			next := s
			if change(&next[n]); countsOn {
				progress = append(progress, next)
			} else {
				other = append(other, next)
			}
		}
		add(g.deleting, true, func(g *generation) { *g = generation{} })
		if g.deleting {
			continue
		}
		add(g.going > 0, true, func(g *generation) { g.going-- })
		add(g.total()-g.going < g.capacity && !isFull, n == 0, func(g *generation) { g.down++ })
		add(g.down > 0, n == 0 || (s.working() == 0 && isFull), func(g *generation) { g.down, g.up = g.down-1, g.up+1 })
		add(g.up > 0, false, func(g *generation) { g.down, g.up = g.down+1, g.up-1 })
		add(g.leavingUp > 0, false, func(g *generation) { g.leavingUp, g.leavingDown = g.leavingUp-1, g.leavingDown+1 })
	}
	// The inputs name another generation: a rollback, or a new one.
	other = append(other, state{s[1], s[0], s[2]})
	if e.target < 2 { // A third generation of a larger pool has too many states.
		other = append(other, state{s[2], s[1], s[0]})
	}
	return progress, other
}

// explore visits every state that a settled pool can reach, and returns their number.
func (e explorer) explore() int {
	start := state{{listed: true, capacity: int8(e.target), up: int8(e.target)}}
	states, index := []state{start}, map[state]int32{start: 0}
	leadsTo := [][]int32{nil} // for each state, those that reach it by progress
	for from := 0; from < len(states); from++ {
		progress, other := e.events(states[from])
		progress = append(progress, e.planned(states[from])...)
		for n, next := range append(progress, other...) {
			next = next.normal()
			to, known := index[next]
			if !known {
				to = int32(len(states))
				index[next], states, leadsTo = to, append(states, next), append(leadsTo, nil)
			}
			if n < len(progress) {
				leadsTo[to] = append(leadsTo[to], int32(from))
			}
		}
	}

	canFinish, queue := make([]bool, len(states)), []int32{0}
	for canFinish[0] = e.finished(start); len(queue) > 0; queue = queue[1:] {
		for _, from := range leadsTo[queue[0]] {
			if !canFinish[from] {
				canFinish[from], queue = true, append(queue, from)
			}
		}
	}
	for n, s := range states {
		if !canFinish[n] {
			e.t.Fatalf("the roll cannot finish from %+v", s)
		}
	}
	return len(states)
}

func TestExploreEveryState(t *testing.T) {
	for target := range 3 {
		if target == 2 && testing.Short() {
			t.Skip("pools of 2 have most of the states")
		}
		for _, surge := range []lifecycle.Surge{{}, lifecycle.SurgeCount(1)} {
			t.Logf("target %d, surge %q: %d states", target, surge, explorer{t, target, surge}.explore())
		}
	}
}
