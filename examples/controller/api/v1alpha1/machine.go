package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ScaleSetMachine stands for one instance of a pool. The controller creates it,
// and Cluster API then creates a Machine of the same name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ssm
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"cluster.x-k8s.io/v1beta2=v1alpha1","cluster.x-k8s.io/provider=infrastructure-scaleset","clusterctl.cluster.x-k8s.io="}
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=".status.nodeName"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Up-to-date",type=boolean,JSONPath=".status.upToDate"
// +kubebuilder:printcolumn:name="Outdated",type=string,JSONPath=".status.outdated"
// +kubebuilder:printcolumn:name="Leaving",type=string,JSONPath=".status.leaving"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ScaleSetMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ScaleSetMachineSpec `json:"spec"`
	// +optional
	Status ScaleSetMachineStatus `json:"status,omitzero"`
}

// ScaleSetMachineSpec names the instance.
type ScaleSetMachineSpec struct {
	// ProviderID is the instance's.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID"`
}

// ScaleSetMachineStatus is the instance as Azure last listed it.
type ScaleSetMachineStatus struct {
	// Initialization tells Cluster API that it may read the provider ID.
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`

	// Addresses are the internal IP address and the hostname, once known.
	// +optional
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// FailureDomain is the zone, if the instance has one.
	// +optional
	FailureDomain string `json:"failureDomain,omitempty"`

	// NodeName is the name under which the instance joins the cluster.
	// +optional
	NodeName string `json:"nodeName,omitempty"`

	// UpToDate is whether the instance matches the pool's spec. Cluster API calls
	// every Machine of a pool up to date, so look here instead.
	// +optional
	UpToDate bool `json:"upToDate"`

	// Outdated lists what differs from the pool's spec, separated by commas.
	// +optional
	Outdated string `json:"outdated,omitempty"`

	// Interruptible is true for a Spot instance. Cluster API then labels its Node.
	// +optional
	Interruptible bool `json:"interruptible,omitempty"`

	// Leaving is why the instance is being removed, and is empty if it stays.
	// +optional
	Leaving string `json:"leaving,omitempty"`

	// LeavingMessage explains Leaving.
	// +optional
	LeavingMessage string `json:"leavingMessage,omitempty"`

	// DrainTimedOut is true if a timeout ended the drain of its Node.
	// +optional
	DrainTimedOut bool `json:"drainTimedOut,omitempty"`

	// Conditions has Ready, whose reason is the instance's state. Its message has Azure's failure code.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// GetConditions is for Cluster API's helpers.
func (m *ScaleSetMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions is for Cluster API's helpers.
func (m *ScaleSetMachine) SetConditions(c []metav1.Condition) { m.Status.Conditions = c }

// ScaleSetMachineList is a list of machines.
//
// +kubebuilder:object:root=true
type ScaleSetMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ScaleSetMachine `json:"items"`
}
