package vmsize_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// madeUpList has the shape of a region's list: sizeCount sizes of 22 capabilities.
func madeUpList(sizeCount int) []byte {
	capabilities := small + " PremiumIO=True HyperVGenerations=V1,V2 EphemeralOSDiskSupported=True CachedDiskBytes=107374182400 MaxDataDiskCount=8 LowPriorityCapable=True"
	for i := range 14 {
		capabilities += fmt.Sprintf(" UncachedDiskBytesPerSecond%d=96000000", i)
	}
	var entries []string
	for i := range sizeCount {
		entries = append(entries, entry(fmt.Sprintf("Standard_D%ds_v5", i), capabilities, inRegion+`,"restrictions":[]`))
	}
	return page("", entries...)
}

// BenchmarkSizes holds all the work on raw JSON against the SDK's decoding alone.
func BenchmarkSizes(b *testing.B) {
	compare := func(name string, text []byte) {
		b.Run(name+"/raw", func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				var r vmsize.SizesReader
				if _, err := r.AddJSON(text); err != nil || !r.Sizes().Complete() {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/SDK", func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				fixture.Check(b, json.Unmarshal(text, new(armcompute.ResourceSKUsClientListResponse)))
			}
		})
	}
	compare("made up", madeUpList(1000))
	if text, err := os.ReadFile(fixture.Path("../shared/arm/skus_eastus_2020_full.json")); err == nil {
		compare("recorded", text)
	}
}

// BenchmarkScaling reads a list, and sorts its sizes.
func BenchmarkScaling(b *testing.B) {
	for _, sizeCount := range []int{100, 1000, 10_000} {
		text := madeUpList(sizeCount)
		b.Run(fmt.Sprint(sizeCount), func(b *testing.B) {
			for b.Loop() {
				var r vmsize.SizesReader
				if _, err := r.AddJSON(text); len(r.Sizes().All(region)) != sizeCount {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkLookup(b *testing.B) {
	sizes := readSizes(b, region, madeUpList(1000))
	for b.Loop() {
		if _, presence := sizes.Lookup("WestEurope", "STANDARD_D500S_V5"); presence != vmsize.Listed {
			b.Fatal(presence)
		}
	}
}
