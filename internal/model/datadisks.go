package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const fieldDataDisks = "data_disks"

// dataDisks are the empty disks that each instance gets beside its OS disk.
type dataDisks struct {
	DataDisks []DataDisk
}

// DataDisk is one of them.
type DataDisk struct {
	LUN     int32
	SizeGiB int32
	Type    string
	Caching string
	// IOPS and MBps are 0 where Azure chooses.
	IOPS, MBps int64
}

func (k DataDisk) String() string {
	return fmt.Sprintf("LUN %d: %d GiB %s, caching %s", k.LUN, k.SizeGiB, k.Type, k.Caching) + k.performance()
}

// performance is in the digest, so it never changes.
func (k DataDisk) performance() (text string) {
	if k.IOPS != 0 {
		text += fmt.Sprintf(", %d IOPS", k.IOPS)
	}
	if k.MBps != 0 {
		text += fmt.Sprintf(", %d MB/s", k.MBps)
	}
	return text
}

func (s dataDisks) create(body newBody) {
	for _, disk := range s.byLUN() {
		body.profile.StorageProfile.DataDisks = append(body.profile.StorageProfile.DataDisks, &armcompute.VirtualMachineScaleSetDataDisk{
			CreateOption:      new(armcompute.DiskCreateOptionTypesEmpty),
			Lun:               new(disk.LUN),
			DiskSizeGB:        new(disk.SizeGiB),
			Caching:           new(armcompute.CachingTypes(disk.Caching)),
			ManagedDisk:       body.spec.managedDisk(disk.Type),
			DiskIOPSReadWrite: unlessZero(disk.IOPS),
			DiskMBpsReadWrite: unlessZero(disk.MBps),
		})
	}
}

func unlessZero(n int64) *int64 {
	if n == 0 {
		return nil
	}
	return &n
}

// diff leaves alone the disks at other LUNs, which an image or someone else added.
func (s dataDisks) diff(d *differ) {
	observed := ptr.Values(ptr.Value(d.profile.StorageProfile).DataDisks)
	for _, desired := range s.byLUN() {
		i := slices.IndexFunc(observed, func(disk armcompute.VirtualMachineScaleSetDataDisk) bool { return ptr.Value(disk.Lun) == desired.LUN })
		if i < 0 {
			d.refuse(fieldDataDisks, "data disks", fmt.Sprint("none at LUN ", desired.LUN), desired.String())
			continue
		}
		disk := observed[i]
		have := DataDisk{
			LUN: desired.LUN, SizeGiB: ptr.Or(disk.DiskSizeGB, desired.SizeGiB),
			Type: cmp.Or(diskTypeOf(disk.ManagedDisk), desired.Type), Caching: string(ptr.Or(disk.Caching, armcompute.CachingTypesNone)),
		}
		// Azure fills in what the inputs leave out, which is no difference.
		if desired.IOPS != 0 {
			have.IOPS = ptr.Or(disk.DiskIOPSReadWrite, desired.IOPS)
		}
		if desired.MBps != 0 {
			have.MBps = ptr.Or(disk.DiskMBpsReadWrite, desired.MBps)
		}
		d.compareFixed(fieldDataDisks, "data disks", have.String(), desired.String())
		d.compareFixed(fieldEncryptionSet, fmt.Sprint("key at LUN ", desired.LUN), encryptionSetOf(disk.ManagedDisk), d.spec.EncryptionSetID)
	}
}

func (s dataDisks) describe() []Change {
	var disks []string
	for _, disk := range s.byLUN() {
		disks = append(disks, disk.String())
	}
	return ifSet(fieldDataDisks, strings.Join(disks, "; "))
}

func (s dataDisks) digest() (entries []Change) {
	for _, disk := range s.byLUN() {
		entries = append(entries, Change{Field: "data_disks", To: fmt.Sprintf("%d:%d:%s:%s", disk.LUN, disk.SizeGiB, disk.Type, disk.Caching) + disk.performance()})
	}
	return entries
}

func (s dataDisks) byLUN() []DataDisk {
	return slices.SortedFunc(slices.Values(s.DataDisks), func(a, b DataDisk) int { return cmp.Compare(a.LUN, b.LUN) })
}

// resendDataDisks puts the observed data disks into an update of the image. PATCH
// replaces the array whole, so a stale one must not get through.
func (d *differ) resendDataDisks() {
	disks := ptr.Value(d.profile.StorageProfile).DataDisks
	if len(disks) > 0 {
		d.Guarded = true
		d.keepError(Recode(disks, &d.storageProfile().DataDisks))
	}
}
