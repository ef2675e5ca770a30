package planner

import (
	"strconv"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

func TestSchedule(t *testing.T) {
	updateOf := func(name string) []effect { return []effect{{UpdateScaleSet, name}} }
	job := func(name string, after, notAfter []effect) work {
		return work{names: []state.Operation{state.Operation(name)}, after: after, notAfter: notAfter, steps: func(b *builder) { b.add(Step{Kind: UpdateScaleSet, Name: name}) }}
	}
	a, b, c := job("a", nil, nil), job("b", nil, nil), job("c", nil, nil)
	token := job("token", nil, nil)
	token.isToken = true
	for _, row := range []struct {
		why, failed string
		work        []work
		want        string
	}{
		{"work keeps its order, with a save around each", "", []work{a, b}, ". a . b ."},
		{"what has failed goes last", "a", []work{a, b, c}, ". b . c . a ."},
		{"the longest untried first", "b a", []work{a, b, c}, ". c . b . a ."},
		{"but a token takes the next turn", "b token a", []work{token, a, b, c}, ". token . c . b . a ."},
		{"unless it had the last", "b a token", []work{token, a, b}, ". b . a . token ."},
		{"work waits for a retry that it needs", "a", []work{a, job("b", updateOf("a"), nil), c}, ". c . a . b ."},
		{"or for the next plan", "", []work{job("b", updateOf("a"), nil), c}, ". c ."},
		{"work that a step outdates is left out", "", []work{a, job("b", nil, updateOf("a"))}, ". a ."},
		{"unless it comes first", "a", []work{a, job("b", nil, updateOf("a"))}, ". b . a ."},
	} {
		stored := state.Open("", naming.Owner{})
		for name := range strings.FieldsSeq(row.failed) {
			stored.Attempts.Trying(state.Operation(name), 0)
		}
		builder := builderOn(state.NewJournal(stored), observe.Pool{})
		builder.schedule(row.work)
		var got []string
		for _, step := range builder.finish() {
			got = append(got, map[bool]string{true: ".", false: step.Name}[step.Kind == SaveState])
		}
		if strings.Join(got, " ") != row.want {
			t.Errorf("%s: got %q, want %q", row.why, got, row.want)
		}
	}
}

func TestNextPart(t *testing.T) {
	members := make([]fleet.Member, 4)
	for n := range members {
		members[n].Instance = &fleet.Instance{ID: strconv.Itoa(n), Condition: fleet.Up}
	}
	for failures, want := range []string{"01", "23", "0", "1", "2", "3", "01"} {
		first, rest := nextPart(members, failures)
		got := ""
		for _, m := range first {
			got += m.ID
		}
		if got != want || len(first)+len(rest) != len(members) {
			t.Errorf("after %d failures %q go first and %d later, want %q first", failures, got, len(rest), want)
		}
	}
}
