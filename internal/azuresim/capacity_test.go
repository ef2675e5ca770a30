package azuresim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

func TestScaleIn(t *testing.T) {
	left := func(b azuresim.Behaviour, size int) []int {
		g := running(t, 5)
		g.Behaviour = b
		g.set().Instance(0).Protected, g.set().Instance(4).Protected = true, true
		g.Resize(g.set(), size)
		g.settle()
		return g.ids()
	}
	expect(t, left(azuresim.Behaviour{ScaleIn: azuresim.NewestFirst}, 3), []int{0, 1, 4})
	expect(t, left(azuresim.Behaviour{}, 0), []int{0, 4})
	expect(t, left(azuresim.Behaviour{ScaleIn: azuresim.OldestFirst}, 3), []int{0, 3, 4})
	outcomes := map[string]bool{}
	for seed := range uint64(20) {
		outcomes[fmt.Sprint(left(azuresim.Behaviour{ScaleIn: azuresim.RandomOrder, Seed: seed}, 3))] = true
	}
	expect(t, outcomes, map[string]bool{"[0 1 4]": true, "[0 2 4]": true, "[0 3 4]": true})
}

func TestRemovalsAreAnnouncedAndIDsReused(t *testing.T) {
	g := running(t, 5)
	var log []string
	g.OnRemove = func(_ *azuresim.ScaleSet, i *azuresim.Instance, cause azuresim.Cause) {
		log = append(log, fmt.Sprint(i.ID, " ", cause, " ", i.Works()))
	}
	g.set().Instance(1).Protected = true
	g.post("delete", "1", "1")
	evicted := g.set().Instance(3)
	g.Evict(g.set(), evicted)
	g.Evict(g.set(), evicted)
	expect(t, g.set().Capacity, 3)
	g.Resize(g.set(), 2)
	g.settle()
	g.ReuseIDs = true
	g.Resize(g.set(), 4)
	g.Tick()
	expect(t, g.ids(), []int{0, 2, 1, 3})
	g.Delete(g.set())
	expect(t, len(log), 7)
	expect(t, log[:4], []string{"1 deleted by ID true", "3 evicted true", "4 scaled in true", "0 deleted with its scale set true"})
}

func TestSteadyEvictions(t *testing.T) {
	evictions := func(seed uint64, variations ...string) (serials []int) {
		g := running(t, 500, variations...)
		g.scaleBetween(500, 500)
		g.EvictionsPerHour, g.Seed = 0.2, seed
		g.OnRemove = func(_ *azuresim.ScaleSet, i *azuresim.Instance, _ azuresim.Cause) {
			serials = append(serials, i.Serial)
		}
		g.Advance(10 * time.Hour)
		expect(t, g.set().Capacity, len(g.set().Instances))
		return serials
	}
	first := evictions(1, spot)
	if len(first) < 900 || len(first) > 1100 || slices.Equal(first, evictions(2, spot)) {
		t.Errorf("%d evictions where about 1,000 are due, or the seed has no effect", len(first))
	}
	expect(t, evictions(1, spot), first)
	expect(t, evictions(1), nil)

	g := running(t, 2, spot)
	g.EvictionKeepsCapacity = true
	g.Evict(g.set(), g.set().Instance(0))
	g.Tick()
	expect(t, g.ids(), []int{1, 2})
}

func TestDemand(t *testing.T) {
	g := running(t, 3)
	after := func(demand int) int {
		before := g.set().Capacity
		moved := g.Demand(g.set(), demand)
		expect(t, moved, g.set().Capacity != before)
		return g.set().Capacity
	}
	expect(t, after(5), 3)
	g.scaleBetween(2, 6)
	expect(t, after(5), 3)
	g.scaleBetween(2, 6, "Increase")
	expect(t, []int{after(5), after(30), after(1)}, []int{5, 6, 6})
	g.scaleBetween(0, 6, "Increase", "Decrease")
	expect(t, after(0), 0)
	g.settle()
	expect(t, after(3), 0)
}

func TestSeveralProfiles(t *testing.T) {
	g := running(t, 3)
	g.scaleBetween(3, 3)
	setting := g.SettingOf("pool")
	expect(t, g.AddProfile(setting, "weekend", 1, 1, true), true)
	expect(t, g.AddProfile(setting, "inverted", 2, 1, false), false)
	expectAt(t, g.list(settingsPath)[0], object{"properties.profiles.name": "weekend"})
	g.Tick()
	expect(t, g.set().Capacity, 3)
	expect(t, []bool{g.ActivateProfile(setting, "weekend"), g.ActivateProfile(setting, "unknown"), g.AddSettingTag(setting, "a", "b")}, []bool{true, false, true})
	g.Tick()
	expect(t, g.set().Capacity, 1)
	g.scaleBetween(3, 3)
	g.Tick()
	expect(t, g.set().Capacity, 3)
}

func TestQuota(t *testing.T) {
	g := empty(t)
	g.Quota, g.QuotaRefuses = 3, true
	expect(t, g.create(capacity(4)), azuresim.CodeQuota)
	expect(t, g.create(capacity(2)), "")
	g.settle()
	expect(t, g.patch(capacity(4)), azuresim.CodeQuota)
	g.accept(capacity(3))
	g.Resize(g.set(), 6)
	g.accept(capacity(5))
	g.settle()
	expect(t, []int{g.set().Capacity, g.InstanceCount()}, []int{5, 3})
}

func TestADefaultScaleInBalances(t *testing.T) {
	for _, c := range []struct {
		variation string
		size      int
		deleted   []string
		want      []int
	}{
		{`{}`, 6, []string{"1"}, []int{0, 2, 3, 5}},                     // Zone 1 has 0, 2 and 4.
		{`{"zones":null}`, 8, []string{"1", "2"}, []int{0, 3, 4, 6, 7}}, // 0 and 5 share one of five fault domains.
		{`{}`, 4, []string{"0", "1"}, []int{2}},
	} {
		g := running(t, c.size, c.variation)
		g.post("delete", c.deleted...)
		g.accept(capacity(len(c.want)))
		g.settle()
		expect(t, g.ids(), c.want)
	}
}
