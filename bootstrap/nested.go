package bootstrap

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"slices"
	"strings"
	"unicode/utf8"
)

// A few bytes make a part or a header, and each costs far more than that to read.
const (
	maxNesting = 8
	maxParts   = 1000
	maxHeaders = 256 << 10 // bytes, in all parts together
)

var errLongHeaders = fmt.Errorf("the payload's MIME headers have more than %d bytes, which is the limit; shorten them", maxHeaders)

// errBrokenMessage stands for the mime packages' errors, which quote the text.
var errBrokenMessage = errors.New("the payload is a broken MIME message; check its headers and boundaries")

// isMessage reports whether text starts with the headers of a MIME message.
func isMessage(text []byte) bool {
	if text[0] == '#' {
		return false
	}
	header, _, err := splitEntity(text)
	if errors.Is(err, errLongHeaders) {
		start := "\n" + strings.ToLower(string(text[:maxHeaders]))
		return strings.Contains(start, "\ncontent-type:") || strings.Contains(start, "\nmime-version:")
	}
	return err == nil && (header.Get("Content-Type") != "" || header.Get("MIME-Version") != "")
}

func splitEntity(entity []byte) (textproto.MIMEHeader, []byte, error) {
	start := bytes.NewReader(entity[:min(len(entity), maxHeaders)])
	r := bufio.NewReader(start)
	header, err := textproto.NewReader(r).ReadMIMEHeader()
	read := int(start.Size()) - start.Len() - r.Buffered()
	switch {
	case err == nil:
		return header, entity[read:], nil
	case read == maxHeaders:
		return nil, nil, errLongHeaders
	}
	return nil, nil, errBrokenMessage
}

// safeMessage returns a user's MIME message so that cloud-init reads it exactly.
// That is the message itself, unless it has raw non-ASCII text, which
// cloud-init drops or garbles. Such parts are given base64.
func (m *messageReader) safeMessage(entity []byte) ([]byte, error) {
	header, body, err := splitEntity(entity)
	if err != nil {
		return nil, err
	}
	safe, err := m.safeEntity(header, body, 0)
	if err != nil || !isASCII(entity) {
		return safe, err
	}
	return entity, nil
}

// messageReader counts what one message has used of its limits, and collects its leaves.
type messageReader struct {
	parts, headerBytes int
	leaves             []leafPart
}

// leafPart is a MIME part that is not multipart. encoding is its Content-Transfer-Encoding in lower case.
type leafPart struct {
	encoding string
	body     []byte
}

// decodeLeaves returns the body of each leaf, as far as it can be decoded.
func (m *messageReader) decodeLeaves() (bodies [][]byte) {
	for _, leaf := range m.leaves {
		body := leaf.body
		switch leaf.encoding {
		case "base64":
			body, _ = base64.StdEncoding.AppendDecode(nil, body)
		case "quoted-printable":
			body, _ = io.ReadAll(quotedprintable.NewReader(bytes.NewReader(body)))
		}
		bodies = append(bodies, body)
	}
	return bodies
}

func (m *messageReader) safeEntity(header textproto.MIMEHeader, body []byte, depth int) ([]byte, error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("the payload's MIME parts nest more than %d deep; flatten them", maxNesting)
	}
	for key, values := range header {
		for _, value := range values {
			m.headerBytes += len(key) + len(": \n") + len(value)
		}
	}
	if m.headerBytes > maxHeaders {
		return nil, errLongHeaders
	}
	const encodingKey = "Content-Transfer-Encoding"
	mediaType, params, _ := mime.ParseMediaType(header.Get("Content-Type")) // an unreadable type is a leaf
	encoding, isMultipart := strings.ToLower(header.Get(encodingKey)), strings.HasPrefix(mediaType, "multipart/")
	if !isMultipart {
		m.leaves = append(m.leaves, leafPart{encoding, body})
	}
	switch {
	case isMultipart:
		parts, err := m.safeParts(body, params["boundary"], depth)
		if err != nil {
			return nil, err
		}
		body = appendParts(nil, params["boundary"], parts)
	case !isASCII(body) && encoding != "base64" && encoding != "quoted-printable":
		header.Set(encodingKey, "base64")
		body = appendBase64(nil, body)
	}
	var out []byte
	for _, key := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[key] {
			out = fmt.Appendf(out, "%s: %s\n", key, value)
		}
	}
	return append(append(out, '\n'), body...), nil
}

func (m *messageReader) safeParts(body []byte, boundary string, depth int) ([][]byte, error) {
	var parts [][]byte
	for r := multipart.NewReader(bytes.NewReader(body), boundary); ; {
		part, err := r.NextRawPart()
		if errors.Is(err, io.EOF) && len(parts) > 0 {
			return parts, nil
		}
		if err != nil {
			return nil, errBrokenMessage
		}
		if m.parts++; m.parts > maxParts {
			return nil, fmt.Errorf("the payload has more than %d MIME parts, which is the limit; merge some", maxParts)
		}
		content, err := io.ReadAll(part)
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) { // cloud-init needs no closing boundary
			return nil, errBrokenMessage
		}
		safe, err := m.safeEntity(part.Header, content, depth+1)
		if err != nil {
			return nil, err
		}
		parts = append(parts, safe)
	}
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}
