package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// typeNames describe the scalar kinds in messages.
var typeNames = map[Kind]string{
	Text: "a string", Choice: "a string", Verbatim: "a string in quotes",
	Bool: "true or false", Int: "a whole number", Number: "a number",
	CountOrPercent: `a count or a percentage such as "25%"`,
}

// expectKind reports whether the next value has one of kinds. If not, it adds a fault that names the expected type.
func (d *decoder) expectKind(expected string, kinds ...jsonread.Kind) bool {
	kind := d.Kind()
	if !slices.Contains(kinds, kind) {
		d.addFault(d.Offset(), "is %v; make it %s", kind, expected)
		return false
	}
	return true
}

// readScalar converts the next value to kind, as Terraform does, and stores it in field.
func (d *decoder) readScalar(kind Kind, field Scalar) {
	accepted := []jsonread.Kind{jsonread.String, jsonread.Number, jsonread.Bool}
	if kind == Verbatim {
		accepted = accepted[:1]
	}
	offset, source := d.Offset(), d.Kind()
	if !d.expectKind(typeNames[kind], accepted...) {
		return
	}
	text, ok := d.readAsString()
	if !ok {
		d.addFault(offset, "the number is too long; make it %s", typeNames[kind])
		return
	}
	text, err := convertScalar(text, source, kind)
	if err == nil {
		err = field.Parse(text)
	}
	if err != nil {
		d.addFault(offset, "%v", err)
	}
}

// readAsString reads a string, a number or a boolean. It returns false for a number that is too long.
func (d *decoder) readAsString() (text string, ok bool) {
	switch d.Kind() {
	case jsonread.String:
		return d.Text(), true
	case jsonread.Number:
		return jsonread.PlainNumber(string(d.Raw()))
	default:
		return string(d.Raw()), true
	}
}

// convertScalar returns the spelling of text that the [Scalar] of kind parses. source is its type in the document.
func convertScalar(text string, source jsonread.Kind, kind Kind) (string, error) {
	switch kind {
	case Choice:
		if text == "" {
			return "", errors.New("is empty; give a value, or null for the default")
		}
	case Bool:
		if _, isBool := jsonread.ParseBool(text); !isBool || source == jsonread.Number {
			return "", fmt.Errorf("%s is no boolean; use true or false", quote.Text(text))
		}
	case Int, Number, CountOrPercent:
		return convertNumber(text, kind)
	default:
	}
	return text, nil
}

func convertNumber(text string, kind Kind) (string, error) {
	number, isNumber := jsonread.PlainNumber(text)
	switch _, err := strconv.ParseInt(number, 10, 32); {
	case kind == Int && errors.Is(err, strconv.ErrRange):
		return "", fmt.Errorf("%s is far out of range; use a smaller number", quote.Text(text))
	case kind == Int && err != nil:
		return "", fmt.Errorf("%s is not a whole number; use one", quote.Text(text))
	case kind == Number && !isNumber:
		return "", fmt.Errorf("%s is not a usable number; write one like 0.05", quote.Text(text))
	}
	return cmp.Or(number, text), nil
}
