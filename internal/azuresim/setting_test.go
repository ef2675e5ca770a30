package azuresim_test

import (
	"strconv"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

func TestSubscriptionHasAtMost100SettingsInARegion(t *testing.T) {
	g := empty(t)
	putSetting := func(groupIndex int, location string) error {
		c := g.Group(strconv.Itoa(groupIndex))
		if c.ScaleSet("pool") == nil {
			check(t, c.Create("pool", parse(t, sample)))
		}
		profile := object{"capacity": object{"minimum": "0", "default": "0", "maximum": "0"}, "rules": []any{}}
		return c.PutSetting("auto", object{"location": location, "properties": object{
			"targetResourceUri": c.ScaleSetID("pool"), "profiles": []any{profile},
		}})
	}
	for groupIndex := range 100 {
		check(t, putSetting(groupIndex, "westeurope"))
	}
	fixture.WantError(t, "setting 101", putSetting(100, "West Europe"), azuresim.CodeSettingLimit)
	fixture.WantError(t, "an update", putSetting(0, "westeurope"))
	fixture.WantError(t, "another region", putSetting(101, "eastus"))
	g.Group("0").DeleteSetting(g.Group("0").Setting("auto"))
	fixture.WantError(t, "a create after a delete", putSetting(100, "westeurope"))
}
