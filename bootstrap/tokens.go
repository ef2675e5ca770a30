package bootstrap

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
)

var kubeadmToken = regexp.MustCompile(`[a-z0-9]{6}\.[a-z0-9]{16}`)

// DigestWithoutTokens is equal for two payloads that differ only in their kubeadm join tokens.
// For a payload that cannot be decoded it is [Payload.Digest].
func (p Payload) DigestWithoutTokens() string {
	text, _, err := p.open()
	if err != nil {
		return p.Digest()
	}
	sum := sha256.Sum256(kubeadmToken.ReplaceAllLiteral(text, nil))
	return hex.EncodeToString(sum[:])
}
