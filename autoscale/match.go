package autoscale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// FieldChange is one way in which an observed setting differs from the desired one.
// The values are for people, and an empty one stands for "not set".
type FieldChange struct{ Field, From, To string }

// Matches reports whether [Setting.Diff] finds nothing.
func (s Setting) Matches(observed *armmonitor.AutoscaleSettingResource) bool {
	return len(s.Diff(observed)) == 0
}

// Diff lists where observed departs from s. It may be nil or lack any field.
//
// Writing s removes every profile that someone added, so the field "profiles"
// lists each with its bounds and schedule. The fields for bounds and rules are
// about the profile that s replaces, wherever it stands in the list.
//
// These do not count: the name and location, letter case outside tag values,
// the order of rules, the spelling of durations, defaults that Azure fills in,
// notifications, and tags that s does not have.
func (s Setting) Diff(observed *armmonitor.AutoscaleSettingResource) []FieldChange {
	var diffs []FieldChange
	compare := func(field, from, to string) {
		if !strings.EqualFold(from, to) {
			diffs = append(diffs, FieldChange{field, from, to})
		}
	}
	resource := ptr.Value(observed)
	setting := ptr.Value(resource.Properties)
	compare("enabled", strconv.FormatBool(ptr.Value(setting.Enabled)), "true")
	compare("target", ptr.Value(setting.TargetResourceURI), s.TargetID)

	profile, others := splitProfiles(setting.Profiles)
	compare("profiles", describeProfiles(profile, others), profileName)
	capacity := ptr.Value(ptr.Value(profile).Capacity)
	compare("minimum", ptr.Value(capacity.Minimum), strconv.Itoa(s.Profile.Bounds.Min))
	compare("maximum", ptr.Value(capacity.Maximum), strconv.Itoa(s.Profile.Bounds.Max))
	compare("default", ptr.Value(capacity.Default), strconv.Itoa(s.Profile.Bounds.Min))

	haveOut, haveIn := s.describeRules(ptr.Value(profile).Rules)
	wantOut, wantIn := s.describeRules(s.rules())
	compare("scale_out", haveOut, wantOut)
	compare("scale_in", haveIn, wantIn)

	have := map[string]string{}
	for key, value := range resource.Tags {
		have[strings.ToLower(key)] = strconv.Quote(ptr.Value(value))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Tags)) {
		if from, to := have[strings.ToLower(key)], strconv.Quote(s.Tags[key]); from != to {
			diffs = append(diffs, FieldChange{"tags." + key, from, to})
		}
	}
	return diffs
}

// BoundsOf returns the bounds that an observed setting enforces. It reports
// false unless the setting is enabled and has one profile, with valid bounds and
// no fixed dates. Otherwise the bounds in force could depend on the time.
func BoundsOf(observed *armmonitor.AutoscaleSettingResource) (Bounds, bool) {
	setting := ptr.Value(ptr.Value(observed).Properties)
	profiles := ptr.Values(setting.Profiles)
	if !ptr.Value(setting.Enabled) || len(profiles) != 1 || profiles[0].FixedDate != nil {
		return Bounds{}, false
	}
	capacity := ptr.Value(profiles[0].Capacity)
	least, errMin := strconv.Atoi(ptr.Value(capacity.Minimum))
	most, errMax := strconv.Atoi(ptr.Value(capacity.Maximum))
	if b := (Bounds{least, most}); cmp.Or(errMin, errMax, b.Validate()) == nil {
		return b, true
	}
	return Bounds{}, false
}

// describeRules writes rules so that equal behaviour gives equal text.
func (s Setting) describeRules(rules []*armmonitor.ScaleRule) (scaleOut, scaleIn string) {
	var out, in []string
	for _, rule := range ptr.Values(rules) {
		t, a := ptr.Value(rule.MetricTrigger), ptr.Value(rule.ScaleAction)
		text := fmt.Sprintf("%s %s %v over %s, cooldown %s", ptr.Value(t.MetricName), ptr.Value(t.Operator),
			ptr.Value(t.Threshold), minutes(ptr.Value(t.TimeWindow)), minutes(ptr.Value(a.Cooldown)))
		unusual := func(what, have, usual string) {
			if !strings.EqualFold(have, usual) {
				text += ", " + what + " " + quote.Text(have)
			}
		}
		unusual("namespace", cmp.Or(ptr.Value(t.MetricNamespace), metricNamespace), metricNamespace)
		unusual("source", ptr.Value(t.MetricResourceURI), s.TargetID)
		unusual("grain", minutes(ptr.Value(t.TimeGrain)), "PT1M")
		unusual("statistic", string(ptr.Value(t.Statistic)), "Average")
		unusual("aggregation", string(ptr.Value(t.TimeAggregation)), "Average")
		unusual("per instance", strconv.FormatBool(ptr.Value(t.DividePerInstance)), "false")
		unusual("dimensions", strconv.Itoa(len(t.Dimensions)), "0")
		unusual("action", string(ptr.Value(a.Type)), "ChangeCount")
		unusual("by", ptr.Or(a.Value, "1"), "1")
		if direction := string(ptr.Value(a.Direction)); strings.EqualFold(direction, "Increase") {
			out = append(out, text)
		} else {
			unusual("direction", direction, "Decrease")
			in = append(in, text)
		}
	}
	return strings.Join(out, "; "), strings.Join(in, "; ")
}
