package vmsize

import "strings"

// capability identifies a capability that this package reads.
type capability int

const (
	capVCPUs capability = iota
	capVCPUsAvailable
	capGPUs
	capMemoryGB
	capCPUArchitectureType
	capMaxDataDiskCount
	capMaxNetworkInterfaces
	capPremiumIO
	capAcceleratedNetworkingEnabled
	capRDMAEnabled
	capEncryptionAtHostSupported
	capLowPriorityCapable
	capTrustedLaunchDisabled
	capHyperVGenerations
	capDiskControllerTypes
	capConfidentialComputingType
	capEphemeralOSDiskSupported
	capEphemeralOSDiskPlacements
	capCachedDiskBytes
	capMaxResourceVolumeMB
	capNVMeDiskSizeInMiB
	capUltraSSDAvailable
	capabilityCount
)

var capabilityNames = [capabilityCount]string{
	capVCPUs:                        "vCPUs",
	capVCPUsAvailable:               "vCPUsAvailable",
	capGPUs:                         "GPUs",
	capMemoryGB:                     "MemoryGB",
	capCPUArchitectureType:          "CpuArchitectureType",
	capMaxDataDiskCount:             "MaxDataDiskCount",
	capMaxNetworkInterfaces:         "MaxNetworkInterfaces",
	capPremiumIO:                    "PremiumIO",
	capAcceleratedNetworkingEnabled: "AcceleratedNetworkingEnabled",
	capRDMAEnabled:                  "RdmaEnabled",
	capEncryptionAtHostSupported:    "EncryptionAtHostSupported",
	capLowPriorityCapable:           "LowPriorityCapable",
	capTrustedLaunchDisabled:        "TrustedLaunchDisabled",
	capHyperVGenerations:            "HyperVGenerations",
	capDiskControllerTypes:          "DiskControllerTypes",
	capConfidentialComputingType:    "ConfidentialComputingType",
	capEphemeralOSDiskSupported:     "EphemeralOSDiskSupported",
	capEphemeralOSDiskPlacements:    "SupportedEphemeralOSDiskPlacements",
	capCachedDiskBytes:              "CachedDiskBytes",
	capMaxResourceVolumeMB:          "MaxResourceVolumeMB",
	capNVMeDiskSizeInMiB:            "NvmeDiskSizeInMiB",
	capUltraSSDAvailable:            "UltraSSDAvailable",
}

var capabilitiesByKey = func() map[string]capability {
	byKey := map[string]capability{}
	for c, name := range capabilityNames {
		byKey[key(name)] = capability(c)
	}
	return byKey
}()

// String returns Azure's name of the capability.
func (c capability) String() string { return capabilityNames[c] }

// capabilityValues is a list of capabilities, indexed by [capability]. An absent one is "".
type capabilityValues [capabilityCount]string

// set stores value if name, in any letter case, is a known capability.
func (v *capabilityValues) set(name, value []byte) {
	if c, known := find(capabilitiesByKey, name); known {
		v[c] = strings.TrimSpace(string(value))
	}
}
