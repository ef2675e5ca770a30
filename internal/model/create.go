package model

import "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

// newBody is the body of a new scale set. The parts that several concerns write
// to exist from the start. A [property] adds to what earlier concerns have written.
type newBody struct {
	*armcompute.VirtualMachineScaleSet
	// profile is the body's virtualMachineProfile.
	profile *armcompute.VirtualMachineScaleSetVMProfile
	spec    *Spec
}

// Create returns the body of a new scale set. customData is in base64.
func (s Spec) Create(capacity int, customData string) armcompute.VirtualMachineScaleSet {
	profile := &armcompute.VirtualMachineScaleSetVMProfile{
		OSProfile: &armcompute.VirtualMachineScaleSetOSProfile{
			ComputerNamePrefix:       new(s.Name),
			AllowExtensionOperations: new(false),
			CustomData:               &customData,
		},
		StorageProfile: &armcompute.VirtualMachineScaleSetStorageProfile{},
	}
	set := armcompute.VirtualMachineScaleSet{
		SKU: &armcompute.SKU{Capacity: new(int64(capacity))},
		Properties: &armcompute.VirtualMachineScaleSetProperties{
			OrchestrationMode:     new(armcompute.OrchestrationModeUniform),
			Overprovision:         new(false),
			VirtualMachineProfile: profile,
		},
	}
	for _, c := range s.concerns() {
		c.create(newBody{&set, profile, &s})
	}
	return set
}
