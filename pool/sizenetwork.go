package pool

import (
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// warnOfNetworkCapabilities adds the warnings about the size's network that need the size list.
func (v Variables) warnOfNetworkCapabilities(warn sizeWarner, size knownSize) {
	if limit, count := size.MaxNetworkInterfaces(), 1+len(v.AdditionalSubnetIDs); limit > 0 && count > limit {
		warn(WarnSizeLacksFeature, "supports %s, and additional_subnet_ids makes %d; use a larger size, or fewer subnets",
			quote.Count(limit, "network interface"), count)
	}
	if v.SinglePlacementGroup && size.lacks(vmsize.RDMA) {
		warn(WarnSizeLacksFeature, "has no InfiniBand (RdmaEnabled), so single_placement_group only limits the "+
			"number of instances; use a size with RDMA, or unset single_placement_group")
	}
}
