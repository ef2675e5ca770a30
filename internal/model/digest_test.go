package model

import (
	"reflect"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
)

// plainSpec and fullSpec differ in every field that the first release had. They
// must never set a later field: that is what shows its default to add nothing.
func plainSpec() (s Spec) {
	s.Name, s.Location, s.Size = "pool-1", "westeurope", "Standard_D4s_v5"
	s.Image, s.DiskSizeGiB, s.DiskType = Image{SharedImage, "/sharedGalleries/g/images/i"}, 128, "Premium_LRS"
	s.AdminUser, s.SSHKey, s.IdentityID = "captf", "ssh-ed25519 A", "/identities/a"
	s.SubnetID, s.SecurityGroupID, s.ApplicationGroupID = "/networks/a/subnets/a", "/nsgs/a", "/asgs/a"
	return s
}

func fullSpec() (s Spec) {
	s.Name, s.Location, s.Size = "pool-2", "northeurope", "Standard_D8s_v5"
	s.Zones, s.Tags = []string{"1", "3"}, map[string]string{"b": `say "hi"`, "Größe": "a\nb", "a": ""}
	s.Image, s.DiskSizeGiB, s.DiskType = Image{CommunityImage, "/communityGalleries/g/images/i"}, 64, "Standard_LRS"
	s.AdminUser, s.SSHKey, s.IdentityID = "ops", "ssh-ed25519 B\n", "/identities/b"
	s.SubnetID, s.SecurityGroupID, s.ApplicationGroupID = "/networks/b/subnets/b", "/nsgs/b", "/asgs/b"
	s.AcceleratedNetworking, s.IPForwarding, s.Spot, s.TrustedLaunch = true, true, true, true
	s.Properties = map[string]string{"boot_diagnostics": "true", "encryption_at_host": "true"}
	return s
}

// optionsSpec also sets every field that the second release added.
func optionsSpec() Spec {
	s := fullSpec()
	s.Image, s.Plan, s.MaxPrice = Image{MarketplaceImage, "P:o:s:latest"}, Plan{"n", "P", "o"}, 0.05
	s.Ephemeral, s.EncryptionSetID = "CacheDisk", "/keys/A"
	s.DataDisks = []DataDisk{{LUN: 1, SizeGiB: 64, Type: "Premium_LRS", Caching: "ReadOnly"}, {LUN: 0, SizeGiB: 32, Type: "PremiumV2_LRS", Caching: "None"}}
	s.IPv6, s.OwnSubnetID, s.ExtraIdentityIDs = true, "/networks/b/subnets/own", []string{"/identities/D", "/identities/c"}
	s.Properties["disk_controller_type"], s.Properties["capacity_reservation_group_id"] = "NVMe", "/reservations/A"
	return s
}

// networkLayoutSpec sets the fields of the network layout and of placement, and has no identity and no security group.
func networkLayoutSpec() Spec {
	s := plainSpec()
	s.IdentityID, s.SecurityGroupID = "", ""
	s.PublicIP, s.PublicIPPrefixID, s.SecondaryIPCount = true, "/prefixes/A", 30
	s.AdditionalSubnetIDs = []string{"/networks/a/subnets/c", "/networks/a/subnets/b"}
	s.Properties = map[string]string{
		"os_disk_caching": "None", "proximity_placement_group_id": "/groups/A", "host_group_id": "/hosts/A",
		"single_placement_group": "true",
	}
	return s
}

func withProperty(name, value string) Spec {
	s := plainSpec()
	s.Properties = map[string]string{name: value}
	return s
}

// Stored states hold these values. Never edit them.
func TestTheDigestIsFrozen(t *testing.T) {
	with := func(flag func(*Spec) *bool) Spec {
		s := plainSpec()
		*flag(&s) = true
		return s
	}
	for _, c := range []struct {
		spec Spec
		want string
	}{
		{plainSpec(), "c9a32644b273248d"},
		{fullSpec(), "4d6c18384cdf02ed"},
		{optionsSpec(), "f77f379b2f77019e"},
		{networkLayoutSpec(), "2a392bad4de12fda"},
		{with(func(s *Spec) *bool { return &s.AcceleratedNetworking }), "f3c7364889605d17"},
		{with(func(s *Spec) *bool { return &s.IPForwarding }), "0a4f57009bc2b0c0"},
		{withProperty("boot_diagnostics", "true"), "f4df18ff998831c1"},
		{withProperty("encryption_at_host", "true"), "009a76d021990fe1"},
		{with(func(s *Spec) *bool { return &s.Spot }), "47a749a662b56b8a"},
		{with(func(s *Spec) *bool { return &s.TrustedLaunch }), "66c5b7ed62b9c468"},
	} {
		if got := c.spec.Digest(); got != c.want {
			t.Errorf("digest = %s, want %s, for %+v", got, c.want, c.spec)
		}
	}
}

func TestEveryFieldIsInTheDigestAndTheDescription(t *testing.T) {
	base, edited := plainSpec(), map[string]Spec{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Spec]()) {
		if !field.Anonymous && field.Name != "Properties" {
			s := plainSpec()
			alter(reflect.ValueOf(&s).Elem().FieldByIndex(field.Index))
			edited[field.Name] = s
		}
	}
	for _, row := range input.Properties {
		edited[row.Name] = withProperty(row.Name, "other")
	}
	for name, s := range edited {
		want := name != "Name" && name != "MixedImages"
		inDigest, described := s.Digest() != base.Digest(), !reflect.DeepEqual(s.Describe(), base.Describe())
		if inDigest != want || described != want {
			t.Errorf("%s: in the digest %t, described %t, want %t", name, inDigest, described, want)
		}
	}
}

// alter gives v another value.
func alter(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(!v.Bool())
	case reflect.String:
		v.SetString(v.String() + "x")
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"x": "y"}))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		alter(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		alter(v.Index(0))
	case reflect.Struct:
		for i := range v.NumField() {
			alter(v.Field(i))
		}
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}
