package pool_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func TestInputsAsTheyReallyArrive(t *testing.T) {
	const set = `{"additional_tags":{"Größe 🚀":"1.5"},"failure_domains":["1","3"],"spot":true,"os_disk_size_gib":64,"roll_max_surge":2,"os_disk_storage_account_type":"StandardSSD_LRS"}`
	clean := strings.ReplaceAll(string(fixture.Inputs(t, set)), `,"`, ",\n\"")
	edit := func(old, replacement string) []byte {
		if !strings.Contains(clean, old) {
			t.Fatalf("the inputs lack %q", old)
		}
		return []byte(strings.ReplaceAll(clean, old, replacement))
	}
	inUTF16 := func(order binary.AppendByteOrder) (file []byte) {
		for _, unit := range utf16.Encode([]rune("\uFEFF" + clean)) {
			file = order.AppendUint16(file, unit)
		}
		return file
	}
	want := apply(t, inputs(t, set), pool.Observed{}, pool.State{})
	for why, file := range map[string][]byte{
		"a BOM":                 []byte("\uFEFF" + clean),
		"UTF-16, little-endian": inUTF16(binary.LittleEndian),
		"UTF-16, big-endian":    inUTF16(binary.BigEndian),
		"CRLF":                  edit("\n", "\r\n"),
		"wrapped base64":        edit("IyMgdGVt", `IyMg\r\n  dGVt\n`),
		"a boolean as a string": edit(`"spot":true`, `"spot":"true"`),
		"a number as a string":  edit(`gib":64`, `gib":"64"`),
		"with an exponent":      edit(`gib":64`, `gib":6.4e1`),
		"a surge as a string":   edit(`"roll_max_surge":2`, `"roll_max_surge":"2"`),
		"a tag as a number":     edit(`"1.5"`, `1.50`),
		"a map as a string":     edit(`{"Größe 🚀":"1.5"}`, `"{\"Größe 🚀\":1.5}"`),
		"zones as numbers":      edit("[\"1\",\n\"3\"]", "[3,1.0]"),
		"a disk type's case":    edit("StandardSSD_LRS", "standardssd_lrs"),
		"gallery keywords":      edit("/communityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/images/capi-ubun2-2404/versions", "/CommunityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/Images/capi-ubun2-2404/Versions"),
	} {
		in, err := pool.ParseInputs(file)
		if fixture.WantError(t, why, err); !reflect.DeepEqual(want, apply(t, in, pool.Observed{}, pool.State{})) {
			t.Errorf("%s: another plan", why)
		}
	}
}

func TestTheVersionIsNeverNormalised(t *testing.T) {
	names := map[string]bool{}
	for _, version := range []string{`"v1.31.4"`, `"V1.31.4"`, `"v1.31.4 "`, `"1.31.4"`, `""`, `null`} {
		scope, err := pool.Locate(inputs(t, `{"kubernetes_version":`+version+`}`), pool.State{})
		fixture.Check(t, err)
		names[scope.ScaleSetName] = true
	}
	if len(names) != 6 {
		t.Errorf("six versions give the names %v", names)
	}
}

func TestParseFaultsNameTheInputAndItsPlace(t *testing.T) {
	for _, c := range []struct{ why, document, want string }{
		{"a duplicate", "{\"spot\": true,\n  \"spot\": false}", `spot (line 2, column 3): duplicate key "spot"`},
		{"a nested duplicate, escaped", `{"captf_cluster_outputs":{"l":[{"a":1,"\u0061":2}]}}`, `captf_cluster_outputs.l[0].a (line 1, column 39): duplicate`},
		{"a misspelling", `{"vm_sise":"x"}`, `vm_sise (line 1, column 2): unknown name; did you mean "vm_size"?`},
		{"camel case", `{"osDiskSizeGiB":64}`, `did you mean "os_disk_size_gib"?`},
		{"a name cut short", `{"os_disk_size":64}`, `did you mean "os_disk_size_gib"?`},
		{"nothing like it", `{"favourite_colour":1}`, `remove it`},
		{"a nested misspelling", `{"autoscaling":{"enable":true}}`, `autoscaling.enable (line 1, column 17): unknown name; did you mean "enabled"?`},
		{"a missing bound is not 0", `{"autoscaling":{"enabled":true,"min":1}}`, `without both min and max`},
		{"syntax", "{\"replicas\": 3\n\"spot\": true}", `line 2, column 1: cannot read the JSON: expected ',' or '}' (in or after replicas)`},
		{"no object", ` [1]`, `line 1, column 2`},
		{"nothing", ``, `ends too early`},
		{"Latin-1", "{\"a\":\"\xe9\"}", `line 1, column 7: cannot read the JSON: the text is not UTF-8`},
		{"a version as a number", `{"kubernetes_version":1.30}`, `kubernetes_version (line 1, column 23): is a number`},
		{"a yes", `{"spot":"yes"}`, `"yes" is no boolean`},
		{"a huge exponent", `{"replicas":1e999999999}`, `replicas (line 1, column 13): the number is too long`},
		{"a huge number", `{"replicas":1e30}`, `far out of range`},
		{"an empty choice", `{"vm_size":""}`, `null for the default`},
		{"a null in a list", `{"failure_domains":["1",null]}`, `failure_domains[1] (line 1, column 25): is null`},
		{"a list in a map", `{"node_labels":{"a":[]}}`, `node_labels.a (line 1, column 21): is a list`},
		{"a fault inside a string", `{"additional_tags":"{\"a\":{}}"}`, `additional_tags.a (line 1, column 20): is an object`},
		{"a surge", `{"roll_max_surge":"half"}`, `"half" is no surge`},
		{"too deep", `{"captf_object":` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + `}`, `more than 64 levels`},
		{"too large", `{}` + strings.Repeat(" ", 4<<20-1), `4 MiB`},
	} {
		_, err := pool.ParseInputs([]byte(c.document))
		if fixture.WantError(t, c.why, err, c.want); !errors.Is(err, pool.ErrInvalid) || len(pool.Faults(err)) != 1 {
			t.Errorf("%s: want one invalid input, got %v", c.why, err)
		}
	}
	deepest := `{"captf_object":` + strings.Repeat("[", 63) + strings.Repeat("]", 63) + `}`
	_, err := pool.ParseInputs([]byte(deepest + strings.Repeat(" ", 4<<20-len(deepest))))
	fixture.WantError(t, "exactly at both limits", err)
}

