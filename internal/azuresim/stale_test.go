package azuresim_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

func TestAListLagsAndGoesBack(t *testing.T) {
	g := empty(t)
	g.KeepHistory(10 * time.Minute)
	g.create(capacity(0))
	for size := 1; size <= 5; size++ { // at 0:10, 1:10 and so on
		g.Elapse(10 * time.Second)
		g.scaleBetween(size, size)
		g.Elapse(50 * time.Second)
	}
	shown := func() []any {
		return []any{
			azuresim.At[float64](g.listedSet(), "sku.capacity"), len(g.listedInstances()), len(g.list(setPath + "/networkInterfaces")),
			azuresim.At[string](g.list(settingsPath)[0], "properties.profiles.capacity.minimum"),
		}
	}
	expect(t, shown(), []any{5.0, 5, 5, "5"})
	g.Lag(azuresim.ScaleSets, time.Minute)
	g.Lag(azuresim.Instances, 2*time.Minute)
	g.Lag(azuresim.Interfaces, 3*time.Minute)
	g.Lag(azuresim.Settings, 50*time.Second+time.Millisecond)
	record := g.Record()
	expect(t, shown(), []any{4.0, 3, 2, "4"})
	expect(t, []bool{g.Stale(), record.Last(azuresim.Instances, "pool").Stale}, []bool{true, true})
	g.Elapse(time.Millisecond)
	expect(t, shown(), []any{4.0, 3, 2, "5"})
	g.Elapse(time.Minute)
	g.Lag(azuresim.Interfaces, 0)
	expect(t, shown(), []any{5.0, 4, 5, "5"})

	g.Lag(azuresim.ScaleSets, time.Hour)
	expect(t, len(g.list(setsPath)), 0)
	g.ClearListLag()
	expect(t, []any{shown(), g.Stale()}, []any{[]any{5.0, 5, 5, "5"}, false})
}

func TestALagShowsAnInstancesOldState(t *testing.T) {
	g := running(t, 1)
	g.Lag(azuresim.Instances, time.Minute)
	g.Advance(time.Hour)
	g.set().Instance(0).Fail("")
	for _, want := range []string{"succeeded running", "succeeded running", "failed"} {
		expect(t, g.statuses(), []string{want})
		g.Tick()
	}
}

func TestADeletedScaleSetLingers(t *testing.T) {
	g := running(t, 1)
	g.Linger = time.Minute
	g.Delete(g.set())
	g.Tick()
	for _, code := range []string{"404 ResourceNotFound", "404 ParentResourceNotFound"} {
		expect(t, []any{g.listedSet()["name"], g.set() == nil, g.Stale()}, []any{"pool", true, true})
		expect(t, g.call(http.MethodGet, setPath+"/virtualMachines", "").refusal(), code)
		g.ParentNotFound = true
		g.Tick()
	}
	expect(t, []any{len(g.list(setsPath)), g.Stale()}, []any{0, false})
}

func TestASelectLeavesOnlyTheState(t *testing.T) {
	listed := running(t, 1).list(setPath + "/virtualMachines?$select=instanceView&$expand=instanceView")[0]
	expectAt(t, listed, object{"instanceId": "0", "sku": nil, "properties.vmId": nil, "properties.instanceView.statuses.code": "ProvisioningState/succeeded"})
}
