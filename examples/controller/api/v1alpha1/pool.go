package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The conditions of a pool, beside Cluster API's Ready and Paused.
const (
	// SettledCondition is true when Azure matches the spec. Otherwise its reason
	// is the code of what the plan waits for, or one of the reasons below.
	SettledCondition = "Settled"
	// WarningCondition is true while the plan has warnings. Its reason is the
	// code of the first, and its message has them all.
	WarningCondition = "Warning"
	// ClusterReachableCondition is true when the workload cluster's Nodes could be listed.
	ClusterReachableCondition = "ClusterReachable"
)

// Reasons for which a pool is not settled, beside the library's codes.
const (
	WorkingReason       = "Working"
	DrainingReason      = "Draining"
	DrainSkippedReason  = "DrainSkipped"
	InvalidInputReason  = "InvalidInput"
	MissingInputReason  = "WaitingForInput"
	NameConflictReason  = "NameConflict"
	StateUnusableReason = "StateUnusable"
	FailedReason        = "Failed"

	IdentityNotAllowedReason = "IdentityNotAllowed"
	IdentityUnusableReason   = "IdentityUnusable"
)

// TooFewServingReason is why a pool is not Ready although all its instances run.
const TooFewServingReason = "TooFewServing"

// ScaleSetMachinePool is the infrastructure of a MachinePool: an Azure scale
// set, or several while it rolls.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ssmp
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"cluster.x-k8s.io/v1beta2=v1alpha1","cluster.x-k8s.io/provider=infrastructure-scaleset","clusterctl.cluster.x-k8s.io="}
// +kubebuilder:printcolumn:name="Instances",type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name="Serving",type=integer,JSONPath=".status.servingReplicas"
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=".status.upToDateReplicas"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=".status.conditions[?(@.type=='Settled')].reason"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.version"
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=".status.image",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ScaleSetMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ScaleSetMachinePoolSpec `json:"spec"`
	// +optional
	Status ScaleSetMachinePoolStatus `json:"status,omitzero"`
}

// ScaleSetMachinePoolSpec is what the MachinePool does not say. The size, the
// version, the zones and the bootstrap data come from there.
//
// +kubebuilder:validation:XValidation:rule="!has(self.exportsSecretName) || !has(self.azureCluster)",message="set exportsSecretName or azureCluster, not both"
type ScaleSetMachinePoolSpec struct {
	// ExportsSecretName names a Secret in this namespace whose key "value" holds
	// the cluster's exports: its resource group, network and identity. Without
	// it, the exports are derived from the Cluster's AzureCluster.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ExportsSecretName string `json:"exportsSecretName,omitempty"`

	// AzureCluster completes the exports that are derived from the Cluster's AzureCluster.
	// +optional
	AzureCluster AzureClusterOptions `json:"azureCluster,omitzero"`

	// Variables configure the scale set and its rolls. Only an image is required.
	// A string may stand for any other type, as in "true" or "64".
	// ---
	// They stay raw, so that one invalid object cannot fail the decoding of a whole list.
	// The script "generate" adds their schema to the CRD.
	// +kubebuilder:pruning:PreserveUnknownFields
	Variables runtime.RawExtension `json:"variables"`

	// NodeLabels go to the kubelet of each new node.
	// +optional
	// +kubebuilder:validation:MaxProperties=2000
	// +kubebuilder:validation:XValidation:rule="self.all(key, key.matches('^([-a-z0-9.]+/)?[-A-Za-z0-9_.]{1,63}$'))",message="each key must be a valid label key"
	NodeLabels map[string]LabelValue `json:"nodeLabels,omitempty"`

	// Autoscaling bounds the capacity while the MachinePool has the annotation
	// cluster.x-k8s.io/replicas-managed-by, and is required then.
	// +optional
	Autoscaling *Bounds `json:"autoscaling,omitempty"`

	// ProviderID is the scale set's. The controller sets it, and never clears it.
	// +optional
	ProviderID string `json:"providerID,omitempty"`

	// ProviderIDList has every instance. The controller sets it, and Cluster API
	// deletes the Node of an ID that leaves it.
	// +optional
	// +listType=atomic
	ProviderIDList []string `json:"providerIDList,omitempty"`
}

// LabelValue is the value of a Kubernetes label.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue string

