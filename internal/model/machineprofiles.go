package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// NetworkOf returns one spelling for the subnets, flags and security groups of
// some NICs, or "" for none. It leaves out load balancer pools, which the cloud
// provider changes on running instances.
func NetworkOf(nics []*armcompute.VirtualMachineScaleSetNetworkConfiguration) string {
	var all []string
	for _, config := range ptr.Values(nics) {
		nic := ptr.Value(config.Properties)
		var subnets []string
		for _, ip := range ipConfigsOf(&nic) {
			subnets = append(subnets, ptr.Value(ptr.Value(ip.Subnet).ID))
		}
		all = append(all, fmt.Sprintf("%t %t %q %q %q", ptr.Value(nic.EnableAcceleratedNetworking), ptr.Value(nic.EnableIPForwarding),
			strings.ToLower(ptr.Value(ptr.Value(nic.NetworkSecurityGroup).ID)), lowerSorted(subnets), lowerSorted(applicationGroupsOf(&nic))))
	}
	return strings.Join(lowerSorted(all), "\n")
}

func lowerSorted(texts []string) []string {
	lower := make([]string, len(texts))
	for i, text := range texts {
		lower[i] = strings.ToLower(text)
	}
	slices.Sort(lower)
	return lower
}

// Security is a security profile in which false and absent are the same.
type Security struct {
	// Listed is false if Azure gave no profile.
	Listed bool
	// Type is in lower case, and empty for a standard VM.
	Type                               string
	SecureBoot, VTPM, EncryptionAtHost bool
}

// SecurityOf reads a security profile, which may be nil.
func SecurityOf(profile *armcompute.SecurityProfile) Security {
	p := ptr.Value(profile)
	s := Security{
		Listed:           profile != nil,
		SecureBoot:       ptr.Value(ptr.Value(p.UefiSettings).SecureBootEnabled),
		VTPM:             ptr.Value(ptr.Value(p.UefiSettings).VTpmEnabled),
		EncryptionAtHost: ptr.Value(p.EncryptionAtHost),
	}
	if kind := strings.ToLower(string(ptr.Value(p.SecurityType))); kind != "standard" {
		s.Type = kind
	}
	return s
}

// sameProfiles reports whether the instance has the network, the security and
// the extensions of the model m. A profile that the instance does not list matches.
func (m Machine) sameProfiles(instance Machine) bool {
	networkListed := instance.Network != ""
	if networkListed && instance.Network != m.Network {
		return false
	}
	// An instance with no extension lists none, so here too the network shows whether the list is whole.
	if (networkListed || instance.Extensions != "") && instance.Extensions != m.Extensions {
		return false
	}
	if !instance.Security.Listed {
		// An instance from before host encryption was turned on has no security
		// profile to list. Its network shows that Azure left nothing out.
		return !networkListed || !m.Security.EncryptionAtHost
	}
	m.Security.Listed = true // a model without one has everything off
	return instance.Security == m.Security
}
