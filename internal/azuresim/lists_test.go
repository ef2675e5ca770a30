package azuresim_test

import (
	"net/http"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

func TestEachCreateHasItsOwnUniqueID(t *testing.T) {
	g := running(t, 1)
	first := g.set().UniqueID()
	expectAt(t, g.listedSet(), object{"properties.uniqueId": first, "properties.timeCreated": "2026-01-01T00:00:00.0000000+00:00"})
	g.Delete(g.set())
	g.Tick()
	g.create(`{"properties":{"uniqueId":"` + first + `"}}`)
	if second := azuresim.At[string](g.listedSet(), "properties.uniqueId"); second == first || second != g.set().UniqueID() {
		t.Errorf("%s follows %s", second, first)
	}
	g.NoUniqueIDs = true
	expectAt(t, g.listedSet(), object{"properties.uniqueId": nil, "properties.timeCreated": nil})
}

func TestAListIsWrongOnce(t *testing.T) {
	g := running(t, 5)
	g.scaleBetween(5, 5)
	g.PageSize = 2
	g.OmitOnce(azuresim.Instances, "Pool", "1", "4")
	g.OmitOnce(azuresim.Instances, "pool")
	g.OmitOnce(azuresim.ScaleSets, "", "pool")
	g.OmitOnce(azuresim.Settings, "")
	for _, want := range [][]string{{"0", "2", "3"}, nil, {"0", "1", "2", "3", "4"}} {
		record := g.Record()
		expect(t, texts(g.listedInstances(), "instanceId"), want)
		l := record.Last(azuresim.Instances, "pool")
		expect(t, []any{len(record.Listings), len(l.Instances), l.Omitted, l.Complete}, []any{1, len(want), 5 - len(want), true})
	}
	for want := range 2 {
		expect(t, g.Omitting(), want == 0)
		record := g.Record()
		expect(t, []int{len(g.list(setsPath)), len(g.list(settingsPath))}, []int{want, want})
		expect(t, []int{len(record.Listings[0].ScaleSets), len(record.Listings[1].Settings)}, []int{want, want})
	}
	g.OmitOnce(azuresim.ScaleSets, "")
	g.CancelOmissions()
	expect(t, len(g.list(setsPath)), 1)
}

func TestTheRecordHoldsWhatWasServed(t *testing.T) {
	g := running(t, 3)
	g.Freeze(azuresim.Instances)
	g.Freeze(azuresim.ScaleSets)
	g.accept(`{"sku":{"name":"Standard_D8s_v5","capacity":4}}`)
	g.set().Instance(0).Fail("")
	record := g.Record()
	expectAt(t, g.listedSet(), object{"sku.name": "Standard_D4s_v5", "sku.capacity": 3.0})
	expectAt(t, g.listedInstances()[0], object{"properties.latestModelApplied": true, "properties.provisioningState": "Succeeded"})
	l := record.Last(azuresim.Instances, "pool")
	expect(t, []any{l.Stale, l.Instances[0].Power, record.Last(azuresim.ScaleSets, "").ScaleSets[0].Capacity}, []any{true, "running", 3})

	g.ClearListLag()
	g.PageSize, record = 2, g.Record()
	g.call(http.MethodGet, setPath+"/virtualMachines", "")
	g.set().Instance(0).Recover()
	g.After = func(azuresim.Call) int { return http.StatusInternalServerError }
	g.call(http.MethodGet, setsPath, "")
	l = record.Last(azuresim.Instances, "pool")
	expect(t, []any{len(record.Listings), l.Complete, l.Stale, len(l.Instances), l.Instances[0].Provisioning}, []any{1, false, false, 2, "failed"})
}

func TestTheInterfacesOfAnEmptyScaleSet(t *testing.T) {
	status := func(size int, notFound bool) int {
		g := running(t, size)
		g.EmptyInterfacesNotFound = notFound
		return g.call(http.MethodGet, setPath+"/networkInterfaces", "").status
	}
	expect(t, []int{status(0, false), status(0, true), status(1, true)}, []int{200, 404, 200})
}

func TestOthersEditTags(t *testing.T) {
	g := running(t, 1)
	g.scaleBetween(1, 1)
	set, setting, etag := g.set(), g.Setting("auto"), g.listedSet()["etag"]
	tags := func() []any { return []any{g.listedSet()["tags"], g.list(settingsPath)[0]["tags"]} }
	expect(t, g.AddTag(set, "owner", `"them" é`) && g.AddSettingTag(setting, "owner", "them"), true)
	expect(t, tags(), []any{object{"owner": `"them" é`}, object{"owner": "them"}})
	expect(t, g.RemoveTag(set, "Owner") && g.RemoveSettingTag(setting, "Owner"), true)
	expect(t, tags(), []any{object{}, object{}})
	expect(t, []bool{set.Instance(0).LatestModel, g.listedSet()["etag"] == etag}, []bool{true, false})
}
