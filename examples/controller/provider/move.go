package provider

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
)

// blockMove makes clusterctl move wait after it has paused the Cluster. It could
// otherwise copy a State that a reconcile in flight is about to change.
func (s *scope) blockMove() {
	metav1.SetMetaDataAnnotation(&s.pool.ObjectMeta, clusterctlv1.BlockMoveAnnotation, "")
}

// allowMove answers the pause. A pool has one reconcile at a time, so none is in flight.
func (s *scope) allowMove() { delete(s.pool.Annotations, clusterctlv1.BlockMoveAnnotation) }

// movedAway reports whether the pool now lives in another management cluster.
// Its deletion here must then touch nothing in Azure.
func (s *scope) movedAway() bool {
	return metav1.HasAnnotation(s.pool.ObjectMeta, clusterctlv1.DeleteForMoveAnnotation)
}

// labelSecretsForMove labels the Secrets that a user made by hand. They have no
// owner that leads to the Cluster, so a move would leave them behind.
func (s *scope) labelSecretsForMove(ctx context.Context) error {
	var errs []error
	for _, secret := range []*corev1.Secret{&s.exportsSecret, &s.bootstrapData} {
		if secret.Name != "" && len(secret.OwnerReferences) == 0 && !metav1.HasLabel(secret.ObjectMeta, clusterctlv1.ClusterctlMoveLabel) {
			errs = append(errs, merge(ctx, s.client, secret, func() { metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterctlv1.ClusterctlMoveLabel, "") }))
		}
	}
	return errors.Join(errs...)
}
