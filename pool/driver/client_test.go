package driver_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

const create = "PUT virtualMachineScaleSets"

func TestNothingIsRetried(t *testing.T) {
	eager := policy.RetryOptions{MaxRetries: 5, RetryDelay: -1}
	for _, call := range []string{getScaleSets, create} {
		for _, r := range []response{{status: 408}, {status: 429}, {status: 500}, {status: 503}, newErrorResponse(409, "MissingSubscriptionRegistration"), {}} {
			env := newTestEnv(t, func(o *driver.Options) { o.Client.Retry, o.Client.DisableRPRegistration = eager, false })
			env.respond = func(c string, req *http.Request) (*http.Response, error) {
				if c != call {
					return nil, nil
				} else if r.status == 0 {
					return nil, errInjected
				}
				return r.respondTo(req)
			}
			result, err := env.ReconcileContext(policy.WithRetryOptions(t.Context(), eager))
			laterCalls := env.calls[slices.Index(env.calls, call)+1:]
			isUnexpected := func(c string) bool { return c != "SaveState" && c != getScaleSet }
			if err == nil || env.countCalls(call) != 1 || slices.ContainsFunc(laterCalls, isUnexpected) ||
				result.RequeueAfter != 30*time.Second {
				t.Errorf("%s with %v: got %v and %v after %q", call, r, result.RequeueAfter, err, env.calls)
			}
		}
	}
}

func TestRetryAfterSaysWhenToComeBack(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"Retry-After: 90": 90 * time.Second, "Retry-After-Ms: 45000": 45 * time.Second, "X-Ms-Retry-After-Ms: 1500": 1500 * time.Millisecond,
		"Retry-After: Thu, 01 Jan 2026 00:05:00 GMT": 5 * time.Minute, "Retry-After: Wed, 31 Dec 2025 00:00:00 GMT": 0,
		"Retry-After: 9223372036854775807": time.Hour, "Retry-After: -5": 0, "Retry-After: soon": 0,
	} {
		env := newTestEnv(t)
		name, value, _ := strings.Cut(header, ": ")
		env.respondAlways(create, response{status: 429, header: http.Header{name: {value}}})
		result, err := env.Reconcile()
		if got := requireAzureError(t, err).RetryAfter; got != want || result.RequeueAfter != max(want, 30*time.Second) {
			t.Errorf("%s: got %v, and a delay of %v", header, got, result.RequeueAfter)
		}
	}
}

func TestAnEarlyReconcileLeavesAThrottledCallAlone(t *testing.T) {
	env := newSettledEnv(t)
	env.setToken("second")
	const update = "PATCH virtualMachineScaleSets"
	env.respondAlways(update, response{status: 429, header: http.Header{"Retry-After": {"100"}}})
	_, first := env.Reconcile()
	env.respond = nil

	env.Advance(40 * time.Second)
	result, err := env.Reconcile()
	if env.countCalls(update) != 0 || env.countCalls("Publish") != 1 || result.RequeueAfter != time.Minute || requireAzureError(t, err).Error() != requireAzureError(t, first).Error() {
		t.Errorf("got %v and %v after %q", result.RequeueAfter, err, env.calls)
	}
	env.Advance(time.Minute)
	if env.mustReconcile(); env.countCalls(update) != 1 {
		t.Errorf("after the pause it made %q", env.calls)
	}
}

func TestAClockThatStepsBackDoesNotExtendARetryAfter(t *testing.T) {
	for _, step := range []time.Duration{2 * time.Minute, time.Hour, 24 * time.Hour} {
		env := newSettledEnv(t)
		env.respondAlways(getInstances, response{status: 429, header: http.Header{"Retry-After": {"100"}}})
		env.reconcile()
		env.respond, env.ClockOffset = nil, -step
		env.reconcileAfter(100 * time.Second)
		env.expect(env.Err == nil && env.countCalls(getInstances) == 1, "a list after a step of -%v", step)
	}
}

