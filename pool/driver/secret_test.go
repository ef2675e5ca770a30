package driver_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	azlog "github.com/Azure/azure-sdk-for-go/sdk/azcore/log"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

func TestNoErrorOrLogShowsBootstrapData(t *testing.T) {
	var log strings.Builder
	azlog.SetListener(func(_ azlog.Event, message string) { log.WriteString(message) })
	defer azlog.SetListener(nil)

	const token = "abcdef.0123456789secret"
	const payload = `{"ignition":{"version":"3.3.0"},"token":"` + token + `"}`
	wrapped := func(message string) string {
		return `{"error":{"code":"Bad","message":` + string(fixture.Encode(t, message)) + `}}`
	}
	for why, echo := range map[string]func(body, data string) string{
		"the whole request":   func(body, _ string) string { return wrapped(body) },
		"the request as such": func(body, _ string) string { return body },
		"the value":           func(_, data string) string { return wrapped("The value '" + data + "' is wrong.") },
		"its middle":          func(_, data string) string { return wrapped("Near " + data[41:70] + "...") },
		"it in lines":         func(_, data string) string { return wrapped(data[:40] + "\n" + data[40:]) },
		"it decoded":          func(string, string) string { return wrapped("Cannot read " + payload) },
		"it in upper case":    func(_, data string) string { return wrapped("Bad custom data: " + strings.ToUpper(data)) },
		"it in a detail":      func(_, data string) string { return `{"error":{"details":[{"message":"` + data + `"}]}}` },
		"it as the code":      func(_, data string) string { return `{"code":"` + data + `"}` },
	} {
		log.Reset()
		env := newTestEnv(t, func(o *driver.Options) { o.Client.Logging.IncludeBody = true })
		env.Request.Inputs.BootstrapData, env.Request.Inputs.BootstrapFormat = bootstrap.NewPayload([]byte(payload)), bootstrap.Ignition
		var data string
		env.respond = func(call string, req *http.Request) (*http.Response, error) {
			if call != create {
				return nil, nil
			}
			body, err := io.ReadAll(req.Body)
			fixture.Check(t, err)
			data = azuresim.At[string](fixture.Decode[azuresim.Object](t, body), azuresim.Profile+"osProfile.customData")
			return response{status: 400, body: echo(string(body), data)}.respondTo(req)
		}
		result, err := env.Reconcile()
		refused := requireAzureError(t, err)
		if data != base64.StdEncoding.EncodeToString([]byte(payload)) || !strings.Contains(log.String(), "PUT https://") {
			t.Fatalf("%s: the test sees no custom data, or no log", why)
		}
		shown := strings.ToLower(fmt.Sprintf("%v %#v %s %+v %s", err, *refused, fixture.Encode(t, refused), result, log.String()))
		for _, secret := range []string{data, token} {
			for start := range len(secret) - 8 {
				if part := strings.ToLower(secret[start : start+8]); strings.Contains(shown, part) {
					t.Fatalf("when Azure echoes %s, %q shows in %s", why, part, shown)
				}
			}
		}
	}
}

func TestAzuresExplanationIsKept(t *testing.T) {
	const quota = "Operation could not be completed as it results in exceeding approved standardDSv5Family Cores quota. Location: westeurope, Current Limit: 10."
	for _, c := range []struct {
		reply response
		want  string
	}{
		{response{status: 409, body: `{"error":{"code":"OperationNotAllowed","message":"` + quota + `"}}`}, "409 OperationNotAllowed: " + quota},
		{response{status: 400, body: `{"code":"Bad","message":"One.\r\n Two.","details":[{"message":"Three."}]}`}, "400 Bad: One. Two. Three."},
		{response{status: 403, header: http.Header{"X-Ms-Error-Code": {"Denied"}}}, "403 Denied"},
		{response{status: 502, body: "<html>"}, "502 Bad Gateway"},
		{response{status: 400, body: `{"code":"Long","message":"x` + strings.Repeat("é", 9000) + `"}`}, "400 Long: x" + strings.Repeat("é", 511) + "..."},
	} {
		env := newTestEnv(t)
		env.respondAlways(create, c.reply)
		result, err := env.Reconcile()
		if want := "CreateScaleSet " + result.Plan.Steps[result.StepsDone].Name + ": Azure answered " + c.want; fmt.Sprint(err) != want {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

func TestARequestIsSafeToLog(t *testing.T) {
	req := driver.Request{TFVars: azuretest.TFVars("workers"), Deleting: true}
	secret := string(fixture.Decode[map[string]json.RawMessage](t, req.TFVars)["bootstrap_data"][40:70])
	guard.Hidden(t, req, secret, "%v", "%+v", "%#v", "%s", "%q", "%x", "%d")
	if !strings.Contains(fmt.Sprintf("%+v", req), "Deleting:true") {
		t.Errorf("it prints as %+v", req)
	}
}
