// Package nodetest reads custom data as a node would, for tests. The boot hook
// runs only against a scratch root.
package nodetest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// Part is a leaf of a MIME message, decoded.
type Part struct{ Type, Body string }

// Parts reads custom data with the standard library's parsers.
func Parts(t fixture.T, customData []byte) []Part {
	t.Helper()
	message, err := mail.ReadMessage(bytes.NewReader(Gunzip(t, customData)))
	fixture.Check(t, err)
	return leaves(t, message.Header.Get, message.Body)
}

func leaves(t fixture.T, header func(string) string, body io.Reader) (parts []Part) {
	mediaType, params, err := mime.ParseMediaType(header("Content-Type"))
	fixture.Check(t, err)
	if !strings.HasPrefix(mediaType, "multipart/") {
		if header("Content-Transfer-Encoding") == "base64" {
			body = base64.NewDecoder(base64.StdEncoding, body)
		}
		text, err := io.ReadAll(body)
		fixture.Check(t, err)
		return []Part{{mediaType, string(text)}}
	}
	for r := multipart.NewReader(body, params["boundary"]); ; {
		part, err := r.NextPart() // it decodes quoted-printable itself
		if errors.Is(err, io.EOF) {
			return parts
		}
		fixture.Check(t, err)
		parts = append(parts, leaves(t, part.Header.Get, part)...)
	}
}

// Gzip compresses data.
func Gzip(t fixture.T, data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	fixture.Check(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

// Gunzip unpacks data if it is gzipped.
func Gunzip(t fixture.T, data []byte) []byte {
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	fixture.Check(t, err)
	data, err = io.ReadAll(r)
	fixture.Check(t, err)
	return data
}

// DataURL returns the content of an Ignition source.
func DataURL(t fixture.T, source string) []byte {
	t.Helper()
	data, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(source, "data:;base64,"))
	fixture.Check(t, err)
	return data
}
