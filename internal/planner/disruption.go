package planner

import (
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/internal/window"
)

// This file turns the limits that depend on the time into facts for the budget.

// isClosed reports whether the time is outside every maintenance window.
func (s *snapshot) isClosed() bool {
	now := s.listed.Now()
	return len(s.desired.Windows) > 0 && window.NextOpen(s.desired.Windows, now) != now
}

// firstSeen returns since when an instance's Node has been as it is, and adds to records what the Node does not tell.
func (s *snapshot) firstSeen(g *observe.Generation, i *observe.Instance, before, records state.Records[state.FirstSeen]) int64 {
	since := s.listed.NodeOf(g, i).Since
	if since == 0 {
		records[i.ID] = s.seenAgain(i, before)
		since = records[i.ID].Since
	}
	// An instance that reuses an ID must not inherit the time of the one before it.
	return max(since, i.Created)
}

// seenAgain returns an instance's record from before, or a new one that starts now.
func (s *snapshot) seenAgain(i *observe.Instance, before state.Records[state.FirstSeen]) state.FirstSeen {
	record := state.FirstSeen{Since: s.listed.Now()}
	if known, has := before[i.ID]; has && i.HasUID(known.UID) && known.Since >= i.Created {
		record.Since = min(record.Since, known.Since)
	}
	if i.Created == 0 {
		record.UID = i.UID()
	}
	return record
}

// timeSoaks tells the fleet which of the desired scale set's instances have yet to be Ready for the minimum time.
// It records the times of an old scale set's instances too, so that a revert does not start their wait again.
func (s *snapshot) timeSoaks(set *state.ScaleSet, g *observe.Generation) {
	before, now := set.Ready, s.listed.Now()
	if set.Ready = nil; s.limits.minReady == 0 {
		return
	}
	set.Ready = state.Records[state.FirstSeen]{}
	isDesired, canTime := g == s.listed.Desired, s.listed.HasReadiness()
	var soaked []string
	for n, i := range g.Instances {
		m := &s.counted[g.Name].Instances[n]
		if m.Soaking = isDesired && !canTime; !canTime || !s.listed.NodeOf(g, i).Ready {
			continue
		}
		end := s.firstSeen(g, i, before, set.Ready) + int64(s.limits.minReady)
		if m.Soaking = isDesired && now < end; m.Soaking && m.Serves() {
			s.soakEnds = max(s.soakEnds, end)
		} else if _, has := set.Ready[i.ID]; has && now >= end {
			soaked = append(soaked, i.ID)
		}
	}
	if isDesired && s.limits.waivesMinReady {
		waiveMinReady(s.counted[g.Name].Instances)
	}
	// Those that have soaked share the latest of their times, which keeps a large pool's state small.
	var latest int64
	for _, id := range soaked {
		latest = max(latest, set.Ready[id].Since)
	}
	for _, id := range soaked {
		set.Ready[id] = state.FirstSeen{Since: latest, UID: set.Ready[id].UID}
	}
}

// waiveMinReady ends every wait once half of the serving instances have passed it and are up to date.
func waiveMinReady(instances []fleet.Instance) {
	servingCount, passedCount := 0, 0
	for _, i := range instances {
		if i.Serves() {
			servingCount++
		}
		if i.Serves() && !i.Soaking && !i.Outdated {
			passedCount++
		}
	}
	for n := range instances {
		instances[n].Soaking = instances[n].Soaking && (passedCount == 0 || 2*passedCount < servingCount)
	}
}

// hasTimedOut reports whether a leaving instance goes although its drain has not finished.
func (s *snapshot) hasTimedOut(m fleet.Member) bool {
	l := s.known.ScaleSets[m.Set.Name].Leaving[m.ID]
	return m.Condition.NeedsDrain() && l.Phase != state.Drained &&
		(s.isClusterLost() || l.Drain.HasTimedOut(s.desired.DrainTimeout, s.listed.Now()))
}

func utc(unix int64) string { return time.Unix(unix, 0).UTC().Format(time.RFC3339) }

func (d decided) soakWait() Notice {
	until := "cannot be timed; see the warning " + WarnLimitNeedsTime
	if d.soakEnds != 0 {
		until = "ends by " + utc(d.soakEnds)
	}
	return notice(WaitInstances, "%s must stay Ready for min_ready_seconds before old instances go, which %s", d.nodeNames(d.Wait.Members), until)
}

func (d decided) windowWait() Notice {
	opens := "opens at " + utc(window.NextOpen(d.desired.Windows, d.listed.Now()))
	return notice(WaitWindow, "the roll from %s waits for the next maintenance window, which %s; to go on now, change maintenance_windows", namesOf(d.listed.Old), opens)
}

// limitWarnings tells of a minimum ready time that cannot be applied.
func (s *snapshot) limitWarnings() []Notice {
	if s.limits.minReady == 0 || s.listed.HasReadiness() || s.listed.Now() == 0 {
		return nil
	}
	return []Notice{notice(WarnLimitNeedsTime, "min_ready_seconds needs Nodes, and blocks every replacement "+
		"because the caller gave none; unset it, or give the Nodes")}
}

// heldWarnings names the instances that are due to be replaced, and why no batch starts.
func (d decided) heldWarnings() (warnings []Notice) {
	for _, held := range d.Held {
		warnings = append(warnings, notice(WarnReplacementHeld, "%s should be replaced for %s, and cannot be because %s", d.nodeNames(held.Members), held.Cause, held.Why))
	}
	if g := d.writable(); g != nil && d.desired.Causes.MaxAge != 0 && slices.ContainsFunc(g.Instances, func(i *observe.Instance) bool { return i.Created == 0 }) {
		warnings = append(warnings, notice(WarnReplacementHeld, "Azure lists instances of %s with no time of creation, so max_node_age_hours cannot replace them; "+
			"list them in full, or change roll_token", g.Name))
	}
	return warnings
}
