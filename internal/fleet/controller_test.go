package fleet_test

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

// This file carries a decision out as the planner does. The leaving instances are stored
// first. Each other step may come alone or never, which covers crashes, refused
// writes and blocked drains.

// reconcile checks one decision, tries each of its steps, and reports whether there was any.
func (s *search) reconcile(w *world, v view, sure bool) (d fleet.Decision, acts bool) {
	d = s.observe(w, v).Decide()
	stored := store(w, &d)
	s.checkDecision(w, &stored, &d, v)
	step := func(what string, change func(*world)) {
		next := stored
		if change(&next); next != *w {
			acts = true
			s.reach(&next, what, sure)
		}
	}
	step("the leaving instances are stored", func(*world) {})
	if !w.desired().deleting && !s.refuses(w, d.Capacity) {
		step("the capacity is written", func(w *world) {
			g, requested := w.desired(), d.Capacity
			if s.scaling.UsesSetting() {
				requested = d.Floor
			}
			if s.resize(g, &d); w.stored {
				g.highest = max(g.highest, int8(requested+1))
			}
		})
	}
	for _, r := range d.Removals {
		n := slices.Index(setNames[:], r.Set.Name)
		what := "leaving instances are deleted"
		for _, m := range r.Members {
			if stored.sets[n].slots[slot(m)].condition.NeedsDrain() {
				what = drainStep
			}
		}
		step(what, func(w *world) {
			g := &w.sets[n]
			if n == 0 && (d.InBatch || r.Cause != fleet.Roll) && r.Cause.ReplacedFirst() {
				if g.setting.exists {
					g.setting = setting{true, min(g.setting.floor, int8(max(min(d.Floor, d.Goal), d.Floor-len(r.Members)))), int8(d.Ceiling)}
				}
			} else if n > 0 || r.Cause.ReplacedFirst() {
				g.setting = setting{}
			}
			s.delete(g, r)
		})
	}
	return d, acts
}

// drainStep is the step that a blocked drain prevents.
const drainStep = "leaving instances are drained"

func slot(m fleet.Member) int { return int(m.ID[0] - '0') }

// store returns the world with the decision's leaving instances and target stored.
func store(w *world, d *fleet.Decision) world {
	stored := *w
	stored.target, stored.split = int8(d.Target), w.split || (w.stored && len(d.Leaving)+len(d.Removals) > 0)
	stored.batch, stored.fall = d.InBatch, int8(d.Fall)
	for _, leaving := range d.Leaving {
		m := &stored.sets[slices.Index(setNames[:], leaving.Set.Name)].slots[slot(leaving)]
		m.stage, m.cause = leaving.Stage, uint8(slices.Index(causes, leaving.Cause))
		if m.mark == remove {
			m.mark = noMark
		}
	}
	return stored
}

// resize creates the desired scale set, or writes its setting, or updates its capacity.
func (s *search) resize(g *generation, d *fleet.Decision) {
	switch {
	case !g.exists || !s.scaling.UsesSetting():
		g.exists, g.capacity = true, int8(d.Capacity)
	case s.has(slowSettings):
		g.setting = setting{true, int8(d.Floor), int8(d.Ceiling)}
	default:
		g.capacity = min(max(g.capacity, int8(d.Floor)), int8(d.Ceiling))
	}
}

func (s *search) delete(g *generation, r fleet.Removal) {
	if r.Whole {
		g.deleting, g.capacity = true, 0
		for i, m := range g.machines() {
			g.slots[i] = deleted(m, false)
		}
		return
	}
	for _, m := range r.Members {
		if g.slots[slot(m)] = deleted(g.slots[slot(m)], s.has(lateCapacity)); !s.has(lateCapacity) {
			g.capacity = max(0, g.capacity-1)
		}
	}
}
