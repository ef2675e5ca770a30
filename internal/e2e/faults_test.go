package e2e

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

// faultInjector fails single steps of a reconcile. A step is a save, a drain or a write to Azure.
type faultInjector struct {
	// fault applies to one step of the next reconcile, and failingRead throttles that read, counting from 1.
	fault       stepFault
	failingRead int
	// publishFailsUntil is when Publish works again.
	publishFailsUntil time.Time

	// The remaining fields describe the latest reconcile. calls has its reads too.
	stepCount, readCount, firedFaultCount int
	calls                                 []azuresim.Call
	// tokenPathFailed is set if a save or a write failed, and faultHitTokenPath if an injected fault hit a step or
	// the list of scale sets.
	tokenPathFailed, faultHitTokenPath bool
}

type stepFault struct {
	// step counts from 1. 0 is no fault.
	step   int
	status int
	// afterEffect applies the step and loses its response.
	afterEffect bool
	// race, if set, runs just before the step in place of a failure.
	race func()
}

var (
	errCrash   = errors.New("the controller crashed")
	errPublish = errors.New("a webhook denies the update")
)

func (f *faultInjector) resetCallLog() {
	f.stepCount, f.readCount, f.firedFaultCount, f.calls = 0, 0, 0, f.calls[:0]
	f.tokenPathFailed, f.faultHitTokenPath = false, false
}

func (env *testEnv) beforeKubernetesCall(_ context.Context, call clustersim.Call) error {
	switch call.Method {
	case clustersim.Nodes:
	case clustersim.Publish:
		if env.Now().Before(env.publishFailsUntil) {
			env.current.hasPublishFailed = true
			return errPublish
		}
	case clustersim.SaveState:
		if env.beforeStep() != 0 {
			return errCrash
		}
	case clustersim.Drain:
		nodes := env.recordDrainCall(call.Drain)
		if env.beforeStep() != 0 {
			return errCrash
		}
		env.auditDrain(nodes)
	}
	return nil
}

func (env *testEnv) afterKubernetesCall(_ context.Context, call clustersim.Call) error {
	switch call.Method {
	case clustersim.Nodes:
		return nil
	case clustersim.Publish:
		env.outputs = call.Status.Outputs
		env.auditStatus(call.Status)
		// A controller feeds the replicas output back under autoscaling.
		if env.Request.Inputs.Autoscaling.Enabled && env.outputs.Replicas != nil {
			env.Request.Inputs.Replicas = env.outputs.Replicas
		}
		return nil
	case clustersim.SaveState:
		env.current.hasSaved = true
		env.recordRotation()
		env.recordStoredCreates()
	case clustersim.Drain:
	}
	if env.afterStep() != 0 {
		return errCrash
	}
	if call.Method == clustersim.Drain {
		env.recordDrainSuccess(call.Drain)
	}
	return nil
}

func (env *testEnv) beforeCall(call azuresim.Call) (status int) {
	if call.Method == http.MethodGet {
		if env.readCount++; env.readCount == env.failingRead {
			env.firedFaultCount++
			env.faultHitTokenPath = call.Resource == string(azuresim.ScaleSets)
			return http.StatusTooManyRequests
		}
		return 0
	}
	if status = env.beforeStep(); status == 0 {
		env.auditRetry(call)
		env.auditRequest(call)
	}
	return status
}

func (env *testEnv) afterCall(call azuresim.Call) (status int) {
	env.calls = append(env.calls, call)
	if call.Method == http.MethodGet {
		return 0
	}
	env.tokenPathFailed = env.tokenPathFailed || call.Code != ""
	if call.Code == "" {
		env.recentWrites.recordAccepted(call)
	}
	env.auditResponse(call)
	return env.afterStep()
}

func (env *testEnv) beforeStep() (status int) {
	switch env.stepCount++; {
	case env.stepCount != env.fault.step || env.fault.afterEffect:
	case env.fault.race != nil:
		env.recordFiredFault()
		env.fault.race()
	default:
		env.recordFiredFault()
		return env.fault.status
	}
	return 0
}

func (env *testEnv) afterStep() (status int) {
	env.auditAdditions()
	if env.stepCount == env.fault.step && env.fault.afterEffect {
		env.recordFiredFault()
		return env.fault.status
	}
	return 0
}

func (env *testEnv) recordFiredFault() {
	env.firedFaultCount, env.faultHitTokenPath, env.tokenPathFailed = env.firedFaultCount+1, true, true
}
