package scenarios

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// useKubeadm gives the MachinePool the sample's KubeadmConfig, in memory only.
func (w *world) useKubeadm() {
	w.must(w.sim.CreateCA(w.ctx))
	w.must(kube.Create(w.ctx, w.kubeadm))
	w.machinePool.Spec.Template.Spec.Bootstrap = clusterv1.Bootstrap{
		ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: "bootstrap.cluster.x-k8s.io", Kind: "KubeadmConfig", Name: w.kubeadm.Name},
	}
}

// rotateToken brings the kubeadm token close to its end, and waits until
// Cluster API has made another and the scale set has that.
func (w *world) rotateToken() (token string) {
	w.t.Helper()
	w.must(w.read(w.kubeadm))
	old := w.kubeadm.Spec.JoinConfiguration.Discovery.BootstrapToken.Token
	id, _, _ := strings.Cut(old, ".")
	stored := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "bootstrap-token-" + id}}
	w.until(func() error {
		// While Cluster API lacks a Node of the pool it extends the token, so this may take several tries.
		before := stored.DeepCopy()
		stored.StringData = map[string]string{"expiration": time.Now().UTC().Add(time.Minute).Format(time.RFC3339)}
		w.must(kube.Patch(w.ctx, stored, client.MergeFrom(before)))
		w.annotate(w.kubeadm, "example.com/wake", time.Now().String())
		token = w.kubeadm.Spec.JoinConfiguration.Discovery.BootstrapToken.Token
		return equal("the token is new", !slices.Contains([]string{old, ""}, token), true)
	})
	w.until(func() error { return w.hasToken(token) })
	return token
}
