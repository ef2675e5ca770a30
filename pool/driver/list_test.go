package driver_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

var essentialLists = []string{getScaleSets, getInstances}

// expectListFailure runs a reconcile that must end at a list, with nothing published or written.
func (env *testEnv) expectListFailure(why string, parts ...string) error {
	env.Helper()
	result, err := env.Reconcile()
	fixture.WantError(env, why, err, append(parts, "listing")...)
	if env.hasSideEffects() || result.Status != nil {
		env.Errorf("%s: it went on, with %q", why, env.calls)
	}
	return err
}

// rewritePages passes the pages of one list through change.
func (env *testEnv) rewritePages(list string, change func(page map[string]json.RawMessage, req *http.Request)) {
	env.respond = func(call string, req *http.Request) (*http.Response, error) {
		if call != list {
			return nil, nil
		}
		resp, err := env.Cloud.ClientOptions().Transport.Do(req)
		fixture.Check(env, err)
		var page map[string]json.RawMessage
		fixture.Check(env, errors.Join(json.NewDecoder(resp.Body).Decode(&page), resp.Body.Close()))
		change(page, req)
		return response{status: http.StatusOK, body: string(fixture.Encode(env, page))}.respondTo(req)
	}
}

func TestEveryPageIsRead(t *testing.T) {
	// Azure spells its own endpoint in several ways.
	for _, endpoint := range []string{azuresim.Endpoint, azuresim.Endpoint + ":443", strings.ToUpper(azuresim.Endpoint)} {
		for _, list := range []string{getScaleSets, getSettings, getInstances, getNICs, getSizes} {
			env := newSettledEnv(t)
			env.restart()
			env.rewritePages(list, func(page map[string]json.RawMessage, req *http.Request) {
				// The first page is empty, and each later one has one entry.
				entries := fixture.Decode[[]json.RawMessage](t, page["value"])
				n, _ := strconv.Atoi(req.URL.Query().Get("page"))
				page["value"] = fixture.Encode(t, entries[max(n-1, 0):n])
				if n < len(entries) {
					page["nextLink"] = fixture.Encode(t, fmt.Sprintf("%s%s?$expand=instanceView&page=%d", endpoint, req.URL.Path, n+1))
				}
			})
			result := env.mustReconcile()
			instances := result.Status.Outputs.Instances
			if !result.Plan.Settled || env.countCalls(list) < 2 || len(instances) != 3 || len(instances[2].Addresses) != 2 || result.Status.Size.Node().CPU != "4" {
				t.Errorf("%s at %s: got %+v with %+v", list, endpoint, result, result.Status)
			}
		}
	}
}

func TestANextLinkMayHoldASpace(t *testing.T) {
	env := newSettledEnv(t)
	var followed string
	env.rewritePages(getInstances, func(page map[string]json.RawMessage, req *http.Request) {
		if req.URL.Query().Has("$skiptoken") {
			followed = req.URL.RawQuery // net/http sends this as it is.
			return
		}
		page["value"], page["nextLink"] = []byte("[]"), fixture.Encode(t, azuresim.Endpoint+req.URL.Path+"?$expand=instanceView&$skiptoken=a b+c%2F")
	})
	if result := env.mustReconcile(); followed != "$expand=instanceView&$skiptoken=a%20b+c%2F" || len(result.Status.Outputs.Instances) != 3 {
		t.Errorf("it followed %q to %+v", followed, result.Status)
	}
}

func TestAFieldThatIsNotUsedStopsNothing(t *testing.T) {
	env := newSettledEnv(t)
	env.rewritePages(getScaleSets, func(page map[string]json.RawMessage, _ *http.Request) {
		const profile = `"virtualMachineProfile":{`
		list := strings.ReplaceAll(string(page["value"]), profile, profile+`"securityPostureReference":{"excludeExtensions":["Agent"]},`)
		if list != "[]" && list == string(page["value"]) {
			t.Fatalf("no profile in %s", list)
		}
		page["value"] = []byte(list)
	})
	if result := env.mustReconcile(); !result.Plan.Settled {
		t.Errorf("got %+v", result.Plan)
	}
	env.Request.Deleting = true
	_, err := env.reconcileUntil(func(result driver.Result, err error) bool { return result.Gone || err != nil })
	fixture.Check(t, err)
}

