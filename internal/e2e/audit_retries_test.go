package e2e

import (
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// minRetryInterval is the least time between two identical writes, however often the controller reconciles.
// It is 30 seconds, less the one that the state's whole seconds can lose.
const minRetryInterval = 29 * time.Second

// recentWrites are those of the last [shortestRetry] that were sent for the same inputs.
type recentWrites struct {
	inputs  pool.Inputs
	deleted bool
	// requests counts the instances whose removal was asked for.
	requests int
	sent     []sentWrite
}

type sentWrite struct {
	at       time.Time
	call     azuresim.Call
	accepted bool
	// resizes is set if it asked for another capacity than the scale set had.
	resizes bool
}

// expireRecentWrites runs before a reconcile. New inputs may be tried at once.
func (env *testEnv) expireRecentWrites() {
	r := &env.recentWrites
	r.sent = slices.DeleteFunc(r.sent, func(s sentWrite) bool { return env.Now().Sub(s.at) >= minRetryInterval })
	requests := env.countInstances(func(_ *azuresim.ScaleSet, i *azuresim.Instance) bool { return env.nodeOf(i).Remove })
	if len(r.sent) > 0 && (r.deleted != env.Request.Deleting || requests > r.requests || !reflect.DeepEqual(r.inputs, env.BuildRequest().Inputs)) {
		r.sent = nil
	}
	r.inputs, r.deleted, r.requests = env.BuildRequest().Inputs, env.Request.Deleting, requests
}

// auditRetry checks that a burst of reconciles is no burst of writes.
func (env *testEnv) auditRetry(call azuresim.Call) {
	r := &env.recentWrites
	// Work backs off on its own. Up to three kinds start by deleting the same setting, and a refused field is tried both alone and with the rest.
	// A setting is written whole, so the same body can answer another difference.
	allowed := 0
	switch {
	case call.Method == http.MethodDelete && call.Resource == string(azuresim.Settings):
		allowed = 2
	case call.Resource == string(azuresim.Settings), call.Method == http.MethodPatch && call.Body["sku"] == nil && !env.isTokenOnly(call):
		allowed = 1
	}
	set := env.Azure.ScaleSet(call.Name)
	resizes := set != nil && call.Body["sku"] != nil && int(azuresim.At[float64](call.Body, "sku.capacity")) != set.Capacity
	for _, s := range r.sent {
		// A change of size names the capacity too, so it can have the same body as the refill after an eviction.
		if !reflect.DeepEqual(s.call, call) || (s.accepted && !s.resizes && resizes) {
			continue
		}
		if allowed--; allowed < 0 {
			env.t.Fatalf("%s %s %s of %s is sent again after %v", call.Method, call.Resource, call.Action, call.Name, env.Now().Sub(s.at))
		}
	}
	r.sent = append(r.sent, sentWrite{at: env.Now(), call: call, resizes: resizes})
}

// recordAccepted runs once Azure has taken the latest write. A delete lowers the capacity, so to raise it once more is then no repeat.
func (r *recentWrites) recordAccepted(call azuresim.Call) {
	if len(r.sent) > 0 {
		r.sent[len(r.sent)-1].accepted = true
	}
	if call.Action == "delete" {
		r.sent = slices.DeleteFunc(r.sent, func(s sentWrite) bool { return s.accepted && s.call.Name == call.Name && s.call.Body["sku"] != nil })
	}
}
