package oracle

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// inputs are the parts of a pool's inputs that a case sets. Every other variable keeps its default.
type inputs struct {
	mode           scalingMode
	limits         rollLimits
	version        string
	replicas       int
	autoscalingMax int
	hasMaxNodeAge  bool
}

func newInputs(config poolConfig) inputs {
	return inputs{
		mode: config.mode, limits: config.limits, version: firstVersion,
		replicas: config.size, autoscalingMax: autoscalingMax,
	}
}

func (in inputs) formatTFVars() []byte {
	var document azuresim.Object
	panicOnError(json.Unmarshal(azuretest.TFVars("workers"), &document))
	document["kubernetes_version"], document["replicas"] = in.version, in.replicas
	if in.mode.isAutoscaled() {
		document["autoscaling"] = pool.Autoscaling{Enabled: true, Min: autoscalingMin, Max: in.autoscalingMax}
	}
	if in.mode == externalScaling {
		document["autoscaler"] = "external"
	}
	if in.mode == directScaling {
		document["direct_scaling"] = true
	}
	if in.limits.isSet() {
		document["roll_max_surge"], document["roll_max_unavailable"] = in.limits.surge, in.limits.unavailable
	}
	if in.hasMaxNodeAge {
		document["max_node_age_hours"] = int(maxNodeAge / time.Hour)
	}
	text, err := json.Marshal(document)
	panicOnError(err)
	return text
}

// parsedInputs has one value of inputs in the form that each loop reads. Cases share it, and never change it.
type parsedInputs struct {
	tfvars []byte
	inputs pool.Inputs
}

var inputsCache cache[inputs, parsedInputs]

// applyTo puts the inputs in the request of env.
func (in inputs) applyTo(env *testenv.Env) {
	parsed := inputsCache.load(in, func() parsedInputs {
		tfvars := in.formatTFVars()
		value, err := pool.ParseInputs(tfvars)
		panicOnError(err)
		return parsedInputs{tfvars, value}
	})
	env.Request.Inputs = parsed.inputs
	if env.Options.NewLoop != nil {
		env.Request.TFVars = parsed.tfvars
	}
}

// cache computes the value of each key once. It is safe for concurrent use.
type cache[K comparable, V any] struct{ getters sync.Map }

func (c *cache[K, V]) load(key K, compute func() V) V {
	getter, found := c.getters.Load(key)
	if !found {
		getter, _ = c.getters.LoadOrStore(key, sync.OnceValue(compute))
	}
	return getter.(func() V)() //nolint:forcetypeassert // Only this method stores a value.
}

// panicOnError ends a case whose setup fails. The runner reports the panic as that case's failure.
func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}
