package azuresim

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Others' writes wait for the operations in flight, as Azure runs one at a time.

// edit changes a scale set's model, and reports whether it took the write.
func (c *Cloud) edit(s *ScaleSet, change func(doc Object)) bool {
	for s.Busy() && !s.Deleting {
		c.finish(s)
	}
	if s.Deleting {
		return false
	}
	doc := cloneObject(s.Model)
	change(doc)
	next := s.model.replacedBy(doc)
	if checkTags(At[Object](doc, "tags")) != nil || (!s.model.sameInstances(next) && c.atModelLimit(s)) {
		return false
	}
	c.setModel(s, next, "")
	return true
}

// Edit sets one value of a scale set's model, as someone in the portal would.
// The value has the types of decoded JSON, so a number is a float64.
func (c *Cloud) Edit(s *ScaleSet, path string, value any) bool {
	return c.edit(s, func(doc Object) { put(doc, path, clone(value)) })
}

// AddReference adds {"id": id} to an array of a scale set's model, as the cloud
// provider does with its load balancer pools. Under [IPConfig] it adds it to each
// IP configuration of that network interface.
func (c *Cloud) AddReference(s *ScaleSet, path, id string) bool {
	add := func(o Object, path string) { put(o, path, append(At[[]any](o, path), Object{"id": id})) }
	return c.edit(s, func(doc Object) {
		rest, inConfig := strings.CutPrefix(path, IPConfig)
		if !inConfig {
			add(doc, path)
			return
		}
		for _, config := range objects(doc, NIC+"ipConfigurations") {
			add(config, "properties."+rest)
		}
	})
}

// AddIdentity gives a scale set one more user-assigned identity.
func (c *Cloud) AddIdentity(s *ScaleSet, id string) bool {
	return c.edit(s, func(doc Object) {
		fillDefault(doc, "identity.type", "UserAssigned")
		fillDefault(doc, identitiesPath, Object{})
		At[Object](doc, identitiesPath)[id] = Object{}
	})
}

// AddTag tags a scale set as a policy would, if there is room. It overwrites a
// tag of that exact name.
func (c *Cloud) AddTag(s *ScaleSet, name, value string) bool {
	return c.edit(s, func(doc Object) { setTag(doc, name, value) })
}

// RemoveTag removes a scale set's tag, in any letter case.
func (c *Cloud) RemoveTag(s *ScaleSet, name string) bool {
	return c.edit(s, func(doc Object) { removeTag(doc, name) })
}

// editSetting changes the setting that has s's name now, and reports whether it took the write.
func (c *Cloud) editSetting(s *Setting, change func(doc Object)) bool {
	if s = c.Setting(s.Name); s == nil {
		return false
	}
	doc := cloneObject(s.Model)
	change(doc)
	return c.putSetting(s.Name, doc).code == ""
}

// AddSettingTag tags a setting as a policy would, if there is room. It overwrites
// a tag of that exact name.
func (c *Cloud) AddSettingTag(s *Setting, name, value string) bool {
	return c.editSetting(s, func(doc Object) { setTag(doc, name, value) })
}

// RemoveSettingTag removes a setting's tag, in any letter case.
func (c *Cloud) RemoveSettingTag(s *Setting, name string) bool {
	return c.editSetting(s, func(doc Object) { removeTag(doc, name) })
}

func setTag(doc Object, name, value string) {
	fillDefault(doc, "tags", Object{})
	At[Object](doc, "tags")[name] = value
}

func removeTag(doc Object, name string) {
	maps.DeleteFunc(At[Object](doc, "tags"), func(key string, _ any) bool { return strings.EqualFold(key, name) })
}

// AddProfile adds a scheduled profile with no rules to a setting, before the
// profiles that it has or after them.
func (c *Cloud) AddProfile(s *Setting, name string, least, most int, first bool) bool {
	var profile any = Object{
		"name": name, "rules": []any{},
		"capacity": Object{"minimum": strconv.Itoa(least), "default": strconv.Itoa(least), "maximum": strconv.Itoa(most)},
		"recurrence": Object{"frequency": "Week", "schedule": Object{
			"timeZone": "UTC", "days": []any{"Saturday"}, "hours": []any{6.0}, "minutes": []any{0.0},
		}},
	}
	return c.editSetting(s, func(doc Object) {
		profiles, at := At[[]any](doc, "properties.profiles"), 0
		if !first {
			at = len(profiles)
		}
		put(doc, "properties.profiles", slices.Insert(profiles, at, profile))
	})
}

// ActivateProfile puts a profile in force, as its schedule would, until a write
// drops it. An empty name returns to the profile with no schedule. It reports
// whether the setting has the profile.
func (c *Cloud) ActivateProfile(s *Setting, name string) bool {
	if s = c.Setting(s.Name); s == nil {
		return false
	}
	next := *s
	if next.choose(name); next.scheduled != name {
		return false
	}
	c.settings = stored(c.settings, &next)
	return true
}

// Resize sets a scale set's capacity, as an outside scaler would.
func (c *Cloud) Resize(s *ScaleSet, capacity int) {
	if !s.Deleting {
		s.resize(max(0, capacity))
	}
}

// StickFailed makes a scale set Failed, and sets its [ScaleSet.StaysFailed].
func (c *Cloud) StickFailed(s *ScaleSet) {
	s.Failed, s.StaysFailed = true, true
}

// Delete starts to delete a scale set from outside. Its setting stays.
func (c *Cloud) Delete(s *ScaleSet) { c.deleteScaleSet(s.Name) }

// DeleteSetting deletes a setting from outside.
func (c *Cloud) DeleteSetting(s *Setting) { c.deleteSetting(s.Name) }

// DeleteGroup deletes the resource group and everything in it.
func (c *Cloud) DeleteGroup() {
	for _, s := range c.sets {
		c.announceAll(s)
	}
	c.groupMissing, c.sets, c.settings, c.lingering = true, nil, nil, nil
}

// Create makes a scale set from outside, from a request's body.
func (c *Cloud) Create(name string, body Object) error {
	return c.putScaleSet(strings.ToLower(name), body, http.Header{"If-None-Match": {"*"}}).err()
}

// PutSetting writes a setting from outside, from a request's body.
func (c *Cloud) PutSetting(name string, body Object) error {
	return c.putSetting(strings.ToLower(name), body).err()
}

func (a *answer) err() error {
	if a.code == "" {
		return nil
	}
	return errors.New("azuresim: " + a.code)
}
