package vmsize

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// tokenReader reads typed values from a decoder, and stops at the first error. A null or a value
// of another type reads as empty; the latter is reported as the decoder's options specify.
// A returned []byte is valid until the next read.
type tokenReader struct {
	decoder *jsontext.Decoder
	err     error
}

// expectKind reports whether the next value has this kind. If not, it decodes the value into a T.
func expectKind[T any](r *tokenReader, kind jsontext.Kind) bool {
	if r.err == nil && r.decoder.PeekKind() != kind {
		r.err = json.UnmarshalDecode(r.decoder, new(T))
		return false
	}
	return r.err == nil
}

// readValue returns the content of a string, nothing for null, and the JSON of any other value.
func (r *tokenReader) readValue() []byte {
	var value jsontext.Value
	if r.err == nil {
		value, r.err = r.decoder.ReadValue()
	}
	switch {
	case r.err != nil || value[0] == 'n':
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	content, _ := jsontext.AppendUnquote(nil, value) // Its only error left is invalid UTF-8, which it replaces.
	return content
}

func (r *tokenReader) readStringBytes() []byte {
	if !expectKind[string](r, '"') {
		return nil
	}
	return r.readValue()
}

func (r *tokenReader) readString() string { return string(r.readStringBytes()) }

func (r *tokenReader) readStrings() []string { return readList(r, r.readString) }

// readMembers yields each name of an object. The loop must read each value, and must not break.
func (r *tokenReader) readMembers(yield func(name []byte) bool) {
	if expectKind[struct{}](r, '{') {
		for r.readDelimiter(); r.err == nil && r.decoder.PeekKind() != '}'; {
			yield(r.readValue())
		}
		r.readDelimiter()
	}
}

// readItems yields once for each item of an array, except null. The loop must read the item, and must not break.
func (r *tokenReader) readItems(yield func() bool) {
	if expectKind[[]struct{}](r, '[') {
		for r.readDelimiter(); r.err == nil && r.decoder.PeekKind() != ']'; {
			if r.decoder.PeekKind() == 'n' {
				r.readValue()
			} else {
				yield()
			}
		}
		r.readDelimiter()
	}
}

func (r *tokenReader) readDelimiter() {
	if r.err == nil {
		_, r.err = r.decoder.ReadToken()
	}
}

// readList returns the items of an array. It returns nil only if the value is not an array.
func readList[T any](r *tokenReader, readItem func() T) (items []T) {
	if r.decoder.PeekKind() == '[' {
		items = []T{}
	}
	for range r.readItems {
		items = append(items, readItem())
	}
	return items
}