func fieldsOf(err error) (fields []string) {
	for _, f := range pool.Faults(fmt.Errorf("wrapped: %w", err)) {
		fields = append(fields, f.Field)
	}
	return fields
}

func TestAllFaultsComeAtOnce(t *testing.T) {
	const values = `"os_disk_size_gib":1,"vm_size":"big","node_labels":{"a b":"","c":"d e"},"bootstrap_data":"!","failure_domains":["9"]`
	want := []string{"vm_size", "os_disk_size_gib", "failure_domains", "node_labels", "node_labels", "bootstrap_data"}
	_, err := inputs(t, "{"+values+"}").Validate()
	if diff := cmp.Diff(want, fieldsOf(err)); diff != "" {
		t.Errorf("values: %s", diff)
	}
	// The unreadable version must not bring a second fault in the image that needs it.
	_, err = pool.ParseInputs(fixture.Inputs(t, `{"kubernetes_version":1,"replicas":2.5,"spott":true,`+values+"}"))
	if diff := cmp.Diff(append([]string{"kubernetes_version", "replicas", "spott"}, want...), fieldsOf(err)); diff != "" {
		t.Errorf("types, names and values: %s", diff)
	}
	_, err = pool.ParseInputs([]byte(`{"failure_domains":[` + strings.Repeat("[],", 100_000) + `[]]}`))
	if n := len(pool.Faults(err)); n != 101 {
		t.Errorf("a flood gives %d faults", n)
	}
}

func TestErrorKinds(t *testing.T) {
	for _, c := range []struct {
		why, field string
		in         pool.Inputs
		kind       error
	}{
		{"no bootstrap data yet", "bootstrap_data", inputs(t, `{"bootstrap_data":null,"bootstrap_format":null}`), pool.ErrMissing},
		{"no exports yet", "external_cluster_exports", inputs(t, `{"captf_cluster_outputs":null}`), pool.ErrMissing},
		{"an export yet to come", "captf_cluster_outputs.worker_subnet_id", withExports(inputs(t, `{}`), `"worker_subnet_id"`, `"other"`), pool.ErrMissing},
		{"no replicas is not 0", "replicas", inputs(t, `{"replicas":null}`), pool.ErrMissing},
		{"data with no format", "bootstrap_format", inputs(t, `{"bootstrap_format":null}`), pool.ErrInvalid},
		{"no owner", "captf_tags", inputs(t, `{"captf_tags":{"captf.io/cluster":"a","captf.io/kind":"b","captf.io/name":"c"}}`), pool.ErrInvalid},
		{"empty external exports", "external_cluster_exports.schema", inputs(t, `{"external_cluster_exports":{}}`), pool.ErrInvalid},
		{"a managed image with trusted launch", "trusted_launch", inputs(t, `{"trusted_launch":true,"image_id":"`+managedImage+`"}`), pool.ErrInvalid},
		{"a managed image above 600", "replicas", inputs(t, `{"replicas":601,"image_id":"`+managedImage+`"}`), pool.ErrInvalid},
		{"a version that is not semver", "image_id", inputs(t, `{"kubernetes_version":"v1.31"}`), pool.ErrInvalid},
		{"an unknown placeholder", "image_id", inputs(t, `{"image_id":"/sharedGalleries/g/images/{os}"}`), pool.ErrInvalid},
		{"a surge of 0", "roll_max_surge", inputs(t, `{"roll_max_surge":0}`), pool.ErrInvalid},
		{"an unknown autoscaler", "autoscaler", inputs(t, `{"autoscaler":"keda"}`), pool.ErrInvalid},
		{"thresholds are checked while no outside scaler runs", "autoscaling_scale_in_cpu_percent", inputs(t, `{"autoscaler":"external","autoscaling_scale_in_cpu_percent":90}`), pool.ErrInvalid},
	} {
		_, err := c.in.Validate()
		if faults := pool.Faults(err); len(faults) != 1 || faults[0].Field != c.field || !errors.Is(err, c.kind) {
			t.Errorf("%s: %#v", c.why, faults)
		}
	}
}

