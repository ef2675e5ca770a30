package providerid_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/providerid"
)

// BenchmarkScaling parses and formats an ID whose resource group has 9 and 90 characters, in each letter case.
func BenchmarkScaling(b *testing.B) {
	for _, letter := range []string{"g", "G"} {
		for _, groupLength := range []int{9, 90} {
			text := "azure:///subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/" +
				strings.Repeat(letter, groupLength) +
				"/providers/Microsoft.Compute/virtualMachineScaleSets/workers-0b0a6688/virtualMachines/12345"
			b.Run(fmt.Sprintf("%s/%d", letter, groupLength), func(b *testing.B) {
				for b.Loop() {
					if id, err := providerid.ParseInstance(text); len(id.String()) != len(text) {
						b.Fatal(id, err)
					}
				}
			})
		}
	}
}
