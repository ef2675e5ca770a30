package pool

import "github.com/azuremachinepool/azure-machinepool/internal/state"

// State is what Azure cannot tell about a pool: its scope, the pinned zones, a
// digest of each scale set's custom data, which tags are ours, and a roll's
// target and leaving instances. It is small, versioned JSON with no secret.
//
// Store it when a [SaveState] step says so, in an annotation, since clusterctl
// move drops status. The zero value is a new pool or a lost state, and another
// pool's state counts as zero. A State never changes, and == compares two.
type State struct{ text string }

// maxStateText is twice what all the annotations of a Kubernetes object can hold.
const maxStateText = 512 << 10

// ParseState reads what [State.String] or [State.MarshalJSON] wrote, in this or
// any earlier release. Empty text, null and {} are the zero State. A newer
// version, damaged text, more than 512 KiB or more than 10,000 instances is an [ErrState].
func ParseState(text []byte) (State, error) {
	if len(text) > maxStateText {
		return State{}, fault(ErrState, "state", "has %d bytes, and the limit is %d; restore it, or remove it to go on as with a lost one", len(text), maxStateText)
	}
	canonical, err := state.Canonical(text)
	if err != nil {
		return State{}, fault(ErrState, "state", "%v", err)
	}
	return State{canonical}, nil
}

// IsZero reports whether s is the zero State.
func (s State) IsZero() bool { return s.text == "" }

// Equal reports whether s == t. It is there for go-cmp.
func (s State) Equal(t State) bool { return s == t }

// String returns the state as one line of JSON.
func (s State) String() string {
	if s.IsZero() {
		return "{}"
	}
	return s.text
}

// MarshalJSON returns [State.String].
func (s State) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalJSON is [ParseState].
func (s *State) UnmarshalJSON(text []byte) error {
	parsed, err := ParseState(text)
	if err == nil {
		*s = parsed
	}
	return err
}
