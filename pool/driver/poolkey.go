package driver

import (
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// forgetAfter is how long the driver remembers a pool that is no longer reconciled.
const forgetAfter = 2 * time.Hour

// poolKey names a pool in the driver's memory.
type poolKey struct {
	groupKey
	owner naming.Owner
}

// groupKey is in lower case, because Azure ignores the case of both names.
type groupKey struct{ subscription, group string }

func poolKeyOf(s pool.Scope) poolKey {
	return poolKey{groupKey{strings.ToLower(s.SubscriptionID), strings.ToLower(s.ResourceGroup)}, s.Owner}
}

// isWithin reports whether less than d has passed since a time. If the clock went back, that is not known.
func isWithin(d time.Duration, since, now time.Time) bool {
	return !now.Before(since) && now.Sub(since) < d
}

// clockTolerance covers a goroutine that read the clock just before another one stored a deadline.
const clockTolerance = time.Second

// hasExpired reports whether a deadline that was set at most timeout ahead has passed. One that is further
// ahead than that shows that the clock has stepped back, and counts as passed.
func hasExpired(deadline time.Time, timeout time.Duration, now time.Time) bool {
	return !now.Before(deadline) || deadline.Sub(now) > timeout+clockTolerance
}
