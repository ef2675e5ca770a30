package azuresim_test

import (
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

const (
	encryptionSet = providers + "Microsoft.Compute/diskEncryptionSets/keys"
	reservation   = `"capacityReservation":{"capacityReservationGroup":{"id":"` + providers + `Microsoft.Compute/capacityReservationGroups/held"}}`
	plan          = `{"plan":{"name":"n","publisher":"Pub","product":"p"}}`
	inSubnet      = `"subnet":{"id":"` + subnet + `"}`
	secondIPv6    = `"privateIPAddressVersion":"IPv6",`
)

var (
	ephemeral   = inOSDisk(`"caching":"ReadOnly","diffDiskSettings":{"option":"Local"}`)
	encrypted   = inOSDisk(`"managedDisk":{"diskEncryptionSet":{"id":"` + encryptionSet + `"}}`)
	marketplace = inStorage(`"imageReference":{"communityGalleryImageId":null,"publisher":"Pub","offer":"Node","sku":"stable","version":"latest"}`)
	twoDisks    = dataDisks(`"lun":0`, `"lun":1`)
	dualStack   = configs(inSubnet, secondIPv6+inSubnet)
)

// dataDisks gives each disk valid members, which its own replace.
func dataDisks(disks ...string) string {
	for n := range disks {
		disks[n] = `{"createOption":"Empty","diskSizeGB":64,` + disks[n] + `}`
	}
	return inStorage(`"dataDisks":[` + strings.Join(disks, ",") + `]`)
}

func configs(primary, second string) string {
	return inProfile(`"networkProfile":{"networkInterfaceConfigurations":[{"name":"primary","properties":{"ipConfigurations":[
	{"name":"primary","properties":{"primary":true,` + primary + `}},{"name":"second","properties":{` + second + `}}]}}]}`)
}

func price(dollars string) string { return inProfile(`"billingProfile":{"maxPrice":` + dollars + `}`) }

func TestCreatesWithOptions(t *testing.T) {
	for code, cases := range map[string][][]string{
		"": {
			{ephemeral, encrypted, marketplace, plan, twoDisks, dualStack, inProfile(reservation), oneDomain, inStorage(`"diskControllerType":"NVMe"`)},
			{spot, price("0.00001")}, {spot, price("98.76543")}, {dataDisks(`"lun":63,"diskSizeGB":4095,"caching":"ReadOnly"`)},
			{configs(inSubnet+`,"applicationSecurityGroups":[{"id":"/a"},{"id":"/b"}]`, inSubnet+`,"applicationSecurityGroups":[{"id":"/B"},{"id":"/a"}]`)},
		},
		"EphemeralDiskNeedsReadOnlyCaching": {{ephemeral, inOSDisk(`"caching":"ReadWrite"`)}},
		"EphemeralDiskTooLarge":             {{ephemeral, inOSDisk(`"diskSizeGB":2041`)}},
		"InvalidDiffDiskSettings":           {{ephemeral, inOSDisk(`"diffDiskSettings":{"placement":"Floppy"}`)}},
		"InvalidOSDiskType": {
			{ephemeral, inOSDisk(`"managedDisk":{"storageAccountType":"Premium_ZRS"}`)}, {inOSDisk(`"managedDisk":{"storageAccountType":"PremiumV2_LRS"}`)},
		},
		"InvalidDataDiskLun": {{dataDisks(`"lun":0`, `"lun":0`)}, {dataDisks(`"lun":64`)}, {dataDisks(`"lun":null`)}},
		"InvalidDataDisk":    {{dataDisks(`"lun":0,"name":"x"`)}, {dataDisks(`"lun":0,"diskSizeGB":32768`)}, {dataDisks(`"lun":0,"createOption":"Attach"`)}},
		"InvalidDataDiskCaching": {
			{dataDisks(`"lun":0,"diskSizeGB":4096,"caching":"ReadOnly"`)},
			{dataDisks(`"lun":0,"caching":"ReadOnly","managedDisk":{"storageAccountType":"PremiumV2_LRS"}`)},
		},
		"InvalidDiskEncryptionSet": {
			{strings.Replace(encrypted, "diskEncryptionSets", "disks", 1)}, {dataDisks(`"lun":0,"managedDisk":{"diskEncryptionSet":{"id":"x"}}`)},
		},
		"InvalidDiskControllerType": {
			{inStorage(`"diskControllerType":"IDE"`)},
			{inStorage(`"diskControllerType":"NVMe","imageReference":{"communityGalleryImageId":null,"id":"` + providers + `Microsoft.Compute/images/i"}`)},
		},
		"InvalidImageReference":                  {{marketplace, inStorage(`"imageReference":{"version":"v1.31.4"}`)}, {marketplace, withImage(image)}},
		"InvalidPlan":                            {{`{"plan":{"name":"n"}}`}},
		"MaxPriceNeedsSpot":                      {{price("1")}},
		"InvalidMaxPrice":                        {{spot, price("0")}, {spot, price("-2")}, {spot, price("0.123456")}},
		"CapacityReservationOnSpot":              {{spot, inProfile(reservation)}},
		"InvalidCapacityReservation":             {{inProfile(strings.Replace(reservation, "ReservationGroups/", "Reservations/", 1))}},
		"IPConfigurationsDifferInSubnet":         {{configs(inSubnet, `"subnet":{"id":"`+subnet+`2"}`)}},
		"IPConfigurationsDifferInSecurityGroups": {{configs(inSubnet+`,"applicationSecurityGroups":[{"id":"/a"}]`, inSubnet)}},
		"InvalidApplicationSecurityGroup":        {{configs(inSubnet+`,"applicationSecurityGroups":[{"id":""}]`, inSubnet)}},
		"InvalidIPConfiguration":                 {{configs(secondIPv6+inSubnet, inSubnet)}, {configs(inSubnet, `"primary":true,`+inSubnet)}},
		"InvalidIdentity":                        {{`{"identity":{"userAssignedIdentities":{"/x":{}}}}`}},
		"InvalidTagName":                         {{`{"tags":{"k8s.io/role":""}}`}, {`{"tags":{"` + strings.Repeat("n", 513) + `":""}}`}},
		"InvalidTagValue":                        {{`{"tags":{"n":"` + strings.Repeat("v", 257) + `"}}`}},
	} {
		for _, variations := range cases {
			if got := empty(t).create(variations...); got != code {
				t.Errorf("%s gets %q, not %q", variations, got, code)
			}
		}
	}
}

func TestUpdatesWithOptions(t *testing.T) {
	const fixed = "PropertyChangeNotAllowed"
	for _, c := range []struct{ created, patch, code string }{
		{ephemeral, inOSDisk(`"caching":"ReadWrite"`), "EphemeralDiskNeedsReadOnlyCaching"},
		{ephemeral, inOSDisk(`"diffDiskSettings":{"placement":"NvmeDisk"}`), fixed},
		{ephemeral, ephemeral, ""},
		{`{}`, ephemeral, fixed},
		{`{}`, encrypted, fixed},
		{encrypted, strings.Replace(encrypted, "/keys", "/KEYS", 1), ""},
		{encrypted, strings.Replace(encrypted, "/keys", "/other", 1), fixed},
		{twoDisks, dataDisks(`"lun":1`, `"lun":0`), ""},
		{twoDisks, dataDisks(`"lun":0`), fixed},
		{twoDisks, dataDisks(`"lun":0`, `"lun":1,"diskSizeGB":65`), fixed},
		{plan, strings.Replace(plan, "Pub", "pub", 1), fixed},
		{`{}`, inStorage(`"diskControllerType":"SCSI"`), ""},
		{`{}`, inStorage(`"diskControllerType":"NVMe"`), fixed},
		{`{}`, marketplace, fixed},
		{marketplace, inStorage(`"imageReference":{"publisher":"PUB","version":"1.2.3"}`), ""},
		{marketplace, inStorage(`"imageReference":{"sku":"beta"}`), fixed},
		{marketplace, inStorage(`"imageReference":{"communityGalleryImageId":"` + image + `","publisher":null,"offer":null,"sku":null,"version":null}`), fixed},
		{`{}`, inProfile(reservation), fixed},
		{spot, price("-1"), ""},
		{spot, price("0.5"), "UncertainChangeRefused"},
		{dualStack, configs(`"subnet":{"id":"`+subnet+`2"}`, secondIPv6+inSubnet), "IPConfigurationsDifferInSubnet"},
	} {
		g := running(t, 1, c.created)
		if g.RefuseUncertain, g.RefuseDiskAndSKUChanges = true, true; g.patch(c.patch) != c.code {
			t.Errorf("%s after %s gets %q, not %q", c.patch, c.created, g.patch(c.patch), c.code)
		}
	}
}

func TestReadBacksOfOptions(t *testing.T) {
	g := running(t, 1, ephemeral, encrypted, marketplace, plan, twoDisks, dualStack, spot)
	expect(t, g.set().Build.Image, "Pub:Node:stable:latest")
	const id = azuresim.IPConfig + "applicationSecurityGroups.id"
	for _, want := range [][]any{
		{0.0, nil, "Pub", -1.0, encryptionSet, []string{"10.20.0.2", "fd00::1:2"}},
		{1.0, "SCSI", "PUB", nil, "/subscriptions/sub/resourcegroups/RG/providers/microsoft.compute/diskencryptionsets/keys", []string{"fd00::1:2", "10.20.0.2"}},
	} {
		expectAt(t, g.listedSet(), object{
			storage + "osDisk.diffDiskSettings.placement": "CacheDisk", storage + "dataDisks.caching": "None", "plan.publisher": "Pub", id: nil,
			storage + "dataDisks.lun": want[0], storage + "diskControllerType": want[1], storage + "imageReference.publisher": want[2],
			azuresim.Profile + "billingProfile.maxPrice": want[3], storage + "osDisk.managedDisk.diskEncryptionSet.id": want[4],
		})
		var addresses []string
		for _, item := range azuresim.At[[]any](g.list(setPath + "/networkInterfaces")[0], "properties.ipConfigurations") {
			config, _ := item.(object)
			addresses = append(addresses, azuresim.At[string](config, "properties.privateIPAddress"))
		}
		expect[any](t, addresses, want[5])
		g.OddCase = true
	}

	// Another's security group goes on both IP configurations, or no update could follow.
	g.AddReference(g.set(), azuresim.IPConfig+"applicationSecurityGroups", "/theirs")
	expectAt(t, g.listedSet(), object{id: "/theirs"})
	g.accept(token("next"))
}
