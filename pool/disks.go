package pool

import (
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
)

// DataDisk is an empty disk of each instance. Azure does not format it.
type DataDisk struct {
	// LUN is 0 to 63, and unique among the disks. A document must give it.
	LUN int `json:"lun"`
	// SizeGiB is 1 to 32,767, and at least 4 for [DiskUltraSSDLRS].
	SizeGiB int `json:"size_gib"`
	// StorageAccountType defaults to [DiskPremiumLRS].
	StorageAccountType DiskType `json:"storage_account_type,omitempty"`
	// Caching defaults to [CachingNone], the only choice for [DiskPremiumV2LRS], for [DiskUltraSSDLRS] and from 4,096 GiB.
	Caching Caching `json:"caching,omitempty"`
	// IOPS and MBps are only for those two types: 3,000 to 80,000 and 125 to 2,000 for Premium v2,
	// and 100 to 400,000 and 1 to 10,000 for Ultra. Nil is Azure's choice.
	IOPS *int `json:"iops,omitempty"`
	MBps *int `json:"mbps,omitempty"`
}

// Caching is how the host caches a disk.
type Caching string

// The kinds of caching.
const (
	CachingNone      Caching = "None"
	CachingReadOnly  Caching = "ReadOnly"
	CachingReadWrite Caching = "ReadWrite"
)

// DiskController is how an instance reaches its disks.
type DiskController string

// The disk controllers.
const (
	DiskControllerSCSI DiskController = "SCSI"
	// DiskControllerNVMe needs a gallery or marketplace image that is marked for it.
	DiskControllerNVMe DiskController = "NVMe"
)

// Azure's limits on disks.
const (
	maxEphemeralGiB = 2040
	maxCachedGiB    = 4095
	minUltraGiB     = 4
)

func (v Variables) checkDisks(fs *faults, rows *rowFaults) {
	rows.report(fs, "os_disk_ephemeral")
	if v.OSDiskEphemeral != "" {
		if *v.OSDiskSizeGiB > maxEphemeralGiB {
			fs.add(ErrInvalid, "os_disk_ephemeral", "takes at most %d GiB and os_disk_size_gib is %d; lower it", maxEphemeralGiB, *v.OSDiskSizeGiB)
		}
		if disk := v.OSDiskStorageAccountType; disk == DiskPremiumZRS || disk == DiskStandardSSDZRS {
			fs.add(ErrInvalid, "os_disk_ephemeral", "keeps the disk on one host, and os_disk_storage_account_type is %s; use an LRS type", disk)
		}
	}
	rows.report(fs, "disk_controller_type")
	for i, disk := range v.DataDisks {
		path := fmt.Sprintf("data_disks[%d].", i)
		first := slices.IndexFunc(v.DataDisks, func(other DataDisk) bool { return other.LUN == disk.LUN })
		if rows.report(fs, path+"lun") && first < i {
			fs.add(ErrInvalid, path+"lun", "%d is also the LUN of data_disks[%d]; give each disk its own", disk.LUN, first)
		}
		disk.check(fs, rows, path)
	}
	if v.CapacityReservationGroupID != "" && v.usesUltraDisks() {
		fs.add(ErrInvalid, "capacity_reservation_group_id", "cannot go with ultra_ssd, or with an %s disk in data_disks; keep one of them", DiskUltraSSDLRS)
	}
}

func (v Variables) checkOSDiskCaching(fs *faults, rows *rowFaults) {
	if rows.report(fs, "os_disk_caching") && v.OSDiskEphemeral != "" && !v.hasDefaultOSDiskCaching() {
		fs.add(ErrInvalid, "os_disk_caching", "is %s and os_disk_ephemeral is set, which requires %s; remove one of them",
			v.OSDiskCaching, CachingReadOnly)
	}
}

// hasDefaultOSDiskCaching reports whether os_disk_caching is unset, or has the value that it would have if unset.
func (v Variables) hasDefaultOSDiskCaching() bool {
	return v.OSDiskCaching == "" || v.OSDiskCaching == Caching(model.DefaultOSDiskCaching(v.OSDiskEphemeral != ""))
}

// nameDataDisks gives the paths and types of the disks that match, for a warning.
func (v Variables) nameDataDisks(matches func(DataDisk) bool) (names []string) {
	for i, disk := range v.DataDisks {
		if matches(disk) {
			names = append(names, fmt.Sprintf("data_disks[%d] (%s)", i, disk.StorageAccountType))
		}
	}
	return names
}

func (v Variables) hasUltraDataDisk() bool {
	return slices.ContainsFunc(v.DataDisks, func(d DataDisk) bool { return d.StorageAccountType == DiskUltraSSDLRS })
}

func (v Variables) usesUltraDisks() bool { return v.UltraSSD || v.hasUltraDataDisk() }

// hasOwnPerformance reports whether the disk's IOPS and throughput can be set apart from its size.
func (d DataDisk) hasOwnPerformance() bool {
	return d.StorageAccountType == DiskPremiumV2LRS || d.StorageAccountType == DiskUltraSSDLRS
}

func (t DiskType) needsPremiumStorage() bool {
	return t == DiskPremiumLRS || t == DiskPremiumZRS || t == DiskPremiumV2LRS || t == DiskUltraSSDLRS
}

func (d DataDisk) check(fs *faults, rows *rowFaults, path string) {
	sizeOK := rows.report(fs, path+"size_gib")
	typeOK := rows.report(fs, path+"storage_account_type")
	if sizeOK && d.StorageAccountType == DiskUltraSSDLRS && d.SizeGiB < minUltraGiB {
		fs.add(ErrInvalid, path+"size_gib", "is %d and storage_account_type is %s, which starts at %d GiB; raise it", d.SizeGiB, d.StorageAccountType, minUltraGiB)
	}
	checkPerformance := func(field string, value *int) {
		if rows.report(fs, path+field) && typeOK && value != nil && !d.hasOwnPerformance() {
			fs.add(ErrInvalid, path+field, "is set and storage_account_type is %s; remove it, or use %s or %s", d.StorageAccountType, DiskPremiumV2LRS, DiskUltraSSDLRS)
		}
	}
	checkPerformance("iops", d.IOPS)
	checkPerformance("mbps", d.MBps)
	switch {
	case !rows.report(fs, path+"caching") || d.Caching == CachingNone:
	case d.hasOwnPerformance():
		fs.add(ErrInvalid, path+"caching", "is %s and storage_account_type is %s, which has no cache; use None", d.Caching, d.StorageAccountType)
	case sizeOK && d.SizeGiB > maxCachedGiB:
		fs.add(ErrInvalid, path+"caching", "is %s and size_gib is %d, and Azure caches at most %d GiB; use None", d.Caching, d.SizeGiB, maxCachedGiB)
	}
}
