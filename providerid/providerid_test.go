package providerid_test

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/providerid"
)

const (
	setID      = "azure:///subscriptions/" + fixture.Subscription + "/resourceGroups/" + fixture.Group + "/providers/Microsoft.Compute/virtualMachineScaleSets/" + fixture.ScaleSet
	instanceID = setID + "/virtualMachines/17"
)

func TestRefusedIDs(t *testing.T) {
	for _, c := range []struct{ why, id, reason string }{
		{"nothing", "", "azure://"},
		{"an ARM ID is no provider ID", strings.TrimPrefix(instanceID, "azure://"), "azure://"},
		{"two slashes", strings.Replace(instanceID, "///", "//", 1), "/subscriptions/"},
		{"an empty group", strings.Replace(instanceID, fixture.Group, "", 1), "/resourceGroups/"},
		{"a plain VM", "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/vm", "virtualMachineScaleSets"},
		{"a scale set is no instance", setID, "/virtualMachines/"},
		{"a flexible scale set's VM", setID + "/virtualMachines/pool_ab12", "decimal"},
		{"an instance's NIC", instanceID + "/networkInterfaces/primary", "decimal"},
	} {
		got, err := providerid.ParseInstance(c.id)
		fixture.WantError(t, c.why, err, c.reason)
		if detail := new(providerid.Error); !got.IsZero() || !errors.As(err, &detail) || detail.Input != c.id {
			t.Errorf("%s: got %v, %#v", c.why, got, err)
		}
	}
	_, err := providerid.ParseScaleSet(instanceID)
	fixture.WantError(t, "an instance is no scale set", err, "text follows")
	_, err = providerid.NewScaleSet("s", "a/b", "n")
	fixture.WantError(t, "a slash would shift every part", err, "resource group")
	_, err = providerid.ScaleSet{}.Instance("1")
	fixture.WantError(t, "the zero value", err, "zero")
}

func TestGroupsNamedLikeKeywords(t *testing.T) {
	for _, group := range []string{"Group", "providers", "resourceGroups", "subscriptions", "virtualMachines", "Shop-RG"} {
		id, err := providerid.InstanceFromResourceID("/SUBSCRIPTIONS/AB/resourcegroups/" + group + "/Providers/microsoft.compute/virtualmachinescalesets/p/VIRTUALMACHINES/1")
		fixture.Check(t, err)
		want := "azure:///subscriptions/ab/resourceGroups/" + strings.ToLower(group) + "/providers/Microsoft.Compute/virtualMachineScaleSets/p/virtualMachines/1"
		if diff := cmp.Diff(want, id.String()); diff != "" {
			t.Error(diff)
		}
	}
}

func drawInstance(t *rapid.T) providerid.Instance {
	set, err := providerid.NewScaleSet(
		rapid.StringMatching(`[0-9a-fA-F-]{1,36}`).Draw(t, "subscription"),
		rapid.OneOf(rapid.StringMatching(`[-\w.()äÄ]{1,20}`), rapid.SampledFrom([]string{"Group", "providers"})).Draw(t, "group"),
		rapid.StringMatching(`[a-zA-Z0-9-]{1,50}`).Draw(t, "name"))
	fixture.Check(t, err)
	id, err := set.Instance(rapid.StringMatching(`[0-9]{1,6}`).Draw(t, "instance"))
	fixture.Check(t, err)
	return id
}

func TestRoundTrips(t *testing.T) {
	type pair struct {
		Set      providerid.ScaleSet
		Instance providerid.Instance
	}
	proptest.Check(t, func(t *rapid.T) {
		id := drawInstance(t)
		for _, want := range []pair{{id.ScaleSet(), id}, {}} {
			if got := fixture.Decode[pair](t, fixture.Encode(t, want)); got != want {
				t.Fatalf("%v came back as %v", want, got)
			}
		}
		if set, err := providerid.ScaleSetFromResourceID(strings.ToUpper(id.ScaleSet().ResourceID())); err != nil || !set.EqualFold(id.ScaleSet()) {
			t.Fatalf("in upper case it came back as %v, %v", set, err)
		}
	})
	kept := pair{Instance: mustParse(t, instanceID)}
	if err := json.Unmarshal([]byte(`{"Instance":"aws:///i-1"}`), &kept); err == nil || kept.Instance.IsZero() {
		t.Errorf("bad text gave %v, %v", kept, err)
	}
}

func mustParse(t fixture.T, text string) providerid.Instance {
	id, err := providerid.ParseInstance(text)
	fixture.Check(t, err)
	return id
}

func TestAgreesWithTheSDK(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		respell := rapid.SampledFrom([]func(string) string{strings.ToLower, strings.ToUpper, strings.Clone}).Draw(t, "case")
		text := respell(drawInstance(t).ResourceID())
		ours, err := providerid.InstanceFromResourceID(text)
		fixture.Check(t, err)
		theirs, err := arm.ParseResourceID(text)
		fixture.Check(t, err)
		set := ours.ScaleSet()
		if diff := cmp.Diff(
			[]string{strings.ToLower(theirs.SubscriptionID), strings.ToLower(theirs.ResourceGroupName), theirs.Parent.Name, theirs.Name},
			[]string{set.SubscriptionID(), set.ResourceGroup(), set.Name(), ours.InstanceID()}); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestParsingDoesNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(100, func() {
		_, _ = providerid.ParseInstance(instanceID)
		_, _ = providerid.ParseScaleSet(setID)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzParseInstance compares the parser with a slow, plain one.
func FuzzParseInstance(f *testing.F) {
	plain := regexp.MustCompile(`(?i)^azure:///subscriptions/([^/]+)/resourceGroups/([^/]+)/providers/Microsoft\.Compute/virtualMachineScaleSets/([^/]+)/virtualMachines/([0-9]+)$`)
	f.Add(instanceID)
	f.Add(strings.ToUpper(instanceID))
	f.Fuzz(func(t *testing.T, text string) {
		id, err := providerid.ParseInstance(text)
		m := plain.FindStringSubmatch(text)
		if strings.ContainsAny(text, "ſK") { // the regexp folds these into keywords
			return
		}
		if (err == nil) != (m != nil) {
			t.Fatalf("got %v, and the plain parser %q", err, m)
		}
		if m != nil && (id.ScaleSet().ResourceGroup() != strings.ToLower(m[2]) || id.ScaleSet().Name() != m[3] || mustParse(t, id.String()) != id) {
			t.Fatalf("got %v, and the plain parser %q", id, m)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	b.Run("providerid", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, _ = providerid.ParseInstance(instanceID)
		}
	})
	b.Run("arm.ParseResourceID", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, _ = arm.ParseResourceID(instanceID[len("azure://"):])
		}
	})
}
