package exports_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

const schema = `"schema":"` + exports.Schema + `"`

func sample(t fixture.T) json.RawMessage {
	return fixture.Decode[map[string]json.RawMessage](t, fixture.Read(t, "vectors/inputs.json"))["captf_cluster_outputs"]
}

func TestParseFaults(t *testing.T) {
	for _, c := range []struct {
		why, document string
		want          []string
	}{
		{"null keys are only missing", `{` + schema + `,"worker":null,"region":null}`, nil},
		{"unknown keys may hold anything", `{` + schema + `,"Region":1,"worker.identity_id":2,"worker":{"later":[]}}`, nil},
		{"no exports", " { } ", []string{"no cluster exports"}},
		{"another cloud's", `{"schema":"captf.io/aws-cluster/v1","region":5}`, []string{"aws-cluster", exports.Schema}},
		{"no schema", `{"region":"x"}`, []string{"schema"}},
		{"all wrong types at once", `{` + schema + `,"region":1,"worker":{"identity_id":[]},"failure_domains":["1"]}`, []string{"region", "worker.identity_id", "failure_domains"}},
		{"syntax", "{\n" + schema + ",}", []string{"line 2"}},
		{"no object", `[]`, []string{"not a JSON object"}},
	} {
		_, err := exports.Parse([]byte(c.document))
		fixture.WantError(t, c.why, err, c.want...)
	}
}

func TestEachNeededKeyIsNamed(t *testing.T) {
	for _, path := range []string{
		"subscription_id", "region", "resource_group_name", "worker_subnet_id", "admin_username", "admin_ssh_public_key",
		"worker.identity_id", "worker.identity_client_id", "worker.network_security_group_id", "worker.application_security_group_id",
	} {
		document := fixture.Object(t, sample(t))
		if key, ok := strings.CutPrefix(path, "worker."); ok {
			worker, _ := document["worker"].(map[string]any)
			delete(worker, key)
		} else {
			document[path] = nil
		}
		e, err := exports.Parse(fixture.Encode(t, document))
		fixture.Check(t, err)
		if key := new(exports.KeyError); !errors.As(e.Validate(), &key) || key.Key != path || !key.Missing {
			t.Errorf("without %s: %v", path, e.Validate())
		}
	}
}

func TestChoose(t *testing.T) {
	for cluster, want := range map[string]exports.Source{
		"": exports.External, "null": exports.External, "{\r\n}": exports.External,
		`{"schema":"wrong"}`: exports.Cluster, // a fault to report, not a reason to fall back
	} {
		if _, got := exports.Choose([]byte(cluster), sample(t)); got != want {
			t.Errorf("Choose(%q) = %s", cluster, got)
		}
	}
}

