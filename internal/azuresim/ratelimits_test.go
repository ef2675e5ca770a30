package azuresim_test

import (
	"net/http"
	"testing"
	"time"
)

func TestARMLimitsReadsAndWritesOfEveryProvider(t *testing.T) {
	for _, c := range []struct {
		method, path, header string
		burst, perSecond     int
	}{
		{http.MethodGet, settingsPath, "X-Ms-Ratelimit-Remaining-Subscription-Reads", 250, 25},
		{http.MethodDelete, settingPath, "X-Ms-Ratelimit-Remaining-Subscription-Writes", 200, 10},
	} {
		g := running(t, 1)
		g.RateLimits = true
		for _, want := range []int{c.burst, c.perSecond} {
			passed, retryAfter := untilThrottled(func(int) reply { return g.call(c.method, c.path, "") })
			expect(t, []any{passed, retryAfter}, []any{want, "1"})
			expect(t, g.call(c.method, c.path, "").header.Get(c.header), "0")
			g.Elapse(time.Second)
		}
	}
}

func TestComputeLimitsListsBelowARMsRate(t *testing.T) {
	g := running(t, 1)
	g.RateLimits = true
	// At 12 calls a second, against a refill of 6, the burst of 1,080 lasts 180 seconds.
	passed, _ := untilThrottled(func(int) reply {
		g.Elapse(time.Second / 12)
		return g.call(http.MethodGet, setsPath, "")
	})
	if want := 180 * 12; passed < want-2 || passed > want {
		t.Errorf("%d lists passed, want %d", passed, want)
	}
}

func TestRateLimitsArePerRegion(t *testing.T) {
	g := running(t, 1)
	for name, location := range map[string]string{"same": "West Europe", "other": "eastus"} {
		body := parse(t, sample)
		body["location"] = location
		check(t, g.Group(name).Create("pool", body))
	}
	g.RateLimits = true
	untilThrottled(func(int) reply { return g.call(http.MethodGet, setsPath, "") })
	expect(t, g.call(http.MethodGet, inGroup("same", setsPath), "").status, http.StatusTooManyRequests)
	remaining := g.call(http.MethodGet, inGroup("other", setsPath), "").header.Get("X-Ms-Ratelimit-Remaining-Resource")
	expect(t, remainingIn(t, remaining), map[string]int{"HighCostGetVMScaleSetSubscriptionMaximum": 1079})
}
