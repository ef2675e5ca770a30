package azuresim

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// List is a kind of list call.
type List string

// The lists. The last two are never stale.
const (
	ScaleSets  List = "scaleSets"
	Settings   List = "settings"
	Instances  List = "instances"
	Interfaces List = "interfaces"
	PublicIPs  List = "publicIPs"
	Sizes      List = "sizes"
	Usages     List = "usages"
)

// Page returns the first page of a list, as a raw client would get it. No hook or
// throttle sees the call, but it uses up an omission and is recorded.
func (c *Cloud) Page(list List, scaleSet string) []byte {
	a := c.list(list, strings.ToLower(scaleSet), &url.URL{RawQuery: "$expand=instanceView"})
	c.record.add(a.page)
	return a.body
}

// pager builds the answer to one call of a list.
type pager struct {
	cloud *Cloud
	url   *url.URL
	skip  int
	page  Listing
	body  []byte
}

func (c *Cloud) list(list List, scaleSet string, u *url.URL) *answer {
	s := find(c.sets, scaleSet)
	switch orphan := s == nil && (list == Instances || list == Interfaces || list == PublicIPs); {
	case orphan && c.ParentNotFound:
		return refuse(http.StatusNotFound, "ParentResourceNotFound")
	case orphan, list == Interfaces && c.EmptyInterfacesNotFound && len(c.shownInstances(list, scaleSet)) == 0:
		return refuse(http.StatusNotFound, "ResourceNotFound")
	}
	p := pager{cloud: c, url: u, page: Listing{List: list, ScaleSet: scaleSet, Stale: c.isStale(list)}}
	if strings.Contains(u.RawQuery, "skiptoken") {
		skip, _ := strconv.Atoi(u.Query().Get("$skiptoken")) // A bad token starts the list again.
		p.skip = max(0, skip)
	}
	switch list {
	case ScaleSets:
		p.page.addScaleSets(c.record, writePage(&p, c.shownScaleSets(), c.appendScaleSet))
	case Settings:
		p.page.addSettings(c.record, writePage(&p, c.shownSettings(), c.appendSetting))
	case Instances:
		withView, selected := strings.Contains(u.RawQuery, "expand=instanceView"), strings.Contains(u.RawQuery, "select=")
		write := func(out []byte, i *Instance) []byte { return c.appendInstance(out, s, i, withView, selected) }
		p.page.addInstances(c.record, writePage(&p, c.shownInstances(list, scaleSet), write))
	case Interfaces:
		write := func(out []byte, i *Instance) []byte { return c.appendInterface(out, s, i) }
		p.page.addInstances(c.record, writePage(&p, c.shownInstances(list, scaleSet), write))
	case PublicIPs:
		c.writePublicIPs(&p, s)
	case Sizes:
		writePage(&p, offeredIn(c.sizes, u.Query().Get("$filter")), appendCatalogItem)
	case Usages:
		writePage(&p, c.usages, appendCatalogItem)
	default:
		return refuse(http.StatusNotImplemented, "NotSimulated")
	}
	a := &answer{status: http.StatusOK, body: p.body}
	if c.record != nil {
		a.page = &p.page
	}
	return a
}

// writePage writes the part of a list that the call asks for, and returns its entries.
func writePage[V named](p *pager, entries []V, write func([]byte, V) []byte) []V {
	c := p.cloud
	if o := c.omissionFor(p.page.List, p.page.ScaleSet, p.skip == 0); o != nil {
		all := len(entries)
		entries = slices.DeleteFunc(slices.Clone(entries), func(v V) bool { return o.omits(v.key()) })
		p.page.Omitted = all - len(entries)
	}
	entries = entries[min(p.skip, len(entries)):]
	p.page.continues, p.page.Complete = p.skip > 0, c.PageSize <= 0 || len(entries) <= c.PageSize
	if !p.page.Complete {
		entries = entries[:c.PageSize]
	}

	// The page is built in a buffer that is kept, and then copied at its exact size.
	out := appendAll(c.scratch[:0], `{"value":[`)
	for n, entry := range entries {
		if n > 0 {
			out = append(out, ',')
		}
		out = write(out, entry)
	}
	if out = append(out, ']'); !p.page.Complete {
		query := p.url.Query()
		query.Set("$skiptoken", strconv.Itoa(p.skip+c.PageSize))
		out = appendString(append(out, `,"nextLink":`...), Endpoint+p.url.Path+"?"+query.Encode())
	}
	out = append(out, '}')
	c.scratch, p.body = out, slices.Clone(out)
	return entries
}
