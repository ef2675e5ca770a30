package observe

import (
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// A heading has the owner's keys spelled out, and must agree with package naming.
func TestAFocusSkipsOnlyTheScaleSetsOfOthers(t *testing.T) {
	const tags = `"captf.io_cluster":"c","captf.io_namespace":"s","captf.io_kind":"k","captf.io_name":"n"`
	scope := Scope{
		SubscriptionID: "3b9d5c1e-7a42-4f08-9c6d-1e2f3a4b5c6d", ResourceGroup: "group",
		Desired: "desired", Owner: naming.Owner{Cluster: "c", Namespace: "s", Kind: "k", Name: "n"},
	}
	for entry, isOurs := range map[string]bool{
		`{"name":"a","tags":{` + tags + `}}`:                                          true,
		`{"name":"a","tags":{` + strings.ReplaceAll(tags, "captf", "CAPTF") + `}}`:    true,
		`{"name":"a","tags":{` + tags + `,"captf.io-name":"x","captf.ioname":"x"}}`:   true,
		`{"name":"a","tags":{` + strings.Replace(tags, `"k"`, `"x"`, 1) + `}}`:        false,
		`{"name":"desired","tags":{"captf.io_name":"","captf.io_kind":null}}`:         true,
		`{"name":"desired","tags":{"Captf.io_Name":"x"}}`:                             false,
		`{"name":"a","id":1,"tags":{"captf.io_name":[]},"properties":{"uniqueId":1}}`: false,
		`{"name":{},"tags":[],"properties":"x"}`:                                      false,
		`1`:                                                                           false,
	} {
		var l Lists
		l.Focus(scope)
		_, err := l.AddScaleSetsJSON([]byte("[" + entry + "]"))
		fixture.Check(t, err)
		pool, err := l.Resources(scope, func(string) bool { return false })
		fixture.Check(t, err)
		decoded, owned := len(l.scaleSets.all()) == 1, len(pool.Generations) == 1
		if decoded != isOurs || owned != isOurs {
			t.Errorf("%s: decoded %t, owned %t", entry, decoded, owned)
		}
	}
}
