package oracle

import (
	"bytes"
	"context"
	"hash/maphash"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// effect is one call of a reconcile that changes Azure or the cluster.
type effect struct {
	// apply repeats the call in another environment.
	apply func(*testenv.Env)
	// request identifies a write or a drain. It is empty for the other calls, which change no later read.
	request string
}

// recordEffects passes each effect of the loop of env to add.
func recordEffects(env *testenv.Env, add func(effect)) {
	env.Intercept = func(req *http.Request, next policy.Transporter) (*http.Response, error) {
		if req.Method != http.MethodGet {
			add(newWriteEffect(req))
		}
		return next.Do(req)
	}
	env.Cluster.AfterCall = func(_ context.Context, call clustersim.Call) error {
		if call.Method != clustersim.Nodes {
			add(newClusterEffect(call))
		}
		return nil
	}
}

func newWriteEffect(req *http.Request) effect {
	var body []byte
	if req.Body != nil {
		var err error
		body, err = io.ReadAll(req.Body)
		panicOnError(err)
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	method, url, header := req.Method, req.URL.String(), req.Header.Clone()
	apply := func(env *testenv.Env) { sendRequest(env.ClientOptions().Transport, method, url, header, body) }
	return effect{apply: apply, request: method + url + header.Get("If-Match") + string(body)}
}

func sendRequest(transport policy.Transporter, method, url string, header http.Header, body []byte) {
	var reader io.Reader
	if len(body) > 0 {
		reader = bytes.NewReader(body)
	}
	//nolint:gosec // transport is the simulator, which opens no socket.
	req, err := http.NewRequestWithContext(context.Background(), method, url, reader)
	panicOnError(err)
	req.Header = header
	resp, err := transport.Do(req)
	panicOnError(err)
	panicOnError(resp.Body.Close())
}

func newClusterEffect(call clustersim.Call) effect {
	apply := func(env *testenv.Env) {
		var err error
		switch ctx := context.Background(); call.Method {
		case clustersim.Publish:
			err = env.Cluster.Publish(ctx, call.Status)
		case clustersim.SaveState:
			err = env.Cluster.SaveState(ctx, call.State)
		default:
			_, err = env.Cluster.Drain(ctx, call.Drain)
		}
		panicOnError(err)
	}
	return effect{apply: apply, request: strings.Join(call.Drain.ProviderIDs, " ")}
}

// reconcileCache has the fault-free reconciles of the cases of one scenario. The simulators and the loops are
// deterministic, so two reconciles with one key have the same effects, and the second replays them. The
// invariants are checked either way. A replay of one seed uses no cache.
type reconcileCache map[reconcileKey]cachedReconcile

// reconcileKey decides everything that a fault-free reconcile can read.
type reconcileKey struct {
	pool          poolConfig
	azure         azureConfig
	now           time.Duration
	effectsDigest uint64
	inputs        inputs
	state         string
}

type cachedReconcile struct {
	effects []effect
	writes  []azuresim.Call
	result  driver.Result
	err     error
}

// cacheState is a run's part of the reconcileCache.
type cacheState struct {
	// effectsDigest covers all that has changed the true state: writes, drains, the write fault and the event.
	effectsDigest uint64
	// current collects the effects of the reconcile in progress.
	current     cachedReconcile
	cachedCount int
}

var digestSeed = maphash.MakeSeed()

func extendDigest[T comparable](digest uint64, value T) uint64 {
	return maphash.Comparable(digestSeed, struct {
		digest uint64
		value  T
	}{digest, value})
}

// addToDigest records that a change of the true state happens now.
func (r *run) addToDigest(change string) {
	r.effectsDigest = extendDigest(extendDigest(r.effectsDigest, r.now()), change)
}

func (r *run) addEffect(e effect) {
	r.current.effects = append(r.current.effects, e)
	if e.request != "" {
		r.addToDigest(e.request)
	}
}

// reconcileOrReplay sets the result and the error of r.env. An error is no violation.
func (r *run) reconcileOrReplay() {
	key := reconcileKey{r.pool, r.azure, r.now(), r.effectsDigest, r.inputs, r.env.Cluster.State.String()}
	// A driver remembers a 429, and the key does not have that.
	canCache, isArmed := r.cache != nil && !r.isListFaultActive && !r.wasThrottled, r.isWriteFaultArmed()
	r.current = cachedReconcile{}
	if cached, found := r.cache[key]; found && canCache && !r.wouldWriteFaultHit(cached.writes) {
		for _, e := range cached.effects {
			e.apply(r.env)
		}
		r.env.Result, r.env.Err = cached.result, cached.err
		r.cachedCount++
		return
	}
	_, _ = r.env.Reconcile()
	r.current.result, r.current.err = r.env.Result, r.env.Err
	if hasFaultyWrite := isArmed && !r.isWriteFaultArmed(); canCache && !hasFaultyWrite {
		r.cache[key] = r.current
	}
}
