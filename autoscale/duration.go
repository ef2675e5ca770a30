package autoscale

import (
	"regexp"
	"strconv"
)

var (
	isoDuration   = regexp.MustCompile(`(?i)^P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)
	clockDuration = regexp.MustCompile(`^(?:(\d+)\.)?(\d+):(\d+):(\d+(?:\.\d+)?)$`)
)

// minutes respells a duration as "PT<n>M". It reads ISO 8601 and the "00:05:00"
// of Azure's .NET services, and returns anything else as it is.
func minutes(duration string) string {
	parts := isoDuration.FindStringSubmatch(duration)
	if parts == nil {
		parts = clockDuration.FindStringSubmatch(duration)
	}
	if parts == nil {
		return duration
	}
	var seconds float64
	for i, unit := range [...]float64{86400, 3600, 60, 1} {
		if n, err := strconv.ParseFloat(parts[i+1], 64); err == nil {
			seconds += n * unit
		}
	}
	return "PT" + strconv.FormatFloat(seconds/60, 'f', -1, 64) + "M"
}
