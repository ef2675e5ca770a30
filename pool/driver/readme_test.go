package driver_test

import (
	"path"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

func TestRollDrainsEveryNode(t *testing.T) {
	azure := azuretest.New()
	cluster := azuretest.NewCluster(azure) // Yours reads and writes Kubernetes objects.
	cluster.SetDrainDuration(time.Minute)
	d, err := driver.New(azure.Credential(), &driver.Options{Client: azure.ClientOptions(), Now: azure.Now})
	if err != nil {
		t.Fatal(err)
	}
	inputs := azuretest.Inputs("workers")
	for _, version := range []string{"v1.31.4", "v1.32.0"} {
		inputs.KubernetesVersion = &version
		for range 60 {
			result, err := d.Reconcile(t.Context(), driver.Request{Inputs: inputs, State: cluster.State()}, cluster)
			if err != nil {
				t.Fatal(err)
			}
			azure.Advance(result.RequeueAfter)
		}
		if vms := azure.Instances(); len(vms) != 3 || path.Base(vms[0].Image) != version[1:] {
			t.Fatalf("got %+v, want 3 instances of %s", vms, version)
		}
	}
	if undrained := cluster.Undrained(); len(undrained) > 0 {
		t.Errorf("%v were deleted with pods on them", undrained)
	}
}
