package manypools

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

const (
	// tokenInterval applies to all pools in the same instant, which is the worst case.
	tokenInterval = 10 * time.Minute

	bootTime  = 3 * time.Minute
	drainTime = 2 * time.Minute
	replicas  = 3

	// maxPinnedPoolCount keeps a fleet within Azure's 100 autoscale settings, with two for each pool in a roll.
	maxPinnedPoolCount = 50
	// requestDuration is the simulated time of one request. The controller sends one at a time.
	requestDuration = 50 * time.Millisecond
)

// fleet is one driver with all of its pools.
type fleet struct {
	*testing.T
	// controller owns the driver and has no pool.
	controller *testenv.Env
	azure      *azuresim.Subscription
	pools      []*fleetPool
	// watchesTokens starts a reconcile for each new token. Otherwise the pool finds it after its RequeueAfter.
	watchesTokens bool

	statistics
}

type statistics struct {
	reconciles, postponed     int
	longestDelay, oldestToken time.Duration
}

type fleetPool struct {
	*testenv.Env
	dueAt time.Time
	// isSettled is from its latest reconcile that was not postponed.
	isSettled bool
}

func newFleet(t *testing.T, groupCount, poolsPerGroup int) *fleet {
	controller := testenv.New(testenv.Options{Azure: azuresim.New(azuretest.SubscriptionID, "group-0")})
	f := &fleet{T: t, controller: controller, azure: controller.Azure.Subscription}
	controller.Intercept = func(req *http.Request, next policy.Transporter) (*http.Response, error) {
		f.azure.Elapse(requestDuration)
		return next.Do(req)
	}
	for groupIndex := range groupCount {
		groupName := "group-" + strconv.Itoa(groupIndex)
		group := f.azure.Group(groupName)
		group.ModelLimit, group.OnBoot = azuresim.AzureModelLimit, f.recordBoot
		for poolIndex := range poolsPerGroup {
			f.addPool(groupName, fmt.Sprintf("pool-%02d-%02d", groupIndex, poolIndex))
		}
	}
	return f
}

func (f *fleet) addPool(groupName, name string) {
	env := f.controller.AddPool(f.azure.Group(groupName), name)
	in, err := pool.ParseInputs(
		[]byte(strings.ReplaceAll(string(azuretest.TFVars(name)), azuretest.ResourceGroup, groupName)),
	)
	fixture.Check(f, err)
	in.Variables.RollMaxSurge, in.Variables.DirectScaling = lifecycle.SurgeCount(1), len(f.pools) >= maxPinnedPoolCount
	env.Request.Inputs, env.Cluster.DrainDuration = in, drainTime
	env.Cluster.Tokens.SetInterval(tokenInterval)
	f.pools = append(f.pools, &fleetPool{Env: env})
}

// restartDriver simulates the start of a controller, which reconciles every pool at once.
func (f *fleet) restartDriver(shareListsFor time.Duration) {
	// Neither addresses nor sizes draw on the limits, and both cost CPU.
	f.controller.Options.Driver = driver.Options{ShareListsFor: shareListsFor, NoAddresses: true, NoSizes: true}
	f.controller.Restart()
	for _, p := range f.pools {
		p.Loop, p.dueAt, p.isSettled = f.controller.Loop, f.azure.Now(), false
	}
}

// reconcileUntilSettled runs the controller until every pool is settled.
func (f *fleet) reconcileUntilSettled(timeout time.Duration) {
	deadline := f.azure.Now().Add(timeout)
	for slices.ContainsFunc(f.pools, func(p *fleetPool) bool { return !p.isSettled }) {
		if f.azure.Now().After(deadline) {
			f.Fatalf("not every pool settled within %s", timeout)
		}
		for _, p := range f.pools {
			if !p.dueAt.After(f.azure.Now()) {
				f.reconcile(p)
			}
		}
		f.azure.Elapse(time.Second)
		for _, p := range f.pools {
			if scaleSet := p.findDesiredScaleSet(); scaleSet != nil {
				f.recordTokenAge(p, scaleSet.CustomData)
			}
		}
	}
}

func (f *fleet) reconcile(p *fleetPool) {
	result, err := p.Reconcile()
	if p.dueAt = p.Now().Add(result.RequeueAfter); f.watchesTokens {
		p.dueAt = p.Now().Add(p.RequeueDelay())
	}
	f.reconciles++
	f.longestDelay = max(f.longestDelay, result.RequeueAfter)
	if p.IsPostponed() {
		f.postponed++
		return
	}
	p.isSettled = result.Plan.Settled
	rejection, ok := errors.AsType[*driver.AzureError](err)
	if err != nil &&
		(!ok || rejection.StatusCode != http.StatusTooManyRequests) {
		f.Fatalf("%s: %v", p.Request.Inputs.MachinePoolName, err)
	}
}

func (f *fleet) recordBoot(scaleSet *azuresim.ScaleSet, instance *azuresim.Instance) {
	index := slices.IndexFunc(f.pools, func(p *fleetPool) bool { return p.Cluster.Includes(scaleSet) })
	f.recordTokenAge(f.pools[index], instance.CustomData)
}

func (f *fleet) recordTokenAge(p *fleetPool, customData string) {
	tokens := &p.Cluster.Tokens
	f.oldestToken = max(f.oldestToken, f.azure.Now().Sub(tokens.IssuedAt(tokens.Identify(customData))))
}

func (p *fleetPool) listScaleSets() []*azuresim.ScaleSet {
	return slices.DeleteFunc(p.Azure.ScaleSets(), func(s *azuresim.ScaleSet) bool { return !p.Cluster.Includes(s) })
}

// findDesiredScaleSet returns the scale set with the image of the pool's version, or nil.
func (p *fleetPool) findDesiredScaleSet() *azuresim.ScaleSet {
	for _, scaleSet := range p.listScaleSets() {
		if strings.HasSuffix(scaleSet.Build.Image, strings.TrimPrefix(*p.Request.Inputs.KubernetesVersion, "v")) {
			return scaleSet
		}
	}
	return nil
}
