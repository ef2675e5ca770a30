package provider

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func (s *scope) updateMachineStatus(ctx context.Context, m member, instance pool.Instance) error {
	before := m.ours.DeepCopy()
	setInstanceStatus(m.ours, instance)
	outdated := s.listOutdated(instance)
	m.ours.Status.UpToDate, m.ours.Status.Outdated = len(outdated) == 0, strings.Join(outdated, ",")
	s.setRemovalStatus(m, instance)
	if equality.Semantic.DeepEqual(before, m.ours) {
		return nil
	}
	// A merge patch would omit an upToDate that starts as false.
	before.Status.UpToDate = !m.ours.Status.UpToDate
	if err := s.client.Status().Patch(ctx, m.ours, client.MergeFrom(before)); err != nil {
		return err
	}
	s.reportRemovalProgress(before, m.ours)
	return nil
}

func setInstanceStatus(m *infrav1.ScaleSetMachine, instance pool.Instance) {
	m.Status.Initialization.Provisioned = true
	m.Status.FailureDomain = ptr.Deref(instance.FailureDomain, "")
	m.Status.NodeName, m.Status.Interruptible = instance.NodeName, instance.Spot
	// A failed list of network interfaces gives fewer addresses, and removes none.
	if len(instance.Addresses) >= len(m.Status.Addresses) {
		m.Status.Addresses = nil
		for _, a := range instance.Addresses {
			address := clusterv1.MachineAddress{Type: clusterv1.MachineAddressType(a.Type), Address: a.Address}
			m.Status.Addresses = append(m.Status.Addresses, address)
		}
	}
	var message string
	if instance.FailureCode != "" {
		message = "provisioning failed with Azure's code " + instance.FailureCode
	} else if instance.State == health.Degraded {
		message = "provisioning failed, and Azure's list has no code; see the pool's condition Warning"
	}
	setCondition(m, clusterv1.ReadyCondition, instance.State == health.Running, reasonOf(instance.State), message)
}
