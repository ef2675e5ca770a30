package model

import (
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

func TestMachines(t *testing.T) {
	const (
		gallery = `"sharedGalleryImageId":"/sharedGalleries/g/images/i`
		market  = `"publisher":"P","offer":"o","sku":"s","version":`
		managed = `"id":"/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/images/i"`
		exactly = `,"exactVersion":"1.0.0"`
	)
	reference := func(members string) *armcompute.ImageReference {
		return fixture.Decode[*armcompute.ImageReference](t, []byte("{"+members+"}"))
	}
	for _, c := range []struct {
		model, instance   string
		outdated, inPlace bool
	}{
		{gallery + `/versions/1.0.0"`, gallery + `/Versions/1.0.0"`, false, true},
		{gallery + `/versions/1.0.0"`, gallery + `/versions/latest"` + exactly, false, true},
		{gallery + `/versions/2.0.0"`, gallery + `/versions/1.0.0"`, true, false},
		{gallery + `/versions/latest"`, gallery + `/versions/1.0.0"`, false, false},
		{gallery + `"` + exactly, gallery + `"` + exactly, false, false},
		{gallery + `"`, gallery + `2/versions/1.0.0"`, true, false},
		{gallery + `"`, ``, false, false},
		{market + `"latest"`, market + `"latest"` + exactly, false, false},
		{market + `"2.0.0"`, market + `"latest"` + exactly, true, false},
		{market + `"1.0.0"`, market + `"1.0.0"`, false, true},
		{managed, managed, false, true},
	} {
		set := plainSpec().Create(1, "")
		set.Properties.VirtualMachineProfile.StorageProfile.ImageReference = reference(c.model)
		m, instance := MachineOf(&set), machine(ImageKey(reference(c.instance)), "standard_d4s_v5", 128, "ssh-ed25519 A\n")
		if m.Outdates(instance) != c.outdated || m.UpgradesInPlace(instance) != c.inPlace {
			t.Errorf("%+v and %+v: outdated %t, in place %t", m, instance, m.Outdates(instance), m.UpgradesInPlace(instance))
		}
	}

	m := machine("i/versions/1.0.0", "a", 1, "key")
	for _, other := range []Machine{
		machine(m.Image, "b", 1, "key"), machine(m.Image, "", 1, "key"), machine(m.Image, "a", 2, "key"), machine(m.Image, "a", 0, "key"), machine(m.Image, "a", 1, ""),
	} {
		if m.UpgradesInPlace(other) || other.UpgradesInPlace(m) || m.Outdates(other) != (other.Size == "b") {
			t.Errorf("%+v", other)
		}
	}
}

func machine(image, size string, diskGiB int32, key string) Machine {
	return Machine{Image: image, Size: size, OSDiskGiB: diskGiB, SSHKey: key}
}

func TestAnUpgradeNeedsTheSameNetworkAndSecurity(t *testing.T) {
	const (
		nics = `[{"properties":{"enableIPForwarding":false,"networkSecurityGroup":{"id":"nsg"},"ipConfigurations":[` +
			`{"properties":{"subnet":{"id":"sub"},"applicationSecurityGroups":[{"id":"a"},{"id":"B"}]}}]}}]`
		trusted   = `{"securityType":"TrustedLaunch","uefiSettings":{"secureBootEnabled":true,"vTpmEnabled":true}}`
		encrypted = `{"encryptionAtHost":true}`
	)
	with := func(nics, security string) Machine {
		m := machine("i/versions/1.0.0", "a", 1, "key")
		m.Network = NetworkOf(fixture.Decode[[]*nicConfig](t, []byte(nics)))
		m.Security = SecurityOf(fixture.Decode[*armcompute.SecurityProfile](t, []byte(security)))
		return m
	}
	for _, c := range []struct {
		from, to string
		same     bool
	}{
		{nics, `null`, true},
		{`"sub"`, `"SUB"`, true},
		{`"nsg"`, `"NSG"`, true},
		{`{"id":"a"},{"id":"B"}`, `{"id":"b"},{"id":"A"}`, true},
		{`"enableIPForwarding"`, `"enableAcceleratedNetworking"`, true},
		{`"subnet"`, `"loadBalancerBackendAddressPools":[{"id":"p"}],"subnet"`, true},
		{`"sub"`, `"other"`, false},
		{`"nsg"`, `"other"`, false},
		{`{"id":"a"},`, ``, false},
		{`false`, `true`, false},
		{`"enableIPForwarding":false`, `"enableAcceleratedNetworking":true`, false},
	} {
		if with(nics, "null").UpgradesInPlace(with(strings.Replace(nics, c.from, c.to, 1), "null")) != c.same {
			t.Errorf("%+v", c)
		}
	}
	extended := with(nics, "null")
	extended.Extensions = ExtensionsKey([]Extension{{Name: "a"}})
	if plain := with(nics, "null"); extended.UpgradesInPlace(plain) || plain.UpgradesInPlace(extended) || !extended.UpgradesInPlace(with("null", "null")) {
		t.Error("extensions must match wherever they are listed")
	}
	for _, c := range []struct {
		model, instance, instanceNICs string
		same                          bool
	}{
		{`null`, `{"securityType":"Standard","encryptionAtHost":false,"uefiSettings":{}}`, nics, true},
		{trusted, strings.Replace(trusted, "TrustedLaunch", "trustedlaunch", 1), nics, true},
		{trusted, `null`, nics, true},
		{encrypted, `null`, `null`, true},
		{encrypted, `null`, nics, false},
		{`null`, encrypted, nics, false},
		{trusted, strings.Replace(trusted, "true", "false", 1), nics, false},
	} {
		if with(nics, c.model).UpgradesInPlace(with(c.instanceNICs, c.instance)) != c.same {
			t.Errorf("%+v", c)
		}
	}
}
