package driver_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// This file logs the driver's HTTP requests and injects faults into them.

// The calls of a reconcile, as [classifyCall] names them.
const (
	getScaleSets   = "GET virtualMachineScaleSets"
	getSettings    = "GET autoscalesettings"
	getInstances   = "GET virtualMachines"
	getNICs        = "GET networkInterfaces"
	getSizes       = "GET skus"
	getQuota       = "GET usages"
	getFailure     = "GET instanceView"
	getScaleSet    = "GET scale set"
	getSetting     = "GET setting"
	getInstance    = "GET instance"
	putScaleSet    = "PUT virtualMachineScaleSets"
	patchScaleSet  = "PATCH virtualMachineScaleSets"
	deleteScaleSet = "DELETE virtualMachineScaleSets"
	putSetting     = "PUT autoscalesettings"
	deleteSetting  = "DELETE autoscalesettings"
	postDelete     = "POST delete"
	postUpgrade    = "POST manualupgrade"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) Do(req *http.Request) (*http.Response, error) { return f(req) }

// readsByName maps each list to the call that reads one of its entries by name.
var readsByName = map[string]string{getScaleSets: getScaleSet, getSettings: getSetting, getInstances: getInstance}

// classifyCall names a read by name as in [readsByName], any other GET or POST by the end of its path,
// and any other request by its resource's type.
func classifyCall(req *http.Request) string {
	byType := req.Method + " " + path.Base(path.Dir(req.URL.Path))
	if call, isReadByName := readsByName[byType]; isReadByName {
		return call
	}
	if req.Method == http.MethodGet || req.Method == http.MethodPost {
		return req.Method + " " + path.Base(req.URL.Path)
	}
	return byType
}

// response is an HTTP response that replaces the simulator's.
type response struct {
	status int
	body   string
	header http.Header
}

func newErrorResponse(status int, code string) response {
	return response{status: status, body: `{"error":{"code":"` + code + `","message":"no"}}`}
}

func (r response) respondTo(req *http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"application/json"}}
	for name, values := range r.header {
		header[name] = values
	}
	return &http.Response{
		StatusCode:    r.status,
		Header:        header,
		Body:          io.NopCloser(strings.NewReader(r.body)),
		ContentLength: -1,
		Request:       req,
	}, nil
}

type sentRequest struct{ call, path, body string }

// intercept logs a request, and forwards it to next unless env.respond or env.faults give a response or an error.
func (env *testEnv) intercept(req *http.Request, next policy.Transporter) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	call := classifyCall(req)
	env.calls, env.log = append(env.calls, call), append(env.log, sentRequest{call, req.URL.Path, string(body)})
	if env.respond != nil {
		if resp, err := env.respond(call, req); resp != nil || err != nil {
			return resp, err
		}
	}
	if fault := env.faults[call]; fault != nil {
		if resp, err := fault(req); resp != nil || err != nil {
			return resp, err
		}
	}
	return next.Do(req)
}

// respondAlways replaces env.respond with one response to every request of a kind.
func (env *testEnv) respondAlways(kind string, r response) {
	env.respond = func(call string, req *http.Request) (*http.Response, error) {
		if call != kind {
			return nil, nil
		}
		return r.respondTo(req)
	}
}

func (env *testEnv) rejectCalls(call string, status int, code string) {
	env.faults[call] = newErrorResponse(status, code).respondTo
}

// ignoreWrites accepts a write and does nothing.
func (env *testEnv) ignoreWrites(call string) {
	env.faults[call] = response{status: http.StatusAccepted, body: "{}"}.respondTo
}

// loseResponses forwards each request, and fails the connection before its response.
func (env *testEnv) loseResponses(call string) {
	env.faults[call] = func(req *http.Request) (*http.Response, error) {
		resp, err := env.Cloud.ClientOptions().Transport.Do(req)
		fixture.Check(env, err)
		fixture.Check(env, resp.Body.Close())
		return nil, errInjected
	}
}

