package provider

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/capz"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// scope is one reconcile of one pool, and the driver's [driver.Kubernetes].
type scope struct {
	client      client.Client
	events      events.EventRecorder
	connections *connections
	// readOnly is set in the webhook.
	readOnly bool

	pool *infrav1.ScaleSetMachinePool
	// machinePool and cluster are nil if they are gone, which only a deletion survives.
	machinePool *clusterv1.MachinePool
	cluster     *clusterv1.Cluster
	// azureCluster is nil outside a CAPZ cluster.
	azureCluster *capz.Cluster
	// exportsSecret and bootstrapData are empty if their Secret does not exist.
	exportsSecret, bootstrapData corev1.Secret
	// exports are the Secret's, or are derived from azureCluster. exportsError is why they cannot be derived.
	exports      []byte
	exportsError error
	bootstrap    bootstrapRecord
	// bootstrapWait says why the bootstrap data does not match the config yet, or is empty.
	bootstrapWait string
	// scaleSetName, image and model describe what the inputs ask for.
	scaleSetName, image string
	model               modelDigests
	// members are by the name that a Machine shares with its ScaleSetMachine.
	members map[string]member

	// The driver's calls fill in the rest.
	workload    *workload      // nil unless Nodes reached the cluster
	unreachable error          // why Nodes did not
	published   *driver.Status // nil unless Publish succeeded
	// drains has every member that Drain was asked about, with what holds it, if anything.
	drains map[string]string
	// removals are those of the plan's steps, by provider ID.
	removals map[string]removal
}

func (s *scope) readOwners(ctx context.Context) (err error) {
	if s.machinePool, err = util.GetOwnerMachinePool(ctx, s.client, s.pool.ObjectMeta); client.IgnoreNotFound(err) != nil {
		return err
	}
	if s.clusterName() == "" {
		return nil
	}
	s.cluster, err = util.GetClusterByName(ctx, s.client, s.pool.Namespace, s.clusterName())
	if apierrors.IsNotFound(err) && (s.deleting() || s.machinePool == nil) {
		return nil
	}
	return err
}

// clusterName is part of the pool's identity in Azure. Anyone can edit the
// label, so that counts only once the MachinePool is gone.
func (s *scope) clusterName() string {
	if s.machinePool != nil {
		return s.machinePool.Spec.ClusterName
	}
	return s.pool.Labels[clusterv1.ClusterNameLabel]
}

func (s *scope) deleting() bool { return !s.pool.DeletionTimestamp.IsZero() }

func (s *scope) paused() bool {
	return annotations.HasPaused(s.pool) || s.machinePool != nil && annotations.HasPaused(s.machinePool) ||
		s.cluster != nil && ptr.Deref(s.cluster.Spec.Paused, false)
}

// readSources reads the objects behind the inputs, other than the owners.
func (s *scope) readSources(ctx context.Context) (err error) {
	if err := errors.Join(s.parseBootstrapRecord(), s.readAzureCluster(ctx)); err != nil {
		return err
	}
	if err := s.readExports(ctx); err != nil || s.machinePool == nil {
		return err
	}
	s.bootstrapData, err = s.secret(ctx, ptr.Deref(s.machinePool.Spec.Template.Spec.Bootstrap.DataSecretName, ""))
	return err
}

// secret returns an empty Secret for one that does not exist yet.
func (s *scope) secret(ctx context.Context, name string) (secret corev1.Secret, err error) {
	if name == "" {
		return secret, nil
	}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: s.pool.Namespace, Name: name}, &secret); client.IgnoreNotFound(err) != nil {
		return secret, fmt.Errorf("reading the Secret %s: %w", name, err)
	}
	return secret, nil
}

// readObject reads an object of another provider.
func (s *scope) readObject(
	ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey,
) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	if err := s.client.Get(ctx, key, object); err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, key, err)
	}
	return object, nil
}

// SaveState returns once the API server has stored the state.
func (s *scope) SaveState(ctx context.Context, state pool.State) error {
	return s.patchPool(ctx, func() { metav1.SetMetaDataAnnotation(&s.pool.ObjectMeta, infrav1.StateAnnotation, state.String()) })
}

// Publish writes the list by which Cluster API keeps or deletes Nodes. It has
// the IDs that only this one list from Azure lacks, too.
func (s *scope) Publish(ctx context.Context, status driver.Status) error {
	err := s.patchPool(ctx, func() {
		// The provider ID outlives the scale set, as the sign that the pool has had one.
		s.pool.Spec.ProviderID = ptr.Deref(status.Outputs.ProviderID, s.pool.Spec.ProviderID)
		s.pool.Spec.ProviderIDList = status.ProviderIDList
	})
	if err == nil {
		status.Counts.UpToDate = s.countUpToDate(status.Outputs)
		s.published = &status
	}
	return err
}

func (s *scope) patchPool(ctx context.Context, edit func()) error {
	return patch(ctx, s.client, s.pool, edit)
}

// patch sends what edit changes in o, if anything. It fails if o has changed
// since it was read, so a plan stops when its pool is edited or paused under it.
func patch(ctx context.Context, c client.Client, o client.Object, edit func()) error {
	return merge(ctx, c, o, edit, client.MergeFromWithOptimisticLock{})
}

// merge is patch for an object that others keep changing, such as a Node or a
// Machine, and for an edit that does not depend on those changes.
func merge(ctx context.Context, c client.Client, o client.Object, edit func(), options ...client.MergeFromOption) error {
	before := o.DeepCopyObject().(client.Object)
	edit()
	if equality.Semantic.DeepEqual(before, o) {
		return nil
	}
	return c.Patch(ctx, o, client.MergeFromWithOptions(before, options...))
}
