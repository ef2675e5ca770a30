package model

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Update is a PATCH of a scale set.
type Update struct {
	Body    armcompute.VirtualMachineScaleSetUpdate
	Changes []Change
	// Guarded is whether the body derives from the observed model, and so needs If-Match.
	Guarded bool
	// Removed are our former entries that the body removes.
	Removed []Key
	// MixesImages is whether the body has another kind of image than the observed one.
	MixesImages bool

	// changesImage and changesDisk are whether the body's image and OS disk are
	// new, and not only resent.
	changesImage, changesDisk bool
}

// EmptyUpdate returns an update that changes nothing. Azure is known to fail
// updates that lack the upgrade policy or the image, so it resends the policy,
// and the image too if the scale set has the desired one and no operation is in flight.
func (s Spec) EmptyUpdate(observed *armcompute.VirtualMachineScaleSet) Update {
	u := Update{Body: armcompute.VirtualMachineScaleSetUpdate{
		Properties: &armcompute.VirtualMachineScaleSetUpdateProperties{
			UpgradePolicy:         manualUpgrades(),
			VirtualMachineProfile: &armcompute.VirtualMachineScaleSetUpdateVMProfile{},
		},
	}}
	if ref := imageReferenceOf(observed); StatusOf(observed) != Busy && s.Image.matches(ref) && len(imagesIn(ref)) == 1 {
		u.storageProfile().ImageReference = s.Image.replacing(nil, s.MixedImages)
		u.storageProfile().OSDisk = s.resentOSDisk(observed)
	}
	return u
}

// Clone returns a copy that the methods of Update can change without changing u.
func (u *Update) Clone() Update {
	c := *u
	c.Body.Properties = copyOf(u.Body.Properties)
	profile := copyOf(u.vmProfile())
	profile.StorageProfile, profile.OSProfile = copyOf(profile.StorageProfile), copyOf(profile.OSProfile)
	c.Body.Properties.VirtualMachineProfile = profile
	return c
}

// LeaveOutImage removes the image if the update only resends it, and the whole
// storageProfile unless the disk changes. Azure checks the right to read any
// image that a request names, so a retry may get through without it.
func (u *Update) LeaveOutImage() {
	switch {
	case u.changesImage || u.Body.Properties == nil:
	case u.changesDisk:
		u.storageProfile().ImageReference = nil
	default:
		u.vmProfile().StorageProfile = nil
	}
}

// SetCapacity adds a new capacity to the update. The size is the update's own if
// it has one, and otherwise the observed one, so that scaling works while Azure refuses a new size.
func (u *Update) SetCapacity(observed *armcompute.VirtualMachineScaleSet, from, to int) {
	name := cmp.Or(ptr.Value(ptr.Value(u.Body.SKU).Name), ptr.Value(ptr.Value(observed.SKU).Name))
	u.Body.SKU, u.Guarded = &armcompute.SKU{}, true
	if name != "" {
		u.Body.SKU = skuOf(name)
	}
	u.Body.SKU.Capacity = new(int64(to))
	u.Changes = append(slices.Clip(u.Changes), Change{"capacity", strconv.Itoa(from), strconv.Itoa(to)})
}

// LeaveOutCapacity removes the capacity that a new size resends.
func (u *Update) LeaveOutCapacity() {
	if u.Body.SKU != nil {
		u.Body.SKU = &armcompute.SKU{Name: u.Body.SKU.Name, Tier: u.Body.SKU.Tier}
	}
}

// SetCustomData adds custom data, in base64, to the body.
func (u *Update) SetCustomData(customData string) { u.osProfile().CustomData = &customData }

func (u *Update) vmProfile() *armcompute.VirtualMachineScaleSetUpdateVMProfile {
	return u.Body.Properties.VirtualMachineProfile
}

func (u *Update) osProfile() *armcompute.VirtualMachineScaleSetUpdateOSProfile {
	if u.vmProfile().OSProfile == nil {
		u.vmProfile().OSProfile = &armcompute.VirtualMachineScaleSetUpdateOSProfile{}
	}
	return u.vmProfile().OSProfile
}

func (u *Update) storageProfile() *armcompute.VirtualMachineScaleSetUpdateStorageProfile {
	if u.vmProfile().StorageProfile == nil {
		u.vmProfile().StorageProfile = &armcompute.VirtualMachineScaleSetUpdateStorageProfile{}
	}
	return u.vmProfile().StorageProfile
}
