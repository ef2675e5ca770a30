package vmsize

import (
	"reflect"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// maxEphemeralGiB is Azure's limit for an ephemeral OS disk, whatever room a size has.
const maxEphemeralGiB = 2040

// Feature is something that a size may support. Later releases may add features.
type Feature string

// The features that [Size.Supports] knows.
const (
	// PremiumStorage is premium managed disks.
	PremiumStorage Feature = "PremiumStorage"
	// AcceleratedNetworking is a network interface that bypasses the host.
	AcceleratedNetworking Feature = "AcceleratedNetworking"
	// RDMA is remote direct memory access, such as over InfiniBand.
	RDMA Feature = "RDMA"
	// EncryptionAtHost is encryption of the temporary disk and the disk caches.
	EncryptionAtHost Feature = "EncryptionAtHost"
	// Spot is Spot priority.
	Spot Feature = "Spot"
	// TrustedLaunch is secure boot and a vTPM.
	TrustedLaunch Feature = "TrustedLaunch"
	// EphemeralOSDisk is an OS disk on the host: see [Size.MaxEphemeralGiB].
	EphemeralOSDisk Feature = "EphemeralOSDisk"
	// SCSI is the disk controller of that name.
	SCSI Feature = "SCSI"
	// NVMe is the disk controller of that name.
	NVMe Feature = "NVMe"
	// ConfidentialVM is memory that the host cannot read. Such a size runs no other VMs.
	ConfidentialVM Feature = "ConfidentialVM"
	// Generation1 is booting images of Hyper-V generation 1.
	Generation1 Feature = "Generation1"
	// Generation2 is booting images of Hyper-V generation 2.
	Generation2 Feature = "Generation2"
)

// Placement is where on the host an ephemeral OS disk lies, in Azure's spelling.
type Placement string

// The placements.
const (
	// CacheDisk is the size's disk cache.
	CacheDisk Placement = "CacheDisk"
	// ResourceDisk is its temporary disk.
	ResourceDisk Placement = "ResourceDisk"
	// NVMeDisk is its local NVMe disks.
	NVMeDisk Placement = "NvmeDisk"
)

// Node is what a Node of one size has, in Kubernetes' spelling. A scaler needs
// it to grow a pool from zero. These are capacities: the operating system and
// the kubelet's reservations leave less for pods.
type Node struct {
	// CPU is a quantity, such as "4". A constrained size has fewer than [Size.VCPUs].
	CPU string
	// Memory is a quantity, such as "16Gi" or "3584Mi", rounded down to a MiB.
	Memory string
	// Architecture is "amd64" or "arm64", as in the label kubernetes.io/arch.
	Architecture string
}

// Size is one VM size as one region offers it to the subscription that listed
// it. The zero value has no name and supports nothing.
type Size struct {
	_        [0]func() // This forbids ==, so that a later release can add any field.
	hardware *hardware
	offer    *offer
}

// hardware is what a size can do, in any region.
type hardware struct {
	name, family           string
	vCPUs, gpus, dataDisks int
	networkInterfaces      int
	node                   Node
	features               map[Feature]bool
	ephemeralGiB           map[Placement]int // the room for an ephemeral OS disk
}

// offer is where a size can be had within one region.
type offer struct {
	region     string // folded
	zones      []string
	restricted bool
	// ultraZones count only if ultraKnown is set.
	ultraZones []string
	ultraKnown bool
	// edgeOnly marks an entry for the region's edge zones, which gives way to the region's own.
	edgeOnly bool
}

// IsZero reports whether s is no size, as when [Sizes.Lookup] did not find one.
func (s Size) IsZero() bool { return s.hardware == nil }

// Equal reports whether s and t are the same size, offered in the same way. It is there for go-cmp.
func (s Size) Equal(t Size) bool { return reflect.DeepEqual(s, t) }

// Name returns the size's name as Azure spells it, such as "Standard_D4s_v5".
func (s Size) Name() string { return ptr.Value(s.hardware).name }

// Family returns the name of the quota row that the size counts against. It is
// empty if Azure gave none, and cannot be worked out from the size's name.
func (s Size) Family() string { return ptr.Value(s.hardware).family }

// VCPUs returns how many vCPUs one instance takes from the quota.
func (s Size) VCPUs() int { return ptr.Value(s.hardware).vCPUs }

// GPUs returns the number of GPUs, of whatever maker.
func (s Size) GPUs() int { return ptr.Value(s.hardware).gpus }

// MaxDataDisks returns the most data disks that an instance can have.
func (s Size) MaxDataDisks() int { return ptr.Value(s.hardware).dataDisks }

// MaxNetworkInterfaces returns the most network interfaces that an instance can have, or 0 if the list does not say.
func (s Size) MaxNetworkInterfaces() int { return ptr.Value(s.hardware).networkInterfaces }

// Node returns the CPU, memory and architecture of a Node of this size.
func (s Size) Node() Node { return ptr.Value(s.hardware).node }

// Supports reports whether the size has the feature. Azure lists what a size
// has, so what it does not mention counts as missing.
func (s Size) Supports(f Feature) bool { return ptr.Value(s.hardware).features[f] }

// MaxEphemeralGiB returns the largest ephemeral OS disk that fits a placement,
// or 0 if the size lacks that placement. Trusted launch takes 1 GiB of the room,
// and no such disk is above 2,040 GiB.
func (s Size) MaxEphemeralGiB(p Placement, trustedLaunch bool) int {
	room := ptr.Value(s.hardware).ephemeralGiB[p]
	if trustedLaunch {
		room--
	}
	return min(max(room, 0), maxEphemeralGiB)
}

// Restricted reports whether the subscription may not use the size anywhere in the region.
func (s Size) Restricted() bool { return ptr.Value(s.offer).restricted }

// Zones returns a sorted copy of the zones where the subscription may use the
// size. A size with none can still serve a pool with no zones, unless it is
// [Size.Restricted].
func (s Size) Zones() []string { return slices.Clone(ptr.Value(s.offer).zones) }

// InZone reports whether zone is among [Size.Zones].
func (s Size) InZone(zone string) bool { return slices.Contains(ptr.Value(s.offer).zones, zone) }

// UltraZones returns a sorted copy of the zones where the size can attach Ultra
// disks, and whether they are known. The SDK loses them, so use [SizesReader.AddJSON].
func (s Size) UltraZones() (zones []string, known bool) {
	o := ptr.Value(s.offer)
	return slices.Clone(o.ultraZones), o.ultraKnown
}
