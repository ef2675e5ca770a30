package clustersim

import (
	"fmt"
	"time"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
)

// KubeadmTokenTTL is the default of [Tokens.TTL].
const KubeadmTokenTTL = 15 * time.Minute

// Tokens is Cluster API's bootstrap provider. It numbers its join tokens from 1. Token 0 stands for any
// bootstrap data that it did not issue.
type Tokens struct {
	// TTL is the time from a token's issue to its expiry. Tokens expire only while Interval is set.
	TTL time.Duration
	// TokenFormat formats a token from its number, and PayloadFormat the bootstrap data from the token.
	TokenFormat, PayloadFormat string

	interval         time.Duration
	current, highest int
	issuedAt         map[int]time.Time
	// numbers caches the result of Identify.
	numbers  map[string]int
	now      func() time.Time
	contains func(customData, text string) bool
}

func newTokens(now func() time.Time, contains func(customData, text string) bool) Tokens {
	return Tokens{
		TTL: KubeadmTokenTTL, TokenFormat: "abcdef.%016d",
		PayloadFormat: "#cloud-config\nruncmd:\n  - kubeadm join --token %s 10.0.0.100:6443\n",
		issuedAt:      map[int]time.Time{}, numbers: map[string]int{}, now: now, contains: contains,
	}
}

// SetInterval replaces the token at every interval, counted from now. With 0 no token rotates or expires.
func (t *Tokens) SetInterval(interval time.Duration) {
	if t.current == 0 {
		t.Rotate()
	}
	t.interval, t.issuedAt[0], t.issuedAt[t.current] = max(interval, 0), t.now(), t.now()
}

// Disable stops the rotation and the expiry, and leaves the pool's inputs their own bootstrap data.
func (t *Tokens) Disable() { t.interval, t.current = 0, 0 }

// Interval returns the value of [Tokens.SetInterval].
func (t *Tokens) Interval() time.Duration { return t.interval }

// Rotate issues a new token now.
func (t *Tokens) Rotate() { t.Select(t.highest + 1) }

// Select makes a token the current one, and issues it if it is new.
func (t *Tokens) Select(number int) {
	t.current, t.highest = number, max(t.highest, number)
	if t.issuedAt[number].IsZero() {
		t.issuedAt[number] = t.now()
	}
}

// Current returns the number of the token for the pool's inputs, or 0 if none was issued.
func (t *Tokens) Current() int {
	t.rotateIfDue()
	return t.current
}

// Highest returns the highest number that was issued.
func (t *Tokens) Highest() int { return t.highest }

// IssuedAt returns the time at which a token was issued.
func (t *Tokens) IssuedAt(number int) time.Time { return t.issuedAt[number] }

// NextRotation returns the time at which the current token is replaced, if an interval is set.
func (t *Tokens) NextRotation() time.Time { return t.issuedAt[t.Current()].Add(t.interval) }

func (t *Tokens) rotateIfDue() {
	if age := t.now().Sub(t.issuedAt[t.current]); t.interval > 0 && age >= t.interval {
		t.Rotate()
		t.issuedAt[t.current] = t.now().Add(-age % t.interval)
	}
}

// FormatToken returns the text of a token.
func (t *Tokens) FormatToken(number int) string { return fmt.Sprintf(t.TokenFormat, number) }

// FormatPayload returns the bootstrap data with a token.
func (t *Tokens) FormatPayload(number int) []byte {
	return fmt.Appendf(nil, t.PayloadFormat, t.FormatToken(number))
}

// Payload returns the bootstrap data with the current token.
func (t *Tokens) Payload() bootstrap.Payload {
	return bootstrap.NewPayload(t.FormatPayload(t.Current()))
}

// Identify returns the number of the token in base64 custom data.
func (t *Tokens) Identify(customData string) int {
	number, isCached := t.numbers[customData]
	if !isCached {
		number = t.highest
		for number > 0 && !t.contains(customData, t.FormatToken(number)) {
			number--
		}
		t.numbers[customData] = number
	}
	return number
}

// IsCurrent reports whether base64 custom data has the current token.
func (t *Tokens) IsCurrent(customData string) bool { return t.Current() == t.Identify(customData) }

// IsValid reports whether a token is unexpired at a time.
func (t *Tokens) IsValid(number int, at time.Time) bool {
	return t.interval == 0 || at.Before(t.issuedAt[number].Add(t.TTL))
}

// CanJoin reports whether an instance with base64 custom data can join at a time.
func (t *Tokens) CanJoin(customData string, at time.Time) bool {
	return t.interval == 0 || t.IsValid(t.Identify(customData), at)
}
