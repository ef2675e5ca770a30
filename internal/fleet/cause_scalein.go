package fleet

import (
	"fmt"
	"slices"
)

// ScaleIn is an instance above the target, where the plan scales in by itself.
const ScaleIn Cause = "scale-in"

type scaleIn struct{}

func (scaleIn) traits() traits {
	return traits{cause: ScaleIn, replacedFirst: true, obeysRemoveFirst: true}
}

func (scaleIn) propose(p *Pool) []proposal { return append(afterFall(p), aboveTarget(p)...) }

// afterFall lets a fall of the target in a roll take the instances with RemoveFirst, of any generation. A scaler has
// emptied those, and the roll would otherwise take others in their place. A held roll takes none, so old instances follow.
func afterFall(p *Pool) []proposal {
	if p.Fall == 0 {
		return nil
	}
	var candidates []Member
	if p.planScalesIn() {
		sets := p.sets()
		if p.ZoneBalance {
			sets = p.Old // aboveTarget chooses for the desired scale set.
		}
		candidates = members(sets, func(i *Instance) bool { return i.RemoveFirst && i.isStaying() })
		slices.SortFunc(candidates, oldestFirst)
	}
	if p.isHeld() {
		down, serving := p.oldInOrder()
		candidates = append(candidates, slices.DeleteFunc(slices.Concat(down, serving), func(m Member) bool { return m.RemoveFirst && p.planScalesIn() })...)
	}
	return []proposal{{operation: followFall, candidates: slices.DeleteFunc(candidates, func(m Member) bool { return m.Protected })}}
}

// scaleInTarget is the size down to which the plan scales in. Within the autoscaling bounds Azure Autoscale does that.
func (p *Pool) scaleInTarget() int {
	if p.InBatch {
		return p.Target
	}
	return p.Max
}

// aboveTarget takes those with RemoveFirst, then those that do not serve, then outdated ones.
func aboveTarget(p *Pool) []proposal {
	if !p.planScalesIn() || count(p.desiredSets(), (*Instance).isStaying) <= p.scaleInTarget() {
		return nil
	}
	rank := func(m Member) int {
		switch {
		case m.Protected:
			return rankLast + 1
		case m.removeFirstApplies:
			return rankFirst
		case m.Condition == Up && !m.Outdated && !m.RemoveFirst:
			return rankLast
		}
		return int(m.Condition)
	}
	surplus := proposal{operation: shrink}
	ordered := evenlyOverZones(members(p.desiredSets(), (*Instance).isStaying), nil, rank)
	if p.ZoneBalance {
		fullestZoneFirst(ordered)
	}
	for _, m := range ordered {
		if m.Protected {
			surplus.protected = append(surplus.protected, m)
		} else {
			surplus.candidates = append(surplus.candidates, m)
		}
	}
	return []proposal{surplus}
}

func (scaleIn) reason(what string, _ Removal, d Decision) string {
	return fmt.Sprintf("remove %s, to scale in to %d", what, d.Target)
}
