package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	fieldAccelerated      = "accelerated_networking"
	fieldForwarding       = "ip_forwarding"
	fieldSubnet           = "worker_subnet_id"
	fieldOwnSubnet        = "subnet_id"
	fieldSecurityGroup    = "network_security_group_id"
	fieldApplicationGroup = "application_security_group_id"
)

// network is an instance's network interfaces (NICs).
type network struct {
	AcceleratedNetworking bool
	IPForwarding          bool
	IPv6                  bool
	// OwnSubnetID, if it is set, takes the place of SubnetID.
	OwnSubnetID    string
	BackendPoolIDs []string

	PublicIP         bool
	PublicIPPrefixID string
	SecondaryIPCount int
	// AdditionalSubnetIDs has one subnet for each NIC after the primary one.
	AdditionalSubnetIDs []string

	// These come from the exports. A group's ID is empty if workers are in no such group.
	SubnetID, SecurityGroupID, ApplicationGroupID string
}

type (
	nicConfig     = armcompute.VirtualMachineScaleSetNetworkConfiguration
	nicProperties = armcompute.VirtualMachineScaleSetNetworkConfigurationProperties
	ipConfig      = armcompute.VirtualMachineScaleSetIPConfiguration
	ipProperties  = armcompute.VirtualMachineScaleSetIPConfigurationProperties
)

func (n network) create(body newBody) { body.profile.NetworkProfile = n.networkProfile() }

func (n network) diff(d *differ) {
	nic, ip := primaryOf(d.profile.NetworkProfile)
	newAcceleration := d.compareFlag(fieldAccelerated, nic.EnableAcceleratedNetworking, n.AcceleratedNetworking)
	if newAcceleration && n.AcceleratedNetworking {
		d.risk(fieldAccelerated, "turn it on while instances run")
	}
	newForwarding := d.compareFlag(fieldForwarding, nic.EnableIPForwarding, n.IPForwarding)
	newSecurityGroup := d.compareText(fieldSecurityGroup, ptr.Value(ptr.Value(nic.NetworkSecurityGroup).ID), n.SecurityGroupID)
	subnet, newSubnet := n.compareSubnet(d, ptr.Value(ptr.Value(ip.Subnet).ID))
	edit := d.compareMembers(fieldApplicationGroup, applicationGroupsOf(nic), n.applicationGroups(), applicationGroupKey)
	pools := d.compareMembers(fieldBackendPools, backendPoolsOf(ip), n.backendPools(), backendPoolKey)
	n.compareLayout(d)
	if !newAcceleration && !newForwarding && !newSecurityGroup && !newSubnet && !edit.changed && !pools.changed {
		return
	}

	for _, id := range edit.remove {
		d.Removed = append(d.Removed, applicationGroupKey(id))
	}
	for _, id := range pools.remove {
		d.Removed = append(d.Removed, backendPoolKey(id))
	}
	n.sendNetworkProfile(d, subnet, edit, pools)
}

// compareSubnet returns the subnet that an update must name. Azure cannot move
// a scale set to another virtual network, so in that case it is the observed subnet.
func (n network) compareSubnet(d *differ, have string) (subnet string, changed bool) {
	field, desired := n.subnet()
	if from, to := VirtualNetwork(have), VirtualNetwork(desired); have != "" && from != to {
		d.refuse(field, "virtual network", from, to)
		return have, false
	}
	if d.compareText(field, have, desired) {
		return desired, true
	}
	return cmp.Or(have, desired), false
}

// subnet returns the desired subnet, and the input that names it.
func (n network) subnet() (field, id string) {
	if n.OwnSubnetID != "" {
		return fieldOwnSubnet, n.OwnSubnetID
	}
	return fieldSubnet, n.SubnetID
}

func (n network) applicationGroups() []string { return listIfSet(n.ApplicationGroupID) }

// sendNetworkProfile sends an edited copy of the observed profile, because PATCH
// replaces the NIC array whole and the cloud provider keeps its load balancer
// pools in there.
func (n network) sendNetworkProfile(d *differ, subnet string, groups, pools memberEdit) {
	var edited *armcompute.VirtualMachineScaleSetNetworkProfile
	if have, _ := primaryOf(d.profile.NetworkProfile); len(have.IPConfigurations) == 0 {
		edited = n.networkProfile()
	} else {
		d.keepError(Recode(d.profile.NetworkProfile, &edited))
	}
	nic, ip := primaryOf(edited)
	editBackendPools(ip, pools)
	n.editNIC(d, nic, subnet, groups)
	for index := range n.AdditionalSubnetIDs {
		if additional := findNIC(edited, formatNICName(index)); additional != nil {
			n.editNIC(d, additional, subnetOf(additional), groups)
		}
	}
	d.Guarded = true
	d.keepError(Recode(edited, &d.vmProfile().NetworkProfile))
}

