package pool_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// adders are the four ways to add Azure's JSON, by list.
func adders(seen *pool.Observed) map[azuresim.List]func([]byte) (string, error) {
	return map[azuresim.List]func([]byte) (string, error){
		azuresim.ScaleSets: seen.AddScaleSetsJSON, azuresim.Settings: seen.AddAutoscaleSettingsJSON, azuresim.Interfaces: seen.AddNetworkInterfacesJSON,
		azuresim.Instances: func(page []byte) (string, error) { return seen.AddInstancesJSON(fixture.ScaleSet, page) },
	}
}

func (g *group) page(list azuresim.List) []byte {
	if list == azuresim.Instances || list == azuresim.Interfaces {
		return g.Page(list, fixture.ScaleSet)
	}
	return g.Page(list, "")
}

// flatten lifts the members of every "properties", as the az command does.
func flatten(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			flatten(item)
		}
	case azuresim.Object:
		properties, _ := v["properties"].(azuresim.Object)
		delete(v, "properties")
		maps.Copy(v, properties)
		for _, member := range v {
			flatten(member)
		}
	}
}

func TestFlattenedJSONIsRefusedInEveryList(t *testing.T) {
	in := inputs(t, `{}`)
	g := running(t, in)
	scope, err := pool.Locate(in, g.state)
	fixture.Check(t, err)
	for _, focus := range []bool{false, true} {
		for _, list := range []azuresim.List{azuresim.ScaleSets, azuresim.Settings, azuresim.Instances, azuresim.Interfaces} {
			var seen pool.Observed
			if focus {
				seen.Focus(scope)
			}
			items := fixture.Decode[azuresim.Object](t, g.page(list))["value"]
			flatten(items)
			_, err := adders(&seen)[list](fixture.Encode(t, items))
			if fixture.WantError(t, string(list), err, "flattened", "az rest"); !errors.Is(err, pool.ErrObserved) {
				t.Errorf("%s: %v is no ErrObserved", list, err)
			}
		}
	}

	// The SDK decodes that shape with no error, so the plan must refuse it.
	page := fixture.Decode[azuresim.Object](t, g.page(azuresim.ScaleSets))
	flatten(page)
	seen := newObserved(t, g.Now())
	seen.AddScaleSets(fixture.Decode[scaleSetPage](t, fixture.Encode(t, page)))
	seen.AddInstances(fixture.ScaleSet, instancePage{})
	_, err = pool.PlanApply(in, seen, g.state)
	fixture.WantError(t, "through the SDK", err, "flattened", "az rest")
}

// Memory stands in for time here, since a copy of all earlier pages for each new one shows in both.
func TestPagesCostInProportionToTheirNumber(t *testing.T) {
	in := inputs(t, `{}`)
	cost := func(pages int) uint64 {
		seen := bare(t, fixture.ScaleSet, pages, `[]`)
		return allocatedBy(func() {
			for n := range pages {
				_, errInstances := seen.AddInstancesJSON(fixture.ScaleSet, fmt.Appendf(nil, `[{"instanceId":"%d"}]`, n))
				_, errNICs := seen.AddNetworkInterfacesJSON([]byte("[" + nic(fixture.ScaleSet, fmt.Sprint(n), "", `{"privateIPAddress":"10.0.0.1"}`) + "]"))
				_, errSets := seen.AddScaleSetsJSON(fmt.Appendf(nil, `[{"name":"other-%d"}]`, n))
				_, errSettings := seen.AddAutoscaleSettingsJSON(fmt.Appendf(nil, `[{"name":"other-%d"}]`, n))
				fixture.Check(t, errors.Join(errInstances, errNICs, errSets, errSettings))
			}
			expect(t, len(refresh(t, in, seen, pool.State{}).Instances), pages)
		})
	}
	if few, many := cost(100), cost(1000); many > 13*few {
		t.Errorf("100 pages take %d bytes, and 1,000 take %d", few, many)
	}
}

