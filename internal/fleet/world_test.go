package fleet_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// This file is the truth that the search visits: a small pool, and what Azure
// and the user can do to it. Machines have no identity, so those in the same
// condition are alike.

// machine is one instance as it really is.
type machine struct {
	condition fleet.Condition
	stage     fleet.Stage
	// cause indexes causes.
	cause uint8
	mark  mark
	// counted is set while it is being deleted and the capacity has yet to fall for it.
	counted bool
}

var causes = []fleet.Cause{"", fleet.Roll, fleet.ScaleIn, fleet.Request, fleet.Repair, fleet.Age}

type mark uint8

const (
	noMark mark = iota
	remove
	removeFirst
	protect
	// aged is no mark of the user's. It comes at any time all the same.
	aged
)

func (m machine) why() fleet.Cause { return causes[m.cause] }
func (m machine) kept() bool       { return m.stage == fleet.Staying }
func (m machine) live() bool       { return m.stage != fleet.Deleting }
func (m machine) marked() bool     { return m.cause != 0 }
func (m machine) serves() bool     { return m.kept() && m.condition == fleet.Up }
func (m machine) inCapacity() bool { return m.live() || m.counted }

// replacedFirst reports whether it is an undrained leaving instance whose successor starts beside it.
func (m machine) replacedFirst() bool {
	return m.stage == fleet.Marked && (m.why() == fleet.Roll || m.why() == fleet.ScaleIn || m.why() == fleet.Age)
}

// askedFor reports whether the user has asked for its removal, whatever that costs.
func (m machine) askedFor() bool {
	return m.why() == fleet.Request || (m.why() == fleet.ScaleIn && m.mark == removeFirst)
}

// standsIn reports whether it is a leaving instance that still does the pool's work.
func (m machine) standsIn() bool {
	return m.replacedFirst() && !m.askedFor() && m.condition >= fleet.Likely
}

// generation is one scale set. The zero value does not exist.
type generation struct {
	exists, deleting bool
	capacity         int8
	setting          setting
	// highest is one more than what the rollout stores for it, or 0.
	highest int8
	size    int8
	slots   [8]machine
}

// setting is an autoscale setting, which moves the capacity into its bounds in its own time.
type setting struct {
	exists         bool
	floor, ceiling int8
}

func (g *generation) machines() []machine { return g.slots[:g.size] }

func (g *generation) count(match func(machine) bool) (n int) {
	for _, m := range g.machines() {
		if match(m) {
			n++
		}
	}
	return n
}

func (g *generation) add(m machine) { g.slots[g.size], g.size = m, g.size+1 }

func (g *generation) drop(n int) {
	g.size--
	g.slots[n] = g.slots[g.size]
	g.slots[g.size] = machine{}
}

func (g *generation) sort() {
	rank := func(m machine) int {
		n := int(m.stage)<<16 | int(m.cause)<<12 | int(m.condition)<<8 | int(m.mark)<<4
		if m.counted {
			n++
		}
		return n
	}
	slices.SortFunc(g.machines(), func(a, b machine) int { return cmp.Compare(rank(a), rank(b)) })
}

// coming is the capacity once the setting has acted.
func (g *generation) coming() int8 {
	if !g.setting.exists {
		return g.capacity
	}
	return min(max(g.capacity, g.setting.floor), g.setting.ceiling)
}

// lasting counts the machines that match and are sure to outlast a scale-in by Azure, which may take any that is not protected.
func (g *generation) lasting(match func(machine) bool) int {
	doomed := max(0, g.count(machine.inCapacity)-int(min(g.capacity, g.coming())))
	return g.count(match) - min(doomed, g.count(func(m machine) bool { return match(m) && m.mark != protect }))
}

// short reports whether it lacks machines for its capacity.
func (g *generation) short() bool {
	return g.exists && !g.deleting && g.size < max(g.capacity, g.coming())
}

// inputs are what the user has set.
type inputs struct {
	// target is the roll's stored one where a scaler owns the size.
	target, surge int8
	paused        bool
	// split is whether a roll has started and the desired capacity has yet to reach the target. Only a scaler's pool needs it.
	split bool
	// With storedTarget, rolling and target come from the core. stored says that it has a rollout, and
	// asked is the truth: the pool's size when the roll began, plus all that the scaler has added since.
	stored, inRoll bool
	asked          int8
	limits
}

