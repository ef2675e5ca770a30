package bootstrap_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

// generateRandomText returns size bytes of randomly chosen words.
func generateRandomText(size int, words ...string) string {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded test data
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[random.IntN(len(words))])
	}
	return text.String()[:size]
}

// generateSlowestPayload returns the slowest known text for gzip, in a MIME message, which is compressed as it is.
func generateSlowestPayload(size int) string {
	return "Content-Type: text/plain\n\n" + generateRandomText(size, "a", "b")
}

// newCompressedConfig has a label and a taint, so that Build also searches the payload.
func newCompressedConfig(payload string) bootstrap.Config {
	config := cloudConfig(payload)
	config.Compress, config.AzureJSON = true, []byte(`{"vmType": "vmss"}`)
	config.Labels, config.Taints = map[string]string{"team": "data"}, []bootstrap.Taint{gpuTaint}
	if strings.HasPrefix(payload, "{") {
		config.Format, config.ExtendIgnition = bootstrap.Ignition, true
	}
	return config
}

// BenchmarkBuild has ordinary payloads, and then the slowest known ones that are accepted.
func BenchmarkBuild(b *testing.B) {
	const header, largest = "#cloud-config\n", 4<<20 - 1000
	ignition := func(items string) string { return `{"ignition":{"version":"3.3.0"},"x":[` + items + `""]}` }
	for _, c := range []struct{ name, payload string }{
		{"kubeadm", string(fixture.Read(b, "payloads/kubeadm-join.cloud-config.yaml"))},
		{"Ignition", string(fixture.Read(b, "payloads/kubeadm-join.ignition-2.3.json"))},
		{"130 KB", string(nodetest.CloudConfig(130_000, 50))},
		{"best level", string(nodetest.CloudConfig(360_000, 0))},
		{"two letters", generateSlowestPayload(400_000)},
		{"two letters and 4 MiB", generateSlowestPayload(360_000) + strings.Repeat("#", largest-360_000)},
		{"4 MiB of two words", header + generateRandomText(3_400_000, "aaaaaaaaaaaaaaa\n", "aaaaaaaaaaaaaab\n")},
		{"4 MiB of non-ASCII", header + strings.Repeat("é\n", largest/3)},
		{"4 MiB of search terms", header + strings.Repeat("k0s k8s node-taint a:NoSchedule ExecStart=\n", largest/43)},
		{"4 MiB in MIME 8 deep", nestedMessage(8, strings.Repeat("é\n", largest/3))},
		{"4 MiB of Ignition strings", ignition(strings.Repeat(`"data:,%41",`, largest/12))},
	} {
		config := newCompressedConfig(c.payload)
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.payload)))
			for b.Loop() {
				build(b, config)
			}
		})
	}
}

// BenchmarkPrepare is a reconcile with unchanged bootstrap data, which arrives as a new copy.
func BenchmarkPrepare(b *testing.B) {
	payload := generateSlowestPayload(400_000)
	previous := bootstrap.Prepare(newCompressedConfig(payload), bootstrap.Payload{})
	reconciled := newCompressedConfig(payload)
	for b.Loop() {
		config := reconciled
		config.Payload = bootstrap.Prepare(config, previous)
		build(b, config)
	}
}

// BenchmarkScaling grows the labels, a plain payload and a compressed one tenfold.
func BenchmarkScaling(b *testing.B) {
	run := func(name string, size int, config bootstrap.Config) {
		config.Compress = true
		b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
			for b.Loop() {
				build(b, config)
			}
		})
	}
	for _, factor := range []int{1, 10} {
		run("labels", 200*factor, withLabels(200*factor, "k%d"))
		run("plain", 4000*factor, cloudConfig(nodetest.CloudConfig(4000*factor, 50)))
		run("compressed", 400_000*factor, cloudConfig(bytes.Repeat(nodetest.CloudConfig(4000, 50), 100*factor)))
	}
}
