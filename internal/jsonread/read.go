// Package jsonread is how this module uses github.com/go-json-experiment/json:
// with a limit on nesting, and with errors that give a line and a column. They
// never quote a value, which may be a secret.
package jsonread

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting of objects and arrays that is read.
const MaxDepth = 64

// Unmarshal decodes a document. Keys match in their exact letter case, unless an
// option says otherwise. After an error, out may hold a part of the document.
func Unmarshal(text []byte, out any, options ...json.Options) error {
	shallow := cutAtMaxDepth(text)
	err := json.Unmarshal(shallow, out, append(options, defaults)...)
	if len(shallow) < len(text) && errors.Is(err, io.ErrUnexpectedEOF) {
		reason := "nested more than " + strconv.Itoa(MaxDepth) + " levels deep"
		return &Error{Position: PositionOf(text, len(shallow)), Reason: reason}
	}
	return explain(text, err)
}

// Check returns the first fault in a document's syntax.
func Check(text []byte) error { return Unmarshal(text, new(Unread)) }

// IsValid reports whether text is JSON. Unlike [Check], it allows more than [MaxDepth] levels.
func IsValid(text []byte) bool { return jsontext.Value(text).IsValid(defaults) }

// Unread takes any value and only checks its syntax. For a large value, that is
// faster than the way that the library skips an unknown key.
type Unread []byte

// UnmarshalJSON implements [json.Unmarshaler].
func (*Unread) UnmarshalJSON([]byte) error { return nil }

// cutAtMaxDepth returns the text before the first bracket that is nested too deep.
// The library's own limit is fixed at 10,000 levels, and to count levels by its
// tokens would nearly double the time that a page of instances takes.
func cutAtMaxDepth(text []byte) []byte {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= MaxDepth {
		return text
	}
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			if depth++; depth > MaxDepth {
				return text[:i]
			}
		case '}', ']':
			depth--
		}
	}
	return text
}

// closingQuote returns the offset of the first quote after i that is not escaped, or len(text).
func closingQuote(text []byte, i int) int {
	for {
		n := bytes.IndexByte(text[i+1:], '"')
		if n < 0 {
			return len(text)
		}
		if i += 1 + n; text[i-1] != '\\' || (i-len(bytes.TrimRight(text[:i], `\`)))%2 == 0 {
			return i
		}
	}
}

// SkipWrongTypes is an option that reports each value of the wrong kind and
// reads on, where the library would stop at the first. The path is like
// "worker.identity_id" or "zones[]", and is "" for the whole document.
func SkipWrongTypes(report func(path string, got, want Kind)) json.Options {
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, out any) error {
		got, want := kinds[d.PeekKind()], kindFor(reflect.TypeOf(out))
		if got == want || got == Null || want == "" {
			return errors.ErrUnsupported // The library then decodes it as usual.
		}
		err := d.SkipValue()
		report(pathOf(d), got, want)
		return err
	}))
}

// IgnoreWrongTypes is [SkipWrongTypes] with no report.
var IgnoreWrongTypes = SkipWrongTypes(func(string, Kind, Kind) {})

func pathOf(d *jsontext.Decoder) (path string) {
	level := 0
	for key := range d.StackPointer().Tokens() {
		level++
		if kind, _ := d.StackIndex(level); kind == '[' {
			path += "[]"
		} else {
			path += "." + key
		}
	}
	return strings.TrimPrefix(path, ".")
}
