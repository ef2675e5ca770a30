package driver_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// A pool is created, rolled to a new version and deleted.
func Example() {
	azure := azuretest.New()
	d, err := driver.New(azure.Credential(), &driver.Options{Client: azure.ClientOptions(), Now: azure.Now})
	if err != nil {
		log.Fatal(err)
	}
	cluster := azuretest.NewCluster(azure) // A controller implements driver.Kubernetes on its own objects.
	settle := func(req driver.Request) driver.Result {
		for {
			req.State = cluster.State()
			result, err := d.Reconcile(context.Background(), req, cluster)
			if err != nil {
				log.Fatal(err)
			}
			if result.Plan.Settled {
				return result
			}
			azure.Advance(result.RequeueAfter) // A controller would return this to its queue.
		}
	}

	in := azuretest.Inputs("workers")
	capacity := settle(driver.Request{Inputs: in}).Status.Size.Node()
	fmt.Println(len(cluster.Status().ProviderIDList), "members, each with", capacity.CPU, "CPUs and", capacity.Memory)

	version := "v1.32.0"
	in.KubernetesVersion = &version
	settle(driver.Request{Inputs: in})
	fmt.Println(len(cluster.Undrained()), "Nodes were removed without a drain")

	fmt.Println("gone:", settle(driver.Request{Inputs: in, Deleting: true}).Gone)
	// Output:
	// 3 members, each with 4 CPUs and 16Gi
	// 0 Nodes were removed without a drain
	// gone: true
}

// A throttled reconcile returns at once, and says when to come back.
func ExampleAzureError() {
	azure := azuretest.New()
	d, err := driver.New(azure.Credential(), &driver.Options{Client: azure.ClientOptions(), Now: azure.Now})
	if err != nil {
		log.Fatal(err)
	}
	azure.Throttle(2 * time.Minute)

	result, err := d.Reconcile(context.Background(), driver.Request{Inputs: azuretest.Inputs("workers")}, azuretest.NewCluster(azure))
	if refused := new(driver.AzureError); errors.As(err, &refused) {
		fmt.Println(refused.StatusCode, refused.Code, result.RequeueAfter)
	}
	// Output: 429 TooManyRequests 2m0s
}
