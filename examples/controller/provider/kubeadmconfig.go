package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A ClusterClass edits a KubeadmConfig in place. Cluster API regenerates the bootstrap data only when it rotates
// the token. So a roll starts when the data changes after an edit of the spec. The data also changes
// with no edit, as in an upgrade of Cluster API, and that starts no roll.

// rotationsAfterEdit is how many rotations can deliver an edit. The first may have read the spec before the edit.
const rotationsAfterEdit = 2

var (
	tokenPattern = regexp.MustCompile(`[a-z0-9]{6}\.[a-z0-9]{16}`)
	tokenPath    = []string{"spec", "joinConfiguration", "discovery", "bootstrapToken", "token"}
)

// configRecord holds the digests of one KubeadmConfig.
type configRecord struct {
	// Spec omits discovery.bootstrapToken, which Cluster API writes.
	Spec string `json:"spec"`
	// Content is the digest of the bootstrap data without its token.
	Content string `json:"content"`
	// Original is the latest Content with no Revision. An edit that restores it reverts the roll.
	Original string `json:"original"`
	// Revision is the Content after the latest edit, and goes into the scale set's name.
	Revision string `json:"revision,omitempty"`
	// RotationsLeft counts down after an edit. Data is then the digest of the data with its token.
	RotationsLeft int    `json:"rotationsLeft,omitempty"`
	Data          string `json:"data,omitempty"`
}

// applyObservation updates the record. data must have been read before the spec.
func (r *configRecord) applyObservation(specDigest string, data []byte) {
	dataDigest, content := computeDigest(data), computeDigest(tokenPattern.ReplaceAll(data, nil))
	if r.Spec == "" {
		*r = configRecord{Spec: specDigest, Content: content, Original: content}
	}
	followsEdit := specDigest != r.Spec || r.RotationsLeft > 0
	switch {
	case specDigest != r.Spec:
		r.Spec, r.Data, r.RotationsLeft = specDigest, dataDigest, rotationsAfterEdit
	case r.RotationsLeft > 0 && dataDigest != r.Data:
		r.Data, r.RotationsLeft = dataDigest, r.RotationsLeft-1
	}
	switch {
	case content == r.Content:
	case followsEdit && content == r.Original:
		r.Revision = ""
	case followsEdit:
		r.Revision = content
	case r.Revision == "":
		r.Original = content
	}
	r.Content = content
}

// readKubeadmConfig returns nil unless the bootstrap data comes from the KubeadmConfig that the MachinePool names.
func (s *scope) readKubeadmConfig(ctx context.Context) (*unstructured.Unstructured, error) {
	ref := s.machinePool.Spec.Template.Spec.Bootstrap.ConfigRef
	if ref.Kind != "KubeadmConfig" || s.bootstrapConfig() != s.desiredBootstrapConfig() ||
		len(s.bootstrapData.Data["value"]) == 0 {
		return nil, nil
	}
	key := client.ObjectKey{Namespace: s.pool.Namespace, Name: ref.Name}
	return s.readObject(ctx, bootstrapv1.GroupVersion.WithKind(ref.Kind), key)
}

// observeKubeadmConfig updates the config's record, and sets s.bootstrapWait while an edit is not in the data.
func (s *scope) observeKubeadmConfig(config *unstructured.Unstructured) error {
	stable := config.DeepCopy()
	token, _, _ := unstructured.NestedString(stable.Object, tokenPath...)
	unstructured.RemoveNestedField(stable.Object, tokenPath[:len(tokenPath)-1]...)
	spec, err := json.Marshal(stable.Object["spec"])
	if err != nil {
		return err
	}
	name, specDigest := s.bootstrapConfig(), computeDigest(spec)
	record := s.bootstrap.Configs[name]
	_, usesFile, _ := unstructured.NestedMap(stable.Object, "spec", "joinConfiguration", "discovery", "file")
	switch {
	case usesFile && record.Spec != "" && record.Spec != specDigest:
		s.bootstrapWait = name + " was edited and uses file discovery, so Cluster API does not regenerate its " +
			"bootstrap data; revert the edit, or point bootstrap.configRef at a new config"
		return nil
	case !usesFile && token == "" && record.Spec == "":
		return nil // Cluster API has written the Secret, and its patch of the spec is pending.
	}
	record.applyObservation(specDigest, s.bootstrapData.Data["value"])
	if record.RotationsLeft == rotationsAfterEdit {
		s.bootstrapWait = "waiting for Cluster API to regenerate the bootstrap data of the edited " + name
	}
	s.bootstrap.Configs[name] = record
	return nil
}

// requestRotation makes Cluster API regenerate the bootstrap data now. It would otherwise take up to 10 minutes,
// and would never happen while an instance has no Node. Cluster API replaces a token that the workload cluster
// does not know, so this writes a random one. The previous token stays valid until it expires.
func (s *scope) requestRotation(ctx context.Context, config *unstructured.Unstructured) error {
	token, _, _ := unstructured.NestedString(config.Object, tokenPath...)
	if token == "" || !bytes.Contains(s.bootstrapData.Data["value"], []byte(token)) {
		return nil // The config has no token, or a rotation is already pending.
	}
	unknownToken, err := tokenutil.GenerateBootstrapToken()
	if err != nil {
		return err
	}
	// The path exists, since it holds token.
	err = patch(
		ctx,
		s.client,
		config,
		func() { _ = unstructured.SetNestedField(config.Object, unknownToken, tokenPath...) },
	)
	if err != nil {
		return fmt.Errorf("requesting a token rotation of %s: %w", s.bootstrapConfig(), err)
	}
	return nil
}
