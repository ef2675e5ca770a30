// Package providerid formats and parses the provider IDs of uniform scale sets
// and their instances.
//
// Cluster API matches a Node to its pool by comparing these IDs as text, and
// deletes a Node that matches none. So an ID has one spelling, the cloud
// provider's:
//
//	azure:///subscriptions/<s>/resourceGroups/<g>/providers/Microsoft.Compute/virtualMachineScaleSets/<name>/virtualMachines/<n>
//
// The subscription and the group are in lower case, the keywords are as shown,
// and the name is as given. [ScaleSet] and [Instance] are small values that can
// be compared with == and used as map keys. Their zero values print as "".
package providerid

import "strings"

const (
	scheme           = "azure://"
	subscriptionsKey = "/subscriptions/"
	groupsKey        = "/resourceGroups/"
	scaleSetsKey     = "/providers/Microsoft.Compute/virtualMachineScaleSets/"
	instancesKey     = "/virtualMachines/"
)

// ScaleSet identifies a scale set.
type ScaleSet struct{ subscription, group, name string }

// NewScaleSet returns the ID with these parts. None may be empty or hold a "/".
func NewScaleSet(subscriptionID, resourceGroup, name string) (ScaleSet, error) {
	for _, part := range [...]struct{ what, text string }{
		{"subscription", subscriptionID}, {"resource group", resourceGroup}, {"scale set name", name},
	} {
		if part.text == "" || strings.Contains(part.text, "/") {
			return ScaleSet{}, &Error{Input: part.text, Reason: "the " + part.what + ` must not be empty or hold a "/"`}
		}
	}
	return ScaleSet{strings.ToLower(subscriptionID), strings.ToLower(resourceGroup), name}, nil
}

// SubscriptionID returns the subscription, in lower case.
func (s ScaleSet) SubscriptionID() string { return s.subscription }

// ResourceGroup returns the resource group, in lower case.
func (s ScaleSet) ResourceGroup() string { return s.group }

// Name returns the scale set's name.
func (s ScaleSet) Name() string { return s.name }

// IsZero reports whether s is the zero value, which identifies nothing.
func (s ScaleSet) IsZero() bool { return s.name == "" }

// EqualFold reports whether s and t are the same scale set to Azure, which
// ignores letter case in names. Use it for IDs that came from Azure.
func (s ScaleSet) EqualFold(t ScaleSet) bool {
	return strings.EqualFold(s.name, t.name) && s.group == t.group && s.subscription == t.subscription
}

// Instance returns the ID of one of the scale set's instances. The instance ID
// is Azure's decimal number.
func (s ScaleSet) Instance(instanceID string) (Instance, error) {
	switch {
	case s.IsZero():
		return Instance{}, &Error{Input: instanceID, Reason: "the zero ScaleSet has no instances"}
	case !isDecimal(instanceID):
		return Instance{}, &Error{Input: instanceID, Reason: notDecimal}
	}
	return Instance{s, instanceID}, nil
}

// String returns the provider ID.
func (s ScaleSet) String() string {
	if s.IsZero() {
		return ""
	}
	return scheme + subscriptionsKey + s.subscription + groupsKey + s.group + scaleSetsKey + s.name
}

// ResourceID returns the ARM resource ID: the provider ID without "azure://".
func (s ScaleSet) ResourceID() string { return strings.TrimPrefix(s.String(), scheme) }

// MarshalText returns the provider ID, which is empty for the zero value.
func (s ScaleSet) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is [ParseScaleSet], but empty text gives the zero value.
func (s *ScaleSet) UnmarshalText(text []byte) error { return unmarshal(s, text, ParseScaleSet) }

// Instance identifies an instance of a scale set.
type Instance struct {
	set ScaleSet
	id  string
}

// ScaleSet returns the instance's scale set.
func (i Instance) ScaleSet() ScaleSet { return i.set }

// InstanceID returns Azure's decimal number for the instance. It is unique only
// within the scale set, and may be used again after the instance is deleted.
func (i Instance) InstanceID() string { return i.id }

// IsZero reports whether i is the zero value, which identifies nothing.
func (i Instance) IsZero() bool { return i.id == "" }

// String returns the provider ID.
func (i Instance) String() string {
	if i.IsZero() {
		return ""
	}
	s := i.set
	return scheme + subscriptionsKey + s.subscription + groupsKey + s.group + scaleSetsKey + s.name + instancesKey + i.id
}

// ResourceID returns the ARM resource ID: the provider ID without "azure://".
func (i Instance) ResourceID() string { return strings.TrimPrefix(i.String(), scheme) }

// MarshalText returns the provider ID, which is empty for the zero value.
func (i Instance) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// UnmarshalText is [ParseInstance], but empty text gives the zero value.
func (i *Instance) UnmarshalText(text []byte) error { return unmarshal(i, text, ParseInstance) }

func unmarshal[ID ScaleSet | Instance](dst *ID, text []byte, parse func(string) (ID, error)) (err error) {
	var id ID
	if len(text) > 0 {
		if id, err = parse(string(text)); err != nil {
			return err
		}
	}
	*dst = id
	return nil
}
