package state_test

import (
	"strconv"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

func TestAttempts(t *testing.T) {
	var l state.Attempts
	attempt := func(work state.Operation, failures int, since int64) state.Attempt {
		return state.Attempt{Operation: work, Failures: failures, Since: since}
	}
	expect(t, "work that never failed goes first", []int{l.Turn("a"), l.Of("a").Failures, int(l.Of("a").Since)}, []int{-1, 0, 0})
	l.Trying("a", 10)
	l.Trying("b", 0)
	l.Trying("a", 20)
	expect(t, "the longest untried comes next, and the first time stays", l, state.Attempts{attempt("b", 1, 0), attempt("a", 2, 10)})
	expect(t, "turn, failures and time", []int{l.Turn("b"), l.Turn("a"), l.Of("a").Failures, int(l.Of("a").Since)}, []int{0, 1, 2, 10})
	l.PartlySucceeded("a", 1)
	l.PartlySucceeded("b", 3)
	l.PartlySucceeded("unknown", 1)
	expect(t, "a part that succeeds only lowers a count", l, state.Attempts{attempt("b", 1, 0), attempt("a", 1, 10)})
	l.Succeeded("a")
	l.Trying("a", 30)
	l.KeepOnly(func(w state.Operation) bool { return w == "a" })
	expect(t, "a success ends the row, and work that is not needed is forgotten", l, state.Attempts{attempt("a", 1, 30)})
	expect(t, "a damaged count is one failure", state.Attempts{attempt("a", -3, 0)}.Of("a").Failures, 1)

	for n := range 150 {
		l.Trying(state.Operation(strconv.Itoa(n)), 0)
	}
	expect(t, "only the latest 100 stay", []int{len(l), l.Turn("50"), l.Turn("149")}, []int{100, 0, 99})
}

func TestPeriodHasPassed(t *testing.T) {
	for now, expected := range map[int64]bool{1001: false, 1029: false, 1030: true, 0: true, 990: false, 900: true} {
		expect(t, strconv.FormatInt(now, 10), state.Period(30).HasPassed(1000, now), expected)
	}
}

func TestAnswers(t *testing.T) {
	var l state.Attempts
	for _, status := range []int{0, 408, 412, 429, 500, 503, 400, 409, 400, 429, 400} {
		l.Trying("a", 0)
		l.Answered("a", &state.Response{Status: status})
	}
	l.Trying("a", 0)
	expect(t, "refusals, with one that nobody reported, and the 400s since another", []int{l.Of("a").Refusals(), l.Of("a").BadRequests}, []int{5, 2})
}

func TestPauses(t *testing.T) {
	next := state.Write{Inputs: "a", Request: "x"}
	var w state.Write
	var failed, accepted []state.Period
	for range 6 {
		w = w.Sending(next)
		failed = append(failed, w.Pause(next))
	}
	expect(t, "after failures", failed, []state.Period{30, 60, 120, 240, 300, 300})
	expect(t, "new inputs start afresh", []state.Period{w.Pause(state.Write{Inputs: "b"}), w.Sending(state.Write{Inputs: "b"}).Pause(state.Write{Inputs: "b"})}, []state.Period{0, 30})
	for range 6 {
		w = w.Sending(next).Accepted()
		accepted = append(accepted, w.Pause(next))
	}
	expect(t, "after writes with no effect", accepted, []state.Period{60, 60, 120, 240, 300, 300})
	expect(t, "another request need not wait", w.Pause(state.Write{Inputs: "a", Request: "y"}), 0)
}

func TestCreateIsRecentUnlessRejected(t *testing.T) {
	var create state.Create
	create.Sending(1000)
	expect(t, "before MaxListLag", create.IsRecent(1899), true)
	expect(t, "at MaxListLag", create.IsRecent(1900), false)
	create.Sending(1500)
	expect(t, "a retry restarts the timer", create.IsRecent(1900), true)
	create.Rejected()
	expect(t, "a rejected retry restores SentAt", create, state.Create{SentAt: 1000})
	create = state.Create{}
	create.Sending(1000)
	create.Rejected()
	expect(t, "the only create was rejected", create.IsRecent(1001), false)
}
