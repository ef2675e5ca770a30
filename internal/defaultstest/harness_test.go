package defaultstest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

const (
	oldVersion    = "v1.31.4"
	newVersion    = "v1.32.0"
	tokenInterval = 450 * time.Second
	groupID       = "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/" + azuretest.ResourceGroup
	galleryImage  = groupID + "/providers/Microsoft.Compute/galleries/nodes/images/linux"
)

// scalingMode says who sets the capacity.
type scalingMode string

const (
	pinned     scalingMode = "pinned"
	direct     scalingMode = "direct"
	autoscaled scalingMode = "autoscaled"
	external   scalingMode = "external"
)

var (
	replicaModes = []scalingMode{pinned, direct}
	// boundedModes are those in which the inputs bound the capacity.
	boundedModes = []scalingMode{pinned, direct, autoscaled}
	allModes     = []scalingMode{pinned, direct, autoscaled, external}
	allSizes     = []int{1, 2, 12, 30}
)

// testPool is a pool whose drains take a minute.
type testPool struct {
	*testenv.Env
	t    *testing.T
	mode scalingMode
	// size is the initial number of instances.
	size      int
	variables *pool.Variables
	peaks     peaks
	// warnings has the code of every warning so far.
	warnings map[pool.Code]bool
}

// peaks are the extreme counts since [testPool.trackPeaks].
type peaks struct{ maxInstances, maxDraining, maxCordoned, minServing int }

// newPool returns a pool that does not exist yet.
func newPool(t *testing.T, mode scalingMode, size int) *testPool {
	p := &testPool{Env: testenv.New(testenv.Options{}), t: t, mode: mode, size: size, warnings: map[pool.Code]bool{}}
	p.variables, p.Cluster.DrainDuration = &p.Request.Inputs.Variables, time.Minute
	p.SetReplicas(size)
	p.variables.DirectScaling = mode == direct
	if mode == autoscaled || mode == external {
		p.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: size + 50}
	}
	if mode == external {
		p.variables.Autoscaler = "external"
	}
	p.AfterReconcile = p.recordWarnings
	return p
}

// forEachPool runs test for each mode at the first size, and for one mode at each other size. The mode depends on
// the test's name. A quick run has one pair, and no pool above 12 instances.
func forEachPool(t *testing.T, modes []scalingMode, sizes []int, test func(p *testPool)) {
	t.Helper()
	checksum := 0
	for _, character := range t.Name() {
		checksum += int(character)
	}
	if testkit.Quick() {
		sizes = slices.DeleteFunc(slices.Clone(sizes), func(size int) bool { return size > 12 })
		modes, sizes = modes[checksum%len(modes):][:1], sizes[checksum/len(modes)%len(sizes):][:1]
	}
	for modeIndex, mode := range modes {
		for sizeIndex, size := range sizes {
			if sizeIndex > 0 && modeIndex != (checksum+sizeIndex)%len(modes) {
				continue
			}
			t.Run(fmt.Sprintf("%s_%d", mode, size), func(t *testing.T) {
				t.Parallel()
				test(newPool(t, mode, size))
			})
		}
	}
}

// forEachCase is [forEachPool] for each entry of cases.
func forEachCase[C any](t *testing.T, cases map[string]C, modes []scalingMode, sizes []int, test func(*testPool, C)) {
	t.Helper()
	for name, testCase := range cases {
		t.Run(name, func(t *testing.T) { forEachPool(t, modes, sizes, func(p *testPool) { test(p, testCase) }) })
	}
}

// stateCases has what can happen to the State in the middle of a test.
var stateCases = map[string]func(*testPool){"state kept": func(*testPool) {}, "state lost": (*testPool).loseState}

func (p *testPool) loseState() {
	p.Cluster.State = pool.State{}
	p.Restart()
}

func (p *testPool) recordWarnings() {
	for _, warning := range p.Result.Plan.Warnings {
		p.warnings[warning.Code] = true
	}
}

// createPool waits until the pool is settled and its Nodes have passed the default min_ready_seconds.
func (p *testPool) createPool() {
	p.t.Helper()
	p.waitUntilSettled(time.Hour)
	p.ReconcileFor(6 * time.Minute)
}

// createPoolWithRotatingToken also waits until the pool has seen the token rotate.
func (p *testPool) createPoolWithRotatingToken() {
	p.t.Helper()
	p.Cluster.Tokens.SetInterval(tokenInterval)
	p.createPool()
	p.ReconcileFor(2 * tokenInterval)
}

func (p *testPool) waitUntilSettled(timeout time.Duration) {
	p.t.Helper()
	fixture.Check(p.t, p.ReconcileUntilSettled(timeout))
}

func (p *testPool) waitUntil(condition string, timeout time.Duration, isDone func() bool) {
	p.t.Helper()
	if !p.ReconcileUntil(timeout, isDone) {
		p.t.Fatalf("expected %s within %v: %s", condition, timeout, p.Describe())
	}
}

