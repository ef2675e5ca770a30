package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

type object = map[string]any

// sample returns the sample observed file with all its instances running, and
// with the keys of the JSON object set replaced.
func sample(t *testing.T, set string) object {
	data, err := os.ReadFile("observed.json")
	fixture.Check(t, err)
	file := fixture.Decode[object](t, bytes.ReplaceAll(data, []byte("PowerState/stopped"), []byte("PowerState/running")))
	fixture.Check(t, json.Unmarshal([]byte(set), &file))
	return file
}

func firstScaleSet(file object) object { return file["scale_sets"].([]any)[0].(object) }

// session runs the command again and again, each time with the State that the last plan saved.
type session struct {
	t     *testing.T
	state string
}

// run returns the text of the plan for the sample inputs with the keys of set replaced.
func (s *session) run(observed object, set string, flags ...string) string {
	s.t.Helper()
	args := slices.Concat(flags, []string{
		"-observed", write(s.t, string(fixture.Encode(s.t, observed))), "-state", write(s.t, s.state), write(s.t, string(fixture.Inputs(s.t, set))),
	})
	text, stderr, status := plan(args...)
	if status != 0 {
		s.t.Fatalf("status %d: %s", status, stderr)
	}
	asJSON, _, _ := plan(append([]string{"-json"}, args...)...)
	for _, step := range fixture.Decode[struct {
		Plan struct {
			Steps []struct{ State json.RawMessage }
		}
	}](s.t, []byte(asJSON)).Plan.Steps {
		if step.State != nil {
			s.state = string(step.State)
		}
	}
	return text + stderr
}

// shows checks that the text has each part, whatever its line breaks, and lacks those that start with "!".
func shows(t *testing.T, text string, parts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(flat, part) == unwanted {
			t.Errorf("%q should be there: %t\n%s", part, !unwanted, text)
		}
	}
}

// node returns the name of one of the sample's three Nodes.
func node(n int) string { return fixture.ScaleSet + []string{"000000", "000002", "00000a"}[n] }

// withNewGeneration adds a copy of the sample scale set, under the name that the inputs ask for.
func withNewGeneration(t *testing.T, set string, edit func(instance object)) object {
	asJSON, _, _ := plan("-json", write(t, string(fixture.Inputs(t, set))))
	steps := fixture.Decode[struct {
		Plan struct{ Steps []struct{ Kind, Name string } }
	}](t, []byte(asJSON)).Plan.Steps
	name := steps[slices.IndexFunc(steps, func(s struct{ Kind, Name string }) bool { return s.Kind == "CreateScaleSet" })].Name

	file := sample(t, `{"ready_nodes":null}`)
	next := fixture.Decode[object](t, []byte(strings.ReplaceAll(string(fixture.Encode(t, firstScaleSet(file))), fixture.ScaleSet, name)))
	for _, instance := range next["instances"].([]any) {
		edit(instance.(object)["properties"].(object))
	}
	file["scale_sets"] = append(file["scale_sets"].([]any), next)
	return file
}

func TestInstancesThatNeverBootedReplaceNothing(t *testing.T) {
	const rolled = `{"roll_token":"a"}`
	s := session{t: t}
	booted := withNewGeneration(t, rolled, func(object) {})
	shows(t, s.run(booted, rolled), "drain the Nodes of "+fixture.ScaleSet+" (cause: roll)", "6 listed, 3 serving, 3 up to date, 3 leaving")
	shows(t, s.run(booted, rolled), "Node "+node(0)+": not serving, outdated, leaving (roll)")

	s = session{t: t}
	timedOut := withNewGeneration(t, rolled, func(instance object) {
		instance["provisioningState"] = "Failed"
		instance["instanceView"] = object{"statuses": []object{{"code": "ProvisioningState/failed/OSProvisioningTimedOut"}, {"code": "PowerState/running"}}}
	})
	for range 3 {
		shows(t, s.run(timedOut, rolled), "!> drain", "!- delete", "ProvisioningFailed", "0 leaving")
	}
}

func TestAnNVMeSizeWarnsAndThePoolScales(t *testing.T) {
	s := session{t: t}
	shows(t, s.run(sample(t, `{}`), `{"vm_size":"Standard_D4s_v6","replicas":5}`), "Warning: UpdateMayBeRefused", "minimum = 3 -> 5")
}

func TestAScaleSetThatStaysFailedGoesQuiet(t *testing.T) {
	s, file, text := session{t: t}, sample(t, `{}`), ""
	firstScaleSet(file)["scale_set"].(object)["properties"].(object)["provisioningState"] = "Failed"
	for runIndex := range 6 {
		// A repeated write backs off, so the time must advance between runs.
		file["now"] = fixedTime.Add(time.Duration(runIndex) * 5 * time.Minute)
		text = s.run(file, `{}`)
	}
	shows(t, text, "Warning: ScaleSetFailed", "No changes")
}

