package lifecycle

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Allowance is a roll's max unavailable: how far the serving instances may fall
// below the target. The zero value keeps the whole target serving.
type Allowance struct {
	// amount has the same syntax as a surge, but a percentage is rounded down.
	amount Surge
}

// AllowanceCount returns a max unavailable of n instances.
func AllowanceCount(n int) Allowance { return Allowance{SurgeCount(n)} }

// AllowancePercent returns a max unavailable of n percent of the target, rounded down.
func AllowancePercent(n int) Allowance { return Allowance{SurgePercent(n)} }

// ParseAllowance reads a whole count such as "2" or a whole percentage such as
// "5%". Call [Allowance.Validate] to check the range.
func ParseAllowance(text string) (Allowance, error) {
	amount, err := ParseSurge(text)
	if err != nil {
		return Allowance{}, fmt.Errorf(`%s is no allowance; use a whole count such as 2, or a whole percentage such as "5%%"`, quote.Text(text))
	}
	return Allowance{amount}, nil
}

// IsZero reports whether a is 0 or 0%.
func (a Allowance) IsZero() bool { return a.amount.n == 0 }

// Equal reports whether a and b are the same, counting 0 and 0% as equal. go-cmp uses it.
func (a Allowance) Equal(b Allowance) bool { return a == b || (a.IsZero() && b.IsZero()) }

// Validate checks that a count is from 0 to 100,000, or a percentage from 0 to 100.
func (a Allowance) Validate() error {
	if most := a.amount.mostOfTarget(); a.amount.n < 0 || a.amount.n > most {
		return fmt.Errorf("an allowance of %v is out of range; use 0 to %d", a, most)
	}
	return nil
}

// Instances returns how many instances of a target may be unavailable. If the surge
// is 0 and a percentage rounds down to 0, package pool uses 1, so that the roll can start.
func (a Allowance) Instances(target int) int {
	if a.amount.unit == percentSurge {
		return target * a.amount.n / 100
	}
	return a.amount.n
}

// String returns what [ParseAllowance] reads, or "" for the zero value.
func (a Allowance) String() string { return a.amount.String() }

// MarshalText returns [Allowance.String].
func (a Allowance) MarshalText() ([]byte, error) { return a.amount.MarshalText() }

// UnmarshalText is [ParseAllowance], but empty text gives the zero value.
func (a *Allowance) UnmarshalText(text []byte) error { return unmarshal(a, text, ParseAllowance) }
