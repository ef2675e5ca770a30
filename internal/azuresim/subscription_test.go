package azuresim_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

func inGroup(name, path string) string { return strings.Replace(path, "/rg/", "/"+name+"/", 1) }

func TestGroupsShareATransportAndAClock(t *testing.T) {
	g := running(t, 1)
	other := g.Group("Other")
	other.FullZones = []string{""}
	created := g.call(http.MethodPut, inGroup("other", setPath), strings.Replace(sample, `"tier"`, `"capacity":2,"tier"`, 1))
	g.settle()
	expect(t, []any{g.InstanceCount(), other.InstanceCount(), other.Now(), g.Group("OTHER") == other}, []any{1, 2, g.Now(), true})
	expect(t, []string{g.outcome(created), g.set().ProvisioningState()}, []string{"Failed ZonalAllocationFailed", "Succeeded"})
	expect(t, other.ScaleSet("pool").UniqueID() == g.set().UniqueID(), false)
	expect(t, g.call(http.MethodGet, inGroup("third", setsPath), "").refusal(), "404 ResourceGroupNotFound")
	expect(t, []azuresim.Counts{other.Counts, g.TotalCounts()}, []azuresim.Counts{{Reads: 1, Writes: 1}, {Reads: 2, Writes: 2}})
}

// untilThrottled counts the calls that pass, and returns the Retry-After of the first that does not.
func untilThrottled(call func(n int) reply) (passed int, retryAfter string) {
	for ; passed < 5000; passed++ {
		if r := call(passed); r.status == http.StatusTooManyRequests {
			return passed, r.header.Get("Retry-After")
		}
	}
	return passed, ""
}

func TestRateLimits(t *testing.T) {
	for _, c := range []struct {
		method, path, body string
		burst, perMinute   int
		retryAfter         string
	}{
		{http.MethodPatch, setPath, `{}`, 12, 4, "15"},
		{http.MethodGet, setPath, "", 36, 12, "5"},
		{http.MethodGet, setPath + "/virtualMachines/0", "", 36, 12, "5"},
		{http.MethodGet, "/subscriptions/sub/providers/Microsoft.Compute/locations/westeurope/operations/0", "", 45, 15, "4"},
		{http.MethodGet, setPath + "/virtualMachines", "", 30, 10, "6"},
	} {
		g := running(t, 1)
		g.RateLimits = true
		for _, want := range []int{c.burst, c.perMinute} {
			passed, retryAfter := untilThrottled(func(int) reply { return g.call(c.method, c.path, c.body) })
			expect(t, []any{passed, retryAfter}, []any{want, c.retryAfter})
			g.Elapse(time.Minute)
		}
		expect(t, []int{g.Counts.Reads + g.Counts.Writes, g.Counts.Throttled}, []int{1 + c.burst + c.perMinute + 2, 2})
	}
}

func TestGroupsShareTheLimitsOnLists(t *testing.T) {
	g := running(t, 5)
	expect(t, g.call(http.MethodGet, setsPath, "").header.Get("X-Ms-Ratelimit-Remaining-Resource"), "")
	g.RateLimits = true
	g.Group("other")
	g.list(inGroup("other", setsPath))
	expect(t, remainingIn(t, g.call(http.MethodGet, setPath+"/virtualMachines", "").header.Get("X-Ms-Ratelimit-Remaining-Resource")), map[string]int{
		"HighCostGetVMScaleSetSubscriptionMaximum": 1078, "HighCostGetVMScaleSetResource": 29, "VMScaleSetVMViewsSubscriptionMaximum": 29995,
	})

	// Two large scale sets run out of instances to list before either runs out of calls.
	g = empty(t)
	for n := range 2 {
		body := parse(t, sample)
		vary(body, parse(t, capacity(1000)))
		check(t, g.Group(strconv.Itoa(n)).Create("pool", body))
	}
	g.Tick()
	g.RateLimits = true
	passed, retryAfter := untilThrottled(func(n int) reply {
		resp, err := g.Do(g.request(http.MethodGet, inGroup(strconv.Itoa(n%2), setPath)+"/virtualMachines", ""))
		check(t, err)
		check(t, resp.Body.Close())
		return reply{status: resp.StatusCode, header: resp.Header}
	})
	expect(t, []any{passed, retryAfter}, []any{30, "6"})
}