func TestAFieldThatIsNotUsedMayHaveAnyType(t *testing.T) {
	file := sample(t, `{}`)
	want := (&session{t: t}).run(file, `{}`)
	profile := firstScaleSet(file)["scale_set"].(object)["properties"].(object)["virtualMachineProfile"].(object)
	profile["securityPostureReference"] = object{"excludeExtensions": []string{"Agent"}}
	if got := (&session{t: t}).run(file, `{}`); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestTheShapeThatAzPrintsIsRefused(t *testing.T) {
	file := sample(t, `{}`)
	set := firstScaleSet(file)["scale_set"].(object)
	maps.Copy(set, set["properties"].(object))
	delete(set, "properties")
	stdout, stderr, status := plan("-observed", write(t, string(fixture.Encode(t, file))), "inputs.json")
	if shows(t, stderr, "flattened", "az rest"); status != 1 || stdout != "" {
		t.Errorf("status %d: %s", status, stdout)
	}
}

func TestBootstrapOnly(t *testing.T) {
	for set, ignored := range map[string]string{
		`{"replicas":9}`:                  "!Ignored",
		`{"additional_tags":{"a/b":"c"}}`: "!Ignored",
		`{"additional_tags":{"a":[]}}`:    "Ignored: additional_tags.a",
		`{"vm_sise":"x"}`:                 "Ignored: vm_sise",
	} {
		s := session{t: t}
		shows(t, s.run(sample(t, `{}`), set, "-bootstrap-only"), "+ custom_data", "Plan: 1 to change", ignored)
		shows(t, s.run(sample(t, `{}`), set, "-bootstrap-only"), "No changes")
	}
	_, stderr, status := plan("-bootstrap-only", "-observed", "observed.json", write(t, string(fixture.Inputs(t, `{"spott":true}`))))
	if shows(t, stderr, `Error: spott`, "!machinepool_name"); status != 1 {
		t.Errorf("a misspelt input of the name gives status %d", status)
	}
}

func TestNodesAndReadyNodesAreJoined(t *testing.T) {
	s := session{t: t}
	text := s.run(sample(t, fmt.Sprintf(`{"ready_nodes":[%q,%q,%q],"nodes":[{"id":%q,"remove_first":true},{"id":%[2]q,"ready":false}]}`,
		node(0), node(1), node(2), strings.ToUpper(node(0)))), `{}`)
	shows(t, text, node(0)+": serving", node(1)+": not serving", node(2)+": serving", "3 listed, 2 serving")

	text = s.run(sample(t, fmt.Sprintf(`{"ready_nodes":null,"nodes":[{"id":%q,"ready":true,"remove":true}]}`, node(1))), `{}`)
	shows(t, text, "delete instances of "+fixture.ScaleSet+" (cause: request)", node(0)+": not serving")
}

func TestTheTimeDrivesRepair(t *testing.T) {
	s := session{t: t}
	at := func(now string) string {
		return s.run(sample(t, fmt.Sprintf(`{"now":%q,"ready_nodes":[%q,%q],"nodes":[{"id":%q,"since":"2026-03-01T12:00:00Z"}]}`,
			now, node(0), node(1), node(2))), `{"repair_after_minutes":30}`)
	}
	shows(t, at("2026-03-01T12:00:00Z"), "!cause: repair")
	shows(t, at("2026-03-01 13:20:00.5+01:00"), "!cause: repair")
	shows(t, at("2026-03-01t12:31:00z"), "cause: repair")
}

func TestSizesAndUsages(t *testing.T) {
	s := session{t: t}
	shows(t, s.run(sample(t, `{
		"sizes":[{"resourceType":"virtualMachines","name":"Standard_D4s_v5","family":"f","locations":["westeurope"],
			"locationInfo":[{"location":"westeurope","zones":["1","2","3"]}],
			"capabilities":[{"name":"vCPUs","value":"4"},{"name":"MemoryGB","value":"16"},{"name":"PremiumIO","value":"True"}]}],
		"usages":[{"name":{"value":"cores"},"currentValue":12,"limit":20},{"name":{"value":"damaged"},"limit":[]}]}`), `{"roll_token":"a"}`),
		"Warning: AcceleratedNetworkingUnsupported", "Warning: QuotaShort", "roll_max_surge to 2,", "Ignored: usages:", "damaged")
}

func TestAnUpgradeHasAHeading(t *testing.T) {
	var p page
	p.step(1, pool.Step{Kind: pool.UpgradeInstances, Name: "a", InstanceIDs: []string{"1", "2"}})
	shows(t, p.String(), "upgrade instances of a", "instances 1, 2")
}
