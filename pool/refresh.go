package pool

import (
	"slices"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// Outputs are what a pool reports, in the contract's JSON form. Pointers are
// nil for what does not exist, and the contract's slices are never nil.
//
// In a roll the lists hold every generation. The names and IDs are those of the
// desired scale set from when it is listed.
type Outputs struct {
	// ProviderID is the scale set's.
	ProviderID *string `json:"provider_id"`
	// ProviderIDList is for spec.providerIDList, and is sorted as text. Cluster API deletes the Node of an ID that
	// leaves it. So it has every instance in any state, also one that Azure's lists omit and that may still exist.
	ProviderIDList []string `json:"provider_id_list"`
	// Replicas is the observed capacity, and in a roll the target. Nil is not 0:
	// there is no scale set, or Azure gave no capacity. It is not for status.replicas,
	// which counts the instances that exist.
	Replicas *int `json:"replicas"`
	// Instances are those that Azure lists, in the order of ProviderIDList.
	Instances []Instance    `json:"instances"`
	Health    health.Report `json:"health"`
	// ScaleSetID is the scale set's ARM resource ID.
	ScaleSetID   *string `json:"scale_set_id"`
	ScaleSetName *string `json:"scale_set_name"`
	// AutoscaleSettingID is the ARM resource ID of the pool's own setting.
	AutoscaleSettingID *string `json:"autoscale_setting_id"`
	// DroppedNodeLabels are the sorted keys that a kubelet may not give itself.
	DroppedNodeLabels []string `json:"dropped_node_labels"`
}

// Instance is one member of a pool. Its JSON form has only the contract's keys.
type Instance struct {
	ProviderID string `json:"provider_id"`
	InstanceID string `json:"instance_id"`
	// Addresses has the InternalIP, the ExternalIP and then the Hostname, each only when known.
	// With [Variables.IPv6], the IPv6 address is a second InternalIP.
	Addresses []Address `json:"addresses"`
	// FailureDomain is the zone, or nil if the instance has none.
	FailureDomain *string      `json:"failure_domain"`
	State         health.State `json:"state"`

	// ScaleSet is the name of its generation, and NodeName is the name that its Node has or will get.
	ScaleSet string `json:"-"`
	NodeName string `json:"-"`
	// Created is when Azure made it, or zero if the list does not say.
	Created time.Time `json:"-"`
	// UpToDate is whether it is of the desired scale set, and shows no other image or size than the inputs'.
	UpToDate bool `json:"-"`
	// Serving is whether it runs and is not leaving, and its Node is Ready and schedulable. Where
	// no readiness is given, its provisioning must have ended and not failed.
	Serving bool `json:"-"`
	// Leaving is why it is on its way out, or "" if it stays.
	Leaving Cause `json:"-"`
	// Spot is whether its own scale set has Spot priority. A roll can mix priorities.
	Spot bool `json:"-"`
	// FailureCode is Azure's code for its failed provisioning, such as "AllocationFailed", or "".
	FailureCode string `json:"-"`
}

// Address is one way to reach an instance.
type Address struct {
	Type    AddressType `json:"type"`
	Address string      `json:"address"`
}

// AddressType has the values of Cluster API's MachineAddressType.
type AddressType string

// The types of address.
const (
	AddressInternalIP AddressType = "InternalIP"
	AddressExternalIP AddressType = "ExternalIP"
	AddressHostname   AddressType = "Hostname"
)

// Refresh returns the pool's members and health. Publish them before running a
// plan's steps, and also when [PlanApply] fails.
//
// It needs only what [Locate] needs, so bad bootstrap data or vanished exports
// hide no member. It fails with [ErrObserved], and no outputs, if a read that they depend on has failed
// or a call was omitted. Keep the outputs that were published last then.
func Refresh(in Inputs, seen Observed, st State) (Outputs, error) {
	scope, err := Locate(in, st)
	if err != nil {
		return Outputs{}, err
	}
	observation, err := scope.observeComplete(seen, listsync.ForOutputs)
	if err != nil {
		return Outputs{}, err
	}
	listed, stored, synced := observation.Observed, observation.Stored, observation.Sync()
	if synced.Unconfirmed != "" {
		return Outputs{}, fault(ErrObserved, "instances", "%s; the outputs wait until later lists confirm it",
			listsync.Verdict{Reason: listsync.InstancesUnconfirmed, ScaleSet: synced.Unconfirmed})
	}

	out := Outputs{DroppedNodeLabels: bootstrap.DroppedLabels(in.NodeLabels)}
	members := out.listMembers(listed, seen.lists, stored, in)
	out.addUnlisted(synced)
	if g := listed.Current(); g != nil {
		out.ProviderID, out.ScaleSetID, out.ScaleSetName = new(g.ID.String()), new(listed.Scope.ScaleSetID(g.Name)), new(g.Name)
		if g.Setting != nil {
			out.AutoscaleSettingID = new(listed.Scope.SettingID(observe.SettingName(g.Setting)))
		}
		if out.Replicas = g.Capacity; len(listed.Old) > 0 {
			out.Replicas = planner.Target(in.sizing(), synced.Observed, stored)
		}
	}
	out.Health = health.Assess(health.Pool{ScaleSets: len(listed.Generations), SeenBefore: stored.EverObserved, Capacity: out.Replicas, Instances: members})
	return out, nil
}

// listMembers fills the two lists, and returns the members for the health table.
func (out *Outputs) listMembers(listed observe.Pool, lists observe.Lists, stored *state.Pool, in Inputs) []health.Instance {
	desired, total := in.machine(), 0
	for _, g := range listed.Generations {
		total += len(g.Instances)
	}
	out.ProviderIDList, out.Instances = make([]string, 0, total), make([]Instance, 0, total)
	members := make([]health.Instance, 0, total)
	// One block each for all addresses and zones, in place of two allocations an instance.
	addresses, zones := make([]Address, 0, 2*total), make([]string, total)

	// In an ID a "/" follows the name, and it sorts after the "-" of a longer name.
	byID := func(a, b *observe.Generation) int { return strings.Compare(a.Name+"/", b.Name+"/") }
	for _, g := range slices.SortedFunc(slices.Values(listed.Generations), byID) {
		ips, judged := lists.Addresses(g), planner.Members(listed, g, stored.ScaleSets[g.Name], desired)
		publicIPs := lists.PublicAddresses(g)
		for n, i := range g.Instances {
			first := len(addresses)
			ip, ipv6 := ips.Of(i.ID)
			if ip != "" {
				addresses = append(addresses, Address{AddressInternalIP, ip})
			}
			if ipv6 != "" && in.Variables.IPv6 {
				addresses = append(addresses, Address{AddressInternalIP, ipv6})
			}
			if publicIP, _ := publicIPs.Of(i.ID); publicIP != "" {
				addresses = append(addresses, Address{AddressExternalIP, publicIP})
			}
			if i.Hostname != "" {
				addresses = append(addresses, Address{AddressHostname, i.Hostname})
			}
			member := Instance{ProviderID: g.ProviderID(i.ID), InstanceID: i.ID, Addresses: slices.Clip(addresses[first:]), State: i.Status.State()}
			member.ScaleSet, member.NodeName, member.UpToDate, member.Leaving = g.Name, g.NodeName(i), !judged[n].Outdated, leaving(judged[n])
			member.Serving, member.Created = judged[n].Serves() && member.Leaving == "", publicTime(i.Created)
			member.Spot, member.FailureCode = model.IsSpot(g.Resource), observe.ErrorCode(i.FailureCode)
			if i.Zone != "" {
				member.FailureDomain = &zones[len(members)]
				*member.FailureDomain = i.Zone
			}
			out.ProviderIDList, out.Instances = append(out.ProviderIDList, member.ProviderID), append(out.Instances, member)
			members = append(members, i.Instance)
		}
	}
	return members
}

// leaving counts a request at once, since outputs are published before the plan that acts on it.
func leaving(i fleet.Instance) Cause {
	switch {
	case i.Requested && i.Stage != fleet.Deleting:
		return CauseRequest
	case i.Cause == "" && i.Stage == fleet.Deleting:
		return CauseOther
	}
	return Cause(i.Cause)
}

// addUnlisted adds the instances that the lists omit and that may exist to ProviderIDList.
func (out *Outputs) addUnlisted(synced listsync.Result) {
	for name, ids := range synced.Unlisted {
		scaleSet := synced.Observed.Unlisted(name).ID
		for _, id := range ids {
			if instance, err := scaleSet.Instance(id); err == nil {
				out.ProviderIDList = append(out.ProviderIDList, instance.String())
			}
		}
	}
	if len(out.ProviderIDList) > len(out.Instances) {
		slices.Sort(out.ProviderIDList)
	}
}
