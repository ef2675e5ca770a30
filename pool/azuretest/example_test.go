package azuretest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// The SDK's own client creates a scale set. Package driver has an example of a pool's whole life.
func Example() {
	azure := azuretest.New()
	client, err := armcompute.NewVirtualMachineScaleSetsClient(azuretest.SubscriptionID, azure.Credential(), azure.ClientOptions())
	if err != nil {
		log.Fatal(err)
	}
	plan, err := pool.PlanApply(azuretest.Inputs("workers"), pool.Observed{}, pool.State{})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range plan.Steps {
		if step.Kind == pool.CreateScaleSet {
			body, options := step.CreateRequest()
			if _, err := client.BeginCreateOrUpdate(context.Background(), azuretest.ResourceGroup, step.Name, body, options); err != nil {
				log.Fatal(err)
			}
		}
	}

	lift := azure.LimitInstances(2)
	azure.Advance(time.Minute)
	fmt.Println(len(azure.Instances()), "of", azure.ScaleSets()[0].Capacity, "instances fit the quota")

	lift()
	azure.Advance(30 * time.Second)
	for _, i := range azure.Instances() {
		fmt.Println("zone", i.Zone, "works:", i.Works, "has the token:", azure.BootedWith(i.ProviderID, "abcdef.0123456789abcdef"))
	}
	// Output:
	// 2 of 3 instances fit the quota
	// zone 1 works: true has the token: true
	// zone 2 works: true has the token: true
	// zone 3 works: false has the token: true
}

// A pool of GPU machines that take five minutes to boot, in a region where one zone has none left.
func ExampleCloud_FailAllocation() {
	azure := azuretest.New()
	size := azuretest.Size{Name: "Standard_NC24ads_A100_v4", VCPUs: 24, MemoryGiB: 220, GPUs: 1}
	if err := azure.AddSize(size); err != nil {
		log.Fatal(err)
	}
	azure.SlowBoot(5 * time.Minute)
	azure.FailAllocation("2")

	client, err := armcompute.NewVirtualMachineScaleSetsClient(azuretest.SubscriptionID, azure.Credential(), azure.ClientOptions())
	if err != nil {
		log.Fatal(err)
	}
	in := azuretest.Inputs("gpus")
	in.Variables.VMSize = size.Name
	plan, err := pool.PlanApply(in, pool.Observed{}, pool.State{})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range plan.Steps {
		if step.Kind == pool.CreateScaleSet {
			body, options := step.CreateRequest()
			if _, err := client.BeginCreateOrUpdate(context.Background(), azuretest.ResourceGroup, step.Name, body, options); err != nil {
				log.Fatal(err)
			}
		}
	}

	azure.Advance(6 * time.Minute)
	for _, i := range azure.Instances() {
		fmt.Println("zone", i.Zone, "works:", i.Works)
	}
	view, err := client.GetInstanceView(context.Background(), azuretest.ResourceGroup, azure.ScaleSets()[0].Name, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*view.Statuses[0].Code)
	// Output:
	// zone 1 works: true
	// zone 2 works: false
	// zone 3 works: true
	// ProvisioningState/failed/ZonalAllocationFailed
}
