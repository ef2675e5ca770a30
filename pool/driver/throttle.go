package driver

import (
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxRetryAfter keeps one absurd header from stopping a pool for days.
const maxRetryAfter = time.Hour

// retryAfter reads the three headers in which Azure's services ask for a pause.
func retryAfter(header http.Header, now time.Time) time.Duration {
	for _, h := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"X-Ms-Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseInt(header.Get(h.name), 10, 64); err == nil && n > 0 {
			return time.Duration(min(n, int64(maxRetryAfter/h.unit))) * h.unit
		}
	}
	if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return min(max(until.Sub(now), 0), maxRetryAfter)
	}
	return 0
}

// throttles remembers each Retry-After. A delay in the result is not enough to
// honour one, since any change to an object starts a reconcile, and pools share lists.
type throttles struct {
	mu     sync.Mutex
	active map[throttleKey]throttle
}

// throttleKey has no query, so that a refused later page holds back the list's first page too.
type throttleKey struct{ method, path string }

type throttle struct {
	refusal AzureError
	until   time.Time
}

func keyOf(r request) throttleKey {
	path := r.target
	if u, err := url.Parse(path); err == nil {
		path = u.Path
	}
	return throttleKey{r.method, strings.ToLower(path)}
}

func (t *throttles) add(r request, refusal AzureError, now time.Time) {
	// A 404 is an answer that the driver acts on, so it must never be replayed.
	if refusal.RetryAfter <= 0 || refusal.StatusCode == http.StatusNotFound {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.active[keyOf(r)] = throttle{refusal, now.Add(refusal.RetryAfter)}
}

// check returns Azure's earlier refusal, with the time that is left, if the request must wait.
func (t *throttles) check(r request, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.active, func(_ throttleKey, held throttle) bool {
		return hasExpired(held.until, held.refusal.RetryAfter, now)
	})
	held, found := t.active[keyOf(r)]
	if !found {
		return nil
	}
	held.refusal.RetryAfter = held.until.Sub(now)
	return &held.refusal
}
