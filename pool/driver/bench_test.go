package driver_test

import (
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

func BenchmarkNew(b *testing.B) {
	azure := newTestEnv(b).Cloud
	b.ReportAllocs()
	for b.Loop() {
		_, err := driver.New(azure.Credential(), &driver.Options{Client: azure.ClientOptions()})
		fixture.Check(b, err)
	}
}

// BenchmarkSettledPoolOf4 includes the simulation's share.
func BenchmarkSettledPoolOf4(b *testing.B) {
	env, replicas := newTestEnv(b), 4
	env.Request.Inputs.Replicas = &replicas
	env.mustSettle()
	b.ReportAllocs()
	for b.Loop() {
		env.mustReconcile()
	}
}
