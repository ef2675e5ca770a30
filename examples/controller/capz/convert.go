package capz

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// Conversion is the result of [Convert].
type Conversion struct {
	// Manifest has a MachinePool, a ScaleSetMachinePool and a KubeadmConfig for each AzureMachinePool, in YAML.
	Manifest []byte
	// Findings name each field that Manifest does not carry over exactly.
	Findings []Finding
}

// Finding is one field that is not carried over exactly.
type Finding struct {
	// Unsupported is true if the new pool would lose what the field asks for. Otherwise the finding is a note.
	Unsupported bool
	// Object is the source's kind and name, and Field is a path in it.
	Object, Field, Message string
}

// String returns one line.
func (f Finding) String() string {
	level := "note"
	if f.Unsupported {
		level = "unsupported"
	}
	return fmt.Sprintf("%s: %s: %s: %s", level, f.Object, f.Field, f.Message)
}

// reporter adds the findings of one source object.
type reporter struct {
	findings *[]Finding
	object   string
}

func (c *Conversion) newReporter(object *unstructured.Unstructured) reporter {
	return reporter{&c.Findings, object.GetKind() + " " + object.GetName()}
}

func (r reporter) addNote(field, message string) {
	*r.findings = append(*r.findings, Finding{Object: r.object, Field: field, Message: message})
}

func (r reporter) addUnsupported(field, format string, args ...any) {
	finding := Finding{Unsupported: true, Object: r.object, Field: field, Message: fmt.Sprintf(format, args...)}
	*r.findings = append(*r.findings, finding)
}

// Convert converts each AzureMachinePool in a YAML or JSON manifest, with its MachinePool and KubeadmConfig.
// The new objects have the old names followed by suffix, so that both pools can exist together.
// It also reads the pool's Cluster and AzureCluster if they are there, and ignores other objects.
func Convert(text []byte, suffix string) (*Conversion, error) {
	objects, err := parseManifest(text)
	if err != nil {
		return nil, err
	}
	c := &Conversion{}
	for _, object := range objects {
		if object.GetKind() == MachinePoolKind {
			if err := c.convertPool(objects, object, suffix); err != nil {
				return nil, fmt.Errorf("%s %s: %w", MachinePoolKind, object.GetName(), err)
			}
		}
	}
	if len(c.Manifest) == 0 {
		return nil, errors.New("the manifest has no " + MachinePoolKind)
	}
	return c, nil
}

func (c *Conversion) convertPool(objects manifest, object *unstructured.Unstructured, suffix string) error {
	if problems := validation.IsDNS1123Subdomain(object.GetName() + suffix); suffix == "" || len(problems) > 0 {
		return fmt.Errorf("the suffix %q does not give a valid new name", suffix)
	}
	if object.GetAPIVersion() != GroupVersion.String() {
		return fmt.Errorf("apiVersion is %q, expected %s", object.GetAPIVersion(), GroupVersion)
	}
	converter := poolConverter{reporter: c.newReporter(object)}
	var source azureMachinePool
	if err := converter.decodeStrict(object, &source); err != nil {
		return err
	}
	owner := objects.findOwner(object)
	if owner == nil {
		return errors.New("no MachinePool in the manifest has it as infrastructureRef")
	}
	mp, err := c.newReporter(owner).decodeMachinePool(owner)
	if err != nil {
		return err
	}
	if converter.cluster, err = objects.findAzureCluster(mp); err != nil {
		return err
	}
	converter.source, converter.machinePool = source.Spec, mp
	converter.spec.AzureCluster.CloudProviderSecretName = source.Name + CloudProviderSecretSuffix
	converter.convertSpec()
	config, err := c.convertBootstrap(objects, &converter, suffix)
	if err != nil {
		return err
	}
	converted, err := converter.buildPool(converter.convertMeta(source.ObjectMeta, suffix))
	if err != nil {
		return err
	}

	mp.TypeMeta = metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachinePool"}
	mp.ObjectMeta, mp.Status = c.newReporter(owner).convertMeta(mp.ObjectMeta, suffix), clusterv1.MachinePoolStatus{}
	mp.Spec.ProviderIDList, mp.Spec.Template.Spec.ProviderID = nil, ""
	mp.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{
		APIGroup: infrav1.GroupVersion.Group, Kind: infrav1.PoolKind, Name: converted.Name,
	}
	if err := errors.Join(c.appendObject(mp), c.appendObject(converted)); err != nil || config == nil {
		return err
	}
	return c.appendObject(config)
}

// buildPool reports what the library rejects or warns of in the variables.
func (c *poolConverter) buildPool(meta metav1.ObjectMeta) (*infrav1.ScaleSetMachinePool, error) {
	warnings, err := c.variables.Validate()
	for _, fault := range pool.Faults(err) {
		c.addUnsupported("variable "+fault.Field, "%s", fault.Message)
	}
	for _, warning := range warnings {
		c.addNote("variables", warning.String())
	}
	c.spec.Variables.Raw, err = json.Marshal(c.variables)
	return &infrav1.ScaleSetMachinePool{
		TypeMeta:   metav1.TypeMeta{APIVersion: infrav1.GroupVersion.String(), Kind: infrav1.PoolKind},
		ObjectMeta: meta, Spec: c.spec,
	}, err
}

