package pool_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// inputs parses the sample inputs, with the keys of the JSON object set replaced.
func inputs(t fixture.T, set string) pool.Inputs {
	t.Helper()
	in, err := pool.ParseInputs(fixture.Inputs(t, set))
	fixture.Check(t, err)
	return in
}

func withExports(in pool.Inputs, old, replacement string) pool.Inputs {
	in.ClusterOutputs = []byte(strings.ReplaceAll(string(in.ClusterOutputs), old, replacement))
	return in
}

func apply(t fixture.T, in pool.Inputs, seen pool.Observed, st pool.State) pool.Plan {
	t.Helper()
	plan, err := pool.PlanApply(in, seen, st)
	fixture.Check(t, err)
	return plan
}

func refresh(t fixture.T, in pool.Inputs, seen pool.Observed, st pool.State) pool.Outputs {
	t.Helper()
	out, err := pool.Refresh(in, seen, st)
	fixture.Check(t, err)
	return out
}

// calls returns the kinds of a plan's steps, but for SaveState.
func calls(plan pool.Plan) string {
	var kinds []string
	for _, step := range plan.Steps {
		if step.Kind != pool.SaveState {
			kinds = append(kinds, string(step.Kind))
		}
	}
	return strings.Join(kinds, " ")
}

func stepOf(t fixture.T, plan pool.Plan, kind pool.StepKind) pool.Step {
	t.Helper()
	i := slices.IndexFunc(plan.Steps, func(s pool.Step) bool { return s.Kind == kind })
	if i < 0 {
		t.Fatalf("no %s in %v", kind, plan.Steps)
	}
	return plan.Steps[i]
}

func bodyOf(t fixture.T, plan pool.Plan, kind pool.StepKind) azuresim.Object {
	t.Helper()
	body, err := stepOf(t, plan, kind).RequestJSON()
	fixture.Check(t, err)
	return fixture.Decode[azuresim.Object](t, body)
}

func codes(notices []pool.Notice) string {
	var all []string
	for _, n := range notices {
		all = append(all, string(n.Code))
	}
	return strings.Join(all, " ")
}

// group is a resource group whose operations finish at once. The tests in
// internal/e2e are the ones with real clients, faults and time.
type group struct {
	*azuresim.Cloud
	t     fixture.T
	state pool.State
}

// running returns a group in which the pool has been created and has settled.
func running(t fixture.T, in pool.Inputs) *group {
	t.Helper()
	scope, err := pool.Locate(in, pool.State{})
	fixture.Check(t, err)
	g := &group{Cloud: azuresim.New(scope.SubscriptionID, scope.ResourceGroup), t: t}
	for range 5 {
		g.run(g.plan(in))
	}
	if plan := g.plan(in); !plan.Settled {
		t.Fatalf("not settled: %v", plan)
	}
	return g
}

func (g *group) plan(in pool.Inputs, replacements ...string) pool.Plan {
	g.t.Helper()
	return apply(g.t, in, g.seen(replacements...), g.state)
}

// run carries out what builds a pool, and lets time pass.
func (g *group) run(plan pool.Plan) {
	g.t.Helper()
	for _, step := range plan.Steps {
		switch step.Kind {
		case pool.SaveState:
			g.state = step.State
		case pool.CreateScaleSet:
			fixture.Check(g.t, g.Create(step.Name, bodyOf(g.t, plan, step.Kind)))
		case pool.PutAutoscale:
			fixture.Check(g.t, g.PutSetting(step.Name, bodyOf(g.t, plan, step.Kind)))
		default:
			g.t.Fatalf("a group cannot run %v", step)
		}
	}
	g.Tick()
	g.Tick()
}

// seen lists the group, with parts of Azure's JSON replaced.
func (g *group) seen(replacements ...string) (seen pool.Observed) {
	g.t.Helper()
	page := func(list azuresim.List, scaleSet string) []byte {
		return []byte(strings.NewReplacer(replacements...).Replace(string(g.Page(list, scaleSet))))
	}
	check := func(_ string, err error) { fixture.Check(g.t, err) }
	seen = newObserved(g.t, g.Now())
	check(seen.AddScaleSetsJSON(page(azuresim.ScaleSets, "")))
	check(seen.AddAutoscaleSettingsJSON(page(azuresim.Settings, "")))
	for _, set := range g.ScaleSets() {
		check(seen.AddInstancesJSON(set.Name, page(azuresim.Instances, set.Name)))
		check(seen.AddNetworkInterfacesJSON(page(azuresim.Interfaces, set.Name)))
	}
	return seen
}

func (g *group) scaleSet() *azuresim.ScaleSet { return g.ScaleSets()[0] }

// startTime is the time of observations that come from no simulator.
var startTime = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// newObserved returns an observation with a time and no Nodes, whose lists answer every read by name.
func newObserved(t fixture.T, now time.Time) (observed pool.Observed) {
	t.Helper()
	fixture.Check(t, observed.SetTime(now))
	observed.SetNoNodes()
	observed.AssumeListsCurrent()
	return observed
}

// bare returns an observation of one untagged scale set with nothing but a capacity.
func bare(t fixture.T, name string, capacity int, instances string) (seen pool.Observed) {
	t.Helper()
	seen = newObserved(t, startTime)
	_, err := seen.AddScaleSetsJSON(fmt.Appendf(nil, `[{"name":%q,"sku":{"capacity":%d}}]`, name, capacity))
	fixture.Check(t, err)
	_, err = seen.AddInstancesJSON(name, json.RawMessage(instances))
	fixture.Check(t, err)
	return seen
}
