package azuresim

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// spelling writes decoded JSON as Azure answers it, with sorted keys. The odd
// spelling differs wherever Azure's may, and means the same.
type spelling int

const (
	usualSpelling spelling = iota
	oddSpelling
)

func (c *Cloud) spelling() spelling {
	if c.OddCase {
		return oddSpelling
	}
	return usualSpelling
}

var galleryKeywords = strings.NewReplacer("/community", "/Community", "/shared", "/Shared", "/images/", "/Images/", "/versions/", "/Versions/")

// respell writes the text under a key, of the object that is itself under parent.
func (sp spelling) respell(parent, key, text string) string {
	if sp == usualSpelling || parent == "tags" {
		return text
	}
	switch key {
	case "id", "targetResourceUri", "metricResourceUri":
		parts := strings.Split(strings.ToLower(text), "/")
		if len(parts) > 4 {
			parts[4] = strings.ToUpper(parts[4]) // the group
		}
		return strings.Join(parts, "/")
	case "communityGalleryImageId", "sharedGalleryImageId":
		return galleryKeywords.Replace(text)
	case "publisher", "offer", "sku":
		if parent == "imageReference" { // A plan has a publisher too, whose letter case matters.
			return strings.ToUpper(text)
		}
	case "cooldown", "timeWindow", "timeGrain":
		return strings.Replace(text, "PT", "PT0H", 1) + "0S"
	}
	return text
}

func (sp spelling) appendValue(out []byte, parent, key string, value any) []byte {
	if key == "settings" { // Azure does not read an extension's settings.
		sp = usualSpelling
	}
	switch v := value.(type) {
	case Object:
		return closeWith(sp.appendMembers(append(out, '{'), key, v), '}')
	case []any:
		out = append(out, '[')
		reversed := sp == oddSpelling && oneOf(key, "zones", "rules", "dataDisks")
		for n := range v {
			if reversed {
				n = len(v) - 1 - n
			}
			out = append(sp.appendValue(out, parent, key, v[n]), ',')
		}
		return closeWith(out, ']')
	case string:
		return appendString(out, sp.respell(parent, key, v))
	case bool:
		return strconv.AppendBool(out, v)
	case float64:
		return strconv.AppendFloat(out, v, 'f', -1, 64)
	}
	text, err := json.Marshal(value)
	if err != nil { // An actor stored a value that JSON cannot hold.
		return append(out, "null"...)
	}
	return append(out, text...)
}

// appendMembers writes the members of the object under a key, each with a comma
// after it, but for those that are named.
func (sp spelling) appendMembers(out []byte, key string, o Object, but ...string) []byte {
	names := make([]string, 0, 16)
	for name := range o {
		names = append(names, name)
	}
	slices.Sort(names)
	odd := sp == oddSpelling
	for _, name := range names {
		// An absent price reads as -1.
		if oneOf(name, but...) || (odd && name == "billingProfile" && At[float64](o, "billingProfile.maxPrice") == -1) {
			continue
		}
		out = append(appendString(out, name), ':')
		out = append(sp.appendValue(out, key, name, o[name]), ',')
	}
	if odd && key == "storageProfile" && o["diskControllerType"] == nil {
		out = append(out, `"diskControllerType":"SCSI",`...)
	}
	return out
}

// closeWith ends an object or an array, in place of its last comma if it has one.
func closeWith(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

// isPlain reports whether JSON holds the text with no escape.
func isPlain(text string) bool {
	for n := range len(text) {
		if b := text[n]; b < ' ' || b > '~' || b == '"' || b == '\\' {
			return false
		}
	}
	return true
}

func appendString(out []byte, text string) []byte {
	if !isPlain(text) {
		quoted, _ := json.Marshal(text) // a string always encodes
		return append(out, quoted...)
	}
	return append(append(append(out, '"'), text...), '"')
}

// appendMember writes a member whose value is text, and a comma.
func appendMember(out []byte, key, text string) []byte {
	return append(appendString(appendAll(out, `"`, key, `":`), text), ',')
}

func appendAll(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = append(out, text...)
	}
	return out
}

func appendInt(out []byte, n int) []byte { return strconv.AppendInt(out, int64(n), 10) }
