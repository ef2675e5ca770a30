package model

import (
	"maps"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// ForeignEntries are the identities and backend pools that other owners have added to a scale set.
// Workloads depend on them, so a roll carries them to the new scale set.
type ForeignEntries struct {
	IdentityIDs []string
	// BackendPoolIDs and IPv6BackendPoolIDs are those of the primary NIC's IP configurations.
	BackendPoolIDs, IPv6BackendPoolIDs []string
}

// IDs returns every entry.
func (f ForeignEntries) IDs() []string {
	return slices.Concat(f.IdentityIDs, f.BackendPoolIDs, f.IPv6BackendPoolIDs)
}

// Add adds the entries of observed that claims do not have. With no claims, any entry may be the pool's own.
func (f *ForeignEntries) Add(observed *armcompute.VirtualMachineScaleSet, claims Claims) {
	if len(claims) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(ptr.Value(observed.Identity).UserAssignedIdentities)) {
		if !claims.has(identityKey(id)) && !claims.has(extraIdentityKey(id)) && !containsFold(f.IdentityIDs, id) {
			f.IdentityIDs = append(f.IdentityIDs, id)
		}
	}
	nic, _ := primaryOf(profileOf(observed).NetworkProfile)
	for _, ip := range ipConfigsOf(nic) {
		pools := f.poolsFor(ip)
		for _, id := range backendPoolsOf(ip) {
			if !claims.has(backendPoolKey(id)) && !containsFold(*pools, id) {
				*pools = append(*pools, id)
			}
		}
	}
}

func (f *ForeignEntries) poolsFor(ip *ipProperties) *[]string {
	if ptr.Value(ip.PrivateIPAddressVersion) == armcompute.IPVersionIPv6 {
		return &f.IPv6BackendPoolIDs
	}
	return &f.BackendPoolIDs
}

// AddTo adds the entries to the body of a create. Each pool goes to the first IP configuration of its IP version.
func (f ForeignEntries) AddTo(body *armcompute.VirtualMachineScaleSet) {
	for _, id := range f.IdentityIDs {
		if body.Identity == nil {
			body.Identity = &armcompute.VirtualMachineScaleSetIdentity{
				Type:                   new(armcompute.ResourceIdentityTypeUserAssigned),
				UserAssignedIdentities: map[string]*armcompute.UserAssignedIdentitiesValue{},
			}
		}
		if identities := body.Identity.UserAssignedIdentities; !containsFold(slices.Collect(maps.Keys(identities)), id) {
			identities[id] = &armcompute.UserAssignedIdentitiesValue{}
		}
	}
	nic, _ := primaryOf(profileOf(body).NetworkProfile)
	for _, ip := range ipConfigsOf(nic) {
		pools := f.poolsFor(ip)
		editBackendPools(ip, memberEdit{add: *pools})
		*pools = nil
	}
}
