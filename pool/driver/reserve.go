package driver

import (
	"cmp"
	"maps"
	"sync"
	"time"
)

const (
	// spareLists is for the reconciles that are in flight when the reserve is reached.
	spareLists = 10
	// readingLife is how long Azure's word on what is left holds. The limit refills meanwhile.
	readingLife = time.Minute
	// maxPostponement lets every pool get on, even if others keep the subscription at its limit.
	maxPostponement = 10 * time.Minute
)

// reserves keeps enough list calls for every pool to write a new token. A longer
// RequeueAfter cannot do that alone, since any change to an object starts a reconcile.
type reserves struct {
	mu sync.Mutex
	// readings are by subscription and region, as Compute's limits are.
	readings map[place]reading
	pools    map[poolKey]poolUse
}

// reading is what was left of [subscriptionLists] at a time.
type reading struct {
	left int
	at   time.Time
}

// poolUse is from a pool's latest reconcile that listed the scale sets.
type poolUse struct {
	at    time.Time
	place place
	// calls is how many that list took. It is 0 if another pool made it.
	calls int
	// postponedSince is zero unless that reconcile was postponed.
	postponedSince time.Time
	// isUrgent is set if it could not write a token. At the limit of ten models, that takes the instances too.
	isUrgent bool
}

func newReserves() *reserves {
	return &reserves{readings: map[place]reading{}, pools: map[poolKey]poolUse{}}
}

// postpones decides, after a list of scale sets that took so many calls, whether the pool must do without its instances.
func (r *reconcile) postpones(calls int, hasInstanceLists bool) bool {
	if r.preview {
		return false
	}
	r.recordRemaining()
	s, now := r.driver.reserves, r.driver.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	reserve := s.sweep(r.place, now)
	before := s.pools[r.key]
	since := cmp.Or(before.postponedSince, now)
	use := poolUse{at: now, place: r.place, calls: calls}
	last := s.readings[r.place]
	isShort := isWithin(readingLife, last.at, now) && last.left < reserve
	postponed := hasInstanceLists && isShort && !before.isUrgent && isWithin(maxPostponement, since, now)
	if postponed {
		use.postponedSince = since
		// With a shared list this reconcile has had no response to pace itself by.
		r.client.remaining[subscriptionLists] = last.left
	}
	s.pools[r.key] = use
	return postponed
}

func (r *reconcile) recordUrgency(isUrgent bool) {
	s := r.driver.reserves
	s.mu.Lock()
	defer s.mu.Unlock()
	if use, has := s.pools[r.key]; has {
		use.isUrgent = isUrgent
		s.pools[r.key] = use
	}
}

// sweep forgets what is old, and returns what a new token for every pool of the place would take.
// That stops where pools are at their slowest, or a large fleet would be postponed before it was slowed down.
func (s *reserves) sweep(at place, now time.Time) (reserve int) {
	maps.DeleteFunc(s.readings, func(_ place, last reading) bool { return now.Sub(last.at) >= readingLife })
	for key, use := range s.pools {
		if now.Sub(use.at) >= forgetAfter {
			delete(s.pools, key)
		} else if use.place == at {
			reserve += use.calls
		}
	}
	return min(spareLists+reserve, listLimits[subscriptionLists].slowestAt)
}

// recordRemaining tells other pools what this one's lists have left.
func (r *reconcile) recordRemaining() {
	s, now := r.driver.reserves, r.driver.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if left, has := r.client.remaining[subscriptionLists]; has {
		s.readings[r.place] = reading{left, now}
	}
}
