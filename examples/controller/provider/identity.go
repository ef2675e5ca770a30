package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/capz"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// Identity is an Azure identity that is federated with the controller's service account.
// The zero value is the controller's own.
type Identity struct{ TenantID, ClientID string }

var (
	errIdentityNotAllowed = errors.New("no identity is allowed")
	errIdentityUnusable   = errors.New("the identity is unusable")
)

// drivers has one driver for each identity, so that no pool reads a list that another identity made.
type drivers struct {
	newDriver             func(Identity) (*driver.Driver, error)
	ownIdentityNamespaces []string

	mu         sync.Mutex
	byIdentity map[Identity]*driver.Driver
}

// getDriver returns the driver of the cluster's identity, or else of the controller's own.
func (d *drivers) getDriver(ctx context.Context, s *scope) (*driver.Driver, error) {
	identity, absence, err := s.readClusterIdentity(ctx)
	if err != nil {
		return nil, err
	}
	isListed := slices.Contains(d.ownIdentityNamespaces, s.pool.Namespace) ||
		slices.Contains(d.ownIdentityNamespaces, "*")
	if absence != "" && !isListed {
		return nil, fmt.Errorf("%w: %s, and the controller's flag --own-identity-namespaces does not list namespace %s",
			errIdentityNotAllowed, absence, s.pool.Namespace)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byIdentity[identity] == nil {
		created, err := d.newDriver(identity)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errIdentityUnusable, err)
		}
		d.byIdentity[identity] = created
	}
	return d.byIdentity[identity], nil
}

// readClusterIdentity returns the cluster's workload identity. If the cluster has none, absence says why.
func (s *scope) readClusterIdentity(ctx context.Context) (identity Identity, absence string, err error) {
	key := s.getIdentityKey()
	if key.Name == "" {
		return identity, "the Cluster has no AzureCluster with spec.identityRef", nil
	}
	name := capz.IdentityKind + " " + key.String()
	object, err := s.readObject(ctx, capz.GroupVersion.WithKind(capz.IdentityKind), key)
	if err != nil {
		return identity, "", fmt.Errorf("%w: %w", errIdentityUnusable, err)
	}
	parsed, err := capz.ParseIdentity(object)
	if err != nil {
		return identity, "", fmt.Errorf("%w: %w", errIdentityUnusable, err)
	}
	var namespace corev1.Namespace
	if err := s.client.Get(ctx, client.ObjectKey{Name: s.pool.Namespace}, &namespace); err != nil {
		return identity, "", err
	}
	switch allowed, err := parsed.AllowsNamespace(&namespace); {
	case err != nil:
		return identity, "", fmt.Errorf("%w: %s: %w", errIdentityUnusable, name, err)
	case !allowed:
		return identity, "", fmt.Errorf("%w: spec.allowedNamespaces of %s does not include namespace %s",
			errIdentityNotAllowed, name, namespace.Name)
	case parsed.Spec.Type != capz.WorkloadIdentity:
		return identity, fmt.Sprintf("%s has type %q, not %s", name, parsed.Spec.Type, capz.WorkloadIdentity), nil
	case parsed.Spec.TenantID == "" || parsed.Spec.ClientID == "":
		// An empty ID would select the controller's own.
		return identity, "", fmt.Errorf("%w: %s needs spec.tenantID and spec.clientID", errIdentityUnusable, name)
	}
	return Identity{TenantID: parsed.Spec.TenantID, ClientID: parsed.Spec.ClientID}, "", s.patchPool(ctx, func() {
		metav1.SetMetaDataAnnotation(&s.pool.ObjectMeta, infrav1.IdentityAnnotation, key.String())
	})
}

// getIdentityKey falls back on the annotation once the AzureCluster is deleted.
// Users can edit the annotation, so allowedNamespaces applies to it too.
func (s *scope) getIdentityKey() client.ObjectKey {
	if s.azureCluster != nil {
		return s.azureCluster.IdentityKey()
	}
	namespace, name, _ := strings.Cut(s.pool.Annotations[infrav1.IdentityAnnotation], "/")
	return client.ObjectKey{Namespace: namespace, Name: name}
}