// editNIC applies the fields that d covers to one of the pool's NICs.
func (n network) editNIC(d *differ, nic *nicProperties, subnet string, groups memberEdit) {
	if d.covers(fieldAccelerated) {
		nic.EnableAcceleratedNetworking = new(n.AcceleratedNetworking)
	}
	if d.covers(fieldForwarding) {
		nic.EnableIPForwarding = new(n.IPForwarding)
	}
	if d.covers(fieldSecurityGroup) {
		nic.NetworkSecurityGroup = newReference(n.SecurityGroupID)
	}
	ids := slices.DeleteFunc(applicationGroupsOf(nic), func(id string) bool { return containsFold(groups.remove, id) })
	for _, id := range groups.add {
		if !containsFold(ids, id) {
			ids = append(ids, id)
		}
	}
	attach(nic, subnet, ids)
}

// attach puts every IP configuration of a NIC in the subnet and the application
// security groups, since Azure requires them to be the same.
func attach(nic *nicProperties, subnet string, applicationGroups []string) {
	for _, ip := range ipConfigsOf(nic) {
		ip.Subnet, ip.ApplicationSecurityGroups = &armcompute.APIEntityReference{ID: new(subnet)}, nil
		for _, id := range applicationGroups {
			ip.ApplicationSecurityGroups = append(ip.ApplicationSecurityGroups, &armcompute.SubResource{ID: &id})
		}
	}
}

func (n network) describe() []Change {
	subnetField, subnet := n.subnet()
	return slices.Concat([]Change{
		{Field: fieldAccelerated, To: strconv.FormatBool(n.AcceleratedNetworking)},
		{Field: fieldForwarding, To: strconv.FormatBool(n.IPForwarding)},
		{Field: subnetField, To: subnet},
	}, ifSet(fieldSecurityGroup, n.SecurityGroupID), ifSet(fieldApplicationGroup, n.ApplicationGroupID),
		ifTrue(fieldIPv6, n.IPv6), n.describeBackendPools(), n.describeLayout())
}

func (n network) digest() []Change {
	return slices.Concat([]Change{
		{Field: "accelerated_networking", To: strconv.FormatBool(n.AcceleratedNetworking)},
		{Field: "ip_forwarding", To: strconv.FormatBool(n.IPForwarding)},
		{Field: "worker_subnet_id", To: n.SubnetID},
		{Field: "network_security_group_id", To: n.SecurityGroupID},
		{Field: "application_security_group_id", To: n.ApplicationGroupID},
	}, ifSet("subnet_id", n.OwnSubnetID), ifTrue("ipv6", n.IPv6),
		ifSet("load_balancer_backend_pool_ids", strings.Join(n.backendPools(), ",")), n.describeLayout())
}

// primaryOf returns the primary NIC and its primary IP configuration, or else
// the first of each. What is missing comes back as a new, empty value.
func primaryOf(profile *armcompute.VirtualMachineScaleSetNetworkProfile) (*nicProperties, *ipProperties) {
	var nic *nicProperties
	for _, config := range ptr.Values(ptr.Value(profile).NetworkInterfaceConfigurations) {
		if p := config.Properties; p != nil && (nic == nil || ptr.Value(p.Primary)) {
			nic = p
		}
	}
	var ip *ipProperties
	for _, p := range ipConfigsOf(nic) {
		if ip == nil || ptr.Value(p.Primary) {
			ip = p
		}
	}
	if ip == nil {
		return &nicProperties{}, &ipProperties{}
	}
	return nic, ip
}

func ipConfigsOf(nic *nicProperties) (all []*ipProperties) {
	for _, config := range ptr.Values(ptr.Value(nic).IPConfigurations) {
		if config.Properties != nil {
			all = append(all, config.Properties)
		}
	}
	return all
}

func isIPv6(ip *ipProperties) bool {
	return strings.EqualFold(string(ptr.Value(ip.PrivateIPAddressVersion)), string(armcompute.IPVersionIPv6))
}

// applicationGroupsOf returns the groups of all of a NIC's IP configurations, each once.
func applicationGroupsOf(nic *nicProperties) (ids []string) {
	seen := map[Key]bool{}
	for _, ip := range ipConfigsOf(nic) {
		for _, group := range ptr.Values(ip.ApplicationSecurityGroups) {
			if id := ptr.Value(group.ID); id != "" && !seen[applicationGroupKey(id)] {
				ids, seen[applicationGroupKey(id)] = append(ids, id), true
			}
		}
	}
	return ids
}

// VirtualNetwork returns the ID of a subnet's network, in lower case.
func VirtualNetwork(subnetID string) string {
	id := strings.ToLower(subnetID)
	if i := strings.LastIndex(id, "/subnets/"); i >= 0 {
		return id[:i]
	}
	return id
}
