package fleet

import (
	"fmt"
	"slices"
)

// Roll is an instance of an old scale set, also one that is desired again since a revert.
const Roll Cause = "roll"

type roll struct{}

func (roll) traits() traits { return traits{cause: Roll, replacedFirst: true} }

// propose takes the old instances that do not serve, then those with RemoveFirst, then the rest.
func (roll) propose(p *Pool) []proposal {
	switch {
	case p.Paused || len(p.Old) == 0:
		return nil
	case p.Closed:
		return []proposal{{operation: deleteEmpty}}
	}
	down, serving := p.oldInOrder()
	return []proposal{{operation: replace, candidates: slices.Concat(down, serving)}, {operation: freeQuota, candidates: down}, {operation: deleteEmpty}}
}

// oldInOrder returns the old instances that do not serve and those that do, each in the order in which they go.
func (p *Pool) oldInOrder() (down, serving []Member) {
	return leastFitFirst(members(p.Old, (*Instance).isStayingAndDown)), evenlyOverZones(members(p.Old, (*Instance).Serves), members(p.desiredSets(), (*Instance).Serves), func(m Member) int {
		if m.RemoveFirst {
			return rankFirst
		}
		return rankLast
	})
}

func (roll) reason(what string, r Removal, d Decision) string {
	switch {
	case r.Set.Name == d.desiredName:
		return "remove " + what + ", marked for removal before the revert, since a drained Node is never uncordoned"
	case !slices.ContainsFunc(r.Members, func(m Member) bool { return m.Condition == Up }):
		return "remove " + what + ", to free the quota of what does not serve"
	}
	reason := fmt.Sprintf("remove %s: %s has %d of the target of %d serving", what, d.desiredName, d.Serving, d.Target)
	if d.maxUnavailable > 0 {
		reason += fmt.Sprintf(", and the pool may be %d short", d.maxUnavailable)
	}
	return reason
}

// hasRollLeft reports whether an old scale set is listed, or the desired one still has a roll's instances, as after a revert.
func (p *Pool) hasRollLeft() bool {
	return len(p.Old) > 0 || count(p.sets(), func(i *Instance) bool { return i.Cause == Roll }) > 0
}
