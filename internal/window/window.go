// Package window reads maintenance windows, and tells when one is open.
package window

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
)

// days start with that of Unix time 0.
var days = []string{"Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"}

// Window is a period that comes back every week, on some of its days.
type Window struct {
	// Days are from [ParseDay]. None means all.
	Days []int64
	// Start and Offset are from [ParseStart] and [ParseOffset].
	Start, Offset int64
	Hours         int
}

// ParseDay reads "Sat" or "Saturday" in any letter case, and returns the seconds by which it follows the start of a Unix week.
func ParseDay(text string) (int64, error) {
	n := slices.IndexFunc(days, func(name string) bool { return strings.EqualFold(text, name) || strings.EqualFold(text, name[:3]) })
	if n < 0 {
		return 0, fmt.Errorf("%s is not a day; use Mon, Tue, Wed, Thu, Fri, Sat or Sun", quote.Text(text))
	}
	return int64(n) * day, nil
}

var clock = regexp.MustCompile(`^([01]?\d|2[0-3]):([0-5]\d)$`)

// ParseStart reads a time of day such as "22:00", and returns its seconds after midnight.
func ParseStart(text string) (int64, error) {
	match := clock.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf(`%s is not a time of day; use "00:00" to "23:59"`, quote.Text(text))
	}
	hours, _ := strconv.ParseInt(match[1], 10, 64)
	minutes, _ := strconv.ParseInt(match[2], 10, 64)
	return hours*hour + minutes*minute, nil
}

var (
	zoneName    = regexp.MustCompile(`^[A-Za-z][A-Za-z_/-]+$`)
	errZoneName = errors.New(`is the name of a time zone, which needs a database that this library does not read; give its offset, such as "+01:00"`)
)

// ParseOffset reads an offset from UTC such as "+01:00", in seconds. "", "Z" and "UTC" are 0.
func ParseOffset(text string) (int64, error) {
	switch {
	case text == "" || strings.EqualFold(text, "Z") || strings.EqualFold(text, "UTC"):
		return 0, nil
	case zoneName.MatchString(text):
		return 0, fmt.Errorf("%s %w", quote.Text(text), errZoneName)
	}
	seconds, err := ParseStart(text[1:])
	switch {
	case err == nil && text[0] == '+' && seconds <= 14*hour:
		return seconds, nil
	case err == nil && text[0] == '-' && seconds <= 12*hour:
		return -seconds, nil
	}
	return 0, fmt.Errorf(`%s is not an offset from UTC; use "-12:00" to "+14:00", with its sign`, quote.Text(text))
}

// NextOpen returns the first Unix time from now on at which one of the windows is open, or 0 if there are none.
func NextOpen(windows []Window, now int64) (next int64) {
	for _, w := range windows {
		starts, period := w.Days, int64(week)
		if len(starts) == 0 {
			starts, period = []int64{0}, day
		}
		for _, start := range starts {
			opened := (now - start - w.Start + w.Offset) % period
			if opened < int64(w.Hours)*hour {
				return now
			}
			if opens := now + period - opened; next == 0 || opens < next {
				next = opens
			}
		}
	}
	return next
}
