package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// member is the two objects that stand for one instance. Either may be nil,
// since ours is created first and is deleted first.
type member struct {
	ours    *infrav1.ScaleSetMachine
	machine *clusterv1.Machine
}

func (m member) deleting() bool {
	return m.ours != nil && !m.ours.DeletionTimestamp.IsZero() || m.machine != nil && !m.machine.DeletionTimestamp.IsZero()
}

// requested reports whether someone other than Drain has deleted either object.
func (m member) requested() bool {
	return m.deleting() && !metav1.HasAnnotation(m.ours.ObjectMeta, infrav1.DrainAnnotation)
}

// has reports whether the Machine has an annotation.
func (m member) has(annotation string) bool {
	return m.machine != nil && metav1.HasAnnotation(m.machine.ObjectMeta, annotation)
}

// memberName is unique in the namespace, and fits a label's value.
func (s *scope) memberName(providerID string) string {
	sum := sha256.Sum256([]byte(providerID))
	return fmt.Sprintf("%s-%x", strings.TrimRight(fmt.Sprintf("%.50s", s.pool.Name), ".-"), sum[:6])
}

// machinePoolLabels are those by which Cluster API finds both kinds of machine.
func (s *scope) machinePoolLabels() client.MatchingLabels {
	return client.MatchingLabels{
		clusterv1.ClusterNameLabel:     s.clusterName(),
		clusterv1.MachinePoolNameLabel: format.MustFormatValue(s.machinePool.Name),
	}
}

// poolIndex is the cache's index of both kinds of machine, by [getPoolIndexValues].
const poolIndex = "pool"

func getPoolIndexValues(o client.Object) []string {
	return []string{formatPoolIndexValue(o.GetLabels())}
}

func formatPoolIndexValue(labels map[string]string) string {
	return labels[clusterv1.ClusterNameLabel] + "/" + labels[clusterv1.MachinePoolNameLabel]
}

// readMachines must run after readOwners. cluster-autoscaler marks a Machine and then lowers replicas,
// so an uncached read in the opposite order never misses the mark. Only a settled pool uses the cache.
func (s *scope) readMachines(ctx context.Context, cache client.Reader) error {
	if s.isUnchangedSinceSettled() {
		selector := client.MatchingFields{poolIndex: formatPoolIndexValue(s.machinePoolLabels())}
		if s.listMembers(ctx, cache, selector, selector) == nil && s.areMembersSettled() {
			return nil
		}
	}
	var machineSelector client.ListOption
	if s.machinePool != nil {
		machineSelector = s.machinePoolLabels()
	}
	ourSelector := client.MatchingLabels{infrav1.PoolLabel: format.MustFormatValue(s.pool.Name)}
	return s.listMembers(ctx, s.client, ourSelector, machineSelector)
}

func (s *scope) isUnchangedSinceSettled() bool {
	settled := conditions.Get(s.pool, infrav1.SettledCondition)
	return !s.deleting() && settled != nil && settled.Status == metav1.ConditionTrue &&
		settled.ObservedGeneration == s.pool.Generation &&
		ptr.Equal(s.machinePool.Spec.Replicas, &s.pool.Status.Replicas)
}

// areMembersSettled reports whether there is one member for each published ID, and none is to be removed.
func (s *scope) areMembersSettled() bool {
	for _, id := range s.pool.Spec.ProviderIDList {
		if m := s.members[s.memberName(id)]; m.ours == nil || m.machine == nil || m.deleting() || m.needsRemediation() {
			return false
		}
	}
	return len(s.members) == len(s.pool.Spec.ProviderIDList)
}

// listMembers lists no Machines if machineSelector is nil.
func (s *scope) listMembers(
	ctx context.Context, reader client.Reader, ourSelector, machineSelector client.ListOption,
) error {
	namespace := client.InNamespace(s.pool.Namespace)
	var ours infrav1.ScaleSetMachineList
	if err := reader.List(ctx, &ours, namespace, ourSelector); err != nil {
		return err
	}
	var machines clusterv1.MachineList
	if machineSelector != nil {
		if err := reader.List(ctx, &machines, namespace, machineSelector); err != nil {
			return err
		}
	}
	s.members = map[string]member{}
	for i, m := range ours.Items {
		s.members[m.Name] = member{ours: &ours.Items[i]}
	}
	for i, m := range machines.Items {
		if ref := m.Spec.InfrastructureRef; ref.Kind == infrav1.MachineKind {
			s.members[ref.Name] = member{ours: s.members[ref.Name].ours, machine: &machines.Items[i]}
		}
	}
	return nil
}

