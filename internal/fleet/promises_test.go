package fleet_test

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

// This file holds each decision of the search against the truth. w is the world
// as it was, and stored is that world with the decision's leaving instances marked.

func (s *search) checkDecision(w, stored *world, d *fleet.Decision, v view) {
	s.checkTarget(w, d)
	s.checkLimits(w, stored, d)
	if d.InBatch || w.inBatch() || (w.closed && w.rolling()) {
		s.checkLimitedCapacity(stored, d)
	} else {
		s.checkCapacity(stored, d, v)
	}

	// What serves is judged once the capacity is written too, since a lower one may cost any machine.
	after := *stored
	if g := after.desired(); g.exists && !g.deleting && s.scaling.UsesSetting() && d.Ceiling < int(g.capacity) {
		s.resize(g, d)
	}
	need := d.Target
	if w.rolling() || d.InBatch {
		need -= s.maxUnavailable
	}
	s.checkMarks(w, &after, need, v)
	s.checkRemovals(&after, d, need)
}

func (s *search) checkTarget(w *world, d *fleet.Decision) {
	least := int(w.target)
	if s.has(scaler) {
		least = max(int(s.least), least-w.count(func(m machine) bool { return m.mark == remove }))
	}
	s.require(least <= d.Target && d.Target <= int(w.target), "the target falls only by what is requested of a scaler's pool")
}

func (s *search) checkCapacity(w *world, d *fleet.Decision, v view) {
	g := w.desired()
	kept, leaving := g.count(machine.kept), g.count(machine.marked)
	s.require(0 <= d.Goal && d.Goal <= d.Floor && d.Floor <= d.Ceiling && d.Goal <= d.Target, "goal, floor and ceiling are in order")
	if g.deleting {
		return
	}
	if s.here.rolling() {
		has := kept
		if v.hides == 0 && kept > int(g.capacity) {
			has-- // A machine that is neither in the list nor in the capacity looks evicted.
		}
		s.require(d.Goal >= min(d.Target, has), "the goal is not below what the desired scale set has")
		room := d.Target
		if w.surge != noLimit {
			room = min(room, max(d.Target+int(w.surge)-w.old(), min(1, int(w.surge))))
		}
		ordered := 0
		for n, old := range w.sets[1:] {
			if (v.early || v.hides == n+1) && !old.deleting {
				ordered += max(0, int(old.capacity-old.size))
			}
		}
		s.require(d.Goal >= room-ordered, "the goal uses the surge that no old scale set has ordered")
		given := int(max(g.capacity, g.coming())) - g.count(func(m machine) bool { return m.inCapacity() && !m.kept() })
		if v.hides == 0 {
			given = max(given, int(g.capacity))
		}
		s.require(d.Goal <= max(room, kept, given), "the goal stays within the surge, or within what was given before")
	}
	s.require(d.Floor <= d.Goal+g.count(machine.replacedFirst), "the floor adds only the leaving instances that wait for successors")
	s.require(d.Peak(d.Floor) >= max(w.size(), w.old()+d.Floor), "the peak covers what there is and what is ordered")
	if !g.exists {
		s.require(d.Capacity == d.Goal, "a create has the goal")
		return
	}

	switch s.scaling {
	case fleet.BySetting:
		most := d.Goal
		if s.has(scaler) {
			most = int(s.most)
		}
		s.require(d.Capacity == int(g.capacity), "no update fights the setting")
		s.require(most <= d.Ceiling && (d.Ceiling <= most+leaving || (v.hides == 0 && d.Ceiling <= int(g.capacity))), "the ceiling is the pool's, plus leaving instances at most")
		if lost := min(int(g.capacity), g.count(machine.inCapacity)) - d.Ceiling; lost > 0 {
			s.require(kept-lost >= max(most, d.Target), "a setting scales in only what the pool has too many")
		}
	case fleet.BySettingWithDrains:
		s.require(d.Capacity == int(g.capacity), "no update fights the setting")
		s.require(d.Ceiling >= min(int(g.capacity), g.count(machine.inCapacity)), "the setting never scales in a live machine")
	case fleet.ByOutsideScaler:
		s.require(d.Capacity == int(g.capacity) || (s.here.rolling() && d.Capacity > int(g.capacity)), "an outside scaler's capacity only rises, and only in a roll")
	case fleet.Directly:
		s.require(d.Capacity >= min(int(g.capacity), g.count(machine.inCapacity)), "no capacity is lowered over live machines")
	}
	s.require(d.Capacity <= max(int(g.capacity), d.Floor), "an update raises the capacity to the floor at most")
}

