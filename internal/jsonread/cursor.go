package jsonread

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Cursor walks a document whose shape is not known in advance, or whose offsets
// matter. It stops at a fault in the syntax, and [Check] then says what that is.
type Cursor struct {
	decoder   *jsontext.Decoder
	keyOffset int
	stopped   bool
}

// NewCursor returns a cursor at the start of a document.
func NewCursor(text []byte) *Cursor {
	return &Cursor{decoder: jsontext.NewDecoder(bytes.NewBuffer(cutAtMaxDepth(text)), defaults)}
}

// Kind returns the kind of the next value, or "" if none follows.
func (c *Cursor) Kind() Kind {
	if c.stopped {
		return ""
	}
	return kinds[c.decoder.PeekKind()]
}

// Offset is where the next value starts.
func (c *Cursor) Offset() int { return NextOffset(c.decoder) }

// KeyOffset is where the latest key from [Cursor.Fields] starts.
func (c *Cursor) KeyOffset() int { return c.keyOffset }

// Text reads the next value, which must be a string.
func (c *Cursor) Text() string { return c.token().String() }

// Raw reads the next value as it is written. The result shares the document's memory.
func (c *Cursor) Raw() []byte {
	value, err := c.decoder.ReadValue()
	c.stopped = c.stopped || err != nil
	return value
}

// Items ranges over the indexes of the next value, which must be a list. The
// cursor is at each item in turn, and skips any that the loop leaves unread.
func (c *Cursor) Items(yield func(index int) bool) {
	c.token()
	for i := 0; c.Kind() != ""; i++ {
		before := c.decoder.InputOffset()
		if !yield(i) {
			return
		}
		c.skipIfStillAt(before)
	}
	c.token()
}

// Fields is [Cursor.Items] for the keys of an object.
func (c *Cursor) Fields(yield func(key string) bool) {
	for range c.Items {
		c.keyOffset = c.Offset()
		key := c.Text()
		before := c.decoder.InputOffset()
		if c.stopped || !yield(key) {
			return
		}
		c.skipIfStillAt(before)
	}
}

// Count counts the values in a document, at every level.
func Count(text []byte) (n int) {
	d := jsontext.NewDecoder(bytes.NewBuffer(text), defaults)
	for {
		token, err := d.ReadToken()
		if err != nil {
			return n
		}
		within, tokens := d.StackIndex(d.StackDepth())
		isKey := within == '{' && tokens%2 == 1
		if kind := token.Kind(); kind != '}' && kind != ']' && !isKey {
			n++
		}
	}
}

func (c *Cursor) token() jsontext.Token {
	token, err := c.decoder.ReadToken()
	c.stopped = c.stopped || err != nil
	return token
}

func (c *Cursor) skipIfStillAt(offset int64) {
	if c.decoder.InputOffset() == offset {
		c.Raw()
	}
}

// NextOffset is where a decoder's next value starts.
func NextOffset(d *jsontext.Decoder) int {
	d.PeekKind() // A new decoder has buffered nothing yet.
	rest := d.UnreadBuffer()
	return int(d.InputOffset()) + len(rest) - len(bytes.TrimLeft(rest, " \t\r\n,:"))
}
