package oracle

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

var errCrashed = errors.New("the controller has crashed")

// faultState is the progress of a run's list fault and write fault.
type faultState struct {
	isListFaultActive bool
	// eligibleWriteCount counts the writes that the write fault could hit.
	// isFaultyWrite is set during the one that it hits.
	eligibleWriteCount int
	isFaultyWrite      bool
	// hasCrashed fails every call until the reconcile returns.
	hasCrashed bool
	// wasThrottled is set once the run has injected a 429.
	wasThrottled bool
}

// updateListFault starts or ends the list fault. It reports whether the fault is active or has just ended.
func (r *run) updateListFault() bool {
	f, azure, wasActive := r.listFault, r.env.Azure, r.isListFaultActive
	r.isListFaultActive = f.start <= r.now() && r.now() < f.end
	switch {
	case r.isListFaultActive && !wasActive:
		r.timeline.log("fault", "start of: %v", f)
		azure.NotFoundAfterCreate = f.notFoundAfterCreate
		r.startListFault()
	case wasActive && !r.isListFaultActive:
		r.timeline.log("fault", "end of the %s list", f.kind)
		azure.NotFoundAfterCreate = 0
		azure.ClearListLag()
		azure.DiscardHistory()
		azure.CancelOmissions()
	}
	return r.isListFaultActive || wasActive
}

func (r *run) startListFault() {
	f, azure := r.listFault, r.env.Azure
	for _, list := range f.lists {
		switch f.kind {
		case laggingList:
			azure.Lag(list, f.lag)
		case frozenList:
			azure.Freeze(list)
		case throttledList:
			r.wasThrottled = true
			azure.Throttle(f.end-f.start, func(call azuresim.Call) bool { return isListOf(call, list) })
		default: // injectListFault handles each call.
		}
	}
}

func isListOf(call azuresim.Call, lists ...azuresim.List) bool {
	return call.IsList() && slices.Contains(lists, azuresim.List(call.Resource))
}

// beforeAzureCall returns the HTTP status of an injected failure, or 0.
func (r *run) beforeAzureCall(call azuresim.Call) (status int) {
	switch {
	case r.hasCrashed:
		return http.StatusInternalServerError
	case call.Method != http.MethodGet:
		r.hasActed, r.current.writes = true, append(r.current.writes, call)
		r.checkBeforeWrite(call)
		status = r.injectFaultBeforeWrite(call)
	case r.isListFaultActive && isListOf(call, r.listFault.lists...):
		status = r.injectListFault(azuresim.List(call.Resource), call.Name)
	}
	if status != 0 {
		call.Status = status
		r.timeline.logAzureCall(call)
	}
	return status
}

// afterAzureCall returns the HTTP status that replaces a lost response, or 0.
func (r *run) afterAzureCall(call azuresim.Call) (status int) {
	r.timeline.logAzureCall(call)
	if call.Method == http.MethodGet {
		return 0
	}
	r.checkAfterWrite(call)
	return r.injectFaultAfterWrite(call)
}

func (r *run) injectListFault(list azuresim.List, scaleSet string) (status int) {
	azure := r.env.Azure
	azure.CancelOmissions()
	switch r.listFault.kind {
	case failingList:
		return http.StatusInternalServerError
	case emptyList:
		azure.OmitOnce(list, scaleSet)
	case shortList:
		if keys := listKeys(azure, list, scaleSet); len(keys) > 0 {
			azure.OmitOnce(list, scaleSet, keys[r.listFault.omittedIndex%len(keys)])
		}
	default: // startListFault has set the simulator's switch.
	}
	return 0
}

// listKeys returns the names, or the instance IDs, of the true entries of a list.
func listKeys(azure *azuresim.Cloud, list azuresim.List, scaleSet string) (keys []string) {
	switch list {
	case azuresim.ScaleSets:
		for _, s := range azure.ScaleSets() {
			keys = append(keys, s.Name)
		}
	case azuresim.Settings:
		for _, s := range azure.Settings() {
			keys = append(keys, s.Name)
		}
	default:
		for _, instance := range azure.ListedInstances(scaleSet) {
			keys = append(keys, strconv.Itoa(instance.ID))
		}
	}
	return keys
}

// isWriteFaultArmed reports whether the write fault may hit the next write.
func (r *run) isWriteFaultArmed() bool {
	return r.writeFault.kind != "" && r.now() >= r.writeFault.start && r.eligibleWriteCount <= r.writeFault.skipCount
}

// wouldWriteFaultHit reports whether the write fault would hit one of writes, if they were sent now.
func (r *run) wouldWriteFaultHit(writes []azuresim.Call) bool {
	count := r.eligibleWriteCount
	for _, call := range writes {
		if r.writeFault.canHit(call) {
			count++
		}
	}
	return r.isWriteFaultArmed() && count > r.writeFault.skipCount
}

// canHit reports whether the fault applies to a write.
func (f writeFault) canHit(call azuresim.Call) bool {
	switch f.kind {
	case failedOperation: // A write to a setting has no operation.
		return call.Resource == string(azuresim.ScaleSets)
	case canceledDelete:
		return call.Action == "delete"
	default:
		return true
	}
}

func (r *run) injectFaultBeforeWrite(call azuresim.Call) (status int) {
	f := r.writeFault
	if r.isFaultyWrite = false; !r.isWriteFaultArmed() || !f.canHit(call) {
		return 0
	}
	if r.eligibleWriteCount++; r.eligibleWriteCount != f.skipCount+1 {
		return 0
	}
	r.isFaultyWrite = true
	r.addToDigest(fmt.Sprint(f.kind, f.status))
	r.timeline.log("fault", "next write: %s", f.kind)
	switch f.kind {
	case rejectedWrite:
		r.wasThrottled = r.wasThrottled || f.status == http.StatusTooManyRequests
		return f.status
	case crashBeforeWrite:
		r.hasCrashed = true
		return http.StatusInternalServerError
	case failedOperation:
		r.env.Azure.FailOperations = 1
	default: // injectFaultAfterWrite handles the others.
	}
	return 0
}

func (r *run) injectFaultAfterWrite(call azuresim.Call) (status int) {
	if !r.isFaultyWrite {
		return 0
	}
	azure := r.env.Azure
	switch r.writeFault.kind {
	case lostResponse, crashAfterWrite:
		r.hasCrashed = r.writeFault.kind == crashAfterWrite
		return http.StatusInternalServerError
	case canceledDelete:
		if scaleSet := azure.ScaleSet(call.Name); scaleSet != nil {
			azure.Preempt(scaleSet)
		}
	default:
		azure.FailOperations = 0 // A write that Azure rejected has started no operation.
	}
	return 0
}
