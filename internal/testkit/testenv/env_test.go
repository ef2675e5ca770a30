package testenv_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

func TestBothLoopsRollAPool(t *testing.T) {
	for name, options := range map[string]testenv.Options{"driver": {}, "custom": {NewLoop: testenv.NewCustomLoop}} {
		t.Run(name, func(t *testing.T) {
			env := testenv.New(options)
			env.Request.TFVars, env.Cluster.DrainDuration = azuretest.TFVars("workers"), time.Minute
			env.Cluster.Tokens.SetInterval(450 * time.Second)
			fixture.Check(t, env.ReconcileUntilSettled(time.Hour))
			env.ReconcileFor(time.Hour)

			var checkCount int
			check := func() {
				if checkCount++; len(env.Cluster.ListNodes((*clustersim.Node).IsServing)) < 3 {
					t.Fatalf("fewer than 3 Nodes serve: %s", env.Describe())
				}
			}
			env.AfterReconcile, env.AfterTick = check, check
			env.Request.TFVars = bytes.Replace(env.Request.TFVars, []byte("v1.31.4"), []byte("v1.32.0"), 1)
			fixture.Check(t, env.ReconcileUntilSettled(time.Hour))
			if len(env.Cluster.Removals) != 3 || len(env.Cluster.ListUndrained()) > 0 || checkCount == 0 {
				t.Errorf("removals=%v checks=%d, want 3 drained removals and a check", env.Cluster.Removals, checkCount)
			}
		})
	}
}

func BenchmarkRoll(b *testing.B) {
	for b.Loop() {
		env := testenv.New(testenv.Options{})
		fixture.Check(b, env.ReconcileUntilSettled(time.Hour))
		env.SetVersion("v1.32.0")
		fixture.Check(b, env.ReconcileUntilSettled(time.Hour))
	}
}
