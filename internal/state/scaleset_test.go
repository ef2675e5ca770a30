package state_test

import (
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// stored returns the keys of one scale set's entry.
func stored(s state.ScaleSet) string {
	p := state.Open("", owner)
	p.ScaleSets["a"] = s
	_, entry, _ := strings.Cut(p.Encode(), `"scale_sets":{"a":`)
	return strings.TrimSuffix(entry, "}}")
}

// opened returns the entry with these keys.
func opened(entry string) state.ScaleSet {
	return state.Open(strings.TrimSuffix(state.Open("", owner).Encode(), "}")+`,"scale_sets":{"a":`+entry+"}}", owner).ScaleSets["a"]
}

func TestCreating(t *testing.T) {
	const pending, members = `{"pending":true,"create":{"sent_at":1000},`, `"members":""}`
	const digest, claims = `"custom_data":{"digest":"new"},`, `"claims":{"tag:a":0},`
	for _, c := range []struct{ name, before, expected string }{
		{"a first create is not accepted yet", `{}`, pending + members},
		{"another digest is dropped", `{"custom_data":{"digest":"old"},"unique_id":"u","all_leaving":true}`,
			pending + members},
		{"an equal digest is kept", `{"custom_data":{"digest":"new"}}`, pending + digest + members},
		{"claims are kept", `{"claims":{"tag:a":0}}`, pending + claims + members},
	} {
		p := state.Open("", owner)
		p.ScaleSets["a"] = opened(c.before)
		p.Creating("a", 3, "new", 1000)
		expect(t, c.name, stored(p.ScaleSets["a"]), c.expected)
	}
}

func TestObserved(t *testing.T) {
	const keys = `"custom_data":{"digest":"data"},"leaving":[{"ids":"1","uids":["m"],"record":{"phase":"marked"}}]}`
	s := opened(`{"unique_id":"first","pending":true,"missing_since":1000,"deleting":true,` + keys)
	s.Observed("", false)
	expect(t, "an observation with no unique ID clears IsPending, MissingSince and IsDeleting", stored(s),
		`{"unique_id":"first",`+keys)
	s.Observed("second", true)
	expect(t, "another unique ID resets the entry", stored(s), `{"unique_id":"second","deleting":true}`)
}

func TestIDsWithout(t *testing.T) {
	members := state.IDs("0-11").Without("9").Without("10").Without("2").Without("40")
	expect(t, "the remaining members", members, "0-1,3-8,11")
}

func TestLeaving(t *testing.T) {
	drain := state.Drain{StartedAt: 100, RequestedAt: 160, Elapsed: 60, IsRunning: true}
	s := state.ScaleSet{Leaving: state.Records[state.Leaving]{
		"1": {UID: "a", Cause: fleet.Roll, Phase: state.Marked, Drain: drain},
		"2": {Cause: fleet.ScaleIn, Phase: state.Deleting, Operation: "key", Since: 150},
		"3": {UID: "c", Cause: fleet.Request, Phase: state.Drained},
	}}
	expect(t, "every field is stored", opened(stored(s)).Leaving, s.Leaving)

	s.EditLeaving([]string{"1", "3", "9"}, func(l *state.Leaving) { l.SendingDelete(200) })
	drain.Elapsed, drain.IsRunning = 100, false
	expect(t, "a delete stops the drain's timer and adds no record", s.Leaving, state.Records[state.Leaving]{
		"1": {UID: "a", Cause: fleet.Roll, Phase: state.DeleteSent, Drain: drain, Since: 200},
		"2": {Cause: fleet.ScaleIn, Phase: state.Deleting, Operation: "key", Since: 150},
		"3": {UID: "c", Cause: fleet.Request, Phase: state.DeleteSent, Since: 200},
	})
}

func TestUnknownCauseAndPhaseBecomeMarkedRoll(t *testing.T) {
	for _, text := range []string{
		`{"version":1,"scale_sets":{"a":{"victims":{"1":""},"causes":{"later":"1","repair":"2"},"deletes_sent":"2"}}}`,
		`{"version":2,"scale_sets":{"a":{"leaving":[{"ids":"1","record":{"cause":"later","phase":"later"}}]}}}`,
	} {
		canonical, err := state.Canonical([]byte(text))
		fixture.Check(t, err)
		expect(t, text, state.Open(canonical, naming.Owner{}).ScaleSets["a"].Leaving,
			state.Records[state.Leaving]{"1": {Cause: fleet.Roll, Phase: state.Marked}})
	}
}

func TestBroken(t *testing.T) {
	s := state.ScaleSet{Broken: state.Records[state.FirstSeen]{
		"1": {Since: 100}, "2": {Since: 100}, "7": {Since: 200, UID: "a"},
	}}
	expect(t, "equal times share a range", stored(s),
		`{"broken":[{"ids":"1-2","record":{"since":100}},{"ids":"7","uids":["a"],"record":{"since":200}}]}`)
	expect(t, "the decoded records", opened(stored(s)).Broken, s.Broken)
	for _, text := range []string{
		`{"version":1,"scale_sets":{"a":{"broken":{"1":"0-99999","2":"100000-199999"}}}}`,
		`{"version":2,"scale_sets":{"a":{"broken":[{"ids":"0-5000"},{"ids":"5001-10000"}]}}}`,
	} {
		_, err := state.Canonical([]byte(text))
		fixture.WantError(t, text, err, "more than 10000 instances")
	}
}

func TestCustomData(t *testing.T) {
	var s state.ScaleSet
	expect(t, "at first", s.Data.Is("a") || s.Data.Is(""), false)
	s.Data.Accepted(state.CustomData{Digest: "a"})
	s.Data.OperationSucceeded()
	expect(t, "once accepted", []bool{s.Data.Is("a"), s.Data.Is("b")}, []bool{true, false})

	// writes counts how often a scale set that stays Failed gets the data.
	writes := func(data string) (n int) {
		for range 10 {
			if !s.Data.Is(data) {
				s.Data.Doubt()
				s.Data.Accepted(state.CustomData{Digest: data})
				n++
			}
			s.Data.OperationFailed()
			s.Data.OperationFailed()
			s = opened(stored(s))
		}
		return n
	}
	expect(t, "the write before the failure is one of three", writes("a"), 2)
	expect(t, "then it stays Failed", s.Data.StaysFailed(), true)
	expect(t, "new data has three of its own", writes("b"), 3)
	s.Data.OperationSucceeded()
	expect(t, "a recovery asks for one more write, and ends the count", stored(s), `{}`)
}

func TestUpdates(t *testing.T) {
	var s state.ScaleSet
	is := func(why string, want state.UpdateStage) { t.Helper(); expect(t, why, s.Update.StageOf("spec"), want) }
	is("at first", state.NotSent)
	s.SendingFields("spec", "e1", true)
	is("sent", state.Unanswered)
	s.FieldsAccepted(true)
	is("accepted", state.Accepted)

	for _, all := range []bool{true, false, false} {
		s.SendingFields("spec", "e2", false)
		is("sent again", state.Unanswered)
		s.FieldsAccepted(all)
	}
	is("single fields are no repeats", state.Accepted)
	s.FieldsAccepted(true)
	is("three times to no effect", state.Ineffective)
	other := s
	other.SendingFields("other", "e2", false)
	expect(t, "another spec starts afresh", other.Update.StageOf("other"), state.Unanswered)

	s.FieldsMatch()
	is("a later list ends it", state.NotSent)
	expect(t, "images stay mixed", s.MixedImages, true)
}

func TestADrainThatFailedAndThenCrashedHasHadNoTime(t *testing.T) {
	var d state.Drain
	d.Requesting(1000)
	d.Stop(1000)
	d.Requesting(1030)
	if d.HasTimedOut(state.Minute, 1100) {
		t.Errorf("%+v has timed out, and its step may never have run", d)
	}
}
