package azuresim

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Setting is an autoscale setting as it really is. It never changes: each write
// replaces it.
type Setting struct {
	Name string
	// Target is the scale set's name.
	Target  string
	Enabled bool
	// Min and Max are the bounds of the profile in force.
	Min, Max int
	Profiles []SettingProfile
	Model    Object

	// created is the time of the first write. An update keeps it.
	created time.Time
	// scheduled names the profile whose time has come, if there is one.
	scheduled string
	inForce   int
	// text is the JSON, in the usual spelling and in the odd one.
	text [2][]byte
}

// SettingProfile is one of a setting's profiles.
type SettingProfile struct {
	Name     string
	Min, Max int
	Rules    []any
	// Scheduled is whether it has a recurrence or a fixed date. The simulation
	// reads neither: [Cloud.ActivateProfile] says when its time has come.
	Scheduled bool
}

func (s *Setting) key() string { return s.Name }

// Tags returns the setting's tags.
func (s *Setting) Tags() Object { return At[Object](s.Model, "tags") }

// Rules returns the rules of the profile in force.
func (s *Setting) Rules() []any { return s.Profiles[s.inForce].Rules }

// choose puts the named profile in force, or else the first with no schedule, or else the first.
func (s *Setting) choose(scheduled string) {
	n := slices.IndexFunc(s.Profiles, func(p SettingProfile) bool { return scheduled != "" && p.Name == scheduled })
	if n < 0 {
		scheduled, n = "", max(0, slices.IndexFunc(s.Profiles, func(p SettingProfile) bool { return !p.Scheduled }))
	}
	s.scheduled, s.inForce, s.Min, s.Max = scheduled, n, s.Profiles[n].Min, s.Profiles[n].Max
}

// readProfile also fills in the defaults of the profile's rules.
func readProfile(profile Object) (p SettingProfile, valid bool) {
	number := func(path string) int {
		n, err := strconv.Atoi(At[string](profile, path))
		if err != nil {
			return -1
		}
		return n
	}
	for _, rule := range objects(profile, "rules") {
		fillDefault(rule, "metricTrigger.dividePerInstance", false)
		fillDefault(rule, "metricTrigger.metricNamespace", "")
		fillDefault(rule, "metricTrigger.dimensions", nil)
	}
	p = SettingProfile{
		Name: At[string](profile, "name"), Min: number("capacity.minimum"), Max: number("capacity.maximum"),
		Rules: At[[]any](profile, "rules"), Scheduled: profile["recurrence"] != nil || profile["fixedDate"] != nil,
	}
	usual := number("capacity.default")
	return p, p.Min >= 0 && p.Min <= usual && usual <= p.Max && p.Rules != nil
}

func (c *Cloud) putSetting(name string, body Object) *answer {
	targetID := At[string](body, "properties.targetResourceUri")
	s := &Setting{Name: name, Target: strings.ToLower(path.Base(targetID)), Enabled: At[bool](body, "properties.enabled"), Model: cloneObject(body)}
	for _, profile := range objects(s.Model, "properties.profiles") {
		p, valid := readProfile(profile)
		if !valid {
			return badRequest("InvalidProfile")
		}
		s.Profiles = append(s.Profiles, p)
	}
	old, other := find(c.settings, name), c.SettingOf(s.Target)
	switch {
	case len(s.Profiles) == 0 || len(s.Profiles) > 20 || At[string](body, "location") == "":
		return badRequest("InvalidProfile")
	case find(c.sets, s.Target) == nil || !strings.EqualFold(targetID, c.ScaleSetID(s.Target)):
		return refuse(http.StatusNotFound, "TargetResourceNotFound")
	case old != nil && old.Target != s.Target:
		return badRequest("TargetCannotChange")
	case other != nil && other != old:
		return refuse(http.StatusConflict, "SettingAlreadyExists")
	}
	if a := cmp.Or(checkTags(s.Tags()), c.checkSettingLimit(s, old)); a != nil {
		return a
	}

	delete(s.Model, "id")
	delete(s.Model, "name")
	fillDefault(s.Model, "tags", Object{})
	fillDefault(s.Model, "properties.notifications", []any{})
	fillDefault(s.Model, "properties.predictiveAutoscalePolicy.scaleMode", "Disabled")
	status := http.StatusCreated
	s.created = c.Now()
	if s.choose(""); old != nil {
		status, s.created = http.StatusOK, old.created
		s.choose(old.scheduled)
	}
	c.settings = stored(c.settings, s)
	return &answer{status: status, body: c.appendSetting(nil, s)}
}

// maxSettingsPerRegion is Azure's limit on the autoscale settings of one subscription in one region.
const maxSettingsPerRegion = 100

// checkSettingLimit rejects a create, for which old is nil, in a region that has maxSettingsPerRegion settings.
func (sub *Subscription) checkSettingLimit(s, old *Setting) *answer {
	if old != nil {
		return nil
	}
	region, settingCount := normalizeRegion(At[string](s.Model, "location")), 0
	for _, group := range sub.groups {
		for _, other := range group.settings {
			if normalizeRegion(At[string](other.Model, "location")) == region {
				settingCount++
			}
		}
	}
	if settingCount >= maxSettingsPerRegion {
		return refuse(http.StatusConflict, CodeSettingLimit)
	}
	return nil
}

func (c *Cloud) deleteSetting(name string) *answer {
	if find(c.settings, name) == nil {
		return &answer{status: http.StatusNoContent}
	}
	c.settings = without(c.settings, name)
	return &answer{status: http.StatusOK}
}

// SettingOf returns the setting that targets a scale set, whatever its name, or nil.
func (c *Cloud) SettingOf(scaleSet string) *Setting {
	for _, s := range c.settings {
		if strings.EqualFold(s.Target, scaleSet) {
			return s
		}
	}
	return nil
}

// Demand moves a capacity toward the one that the load calls for, as far as the
// bounds of its setting allow, and reports whether it moved. That takes an enabled
// setting with a rule in that direction, and a running instance to measure.
func (c *Cloud) Demand(s *ScaleSet, capacity int) bool {
	setting := c.SettingOf(s.Name)
	if setting == nil || !setting.Enabled || s.Deleting || !slices.ContainsFunc(s.Instances, func(i *Instance) bool { return i.Power == "running" }) {
		return false
	}
	bounded, direction := min(max(capacity, setting.Min), setting.Max), ""
	switch {
	case min(capacity, bounded) > s.Capacity:
		direction = "Increase"
	case max(capacity, bounded) < s.Capacity:
		direction = "Decrease"
	default:
		return false
	}
	for _, item := range setting.Rules() {
		if rule, _ := item.(Object); At[string](rule, "scaleAction.direction") == direction {
			s.resize(bounded)
			return true
		}
	}
	return false
}