func TestAzureJSONKeepsEveryKeyAndIsStable(t *testing.T) {
	value := rapid.OneOf(
		rapid.SampledFrom([]string{"null", "true", "12345678901234567890", "1.5", `[1,"a"]`, `{"a":{}}`}),
		rapid.Map(rapid.String(), func(s string) string { return string(fixture.Encode(t, s)) }))
	proptest.Check(t, func(t *rapid.T) {
		config := rapid.MapOf(rapid.OneOf(rapid.String(), rapid.Just("userAssignedIdentityID")), value).Draw(t, "config")
		render := func(keys []string, gap string) []byte {
			var members []string
			for _, key := range keys {
				members = append(members, fmt.Sprintf("%s:%s%s", fixture.Encode(t, key), gap, config[key]))
			}
			e, err := exports.Parse(fmt.Appendf(nil, `{%s,"worker":{"identity_client_id":"id"},"cloud_provider_config":{%s}}`, schema, strings.Join(members, ",")))
			fixture.Check(t, err)
			text, err := e.AzureJSON()
			fixture.Check(t, err)
			return text
		}
		keys := slices.Sorted(maps.Keys(config))
		text := render(keys, "")
		if diff := cmp.Diff(string(text), string(render(rapid.Permutation(keys).Draw(t, "order"), "\r\n "))); diff != "" {
			t.Fatal(diff)
		}
		config["userAssignedIdentityID"] = `"id"`
		got := map[string]string{}
		for key, raw := range fixture.Decode[map[string]json.RawMessage](t, text) {
			got[key] = string(fixture.Encode(t, raw))
		}
		if diff := cmp.Diff(config, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAzureJSONHasPlainNumbers(t *testing.T) {
	text, err := exports.Exports{CloudProviderConfig: []byte(`{"a":250.0,"b":[{"c":2e3}]}`)}.AzureJSON()
	fixture.Check(t, err)
	if diff := cmp.Diff(`{"a":250,"b":[{"c":2000}],"userAssignedIdentityID":""}`, strings.Join(strings.Fields(string(text)), "")); diff != "" {
		t.Error(diff)
	}
}

func TestValuesThatCannotBeRight(t *testing.T) {
	e, err := exports.Parse(sample(t))
	fixture.Check(t, err)
	e.AdminSSHPublicKey += "\n"
	fixture.WantError(t, "a key as a file holds it", e.Validate())
	e.SubscriptionID, e.ResourceGroupName = " "+e.SubscriptionID, "/resourceGroups/g"
	fixture.WantError(t, "stray space, and an ID for a name", e.Validate(), "subscription_id", "white space", "resource_group_name", "name alone")
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample(f)))
	f.Add([]byte(`{` + schema + `,"cloud_provider_config":{"a":1e999}}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		e, err := exports.Parse(document)
		if err != nil {
			return
		}
		if text, err := e.AzureJSON(); err != nil || !json.Valid(text) || !json.Valid(document) {
			t.Fatalf("accepted exports gave %q, %v", text, err)
		}
	})
}

func TestAzureJSONConvertsKnownKeys(t *testing.T) {
	for config, expected := range map[string]string{
		`"useInstanceMetadata":"true"`:                         `"useInstanceMetadata":true`,
		`"cloudproviderbackoff":"0"`:                           `"cloudproviderbackoff":false`,
		`"maximumLoadBalancerRuleCount":"250.0"`:               `"maximumLoadBalancerRuleCount":250`,
		`"nsgCacheTTLInSeconds":"6e1"`:                         `"nsgCacheTTLInSeconds":60`,
		`"routeRateLimit":{"cloudProviderRateLimitQPS":"1.5"}`: `"routeRateLimit":{"cloudProviderRateLimitQPS":1.5}`,

		`"multipleStandardLoadBalancerConfigurations":[{"allowServicePlacement":"false"}]`: `"allowServicePlacement":false`,

		`"tagsMap":{"useInstanceMetadata":"true"}`: `{"useInstanceMetadata":"true"}`,
		`"aadClientSecret":"1","unknown":"true"`:   `"1","unknown":"true"`,
	} {
		text, err := exports.Exports{CloudProviderConfig: []byte("{" + config + "}")}.AzureJSON()
		if got := strings.Join(strings.Fields(string(text)), ""); err != nil || !strings.Contains(got, expected) {
			t.Errorf("%s gives %s and error %v, expected %s", config, got, err, expected)
		}
	}
	for config, expected := range map[string]string{
		`"useInstanceMetadata":"yes"`:                      "true or false",
		`"putVMSSVMBatchSize":"1.5"`:                       "a whole number",
		`"diskRateLimit":{"cloudProviderRateLimitQPS":""}`: "diskRateLimit.cloudProviderRateLimitQPS",
	} {
		_, err := exports.Exports{CloudProviderConfig: []byte("{" + config + "}")}.AzureJSON()
		fixture.WantError(t, config, err, "cloud_provider_config", expected)
	}
}

func TestValidateRejectsURLSyntax(t *testing.T) {
	for _, value := range []string{"..", ".", "a'b", "a?b", "a#b", "%2e%2e", `a\b`, "a\nb", "a\u202eb", "/a/../b"} {
		e, err := exports.Parse(sample(t))
		fixture.Check(t, err)
		for key, field := range map[string]*string{
			"subscription_id": &e.SubscriptionID, "region": &e.Region, "resource_group_name": &e.ResourceGroupName,
			"worker_subnet_id": &e.WorkerSubnetID, "admin_username": &e.AdminUsername, "identity_id": &e.Worker.IdentityID,
			"identity_client_id":            &e.Worker.IdentityClientID,
			"network_security_group_id":     &e.Worker.NetworkSecurityGroupID,
			"application_security_group_id": &e.Worker.ApplicationSecurityGroupID,
		} {
			*field = value
			fixture.WantError(t, value, e.Validate(), key+": ")
		}
		_, err = exports.Parse(fmt.Appendf(nil, `{%s,"region":%s}`, schema, fixture.Encode(t, value)))
		fixture.WantError(t, value, err, "region: ")
	}
	e, err := exports.Parse(sample(t))
	fixture.Check(t, err)
	e.Region, e.ResourceGroupName, e.AdminSSHPublicKey = "West Europe", "Größe_(a..b)", "ssh-rsa AAAA\to'brien\r\n"
	fixture.Check(t, e.Validate())
}

func TestValidateRejectsImpossibleNames(t *testing.T) {
	e, err := exports.Parse(sample(t))
	fixture.Check(t, err)
	e.Region, e.SubscriptionID, e.ResourceGroupName = "ｗｅｓｔｅｕｒｏｐｅ", "{"+e.SubscriptionID+"}", "group."
	fixture.WantError(t, "three names", e.Validate(), "region: ", "subscription_id: ", "non-ASCII", "ends with a period")
}

func TestOptionalWorkerKeys(t *testing.T) {
	e, err := exports.Parse([]byte(strings.Replace(string(sample(t)), `"worker": {`,
		`"worker": {"no_identity":true,"no_network_security_group":true,`, 1)))
	fixture.Check(t, err)
	fixture.WantError(t, "a flag with its ID", e.Validate(), "worker.no_identity: is true and worker.identity_id",
		"worker.identity_client_id", "worker.no_network_security_group: is true")

	e.Worker.IdentityID, e.Worker.IdentityClientID, e.Worker.NetworkSecurityGroupID = "", "", ""
	e.CloudProviderConfig = []byte(`{"userAssignedIdentityID":"control-plane","cloud":"c"}`)
	fixture.Check(t, e.Validate())
	text, err := e.AzureJSON()
	if got := strings.Join(strings.Fields(string(text)), ""); err != nil || got != `{"cloud":"c"}` {
		t.Errorf("azure.json is %s with error %v, expected no identity", got, err)
	}
}
