package pool_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const (
	maxErrorBytes = 64_000
	maxStateBytes = 128_000
)

// numbered joins copies of a format, each with its own number, up to about size bytes.
func numbered(format string, size int) string {
	var items []string
	for size > 0 {
		items = append(items, strings.ReplaceAll(format, "#", fmt.Sprint(len(items))))
		size -= len(items[len(items)-1]) + 1
	}
	return strings.Join(items, ",")
}

// hugeValues are the shapes that a value can be large in, each as JSON of about size bytes.
func hugeValues(size int) map[string]string {
	deep := func(inner string) string {
		return strings.Repeat(`{"k":`, 56) + "[" + inner + "]" + strings.Repeat("}", 56)
	}
	return map[string]string{
		"a long text":       `"` + strings.Repeat("a", size) + `"`,
		"escaped text":      `"` + strings.Repeat("<", size) + `"`,
		"placeholders":      `"/sharedGalleries/g/images/` + strings.Repeat("{semver}", size/8) + `"`,
		"a long number":     strings.Repeat("1", size),
		"many numbers":      "[" + numbered("1e99", size) + "]",
		"many texts":        "[" + numbered(`"#"`, size) + "]",
		"many objects":      "[" + numbered(`{"lun":#}`, size) + "]",
		"many keys":         "{" + numbered(`"k#":1e99`, size) + "}",
		"one key repeated":  "{" + numbered(`"min":1`, size) + "}",
		"long faulty items": "{" + numbered(`"#`+strings.Repeat(`\u0001`, 290)+`":"`+strings.Repeat("\U000E0001", 290)+`"`, size) + "}",
		"under a long key":  `{"` + strings.Repeat("é", size/4) + `":{` + numbered(`"a":1`, size/2) + "}}",
		"deep values":       deep(numbered("{}", size)),
		"JSON in a string":  `"[` + numbered("1", size) + `]"`,
	}
}

// withRaw returns the sample inputs with one value replaced by text that is taken as it is.
func withRaw(t fixture.T, name, value string) []byte {
	return []byte(strings.Replace(string(fixture.Inputs(t, fmt.Sprintf(`{%q:"@@"}`, name))), `"@@"`, value, 1))
}

func allocatedBy(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func checkErrorSize(t *testing.T, why string, err error) {
	t.Helper()
	if err != nil && len(err.Error()) > maxErrorBytes {
		t.Errorf("%s: an error of %d bytes: %.200v", why, len(err.Error()), err)
	}
}

// everyCall takes inputs through each entry point, and checks the size of what comes back.
func everyCall(t *testing.T, why string, in, before pool.Inputs) {
	t.Helper()
	warnings, errInputs := in.Validate()
	_, errVariables := in.Variables.Validate()
	_, errLocate := pool.Locate(in, pool.State{})
	_, errRefresh := pool.Refresh(in, pool.Observed{}, pool.State{})
	plan, errPlan := pool.PlanApply(in, pool.Observed{}, pool.State{})
	pool.Changes(before, in)
	for _, err := range []error{errInputs, errVariables, errLocate, errRefresh, errPlan} {
		checkErrorSize(t, why, err)
	}
	if n := len(fmt.Sprint(warnings, plan.Warnings)); n > maxErrorBytes {
		t.Errorf("%s: warnings of %d bytes", why, n)
	}
	for _, step := range plan.Steps {
		if n := len(step.State.String()); n > maxStateBytes {
			t.Errorf("%s: a State of %d bytes", why, n)
		}
	}
}

// The table of inputs drives this test, so it covers a new variable by itself.
// Allocation stands in for time, since it is the same on every machine.
func TestEveryInputIsCheapInEveryShape(t *testing.T) {
	const size = 150_000
	before, values := inputs(t, `{}`), hugeValues(size)
	for i, row := range input.All() {
		if testkit.Quick() && i%4 != 3 {
			continue
		}
		for shape, value := range values {
			why, document := row.Name+" with "+shape, withRaw(t, row.Name, value)
			used := allocatedBy(func() {
				in, err := pool.ParseInputs(document)
				checkErrorSize(t, why, err)
				everyCall(t, why, in, before)
			})
			allowed := uint64(200 * size)
			if shape == "escaped text" {
				allowed *= 6 // a name hashes its inputs as JSON, where each of these bytes takes six
			}
			if used > allowed {
				t.Errorf("%s: it allocated %d times its size", why, used/size)
			}
		}
	}
}

// inflate makes every text in v long, and every list and map too.
func inflate(v reflect.Value, text string, items int) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		inflate(v.Elem(), text, items)
	case reflect.String:
		v.SetString(text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), items, items))
		for i := range items {
			inflate(v.Index(i), text, 1)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for i := range items {
			v.SetMapIndex(reflect.ValueOf(fmt.Sprint("k8s.io/", i, text)), reflect.ValueOf(text))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				inflate(v.Field(i), text, items)
			}
		}
	default: // numbers and booleans have no size
	}
}

