package azuresim

import (
	"slices"
	"strings"
)

// omission makes one listing wrong, on all of its pages.
type omission struct {
	list     List
	scaleSet string
	// keys is empty if everything is left out.
	keys    map[string]bool
	started bool
}

func (o *omission) omits(key string) bool { return len(o.keys) == 0 || o.keys[key] }

// OmitOnce makes the next listing of one list leave out some entries, on all of
// its pages. The keys are names, or instance IDs in decimal, and with none the list
// is empty. scaleSet is empty but for instances and interfaces. A second call for
// the same list makes the listing after that one wrong.
func (c *Cloud) OmitOnce(list List, scaleSet string, keys ...string) {
	o := &omission{list: list, scaleSet: strings.ToLower(scaleSet), keys: map[string]bool{}}
	for _, key := range keys {
		o.keys[strings.ToLower(key)] = true
	}
	c.omissions = append(c.omissions, o)
}

// Omitting reports whether an omission still waits for its listing.
func (c *Cloud) Omitting() bool {
	return slices.ContainsFunc(c.omissions, func(o *omission) bool { return !o.started })
}

// CancelOmissions makes the lists whole again.
func (c *Cloud) CancelOmissions() { c.omissions = nil }

// omissionFor returns the omission that applies to a page, or nil. One lasts from
// a first page to the next, since a client may stop at any page.
func (c *Cloud) omissionFor(list List, scaleSet string, firstPage bool) *omission {
	applies := func(o *omission) bool { return o.list == list && o.scaleSet == scaleSet }
	if firstPage {
		c.omissions = slices.DeleteFunc(c.omissions, func(o *omission) bool { return applies(o) && o.started })
	}
	for _, o := range c.omissions {
		if applies(o) && (firstPage || o.started) {
			o.started = true
			return o
		}
	}
	return nil
}
