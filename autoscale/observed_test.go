package autoscale_test

import (
	"slices"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

const (
	capacity = `"capacity":{"minimum":"8","maximum":"9","default":"8"}`
	weekly   = `"recurrence":{"frequency":"Week","schedule":{"days":["Monday","Friday"],"hours":[8],"minutes":[0]}}`
	fixed    = `"fixedDate":{"start":"2026-11-27T00:00:00Z","end":"2026-11-28T23:59:00Z"}`
)

func profile(t *testing.T, members string) *armmonitor.AutoscaleProfile {
	return fixture.Decode[*armmonitor.AutoscaleProfile](t, []byte("{"+members+"}"))
}

func TestDiffShowsAnAddedProfileWhereverItStands(t *testing.T) {
	for added, want := range map[string]string{
		`"name":"peak",` + capacity + "," + weekly:    "default; peak (scheduled) on Monday, Friday at 08:00 with 8 to 9 instances and 0 rules",
		`"name":"sale",` + capacity + "," + fixed:     "default; sale (scheduled) from 2026-11-27 00:00 to 2026-11-28 23:59 with 8 to 9 instances and 0 rules",
		`"name":"default",` + capacity + "," + weekly: "default; default (scheduled) on Monday, Friday at 08:00 with 8 to 9 instances and 0 rules",
		`"name":"other","rules":[{}],` + capacity:     "default; other with 8 to 9 instances and 1 rule",
		``: "default; (unnamed) with ? to ? instances and 0 rules",
	} {
		for position := range 2 {
			observed := readBack(t, setting(cpu(2, 6, 25, 75)))
			observed.Properties.Profiles = slices.Insert(observed.Properties.Profiles, position, profile(t, added))
			changes := []autoscale.FieldChange{{Field: "profiles", From: want, To: "default"}, {Field: "maximum", From: "6", To: "7"}}
			if diff := cmp.Diff(changes, setting(cpu(2, 7, 25, 75)).Diff(observed)); diff != "" {
				t.Errorf("%s at %d: %s", added, position, diff)
			}
			if bounds, ok := autoscale.BoundsOf(observed); ok {
				t.Errorf("%s at %d: either profile may be in force, yet the bounds are %v", added, position, bounds)
			}
		}
	}
}

func TestTheProfileThatCounts(t *testing.T) {
	s := setting(autoscale.Profile{Bounds: autoscale.Bounds{Min: 8, Max: 9}})
	ours, peak := profile(t, `"name":"default",`+capacity), profile(t, `"name":"peak",`+weekly)
	for _, c := range []struct {
		why       string
		profiles  []*armmonitor.AutoscaleProfile
		fields    []string
		hasBounds bool
	}{
		{"a null is no profile", []*armmonitor.AutoscaleProfile{nil, ours}, nil, true},
		{"ours was renamed", []*armmonitor.AutoscaleProfile{peak, profile(t, `"name":"base",`+capacity)}, []string{"profiles"}, false},
		{"ours was removed", []*armmonitor.AutoscaleProfile{peak}, []string{"profiles", "minimum", "maximum", "default"}, false},
		{"fixed dates may have passed", []*armmonitor.AutoscaleProfile{profile(t, `"name":"default",`+capacity+","+fixed)}, []string{"profiles"}, false},
		{"more than Azure allows", append(slices.Repeat([]*armmonitor.AutoscaleProfile{peak}, 10_000), ours), []string{"profiles"}, false},
	} {
		observed := readBack(t, s)
		observed.Properties.Profiles = c.profiles
		var fields []string
		for _, change := range s.Diff(observed) {
			if fields = append(fields, change.Field); len(change.From) > 4<<10 {
				t.Errorf("%s: %s takes %d bytes", c.why, change.Field, len(change.From))
			}
		}
		if _, ok := autoscale.BoundsOf(observed); ok != c.hasBounds || !slices.Equal(fields, c.fields) {
			t.Errorf("%s: bounds %t, and changes in %q", c.why, ok, fields)
		}
	}
}
