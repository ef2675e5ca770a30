package bootstrap

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	maxUnpacked = 4 << 20
	byteOrder   = "\uFEFF"
	whiteSpace  = " \t\r\n"
)

// Payload is bootstrap data, plain or gzipped. The zero value is data that has
// not arrived yet. Compare payloads with [Payload.Equal], not with ==.
type Payload struct {
	encoded *string      // fmt prints a nested pointer as an address
	result  *buildResult // set by [Prepare]
}

// NewPayload returns the payload with these bytes, as in the "value" key of a
// bootstrap Secret.
func NewPayload(data []byte) Payload {
	if len(data) == 0 {
		return Payload{}
	}
	return Payload{encoded: new(base64.StdEncoding.EncodeToString(data))}
}

// PayloadFromBase64 returns the payload that text encodes. White space, as from
// wrapped lines, is ignored. [Build] reports text that is not base64.
func PayloadFromBase64(text string) Payload {
	if text == "" {
		return Payload{}
	}
	var encoded strings.Builder
	encoded.Grow(len(text))
	for line := range strings.FieldsSeq(text) {
		encoded.WriteString(line)
	}
	return Payload{encoded: new(encoded.String())}
}

// IsZero reports whether there is no payload.
func (p Payload) IsZero() bool { return p.encoded == nil }

// Equal reports whether p and q hold the same bytes.
func (p Payload) Equal(q Payload) bool { return ptr.Value(p.encoded) == ptr.Value(q.encoded) }

// Digest returns a hex SHA-256 that changes when the payload does.
func (p Payload) Digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(ptr.Value(p.encoded))))
}

// String returns "[redacted]", or "" for the zero value.
func (p Payload) String() string {
	if p.IsZero() {
		return ""
	}
	return "[redacted]"
}

// Format prints [Payload.String] for every verb.
func (p Payload) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, p.String()) }

// MarshalText returns [Payload.String], so encoders and loggers show no secret.
func (p Payload) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

var errEmptyPayload = errors.New("the payload is empty, so no node could join; check the bootstrap provider")

// decode returns the payload's bytes as they are.
func (p Payload) decode() ([]byte, error) {
	if p.IsZero() {
		return nil, fmt.Errorf("%w: the payload is empty; wait for the bootstrap provider to write it", ErrNoPayload)
	}
	if len(*p.encoded) > base64.StdEncoding.EncodedLen(maxUnpacked) {
		return nil, fmt.Errorf("%w: the payload has more than 4 MiB, and Azure takes %d bytes; make it smaller", ErrTooLarge, MaxSize)
	}
	data, err := base64.StdEncoding.DecodeString(*p.encoded)
	if err != nil {
		return nil, fmt.Errorf("the payload is not base64 (%w); encode it with the standard alphabet and padding", err)
	}
	return data, nil
}

// open returns the payload as UTF-8 with no byte order mark.
func (p Payload) open() (text []byte, gzipped bool, err error) {
	if text, err = p.decode(); err != nil {
		return nil, false, err
	}
	if gzipped = bytes.HasPrefix(text, []byte{0x1f, 0x8b}); gzipped {
		if text, err = gunzip(text); err != nil {
			return nil, false, fmt.Errorf("the payload is broken gzip (%w); compress it again", err)
		}
	}
	switch {
	case len(text) > maxUnpacked:
		return nil, false, fmt.Errorf("%w: the payload unpacks to more than 4 MiB, and Azure takes %d bytes; make it smaller", ErrTooLarge, MaxSize)
	case !utf8.Valid(text):
		return nil, false, errors.New("the payload is not valid UTF-8, so the node would drop it; save it as UTF-8")
	case len(bytes.TrimLeft(text, whiteSpace+byteOrder)) == 0:
		return nil, false, errEmptyPayload
	}
	return bytes.TrimPrefix(text, []byte(byteOrder)), gzipped, nil
}

// gunzip stops one byte past the limit, whatever the stream would expand to.
func gunzip(data []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, maxUnpacked+1))
}
