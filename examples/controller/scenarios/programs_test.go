package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// These scenarios run kubectl and clusterctl.

func TestKubectlExplainsEveryVariable(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{"ssmp.spec.variables", "ssmpt.spec.template.spec.variables"} {
		output := strings.Join(strings.Fields(w.runKubectl("explain", path)), " ")
		for _, variable := range pool.DescribeVariables() {
			_, entry, _ := strings.Cut(output, " "+variable.Name+" <")
			_, entry, _ = strings.Cut(entry, "> ")
			facts, _, hasDescription := strings.Cut(entry, strings.Join(strings.Fields(variable.Description), " "))
			if !hasDescription || !strings.HasPrefix(facts, "Type: ") ||
				!strings.Contains(facts, "Default: "+string(variable.Default)) {
				t.Errorf("%s.%s: got %.200q, want its type, default and description", path, variable.Name, entry)
			}
		}
	}
	w.must(
		equal(
			"a nested field is explained",
			strings.Contains(w.runKubectl("explain", "ssmp.spec.variables.data_disks.lun"), "0 to 63"),
			true,
		),
	)
	w.runKubectl("get", "ssm")
}

// No webhook runs here.
func TestTheSchemaRejectsOnlyWhatTheLibraryRejects(t *testing.T) {
	w := newWorld(t)
	w.must(kube.Create(w.ctx, w.pool))
	patchSpec := func(spec string) (stored string, err error) {
		patched := w.pool.DeepCopy()
		err = kube.Patch(
			w.ctx,
			patched,
			client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`)),
			client.DryRunAll,
		)
		return string(patched.Spec.Variables.Raw), err
	}
	for _, variable := range []string{
		`"spot":"true"`, `"os_disk_size_gib":"64"`, `"roll_token":7`, `"os_disk_storage_account_type":"premium_zrs"`,
		`"additional_tags":{"cost":4711}`, `"additional_tags":"{}"`, `"data_disks":"[]"`, `"roll_max_surge":"10%"`,
		`"data_disks":[{"lun":"0","size_gib":8}]`, `"spot_max_price":"0.5"`, `"spot_max_price":0.5`,
		`"external_cluster_exports":{"worker":{"a":1}}`,
	} {
		_, errLibrary := pool.ParseVariables([]byte("{" + variable + "}"))
		stored, err := patchSpec(`{"variables": {` + variable + "}}")
		w.must(
			errors.Join(errLibrary, err, equal(stored+" contains "+variable, strings.Contains(stored, variable), true)),
		)
	}
	for spec, want := range map[string]string{
		`{"nodeLabels": {"team": "data science"}}`:          "spec.nodeLabels.team",
		`{"nodeLabels": {"my team": "data"}}`:               "valid label key",
		`{"autoscaling": {"min": 5, "max": 2}}`:             "min must not exceed max",
		`{"variables": {"os_disk_size_gib": 1}}`:            "spec.variables.os_disk_size_gib",
		`{"variables": {"disk_controller_type": "floppy"}}`: "spec.variables.disk_controller_type",
		`{"azureCluster": {"subnetName": "a"}}`:             "not both",
	} {
		_, err := patchSpec(spec)
		w.must(equal(fmt.Sprintf("%v contains %q", err, want), strings.Contains(fmt.Sprint(err), want), true))
	}
}

func TestClusterctlGeneratesFromTheRelease(t *testing.T) {
	w := newCAPZWorld(t)
	provider := []string{"--infrastructure", "scaleset:v0.1.0"}
	const image = "registry.example/team/scaleset-controller:v0.1.0"
	for want, args := range map[string][]string{
		"SCALESET_OWN_IDENTITY_NAMESPACES": {"generate", "provider", "--describe"},
		"image: " + image:                  {"generate", "provider"},
		image: {
			"init", "list-images", "--core", "cluster-api:v1.14.2", "--bootstrap", "-", "--control-plane", "-",
		},
	} {
		output := w.runClusterctl(append(args, provider...)...)
		w.must(equal(fmt.Sprintf("%v prints %q in %.2000s", args, want, output), strings.Contains(output, want), true))
	}
	manifest := w.runClusterctl(append([]string{"generate", "cluster", "demo", "--target-namespace", w.name,
		"--kubernetes-version", "v1.31.4", "--worker-machine-count", "2"}, provider...)...)
	w.createPoolFromManifest([]byte(manifest), 2)
}

func (w *world) runKubectl(args ...string) string {
	w.t.Helper()
	return w.runProgram(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), append(args, "--namespace", w.name))
}

// runClusterctl uses only local repositories: the release directory, and stubs of Cluster API and cert-manager.
func (w *world) runClusterctl(args ...string) string {
	w.t.Helper()
	root := w.t.TempDir()
	w.must(os.CopyFS(filepath.Join(root, "infrastructure-scaleset/v0.1.0"), os.DirFS("../release")))
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: stub}}"
	for path, text := range map[string]string{
		"cluster-api/v1.14.2/core-components.yaml": namespace,
		"cluster-api/v1.14.2/metadata.yaml": "{apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3, kind: Metadata, " +
			"releaseSeries: [{major: 1, minor: 14, contract: v1beta2}]}",
		"cert-manager/v1.0.0/cert-manager.yaml": namespace,
		"clusterctl.yaml": fmt.Sprintf(`
providers:
  - name: scaleset
    type: InfrastructureProvider
    url: %[1]s/infrastructure-scaleset/v0.1.0/infrastructure-components.yaml
  - {name: cluster-api, type: CoreProvider, url: %[1]s/cluster-api/v1.14.2/core-components.yaml}
cert-manager: {url: %[1]s/cert-manager/v1.0.0/cert-manager.yaml, version: v1.0.0}
images:
  infrastructure-scaleset: {repository: registry.example/team}
`, root),
	} {
		path = filepath.Join(root, path)
		w.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	if os.Getenv("CLUSTERCTL") == "" {
		w.t.Fatal("CLUSTERCTL is not set: use the script examples/controller/test")
	}
	return w.runProgram(os.Getenv("CLUSTERCTL"), append(args, "--config", filepath.Join(root, "clusterctl.yaml")))
}

// runProgram runs a program with an empty home directory and the scenario's kubeconfig, and returns its output.
func (w *world) runProgram(path string, args []string) string {
	w.t.Helper()
	home := w.t.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	w.must(os.WriteFile(kubeconfig, kube.Kubeconfig, 0o600))
	var stderr bytes.Buffer
	command := exec.CommandContext(w.ctx, path, args...) //nolint:gosec // The test script sets the path.
	command.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig, "CLUSTERCTL_DISABLE_VERSIONCHECK=true"}
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		w.t.Fatalf("%s %v: %v\n%s", filepath.Base(path), args, err, &stderr)
	}
	return string(output)
}
