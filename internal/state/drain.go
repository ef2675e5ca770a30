package state

// Drain times an instance's drain. Its times are Unix times, and are 0 until the first Drain step.
//
// The timeout counts the time from each successful call of the drainer to the next step. So neither
// a drainer that returns errors nor a controller that crashes before the call can time out a drain.
type Drain struct {
	// StartedAt is the time of the first step, and RequestedAt that of the latest.
	StartedAt   int64 `json:"started_at"`
	RequestedAt int64 `json:"requested_at"`
	// Elapsed is the time counted up to RequestedAt.
	Elapsed Period `json:"elapsed,omitempty"`
	// IsRunning is set once the drainer has returned without an error from the latest step.
	IsRunning bool `json:"running,omitempty"`
}

// maxRequestAge is how old the latest step may be for the time since then to end a drain.
// After a longer gap the drainer is called once more, because the drain may have finished.
const maxRequestAge = 2 * Minute

// DrainStallTimeout is how long a healthy drain is expected to take at most.
const DrainStallTimeout = 5 * Minute

// IsStalled reports whether the first step was [DrainStallTimeout] ago, whatever the drainer has returned since.
func (d Drain) IsStalled(now int64) bool {
	return d.StartedAt != 0 && DrainStallTimeout.HasPassed(d.StartedAt, now)
}

// Requesting records a step that is about to run.
func (d *Drain) Requesting(now int64) {
	if d.Stop(now); d.StartedAt == 0 {
		d.StartedAt = now
	}
	d.RequestedAt = now
}

// Stop adds the time since the latest step, if that succeeded, and stops counting.
func (d *Drain) Stop(now int64) {
	if d.IsRunning {
		d.Elapsed, d.IsRunning = d.Elapsed+Period(max(0, now-d.RequestedAt)), false
	}
}

// HasTimedOut reports whether the counted time has reached timeout. A timeout of 0 is none.
func (d Drain) HasTimedOut(timeout Period, now int64) bool {
	if !maxRequestAge.HasPassed(d.RequestedAt, now) {
		d.Stop(now)
	}
	return timeout != 0 && d.Elapsed >= timeout
}
