package input

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// Changed returns the names of the inputs that differ, in the order of the rows.
// Both values need their defaults applied.
func (b Binding[T]) Changed(before, after *T) (names []string) {
	from, to := b.Fields(before), b.Fields(after)
	for _, row := range b.Rows {
		if row.Form.computeKey(from[row.Name]) != row.Form.computeKey(to[row.Name]) {
			names = append(names, row.Name)
		}
	}
	return names
}

// computeKey returns a string that is equal exactly for equivalent values of the form. It is "" for a nil pointer.
func (f *Form) computeKey(field Field) string {
	var parts []string
	switch field := dereference(field).(type) {
	case nil:
		return ""
	case Scalar:
		if f.AnyCase {
			return "=" + strings.ToLower(field.Format())
		}
		return "=" + field.Format()
	case rawField:
		return canonicalizeObject(*field.value)
	case mapField:
		return fmt.Sprintf("%q", *field.value) // fmt sorts the keys.
	case slice:
		parts = f.computeItemKeys(field)
	case Fields:
		for index := range f.Members {
			member := &f.Members[index]
			parts = append(parts, member.Form.computeKey(field[member.Name]))
		}
	}
	// The lengths delimit the parts, which may contain any character.
	lengths := []byte{'('}
	for _, part := range parts {
		lengths = append(strconv.AppendInt(lengths, int64(len(part)), 10), ',')
	}
	return strings.Join(append(parts, string(lengths)), "")
}

// computeItemKeys returns the keys of a list's items, sorted unless the form is ordered.
func (f *Form) computeItemKeys(items slice) []string {
	keys := make([]string, items.length())
	for index := range keys {
		keys[index] = f.Item.computeKey(items.item(index))
	}
	if !f.Ordered {
		slices.Sort(keys)
	}
	if f.AsSet {
		return slices.Compact(keys)
	}
	return keys
}

// canonicalizeObject follows RFC 8785, but keeps the digits of large integers. An empty document
// and null give "{}". An invalid document is returned unchanged.
func canonicalizeObject(document []byte) string {
	if len(document) == 0 || string(bytes.TrimSpace(document)) == "null" {
		return "{}"
	}
	value := jsontext.Value(bytes.Clone(document))
	err := jsonread.Check(document) // It limits the depth, and so the cost of sorting nested objects.
	if err != nil || value.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.AllowDuplicateNames(true)) != nil {
		return string(document)
	}
	return string(value)
}