func TestEveryFieldIsCheapFromGo(t *testing.T) {
	before := inputs(t, `{}`)
	for _, field := range slices.Concat(reflect.VisibleFields(reflect.TypeFor[pool.Inputs]()), reflect.VisibleFields(reflect.TypeFor[pool.Variables]())) {
		for text, items := range map[string]int{strings.Repeat("\x01", 100_000): 2, "x": 10_000} {
			in := before
			v := reflect.ValueOf(&in).Elem().FieldByName(field.Name)
			if !v.IsValid() {
				v = reflect.ValueOf(&in.Variables).Elem().FieldByName(field.Name)
			}
			inflate(v, text, items)
			original := fmt.Sprint(v)
			if used := allocatedBy(func() { everyCall(t, field.Name, in, before) }); guard.MeasuresAllocation() && used > 64<<20 {
				t.Errorf("%s: it allocated %d MiB", field.Name, used>>20)
			}
			if fmt.Sprint(v) != original {
				t.Errorf("%s was changed", field.Name)
			}
		}
	}
}

func TestARefusalGivesTheLimit(t *testing.T) {
	long := strings.Repeat("a", 300_000)
	for want, edit := range map[string]func(*pool.Inputs){
		"cluster_failure_domains: has more than 100 items":              func(in *pool.Inputs) { in.ClusterFailureDomains = slices.Repeat([]string{"1"}, 50_000) },
		"failure_domains[1]: has 300000 bytes as JSON, and the limit":   func(in *pool.Inputs) { in.FailureDomains = []string{"1", long} },
		"kubernetes_version: has 300000 bytes as JSON, and the limit":   func(in *pool.Inputs) { in.KubernetesVersion = &long },
		"kubernetes_version: has 258 bytes as JSON, and the limit is 2": func(in *pool.Inputs) { in.KubernetesVersion = new(strings.Repeat("<", 43)) },
		"image_id: has 300000 bytes as JSON, and the limit is 2048":     func(in *pool.Inputs) { in.Variables.ImageID = long },
		"machinepool_name: has 300000 bytes":                            func(in *pool.Inputs) { in.MachinePoolName = long },
	} {
		in := inputs(t, `{}`)
		edit(&in)
		guard.Refusal(t, want, want, 2, func() error {
			_, err := pool.PlanApply(in, pool.Observed{}, pool.State{})
			expect(t, len(pool.Faults(err)), 1)
			return err
		})
	}
	_, err := pool.ParseInputs(withRaw(t, "node_labels", "{"+numbered(`"k#":""`, 200_000)+"}"))
	fixture.WantError(t, "a map", err, "node_labels", "more than 10000 entries")
	_, err = pool.ParseState([]byte(`{"version":1,"wanted":"` + strings.Repeat("a", 2<<20) + `"}`))
	fixture.WantError(t, "a State", err, "the limit is 524288")
}

// longTags returns the most tags that a pool may have, with the longest keys in bytes.
func longTags(round int) map[string]string {
	tags := map[string]string{}
	for i := range 44 {
		tags[fmt.Sprintf("%d-%02d", round, i)+strings.Repeat("🚀", 508)] = "v"
	}
	return tags
}

