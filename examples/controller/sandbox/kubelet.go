package sandbox

import (
	"context"
	"errors"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

const (
	// NamespaceLabel on a Node has the namespace of its Cluster, since several can share an API server.
	NamespaceLabel = "sandbox/namespace"
	// InstanceAnnotation has a Node's provider ID, also before a cloud provider has set spec.providerID.
	InstanceAnnotation = "sandbox/instance"
)

var imageVersion = regexp.MustCompile(`\d+\.\d+\.\d+$`)

// RunKubelets does the work of the instances' kubelets. It never deletes a Node
// and never registers one twice, so each deletion is Cluster API's, and is visible.
func (c *Cluster) RunKubelets(ctx context.Context) error {
	var errs []error
	isWorking := map[string]bool{}
	for _, instance := range c.Cloud.Instances() {
		isWorking[instance.NodeName] = instance.Works
		if instance.Works && !c.Joined[instance.ProviderID] {
			errs = append(errs, c.registerNode(ctx, instance))
		}
	}
	nodes, err := c.ListNodes(ctx)
	for _, node := range nodes {
		if IsReady(node) != isWorking[node.Name] {
			before := node.DeepCopy()
			node.Status.Conditions = c.buildNodeConditions(isWorking[node.Name])
			errs = append(errs, client.IgnoreNotFound(c.api.Status().Patch(ctx, &node, client.MergeFrom(before))))
		}
	}
	var pods corev1.PodList
	errs = append(errs, err, c.api.List(ctx, &pods, client.InNamespace(c.Namespace)))
	for _, pod := range pods.Items {
		if !pod.DeletionTimestamp.IsZero() && isWorking[pod.Spec.NodeName] && !c.SlowPods {
			errs = append(errs, client.IgnoreNotFound(c.api.Delete(ctx, &pod, client.GracePeriodSeconds(0))))
		}
	}
	return errors.Join(errs...)
}

// ListNodes returns the cluster's Nodes.
func (c *Cluster) ListNodes(ctx context.Context) ([]corev1.Node, error) {
	var list corev1.NodeList
	err := c.api.List(ctx, &list, client.MatchingLabels{NamespaceLabel: c.Namespace})
	return list.Items, err
}

// registerNode creates a Node and one running pod, which has the Node's name and the label app=demo.
func (c *Cluster) registerNode(ctx context.Context, instance azuretest.Instance) error {
	c.Joined[instance.ProviderID] = true
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:        instance.NodeName,
			Labels:      map[string]string{NamespaceLabel: c.Namespace},
			Annotations: map[string]string{InstanceAnnotation: instance.ProviderID},
		},
		Spec:   corev1.NodeSpec{ProviderID: instance.ProviderID},
		Status: corev1.NodeStatus{Conditions: c.buildNodeConditions(true)},
	}
	if version := imageVersion.FindString(instance.Image); version != "" {
		node.Status.NodeInfo.KubeletVersion = "v" + version
	}
	if c.NoCloudProvider {
		node.Spec = corev1.NodeSpec{Taints: []corev1.Taint{
			{
				Key:    "node.cloudprovider.kubernetes.io/uninitialized",
				Value:  "true",
				Effect: corev1.TaintEffectNoSchedule,
			},
		}}
	}
	// The kubeadm bootstrap reconciler requests this taint, and Cluster API removes it.
	if c.Cloud.BootedWith(instance.ProviderID, clusterv1.NodeUninitializedTaint.Key) {
		node.Spec.Taints = append(node.Spec.Taints, clusterv1.NodeUninitializedTaint)
	}
	if err := c.api.Create(ctx, node); err != nil {
		return err
	}
	return c.RunPod(ctx, node.Name, node.Name, map[string]string{"app": "demo"})
}

// RunPod creates a Ready pod on a Node.
func (c *Cluster) RunPod(ctx context.Context, name, nodeName string, labels map[string]string) error {
	pod := &corev1.Pod{ObjectMeta: c.newMeta(name), Spec: corev1.PodSpec{
		NodeName:                      nodeName,
		Containers:                    []corev1.Container{{Name: "app", Image: "app"}},
		TerminationGracePeriodSeconds: new(int64(1)),
	}}
	pod.Labels = labels
	if err := c.api.Create(ctx, pod); err != nil {
		return err
	}
	// A disruption budget protects only running pods.
	pod.Status = corev1.PodStatus{
		Phase:      corev1.PodRunning,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		ContainerStatuses: []corev1.ContainerStatus{
			{Name: "app", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
		},
	}
	return c.api.Status().Update(ctx, pod)
}

// buildNodeConditions includes the three pressure conditions, without which no Machine becomes Ready.
func (c *Cluster) buildNodeConditions(ready bool) []corev1.NodeCondition {
	all := []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(c.Cloud.Now())},
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse},
	}
	if ready {
		all[0].Status = corev1.ConditionTrue
	}
	return all
}

// IsReady reports whether a Node's condition Ready is true.
func IsReady(node corev1.Node) bool {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}
