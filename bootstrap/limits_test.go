package bootstrap_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

func withLabels(n int, format string) bootstrap.Config {
	c := cloudConfig("#cloud-config\n")
	c.Labels = map[string]string{}
	for i := range n {
		c.Labels[fmt.Sprintf(format, i)] = "v"
	}
	return c
}

const multipartHeader = "Content-Type: multipart/mixed; boundary=b\n\n"

func nestedMessage(depth int, body string) string {
	var open, closing string
	for i := range depth {
		open += fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%d.\n\n--b%[1]d.\n", i)
		closing = fmt.Sprintf("\n--b%d.--\n", i) + closing
	}
	return open + "Content-Type: text/plain\n\n" + body + closing
}

type oversized struct {
	why, limit string
	mebibytes  uint64
	config     bootstrap.Config
}

func oversizedConfigs(t fixture.T) []oversized {
	// Two letters in random order are the slowest text for gzip.
	random, slow := rand.New(rand.NewPCG(1, 2)), []byte("#cloud-config\n") //nolint:gosec // seeded test data
	for len(slow) < 4<<20 {
		slow = append(slow, "ab"[random.IntN(2)])
	}
	longConfig := cloudConfig("#cloud-config\n")
	longConfig.AzureJSON = []byte(`"` + strings.Repeat("a", 4<<20) + `"`)
	ignition := cloudConfig(`{"ignition":{"version":"3.3.0"},"storage":{"files":[` + strings.Repeat("{},", 1<<20) + `{}]}}`)
	ignition.Format = bootstrap.Ignition
	return []oversized{
		{"300,000 labels", "limit is 2000", 1, withLabels(300_000, "k%d")},
		{"labels above the limit of one argument", "limit is 122880", 8, withLabels(2000, "%063d")},
		{"2,000 bad labels", "more faults", 8, withLabels(2000, "bad key %d")},
		{"labels that fill the message", "the labels and cloud_provider_config", 8, withLabels(2000, "example.com/label-%d")},
		{"4 MB of azure.json", "limit is 1048576", 1, longConfig},
		{"a payload of 16 MiB", "4 MiB", 1, cloudConfig(make([]byte, 16<<20))},
		{"a gzip bomb", "4 MiB", 32, cloudConfig(bytes.Repeat(nodetest.Gzip(t, make([]byte, 1<<20)), 1000))},
		{"text that is slow to compress", "65535", 96, cloudConfig(nodetest.Gzip(t, slow))},
		{"MIME 1,000 deep", "8 deep", 8, cloudConfig(nestedMessage(1000, "a"))},
		{"4 MB in MIME 8 deep", "65535", 256, cloudConfig(nestedMessage(8, strings.Repeat("é\n", 1_300_000)))},
		{"500,000 MIME parts", "1000 MIME parts", 16, cloudConfig(multipartHeader + strings.Repeat("--b\n\na\n", 500_000))},
		{"a million MIME headers", "262144 bytes", 32, cloudConfig("MIME-Version: 1.0\n" + strings.Repeat("a:\n", 1<<20) + "\na")},
		{"headers spread over parts", "262144 bytes", 32, cloudConfig(multipartHeader + strings.Repeat("--b\n"+strings.Repeat("a:\n", 2000)+"\na\n", 600))},
		{"a million Ignition files", "65535", 16, ignition},
	}
}

func TestOversizedInputsAreRefusedCheaply(t *testing.T) {
	for _, c := range oversizedConfigs(t) {
		guard.Refusal(t, c.why, c.limit, c.mebibytes, func() error {
			_, err := bootstrap.Build(c.config)
			return err
		})
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, c := range oversizedConfigs(b) {
		b.Run(c.why, func(b *testing.B) {
			for b.Loop() {
				if _, err := bootstrap.Build(c.config); err == nil {
					b.Fatal("it was accepted")
				}
			}
		})
	}
}

func TestInputsAtTheLimitsAreTaken(t *testing.T) {
	for _, c := range []bootstrap.Config{
		withLabels(2000, "k%d"),
		cloudConfig(multipartHeader + strings.Repeat("--b\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n", 1000)),
		cloudConfig(nestedMessage(8, "é")),
	} {
		c.Compress = true
		build(t, c)
	}
}

func TestAConfigHidesTheSecretsInAzureJSON(t *testing.T) {
	const secret = "s3cr3t-of-the-client"
	for _, text := range []string{`{"cloud":"a","x":[{"AADClientSecret":"%s"}]}`, `{"aadClientCertPassword":"%s`} {
		c := cloudConfig("#cloud-config\n")
		c.AzureJSON, c.Labels = fmt.Appendf(nil, text, secret), map[string]string{"team": "data"}
		guard.Hidden(t, c, secret, "%v", "%+v", "%#v", "%s", "%q", "%x")
		if !bytes.Contains(c.AzureJSON, []byte(secret)) || !strings.Contains(c.String(), "team:data") {
			t.Errorf("printing changed the config, or hid too much: %v", c)
		}
		c.AzureJSON = append(c.AzureJSON, ',')
		_, err := bootstrap.Build(c)
		fixture.WantError(t, "broken JSON", err, "not JSON")
		guard.Hidden(t, err, secret, "%v", "%#v")
	}
}

func TestTheIgnitionWrapperKeepsASecretForRoot(t *testing.T) {
	type file struct {
		Path string
		Mode uint32
	}
	for _, version := range []string{"2.3.0", "3.3.0"} {
		for config, mode := range nodetest.AzureJSONModes {
			data := build(t, bootstrap.Config{
				Payload: bootstrap.NewPayload([]byte(`{"ignition":{"version":"` + version + `"}}`)), Format: bootstrap.Ignition,
				ExtendIgnition: true, AzureJSON: []byte(config), Labels: map[string]string{"team": "data"},
			})
			got := fixture.Decode[struct{ Storage struct{ Files []file } }](t, data.Bytes()).Storage.Files
			want := []file{
				{"/" + nodetest.AzureJSONFile, uint32(mode)}, {"/" + nodetest.FlagsScriptFile, 0o644},
				{"/" + nodetest.DropInFile, 0o644}, {"/" + nodetest.RKE2File, 0o644}, {"/" + nodetest.K3sFile, 0o644},
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s with %s: got %v", version, config, got)
			}
		}
	}
}
