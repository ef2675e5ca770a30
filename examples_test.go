package machinepool_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// reconcileUntilSettled runs the pool in a simulated Azure until it matches in. It returns the steps other than saves.
func reconcileUntilSettled(azure *azuretest.Cloud, cluster *azuretest.Cluster, in pool.Inputs) (steps []pool.Step) {
	d, err := driver.New(azure.Credential(), &driver.Options{Client: azure.ClientOptions(), Now: azure.Now})
	if err != nil {
		log.Fatal(err)
	}
	for {
		req := driver.Request{Inputs: in, State: cluster.State(), NoReadiness: true}
		result, err := d.Reconcile(context.Background(), req, cluster)
		if err != nil {
			log.Fatal(err)
		}
		if steps = append(steps, result.Plan.Steps...); result.Plan.Settled {
			return slices.DeleteFunc(steps, func(step pool.Step) bool { return step.Kind == pool.SaveState })
		}
		azure.Advance(result.RequeueAfter) // A controller would return this to its queue.
	}
}

// A new pool has nothing observed and no state. Its plan creates the scale set.
// The autoscale setting follows in a later plan, once the scale set is listed.
func Example_firstApply() {
	tfvars, err := os.ReadFile("examples/plan/inputs.json")
	if err != nil {
		log.Fatal(err)
	}
	in, err := pool.ParseInputs(tfvars)
	if err != nil {
		log.Fatal(err)
	}
	plan, err := pool.PlanApply(in, pool.Observed{}, pool.State{})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range plan.Steps {
		if fmt.Println(step.Kind); step.Kind == pool.CreateScaleSet {
			body, options := step.CreateRequest() // for BeginCreateOrUpdate
			fmt.Println(" ", step.Name, *body.SKU.Name, *body.SKU.Capacity, "If-None-Match:", *options.IfNoneMatch)
		}
	}
	fmt.Println(plan.Waiting)
	// Output:
	// SaveState
	// CreateScaleSet
	//   demo-pool-0-0b0a6688 Standard_D4s_v5 3 If-None-Match: *
	// SaveState
	// WaitingForScaleSet: demo-pool-0-0b0a6688 is not listed yet
}

// A new join token arrives every few minutes. It costs one update of the model,
// and no instance is touched.
func Example_tokenRotation() {
	azure, in := azuretest.New(), azuretest.Inputs("workers")
	cluster := azuretest.NewCluster(azure)
	reconcileUntilSettled(azure, cluster, in)

	in.BootstrapData = bootstrap.NewPayload([]byte("#cloud-config\nruncmd: [kubeadm join --token fresh]\n"))
	for _, step := range reconcileUntilSettled(azure, cluster, in) {
		fmt.Println(step)
	}
	// Output:
	// UpdateScaleSet workers-57889db3: write custom_data for new instances, and leave running ones alone
}

// A new version gives a new name. The old scale set is drained and deleted only
// when the new one serves.
func Example_versionRoll() {
	azure, in := azuretest.New(), azuretest.Inputs("workers")
	cluster := azuretest.NewCluster(azure)
	reconcileUntilSettled(azure, cluster, in)

	before, version := in, "v1.32.0"
	in.KubernetesVersion = &version
	fmt.Println(pool.Changes(before, in)[0].Effect)
	for _, step := range reconcileUntilSettled(azure, cluster, in) {
		fmt.Println(step)
	}
	// Output:
	// Replace
	// CreateScaleSet workers-c4aa909d: start 3 instances: it replaces workers-57889db3; the roll peaks at 6 instances, which roll_max_surge can limit
	// PutAutoscale workers-c4aa909d-autoscale: create it: hold the roll's goal of 3, so that idle new nodes are not scaled in
	// DeleteAutoscale workers-57889db3-autoscale: it would replace the instances that workers-57889db3 is about to lose
	// Drain workers-57889db3: remove the whole old scale set, with 3 instances: workers-c4aa909d has 3 of the target of 3 serving
	// DeleteScaleSet workers-57889db3: remove the whole old scale set, with 3 instances: workers-c4aa909d has 3 of the target of 3 serving
}

// Of the inputs, a refresh needs only the owner tags, the subscription and the resource group. Here the
// lists are Azure's raw JSON. The stopped instance stays a member, so its Node is not deleted.
func Example_refresh() {
	in := pool.Inputs{
		Tags:           map[string]string{"captf.io/cluster": "shop", "captf.io/namespace": "prod", "captf.io/kind": "TerraformMachinePool", "captf.io/name": "web"},
		ClusterOutputs: []byte(`{"schema": "captf.io/azure-cluster/v1", "subscription_id": "3b9d", "resource_group_name": "Shop-RG"}`),
	}
	var seen pool.Observed
	if _, err := seen.AddScaleSetsJSON([]byte(`{"value": [{"name": "web-0b0a6688", "sku": {"capacity": 1}, "tags": {
		"captf.io_cluster": "shop", "captf.io_namespace": "prod", "captf.io_kind": "TerraformMachinePool", "captf.io_name": "web"}}]}`)); err != nil {
		log.Fatal(err)
	}
	if err := seen.SetTime(time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)); err != nil {
		log.Fatal(err)
	}
	seen.SetNoNodes()
	seen.AssumeListsCurrent() // A controller performs the reads of Scope.PendingReads instead.
	_, err := pool.Refresh(in, seen, pool.State{})
	fmt.Println(err)

	if _, err := seen.AddInstancesJSON("web-0b0a6688", []byte(`{"value": [{"instanceId": "4", "properties": {
		"osProfile": {"computerName": "web-0b0a6688000004"},
		"instanceView": {"statuses": [{"code": "PowerState/stopped"}]}}}]}`)); err != nil {
		log.Fatal(err)
	}
	out, err := pool.Refresh(in, seen, pool.State{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.ProviderIDList[0])
	fmt.Println(out.Health.State, out.Health.Reasons)
	// Output:
	// instances: listing the instances of web-0b0a6688 was omitted; call Scope.PendingReads and Observed.AddResponse until no read is pending, with Scope.ForDestroy for a destroy
	// azure:///subscriptions/3b9d/resourceGroups/shop-rg/providers/Microsoft.Compute/virtualMachineScaleSets/web-0b0a6688/virtualMachines/4
	// stopped [PowerState/stopped:web-0b0a6688000004]
}