// wishes returns an entry for each Machine that asks something for its instance.
func (s *scope) wishes() (wishes []pool.Node) {
	// A cascading deletion can reach the Machines before it reaches our pool.
	// Those go with the pool, and must not be drained and replaced one by one.
	if s.deleting() || !s.machinePool.DeletionTimestamp.IsZero() || !s.cluster.DeletionTimestamp.IsZero() {
		return nil
	}
	for _, m := range s.members {
		// With no finalizer, it is we who are deleting it: see retire.
		if m.ours != nil && controllerutil.ContainsFinalizer(m.ours, infrav1.Finalizer) {
			// An entry with no wish would say that the Node is not Ready.
			remove, removeFirst := m.requested() || m.needsRemediation(), m.has(clusterv1.DeleteMachineAnnotation)
			if remove || removeFirst {
				wishes = append(wishes, pool.Node{ID: m.ours.Spec.ProviderID, Remove: remove, RemoveFirst: removeFirst})
			}
		}
	}
	return wishes
}

// syncMachines keeps a ScaleSetMachine for each published ID, and no other. That
// of an ID which only this one list lacks stays as it is.
func (s *scope) syncMachines(ctx context.Context, status driver.Status) error {
	var errs []error
	published := map[string]bool{}
	for _, id := range status.ProviderIDList {
		published[s.memberName(id)] = true
	}
	for name, m := range s.members {
		if !published[name] {
			errs = append(errs, s.retire(ctx, m))
		}
	}
	for _, instance := range status.Outputs.Instances {
		if m := s.members[s.memberName(instance.ProviderID)]; !s.deleting() {
			errs = append(errs, s.keep(ctx, instance))
		} else if m.ours != nil && published[m.ours.Name] {
			errs = append(errs, s.updateMachineStatus(ctx, m, instance))
		}
	}
	return errors.Join(errs...)
}

// retire deletes both objects of an instance that is gone. The finalizer goes
// first, so that this deletion can never be read as a wish.
func (s *scope) retire(ctx context.Context, m member) error {
	if m.ours != nil && controllerutil.ContainsFinalizer(m.ours, infrav1.Finalizer) {
		if err := patch(ctx, s.client, m.ours, func() { controllerutil.RemoveFinalizer(m.ours, infrav1.Finalizer) }); client.IgnoreNotFound(err) != nil {
			return err
		}
		s.reportRemovalEnd(m.ours)
	}
	if m.machine != nil && m.machine.DeletionTimestamp.IsZero() {
		if err := s.client.Delete(ctx, m.machine); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	// Cluster API would delete ours too, but only after draining a Node that is dead.
	if m.ours != nil {
		return client.IgnoreNotFound(s.client.Delete(ctx, m.ours))
	}
	return nil
}

// keep creates or updates the ScaleSetMachine of a listed instance.
func (s *scope) keep(ctx context.Context, instance pool.Instance) (err error) {
	name := s.memberName(instance.ProviderID)
	m := s.members[name]
	_, draining := s.drains[name]
	switch {
	case m.ours == nil && m.deleting():
		// The instance is back in the list. A new object would turn the deletion
		// of its old Machine into a wish, so that Machine must go first.
		return nil
	case m.ours == nil:
		m.ours, err = s.create(ctx, instance.ProviderID)
	case !m.deleting():
		err = patch(ctx, s.client, m.ours, func() {
			controllerutil.AddFinalizer(m.ours, infrav1.Finalizer)
			s.annotateModel(m.ours)
		})
	case instance.Leaving == "" && !draining:
		// A lost State forgets the removal, but the Machine's deletion cannot be
		// called off. Without the annotation it counts as a request.
		err = merge(ctx, s.client, m.ours, func() { delete(m.ours.Annotations, infrav1.DrainAnnotation) })
	}
	if err != nil {
		return err
	}
	return errors.Join(
		s.updateMachineStatus(ctx, m, instance), s.clearRemediation(ctx, m), s.copyTimeouts(ctx, m.machine),
	)
}

// copyTimeouts gives a Machine the MachinePool's deletion timeouts, which Cluster
// API does not pass on. A change reaches a drain that has begun, too.
func (s *scope) copyTimeouts(ctx context.Context, machine *clusterv1.Machine) error {
	if machine == nil {
		return nil
	}
	timeouts := s.machinePool.Spec.Template.Spec.Deletion
	// Cluster API's webhook gives this one a default, and would put it back each time.
	timeouts.NodeDeletionTimeoutSeconds = cmp.Or(timeouts.NodeDeletionTimeoutSeconds, machine.Spec.Deletion.NodeDeletionTimeoutSeconds)
	return client.IgnoreNotFound(merge(ctx, s.client, machine, func() { machine.Spec.Deletion = timeouts }))
}

func (s *scope) create(ctx context.Context, providerID string) (*infrav1.ScaleSetMachine, error) {
	m := &infrav1.ScaleSetMachine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:  s.pool.Namespace,
			Name:       s.memberName(providerID),
			Labels:     s.machinePoolLabels(),
			Finalizers: []string{infrav1.Finalizer},
		},
		Spec: infrav1.ScaleSetMachineSpec{ProviderID: providerID},
	}
	m.Labels[infrav1.PoolLabel] = format.MustFormatValue(s.pool.Name)
	s.annotateModel(m)
	// The pool is a plain owner, because Cluster API makes the Machine the controller.
	if err := controllerutil.SetOwnerReference(s.pool, m, s.client.Scheme()); err != nil {
		return nil, err
	}
	return m, s.client.Create(ctx, m)
}
