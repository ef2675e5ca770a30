package jsonread

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Position is a line and a column as an editor shows them: both count from 1, and columns
// count characters.
type Position struct{ Line, Column int }

// PositionOf turns a byte offset in data into a position.
func PositionOf(data []byte, offset int) Position {
	before := data[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return Position{Line: 1 + bytes.Count(before, []byte("\n")), Column: 1 + utf8.RuneCount(line)}
}

// String gives "line 3, column 7".
func (p Position) String() string { return fmt.Sprintf("line %d, column %d", p.Line, p.Column) }

// Error is a fault in a document's syntax or shape.
type Error struct {
	Position Position
	Reason   string
	// Pointer leads to a value of the wrong type. It is empty for other faults.
	Pointer jsontext.Pointer
}

// Error gives the position, then the reason.
func (e *Error) Error() string { return e.Position.String() + ": " + e.Reason }

// explain replaces an error of the library, which can quote a value.
func explain(text []byte, err error) error {
	if _, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(text)
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	position, got, want := PositionOf(text, int(e.ByteOffset)), kinds[e.JSONKind], kindFor(e.GoType)
	switch {
	case errors.Is(err, ErrTooManyItems):
		return fmt.Errorf("%v: %w", position, ErrTooManyItems)
	case errors.Is(err, json.ErrUnknownName):
		return &Error{Position: position, Reason: "unknown field " + quote.Text(e.JSONPointer.LastToken())}
	case got == "" || want == "":
		return &Error{Position: position, Reason: "the value does not fit its field", Pointer: e.JSONPointer}
	}
	return &Error{Position: position, Reason: fmt.Sprintf("expected %s, found %s", want, got), Pointer: e.JSONPointer}
}
