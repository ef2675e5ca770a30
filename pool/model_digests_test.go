package pool_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

func TestModelDigestsChangeOnlyForTheEditedInput(t *testing.T) {
	before := azuretest.Inputs("workers").ModelDigests()
	for name, c := range map[string]struct {
		edit func(*pool.Inputs)
		want []lifecycle.Input
	}{
		"disk size": {func(in *pool.Inputs) { in.Variables.OSDiskSizeGiB = new(256) }, []lifecycle.Input{"os_disk_size_gib"}},
		"encryption": {
			func(in *pool.Inputs) { in.Variables.EncryptionAtHost = true }, []lifecycle.Input{"encryption_at_host"},
		},
		"label": {func(in *pool.Inputs) { in.NodeLabels = map[string]string{"a": "b"} }, []lifecycle.Input{"node_labels"}},

		"explicit default": {edit: func(in *pool.Inputs) { in.Variables.OSDiskSizeGiB = new(128) }},
		"invalid label":    {edit: func(in *pool.Inputs) { in.NodeLabels = map[string]string{"a": "b c"} }},
		"replicas":         {edit: func(in *pool.Inputs) { in.Replicas = new(7) }},
		"size":             {edit: func(in *pool.Inputs) { in.Variables.VMSize = "Standard_D8s_v5" }},
		"token":            {edit: func(in *pool.Inputs) { in.BootstrapData = bootstrap.NewPayload([]byte("#cloud-config")) }},
	} {
		in := azuretest.Inputs("workers")
		c.edit(&in)
		var got []lifecycle.Input
		for input, digest := range in.ModelDigests() {
			if before[input] != digest {
				got = append(got, input)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: changed digests: got %v, want %v", name, got, c.want)
		}
	}
}

func TestImageFillsPlaceholders(t *testing.T) {
	if got := azuretest.Inputs("workers").Image(); !strings.HasSuffix(got, "/images/node/versions/1.31.4") {
		t.Errorf("got %q, want the image of version 1.31.4", got)
	}
	if got := (pool.Inputs{}).Image(); got != "" {
		t.Errorf("got %q for empty inputs, want no image", got)
	}
}
