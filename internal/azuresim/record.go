package azuresim

import (
	"net/http"
	"slices"
	"strings"
)

// Record holds what the lists really showed to a client. A call that failed, or
// whose answer was lost, leaves nothing in it.
type Record struct {
	// Listings are in the order of their first pages.
	Listings []*Listing
	// Reads has the reads by name and the operation polls that returned 200 or 404, in order.
	Reads []Call
}

// Listing is one pass over a list, with all the pages that were served. Its entries
// are copies of the truth behind them, so they also have what a list hides.
type Listing struct {
	List List
	// ScaleSet is set for instances and interfaces.
	ScaleSet string
	// ScaleSets have no Instances.
	ScaleSets []ScaleSet
	Settings  []*Setting
	// Instances, in a list of interfaces, are their owners.
	Instances []Instance
	// Omitted counts the entries that [Cloud.OmitOnce] left out.
	Omitted int
	// Stale is whether the list was frozen, lagged or had a deleted scale set in it.
	Stale bool
	// Complete is whether the last page was served.
	Complete bool

	// continues is set for a page after the first.
	continues bool
}

// Record starts a new record, which grows until the next is started. Nothing is
// recorded before the first.
func (c *Cloud) Record() *Record {
	c.record = &Record{}
	return c.record
}

// Last returns the latest listing of a list, or nil if none was served.
func (r *Record) Last(list List, scaleSet string) *Listing {
	for _, l := range slices.Backward(r.Listings) {
		if l.List == list && strings.EqualFold(l.ScaleSet, scaleSet) {
			return l
		}
	}
	return nil
}

// addRead records a call if it is a read by name whose response says whether the resource exists.
func (r *Record) addRead(call Call, response *answer) {
	isConclusive := response.status == http.StatusOK || response.status == http.StatusNotFound
	if r != nil && isConclusive && call.IsReadByName() {
		call.Status, call.Code = response.status, response.code
		r.Reads = append(r.Reads, call)
	}
}

func (r *Record) add(page *Listing) {
	if page == nil {
		return
	}
	l := r.Last(page.List, page.ScaleSet)
	if l == nil || !page.continues {
		r.Listings = append(r.Listings, page)
		return
	}
	l.ScaleSets = append(l.ScaleSets, page.ScaleSets...)
	l.Settings = append(l.Settings, page.Settings...)
	l.Instances = append(l.Instances, page.Instances...)
	l.Stale, l.Complete = l.Stale || page.Stale, page.Complete
}

// Each of these copies the entries only if there is a record to take them.

func (l *Listing) addScaleSets(r *Record, sets []*ScaleSet) {
	if r != nil {
		l.ScaleSets = values(sets)
		for n := range l.ScaleSets {
			l.ScaleSets[n].Instances = nil
		}
	}
}

func (l *Listing) addSettings(r *Record, settings []*Setting) {
	if r != nil {
		l.Settings = slices.Clone(settings)
	}
}

func (l *Listing) addInstances(r *Record, instances []*Instance) {
	if r != nil {
		l.Instances = values(instances)
	}
}
