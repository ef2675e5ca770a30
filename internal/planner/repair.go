package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

const (
	// uselessRepairs is how many successors must be repaired too before repair slows down.
	uselessRepairs = 3
	// slowestRepair bounds that slowing down, unless repair_after_minutes is more.
	slowestRepair = int64(6 * state.Hour)
)

// brokenInstance is a staying instance that is broken, and the Unix time from which it has been.
type brokenInstance struct {
	*fleet.Instance
	since int64
	// isUnallocated is set if Azure had no hardware for it, which says nothing of the model.
	isUnallocated bool
}

// timeRepairs tells the fleet for how long each instance has been broken. That time stands still
// while the repair limit holds, since Nodes come back from an outage one by one and the last are not at fault.
func (s *snapshot) timeRepairs(p *state.Pool) {
	now := s.listed.Now()
	var broken []brokenInstance
	for _, g := range s.listed.Generations {
		p.Edit(g.Name, func(set *state.ScaleSet) { broken = append(broken, s.recordBroken(set, g)...) })
	}
	if s.fleet.FailedRepairAfter == 0 {
		p.Outages, p.Repairs = state.Outages{}, state.Repairs{}
		return
	}
	slices.SortFunc(broken, func(a, b brokenInstance) int { return int(a.since - b.since) })
	switch {
	case s.fleet.RepairAfter == 0:
		p.Outages = state.Outages{}
	case s.fleet.AtRepairLimit():
		p.Outages.Start(s.outageStart(broken))
	case len(broken) > 0:
		p.Outages.End(now, broken[0].since)
	default:
		p.Outages.End(now, now)
	}
	s.endRepairs(p)
	for _, i := range broken {
		i.BrokenFor = now - i.since
		if i.Condition != fleet.Dead && !p.Outages.Ongoing {
			i.BrokenFor -= p.Outages.After(i.since)
		}
		if isSuccessor(i.Instance, p.Repairs) && !i.isUnallocated {
			i.BrokenFor -= s.successorsTime(p.Repairs) - s.fleet.FailedRepairAfter
		}
	}
}

// outageStart returns since when the repair limit has held, which may be long before this reconcile.
func (s *snapshot) outageStart(broken []brokenInstance) int64 {
	now, lastChange := s.listed.Now(), int64(0)
	if limit := s.fleet.RepairLimit(); len(broken) > limit {
		return min(now, broken[limit].since)
	}
	for _, g := range s.listed.Generations {
		for _, i := range g.Instances {
			lastChange = max(lastChange, s.listed.NodeOf(g, i).Since)
		}
	}
	return min(now, cmp.Or(lastChange, now))
}

// recordBroken returns a generation's broken instances. The time runs from a Node's last change, or else from
// the first reconcile that found the instance broken.
func (s *snapshot) recordBroken(set *state.ScaleSet, g *observe.Generation) (broken []brokenInstance) {
	records := set.RecordsOfUnlisted(set.Broken)
	for n, i := range g.Instances {
		if m := &s.counted[g.Name].Instances[n]; s.fleet.RepairTime(m) != 0 {
			broken = append(broken, brokenInstance{m, s.firstSeen(g, i, set.Broken, records), s.isUnallocated(g, i)})
		}
	}
	set.Broken = records
	return broken
}

// isUnallocated reports whether an instance failed before it ever ran, for want of capacity in Azure.
func (s *snapshot) isUnallocated(g *observe.Generation, i *observe.Instance) bool {
	hasOtherCode := i.FailureCode != "" && !strings.Contains(strings.ToLower(i.FailureCode), "allocation")
	node := s.listed.NodeOf(g, i)
	return i.Provisioning("failed") && i.Status.Power == "" && !node.Ready && !node.NotReady && !hasOtherCode
}

func isSuccessor(i *fleet.Instance, r state.Repairs) bool {
	return r.First != 0 && i.Created >= r.First
}

// successorsTime is for how many seconds a successor may be broken. It doubles with each repair that did not help.
func (s *snapshot) successorsTime(r state.Repairs) int64 {
	after := s.fleet.FailedRepairAfter
	return max(after, min(after<<min(max(r.Successors-uselessRepairs+1, 0), 16), slowestRepair))
}

// endRepairs forgets the repairs once a successor has been Ready for the repair time, or successors get another model.
func (s *snapshot) endRepairs(p *state.Pool) {
	if p.Repairs.First == 0 {
		return
	}
	ended := !s.onlyData && p.Repairs.Model != s.repairModel()
	for _, g := range s.listed.Generations {
		for n, i := range g.Instances {
			ended = ended || (i.Created >= p.Repairs.Last && (s.counted[g.Name].Instances[n].Serves() || s.listed.NodeOf(g, i).Ready) &&
				state.Period(s.fleet.FailedRepairAfter).HasPassed(max(i.Created, s.listed.NodeOf(g, i).Since), s.listed.Now()))
		}
	}
	if ended {
		p.Repairs = state.Repairs{}
	}
}

func (s *snapshot) repairModel() string {
	return state.Digest(s.desired.Spec.Name + s.desired.Spec.Digest())
}

// recordRepairs notes the repairs that this plan starts.
func (d decided) recordRepairs(p *state.Pool) {
	before, now := p.Repairs, d.listed.Now()
	for _, m := range d.newlyMarked() {
		if g := d.listed.Find(m.Set.Name); m.Cause != fleet.Repair || d.isUnallocated(g, g.Instance(m.ID)) {
			continue
		}
		if p.Repairs.Last = now; before.First == 0 {
			p.Repairs.First, p.Repairs.Model = now, d.repairModel()
		} else if isSuccessor(m.Instance, before) {
			p.Repairs.Successors++
		}
	}
}

func (s *snapshot) repairWarnings() (warnings []Notice) {
	if r := s.known.Repairs; r.Successors >= uselessRepairs {
		warnings = append(warnings, notice(WarnRepairNotHelping, "%d replacements in a row were broken too, so the next gets %d minutes; "+
			"see a new instance's boot diagnostics, and check the image, the network and the bootstrap data", r.Successors, s.successorsTime(r)/60))
	}
	_, held := s.fleet.Repairs()
	if s.verdict.IsOutOfSync() || len(held) == 0 {
		return warnings
	}
	why := "more than a fifth of the instances are broken"
	if s.fleet.NoNodeReady {
		why = "no Node is Ready"
	}
	return append(warnings, notice(WarnRepairHeld, "repair leaves %s alone, because %s and so the fault is probably not theirs; "+
		"check the workload cluster, the network and the image, or remove them by request", s.nodeNames(held), why))
}
