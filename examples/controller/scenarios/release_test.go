package scenarios

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/yaml"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/repository"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

// These scenarios use the provider as clusterctl installs it.

func TestClusterctlReadsTheRelease(t *testing.T) {
	w := newWorld(t)
	text, err := os.ReadFile("../release/metadata.yaml")
	var metadata clusterctlv1.Metadata
	w.must(errors.Join(err, yaml.UnmarshalStrict(text, &metadata)))
	w.must(equal("the contract", metadata.GetReleaseSeriesForVersion(version.MustParse("v0.1.0")).Contract, "v1beta2"))

	// clusterctl adds this label too, but the contract asks for it in the file.
	text, err = os.ReadFile("../release/infrastructure-components.yaml")
	objects := w.components()
	w.must(errors.Join(err, equal("labelled objects", strings.Count(string(text), "cluster.x-k8s.io/provider: infrastructure-scaleset"), len(objects))))
	for _, o := range objects {
		// The API server checks every field, but does not know cert-manager's kinds.
		if o.GroupVersionKind().Group != "cert-manager.io" {
			w.must(kube.Apply(w.ctx, client.ApplyConfigurationFromUnstructured(&o), client.DryRunAll, client.ForceOwnership, client.FieldOwner("clusterctl")))
		}
	}
	container := component[appsv1.Deployment](w, "Deployment").Spec.Template.Spec.Containers[0]
	w.must(equal("the container", container.Name, "manager"))
	w.must(equal("the image", container.Image, "example.com/azure-machinepool/scaleset-controller:v0.1.0"))
}

func TestATemplateGivesAPool(t *testing.T) {
	w := newWorld(t)
	template := &infrav1.ScaleSetMachinePoolTemplate{ObjectMeta: w.meta("class")}
	template.Spec.Template.Spec = w.pool.Spec
	w.must(kube.Create(w.ctx, template))
	// This is how Cluster API makes an object from a ClusterClass's template.
	_, _, err := external.CreateFromTemplate(w.ctx, &external.CreateFromTemplateInput{
		Client: kube, Namespace: w.name, Name: w.name, ClusterName: "demo",
		TemplateRef: &corev1.ObjectReference{APIVersion: infrav1.GroupVersion.String(), Kind: "ScaleSetMachinePoolTemplate", Namespace: w.name, Name: "class"},
	})
	w.must(errors.Join(err, kube.Create(w.ctx, w.machinePool)))
	w.settle(3, w.bootedWith("example.com/role=worker"))
}

// components returns the objects that clusterctl would install.
func (w *world) components() []unstructured.Unstructured {
	text, err := os.ReadFile("../release/infrastructure-components.yaml")
	w.must(err)
	components, err := repository.NewComponents(repository.ComponentsInput{
		Provider:     config.NewProvider("scaleset", "", clusterctlv1.InfrastructureProviderType),
		ConfigClient: clusterctlConfig(w.t, map[string]string{"AZURE_CLIENT_ID": "id"}),
		Processor:    yamlprocessor.NewSimpleProcessor(),
		RawYaml:      text,
	})
	w.must(err)
	w.must(equal("the provider's label", components.Objs()[0].GetLabels()[clusterv1.ProviderNameLabel], "infrastructure-scaleset"))
	return components.Objs()
}

func component[T any](w *world, kind string) *T {
	objects, typed := w.components(), new(T)
	i := slices.IndexFunc(objects, func(o unstructured.Unstructured) bool { return o.GetKind() == kind })
	w.must(runtime.DefaultUnstructuredConverter.FromUnstructured(objects[i].Object, typed))
	return typed
}
