package e2e

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file varies the network layout, the placement, the taints and the optional exports in a history.

const historyTaint = "example.com/dedicated=batch:NoSchedule"

func (h *history) changeNetworkOption(t *rapid.T) {
	v := h.variables()
	switch pickAndLog(t, "public IP", "prefix", "addresses", "NICs", "caching", "taints", "proximity group",
		"host group", "single placement group", "no identity", "no security group") {
	case "public IP":
		v.PublicIP, v.PublicIPPrefixID = !v.PublicIP, ""
	case "prefix":
		v.PublicIP, v.PublicIPPrefixID = true, ownProviders+"Microsoft.Network/publicIPPrefixes/egress"
	case "addresses":
		toggle(&v.SecondaryIPCount, 2)
	case "NICs": // resolveConflicts puts the subnets in the pool's virtual network.
		v.AdditionalSubnetIDs = pickAndLog(t, []string{"/subnets/a"}, []string{"/subnets/b", "/subnets/a"}, nil)
	case "caching":
		v.OSDiskCaching = pickAndLog(t, pool.CachingNone, pool.CachingReadOnly, "")
	case "taints":
		v.NodeTaints = pickAndLog(t, []string{historyTaint}, nil)
	case "proximity group":
		toggle(&v.ProximityPlacementGroupID, ownProviders+"Microsoft.Compute/proximityPlacementGroups/near")
	case "host group":
		toggle(&v.HostGroupID, ownProviders+"Microsoft.Compute/hostGroups/hosts")
	case "single placement group":
		v.SinglePlacementGroup = !v.SinglePlacementGroup
	case "no identity":
		h.toggleExportFlag("no_identity", "identity_id", "identity_client_id")
	case "no security group":
		h.toggleExportFlag("no_network_security_group", "network_security_group_id")
	}
}

// toggleExportFlag inverts a flag of the exports' worker, and moves the keys that it disables to or from unused names.
func (h *history) toggleExportFlag(flag string, keys ...string) {
	exports := fixture.Decode[azuresim.Object](h.t, h.Request.Inputs.ClusterOutputs)
	worker := azuresim.At[azuresim.Object](exports, "worker")
	worker[flag] = worker[flag] != true
	for _, key := range keys {
		worker[key], worker["unused_"+key] = worker["unused_"+key], worker[key]
	}
	h.Request.Inputs.ClusterOutputs = fixture.Encode(h.t, exports)
}

func (env *testEnv) getExport(path string) string {
	return azuresim.At[string](fixture.Decode[azuresim.Object](env.t, env.Request.Inputs.ClusterOutputs), path)
}

// resolveConflicts keeps the inputs valid after an edit, by adjusting the variables of this file.
func (h *history) resolveConflicts() {
	in := &h.Request.Inputs
	v := &in.Variables
	if v.OSDiskEphemeral != "" {
		v.OSDiskCaching = ""
	}
	if v.RawBootstrap {
		v.NodeTaints = nil
	}
	v.SinglePlacementGroup = v.SinglePlacementGroup && v.CapacityReservationGroupID == ""
	if v.Spot || v.SinglePlacementGroup || v.ZoneBalance {
		v.HostGroupID = ""
	}
	if v.HostGroupID != "" {
		in.FailureDomains = []string{"1"}
	} else if len(in.FailureDomains) == 1 {
		in.FailureDomains = nil
	}
	v.AdditionalSubnetIDs = slices.Clone(v.AdditionalSubnetIDs)
	for index, id := range v.AdditionalSubnetIDs {
		network, _, _ := strings.Cut(cmp.Or(v.SubnetID, h.getExport("worker_subnet_id")), "/subnets/")
		_, subnet, _ := strings.Cut(id, "/subnets/")
		v.AdditionalSubnetIDs[index] = network + "/subnets/" + subnet
	}
}

// checkNetworkOptions reports for each option whether the scale set has it as the inputs do.
func (env *testEnv) checkNetworkOptions(set *azuresim.ScaleSet) map[string]bool {
	v := env.Request.Inputs.Variables
	public := azuresim.At[azuresim.Object](set.Model, azuresim.IPConfig+"publicIPAddressConfiguration")
	prefix := azuresim.At[string](public, "properties.publicIPPrefix.id")
	configCount := 1 + v.SecondaryIPCount
	if v.IPv6 {
		configCount++
	}
	var subnets []string
	nicsMatch, securityGroup := true, env.getExport("worker.network_security_group_id")
	for _, item := range azuresim.At[[]any](set.Model, azuresim.Profile+"networkProfile.networkInterfaceConfigurations") {
		nic, _ := item.(azuresim.Object)
		subnets = append(subnets, azuresim.At[string](nic, "properties.ipConfigurations.properties.subnet.id"))
		groups := azuresim.IDs(nic, "properties.ipConfigurations.properties.applicationSecurityGroups")
		nicsMatch = nicsMatch && azuresim.At[bool](nic, "properties.enableIPForwarding") == v.IPForwarding &&
			strings.EqualFold(azuresim.At[string](nic, "properties.networkSecurityGroup.id"), securityGroup) &&
			containsFold(groups, env.getExport("worker.application_security_group_id"))
	}
	return map[string]bool{
		"public IP":             (public != nil) == v.PublicIP && strings.EqualFold(prefix, v.PublicIPPrefixID),
		"IP configurations":     len(azuresim.At[[]any](set.Model, azuresim.NIC+"ipConfigurations")) == configCount,
		"additional NICs":       slices.EqualFunc(subnets[1:], v.AdditionalSubnetIDs, strings.EqualFold),
		"NICs' flags or groups": nicsMatch,
		"taints":                set.Failed || env.hasTaint(set) == (v.NodeTaints != nil),
	}
}

// hasTaint reports whether the boot hook in the scale set's custom data has historyTaint.
func (env *testEnv) hasTaint(set *azuresim.ScaleSet) bool {
	if env.removePayload(set.CustomData) == "" { // Raw custom data has no hook.
		return false
	}
	customData, err := base64.StdEncoding.DecodeString(set.CustomData)
	fixture.Check(env.t, err)
	return strings.Contains(nodetest.Parts(env.t, customData)[0].Body, historyTaint)
}
