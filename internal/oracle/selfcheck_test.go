package oracle

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// newRollCase returns a fault-free roll of three instances with a surge of 1.
func newRollCase() testCase {
	return testCase{
		pool: poolConfig{
			size: 3, mode: directScaling, limits: rollLimits{surge: 1}, hasNodes: true, rotatesToken: true,
		},
		timing: timing{reconcileInterval: tick},
		azure:  azureConfig{hasNeighbor: true},
		edits:  []edit{rollEdit},
	}
}

// sendAsPool sends a write to a scale set through the hooks that see the pool's own calls.
func sendAsPool(r *run, method, scaleSet, body string) {
	sendRequest(r.env.Azure, method, azuresim.Endpoint+r.env.Azure.ScaleSetID(scaleSet), nil, []byte(body))
}

func TestEachInvariantDetectsItsViolation(t *testing.T) {
	getOldest := func(r *run) *azuresim.ScaleSet { return r.listPoolScaleSets()[0] }
	for _, c := range []struct {
		want invariant
		// violate follows every reconcile.
		violate func(*run)
	}{
		{"", func(*run) {}},
		{noUndrainedRemoval, func(r *run) { r.env.Azure.Resize(getOldest(r), 2) }},
		{noUnpublishedNode, func(r *run) { panicOnError(r.env.Cluster.Publish(t.Context(), driver.Status{})) }},
		{enoughServing, func(r *run) { r.env.Cluster.ListNodes(nil)[0].Cordoned = true }},
		{withinSurge, func(r *run) { r.env.Azure.Resize(getOldest(r), 4) }},
		{settlesAtSize, func(r *run) { r.expectedSize = 2 }},
		{settlesClean, func(r *run) { r.env.Result.Plan.Settled = false }},
		{noExpiredToken, func(r *run) { r.env.Cluster.Tokens.TTL = 0 }},
		{noForeignWrite, func(r *run) { sendAsPool(r, http.MethodPatch, getOldest(r).Name, `{"tags":{}}`) }},
		{noForeignWrite, func(r *run) { sendAsPool(r, http.MethodPatch, neighborName, `{}`) }},
		{noPanic, func(*run) { panic("injected") }},
	} {
		var got invariant
		result := runCase(newRollCase(), runOptions{loop: driverLoop, afterReconcile: c.violate})
		if len(result.violations) > 0 {
			got = result.violations[0].invariant
		}
		if got != c.want {
			t.Errorf("got violations %v, want %q", result.violations, c.want)
		}
	}
}

func TestFinalStateHasNoCordonAndNoLeak(t *testing.T) {
	for want, damage := range map[string]func(*run, *clustersim.Node){
		"":                 func(*run, *clustersim.Node) {},
		"is cordoned":      func(_ *run, node *clustersim.Node) { node.Cordoned = true },
		"does not serve":   func(_ *run, node *clustersim.Node) { node.Down = true },
		"is not published": func(_ *run, node *clustersim.Node) { node.Published = false },
		"does not run":     func(r *run, _ *clustersim.Node) { r.inputs.version = secondVersion },
		"is older":         func(r *run, _ *clustersim.Node) { r.inputs.hasMaxNodeAge = true },
		"have the bounds":  func(r *run, _ *clustersim.Node) { r.inputs.mode = pinnedScaling },
		"2 scale sets": func(r *run, node *clustersim.Node) {
			panicOnError(r.env.Azure.Create("leaked", node.ScaleSet.Model))
		},
	} {
		c := newRollCase()
		r := &run{testCase: c, runOptions: runOptions{loop: driverLoop}, inputs: newInputs(c.pool)}
		r.setUp()
		damage(r, r.env.Cluster.ListNodes(nil)[0])
		if _, got := r.findUnsettledState(); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCacheChangesNoRun(t *testing.T) {
	suites := allSuites
	if testkit.Quick() {
		suites = []suite{listWriteSuite}
	}
	for _, s := range suites {
		cache, cachedCount := reconcileCache{}, 0
		for seed := uint64(seedsPerScenario); seed < 2*seedsPerScenario; seed++ {
			c := applyExclusions(generateCase(s, seed), nil)
			got := runCase(c, runOptions{loop: driverLoop, cache: cache})
			want := runCase(c, runOptions{loop: driverLoop})
			cachedCount, got.cachedCount = cachedCount+got.cachedCount, 0
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s, seed %d: got %+v with the cache, want %+v", s, seed, got, want)
			}
		}
		if cachedCount == 0 {
			t.Errorf("%s: no reconcile came from the cache", s)
		}
	}
}

// A seed in a report or a commit message must keep its case. To add cases, add a suite.
func TestSeedsAreStable(t *testing.T) {
	for s, want := range map[suite]string{
		listSuite: "dbd086349376", listWriteSuite: "eaad5a4d8115",
		eventsSuite: "40d282dbebb1", defaultsSuite: "622701ad7d0d",
	} {
		digest := sha256.New()
		for seed := range uint64(1000) {
			c := generateCase(s, seed)
			_, _ = fmt.Fprintln(digest, c, c.formatDetails())
		}
		if got := fmt.Sprintf("%.6x", digest.Sum(nil)); got != want {
			t.Errorf("%s: the cases have the digest %s, want %s", s, got, want)
		}
	}
}

func TestTimelineShowsFaultsCallsAndViolations(t *testing.T) {
	c := newRollCase()
	c.writeFault = writeFault{kind: rejectedWrite, status: http.StatusConflict}
	var output strings.Builder
	runCase(c, runOptions{loop: driverLoop, timeline: &timeline{output: &output}, afterReconcile: func(r *run) {
		r.expectedSize = 2
	}})
	lines := strings.Split(output.String(), "\n")
	for _, want := range []string{
		"0:00 TRUE      expected=3 live=3 serving=3 | A capacity=3", "0:00 fault     next write: rejected",
		"list    instances A: [0, 1, 2]", "write     PUT scaleSets B capacity=1 customData: 201", "drain     [A/",
		"  wait ", "VIOLATION " + string(settlesAtSize),
	} {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, want) }) {
			t.Errorf("no line of the timeline has %q", want)
		}
	}
}
