package bootstrap

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
)

const lineLength = 76

// message joins whole parts, each with its headers, as multipart/mixed.
func message(parts ...[]byte) []byte {
	// Neither encoding below can produce "=_", so only a nested message can hold
	// the boundary. No text can hold its own hash.
	boundary := "=_captf"
	if slices.ContainsFunc(parts, func(part []byte) bool { return bytes.Contains(part, []byte(boundary)) }) {
		boundary = fmt.Sprintf("=_%x", sha256.Sum256(bytes.Join(parts, nil)))
	}
	header := fmt.Sprintf("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n\n", boundary)
	return appendParts([]byte(header), boundary, parts)
}

func appendParts(out []byte, boundary string, parts [][]byte) []byte {
	size := len("----\n") + len(boundary)
	for _, part := range parts {
		size += len("--\n\n") + len(boundary) + len(part)
	}
	out = slices.Grow(out, size)
	for _, part := range parts {
		out = append(fmt.Appendf(out, "--%s\n", boundary), part...)
		out = append(out, '\n')
	}
	return fmt.Appendf(out, "--%s--\n", boundary)
}

func partHeader(contentType, encoding string) []byte {
	return fmt.Appendf(nil, "Content-Type: %s\nContent-Transfer-Encoding: %s\n\n", contentType, encoding)
}

func base64Part(contentType string, body []byte) []byte {
	return appendBase64(partHeader(contentType, "base64"), body)
}

func appendBase64(out, body []byte) []byte {
	const perLine = lineLength / 4 * 3
	out = slices.Grow(out, (len(body)/perLine+1)*(lineLength+1))
	for line := range slices.Chunk(body, perLine) {
		out = append(base64.StdEncoding.AppendEncode(out, line), '\n')
	}
	return out
}

// quotedPart encodes body as quoted-printable. It leaves line feeds as they
// are, where mime/quotedprintable would turn them into CRLF or escape them.
func quotedPart(contentType string, body []byte) []byte {
	const hex = "0123456789ABCDEF"
	out := slices.Grow(partHeader(contentType, "quoted-printable"), len(body)+len(body)/16)
	column := 0
	for i, c := range body {
		if c == '\n' {
			out, column = append(out, c), 0
			continue
		}
		width := 1
		if c == '=' || c < ' ' || c > '~' || (c == ' ' && (i+1 == len(body) || body[i+1] == '\n')) {
			width = len("=00")
		}
		if column += width; column >= lineLength {
			out, column = append(out, '=', '\n'), width
		}
		if width == 1 {
			out = append(out, c)
		} else {
			out = append(out, '=', hex[c>>4], hex[c&15])
		}
	}
	return out
}
