package azuresim_test

import (
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

const (
	ultraEnabled  = `{"properties":{"additionalCapabilities":{"ultraSSDEnabled":true}}}`
	oneDomain     = `{"properties":{"platformFaultDomainCount":1}}`
	ultraDisk     = `"lun":0,"managedDisk":{"storageAccountType":"UltraSSD_LRS"}`
	premiumV2Disk = `"lun":0,"managedDisk":{"storageAccountType":"PremiumV2_LRS"}`
	driver        = `{"name":"gpu","properties":{"publisher":"p","type":"t","typeHandlerVersion":"1.6"}}`
)

func extensions(items ...string) string {
	return inProfile(`"extensionProfile":{"extensions":[` + strings.Join(items, ",") + `]}`)
}

func TestCreatesWithRareOptions(t *testing.T) {
	confidential := inProfile(`"securityProfile":{"securityType":"ConfidentialVM","uefiSettings":{"secureBootEnabled":true,"vTpmEnabled":true}}`)
	wholeDisk := inOSDisk(`"managedDisk":{"securityProfile":{"securityEncryptionType":"DiskWithVMGuestState"}}`)
	for code, cases := range map[string][][]string{
		"":                                  {{confidential, wholeDisk, ultraEnabled, dataDisks(ultraDisk), extensions(driver)}},
		"InvalidConfidentialVM":             {{confidential}, {wholeDisk}},
		"InvalidConfidentialDiskEncryption": {{confidential, wholeDisk, encrypted}, {confidential, wholeDisk, inProfile(`"securityProfile":{"encryptionAtHost":true}`)}},
		"InvalidUltraDisk":                  {{dataDisks(ultraDisk)}, {ultraEnabled, dataDisks(ultraDisk + `,"diskSizeGB":3`)}},
		"DiskPerformanceNotSettable":        {{dataDisks(`"lun":0,"diskIOPSReadWrite":500`)}},
		"UltraSSDWithCapacityReservation":   {{ultraEnabled, oneDomain, inProfile(reservation)}},
		"TooManyFaultDomainsForReservation": {{`{"zones":[]}`, inProfile(reservation)}},
		"ZoneBalanceNeedsZones":             {{`{"zones":["1"],"properties":{"zoneBalance":true}}`}},
		"InvalidBackendAddressPool":         {{configs(inSubnet+`,"loadBalancerBackendAddressPools":[{"id":"/x"}]`, inSubnet)}},
		"InvalidExtension":                  {{extensions(driver, driver)}, {extensions(strings.Replace(driver, "1.6", "1.6.0", 1))}},
		"InvalidKeyVaultReference":          {{extensions(strings.Replace(driver, `"type"`, `"protectedSettingsFromKeyVault":{"secretUrl":"u"},"type"`, 1))}},
		"MultipleExtensionsPerHandler":      {{extensions(driver, strings.Replace(driver, "gpu", "other", 1))}},
		"DiskPerformanceOutOfRange":         {{dataDisks(premiumV2Disk + `,"diskIOPSReadWrite":500`)}},
		"ExtensionOperationsNotAllowed":     {{extensions(driver), inProfile(`"osProfile":{"allowExtensionOperations":false}`)}},
	} {
		for _, variations := range cases {
			if got := empty(t).create(variations...); got != code {
				t.Errorf("%s gets %q, not %q", variations, got, code)
			}
		}
	}
}

func TestDefaultsOfRareOptions(t *testing.T) {
	g := running(t, 1, ultraEnabled, dataDisks(ultraDisk), extensions(driver))
	expect(t, azuresim.At[float64](g.set().Model, azuresim.Profile+"storageProfile.dataDisks.diskIOPSReadWrite"), 100.0)
	expect(t, strings.Contains(string(g.Page(azuresim.Instances, g.set().Name)), `"settings":{}`), true)
	expect(t, g.patch(strings.Replace(ultraEnabled, "true", "false", 1)), "PropertyChangeNotAllowed")
	expect(t, g.patch(extensions(strings.Replace(driver, `"t"`, `"other"`, 1))), "PropertyChangeNotAllowed")
	g = running(t, 1, inProfile(`"osProfile":{"allowExtensionOperations":false}`))
	expect(t, g.patch(extensions(driver)), "PropertyChangeNotAllowed")
}
