package fleet

// Request is the caller's request to remove an instance.
const Request Cause = "request"

type requests struct{}

func (requests) traits() traits { return traits{cause: Request} }

// propose also takes instances that leave for another cause, which then wait no longer.
func (requests) propose(p *Pool) []proposal {
	return []proposal{{operation: removeNow, candidates: members(p.sets(), func(i *Instance) bool { return i.Requested && i.isLive() })}}
}

func (requests) reason(what string, _ Removal, _ Decision) string {
	return "remove " + what + ", as the caller asks"
}
