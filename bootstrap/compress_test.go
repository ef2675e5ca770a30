package bootstrap_test

import (
	"errors"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

// With Go 1.26 both payloads fit only at gzip's best level, which takes ten times as long on the second.
func TestBestLevelRunsOnlyWhereItsTimeIsBounded(t *testing.T) {
	payload := string(nodetest.CloudConfig(360_000, 0))
	if parts := nodetest.Parts(t, build(t, newCompressedConfig(payload)).Bytes()); parts[1].Body != payload {
		t.Error("the configuration text changed")
	}
	_, err := bootstrap.Build(newCompressedConfig(generateSlowestPayload(418_000)))
	if !errors.Is(err, bootstrap.ErrTooLarge) {
		t.Errorf("got %v for random text of two letters, expected ErrTooLarge", err)
	}
}
