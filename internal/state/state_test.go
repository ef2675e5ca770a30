package state_test

import (
	"strconv"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

var owner = naming.Owner{Cluster: "demo", Namespace: "team-a", Kind: "TerraformMachinePool", Name: "demo-pool-0"}

func TestOpen(t *testing.T) {
	p := state.Open("", owner)
	blank := p.Encode()
	expect(t, "a new state has no place", p.HasLocation(), false)
	p.SetLocation("subscription", "group", "region", nil)
	p.Desired, p.EverObserved = "a", true

	text, err := state.Canonical([]byte(` {"a later key": 1,` + p.Encode()[1:]))
	fixture.Check(t, err)
	again := state.Open(text, owner)
	expect(t, "an unknown key is dropped", text, p.Encode())
	expect(t, "an empty pin is a pin", again.HasLocation() && again.EverObserved && again.Desired == "a", true)
	expect(t, "another owner's is ignored", state.Open(text, naming.Owner{Name: "other"}).HasLocation(), false)
	again.Reset()
	expect(t, "starting over keeps only the owner", again.Encode(), blank)
}

func TestRoll(t *testing.T) {
	p := state.Open("", owner)
	p.RecordRequestedCapacity("a", 3)
	p.RecordRemoval(3)
	expect(t, "outside a roll nothing is kept", p.Rollout, nil)

	p.Rollout = &fleet.Rollout{Target: 5}
	p.RecordRequestedCapacity("a", 3)
	p.RecordRequestedCapacity("a", 2)
	p.RecordRemoval(4)
	expect(t, "the highest capacity and the split hold", p.Rollout, &fleet.Rollout{Target: 4, Split: true, Highest: map[string]int{"a": 3}})
}

func TestASettingOutlivesItsScaleSet(t *testing.T) {
	p := state.Open("", owner)
	p.ScaleSets = map[string]state.ScaleSet{"with": {}, "without": {ForeignSetting: "other"}}
	p.EditSetting("with", func(*state.Setting) {})
	expect(t, "before", []bool{p.HasSetting("with"), p.HasSetting("without")}, []bool{true, false})
	clear(p.ScaleSets)
	p = state.Open(p.Encode(), owner)
	expect(t, "after", []bool{p.HasSetting("with"), p.HasSetting("without")}, []bool{true, false})
}

func TestUniqueIDs(t *testing.T) {
	p, data := state.Open("", owner), state.CustomData{Digest: "d"}
	p.ScaleSets = map[string]state.ScaleSet{
		"listed": {UniqueID: "u"}, "accepted": {IsPending: true, Data: data},
		"rejected": {IsPending: true}, "with no ID": {Data: data},
	}
	expect(t, "only a unique ID or an accepted create proves ownership", p.UniqueIDs(),
		map[string]string{"listed": "u", "accepted": ""})
}

func TestDroppedTags(t *testing.T) {
	p := state.Open("", owner)
	p.EditSetting("a", func(s *state.Setting) { s.Claims = model.Claims{"tag:kept": 0, "tag:dropped": 0} })
	p.RecordDroppedTags(map[string]string{"Kept": "1"})
	delete(p.Settings, "a")
	p.RecordDroppedTags(map[string]string{"Kept": "1"})
	expect(t, "a dropped tag outlives the entry", p.DroppedTags, []model.Key{"tag:dropped"})
	p.RecordDroppedTags(map[string]string{"dropped": "1"})
	expect(t, "until it is desired again", p.DroppedTags, nil)
}

func TestOutages(t *testing.T) {
	var o state.Outages
	o.Start(1000)
	o.Start(1100)
	o.End(1500, 900)
	o.End(1550, 900)
	o.Start(1400)
	o.End(1700, 900)
	expect(t, "each second counts once, and only after the instance broke", []int64{o.After(900), o.After(1600), o.After(1800)}, []int64{700, 100, 0})

	// One failed read in 20 minutes, for a day.
	for at := int64(2000); at < 2000+72*1200; at += 1200 {
		o.Start(at)
		o.End(at+30, 900)
	}
	expect(t, "the state stays small, and the sum exact", []int64{int64(len(o.Earlier)), o.After(900)}, []int64{16, 700 + 72*30})

	// An instance breaks after that day, and the failed reads go on.
	for at := int64(100_000); at < 100_000+20*1200; at += 1200 {
		o.Start(at)
		o.End(at+30, 99_000)
	}
	expect(t, "outages from before it broke make room, and do not count for it", []int64{int64(len(o.Earlier)), o.After(99_000)}, []int64{16, 20 * 30})
}

func TestPayload(t *testing.T) {
	expires := func(changes ...int64) bool {
		var p state.Payload
		for n, at := range changes {
			p.Observe(strconv.Itoa(n), at)
			p.Observe(strconv.Itoa(n), at+1)
		}
		return p.Expires
	}
	expect(t, "the first payload is no change", expires(1000, 1100), false)
	expect(t, "two changes within 30 minutes", expires(1000, 9000, 10800), true)
	expect(t, "but not further apart", expires(1000, 9000, 10801), false)
	expect(t, "it holds for good", expires(1000, 1100, 1200, 99000), true)
}

func TestJournal(t *testing.T) {
	j := state.NewJournal(state.Open("", owner))
	flush := func(why string, saves bool, want ...string) {
		t.Helper()
		text, reasons := j.Flush()
		expect(t, why, reasons, want)
		expect(t, why, text, map[bool]string{true: j.State().Encode()}[saves])
	}
	j.Record("nothing", func(*state.Pool) {})
	j.Record("the name", func(p *state.Pool) { p.Desired = "a" })
	j.Record("the name", func(p *state.Pool) { p.Desired = "b" })
	j.Record("a list", func(p *state.Pool) { p.Edit("b", (*state.ScaleSet).DeleteAccepted) })
	flush("each reason that changed anything comes once", true, "the name", "a list")
	flush("and is not saved twice", false)
	j.Record("there", func(p *state.Pool) { p.Desired = "c" })
	j.Record("and back", func(p *state.Pool) { p.Desired = "b" })
	flush("nor is a change that was undone", false)
}

func TestAJournalLeavesItsSourceAlone(t *testing.T) {
	stored := state.Open(readVersion2Sample(t), owner)
	before := stored.Encode()
	changeAll := func(p *state.Pool) {
		p.RecordRemoval(77)
		p.RecordDroppedTags(nil)
		p.Attempts.PartlySucceeded(p.Attempts[0].Operation, 1)
		clear(p.Writes)
		clear(p.Rollout.Staying)
		for name := range p.Settings {
			p.EditSetting(name, func(s *state.Setting) {
				clear(s.Claims)
				s.Create.Sending(77)
			})
		}
		for name := range p.ScaleSets {
			p.RecordRequestedCapacity(name, 77)
			p.Edit(name, func(s *state.ScaleSet) {
				clear(s.Claims)
				s.Create.Sending(77)
				s.AddDeleteOperation([]string{"2"}, "/operations/77")
			})
		}
	}
	j := state.NewJournal(stored)
	j.Fork().Record("all", changeAll)
	expect(t, "a fork leaves its journal", j.State().Encode(), before)
	j.Record("all", changeAll)
	expect(t, "a journal leaves what is stored", stored.Encode(), before)
	expect(t, "though it has changed", j.State().Encode() != before, true)
}
