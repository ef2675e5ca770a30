package azuresim

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A read by name shows the current state. No lag, freeze or omission of a list applies to it.

// isIndexed reports whether ARM's index has a resource with that creation time. ARM returns 404 until it does.
func (c *Cloud) isIndexed(created time.Time) bool {
	return c.Now().Sub(created) >= c.NotFoundAfterCreate
}

// findIndexedScaleSet returns nil if the scale set does not exist or is missing from ARM's index.
func (c *Cloud) findIndexedScaleSet(name string) *ScaleSet {
	if s := find(c.sets, name); s != nil && c.isIndexed(s.Created) {
		return s
	}
	return nil
}

func (c *Cloud) getScaleSet(name string, write func([]byte, *ScaleSet) []byte) *answer {
	s := c.findIndexedScaleSet(name)
	if s == nil {
		return refuse(http.StatusNotFound, "ResourceNotFound")
	}
	return &answer{status: http.StatusOK, body: write(nil, s)}
}

func (c *Cloud) getSetting(name string) *answer {
	s := find(c.settings, name)
	if s == nil || !c.isIndexed(s.created) {
		return refuse(http.StatusNotFound, "ResourceNotFound")
	}
	return &answer{status: http.StatusOK, body: c.appendSetting(nil, s)}
}

func (c *Cloud) getInstance(scaleSet, instanceID string, u *url.URL) *answer {
	s := c.findIndexedScaleSet(scaleSet)
	switch {
	case s == nil && c.ParentNotFound:
		return refuse(http.StatusNotFound, "ParentResourceNotFound")
	case s == nil:
		return refuse(http.StatusNotFound, "ResourceNotFound")
	}
	index := slices.IndexFunc(s.Instances, func(i *Instance) bool { return i.key() == instanceID })
	if index < 0 {
		return refuse(http.StatusNotFound, "NotFound")
	}
	withView := strings.Contains(u.RawQuery, "expand=instanceView")
	return &answer{status: http.StatusOK, body: c.appendInstance(nil, s, s.Instances[index], withView, false)}
}
