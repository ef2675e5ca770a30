package driver_test

import (
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// setListField gives every entry of a list a value at a dotted path.
func (env *testEnv) setListField(call, field string, value any) {
	env.editResources(call, func(e azuresim.Object) bool {
		keys := strings.Split(field, ".")
		for _, key := range keys[:len(keys)-1] {
			if e[key] == nil {
				e[key] = azuresim.Object{}
			}
			e = azuresim.At[azuresim.Object](e, key)
		}
		e[keys[len(keys)-1]] = value
		return true
	})
}

func TestAnUnusedFieldOfAnotherTypeStopsNothing(t *testing.T) {
	for _, c := range []struct {
		list, field string
		value       any
	}{
		{getScaleSets, azuresim.Profile + "securityPostureReference.excludeExtensions", []string{"Agent"}},
		{getScaleSets, "properties.timeCreated", "yesterday"},
		{getScaleSets, "properties.automaticRepairsPolicy", 7},
		{getSettings, "systemData.createdAt", 7},
		{getInstances, "properties.instanceView.platformFaultDomain", "first"},
		{getInstances, "resources", "none"},
	} {
		t.Run(c.field, func(t *testing.T) {
			env := newLeanEnv(t, 1).reconcileUntilSettled()
			env.setListField(c.list, c.field, c.value)
			env.reconcile()
			env.expect(env.Err == nil && env.Result.Plan.Settled, "a settled pool")
			env.Request.Deleting = true
			env.reconcile()
			env.expectSent(1, deleteScaleSet)
		})
	}
}

func TestAUsedFieldOfAnotherTypeIsAnError(t *testing.T) {
	for field, list := range map[string]string{"sku.capacity": getScaleSets, "properties.notifications": getSettings} {
		t.Run(field, func(t *testing.T) {
			env := newLeanEnv(t, 1).reconcileUntilSettled()
			env.setListField(list, field, "many")
			env.SetReplicas(2)
			env.reconcile()
			env.expect(env.Err != nil && len(env.listWrites()) == 0, "an error, and no write")
		})
	}
}

func TestAStateHas10000InstancesAtMost(t *testing.T) {
	const half = `"a":{"members":"0-4999"},`
	for scaleSets, fits := range map[string]bool{
		half + `"b":{"members":"0-4999"}`:                    true,
		half + `"b":{"members":"0-4999,7000"}`:               false,
		half + `"b":{"gone":"0-5000"}`:                       false,
		half + `"b":{"deletes_sent":"0-5000"}`:               false,
		half + `"b":{"unlisted":{"1":"0-4999","2":"5000"}}`:  false,
		half + `"b":{"broken":{"1":"0-5000"}}`:               false,
		`"a":{"members":"0-9223372036854775807,0-99999999"}`: false,
	} {
		_, err := pool.ParseState([]byte(`{"version":1,"scale_sets":{` + scaleSets + `}}`))
		if (err == nil) != fits || (err != nil && !strings.Contains(err.Error(), "10000 instances")) {
			t.Errorf("%s: want it to fit: %t, got %v", scaleSets, fits, err)
		}
	}
}