func TestANextLinkStaysOnTheEndpoint(t *testing.T) {
	env := newSettledEnv(t)
	for _, link := range []string{
		"https://other.invalid/a", "http://management.invalid/a", "http://management.invalid:443/a", "https://management.invalid:8443/a",
		"https://sub.management.invalid/a", "https://management.invalid.other.invalid/a", "https://management.invalid@other.invalid/a",
		"https://user@management.invalid/a", "//other.invalid/a", "/a", "a", "https:a", "https://%",
	} {
		env.respondAlways(getSettings, response{status: http.StatusOK, body: `{"value":[],"nextLink":"` + link + `"}`})
		fixture.WantError(t, link, errors.Join(env.mustReconcile().Tolerated...), "next link")
		env.expect(env.countCalls("GET a") == 0, "no request for %s", link)
		for _, list := range essentialLists {
			env.respondAlways(list, response{status: http.StatusOK, body: `{"value":[],"nextLink":"` + link + `"}`})
			if err := env.expectListFailure(link, "next link"); !errors.Is(err, pool.ErrObserved) || env.countCalls("GET a") > 0 {
				t.Errorf("%s in %s: got %v after %q", link, list, err, env.calls)
			}
		}
	}
}

func TestAListMustEnd(t *testing.T) {
	env := newSettledEnv(t)
	for _, c := range []struct {
		want          string
		period, bytes int
		calls         int
	}{{"earlier page", 3, 0, 4}, {"more than 2000 pages", 1 << 30, 0, 2000}, {"over 256 MiB", 1 << 30, 16 << 20, 16}} {
		padding := strings.Repeat(" ", c.bytes)
		env.respond = func(call string, req *http.Request) (*http.Response, error) {
			if call != getInstances {
				return nil, nil
			}
			return response{status: http.StatusOK, body: fmt.Sprintf(`{"value":[],"nextLink":"%s%s?page=%d"}`,
				azuresim.Endpoint, req.URL.Path, env.countCalls(getInstances)%c.period) + padding}.respondTo(req)
		}
		if err := env.expectListFailure(c.want, c.want); !errors.Is(err, pool.ErrObserved) || env.countCalls(getInstances) != c.calls {
			t.Errorf("got %v after %d pages", err, env.countCalls(getInstances))
		}
	}
}

// spaces never ends.
type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestABadPageIsNeverAnEmptyList(t *testing.T) {
	env := newSettledEnv(t)
	const whole = `{"value":[]}`
	for _, list := range essentialLists {
		for _, r := range []response{
			{status: 200}, {status: 200, body: " \n"}, {status: 200, body: "{}"}, {status: 200, body: "[]"}, {status: 200, body: "null"},
			{status: 200, body: `{"value":null}`}, {status: 200, body: `{"value":[`}, {status: 200, body: `{"value":[]`}, {status: 200, body: "<html>"},
			{status: 200, body: `{"error":{"code":"Busy"}}`}, {status: 204}, {status: 202, body: whole}, {status: 206, body: whole},
		} {
			env.respondAlways(list, r)
			if err := env.expectListFailure(fmt.Sprint(list, r)); !errors.Is(err, pool.ErrObserved) {
				t.Errorf("%s with %v: got %v", list, r, err)
			}
		}
	}
	for _, c := range []struct {
		want   string
		status int
		length int64
		rest   io.Reader
	}{
		{"cut short", 200, -1, iotest.ErrReader(io.ErrUnexpectedEOF)},
		{"over 64 MiB", 200, 1 << 40, iotest.ErrReader(errInjected)},
		{"over 64 MiB", 200, -1, spaces{}},
		{"500", 500, -1, spaces{}},
	} {
		env.respond = func(_ string, req *http.Request) (*http.Response, error) {
			body := io.NopCloser(io.MultiReader(strings.NewReader(whole), c.rest))
			return &http.Response{StatusCode: c.status, ContentLength: c.length, Body: body, Request: req}, nil
		}
		_ = env.expectListFailure(c.want, c.want)
	}
}

