package lifecycle

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// DrainLimit is how many instances may be drained at a time. The zero value is unset, for which a pool takes 10%.
type DrainLimit struct {
	// amount has the syntax and the rounding of a surge.
	amount Surge
}

// DrainCount returns a limit of n instances.
func DrainCount(n int) DrainLimit { return DrainLimit{SurgeCount(n)} }

// DrainPercent returns a limit of n percent of the target, rounded up.
func DrainPercent(n int) DrainLimit { return DrainLimit{SurgePercent(n)} }

// ParseDrainLimit reads a whole count such as "2" or a whole percentage such as
// "10%". Call [DrainLimit.Validate] to check the range.
func ParseDrainLimit(text string) (DrainLimit, error) {
	amount, err := ParseSurge(text)
	if err != nil {
		return DrainLimit{}, fmt.Errorf(`%s is not a number of drains; use a whole count such as 2, or a whole percentage such as "10%%"`, quote.Text(text))
	}
	return DrainLimit{amount}, nil
}

// IsZero reports whether l is unset.
func (l DrainLimit) IsZero() bool { return l.amount.IsZero() }

// Equal reports whether l == m. It is there for go-cmp.
func (l DrainLimit) Equal(m DrainLimit) bool { return l == m }

// Validate checks that a count is from 1 to 100,000, or a percentage from 1 to 100.
func (l DrainLimit) Validate() error {
	if most := l.amount.mostOfTarget(); !l.IsZero() && (l.amount.n < 1 || l.amount.n > most) {
		return fmt.Errorf("%v is out of range; use 1 to %d, or \"100%%\" for no limit", l, most)
	}
	return nil
}

// Instances returns how many instances of a target may be drained at a time: at least 1, or 0 for no limit.
func (l DrainLimit) Instances(target int) int {
	if l.IsZero() {
		return 0
	}
	return l.amount.Instances(target)
}

// String returns what [ParseDrainLimit] reads, or "" for no limit.
func (l DrainLimit) String() string { return l.amount.String() }

// MarshalText returns [DrainLimit.String].
func (l DrainLimit) MarshalText() ([]byte, error) { return l.amount.MarshalText() }

// UnmarshalText is [ParseDrainLimit], but empty text gives no limit.
func (l *DrainLimit) UnmarshalText(text []byte) error { return unmarshal(l, text, ParseDrainLimit) }
