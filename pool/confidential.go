package pool

// ConfidentialVM says what a confidential VM encrypts with keys that the host cannot read.
type ConfidentialVM string

// The kinds of confidential VM.
const (
	// ConfidentialGuestState encrypts only the state of the vTPM and of secure boot.
	ConfidentialGuestState ConfidentialVM = "VMGuestStateOnly"
	// ConfidentialDisk encrypts the OS disk too. It cannot go with [Variables.EncryptionAtHost].
	ConfidentialDisk ConfidentialVM = "DiskWithVMGuestState"
)

func (v Variables) checkConfidentialVM(fs *faults, rows *rowFaults) {
	rows.report(fs, "confidential_vm")
	if v.ConfidentialVM != "" && v.TrustedLaunch {
		fs.add(ErrInvalid, "confidential_vm", "is set and so is trusted_launch; unset trusted_launch, since a confidential VM has secure boot and a vTPM too")
	}
	if v.ConfidentialVM == ConfidentialDisk && v.EncryptionAtHost {
		fs.add(ErrInvalid, "confidential_vm", "is %s, which excludes encryption_at_host; unset that, or use %s", ConfidentialDisk, ConfidentialGuestState)
	}
}

func (v Variables) hasSecureBoot() bool { return v.TrustedLaunch || v.ConfidentialVM != "" }

// warnOfConfidentialVM gives no errors, because Azure adds support series by series.
// It needs the defaults applied.
func (v Variables) warnOfConfidentialVM(ns *notices) {
	warnIf := func(asked bool, feature, wayOut string) {
		if asked && v.ConfidentialVM != "" {
			ns.add(WarnUnsupportedCombination, "confidential_vm: most confidential VMs have no %s; %s", feature, wayOut)
		}
	}
	warnIf(*v.AcceleratedNetworking, "accelerated networking, which is on by default", "set accelerated_networking to false")
	warnIf(v.usesUltraDisks(), "Ultra disks", "unset ultra_ssd, and use another type in data_disks")
}
