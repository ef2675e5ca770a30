package providerid_test

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/providerid"
)

// Azure returns IDs in any letter case, and a Node has only one spelling.
func ExampleInstanceFromResourceID() {
	id, err := providerid.InstanceFromResourceID(
		"/subscriptions/3B9D/resourcegroups/Shop-RG/providers/microsoft.compute/virtualmachinescalesets/web-0b0a6688/virtualmachines/4")
	fmt.Println(id, err)
	// Output: azure:///subscriptions/3b9d/resourceGroups/shop-rg/providers/Microsoft.Compute/virtualMachineScaleSets/web-0b0a6688/virtualMachines/4 <nil>
}

func ExampleParseInstance() {
	id, err := providerid.ParseInstance(
		"azure:///subscriptions/3b9d/resourceGroups/shop-rg/providers/Microsoft.Compute/virtualMachineScaleSets/web-0b0a6688/virtualMachines/4")
	fmt.Println(id.ScaleSet().Name(), id.InstanceID(), err)
	// Output: web-0b0a6688 4 <nil>
}
