package pool_test

import (
	"encoding"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	format "github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// storedV1 has every key that the first release wrote.
func storedV1(t fixture.T) []byte {
	text, err := os.ReadFile("testdata/state-v1.json")
	fixture.Check(t, err)
	return text
}

// readSamples returns the stored states whose file names match pattern, by path. Never edit one that is
// released: each later release must open it whole. A new key goes into a new file.
func readSamples(t fixture.T, pattern string) map[string][]byte {
	paths, err := filepath.Glob("testdata/" + pattern)
	fixture.Check(t, err)
	if len(paths) == 0 {
		t.Fatalf("no file in testdata matches %q", pattern)
	}
	samples := map[string][]byte{}
	for _, path := range paths {
		samples[path], err = os.ReadFile(path)
		fixture.Check(t, err)
	}
	return samples
}

// checkParsedState checks that the sample at path parses to the JSON at expectedPath.
func checkParsedState(t *testing.T, path, expectedPath string) {
	t.Helper()
	text, err := os.ReadFile(path)
	fixture.Check(t, err)
	expected, err := os.ReadFile(expectedPath)
	fixture.Check(t, err)
	state, err := pool.ParseState(text)
	fixture.Check(t, err)
	if diff := cmp.Diff(fixture.Decode[map[string]any](t, expected), fixture.Object(t, state)); diff != "" {
		t.Errorf("%s differs from %s (-expected +actual): %s", path, expectedPath, diff)
	}
}

// getMigratedPath returns the path of the expected migration of a version 1 sample. Any other path is unchanged.
func getMigratedPath(path string) string {
	return strings.Replace(path, "state-v1", "state-v2-from-v1", 1)
}

func TestVersion1OpensWhole(t *testing.T) {
	for path := range readSamples(t, "state-v1*.json") {
		checkParsedState(t, path, getMigratedPath(path))
	}
}

func TestVersion2RoundTripsUnchanged(t *testing.T) {
	for path := range readSamples(t, "state-v2*.json") {
		checkParsedState(t, path, path)
	}
}

func TestEveryKeyIsInAStoredSample(t *testing.T) {
	var samples []any
	for _, text := range readSamples(t, "state-v2*.json") {
		samples = append(samples, fixture.Decode[any](t, text))
	}
	requireKeys(t, reflect.TypeFor[format.Pool](), samples)
}

// recordGroup is the stored form of an element of [format.Records].
type recordGroup[R any] struct {
	IDs    string   `json:"ids"`
	UIDs   []string `json:"uids"`
	Record R        `json:"record"`
}

// requireKeys checks that each key of a type, and of the types within it, is in one of the decoded values.
func requireKeys(t *testing.T, of reflect.Type, values []any) {
	switch of {
	case reflect.TypeFor[format.Records[format.Leaving]]():
		of = reflect.TypeFor[[]recordGroup[format.Leaving]]()
	case reflect.TypeFor[format.Records[format.FirstSeen]]():
		of = reflect.TypeFor[[]recordGroup[format.FirstSeen]]()
	}
	var within []any
	switch of.Kind() {
	case reflect.Pointer:
		requireKeys(t, of.Elem(), values)
	case reflect.Slice, reflect.Map:
		for _, value := range values {
			list, _ := value.([]any)
			object, _ := value.(map[string]any)
			within = slices.AppendSeq(append(within, list...), maps.Values(object))
		}
		requireKeys(t, of.Elem(), within)
	case reflect.Struct:
		if of.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
			return
		}
		for _, field := range reflect.VisibleFields(of) {
			if !field.IsExported() || field.Anonymous {
				continue
			}
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "-" && field.Name == "UID" {
				continue // It is stored in recordGroup.UIDs.
			}
			within = nil
			for _, value := range values {
				if object, _ := value.(map[string]any); object[key] != nil {
					within = append(within, object[key])
				}
			}
			if len(within) == 0 {
				t.Errorf("no file in testdata has the key %q of %v.%s", key, of, field.Name)
			}
			requireKeys(t, field.Type, within)
		}
	default:
	}
}