func TestOnlyAMissingGroupIsEmpty(t *testing.T) {
	env := newSettledEnv(t)
	for _, list := range essentialLists {
		for _, r := range []response{
			newErrorResponse(404, "ResourceGroupNotFound"), newErrorResponse(404, "ResourceNotFound"), newErrorResponse(404, "SubscriptionNotFound"), {status: 404},
			newErrorResponse(403, "ResourceGroupNotFound"), newErrorResponse(500, "InternalError"), {status: 304},
		} {
			// A deleted scale set can linger in the list.
			isScaleSetGone := list == getInstances && strings.Contains(r.body, "ResourceNotFound")
			if r.status == 404 && (strings.Contains(r.body, "Group") || isScaleSetGone) {
				continue
			}
			env.respondAlways(list, r)
			if refused := requireAzureError(t, env.expectListFailure(fmt.Sprint(list, r))); refused.StatusCode != r.status || env.countCalls(list) > 2 {
				t.Errorf("%s with %v: got %v after %q", list, r, refused, env.calls)
			}
		}
	}

	env.respond = func(_ string, req *http.Request) (*http.Response, error) {
		if req.URL.Query().Has("page") {
			return newErrorResponse(404, "ResourceGroupNotFound").respondTo(req)
		}
		return response{status: 200, body: `{"value":[],"nextLink":"` + azuresim.Endpoint + req.URL.Path + `?page=2"}`}.respondTo(req)
	}
	_ = env.expectListFailure("a group that is missing on the second page only", "404")
}

func TestAPoolWhoseGroupIsGoneCanBeDeleted(t *testing.T) {
	// After one reconcile no list has shown the scale set, so only the State knows of it.
	for _, reconciles := range []int{1, 10} {
		env := newTestEnv(t)
		env.reconcileTimes(reconciles)
		env.Cluster.KeepsUnpublishedNodes = true // Only the responses say that the group is gone.
		env.Request.Deleting = true
		env.respond = func(_ string, req *http.Request) (*http.Response, error) {
			return newErrorResponse(404, "ResourceGroupNotFound").respondTo(req)
		}
		if !env.mustSettle().Gone {
			t.Errorf("after %d reconciles it is not gone", reconciles)
		}
	}
}

func TestAScaleSetThatVanishesBetweenTwoLists(t *testing.T) {
	env := newSettledEnv(t)
	env.SetVersion("v1.32.0")
	_, err := env.reconcileUntil(func(driver.Result, error) bool { return env.countCalls("DELETE virtualMachineScaleSets") > 0 })
	fixture.Check(t, err)
	env.respond = func(call string, _ *http.Request) (*http.Response, error) {
		if call == getSettings {
			env.Advance(azuresim.TickLength)
		}
		return nil, nil
	}
	result := env.mustReconcile()
	if ids := result.Status.Outputs.ProviderIDList; len(ids) != 3 || !slices.Equal(ids, env.listProviderIDs()) {
		t.Errorf("got %q after %q", ids, env.calls)
	}
}

func TestAddressesAreOptional(t *testing.T) {
	for _, c := range []struct {
		reply     response
		tolerated int
	}{{newErrorResponse(403, "AuthorizationFailed"), 1}, {response{status: 200, body: "{"}, 1}, {newErrorResponse(404, "NotFound"), 0}} {
		env := newTestEnv(t)
		env.respondAlways(getNICs, c.reply)
		if result := env.mustSettle(); len(result.Tolerated) != c.tolerated || len(result.Status.Outputs.Instances[2].Addresses) != 1 {
			t.Errorf("with %v, got %+v", c.reply, result)
		}
	}
	if env := newSettledEnv(t, func(o *driver.Options) { o.NoAddresses = true }); env.countCalls(getNICs) > 0 {
		t.Errorf("with no addresses it made %q", env.calls)
	}
}
