package pool_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// Each vector also holds the text that is hashed, so sha256sum can check it.
func TestNameVectors(t *testing.T) {
	eachVector(t, "names.jsonl", 33, func(t *testing.T, v vector) {
		in := inputs(t, string(v.Set))
		if v.Name == "followed extensions" { // Its secret URL has no version: the name is defined, and the create is invalid.
			_, err := in.Validate()
			expect(t, fmt.Sprint(fieldsOf(err)), "[extensions[0].protected_settings_secret_url]")
			expect[any](t, nameOf(in), v.Want["scale_set_name"])
			return
		}
		created := stepOf(t, apply(t, in, pool.Observed{}, pool.State{}), pool.CreateScaleSet).Name
		if want := v.Want["scale_set_name"]; created != want || nameOf(in) != want {
			t.Errorf("created %s and located %s, want %s", created, nameOf(in), want)
		}
	})
}

// followable returns the inputs that roll_on_change takes.
func followable(t *testing.T) (names []lifecycle.Input) {
	for _, name := range lifecycle.AllInputs() {
		if _, err := inputs(t, fmt.Sprintf(`{"roll_on_change":[%q]}`, name)).Validate(); err == nil {
			names = append(names, name)
		}
	}
	return names
}

func TestEveryFollowedInputRolls(t *testing.T) {
	names := followable(t)
	for _, name := range lifecycle.AllInputs() {
		change, _ := lifecycle.ChangeOf(name, lifecycle.Mode{})
		if want := change.Effect == lifecycle.UpdateModel && name != "bootstrap_data"; slices.Contains(names, name) != want {
			t.Errorf("%s is %s, and roll_on_change takes %v", name, change.Effect, names)
		}
	}
	for _, name := range names {
		e := edits(t)[name]
		given := strings.TrimPrefix(e.given+fmt.Sprintf(`,"roll_on_change":[%q]`, name), ",")
		unset, before, after := inputs(t, "{"+e.given+"}"), inputs(t, "{"+given+"}"), inputs(t, fmt.Sprintf(`{%s,%q:%s}`, given, name, e.value))
		if all := []string{nameOf(unset), nameOf(before), nameOf(after), ""}; len(slices.Compact(slices.Sorted(slices.Values(all)))) != 4 {
			t.Errorf("%s gives the names %q", name, all[:3])
		}
		if changes := pool.Changes(before, after); len(changes) != 1 || changes[0].Input != name || changes[0].Effect != lifecycle.Replace {
			t.Errorf("%s: %v", name, changes)
		}
	}
}

