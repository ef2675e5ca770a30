// Package errlist gathers faults into one error that stays short, however many
// there are.
package errlist

import (
	"errors"
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// budget is the most bytes of messages that a list keeps. The first fault is
// kept whatever its length.
const budget = 3000

// List keeps the first faults and counts the rest. The zero value is empty.
type List struct {
	kept    []error
	size    int
	dropped int
}

// Add adds a fault, unless it is nil.
func (l *List) Add(err error) {
	if err == nil {
		return
	}
	if l.size += len(err.Error()); l.size > budget && len(l.kept) > 0 {
		l.dropped++
		return
	}
	l.kept = append(l.kept, err)
}

// Addf adds a fault with this message.
func (l *List) Addf(format string, args ...any) {
	if l.dropped > 0 { // the message would not be kept, so it is not worth building
		l.dropped++
		return
	}
	l.Add(fmt.Errorf(format, args...))
}

// Err joins the faults, and is nil if there are none.
func (l *List) Err() error {
	if l.dropped == 0 {
		return errors.Join(l.kept...)
	}
	return errors.Join(append(slices.Clip(l.kept), errors.New("and "+quote.Count(l.dropped, "more fault")))...)
}
