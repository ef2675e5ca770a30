package observe

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// The limits are far above what Azure can list. They bound the memory that a
// wrong page takes, and what reaches the state from one.
const (
	// maxEntries is for instances and for network interfaces, over all raw pages.
	maxEntries = 200_000
	// maxValues is for the scale sets and settings that are decoded from raw pages.
	// The SDK's types take a hundred times the size of a small value.
	maxValues = 600_000
	// maxPageResources is for one page of a group's scale sets or settings, whoever owns them.
	maxPageResources = 20_000
	// maxResources is for one pool's scale sets, and for its settings.
	maxResources = 1000
	maxZones     = 100
	maxText      = 256
)

// usage is how much of each limit the raw pages have taken.
type usage struct{ instances, interfaces, values int }

func tooMany(list string, limit int, what string) error {
	return errorIn(list, "the pages have more than %d %s, which is the limit; pass the lists of one resource group, each once", limit, what)
}

func anyTooLong(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return len(text) > maxText })
}

// checkLimits checks what the state may come to hold of a scale set.
func (g *Generation) checkLimits() error {
	zones := ptr.Values(g.Resource.Zones)
	if len(zones) > maxZones || anyTooLong(zones...) || anyTooLong(g.Name, g.UniqueID, ptr.Value(g.Resource.Etag)) {
		return errorIn("scale_sets", "%s has more than %d zones, or a name, zone, uniqueId or etag of more than %d bytes; pass Azure's JSON unchanged",
			quote.Text(g.Name), maxZones, maxText)
	}
	return nil
}

// checkLimits checks what the outputs repeat of an instance.
func (i *Instance) checkLimits() error {
	if anyTooLong(i.ID, i.Hostname, i.Zone, i.Status.Power, i.Status.Provisioning, i.FailureCode) {
		return errorIn("instances", "instance %s has an ID, name, zone or status of more than %d bytes; pass Azure's JSON unchanged", quote.Text(i.ID), maxText)
	}
	return nil
}
