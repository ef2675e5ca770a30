package fleet_test

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

// This file adds the limits on disruption to the search: the drain limit, the maximum age and the maintenance windows.

// limits are the part of the inputs that only those searches change.
type limits struct {
	// closed is outside every window, and ageOff is a maximum age that the user has unset.
	closed, ageOff bool
	// batch and fall are what the planner stores.
	batch bool
	fall  int8
}

func (w *world) held() bool { return w.paused || w.closed }

func (w *world) inBatch() bool { return w.batch && !w.rolling() }

func (w *world) isDue(m machine) bool { return m.mark == aged && m.kept() && !w.ageOff }

func (m machine) isDrained() bool { return m.replacedFirst() && m.condition.NeedsDrain() }

func (s *search) observeLimits(w *world, p *fleet.Pool) {
	p.MaxDrains, p.Closed, p.InBatch, p.Fall, p.Now = s.maxDrains, w.closed, w.inBatch(), int(w.fall), 1000
	if !w.ageOff && slices.Contains(s.marks, aged) {
		p.MaxAge = 100
	}
}

// changeLimits tries what time and the user can do. The pool may count on a window to open.
func (s *search) changeLimits(w *world, try func(what string, sure bool, change func(*world))) {
	if s.has(windows) {
		try("a window opens or closes", w.closed, func(w *world) { w.closed = !w.closed })
	}
	if slices.Contains(s.marks, aged) {
		try("the maximum age is set or unset", false, func(w *world) { w.ageOff = !w.ageOff })
	}
}

func (s *search) checkLimits(w, stored *world, d *fleet.Decision) {
	// The drains of a reverted roll hold no slot.
	draining, reverted := 0, 0
	for _, r := range d.Removals {
		for _, m := range r.Members {
			if stored.sets[slices.Index(setNames[:], r.Set.Name)].slots[slot(m)].isDrained() {
				if draining++; r.Set.Name == setNames[0] && r.Cause == fleet.Roll {
					reverted++
				}
			}
		}
	}
	if s.maxDrains > 0 {
		s.require(draining-reverted <= s.maxDrains, "no more are drained at a time than the limit")
		waiting := stored.count(machine.isDrained) - draining
		s.require(stored.count(machine.isDrained) <= w.count(machine.isDrained) || waiting <= w.count(machine.standsIn), "an instance is marked only once it has a place")
	}
	for _, cause := range []fleet.Cause{fleet.Roll, fleet.Age} {
		has := func(m machine) bool { return m.why() == cause }
		s.require(!w.held() || stored.count(has) <= w.count(has), "nothing is marked for a roll or for age while they are held")
	}
	isOld := func(m machine) bool { return m.kept() }
	waits := w.closed && !w.paused && stored.sets[1].count(isOld)+stored.sets[2].count(isOld) > 0 && w.desired().exists && !w.desired().deleting
	s.require((d.Wait.Reason == fleet.WindowClosed) == waits, "a closed window is named, and only when it holds a roll")
	if !w.inBatch() && d.InBatch {
		s.require(!w.held() && !w.rolling() && w.lasting(machine.serves) >= int(w.target), "a batch starts only while the target serves, and not in a roll or while held")
	}
	if w.inBatch() && !d.InBatch && w.desired().exists {
		s.require(int(w.desired().capacity) == d.Target, "a batch ends at the size that the pool had")
	}
}

// checkLimitedCapacity takes the place of checkCapacity in a batch, and in a roll outside every window.
func (s *search) checkLimitedCapacity(w *world, d *fleet.Decision) {
	g := w.desired()
	s.require(0 <= d.Floor && d.Floor <= d.Ceiling, "floor and ceiling are in order")
	if !g.exists || g.deleting {
		return
	}
	given, asked, lowest := int(max(g.capacity, g.coming())), d.Capacity, d.Capacity
	if s.scaling.UsesSetting() {
		asked, lowest = d.Floor, d.Ceiling
	}
	if d.InBatch {
		s.require(lowest >= min(int(g.capacity), g.count(machine.inCapacity)), "in a batch Azure never scales in, since it would drain nothing")
		s.require(asked <= max(given, d.Target+int(max(w.surge, 1))), "a batch stays within the surge")
	}
	if w.held() {
		if s.scaling.KeepsBounds() {
			given = max(given, g.count(machine.kept))
		}
		keptOld := w.count(machine.kept) - g.count(machine.kept)
		needed := max(d.Target-keptOld, 0) + g.count(machine.replacedFirst)
		if s.has(scaler) && s.scaling.UsesSetting() {
			needed = max(needed, 1+g.count(machine.replacedFirst))
		}
		s.require(asked <= max(given+g.count(machine.replacedFirst), needed), "no surge starts while it is held")
	}
}
