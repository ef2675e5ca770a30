package fleet

// QuotaSurge is the surge that the quota has allowed in this roll. The zero value is no limit.
type QuotaSurge struct {
	Instances int `json:"instances"`
	// Since is the Unix time at which Instances was set.
	Since int64 `json:"since"`
	// RejectionCount is how many of the latest rejections in a row have lowered Instances.
	RejectionCount int `json:"rejection_count,omitempty"`
}

// quotaSurgeTTL is for how many seconds a lowered surge applies. The quota may have been raised by then.
const quotaSurgeTTL = 30 * 60

// FitSurge returns the surge that fits the quota. rejectionCount is how many creates or resizes of the desired scale
// set in a row have failed, if Azure rejected the latest for quota, and otherwise 0.
//
// With a target of 10 and a quota of 14, rejections halve the surge from 10 to 5 and 2.
// If Azure instead accepts a capacity of 10 and supplies 4, the surge becomes 14 - 10 = 4.
func (p *Pool) FitSurge(last QuotaSurge, rejectionCount int) QuotaSurge {
	next := last
	if age := p.Now - last.Since; max(age, -age) >= quotaSurgeTTL {
		next.Instances = 0
	}
	surge := next.Instances
	if surge == 0 {
		surge = p.Target
	}
	isDeleting := count(p.sets(), (*Instance).isDeleting) > 0
	switch {
	case len(p.Old) == 0:
		return QuotaSurge{}
	case rejectionCount > 0 && rejectionCount != last.RejectionCount:
		next = QuotaSurge{Instances: max(1, surge/2), Since: p.Now}
	case p.Desired != nil && p.Desired.ShortOfCapacity && !isDeleting && max(1, listed(p.sets())-p.Target) < surge:
		next = QuotaSurge{Instances: max(1, listed(p.sets())-p.Target), Since: p.Now}
	}
	if next.Instances == 0 {
		return QuotaSurge{}
	}
	next.RejectionCount = rejectionCount
	return next
}
