// Package v1alpha1 has the provider's kinds: a pool, its template, and a machine
// for each of its instances. They follow Cluster API's v1beta2 contract.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of all the kinds. Cluster API's own role already covers the group.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1"}

// The kinds.
const (
	PoolKind    = "ScaleSetMachinePool"
	MachineKind = "ScaleSetMachine"
)

const (
	// Finalizer holds a pool until nothing of it is left in Azure, and a machine
	// until its instance is gone.
	Finalizer = "scaleset.infrastructure.cluster.x-k8s.io/azure"
	// StateAnnotation holds a pool's State. It is not in the status, because
	// clusterctl move drops that.
	StateAnnotation = "scaleset.infrastructure.cluster.x-k8s.io/state"
	// FirstBootstrapConfigAnnotation names the bootstrap config that a pool had when
	// the controller first saw it. Any other config gives another scale set.
	FirstBootstrapConfigAnnotation = "scaleset.infrastructure.cluster.x-k8s.io/first-bootstrap-config"
	// BootstrapAnnotation holds digests of a pool's KubeadmConfigs and their bootstrap data, to detect edits.
	BootstrapAnnotation = "scaleset.infrastructure.cluster.x-k8s.io/bootstrap"
	// IdentityAnnotation has the namespace and name of the AzureClusterIdentity that a pool last used,
	// so that the pool can be deleted after its AzureCluster.
	IdentityAnnotation = "scaleset.infrastructure.cluster.x-k8s.io/identity"
	// ModelAnnotation is on a machine, and holds the pool's status.modelDigests from when its instance appeared.
	ModelAnnotation = "scaleset.infrastructure.cluster.x-k8s.io/model"
	// DrainAnnotation is on a machine whose Machine the controller deleted to have
	// it drained, so that the deletion is not read as a user's request.
	DrainAnnotation = "scaleset.infrastructure.cluster.x-k8s.io/drain"
	// ProtectedAnnotation is on a Node whose scale-down the controller has disabled.
	ProtectedAnnotation = "scaleset.infrastructure.cluster.x-k8s.io/protected"
	// PoolLabel names a machine's ScaleSetMachinePool.
	PoolLabel = "scaleset.infrastructure.cluster.x-k8s.io/pool"
)

// AddToScheme registers the kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&ScaleSetMachinePool{}, &ScaleSetMachinePoolList{},
		&ScaleSetMachinePoolTemplate{}, &ScaleSetMachinePoolTemplateList{},
		&ScaleSetMachine{}, &ScaleSetMachineList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