// world has the desired generation first.
type world struct {
	inputs
	sets [3]generation
}

func (w *world) desired() *generation { return &w.sets[0] }
func (w *world) hasOld() bool         { return w.sets[1].exists || w.sets[2].exists }
func (w *world) old() int             { return int(w.sets[1].size + w.sets[2].size) }
func (w *world) size() int            { return w.old() + int(w.sets[0].size) }

func (w *world) count(match func(machine) bool) int {
	return w.sets[0].count(match) + w.sets[1].count(match) + w.sets[2].count(match)
}

func (w *world) rolling() bool {
	return w.hasOld() || (w.split && !w.stored) || w.inRoll || w.desired().count(func(m machine) bool { return m.why() == fleet.Roll }) > 0
}

func (w *world) lasting(match func(machine) bool) int {
	return w.sets[0].lasting(match) + w.sets[1].lasting(match) + w.sets[2].lasting(match)
}

// isDark reports whether no machine works at all.
func (w *world) isDark() bool {
	return w.count(func(m machine) bool { return m.serves() || m.standsIn() }) == 0
}

func (w *world) finishDeletes() {
	for n := range w.sets {
		g := &w.sets[n]
		if g.deleting {
			*g = generation{}
		}
		for i := int(g.size) - 1; i >= 0; i-- {
			if !g.slots[i].live() {
				g.drop(i)
			}
		}
	}
}

func (w *world) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%+v", w.inputs)
	for n, g := range w.sets {
		if !g.exists {
			continue
		}
		fmt.Fprintf(&b, " %s(capacity %d", setNames[n], g.capacity)
		if g.setting.exists {
			fmt.Fprintf(&b, " in %d-%d", g.setting.floor, g.setting.ceiling)
		}
		if g.deleting {
			b.WriteString(" deleting")
		}
		b.WriteString(":")
		for _, m := range g.machines() {
			fmt.Fprintf(&b, " %s%s%s%s", []string{"dead", "off", "unproven", "disputed", "likely", "up"}[m.condition],
				[]string{"", "/marked:", "/deleting:"}[m.stage], m.why(), []string{"", "/remove", "/first", "/protected", "/aged"}[m.mark])
			if m.counted {
				b.WriteString("/counted")
			}
		}
		b.WriteString(")")
	}
	return b.String()
}

var setNames = [3]string{"new", "a", "b"}

// view is one way in which a reconcile can see a world.
type view struct {
	// early is set for the first list that shows a shortage, when nothing counts as short of capacity yet.
	early bool
	// refused is set once Azure has kept refusing the desired capacity.
	refused bool
	// hides is the generation whose last machine the list lacks, or -1.
	hides int
}

// observe gives the budget what the planner would. A machine's ID is its slot.
func (s *search) observe(w *world, v view) fleet.Pool {
	p := fleet.Pool{
		Target: int(w.target), Min: int(w.target), Max: int(w.target), Scaling: s.scaling,
		Rolling: w.rolling(), Surge: int(w.surge), MaxUnavailable: s.maxUnavailable, Paused: w.paused,
		NoNodeReady: s.has(outages) && w.count(func(m machine) bool { return m.live() && m.condition >= fleet.Likely }) == 0,
		Refused:     v.refused,
	}
	if s.has(scaler) {
		p.Min, p.Max = int(s.least), int(s.most)
	}
	s.observeLimits(w, &p)
	if s.has(repair) {
		p.RepairAfter = 300
	}
	for n := range w.sets {
		g := &w.sets[n]
		if !g.exists {
			continue
		}
		set := &s.scratch[n]
		*set = fleet.ScaleSet{
			Name: setNames[n], Capacity: int(g.capacity), Resizing: int(g.coming() - g.capacity), Deleting: g.deleting,
			ShortOfCapacity: g.short() && !v.early, Instances: set.Instances[:0],
		}
		for slot, m := range g.machines() {
			set.Instances = append(set.Instances, fleet.Instance{
				ID: strconv.Itoa(slot), Condition: m.condition, Starting: m.condition == fleet.Unproven, Stage: m.stage, Cause: m.why(), DeleteTried: m.marked() && m.stage > fleet.Marked,
				Requested: m.mark == remove, RemoveFirst: m.mark == removeFirst, Protected: m.mark == protect, Outdated: n > 0,
				Broken: m.condition < fleet.Likely,
			})
			if m.mark == aged {
				set.Instances[slot].Created = 1
			}
			if m.condition == fleet.Dead {
				set.Instances[slot].BrokenFor = p.RepairAfter
			}
		}
		if v.hides == n {
			set.Instances, set.Unlisted, set.ShortOfCapacity = set.Instances[:g.size-1], 1, false
		}
		if n == 0 {
			p.Desired = set
		} else {
			p.Old = append(p.Old, set)
		}
	}
	return withLimits(p)
}

