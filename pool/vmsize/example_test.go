package vmsize_test

import (
	"fmt"
	"log"

	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// sizeList is a page of Azure's size list, cut down to one entry.
const sizeList = `{"value": [{
	"resourceType": "virtualMachines", "name": "Standard_D4s_v3", "family": "standardDSv3Family",
	"locationInfo": [{"location": "westeurope", "zones": ["1", "2", "3"]}],
	"restrictions": [{"type": "Zone", "values": ["westeurope"], "restrictionInfo": {"zones": ["2"]}}],
	"capabilities": [
		{"name": "vCPUs", "value": "4"}, {"name": "MemoryGB", "value": "16"}, {"name": "PremiumIO", "value": "True"},
		{"name": "EphemeralOSDiskSupported", "value": "True"}, {"name": "CachedDiskBytes", "value": "107374182400"}
	]
}]}`

// Read a region's list once, and share the result.
func ExampleSizes_Lookup() {
	var reader vmsize.SizesReader
	if _, err := reader.AddJSON([]byte(sizeList)); err != nil { // follow the next link until it is empty
		log.Fatal(err)
	}
	sizes := reader.Sizes()

	size, presence := sizes.Lookup("westeurope", "standard_d4s_v3")
	fmt.Println(size.Name(), presence, "in zones", size.Zones())
	fmt.Printf("%+v\n", size.Node())
	fmt.Println("premium disks:", size.Supports(vmsize.PremiumStorage))
	fmt.Println("an ephemeral disk of 128 GiB fits:", size.MaxEphemeralGiB(vmsize.CacheDisk, false) >= 128)

	_, here := sizes.Lookup("westeurope", "Standard_D4s_v9")
	_, elsewhere := sizes.Lookup("eastus", "Standard_D4s_v9")
	fmt.Println(here, elsewhere)
	// Output:
	// Standard_D4s_v3 Listed in zones [1 3]
	// {CPU:4 Memory:16Gi Architecture:amd64}
	// premium disks: true
	// an ephemeral disk of 128 GiB fits: false
	// Absent Unknown
}

func ExampleQuota_Headroom() {
	var sizes vmsize.SizesReader
	if _, err := sizes.AddJSON([]byte(sizeList)); err != nil {
		log.Fatal(err)
	}
	var usages vmsize.QuotaReader
	if _, err := usages.AddJSON([]byte(`{"value": [
		{"name": {"value": "cores"}, "currentValue": 60, "limit": 350},
		{"name": {"value": "standardDSv3Family"}, "currentValue": 40, "limit": 50}
	]}`)); err != nil {
		log.Fatal(err)
	}

	size, _ := sizes.Sizes().Lookup("westeurope", "Standard_D4s_v3")
	if room, known := usages.Quota().Headroom(size, false); known {
		fmt.Printf("%d more fit: %s has used %d of %d vCPUs\n", room.Instances, room.Row.Name, room.Row.Used, room.Row.Limit)
	}
	// Output: 2 more fit: standardDSv3Family has used 40 of 50 vCPUs
}
