package pool

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// The kinds of [Fault], for [errors.Is]. An error with several faults matches
// each of their kinds, so test for ErrInvalid before ErrMissing.
var (
	// ErrInvalid is an input that is wrong. Retrying will not help.
	ErrInvalid = errors.New("invalid input")
	// ErrMissing is an input that has not arrived yet, such as the bootstrap
	// data or the cluster's exports. Try again when the inputs change.
	ErrMissing = errors.New("input has not arrived yet")
	// ErrConflict is a resource that has the pool's name and another owner.
	ErrConflict = errors.New("conflict with another owner")
	// ErrObserved is an [Observed] that is incomplete or cannot be read.
	ErrObserved = errors.New("incomplete observation")
	// ErrState is a stored [State] that is damaged, or from a newer release.
	ErrState = errors.New("unreadable state")
)

// Fault is one thing that is wrong. Every error from this package holds one or
// more, by value: see [Faults].
type Fault struct {
	// Kind is one of the package's Err values.
	Kind error `json:"-"`
	// Field is the input's path, such as "autoscaling.min". It is empty for a
	// fault in a whole document.
	Field string `json:"field"`
	// Line and Column give the place in a parsed document, from 1. Otherwise they are 0.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
	// Message says what is wrong and what to do.
	Message string `json:"message"`
	// Cause is the [Response.Err] of a read that failed, or nil. [errors.Is] and [errors.As] look into it.
	Cause error `json:"-"`
}

// Error gives the field, the place and the message.
func (f Fault) Error() string {
	where := f.Field
	if f.Line > 0 {
		where = fmt.Sprintf("line %d, column %d", f.Line, f.Column)
		if f.Field != "" {
			where = f.Field + " (" + where + ")"
		}
	}
	if where == "" {
		return f.Message
	}
	return where + ": " + f.Message
}

// Unwrap returns the fault's kind.
func (f Fault) Unwrap() error { return f.Kind }

// Is reports whether the fault's Cause matches target.
func (f Fault) Is(target error) bool { return errors.Is(f.Cause, target) }

// As looks for target in the fault's Cause.
func (f Fault) As(target any) bool { return errors.As(f.Cause, target) }

// Faults lists the faults in err, however it was wrapped. It is nil if there are none.
func Faults(err error) []Fault {
	switch e := err.(type) { //nolint:errorlint // this walks the tree itself
	case Fault:
		return []Fault{e}
	case interface{ Unwrap() []error }:
		var all []Fault
		for _, inner := range e.Unwrap() {
			all = append(all, Faults(inner)...)
		}
		return all
	case interface{ Unwrap() error }:
		return Faults(e.Unwrap())
	}
	return nil
}

const (
	// maxFaults is the most faults that one error lists.
	maxFaults = input.MaxFaults
	// maxError is the most bytes of faults that one error lists, which leaves it
	// room in the message of a Kubernetes condition.
	maxError = 24 << 10
	// maxMessage is the longest message of one fault.
	maxMessage = 4 << 10
)

// faults collects what is wrong, so that it can all be reported at once.
type faults []Fault

func (fs *faults) add(kind error, field, format string, args ...any) {
	message := quote.Clip(quote.EscapeUnprintable(fmt.Sprintf(format, args...)), maxMessage)
	*fs = append(*fs, Fault{Kind: kind, Field: field, Message: message})
}

// addAll adds one fault for each error that err joins.
func (fs *faults) addAll(kind error, field string, err error) {
	for _, e := range joined(err) {
		fs.add(kind, field, "%v", e)
	}
}

// addInvalid adds faults that the table of inputs found.
func (fs *faults) addInvalid(found ...input.Fault) {
	for _, f := range found {
		fs.add(ErrInvalid, f.Path, "%s", f.Message)
	}
}

// has reports whether the field, or a path below it, has a fault.
func (fs faults) has(field string) bool {
	return slices.ContainsFunc(fs, func(f Fault) bool { return rootOf(f.Field) == field })
}

func (fs faults) err() error {
	var errs []error
	size := 0
	for i, f := range fs {
		if size += len(f.Error()); i > 0 && (i == maxFaults || size > maxError) {
			errs = append(errs, Fault{Kind: ErrInvalid, Message: "there are more faults; fix these first"})
			break
		}
		errs = append(errs, f)
	}
	return errors.Join(errs...)
}

func fault(kind error, field, format string, args ...any) error {
	var fs faults
	fs.add(kind, field, format, args...)
	return fs[0]
}

// joined undoes errors.Join.
func joined(err error) []error {
	if many, ok := err.(interface{ Unwrap() []error }); ok {
		return many.Unwrap()
	}
	if err == nil {
		return nil
	}
	return []error{err}
}

// rootOf returns the input that a path such as "autoscaling.min" starts with.
func rootOf(path string) string {
	if i := strings.IndexAny(path, ".["); i >= 0 {
		return path[:i]
	}
	return path
}
