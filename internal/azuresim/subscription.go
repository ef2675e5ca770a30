package azuresim

import (
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// Endpoint is under a name that can never resolve.
const Endpoint = "https://management.invalid"

// Subscription is what resource groups share: the transport, the clock, the lists of
// sizes and quota, and the rate limits. [New] makes one with its first group. It is
// not safe for concurrent use.
type Subscription struct {
	// RateLimits applies the limits of ARM and of Microsoft.Compute on calls, for each region.
	RateLimits bool

	id string
	// firstRegion is the location of the first scale set that was created.
	firstRegion string
	// These start the URLs that are served, in lower case.
	groupsPath, regionPath string

	// groups are in the order of their creation, and byName has them in lower case.
	groups        []*Cloud
	byName        map[string]*Cloud
	sizes, usages []catalogItem
	// outcomes has one entry for each accepted operation. Its index is in the operation's URL.
	outcomes []*outcome
	// fullAt is when each token bucket will be full again.
	fullAt  map[bucket]time.Duration
	elapsed time.Duration
	serial  int
	// scratch is where a page is written, and partScratch a part that is then kept.
	scratch, partScratch []byte
}

// New returns an empty resource group, in a subscription of its own.
func New(subscription, group string) *Cloud {
	id := "/subscriptions/" + subscription
	sub := &Subscription{
		id:         id,
		groupsPath: strings.ToLower(id) + "/resourcegroups/",
		regionPath: strings.ToLower(id) + "/providers/microsoft.compute/",
		byName:     map[string]*Cloud{},
		fullAt:     map[bucket]time.Duration{},
	}
	return sub.Group(group)
}

// Group returns the resource group with a name, and makes an empty one if there is
// none. Each group has its own switches and hooks.
func (sub *Subscription) Group(name string) *Cloud {
	key := strings.ToLower(name)
	if sub.byName[key] == nil {
		c := &Cloud{Subscription: sub, groupID: sub.id + "/resourceGroups/" + name, created: sub.elapsed, frozen: map[List]*snapshot{}, lags: map[List]time.Duration{}}
		sub.groups, sub.byName[key] = append(sub.groups, c), c
	}
	return sub.byName[key]
}

// Credential returns a credential that asks nobody for its token.
func (sub *Subscription) Credential() azcore.TokenCredential { return &fake.TokenCredential{} }

// ClientOptions points an SDK client at the simulation, with no retries.
func (sub *Subscription) ClientOptions() *arm.ClientOptions {
	return &arm.ClientOptions{
		DisableRPRegistration: true,
		ClientOptions: policy.ClientOptions{
			Transport: sub,
			Retry:     policy.RetryOptions{MaxRetries: -1},
			Telemetry: policy.TelemetryOptions{Disabled: true},
			Cloud: cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
				cloud.ResourceManager: {Endpoint: Endpoint, Audience: Endpoint},
			}},
		},
	}
}

// Counts are the calls that were answered, with an error too.
type Counts struct {
	Reads, Writes int
	// Throttled is how many of those got 429.
	Throttled int
}

func (n *Counts) add(method string, status int) {
	if method == http.MethodGet {
		n.Reads++
	} else {
		n.Writes++
	}
	if status == http.StatusTooManyRequests {
		n.Throttled++
	}
}

// TotalCounts adds up the [Cloud.Counts] of all groups.
func (sub *Subscription) TotalCounts() (total Counts) {
	for _, c := range sub.groups {
		total.Reads += c.Counts.Reads
		total.Writes += c.Counts.Writes
		total.Throttled += c.Counts.Throttled
	}
	return total
}
