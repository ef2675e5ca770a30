package model

import (
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	fieldTrustedLaunch = "trusted_launch"
	fieldConfidential  = "confidential_vm"
)

// security is how the host protects an instance's boot. At most one field is set.
type security struct {
	TrustedLaunch bool
	// Confidential is the OS disk's securityEncryptionType.
	Confidential string
}

// kind returns the desired security type with its input and its name, or nothing.
func (s security) kind() (kind armcompute.SecurityTypes, field, name string) {
	switch {
	case s.Confidential != "":
		return armcompute.SecurityTypesConfidentialVM, fieldConfidential, "confidential VMs"
	case s.TrustedLaunch:
		return armcompute.SecurityTypesTrustedLaunch, fieldTrustedLaunch, "trusted launch"
	}
	return "", "", ""
}

// create adds to the OS disk that [osDisk] has written.
func (s security) create(body newBody) {
	if kind, _, _ := s.kind(); kind != "" {
		body.profile.SecurityProfile = &armcompute.SecurityProfile{
			SecurityType: &kind,
			UefiSettings: &armcompute.UefiSettings{SecureBootEnabled: new(true), VTpmEnabled: new(true)},
		}
	}
	if encryption := armcompute.SecurityEncryptionTypes(s.Confidential); encryption != "" {
		disk := body.profile.StorageProfile.OSDisk.ManagedDisk
		disk.SecurityProfile = &armcompute.VMDiskSecurityProfile{SecurityEncryptionType: &encryption}
		if encryption == armcompute.SecurityEncryptionTypesDiskWithVMGuestState {
			disk.SecurityProfile.DiskEncryptionSet, disk.DiskEncryptionSet = disk.DiskEncryptionSet, nil
		}
	}
}

// diff ignores trusted launch that the inputs do not ask for, since a
// subscription may turn it on by default.
func (s security) diff(d *differ) {
	kind, field, name := s.kind()
	if kind == "" {
		return
	}
	var off []string
	have := SecurityOf(d.profile.SecurityProfile)
	if !have.SecureBoot {
		off = append(off, "secure boot")
	}
	if !have.VTPM {
		off = append(off, "the vTPM")
	}
	if !strings.EqualFold(have.Type, string(kind)) {
		off = []string{name}
	}
	if len(off) > 0 {
		d.refuse(field, "boot security", strings.Join(off, " and ")+" off", name)
	} else if disk := ptr.Value(osDiskOf(d.observed).ManagedDisk).SecurityProfile; disk != nil {
		d.compareFixed(fieldConfidential, "OS disk encryption", string(ptr.Value(disk.SecurityEncryptionType)), s.Confidential)
	}
}

func (s security) describe() []Change {
	return append([]Change{{Field: fieldTrustedLaunch, To: strconv.FormatBool(s.TrustedLaunch)}}, ifSet(fieldConfidential, s.Confidential)...)
}
