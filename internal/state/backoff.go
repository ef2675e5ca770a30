package state

// The pauses between two writes for one piece of work.
const (
	firstRetry = 30 * Second
	// MaxRetry is the longest.
	MaxRetry = 5 * Minute
	// listLag is how long a list may take to show a write that Azure has accepted.
	listLag = Minute
)

// Write is a piece of work's latest request to Azure.
type Write struct {
	// At is the Unix time at which it was sent.
	At int64 `json:"at"`
	// Inputs and Request are digests of the pool's inputs then, and of what it asked for.
	Inputs  string `json:"inputs"`
	Request string `json:"request"`
	// Failures counts those in a row under these inputs. It is 0 once Azure has accepted one.
	Failures int `json:"failures,omitempty"`
	// Repeats counts how often Azure has accepted this request, with no list showing its effect.
	Repeats int `json:"repeats,omitempty"`
}

// Pause returns how long after w the next write must wait. New inputs start afresh.
func (w Write) Pause(next Write) Period {
	double := func(p Period, times int) Period { return min(p<<min(max(times, 0), 4), MaxRetry) }
	switch {
	case w.Failures > 0 && w.Inputs == next.Inputs:
		return double(firstRetry, w.Failures-1)
	case w.Failures > 0 || w.Request != next.Request:
		return 0
	case w.Inputs != next.Inputs:
		return listLag
	}
	return double(listLag, w.Repeats-MaxWrites+1)
}

// Sending returns the record for a write that follows w. It counts as failed until it is accepted.
func (w Write) Sending(next Write) Write {
	if next.Failures = 1; w.Inputs == next.Inputs {
		next.Failures += w.Failures
	}
	if w.Request == next.Request {
		next.Repeats = w.Repeats
	}
	return next
}

// Accepted returns the record once Azure has taken the write.
func (w Write) Accepted() Write {
	w.Failures, w.Repeats = 0, w.Repeats+1
	return w
}

// IsRecent reports whether lists may not show the write yet. A wrong list can also make
// work look unneeded for a moment, so its record is kept for that long.
func (w Write) IsRecent(now int64) bool { return !listLag.HasPassed(w.At, now) }

// IsJustAccepted reports whether Azure has accepted the write, and lists may not show that yet.
func (w Write) IsJustAccepted(now int64) bool { return w.Failures == 0 && w.IsRecent(now) }
