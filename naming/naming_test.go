package naming_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

var sample = naming.Generation{KubernetesVersion: new("v1.31.4"), DiskType: "Premium_LRS"}

func TestScaleSetPrefix(t *testing.T) {
	for _, c := range []struct{ why, pool, prefix string }{
		{"upper case is lowered", "GPU", "gpu"},
		{"a character becomes one hyphen, whatever its bytes", "größe", "gr--e"},
		{"only one trailing hyphen goes", "a--", "a-"},
		{"all leading hyphens go", "._a", "a"},
		{"leading hyphens count toward the 41", "--" + strings.Repeat("a", 45), strings.Repeat("a", 39)},
		{"nothing usable is left", "日本", "pool"},
		{"no name at all", "", "pool"},
	} {
		name := naming.ScaleSet(c.pool, sample)
		if diff := cmp.Diff(c.prefix, name[:len(name)-9]); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
}

// The hashed text must not move with encoding/json.
func TestGenerationText(t *testing.T) {
	const rest = `,"os_disk_storage_account_type":"","spot":false,"trusted_launch":false}`
	for _, c := range []struct {
		why  string
		g    naming.Generation
		want string
	}{
		{"nil is [] and null", naming.Generation{}, `{"failure_domains":[],"kubernetes_version":null`},
		{"an empty version is not null", naming.Generation{KubernetesVersion: new("")}, `{"failure_domains":[],"kubernetes_version":""`},
		{"zones sort as text and keep duplicates", naming.Generation{FailureDomains: []string{"2", "10", "2"}}, `{"failure_domains":["10","2","2"],"kubernetes_version":null`},
		{"escapes are Terraform's", naming.Generation{KubernetesVersion: new("<é&+")}, `{"failure_domains":[],"kubernetes_version":"\u003cé\u0026+"`},
	} {
		if diff := cmp.Diff(c.want+rest, c.g.String()); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
}

func drawGeneration(t *rapid.T) naming.Generation {
	return naming.Generation{
		FailureDomains:    rapid.SliceOfN(rapid.SampledFrom([]string{"1", "2", "3"}), 0, 3).Draw(t, "zones"),
		KubernetesVersion: rapid.Ptr(rapid.SampledFrom([]string{"", "v1.31.4", "1.31.4", "v1.31.4+rke2r1"}), true).Draw(t, "version"),
		DiskType:          rapid.SampledFrom([]string{"Premium_LRS", "Standard_LRS"}).Draw(t, "disk"),
		Spot:              rapid.Bool().Draw(t, "spot"),
		TrustedLaunch:     rapid.Bool().Draw(t, "trusted launch"),
	}
}

func TestScaleSetIsADNSLabel(t *testing.T) {
	label := regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,48}[a-z0-9])?$`)
	proptest.Check(t, func(t *rapid.T) {
		pool := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-.a-zA-Z0-9]{35,60}`)).Draw(t, "pool")
		if name := naming.ScaleSet(pool, drawGeneration(t)); !label.MatchString(name) {
			t.Fatalf("%q is no DNS label of at most 50", name)
		}
	})
}

func TestScaleSetChangesExactlyWithItsInputs(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		pools := rapid.SampledFrom([]string{"a.b", "a-b", "A-b"}) // one prefix
		pool, g, other := pools.Draw(t, "pool"), drawGeneration(t), drawGeneration(t)
		shuffled := g
		shuffled.FailureDomains = rapid.Permutation(g.FailureDomains).Draw(t, "order")
		otherPool := pools.Draw(t, "other pool")
		sorted := func(zones []string) []string { return slices.Sorted(slices.Values(zones)) }

		for what, c := range map[string]struct {
			pool string
			edit func(*naming.Generation)
			same bool
		}{
			"zone order": {pool, func(n *naming.Generation) { *n = shuffled }, true},
			"pool":       {otherPool, func(*naming.Generation) {}, pool == otherPool},
			"zones":      {pool, func(n *naming.Generation) { n.FailureDomains = other.FailureDomains }, slices.Equal(sorted(g.FailureDomains), sorted(other.FailureDomains))},
			"version":    {pool, func(n *naming.Generation) { n.KubernetesVersion = other.KubernetesVersion }, cmp.Equal(g.KubernetesVersion, other.KubernetesVersion)},
			"disk":       {pool, func(n *naming.Generation) { n.DiskType = other.DiskType }, g.DiskType == other.DiskType},
			"spot":       {pool, func(n *naming.Generation) { n.Spot = !n.Spot }, false},
			"launch":     {pool, func(n *naming.Generation) { n.TrustedLaunch = !n.TrustedLaunch }, false},
		} {
			next := g
			if c.edit(&next); (naming.ScaleSet(pool, g) == naming.ScaleSet(c.pool, next)) != c.same {
				t.Fatalf("%s: want the same name: %t", what, c.same)
			}
		}
	})
}

