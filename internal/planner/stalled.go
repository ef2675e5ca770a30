package planner

import (
	"math/bits"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file is for a removal that does not finish.

// A healthy drain takes a few reconciles too. So a removal counts as stuck only
// after this many attempts, and once it is stalled.
const (
	stallFailureCount = 3
)

// isStalled reports whether a drain of the removal is stalled. With no drain, it goes by the first failed attempt.
func (r removal) isStalled() bool {
	attempt, now := r.known.Attempts.Of(r.name), r.listed.Now()
	drains := []state.Drain{}
	for _, m := range r.Members {
		if r.wasLeaving(m) && m.Condition.NeedsDrain() {
			drains = append(drains, r.known.ScaleSets[m.Set.Name].Leaving[m.ID].Drain)
		}
	}
	if len(drains) == 0 {
		drains = append(drains, state.Drain{StartedAt: attempt.Since})
	}
	return slices.ContainsFunc(drains, func(drain state.Drain) bool { return drain.IsStalled(now) })
}

// failures counts the attempts that have failed, and stays below stallFailureCount until its time is up.
func (r removal) failures() int {
	if n := r.known.Attempts.Of(r.name).Failures; n < stallFailureCount || r.isStalled() {
		return n
	}
	return stallFailureCount - 1
}

// split picks the instances that go first, so that one blocked Node does not hold the others.
// Halves are the last resort, for a delete that fails.
func (r removal) split() (first, rest []fleet.Member) {
	failures, leaving := r.failures(), r.known.ScaleSets[r.from.Name].Leaving
	if !slices.ContainsFunc(r.Members, func(m fleet.Member) bool { return m.DeleteTried }) {
		failures = min(failures, stallFailureCount-1)
	}
	if failures >= stallFailureCount && !slices.ContainsFunc(r.Members, func(m fleet.Member) bool { return r.hasTimedOut(m) && !m.DeleteTried }) {
		return nextPart(r.Members, failures-stallFailureCount)
	}
	for _, m := range r.Members {
		if r.hasTimedOut(m) || (failures > 0 && !m.Condition.NeedsDrain()) || leaving[m.ID].Phase == state.Drained {
			first = append(first, m)
		} else {
			rest = append(rest, m)
		}
	}
	if len(rest) == 0 {
		return nil, first
	}
	return first, rest
}

// nextPart tries each half, then each quarter and so on, until a part gets through.
func nextPart(members []fleet.Member, tried int) (first, rest []fleet.Member) {
	n := len(members)
	if n < 2 {
		return nil, members
	}
	// The parts are numbered as the nodes of a binary heap: 2 and 3 are the halves, and 4 to 7 the quarters.
	leaves := 1 << bits.Len(uint(n-1))
	part := 2 + tried%(2*leaves-2)
	parts := 1 << (bits.Len(uint(part)) - 1)
	from, to := (part-parts)*n/parts, (part-parts+1)*n/parts
	return members[from:to], slices.Concat(members[:from], members[to:])
}
