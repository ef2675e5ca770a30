package azuretest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"regexp"
	"slices"
)

// These bound the unpacking of custom data that was made to be endless.
const (
	maxLayers   = 8
	maxUnpacked = 16 << 20
)

func customDataHolds(encoded, text string) bool {
	data, err := base64.StdEncoding.DecodeString(encoded)
	return err == nil && holds(data, []byte(text), maxLayers)
}

// holds looks for text in data, and in whatever a node would unpack from it.
func holds(data, text []byte, layers int) bool {
	return bytes.Contains(data, text) ||
		(layers > 0 && slices.ContainsFunc(unpack(data), func(inner []byte) bool { return holds(inner, text, layers-1) }))
}

// dataURL is how an Ignition config carries another.
var dataURL = regexp.MustCompile(`"data:[^",]*;base64,([A-Za-z0-9+/=]+)"`)

// unpack removes one layer: gzip, a MIME message or an Ignition config. A damaged
// layer gives as much as can be read of it.
func unpack(data []byte) (inner [][]byte) {
	if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		return [][]byte{readSome(unzipped)}
	}
	if message, err := mail.ReadMessage(bytes.NewReader(data)); err == nil && message.Header.Get("Content-Type") != "" {
		return bodies(message.Header, message.Body, maxLayers)
	}
	for _, match := range dataURL.FindAllSubmatch(data, -1) {
		inner = append(inner, readSome(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(match[1]))))
	}
	return inner
}

// bodies returns the decoded body of a MIME part, or those of the parts in it.
func bodies(header mail.Header, body io.Reader, layers int) (all [][]byte) {
	if header.Get("Content-Transfer-Encoding") == "base64" { // Package multipart undoes quoted-printable itself.
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	_, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")) // A bad type has no boundary.
	if parameters["boundary"] == "" || layers == 0 {
		return [][]byte{readSome(body)}
	}
	for parts := multipart.NewReader(body, parameters["boundary"]); ; {
		part, err := parts.NextPart()
		if err != nil {
			return all
		}
		all = append(all, bodies(mail.Header(part.Header), part, layers-1)...)
	}
}

func readSome(r io.Reader) []byte {
	data, _ := io.ReadAll(io.LimitReader(r, maxUnpacked))
	return data
}
