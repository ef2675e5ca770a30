package observe

import (
	"maps"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// Scope is where a pool lives, and what marks a resource as its own.
type Scope struct {
	SubscriptionID, ResourceGroup string
	// Desired is the name of the scale set that the inputs ask for. It may be empty.
	Desired string
	Owner   naming.Owner
	// UniqueIDs has the scale sets that are the pool's whatever their tags say, by name.
	// With an empty unique ID, any scale set of that name is the pool's.
	UniqueIDs map[string]string
}

func (s Scope) equal(t Scope) bool {
	return s.SubscriptionID == t.SubscriptionID && s.ResourceGroup == t.ResourceGroup && s.Desired == t.Desired &&
		s.Owner == t.Owner && maps.Equal(s.UniqueIDs, t.UniqueIDs)
}

// Focus lets the JSON methods skip the scale sets and settings of other pools.
func (l *Lists) Focus(s Scope) {
	if l.skipped == nil {
		l.focus = &s
	}
}

func (s Scope) ownsScaleSet(name, uniqueID string, ownership naming.Ownership) bool {
	storedID, isStored := s.UniqueIDs[name]
	isKnown := isStored && (storedID == "" || strings.EqualFold(storedID, uniqueID))
	return name != "" && (isOurs(ownership, name == s.Desired) || isKnown)
}

func uniqueID(set *armcompute.VirtualMachineScaleSet) string {
	return strings.ToLower(ptr.Value(ptr.Value(set.Properties).UniqueID))
}

func isOurs(ownership naming.Ownership, hasDesiredName bool) bool {
	return ownership == naming.Owned || (ownership == naming.Unclaimed && hasDesiredName)
}

// ScaleSetID returns the ARM resource ID of a scale set in the scope.
func (s Scope) ScaleSetID(name string) string {
	return s.resourceID("Microsoft.Compute/virtualMachineScaleSets", name)
}

// SettingID returns the ARM resource ID of an autoscale setting in the scope.
func (s Scope) SettingID(name string) string {
	return s.resourceID("Microsoft.Insights/autoscaleSettings", name)
}

// resourceID keeps the exports' spelling, because Azure's varies from call to call.
func (s Scope) resourceID(resourceType, name string) string {
	return "/subscriptions/" + s.SubscriptionID + "/resourceGroups/" + s.ResourceGroup + "/providers/" + resourceType + "/" + name
}

var generatedName = regexp.MustCompile(`(?i)-[0-9a-f]{8}$`)

func scaleSetName(set *armcompute.VirtualMachineScaleSet) string {
	return canonicalName(resourceName(set.Name, set.ID))
}

// canonicalName undoes any change of letter case in a name that we generated,
// since the provider IDs must match the Nodes' as text.
func canonicalName(name string) string {
	if lower := strings.ToLower(name); lower != name && generatedName.MatchString(name) {
		return lower
	}
	return name
}
