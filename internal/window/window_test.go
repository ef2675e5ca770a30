package window_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/internal/window"
)

// The expectation walks a calendar, a quarter of an hour at a time.
func TestNextOpenAgreesWithTheCalendar(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		const step = 15 * time.Minute
		quarter := func(label string, least, most int) time.Duration {
			return time.Duration(rapid.IntRange(least, most).Draw(t, label)) * step
		}
		zone := time.FixedZone("", int(quarter("offset", -48, 56).Seconds()))
		now := time.Date(2026, 3, 1, 0, 0, 0, 0, zone).Add(quarter("now", 0, 1000))
		start := time.Time{}.Add(quarter("start", 0, 95)).Format("15:04")
		w, onDay := window.Window{Hours: rapid.IntRange(1, 168).Draw(t, "hours")}, map[time.Weekday]bool{}
		var errStart, errOffset error
		w.Start, errStart = window.ParseStart(start)
		w.Offset, errOffset = window.ParseOffset(now.Format("-07:00"))
		fixture.Check(t, errStart)
		fixture.Check(t, errOffset)
		for _, day := range rapid.SliceOfN(rapid.IntRange(0, 6), 0, 3).Draw(t, "days") {
			name := time.Weekday(day).String()
			seconds, err := window.ParseDay(rapid.SampledFrom([]string{name, name[:3], strings.ToUpper(name)}).Draw(t, "spelling"))
			fixture.Check(t, err)
			w.Days, onDay[time.Weekday(day)] = append(w.Days, seconds), true
		}

		at := now.Add(step - time.Duration(w.Hours)*time.Hour)
		for at.Format("15:04") != start || (len(onDay) > 0 && !onDay[at.Weekday()]) {
			at = at.Add(step)
		}
		if got, want := window.NextOpen([]window.Window{w}, now.Unix()), max(at.Unix(), now.Unix()); got != want {
			t.Fatalf("at %v it opens at %v, want %v", now, time.Unix(got, 0).In(zone), time.Unix(want, 0).In(zone))
		}
	})
}

func TestTheEarliestWindowCounts(t *testing.T) {
	const midnight = 20_000 * 86_400
	if got := window.NextOpen([]window.Window{{Start: 7200, Hours: 1}, {Start: 3600, Hours: 1}, {Start: 10_800, Hours: 1}}, midnight); got != midnight+3600 {
		t.Errorf("got %d seconds after midnight", got-midnight)
	}
}