func (s *search) checkMarks(w, after *world, need int, v view) {
	counted := after.count(machine.serves) + after.count(machine.standsIn)
	lastingNew := after.desired().lasting(machine.serves)
	keptOld := after.count(machine.kept) - after.desired().count(machine.kept)
	unsupplied := !v.early && (w.desired().short() || v.refused)
	for n := range w.sets {
		for i, was := range w.sets[n].machines() {
			m := after.sets[n].slots[i]
			s.require(m.stage >= was.stage, "a leaving instance stays one")
			if v.hides != n && was.mark == remove && was.live() {
				s.require(m.why() == fleet.Request, "a request is granted at once")
			}
			if m.cause == was.cause {
				continue
			}
			s.require(was.kept() || m.why() == fleet.Request, "only a request changes a leaving instance's cause")
			switch m.why() {
			case fleet.Request:
				s.require(was.mark == remove, "only the user makes requests")
			case fleet.Repair:
				s.require(s.has(repair) && m.condition == fleet.Dead, "only what has been broken for long is repaired")
			case fleet.Age:
				s.require(n == 0 && w.isDue(was), "only aged machines are replaced for their age")
			case fleet.ScaleIn:
				if n > 0 {
					s.require(w.held() && w.fall > 0 && after.count(machine.kept) >= int(after.target), "old machines are scaled in only in a held roll, for a lower target")
					break
				}
				s.require((s.scaling == fleet.Directly || s.scaling == fleet.BySettingWithDrains || w.inBatch()) && m.mark != protect, "a scale-in takes only unprotected machines, if the plan scales in, or in a batch")
				s.require(after.desired().count(machine.kept) >= int(after.target), "a scale-in stops at the target")
			default:
				s.require(n > 0 && !w.paused, "a roll takes only old machines, and none in a pause")
				// Dead machines hold quota, so they also go when the new generation lacks that.
				isPastHope := m.condition == fleet.Dead && (unsupplied || w.lasting(machine.serves) == 0 || after.lasting(machine.serves) == 0)
				s.require(isPastHope || keptOld+lastingNew+after.count(machine.standsIn) >= need, "old machines stay for as many as the pool lacks")
				s.require(m.condition == fleet.Dead || counted > 0 || need <= 0 || s.maxUnavailable > 0, "while nothing counts only dead machines go")
			}
			if was.serves() && !m.askedFor() {
				s.require(after.lasting(machine.serves) >= need, "new before old")
			}
		}
	}
}

func (s *search) checkRemovals(after *world, d *fleet.Decision, need int) {
	left, lostWork := *after, false
	for _, r := range d.Removals {
		n := slices.Index(setNames[:], r.Set.Name)
		g := &left.sets[n]
		for _, member := range r.Members {
			m := g.slots[slot(member)]
			s.require(m.live() && m.why() == r.Cause, "a removal takes only live leaving instances of its cause, each once")
			lostWork = lostWork || m.standsIn()
			g.slots[slot(member)], g.capacity = deleted(m, false), max(0, g.capacity-1)
		}
		if r.Whole {
			s.require(n > 0 && !g.deleting && after.sets[n].count(machine.live) == len(r.Members), "a whole delete takes nothing but its leaving instances")
			s.require(!after.paused || len(r.Members) > 0, "a pause keeps an empty old scale set")
		}
	}
	if lostWork {
		// An old machine that lacks only a part of the proof is taken to work.
		works := func(m machine) bool { return m.serves() || m.standsIn() }
		likely := func(m machine) bool { return works(m) || (m.kept() && m.condition == fleet.Likely) }
		s.require(left.desired().lasting(works)+left.sets[1].lasting(likely)+left.sets[2].lasting(likely) >= need, "leaving instances that work stay while the pool needs them")
	}
}

// checkWait runs on the decision that a world comes to when nothing changes.
func (s *search) checkWait(w *world, d *fleet.Decision, acts bool) {
	g := w.desired()
	switch {
	case s.isSettled(w):
		s.require(!acts && d.Wait.Reason == fleet.Nothing, "settled means silent")
	case d.Wait.Reason == fleet.Nothing && !acts:
		// Outside a roll, a machine that has booted and does not serve is a matter of health.
		// So is a surge that stands while its batch is held.
		s.require((s.isInShape(w) || w.batch && w.held()) && g.count(func(m machine) bool { return m.condition == fleet.Unproven }) == 0, "a pool that cannot move says why")
	}
	s.require((d.Wait.Reason == fleet.RollPaused) == (w.paused && w.hasOld() && g.exists && !g.deleting), "a pause is named, and only when it holds a roll")
}

// isInShape reports whether the desired scale set alone holds the pool, at its size.
func (s *search) isInShape(w *world) bool {
	g := w.desired()
	if w.rolling() || w.batch || !g.exists || g.deleting || g.size != g.capacity || g.count(machine.kept) != int(g.size) {
		return false
	}
	least, most := w.target, w.target
	if s.has(scaler) {
		least, most = s.least, s.most
	}
	return s.scaling == fleet.ByOutsideScaler || (least <= g.size && g.size <= most && (s.scaling == fleet.Directly || !s.has(slowSettings) || g.setting == setting{true, least, most}))
}

func (s *search) isSettled(w *world) bool {
	return s.isInShape(w) && w.count(func(m machine) bool { return m.serves() && m.mark != remove && (!w.isDue(m) || w.held()) }) == w.size()
}

// hasScaled reports whether the desired scale set serves the target, whatever else is left to do.
func hasScaled(w *world) bool { return w.desired().count(machine.serves) >= int(w.target) }