// AzureClusterOptions are the parts of the exports that an AzureCluster does not contain.
type AzureClusterOptions struct {
	// CloudProviderSecretName names a Secret in this namespace whose key "worker-node-azure.json"
	// becomes the nodes' azure.json. The default is "<cluster>-control-plane-azure-json".
	// The controller keeps a copy, which it uses after that Secret is deleted.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	CloudProviderSecretName string `json:"cloudProviderSecretName,omitempty"`

	// IdentityID is the resource ID of the instances' user-assigned identity. By default they have none.
	// +optional
	IdentityID string `json:"identityID,omitempty"`

	// SubnetName selects one of the AzureCluster's subnets. The default is its only node subnet.
	// +optional
	SubnetName string `json:"subnetName,omitempty"`

	// SSHPublicKey is a line of authorized_keys for the user "capi", not in base64.
	// By default the controller generates a key pair and discards the private key.
	// +optional
	SSHPublicKey string `json:"sshPublicKey,omitempty"`
}

// Bounds are the least and the most instances that a scaler may ask for.
//
// +kubebuilder:validation:XValidation:rule="self.min <= self.max",message="min must not exceed max"
type Bounds struct {
	// Min is the minimum instance count.
	// +kubebuilder:validation:Minimum=0
	Min int32 `json:"min"`
	// Max is the maximum instance count.
	// +kubebuilder:validation:Maximum=1000
	Max int32 `json:"max"`
}

// ScaleSetMachinePoolStatus is rebuilt from Azure, so losing it costs nothing.
type ScaleSetMachinePoolStatus struct {
	// Initialization tells Cluster API that it may read the list and the count.
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`

	// Ready repeats initialization.provisioned, for Cluster API's MachinePool controller.
	// +optional
	Ready bool `json:"ready,omitempty"`

	// Replicas is the number of instances. The capacity can be higher, as when
	// the quota is short.
	// +optional
	Replicas int32 `json:"replicas"`

	// ServingReplicas is how many instances run, have a Ready Node that takes pods, and are not leaving.
	// +optional
	ServingReplicas int32 `json:"servingReplicas"`

	// UpToDateReplicas is how many instances match the spec.
	// +optional
	UpToDateReplicas int32 `json:"upToDateReplicas"`

	// Version is the Kubernetes version with which the pool last settled. It changes at the end of a roll.
	// +optional
	Version string `json:"version,omitempty"`

	// Image is the image with which the pool last settled, in lower case.
	// +optional
	Image string `json:"image,omitempty"`

	// ModelDigests has a digest of each input that reaches only new instances, as Azure last accepted it.
	// +optional
	ModelDigests map[string]string `json:"modelDigests,omitempty"`

	// BootstrapData is the bootstrap data that Azure last accepted.
	// +optional
	BootstrapData SentBootstrapData `json:"bootstrapData,omitzero"`

	// InfrastructureMachineKind makes Cluster API keep a Machine for each instance.
	// +optional
	InfrastructureMachineKind string `json:"infrastructureMachineKind,omitempty"`

	// Capacity is the CPU and memory of one node, for cluster-autoscaler to scale from zero.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// NodeInfo is the platform of a node, for the same purpose.
	// +optional
	NodeInfo NodeInfo `json:"nodeInfo,omitzero"`

	// Conditions are Ready, Settled, Warning, ClusterReachable and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Initialization is the contract's sign that the infrastructure exists.
type Initialization struct {
	// Provisioned never goes back to false.
	// +optional
	Provisioned bool `json:"provisioned,omitempty"`
}

// SentBootstrapData tells how old the join token in Azure is.
type SentBootstrapData struct {
	// Digest is the start of the data's SHA-256.
	Digest string `json:"digest"`
	// Since is when the controller first knew Azure to have that data.
	Since metav1.Time `json:"since"`
}

// NodeInfo has the values of a Node's labels kubernetes.io/arch and kubernetes.io/os.
type NodeInfo struct {
	Architecture    string `json:"architecture"`
	OperatingSystem string `json:"operatingSystem"`
}

// GetConditions is for Cluster API's helpers.
func (p *ScaleSetMachinePool) GetConditions() []metav1.Condition { return p.Status.Conditions }

// SetConditions is for Cluster API's helpers.
func (p *ScaleSetMachinePool) SetConditions(c []metav1.Condition) { p.Status.Conditions = c }

// ScaleSetMachinePoolList is a list of pools.
//
// +kubebuilder:object:root=true
type ScaleSetMachinePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ScaleSetMachinePool `json:"items"`
}
