package azuretest_test

import (
	"errors"
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// newReaders returns a Cloud with one pool, and a function for each read and list, by name.
func newReaders(t *testing.T) (*azuretest.Cloud, map[string]func() error) {
	const group = azuretest.ResourceGroup
	azure, name, compute := scalable(t)
	settings, err := armmonitor.NewAutoscaleSettingsClient(
		azuretest.SubscriptionID, azure.Credential(), azure.ClientOptions())
	fixture.Check(t, err)
	scaleSets, instances := compute.NewVirtualMachineScaleSetsClient(), compute.NewVirtualMachineScaleSetVMsClient()
	ctx, settingName := t.Context(), azure.AutoscaleSettings()[0].Name
	poller, err := scaleSets.BeginUpdate(ctx, group, name, armcompute.VirtualMachineScaleSetUpdate{}, nil)
	fixture.Check(t, err)
	return azure, map[string]func() error{
		"read scaleSets":  func() error { return getError(scaleSets.Get(ctx, group, name, nil)) },
		"read instances":  func() error { return getError(instances.Get(ctx, group, name, "0", nil)) },
		"read settings":   func() error { return getError(settings.Get(ctx, group, settingName, nil)) },
		"read operations": func() error { return getError(poller.Poll(ctx)) }, //nolint:bodyclose // Poll closes it.
		"list scaleSets":  func() error { return getError(scaleSets.NewListPager(group, nil).NextPage(ctx)) },
		"list instances":  func() error { return getError(instances.NewListPager(group, name, nil).NextPage(ctx)) },
		"list settings": func() error {
			return getError(settings.NewListByResourceGroupPager(group, nil).NextPage(ctx))
		},
	}
}

func getError[T any](_ T, err error) error { return err }

// checkFailures runs every reader, and compares the status codes of those that fail with want.
func checkFailures(t *testing.T, readers map[string]func() error, want map[string]int) {
	t.Helper()
	got := map[string]int{}
	for name, read := range readers {
		err := read()
		if responseErr, ok := errors.AsType[*azcore.ResponseError](err); ok {
			got[name] = responseErr.StatusCode
		} else {
			fixture.Check(t, err)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got failures %v, want %v", got, want)
	}
}

func TestReadAndListFaultsAreSeparate(t *testing.T) {
	azure, readers := newReaders(t)
	checkFault := func(name string, status int, restore func()) {
		t.Helper()
		checkFailures(t, readers, map[string]int{name: status})
		restore()
		checkFailures(t, readers, nil)
	}
	for _, read := range []azuretest.Read{
		azuretest.ScaleSetRead, azuretest.InstanceRead, azuretest.SettingRead, azuretest.OperationRead,
	} {
		checkFault("read "+string(read), http.StatusInternalServerError, azure.FailRead(read))
		checkFault("read "+string(read), http.StatusTooManyRequests, azure.ThrottleRead(read, time.Minute))
	}
	for _, list := range []azuretest.List{azuretest.ScaleSetList, azuretest.InstanceList, azuretest.SettingList} {
		checkFault("list "+string(list), http.StatusInternalServerError, azure.FailList(list))
		checkFault("list "+string(list), http.StatusTooManyRequests, azure.ThrottleList(list, time.Minute))
	}
}

func TestLagIndexHidesNewResourcesFromReadsByName(t *testing.T) {
	azure, readers := newReaders(t)
	restore := azure.LagIndex(24 * time.Hour)
	checkFailures(t, readers, map[string]int{
		"read scaleSets": http.StatusNotFound, "read instances": http.StatusNotFound,
		"read settings": http.StatusNotFound,
	})
	restore()
	checkFailures(t, readers, nil)
}
