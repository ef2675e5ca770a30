package conformance

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	kubelet "k8s.io/kubelet/pkg/apis"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

// kubeletRefuses is the kubelet's check of --node-labels: a key in Kubernetes'
// own namespaces must be one that a kubelet may set.
func kubeletRefuses(key string) bool {
	prefix, _, found := strings.Cut(key, "/")
	reserved := found && (strings.HasSuffix("."+prefix, ".kubernetes.io") || strings.HasSuffix("."+prefix, ".k8s.io"))
	return reserved && !kubelet.IsKubeletLabel(key)
}

func TestLabelRulesAgreeWithKubernetes(t *testing.T) {
	prefixes := append(kubelet.KubeletLabelNamespaces(), "kubernetes.io", "k8s.io", "beta.kubernetes.io", "topology.kubernetes.io",
		"failure-domain.beta.kubernetes.io", "node-role.kubernetes.io", "cluster.x-k8s.io", "example.com", "", strings.Repeat("a", 252))
	name := rapid.OneOf(
		rapid.SampledFrom([]string{"os", "arch", "zone", "region", "hostname", "instance-type"}),
		rapid.StringMatching(`[-a-zA-Z0-9_.]{0,4}`), rapid.StringMatching(`[a-z]{62,64}`), rapid.StringN(0, 3, -1))
	key := rapid.OneOf(name, rapid.SampledFrom(kubelet.KubeletLabels()), rapid.Custom(func(t *rapid.T) string {
		return rapid.StringMatching(`|[aA.-]{1,2}|a\.`).Draw(t, "start") + rapid.SampledFrom(prefixes).Draw(t, "prefix") + "/" + name.Draw(t, "name")
	}))
	proptest.Check(t, func(t *rapid.T) {
		for _, key := range rapid.SliceOfN(key, 100, 100).Draw(t, "keys") {
			valid := len(validation.IsQualifiedName(key)) == 0
			if labels := map[string]string{key: ""}; (bootstrap.CheckLabels(labels) == nil) != valid {
				t.Fatalf("key %q: Kubernetes says valid: %t", key, valid)
			} else if valid && (len(bootstrap.DroppedLabels(labels)) > 0) != kubeletRefuses(key) {
				t.Fatalf("key %q: the kubelet refuses it: %t", key, kubeletRefuses(key))
			}
			if valid := len(validation.IsValidLabelValue(key)) == 0; (bootstrap.CheckLabels(map[string]string{"a": key}) == nil) != valid {
				t.Fatalf("value %q: Kubernetes says valid: %t", key, valid)
			}
		}
	})
}
