package fleet_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

// set draws a scale set with one word for each instance. They get the IDs 0, 1,
// 2 and so on, and the first is the oldest. A word starts with the condition:
//
//	u  up    l  likely    q  disputed    n  unproven    o  off    d  dead
//
// Any of these may follow:
//
//	R S Q P  a leaving instance of a roll, a scale-in, a request or repair
//	>  its delete has failed    x  deleting    ^  starting    ~  outdated    s  its drain is stalled
//	!  remove    *  remove first    #  protected    1 2 3  its zone
//	b  broken for 299 seconds    B  broken for 300
//
// The capacity is that of the instances that are not deleting.
func set(name, words string, edits ...func(*fleet.ScaleSet)) *fleet.ScaleSet {
	s := &fleet.ScaleSet{Name: name}
	for n, word := range strings.Fields(words) {
		has := func(mark string) bool { return strings.Contains(word[1:], mark) }
		i := fleet.Instance{
			ID: strconv.Itoa(n), Created: int64(n + 1), Condition: fleet.Condition(strings.IndexByte("donqlu", word[0])),
			Starting: has("^"), Outdated: has("~"), Requested: has("!"), RemoveFirst: has("*"), Protected: has("#"), Broken: has("b") || has("B"),
		}
		for _, mark := range word[1:] {
			switch mark {
			case 'R', 'S', 'Q', 'P':
				i.Stage, i.Cause = fleet.Marked, map[rune]fleet.Cause{'R': fleet.Roll, 'S': fleet.ScaleIn, 'Q': fleet.Request, 'P': fleet.Repair}[mark]
			case '>':
				i.DeleteTried = true
			case 's':
				i.DrainWeight = fleet.CountsAsCordoned
			case 'x':
				i.Stage = fleet.Deleting
			case '1', '2', '3':
				i.Zone = string(mark)
			case 'b':
				i.BrokenFor = 299
			case 'B':
				i.BrokenFor = 300
			}
		}
		if s.Instances = append(s.Instances, i); i.Stage != fleet.Deleting {
			s.Capacity++
		}
	}
	for _, edit := range edits {
		edit(s)
	}
	return s
}

func times(n int, word string) string { return strings.Repeat(word+" ", n) }

func capacity(n int) func(*fleet.ScaleSet) { return func(s *fleet.ScaleSet) { s.Capacity = n } }
func resizing(n int) func(*fleet.ScaleSet) { return func(s *fleet.ScaleSet) { s.Resizing = n } }
func deleting(s *fleet.ScaleSet)           { s.Deleting = true }

// shortOf gives a capacity that Azure has not filled in two lists.
func shortOf(n int) func(*fleet.ScaleSet) {
	return func(s *fleet.ScaleSet) { s.Capacity, s.ShortOfCapacity = n, true }
}

// oneUnlisted adds an instance that the list lacks for the first time.
func oneUnlisted(s *fleet.ScaleSet) { s.Capacity, s.Unlisted = s.Capacity+1, 1 }

// names prints members as "a0 new2".
func names(members []fleet.Member) string {
	var all []string
	for _, m := range members {
		all = append(all, m.Set.Name+m.ID)
	}
	return strings.Join(all, " ")
}

// removals prints what goes now, as "roll a0 a1, roll b0 with b".
func removals(d fleet.Decision) string {
	var all []string
	for _, r := range d.Removals {
		text := strings.TrimSpace(string(r.Cause) + " " + names(r.Members))
		if r.Whole {
			text += " with " + r.Set.Name
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func sizes(d fleet.Decision) string {
	return fmt.Sprintf("target %d goal %d bounds %d-%d capacity %d", d.Target, d.Goal, d.Floor, d.Ceiling, d.Capacity)
}

func wait(d fleet.Decision) string {
	w := d.Wait
	text := map[fleet.Reason]string{
		fleet.Nothing: "Nothing", fleet.NotListed: "NotListed", fleet.DesiredDeleting: "DesiredDeleting", fleet.RollPaused: "RollPaused", fleet.NoneReady: "NoneReady",
		fleet.TooFewServe: "TooFewServe", fleet.Protected: "Protected", fleet.Leaving: "Leaving", fleet.Resizing: "Resizing", fleet.Starting: "Starting",
		fleet.SurgeLeft: "SurgeLeft", fleet.AwaitingRepair: "AwaitingRepair",
	}[w.Reason]
	if w.Have+w.Want > 0 {
		text += fmt.Sprintf(" %d of %d", w.Have, w.Want)
	}
	if len(w.Members) > 0 {
		text += " for " + names(w.Members)
	}
	if w.Unsupplied > 0 {
		text += fmt.Sprintf(", %d unsupplied", w.Unsupplied)
	}
	if w.StillNeeded > 0 {
		text += fmt.Sprintf(", %d still needed", w.StillNeeded)
	}
	return text
}

// pool is a [fleet.Pool] that a table can build in one expression.
type pool struct{ fleet.Pool }

// steady is a pool of a fixed size outside a roll, with its instances in the scale set "new".
func steady(target int, words string, edits ...func(*fleet.ScaleSet)) pool {
	return pool{fleet.Pool{Target: target, Min: target, Max: target, Surge: noLimit, Desired: set("new", words, edits...)}}
}

// from makes it a roll, with one more old scale set. They are named a, b and so on.
func (p pool) from(words string, edits ...func(*fleet.ScaleSet)) pool {
	p.Old = append(slices.Clip(p.Old), set(string(rune('a'+len(p.Old))), words, edits...))
	return p.rolling()
}

func (p pool) rolling() pool               { p.Rolling = true; return p }
func (p pool) surge(n int) pool            { p.Surge = n; return p }
func (p pool) maxUnavailable(n int) pool   { p.MaxUnavailable = n; return p }
func (p pool) paused() pool                { p.Paused = true; return p }
func (p pool) closed() pool                { p.Closed = true; return p }
func (p pool) noNodeReady() pool           { p.NoNodeReady = true; return p }
func (p pool) repairing() pool             { p.RepairAfter = 300; return p }
func (p pool) balanced() pool              { p.ZoneBalance = true; return p }
func (p pool) direct() pool                { p.Scaling = fleet.Directly; return p }
func (p pool) outsideScaler() pool         { p.Scaling = fleet.ByOutsideScaler; return p }
func (p pool) scaled(least, most int) pool { p.Min, p.Max = least, most; return p }
func (p pool) notListed() pool             { p.Desired = nil; return p }
func (p pool) refused() pool               { p.Refused = true; return p }

type table []struct {
	why  string
	pool pool
	want string
}

// check compares one aspect of each row's decision.
func (rows table) check(t *testing.T, aspect func(fleet.Decision) string) {
	t.Helper()
	rows.checkPools(t, func(p fleet.Pool) string { return aspect(p.Decide()) })
}

func (rows table) checkPools(t *testing.T, aspect func(fleet.Pool) string) {
	t.Helper()
	for _, row := range rows {
		if got := aspect(withLimits(row.pool.Pool)); got != row.want {
			t.Errorf("%s:\n got %q\nwant %q", row.why, got, row.want)
		}
	}
}
