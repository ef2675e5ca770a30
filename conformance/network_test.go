package conformance

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// listNICs is the ListNICs of the controller example.
func listNICs(client *armnetwork.InterfacesClient) func(context.Context, string, string, func(json.Marshaler) error) error {
	return func(ctx context.Context, group, scaleSet string, add func(json.Marshaler) error) error {
		for pager := client.NewListVirtualMachineScaleSetNetworkInterfacesPager(group, scaleSet, nil); pager.More(); {
			page, err := pager.NextPage(ctx)
			if err == nil {
				err = add(page)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func TestTheManualsSnippetCompiles(t *testing.T) {
	fixture.CompileSnippets(t, "conformance", func(code string) bool { return strings.Contains(code, "armnetwork.") })
}

// internalIPs returns the address of each instance ID of one scale set.
func internalIPs(t *testing.T, scaleSets []byte, name string, instances []byte, addNICs func(*pool.Observed) error) map[string]string {
	in, err := pool.ParseInputs(fixture.Inputs(t, `{}`))
	fixture.Check(t, err)
	var seen pool.Observed
	fixture.Check(t, seen.SetTime(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)))
	seen.SetNoNodes()
	seen.AssumeListsCurrent()
	_, err = seen.AddScaleSetsJSON(scaleSets)
	fixture.Check(t, err)
	_, err = seen.AddInstancesJSON(name, instances)
	fixture.Check(t, err)
	fixture.Check(t, addNICs(&seen))
	out, err := pool.Refresh(in, seen, pool.State{})
	fixture.Check(t, err)
	ips := map[string]string{}
	for _, i := range out.Instances {
		ips[i.InstanceID] = i.Addresses[0].Address
	}
	return ips
}

func TestTheRecordedNICsThroughArmnetwork(t *testing.T) {
	page := fixture.Decode[armnetwork.InterfacesClientListVirtualMachineScaleSetNetworkInterfacesResponse](t, fixture.Recorded(t, "vmss_nic_list.json"))
	got := internalIPs(t, fixture.Encode(t, []any{fixture.RecordedScaleSet(t)}), "vmssed8453136b26b0", fixture.Recorded(t, "vmss_vm_list.json"),
		func(seen *pool.Observed) error { return seen.AddNetworkInterfaces(page) })
	if diff := cmp.Diff(map[string]string{"2": "172.16.1.6", "3": "172.16.1.7", "5": "172.16.1.9"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestArmnetworksPager(t *testing.T) {
	cloud := azuresim.New(fixture.Subscription, fixture.Group)
	fixture.Check(t, cloud.Create(fixture.ScaleSet, fixture.Decode[azuresim.Object](t, fixture.Read(t, "reference-scale-set.json"))))
	cloud.Tick()
	client, err := armnetwork.NewInterfacesClient(fixture.Subscription, cloud.Credential(), cloud.ClientOptions())
	fixture.Check(t, err)

	got := internalIPs(t, cloud.Page(azuresim.ScaleSets, ""), fixture.ScaleSet, cloud.Page(azuresim.Instances, fixture.ScaleSet), func(seen *pool.Observed) error {
		cloud.PageSize, cloud.OddCase = 2, true
		return listNICs(client)(t.Context(), fixture.Group, fixture.ScaleSet, seen.AddNetworkInterfaces)
	})
	vms := cloud.ScaleSet(fixture.ScaleSet).Instances
	if diff := cmp.Diff(map[string]string{"0": vms[0].Address(), "1": vms[1].Address(), "2": vms[2].Address()}, got); diff != "" {
		t.Error(diff)
	}
}

// The SDK's pager must send the request that the library asks for, and its types must keep the fields that are read.
func TestPublicIPsThroughArmnetwork(t *testing.T) {
	in, err := pool.ParseInputs(fixture.Inputs(t, `{"public_ip":true}`))
	fixture.Check(t, err)
	cloud, paths := azuresim.New(fixture.Subscription, fixture.Group), pathRecorder{}
	options := cloud.ClientOptions()
	options.PerCallPolicies = append(options.PerCallPolicies, paths)
	d, err := driver.New(cloud.Credential(), &driver.Options{Client: options, Now: cloud.Now, NoSizes: true})
	fixture.Check(t, err)
	request := driver.Request{Inputs: in}
	for range 3 {
		result, err := d.Reconcile(t.Context(), request, &readyCluster{})
		fixture.Check(t, err)
		request.State = result.State
		cloud.Tick()
	}

	client, err := armnetwork.NewPublicIPAddressesClient(fixture.Subscription, cloud.Credential(), options)
	fixture.Check(t, err)
	scaleSet, pathCount := cloud.ScaleSets()[0], len(paths)
	page, err := client.NewListVirtualMachineScaleSetPublicIPAddressesPager(fixture.Group, scaleSet.Name, nil).
		NextPage(t.Context())
	if fixture.Check(t, err); len(paths) != pathCount {
		t.Errorf("the SDK sent a request that the driver did not send: %v", paths)
	}
	first := page.Value[0].Properties
	if *first.IPAddress != scaleSet.Instances[0].PublicAddress() || first.IPConfiguration.ID == nil {
		t.Errorf("the SDK decoded %s", fixture.Encode(t, page))
	}
}

// pathRecorder is a policy that records the path and query of each request.
type pathRecorder map[string]bool

func (r pathRecorder) Do(request *policy.Request) (*http.Response, error) {
	r[request.Raw().URL.RequestURI()] = true
	return request.Next()
}