const managedImage = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/images/node"

func TestVariables(t *testing.T) {
	want := pool.Variables{
		ImageID: managedImage, BootDiagnostics: new(false), Spot: true, RollMaxSurge: lifecycle.SurgePercent(10),
		AdditionalTags: map[string]string{"a": "b"}, Autoscaler: pool.AutoscalerExternal, AutoscalingScaleInCPUPercent: new(99),
	}
	got := fixture.Decode[pool.Variables](t, fixture.Encode(t, want))
	if _, err := got.Validate(); err != nil || !reflect.DeepEqual(want, got) {
		t.Errorf("through JSON, %+v became %+v: %v", want, got, err)
	}
	for _, nothing := range []string{"", "null", "{}"} {
		v, err := pool.ParseVariables([]byte(nothing))
		fixture.Check(t, err)
		_, err = v.Validate()
		fixture.WantError(t, nothing, err, "image_id: is required")
	}
	_, err := pool.ParseVariables([]byte(`{"replicas":3,"os_disk_size_gib":1}`))
	fixture.WantError(t, "a contract input", err, "is no variable", "os_disk_size_gib: 1 is out of range")
}

func FuzzParseInputs(f *testing.F) {
	f.Add(fixture.Inputs(f, `{"additional_tags":"{\"a\":1e3}","roll_max_surge":"5%","node_labels":{"a":true}}`))
	f.Add([]byte(`{"image_id":"/sharedGalleries/g/images/{version}/versions/{semver}","vm_size":"Standard_B2s","spot":"1","autoscaling":{"enabled":true,"min":0,"max":2}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		original := bytes.Clone(file)
		variables, errVariables := pool.ParseVariables(file)
		_, errValid := variables.Validate()
		in, err := pool.ParseInputs(file)
		_, errInputs := in.Validate()
		plan, errPlan := pool.PlanApply(in, pool.Observed{}, pool.State{})
		for _, err := range []error{errVariables, errValid, err, errPlan} {
			if (err != nil) != (len(pool.Faults(err)) > 0) {
				t.Fatalf("an error with no fault: %v", err)
			}
		}
		if (errInputs == nil) != (errPlan == nil) || (errPlan == nil) != (len(plan.Steps) > 0) || len(pool.Changes(in, in)) > 0 || !bytes.Equal(file, original) {
			t.Fatalf("Validate says %v, and PlanApply %v with %d steps", errInputs, errPlan, len(plan.Steps))
		}
	})
}

func TestAnExplicitFalseForbidsUpgrades(t *testing.T) {
	for value, forbidden := range map[string]bool{`false`: true, `"false"`: true, `true`: false, `null`: false} {
		document := []byte(`{"upgrade_on_model_limit":` + value + `}`)
		v, err := pool.ParseVariables(document)
		fixture.Check(t, err)
		parsed, err := pool.ParseInputs(document)
		fixture.Check(t, err)
		with, err := pool.Inputs{}.WithVariablesJSON(document)
		fixture.Check(t, err)
		again, err := pool.ParseVariables(fixture.Encode(t, v))
		fixture.Check(t, err)
		for i, got := range []pool.Variables{v, parsed.Variables, with.Variables, again} {
			if got.NoUpgradeOnModelLimit != forbidden || got.UpgradeOnModelLimit != (value == "true") {
				t.Errorf("%s, way %d: %+v", value, i, got)
			}
		}
	}
	if in, _ := pool.ParseInputs([]byte(`{"upgrade_on_model_limt":false}`)); !in.Variables.NoUpgradeOnModelLimit {
		t.Error("a misspelt name allows upgrades")
	}
	_, err := pool.Variables{ImageID: managedImage, UpgradeOnModelLimit: true, NoUpgradeOnModelLimit: true}.Validate()
	if faults := pool.Faults(err); len(faults) != 1 || faults[0].Field != "upgrade_on_model_limit" {
		t.Errorf("both give %v", err)
	}
	in, err := pool.ParseInputs([]byte(`{"no_upgrade_on_model_limit":true}`))
	fixture.WantError(t, "the removed variable", err, `did you mean "upgrade_on_model_limit"`)
	expect(t, in.Variables.NoUpgradeOnModelLimit, true)
}
