package vmsize_test

import (
	"math"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

func TestHeadroom(t *testing.T) {
	const family = "TEST FAMILY"
	size := sizeOf(t, "vCPUs=4 vCPUsAvailable=2 MemoryGB=16", inRegion)
	headroom := func(instances int, name string, used, limit int64, partial bool) vmsize.Headroom {
		return vmsize.Headroom{Instances: instances, Row: vmsize.Row{Name: name, Used: used, Limit: limit}, Partial: partial}
	}
	for _, c := range []struct {
		why  string
		rows []string
		spot bool
		want vmsize.Headroom
	}{
		{"the region runs out first", []string{row("cores", 9, 100), row(family, 4, 100)}, false, headroom(22, "cores", 9, 100, false)},
		{"a family with no quota", []string{row("cores", 9, 100), row(family, 0, 0)}, false, headroom(0, family, 0, 0, false)},
		{"above the limit", []string{row("Cores", 120, 100), row(family, 0, 100)}, false, headroom(0, "Cores", 120, 100, false)},
		{"no row for the family", []string{row("cores", 0, 10)}, false, headroom(2, "cores", 0, 10, true)},
		{"no row for the region", []string{row(family, 0, 10), row(family, 0, 99)}, false, headroom(2, family, 0, 10, true)},
		{"Spot has its own row", []string{row("cores", 0, 0), row(family, 0, 0), row("lowPriorityCores", 1, 13)}, true, headroom(3, "lowPriorityCores", 1, 13, false)},
		{"a huge limit", []string{row("lowPriorityCores", 0, math.MaxInt64)}, true, headroom(math.MaxInt32, "lowPriorityCores", 0, math.MaxInt64, false)},
		{"numbers in quotes", []string{`{"name":{"value":"cores"},"currentValue":"2","limit":"10"}`}, false, headroom(2, "cores", 2, 10, true)},
		{"Spot with no row", []string{row("cores", 0, 10)}, true, vmsize.Headroom{}},
		{"only Spot's row", []string{row("lowPriorityCores", 0, 10)}, false, vmsize.Headroom{}},
	} {
		for _, quota := range readQuota(t, page("", c.rows...)) {
			if got, ok := quota.Headroom(size, c.spot); got != c.want || ok != (c.want != vmsize.Headroom{}) || quota.Skipped() != nil || quota.IsZero() {
				t.Errorf("%s: got %+v, %t", c.why, got, ok)
			}
			if _, ok := quota.Headroom(vmsize.Size{}, c.spot); ok {
				t.Errorf("%s: the zero size has headroom", c.why)
			}
		}
	}
	none := new(vmsize.QuotaReader).Quota()
	if _, ok := none.Headroom(size, false); ok || !none.IsZero() {
		t.Error("a quota that was not given knows something")
	}
}

func TestADamagedRowIsUnknown(t *testing.T) {
	for damaged, reason := range map[string]string{
		`{"name":{"value":"cores"},"currentValue":1}`:             "limit",
		`{"name":{"value":"cores"},"currentValue":1,"limit":1.5}`: "limit",
		`{"name":{"value":"cores"},"limit":1}`:                    "currentValue",
		row("cores", -1, 5):                                       "currentValue",
		`{"name":"cores","currentValue":1,"limit":1}`:             "name is a string",
		`null`: "name",
	} {
		for _, quota := range readQuota(t, page("", damaged, row("other", 1, 2))) {
			fixture.WantError(t, damaged, quota.Skipped(), "entry 1", reason)
			_, known := quota.Row("cores")
			if other, _ := quota.Row("OTHER"); known || other.Limit != 2 {
				t.Errorf("%s: cores known %t, beside %v", damaged, known, other)
			}
		}
	}
}

func TestQuotaInPages(t *testing.T) {
	var r vmsize.QuotaReader
	next, err := r.AddJSON(page("second", row("a", 1, 2)))
	fixture.Check(t, err)
	early := r.Quota()
	_, err = r.AddJSON([]byte("[" + row("lost", 1, 2) + ","))
	fixture.WantError(t, "a page that was cut short", err, "usage list", "ends too early")
	last, err := r.AddJSON([]byte("[" + row("b", 1, 2) + "]"))
	fixture.Check(t, err)
	for name, want := range map[string][2]bool{"a": {true, true}, "lost": {}, "b": {false, true}} {
		_, before := early.Row(name)
		if _, after := r.Quota().Row(name); [2]bool{before, after} != want || next != "second" || last != "" {
			t.Errorf("%s: known %t, then %t; the links are %q and %q", name, before, after, next, last)
		}
	}
}