func (p *testPool) waitUntilCordon() {
	p.t.Helper()
	p.waitUntil("a cordon", time.Hour, func() bool { return p.countNodes(isCordoned) > 0 })
}

func (p *testPool) waitUntilServing(count int, timeout time.Duration) {
	p.t.Helper()
	p.waitUntil(fmt.Sprintf("%d instances, all serving", count), timeout, func() bool {
		return p.countNodes(isServing) == count && p.Azure.InstanceCount() == count
	})
}

// setSize changes replicas, or else the autoscaling bound that excludes every size between p.size and size.
func (p *testPool) setSize(size int) {
	switch bounds := &p.Request.Inputs.Autoscaling; {
	case !bounds.Enabled:
		p.SetReplicas(size)
	case size < p.size:
		bounds.Min, bounds.Max = min(bounds.Min, size), size
	default:
		bounds.Min, bounds.Max = size, size+50
	}
}

func isServing(node *clustersim.Node) bool  { return node.IsServing() }
func isCordoned(node *clustersim.Node) bool { return node.Cordoned && node.IsLive() }
func isDraining(node *clustersim.Node) bool { return node.Cordoned && node.HoldsPods() }

func (p *testPool) countNodes(matches func(*clustersim.Node) bool) int {
	return len(p.Cluster.ListNodes(matches))
}

func (p *testPool) trackPeaks() {
	p.peaks = peaks{minServing: p.countNodes(isServing)}
	p.AfterReconcile = func() {
		p.recordWarnings()
		p.peaks = peaks{
			maxInstances: max(p.peaks.maxInstances, p.Azure.InstanceCount()),
			maxDraining:  max(p.peaks.maxDraining, p.countNodes(isDraining)),
			maxCordoned:  max(p.peaks.maxCordoned, p.countNodes(isCordoned)),
			minServing:   min(p.peaks.minServing, p.countNodes(isServing)),
		}
	}
}

func (p *testPool) getOnlyScaleSet() *azuresim.ScaleSet {
	p.t.Helper()
	scaleSets := p.Azure.ScaleSets()
	if len(scaleSets) != 1 {
		p.t.Fatalf("expected one scale set: %s", p.Describe())
	}
	return scaleSets[0]
}

func isCreate(call azuresim.Call) bool {
	return call.Method == http.MethodPut && call.Resource == "scaleSets"
}

func (p *testPool) rejectCreates(status int, code string) {
	p.Azure.Refusals = []azuresim.Refusal{{When: isCreate, Status: status, Code: code}}
}

// rewriteReads replaces each match of pattern in the response to every GET.
func (p *testPool) rewriteReads(pattern, replacement string) {
	expression := regexp.MustCompile(pattern)
	p.Intercept = func(request *http.Request, next policy.Transporter) (*http.Response, error) {
		response, err := next.Do(request)
		if err != nil || request.Method != http.MethodGet {
			return response, err
		}
		body, err := io.ReadAll(response.Body)
		body = expression.ReplaceAll(body, []byte(replacement))
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		return response, err
	}
}

// assertSettlesAt expects one scale set with count serving instances, and that no Node was lost on the way.
func (p *testPool) assertSettlesAt(count int, timeout time.Duration) {
	p.t.Helper()
	p.waitUntilSettled(timeout)
	p.ReconcileFor(6 * time.Minute)
	p.assertCount("serving Nodes", p.countNodes(isServing), count, count)
	p.assertCount("instances", len(p.getOnlyScaleSet().Instances), count, count)
	p.assertNoNodeLost()
}

func (p *testPool) assertNoNodeLost() {
	p.t.Helper()
	if undrained, unpublished := p.Cluster.ListUndrained(), p.Cluster.Unpublished; len(undrained)+len(unpublished) > 0 {
		p.t.Errorf("Nodes %v were deleted with no drain and %v unpublished, expected none", undrained, unpublished)
	}
}

func (p *testPool) assertCount(subject string, actual, minimum, maximum int) {
	p.t.Helper()
	if actual < minimum || actual > maximum {
		p.t.Errorf("got %d %s, expected %d to %d: %s", actual, subject, minimum, maximum, p.Describe())
	}
}

func (p *testPool) assertWarned(code pool.Code) {
	p.t.Helper()
	if !p.warnings[code] {
		p.t.Errorf("got the warnings %v, expected %s", p.warnings, code)
	}
}

func (p *testPool) assertImageSuffix(suffix string) {
	p.t.Helper()
	hasOtherImage := func(node *clustersim.Node) bool { return !strings.HasSuffix(node.Instance.Image, suffix) }
	p.assertCount("instances whose image does not end in "+suffix, p.countNodes(hasOtherImage), 0, 0)
}

// assertRollFinishes is [testPool.assertSettlesAt] on the image of newVersion.
func (p *testPool) assertRollFinishes(count int, timeout time.Duration) {
	p.t.Helper()
	p.assertSettlesAt(count, timeout)
	p.assertImageSuffix(newVersion[1:])
}
