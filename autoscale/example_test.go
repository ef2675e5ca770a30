package autoscale_test

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
)

// Write a setting only when the observed one differs.
func ExampleSetting_Diff() {
	setting := autoscale.Setting{
		Name:     "web-0b0a6688-autoscale",
		Location: "westeurope",
		TargetID: "/subscriptions/3b9d/resourceGroups/shop/providers/Microsoft.Compute/virtualMachineScaleSets/web-0b0a6688",
		Profile:  autoscale.Pinned(3),
	}
	observed, err := setting.Resource()
	fmt.Println(setting.Matches(&observed), err)

	setting.Profile = autoscale.Pinned(5)
	fmt.Println(setting.Diff(&observed))
	// Output:
	// true <nil>
	// [{minimum 3 5} {maximum 3 5} {default 3 5}]
}

// 60% on two instances is 120% on one, which would scale out again at once.
func ExampleProfile_SkipsScaleIn() {
	profile := autoscale.CPU(autoscale.Bounds{Min: 1, Max: 5}, autoscale.Thresholds{ScaleIn: 60, ScaleOut: 80})
	fmt.Println(profile.SkipsScaleIn())
	// Output: 2 true
}
