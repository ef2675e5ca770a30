package pool

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Azure's limits on IP configurations.
const (
	maxIPConfigsPerNIC              = 256
	maxIPConfigsPerApplicationGroup = 4000
)

// checkNetwork adds the faults of the public IP, the secondary addresses and the additional NICs.
func (v Variables) checkNetwork(fs *faults, rows *rowFaults) {
	if rows.report(fs, "public_ip_prefix_id") && v.PublicIPPrefixID != "" && !v.PublicIP {
		fs.add(ErrInvalid, "public_ip_prefix_id", "is set and public_ip is not; set public_ip, or remove the prefix")
	}
	if rows.report(fs, "secondary_ip_count") && v.countPrimaryIPConfigs() > maxIPConfigsPerNIC {
		fs.add(ErrInvalid, "secondary_ip_count", "is %d and ipv6 is set, which exceeds %d addresses on one NIC; lower it",
			v.SecondaryIPCount, maxIPConfigsPerNIC)
	}
	if rows.report(fs, "additional_subnet_ids") && len(v.AdditionalSubnetIDs) > 0 && !fs.has("subnet_id") {
		v.checkVirtualNetwork(fs, cmp.Or(v.SubnetID, v.AdditionalSubnetIDs[0]))
	}
}

// checkVirtualNetwork adds a fault for each additional subnet outside the virtual network of subnetID.
func (v Variables) checkVirtualNetwork(fs *faults, subnetID string) {
	for index, id := range v.AdditionalSubnetIDs {
		if model.VirtualNetwork(id) != model.VirtualNetwork(subnetID) {
			fs.add(ErrInvalid, fmt.Sprintf("additional_subnet_ids[%d]", index),
				"is not in the virtual network of %s, and all NICs of an instance must share one; use a subnet of that network",
				quote.Text(subnetID))
		}
	}
}

// checkNetworkAgainstExports adds the faults that depend on the exports, if those are valid.
func (d desired) checkNetworkAgainstExports(fs *faults) {
	v := d.variables
	if fs.has(string(d.source)) || d.exports.SubscriptionID == "" {
		return
	}
	if v.SubnetID == "" && !fs.has("additional_subnet_ids") {
		v.checkVirtualNetwork(fs, d.exports.WorkerSubnetID)
	}
	idPrefix := strings.ToLower("/subscriptions/" + d.exports.SubscriptionID + "/")
	isInSubscription := strings.HasPrefix(strings.ToLower(v.PublicIPPrefixID), idPrefix)
	if v.PublicIPPrefixID != "" && !isInSubscription && !fs.has("public_ip_prefix_id") {
		fs.add(ErrInvalid, "public_ip_prefix_id", "is not in the pool's subscription, %s; use a prefix of that subscription",
			d.exports.SubscriptionID)
	}
}

// countPrimaryIPConfigs returns the number of IP configurations on the primary NIC.
func (v Variables) countPrimaryIPConfigs() int {
	if v.IPv6 {
		return v.SecondaryIPCount + 2
	}
	return v.SecondaryIPCount + 1
}

// checkApplicationGroupLimit returns a warning if the pool's IP configurations exceed
// the limit of one application security group. Azure may have raised that limit.
func (d desired) checkApplicationGroupLimit() (warnings notices) {
	perInstance := d.variables.countPrimaryIPConfigs() + len(d.variables.AdditionalSubnetIDs)
	instanceCount := d.profile.Bounds.Max
	if d.exports.Worker.ApplicationSecurityGroupID != "" && perInstance*instanceCount > maxIPConfigsPerApplicationGroup {
		warnings.add(WarnUnsupportedCombination,
			"secondary_ip_count and additional_subnet_ids give %d instances %d IP configurations each, and an application "+
				"security group holds %d, including a roll's surge; lower the count, or use exports with no such group",
			instanceCount, perInstance, maxIPConfigsPerApplicationGroup)
	}
	return warnings
}
