package driver

import (
	"context"
	"errors"
	"sync"
	"time"
)

// afterFailure is how long a value that could not be loaded is left alone.
const afterFailure = 5 * time.Minute

// lifetime says after how long a value is loaded again, and after how long it is
// dropped if that keeps failing. If usable is 0, it is never dropped.
type lifetime struct{ fresh, usable time.Duration }

// cached is a value that many goroutines share, and that one of them renews when it is due.
type cached[V any] struct {
	mu    sync.Mutex
	value V
	// has is set while value is one that was loaded, at the time loaded.
	has    bool
	loaded time.Time
	due    time.Time
	// loading is closed when the load in flight ends. It is nil if there is none.
	loading chan struct{}
}

// get returns the value, or the zero value if there is none. It returns an error
// only to the caller whose own load failed. Others wait for that load only while
// there is no earlier value to use.
func (c *cached[V]) get(ctx context.Context, now time.Time, life lifetime, load func() (V, error)) (V, error) {
	c.mu.Lock()
	c.dropIfTooOld(now, life)
	value, has, loading := c.value, c.has, c.loading
	mine := loading == nil && c.isDue(now, life)
	if mine {
		c.loading = make(chan struct{})
	}
	c.mu.Unlock()

	var err error
	switch {
	case mine:
		err = c.renew(now, life, load)
	case has || loading == nil:
		return value, nil
	default:
		select {
		case <-loading:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value, err
}

// peek is get for a caller that must not affect others: none waits for its load, and its failure is not remembered.
func (c *cached[V]) peek(_ context.Context, now time.Time, life lifetime, load func() (V, error)) (V, error) {
	c.mu.Lock()
	c.dropIfTooOld(now, life)
	earlier, isDue := c.value, c.isDue(now, life)
	c.mu.Unlock()
	if !isDue {
		return earlier, nil
	}
	value, err := load()
	if err != nil {
		return earlier, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.store(value, now, life)
	return value, nil
}

// isDue, dropIfTooOld and store need the lock.
func (c *cached[V]) isDue(now time.Time, life lifetime) bool {
	return hasExpired(c.due, max(life.fresh, afterFailure), now)
}

func (c *cached[V]) dropIfTooOld(now time.Time, life lifetime) {
	if c.has && life.usable > 0 && now.Sub(c.loaded) > life.usable {
		c.value, c.has = *new(V), false
	}
}

func (c *cached[V]) store(value V, now time.Time, life lifetime) {
	c.value, c.has, c.loaded, c.due = value, true, now, now.Add(life.fresh)
}

func (c *cached[V]) renew(now time.Time, life lifetime, load func() (V, error)) error {
	// Controllers recover from panics, so one in a caller's policy must not leave the load in flight.
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.loading)
		c.loading = nil
	}()
	value, err := load()

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err == nil:
		c.store(value, now, life)
	case !errors.Is(err, context.Canceled): // One cancelled reconcile says nothing of Azure.
		c.due = now.Add(afterFailure)
	}
	return err
}
