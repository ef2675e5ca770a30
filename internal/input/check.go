package input

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Fault is an error in one input.
type Fault struct {
	// Path is like "autoscaling.min" or "failure_domains[1]".
	Path    string
	Message string
	// Position is set only by [Binding.Parse].
	Position jsonread.Position
}

// Check compares each value that is set with its row's range, choices or kind of
// resource. Apply the limits and the defaults first.
func (b Binding[T]) Check(value T) (faults []Fault) {
	b.walk(&value, func(row *Row, path string, field Field) {
		if field.IsZero() && !row.Required && row.Default == nil {
			return
		}
		if scalar, isScalar := dereference(field).(Scalar); isScalar && row.Form.IsScalar() {
			if err := row.Form.checkValue(scalar.Format()); err != nil {
				faults = append(faults, Fault{Path: path, Message: err.Error()})
			}
		}
	})
	return faults
}

func (f *Form) checkValue(value string) error {
	switch {
	case f.Range != Range{}:
		number, _ := strconv.Atoi(value) // The field of a form with a range is an int.
		return f.Range.Check(number)
	case f.Resource != "":
		return checkResourceID(value, f.Resource)
	case f.Printable && !quote.IsPrintable(value):
		return fmt.Errorf("%s contains a control character; remove it", quote.Text(value))
	case f.OnlySpellings && !slices.Contains(f.Spellings, value):
		return fmt.Errorf("%s is not known; use one of %s", quote.Text(value), strings.Join(f.Spellings, ", "))
	}
	return nil
}

// Range is the whole numbers from Min to Max, both included.
type Range struct{ Min, Max int }

// Check returns an error if n is outside the range.
func (r Range) Check(n int) error {
	if n < r.Min || n > r.Max {
		return fmt.Errorf("%d is out of range; use %d to %d", n, r.Min, r.Max)
	}
	return nil
}

// resourceName requires a character other than ".", which excludes the path segments "." and "..".
var resourceName = regexp.MustCompile(`^\.*[\pL\pN_()-][\pL\pN._()-]*$`)

func checkResourceID(id, resource string) error {
	pattern := "/subscriptions/S/resourceGroups/G/providers/" + resource
	matches := func(part, expected string) bool {
		return strings.EqualFold(part, expected) || (len(expected) == 1 && resourceName.MatchString(part))
	}
	if !slices.EqualFunc(strings.Split(id, "/"), strings.Split(pattern, "/"), matches) {
		return fmt.Errorf("%s is not an ID of this kind of resource; write it like %s", quote.Text(id), pattern)
	}
	return nil
}
