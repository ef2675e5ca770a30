package scenarios

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/capz"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/provider"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

// In these scenarios the Cluster is CAPZ's.

// clusterIdentity is that of sandbox/capz-cluster.yaml.
var clusterIdentity = provider.Identity{
	TenantID: "00000000-0000-4000-8000-000000000002", ClientID: "00000000-0000-4000-8000-000000000005",
}

// newCAPZWorld has no exports Secret.
func newCAPZWorld(t *testing.T) *world {
	w := newWorld(t)
	w.deleteSecret("demo-exports")
	w.pool.Spec.ExportsSecretName = ""
	w.must(w.sim.CreateAzureCluster(w.ctx))
	return w
}

func (w *world) newCAPZObject(kind string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(capz.GroupVersion.WithKind(kind))
	object.SetNamespace(w.name)
	object.SetName(sandbox.ClusterName)
	return object
}

func (w *world) patchCAPZSpec(kind, spec string) {
	w.must(
		kube.Patch(w.ctx, w.newCAPZObject(kind), client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`))),
	)
}

func (w *world) checkSignIns(want ...provider.Identity) error {
	var got []provider.Identity
	for identity := range w.identities.Range {
		got = append(got, identity.(provider.Identity))
	}
	return equal("exactly the expected identities signed in", slices.Equal(got, want), true)
}

// createPoolFromManifest returns once the manifest's first pool has settled.
func (w *world) createPoolFromManifest(manifest []byte, replicas int) {
	objects, err := sandbox.ParseManifest(manifest)
	w.must(errors.Join(err, w.sim.CreateCA(w.ctx)))
	for _, object := range objects[:3] {
		object.SetNamespace(w.name)
		w.must(kube.Create(w.ctx, object))
	}
	w.machinePool, w.pool = objects[0].(*clusterv1.MachinePool), objects[1].(*infrav1.ScaleSetMachinePool)
	w.must(w.sim.CreateCloudProviderSecrets(w.ctx))
	w.settle(replicas, w.bootedWith("kubeadm join"))
}

func TestAPoolDerivesItsExportsFromTheAzureCluster(t *testing.T) {
	w := newCAPZWorld(t)
	w.patchCAPZSpec(
		capz.ClusterKind,
		`{"networkSpec": {"nodeOutboundLB": {"name": "demo", "backendPool": {"name": "outbound"}}}}`,
	)
	w.pool.Spec.AzureCluster.CloudProviderSecretName = "old-pool-azure-json"
	w.createPool()
	w.untilHas(infrav1.SettledCondition, infrav1.MissingInputReason, "the Secret old-pool-azure-json is missing")
	source := &corev1.Secret{ObjectMeta: w.meta("old-pool-azure-json"), StringData: map[string]string{
		capz.WorkerConfigKey: `{"vmType": "vmss", "aadClientSecret": "` + secretMark + `"}`,
	}}
	w.must(kube.Create(w.ctx, source))
	w.settle(3)
	w.must(errors.Join(
		w.checkSignIns(clusterIdentity),
		w.has(infrav1.WarningCondition, "NoWarnings"),
		equal(
			"the scale set is in the outbound backend pool",
			w.writes.contains("/backendAddressPools/outbound"),
			true,
		),
		equal(
			"the scale set is in the node subnet",
			w.writes.contains("/virtualNetworks/demo/subnets/node-subnet"),
			true,
		),
	))

	// CAPZ deletes its Secret together with the old pool.
	w.deleteSecret(source.Name)
	w.putToken(secretMark + "-second")
	w.until(func() error { return w.hasToken(secretMark + "-second") })
	w.settle(3)
	w.must(equal("up to date", w.pool.Status.UpToDateReplicas, 3))

	// The pool's deletion uses the cluster's identity, even after the AzureCluster's.
	w.must(errors.Join(kube.Delete(w.ctx, w.newCAPZObject(capz.ClusterKind)), kube.Delete(w.ctx, w.machinePool)))
	w.undrained = true
	w.until(w.nothingIsLeft)
	w.must(w.checkSignIns(clusterIdentity))
}

// The controller's own identity serves this namespace, and must not replace the cluster's.
func TestAnIdentityThatDoesNotAllowTheNamespace(t *testing.T) {
	w := newCAPZWorld(t)
	w.patchCAPZSpec(
		capz.IdentityKind,
		`{"allowedNamespaces": {"list": ["other"], "selector": {"matchLabels": {"team": "a"}}}}`,
	)
	w.createPool()
	w.untilHas(infrav1.SettledCondition, infrav1.IdentityNotAllowedReason, "allowedNamespaces", w.name)
	w.pass(10 * time.Minute)
	w.must(errors.Join(w.checkSignIns(), equal("scale sets", len(w.cloud.ScaleSets()), 0)))

	namespace := &corev1.Namespace{}
	namespace.Name = w.name
	w.edit(namespace, func() { namespace.Labels["team"] = "a" })
	w.settle(3)

	// The check precedes each use of the cached credential.
	w.patchCAPZSpec(capz.IdentityKind, `{"allowedNamespaces": null}`)
	w.scale(4)
	w.untilHas(infrav1.SettledCondition, infrav1.IdentityNotAllowedReason)
	w.patchCAPZSpec(capz.IdentityKind, `{"allowedNamespaces": {}, "clientID": null}`)
	w.untilHas(infrav1.SettledCondition, infrav1.IdentityUnusableReason, "spec.clientID")
	w.must(errors.Join(w.checkSignIns(clusterIdentity), equal("the capacity", w.cloud.ScaleSets()[0].Capacity, 3)))
}

func TestTheOwnIdentityServesOnlyListedNamespaces(t *testing.T) {
	w := newWorld(t)
	w.stop()
	w.startWithArgs("--own-identity-namespaces=other", "--watch-filter=a")
	w.createPool()
	w.await(
		"Cluster API to own the pool",
		func() bool { return w.read(w.pool) == nil && len(w.pool.OwnerReferences) > 0 },
	)
	w.pass(10 * time.Minute)
	w.must(equal("conditions of a pool outside --watch-filter", len(w.pool.Status.Conditions), 0))

	w.edit(w.pool, func() { w.pool.Labels[clusterv1.WatchLabel] = "a" })
	w.untilHas(infrav1.SettledCondition, infrav1.IdentityNotAllowedReason, "--own-identity-namespaces")
	w.must(kube.Delete(w.ctx, w.machinePool))
	w.until(w.nothingIsLeft)
	w.must(w.checkSignIns())
}

func TestConvertedPoolsSettle(t *testing.T) {
	// The first pool of machinepool-windows is that of machinepool, and the second is unsupported.
	for _, name := range []string{"machinepool", "every-supported-field"} {
		t.Run(name, func(t *testing.T) {
			w := newCAPZWorld(t)
			text, err := os.ReadFile("../capz/testdata/" + name + ".yaml")
			w.must(err)
			conversion, err := capz.Convert(text, "-ss")
			w.must(err)
			isUnsupported := func(f capz.Finding) bool { return f.Unsupported }
			w.must(equal("a field is unsupported", slices.ContainsFunc(conversion.Findings, isUnsupported), false))
			w.createPoolFromManifest(conversion.Manifest, 2)
		})
	}
}
