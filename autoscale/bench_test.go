package autoscale_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// BenchmarkScaling has 4 tags and 2 observed rules, and then ten times as many.
func BenchmarkScaling(b *testing.B) {
	for _, factor := range []int{1, 10} {
		setting := autoscale.Setting{
			Name:     "workers-autoscale",
			Location: "westeurope",
			TargetID: "/subscriptions/s/workers",
			Tags:     map[string]string{},
			Profile: autoscale.CPU(
				autoscale.Bounds{Min: 3, Max: 1000},
				autoscale.Thresholds{ScaleIn: 25, ScaleOut: 75},
			),
		}
		for i := range 4 * factor {
			setting.Tags[fmt.Sprint("CostCenter", i)] = "value"
		}
		observed, err := setting.Resource()
		fixture.Check(b, err)
		profile := observed.Properties.Profiles[0]
		profile.Rules = slices.Repeat(profile.Rules, factor)
		b.Run(fmt.Sprint("Resource/", factor), func(b *testing.B) {
			for b.Loop() {
				_, err := setting.Resource()
				fixture.Check(b, err)
			}
		})
		b.Run(fmt.Sprint("Matches/", factor), func(b *testing.B) {
			for b.Loop() {
				if setting.Matches(&observed) != (factor == 1) {
					b.Fatal(setting.Diff(&observed))
				}
			}
		})
	}
}
