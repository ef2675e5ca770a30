package jsonread

import "reflect"

// Kind is the type of a JSON value, as a message names it.
type Kind string

// The kinds of value.
const (
	Null   Kind = "null"
	Bool   Kind = "a boolean"
	Number Kind = "a number"
	String Kind = "a string"
	Array  Kind = "a list"
	Object Kind = "an object"
)

var kinds = [256]Kind{'n': Null, 't': Bool, 'f': Bool, '0': Number, '"': String, '[': Array, '{': Object}

// kindFor returns the kind that decodes into a Go type. It returns "" for numbers,
// and for bytes, which hold raw JSON of any kind.
func kindFor(t reflect.Type) Kind {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return kindFor(t.Elem())
	case kind == reflect.Bool:
		return Bool
	case kind == reflect.String:
		return String
	case kind == reflect.Struct || kind == reflect.Map:
		return Object
	case kind == reflect.Array || (kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8):
		return Array
	}
	return ""
}
