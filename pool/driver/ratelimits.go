package driver

import (
	"net/http"
	"strconv"
	"strings"
)

// listLimit is one of Azure's limits on lists. The driver begins to slow down when slowBelow
// is left of it, and is at its slowest from slowestAt on.
type listLimit struct{ slowBelow, slowestAt int }

// subscriptionLists is the one limit that the list of scale sets draws on, and so the one that a token needs.
const subscriptionLists = "microsoft.compute/highcostgetvmscalesetsubscriptionmaximum"

// listLimits are by their names in x-ms-ratelimit-remaining-resource, in lower case. A
// subscription's limits count early, since all of its pools can come back at once.
var listLimits = map[string]listLimit{
	// 1,080 pages of scale sets or instances, which refill at 360 a minute.
	subscriptionLists: {slowBelow: 900, slowestAt: 360},
	// 30,000 listed instances.
	"microsoft.compute/vmscalesetvmviewssubscriptionmaximum": {slowBelow: 24000, slowestAt: 9000},
	// 30 pages of one scale set's instances.
	"microsoft.compute/highcostgetvmscalesetresource": {slowBelow: 10, slowestAt: 0},
}

// shortage goes from 0, with plenty left, to 1.
func (l listLimit) shortage(left int) float64 {
	return min(max(float64(l.slowBelow-left)/float64(l.slowBelow-l.slowestAt), 0), 1)
}

// remaining is the least that one reconcile's responses said was left of each of [listLimits].
type remaining map[string]int

// read takes a header such as "Microsoft.Compute/A;1079,Microsoft.Compute/B;29". It skips what it does not know.
func (r remaining) read(header http.Header) {
	for _, line := range header.Values("X-Ms-Ratelimit-Remaining-Resource") {
		for entry := range strings.SplitSeq(strings.ToLower(line), ",") {
			name, count, _ := strings.Cut(strings.TrimSpace(entry), ";")
			left, err := strconv.Atoi(strings.TrimSpace(count))
			if _, isKnown := listLimits[name]; err != nil || left < 0 || !isKnown {
				continue
			}
			if least, has := r[name]; !has || left < least {
				r[name] = left
			}
		}
	}
}

// shortage is that of the limit that is nearest to its end.
func (r remaining) shortage() (worst float64) {
	for name, left := range r {
		worst = max(worst, listLimits[name].shortage(left))
	}
	return worst
}
