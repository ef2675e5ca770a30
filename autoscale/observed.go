package autoscale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// maxProfiles is Azure's limit for one setting, and so the most that are described.
const maxProfiles = 20

// splitProfiles finds the observed profile that ours replaces, which is nil if
// there is none. People add theirs before or after it, and may rename it.
func splitProfiles(listed []*armmonitor.AutoscaleProfile) (ours *armmonitor.AutoscaleProfile, others []armmonitor.AutoscaleProfile) {
	profiles := ptr.Values(listed)
	named := func(p armmonitor.AutoscaleProfile) bool { return strings.EqualFold(ptr.Value(p.Name), profileName) }
	regular := func(p armmonitor.AutoscaleProfile) bool { return !isScheduled(p) }
	both := func(p armmonitor.AutoscaleProfile) bool { return named(p) && regular(p) }
	for _, isOurs := range []func(armmonitor.AutoscaleProfile) bool{both, named, regular} {
		if i := slices.IndexFunc(profiles, isOurs); i >= 0 {
			return &profiles[i], slices.Concat(profiles[:i], profiles[i+1:])
		}
	}
	return nil, profiles
}

func isScheduled(p armmonitor.AutoscaleProfile) bool {
	return p.FixedDate != nil || p.Recurrence != nil
}

// describeProfiles names our profile, and says enough of each other one for a
// person to know what is about to be lost.
func describeProfiles(ours *armmonitor.AutoscaleProfile, others []armmonitor.AutoscaleProfile) string {
	var all []string
	if ours != nil {
		all = append(all, describeName(*ours)+describeSchedule(*ours))
	}
	for _, p := range others[:min(len(others), maxProfiles)] {
		capacity := ptr.Value(p.Capacity)
		all = append(all, fmt.Sprintf("%s%s with %s to %s instances and %s", describeName(p), describeSchedule(p),
			short(ptr.Or(capacity.Minimum, "?")), short(ptr.Or(capacity.Maximum, "?")), quote.Count(len(p.Rules), "rule")))
	}
	if more := len(others) - maxProfiles; more > 0 {
		all = append(all, fmt.Sprintf("%d more", more))
	}
	return strings.Join(all, "; ")
}

func describeName(p armmonitor.AutoscaleProfile) string {
	name := short(cmp.Or(ptr.Value(p.Name), "(unnamed)"))
	if isScheduled(p) {
		name += " (scheduled)"
	}
	return name
}

func describeSchedule(p armmonitor.AutoscaleProfile) string {
	if window := ptr.Value(p.FixedDate); window.Start != nil && window.End != nil {
		const layout = "2006-01-02 15:04"
		return " from " + window.Start.Format(layout) + " to " + window.End.Format(layout)
	}
	schedule := ptr.Value(ptr.Value(p.Recurrence).Schedule)
	var text string
	if days := ptr.Values(schedule.Days); len(days) > 0 {
		text = " on " + short(strings.Join(days, ", "))
	}
	if hours, minutes := ptr.Values(schedule.Hours), ptr.Values(schedule.Minutes); len(hours) == 1 && len(minutes) == 1 {
		text += fmt.Sprintf(" at %02d:%02d", hours[0], minutes[0])
	}
	return text
}

// short keeps someone else's text to the length of a name.
func short(text string) string {
	if cut := fmt.Sprintf("%.80s", text); len(cut) < len(text) {
		return cut + "..."
	}
	return text
}
