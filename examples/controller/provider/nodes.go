package provider

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// Nodes gives the Machines' wishes and the workload cluster's readiness. If the
// cluster is unreachable no Node is Ready, so a roll waits and repair holds. The
// wishes still count then, or a scale-in would pass over the marked Machine.
func (s *scope) Nodes(ctx context.Context) ([]pool.Node, error) {
	nodes := s.wishes()
	if s.workload, s.unreachable = s.reachWorkload(ctx); s.workload != nil {
		for _, node := range s.workload.nodes {
			nodes = append(nodes, convertNode(node))
		}
		if node := s.workload.readyNode; node != nil && s.workload.nodes[nodeID(node)] == nil {
			nodes = append(nodes, convertNode(node))
		}
	}
	return nodes, s.unreachable
}

func convertNode(node *corev1.Node) pool.Node {
	ready, since := readiness(node)
	return pool.Node{
		ID: nodeID(node), Ready: ready, Since: since,
		Unschedulable: ready && !takesPods(node), Cordoned: ready && isOnlyCordoned(node),
	}
}

// isOnlyCordoned reports whether a Node is cordoned or being scaled down, and would take pods otherwise.
func isOnlyCordoned(node *corev1.Node) bool {
	uncordoned := *node
	uncordoned.Spec.Unschedulable = false
	uncordoned.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeUnschedulable || t.Key == scaleDownTaint
	})
	return !takesPods(node) && takesPods(&uncordoned)
}

// nodeID is the provider ID in lower case, or the name until the cloud
// controller manager has set one.
func nodeID(node *corev1.Node) string {
	return cmp.Or(strings.ToLower(node.Spec.ProviderID), node.Name)
}

func readiness(node *corev1.Node) (ready bool, since time.Time) {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
		}
	}
	return false, time.Time{}
}

// scaleDownTaint is cluster-autoscaler's cordon.
const scaleDownTaint = "ToBeDeletedByClusterAutoscaler"

// unusableTaints say that a Node is not set up yet, is broken, or is on its way
// out. A user's own taint only chooses among pods, so it is not one of them.
var unusableTaints = []string{
	"node.cloudprovider.kubernetes.io/uninitialized",
	"node.cloudprovider.kubernetes.io/shutdown",
	clusterv1.NodeUninitializedTaint.Key,
	scaleDownTaint,
	corev1.TaintNodeNotReady,
	corev1.TaintNodeUnreachable,
	corev1.TaintNodeUnschedulable,
	corev1.TaintNodeNetworkUnavailable,
	corev1.TaintNodeOutOfService,
}

// takesPods reports whether a Node would run an ordinary pod while it is Ready.
func takesPods(node *corev1.Node) bool {
	unusable := func(t corev1.Taint) bool { return slices.Contains(unusableTaints, t.Key) }
	noNetwork := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeNetworkUnavailable && c.Status == corev1.ConditionTrue
	}
	return node.Spec.ProviderID != "" && !node.Spec.Unschedulable &&
		!slices.ContainsFunc(node.Spec.Taints, unusable) && !slices.ContainsFunc(node.Status.Conditions, noNetwork)
}