// editList changes the entries of a list, and drops those that keep rejects.
func (env *testEnv) editList(call string, keep func(entry azuresim.Object) bool) {
	env.faults[call] = func(req *http.Request) (*http.Response, error) {
		resp, err := env.Cloud.ClientOptions().Transport.Do(req)
		if err != nil || resp.StatusCode != http.StatusOK {
			return resp, err
		}
		defer func() { _ = resp.Body.Close() }()
		var page struct{ Value []azuresim.Object }
		fixture.Check(env, json.NewDecoder(resp.Body).Decode(&page))
		text, err := json.Marshal(
			azuresim.Object{"value": slices.DeleteFunc(page.Value, func(e azuresim.Object) bool { return !keep(e) })},
		)
		fixture.Check(env, err)
		return response{status: http.StatusOK, body: string(text)}.respondTo(req)
	}
}

// editResources is [testEnv.editList] for the list and its reads by name, which return 404 if keep rejects the entry.
func (env *testEnv) editResources(list string, keep func(entry azuresim.Object) bool) {
	env.editList(list, keep)
	env.faults[readsByName[list]] = func(req *http.Request) (*http.Response, error) {
		resp, err := env.Cloud.ClientOptions().Transport.Do(req)
		if err != nil || resp.StatusCode != http.StatusOK {
			return resp, err
		}
		var entry azuresim.Object
		fixture.Check(env, errors.Join(json.NewDecoder(resp.Body).Decode(&entry), resp.Body.Close()))
		if !keep(entry) {
			return newErrorResponse(http.StatusNotFound, "ResourceNotFound").respondTo(req)
		}
		return response{status: http.StatusOK, body: string(fixture.Encode(env, entry))}.respondTo(req)
	}
}

// hideResources returns an empty list, and 404 for each read by name.
func (env *testEnv) hideResources(list string) {
	env.editResources(list, func(azuresim.Object) bool { return false })
}

func (env *testEnv) returnEmptyList(call string) {
	env.faults[call] = response{status: http.StatusOK, body: `{"value":[]}`}.respondTo
}

func isEntryOf(entry azuresim.Object, providerID string) bool {
	return strings.EqualFold("azure://"+azuresim.At[string](entry, "id"), providerID)
}

func (env *testEnv) omitInstance(providerID string) {
	env.editList(getInstances, func(e azuresim.Object) bool { return !isEntryOf(e, providerID) })
}

// listInstanceAs lists an instance with this provisioning state, and no other status than these.
func (env *testEnv) listInstanceAs(providerID, provisioning string, statuses ...string) {
	env.editResources(getInstances, func(e azuresim.Object) bool {
		if isEntryOf(e, providerID) {
			codes := []azuresim.Object{}
			for _, code := range statuses {
				codes = append(codes, azuresim.Object{"code": code})
			}
			maps.Copy(
				azuresim.At[azuresim.Object](e, "properties"),
				azuresim.Object{"provisioningState": provisioning, "instanceView": azuresim.Object{"statuses": codes}},
			)
		}
		return true
	})
}

func (env *testEnv) clearLog() { env.log = nil }

// listSent returns the logged requests of one kind whose path or body has each of the parts.
func (env *testEnv) listSent(call string, parts ...string) []sentRequest {
	return slices.DeleteFunc(
		slices.Clone(env.log),
		func(r sentRequest) bool { return r.call != call || !containsAll(r.path+r.body, parts...) },
	)
}

func (env *testEnv) listWrites() []sentRequest {
	return slices.DeleteFunc(slices.Clone(env.log), func(r sentRequest) bool { return strings.HasPrefix(r.call, "GET ") })
}

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func requireAzureError(t testing.TB, err error) *driver.AzureError {
	t.Helper()
	var refused *driver.AzureError
	if !errors.As(err, &refused) {
		t.Fatalf("want an AzureError, got %v", err)
	}
	return refused
}
