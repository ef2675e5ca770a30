package bootstrap_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

// Allocations stand in for time. A Build of these payloads makes more than 100.
func TestPreparedConfigIsNotBuiltAgain(t *testing.T) {
	for size, wantErr := range map[int]error{100_000: nil, 200_000: bootstrap.ErrTooLarge} {
		payload := string(nodetest.CloudConfig(size, 50))
		want, _ := bootstrap.Build(newCompressedConfig(payload))
		previous := bootstrap.Prepare(newCompressedConfig(payload), bootstrap.Payload{})
		reconciled := newCompressedConfig(payload)
		allocationCount := testing.AllocsPerRun(3, func() {
			config := reconciled
			config.Payload = bootstrap.Prepare(config, previous)
			if got, err := bootstrap.Build(config); !got.Equal(want) || !errors.Is(err, wantErr) {
				t.Errorf("%d bytes: got %v, %v", size, got, err)
			}
		})
		if allocationCount > 30 {
			t.Errorf("%d bytes: got %v allocations, expected at most 30", size, allocationCount)
		}
	}
}

func TestPreparedPayloadChangesNoResult(t *testing.T) {
	payload := string(nodetest.CloudConfig(60_000, 50))
	// The edits of maps and slices are in place, so they find a result that shares the caller's memory.
	edits := map[string]func(*bootstrap.Config){
		"Payload":        func(c *bootstrap.Config) { c.Payload = bootstrap.NewPayload([]byte("#cloud-config\n")) },
		"Format":         func(c *bootstrap.Config) { c.Format = bootstrap.Ignition },
		"AzureJSON":      func(c *bootstrap.Config) { c.AzureJSON[2] = 'x' },
		"Labels":         func(c *bootstrap.Config) { c.Labels["team"] = "other" },
		"Taints":         func(c *bootstrap.Config) { c.Taints[0].Value = "other" },
		"Compress":       func(c *bootstrap.Config) { c.Compress = false },
		"ExtendIgnition": func(c *bootstrap.Config) { c.ExtendIgnition = true },
		"Raw":            func(c *bootstrap.Config) { c.Raw = true },
	}
	describeBuild := func(c bootstrap.Config) string { return fmt.Sprint(bootstrap.Build(c)) }
	for field := range reflect.TypeFor[bootstrap.Config]().Fields() {
		edit, exists := edits[field.Name]
		if !exists {
			t.Fatalf("there is no edit of Config.%s", field.Name)
		}
		fresh, stale := newCompressedConfig(payload), newCompressedConfig(payload)
		previous := bootstrap.Prepare(stale, bootstrap.Payload{})
		stale.Payload = previous
		edit(&fresh)
		edit(&stale)
		preparedAgain := stale
		preparedAgain.Payload = bootstrap.Prepare(stale, previous)
		for _, config := range []bootstrap.Config{stale, preparedAgain} {
			if got, want := describeBuild(config), describeBuild(fresh); got != want {
				t.Errorf("after an edit of %s: got %s, want %s", field.Name, got, want)
			}
		}
	}
}

func TestPreparedPayloadIsEqualAndRedacted(t *testing.T) {
	const secret = "s3cr3t-join-token"
	config := newCompressedConfig("#cloud-config\n" + secret)
	prepared := bootstrap.Prepare(config, bootstrap.Payload{})
	guard.Hidden(t, prepared, secret, "%v", "%+v", "%#v", "%s", "%x")
	if !prepared.Equal(config.Payload) || prepared.Digest() != config.Payload.Digest() {
		t.Error("the prepared payload differs from the original")
	}
	if !bootstrap.Prepare(bootstrap.Config{}, prepared).IsZero() {
		t.Error("a missing payload was replaced by the previous one")
	}
}
