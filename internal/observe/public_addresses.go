package observe

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/providerid"
)

// publicIPJSON is the part of Azure's JSON for a public IP address that an address is made from.
type publicIPJSON struct {
	Properties struct {
		Address         string `json:"ipAddress"`
		IPConfiguration struct {
			ID string `json:"id"`
		} `json:"ipConfiguration"`
	} `json:"properties"`
	// This belongs in "properties". At the top level, it shows that the entry is flattened.
	FlatIPConfiguration jsontext.Value `json:"ipConfiguration"`
}

// AddPublicIPAddressesJSON adds a page of a scale set's public IP addresses.
// They count toward the limit on network interfaces.
func (l *Lists) AddPublicIPAddressesJSON(page []byte) (nextLink string, err error) {
	return addAddressPage(l, string(PublicIPList), page, func(entry *publicIPJSON) (address, bool, bool) {
		a, ok := entry.address()
		return a, ok, entry.FlatIPConfiguration != nil
	})
}

// address reports false for an entry that has no address yet, or is on no scale set instance.
func (entry *publicIPJSON) address() (address, bool) {
	ip := entry.Properties.Address
	instanceID, _, _ := strings.Cut(strings.ToLower(entry.Properties.IPConfiguration.ID), "/networkinterfaces/")
	id, err := providerid.InstanceFromResourceID(instanceID)
	a := address{member: keyOf(id), ip: ip, isPublic: true}
	if !isIPv6(ip) {
		a.rank = 1
	}
	return a, err == nil && ip != "" && !anyTooLong(ip)
}

// PublicAddresses returns the public IP address of each instance of a scale set that has one.
func (l Lists) PublicAddresses(scaleSet *Generation) Addresses {
	return l.selectAddresses(scaleSet, true)
}

// HasPublicIPs reports whether the scale set's model gives instances a public IP address.
func (g *Generation) HasPublicIPs() bool { return model.HasPublicIP(g.Resource) }
