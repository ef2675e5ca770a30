package provider

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhichNodesTakePods(t *testing.T) {
	check := func(name string, want bool, edit func(*corev1.Node)) {
		node := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: "azure:///instance"}}
		if edit(node); takesPods(node) != want {
			t.Errorf("with %s, want %v", name, want)
		}
	}
	for taint, want := range map[string]bool{
		"example.com/gpu":                                true,
		"DeletionCandidateOfClusterAutoscaler":           true,
		"ToBeDeletedByClusterAutoscaler":                 false,
		"node.cloudprovider.kubernetes.io/uninitialized": false,
		"node.cloudprovider.kubernetes.io/shutdown":      false,
		"node.cluster.x-k8s.io/uninitialized":            false,
		"node.kubernetes.io/not-ready":                   false,
		"node.kubernetes.io/unreachable":                 false,
		"node.kubernetes.io/unschedulable":               false,
		"node.kubernetes.io/network-unavailable":         false,
		"node.kubernetes.io/out-of-service":              false,
	} {
		check(taint, want, func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoSchedule}}
		})
	}
	for status, want := range map[corev1.ConditionStatus]bool{corev1.ConditionTrue: false, corev1.ConditionFalse: true} {
		check("NetworkUnavailable="+string(status), want, func(n *corev1.Node) {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeNetworkUnavailable, Status: status}}
		})
	}
	check("a cordon", false, func(n *corev1.Node) { n.Spec.Unschedulable = true })
	check("no provider ID", false, func(n *corev1.Node) { n.Spec.ProviderID = "" })
}

func TestWhichPodsHoldASkippedDrain(t *testing.T) {
	ownedBy := func(kind string) metav1.ObjectMeta {
		return metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: kind, Controller: new(true)}}}
	}
	terminating := metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}
	for name, c := range map[string]struct {
		pod            corev1.Pod
		deadNode, want bool
	}{
		"a bare pod":                 {want: true},
		"a pod on a dead Node":       {deadNode: true, want: true},
		"a ReplicaSet's":             {pod: corev1.Pod{ObjectMeta: ownedBy("ReplicaSet")}, want: true},
		"terminating":                {pod: corev1.Pod{ObjectMeta: terminating}, want: true},
		"terminating on a dead Node": {pod: corev1.Pod{ObjectMeta: terminating}, deadNode: true},
		"a DaemonSet's":              {pod: corev1.Pod{ObjectMeta: ownedBy("DaemonSet")}},
		"a static pod":               {pod: corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"kubernetes.io/config.mirror": "x"}}}},
		"finished":                   {pod: corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}},
	} {
		node := &corev1.Node{}
		if !c.deadNode {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		if mustLeave(&c.pod, node) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}
