package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// errDrainSkipped is an error and not a wait, so that drain_timeout_seconds does
// not run for a drain that nobody is carrying out.
var errDrainSkipped = errors.New("the drain was skipped")

// wasDrained reports whether Cluster API's drain ended, timed out, or was waived.
// It skips the drain in silence if the cluster has neither a control plane Machine
// nor an externally managed control plane, if the Node has no provider ID, or if
// someone deletes our machine first.
func (m member) wasDrained() bool {
	status := m.machine.Status.Deletion
	switch {
	case m.has(clusterv1.ExcludeNodeDrainingAnnotation):
		return true
	case status == nil:
		return false
	case m.has(clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation):
		return !status.NodeDrainStartTime.IsZero()
	}
	// The end of the drain is not recorded, but the start of the next step is.
	return !status.WaitForNodeVolumeDetachStartTime.IsZero()
}

// checkEmpty fails while a Node has a pod that a drain would have evicted.
func (w *workload) checkEmpty(ctx context.Context, node *corev1.Node, machine string) error {
	var pods corev1.PodList
	if err := w.client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node.Name}); err != nil {
		return fmt.Errorf("listing the pods of the Node %s: %w", node.Name, err)
	}
	i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return mustLeave(&pod, node) })
	if i < 0 {
		return nil
	}
	return fmt.Errorf("%w by Cluster API, and the Node %s still has the pod %s; run kubectl drain on it, or annotate the Machine %s with %s",
		errDrainSkipped, node.Name, client.ObjectKeyFromObject(&pods.Items[i]), machine, clusterv1.ExcludeNodeDrainingAnnotation)
}

func mustLeave(pod *corev1.Pod, node *corev1.Node) bool {
	ready, _ := readiness(node)
	owner := metav1.GetControllerOf(pod)
	stays := owner != nil && owner.Kind == "DaemonSet" || metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) ||
		pod.Labels[clusterv1.PodDrainLabel] == "skip"
	// No kubelet may be there to finish a terminating pod.
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed || !ready && !pod.DeletionTimestamp.IsZero()
	return !stays && !ended
}
