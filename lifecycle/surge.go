package lifecycle

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// maxSurge is far above any pool's size, and keeps the arithmetic in range.
const maxSurge = 100_000

// Surge limits how many instances a roll adds above its target. The zero value
// is no limit: the whole new scale set starts at once. For a surge of 0, use SurgeCount(0).
type Surge struct {
	n    int
	unit surgeUnit
}

type surgeUnit uint8

const (
	noSurge surgeUnit = iota
	countSurge
	percentSurge
)

// SurgeCount returns a surge of n instances.
func SurgeCount(n int) Surge { return Surge{n, countSurge} }

// SurgePercent returns a surge of n percent of the target, rounded up.
func SurgePercent(n int) Surge { return Surge{n, percentSurge} }

// ParseSurge reads a whole count such as "2" or a whole percentage such as
// "25%". Call [Surge.Validate] to check the range.
func ParseSurge(text string) (Surge, error) {
	digits, isPercent := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(digits)
	switch {
	case err != nil:
		return Surge{}, fmt.Errorf(`%s is no surge; use a whole count such as 2, or a whole percentage such as "25%%"`, quote.Text(text))
	case isPercent:
		return SurgePercent(n), nil
	}
	return SurgeCount(n), nil
}

// IsZero reports whether s is no limit.
func (s Surge) IsZero() bool { return s.unit == noSurge }

// Equal reports whether s == t. It is there for go-cmp.
func (s Surge) Equal(t Surge) bool { return s == t }

// Validate checks that a count or a percentage is from 1 to 100,000. Package pool
// and [Roll] also accept 0 if max unavailable, an [Allowance], is above 0.
func (s Surge) Validate() error {
	if !s.IsZero() && (s.n < 1 || s.n > maxSurge) {
		return fmt.Errorf("a surge of %v is out of range; use 1 to %d, as a roll adds instances before it removes any", s, maxSurge)
	}
	return nil
}

// mostOfTarget bounds an amount that is a part of the target.
func (s Surge) mostOfTarget() int {
	if s.unit == percentSurge {
		return 100
	}
	return maxSurge
}

// Instances returns how many instances a roll may add above a target: at least 1,
// and the target itself if there is no limit. Package pool treats a surge of 0 separately.
func (s Surge) Instances(target int) int {
	switch s.unit {
	case countSurge:
		return max(1, s.n)
	case percentSurge:
		return max(1, (target*s.n+99)/100)
	default:
		return max(1, target)
	}
}

// String returns what [ParseSurge] reads, or "" for no limit.
func (s Surge) String() string {
	switch s.unit {
	case countSurge:
		return strconv.Itoa(s.n)
	case percentSurge:
		return strconv.Itoa(s.n) + "%"
	default:
		return ""
	}
}

// MarshalText returns [Surge.String].
func (s Surge) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is [ParseSurge], but empty text gives no limit.
func (s *Surge) UnmarshalText(text []byte) error { return unmarshal(s, text, ParseSurge) }

func unmarshal[T any](dst *T, text []byte, parse func(string) (T, error)) (err error) {
	var parsed T
	if len(text) > 0 {
		if parsed, err = parse(string(text)); err != nil {
			return err
		}
	}
	*dst = parsed
	return nil
}
