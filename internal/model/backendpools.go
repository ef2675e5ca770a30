package model

import (
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// The load balancer pools are part of [network]. The cloud provider adds its own to the same list.

const fieldBackendPools = "load_balancer_backend_pool_ids"

// backendPools are sorted, and hold no repeat.
func (n network) backendPools() []string { return distinctIDs(n.BackendPoolIDs) }

func (n network) describeBackendPools() []Change {
	return ifSet(fieldBackendPools, strings.Join(n.backendPools(), ", "))
}

func backendPoolsOf(ip *ipProperties) (ids []string) {
	for _, pool := range ptr.Values(ip.LoadBalancerBackendAddressPools) {
		ids = append(ids, ptr.Value(pool.ID))
	}
	return ids
}

// editBackendPools leaves the pools that the edit does not name as they are.
func editBackendPools(ip *ipProperties, edit memberEdit) {
	ip.LoadBalancerBackendAddressPools = slices.DeleteFunc(ip.LoadBalancerBackendAddressPools, func(pool *armcompute.SubResource) bool {
		return slices.Contains(edit.remove, ptr.Value(ptr.Value(pool).ID))
	})
	for _, id := range edit.add {
		if !containsFold(backendPoolsOf(ip), id) {
			ip.LoadBalancerBackendAddressPools = append(ip.LoadBalancerBackendAddressPools, &armcompute.SubResource{ID: &id})
		}
	}
}