func TestHostnameRoundTrips(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		id := strconv.FormatInt(rapid.Int64Range(0, 36*36*36*36*36*36-1).Draw(t, "id"), 10)
		host, err := naming.Hostname(fixture.ScaleSet, id)
		fixture.Check(t, err)
		for _, name := range []string{host, naming.NodeName(host)} {
			if set, got, err := naming.ParseHostname(name); set != fixture.ScaleSet || got != id || err != nil {
				t.Fatalf("ParseHostname(%q) = %q, %q, %v", name, set, got, err)
			}
		}
	})
}

func TestBadHostnames(t *testing.T) {
	for _, id := range []string{"", "-1", "A", "2176782336"} {
		if host, err := naming.Hostname("p", id); err == nil {
			t.Errorf("Hostname for %q = %q", id, host)
		}
	}
	for _, host := range []string{"", "000001", "pool-0001", "pool+00001"} {
		if _, id, err := naming.ParseHostname(host); err == nil {
			t.Errorf("ParseHostname(%q) = %q", host, id)
		}
	}
}

func FuzzParseHostname(f *testing.F) {
	f.Add("demo-pool-0-0b0a668800000A")
	f.Fuzz(func(t *testing.T, host string) {
		if set, id, err := naming.ParseHostname(host); err == nil {
			if again, err := naming.Hostname(set, id); err != nil || !strings.EqualFold(again, host) {
				t.Fatalf("%q came back as %q, %v", host, again, err)
			}
		}
	})
}

func manyTags(n int) map[string]string {
	tags := map[string]string{}
	for i := range n {
		tags[fmt.Sprint("t", i)] = "v"
	}
	return tags
}

func TestTagFaults(t *testing.T) {
	for _, c := range []struct {
		why                  string
		contract, additional map[string]string
		want                 []string
	}{
		{"lengths count characters", nil, map[string]string{strings.Repeat("ü", 512): strings.Repeat("ü", 256)}, nil},
		{"a long key", nil, map[string]string{strings.Repeat("k", 513): ""}, []string{"513 characters"}},
		{"an empty key", nil, map[string]string{"": "v"}, []string{"0 characters"}},
		{"all faults come at once", nil, map[string]string{"a&b": "", "Captf.io/x": ""}, []string{`"a&b"`, "reserved"}},
		{"keys equal but for case are both named", nil, map[string]string{"Owner": "", "owner": ""}, []string{`"Owner" and "owner"`}},
		{"a contract key may clash with a user's", map[string]string{"x/y": ""}, map[string]string{"X_Y": ""}, []string{`"X_Y" and "x_y"`}},
		{"a grown contract leaves less room", map[string]string{"a": "", "b": "", "c": "", "d": "", "e": "", "f": "", "g": ""}, manyTags(44), []string{"51 tags"}},
	} {
		_, err := naming.Tags(c.contract, c.additional)
		fixture.WantError(t, c.why, err, c.want...)
	}
}

func TestLongContractValuesAreCutByCharacters(t *testing.T) {
	long := strings.Repeat("ü", 257)
	contract := map[string]string{"captf.io/cluster": long, "captf.io/namespace": long[2:], "captf.io/kind": "k", "captf.io/name": "n"}
	tags, err := naming.Tags(contract, nil)
	fixture.Check(t, err)
	if !regexp.MustCompile(`^ü{247}-[0-9a-f]{8}$`).MatchString(tags["captf.io_cluster"]) || tags["captf.io_namespace"] != long[2:] {
		t.Errorf("tags = %q", tags)
	}
	if owner, err := naming.OwnerOf(contract); err != nil || owner.Ownership(ptr.Map(tags)) != naming.Owned {
		t.Errorf("the owner does not know its own tags: %v", err)
	}
}

func TestOwnership(t *testing.T) {
	owner := naming.Owner{Cluster: "c", Namespace: "ns", Kind: "k", Name: "n"}
	for _, c := range []struct {
		why  string
		tags map[string]*string
		want naming.Ownership
	}{
		{"keys ignore case", ptr.Map(map[string]string{"CAPTF.IO_Cluster": "c", "captf.io_namespace": "ns", "captf.io_kind": "k", "captf.io_name": "n"}), naming.Owned},
		{"values do not", ptr.Map(map[string]string{"captf.io_name": "N"}), naming.Foreign},
		{"some of the four are not enough", ptr.Map(map[string]string{"captf.io_name": "n"}), naming.Unclaimed},
		{"other contract tags name nobody", ptr.Map(map[string]string{"captf.io_template": "x"}), naming.Unclaimed},
		{"nor does a nil value", map[string]*string{"captf.io_name": nil}, naming.Unclaimed},
	} {
		if diff := cmp.Diff(c.want, owner.Ownership(c.tags)); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
	_, err := naming.OwnerOf(map[string]string{"captf.io/cluster": "c", "captf.io/kind": "", "captf.io/name": "n"})
	fixture.WantError(t, "missing and empty owner tags", err, "captf.io/namespace", "captf.io/kind")
}
