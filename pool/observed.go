package pool

import (
	"encoding/json"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// Observed is what has been read of Azure and the cluster. Start from the zero value, and:
//
//  1. call [Observed.SetTime], and [Observed.SetNodes] or [Observed.SetNoNodes];
//  2. pass the outcome of each of [Scope.PendingReads] to [Observed.AddResponse].
//
// A caller that has its own lists can add their pages with the other Add methods, as the SDK's types or as
// Azure's JSON. PendingReads then omits those lists. With no page of scale sets or of settings there are none.
// Any other omitted call is an [ErrObserved] that names it.
//
// JSON in the flattened shape that the az command prints is an ErrObserved too.
//
// Scale sets and settings are kept by pointer, so do not change them afterwards.
// Adding to a copy of an Observed leaves the original as it was.
type Observed struct {
	_            [0]func() // This forbids ==, so that a later release can add any field.
	lists        observe.Lists
	sizes        vmsize.Sizes
	quota        vmsize.Quota
	publishError error
}

// AddScaleSets adds a page from VirtualMachineScaleSetsClient.NewListPager.
func (o *Observed) AddScaleSets(page armcompute.VirtualMachineScaleSetsClientListResponse) {
	o.lists.AddScaleSets(page.Value, ptr.Value(page.NextLink))
}

// AddAutoscaleSettings adds a page from AutoscaleSettingsClient.NewListByResourceGroupPager.
func (o *Observed) AddAutoscaleSettings(page armmonitor.AutoscaleSettingsClientListByResourceGroupResponse) {
	o.lists.AddSettings(page.Value, ptr.Value(page.NextLink))
}

// AddInstances adds a page from VirtualMachineScaleSetVMsClient.NewListPager,
// called with Expand "instanceView". An empty page says that there are none.
func (o *Observed) AddInstances(scaleSet string, page armcompute.VirtualMachineScaleSetVMsClientListResponse) {
	o.lists.AddInstances(scaleSet, page.Value, ptr.Value(page.NextLink))
}

// AddNetworkInterfaces adds a page from armnetwork's
// InterfacesClient.NewListVirtualMachineScaleSetNetworkInterfacesPager, of any
// major version. It is optional: without it, instances have no InternalIP.
func (o *Observed) AddNetworkInterfaces(page json.Marshaler) error {
	text, err := json.Marshal(page)
	if err != nil {
		return fault(ErrObserved, "network_interfaces", "cannot encode the page: %v", err)
	}
	if string(text) != "{}" { // how the SDK writes a page with no Value
		_, err = o.AddNetworkInterfacesJSON(text)
	}
	return err
}

// AddScaleSetsJSON is [Observed.AddScaleSets] for a response body:
// {"value": [...], "nextLink": "..."}, or a bare list. It returns the next
// page's link, or "" after the last. On an error, an [ErrObserved], it adds
// nothing. It keeps no reference to page.
//
// A field of the wrong type is an error only if a pool reads it or sends it back.
// The SDK's own decoding fails on any such field, and Azure is known to send one.
func (o *Observed) AddScaleSetsJSON(page []byte) (nextLink string, err error) {
	return pageResult(o.lists.AddScaleSetsJSON(page))
}

// AddAutoscaleSettingsJSON is [Observed.AddAutoscaleSettings] for a response
// body, as in [Observed.AddScaleSetsJSON].
func (o *Observed) AddAutoscaleSettingsJSON(page []byte) (nextLink string, err error) {
	return pageResult(o.lists.AddSettingsJSON(page))
}

// AddInstancesJSON is [Observed.AddInstances] for a response body, as in
// [Observed.AddScaleSetsJSON]. It checks the syntax of the whole page, and
// decodes only the few fields that a pool needs.
func (o *Observed) AddInstancesJSON(scaleSet string, page []byte) (nextLink string, err error) {
	return pageResult(o.lists.AddInstancesJSON(scaleSet, page))
}

// AddNetworkInterfacesJSON is [Observed.AddNetworkInterfaces] for a response
// body, as in [Observed.AddScaleSetsJSON]. An instance's InternalIP is that of
// its primary interface's primary IP configuration.
func (o *Observed) AddNetworkInterfacesJSON(page []byte) (nextLink string, err error) {
	return pageResult(o.lists.AddNetworkInterfacesJSON(page))
}

// AddPublicIPAddressesJSON adds a page of a scale set's public IP addresses, as in [Observed.AddScaleSetsJSON].
// It is optional: without it, instances have no ExternalIP.
func (o *Observed) AddPublicIPAddressesJSON(page []byte) (nextLink string, err error) {
	return pageResult(o.lists.AddPublicIPAddressesJSON(page))
}

// Focus says that o is for one pool only, and makes a group with many pools far
// cheaper to read: the JSON methods then skip other pools' scale sets and
// settings without decoding them. Call it first, with the result of [Locate],
// and add the scale sets before the settings. [Observed.AddResponse] does that by itself.
// To use o for another pool afterwards is an [ErrObserved].
func (o *Observed) Focus(scope Scope) { o.lists.Focus(scope.internal()) }

func pageResult(nextLink string, err error) (string, error) { return nextLink, observedFault(err) }

// observedFault turns an error in the lists into a [Fault], and passes others on.
func observedFault(err error) error {
	e, inLists := errors.AsType[*observe.Error](err)
	if !inLists {
		return err
	}
	f := syntaxFault(ErrObserved, "", e.Err)
	f.Field = e.List
	return f
}
