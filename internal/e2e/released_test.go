package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// recorded is one line of a file in testdata/released. Each file has all that a release did to
// create a pool in the simulator, and to roll it. Its name starts with the release's commit,
// except for a814c26. Never edit one: the states and the requests are that release's own.
type recorded struct {
	// Inputs replace keys of the sample inputs.
	Inputs azuresim.Object
	// State was saved.
	State pool.State
	// Method, Path and Body are a write to Azure.
	Method, Path string
	Body         json.RawMessage
	// Cordon names the Nodes of a drain that was blocked, and Drain those of one that finished.
	Cordon, Drain []string
	// Tick lets time pass, and Settled marks where the roll begins.
	Tick, Settled bool
}

// TestARollBegunByAReleaseFinishes replaces the controller after each step of each recorded roll.
func TestARollBegunByAReleaseFinishes(t *testing.T) {
	files, err := filepath.Glob("testdata/released/*.jsonl")
	if fixture.Check(t, err); len(files) == 0 {
		t.Fatal("there are no recordings")
	}
	for f, file := range files {
		lines := loadRecording(t, file)
		start := slices.IndexFunc(lines, func(r recorded) bool { return r.Settled })
		for n := start + 1; n <= len(lines); n++ {
			if !testkit.Includes(f+n, 10) {
				continue
			}
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(file), n), func(t *testing.T) {
				env := newTestEnv(t)
				env.givesNodes, env.hasReleasedState = true, true
				env.replay(lines[:n])
				env.variables().RollPaused = false // A paused roll never settles.
				size, name, gone := *env.Request.Inputs.Replicas, env.desiredName(), env.watchRemovals()
				// No instance of the desired scale set may go, unless it is cordoned.
				var keep []*azuresim.Instance
				if set := env.desiredScaleSet(); set != nil && !set.Deleting {
					keep = slices.DeleteFunc(slices.Clone(set.Instances), func(i *azuresim.Instance) bool { return env.nodeOf(i).Cordoned })
				}
				env.reconcileUntilSettled()
				set := env.Azure.ScaleSet(name)
				if len(env.Azure.ScaleSets()) != 1 || len(set.Instances) != size || env.countInstances(env.isServing) != size || len(gone.undrained) > 0 ||
					slices.ContainsFunc(keep, func(i *azuresim.Instance) bool { return slices.Contains(gone.all, i) }) {
					t.Errorf("%d went, %d with no drain, and a pool of %d ends as %s", len(gone.all), len(gone.undrained), size, env.describeScaleSet(set))
				}
			})
		}
	}
}

func loadRecording(t *testing.T, path string) (lines []recorded) {
	text, err := os.ReadFile(path)
	fixture.Check(t, err)
	for line := range bytes.Lines(text) {
		lines = append(lines, fixture.Decode[recorded](t, line))
	}
	return lines
}

// replay brings Azure, the cluster and the auditor to where the release had them.
func (env *testEnv) replay(lines []recorded) {
	env.disableAudit()
	set := azuresim.Object{}
	for _, r := range lines {
		switch {
		case r.Inputs != nil:
			maps.Copy(set, r.Inputs)
			var err error
			env.Request.Inputs, err = pool.ParseInputs(fixture.Inputs(env.t, string(fixture.Encode(env.t, set))))
			fixture.Check(env.t, err)
		case !r.State.IsZero():
			env.Cluster.State = r.State
		case r.Method != "":
			req, err := http.NewRequest(r.Method, azuresim.Endpoint+r.Path, bytes.NewReader(r.Body)) //nolint:noctx // The simulator answers in process.
			fixture.Check(env.t, err)
			resp, err := env.Azure.Do(req)
			if fixture.Check(env.t, err); resp.Body.Close() != nil || resp.StatusCode >= http.StatusBadRequest {
				env.t.Fatalf("%s %s: status %d", r.Method, r.Path, resp.StatusCode)
			}
		case r.Tick:
			env.Tick()
		}
		env.recordReplayed(r)
	}
	env.enableAudit()
}

func (env *testEnv) recordReplayed(r recorded) {
	for _, setting := range env.Azure.Settings() {
		env.ownSettings[setting.Name] = true
	}
	for _, set := range env.Azure.ScaleSets() {
		if env.scaleSetRecords[set.Serial] == nil {
			env.scaleSetRecords[set.Serial] = &scaleSetRecord{}
		}
		for _, i := range set.Instances {
			node, name := env.nodeOf(i), nodeName(set.Name, i)
			node.Drained = node.Drained || slices.Contains(r.Drain, name)
			node.Cordoned = node.Cordoned || node.Drained || slices.Contains(r.Cordon, name)
			env.recordOf(i).wasReplaceable = node.Cordoned
		}
	}
}
