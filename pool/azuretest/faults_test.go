package azuretest_test

import (
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// scalable returns a Cloud with a scale set of three that can grow, its name, and the SDK's clients.
func scalable(t *testing.T) (*azuretest.Cloud, string, *armcompute.ClientFactory) {
	env := newTestEnv()
	env.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: 50}
	env.expectInstances(t, 3, 3)
	compute, err := armcompute.NewClientFactory(azuretest.SubscriptionID, env.Cloud.Credential(), env.Cloud.ClientOptions())
	fixture.Check(t, err)
	return env.Cloud, env.Cloud.ScaleSets()[0].Name, compute
}

func working(azure *azuretest.Cloud) int {
	return len(slices.DeleteFunc(azure.Instances(), func(i azuretest.Instance) bool { return !i.Works }))
}

func TestAnAllocationFailsAfterItWasAccepted(t *testing.T) {
	azure, name, compute := scalable(t)
	sets := compute.NewVirtualMachineScaleSetsClient()
	lift := azure.FailAllocation("2")
	poller, err := sets.BeginUpdate(t.Context(), azuretest.ResourceGroup, name, armcompute.VirtualMachineScaleSetUpdate{SKU: &armcompute.SKU{Capacity: new(int64(6))}}, nil)
	fixture.Check(t, err)
	azure.Advance(time.Minute)
	_, err = poller.PollUntilDone(t.Context(), nil)
	fixture.WantError(t, "the operation", err, "ZonalAllocationFailed")
	page, err := sets.NewListPager(azuretest.ResourceGroup, nil).NextPage(t.Context())
	fixture.Check(t, err)
	if state := *page.Value[0].Properties.ProvisioningState; state != "Failed" || working(azure) != 5 {
		t.Errorf("the scale set is %s, with %+v", state, azure.Instances())
	}

	lift()
	fixture.Check(t, azure.Resize(name, 9))
	if azure.Advance(time.Minute); working(azure) != 8 {
		t.Errorf("got %+v", azure.Instances())
	}
}

func TestSlowBootsOverlapAndLift(t *testing.T) {
	azure, name, _ := scalable(t)
	lift := azure.SlowBoot(math.MaxInt64)
	azure.SlowBoot(100 * time.Second)
	azure.SlowBoot(-time.Hour)
	fixture.Check(t, azure.Resize(name, 4))
	if azure.Advance(time.Hour); working(azure) != 3 {
		t.Error("the slowest boot does not count")
	}
	lift()
	fixture.Check(t, azure.Resize(name, 5))
	for _, want := range []int{4, 4, 4, 4, 5} {
		if azure.Advance(30 * time.Second); working(azure) != want {
			t.Errorf("at %v, %d work and not %d", azure.Now(), working(azure), want)
		}
	}
}

func TestEachListLagsAlone(t *testing.T) {
	azure, name, compute := scalable(t)
	monitor, err := armmonitor.NewAutoscaleSettingsClient(azuretest.SubscriptionID, azure.Credential(), azure.ClientOptions())
	fixture.Check(t, err)
	want := func(capacity, instances, settings int) {
		t.Helper()
		sets, err := compute.NewVirtualMachineScaleSetsClient().NewListPager(azuretest.ResourceGroup, nil).NextPage(t.Context())
		fixture.Check(t, err)
		vms, err := compute.NewVirtualMachineScaleSetVMsClient().NewListPager(azuretest.ResourceGroup, name, nil).NextPage(t.Context())
		fixture.Check(t, err)
		listed, err := monitor.NewListByResourceGroupPager(azuretest.ResourceGroup, nil).NextPage(t.Context())
		fixture.Check(t, err)
		if got := []int{int(*sets.Value[0].SKU.Capacity), len(vms.Value), len(listed.Value)}; !slices.Equal(got, []int{capacity, instances, settings}) {
			t.Errorf("the lists show %v", got)
		}
	}
	fixture.Check(t, azure.Resize(name, 5))
	azure.Advance(time.Minute)
	want(5, 5, 1)
	lift := azure.LagList(azuretest.InstanceList, 3*time.Minute)
	azure.LagList(azuretest.InstanceList, time.Second)
	want(5, 3, 1)
	azure.LagList(azuretest.ScaleSetList, 2*time.Minute)
	azure.LagList(azuretest.SettingList, time.Hour)
	want(3, 3, 0)
	azure.Advance(time.Minute)
	want(5, 3, 0)
	lift()
	want(5, 5, 0)
}

func TestNewCustomDataCountsAsAModel(t *testing.T) {
	azure, name, compute := scalable(t)
	for n := 1; n <= 10; n++ {
		profile := &armcompute.VirtualMachineScaleSetUpdateVMProfile{OSProfile: &armcompute.VirtualMachineScaleSetUpdateOSProfile{CustomData: new(strconv.Itoa(n))}}
		update := armcompute.VirtualMachineScaleSetUpdate{Properties: &armcompute.VirtualMachineScaleSetUpdateProperties{VirtualMachineProfile: profile}}
		if _, err := compute.NewVirtualMachineScaleSetsClient().BeginUpdate(t.Context(), azuretest.ResourceGroup, name, update, nil); (err != nil) != (n == 10) {
			t.Errorf("token %d gets %v", n, err)
		}
		fixture.Check(t, azure.Resize(name, 3+n))
		azure.Advance(time.Minute)
	}
}

func TestASizeOfOnesOwn(t *testing.T) {
	azure, _, compute := scalable(t)
	const name = "Standard_NC24ads_A100_v4"
	for _, size := range []azuretest.Size{
		{Name: name, VCPUs: 1, MemoryGiB: 1}, {Name: name, VCPUs: 24, MemoryGiB: 220, GPUs: 2}, {Name: "A \"b\"\x00", Family: "\x7f", VCPUs: 1, MemoryGiB: 1},
	} {
		fixture.Check(t, azure.AddSize(size))
	}
	sizes, quota, entries := listSizes(t, compute)
	size, _ := sizes.Lookup(azuretest.Region, name)
	if room, known := quota.Headroom(size, false); size.GPUs() != 2 || size.VCPUs() != 24 || !size.InZone("3") || !known || room.Partial || entries != 9 {
		t.Errorf("got %+v with %+v, among %d", size, room, entries)
	}

	fixture.WantError(t, "no name", azure.AddSize(azuretest.Size{VCPUs: 1, MemoryGiB: 1}), "no name")
	fixture.WantError(t, "no memory", azure.AddSize(azuretest.Size{Name: name, VCPUs: 1}), name, "MemoryGiB")
	fixture.WantError(t, "negative", azure.AddSize(azuretest.Size{Name: name, VCPUs: 1, MemoryGiB: 1, GPUs: -1}), name, "from 0")
	fixture.WantError(t, "huge", azure.AddSize(azuretest.Size{Name: name, VCPUs: math.MaxInt, MemoryGiB: 1}), name, "from 0")
}
