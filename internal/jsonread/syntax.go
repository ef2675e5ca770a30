package jsonread

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// syntaxHints are for the byte at which the syntax breaks.
var syntaxHints = map[byte]string{
	'/': "; JSON has no comments",
	'#': "; JSON has no comments",
	'`': "; remove the Markdown fence",
	0:   "; if the text is UTF-16 or UTF-32, save it as UTF-8",
}

// explainSyntax describes the first syntax error of text. It reads tokens up to the error, so the
// decoder's offset and stack give the token that was expected.
func explainSyntax(text []byte) error {
	d := jsontext.NewDecoder(bytes.NewBuffer(text), defaults)
	var err error
	for err == nil && (d.StackDepth() > 0 || d.InputOffset() == 0) {
		_, err = d.ReadToken()
	}
	offset, reason := skipSpace(text, int(d.InputOffset())), "unexpected text after the end of the document"
	if syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax && !errors.Is(err, io.ErrUnexpectedEOF) {
		container, tokenCount := d.StackIndex(d.StackDepth())
		offset, reason = explainToken(text, offset, int(syntax.ByteOffset), container, tokenCount)
	} else if err != nil {
		offset = len(text)
	}
	if offset >= len(text) {
		return &Error{Position: PositionOf(text, len(text)), Reason: "the text ends too early"}
	}
	return &Error{Position: PositionOf(text, offset), Reason: reason + syntaxHints[text[offset]]}
}

// explainToken describes the error at errorOffset. start is the first byte after the last valid token, which
// was token number tokenCount of a container that begins with '{' or '[', or of the document for 0.
func explainToken(text []byte, start, errorOffset int, container jsontext.Kind, tokenCount int64) (int, string) {
	expectsKey := container == '{' && tokenCount%2 == 0
	if tokenCount > 0 {
		separator, reason := byte(','), "expected ',' or ']'"
		if expectsKey {
			reason = "expected ',' or '}'"
		} else if container == '{' {
			separator, reason = ':', "expected ':' after the key"
		}
		if byteAt(text, start) != separator {
			return start, reason
		}
		next := skipSpace(text, start+1)
		if closing := byteAt(text, next); separator == ',' && (closing == '}' || closing == ']') {
			return start, "a comma before '" + string(closing) + "' is not allowed"
		}
		start = next
	}
	if expectsKey && byteAt(text, start) != '"' {
		return start, "expected a key in double quotes"
	}
	return explainValue(text, start, errorOffset)
}

// explainValue describes the error at errorOffset in the key or value that begins at start.
func explainValue(text []byte, start, errorOffset int) (int, string) {
	switch first := byteAt(text, start); {
	case first == '"' && byteAt(text, errorOffset) == '\\':
		return errorOffset, `invalid escape in a string; write a backslash as \\`
	case first == '"':
		return errorOffset, `a line break or control character inside a string; close the string, or write \n`
	case first == '-' || ('0' <= first && first <= '9'):
		return errorOffset, "expected a digit"
	}
	return start, "expected an object, a list, a string in double quotes, a number, true, false or null"
}

func skipSpace(text []byte, offset int) int {
	return len(text) - len(bytes.TrimLeft(text[offset:], " \t\r\n"))
}

// byteAt returns 0 at the end of text.
func byteAt(text []byte, offset int) byte {
	if offset >= len(text) {
		return 0
	}
	return text[offset]
}
