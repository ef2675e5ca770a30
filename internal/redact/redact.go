// Package redact finds and hides the secrets in a cloud provider's
// configuration, and in any JSON that holds one, such as a cluster's exports.
//
// A secret is the value of a key that ends in "secret" or "password", at any
// depth and in any letter case. That covers aadClientSecret and
// aadClientCertPassword, and leaves out keys such as secretName. Null, "" and
// booleans are no secrets. A string that names one of those two keys is a secret
// too, since it may be a whole configuration that was quoted once too often.
package redact

import (
	"bytes"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// mask is the JSON that stands in for a secret.
const mask = `"[redacted]"`

// HasSecret reports whether a document holds a secret. One that cannot be read
// as JSON may, so it counts.
func HasSecret(document []byte) bool { return len(find(document)) > 0 }

// JSON returns a document with each secret replaced by the string "[redacted]",
// and all else as it was written. If the document cannot be read as JSON, that
// string replaces all of it. With nothing to hide, the result is the argument itself.
func JSON(document []byte) []byte {
	secrets := find(document)
	if len(secrets) == 0 {
		return document
	}
	var out []byte
	copied := 0
	for _, secret := range secrets {
		out = append(append(out, document[copied:secret.start]...), mask...)
		copied = secret.end
	}
	return append(out, document[copied:]...)
}

// span is the place of a value in its document.
type span struct{ start, end int }

func find(document []byte) []span {
	if len(bytes.TrimSpace(document)) > 0 && jsonread.Check(document) != nil {
		return []span{{0, len(document)}}
	}
	return appendSecrets(nil, jsonread.NewCursor(document), false)
}

func appendSecrets(secrets []span, c *jsonread.Cursor, underSecretKey bool) []span {
	switch start, kind := c.Offset(), c.Kind(); {
	case kind == jsonread.Null || kind == jsonread.Bool:
	case underSecretKey || kind == jsonread.String:
		if raw := c.Raw(); (underSecretKey && string(raw) != `""`) || namesSecretKey(raw) {
			secrets = append(secrets, span{start, start + len(raw)})
		}
	case kind == jsonread.Object:
		for key := range c.Fields {
			name := fold(key)
			secrets = appendSecrets(secrets, c, strings.HasSuffix(name, "SECRET") || strings.HasSuffix(name, "PASSWORD"))
		}
	case kind == jsonread.Array:
		for range c.Items {
			secrets = appendSecrets(secrets, c, false)
		}
	}
	return secrets
}

func namesSecretKey(raw []byte) bool {
	text := fold(string(raw))
	return strings.Contains(text, "AADCLIENTSECRET") || strings.Contains(text, "AADCLIENTCERTPASSWORD")
}

// fold goes to upper case because that also turns "ſ" into "S", and Go's JSON
// decoder, which the cloud provider uses, takes the two for one letter.
func fold(text string) string { return strings.ToUpper(text) }
