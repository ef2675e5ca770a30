package driver

import (
	"maps"
	"sync"
	"time"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
)

// payloadIdleTimeout is how long a payload outlives its pool's last reconcile. It holds a join token and up to 6 MB.
const payloadIdleTimeout = 15 * time.Minute

// payloadCache keeps each pool's built custom data, so that a reconcile builds it only after its inputs change.
type payloadCache struct {
	mu     sync.Mutex
	byPool map[payloadKey]cachedPayload
}

// payloadKey is known before the pool is located. A collision costs one build and changes no result.
type payloadKey struct{ namespace, cluster, pool string }

type cachedPayload struct {
	payload bootstrap.Payload
	usedAt  time.Time
}

func newPayloadCache() *payloadCache { return &payloadCache{byPool: map[payloadKey]cachedPayload{}} }

// prepareBootstrapData attaches the custom data to the request's payload. The build runs without the lock.
func (r *reconcile) prepareBootstrapData() {
	cache, inputs, now := r.driver.payloads, &r.req.Inputs, r.driver.now()
	key := payloadKey{inputs.Tags["captf.io/namespace"], inputs.Tags["captf.io/cluster"], inputs.MachinePoolName}
	inputs.BootstrapData = inputs.PrepareBootstrapData(cache.get(key, now))
	if !r.preview {
		cache.put(key, cachedPayload{inputs.BootstrapData, now})
	}
}

// get also drops the payloads of idle and destroyed pools.
func (c *payloadCache) get(key payloadKey, now time.Time) bootstrap.Payload {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.byPool, func(_ payloadKey, entry cachedPayload) bool {
		return now.Sub(entry.usedAt).Abs() >= payloadIdleTimeout
	})
	return c.byPool[key].payload
}

func (c *payloadCache) put(key payloadKey, entry cachedPayload) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byPool[key] = entry
}
