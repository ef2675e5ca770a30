package pool

import (
	"encoding/json"
	"reflect"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// StepKind says which call a [Step] needs. [Step.Request] covers every kind that writes to Azure.
type StepKind string

// The kinds of step. A Begin call is done when Azure accepts it: do not poll.
const (
	// SaveState stores [Step.State], durably, before the next step runs.
	SaveState StepKind = planner.SaveState
	// CreateScaleSet is BeginCreateOrUpdate with [Step.CreateRequest].
	CreateScaleSet StepKind = planner.CreateScaleSet
	// UpdateScaleSet is BeginUpdate with [Step.UpdateRequest].
	UpdateScaleSet StepKind = planner.UpdateScaleSet
	// PutAutoscale is AutoscaleSettingsClient.CreateOrUpdate with [Step.AutoscaleRequest].
	PutAutoscale StepKind = planner.PutAutoscale
	// DeleteAutoscale is AutoscaleSettingsClient.Delete.
	DeleteAutoscale StepKind = planner.DeleteAutoscale
	// Drain cordons and drains the Nodes of [Step.ProviderIDs]. Later steps wait until
	// it is done, which is no failure. An ID with no Node counts as drained.
	Drain StepKind = planner.Drain
	// DeleteInstances is BeginDeleteInstances with [Step.DeleteInstancesRequest].
	DeleteInstances StepKind = planner.DeleteInstances
	// DeleteScaleSet is BeginDelete.
	DeleteScaleSet StepKind = planner.DeleteScaleSet
	// UpgradeInstances is BeginUpdateInstances with [Step.UpgradeInstancesRequest].
	// It appears only at Azure's limit of ten models.
	UpgradeInstances StepKind = planner.UpgradeInstances
)

// Step is one call for the caller to make, in the scope that [Locate] gave.
//
// A Step is safe to log. Its request may hold bootstrap data, and is reached
// only through its methods. Those of another kind return zero values. Its JSON
// form lacks the request, so a step cannot be stored and run later.
type Step struct {
	Kind StepKind `json:"kind"`
	// Name is that of the scale set or the setting. It is empty for SaveState and for a destroy's Drain.
	Name string `json:"name"`
	// Reason says why, with the numbers behind it. Its wording may change.
	Reason string `json:"reason"`
	// Changes are the fields that a create, an update or a put sets.
	Changes []FieldChange `json:"changes,omitempty"`
	// IfMatch is the etag that an UpdateScaleSet depends on, or "".
	IfMatch string `json:"if_match,omitempty"`
	// InstanceIDs and ProviderIDs are the instances that a Drain, a DeleteInstances,
	// an UpgradeInstances or a roll's DeleteScaleSet concerns. A Drain leaves out those known not to run.
	InstanceIDs []string `json:"instance_ids,omitempty"`
	ProviderIDs []string `json:"provider_ids,omitempty"`
	// Cause is why a Drain or a delete removes them. It is empty in a destroy.
	Cause Cause `json:"cause,omitempty"`
	// Stalled is set for a Drain that has been unfinished for five minutes.
	Stalled bool `json:"stalled,omitempty"`
	// State is what a SaveState stores.
	State State `json:"state,omitzero"`

	origin    planner.Origin
	groupPath string
	// fmt prints these as addresses, and encoders skip them.
	create  *armcompute.VirtualMachineScaleSet
	update  *armcompute.VirtualMachineScaleSetUpdate
	setting *armmonitor.AutoscaleSettingResource
}

// FieldChange is one field's old and new value, for people to read. An empty
// value stands for "not set". Custom data appears as a digest.
type FieldChange struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

// String gives the kind, the name and the reason.
func (s Step) String() string {
	if s.Name == "" {
		return string(s.Kind) + ": " + s.Reason
	}
	return string(s.Kind) + " " + s.Name + ": " + s.Reason
}

// Equal reports whether s and t are the same, requests included. It is there for go-cmp.
func (s Step) Equal(t Step) bool { return reflect.DeepEqual(s, t) }

// CreateRequest returns the body and options of a CreateScaleSet. The options
// set If-None-Match: *, so a scale set that a stale list hid is never overwritten.
// The body shares memory with the step, as do those of the other requests.
func (s Step) CreateRequest() (armcompute.VirtualMachineScaleSet, *armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions) {
	if s.create == nil {
		return armcompute.VirtualMachineScaleSet{}, nil
	}
	return *s.create, &armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")}
}

// UpdateRequest returns the body and options of an UpdateScaleSet. Pass the body
// on as it is: a deep copy loses its azcore.NullValue fields.
func (s Step) UpdateRequest() (armcompute.VirtualMachineScaleSetUpdate, *armcompute.VirtualMachineScaleSetsClientBeginUpdateOptions) {
	if s.update == nil {
		return armcompute.VirtualMachineScaleSetUpdate{}, nil
	}
	options := &armcompute.VirtualMachineScaleSetsClientBeginUpdateOptions{}
	if s.IfMatch != "" {
		options.IfMatch = new(s.IfMatch)
	}
	return *s.update, options
}

// AutoscaleRequest returns the body of a PutAutoscale.
func (s Step) AutoscaleRequest() armmonitor.AutoscaleSettingResource { return ptr.Value(s.setting) }

// DeleteInstancesRequest returns the body of a DeleteInstances.
func (s Step) DeleteInstancesRequest() armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs {
	return s.instancesRequest(DeleteInstances)
}

// UpgradeInstancesRequest returns the body of an UpgradeInstances.
func (s Step) UpgradeInstancesRequest() armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs {
	return s.instancesRequest(UpgradeInstances)
}

func (s Step) instancesRequest(kind StepKind) armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs {
	if s.Kind != kind {
		return armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{}
	}
	return armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: ptr.Slice(s.InstanceIDs)}
}

// RequestJSON returns the request's body as the SDK would send it, bootstrap
// data included, or nil for a kind that has none. It is for callers with another
// SDK version or none, who must also send If-None-Match: * with a
// CreateScaleSet, and If-Match where [Step.IfMatch] is set.
func (s Step) RequestJSON() ([]byte, error) {
	switch {
	case s.create != nil:
		return json.Marshal(s.create)
	case s.update != nil:
		return json.Marshal(s.update)
	case s.setting != nil:
		return json.Marshal(s.setting)
	case s.Kind == DeleteInstances || s.Kind == UpgradeInstances:
		return json.Marshal(s.instancesRequest(s.Kind))
	}
	return nil, nil
}
