package capz

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1" //nolint:staticcheck // CAPZ uses it.
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // CAPZ uses it.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kubeadmconversion "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/conversion"
	coreconversion "sigs.k8s.io/cluster-api/core/webhooks/conversion"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// MaxManifestSize is the largest manifest that [Convert] accepts, in bytes.
const MaxManifestSize = 16 << 20

type manifest []*unstructured.Unstructured

// parseManifest accepts UTF-8, UTF-16 with a byte order mark, and the Lists that kubectl prints.
func parseManifest(text []byte) (objects manifest, err error) {
	if len(text) > MaxManifestSize {
		return nil, fmt.Errorf("the manifest exceeds the limit of %d bytes", MaxManifestSize)
	}
	decoded := transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(encoding.Nop.NewDecoder()))
	documents := utilyaml.NewYAMLReader(bufio.NewReader(decoded))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err == nil {
			err = objects.appendDocument(document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func (m *manifest) appendDocument(document []byte) error {
	text, err := yaml.YAMLToJSONStrict(document)
	if err != nil || string(text) == "null" {
		return err
	}
	// The error of Unstructured's own decoder would quote the whole document, which may be a Secret.
	object := &unstructured.Unstructured{}
	if strictjson.UnmarshalCaseSensitivePreserveInts(text, &object.Object) != nil || object.GetKind() == "" {
		return errors.New("it is not an object with a kind")
	}
	if !object.IsList() {
		*m = append(*m, object)
		return nil
	}
	return object.EachListItem(func(item runtime.Object) error {
		*m = append(*m, item.(*unstructured.Unstructured))
		return nil
	})
}

// findObject returns nil if there is no such object.
func (m manifest) findObject(kind, namespace, name string) *unstructured.Unstructured {
	for _, object := range m {
		if object.GetKind() == kind && object.GetNamespace() == namespace && object.GetName() == name {
			return object
		}
	}
	return nil
}

// findOwner returns the MachinePool of an AzureMachinePool, or nil.
func (m manifest) findOwner(pool *unstructured.Unstructured) *unstructured.Unstructured {
	for _, object := range m {
		ref, _, _ := unstructured.NestedMap(object.Object, "spec", "template", "spec", "infrastructureRef")
		if object.GetKind() == "MachinePool" && object.GetNamespace() == pool.GetNamespace() &&
			ref["kind"] == pool.GetKind() && ref["name"] == pool.GetName() {
			return object
		}
	}
	return nil
}

// findAzureCluster returns nil if there is none. Without the Cluster, it assumes that both have the same name.
func (m manifest) findAzureCluster(mp *clusterv1.MachinePool) (*Cluster, error) {
	name := mp.Spec.ClusterName
	if cluster := m.findObject("Cluster", mp.Namespace, name); cluster != nil {
		name, _, _ = unstructured.NestedString(cluster.Object, "spec", "infrastructureRef", "name")
	}
	if object := m.findObject(ClusterKind, mp.Namespace, name); object != nil {
		return ParseCluster(object)
	}
	return nil, nil
}

// decodeStrict reports each field of object that target does not have.
func (r reporter) decodeStrict(object *unstructured.Unstructured, target any) error {
	text, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	unknownFields, err := strictjson.UnmarshalStrict(text, target, strictjson.DisallowUnknownFields)
	if err != nil {
		return fmt.Errorf("decoding %s: %w", object.GetKind(), err)
	}
	for _, unknown := range unknownFields {
		if field, ok := errors.AsType[strictjson.FieldError](unknown); ok {
			r.addUnsupported(field.FieldPath(), "has no equivalent")
		}
	}
	return nil
}

// decodeMachinePool converts v1beta1 as Cluster API's webhook does.
func (r reporter) decodeMachinePool(object *unstructured.Unstructured) (*clusterv1.MachinePool, error) {
	return decodeVersions(r, object, func(old *clusterv1beta1.MachinePool, hub *clusterv1.MachinePool) error {
		return coreconversion.ConvertMachinePoolV1Beta1ToHub(context.Background(), old, hub)
	})
}

func (r reporter) decodeKubeadmConfig(object *unstructured.Unstructured) (*bootstrapv1.KubeadmConfig, error) {
	return decodeVersions(r, object, func(old *bootstrapv1beta1.KubeadmConfig, hub *bootstrapv1.KubeadmConfig) error {
		if old.Spec.UseExperimentalRetryJoin { //nolint:staticcheck // The conversion drops it.
			r.addUnsupported("spec.useExperimentalRetryJoin", "does not exist in v1beta2")
		}
		return kubeadmconversion.ConvertKubeadmConfigV1Beta1ToHub(context.Background(), old, hub)
	})
}

func decodeVersions[Old, Hub any](
	r reporter,
	object *unstructured.Unstructured,
	convert func(*Old, *Hub) error,
) (*Hub, error) {
	old, hub := new(Old), new(Hub)
	switch object.GroupVersionKind().Version {
	case "v1beta2":
		return hub, r.decodeStrict(object, hub)
	case "v1beta1":
		if err := r.decodeStrict(object, old); err != nil {
			return nil, err
		}
		return hub, convert(old, hub)
	}
	return nil, fmt.Errorf("%s has apiVersion %q, expected v1beta1 or v1beta2", r.object, object.GetAPIVersion())
}
