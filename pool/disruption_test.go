package pool_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

func TestAWrongLimitNamesItsPath(t *testing.T) {
	windows := func(members string) string {
		return `"maintenance_windows":[{"start":"1:00","hours":1},{` + members + `}]`
	}
	for document, want := range map[string]string{
		windows(`"start":"24:00","hours":1`):                              "maintenance_windows[1].start: time of day",
		windows(`"start":"10pm","hours":1`):                               "maintenance_windows[1].start: time of day",
		windows(`"hours":1`):                                              "maintenance_windows[1].start: ",
		windows(`"start":"22:00"`):                                        "maintenance_windows[1].hours: ",
		windows(`"start":"22:00","hours":169`):                            "maintenance_windows[1].hours: 1 to 168",
		windows(`"start":"22:00","hours":1,"days":["Sat","Weekend"]`):     "maintenance_windows[1].days[1]: not a day",
		windows(`"start":"22:00","hours":1,"utc_offset":"Europe/Berlin"`): "maintenance_windows[1].utc_offset: needs a database",
		windows(`"start":"22:00","hours":1,"utc_offset":"01:00"`):         "maintenance_windows[1].utc_offset: with its sign",
		windows(`"start":"22:00","hours":1,"utc_offset":"+15:00"`):        "maintenance_windows[1].utc_offset: +14:00",
		windows(`"start":"22:00","hours":1,"zone":"CET"`):                 "maintenance_windows[1].zone: ",
		`"maintenance_windows":[` + strings.Repeat(`{"start":"1:00","hours":1},`, 20) + `{"start":"1:00","hours":1}]`: "maintenance_windows: at most 20",
		`"max_concurrent_drains":0`:      "max_concurrent_drains: out of range",
		`"max_concurrent_drains":"101%"`: "max_concurrent_drains: 1 to 100",
		`"max_concurrent_drains":"few"`:  "max_concurrent_drains: whole count",
	} {
		v, err := pool.ParseVariables([]byte(`{"image_id":"/sharedGalleries/g/images/i",` + document + `}`))
		if err == nil {
			_, err = v.Validate()
		}
		field, part, _ := strings.Cut(want, ": ")
		if !slices.ContainsFunc(pool.Faults(err), func(f pool.Fault) bool { return f.Field == field && strings.Contains(f.Message, part) }) {
			t.Errorf("%s gives %v, want %s", document, err, want)
		}
	}
}

func TestLimitsThatWorkBadlyTogether(t *testing.T) {
	const external = `"autoscaler":"external",` + scaling + `,`
	const unpaced = `"drain_timeout_seconds":60,"max_concurrent_drains":"100%"`
	for members, want := range map[string]pool.Code{
		external + `"min_ready_seconds":600`:                   pool.WarnMinReadyOutlastsScaler,
		external + `"min_ready_seconds":599`:                   "",
		`"min_ready_seconds":600`:                              "",
		`"drain_timeout_seconds":60`:                           "",
		unpaced:                                                pool.WarnDrainTimeoutUnpaced,
		unpaced + `,"roll_max_surge":1`:                        "",
		`"drain_timeout_seconds":60,"max_concurrent_drains":1`: "",
	} {
		warnings, err := inputs(t, "{"+members+"}").Validate()
		if got := append(warnings, pool.Notice{})[0].Code; err != nil || got != want {
			t.Errorf("%s gives %v and %v, want %q", members, warnings, err, want)
		}
	}
}
