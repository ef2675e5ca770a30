package oracle

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// eventState is the progress of a run's event.
type eventState struct {
	hasEventHappened bool
	backupInputs     inputs
	backupState      pool.State
}

func (r *run) isEventPending() bool {
	return r.event.kind != "" && r.event.kind != reusedIDs && !r.hasEventHappened
}

// applyDueEvent reports whether the event has happened in this call.
func (r *run) applyDueEvent() bool {
	if r.now() == r.event.backupAt {
		r.backupInputs, r.backupState = r.inputs, r.env.Cluster.State
	}
	if !r.isEventPending() || r.now() < r.event.at {
		return false
	}
	switch r.event.kind {
	case lostState:
		r.replaceState(pool.State{})
	case restoredState:
		if r.inputs.version != r.backupInputs.version {
			r.recordInterruption()
		}
		r.inputs = r.backupInputs
		r.replaceState(r.backupState)
	default:
		scaleSet := r.selectEventTarget()
		if scaleSet == nil || !r.changeScaleSet(scaleSet) {
			return false
		}
		r.timeline.log("event", "%s: %s", r.event.kind, scaleSet.Name)
		r.recordExternalRemovals()
		r.addToDigest(fmt.Sprint(scaleSet.Name, scaleSet.Capacity))
	}
	r.hasEventHappened = true
	return true
}

func (r *run) replaceState(state pool.State) {
	r.timeline.log("event", "%v", r.event)
	r.env.Cluster.State = state
	r.env.Restart()
}

// selectEventTarget returns the scale set that the event changes, or nil if none qualifies yet.
func (r *run) selectEventTarget() *azuresim.ScaleSet {
	candidates := slices.DeleteFunc(r.listPoolScaleSets(), func(s *azuresim.ScaleSet) bool {
		// A scaler acts on a scale set that has instances and is not changing. Azure Autoscale also needs a setting.
		isScalable := len(s.Instances) > 0 && !r.isChanging(s) &&
			(r.pool.mode != azureScaling || r.env.Azure.SettingOf(s.Name) != nil)
		return s.Deleting || (r.event.isScaler() && !isScalable)
	})
	if len(candidates) == 0 {
		return nil
	}
	if r.event.targetsNewest {
		return candidates[len(candidates)-1]
	}
	return candidates[0]
}

// isChanging reports whether Azure will change scaleSet with no further write.
func (r *run) isChanging(scaleSet *azuresim.ScaleSet) bool {
	if setting := r.env.Azure.SettingOf(scaleSet.Name); setting != nil {
		if scaleSet.Capacity < setting.Min || scaleSet.Capacity > setting.Max {
			return true
		}
	}
	return scaleSet.Busy() || scaleSet.Capacity != len(scaleSet.Instances) ||
		slices.ContainsFunc(scaleSet.Instances, func(i *azuresim.Instance) bool { return !i.Works() })
}

// changeScaleSet applies the event to scaleSet, and reports whether that was possible.
func (r *run) changeScaleSet(scaleSet *azuresim.ScaleSet) bool {
	azure, capacity := r.env.Azure, scaleSet.Capacity
	switch {
	case r.event.kind == deletedScaleSet:
		azure.Delete(scaleSet)
		return true
	case r.event.kind == scaleIn:
		r.deleteInstanceAsScaler(scaleSet)
		r.setExpectedSize(r.expectedSize - 1)
		return true
	case r.pool.mode == azureScaling:
		azure.Demand(scaleSet, capacity+r.event.instanceCount)
	default:
		azure.Resize(scaleSet, capacity+r.event.instanceCount)
	}
	r.setExpectedSize(r.expectedSize + scaleSet.Capacity - capacity)
	return scaleSet.Capacity > capacity
}

// deleteInstanceAsScaler drains and deletes the oldest instance of scaleSet.
func (r *run) deleteInstanceAsScaler(scaleSet *azuresim.ScaleSet) {
	azure, instance := r.env.Azure, scaleSet.Instances[0]
	node := r.env.Cluster.NodeOf(scaleSet, instance)
	node.Cordoned, node.Drained = true, true
	url := azuresim.Endpoint + azure.ScaleSetID(scaleSet.Name) + "/delete"
	azure.Before, azure.After = nil, nil // The hooks are for the pool's own calls.
	sendRequest(azure, http.MethodPost, url, nil, fmt.Appendf(nil, `{"instanceIds":["%d"]}`, instance.ID))
	azure.Before, azure.After = r.beforeAzureCall, r.afterAzureCall
}
