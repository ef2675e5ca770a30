package state

import (
	"cmp"
	"slices"
	"strings"
)

// Operation names a piece of work, such as the write of the custom data. It is the same in every plan that has that work.
type Operation string

// CreateOperation names the create of a scale set.
func CreateOperation(scaleSet string) Operation { return Operation("create " + scaleSet) }

// Attempt is a piece of work that was started and is not known to have succeeded.
type Attempt struct {
	Operation Operation `json:"operation"`
	// Failures counts the attempts in a row, and is at least 1.
	Failures int `json:"failures"`
	// Since is the Unix time of the first of them.
	Since int64 `json:"since,omitempty"`
	// Response is the latest that the caller reported, or nil.
	Response *Response `json:"response,omitempty"`
	// Transient counts the reported failures that were no refusal, and BadRequests the refusals in a row with status 400.
	Transient   int `json:"transient,omitempty"`
	BadRequests int `json:"bad_requests,omitempty"`
}

// Response is how a request to Azure failed. It never has Azure's message, which can repeat a secret.
type Response struct {
	// Status is 0 for a timeout, or a request that was never sent.
	Status int    `json:"status"`
	Code   string `json:"code,omitempty"`
}

// IsRefusal reports whether Azure objects to the request itself, so that a retry alone will not help.
func (a Response) IsRefusal() bool {
	return a.Status >= 400 && a.Status < 500 && !slices.Contains([]int{408, 412, 429}, a.Status)
}

// HadNoEffect reports whether Azure is known not to have applied the request.
// A 412 does not count, because for a create it shows that the resource exists.
func (a Response) HadNoEffect() bool { return a.IsRefusal() || a.Status == 429 }

// IsQuota reports whether Azure rejected the request for quota, for which it also gives 409 OperationNotAllowed.
func (a Response) IsQuota() bool {
	return a.IsRefusal() && (strings.Contains(strings.ToLower(a.Code), "quota") || strings.EqualFold(a.Code, "OperationNotAllowed"))
}

// IsLock reports whether a lock on the resource, its group or its subscription is in the way.
func (a Response) IsLock() bool { return strings.EqualFold(a.Code, "ScopeLocked") }

// Refusals counts the failures, less those that were reported as no refusal.
func (a Attempt) Refusals() int { return max(0, a.Failures-a.Transient) }

// Attempts are in the order in which they were last tried, and have each piece of work once.
type Attempts []Attempt

// maxAttempts bounds the state. It holds a refusal of every field and tag at once.
const maxAttempts = 100

// Turn returns the work's place in the queue of retries, or -1 if it has not failed. Operation tried longest ago comes first.
func (l Attempts) Turn(w Operation) int {
	return slices.IndexFunc(l, func(a Attempt) bool { return a.Operation == w })
}

// Of returns the work's attempt, which has no failures if there is none.
func (l Attempts) Of(w Operation) Attempt {
	i := l.Turn(w)
	if i < 0 {
		return Attempt{Operation: w}
	}
	a := l[i]
	a.Failures = max(1, a.Failures)
	return a
}

// Trying counts the work as failed until it has succeeded, and puts it behind all other work.
func (l *Attempts) Trying(w Operation, now int64) {
	a := l.Of(w)
	a.Failures, a.Since = a.Failures+1, cmp.Or(a.Since, now)
	l.Succeeded(w)
	*l = append(*l, a)
	*l = (*l)[max(0, len(*l)-maxAttempts):]
}

// Answered notes how the work's latest attempt failed. A nil answer says that it did not fail in Azure.
func (l Attempts) Answered(w Operation, answer *Response) {
	i := l.Turn(w)
	if i < 0 {
		return
	}
	switch l[i].Response = answer; {
	case answer == nil:
	case !answer.IsRefusal():
		l[i].Transient = min(l[i].Transient+1, l[i].Failures)
	case answer.Status == 400:
		l[i].BadRequests++
	default:
		l[i].BadRequests = 0
	}
}

// PartlySucceeded lowers the work's count of failures to at most so many.
func (l Attempts) PartlySucceeded(w Operation, failures int) {
	if i := l.Turn(w); i >= 0 {
		l[i].Failures = min(l[i].Failures, failures)
	}
}

// Succeeded forgets the work's failures.
func (l *Attempts) Succeeded(w Operation) {
	l.KeepOnly(func(other Operation) bool { return other != w })
}

// KeepOnly forgets the failures of work that is no longer needed.
func (l *Attempts) KeepOnly(needed func(Operation) bool) {
	*l = slices.DeleteFunc(*l, func(a Attempt) bool { return !needed(a.Operation) })
}
