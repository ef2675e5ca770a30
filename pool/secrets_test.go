package pool_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// renderings gives a value as callers might log it, also from an unexported
// field, where fmt cannot call its methods.
func renderings[V any](v V) string {
	var out bytes.Buffer
	hidden := struct{ value V }{v}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		fmt.Fprintf(&out, strings.Repeat(verb+"\n", 4), v, &v, hidden, &hidden)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v, "hidden", hidden)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v, "pointer", &v)
	text, err := json.Marshal(v)
	return fmt.Sprint(out.String(), string(text), err)
}

func TestNoRenderingShowsBootstrapData(t *testing.T) {
	const token = "abcdef.0123456789secret"
	for format, payload := range map[bootstrap.Format]string{
		bootstrap.CloudConfig: "#cloud-config\ntoken: " + token + "\n",
		bootstrap.Ignition:    `{"ignition":{"version":"3.3.0"},"token":"` + token + `"}`,
	} {
		encoded := base64.StdEncoding.EncodeToString([]byte(payload))
		in := inputs(t, fmt.Sprintf(`{"bootstrap_format":%q,"bootstrap_data":%q}`, format, encoded))
		g := running(t, inputs(t, `{}`))
		create, update := apply(t, in, pool.Observed{}, pool.State{}), g.plan(in)
		sent := azuresim.At[string](bodyOf(t, update, pool.UpdateScaleSet), customData)
		config := bootstrap.Config{Payload: in.BootstrapData, Format: format}
		data, err := bootstrap.Build(config)
		fixture.Check(t, err)
		scope, err := pool.Locate(in, g.state)
		fixture.Check(t, err)

		var errs []error
		for _, document := range []string{`{"bootstrap_data":"%s`, `{"bootstrap_data":["%s"]}`, `{"bootstrap_dta":"%s"}`, `{"bootstrap_data":"%[1]s","bootstrap_data":"%[1]s!"}`} {
			_, err := pool.ParseInputs(fmt.Appendf(nil, document, encoded))
			errs = append(errs, err)
		}
		_, err = inputs(t, fmt.Sprintf(`{"bootstrap_data":%q}`, payload)).Validate()
		errs = append(errs, err)

		for what, text := range map[string]string{
			"Inputs": renderings(in), "Payload": renderings(in.BootstrapData), "Config": renderings(config), "CustomData": renderings(data),
			"a create's Plan": renderings(create), "an update's Plan": renderings(update),
			"a create": renderings(stepOf(t, create, pool.CreateScaleSet)), "an update": renderings(stepOf(t, update, pool.UpdateScaleSet)),
			"State": renderings(update.Steps[len(update.Steps)-1].State), "Scope": renderings(scope), "Observed": renderings(g.seen()),
			"Outputs": renderings(refresh(t, in, g.seen(), g.state)), "Changes": renderings(pool.Changes(inputs(t, `{}`), in)),
			"errors": renderings(errs), "Faults": renderings(pool.Faults(err)),
		} {
			for _, secret := range []string{token, encoded[24:48], sent[len(sent)-48 : len(sent)-24]} {
				for _, form := range []string{secret, fmt.Sprintf("%x", secret), strings.Trim(fmt.Sprintf("%d", []byte(secret)), "[]")} {
					if strings.Contains(text, form) {
						t.Errorf("%s: %s shows %q", format, what, form)
					}
				}
			}
		}
	}
}
