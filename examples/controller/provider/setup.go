// Package provider connects the library's driver to Cluster API. The library
// makes every decision. This package reads Kubernetes objects into its inputs,
// writes its outputs back, and has Cluster API drain Nodes.
package provider

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=scalesetmachinepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=scalesetmachinepools/status,verbs=update
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=scalesetmachines,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=scalesetmachines/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines/status,verbs=patch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kubeadmconfigs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=azureclusters;azureclusteridentities,verbs=get
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// NewScheme returns the kinds that the manager given to [Setup] must know.
func NewScheme() (*runtime.Scheme, error) {
	s := runtime.NewScheme()
	return s, errors.Join(corev1.AddToScheme(s), clusterv1.AddToScheme(s), infrav1.AddToScheme(s))
}

// Options configure the controller.
type Options struct {
	// NewDriver is called once for each identity.
	NewDriver func(Identity) (*driver.Driver, error)
	// OwnIdentityNamespaces are the namespaces whose pools may use the controller's own identity. "*" is all.
	OwnIdentityNamespaces []string
	// WatchFilter, if it is not empty, is the value that a pool's label cluster.x-k8s.io/watch-filter must have.
	WatchFilter string
	// Now must be the drivers' clock.
	Now func() time.Time
	// Controller is passed to controller-runtime.
	Controller controller.Options
}

// Setup adds the controller to a manager. The watches of workload clusters end with ctx.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) error {
	live, err := liveClient(mgr)
	if err != nil {
		return err
	}
	for _, kind := range []client.Object{&clusterv1.Machine{}, &infrav1.ScaleSetMachine{}} {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, poolIndex, getPoolIndexValues); err != nil {
			return err
		}
	}
	r := &reconciler{
		client: live, cache: mgr.GetCache(), events: mgr.GetEventRecorder("scaleset-controller"),
		now: options.Now, pace: pace{now: options.Now}, watchFilter: options.WatchFilter,
		connections: &connections{lifetime: ctx},
		drivers: &drivers{
			newDriver: options.NewDriver, ownIdentityNamespaces: options.OwnIdentityNamespaces,
			byIdentity: map[Identity]*driver.Driver{},
		},
	}
	w := watches{cache: mgr.GetClient()}
	// The start of a deletion raises the generation too.
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	ifEdited := builder.WithPredicates(edited)
	unhealthy := predicate.Funcs{UpdateFunc: hasRemediationChanged}
	ifEditedOrUnhealthy := builder.WithPredicates(predicate.Or(edited, unhealthy))

	// Nodes start no reconcile: an unsettled pool is requeued within a minute.
	b := ctrl.NewControllerManagedBy(mgr).
		WithOptions(options.Controller).
		For(&infrav1.ScaleSetMachinePool{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: editedByOthers})).
		Owns(&infrav1.ScaleSetMachine{}, builder.MatchEveryOwner, ifEdited).
		Watches(&clusterv1.MachinePool{}, handler.EnqueueRequestsFromMapFunc(poolOfMachinePool), ifEdited).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(w.poolOfOwner), ifEditedOrUnhealthy).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(w.poolsOfCluster), ifEdited).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(w.poolsOfSecret))

	// The kubeadm provider is optional. If it is installed later, an edit waits for the next regular reconcile.
	kubeadm, kind := &metav1.PartialObjectMetadata{}, bootstrapv1.GroupVersion.WithKind("KubeadmConfig")
	kubeadm.SetGroupVersionKind(kind)
	if _, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err == nil {
		b = b.WatchesMetadata(kubeadm, handler.EnqueueRequestsFromMapFunc(w.poolOfOwner), ifEdited)
	}
	return b.Complete(r)
}

// liveClient returns a client with no cache.
func liveClient(mgr ctrl.Manager) (client.Client, error) {
	return client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
}
