package pool

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// checkAzureConstraints adds a fault for each well-formed value that Azure is known to reject.
// Such a value still gives a scale set name, so a pool that already runs with it keeps its name and its join tokens.
func (v Variables) checkAzureConstraints(fs *faults) {
	if v.ConfidentialVM == ConfidentialDisk && v.DiskEncryptionSetID != "" && len(v.DataDisks) > 0 {
		fs.add(ErrInvalid, "confidential_vm", "is %s, so disk_encryption_set_id must be a confidential encryption set, "+
			"which data_disks cannot use; remove one of those two, or use %s", ConfidentialDisk, ConfidentialGuestState)
	}
	for index, disk := range v.DataDisks {
		if path := fmt.Sprintf("data_disks[%d].", index); disk.StorageAccountType == DiskPremiumV2LRS {
			checkPremiumV2Range(fs, path+"iops", disk.IOPS, input.Range{Min: 3000, Max: 80_000})
			checkPremiumV2Range(fs, path+"mbps", disk.MBps, input.Range{Min: 125, Max: 2000})
		}
	}
	for index, e := range v.Extensions {
		path := fmt.Sprintf("extensions[%d].", index)
		if first := slices.IndexFunc(v.Extensions, e.hasSameHandler); first < index && e.Publisher != "" && e.Type != "" {
			fs.add(ErrInvalid, path+"type", "%s is also the publisher and type of extensions[%d], "+
				"and Azure allows one extension of each; merge or remove one", quote.Text(e.Publisher+"."+e.Type), first)
		}
		if match := secretURL.FindStringSubmatch(e.ProtectedSettingsSecretURL); match != nil && len(match[2]) <= len("/") {
			fs.add(ErrInvalid, path+"protected_settings_secret_url",
				"has no secret version; write it like https://VAULT.vault.azure.net/secrets/NAME/VERSION")
		}
	}
}

// checkPremiumV2Range replaces a fault from the row, whose range is the wider one of Ultra disks.
func checkPremiumV2Range(fs *faults, path string, value *int, allowed input.Range) {
	if value == nil {
		return
	}
	if err := allowed.Check(*value); err != nil {
		*fs = slices.DeleteFunc(*fs, func(f Fault) bool { return f.Field == path })
		fs.add(ErrInvalid, path, "%v with storage_account_type %s", err, DiskPremiumV2LRS)
	}
}

func (e Extension) hasSameHandler(other Extension) bool {
	return strings.EqualFold(e.Publisher, other.Publisher) && strings.EqualFold(e.Type, other.Type)
}
