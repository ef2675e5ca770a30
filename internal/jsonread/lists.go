package jsonread

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Page reads a page of an Azure list, or a bare array of its entries. It calls
// read with the decoder at each entry, and read must decode or skip that entry.
// list is [Array], [Null], or "" if the page has no "value", like the body of an error.
func Page(text []byte, read func(*jsontext.Decoder) error) (nextLink string, list Kind, err error) {
	type entry struct{}
	page := struct {
		Value    *[]entry `json:"value"`
		NextLink string   `json:"nextLink"`
	}{Value: new([]entry)}
	var out any = &page
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		out = page.Value
	}
	entries := json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *entry) error { return read(d) })
	err = Unmarshal(text, out, json.WithUnmarshalers(entries))
	if page.Value == nil {
		list = Null
	} else if *page.Value != nil {
		list = Array
	}
	return page.NextLink, list, err
}

const maxItems = 100_000

// ErrTooManyItems is the error of [LimitItems].
var ErrTooManyItems = fmt.Errorf("the list has more than %d items, which is the limit; leave out what is not the pool's", maxItems)

// LimitItems is an unmarshaler for the items of a list, which bounds the memory
// that the list takes. Below the limit, it leaves each item to the library.
func LimitItems(d *jsontext.Decoder) error {
	if kind, index := d.StackIndex(d.StackDepth()); kind == '[' && index >= maxItems {
		return &json.SemanticError{ByteOffset: int64(NextOffset(d)), Err: ErrTooManyItems}
	}
	return errors.ErrUnsupported
}
