package azuresim_test

import (
	"fmt"
	"strings"
	"testing"
)

func formatID(resource string) string {
	return "/subscriptions/s/resourceGroups/g/providers/" + resource + "/n"
}

// formatNIC returns a NIC with addressCount IP configurations. members go into the first one's properties.
func formatNIC(name string, isPrimary bool, network string, addressCount int, members string) string {
	var configs []string
	for index := range addressCount {
		configs = append(configs, fmt.Sprintf(`{"name":"c%d","properties":{%s"primary":%t,"subnet":{"id":"/%s/subnets/s"}}}`,
			index, members, index == 0, network))
		members = ""
	}
	return fmt.Sprintf(`{"name":%q,"properties":{"primary":%t,"ipConfigurations":[%s]}}`,
		name, isPrimary, strings.Join(configs, ","))
}

func formatNetworkProfile(nics ...string) string {
	return inProfile(`"networkProfile":{"networkInterfaceConfigurations":[` + strings.Join(nics, ",") + `]}`)
}

func TestCreateChecksNICs(t *testing.T) {
	primary := formatNIC("a", true, "net", 256, "")
	withPublicIP := func(sku, prefix string) string {
		return formatNIC("a", true, "net", 1, fmt.Sprintf(
			`"publicIPAddressConfiguration":{"name":"p","sku":{"name":%q},`+
				`"properties":{"publicIPPrefix":{"id":%q}}},`, sku, prefix))
	}
	prefix := formatID("Microsoft.Network/publicIPPrefixes")
	for code, cases := range map[string][][]string{
		"":                        {{primary, formatNIC("b", false, "NET", 1, "")}, {withPublicIP("Standard", prefix)}},
		"TooManyIPConfigurations": {{formatNIC("a", true, "net", 257, "")}},
		"InvalidNetworkInterfaces": {
			{primary, formatNIC("A", false, "net", 1, "")}, {primary, formatNIC("b", true, "net", 1, "")},
		},
		"NetworkInterfacesDifferInVirtualNetwork": {{primary, formatNIC("b", false, "other", 1, "")}},
		"InvalidPublicIPAddressConfiguration":     {{withPublicIP("Basic", prefix)}, {withPublicIP("Standard", "/x")}},
	} {
		for _, nics := range cases {
			expect(t, empty(t).create(formatNetworkProfile(nics...)), code)
		}
	}
}

func TestPlacementChecks(t *testing.T) {
	const (
		single      = `{"properties":{"singlePlacementGroup":true}}`
		fiveDomains = `{"properties":{"platformFaultDomainCount":5}}`
		noZones     = `{"zones":[]}`
	)
	host := `{"properties":{"hostGroup":{"id":"` + formatID("Microsoft.Compute/hostGroups") + `"}}}`
	proximity := `{"properties":{"proximityPlacementGroup":{"id":"` +
		formatID("Microsoft.Compute/proximityPlacementGroups") + `"}}}`
	for code, cases := range map[string][][]string{
		"": {{host, noZones, oneDomain}, {single, fiveDomains, proximity}},
		"InvalidHostGroup": {
			{host, noZones, fiveDomains}, {host, oneDomain, `{"zones":["1","2"]}`},
			{host, noZones, oneDomain, inProfile(`"priority":"Spot"`)},
		},
		"InvalidCapacity":                             {{single, fiveDomains, `{"sku":{"capacity":101}}`}},
		"InvalidProximityPlacementGroup":              {{strings.Replace(host, "hostGroup", "proximityPlacementGroup", 1)}},
		"SinglePlacementGroupWithOneFaultDomain":      {{single, oneDomain}},
		"SinglePlacementGroupWithCapacityReservation": {{single, oneDomain, inProfile(reservation)}},
	} {
		for _, variations := range cases {
			expect(t, empty(t).create(variations...), code)
		}
	}
	for _, patch := range []string{single, proximity, host} {
		expect(t, running(t, 1).patch(patch), "PropertyChangeNotAllowed")
	}
}
