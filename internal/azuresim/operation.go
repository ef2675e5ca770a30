package azuresim

import (
	"cmp"
	"slices"
)

// operation is accepted work. A scale set does one at a time, in order.
type operation struct {
	ticks int
	// failure, if set, is the reason for which it will fail and have no effect.
	failure string
	outcome *outcome
	// patch is set for an update that shows only when it has finished.
	patch      Object
	customData string
	// preemptible is set for a deletion of instances, which fail undoes.
	preemptible bool
	succeed     func()
	fail        func()
}

func (c *Cloud) begin(s *ScaleSet, op *operation) *outcome {
	if op.ticks = c.Delay + 1; c.FailOperations > 0 {
		c.FailOperations--
		op.failure = cmp.Or(c.FailureCode, CodeInternal)
	}
	op.outcome = c.newOutcome(s)
	s.operations = append(s.operations, op)
	return op.outcome
}

func (c *Cloud) finish(s *ScaleSet) {
	op := s.operations[0]
	s.operations = s.operations[1:]
	if op.failure != "" {
		s.Failed, s.FailureCode = true, op.failure
		if op.outcome.end(operationFailed, op.failure); op.fail != nil {
			op.fail()
		}
		return
	}

	if op.patch != nil {
		c.setModel(s, s.model.patched(op.patch), op.customData)
	}
	if op.succeed != nil {
		op.succeed()
	}
	if code := op.outcome.code; code != "" { // An instance that it asked for got no hardware.
		op.outcome.end(operationFailed, code)
		s.Failed, s.FailureCode = true, code
		return
	}
	op.outcome.end(operationSucceeded, "")
	mends := !c.LateModel
	if op.patch != nil {
		mends = op.customData != ""
	}
	if s.Failed && mends && !slices.ContainsFunc(s.Instances, (*Instance).lacksHardware) {
		s.Failed, s.FailureCode = false, ""
	}
	s.Failed = s.Failed || s.StaysFailed
}

// failAllocation fails a new instance, its scale set, and the write that asked for it if there is one.
func (c *Cloud) failAllocation(s *ScaleSet, i *Instance) {
	code := CodeZoneFull
	if i.Zone == "" {
		code = CodeRegionFull
	}
	i.Fail(code)
	i.unallocated, s.Failed, s.FailureCode = true, true, code
	switch o := s.growth; {
	case o == nil:
	case o.status == operationInProgress:
		o.code = code
	case o.status == operationSucceeded && o.ended == c.elapsed: // In a tick, operations end before instances appear.
		o.end(operationFailed, code)
	}
}

// Preempt ends a scale set's deletions of instances that are in flight, as a later
// write can. The instances and their capacity come back. It reports whether there were any.
func (c *Cloud) Preempt(s *ScaleSet) bool {
	before := len(s.operations)
	s.operations = slices.DeleteFunc(s.operations, func(op *operation) bool {
		if op.preemptible {
			op.fail()
			op.outcome.end(operationCanceled, CodePreempted)
		}
		return op.preemptible
	})
	return len(s.operations) < before
}

// maybePreempt must run once a write is accepted, and before that has its effect.
func (c *Cloud) maybePreempt(s *ScaleSet) {
	if c.PreemptDeletes > 0 && c.Preempt(s) {
		c.PreemptDeletes--
	}
}
