package testenv

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/e2e/controller"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// The requeue delays of the custom loop, which itself returns none.
const (
	customLoopActiveDelay  = 30 * time.Second
	customLoopSettledDelay = 3 * time.Minute
)

// customLoop adapts package controller to [Loop]. It is the only caller of that package.
type customLoop struct{ env *Env }

// NewCustomLoop returns the loop of internal/e2e/controller on plain HTTP, for [Options.NewLoop].
//
// It reads the inputs from Request.TFVars, which must be set. Of the result's Status it sets Outputs,
// ProviderIDList and Replicas.
func NewCustomLoop(e *Env) (Loop, error) { return customLoop{e}, nil }

// Reconcile implements [Loop].
func (l customLoop) Reconcile(ctx context.Context, req driver.Request, k driver.Kubernetes) (driver.Result, error) {
	if req.TFVars == nil {
		return driver.Result{}, errors.New("testenv: the custom loop needs Request.TFVars")
	}
	result := driver.Result{RequeueAfter: customLoopActiveDelay}
	plan, progress, err := controller.Reconcile(controller.MachinePool{
		TFVars: req.TFVars, State: req.State, IsDeleting: req.Deleting, Now: l.env.LoopTime(),
		SetNodes: func(observed *pool.Observed) error {
			if req.NoReadiness {
				observed.SetNoNodes()
				return nil
			}
			nodes, err := k.Nodes(ctx)
			if err != nil {
				nodes = nil
			}
			return observed.SetNodes(nodes)
		},
		Get: func(path string) pool.Response { return l.send(ctx, pool.Request{Method: http.MethodGet, Path: path}) },
		Publish: func(outputs pool.Outputs) error {
			ids := outputs.ProviderIDList
			result.Status = &driver.Status{Outputs: outputs, ProviderIDList: ids, Replicas: len(ids)}
			return k.Publish(ctx, *result.Status)
		},
		Executor: l.newExecutor(ctx, k),
	})
	result.Plan, result.StepsDone, result.State, result.Draining = plan, progress.StepsDone, progress.State, progress.Draining
	if result.Gone = plan.Settled && req.Deleting; result.Gone {
		result.RequeueAfter = 0
	} else if plan.Settled {
		result.RequeueAfter = customLoopSettledDelay
	}
	return result, err
}

func (l customLoop) newExecutor(ctx context.Context, k driver.Kubernetes) pool.Executor {
	return pool.Executor{
		SaveState: func(state pool.State) error { return k.SaveState(ctx, state) },
		Drain: func(step pool.Step) (bool, error) {
			return k.Drain(ctx, driver.DrainRequest{ProviderIDs: step.ProviderIDs, Cause: step.Cause})
		},
		Write: func(step pool.Step) pool.Response {
			request, err := step.Request()
			if err != nil {
				return pool.Response{Err: err}
			}
			return l.send(ctx, request)
		},
	}
}

func (l customLoop) send(ctx context.Context, request pool.Request) pool.Response {
	var body io.Reader
	if request.Body != nil {
		body = bytes.NewReader(request.Body)
	}
	req, err := http.NewRequestWithContext(ctx, request.Method, azuresim.Endpoint+request.Path, body)
	if err != nil {
		return pool.Response{Err: err}
	}
	for name, value := range map[string]string{"If-Match": request.IfMatch, "If-None-Match": request.IfNoneMatch} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := interceptingTransport(l).Do(req)
	if err != nil {
		return pool.Response{Err: err}
	}
	response := pool.Response{StatusCode: resp.StatusCode, OperationURL: resp.Header.Get("Azure-AsyncOperation")}
	response.Body, err = io.ReadAll(resp.Body)
	if response.Err = errors.Join(err, resp.Body.Close()); resp.StatusCode >= http.StatusBadRequest {
		var failure struct{ Error struct{ Code string } }
		_ = json.Unmarshal(response.Body, &failure) // The status alone is a failure.
		response.ErrorCode = failure.Error.Code
	}
	return response
}