// The keys must keep their meaning too.
func TestVersion1StillSteersThePlan(t *testing.T) {
	const old = `"additional_tags":{"old":"1"}`
	g := running(t, inputs(t, "{"+old+"}"))
	g.run(g.plan(inputs(t, `{"replicas":1,`+old+","+newVersion+"}")))
	state := fixture.Decode[pool.State](t, storedV1(t))

	in := inputs(t, `{"roll_max_surge":1,"cluster_failure_domains":[],`+scaling+","+newVersion+"}")
	// One of its scale sets is not listed, and counts as deleted only after a timeout.
	plan := apply(t, in, g.seen(), state)
	expect(t, plan.Waiting.Code, pool.WaitList)
	update := stepOf(t, plan, pool.UpdateScaleSet)
	expect(t, update.Changes[1:], []pool.FieldChange{{Field: "tags.old", From: `"1"`}})
	expect(t, update.Changes[0].From, "sha256 22222222")
	state, stored := plan.Steps[0].State, state
	g.Advance(time.Duration(format.MaxListLag) * time.Second)
	plan = apply(t, in, g.seen(), state)
	expect(t, plan.Roll.Target, 3)
	expect(t, stepOf(t, plan, pool.DeleteInstances).InstanceIDs, []string{"2"})

	in.Variables.Spot = true
	expect(t, bodyOf(t, apply(t, in, g.seen(), state), pool.CreateScaleSet)["zones"], any([]any{"1", "3"}))
	lost := pool.Inputs{Tags: in.Tags}
	expect(t, refresh(t, lost, newObserved(t, g.Now()), stored).Health.Reasons, []string{"ScaleSetNotFound"})

	// A destroy reads the unseen scale set and setting by name, and deletes them although the lists are empty.
	const unseenScaleSet, unseenSetting = "demo-pool-0-7e85d2ae", "demo-pool-0-b7e4c2a5-autoscale"
	fixture.Check(t, g.Create(unseenScaleSet, bodyOf(t, apply(t, in, g.seen(), state), pool.CreateScaleSet)))
	autoscaled := running(t, inputs(t, "{"+scaling+","+newVersion+"}"))
	bodies := map[string][]byte{}
	for _, page := range [][]byte{g.Page(azuresim.ScaleSets, ""), autoscaled.Page(azuresim.Settings, "")} {
		for _, resource := range fixture.Decode[struct{ Value []json.RawMessage }](t, page).Value {
			if name := fixture.Decode[struct{ Name string }](t, resource).Name; name == unseenScaleSet || name == unseenSetting {
				bodies[name] = resource
			}
		}
	}
	migrated := fixture.Decode[pool.State](t, storedV1(t))
	destroy, err := pool.PlanDestroy(lost, observeByName(t, lost, migrated, g.Now(), bodies), migrated)
	fixture.Check(t, err)
	expect(t, calls(destroy), "DeleteAutoscale DeleteScaleSet")
	expect(t, stepOf(t, destroy, pool.DeleteAutoscale).Name, unseenSetting)
	expect(t, stepOf(t, destroy, pool.DeleteScaleSet).Name, unseenScaleSet)
}

// observeByName answers every list with an empty page, and every read by name from bodies or with a 404.
func observeByName(t *testing.T, in pool.Inputs, state pool.State, now time.Time, bodies map[string][]byte) (observed pool.Observed) {
	t.Helper()
	scope, err := pool.Locate(in, state)
	fixture.Check(t, err)
	fixture.Check(t, observed.SetTime(now))
	observed.SetNoNodes()
	for reads := scope.PendingReads(observed); len(reads) > 0; reads = scope.PendingReads(observed) {
		for _, read := range reads {
			response := pool.Response{StatusCode: http.StatusOK, Body: []byte(`{"value":[]}`)}
			if read.Kind == pool.GetScaleSet || read.Kind == pool.GetSetting {
				path, _, _ := strings.Cut(read.Path, "?")
				if response.Body = bodies[filepath.Base(path)]; response.Body == nil {
					response = pool.Response{StatusCode: http.StatusNotFound, ErrorCode: "ResourceNotFound"}
				}
			}
			fixture.Check(t, observed.AddResponse(read, response))
		}
	}
	return observed
}

// Azure can return 404 for a new resource, so the time of its create must survive the migration.
func TestVersion1KeepsCreateTimes(t *testing.T) {
	state, err := pool.ParseState([]byte(`{"version":1,"unseen_scale_sets":[{"name":"a"}],"unseen_settings":[{"name":"a"}],
		"writes":{"create a":{"at":100},"put a-autoscale":{"at":200}}}`))
	fixture.Check(t, err)
	migrated := fixture.Decode[format.Pool](t, []byte(state.String()))
	expect(t, migrated.ScaleSets["a"].Create.SentAt, 100)
	expect(t, migrated.Settings["a"].Create.SentAt, 200)
}

func TestParseState(t *testing.T) {
	for text, refused := range map[string]bool{
		"": false, "null": false, " {} ": false,
		`{"version":3}`: true, `{"version":3,"zones":"another shape"}`: true, `{"version":2,"zones":"another shape"}`: true,
		`{"zones":[]}`: true, `{"version":0}`: true, `{"version":1,"seen":"yes"}`: true, `{"version":1`: true, `[]`: true,
	} {
		if state, err := pool.ParseState([]byte(text)); !state.IsZero() || errors.Is(err, pool.ErrState) != refused {
			t.Errorf("%q: %v, %v", text, state, err)
		}
	}
}

func TestAnotherPoolsStateCountsAsZero(t *testing.T) {
	other := fixture.Decode[pool.State](t, []byte(strings.Replace(string(storedV1(t)), "team-a", "team-b", 1)))
	in := inputs(t, `{}`)
	expect(t, fixture.Object(t, apply(t, in, pool.Observed{}, other)), fixture.Object(t, apply(t, in, pool.Observed{}, pool.State{})))
}

func FuzzParseState(f *testing.F) {
	for _, text := range readSamples(f, "state-v*.json") {
		f.Add(text)
	}
	in := inputs(f, `{"roll_max_surge":1,`+scaling+","+newVersion+"}")
	g := running(f, inputs(f, `{}`))
	g.run(g.plan(in))
	seen := g.seen()
	f.Fuzz(func(t *testing.T, text []byte) {
		state, err := pool.ParseState(text)
		if err != nil {
			return
		}
		if again, err := pool.ParseState([]byte(state.String())); err != nil || again != state {
			t.Fatalf("%v came back as %v, %v", state, again, err)
		}
		_, errApply := pool.PlanApply(in, seen, state)
		_, errRefresh := pool.Refresh(in, seen, state)
		_, errDestroy := pool.PlanDestroy(in, seen, state)
		if err := errors.Join(errApply, errRefresh, errDestroy); err != nil && len(pool.Faults(err)) == 0 {
			t.Fatalf("an error with no fault: %v", err)
		}
	})
}