// convertBootstrap points the MachinePool at a copy of its config. It returns nil unless that is a KubeadmConfig.
func (c *Conversion) convertBootstrap(
	objects manifest,
	p *poolConverter,
	suffix string,
) (*bootstrapv1.KubeadmConfig, error) {
	bootstrap := &p.machinePool.Spec.Template.Spec.Bootstrap
	ref := bootstrap.ConfigRef
	if !ref.IsDefined() {
		return nil, nil
	}
	// A config belongs to one MachinePool.
	bootstrap.ConfigRef.Name, bootstrap.DataSecretName = ref.Name+suffix, nil
	if ref.Kind != "KubeadmConfig" {
		reporter{
			&c.Findings,
			"MachinePool " + p.machinePool.Name,
		}.addUnsupported(
			"spec.template.spec.bootstrap.configRef",
			"only a KubeadmConfig is converted; copy %s %s to the name %s",
			ref.Kind,
			ref.Name,
			ref.Name+suffix,
		)
		return nil, nil
	}
	object := objects.findObject(ref.Kind, p.machinePool.Namespace, ref.Name)
	if object == nil {
		return nil, fmt.Errorf("KubeadmConfig %s is not in the manifest", ref.Name)
	}
	report := c.newReporter(object)
	config, err := report.decodeKubeadmConfig(object)
	if err != nil {
		return nil, err
	}
	config.TypeMeta = metav1.TypeMeta{APIVersion: bootstrapv1.GroupVersion.String(), Kind: ref.Kind}
	config.ObjectMeta, config.Status = report.convertMeta(config.ObjectMeta, suffix), bootstrapv1.KubeadmConfigStatus{}
	if token := &config.Spec.JoinConfiguration.Discovery.BootstrapToken; token.Token != "" {
		token.Token = ""
		report.addNote(
			"spec.joinConfiguration.discovery.bootstrapToken.token",
			"is omitted; Cluster API generates a new one",
		)
	}
	config.Spec.Files = report.removeAzureJSON(config.Spec.Files, &p.spec.AzureCluster)
	p.variables.ExtendIgnition = config.Spec.Format == bootstrapv1.Ignition
	return config, nil
}

// removeAzureJSON removes the file that reads CAPZ's Secret, and names that Secret in options. CAPZ deletes
// the Secret with the old pool, and Cluster API would then stop rotating the new pool's token.
func (r reporter) removeAzureJSON(
	files []bootstrapv1.File,
	options *infrav1.AzureClusterOptions,
) (kept []bootstrapv1.File) {
	for i, file := range files {
		switch path, secret := fmt.Sprintf("spec.files[%d]", i), file.ContentFrom.Secret.Name; {
		case !strings.HasSuffix(secret, CloudProviderSecretSuffix):
			kept = append(kept, file)
		case file.Path != "/etc/kubernetes/azure.json":
			r.addUnsupported(
				path,
				"writes %s from the Secret %s, which CAPZ deletes with its owner; read a copy",
				file.Path,
				secret,
			)
		default:
			options.CloudProviderSecretName = secret
			r.addNote(path, "is omitted; the provider writes azure.json from its own copy of the Secret "+secret)
		}
	}
	return kept
}

// generatedKeyPrefixes start the labels and annotations that describe the old object or its controller's state.
var generatedKeyPrefixes = []string{
	"kubectl.kubernetes.io/", "cluster.x-k8s.io/conversion-data", "cluster.x-k8s.io/cloned-from-",
	clusterv1.MachinePoolNameLabel, "clusterctl.cluster.x-k8s.io/", "sigs.k8s.io/cluster-api-provider-azure",
	"topology.cluster.x-k8s.io/",
}

// convertMeta keeps the namespace, and the labels and annotations that a user sets.
func (r reporter) convertMeta(source metav1.ObjectMeta, suffix string) metav1.ObjectMeta {
	filterKeys := func(path string, entries map[string]string) map[string]string {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if slices.ContainsFunc(
				generatedKeyPrefixes,
				func(prefix string) bool { return strings.HasPrefix(key, prefix) },
			) {
				delete(entries, key)
				r.addNote(path, key+" is omitted, since it describes the old object")
			}
		}
		return entries
	}
	return metav1.ObjectMeta{
		Namespace: source.Namespace,
		Name:      source.Name + suffix,
		Labels: filterKeys(
			"metadata.labels",
			source.Labels,
		),
		Annotations: filterKeys("metadata.annotations", source.Annotations),
	}
}

func (c *Conversion) appendObject(object metav1.Object) error {
	text, err := yaml.Marshal(object)
	if len(c.Manifest) > 0 {
		c.Manifest = append(c.Manifest, "---\n"...)
	}
	c.Manifest = append(c.Manifest, text...)
	return err
}
