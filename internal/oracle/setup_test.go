package oracle

import (
	"maps"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// loopName selects the reconcile loop under test.
type loopName string

const (
	driverLoop loopName = "driver"
	customLoop loopName = "custom"
)

const (
	// Cluster API's kubeadm provider rotates a join token at half of its lifetime.
	tokenInterval = 450 * time.Second

	// These belong to another owner. The tag and the backend pool are on the pool's own resources.
	neighborName       = "neighbor"
	foreignTag         = "cost-center"
	backendPoolsPath   = azuresim.IPConfig + "loadBalancerBackendAddressPools"
	foreignBackendPool = "/subscriptions/" + azuretest.SubscriptionID + "/resourceGroups/" + azuretest.ResourceGroup +
		"/providers/Microsoft.Network/loadBalancers/kubernetes/backendAddressPools/kubernetes"
)

func newEnv(config poolConfig, loop loopName) *testenv.Env {
	options := testenv.Options{
		Azure: azuresim.New(azuretest.SubscriptionID, azuretest.ResourceGroup),
		// No decision reads addresses or sizes, and both lists cost time.
		Driver: driver.Options{NoAddresses: true, NoSizes: true},
	}
	if loop == customLoop {
		options.NewLoop = testenv.NewCustomLoop
	}
	env := testenv.New(options)
	env.Azure.ModelLimit, env.Request.NoReadiness = azuresim.AzureModelLimit, !config.hasNodes
	env.Cluster.Includes = isPoolScaleSet
	newInputs(config).applyTo(env)
	return env
}

func isPoolScaleSet(scaleSet *azuresim.ScaleSet) bool { return scaleSet.Name != neighborName }

// setupAction is one change to an environment on its way to a settled pool.
type setupAction struct {
	at    time.Time
	apply func(*testenv.Env)
}

var setupCache cache[poolConfig, []setupAction]

// newSettledEnv returns an environment whose pool is settled and older than maxNodeAge. The reconciles
// that create it run once for each config. Every case replays their effects, which is faster.
func newSettledEnv(config poolConfig, loop loopName) *testenv.Env {
	env := newEnv(config, loop)
	for _, action := range setupCache.load(config, func() []setupAction { return recordSetup(config) }) {
		env.Azure.Elapse(action.at.Sub(env.Now()))
		env.Cluster.Sync()
		action.apply(env)
	}
	return env
}

func recordSetup(config poolConfig) (actions []setupAction) {
	env := newEnv(config, driverLoop)
	record := func(apply func(*testenv.Env)) { actions = append(actions, setupAction{env.Now(), apply}) }
	runAndRecord := func(apply func(*testenv.Env)) {
		record(apply)
		apply(env)
	}
	recordEffects(env, func(e effect) { record(e.apply) })
	panicOnError(env.ReconcileUntilSettled(time.Hour))
	runAndRecord(addForeignData)
	env.Azure.Elapse(maxNodeAge + time.Minute)
	if config.rotatesToken {
		// After two rotations the State shows that the tokens expire.
		runAndRecord(func(e *testenv.Env) { e.Cluster.Tokens.SetInterval(tokenInterval) })
		env.ReconcileFor(2 * tokenInterval)
		_, _ = env.Reconcile() // It writes the third token. env.Err is checked below.
	} else {
		panicOnError(env.ReconcileUntilSettled(time.Hour))
	}
	panicOnError(env.Err)
	return actions
}

func addForeignData(env *testenv.Env) {
	scaleSet := env.Azure.ScaleSets()[0]
	env.Azure.AddTag(scaleSet, foreignTag, "1234")
	env.Azure.AddReference(scaleSet, backendPoolsPath, foreignBackendPool)
	for _, setting := range env.Azure.Settings() {
		env.Azure.AddSettingTag(setting, foreignTag, "1234")
	}
}

// addNeighbor creates another owner's empty scale set, and an autoscale setting for it.
func addNeighbor(azure *azuresim.Cloud) {
	body := maps.Clone(azure.ScaleSets()[0].Model)
	body["tags"] = azuresim.Object{foreignTag: "1234"}
	panicOnError(azure.Create(neighborName, body))
	capacity := azuresim.Object{"minimum": "0", "default": "0", "maximum": "0"}
	panicOnError(azure.PutSetting(neighborName, azuresim.Object{
		"location": azuretest.Region,
		"properties": azuresim.Object{
			"enabled": true, "targetResourceUri": azure.ScaleSetID(neighborName),
			"profiles": []any{azuresim.Object{"name": "default", "capacity": capacity, "rules": []any{}}},
		},
	}))
}
