package planner

import "github.com/azuremachinepool/azure-machinepool/internal/state"

// Origin ties a step to the operations that it is for, so that its outcome can be recorded in the state.
type Origin struct {
	operations []state.Operation
	// scaleSet is the scale set that the step concerns, also if it writes that scale set's setting.
	scaleSet string
	// createsSetting is set for a write of a setting that was not observed.
	createsSetting bool
	// These describe a drain.
	hasTimeout, isClusterUnreachable, isBestEffort bool
}

// IsBestEffort reports whether later steps run however this drain ends.
func (o Origin) IsBestEffort() bool { return o.isBestEffort }

// CanAskSeparately reports whether it is worth asking about each instance of a stalled drain alone.
func (o Origin) CanAskSeparately() bool { return !o.isClusterUnreachable }

// WriteFailed returns the state with Azure's response to a write that failed. ids are the step's instances.
func (o Origin) WriteFailed(text string, kind StepKind, ids []string, response state.Response) string {
	return state.Amend(text, func(p *state.Pool) {
		for _, operation := range o.operations {
			p.Attempts.Answered(operation, &response)
		}
		switch {
		case !response.HadNoEffect():
		case o.createsSetting:
			p.EditSetting(o.scaleSet, func(setting *state.Setting) { setting.Create.Rejected() })
		case kind == CreateScaleSet:
			p.Edit(o.scaleSet, func(s *state.ScaleSet) { s.Create.Rejected() })
		case kind == DeleteInstances:
			p.Rollout.RecordDeletes(o.scaleSet, -len(ids))
			p.Edit(o.scaleSet, func(s *state.ScaleSet) { s.EditLeaving(ids, (*state.Leaving).DeleteFailed) })
		}
	})
}

// DrainRan returns the state with the drain timers of these instances running, after a call that did not fail.
func (o Origin) DrainRan(text string, ids []string) string {
	if !o.hasTimeout || o.isClusterUnreachable {
		return text
	}
	return amendScaleSet(text, o.scaleSet, func(s *state.ScaleSet) {
		s.EditLeaving(ids, func(l *state.Leaving) { l.Drain.IsRunning = true })
	})
}

// PartlyDrained returns the state with drainedIDs, of a drain's ids, as holding no more pods.
func PartlyDrained(text, scaleSet string, ids, drainedIDs []string) string {
	return amendScaleSet(text, scaleSet, func(s *state.ScaleSet) {
		s.EditLeaving(ids, func(l *state.Leaving) { l.DrainReported(false) })
		s.EditLeaving(drainedIDs, func(l *state.Leaving) { l.DrainReported(true) })
	})
}

// DeleteAccepted returns the state with the path at which the delete of these instances is polled.
func DeleteAccepted(text, scaleSet string, ids []string, operationPath string) string {
	return amendScaleSet(text, scaleSet, func(s *state.ScaleSet) { s.AddDeleteOperation(ids, operationPath) })
}

func amendScaleSet(text, name string, transition func(*state.ScaleSet)) string {
	return state.Amend(text, func(p *state.Pool) {
		if _, exists := p.ScaleSets[name]; exists {
			p.Edit(name, transition)
		}
	})
}
