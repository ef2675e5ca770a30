package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	fieldDiskSize      = "os_disk_size_gib"
	fieldDiskType      = "os_disk_storage_account_type"
	fieldEphemeral     = "os_disk_ephemeral"
	fieldEncryptionSet = "disk_encryption_set_id"
)

// osDisk is the disk that an instance boots from.
type osDisk struct {
	DiskSizeGiB int32
	DiskType    string
	// Ephemeral is where on the host the disk lives, or "" for a managed disk.
	Ephemeral string
	// EncryptionSetID holds the key of the data disks too.
	EncryptionSetID string
}

type managedDisk = armcompute.VirtualMachineScaleSetManagedDiskParameters

func (o osDisk) create(body newBody) {
	disk := &armcompute.VirtualMachineScaleSetOSDisk{
		CreateOption: new(armcompute.DiskCreateOptionTypesFromImage),
		OSType:       new(armcompute.OperatingSystemTypesLinux),
		Caching:      new(DefaultOSDiskCaching(o.Ephemeral != "")),
		DiskSizeGB:   new(o.DiskSizeGiB),
		ManagedDisk:  o.managedDisk(o.DiskType),
	}
	if o.Ephemeral != "" {
		disk.DiffDiskSettings = &armcompute.DiffDiskSettings{
			Option:    new(armcompute.DiffDiskOptionsLocal),
			Placement: new(armcompute.DiffDiskPlacement(o.Ephemeral)),
		}
	}
	body.profile.StorageProfile.OSDisk = disk
}

func (o osDisk) diff(d *differ) {
	disk := osDiskOf(d.observed)
	if have := diskTypeOf(disk.ManagedDisk); have != "" {
		d.compareFixed(fieldDiskType, "OS disk type", have, o.DiskType)
	}
	const managed = "a managed disk"
	placement := managed
	if disk.DiffDiskSettings != nil {
		placement = string(ptr.Or(disk.DiffDiskSettings.Placement, armcompute.DiffDiskPlacement(cmp.Or(o.Ephemeral, "CacheDisk"))))
	}
	d.compareFixed(fieldEphemeral, "OS disk placement", placement, cmp.Or(o.Ephemeral, managed))
	d.compareFixed(fieldEncryptionSet, "OS disk key", encryptionSetOf(disk.ManagedDisk), o.EncryptionSetID)

	haveGiB := ptr.Value(disk.DiskSizeGB)
	switch {
	case !d.covers(fieldDiskSize) || haveGiB == o.DiskSizeGiB:
		return
	case disk.DiffDiskSettings != nil:
		d.refuse(fieldDiskSize, "ephemeral OS disk", fmt.Sprint(haveGiB, " GiB"), fmt.Sprint(o.DiskSizeGiB, " GiB"))
		return
	case haveGiB > o.DiskSizeGiB:
		d.risk(fieldDiskSize, fmt.Sprintf("shrink the OS disk from %d to %d GiB", haveGiB, o.DiskSizeGiB))
	}
	d.Changes, d.changesDisk = append(d.Changes, Change{fieldDiskSize, fmt.Sprint(haveGiB), fmt.Sprint(o.DiskSizeGiB)}), true
	d.sendOSDisk().DiskSizeGB = new(o.DiskSizeGiB)
}

func (o osDisk) describe() []Change {
	return slices.Concat(
		[]Change{{Field: fieldDiskSize, To: fmt.Sprint(o.DiskSizeGiB)}, {Field: fieldDiskType, To: o.DiskType}},
		ifSet(fieldEphemeral, o.Ephemeral), ifSet(fieldEncryptionSet, o.EncryptionSetID))
}

// managedDisk returns the storage of a new disk of the type, under the pool's key.
func (o osDisk) managedDisk(diskType string) *managedDisk {
	disk := &managedDisk{StorageAccountType: new(armcompute.StorageAccountTypes(diskType))}
	if o.EncryptionSetID != "" {
		disk.DiskEncryptionSet = &armcompute.DiskEncryptionSetParameters{ID: new(o.EncryptionSetID)}
	}
	return disk
}

// resentOSDisk returns the observed OS disk for an update that names an image,
// since Azure is known to reset what such an update leaves out. It has no size,
// because a size from a stale list would undo a resize.
func (s *Spec) resentOSDisk(
	observed *armcompute.VirtualMachineScaleSet,
) *armcompute.VirtualMachineScaleSetUpdateOSDisk {
	have := osDiskOf(observed)
	caching := cmp.Or(ptr.Value(have.Caching), armcompute.CachingTypes(s.Properties["os_disk_caching"]),
		DefaultOSDiskCaching(have.DiffDiskSettings != nil || s.Ephemeral != ""))
	disk := &armcompute.VirtualMachineScaleSetUpdateOSDisk{
		Caching:                 &caching,
		WriteAcceleratorEnabled: copyOf(have.WriteAcceleratorEnabled),
		ManagedDisk:             copyOf(have.ManagedDisk),
	}
	if m := disk.ManagedDisk; m != nil {
		m.StorageAccountType, m.DiskEncryptionSet, m.SecurityProfile = copyOf(m.StorageAccountType), copyOf(m.DiskEncryptionSet), copyOf(m.SecurityProfile)
		if p := m.SecurityProfile; p != nil {
			p.SecurityEncryptionType, p.DiskEncryptionSet = copyOf(p.SecurityEncryptionType), copyOf(p.DiskEncryptionSet)
		}
	}
	return disk
}

// sendOSDisk returns the update's OS disk, which starts as the observed one.
func (d *differ) sendOSDisk() *armcompute.VirtualMachineScaleSetUpdateOSDisk {
	if d.storageProfile().OSDisk == nil {
		d.storageProfile().OSDisk = d.spec.resentOSDisk(d.observed)
	}
	return d.storageProfile().OSDisk
}

// DefaultOSDiskCaching is the caching while os_disk_caching is unset. An ephemeral disk allows only ReadOnly.
func DefaultOSDiskCaching(ephemeral bool) armcompute.CachingTypes {
	if ephemeral {
		return armcompute.CachingTypesReadOnly
	}
	return armcompute.CachingTypesReadWrite
}

func osDiskOf(observed *armcompute.VirtualMachineScaleSet) armcompute.VirtualMachineScaleSetOSDisk {
	return ptr.Value(ptr.Value(profileOf(observed).StorageProfile).OSDisk)
}

func diskTypeOf(disk *managedDisk) string {
	return string(ptr.Value(ptr.Value(disk).StorageAccountType))
}

// encryptionSetOf also finds the key of a confidential OS disk, which is in its security profile.
func encryptionSetOf(disk *managedDisk) string {
	d := ptr.Value(disk)
	return ptr.Value(ptr.Value(cmp.Or(d.DiskEncryptionSet, ptr.Value(d.SecurityProfile).DiskEncryptionSet)).ID)
}