// refuses reports whether Azure would refuse a create or an update with this capacity.
func (s *search) refuses(w *world, capacity int) bool {
	g := w.desired()
	if !s.has(refusals) {
		return !g.exists && capacity > 0 && w.size() >= s.quota
	}
	return capacity > int(g.capacity) && w.size()+capacity-g.count(machine.live) > s.quota
}

// azure tries all that Azure can do to one generation. The pool may count on
// deletes and scale-ins that finish and on the desired scale set, but on nothing getting better in an old one.
func (s *search) azure(w *world, n int) {
	g := &w.sets[n]
	try := func(what string, sure bool, change func(*generation)) {
		next := *w
		change(&next.sets[n])
		s.reach(&next, what, sure)
	}
	if g.deleting {
		try("a scale set is gone", true, func(g *generation) { *g = generation{} })
		if s.has(failedDeletes) {
			try("a scale set's delete fails", false, func(g *generation) {
				g.deleting, g.capacity = false, g.size
				for i := range g.machines() {
					g.slots[i] = undeleted(g.slots[i])
				}
			})
		}
		return
	}
	if g.coming() != g.capacity {
		try("a setting resizes", n == 0 || g.coming() < g.capacity, func(g *generation) { g.capacity = g.coming() })
	}
	if g.count(machine.inCapacity) < int(g.capacity) && w.size() < s.quota {
		try("a machine appears", n == 0, func(g *generation) { g.add(machine{condition: fleet.Unproven}) })
	}
	for i, m := range g.machines() {
		if i > 0 && m == g.slots[i-1] {
			continue
		}
		becomes := func(c fleet.Condition) func(*generation) { return func(g *generation) { g.slots[i].condition = c } }
		switch {
		case !m.live():
			try("a machine is gone", true, func(g *generation) {
				if g.drop(i); m.counted {
					g.capacity = max(0, g.capacity-1)
				}
			})
			if s.has(failedDeletes) && m.marked() {
				try("a delete fails", false, func(g *generation) {
					if g.slots[i] = undeleted(m); !m.counted {
						g.capacity++
					}
				})
			}
			continue
		case m.condition == fleet.Up:
			try("a machine stops working", false, becomes(fleet.Unproven))
			if s.has(doubts) {
				try("a power state is missing", false, becomes(fleet.Likely))
			}
		case m.condition == fleet.Dead && s.has(repair):
		default:
			// While nothing works, the readiness is in doubt and running machines must stay. If they
			// also fill the quota, only their recovery or the user can move the pool.
			try("a machine works", m.kept() && (n == 0 || (m.condition != fleet.Dead && w.isDark() && w.size() >= s.quota)), becomes(fleet.Up))
			if m.condition == fleet.Unproven && s.has(deaths) {
				try("a machine dies", false, becomes(fleet.Dead))
			}
		}
		if g.count(machine.inCapacity) > int(g.capacity) && m.mark != protect {
			try("Azure scales in", true, func(g *generation) { g.slots[i] = deleted(m, false) })
		}
		if s.has(evictions) {
			try("a machine is evicted", false, func(g *generation) { g.drop(i); g.capacity = max(0, g.capacity-1) })
		}
	}
}

func deleted(m machine, counted bool) machine {
	return machine{condition: fleet.Up, stage: fleet.Deleting, cause: m.cause, counted: counted}
}

