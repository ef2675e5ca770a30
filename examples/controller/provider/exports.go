package provider

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/capz"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// A pool with derived exports owns a Secret. It holds a copy of azure.json, because CAPZ deletes the
// original together with its AzureMachinePool or AzureMachineTemplate, and the generated SSH public key.
const (
	ownSecretSuffix = "-scaleset-exports"
	sshPublicKeyKey = "ssh-public-key"
)

// readAzureCluster leaves s.azureCluster nil if the Cluster has none.
func (s *scope) readAzureCluster(ctx context.Context) error {
	if s.cluster == nil {
		return nil
	}
	ref := s.cluster.Spec.InfrastructureRef
	if ref.Kind != capz.ClusterKind || ref.APIGroup != capz.GroupVersion.Group {
		return nil
	}
	key := client.ObjectKey{Namespace: s.pool.Namespace, Name: ref.Name}
	object, err := s.readObject(ctx, capz.GroupVersion.WithKind(ref.Kind), key)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	s.azureCluster, err = capz.ParseCluster(object)
	return err
}

// readExports sets s.exports. If there are none it sets s.exportsError and succeeds,
// because the State is enough to publish the instances and to delete the pool.
func (s *scope) readExports(ctx context.Context) (err error) {
	if name := s.pool.Spec.ExportsSecretName; name != "" {
		s.exportsSecret, err = s.secret(ctx, name)
		s.exports = s.exportsSecret.Data["value"]
		return err
	}
	if s.azureCluster == nil {
		s.exportsError = fmt.Errorf("%w: spec.exportsSecretName is not set, and the Cluster has no AzureCluster",
			pool.ErrMissing)
		return nil
	}
	options := s.pool.Spec.AzureCluster
	sourceName := cmp.Or(
		options.CloudProviderSecretName,
		s.clusterName()+"-control-plane"+capz.CloudProviderSecretSuffix,
	)
	source, err := s.secret(ctx, sourceName)
	if err != nil {
		return err
	}
	own, err := s.secret(ctx, s.pool.Name+ownSecretSuffix)
	if err != nil {
		return err
	}
	azureJSON := cmp.Or(string(source.Data[capz.WorkerConfigKey]), string(own.Data[capz.WorkerConfigKey]))
	if azureJSON == "" {
		s.exportsError = fmt.Errorf("%w: the Secret %s is missing or has no key %s; set %s", pool.ErrMissing,
			sourceName, capz.WorkerConfigKey, "spec.azureCluster.cloudProviderSecretName")
		return nil
	}
	if err := s.saveOwnSecret(ctx, &own, azureJSON); err != nil {
		return fmt.Errorf("saving the Secret %s: %w", s.pool.Name+ownSecretSuffix, err)
	}
	options.SSHPublicKey = cmp.Or(options.SSHPublicKey, string(own.Data[sshPublicKeyKey]))
	if s.exports, err = s.azureCluster.BuildExports(options, []byte(azureJSON)); err != nil {
		s.exportsError = fmt.Errorf("%w: AzureCluster %s: %w", pool.ErrInvalid, s.azureCluster.Metadata.Name, err)
	}
	return nil
}

// saveOwnSecret creates or updates the pool's Secret. secret is empty if it does not exist.
func (s *scope) saveOwnSecret(ctx context.Context, secret *corev1.Secret, azureJSON string) error {
	switch {
	case s.readOnly || s.deleting():
		return nil
	case secret.Name != "" && len(secret.Data[sshPublicKeyKey]) == 0:
		return fmt.Errorf("it exists without the key %s, so it is not this pool's", sshPublicKeyKey)
	case secret.Name != "":
		return merge(ctx, s.client, secret, func() { secret.Data[capz.WorkerConfigKey] = []byte(azureJSON) })
	}
	key, err := generateSSHPublicKey()
	if err != nil {
		return err
	}
	secret.ObjectMeta = metav1.ObjectMeta{Namespace: s.pool.Namespace, Name: s.pool.Name + ownSecretSuffix}
	secret.Data = map[string][]byte{capz.WorkerConfigKey: []byte(azureJSON), sshPublicKeyKey: []byte(key)}
	if err := controllerutil.SetOwnerReference(s.pool, secret, s.client.Scheme()); err != nil {
		return err
	}
	return s.client.Create(ctx, secret)
}

// generateSSHPublicKey discards the private key. Azure requires a key even if nobody signs in.
func generateSSHPublicKey() (string, error) {
	public, _, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), nil
}
