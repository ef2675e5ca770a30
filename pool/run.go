package pool

import (
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// Executor does the I/O of a plan's steps. Every field is required.
type Executor struct {
	// SaveState stores the state durably before it returns.
	SaveState func(State) error
	// Drain cordons the Nodes of [Step.ProviderIDs], starts to evict their pods, and reports without waiting whether
	// all are drained. An instance with no Node is drained. A stalled drain is also called for each instance alone.
	Drain func(Step) (done bool, err error)
	// Write sends [Step.Request] once, and returns as soon as Azure has accepted or rejected it.
	Write func(Step) Response
}

// Progress is how far [Plan.Run] came. It is valid even with an error.
type Progress struct {
	// StepsDone is how many steps succeeded, from the first on.
	StepsDone int
	// State is the last that was saved, or else the one that Run was given.
	State State
	// Draining has the provider IDs of a drain that is not done yet. The steps after it did not run, and that is no error.
	Draining []string
	// Stalled is set if that drain is [Step.Stalled] and none of its instances is drained, so a retry can wait longer.
	Stalled bool
	// Tolerated has the failures that stopped nothing: to save how a step ended, or of a drain with [CauseOther].
	Tolerated []error
}

// Run performs the steps in order, and records each outcome in the [State]. It stops at the first step that fails
// and at a drain that is not done. st is the State that the plan was made from.
func (p Plan) Run(st State, executor Executor) (Progress, error) {
	r := planRun{Executor: executor, Progress: Progress{State: st}}
	for _, step := range p.Steps {
		if err := r.runStep(step); err != nil {
			if step.Name == "" {
				return r.Progress, fmt.Errorf("%s: %w", step.Kind, err)
			}
			return r.Progress, fmt.Errorf("%s %s: %w", step.Kind, step.Name, err)
		}
		if r.Draining != nil {
			break
		}
		r.StepsDone++
	}
	return r.Progress, nil
}

// planRun is one call of [Plan.Run].
type planRun struct {
	Executor
	Progress
	// acceptedDeletes are added to every later save, because the plan could not know their operations.
	acceptedDeletes []acceptedDelete
}

type acceptedDelete struct {
	step          Step
	operationPath string
}

func (r *planRun) runStep(step Step) error {
	switch step.Kind {
	case SaveState:
		text := step.State.text
		for _, accepted := range r.acceptedDeletes {
			text = planner.DeleteAccepted(text, accepted.step.Name, accepted.step.InstanceIDs, accepted.operationPath)
		}
		return r.save(text)
	case Drain:
		return r.drain(step)
	default:
		return r.write(step)
	}
}

func (r *planRun) save(text string) error {
	err := r.SaveState(State{text})
	if err == nil {
		r.State = State{text}
	}
	return err
}

// saveOutcome stores how a step ended, if that changes the state.
func (r *planRun) saveOutcome(text string) {
	if text == r.State.text {
		return
	}
	if err := r.save(text); err != nil {
		r.Tolerated = append(r.Tolerated, fmt.Errorf("saving how the step ended: %w", err))
	}
}

func (r *planRun) write(step Step) error {
	response := r.Write(step)
	err := response.failure()
	switch {
	case err == nil:
		if path := operationPath(response.OperationURL); step.Kind == DeleteInstances && path != "" {
			r.acceptedDeletes = append(r.acceptedDeletes, acceptedDelete{step, path})
		}
		return nil
	case response.isNotFound() && (step.Kind == DeleteScaleSet || step.Kind == DeleteAutoscale):
		return nil
	}
	failure := state.Response{Status: response.StatusCode, Code: observe.ErrorCode(response.ErrorCode)}
	r.saveOutcome(step.origin.WriteFailed(r.State.text, planner.StepKind(step.Kind), step.InstanceIDs, failure))
	return err
}

func (r *planRun) drain(step Step) error {
	done, err := r.Drain(step)
	var runningIDs []string
	switch {
	case err != nil && step.origin.IsBestEffort():
		r.Tolerated = append(r.Tolerated, fmt.Errorf("draining instances that another client deletes: %w", err))
		return nil
	case step.origin.IsBestEffort():
		return nil
	case err == nil && done:
		return nil
	case err == nil:
		r.Draining, runningIDs = slices.Clone(step.ProviderIDs), step.InstanceIDs
	}
	text := r.State.text
	if step.Stalled && step.origin.CanAskSeparately() {
		var drainedIDs []string
		if len(step.InstanceIDs) > 1 {
			runningIDs, drainedIDs = r.drainEach(step)
		}
		r.Stalled, text = len(drainedIDs) == 0, planner.PartlyDrained(text, step.Name, step.InstanceIDs, drainedIDs)
	}
	r.saveOutcome(step.origin.DrainRan(text, runningIDs))
	return err
}

// drainEach asks about each instance of a stalled drain alone, so that blocked Nodes do not keep empty ones.
// It returns the instances whose calls did not fail, and those of them that are drained.
func (r *planRun) drainEach(step Step) (runningIDs, drainedIDs []string) {
	for index, id := range step.InstanceIDs {
		single := step
		single.InstanceIDs, single.ProviderIDs = []string{id}, []string{step.ProviderIDs[index]}
		done, err := r.Drain(single)
		if err == nil {
			runningIDs = append(runningIDs, id)
		}
		if err == nil && done {
			drainedIDs = append(drainedIDs, id)
		}
	}
	return runningIDs, drainedIDs
}
