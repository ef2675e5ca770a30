package observe

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/providerid"
)

// address is one IP address of an instance.
type address struct {
	member   memberKey
	ip       string
	isPublic bool
	// ipv6 is the IPv6 address of the same NIC, if it has one and ip is none.
	ipv6 string
	// rank decides between an instance's addresses. The highest wins.
	rank int
}

// nicJSON is the part of Azure's JSON for a network interface that an address is made from.
type nicJSON struct {
	Properties struct {
		Primary        *bool `json:"primary"`
		VirtualMachine struct {
			ID string `json:"id"`
		} `json:"virtualMachine"`
		IPConfigurations []ipConfigurationJSON `json:"ipConfigurations"`
	} `json:"properties"`
	// This belongs in "properties". At the top, it shows that the entry is flattened.
	FlatIPConfigurations jsontext.Value `json:"ipConfigurations"`
}

type ipConfigurationJSON struct {
	Properties struct {
		Primary *bool  `json:"primary"`
		Address string `json:"privateIPAddress"`
	} `json:"properties"`
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (*ipConfigurationJSON) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return jsonread.LimitItems(d)
}

// AddNetworkInterfacesJSON adds a page of a scale set's network interfaces.
func (l *Lists) AddNetworkInterfacesJSON(page []byte) (nextLink string, err error) {
	return addAddressPage(l, "network_interfaces", page, func(nic *nicJSON) (address, bool, bool) {
		a, ok := nic.address()
		return a, ok, nic.FlatIPConfigurations != nil
	})
}

// addAddressPage adds the addresses that extract finds in the entries of a page of the named list.
func addAddressPage[Entry any](
	l *Lists, list string, page []byte, extract func(*Entry) (a address, found, isFlattened bool),
) (nextLink string, err error) {
	var addresses []address
	count := l.used.interfaces
	nextLink, err = readPage(list, page, func(entry *Entry, _ []byte) error {
		if count++; count > maxEntries {
			return tooMany(list, maxEntries, "network interfaces")
		}
		a, found, isFlattened := extract(entry)
		if isFlattened {
			return flattened(list)
		}
		if found {
			addresses = append(addresses, a)
		}
		return nil
	})
	if err == nil {
		l.used.interfaces, l.addresses = count, l.addresses.with(addresses)
	}
	return nextLink, err
}

// Addresses are those of one generation's instances, by instance ID.
type Addresses map[string]address

// Addresses returns the private IP address for each instance of a generation.
func (l Lists) Addresses(g *Generation) Addresses { return l.selectAddresses(g, false) }

// selectAddresses returns the public or the private address with the highest rank for each instance.
func (l Lists) selectAddresses(scaleSet *Generation, isPublic bool) Addresses {
	var best Addresses
	for _, page := range l.addresses.all() {
		for _, a := range page {
			if a.isPublic != isPublic || a.member.scaleSet != scaleSet.lowerName {
				continue
			}
			if best == nil {
				best = make(Addresses, len(scaleSet.Instances))
			}
			if b, found := best[a.member.id]; !found || a.rank > b.rank || (a.rank == b.rank && a.ip < b.ip) {
				best[a.member.id] = a
			}
		}
	}
	return best
}

// Of returns an instance's address, and the IPv6 address beside it if it has both. Each is "" if it is not listed.
func (a Addresses) Of(instanceID string) (ip, ipv6 string) {
	return a[instanceID].ip, a[instanceID].ipv6
}

// address reports false for a NIC with no address, or one that is on no scale set instance.
func (nic *nicJSON) address() (address, bool) {
	var ip, ipv6 string
	ipRank := -1
	for _, configuration := range nic.Properties.IPConfigurations {
		// The primary configuration comes first, and then IPv4 before IPv6. Ranks are below 8.
		next, rank := configuration.Properties.Address, 2*primaryRank(configuration.Properties.Primary)
		if !isIPv6(next) {
			rank++
		} else if ipv6 == "" || next < ipv6 {
			ipv6 = next
		}
		if next != "" && rank > ipRank {
			ip, ipRank = next, rank
		}
	}
	if ip == "" || anyTooLong(ip) {
		return address{}, false
	}
	if isIPv6(ip) {
		ipv6 = ""
	}
	id, err := providerid.InstanceFromResourceID(nic.Properties.VirtualMachine.ID)
	return address{member: keyOf(id), ip: ip, ipv6: ipv6, rank: primaryRank(nic.Properties.Primary)*8 + ipRank}, err == nil
}

func isIPv6(ip string) bool { return strings.Contains(ip, ":") }

// primaryRank puts "not stated" between false and true. Azure may leave "primary"
// out, above all where there is only one.
func primaryRank(primary *bool) int {
	switch {
	case primary == nil:
		return 1
	case *primary:
		return 2
	}
	return 0
}
