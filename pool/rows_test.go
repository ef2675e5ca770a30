package pool_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// The tests in this file take their cases from the rows, so they cover a new variable by themselves.

// withValue returns the sample inputs with one variable set, beside the others that it needs.
func withValue(t *testing.T, name string, value any) pool.Inputs {
	given := edits(t)[lifecycle.Input(name)].given
	return inputs(t, "{"+strings.TrimPrefix(fmt.Sprintf("%s,%q:%s", given, name, fixture.Encode(t, value)), ",")+"}")
}

func TestEachRowIsChecked(t *testing.T) {
	for _, row := range input.Variables {
		var valid, invalid []any
		switch form := row.Form; {
		case form.Range != input.Range{}:
			invalid = []any{form.Range.Max + 1, min(form.Range.Min, 0) - 1}
			if form.Range.Min > 1 {
				invalid = append(invalid, form.Range.Min-1)
			}
			if row.CheckedWith == nil {
				valid = []any{form.Range.Min, form.Range.Max}
			}
		case form.OnlySpellings:
			invalid = []any{"other"}
			for _, choice := range form.Spellings {
				valid = append(valid, choice, strings.ToLower(choice))
			}
		case form.Resource != "":
			valid, invalid = []any{strings.ToUpper(providers + form.Resource)}, []any{managedImage, providers + form.Resource + "/"}
		}
		for _, value := range valid {
			if _, err := withValue(t, row.Name, value).Validate(); err != nil {
				t.Errorf("%s = %v: %v", row.Name, value, err)
			}
		}
		for _, value := range invalid {
			_, err := withValue(t, row.Name, value).Validate()
			if faults := pool.Faults(err); len(faults) == 0 || faults[0].Field != row.Name {
				t.Errorf("%s = %v gives %v", row.Name, value, err)
			}
		}
	}
}

func TestEachPropertyOnARunningPool(t *testing.T) {
	for _, row := range input.Properties {
		t.Run(row.Name, func(t *testing.T) {
			sample := fixture.Sample(t, row)
			set, unset := withValue(t, row.Name, sample), withValue(t, row.Name, nil)
			has := func(g *group) any { return azuresim.At[any](g.scaleSet().Model, row.Property.Path) }
			if g := running(t, set); has(g) != sample {
				t.Fatalf("a new scale set has %v at %s, want %v", has(g), row.Property.Path, sample)
			}
			if row.Effect == input.InName {
				// Someone has given the scale set another value.
				key := row.Property.Path[strings.LastIndex(row.Property.Path, ".")+1:]
				member := func(value any) string { return fmt.Sprintf("%q:%s", key, fixture.Encode(t, value)) }
				other := map[input.Kind]any{input.Bool: sample != true, input.Int: -1, input.Text: "other", input.Choice: "other"}[row.Form.Kind]
				plan := running(t, set).plan(set, member(sample), member(other))
				if calls(plan) != "" || codes(plan.Warnings) != string(pool.WarnNeedsRoll) || !strings.HasPrefix(plan.Warnings[0].Message, row.Name+":") {
					t.Errorf("steps %v, warnings %v", plan.Steps, plan.Warnings)
				}
				return
			}
			g := running(t, unset)
			if g.converge(set); has(g) != sample {
				t.Errorf("after an update it is %v, want %v", has(g), sample)
			}
			want := fmt.Sprint(sample)
			if row.Default != nil {
				want = fmt.Sprint(row.Default)
			} else if row.Off() != "" {
				want = row.Off()
			}
			if g.converge(unset); fmt.Sprint(has(g)) != want {
				t.Errorf("once it is unset it is %v, want %s", has(g), want)
			}
		})
	}
}
