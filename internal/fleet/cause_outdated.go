package fleet

// Outdated is an instance that a roll created before the inputs' image or size changed.
const Outdated Cause = "outdated"

type outdated struct{}

func (outdated) traits() traits { return traits{cause: Outdated, replacedFirst: true} }

// propose waits until the model is current, or the successors would be outdated too.
func (outdated) propose(p *Pool) []proposal {
	if len(p.Old) == 0 || p.isHeld() || p.desiredSets() == nil || p.Desired.Outdated {
		return nil
	}
	isCandidate := func(i *Instance) bool { return i.IsOutdatedSuccessor && i.isStaying() }
	return []proposal{{operation: removeSpare, candidates: leastFitFirst(members(p.desiredSets(), isCandidate))}}
}

func (outdated) reason(what string, _ Removal, _ Decision) string {
	return "replace " + what + ", created in this roll with an earlier image or size"
}

// removeSpare returns how many of the candidates go while enough other instances serve. Their successors start
// once they are gone, so that stays within the surge: with a target of 10 and 11 serving, one goes at a time.
func (b *budget) removeSpare(candidates []Member) (n int) {
	spare := b.counting(b.sets(), (*Instance).takesOver) - b.minAvailable()
	for _, m := range candidates {
		if m.takesOver() {
			spare--
		}
		if spare < 0 && m.Condition >= Disputed {
			break
		}
		n++
	}
	return n
}
