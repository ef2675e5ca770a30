package input

import (
	"fmt"
	"slices"
	"strings"
)

// Binding ties rows to the struct T, so that a T can be parsed, defaulted, checked and compared.
type Binding[T any] struct {
	Rows []Row
	// Fields returns an accessor for each row. Its type must fit the row's [Kind].
	Fields func(*T) Fields
}

// Filter returns the binding of the rows for which keep is true.
func (b Binding[T]) Filter(keep func(Row) bool) Binding[T] {
	b.Rows = slices.DeleteFunc(slices.Clone(b.Rows), func(row Row) bool { return !keep(row) })
	return b
}

// ApplyDefaults gives each unset field its default, and each choice its canonical spelling.
func (b Binding[T]) ApplyDefaults(value *T) {
	b.walk(value, func(row *Row, _ string, field Field) {
		if field.IsZero() && row.Default != nil {
			_ = allocate(field).(Scalar).Parse(fmt.Sprint(row.Default)) // The tests check each default.
		}
		for _, canonical := range row.Form.Spellings {
			if choice := field.(Scalar); !row.Form.CaseSensitive && strings.EqualFold(canonical, choice.Format()) {
				_ = choice.Parse(canonical) // A choice is a string.
			}
		}
	})
}

// FormatScalars returns each string, boolean and integer that is set, by the input's name.
// A pointer to a zero value is set.
func (b Binding[T]) FormatScalars(value *T) map[string]string {
	texts, fields := map[string]string{}, b.Fields(value)
	for index := range b.Rows {
		if row := &b.Rows[index]; row.Form.IsScalar() && !fields[row.Name].IsZero() {
			texts[row.Name] = dereference(fields[row.Name]).(Scalar).Format()
		}
	}
	return texts
}

// A visitor gets one field, with a path like "data_disks[1].lun". It may write the field, but not a pointer's target.
type visitor func(row *Row, path string, field Field)

// walk visits each input of *value, then its items or members. It replaces a slice or a pointer
// with a copy before it descends, so a visitor never changes memory that the user's value shares.
func (b Binding[T]) walk(value *T, visit visitor) { walkMembers(b.Rows, "", b.Fields(value), visit) }

func walkMembers(rows []Row, prefix string, fields Fields, visit visitor) {
	for index := range rows {
		row := &rows[index]
		walkField(row, prefix+row.Name, fields[row.Name], visit)
	}
}

func walkField(row *Row, path string, field Field, visit visitor) {
	visit(row, path, field)
	switch {
	case row.Form.Kind == Object && dereference(field) != nil:
		walkMembers(row.Form.Members, path+".", allocate(field).(Fields), visit)
	case row.Form.Kind == List && !field.IsZero():
		items := field.(slice)
		if items.length() > MaxItems { // The list is invalid, so its items are not copied or visited.
			return
		}
		items.clonePrefix(items.length())
		itemRow := &Row{Form: *row.Form.Item, Required: true}
		for index := range items.length() {
			walkField(itemRow, path+formatIndex(index), items.item(index), visit)
		}
	}
}
