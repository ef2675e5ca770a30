package observe

import (
	"fmt"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// TestRawJSONAgreesWithTheSDKOnEveryField compares the instances themselves, since a
// plan shows most of their fields only in rare cases. Each page has an instance with
// one field, between two that lack it, so a value that leaks from a neighbour shows too.
func TestRawJSONAgreesWithTheSDKOnEveryField(t *testing.T) {
	const image, keys = `"properties":{"storageProfile":{"imageReference":%s}}`, `"properties":{"osProfile":{"linuxConfiguration":{"ssh":%s}}}`
	for _, c := range []struct {
		field, form string
		// The first value must have an effect.
		values []string
	}{
		{"size", `"sku":%s`, []string{`{"tier":"Standard","name":"Standard_D4s_v5"}`, `{"name":"STANDARD\u005fB2s"}`, `{"name":null}`, `{"Name":"x"}`, `{}`}},
		{"image", image, []string{
			`{"id":"/subscriptions/s/resourceGroups/G/providers/Microsoft.Compute/galleries/g/images/i","exactVersion":"1.2.3"}`,
			`{"communityGalleryImageId":"\/CommunityGalleries\/g\/Images\/i\/Versions\/latest","exactVersion":"1.2.3"}`,
			`{"sharedGalleryImageId":"/SharedGalleries/g/Images/i/Versions/1.0.0","id":null}`,
			`{"publisher":"P","offer":"o","sku":"s","version":"latest","exactVersion":"1.0.1"}`, `{"publisher":"p"}`, `{"id":""}`, `{}`,
		}},
		{"disk", `"properties":{"storageProfile":{"dataDisks":[{"diskSizeGB":7}],"osDisk":%s}}`, []string{`{"diskSizeGB": 128 }`, `{"diskSizeGB":0}`, `{"diskSizeGB":-1}`, `{"diskSizeGB":null}`, `{}`}},
		{"key", keys, []string{
			`{"publicKeys":[{"path":"/a","keyData":"ssh-rsa A\/B c\n"}]}`, `{"publicKeys":[{"keyData":"a"},{"keyData":"b"}]}`,
			`{"publicKeys":[null,{"keyData":"a"}]}`, `{"publicKeys":[{"keyData":null},{"keyData":"a"}]}`, `{"publicKeys":[{}]}`, `{"publicKeys":[]}`, `{"publicKeys":null}`,
		}},
		{"network", `"properties":{"networkProfileConfiguration":{"networkInterfaceConfigurations":%s}}`, []string{
			`[{"properties":{"enableIPForwarding":true,"networkSecurityGroup":{"id":"\/G"},"ipConfigurations":[{"properties":{"subnet":{"id":"S"}}}]}}]`,
			`[{"properties":{"enableAcceleratedNetworking":true,"ipConfigurations":[null,{"properties":{"applicationSecurityGroups":[{"id":"b"},null]}}]}}]`,
			`[{"properties":{"ipConfigurations":[{},{"properties":null},{"properties":{}}],"networkSecurityGroup":null}},{"Properties":{"enableIPForwarding":true}}]`,
			`[null,{}]`, `[]`,
		}},
		{"security", `"properties":{"securityProfile":%s}`, []string{
			`{"securityType":"TrustedLaunch","uefiSettings":{"secureBootEnabled":true,"vTpmEnabled":true}}`, `{"encryptionAtHost":true}`, `{}`,
		}},
		{"extensions", `"resources":%s`, []string{
			`[{"name":"a","id":"x","properties":{"publisher":"P","type":"t","typeHandlerVersion":"1.0","settings":{"b":1.0,"a":"\/"}}},{"name":"b"}]`,
			`[{"name":"a","properties":{"protectedSettingsFromKeyVault":{"secretUrl":"u","sourceVault":{"id":"v"}}}}]`, `[null,{}]`, `[]`,
		}},
		{"time", `"properties":{"timeCreated":%s}`, []string{
			`"2026-01-02T03:04:05.1234567+00:00"`, `"2026-01-02T03:04:05Z"`, `"2026-01-02T03:04:05-07:30"`, `"2026-01-02T03:04:05"`, `"2026-01-02T03:04:05.5"`,
			`"2026-01-02 03:04:05Z"`, `"2026-01-02 03:04:05"`, `"2026-01-02t03:04:05z"`, `"0001-01-01T00:00:00Z"`,
		}},
		{"protection", `"properties":{"protectionPolicy":%s}`, []string{
			`{"protectFromScaleIn":true,"protectFromScaleSetActions":false}`, `{"protectFromScaleIn":false,"protectFromScaleSetActions":true}`,
			`{"protectFromScaleIn":false}`, `{"protectFromScaleIn":null}`, `{}`,
		}},
		{"latest model", `"properties":{"latestModelApplied":%s}`, []string{`false`, `true`}},
		{"failure code", `"properties":{"instanceView":{"disks":[{"statuses":[{"code":"ProvisioningState/failed/Disk"}]}],"statuses":%s}}`, []string{
			`[{"code":"ProvisioningState/failed/OSProvisioningTimedOut"},{"code":"PowerState/running"}]`, `[null,{"code":"provisioningstate\/FAILED\/X"}]`,
			`[{"code":"ProvisioningState/failed/A"},{"code":"ProvisioningState/failed/B"}]`, `[{"code":"ProvisioningState/failed"}]`, `[{"code":null}]`,
		}},
	} {
		read := func(value string) []Instance {
			page := fmt.Appendf(nil, `{"value":[{"instanceId":"0"},{"instanceId":"1",%s},{"instanceId":"2"}]}`, fmt.Sprintf(c.form, value))
			var raw, decoded Lists
			_, err := raw.AddInstancesJSON("a", page)
			fixture.Check(t, err)
			decoded.AddInstances("a", fixture.Decode[armcompute.VirtualMachineScaleSetVMListResult](t, page).Value, "")
			if diff := cmp.Diff(instancesIn(decoded), instancesIn(raw), cmp.AllowUnexported(Instance{})); diff != "" {
				t.Errorf("%s %s: %s", c.field, value, diff)
			}
			return instancesIn(raw)
		}
		without := read("null")
		for n, value := range c.values {
			if with := read(value); n == 0 && cmp.Equal(with, without, cmp.AllowUnexported(Instance{})) {
				t.Errorf("%s %s is not read", c.field, value)
			}
		}
	}
}

func instancesIn(l Lists) (all []Instance) {
	for _, page := range l.instances.all() {
		all = append(all, page.instances...)
	}
	return all
}
