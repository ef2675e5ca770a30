package azuretest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// A version roll with slow drains and expiring join tokens loses no Node.
func ExampleCluster() {
	azure := azuretest.New()
	cluster := azuretest.NewCluster(azure)
	cluster.SetDrainDuration(2 * time.Minute)
	cluster.RotateTokens(5*time.Minute, 15*time.Minute)
	d, err := driver.New(azure.Credential(), &driver.Options{Client: azure.ClientOptions(), Now: azure.Now})
	if err != nil {
		log.Fatal(err)
	}

	in := azuretest.Inputs("workers")
	for _, version := range []string{"v1.31.4", "v1.32.0"} {
		in.KubernetesVersion = &version
		for settled := false; !settled; {
			in.BootstrapData = cluster.BootstrapData()
			result, err := d.Reconcile(context.Background(), driver.Request{Inputs: in, State: cluster.State()}, cluster)
			if err != nil {
				log.Fatal(err)
			}
			settled = result.Plan.Settled
			azure.Advance(result.RequeueAfter)
		}
	}

	for _, node := range cluster.NodeStates() {
		fmt.Println(node.Name, "holds pods:", node.HoldsPods, "published:", node.Published)
	}
	fmt.Println("undrained:", cluster.Undrained(), "unpublished:", cluster.Unpublished())
	// Output:
	// workers-c4aa909d000000 holds pods: true published: true
	// workers-c4aa909d000001 holds pods: true published: true
	// workers-c4aa909d000002 holds pods: true published: true
	// undrained: [] unpublished: []
}
