package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	azruntime "github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// tape is a transport that records a simulated Azure's pages, and then serves
// them with no simulation behind it.
type tape struct {
	// source is nil once the recording has ended.
	source *azuresim.Cloud
	pages  map[string][]byte
}

func (t *tape) Do(req *http.Request) (*http.Response, error) {
	key := req.Method + " " + strings.ToLower(req.URL.Path) + "?" + req.URL.Query().Encode()
	status := http.StatusOK
	if t.source != nil {
		resp, err := t.source.Do(req)
		if err != nil {
			return nil, err
		}
		t.pages[key], err = io.ReadAll(resp.Body)
		if err = errors.Join(err, resp.Body.Close()); err != nil {
			return nil, err
		}
		status = resp.StatusCode
	}
	page, recorded := t.pages[key]
	if !recorded {
		return nil, errors.New("the driver never made the request " + key)
	}
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(page)), ContentLength: -1, Request: req}, nil
}

// readyCluster is a Kubernetes side with the given Nodes, which does no work.
type readyCluster struct{ nodes []pool.Node }

func (c *readyCluster) Nodes(context.Context) ([]pool.Node, error)             { return c.nodes, nil }
func (*readyCluster) Publish(context.Context, driver.Status) error             { return nil }
func (*readyCluster) SaveState(context.Context, pool.State) error              { return nil }
func (*readyCluster) Drain(context.Context, driver.DrainRequest) (bool, error) { return true, nil }

// contest has two ways to read the same recorded pages of a settled pool.
type contest struct {
	// byDriver is a whole reconcile. bySDK only runs the four pagers to their ends.
	byDriver, bySDK func()
	pageBytes       int
}

// addOtherPool creates a pool in a group of its own, where that is quick, and copies its resources.
// A subscription has at most 100 settings in a region, so later pools have none.
func addOtherPool(t testing.TB, cloud *azuresim.Cloud, name string) {
	alone := azuresim.New(azuretest.SubscriptionID, azuretest.ResourceGroup)
	alone.After = func(call azuresim.Call) int {
		if call.Method == http.MethodPut && call.Resource == string(azuresim.ScaleSets) {
			fixture.Check(t, cloud.Create(call.Name, call.Body))
		} else if call.Method == http.MethodPut {
			fixture.Check(t, cloud.PutSetting(call.Name, call.Body))
		}
		return 0
	}
	d, err := driver.New(alone.Credential(), &driver.Options{Client: alone.ClientOptions(), NoSizes: true})
	fixture.Check(t, err)
	req := driver.Request{Inputs: azuretest.Inputs(name)}
	req.Inputs.Variables.DirectScaling = len(cloud.Settings()) >= 99
	for range 3 {
		result, err := d.Reconcile(t.Context(), req, &readyCluster{})
		fixture.Check(t, err)
		req.State = result.State
		alone.Tick()
	}
}

