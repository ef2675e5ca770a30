package pool_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// seenWith lists the group, with a Ready Node for each instance and then these entries.
func (g *group) seenWith(more ...pool.Node) pool.Observed {
	seen := g.seen()
	var nodes []pool.Node
	for _, set := range g.ScaleSets() {
		for _, i := range set.Instances {
			nodes = append(nodes, pool.Node{ID: i.Hostname(set.Name), Ready: true})
		}
	}
	fixture.Check(g.t, errors.Join(seen.SetNodes(append(nodes, more...)), seen.SetTime(g.Now())))
	return seen
}

func TestAProviderIDCountsOnlyInThePoolsOwnPlace(t *testing.T) {
	in := inputs(t, `{"replicas":1}`)
	g := running(t, in)
	own := refresh(t, in, g.seen(), g.state).ProviderIDList[0]
	for id, counts := range map[string]bool{
		own: true, strings.ToUpper(own): true,
		strings.Replace(own, fixture.Subscription, "00000000-0000-4000-8000-000000000009", 1): false,
		strings.Replace(own, fixture.Group, "another-group", 1):                               false,
		strings.Replace(own, fixture.ScaleSet, "another-pool", 1):                             false,
	} {
		ready, wished := g.seen(), g.seen()
		fixture.Check(t, ready.SetNodes([]pool.Node{{ID: id, Ready: true}}))
		fixture.Check(t, wished.SetNodes([]pool.Node{{ID: id, Ready: true, Remove: true}}))
		if refresh(t, in, ready, g.state).Instances[0].Serving != counts || (calls(apply(t, in, wished, g.state)) != "") != counts {
			t.Errorf("%s should count: %t", id, counts)
		}
	}
}

func TestUnknownAndRepeatedNodesAreNoError(t *testing.T) {
	in := inputs(t, `{}`)
	g := running(t, in)
	seen := g.seenWith(pool.Node{ID: "", Remove: true}, pool.Node{ID: "control-plane-0", Remove: true}, pool.Node{ID: "azure:///nonsense", Remove: true},
		pool.Node{ID: fixture.ScaleSet + "00000z", Remove: true}, pool.Node{ID: fixture.ScaleSet + "000000", Ready: true})
	expect(t, apply(t, in, seen, g.state).Counts, pool.Counts{Instances: 3, Serving: 3, UpToDate: 3})

	// Entries that differ have both wishes, and serve only if both are Ready.
	id := refresh(t, in, seen, g.state).ProviderIDList
	plan := apply(t, in, g.seenWith(pool.Node{ID: id[0]}, pool.Node{ID: id[1], Ready: true, Remove: true}), g.state)
	expect(t, plan.Counts, pool.Counts{Instances: 3, Serving: 1, UpToDate: 3, Leaving: 1})
	expect(t, stepOf(t, plan, pool.Drain).InstanceIDs, []string{"1"})
}

func TestATimeOutOfRangeIsNamedAndRepairsNothing(t *testing.T) {
	in := inputs(t, `{"repair_after_minutes":5}`)
	g := running(t, inputs(t, `{}`))
	g.Advance(time.Hour)
	const name = fixture.ScaleSet + "000001"
	nodes := func(since time.Time) []pool.Node {
		return []pool.Node{{ID: fixture.ScaleSet + "000000", Ready: true}, {ID: name, Since: since}, {ID: fixture.ScaleSet + "000002", Ready: true}}
	}
	seen := g.seen()
	fixture.Check(t, errors.Join(seen.SetNodes(nodes(g.Now().Add(-5*time.Minute))), seen.SetTime(g.Now())))
	expect(t, stepOf(t, apply(t, in, seen, g.state), pool.DeleteInstances).Cause, pool.CauseRepair)

	for _, bad := range []time.Time{time.Unix(0, 0), time.Date(1999, 12, 31, 23, 59, 59, 0, time.UTC), time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC), time.Unix(1<<60, 0)} {
		badNow, badSince := seen, seen
		errNow, errSince := badNow.SetTime(bad), badSince.SetNodes(nodes(bad))
		fixture.WantError(t, "now", errNow, "now", "out of range")
		fixture.WantError(t, "since", errSince, "nodes", name, "out of range")
		expect(t, errors.Is(errNow, pool.ErrObserved) && errors.Is(errSince, pool.ErrObserved), true)

		plan, err := pool.PlanApply(in, badNow, g.state)
		expect(t, errors.Is(err, pool.ErrObserved), true)
		expect(t, calls(plan), "")
		plan = apply(t, in, badSince, g.state)
		expect(t, calls(plan), "")
		expect(t, plan.Counts.Serving, 2)
	}
}

