package exports_test

import (
	"fmt"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// BenchmarkScaling adds up to 10,000 keys to the sample's cloud_provider_config.
func BenchmarkScaling(b *testing.B) {
	for _, keyCount := range []int{0, 100, 1000, 10_000} {
		document := fixture.Decode[map[string]any](b, fixture.Inputs(b, "{}"))["captf_cluster_outputs"].(map[string]any)
		config := document["cloud_provider_config"].(map[string]any)
		for i := range keyCount {
			config[fmt.Sprint("setting", i)] = []any{"text", i, true}[i%3]
		}
		text := fixture.Encode(b, document)
		parsed, err := exports.Parse(text)
		fixture.Check(b, err)
		for _, operation := range []struct {
			name string
			run  func() error
		}{
			{"Parse", func() error { _, err := exports.Parse(text); return err }},
			{"Validate", parsed.Validate},
			{"AzureJSON", func() error { _, err := parsed.AzureJSON(); return err }},
		} {
			b.Run(fmt.Sprintf("%s/%d", operation.name, keyCount), func(b *testing.B) {
				for b.Loop() {
					fixture.Check(b, operation.run())
				}
			})
		}
	}
}
