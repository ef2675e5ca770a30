package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// recordLeaving stores the marks before any drain, so that a retry never picks others and leaves these cordoned.
func (d decided) recordLeaving(b *builder) {
	b.Record("the instances that are marked for removal", func(p *state.Pool) {
		d.recordRollout(p)
		d.recordRepairs(p)
		if len(d.Leaving)+len(d.Removals) == 0 {
			return
		}
		for _, m := range d.Leaving {
			leaving, instance := p.ScaleSets[m.Set.Name].Leaving, d.listed.Find(m.Set.Name).Instance(m.ID)
			l := leaving[m.ID]
			if !d.wasLeaving(m) {
				l = state.Leaving{Phase: state.Marked}
			}
			l.UID, l.Cause = cmp.Or(instance.UID(), l.UID), m.Cause
			leaving[m.ID] = l
		}
	})
}

// newlyMarked returns the instances that this plan marks for removal.
func (d decided) newlyMarked() []fleet.Member {
	return slices.DeleteFunc(slices.Clone(d.Leaving), d.wasLeaving)
}

// wasLeaving reports whether an earlier plan marked a live instance. A tombstone is that of its predecessor.
func (d decided) wasLeaving(m fleet.Member) bool {
	l, exists := d.known.ScaleSets[m.Set.Name].Leaving[m.ID]
	return exists && l.IsLive()
}

// removals returns the work of the two phases that remove instances.
func (d decided) removals() (early, others proposal) {
	for _, granted := range d.Removals {
		r := removal{Removal: granted, decided: d, from: d.listed.Find(granted.Set.Name), name: d.removalWork(granted.Set.Name, granted.Cause, granted.Whole)}
		phase, w := &others, work{
			names:   []state.Operation{r.name},
			kind:    DeleteInstances,
			what:    "remove from " + r.from.Name,
			request: fmt.Sprint(r.Whole, idsOf(r.Members)),
			steps:   r.steps,
			repeats: r.mayRepeat(),
		}
		if r.from == d.listed.Desired && r.Cause.ReplacedFirst() {
			// The removal changes the setting, so one that this plan has written must get its time to act first.
			phase, w.notAfter = &early, []effect{{PutAutoscale, d.settingName(r.from.Name)}}
		}
		phase.add(w)
		if late := slices.DeleteFunc(slices.Clone(r.Members), func(m fleet.Member) bool { return !d.hasTimedOut(m) }); len(late) > 0 {
			phase.warnings = append(phase.warnings, d.drainTimedOutWarning(d.nodeNames(late)))
		}
		if a := d.known.Attempts.Of(r.name); r.failures() >= stallFailureCount {
			way := "see the error of the step, and look for a disruption budget or a pod that holds the drain, or for a lock or a failed delete in Azure"
			if a.Response != nil {
				way = explain(a, w.kind, "")
			} else if !w.repeats {
				way = "the drain is what is stuck, so see the error if there is one, look for a disruption budget or a pod that holds it, or set drain_timeout_seconds"
			}
			phase.warnOf(a, WarnRemovalUnfinished, "%d attempts to drain and delete %s have not finished; %s", a.Failures, r.subject(), way)
		}
	}
	return early, others
}

func (s *snapshot) drainTimedOutWarning(subject string) Notice {
	if s.isClusterLost() {
		return notice(WarnDrainTimedOut, "no Node has been Ready for five minutes, so %s goes with no drain", subject)
	}
	return notice(WarnDrainTimedOut, "the drain of %s has timed out, so the pods that are left go with the instance", subject)
}

// removalWork names a removal. After a revert it counts as new work, with no earlier failures. It
// then runs before the setting, which would start successors beside instances that can go at once.
func (s *snapshot) removalWork(scaleSet string, cause fleet.Cause, whole bool) state.Operation {
	if scaleSet == s.desired.Spec.Name {
		return workName("remove wanted", scaleSet, string(cause))
	}
	// To delete a scale set is the same request for every cause, so all causes share one backoff.
	if whole {
		cause = fleet.Roll
	}
	return workName("remove", scaleSet, string(cause))
}

// removalsUnderWay names the removals whose deletes Azure has accepted and may yet fail.
func (d decided) removalsUnderWay() (names []state.Operation) {
	for _, set := range d.After {
		for _, m := range set.Instances {
			if m.Stage != fleet.Deleting || m.Cause == "" {
				continue
			}
			if name := d.removalWork(set.Name, m.Cause, set.Deleting); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
