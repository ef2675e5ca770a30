package state

// Period is a length of time in seconds.
type Period int64

// The units.
const (
	Second Period = 1
	Minute        = 60 * Second
	Hour          = 60 * Minute
)

// HasPassed reports whether the period lies between two Unix times. If since is 0, every period has passed.
// So has one that starts as far in the future, or a clock that was wrong once would block a pool indefinitely.
func (p Period) HasPassed(since, now int64) bool {
	return since == 0 || max(now-since, since-now) >= int64(p)
}

// MaxListLag is how far behind Azure's lists are assumed to be at most.
const MaxListLag = 15 * Minute
