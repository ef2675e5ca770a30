package providerid

import (
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

const (
	noScheme   = `it does not start with "` + scheme + `"`
	notDecimal = "the instance ID must be a decimal number, as in a uniform scale set"
)

// Error is the type of every error in this package.
type Error struct {
	// Input is the ID, or the part of one, that was refused.
	Input string
	// Reason says what is wrong with it.
	Reason string
}

// Error gives the input and the reason.
func (e *Error) Error() string { return "invalid ID " + quote.Text(e.Input) + ": " + e.Reason }

// ParseScaleSet reads a scale set's provider ID, in any letter case. It
// allocates only if the subscription or the group is not in lower case.
func ParseScaleSet(providerID string) (ScaleSet, error) {
	path, ok := cutKeyword(providerID, scheme)
	if !ok {
		return ScaleSet{}, &Error{Input: providerID, Reason: noScheme}
	}
	return scaleSetAt(path, providerID)
}

// ParseInstance reads an instance's provider ID, as [ParseScaleSet] reads a scale set's.
func ParseInstance(providerID string) (Instance, error) {
	path, ok := cutKeyword(providerID, scheme)
	if !ok {
		return Instance{}, &Error{Input: providerID, Reason: noScheme}
	}
	return instanceAt(path, providerID)
}

// ScaleSetFromResourceID reads a scale set's ARM resource ID, in any letter case.
func ScaleSetFromResourceID(resourceID string) (ScaleSet, error) {
	return scaleSetAt(resourceID, resourceID)
}

// InstanceFromResourceID reads an instance's ARM resource ID, in any letter case.
func InstanceFromResourceID(resourceID string) (Instance, error) {
	return instanceAt(resourceID, resourceID)
}

func scaleSetAt(path, input string) (ScaleSet, error) {
	set, rest, reason := cutScaleSet(path)
	if reason == "" && rest != "" {
		reason = "text follows the scale set's name"
	}
	if reason != "" {
		return ScaleSet{}, &Error{Input: input, Reason: reason}
	}
	return set, nil
}

func instanceAt(path, input string) (Instance, error) {
	set, rest, reason := cutScaleSet(path)
	id, ok := cutKeyword(rest, instancesKey)
	switch {
	case reason != "":
	case !ok:
		reason = "expected " + instancesKey + "<instance ID> after the scale set's name"
	case !isDecimal(id):
		reason = notDecimal
	default:
		return Instance{set, id}, nil
	}
	return Instance{}, &Error{Input: input, Reason: reason}
}

// cutScaleSet reads segments by position, so that it also works for a resource
// group with a name such as "providers".
func cutScaleSet(path string) (set ScaleSet, rest, reason string) {
	subscription, rest := cutSegment(path, subscriptionsKey)
	if subscription == "" {
		return set, "", "expected " + subscriptionsKey + "<subscription> first"
	}
	group, rest := cutSegment(rest, groupsKey)
	if group == "" {
		return set, "", "expected " + groupsKey + "<group> after the subscription"
	}
	name, rest := cutSegment(rest, scaleSetsKey)
	if name == "" {
		return set, "", "expected " + scaleSetsKey + "<name> after the group"
	}
	return ScaleSet{strings.ToLower(subscription), strings.ToLower(group), name}, rest, ""
}

// cutSegment returns the path segment after keyword, or "" if there is none.
func cutSegment(path, keyword string) (segment, rest string) {
	path, _ = cutKeyword(path, keyword)
	segment, _, _ = strings.Cut(path, "/")
	return segment, path[len(segment):]
}

// cutKeyword returns what follows keyword, or "" if s does not start with it.
func cutKeyword(s, keyword string) (rest string, ok bool) {
	n := len(keyword)
	if len(s) < n || !strings.EqualFold(s[:n], keyword) {
		return "", false
	}
	return s[n:], true
}

func isDecimal(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