func TestAClockThatStepsBackDoesNotKeepAnOldQuota(t *testing.T) {
	env := newSettledEnv(t)
	env.ClockOffset = -time.Hour
	env.reconcileAfter(2 * time.Minute)
	env.expect(env.countCalls(getQuota) == 1, "a list of the quota")
}

func TestARequestThatHangsIsCutOff(t *testing.T) {
	env := newTestEnv(t, func(o *driver.Options) { o.Client.Retry.TryTimeout = time.Millisecond })
	env.respond = func(_ string, req *http.Request) (*http.Response, error) {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	if err := env.expectListFailure("a hang"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

// serveOverLoopback puts the simulator on a loopback server, behind a handler that may answer first.
func (env *testEnv) serveOverLoopback(first func(http.ResponseWriter, *http.Request) bool, transport policy.Transporter) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		if first(out, req) {
			return
		}
		resp, err := env.Cloud.ClientOptions().Transport.Do(req)
		if err == nil {
			out.WriteHeader(resp.StatusCode)
			_, err = io.Copy(out, resp.Body)
			err = errors.Join(err, resp.Body.Close())
		}
		if err != nil {
			env.Error(err)
		}
	}))
	env.Cleanup(server.Close)
	env.restart(func(o *driver.Options) {
		o.Client.Transport, o.Client.InsecureAllowCredentialWithHTTP = transport, true
		o.Client.Cloud.Services[cloud.ResourceManager] = cloud.ServiceConfiguration{Endpoint: server.URL + "/", Audience: server.URL}
	})
}

func TestTheDefaultTransportOverASocket(t *testing.T) {
	env := newTestEnv(t)
	var cut atomic.Bool
	env.serveOverLoopback(func(out http.ResponseWriter, req *http.Request) bool {
		if !strings.HasPrefix(req.Header.Get("Authorization"), "Bearer ") || !strings.HasPrefix(req.URL.Path, "/subscriptions/") {
			t.Errorf("%s came with %v", req.URL, req.Header)
		}
		if cut.Load() {
			out.Header().Set("Content-Length", "1000")
			_, _ = io.WriteString(out, `{"value":[]}`)
		}
		return cut.Load()
	}, nil)
	if result := env.mustSettle(); len(result.Status.ProviderIDList) != 3 {
		t.Errorf("got %+v", result.Status)
	}
	cut.Store(true)
	_ = env.expectListFailure("a connection that closes early", "cut short")
}

func TestNoRedirectIsFollowed(t *testing.T) {
	var reached atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		_, _ = io.WriteString(out, `{"value":[]}`)
	}))
	defer elsewhere.Close()
	redirecting := func(call string, status int, transport policy.Transporter) error {
		env := newTestEnv(t)
		env.serveOverLoopback(func(out http.ResponseWriter, req *http.Request) bool {
			if classifyCall(req) == call {
				http.Redirect(out, req, elsewhere.URL, status)
			}
			return classifyCall(req) == call
		}, transport)
		_, err := env.Reconcile()
		return err
	}

	own := &http.Client{}
	for _, transport := range []policy.Transporter{nil, own} {
		for _, call := range []string{getScaleSets, create} {
			for _, status := range []int{301, 302, 303, 307, 308} {
				if refused := requireAzureError(t, redirecting(call, status, transport)); refused.StatusCode != status {
					t.Errorf("%s with %d: got %v", call, status, refused)
				}
			}
		}
	}
	// The driver cannot reach into this transport, but it can keep the body from it.
	_ = requireAzureError(t, redirecting(create, 307, transportFunc(own.Do)))
	if reached.Load() != 0 || own.CheckRedirect != nil {
		t.Errorf("%d requests went elsewhere, or the caller's client was changed", reached.Load())
	}
	fixture.WantError(t, "a transport that follows redirects", redirecting(getScaleSets, 302, transportFunc(own.Do)), "followed a redirect")
}
