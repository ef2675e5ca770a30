package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

const destroyReason = "the pool is being destroyed"

// Destroy plans the deletion of the pool's settings, the drain of all Nodes at once, and the deletion of its scale
// sets. It deletes only a scale set that a read by name shows to be the pool's, and has nothing left to do once every
// stored name has returned 404. drainTimeout is 0 if it is unset.
func Destroy(observation listsync.Observation, drainTimeout state.Period) Plan {
	s := newSnapshot(Desired{Inputs: func() string { return "" }}, observation)
	s.journal.Record("what the lists show", func(p *state.Pool) {
		synced := s.observation.Sync()
		s.listed, s.unlisted = synced.Observed, synced.Unlisted
		p.DestroyStartedAt = cmp.Or(p.DestroyStartedAt, s.listed.Now())
		s.recordNoNodeReady(p, true)
	})
	b := newBuilder(s)
	// The settings go first, so that no instance is added or removed during the drain.
	all := s.strayDeletes(destroyReason)
	for _, g := range s.listed.Generations {
		if s.known.HasSetting(g.Name) {
			all = append(all, s.settingDelete(g.Name, destroyReason))
		}
	}
	drain := s.drainAll(cmp.Or(drainTimeout, defaultDestroyDrainTimeout))
	all = append(all, drain.work...)
	for _, g := range s.listed.Generations {
		if g.Status != model.Deleting {
			all = append(all, destroyScaleSet(g, len(drain.work) > 0))
		}
	}
	b.forgetOtherWork(all, s.scaleSetDeletes())
	names := slices.Sorted(maps.Keys(s.known.ScaleSets))
	switch {
	case len(s.listed.Generations) > 0:
		return b.plan(proposal{work: all, warnings: drain.warnings}, notice(WaitDeletion, "the deletion of %s is pending", namesOf(s.listed.Generations)))
	case len(names) > 0:
		return b.plan(proposal{work: all}, recentCreateWait(names[0]))
	case len(all) > 0:
		return b.plan(proposal{work: all}, Notice{})
	}
	return Plan{} // Nothing is left, so nothing is worth a save.
}

// scaleSetDeletes names the delete of each scale set, which may yet fail while Azure lists it as in progress.
func (s *snapshot) scaleSetDeletes() (names []state.Operation) {
	for _, g := range s.listed.Generations {
		names = append(names, workName("delete", g.Name))
	}
	return names
}

// drainAll returns one Drain step for every instance that may run pods, also those that the lists omit.
// Once the destroy has lasted for timeout, or the cluster is lost, it returns a warning instead.
func (s *snapshot) drainAll(timeout state.Period) (p proposal) {
	step := Step{Kind: Drain, Reason: destroyReason}
	for _, g := range s.listed.Generations {
		ids := slices.Clone(s.unlisted[g.Name])
		for _, m := range Members(s.listed, g, s.known.ScaleSets[g.Name], model.Machine{}) {
			if m.Stage != fleet.Deleting && m.Condition.NeedsDrain() {
				ids = append(ids, m.ID)
			}
		}
		part := instanceStep(Drain, g, ids, "")
		step.InstanceIDs, step.ProviderIDs = append(step.InstanceIDs, ids...), append(step.ProviderIDs, part.ProviderIDs...)
	}
	switch {
	case len(step.InstanceIDs) == 0 || !s.listed.HasReadiness():
	case s.isClusterLost() || timeout.HasPassed(s.known.DestroyStartedAt, s.listed.Now()):
		p.warnings = []Notice{s.drainTimedOutWarning("the pool")}
	default:
		p.add(work{names: []state.Operation{"drain"}, kind: Drain, what: "drain the pool", steps: func(b *builder) { b.add(step) }})
	}
	return p
}

func destroyScaleSet(g *observe.Generation, followsDrain bool) work {
	w := work{names: []state.Operation{workName("delete", g.Name)}, kind: DeleteScaleSet, what: "delete " + g.Name}
	if followsDrain {
		w.after = []effect{{Drain, ""}}
	}
	w.steps = func(b *builder) {
		b.deleteSettingOf(g.Name, destroyReason)
		b.add(Step{Kind: DeleteScaleSet, Name: g.Name, Reason: destroyReason})
		b.after(of(g.Name, (*state.ScaleSet).DeleteAccepted))
	}
	return w
}

func recentCreateWait(scaleSet string) Notice {
	return notice(WaitList, "scale set %s is not found, and Azure can return 404 for up to 15 minutes after a create", scaleSet)
}
