package jsonread

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 returns a file's text as UTF-8 with no byte order mark. It reads UTF-8,
// and UTF-16 with a mark, which is what Windows PowerShell writes.
func UTF8(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), file)
	if err != nil {
		return nil, &Error{Position: PositionOf(text, len(text)), Reason: "the text is not UTF-8; save it as UTF-8"}
	}
	return text, nil
}
