package input_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
)

// The tests of pool cover the real table. These cover forms that nest more deeply
// than any of its rows, from the document through to the model.

type caching string

type disk struct {
	LUN     *int    `json:"lun"`
	Caching caching `json:"caching"`
}

type variables struct {
	Disks []disk `json:"disks"`
	Boot  *disk  `json:"boot"`
}

var (
	diskForm = input.Form{Kind: input.Object, Members: []input.Row{
		{Name: "lun", Form: input.Form{Kind: input.Int}},
		{Name: "caching", Form: input.Form{Kind: input.Choice, Spellings: []string{"None", "ReadOnly"}}, Default: "None"},
	}}
	rows = []input.Row{
		{Name: "disks", Form: input.Form{Kind: input.List, Item: &diskForm}}, {Name: "boot", Form: diskForm},
	}
	binding = input.Binding[variables]{Rows: rows, Fields: func(v *variables) input.Fields {
		return input.Fields{"disks": input.SliceField(&v.Disks, bindDisk), "boot": input.PointerField(&v.Boot, bindDisk)}
	}}
)

func bindDisk(d *disk) input.Field {
	return input.Fields{"lun": input.PointerField(&d.LUN, input.IntField), "caching": input.StringField(&d.Caching)}
}

func parse(t *testing.T, document string) variables {
	t.Helper()
	v, report, unreadable := binding.Parse([]byte(document))
	if unreadable != nil || len(report.Faults) > 0 {
		t.Fatalf("%s: %v, %v", document, unreadable, report.Faults)
	}
	return v
}

func TestNestedFaultsHaveTheirPaths(t *testing.T) {
	_, report, _ := binding.Parse([]byte(`{"disks":[{"lun":0},{"lun":"x","cashing":1},null],"boot":{"lun":1}}`))
	var got []string
	for _, f := range report.Faults {
		got = append(got, f.Path+": "+f.Message)
	}
	want := []string{
		`disks[1].lun: "x" is not a whole number; use one`,
		`disks[1].cashing: unknown name; did you mean "caching"?`,
		`disks[2]: is null; make it an object with lun and caching`,
	}
	if !slices.Equal(got, want) || report.CanCheck("disks") || !report.CanCheck("boot") {
		t.Errorf("faults = %q", got)
	}
}

func TestNestedDefaultsLeaveTheOriginalAlone(t *testing.T) {
	const document = `{"disks":[{"lun":0},{"caching":"readonly"}],"boot":{}}`
	original := parse(t, document)
	got := original
	binding.ApplyDefaults(&got)
	want := variables{Disks: []disk{{new(0), "None"}, {nil, "ReadOnly"}}, Boot: &disk{Caching: "None"}}
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(original, parse(t, document)) {
		t.Errorf("got %+v from %+v", got, original)
	}
}

func TestNestedChanges(t *testing.T) {
	before := parse(t, `{"disks":[{"lun":0},{"lun":1}]}`)
	binding.ApplyDefaults(&before)
	for document, want := range map[string][]string{
		`{"disks":[{"lun":1,"caching":"none"},{"lun":0}]}`:     nil,
		`{"disks":[{"lun":1,"caching":"ReadOnly"},{"lun":0}]}`: {"disks"},
		`{"disks":[{"lun":0},{"lun":0}]}`:                      {"disks"},
		`{"disks":[{"lun":0}],"boot":{}}`:                      {"disks", "boot"},
	} {
		after := parse(t, document)
		binding.ApplyDefaults(&after)
		got, back := binding.Changed(&before, &after), binding.Changed(&after, &before)
		if !slices.Equal(got, want) || !slices.Equal(back, want) {
			t.Errorf("%s changes %q, and back %q, want %q", document, got, back, want)
		}
	}
}
