package e2e

import (
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// listPath is the last path segment of a list request.
type listPath string

const (
	scaleSetListPath listPath = "virtualMachineScaleSets"
	settingListPath  listPath = "autoscalesettings"
	instanceListPath listPath = "virtualMachines"
)

func (p listPath) matches(req *http.Request) bool {
	return req.Method == http.MethodGet && path.Base(req.URL.Path) == string(p)
}

// recoveryEnv is a pool with default variables and no auditor, for faults that are outside the auditor's assumptions.
// It fails a test in which a Ready Node is unpublished.
type recoveryEnv struct {
	*testenv.Env
	t *testing.T
}

// newRecoveryEnv returns a pool that is not created yet. Each drain takes a minute.
func newRecoveryEnv(t *testing.T, replicas int) recoveryEnv {
	env := recoveryEnv{testenv.New(testenv.Options{Driver: leanOptions}), t}
	env.SetReplicas(replicas)
	env.Cluster.DrainDuration = time.Minute
	t.Cleanup(func() {
		if unpublished := env.Cluster.Unpublished; len(unpublished) > 0 {
			t.Errorf("the Ready Nodes %v were unpublished", unpublished)
		}
	})
	return env
}

func newSettledRecoveryEnv(t *testing.T, replicas int) recoveryEnv {
	env := newRecoveryEnv(t, replicas)
	env.requireSettled()
	return env
}

// newAutoscaledRecoveryEnv returns a settled pool that Azure Autoscale has grown from 1 to instanceCount.
func newAutoscaledRecoveryEnv(t *testing.T, instanceCount int) recoveryEnv {
	env := newRecoveryEnv(t, 1)
	env.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: 30}
	env.requireSettled()
	env.scaleOut(instanceCount)
	return env
}

func (env recoveryEnv) getScaleSet() *azuresim.ScaleSet { return env.Azure.ScaleSets()[0] }

func (env recoveryEnv) scaleOut(capacity int) {
	env.t.Helper()
	fixture.Check(env.t, env.Cloud.Resize(env.getScaleSet().Name, capacity))
	env.requireSettled()
}

func (env recoveryEnv) listServing() []*clustersim.Node {
	return env.Cluster.ListNodes((*clustersim.Node).IsServing)
}

func (env recoveryEnv) requireWithin(timeout time.Duration, expected string, isDone func() bool) {
	env.t.Helper()
	if !env.ReconcileUntil(timeout, isDone) {
		env.t.Fatalf("expected within %v: %s\n%s", timeout, expected, env.Describe())
	}
}

func (env recoveryEnv) requireSettled() {
	env.t.Helper()
	env.requireWithin(4*time.Hour, "the pool is settled", env.IsSettled)
}

// rollUntilCordoned sets the version, and returns once the roll has cordoned its first Node.
func (env recoveryEnv) rollUntilCordoned(version string) {
	env.t.Helper()
	env.SetVersion(version)
	env.requireWithin(time.Hour, "a Node is cordoned", func() bool {
		return len(env.Cluster.ListNodes(func(node *clustersim.Node) bool { return node.Cordoned })) > 0
	})
}

// expectSize asserts instanceCount instances that all serve, and that no instance was removed with its pods.
func (env recoveryEnv) expectSize(instanceCount int) {
	env.t.Helper()
	if len(env.listServing()) != instanceCount || env.Azure.InstanceCount() != instanceCount {
		env.t.Errorf("expected %d instances, all serving\n%s", instanceCount, env.Describe())
	}
	if undrained := env.Cluster.ListUndrained(); len(undrained) > 0 {
		env.t.Errorf("the Nodes %v were removed with no drain", undrained)
	}
}

func (env recoveryEnv) destroyWithin(timeout time.Duration) {
	env.t.Helper()
	env.Request.Deleting = true
	env.requireWithin(timeout, "the pool is Gone", func() bool { return env.Result.Gone })
}

func (env recoveryEnv) expectNoResources() {
	env.t.Helper()
	if scaleSets, settings := env.Cloud.ScaleSets(), env.Cloud.AutoscaleSettings(); len(scaleSets)+len(settings) > 0 {
		env.t.Errorf("the destroy leaked the scale sets %v and the settings %v", scaleSets, settings)
	}
}

// returnEmptyLists makes the lists empty from now until duration has passed. Reads by name stay correct.
func (env recoveryEnv) returnEmptyLists(duration time.Duration, lists ...listPath) {
	end := env.Now().Add(duration)
	env.Intercept = func(req *http.Request, next policy.Transporter) (*http.Response, error) {
		if env.Now().Before(end) && slices.ContainsFunc(lists, func(list listPath) bool { return list.matches(req) }) {
			return newJSONResponse(req, http.StatusOK, `{"value":[]}`), nil
		}
		return next.Do(req)
	}
}

func newJSONResponse(req *http.Request, statusCode int, body string) *http.Response {
	return &http.Response{
		StatusCode: statusCode, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)), Request: req,
	}
}