func TestFocusChangesNoResult(t *testing.T) {
	in, other := inputs(t, `{"roll_paused":true,`+newVersion+"}"), inputs(t, `{"machinepool_name":"other"}`)
	other.Tags = maps.Clone(other.Tags)
	other.Tags["captf.io/name"] = "other"
	g := running(t, inputs(t, `{}`))
	g.run(g.plan(in))
	g.run(g.plan(in))
	own := g.state
	g.state = pool.State{}
	g.run(g.plan(other))
	g.run(g.plan(other))
	// Only the state knows that the old scale set is still the pool's.
	g.AddTag(g.ScaleSet(fixture.ScaleSet), "captf.io_name", "edited")

	scope, err := pool.Locate(in, own)
	fixture.Check(t, err)
	focused := newObserved(t, g.Now())
	focused.Focus(scope)
	check := func(_ string, err error) { fixture.Check(t, err) }
	check(focused.AddScaleSetsJSON(g.page(azuresim.ScaleSets)))
	check(focused.AddAutoscaleSettingsJSON(g.page(azuresim.Settings)))
	for _, name := range scope.ScaleSets(focused) {
		check(focused.AddInstancesJSON(name, g.Page(azuresim.Instances, name)))
		check(focused.AddNetworkInterfacesJSON(g.Page(azuresim.Interfaces, name)))
	}
	expect(t, [2]int{len(g.Settings()), len(scope.ScaleSets(focused))}, [2]int{3, 2})
	expect(t, refresh(t, in, focused, own), refresh(t, in, g.seen(), own))
	expect(t, apply(t, in, focused, own), apply(t, in, g.seen(), own))

	if _, err := pool.Refresh(other, focused, g.state); !errors.Is(err, pool.ErrObserved) {
		t.Errorf("for another pool it gives %v", err)
	}
}

func TestFocusKeepsAConflictInSight(t *testing.T) {
	in := inputs(t, `{}`)
	scope, err := pool.Locate(in, pool.State{})
	fixture.Check(t, err)
	seen := newObserved(t, startTime)
	seen.Focus(scope)
	_, err = seen.AddScaleSetsJSON([]byte(`[{"name":"` + strings.ToUpper(fixture.ScaleSet) + `","tags":{"captf.io_name":"other"}}]`))
	fixture.Check(t, err)
	if _, err := pool.PlanApply(in, seen, pool.State{}); !errors.Is(err, pool.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestScopeIsComparable(t *testing.T) {
	in := inputs(t, `{}`)
	g := running(t, in)
	first, errFirst := pool.Locate(in, g.state)
	second, errSecond := pool.Locate(in, g.state)
	fixture.Check(t, errors.Join(errFirst, errSecond))
	if !first.Equal(second) || !map[pool.Scope]bool{first: true}[first] {
		t.Errorf("%v and %v", first, second)
	}
}

func TestAShortListKeepsEveryProviderID(t *testing.T) {
	in := inputs(t, `{}`)
	for list, omit := range map[string]func(*group){
		"one instance":  func(g *group) { g.OmitOnce(azuresim.Instances, fixture.ScaleSet, "1") },
		"all instances": func(g *group) { g.OmitOnce(azuresim.Instances, fixture.ScaleSet) },
		"the scale set": func(g *group) { g.OmitOnce(azuresim.ScaleSets, "") },
	} {
		t.Run(list, func(t *testing.T) {
			g := running(t, in)
			whole := refresh(t, in, g.seen(), g.state)
			omit(g)
			short := g.seen()
			for range 2 {
				expect(t, refresh(t, in, short, g.state).ProviderIDList, whole.ProviderIDList)
				plan := apply(t, in, short, g.state)
				expect(t, calls(plan), "")
				g.run(plan)
			}
			expect(t, refresh(t, in, g.seen(), g.state), whole)
		})
	}
}

func TestAScheduledProfileShowsInTheChanges(t *testing.T) {
	for _, first := range []bool{false, true} {
		in := inputs(t, `{}`)
		g := running(t, in)
		g.AddProfile(g.Settings()[0], "weekend", 8, 9, first)
		changes := stepOf(t, g.plan(in), pool.PutAutoscale).Changes
		if len(changes) != 1 || !strings.Contains(changes[0].From, "weekend (scheduled)") || strings.Contains(changes[0].To, "weekend") {
			t.Errorf("the changes are %v", changes)
		}
	}
}
