package provider

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

// editedByOthers ignores what the controller itself writes to a pool. A step
// that keeps failing changes the State in every reconcile, so a controller that
// reacted to its own saves would spin.
func editedByOthers(e event.UpdateEvent) bool {
	theirs := func(o client.Object) *infrav1.ScaleSetMachinePool {
		p := o.(*infrav1.ScaleSetMachinePool).DeepCopy()
		p.ResourceVersion, p.Generation, p.ManagedFields = "", 0, nil
		p.Spec.ProviderID, p.Spec.ProviderIDList, p.Status = "", nil, infrav1.ScaleSetMachinePoolStatus{}
		delete(p.Annotations, infrav1.StateAnnotation)
		delete(p.Annotations, infrav1.BootstrapAnnotation)
		return p
	}
	return !equality.Semantic.DeepEqual(theirs(e.ObjectOld), theirs(e.ObjectNew))
}

func poolOfMachinePool(ctx context.Context, o client.Object) []ctrl.Request {
	return util.MachinePoolToInfrastructureMapFunc(ctx, infrav1.GroupVersion.WithKind(infrav1.PoolKind))(ctx, o)
}

// watches finds the pools that an object concerns. It reads the cache,
// where a miss merely leaves the change to the pool's next regular reconcile.
type watches struct{ cache client.Client }

// poolOfOwner maps a Machine or a KubeadmConfig to the pool of the MachinePool that owns it.
func (w watches) poolOfOwner(ctx context.Context, o client.Object) []ctrl.Request {
	mp, err := util.GetOwnerMachinePool(ctx, w.cache, metav1.ObjectMeta{
		Namespace: o.GetNamespace(), OwnerReferences: o.GetOwnerReferences(),
	})
	if err != nil || mp == nil {
		return nil
	}
	return poolOfMachinePool(ctx, mp)
}

func (w watches) poolsOfCluster(ctx context.Context, o client.Object) []ctrl.Request {
	return w.pools(ctx, o, func(mp *clusterv1.MachinePool) bool { return mp.Spec.ClusterName == o.GetName() })
}

// poolsOfSecret knows bootstrap data by its name, and any other Secret, such as
// the exports or the kubeconfig, by its cluster label.
func (w watches) poolsOfSecret(ctx context.Context, o client.Object) []ctrl.Request {
	return w.pools(ctx, o, func(mp *clusterv1.MachinePool) bool {
		return ptr.Deref(mp.Spec.Template.Spec.Bootstrap.DataSecretName, "") == o.GetName() ||
			mp.Spec.ClusterName == o.GetLabels()[clusterv1.ClusterNameLabel]
	})
}

func (w watches) pools(ctx context.Context, o client.Object, concerns func(*clusterv1.MachinePool) bool) (requests []ctrl.Request) {
	var list clusterv1.MachinePoolList
	if err := w.cache.List(ctx, &list, client.InNamespace(o.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing MachinePools")
	}
	for i := range list.Items {
		if mp := &list.Items[i]; concerns(mp) {
			requests = append(requests, poolOfMachinePool(ctx, mp)...)
		}
	}
	return requests
}
