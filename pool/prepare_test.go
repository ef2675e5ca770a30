package pool_test

import (
	"runtime"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

func newCompressedInputs() pool.Inputs {
	in := azuretest.Inputs("workers")
	in.BootstrapData, in.NodeLabels = bootstrap.NewPayload(nodetest.CloudConfig(130_000, 50)), map[string]string{"a": "b"}
	in.Variables.CompressBootstrap, in.Variables.NodeTaints = true, []string{"a:NoSchedule"}
	return in
}

// Allocated memory stands in for time: a build allocates several copies of the payload.
func TestPreparedBootstrapDataIsNotBuiltAgain(t *testing.T) {
	previous, in := newCompressedInputs().PrepareBootstrapData(bootstrap.Payload{}), newCompressedInputs()
	measureAllocatedBytes := func(prepare func()) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		prepare()
		_, err := in.Validate()
		runtime.ReadMemStats(&after)
		fixture.Check(t, err)
		return after.TotalAlloc - before.TotalAlloc
	}
	unprepared := measureAllocatedBytes(func() {})
	prepared := measureAllocatedBytes(func() { in.BootstrapData = in.PrepareBootstrapData(previous) })
	if prepared > unprepared/2 {
		t.Errorf("got %d bytes allocated with a prepared payload, and %d without", prepared, unprepared)
	}
}

func TestPreparedBootstrapDataFollowsTheInputs(t *testing.T) {
	in := newCompressedInputs()
	in.BootstrapData = in.PrepareBootstrapData(bootstrap.Payload{})
	in.Variables.CompressBootstrap = false
	_, err := in.Validate()
	fixture.WantError(t, "an edit after the payload was prepared", err, "bootstrap_data", "compress_bootstrap")
}
