package input

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// decoder reads one document, and records each fault with its path and position.
type decoder struct {
	*jsonread.Cursor
	text []byte
	// path leads to the value that is being read.
	path   string
	faults []Fault
	// input is the top-level key that is being read.
	input string
	// failed holds the top-level keys with a fault, including faults above MaxFaults.
	failed map[string]bool
	// lastPosition is the position of lastOffset, from which the lines of the next fault are counted.
	lastPosition jsonread.Position
	lastOffset   int
}

func newDecoder(text []byte) *decoder {
	return &decoder{Cursor: jsonread.NewCursor(text), text: text, failed: map[string]bool{}}
}

// canSkipInput reports whether the current input has already failed and further faults would be dropped.
func (d *decoder) canSkipInput() bool { return len(d.faults) > MaxFaults && d.failed[d.input] }

func (d *decoder) addFault(offset int, format string, args ...any) {
	d.failed[d.input] = true
	if len(d.faults) <= MaxFaults {
		d.faults = append(d.faults, Fault{sanitizePath(d.path), fmt.Sprintf(format, args...), d.computePosition(offset)})
	}
}

// computePosition counts from the previous fault, so that all faults together cost one pass over the text.
func (d *decoder) computePosition(offset int) jsonread.Position {
	if d.lastOffset == 0 || offset < d.lastOffset {
		d.lastPosition, d.lastOffset = jsonread.Position{Line: 1, Column: 1}, 0
	}
	position := jsonread.PositionOf(d.text[d.lastOffset:], offset-d.lastOffset)
	if position.Line == 1 {
		position.Column += d.lastPosition.Column - 1
	}
	position.Line += d.lastPosition.Line - 1
	d.lastPosition, d.lastOffset = position, offset
	return position
}

// withPath calls read with part appended to the path of its faults.
func (d *decoder) withPath(part string, read func()) {
	if d.canSkipInput() {
		return
	}
	parent := d.path
	d.path = joinPath(parent, part)
	read()
	d.path = parent
}

// checkDocument is the first pass. It checks the syntax, reports duplicate keys and returns the top-level keys.
// After a syntax error, d.path is near the error.
func (d *decoder) checkDocument(expected jsonread.Kind) (map[string]bool, error) {
	start, kind := d.Offset(), d.Kind()
	keys := d.checkDuplicates(make([]string, 0, jsonread.MaxDepth+1))
	if err := jsonread.Check(d.text); err != nil {
		return nil, err
	}
	if kind != expected {
		reason := fmt.Sprintf("the document is %s; make it %s", kind, expected)
		return nil, &jsonread.Error{Position: jsonread.PositionOf(d.text, start), Reason: reason}
	}
	d.Cursor = jsonread.NewCursor(d.text)
	return keys, nil
}

// checkDuplicates reports every duplicate key of the next value, where json/v2 would stop at the first, and returns
// an object's keys. It joins path only for a fault, because a document may have a million values.
func (d *decoder) checkDuplicates(path []string) (keys map[string]bool) {
	switch d.Kind() {
	case jsonread.Object:
		for key := range d.Fields {
			child := append(path, key) //nolint:gocritic // path is a stack, so child may share its array
			if len(path) == 0 {
				d.input, d.path = key, key
			}
			if keys[key] && !d.canSkipInput() {
				d.path = joinPath(child...)
				d.addFault(d.KeyOffset(), "duplicate key %s; keep one", quote.Text(key))
			}
			if keys == nil {
				keys = map[string]bool{}
			}
			keys[key] = true
			d.checkDuplicates(child)
		}
	case jsonread.Array:
		for index := range d.Items {
			if kind := d.Kind(); kind == jsonread.Object || kind == jsonread.Array {
				d.checkDuplicates(append(path, formatIndex(index)))
			}
		}
	default:
	}
	return keys
}
