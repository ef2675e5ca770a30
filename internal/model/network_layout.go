package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// The layout is the part of [network] that only a roll changes: which NICs and IP configurations exist.

const (
	fieldIPv6              = "ipv6"
	fieldPublicIP          = "public_ip"
	fieldPublicIPPrefix    = "public_ip_prefix_id"
	fieldSecondaryIPs      = "secondary_ip_count"
	fieldAdditionalSubnets = "additional_subnet_ids"

	secondaryIPNamePrefix = "secondary-"
)

// formatNICName returns the name of the NIC for an index into AdditionalSubnetIDs.
func formatNICName(index int) string { return "nic-" + strconv.Itoa(index+1) }

func (n network) networkProfile() *armcompute.VirtualMachineScaleSetNetworkProfile {
	primary := newIPConfig("primary", true, armcompute.IPVersionIPv4)
	editBackendPools(primary.Properties, memberEdit{add: n.backendPools()})
	primary.Properties.PublicIPAddressConfiguration = n.newPublicIPConfig()
	configs := []*ipConfig{primary}
	if n.IPv6 {
		configs = append(configs, newIPConfig("ipv6", false, armcompute.IPVersionIPv6))
	}
	for index := range n.SecondaryIPCount {
		configs = append(configs, newIPConfig(secondaryIPNamePrefix+strconv.Itoa(index+1), false, armcompute.IPVersionIPv4))
	}
	_, primarySubnet := n.subnet()
	nics := []*nicConfig{n.newNIC("primary", true, primarySubnet, configs...)}
	for index, subnet := range n.AdditionalSubnetIDs {
		config := newIPConfig("primary", true, armcompute.IPVersionIPv4)
		nics = append(nics, n.newNIC(formatNICName(index), false, subnet, config))
	}
	return &armcompute.VirtualMachineScaleSetNetworkProfile{NetworkInterfaceConfigurations: nics}
}

func (n network) newNIC(name string, isPrimary bool, subnet string, configs ...*ipConfig) *nicConfig {
	nic := &nicProperties{
		Primary:                     &isPrimary,
		EnableAcceleratedNetworking: new(n.AcceleratedNetworking),
		EnableIPForwarding:          new(n.IPForwarding),
		NetworkSecurityGroup:        newReference(n.SecurityGroupID),
		IPConfigurations:            configs,
	}
	attach(nic, subnet, n.applicationGroups())
	return &nicConfig{Name: &name, Properties: nic}
}

func newIPConfig(name string, isPrimary bool, version armcompute.IPVersion) *ipConfig {
	return &ipConfig{Name: &name, Properties: &ipProperties{Primary: &isPrimary, PrivateIPAddressVersion: &version}}
}

// newPublicIPConfig returns nil without public_ip. It omits the SKU with a prefix, which implies Standard.
func (n network) newPublicIPConfig() *armcompute.VirtualMachineScaleSetPublicIPAddressConfiguration {
	if !n.PublicIP {
		return nil
	}
	config := &armcompute.VirtualMachineScaleSetPublicIPAddressConfiguration{
		Name: new("public"),
		Properties: &armcompute.VirtualMachineScaleSetPublicIPAddressConfigurationProperties{
			PublicIPAddressVersion: new(armcompute.IPVersionIPv4),
			PublicIPPrefix:         newReference(n.PublicIPPrefixID),
		},
	}
	if n.PublicIPPrefixID == "" {
		config.SKU = &armcompute.PublicIPAddressSKU{Name: new(armcompute.PublicIPAddressSKUNameStandard)}
	}
	return config
}

// HasPublicIP reports whether the primary IP configuration of an observed scale set has a public IP address.
func HasPublicIP(observed *armcompute.VirtualMachineScaleSet) bool {
	_, ip := primaryOf(profileOf(observed).NetworkProfile)
	return ip.PublicIPAddressConfiguration != nil
}

// newReference returns nil for an empty id.
func newReference(id string) *armcompute.SubResource {
	if id == "" {
		return nil
	}
	return &armcompute.SubResource{ID: &id}
}

// compareLayout reports the parts of the layout that the observed scale set is missing. It
// finds NICs and IP configurations by name, and ignores those that others have added.
func (n network) compareLayout(d *differ) {
	nic, ip := primaryOf(d.profile.NetworkProfile)
	if n.IPv6 && !slices.ContainsFunc(ipConfigsOf(nic), isIPv6) {
		d.refuse(fieldIPv6, "IP versions", "IPv4 alone", "IPv6")
	}
	if public := ip.PublicIPAddressConfiguration; public != nil {
		prefix := ptr.Value(ptr.Value(ptr.Value(public.Properties).PublicIPPrefix).ID)
		d.compareFixed(fieldPublicIPPrefix, "public IP prefix", prefix, n.PublicIPPrefixID)
	} else if n.PublicIP {
		d.refuse(fieldPublicIP, "public addresses", "", "one for each instance")
	}
	secondaryCount := 0
	for _, config := range ptr.Values(nic.IPConfigurations) {
		if strings.HasPrefix(strings.ToLower(ptr.Value(config.Name)), secondaryIPNamePrefix) {
			secondaryCount++
		}
	}
	if secondaryCount < n.SecondaryIPCount {
		d.refuse(fieldSecondaryIPs, "secondary addresses", strconv.Itoa(secondaryCount), strconv.Itoa(n.SecondaryIPCount))
	}
	for index, subnet := range n.AdditionalSubnetIDs {
		name := formatNICName(index)
		d.compareFixed(fieldAdditionalSubnets, "subnet of "+name, subnetOf(findNIC(d.profile.NetworkProfile, name)), subnet)
	}
}

// describeLayout is part of the digest, so its format is frozen.
func (n network) describeLayout() []Change {
	changes := append(ifTrue(fieldPublicIP, n.PublicIP), ifSet(fieldPublicIPPrefix, n.PublicIPPrefixID)...)
	if n.SecondaryIPCount > 0 {
		changes = append(changes, Change{Field: fieldSecondaryIPs, To: strconv.Itoa(n.SecondaryIPCount)})
	}
	return append(changes, ifSet(fieldAdditionalSubnets, strings.Join(n.AdditionalSubnetIDs, ", "))...)
}

// findNIC returns nil if profile has no NIC with the name.
func findNIC(profile *armcompute.VirtualMachineScaleSetNetworkProfile, name string) *nicProperties {
	for _, config := range ptr.Values(ptr.Value(profile).NetworkInterfaceConfigurations) {
		if strings.EqualFold(ptr.Value(config.Name), name) {
			return config.Properties
		}
	}
	return nil
}

// subnetOf returns the subnet that all of a NIC's IP configurations share, or "".
func subnetOf(nic *nicProperties) string {
	if configs := ipConfigsOf(nic); len(configs) > 0 {
		return ptr.Value(ptr.Value(configs[0].Subnet).ID)
	}
	return ""
}
