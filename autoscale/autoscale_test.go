package autoscale_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

const target = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/p"

func setting(p autoscale.Profile) autoscale.Setting {
	return autoscale.Setting{Name: "p-autoscale", Location: "westeurope", TargetID: target, Tags: map[string]string{"team": "data"}, Profile: p}
}

func cpu(least, most, in, out int) autoscale.Profile {
	return autoscale.CPU(autoscale.Bounds{Min: least, Max: most}, autoscale.Thresholds{ScaleIn: in, ScaleOut: out})
}

// readBack returns the setting as Azure might, with parts of its JSON replaced.
func readBack(t fixture.T, s autoscale.Setting, replacements ...string) *armmonitor.AutoscaleSettingResource {
	body, err := s.Resource()
	fixture.Check(t, err)
	return fixture.Decode[*armmonitor.AutoscaleSettingResource](t, []byte(strings.NewReplacer(replacements...).Replace(string(fixture.Encode(t, body)))))
}

func TestResource(t *testing.T) {
	rule := func(operator, threshold, direction, cooldown string) string {
		return `{"metricTrigger":{"metricName":"Percentage CPU","metricNamespace":"microsoft.compute/virtualmachinescalesets","metricResourceUri":"` + target +
			`","timeGrain":"PT1M","statistic":"Average","timeWindow":"PT10M","timeAggregation":"Average","operator":"` + operator + `","threshold":` + threshold +
			`},"scaleAction":{"direction":"` + direction + `","type":"ChangeCount","value":"1","cooldown":"` + cooldown + `"}}`
	}
	for _, c := range []struct {
		why     string
		profile autoscale.Profile
		want    string
	}{
		{"pinned sends an empty list of rules", autoscale.Pinned(0), `"capacity":{"minimum":"0","maximum":"0","default":"0"},"rules":[]`},
		{"CPU defaults to its minimum", cpu(2, 6, 25, 75), `"capacity":{"minimum":"2","maximum":"6","default":"2"},"rules":[` +
			rule("GreaterThan", "75", "Increase", "PT5M") + "," + rule("LessThan", "25", "Decrease", "PT10M") + "]"},
	} {
		want := `{"location":"westeurope","tags":{"team":"data"},"properties":{"name":"p-autoscale","enabled":true,"targetResourceUri":"` + target +
			`","profiles":[{"name":"default",` + c.want + `}]}}`
		if diff := cmp.Diff(fixture.Decode[map[string]any](t, []byte(want)), fixture.Object(t, readBack(t, setting(c.profile)))); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
	_, err := autoscale.Setting{Profile: cpu(3, 2, 80, 70)}.Resource()
	fixture.WantError(t, "all faults come at once", err, "min is 3", "scale-in is at 80%", "TargetID")
}

func TestDiff(t *testing.T) {
	s := setting(cpu(2, 6, 25, 75))
	for _, c := range []struct{ why, from, to, field string }{
		{"a duration in seconds", `"PT5M"`, `"PT300S"`, ""},
		{"a duration as a clock", `"PT10M"`, `"00:10:00"`, ""},
		{"filled defaults", `"operator"`, `"dividePerInstance":false,"dimensions":[],"operator"`, ""},
		{"others' tags and another key case", `"team"`, `"policy":"x","TEAM"`, ""},
		{"a tag's value has case", `"data"`, `"Data"`, "tags.team"},
		{"disabled", `"enabled":true`, `"enabled":false`, "enabled"},
		{"a bound", `"maximum":"6"`, `"maximum":"7"`, "maximum"},
		{"a threshold", `75`, `75.5`, "scale_out"},
		{"a cooldown", `"PT5M"`, `"PT6M"`, "scale_out"},
		{"a direction", `"Decrease"`, `"None"`, "scale_in"},
		{"a schedule", `"name":"default"`, `"name":"default","recurrence":{}`, "profiles"},
	} {
		var fields []string
		for _, d := range s.Diff(readBack(t, s, c.from, c.to)) {
			fields = append(fields, d.Field)
		}
		if diff := cmp.Diff(c.field, strings.Join(fields, ",")); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
	for _, hollow := range []string{`null`, `{}`, `{"properties":{"profiles":[null]}}`, `{"properties":{"enabled":true,"profiles":[{"rules":[null,{}]}]}}`} {
		observed := fixture.Decode[*armmonitor.AutoscaleSettingResource](t, []byte(hollow))
		if _, ok := autoscale.BoundsOf(observed); ok || s.Matches(observed) {
			t.Errorf("%s has bounds or matches", hollow)
		}
	}
}

func drawProfile(t *rapid.T) autoscale.Profile {
	least := rapid.IntRange(0, autoscale.MaxCapacity).Draw(t, "min")
	if rapid.Bool().Draw(t, "pinned") {
		return autoscale.Pinned(least)
	}
	in := rapid.IntRange(1, 99).Draw(t, "in")
	return cpu(least, rapid.IntRange(least, autoscale.MaxCapacity).Draw(t, "max"), in, rapid.IntRange(in+1, 100).Draw(t, "out"))
}

func TestASettingMatchesOnlyItsOwnReadBack(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		p, other := drawProfile(t), drawProfile(t)
		observed := readBack(t, setting(p), target, strings.ToUpper(target), `"PT1M"`, `"PT0H1M0S"`)
		profile := observed.Properties.Profiles[0]
		profile.Rules = rapid.Permutation(profile.Rules).Draw(t, "order")
		if diffs := setting(p).Diff(observed); len(diffs) > 0 || setting(other).Matches(observed) != (other == p) {
			t.Fatalf("%v differs from itself in %v, or matches %v", p, diffs, other)
		}
		bounds, ok := autoscale.BoundsOf(observed)
		if n, err := strconv.Atoi(*profile.Capacity.Default); !ok || err != nil || bounds != p.Bounds || n < bounds.Min || n > bounds.Max {
			t.Fatalf("bounds %v and default %d", bounds, n)
		}
		n := rapid.IntRange(-5, 1005).Draw(t, "n")
		if got := bounds.Clamp(n); got < bounds.Min || got > bounds.Max || (got != n) != (n < bounds.Min || n > bounds.Max) {
			t.Fatalf("Clamp(%d) = %d", n, got)
		}
	})
}

func TestSkipsScaleInAgreesWithEveryCapacity(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		p, want := drawProfile(t), false
		for now := max(2, p.Bounds.Min+1); now <= p.Bounds.Max; now++ {
			want = want || float64(p.Thresholds.ScaleIn*now)/float64(now-1) > float64(p.Thresholds.ScaleOut)
		}
		if _, got := p.SkipsScaleIn(); got != want {
			t.Fatalf("%v: got %t", p, got)
		}
	})
}

func FuzzDuration(f *testing.F) {
	f.Add("PT300S")
	f.Add("0.00:05:00")
	s := setting(cpu(2, 6, 25, 75))
	f.Fuzz(func(t *testing.T, cooldown string) {
		observed := readBack(t, s)
		observed.Properties.Profiles[0].Rules[0].ScaleAction.Cooldown = &cooldown
		if diffs := s.Diff(observed); len(diffs) > 1 || (len(diffs) == 0 && !strings.ContainsAny(cooldown, "123456789")) {
			t.Fatalf("cooldown %q gives %v", cooldown, diffs)
		}
	})
}
