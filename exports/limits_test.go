package exports_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
)

// members returns n members of an object, with the keys "0", "1" and so on.
func members(n int, value string) string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf(`"%d":%s`, i, value)
	}
	return strings.Join(all, ",")
}

func deepNumbers(n int) string {
	return `"cloud_provider_config":{"a":` + strings.Repeat("[", 60) + strings.Repeat("1e99,", n) + "1" + strings.Repeat("]", 60) + "}"
}

func render(document []byte) error {
	e, err := exports.Parse(document)
	if err == nil {
		_, err = e.AzureJSON()
	}
	return err
}

func TestOversizedDocumentsAreRefusedCheaply(t *testing.T) {
	for _, c := range []struct{ why, members, limit string }{
		{"4 MB of numbers in lists 60 deep", deepNumbers(800_000), "limit is 1048576"},
		{"a quarter of that", deepNumbers(200_000), "limit is 20000"},
		{"300,000 zones", `"failure_domains":{` + members(300_000, "{}") + "}", "more than 100 zones"},
		{"a long zone", `"failure_domains":{"` + strings.Repeat("z", 1<<20) + `":{}}`, "64 bytes"},
		{"one fault 100,000 times", strings.Repeat(`"region":1,`, 100_000) + `"a":1`, "region"},
		{"5 MB", `"a":"` + strings.Repeat("a", 5<<20) + `"`, "limit is 4194304"},
		{"a million levels", `"a":` + strings.Repeat("[", 1<<20), "64 levels"},
	} {
		document := []byte("{" + schema + "," + c.members + "}")
		guard.Refusal(t, c.why, c.limit, 8, func() error { return render(document) })
	}
	for _, atTheLimit := range []string{`"failure_domains":{` + members(100, "{}") + "}", `"cloud_provider_config":{` + members(19_999, "1") + "}"} {
		fixture.Check(t, render([]byte("{"+schema+","+atTheLimit+"}")))
	}
}

func TestOversizedFieldsAreRefusedCheaply(t *testing.T) {
	filled := func(text string) exports.Exports {
		return exports.Exports{
			SubscriptionID: text, Region: text, ResourceGroupName: text, WorkerSubnetID: text, AdminUsername: text, AdminSSHPublicKey: text,
			Worker: exports.Worker{IdentityID: text, IdentityClientID: text, NetworkSecurityGroupID: text, ApplicationSecurityGroupID: text},
		}
	}
	zones := filled("a")
	zones.FailureDomains = make([]string, 300_000)
	guard.Refusal(t, "long texts", "limit is 2048", 1, filled(strings.Repeat("a", 1<<20)).Validate)
	guard.Refusal(t, "texts that are long once quoted", "white space", 1, filled(" "+strings.Repeat("\x00", 290)).Validate)
	guard.Refusal(t, "zones", "more than 100 zones", 1, zones.Validate)
}

func TestNoPrintedFormShowsASecret(t *testing.T) {
	const secret = "s3cr3t-of-the-client"
	for _, config := range []string{`{"aadClientSecret":"%s"}`, `{"a":[{"AADClientCertPassword":"%s"}]}`, `{"aadClientSecret":"%s`, `["%s"`} {
		e := exports.Exports{Region: "westeurope", CloudProviderConfig: fmt.Appendf(nil, config, secret)}
		guard.Hidden(t, e, secret, "%v", "%+v", "%#v", "%s", "%q", "%x", "%d")
		text, err := e.AzureJSON()
		if guard.Hidden(t, err, secret, "%v", "%#v"); err == nil && !strings.Contains(string(text), secret) {
			t.Errorf("azure.json lost its secret: %s", text)
		}
		if printed := fmt.Sprintf("%+v", e); !strings.Contains(printed, "Region:westeurope") {
			t.Errorf("too much is hidden: %s", printed)
		}
	}
}
