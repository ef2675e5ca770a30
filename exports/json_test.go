package exports_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

func TestMarshalledExportsReadBack(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		e := rapid.Make[exports.Exports]().Draw(t, "exports") // every field, also one that is added later
		name := rapid.StringMatching(`[\pL\pN <&-]{0,8}`)     // Parse rejects URL syntax and control characters in these two.
		e.Region, e.FailureDomains = name.Draw(t, "region"), rapid.SliceOfNDistinct(name, 0, 5, rapid.ID).Draw(t, "zones")
		slices.Sort(e.FailureDomains)
		e.CloudProviderConfig = rapid.SampledFrom([][]byte{nil, []byte("{}"), []byte(`{"aadClientSecret":"x","n":[12345678901234567890]}`)}).Draw(t, "config")

		text := fixture.Encode(t, e)
		parsed, err := exports.Parse(text)
		fixture.Check(t, err)
		if diff := cmp.Diff(e, parsed, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestMarshalledExportsAreCheckedAsStrictly(t *testing.T) {
	for rest, want := range map[string]string{
		`"Region":1`:                 "Region: is a number",
		`"Worker":[]`:                "Worker: is",
		`"Worker":{"IdentityID":{}}`: "Worker.IdentityID: is",
		`"Worker":{"NoApplicationSecurityGroup":"true"}`:            "Worker.NoApplicationSecurityGroup: is",
		`"FailureDomains":{"1":{}}`:                                 "FailureDomains: is",
		`"FailureDomains":[1]`:                                      "FailureDomains[]: is",
		`"FailureDomains":["` + strings.Repeat("z", 65) + `"]`:      "more than 64 bytes",
		`"FailureDomains":[` + strings.Repeat(`"1",`, 100) + `"2"]`: "more than 100 zones",
		`"CloudProviderConfig":"{}"`:                                "CloudProviderConfig: is",
		`"schema":"other"`:                                          "schema",
		`"schema":null`:                                             "schema",
		`"Region":`:                                                 "not a JSON object",
	} {
		_, err := exports.Parse([]byte(`{"SubscriptionID":"s",` + rest + `}`))
		fixture.WantError(t, rest, err, want)
	}
	_, err := exports.Parse([]byte(`{"subscription_id":"s"}`))
	fixture.WantError(t, "the contract's form with no schema", err, "schema")
}

func TestTheJSONFormHasGoFieldNames(t *testing.T) {
	const stored = `{"SubscriptionID":"s","Region":"r","ResourceGroupName":"g","FailureDomains":["1","2"],"WorkerSubnetID":"n",
		"AdminUsername":"u","AdminSSHPublicKey":"k","CloudProviderConfig":{"schema":1},
		"Worker":{"IdentityID":"i","IdentityClientID":"c","NetworkSecurityGroupID":"nsg","ApplicationSecurityGroupID":"asg"}}`
	want := exports.Exports{
		SubscriptionID: "s", Region: "r", ResourceGroupName: "g", FailureDomains: []string{"1", "2"}, WorkerSubnetID: "n",
		AdminUsername: "u", AdminSSHPublicKey: "k", CloudProviderConfig: []byte(`{"schema":1}`),
		Worker: exports.Worker{IdentityID: "i", IdentityClientID: "c", NetworkSecurityGroupID: "nsg", ApplicationSecurityGroupID: "asg"},
	}
	parsed, err := exports.Parse([]byte(stored))
	fixture.Check(t, err)
	if diff := cmp.Diff([]exports.Exports{want, want}, []exports.Exports{parsed, fixture.Decode[exports.Exports](t, []byte(stored))}); diff != "" {
		t.Error(diff)
	}

	// A type that embeds Exports keeps its own fields.
	keys := fixture.Decode[map[string]any](t, []byte(stored))
	keys["Note"] = "mine"
	embedding := struct {
		exports.Exports
		Note string
	}{want, "mine"}
	if diff := cmp.Diff(keys, fixture.Decode[map[string]any](t, fixture.Encode(t, embedding))); diff != "" {
		t.Error(diff)
	}
}

func TestWorkersWithNoApplicationSecurityGroup(t *testing.T) {
	const id, none = "application_security_group_id", "no_application_security_group"
	for _, c := range []struct {
		why       string
		id, none  any
		faultyKey string
		missing   bool
	}{
		{"said explicitly", nil, true, "", false},
		{"a group", "asg", false, "", false},
		{"null says nothing", nil, nil, id, true},
		{"nor does empty", "", false, id, true},
		{"both", "asg", true, none, false},
		{"the wrong type", nil, "true", none, false},
	} {
		document := fixture.Object(t, sample(t))
		worker, _ := document["worker"].(map[string]any)
		worker[id], worker[none] = c.id, c.none
		e, err := exports.Parse(fixture.Encode(t, document))
		if err == nil {
			err = e.Validate()
		}
		if c.faultyKey == "" {
			if fixture.Check(t, err); e.Worker.NoApplicationSecurityGroup != c.none {
				t.Errorf("%s: got %+v", c.why, e.Worker)
			}
		} else if key := new(exports.KeyError); !errors.As(err, &key) || key.Key != "worker."+c.faultyKey || key.Missing != c.missing {
			t.Errorf("%s: got %v", c.why, err)
		}
	}
}
