package pool

import (
	"cmp"
	"errors"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/planner"
)

// PlanApply returns the next steps from what is observed toward what the inputs
// ask for. A pool that matches gets none.
//
// Run the plan even if the error is not nil. Join tokens expire within minutes, so after invalid inputs, a failed
// read or a failure to publish, the plan still writes the custom data if it can. Such a plan is never Settled.
//
// The error holds every fault that [Inputs.Validate] finds, and an [ErrObserved] for a read that failed or a call
// that was omitted. It is an [ErrConflict] if the desired name has another owner, and an [ErrInvalid] if the exports
// name another subscription, group or region than the pool is in.
func PlanApply(in Inputs, seen Observed, st State) (Plan, error) {
	want, fs := in.resolve()
	name := want.spec.Name
	if len(fs) > 0 {
		name = in.scaleSetName()
	}
	scope, err := locate(in, name, st)
	if err != nil {
		return Plan{}, cmp.Or(fs.err(), err)
	}
	observation, readErr := scope.observe(seen)
	if err := checkCalls(seen, observation); err != nil {
		return Plan{}, errors.Join(fs.err(), err)
	}
	readErr = cmp.Or(readErr, checkReads(observation, listsync.ForPlan), seen.publishError)
	if err = errors.Join(fs.err(), readErr); err == nil {
		var plan Plan
		if plan, err = scope.planApply(in.forPlanner(want), want, seen, observation); err == nil {
			return plan, nil
		}
	}
	if len(in.bootstrapFaults(want, name, fs)) > 0 {
		return Plan{}, err
	}
	inputFields.Limit(&in) // The custom data was built from inputs within the limits.
	return scope.planToken(in.forPlanner(want), observation, readErr == nil), err
}

func (s Scope) planApply(d planner.Desired, want desired, seen Observed, observation listsync.Observation) (Plan, error) {
	d.ClusterZones = seen.zonesWithSize(want, d.ClusterZones)
	planned, err := planner.Apply(d, observation)
	if err != nil {
		return Plan{}, plannerFault(err)
	}
	if err := want.variables.zoneFaults(planned.Zones).err(); err != nil {
		return Plan{}, err
	}
	plan := s.publicPlan(planned)
	plan.Warnings = append(seen.advice(want, observation.Observed, planned), plan.Warnings...)
	return plan, nil
}

// planToken returns the plan of the custom data alone, or the zero Plan if there is nothing to tell.
func (s Scope) planToken(d planner.Desired, observation listsync.Observation, isComplete bool) Plan {
	d.Spec.Name = s.ScaleSetName
	planned, err := planner.Token(d, observation, isComplete)
	if err != nil || (!isComplete && len(planned.Steps) == 0 && !planned.IsTokenDelayed) {
		return Plan{}
	}
	plan := s.publicPlan(planned)
	plan.Settled = false
	return plan
}

// checkCalls requires the time and the Nodes, unless the pool has neither a state nor a scale set.
func checkCalls(seen Observed, observation listsync.Observation) error {
	stored := observation.Stored
	if !stored.HasLocation() && len(stored.ScaleSets)+len(observation.Observed.Generations) == 0 {
		return nil
	}
	var fs faults
	if seen.lists.Now() == 0 {
		fs.add(ErrObserved, "now", "the time is not set; call Observed.SetTime")
	}
	if !seen.lists.KnowsOfNodes() {
		fs.add(ErrObserved, "nodes", "the Nodes are not set; call Observed.SetNodes, or Observed.SetNoNodes if you have none")
	}
	return fs.err()
}

func checkReads(observation listsync.Observation, purpose listsync.Purpose) error {
	if resource, result, isUnmet := observation.UnmetRead(purpose); isUnmet {
		return unmetReadFault(resource, result)
	}
	return nil
}

// observeComplete is [Scope.observe] for a purpose that has no result after an error.
func (s Scope) observeComplete(seen Observed, purpose listsync.Purpose) (listsync.Observation, error) {
	observation, err := s.observe(seen)
	if err != nil {
		return observation, err
	}
	return observation, cmp.Or(checkCalls(seen, observation), checkReads(observation, purpose))
}

// bootstrapFaults returns those of the faults that bear on the custom data or the name.
func (in Inputs) bootstrapFaults(want desired, scaleSetName string, fs faults) faults {
	if _, _, err := in.exports(); err != nil || scaleSetName == "" || want.customData.Len() == 0 {
		return fs
	}
	source := string(want.source)
	return slices.DeleteFunc(fs, func(f Fault) bool {
		return f.Field != source+".cloud_provider_config" && f.Field != source+".worker.identity_client_id"
	})
}

// PlanDestroy returns the steps that delete the pool's settings, drain its Nodes and delete its scale sets. The drain
// lasts drain_timeout_seconds at most, an hour by default. The plan is Settled once a read by name
// has returned 404 for each resource, and then the caller can remove its finalizer.
//
// It needs only the inputs that [Locate] needs. Take the reads from [Scope.ForDestroy].
func PlanDestroy(in Inputs, seen Observed, st State) (Plan, error) {
	scope, err := Locate(in, st)
	if err != nil {
		return Plan{}, err
	}
	observation, err := scope.ForDestroy().observeComplete(seen, listsync.ForPlan)
	if err = cmp.Or(err, seen.publishError); err != nil {
		return Plan{}, err
	}
	return scope.publicPlan(planner.Destroy(observation, in.Variables.drainTimeout())), nil
}

// plannerFault turns the planner's refusal into a [Fault].
func plannerFault(err error) error {
	var e *planner.Error
	if !errors.As(err, &e) {
		return err
	}
	kind := map[planner.ErrorKind]error{planner.Invalid: ErrInvalid, planner.Conflict: ErrConflict, planner.Unreadable: ErrObserved}[e.Kind]
	return fault(kind, e.Field, "%s", e.Message)
}
