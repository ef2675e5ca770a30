package input

import (
	"cmp"
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// The limits apply to every row, so a new input needs none of its own. They are
// far above any real pool, and bound the cost of a wrong value and the size of
// what a pool stores.
const (
	// MaxItems is the longest list.
	MaxItems = 100
	// MaxEntries is the largest map that is parsed. The checks of tags and labels allow fewer.
	MaxEntries = 10_000

	maxText = 2048
)

// formatTooMany returns the message for a list or a map above its limit.
func formatTooMany(limit int, noun string) string {
	return fmt.Sprintf("has more than %d %s, which is the limit; remove some", limit, noun)
}

// Limit truncates each string and list of *value to its limit, so that the checks
// that follow are cheap. It returns a fault for each value that it truncated.
func (b Binding[T]) Limit(value *T) (faults []Fault) {
	b.walk(value, func(row *Row, path string, field Field) {
		switch target := dereference(field).(type) {
		case stringValue:
			text, limit := target.getString(), cmp.Or(row.Form.MaxText, maxText)
			if size := quote.EncodedLen(text); size > limit {
				_ = allocate(field).(Scalar).Parse(text[:min(len(text), limit)]) // Any string parses.
				message := fmt.Sprintf("has %d bytes as JSON, and the limit is %d; shorten it", size, limit)
				faults = append(faults, Fault{Path: path, Message: message})
			}
		case slice:
			if target.length() > MaxItems {
				target.clonePrefix(MaxItems)
				faults = append(faults, Fault{Path: path, Message: formatTooMany(MaxItems, "items")})
			}
		}
	})
	return faults
}
