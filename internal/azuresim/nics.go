package azuresim

import (
	"fmt"
	"strings"
)

// checkNICs rejects NICs with a repeated name, in different virtual networks, or without exactly one primary.
func checkNICs(nics []Object) *answer {
	names, networks, primaryCount := map[string]bool{}, map[string]bool{}, 0
	for _, nic := range nics {
		subnet := strings.ToLower(At[string](nic, "properties.ipConfigurations.properties.subnet.id"))
		network, _, _ := strings.Cut(subnet, "/subnets/")
		names[strings.ToLower(At[string](nic, "name"))], networks[network] = true, true
		if At[bool](nic, "properties.primary") {
			primaryCount++
		}
		if group := At[Object](nic, "properties.networkSecurityGroup"); group != nil && At[string](group, "id") == "" {
			return badRequest("InvalidNetworkSecurityGroup")
		}
		if len(objects(nic, "properties.ipConfigurations")) > 256 {
			return badRequest("TooManyIPConfigurations")
		}
	}
	switch {
	case len(names) < len(nics), len(nics) > 1 && primaryCount != 1:
		return badRequest("InvalidNetworkInterfaces")
	case len(networks) > 1:
		return badRequest("NetworkInterfacesDifferInVirtualNetwork")
	}
	return checkPublicIPs(nics)
}

// formatSecondaryIPConfigs returns the JSON of the IPv4 configurations after the first on an instance's primary NIC.
func formatSecondaryIPConfigs(m *model, instance *Instance) (configs []string) {
	for index, config := range objects(m.doc, NIC+"ipConfigurations") {
		if index > 0 && !isIPv6(config) {
			configs = append(configs, formatIPConfig(At[string](config, "name"), false, instance, index))
		}
	}
	return configs
}

// appendAdditionalNICs appends a comma and a list entry for each NIC after the first.
func appendAdditionalNICs(out []byte, m *model, instance *Instance, instanceID string) []byte {
	for index, nic := range objects(m.doc, nicsPath) {
		if index > 0 {
			out = fmt.Appendf(out,
				`,{"name":%q,"properties":{"primary":false,"virtualMachine":{"id":%q},"ipConfigurations":[%s]}}`,
				At[string](nic, "name"), instanceID, formatIPConfig("primary", true, instance, 256-index))
		}
	}
	return out
}

func formatIPConfig(name string, isPrimary bool, instance *Instance, lastOctet int) string {
	return fmt.Sprintf(
		`{"name":%q,"properties":{"primary":%t,"privateIPAddressVersion":"IPv4","privateIPAddress":"10.%d.%d.%d"}}`,
		name, isPrimary, 128+instance.Serial/256%128, instance.Serial%256, lastOctet)
}
