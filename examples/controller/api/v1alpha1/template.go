package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ScaleSetMachinePoolTemplate is what a ClusterClass makes pools from. The
// controller never reads one.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ssmpt
// +kubebuilder:metadata:labels={"cluster.x-k8s.io/v1beta2=v1alpha1","cluster.x-k8s.io/provider=infrastructure-scaleset","clusterctl.cluster.x-k8s.io="}
type ScaleSetMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ScaleSetMachinePoolTemplateSpec `json:"spec"`
}

// ScaleSetMachinePoolTemplateSpec has the shape that Cluster API expects of a template.
type ScaleSetMachinePoolTemplateSpec struct {
	Template ScaleSetMachinePoolTemplateResource `json:"template"`
}

// ScaleSetMachinePoolTemplateResource is the pool to make.
type ScaleSetMachinePoolTemplateResource struct {
	// ObjectMeta has the pool's labels and annotations.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitzero"`

	// Spec is the pool's.
	// +kubebuilder:validation:XValidation:rule="!has(self.providerID) && !has(self.providerIDList)",message="only the controller sets provider IDs"
	Spec ScaleSetMachinePoolSpec `json:"spec"`
}

// ScaleSetMachinePoolTemplateList is a list of templates.
//
// +kubebuilder:object:root=true
type ScaleSetMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ScaleSetMachinePoolTemplate `json:"items"`
}
