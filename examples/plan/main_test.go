package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// fixedTime replaces the system clock, so that the golden files are reproducible.
var fixedTime = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	readClock = func() time.Time { return fixedTime }
	m.Run()
}

func plan(args ...string) (stdout, stderr string, status int) {
	var out, errOut strings.Builder
	status = run(args, &out, &errOut)
	return out.String(), errOut.String(), status
}

func write(t testing.TB, content string) string {
	name := filepath.Join(t.TempDir(), "file.json")
	fixture.Check(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

// The JSON files also hold the keys that programs rely on.
func TestOutput(t *testing.T) {
	changed := write(t, string(fixture.Inputs(t, `{"replicas":4,"vm_size":"Standard_D8_v5","additional_tags":{"team":"data"}}`)))
	rolled := write(t, string(fixture.Inputs(t, `{"kubernetes_version":"v1.32.0"}`)))
	for name, args := range map[string][]string{
		"create.txt":   {"inputs.json"},
		"observed.txt": {"-observed", "observed.json", "inputs.json"},
		"update.txt":   {"-observed", "observed.json", changed},
		"destroy.txt":  {"-destroy", "-observed", "observed.json", "inputs.json"},
		"update.json":  {"-json", "-observed", "observed.json", changed},
		"roll.json":    {"-json", "-observed", "observed.json", rolled},
	} {
		stdout, stderr, status := plan(args...)
		if fixture.Golden(t, "testdata/"+name, stdout); status != 0 || stderr != "" {
			t.Errorf("%s: status %d: %s", name, status, stderr)
		}
	}
}

func TestTheSavedStateSettlesThePool(t *testing.T) {
	stdout, _, _ := plan("-json", "-observed", "observed.json", "inputs.json")
	steps := fixture.Decode[struct {
		Plan struct {
			Steps []struct{ State json.RawMessage }
		}
	}](t, []byte(stdout)).Plan.Steps
	state := write(t, "\uFEFF"+string(steps[len(steps)-1].State))
	if stdout, stderr, _ := plan("-observed", "observed.json", "-state", state, "inputs.json"); !strings.Contains(stdout, "The pool is settled") {
		t.Error(stdout, stderr)
	}
}

func TestBadInputExitsWith1(t *testing.T) {
	observed := func(content string) []string { return []string{"-observed", write(t, content), "inputs.json"} }
	for want, args := range map[string][]string{
		"give one inputs file": {"inputs.json", "-json"},
		"not defined: -apply":  {"-apply", "inputs.json"},
		"absent.json":          {"absent.json"},
		"Error: replicas":      {write(t, string(fixture.Inputs(t, `{"replicas":-1,"vm_size":"x"}`)))},
		"has version 9":        {"-state", write(t, `{"version":9}`), "inputs.json"},
		"line 2, column 1":     observed("{\n]"),
		`"scalesets"`:          observed(`{"scalesets":[]}`),
		`line 1, column 17: unknown field "vms"; the form is`: observed(`{"scale_sets":[{"vms":[]}]}`),
		"found a number; the form is":                         observed(`{"ready_nodes":[1]}`),
		".SKU.Capacity":                                       observed(`{"scale_sets":[{"scale_set":{"name":"a","sku":{"capacity":"3"}}}]}`),
		"not both":                                            {"-destroy", "-bootstrap-only", "inputs.json"},
		`now: "2026-03-01T12:00:00" is no time`:               observed(`{"now":"2026-03-01T12:00:00"}`),
		`now: "1772366400" is no time`:                        observed(`{"now":1772366400}`),
		"now: the time is 0001":                               observed(`{"now":"0001-01-01T00:00:00Z"}`),
		`nodes[1].since: "yesterday"`:                         observed(`{"nodes":[{"id":"a"},{"id":"b","since":"yesterday"}]}`),
		`since of Node "a" is 1970`:                           observed(`{"nodes":[{"id":"a","since":"1970-01-01T00:00:00Z"}]}`),
		`nodes[0] needs an "id"`:                              observed(`{"nodes":[{"ready":true}]}`),
		`unknown field "removeFirst"`:                         observed(`{"nodes":[{"id":"a","removeFirst":true}]}`),
		"usages: ":                                            observed(`{"usages":{"error":{}}}`),
		"remove the Markdown fence":                           {write(t, "```json\n{}\n```")},
		"with a name":                                         observed(`{"scale_sets":[{"instances":[]}]}`),
		"instances of " + fixture.ScaleSet + " was omitted":   observed(`{"scale_sets":[{"scale_set":{"name":"` + fixture.ScaleSet + `"},"instances":null}]}`),
	} {
		if stdout, stderr, status := plan(args...); status != 1 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("want %q, got status %d: %s%s", want, status, stdout, stderr)
		}
	}
}
