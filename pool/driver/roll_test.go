package driver_test

import (
	"context"
	"path"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

type cluster struct{} // Yours reads and writes Kubernetes objects.

func (cluster) Nodes(context.Context) ([]pool.Node, error)               { return nil, nil }
func (cluster) Publish(context.Context, driver.Status) error             { return nil }
func (cluster) SaveState(context.Context, pool.State) error              { return nil }
func (cluster) Drain(context.Context, driver.DrainRequest) (bool, error) { return true, nil }

func TestCreateAndRoll(t *testing.T) {
	azure := azuretest.New()
	d, _ := driver.New(azure.Credential(), &driver.Options{Client: azure.ClientOptions(), Now: azure.Now})
	req := driver.Request{Inputs: azuretest.Inputs("workers"), NoReadiness: true}
	for _, version := range []string{"v1.31.4", "v1.32.0"} {
		req.Inputs.KubernetesVersion = &version
		for range 20 {
			result, err := d.Reconcile(t.Context(), req, cluster{})
			if err != nil {
				t.Fatal(err)
			}
			req.State = result.State
			azure.Advance(result.RequeueAfter)
		}
		if vms := azure.Instances(); len(vms) != 3 || !vms[0].Works || path.Base(vms[0].Image) != version[1:] {
			t.Fatalf("want 3 instances of %s, got %+v", version, vms)
		}
	}
}
