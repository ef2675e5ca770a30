package provider

import (
	"context"
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// Two wrong lists in a row get a live instance's Machine deleted. When the
// instance shows again, that deletion must not cost the instance too.
func TestOurOwnDeletionIsNoWish(t *testing.T) {
	const id = "azure:///instance"
	listed := driver.Status{ProviderIDList: []string{id}, Outputs: pool.Outputs{Instances: []pool.Instance{{ProviderID: id, State: "running"}}}}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The controller may stop after any number of its two deletions.
	for deletions := range 3 {
		scheme, err := NewScheme()
		must(err)
		left := deletions
		s := &scope{
			pool:        &infrav1.ScaleSetMachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "p"}},
			machinePool: &clusterv1.MachinePool{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: clusterv1.MachinePoolSpec{ClusterName: "c"}},
			cluster:     &clusterv1.Cluster{},
			events:      &events.FakeRecorder{},
			client: fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&infrav1.ScaleSetMachine{}).WithInterceptorFuncs(interceptor.Funcs{
				Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
					if left--; left < 0 {
						return errors.New("stopped")
					}
					return c.Delete(ctx, o, options...)
				},
			}).Build(),
		}
		ctx, name := t.Context(), s.memberName(id)
		must(s.syncMachines(ctx, listed))
		must(s.client.Create(ctx, &clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name, Labels: s.machinePoolLabels(), Finalizers: []string{clusterv1.MachineFinalizer}},
			Spec:       clusterv1.MachineSpec{InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: infrav1.MachineKind, Name: name}},
		}))
		must(s.readMachines(ctx, nil))
		if err := s.syncMachines(ctx, driver.Status{}); (err == nil) != (deletions == 2) {
			t.Fatalf("after %d deletions: %v", deletions, err)
		}

		for range 2 {
			must(s.readMachines(ctx, nil))
			if len(s.wishes()) > 0 {
				t.Errorf("after %d deletions, the instance is to be removed", deletions)
			}
			must(s.syncMachines(ctx, listed))
		}
		if m := s.members[name]; m.deleting() != (deletions > 0) || deletions == 0 && len(m.ours.Finalizers) != 1 {
			t.Errorf("after %d deletions: %+v and %+v", deletions, m.ours, m.machine)
		}
	}
}
