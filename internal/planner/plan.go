package planner

import (
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
)

// Plan is the work for one reconcile. Package pool documents its public form.
type Plan struct {
	Waiting Notice
	// WaitingSince is a Unix time, or 0.
	WaitingSince int64
	Warnings     []Notice
	Steps        []Step
	Roll         *RollProgress
	Counts       fleet.Counts
	// IsTokenDelayed is set if a write of the custom data is backing off.
	IsTokenDelayed bool
	// Zones are those of the desired scale set.
	Zones  []string
	Growth Growth
}

// RollProgress is how far a roll has come.
type RollProgress struct {
	Target, Goal, Serving, Old, Peak int
	Started                          int64
}

// Step is one call for the caller to make. At most one of its requests is set.
type Step struct {
	Kind                     StepKind
	Name, Reason, IfMatch    string
	Changes                  []model.Change
	InstanceIDs, ProviderIDs []string
	Cause                    fleet.Cause
	// State is the text that a save stores.
	State string
	// Stalled is set for a drain that has been unfinished for five minutes.
	Stalled bool
	Origin  Origin

	Create  *armcompute.VirtualMachineScaleSet
	Update  *armcompute.VirtualMachineScaleSetUpdate
	Setting *armmonitor.AutoscaleSettingResource
}

// Notice is a warning or a wait.
type Notice struct {
	Code    Code
	Message string
}

func notice(code Code, format string, args ...any) Notice {
	return Notice{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Error is a reason to make no plan at all.
type Error struct {
	Kind           ErrorKind
	Field, Message string
}

// Error gives the field and the message.
func (e *Error) Error() string { return e.Field + ": " + e.Message }

// ErrorKind says whose fault an [Error] is.
type ErrorKind int

// The kinds of error.
const (
	// Invalid is inputs that the pool cannot follow.
	Invalid ErrorKind = iota
	// Conflict is a resource that has the pool's name and another owner.
	Conflict
	// Unreadable is a listed resource that makes no sense.
	Unreadable
)

func refuse(kind ErrorKind, field, format string, args ...any) error {
	return &Error{Kind: kind, Field: field, Message: fmt.Sprintf(format, args...)}
}
