package vmsize

import (
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// sku is one entry of the size list, not yet checked. The SDK's pages and raw
// JSON both become this, so that one set of rules serves both.
type sku struct {
	ResourceType, Name, Family string
	Capabilities               capabilityValues
	Locations                  []string
	LocationInfo               []locationInfo
	Restrictions               []restriction
}

type locationInfo struct {
	Location string
	Zones    []string
	// ExtendedLocations is set if this is about edge zones, and not the region itself.
	ExtendedLocations []string
	// ZoneDetails is nil if the list leaves them out.
	ZoneDetails []zoneDetail
}

// zoneDetail is what a size can do in some zones only.
type zoneDetail struct {
	Zones         []string
	HasUltraDisks bool
}

func newZoneDetail(zones []string, capabilities capabilityValues) zoneDetail {
	return zoneDetail{Zones: zones, HasUltraDisks: strings.EqualFold(capabilities[capUltraSSDAvailable], "True")}
}

type restriction struct {
	Type string
	// Locations joins the restriction's "values" and "restrictionInfo.locations".
	Locations, Zones []string
}

func skuFromSDK(from armcompute.ResourceSKU) sku {
	e := sku{
		ResourceType: ptr.Value(from.ResourceType), Name: ptr.Value(from.Name), Family: ptr.Value(from.Family),
		Capabilities: valuesFromSDK(from.Capabilities), Locations: ptr.Values(from.Locations),
	}
	for _, info := range ptr.Values(from.LocationInfo) {
		e.LocationInfo = append(e.LocationInfo, locationInfo{
			Location: ptr.Value(info.Location), Zones: ptr.Values(info.Zones),
			ExtendedLocations: ptr.Values(info.ExtendedLocations), ZoneDetails: detailsFromSDK(info.ZoneDetails),
		})
	}
	for _, r := range ptr.Values(from.Restrictions) {
		info := ptr.Value(r.RestrictionInfo)
		e.Restrictions = append(e.Restrictions, restriction{
			Type:      string(ptr.Value(r.Type)),
			Locations: ptr.Values(slices.Concat(r.Values, info.Locations)),
			Zones:     ptr.Values(info.Zones),
		})
	}
	return e
}

func valuesFromSDK(from []*armcompute.ResourceSKUCapabilities) (values capabilityValues) {
	for _, c := range ptr.Values(from) {
		values.set([]byte(ptr.Value(c.Name)), []byte(ptr.Value(c.Value)))
	}
	return values
}

func detailsFromSDK(from []*armcompute.ResourceSKUZoneDetails) []zoneDetail {
	if from == nil {
		return nil
	}
	details := []zoneDetail{}
	for _, d := range ptr.Values(from) {
		details = append(details, newZoneDetail(ptr.Values(d.Name), valuesFromSDK(d.Capabilities)))
	}
	return details
}
