package main

import (
	"slices"
	"testing"
)

func TestBreakPassesOnlyIfTheChangelogNamesIt(t *testing.T) {
	const (
		method   = "- ./pool.(*Observed).SetCaller: removed"
		variable = "- ./pool/driver.ErrPostponed: removed"
		field    = "- ./pool.Outputs.Unlisted: changed from []string to string"
		tag      = "- changed or removed: pkg pool, type Caller struct, Upgrades bool `json:\"upgrades\"`"
		promoted = "- ./internal/fleet.base.Name, method set of *Shape: removed"
		pkg      = "- package example.test/m/pool/vmsize: removed"
		pkgTag   = "- changed or removed: pkg pool/vmsize, type Size struct, Name string `json:\"name\"`"
	)
	for _, c := range []struct {
		name, report, changelog string
		wantCount               int
	}{
		{"no break", "\n", "", 0},
		{"method", method, "Delete the call of `Observed.SetCaller`.", 0},
		{"qualified method with arguments", method, "`pool.Observed.SetCaller(caller)`", 0},
		{"no backticks", method, "`a` Observed.SetCaller `b`", 1},
		{"member alone", method, "`SetCaller`", 1},
		{"type that still exists", method, "`Observed`", 1},
		{"longer name", method, "`Observed.SetCallers`", 1},
		{"variable", variable, "`driver.ErrPostponed`", 0},
		{"unqualified variable", variable, "`ErrPostponed`", 0},
		{"other package", variable, "`pool.ErrPostponed`", 1},
		{"package that still exists", variable, "`driver`", 1},
		{"field", field, "`Outputs.Unlisted`", 0},
		{"one of two", field + "\n" + method, "`Outputs.Unlisted`", 1},
		{"tag", tag, "`Caller.Upgrades`", 0},
		{"removed type covers a field", tag + "\n- ./pool.Caller: removed", "`Caller`", 0},
		{"changed type covers no field", tag + "\n- ./pool.Caller: old is comparable, new is not", "`Caller`", 1},
		{"removed type of another package", tag + "\n- ./lifecycle.Caller: removed", "`lifecycle.Caller`", 1},
		{"promoted method", promoted, "`Shape.Name`", 0},
		{"removed package", pkg + "\n" + pkgTag, "`pool/vmsize`", 0},
		{"unnamed package", pkg + "\n" + pkgTag, "", 2},
		{"entry after the release", variable, "## Since 1234567\n`ErrPostponed`\n## 1234567\n", 0},
		{"entry of the release itself", variable, "## Unreleased\n## 1234567\n`ErrPostponed`\n", 1},
		{"unknown format", "Observed is broken", "`Observed`", 1},
	} {
		if got := findUndocumentedBreaks(c.report, c.changelog, "1234567890"); len(got) != c.wantCount {
			t.Errorf("%s: got %q, want %d lines", c.name, got, c.wantCount)
		}
	}
}

func TestUndocumentedBreakShowsTheIdentifierToAdd(t *testing.T) {
	got := findUndocumentedBreaks("- ./pool.(*Observed).SetCaller: removed\n", "", "1234567")
	want := []string{"- ./pool.(*Observed).SetCaller: removed (missing: `pool.Observed.SetCaller`)"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
