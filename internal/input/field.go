package input

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// Field is a typed accessor of the Go value that holds an input. The functions in this file construct one.
type Field interface {
	// IsZero reports whether the input is unset.
	IsZero() bool
	// SetZero unsets the input.
	SetZero()
}

// Scalar is a Field whose value converts to and from a string.
type Scalar interface {
	Field
	// Format returns the same string for equal values.
	Format() string
	// Parse sets the value.
	Parse(text string) error
}

// Fields is the Field of a struct. Its keys are the names of rows.
type Fields map[string]Field

// IsZero implements [Field].
func (f Fields) IsZero() bool {
	for _, field := range f {
		if !field.IsZero() {
			return false
		}
	}
	return true
}

// SetZero implements [Field].
func (f Fields) SetZero() {
	for _, field := range f {
		field.SetZero()
	}
}

// variable implements Field for a comparable type.
type variable[T comparable] struct{ value *T }

func (v variable[T]) IsZero() bool { return *v.value == *new(T) }
func (v variable[T]) SetZero()     { *v.value = *new(T) }

// StringField accesses a value of any string type.
func StringField[S ~string](value *S) Field { return stringField[S]{variable[S]{value}} }

// stringValue distinguishes a string from the other scalars.
type stringValue interface{ getString() string }

type stringField[S ~string] struct{ variable[S] }

func (f stringField[S]) Format() string    { return f.getString() }
func (f stringField[S]) getString() string { return string(*f.value) }

func (f stringField[S]) Parse(text string) error {
	*f.value = S(text)
	return nil
}

// BoolField accesses a bool.
func BoolField(value *bool) Field { return ScalarField(value, strconv.ParseBool, strconv.FormatBool) }

// IntField accesses an int.
func IntField(value *int) Field { return ScalarField(value, strconv.Atoi, strconv.Itoa) }

// FloatField accesses a float64.
func FloatField(value *float64) Field {
	parse := func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
	return ScalarField(value, parse, func(number float64) string { return fmt.Sprint(number) })
}

// ScalarField accesses a value through its parser and its formatter.
func ScalarField[T comparable](value *T, parse func(string) (T, error), format func(T) string) Field {
	return scalarField[T]{variable[T]{value}, parse, format}
}

type scalarField[T comparable] struct {
	variable[T]
	parse  func(string) (T, error)
	format func(T) string
}

func (f scalarField[T]) Format() string { return f.format(*f.value) }

func (f scalarField[T]) Parse(text string) (err error) {
	*f.value, err = f.parse(text)
	return err
}

// MapField accesses the value of a [TextMap].
func MapField(value *map[string]string) Field { return mapField{value} }

type mapField struct{ value *map[string]string }

func (f mapField) IsZero() bool { return *f.value == nil }
func (f mapField) SetZero()     { *f.value = nil }

// RawField accesses the value of a [RawObject].
func RawField(value *json.RawMessage) Field { return rawField{value} }

type rawField struct{ value *json.RawMessage }

func (f rawField) IsZero() bool { return *f.value == nil }
func (f rawField) SetZero()     { *f.value = nil }

// PointerField accesses an optional value. element constructs the accessor of the target.
func PointerField[T any](value **T, element func(*T) Field) Field {
	return pointerField[T]{variable[*T]{value}, element}
}

type pointer interface {
	// target returns the accessor of the target, or nil for a nil pointer.
	target() Field
	// allocate replaces the target with a copy, or nil with a zero value, and returns its accessor.
	allocate() Field
}

type pointerField[T any] struct {
	variable[*T]
	element func(*T) Field
}

func (f pointerField[T]) target() Field {
	if f.IsZero() {
		return nil
	}
	return f.element(*f.value)
}

func (f pointerField[T]) allocate() Field {
	clone := new(T)
	if !f.IsZero() {
		*clone = **f.value
	}
	*f.value = clone
	return f.element(clone)
}

// dereference returns the target of a pointer, which may be nil, and any other field itself.
func dereference(field Field) Field {
	if p, isPointer := field.(pointer); isPointer {
		return p.target()
	}
	return field
}

// allocate is [dereference] for a caller that writes the result.
func allocate(field Field) Field {
	if p, isPointer := field.(pointer); isPointer {
		return p.allocate()
	}
	return field
}

// SliceField accesses the value of a [List]. element constructs the accessor of an item.
func SliceField[T any](value *[]T, element func(*T) Field) Field {
	return sliceField[T]{value, element}
}

type slice interface {
	length() int
	item(index int) Field
	// appendItem appends a zero value and returns its accessor.
	appendItem() Field
	// clonePrefix replaces the slice with a copy of its first length items.
	clonePrefix(length int)
}

type sliceField[T any] struct {
	value   *[]T
	element func(*T) Field
}

func (f sliceField[T]) IsZero() bool         { return *f.value == nil }
func (f sliceField[T]) SetZero()             { *f.value = nil }
func (f sliceField[T]) length() int          { return len(*f.value) }
func (f sliceField[T]) item(index int) Field { return f.element(&(*f.value)[index]) }
func (f sliceField[T]) clonePrefix(length int) {
	*f.value = append((*f.value)[:0:0], (*f.value)[:length]...)
}

func (f sliceField[T]) appendItem() Field {
	*f.value = append(*f.value, *new(T))
	return f.item(f.length() - 1)
}
