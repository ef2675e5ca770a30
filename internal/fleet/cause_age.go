package fleet

import (
	"cmp"
	"slices"
)

// Age is an instance that is older than the maximum age.
const Age Cause = "age"

type age struct{}

func (age) traits() traits { return traits{cause: Age, replacedFirst: true} }

// propose takes the oldest first. Those that do not serve go before them, as they need no successor.
func (age) propose(p *Pool) []proposal {
	if p.MaxAge == 0 {
		return nil
	}
	isAged := func(i *Instance) bool { return i.isStaying() && i.Created != 0 && p.Now-i.Created >= p.MaxAge }
	aged := members(p.desiredSets(), isAged)
	slices.SortFunc(aged, func(a, b Member) int { return cmp.Or(falseFirst(a.Serves(), b.Serves()), oldestFirst(a, b)) })
	if p.ZoneBalance {
		aged = evenlyOverZones(aged, members(p.desiredSets(), func(i *Instance) bool { return i.isStaying() && !isAged(i) }), func(m Member) int { return int(m.Condition) })
	}
	return []proposal{{operation: replace, candidates: aged}}
}

func (age) reason(what string, _ Removal, _ Decision) string {
	return "replace " + what + ", older than max_node_age_hours"
}