func TestBadPoliciesAreNamedAndGiveNoPlan(t *testing.T) {
	g := running(t, inputs(t, `{}`))
	for set, parts := range map[string][]string{
		`{"roll_max_surge":0}`:                          {"roll_max_surge", "roll_max_unavailable"},
		`{"roll_max_surge":0,"roll_max_unavailable":0}`: {"roll_max_surge", "roll_max_unavailable"},
		`{"roll_on_change":["image_id","colour"]}`:      {"roll_on_change[1]", "colour"},
	} {
		plan, err := pool.PlanApply(inputs(t, set), g.seen(), g.state)
		fixture.WantError(t, set, err, parts...)
		expect(t, errors.Is(err, pool.ErrInvalid) && calls(plan) == "", true)
	}
}

// sight is what a caller sees of an instance, beyond the contract.
type sight struct {
	ScaleSet, NodeName string
	UpToDate, Serving  bool
	Leaving            pool.Cause
}

func sights(out pool.Outputs) (all []sight) {
	for _, i := range out.Instances {
		all = append(all, sight{i.ScaleSet, i.NodeName, i.UpToDate, i.Serving, i.Leaving})
	}
	return all
}

func TestCallersSeeWhoLeavesAndWhy(t *testing.T) {
	const set = fixture.ScaleSet
	for cause, c := range map[pool.Cause]struct {
		set  string
		node pool.Node
	}{
		pool.CauseRequest: {`{}`, pool.Node{Ready: true, Remove: true}},
		pool.CauseScaleIn: {`{"direct_scaling":true,"replicas":2}`, pool.Node{Ready: true, RemoveFirst: true}},
		pool.CauseRoll:    {`{"roll_max_unavailable":1,` + newVersion + `}`, pool.Node{Ready: true, RemoveFirst: true}},
	} {
		t.Run(string(cause), func(t *testing.T) {
			in, g := inputs(t, c.set), running(t, inputs(t, `{}`))
			c.node.ID = set + "000001"
			plan := apply(t, in, g.seenWith(c.node), g.state)
			drain, remove := stepOf(t, plan, pool.Drain), stepOf(t, plan, pool.DeleteInstances)
			expect(t, []pool.Cause{drain.Cause, remove.Cause}, []pool.Cause{cause, cause})

			// The first save has the victim, so it shows even if the wish is dropped.
			current := cause != pool.CauseRoll
			out := refresh(t, in, g.seenWith(), plan.Steps[0].State)
			expect(t, sights(out), []sight{{set, set + "000000", current, true, ""}, {set, set + "000001", current, false, cause}, {set, set + "000002", current, true, ""}})
			expect(t, plan.Counts, pool.Counts{Instances: 3, Serving: 2, UpToDate: map[bool]int{true: 3}[current], Leaving: 1})
		})
	}
}

func TestCallersSeeOutdatedInstancesAndOthersDeletes(t *testing.T) {
	const set = fixture.ScaleSet
	g := running(t, inputs(t, `{"replicas":2}`))
	g.scaleSet().Instances[1].Provisioning = "deleting"
	out := refresh(t, inputs(t, `{"replicas":2,"vm_size":"Standard_D8s_v5"}`), g.seenWith(), g.state)
	expect(t, sights(out), []sight{{set, set + "000000", false, true, ""}, {set, set + "000001", false, false, pool.CauseOther}})

	// None of it reaches the contract's JSON.
	expect(t, slices.Sorted(maps.Keys(fixture.Object(t, out.Instances[1]))), []string{"addresses", "failure_domain", "instance_id", "provider_id", "state"})
	expect(t, slices.Sorted(maps.Keys(fixture.Object(t, out))), []string{
		"autoscale_setting_id", "dropped_node_labels", "health", "instances", "provider_id", "provider_id_list", "replicas", "scale_set_id", "scale_set_name",
	})
}

func TestADrainAndItsDeleteShareNoSlices(t *testing.T) {
	for _, set := range []string{`{"direct_scaling":true,"replicas":1}`, `{"roll_max_unavailable":3,` + newVersion + `}`} {
		g := running(t, inputs(t, `{}`))
		plan := apply(t, inputs(t, set), g.seenWith(), g.state)
		last := plan.Steps[len(plan.Steps)-2] // A save follows the delete.
		before, drain := string(fixture.Encode(t, last)), stepOf(t, plan, pool.Drain)
		clear(drain.InstanceIDs)
		clear(drain.ProviderIDs)
		expect(t, string(fixture.Encode(t, last)), before)
		expect(t, len(last.ProviderIDs), len(drain.ProviderIDs))
	}
}
