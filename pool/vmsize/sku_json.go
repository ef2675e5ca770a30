package vmsize

import (
	"github.com/go-json-experiment/json/jsontext"
)

// UnmarshalJSONFrom decodes an entry from the decoder's tokens. With reflection, and an option
// that checks each value's type, a region's list takes three times as long.
func (e *sku) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	r := &tokenReader{decoder: d}
	for name := range r.readMembers {
		switch string(name) {
		case "resourceType":
			e.ResourceType = r.readString()
		case "name":
			e.Name = r.readString()
		case "family":
			e.Family = r.readString()
		case "capabilities":
			r.readCapabilities(&e.Capabilities)
		case "locations":
			e.Locations = r.readStrings()
		case "locationInfo":
			e.LocationInfo = readList(r, r.readLocationInfo)
		case "restrictions":
			e.Restrictions = readList(r, r.readRestriction)
		default:
			r.readValue()
		}
	}
	return r.err
}

func (r *tokenReader) readCapabilities(values *capabilityValues) {
	var nameBuffer, valueBuffer [maxName]byte
	for range r.readItems {
		name, value := nameBuffer[:0], valueBuffer[:0]
		for member := range r.readMembers {
			switch string(member) {
			case "name":
				name = append(name[:0], r.readStringBytes()...)
			case "value": // Azure sends only strings, but an unknown capability could have any value.
				value = append(value[:0], r.readValue()...)
			default:
				r.readValue()
			}
		}
		values.set(name, value)
	}
}

func (r *tokenReader) readLocationInfo() (info locationInfo) {
	for name := range r.readMembers {
		switch string(name) {
		case "location":
			info.Location = r.readString()
		case "zones":
			info.Zones = r.readStrings()
		case "extendedLocations":
			info.ExtendedLocations = r.readStrings()
		case "zoneDetails":
			info.ZoneDetails = readList(r, r.readZoneDetail)
		default:
			r.readValue()
		}
	}
	return info
}

func (r *tokenReader) readZoneDetail() zoneDetail {
	var zones []string
	var capabilities capabilityValues
	for name := range r.readMembers {
		switch string(name) {
		case "name", "Name": // Azure's specification has the first, and Azure sends the second.
			zones = append(zones, r.readStrings()...)
		case "capabilities":
			r.readCapabilities(&capabilities)
		default:
			r.readValue()
		}
	}
	return newZoneDetail(zones, capabilities)
}

func (r *tokenReader) readRestriction() (result restriction) {
	for name := range r.readMembers {
		switch string(name) {
		case "type":
			result.Type = r.readString()
		case "values":
			result.Locations = append(result.Locations, r.readStrings()...)
		case "restrictionInfo":
			r.readRestrictionInfo(&result)
		default:
			r.readValue()
		}
	}
	return result
}

func (r *tokenReader) readRestrictionInfo(result *restriction) {
	for name := range r.readMembers {
		switch string(name) {
		case "locations":
			result.Locations = append(result.Locations, r.readStrings()...)
		case "zones":
			result.Zones = r.readStrings()
		default:
			r.readValue()
		}
	}
}
