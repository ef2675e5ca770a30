package pool_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const clientSecret = "s3cr3t-of-the-client"

// withSecret returns inputs with a secret in both kinds of exports.
func withSecret(t fixture.T) pool.Inputs {
	in := withExports(inputs(t, `{}`), `"vmType"`, `"aadClientSecret":"`+clientSecret+`","vmType"`)
	if in.Variables.ExternalClusterExports = in.ClusterOutputs; !strings.Contains(string(in.ClusterOutputs), clientSecret) {
		t.Fatalf("the exports got no secret")
	}
	return in
}

func hidden[V any](t *testing.T, v V) {
	t.Helper()
	guard.Hidden(t, v, clientSecret, "%v", "%+v", "%#v", "%s", "%q", "%x", "%d")
}

func TestNoRenderingShowsASecretInTheExports(t *testing.T) {
	in := withSecret(t)
	g := running(t, inputs(t, `{}`))
	broken := withExports(in, clientSecret+`"`, clientSecret)
	broken.Variables.ExternalClusterExports = broken.ClusterOutputs
	_, errBroken := broken.Validate()
	_, errQuoted := pool.ParseVariables(fmt.Appendf(nil, `{"external_cluster_exports":%q}`, broken.ClusterOutputs))
	for _, in := range []pool.Inputs{in, broken} {
		hidden(t, in)
		hidden(t, in.Variables)
		hidden(t, struct{ Pools []pool.Inputs }{[]pool.Inputs{in}})
		hidden(t, string(fixture.Encode(t, in)))
	}
	hidden(t, apply(t, in, pool.Observed{}, pool.State{}))
	hidden(t, g.plan(in))
	hidden(t, refresh(t, in, g.seen(), g.state))
	hidden(t, pool.Changes(inputs(t, `{}`), in))
	hidden(t, pool.Faults(errBroken))
	hidden(t, pool.Faults(errQuoted))

	if text := fmt.Sprintf("%s", in); !reflect.DeepEqual(in.ClusterOutputs, withSecret(t).ClusterOutputs) || !strings.Contains(text, "westeurope") {
		t.Errorf("printing changed the inputs, or hid too much: %s", text)
	}
}

func TestStoredVariablesKeepTheirSecrets(t *testing.T) {
	text, err := json.Marshal(withSecret(t).Variables)
	fixture.Check(t, err)
	v, err := pool.ParseVariables(text)
	if err != nil || !strings.Contains(string(v.ExternalClusterExports), clientSecret) {
		t.Errorf("the secret is lost: %v", err)
	}
}
