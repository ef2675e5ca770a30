package driver

import (
	"bytes"
	"encoding/base64"
	"strings"
)

// customData is a request's custom data in base64, which holds the bootstrap data.
// It is empty for a request that has none.
type customData []byte

// customDataIn relies on the SDK's compact JSON, in which base64 needs no escapes.
func customDataIn(body []byte) customData {
	_, rest, _ := bytes.Cut(body, []byte(`"customData":"`))
	data, _, _ := bytes.Cut(rest, []byte(`"`))
	return data
}

// hideIn returns a message of Azure's that is safe to show. One that is about the
// custom data could quote it in any form, so none of that is kept.
func (d customData) hideIn(message string) string {
	if len(d) > 0 && strings.Contains(strings.ToLower(strings.ReplaceAll(message, " ", "")), "customdata") {
		return "the message is about the custom data, and is hidden since it may quote it"
	}
	return d.mask(message)
}

// The shortest runs that count as a quotation. Decoded data has ordinary words,
// which a message may share by chance.
const (
	encodedRun = 8
	decodedRun = 16
)

// mask replaces each part of a short text that quotes the data, as it was sent or decoded.
func (d customData) mask(text string) string {
	if len(d) == 0 {
		return text
	}
	decoded, _ := base64.StdEncoding.AppendDecode(nil, d) // The library wrote it, so it is valid.
	quoted := make([]bool, len(text))
	markRuns(quoted, []byte(text), d, encodedRun)
	markRuns(quoted, []byte(text), bytes.Join(bytes.Fields(decoded), []byte(" ")), decodedRun)

	var out strings.Builder
	for i := range len(text) {
		if !quoted[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !quoted[i-1] {
			out.WriteString("(hidden)")
		}
	}
	return strings.ToValidUTF8(out.String(), "")
}

// markRuns marks every run of the given length in text that secret has too.
func markRuns(quoted []bool, text, secret []byte, length int) {
	for start := 0; start+length <= len(text); start++ {
		if bytes.Contains(secret, text[start:start+length]) {
			for i := range length {
				quoted[start+i] = true
			}
		}
	}
}
