package state_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

func expect[V any](t *testing.T, why string, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", why, diff)
	}
}

func TestIDsOf(t *testing.T) {
	for ids, want := range map[string]state.IDs{
		"":                    "",
		"0":                   "0",
		"0 1":                 "0-1",
		"10 9 2 0 8":          "0,2,8-10",
		"3 3 4 4 7 7":         "3-4,7",
		"1 x -2 +2 02 00 1.5": "1",
		"9223372036854775807 9223372036854775808": "9223372036854775807",
	} {
		expect(t, ids, state.IDsOf(strings.Fields(ids)), want)
	}
	expect(t, "an empty ID", state.IDsOf([]string{""}), "")
}

func TestListSkipsWhatItCannotRead(t *testing.T) {
	for ids, want := range map[state.IDs]string{"": "", "0,2,8-10": "0 2 8 9 10", "1,x,,3-,-4,7-5,1-2-3,9": "1 9"} {
		expect(t, string(ids), ids.List(), strings.Fields(want))
	}
	expect(t, "a damaged range is cut", len(state.IDs("0-9223372036854775807,5").List()), 20_000)
}

func TestIDsKeepExactlyTheirSet(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOf(rapid.IntRange(0, 40)).Draw(t, "numbers")
		text := func(numbers []int) (ids []string) {
			for _, n := range numbers {
				ids = append(ids, strconv.Itoa(n))
			}
			return ids
		}
		ids := state.IDsOf(text(numbers))
		slices.Sort(numbers)
		if want := text(slices.Compact(numbers)); !slices.Equal(ids.List(), want) || ids != state.IDsOf(want) {
			t.Fatalf("%q is not the one way to write %v", ids, want)
		}
	})
}

func FuzzIDs(f *testing.F) {
	for _, seed := range []string{"0-97,99", "7-5,x,,03", "9223372036854775806-9223372036854775807"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		listed := state.IDs(text).List()
		canonical := state.IDsOf(listed)
		again := canonical.List()
		if len(listed) > 20_000 || len(canonical) > len(text) || state.IDsOf(again) != canonical {
			t.Fatalf("%q has %d IDs, and came back as %q", text, len(listed), canonical)
		}
		slices.Sort(listed)
		if slices.Sort(again); !slices.Equal(again, slices.Compact(listed)) {
			t.Fatalf("%q is another set than %q", canonical, text)
		}
	})
}
