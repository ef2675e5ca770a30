package model

import (
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// merged applies an update as Azure does: objects merge, but for the tags, and a null removes.
func merged(t *testing.T, observed *armcompute.VirtualMachineScaleSet, u Update) *armcompute.VirtualMachineScaleSet {
	var merge func(into, patch map[string]any)
	merge = func(into, patch map[string]any) {
		for key, value := range patch {
			from, isObject := value.(map[string]any)
			if to, has := into[key].(map[string]any); isObject && has && key != "tags" {
				merge(to, from)
			} else if into[key] = value; value == nil {
				delete(into, key)
			}
		}
	}
	doc := fixture.Object(t, observed)
	merge(doc, fixture.Object(t, u.Body))
	return fixture.Decode[*armcompute.VirtualMachineScaleSet](t, fixture.Encode(t, doc))
}

func TestOneFieldChangesNoOther(t *testing.T) {
	s, observed := allDifferent()
	s.SubnetID, s.ExtraIdentityIDs = "/networks/a/subnets/b", []string{"/identities/c"}
	observed.Properties.UpgradePolicy = manualUpgrades() // every update sets it
	observed.Tags = ptr.Map(map[string]string{"dropped": "", "also dropped": "", "theirs": ""})
	claims := Claims{tagKey("dropped"): leaving, tagKey("also dropped"): leaving}
	whole, _, err := s.Diff(observed, claims)
	fixture.Check(t, err)
	for i, change := range whole.Changes {
		one, err := s.DiffField(change.Field, observed, claims)
		fixture.Check(t, err)
		rest, _, err := s.Diff(merged(t, observed, one), claims)
		fixture.Check(t, err)
		if !slices.Equal(one.Changes, []Change{change}) || !slices.Equal(rest.Changes, slices.Delete(slices.Clone(whole.Changes), i, i+1)) {
			t.Errorf("%s sends %v, and leaves %v", change.Field, one.Changes, rest.Changes)
		}
	}
}

func TestWhatAnUpdateSendsOfTheStorage(t *testing.T) {
	s := plainSpec()
	s.DataDisks = []DataDisk{{LUN: 0, SizeGiB: 1, Type: "Premium_LRS", Caching: "None"}}
	observed := s.Create(1, "")
	observed.Properties.VirtualMachineProfile.StorageProfile.OSDisk.Caching = new(armcompute.CachingTypesNone)
	larger, both := s, s
	larger.DiskSizeGiB, both.DiskSizeGiB, both.Image.ID = 256, 256, "/sharedGalleries/g/images/next"
	must := func(u Update, err error) Update {
		fixture.Check(t, err)
		return u
	}
	all := func(s Spec) Update {
		u, _, err := s.Diff(&observed, nil)
		return must(u, err)
	}
	leftOut := func(u Update) Update {
		u.LeaveOutImage()
		return u
	}
	const disk = `"None" storageAccountType`
	for _, c := range []struct {
		why    string
		update Update
		want   string
	}{
		{"a resend", s.EmptyUpdate(&observed), "imageReference " + disk},
		{"a resend left out", leftOut(s.EmptyUpdate(&observed)), ""},
		{"a disk", all(larger), "imageReference " + disk + " 256"},
		{"a disk with the resend left out", leftOut(all(larger)), disk + " 256"},
		{"only the disk", must(larger.DiffField(fieldDiskSize, &observed, nil)), disk + " 256"},
		{"only the image", must(both.DiffField(fieldImage, &observed, nil)), "imageReference " + disk + " dataDisks"},
		{"a new image is never left out", leftOut(all(both)), "imageReference " + disk + " 256 dataDisks"},
	} {
		body := string(fixture.Encode(t, c.update.vmProfile().StorageProfile))
		got := slices.DeleteFunc(strings.Fields("imageReference "+disk+" 128 256 dataDisks"), func(part string) bool { return !strings.Contains(body, part) })
		if strings.Join(got, " ") != c.want || c.update.Guarded != strings.Contains(body, "dataDisks") || (c.want == "" && body != "null") {
			t.Errorf("%s: guarded %t, %s", c.why, c.update.Guarded, body)
		}
	}
}

func TestACapacityGoesWithTheObservedSizeUnlessTheUpdateHasOne(t *testing.T) {
	s, observed := allDifferent()
	resized, err := s.DiffField(fieldSize, observed, nil)
	fixture.Check(t, err)
	for want, u := range map[string]Update{*observed.SKU.Name: s.EmptyUpdate(observed), s.Size: resized} {
		u.SetCapacity(observed, 3, 5)
		if *u.Body.SKU.Name != want || *u.Body.SKU.Capacity != 5 || !u.Guarded || !slices.Contains(u.Changes, Change{"capacity", "3", "5"}) {
			t.Errorf("want %s: %s, %v", want, fixture.Encode(t, u.Body.SKU), u.Changes)
		}
	}
}
