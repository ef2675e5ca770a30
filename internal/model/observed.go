package model

import (
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Status is what a scale set's provisioning state means for writes.
type Status int

// The statuses.
const (
	Idle Status = iota
	Busy
	Failed
	Deleting
)

// StatusOf reads the provisioning state. A missing or unknown one is Idle, so
// that it can never hold a pool up.
func StatusOf(observed *armcompute.VirtualMachineScaleSet) Status {
	switch strings.ToLower(ptr.Value(ptr.Value(ptr.Value(observed).Properties).ProvisioningState)) {
	case "creating", "updating", "migrating":
		return Busy
	case "failed", "canceled":
		return Failed
	case "deleting":
		return Deleting
	}
	return Idle
}

// CapacityOf returns the capacity, or nil if Azure gave none that can be true.
func CapacityOf(observed *armcompute.VirtualMachineScaleSet) *int {
	const beyondAnyScaleSet = 100_000
	if n := ptr.Or(ptr.Value(observed.SKU).Capacity, -1); 0 <= n && n < beyondAnyScaleSet {
		return new(int(n))
	}
	return nil
}

// SameLocation reports whether two spellings name one region.
func SameLocation(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, " ", ""), strings.ReplaceAll(b, " ", ""))
}

func profileOf(observed *armcompute.VirtualMachineScaleSet) armcompute.VirtualMachineScaleSetVMProfile {
	return ptr.Value(ptr.Value(ptr.Value(observed).Properties).VirtualMachineProfile)
}

// ProfileCreatedOf returns the Unix time of the scale set's latest model, or 0 if Azure gave none.
func ProfileCreatedOf(observed *armcompute.VirtualMachineScaleSet) int64 {
	if created := profileOf(observed).TimeCreated; created != nil {
		return max(0, created.Unix())
	}
	return 0
}