// Each round is a create that Azure refuses, so the State keeps them all.
func TestTheLargestInputsGiveASmallState(t *testing.T) {
	in := withExports(inputs(t, `{"image_id":"`+managedImage+`"}`), fixture.Group, strings.Repeat("<", 1800))
	for i := range 100 {
		in.ClusterFailureDomains = append(in.ClusterFailureDomains[:i], fmt.Sprintf("%064d", i))
		in.Variables.AdditionalIdentityIDs = append(in.Variables.AdditionalIdentityIDs,
			fmt.Sprintf("/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/%0128d", i))[:min(i+1, 50)]
	}
	var st pool.State
	for round := range 10 {
		in.Variables.AdditionalTags, in.KubernetesVersion = longTags(round), new(fmt.Sprintf("%0256d", round))
		for _, step := range apply(t, in, newObserved(t, startTime), st).Steps {
			if step.Kind == pool.SaveState {
				st = step.State
			}
		}
		if n := len(st.String()); n == 0 || n > maxStateBytes/2 {
			t.Fatalf("round %d: a State of %d bytes leaves too little room for a roll's victims", round, n)
		}
	}
}

func TestALongTagIsStillRemoved(t *testing.T) {
	key := strings.Repeat("k", 300)
	g := running(t, inputs(t, fmt.Sprintf(`{"additional_tags":{%q:"v"}}`, key)))
	// The released format holds the key whole.
	whole := regexp.MustCompile(`"#[0-9a-f]{24}"`).ReplaceAllString(g.state.String(), `"tag:`+key+`"`)
	released, err := pool.ParseState([]byte(whole))
	if fixture.Check(t, err); !strings.Contains(released.String(), key) || strings.Contains(g.state.String(), key) {
		t.Fatalf("the key is not hashed in %v", g.state)
	}
	for _, st := range []pool.State{g.state, released} {
		changes := stepOf(t, apply(t, inputs(t, `{}`), g.seen(), st), pool.UpdateScaleSet).Changes
		if !slices.Contains(changes, pool.FieldChange{Field: "tags." + key, From: `"v"`}) {
			t.Errorf("the tag stays: %v", changes)
		}
	}
}

func TestChangesComparesLargeExportsCheaply(t *testing.T) {
	document := func(format string) pool.Inputs {
		return pool.Inputs{ClusterOutputs: json.RawMessage(fmt.Sprintf(format, numbered(`{"a":[1,"x"]}`, 1<<20)))}
	}
	before := document(`{"l":[%s],"o":{"a":"é","b":null}}`)
	for format, changes := range map[string]int{
		`{"o": {"b":null, "a":"\u00e9"}, "l":[%s]}`: 0, `{"l":[%s],"o":{"a":1,"a":"é","b":null}}`: 1,
		`{"l":[%s],"o":{"a":"é"}}`: 1, `{"l":[%s,{}],"o":{"a":"é","b":null}}`: 1, `{"l":[%s],"o":{"b":"é","a":null}}`: 1,
	} {
		after := document(format)
		if used := allocatedBy(func() { expect(t, len(pool.Changes(before, after)), changes) }); used > 48<<20 {
			t.Errorf("%s: it allocated %d MiB", format, used>>20)
		}
	}
}

// BenchmarkLargeInputs parses and plans each shape at two sizes. In MB/s, linear cost gives both one figure.
func BenchmarkLargeInputs(b *testing.B) {
	for _, name := range []string{"captf_cluster_outputs", "cluster_failure_domains", "node_labels", "image_id"} {
		for _, size := range []int{400_000, 4_000_000} {
			values := hugeValues(size)
			for _, shape := range slices.Sorted(maps.Keys(values)) {
				document := withRaw(b, name, values[shape])
				b.Run(fmt.Sprintf("%s/%s/%d", name, shape, size), func(b *testing.B) {
					b.SetBytes(int64(len(document)))
					for b.Loop() {
						in, _ := pool.ParseInputs(document)
						_, _ = pool.PlanApply(in, pool.Observed{}, pool.State{})
					}
				})
			}
		}
	}
}
