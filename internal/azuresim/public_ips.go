package azuresim

import (
	"fmt"
	"slices"
)

const publicIPKey = "properties.publicIPAddressConfiguration"

// PublicAddress returns the instance's public IP address, or "" if its model has none.
func (i *Instance) PublicAddress() string {
	if At[Object](i.model.doc, NIC+"ipConfigurations."+publicIPKey) == nil {
		return ""
	}
	return fmt.Sprintf("198.%d.%d.%d", 18+i.Serial>>16&1, i.Serial>>8&255, i.Serial&255) // 198.18.0.0/15 is for tests.
}

// writePublicIPs writes a page of the public IP addresses of a scale set's instances.
func (c *Cloud) writePublicIPs(p *pager, scaleSet *ScaleSet) {
	instances := slices.DeleteFunc(slices.Clone(c.shownInstances(PublicIPs, scaleSet.Name)), func(i *Instance) bool {
		return i.PublicAddress() == ""
	})
	writePage(p, instances, func(out []byte, i *Instance) []byte {
		id := c.ScaleSetID(scaleSet.Name) + "/virtualMachines/" + i.key() +
			"/networkInterfaces/primary/ipConfigurations/primary"
		return fmt.Appendf(out, `{"name":"public","properties":{"ipAddress":%q,"ipConfiguration":{"id":%q}}}`,
			i.PublicAddress(), c.spelling().respell("", "id", id))
	})
}

// listPublicIPConfigs returns the public IP configurations of nics, by the names of their NIC and IP configuration.
func listPublicIPConfigs(nics []Object) map[string]Object {
	found := map[string]Object{}
	for _, nic := range nics {
		for _, config := range objects(nic, "properties.ipConfigurations") {
			if public := At[Object](config, publicIPKey); public != nil {
				found[At[string](nic, "name")+"/"+At[string](config, "name")] = public
			}
		}
	}
	return found
}

func checkPublicIPs(nics []Object) *answer {
	for _, public := range listPublicIPConfigs(nics) {
		prefix := At[Object](public, "properties.publicIPPrefix")
		isValidPrefix := isID(At[string](prefix, "id"), "Microsoft.Network/publicIPPrefixes") &&
			At[string](public, "sku.name") != "Basic"
		if At[string](public, "name") == "" || (prefix != nil && !isValidPrefix) {
			return badRequest("InvalidPublicIPAddressConfiguration")
		}
	}
	return nil
}

func fillPublicIPDefaults(doc Object) {
	for _, public := range listPublicIPConfigs(objects(doc, nicsPath)) {
		fillDefault(public, "properties.ipTags", []any{})
		fillDefault(public, "properties.publicIPAddressVersion", "IPv4")
		fillDefault(public, "properties.idleTimeoutInMinutes", 4.0)
	}
}

// keepPublicIPSKUs copies each public IP's SKU into the patched document, because a PATCH has no field for it.
// A prefix is not copied: Azure is known to drop one that an update omits.
func keepPublicIPSKUs(current, patched Object) {
	before := listPublicIPConfigs(objects(current, nicsPath))
	for name, public := range listPublicIPConfigs(objects(patched, nicsPath)) {
		if sku := before[name]["sku"]; sku != nil {
			fillDefault(public, "sku", clone(sku))
		}
	}
}
