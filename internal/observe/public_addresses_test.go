package observe

import (
	"fmt"
	"strings"
	"testing"
)

func TestPublicAddresses(t *testing.T) {
	formatEntry := func(scaleSet, instanceID, ip string) string {
		return fmt.Sprintf(`{"properties":{"ipAddress":%q,"ipConfiguration":{"id":"/subscriptions/s/resourceGroups/G/`+
			`providers/Microsoft.Compute/virtualMachineScaleSets/%s/virtualMachines/%s/`+
			`NetworkInterfaces/n/ipConfigurations/c"}}}`,
			ip, scaleSet, instanceID)
	}
	entries := []string{
		formatEntry("POOL", "0", "2001:db8::1"), formatEntry("POOL", "0", "203.0.113.1"), formatEntry("pool", "1", ""),
		formatEntry("other", "2", "203.0.113.2"), `{"properties":{"ipAddress":"203.0.113.3"}}`,
	}
	var lists Lists
	if _, err := lists.AddPublicIPAddressesJSON([]byte("[" + strings.Join(entries, ",") + "]")); err != nil {
		t.Fatal(err)
	}
	scaleSet := &Generation{lowerName: "pool"}
	public := lists.PublicAddresses(scaleSet)
	if ip, _ := public.Of("0"); ip != "203.0.113.1" || len(public) != 1 || len(lists.Addresses(scaleSet)) > 0 {
		t.Errorf("got %v, expected only the public IPv4 address of instance 0", public)
	}
	if _, err := lists.AddPublicIPAddressesJSON([]byte(`[{"ipAddress":"203.0.113.1","ipConfiguration":{}}]`)); err == nil {
		t.Error("a flattened entry was accepted")
	}
}
