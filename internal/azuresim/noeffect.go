package azuresim

import (
	"maps"
	"net/http"
	"slices"
)

// acceptAndIgnore answers a write that [Cloud.Ignore] chose. Any operation succeeds.
func (c *Cloud) acceptAndIgnore(call Call, header http.Header) *answer {
	// A create and a setting are only stored, so to put the lists back undoes them.
	defer func(sets []*ScaleSet, settings []*Setting) { c.sets, c.settings = sets, settings }(c.sets, c.settings)
	c.sets, c.settings = slices.Clone(c.sets), slices.Clone(c.settings)

	switch call.kind() {
	case "PUT settings":
		return c.putSetting(call.Name, call.Body)
	case "DELETE settings":
		return c.deleteSetting(call.Name)
	case "PATCH scaleSets":
		return c.patchScaleSet(call.Name, Object{}, header)
	case "PUT scaleSets":
		a := c.putScaleSet(call.Name, call.Body, header)
		if a.outcome != nil {
			a.outcome.end(operationSucceeded, "")
		}
		return a
	}
	s, a := c.writable(call.Name)
	if a != nil {
		return a
	}
	return &answer{status: http.StatusAccepted, outcome: c.begin(s, &operation{})}
}

// withPolicyTags returns a write's body as a policy leaves it.
func (c *Cloud) withPolicyTags(call Call) Object {
	if len(c.PolicyTags) == 0 || call.Body == nil {
		return call.Body
	}
	tags := At[Object](call.Body, "tags")
	if s := find(c.sets, call.Name); tags == nil && s != nil && call.Method == http.MethodPatch {
		tags = s.Tags()
	}
	body := maps.Clone(call.Body)
	body["tags"] = cloneObject(tags)
	for name, value := range c.PolicyTags {
		removeTag(body, name)
		setTag(body, name, value)
	}
	return body
}
