package fleet

// Repair is an instance that has been broken for too long.
const Repair Cause = "repair"

type repairs struct{}

func (repairs) traits() traits { return traits{cause: Repair} }

func (repairs) propose(p *Pool) []proposal {
	allowed, _ := p.Repairs()
	return []proposal{{operation: removeNow, candidates: allowed}}
}

func (repairs) reason(what string, _ Removal, _ Decision) string {
	return "remove " + what + ", failed or broken for longer than the repair time"
}

// Repairs returns the instances that have been broken for long enough: those to
// replace, and those that the repair limit holds. It never holds a dead one.
func (p *Pool) Repairs() (allowed, held []Member) {
	atLimit := p.AtRepairLimit()
	isDue := func(i *Instance) bool { return p.RepairTime(i) != 0 && i.BrokenFor >= p.RepairTime(i) }
	for _, m := range members(p.sets(), isDue) {
		if atLimit && m.Condition != Dead {
			held = append(held, m)
		} else {
			allowed = append(allowed, m)
		}
	}
	return allowed, held
}

// RepairTime returns for how many seconds an instance may stay broken, or 0 if repair does not apply to it.
func (s Settings) RepairTime(i *Instance) int64 {
	switch {
	case !i.Broken || !i.isStaying():
		return 0
	case i.Condition == Dead:
		return s.FailedRepairAfter
	}
	return s.RepairAfter
}

// AtRepairLimit reports whether no Node is Ready, or more than a fifth of the pool is broken. The
// fault is then probably not the instances', and replacing them would only destroy machines that work.
func (p *Pool) AtRepairLimit() bool {
	return p.NoNodeReady || count(p.sets(), func(i *Instance) bool { return i.Broken && i.isLive() }) > p.RepairLimit()
}

// RepairLimit is how many instances may be broken: a fifth, rounded up.
func (p *Pool) RepairLimit() int { return (p.Counts().Instances + 4) / 5 }
