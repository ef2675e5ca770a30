package vmsize

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxPlaces is the most locations, and the most restrictions, of one entry.
// Azure gives an entry one location. Each is held against each restriction, so
// without a limit the cost would grow with their product.
const maxPlaces = 100

// sizes returns the entry's size once for each of its regions, or why it cannot be read.
func (e sku) sizes() ([]Size, error) {
	regions, infos, restrictions := e.Locations, e.LocationInfo, e.Restrictions
	switch {
	case !isName(e.Name):
		return nil, errNoName
	case e.ResourceType == "":
		return nil, errors.New("it has no resourceType")
	case max(len(regions), len(infos), len(restrictions)) > maxPlaces:
		return nil, fmt.Errorf("it has more than %d locations or restrictions", maxPlaces)
	}
	h, err := e.hardware()
	if err != nil {
		return nil, err
	}
	for _, info := range infos {
		regions = append(regions, info.Location)
	}
	regions = slices.DeleteFunc(regions, func(region string) bool { return !isName(region) })
	if len(regions) == 0 {
		return nil, errors.New("it has no location")
	}
	for _, r := range restrictions { // sorted, so that each region can search them
		sortKeys(r.Locations)
		slices.Sort(r.Zones)
	}
	sortKeys(regions)
	var sizes []Size
	for _, region := range slices.Compact(regions) {
		sizes = append(sizes, Size{hardware: h, offer: offerIn(region, infos, restrictions)})
	}
	return sizes, nil
}

func sortKeys(names []string) {
	for i, name := range names {
		names[i] = key(name)
	}
	slices.Sort(names)
}

// offerIn works out the usable zones: those listed for the region, less those
// that a restriction takes away. The lists of each restriction must be sorted.
func offerIn(region string, infos []locationInfo, restrictions []restriction) *offer {
	o := &offer{region: region}
	var regular, extended bool
	for _, info := range infos {
		switch {
		case !isName(info.Location) || key(info.Location) != region:
		case len(info.ExtendedLocations) > 0:
			extended = true
		default:
			regular, o.zones = true, append(o.zones, info.Zones...)
			o.ultraZones, o.ultraKnown = info.ultraZones()
		}
	}
	o.edgeOnly = extended && !regular
	for _, r := range restrictions {
		// A restriction that names no location can only mean the entry's own.
		switch applies := len(r.Locations) == 0 || holds(r.Locations, region); {
		case applies && strings.EqualFold(r.Type, "Location"):
			o.restricted, o.zones = true, nil
		case applies && strings.EqualFold(r.Type, "Zone"):
			o.zones = slices.DeleteFunc(o.zones, func(zone string) bool { return holds(r.Zones, zone) })
		}
	}
	slices.Sort(o.zones)
	o.zones = slices.Compact(o.zones)
	return o
}

// ultraZones are not known if the details are left out, or have lost their zones.
func (info locationInfo) ultraZones() (zones []string, known bool) {
	for _, detail := range info.ZoneDetails {
		if !detail.HasUltraDisks {
			continue
		}
		if len(detail.Zones) == 0 {
			return nil, false
		}
		zones = append(zones, detail.Zones...)
	}
	slices.Sort(zones)
	return slices.Compact(zones), info.ZoneDetails != nil
}

func holds(sorted []string, text string) bool {
	_, found := slices.BinarySearch(sorted, text)
	return found
}
