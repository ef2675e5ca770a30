package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// digester is a concern whose entries in the digest differ from its description.
type digester interface{ digest() []Change }

// Digest identifies the spec, so that a plan can recognise an update that it has
// sent before. It leaves out Name and MixedImages.
//
// States store it, so it never changes for a given spec. To reword a concern's
// description, keep the old entries in a [digester].
func (s Spec) Digest() string {
	var entries []Change
	for _, c := range s.concerns() {
		if own, ok := c.(digester); ok {
			entries = append(entries, own.digest()...)
		} else {
			entries = append(entries, c.describe()...)
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", entries))
	return hex.EncodeToString(sum[:8])
}