func undeleted(m machine) machine {
	if !m.marked() {
		return machine{condition: fleet.Up}
	}
	return machine{condition: fleet.Up, stage: fleet.Marked, cause: m.cause}
}

// user tries all that the user and a scaler can do. The pool may count on the
// user only to take back what holds it: a pause, a protection, or a surge above the quota.
func (s *search) user(w *world) {
	try := func(what string, sure bool, change func(*world)) {
		next := *w
		change(&next)
		s.reach(&next, what, sure)
	}
	for n := 1; n < s.generations; n++ {
		try("another generation is desired", false, func(w *world) { w.sets[0], w.sets[n] = w.sets[n], w.sets[0] })
	}
	for target := s.least; target <= s.most; target++ {
		if target != w.target && (!s.has(scaler) || w.rolling() || w.batch) && !s.has(storedTarget) {
			try("the target changes", false, func(w *world) {
				if s.has(windows) && w.rolling() {
					w.fall = max(0, w.fall+w.target-target)
				}
				w.target = target
			})
		}
	}
	for n, surge := range s.surges {
		if surge != w.surge {
			try("the surge changes", n == len(s.surges)-1, func(w *world) { w.surge = surge })
		}
	}
	s.changeLimits(w, try)
	if s.has(pauses) {
		try("the pause changes", w.paused, func(w *world) { w.paused = !w.paused })
	}
	if g := w.desired(); s.has(scaler) && g.exists && !g.deleting {
		for _, capacity := range []int8{g.capacity - 1, g.capacity + 1} {
			if s.least <= capacity && capacity <= s.most && (!g.setting.exists || (g.setting.floor <= capacity && capacity <= g.setting.ceiling)) {
				try("the scaler resizes", false, func(w *world) {
					if w.stored && capacity > g.capacity {
						w.asked = min(w.asked+1, s.most)
					}
					w.desired().capacity = capacity
				})
			}
		}
	}
	for n := range s.generations {
		for i, m := range w.sets[n].machines() {
			if m.mark == protect {
				try("a protection is lifted", n == 0, func(w *world) { w.sets[n].slots[i].mark = noMark })
			}
			for _, mark := range s.marks {
				if m.mark == noMark && (mark != aged || n == 0) && (m.kept() || (mark == remove && m.replacedFirst())) {
					try("the user has a mark", false, func(w *world) { w.sets[n].slots[i].mark = mark })
				}
			}
		}
	}
}

// follow keeps the target of a scaler's pool. Outside a roll the capacity tells it.
func (s *search) follow(w *world) {
	if s.has(storedTarget) {
		s.followCore(w)
		return
	}
	g := w.desired()
	settled := int(g.capacity) - g.count(func(m machine) bool { return m.marked() && m.stage > fleet.Marked && m.inCapacity() })
	w.split = w.hasOld() || (w.split && (!g.exists || g.deleting || settled < int(w.target)))
	if !w.rolling() && !w.batch && g.exists {
		w.target = min(max(g.capacity-int8(g.count(machine.replacedFirst)), s.least), s.most)
	}
}

// followCore lets the core keep the target, as if a reconcile came after every move.
func (s *search) followCore(w *world) {
	var last *fleet.Rollout
	if w.stored {
		last = &fleet.Rollout{Target: int(w.target), Split: w.split, Highest: map[string]int{}}
		for n, g := range w.sets {
			if g.highest > 0 {
				last.Highest[setNames[n]] = int(g.highest - 1)
			}
		}
	}
	before, p := w.target, s.observe(w, view{hides: -1})
	next := p.SetTarget(fleet.Sizing{Replicas: int(s.least), Autoscaling: true, Min: int(s.least), Max: int(s.most)}, last, nil)
	w.target, w.inRoll, w.stored, w.split = int8(p.Target), p.Rolling, next != nil, next != nil && next.Split
	for n := range w.sets {
		w.sets[n].highest = 0
		if highest, has := ptr.Value(next).Highest[setNames[n]]; has {
			w.sets[n].highest = int8(highest + 1)
		}
	}
	switch {
	case next == nil:
		w.asked = 0
	case last == nil || !next.Split:
		w.asked = w.target
	default:
		s.require(before <= w.target && w.target <= w.asked, "a roll's target never falls by itself, and rises only by what a scaler adds")
	}
}
