// Package health judges a scale set's instances and the pool that they make up.
//
// [FromVM] reads an instance as Azure lists it, and [Assess] gives the pool's
// health. List instances with $expand=instanceView: without the view there is no
// power state, and every instance is pending.
package health

import (
	"cmp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// State is the condition of an instance or a pool.
type State string

// The states. Only a pool can be Terminated: a deleted instance leaves the list.
const (
	Pending    State = "pending"
	Running    State = "running"
	Degraded   State = "degraded"
	Stopped    State = "stopped"
	Unknown    State = "unknown"
	Terminated State = "terminated"
)

// Status is what Azure says of an instance. Each field may have values that are new
// to this package, in any letter case, and is empty until Azure reports it.
type Status struct {
	// Power is the power state, such as "running".
	Power string
	// Provisioning is the provisioning state, such as "succeeded".
	Provisioning string
}

// WithCode returns s updated by one code from an instance view's own statuses,
// such as "PowerState/running" or "ProvisioningState/failed/AllocationFailed".
// Other codes change nothing.
func (s Status) WithCode(code string) Status {
	kind, rest, _ := strings.Cut(code, "/")
	switch state, _, _ := strings.Cut(rest, "/"); {
	case state == "":
	case strings.EqualFold(kind, "PowerState"):
		s.Power = state
	case strings.EqualFold(kind, "ProvisioningState"):
		s.Provisioning = state
	}
	return s
}

// WithProvisioningState returns s updated by the instance's
// properties.provisioningState. Call it after [Status.WithCode]. It overrides a
// code only with "Deleting", which Azure may report here first.
func (s Status) WithProvisioningState(state string) Status {
	if s.Provisioning == "" || strings.EqualFold(state, "deleting") {
		s.Provisioning = state
	}
	return s
}

// Deleting reports whether the instance is being deleted. It may still be running.
func (s Status) Deleting() bool { return strings.EqualFold(s.Provisioning, "deleting") }

// State returns the instance's state, by its power state:
//
//   - running: [Running], even if provisioning failed
//   - starting: [Pending]
//   - stopping, stopped, deallocating, deallocated: [Stopped]
//   - none yet: [Pending], or [Degraded] if provisioning failed
//   - anything else: [Unknown]
func (s Status) State() State {
	state, _ := s.judge()
	return state
}

// Reason says why the instance is not running, such as "PowerState/stopped".
// It is empty for one that is.
func (s Status) Reason() string {
	_, reason := s.judge()
	return reason
}

func (s Status) judge() (State, string) {
	switch power := strings.ToLower(s.Power); power {
	case "running":
		return Running, ""
	case "starting":
		return Pending, "PowerState/starting"
	case "stopping", "stopped", "deallocating", "deallocated":
		return Stopped, "PowerState/" + power
	case "":
		if strings.EqualFold(s.Provisioning, "failed") {
			return Degraded, "ProvisioningState/failed"
		}
		return Pending, "PowerState/unknown"
	}
	return Unknown, "UnknownState"
}

// Instance is one member of a pool.
type Instance struct {
	// ID is Azure's instance ID.
	ID string
	// Hostname is empty until Azure reports it.
	Hostname string
	// Status gives the instance's state.
	Status Status
}

// FromVM reads a listed instance. Any field may be missing, and vm may be nil.
// The statuses of disks, extensions and the agent do not count.
func FromVM(vm *armcompute.VirtualMachineScaleSetVM) Instance {
	p := ptr.Value(ptr.Value(vm).Properties)
	view := ptr.Value(p.InstanceView)
	var status Status
	for _, listed := range view.Statuses {
		status = status.WithCode(ptr.Value(ptr.Value(listed).Code))
	}
	return Instance{
		ID:       ptr.Value(ptr.Value(vm).InstanceID),
		Hostname: cmp.Or(ptr.Value(ptr.Value(p.OSProfile).ComputerName), ptr.Value(view.ComputerName)),
		Status:   status.WithProvisioningState(ptr.Value(p.ProvisioningState)),
	}
}
