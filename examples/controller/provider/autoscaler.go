package provider

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// scaleDownDisabled keeps cluster-autoscaler from removing a Node.
const scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// hasClusterAutoscaler reports whether cluster-autoscaler sizes a MachinePool.
// Its Azure provider does that on the scale set. Its Cluster API provider writes
// spec.replicas, within the sizes that two annotations give it.
func hasClusterAutoscaler(mp *clusterv1.MachinePool) bool {
	return strings.Contains(strings.ToLower(mp.Annotations[clusterv1.ReplicasManagedByAnnotation]), "cluster-autoscaler") ||
		metav1.HasAnnotation(mp.ObjectMeta, clusterv1.AutoscalerMinSizeAnnotation) && metav1.HasAnnotation(mp.ObjectMeta, clusterv1.AutoscalerMaxSizeAnnotation)
}

// writeBackReplicas shows a scaler's choice in the MachinePool.
func (s *scope) writeBackReplicas(ctx context.Context, capacity *int) error {
	if capacity == nil || s.deleting() || !annotations.ReplicasManagedByExternalAutoscaler(s.machinePool) {
		return nil
	}
	// Cluster API answers Publish by changing the MachinePool, so our copy is often out of date.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var mp clusterv1.MachinePool
		if err := s.client.Get(ctx, client.ObjectKeyFromObject(s.machinePool), &mp); err != nil || !annotations.ReplicasManagedByExternalAutoscaler(&mp) {
			return err
		}
		return patch(ctx, s.client, &mp, func() { mp.Spec.Replicas = ptr.To(count(*capacity)) })
	})
}

// protectNewNodes disables the scale-down of a roll's new Nodes until the roll
// ends. They start empty, so cluster-autoscaler would remove them, and the old
// Nodes would then be drained onto the few that are left.
func (s *scope) protectNewNodes(ctx context.Context, seen pool.Outputs) error {
	if s.workload == nil || seen.ScaleSetName == nil {
		return nil
	}
	isOld := func(instance pool.Instance) bool { return instance.ScaleSet != *seen.ScaleSetName }
	rolling := slices.ContainsFunc(seen.Instances, isOld)
	if !rolling && len(seen.ProviderIDList) > len(seen.Instances) {
		return nil // The old instances may be missing from this list only.
	}
	var errs []error
	for _, instance := range seen.Instances {
		if node := s.workload.nodeOf(instance.ProviderID, instance.NodeName); node != nil {
			err := merge(ctx, s.workload.client, node, func() { setProtected(node, rolling && !isOld(instance)) })
			errs = append(errs, client.IgnoreNotFound(err))
		}
	}
	return errors.Join(errs...)
}

// setProtected leaves alone an annotation that someone else has set.
func setProtected(node *corev1.Node, protected bool) {
	switch {
	case protected && !metav1.HasAnnotation(node.ObjectMeta, scaleDownDisabled):
		annotations.AddAnnotations(node, map[string]string{scaleDownDisabled: "true", infrav1.ProtectedAnnotation: ""})
	case !protected && metav1.HasAnnotation(node.ObjectMeta, infrav1.ProtectedAnnotation):
		delete(node.Annotations, scaleDownDisabled)
		delete(node.Annotations, infrav1.ProtectedAnnotation)
	}
}
