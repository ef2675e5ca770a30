package azuresim

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// refillTime is how long an empty token bucket takes to fill. Azure refills a scale
// set's 12 updates at 4 a minute, and a subscription's 1,080 lists at 360. The other
// buckets are assumed to do the same.
const refillTime = 3 * time.Minute

// rateLimit is one of Azure's, under its name in x-ms-ratelimit-remaining-resource.
type rateLimit struct {
	name  string
	burst int
	// refillPerSecond is 0 for a bucket that fills in refillTime.
	refillPerSecond int
	// perResource gives each scale set, instance or operation a bucket of its own.
	perResource bool
	// perInstance takes a token for each instance on a page, and not one for the call.
	perInstance bool
}

var (
	subscriptionLists   = rateLimit{name: "HighCostGetVMScaleSetSubscriptionMaximum", burst: 1080}
	scaleSetLists       = rateLimit{name: "HighCostGetVMScaleSetResource", burst: 30, perResource: true}
	instanceViews       = rateLimit{name: "VMScaleSetVMViewsSubscriptionMaximum", burst: 30000, perInstance: true}
	subscriptionUpdates = rateLimit{name: "VMScaleSetActionsSubscriptionMaximum", burst: 1500}
)

// rateLimits are by the kind of call. Network interfaces and settings belong to other
// providers, and have only ARM's limits.
var rateLimits = map[string][]rateLimit{
	"LIST scaleSets":             {subscriptionLists},
	"LIST instances":             {subscriptionLists, scaleSetLists, instanceViews},
	"GET scaleSets instanceview": {subscriptionLists, scaleSetLists},
	"GET scaleSets": {
		{name: "GetVMScaleSetSubscriptionMaximum", burst: 2400},
		{name: "GetVMScaleSetResource", burst: 36, perResource: true},
	},
	"GET instances": {
		{name: "GetVMScaleSetVMSubscriptionMaximum", burst: 6000},
		{name: "GetVMScaleSetVMResource", burst: 36, perResource: true},
		instanceViews,
	},
	"GET operations":               {{name: "GetOperationResource", burst: 45, perResource: true}, {name: "GetOperationSubscriptionMaximum", burst: 15000}},
	"PUT scaleSets":                {{name: "CreateVMScaleSetSubscriptionMaximum", burst: 375}, {name: "CreateVMScaleSetResource", burst: 12, perResource: true}},
	"PATCH scaleSets":              {subscriptionUpdates, {name: "VMScaleSetActionsResource", burst: 12, perResource: true}},
	"DELETE scaleSets":             {{name: "DeleteVMScaleSetSubscriptionMaximum", burst: 525}, {name: "DeleteVMScaleSetResource", burst: 12, perResource: true}},
	"POST scaleSets delete":        {subscriptionUpdates},
	"POST scaleSets manualupgrade": {subscriptionUpdates},
}

// armReads and armWrites are ARM's own limits on one principal, for the calls to every provider.
var (
	armReads  = rateLimit{name: "Reads", burst: 250, refillPerSecond: 25}
	armWrites = rateLimit{name: "Writes", burst: 200, refillPerSecond: 10}
)

// bucket identifies a token bucket. One of the subscription has no group and no resource.
type bucket struct {
	limit, region string
	group         *Cloud
	resource      string
}

// tokenTime is the time to refill one token.
func (l rateLimit) tokenTime() time.Duration { return l.fillTime() / time.Duration(l.burst) }

// fillTime is the time to refill an empty bucket.
func (l rateLimit) fillTime() time.Duration {
	if l.refillPerSecond == 0 {
		return refillTime
	}
	return time.Duration(l.burst) * time.Second / time.Duration(l.refillPerSecond)
}

// findRegion returns the region whose limits apply to a call. A call that names no resource with a
// location counts in the region of the group's first scale set, or else of the subscription's first.
func (c *Cloud) findRegion(call Call) string {
	location := At[string](call.Body, "location")
	if o := c.outcome(call.Name); call.Resource == "operations" && o != nil {
		location = o.location
	} else if s := find(c.sets, call.Name); s != nil {
		location = At[string](s.Model, "location")
	}
	return normalizeRegion(cmp.Or(location, c.groupRegion, c.firstRegion))
}

// normalizeRegion converts a display name such as "West Europe" to "westeurope".
func normalizeRegion(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

func (c *Cloud) findBucket(l rateLimit, call Call) bucket {
	b := bucket{limit: l.name, region: c.findRegion(call)}
	if l.perResource {
		b.group, b.resource = c, call.Name+"/"+call.Instance
	}
	return b
}

// computeCharge returns the time to refill the tokens that a call takes.
func (c *Cloud) computeCharge(l rateLimit, call Call) time.Duration {
	if !l.perInstance || !call.IsList() {
		return l.tokenTime()
	}
	count := len(c.shownInstances(Instances, call.Name))
	if c.PageSize > 0 {
		count = min(count, c.PageSize)
	}
	return time.Duration(count) * l.tokenTime()
}

func (c *Cloud) computeTimeUntilFull(l rateLimit, call Call) time.Duration {
	return max(0, c.fullAt[c.findBucket(l, call)]-c.elapsed)
}

func (c *Cloud) formatRemainingTokens(l rateLimit, call Call) string {
	return strconv.Itoa(int((l.fillTime() - c.computeTimeUntilFull(l, call)) / l.tokenTime()))
}

// takeTokens takes a call's tokens from the bucket of each limit. If one has too few it takes none,
// and returns the 429.
func (c *Cloud) takeTokens(call Call, limits ...rateLimit) *answer {
	var wait time.Duration
	for _, l := range limits {
		wait = max(wait, c.computeTimeUntilFull(l, call)+c.computeCharge(l, call)-l.fillTime())
	}
	if wait > 0 {
		throttled := refuse(http.StatusTooManyRequests, CodeThrottled)
		throttled.retryAfter = wait
		return throttled
	}
	for _, l := range limits {
		c.fullAt[c.findBucket(l, call)] = c.elapsed + c.computeTimeUntilFull(l, call) + c.computeCharge(l, call)
	}
	return nil
}

// performWithinLimits applies ARM's limit and then Compute's, and adds their remaining tokens to the response.
func (c *Cloud) performWithinLimits(call Call, req *http.Request) *answer {
	armLimit, computeLimits := armWrites, rateLimits[call.kind()]
	if call.Method == http.MethodGet {
		armLimit = armReads
	}
	if call.IsList() {
		computeLimits = rateLimits["LIST "+call.Resource]
	}
	a := c.takeTokens(call, armLimit)
	if a != nil {
		computeLimits = nil // The call did not reach Compute.
	} else {
		a = c.takeTokens(call, computeLimits...)
	}
	header := http.Header{}
	header.Set("X-Ms-Ratelimit-Remaining-Subscription-"+armLimit.name, c.formatRemainingTokens(armLimit, call))
	var remaining []string
	for _, l := range computeLimits {
		remaining = append(remaining, "Microsoft.Compute/"+l.name+";"+c.formatRemainingTokens(l, call))
	}
	if len(remaining) > 0 {
		header.Set("X-Ms-Ratelimit-Remaining-Resource", strings.Join(remaining, ","))
	}
	if a == nil {
		a = c.perform(call, req)
	}
	limited := *a // A model caches its rejection for the next call.
	limited.rateLimitHeader = header
	return &limited
}
