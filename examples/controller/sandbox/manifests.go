package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

// Scheme has the kinds of Kubernetes, Cluster API and the provider.
var Scheme = runtime.NewScheme()

func init() {
	utilruntime.Must(errors.Join(
		clientgoscheme.AddToScheme(Scheme), apiextensionsv1.AddToScheme(Scheme),
		clusterv1.AddToScheme(Scheme), bootstrapv1.AddToScheme(Scheme), infrav1.AddToScheme(Scheme),
	))
}

type moduleDirectories struct{ provider, clusterAPI string }

var findModules = sync.OnceValues(func() (moduleDirectories, error) {
	output, err := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}",
		"github.com/azuremachinepool/azure-machinepool/examples/controller", "sigs.k8s.io/cluster-api").Output()
	if err != nil {
		return moduleDirectories{}, fmt.Errorf("finding the manifests with go list: %w", err)
	}
	provider, clusterAPI, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return moduleDirectories{provider, clusterAPI}, nil
})

// ReadManifest is [ParseManifest] for a file. path is relative to the module.
func ReadManifest(path string) ([]client.Object, error) {
	modules, err := findModules()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(modules.provider, path))
	if err != nil {
		return nil, err
	}
	return ParseManifest(text)
}

// ParseManifest rejects unknown fields in the kinds of [Scheme]. Objects of other kinds are unstructured.
func ParseManifest(text []byte) (objects []client.Object, err error) {
	decoder := serializer.NewCodecFactory(Scheme, serializer.EnableStrict).UniversalDeserializer()
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		o, _, err := decoder.Decode(document, nil, nil)
		if runtime.IsNotRegisteredError(err) {
			o, _, err = decoder.Decode(document, nil, &unstructured.Unstructured{})
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, o.(client.Object))
	}
}

// readCRDs returns Cluster API's CRDs with the labels of an installation, the provider's, and stubs of CAPZ's.
func readCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	modules, err := findModules()
	if err != nil {
		return nil, err
	}
	const kubeadmCRD = "bootstrap/kubeadm/config/crd/bases/bootstrap.cluster.x-k8s.io_kubeadmconfigs.yaml"
	clusterAPI := envtest.CRDInstallOptions{ErrorIfPathMissing: true, Paths: []string{
		filepath.Join(modules.clusterAPI, "core/config/crd/bases"), filepath.Join(modules.clusterAPI, kubeadmCRD),
	}}
	others := envtest.CRDInstallOptions{ErrorIfPathMissing: true, Paths: []string{
		filepath.Join(modules.provider, "config/crd"), filepath.Join(modules.provider, "sandbox/capz-crds.yaml"),
	}}
	err = errors.Join(envtest.ReadCRDFiles(&clusterAPI), envtest.ReadCRDFiles(&others))
	for _, crd := range clusterAPI.CRDs {
		metav1.SetMetaDataLabel(&crd.ObjectMeta, clusterctlv1.ClusterctlLabel, "")
		metav1.SetMetaDataLabel(&crd.ObjectMeta, clusterv1.GroupVersion.String(), "v1beta2")
	}
	return append(clusterAPI.CRDs, others.CRDs...), err
}
