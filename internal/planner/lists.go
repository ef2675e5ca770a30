package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file updates the state from the observation. Package listsync has recorded which resources exist.

// recordLists also fills in the fleet's scale sets.
func (s *snapshot) recordLists(p *state.Pool) {
	synced := s.observation.Sync()
	s.listed, s.verdict, s.unlisted = synced.Observed, synced.Verdict, synced.Unlisted
	s.recordModels(p)
	for _, g := range s.listed.Generations {
		p.Edit(g.Name, func(set *state.ScaleSet) { s.recordInstances(set, g) })
	}
	s.timeRepairs(p)
}

// expire drops the records that are no longer needed, which is not worth a save.
func (s *snapshot) expire() {
	s.journal.Tidy(func(p *state.Pool) {
		s.observation.Expire()
		for _, g := range s.listed.Generations {
			if state.MaxListLag.HasPassed(p.ScaleSets[g.Name].UpgradeSentAt, s.listed.Now()) {
				p.Edit(g.Name, func(set *state.ScaleSet) { set.UpgradeSentAt = 0 })
			}
		}
	})
}

// recordModels records what each scale set's status and profile say of its custom data.
func (s *snapshot) recordModels(p *state.Pool) {
	if p.HasLocation() {
		p.Payload.Observe(s.desired.PayloadDigest, s.listed.Now())
	}
	for _, g := range s.listed.Generations {
		p.Edit(g.Name, func(set *state.ScaleSet) {
			switch g.Status {
			case model.Failed:
				set.Data.OperationFailed()
			case model.Idle:
				// The next token replaces unknown data anyway, so a payload that expires needs no profile time.
				if set.Data.OperationSucceeded(); !p.Payload.Expires {
					set.Data.ProfileObserved(model.ProfileCreatedOf(g.Resource))
				}
			default:
			}
			if g == s.writable() && set.Data.Is(s.desired.CustomData.Digest()) {
				if set.Data.ConfigDigest = s.desired.Frame; set.Data.MaskedDigest == "" && p.Payload.Expires {
					set.Data.MaskedDigest = s.desired.MaskedDigest()
				}
			}
		})
	}
}

// recordInstances counts a scale set for the fleet, and updates the timers of its instances.
func (s *snapshot) recordInstances(set *state.ScaleSet, g *observe.Generation) {
	s.restoreMarks(set, g)
	counted := countScaleSet(s.listed, g, *set, s.desired.Machine)
	counted.Unlisted = len(set.Unlisted)
	for n, i := range g.Instances {
		m, drain := &counted.Instances[n], state.Drain{}
		if m.Stage != fleet.Staying {
			drain = set.Leaving[i.ID].Drain
		}
		m.DrainWeight = s.drainWeight(s.listed.NodeOf(g, i), drain)
		m.IsOutdatedSuccessor = m.Outdated && g == s.listed.Desired && len(s.listed.Old) > 0 && i.Created != 0 && !s.isOlderThanRoll(i)
	}
	for id := range set.Unlisted {
		if l := set.Leaving[id]; l.Cause != "" && l.Phase != state.Deleted {
			counted.UnlistedLeaving++
		}
	}
	counted.ShortOfCapacity = counted.Unlisted == 0 && listsync.IsShortageConfirmed(s.listed, *set)
	if s.counted[g.Name] = counted; g == s.listed.Desired {
		s.fleet.Desired = counted
	} else {
		s.fleet.Old = append(s.fleet.Old, counted)
	}
	if s.fleet.NoNodeReady {
		set.EditLeaving(slices.Collect(maps.Keys(set.Leaving)), func(l *state.Leaving) { l.Drain.IsRunning = false })
	}
	s.timeSoaks(set, g)
	s.recordNotJoined(set, g)
	recordFailure(set, s.listed, g)
	s.watchCanary(set, g)
}

// restoreMarks marks the instances that an earlier roll drained, if the state has no record of each.
// That is so after a lost or restored state, and for one that was migrated with [state.ScaleSet.AllLeaving].
func (s *snapshot) restoreMarks(set *state.ScaleSet, g *observe.Generation) {
	for _, i := range g.Instances {
		if l, exists := set.Leaving[i.ID]; (!exists || !i.HasUID(l.UID)) && (set.AllLeaving || s.isAbandonedDrain(g, i)) {
			set.Leaving[i.ID] = state.Leaving{UID: i.UID(), Cause: fleet.Roll, Phase: state.Marked}
		}
	}
	set.AllLeaving = set.AllLeaving && (len(set.Unlisted) > 0 || set.Members == nil)
}

// isAbandonedDrain reports whether an instance of the desired scale set has a cordoned Node, or an unschedulable
// one that is older than the roll. Nothing uncordons a Node, so the roll could never end. An operator's cordon is
// left alone outside a roll, in a paused one, and outside the maintenance windows.
func (s *snapshot) isAbandonedDrain(g *observe.Generation, i *observe.Instance) bool {
	if g != s.writable() || len(s.listed.Old) == 0 || s.onlyData || s.desired.Paused || s.isClosed() {
		return false
	}
	node := s.listed.NodeOf(g, i)
	return node.Ready && node.Unschedulable && (s.isOlderThanRoll(i) || node.Cordoned)
}

// isOlderThanRoll reports whether an instance existed when the roll toward the desired scale set began,
// as far as the state knows. With no creation time, that is certain only in the roll's first reconcile.
func (s *snapshot) isOlderThanRoll(i *observe.Instance) bool {
	now := s.listed.Now()
	start := max(cmp.Or(ptr.Value(s.known.Rollout).Started, now), s.known.DesiredSince)
	return cmp.Or(i.Created, now) <= start
}

// recordClaims stores which entries of the desired scale set and its setting are the pool's.
func recordClaims(p *state.Pool, desired Desired, g *observe.Generation) {
	if g.Setting != nil {
		p.EditSetting(g.Name, func(setting *state.Setting) {
			setting.Claims = setting.Claims.Reclaim(p.DroppedTags, g.Setting.Tags).ForTags(desired.Spec.Tags, g.Setting.Tags)
		})
	}
	p.Edit(g.Name, func(set *state.ScaleSet) {
		set.Claims = set.Claims.ForScaleSet(desired.Spec, g.Resource, set.Update.Etag)
		set.KubernetesVersion = ptr.Value(desired.Generation.KubernetesVersion)
	})
}

// unlistedWarnings names the Ready Nodes that the lists have omitted for longer than they usually lag.
func (s *snapshot) unlistedWarnings() (warnings []Notice) {
	for _, name := range slices.Sorted(maps.Keys(s.unlisted)) {
		stored, scaleSet := s.known.ScaleSets[name], s.listed.Unlisted(name)
		ids := slices.DeleteFunc(state.IDsOf(s.unlisted[name]).List(), func(id string) bool {
			since := cmp.Or(stored.Unlisted[id].Since, stored.MissingSince, s.listed.Now())
			return !s.listed.NodeOfID(scaleSet, id).Ready || !listsync.UnknownTimeout.HasPassed(since, s.listed.Now())
		})
		if len(ids) > 0 {
			warnings = append(warnings, notice(WarnInstancesUnlisted,
				"Azure's lists omit instance %s of %s, whose Nodes are Ready; each stays published for 15 minutes, "+
					"and until a read by name returns 404, so delete the Nodes of those that are gone",
				some(len(ids), func(i int) string { return ids[i] }), name))
		}
	}
	return warnings
}
