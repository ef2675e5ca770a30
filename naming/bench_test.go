package naming_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

func generateMap(entryCount int) map[string]string {
	entries := map[string]string{}
	for i := range entryCount {
		entries[fmt.Sprint("CostCenter", i)] = strings.Repeat("v", 40)
	}
	return entries
}

// BenchmarkScaling times each function with 4 and with 40 options or tags.
func BenchmarkScaling(b *testing.B) {
	contract := map[string]string{
		"captf.io/cluster":   "a",
		"captf.io/namespace": "b",
		"captf.io/kind":      "c",
		"captf.io/name":      "d",
	}
	owner, err := naming.OwnerOf(contract)
	fixture.Check(b, err)
	for _, entryCount := range []int{4, 40} {
		entries := generateMap(entryCount)
		tags, err := naming.Tags(contract, entries)
		fixture.Check(b, err)
		b.Run(fmt.Sprint("ScaleSet/", entryCount), func(b *testing.B) {
			for b.Loop() {
				naming.ScaleSet("workers", naming.Generation{FailureDomains: []string{"1", "2"}, Options: entries})
			}
		})
		b.Run(fmt.Sprint("Tags/", entryCount), func(b *testing.B) {
			for b.Loop() {
				_, err := naming.Tags(contract, entries)
				fixture.Check(b, err)
			}
		})
		b.Run(fmt.Sprint("Ownership/", entryCount), func(b *testing.B) {
			for observed := ptr.Map(tags); b.Loop(); {
				owner.Ownership(observed)
			}
		})
	}
}

func BenchmarkHostnameRoundTrip(b *testing.B) {
	for b.Loop() {
		hostname, _ := naming.Hostname("workers-0b0a6688", "12345")
		if _, id, err := naming.ParseHostname(naming.NodeName(hostname)); id != "12345" {
			b.Fatal(id, err)
		}
	}
}