func TestReplaceExactlyWhenAResolvedValueChanges(t *testing.T) {
	quoted := func(texts ...string) (values []string) {
		for _, text := range texts {
			values = append(values, fmt.Sprintf("%q", text))
		}
		return values
	}
	sample := inputs(t, `{}`)
	exports := func(from, to string) string { return string(withExports(sample, from, to).ClusterOutputs) }
	version := func(v string) string {
		return `null,"marketplace_image":` + strings.Replace(marketplace, "latest", v, 1)
	}
	// Each input has values that resolve alike, and some that do not.
	values := map[string][]string{
		"image_id": append(quoted(gallery+"{semver}", gallery+"1.31.4", strings.ToUpper(gallery)+"1.31.4", gallery+"latest", strings.TrimSuffix(gallery, "/versions/")),
			version("latest"), version("LATEST"), version("1.31.4"), version("{semver}")),
		"vm_size":                  append(quoted("Standard_D4s_v5", "Standard_d4S_V5", "Standard_D8s_v5"), "null"),
		"os_disk_size_gib":         {"null", "128", "64"},
		"os_disk_ephemeral":        {"null", `"cachedisk"`, `"CacheDisk"`},
		"data_disks":               {"null", "[]", `[{"lun":0,"size_gib":1},{"lun":1,"size_gib":1}]`, `[{"lun":1,"size_gib":1,"caching":"none"},{"lun":0,"size_gib":1}]`},
		"disk_encryption_set_id":   quoted("", encryptionSet, strings.ToLower(encryptionSet)),
		"subnet_id":                quoted("", networks+"prod/subnets/workers", ownSubnet),
		"node_labels":              {"{}", `{"node-role.kubernetes.io/a":""}`, `{"a":"b"}`},
		"captf_cluster_outputs":    {"{}", exports("", ""), exports("subnets/workers", "subnets/WORKERS"), exports("subnets/workers", "subnets/own"), exports("6443", "443")},
		"external_cluster_exports": {exports("", ""), exports("worker-nsg", "other-nsg")},
	}
	keys, names := slices.Sorted(maps.Keys(values)), followable(t)
	proptest.Check(t, func(t *rapid.T) {
		set := map[string]string{}
		redraw := func(keys ...string) pool.Inputs {
			for _, key := range keys {
				if key == "roll_on_change" {
					set[key] = string(fixture.Encode(t, rapid.SliceOfN(rapid.SampledFrom(names), 0, 8).Draw(t, key)))
				} else {
					set[key] = rapid.SampledFrom(values[key]).Draw(t, key)
				}
			}
			var members []string
			for key, value := range set {
				members = append(members, fmt.Sprintf("%q:%s", key, value))
			}
			return inputs(t, "{"+strings.Join(members, ",")+"}")
		}
		all := append(slices.Clone(keys), "roll_on_change")
		before := redraw(all...)
		for range 5 {
			after := redraw(rapid.SliceOfN(rapid.SampledFrom(all), 1, 2).Draw(t, "edited")...)
			changes := pool.Changes(before, after)
			replaces := slices.ContainsFunc(changes, func(c lifecycle.Change) bool { return c.Effect == lifecycle.Replace })
			if nameOf(after) == "" || replaces != (nameOf(before) != nameOf(after)) {
				t.Fatalf("%q becomes %q, with %v", nameOf(before), nameOf(after), changes)
			}
			before = after
		}
	})
}

func TestAnInvalidInputInTheNameLeavesTheStoredName(t *testing.T) {
	for _, c := range []struct{ valid, broken string }{
		{`"roll_token":"a"`, `"roll_token":"` + strings.Repeat("a", 257) + `"`},
		{`"roll_on_change":["vm_size"]`, `"roll_on_change":["vm_sise"]`},
		{`"roll_on_change":["vm_size"]`, `"roll_on_change":["vm_size","spot"]`},
		{`"roll_on_change":["vm_size"]`, `"vm_size":"large"`},
		{`"roll_on_change":["image_id"]`, `"image_id":null`},
		{`"roll_on_change":["image_id"]`, `"kubernetes_version":"soon"`},
		{`"roll_on_change":["node_labels"]`, `"node_labels":{"a b":""}`},
		{`"roll_on_change":["bootstrap_format"]`, `"bootstrap_format":null`},
		{`"roll_on_change":["captf_cluster_outputs"]`, `"captf_cluster_outputs":{}`},
		{`"roll_on_change":["subnet_id"]`, `"captf_cluster_outputs":{}`},
		{`"os_disk_ephemeral":"CacheDisk"`, `"os_disk_size_gib":1`},
		{`"data_disks":` + twoDisks, `"data_disks":[{"lun":64,"size_gib":1}]`},
		{`"image_id":null,"marketplace_image":` + marketplace, `"marketplace_image":{"publisher":"Pub"}`},
	} {
		g := running(t, inputs(t, "{"+c.valid+"}"))
		broken := inputs(t, "{"+c.valid+","+c.broken+"}")
		scope, err := pool.Locate(broken, g.state)
		if err != nil || scope.ScaleSetName != g.scaleSet().Name || nameOf(broken) != "" {
			t.Errorf("%.60s: %q with the state and %q without, %v", c.broken, scope.ScaleSetName, nameOf(broken), err)
		}
	}
	if in := inputs(t, `{"roll_token":"a","vm_size":"large","additional_tags":{"<":""}}`); nameOf(in) != nameOf(inputs(t, `{"roll_token":"a"}`)) {
		t.Errorf("faults outside the name give %q", nameOf(in))
	}
}