func newContest(t testing.TB, instances, otherPools int) (c contest) {
	cloud := azuresim.New(azuretest.SubscriptionID, azuretest.ResourceGroup)
	cloud.FullInstances = true
	recording, options := &tape{source: cloud, pages: map[string][]byte{}}, cloud.ClientOptions()
	options.Transport = recording
	d, err := driver.New(cloud.Credential(), &driver.Options{Client: options, Now: cloud.Now})
	fixture.Check(t, err)

	for n := range otherPools {
		addOtherPool(t, cloud, fmt.Sprint("other-", n))
	}
	req, cluster := driver.Request{Inputs: azuretest.Inputs("workers")}, &readyCluster{}
	req.Inputs.Replicas = &instances
	var result driver.Result
	for range 6 {
		cloud.Tick()
		result, err = d.Reconcile(t.Context(), req, cluster)
		fixture.Check(t, err)
		req.State, cluster.nodes = result.State, nil
		for _, id := range result.Status.ProviderIDList {
			cluster.nodes = append(cluster.nodes, pool.Node{ID: id, Ready: true, Since: cloud.Now()})
		}
	}
	recording.source = nil
	for key, page := range recording.pages {
		if strings.HasPrefix(key, "GET ") {
			c.pageBytes += len(page)
		}
	}

	c.byDriver = func() {
		result, err := d.Reconcile(t.Context(), req, cluster)
		fixture.Check(t, errors.Join(append(result.Tolerated, err)...))
		if got := result.Status.Outputs.Instances; !result.Plan.Settled || len(got) != instances || got[instances-1].Addresses[0].Type != pool.AddressInternalIP {
			t.Fatalf("the driver gave %d instances and %+v", len(got), result.Plan)
		}
	}

	compute, err := armcompute.NewClientFactory(azuretest.SubscriptionID, cloud.Credential(), options)
	fixture.Check(t, err)
	settings, err := armmonitor.NewAutoscaleSettingsClient(azuretest.SubscriptionID, cloud.Credential(), options)
	fixture.Check(t, err)
	nics, err := armnetwork.NewInterfacesClient(azuretest.SubscriptionID, cloud.Credential(), options)
	fixture.Check(t, err)
	group, name := azuretest.ResourceGroup, *result.Status.Outputs.ScaleSetName
	withView := &armcompute.VirtualMachineScaleSetVMsClientListOptions{Expand: to.Ptr("instanceView")}
	c.bySDK = func() {
		got := [...]int{
			len(onlyPage(t, compute.NewVirtualMachineScaleSetsClient().NewListPager(group, nil)).Value),
			len(onlyPage(t, settings.NewListByResourceGroupPager(group, nil)).Value),
			len(onlyPage(t, compute.NewVirtualMachineScaleSetVMsClient().NewListPager(group, name, withView)).Value),
			len(onlyPage(t, nics.NewListVirtualMachineScaleSetNetworkInterfacesPager(group, name, nil)).Value),
		}
		if got != [...]int{otherPools + 1, min(otherPools, 99) + 1, instances, instances} {
			t.Fatalf("the SDK's lists have %d entries", got)
		}
	}
	return c
}

func onlyPage[Page any](t testing.TB, pager *azruntime.Pager[Page]) Page {
	page, err := pager.NextPage(t.Context())
	if fixture.Check(t, err); pager.More() {
		t.Fatal("the list has another page")
	}
	return page
}

// cost adds up time and allocated memory.
type cost struct {
	time  time.Duration
	bytes uint64
}

// add collects garbage first, so that neither side pays for the other's.
func (c *cost) add(run func()) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	run()
	c.time += time.Since(start)
	runtime.ReadMemStats(&after)
	c.bytes += after.TotalAlloc - before.TotalAlloc
}

// The two sides take turns, so that a busy machine slows both alike.
func BenchmarkDriverAgainstSDK(b *testing.B) {
	for _, group := range []struct {
		name                  string
		instances, otherPools int
	}{{"1000 instances", 1000, 0}, {"500 other pools", 1, 500}} {
		b.Run(group.name, func(b *testing.B) {
			c := newContest(b, group.instances, group.otherPools)
			var ours, theirs cost
			for b.Loop() {
				ours.add(c.byDriver)
				theirs.add(c.bySDK)
			}
			runs := float64(b.N)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(c.pageBytes)/1e6, "pages-MB")
			b.ReportMetric(ours.time.Seconds()*1e3/runs, "driver-ms")
			b.ReportMetric(theirs.time.Seconds()*1e3/runs, "sdk-ms")
			b.ReportMetric(float64(ours.bytes)/1e6/runs, "driver-MB")
			b.ReportMetric(float64(theirs.bytes)/1e6/runs, "sdk-MB")
			b.ReportMetric(theirs.time.Seconds()/ours.time.Seconds(), "x-less-time")
			b.ReportMetric(float64(theirs.bytes)/float64(ours.bytes), "x-less-memory")
		})
	}
}

// Memory is the same on every machine, so a test can hold it. The SDK's side also
// shows that the driver's four lists have the paths and queries of the SDK's.
func TestTheDriverAllocatesATwentiethOfTheSDK(t *testing.T) {
	c := newContest(t, 1000, 0)
	var ours, theirs cost
	ours.add(c.byDriver)
	theirs.add(c.bySDK)
	if ours.bytes*20 > theirs.bytes {
		t.Errorf("the driver allocated %d bytes, and the SDK %d", ours.bytes, theirs.bytes)
	}
}
