package conformance

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

const hostname = "node-000001" // as in testdata/batch.py

type writtenFile struct{ Path, Content string }

// reading is what cloud-init made of one message.
type reading struct {
	Parts []struct {
		Payload []byte `json:"payload_base64"`
	}
	Boothooks, Scripts, Warnings []string
	CloudConfig                  struct {
		WriteFiles []writtenFile `json:"write_files"`
	} `json:"cloud_config"`
	Error string
}

func cloudInit(t *testing.T, messages [][]byte) (readings []reading) {
	args, dir := []string{"testdata/batch.py"}, t.TempDir()
	for i, message := range messages {
		args = append(args, filepath.Join(dir, strconv.Itoa(i)))
		fixture.Check(t, os.WriteFile(args[i+1], message, 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "/usr/bin/python3", args...)
	cmd.Env, cmd.Stderr = []string{"PYTHONPATH=" + tool(t, "root/usr/lib/python3/dist-packages"), "LANG=C.UTF-8"}, os.Stderr
	out, err := cmd.Output()
	fixture.Check(t, err)
	for line := range bytes.Lines(out) {
		readings = append(readings, fixture.Decode[reading](t, line))
	}
	if len(readings) != len(messages) {
		t.Fatalf("%d readings of %d messages", len(readings), len(messages))
	}
	return readings
}

// delivery is a config and what must reach the node.
type delivery struct {
	config  bootstrap.Config
	parts   []string
	files   []writtenFile
	scripts []string
}

func build(t *testing.T, c bootstrap.Config) []byte {
	t.Helper()
	data, err := bootstrap.Build(c)
	fixture.Check(t, err)
	return data.Bytes()
}

// checkParts checks all but the merged config.
func (d delivery) checkParts(t *testing.T, got reading) string {
	hook, err := d.config.Hook()
	fixture.Check(t, err)
	var parts []string
	for _, part := range got.Parts {
		parts = append(parts, string(part.Payload))
	}
	return got.Error + strings.Join(got.Warnings, "\n") + cmp.Diff([]string{string(hook)}, got.Boothooks) +
		cmp.Diff(append([]string{string(hook)}, d.parts...), parts) + cmp.Diff(d.scripts, got.Scripts, cmpopts.EquateEmpty())
}

func TestCloudInitReadsTheSamples(t *testing.T) {
	for name, files := range map[string]int{"kubeadm-join.cloud-config.yaml": 4, "rke2-agent.cloud-config.yaml": 3, "rke2-agent.cloud-config.yaml.gz": 3} {
		payload := fixture.Read(t, "payloads/"+name)
		d := delivery{
			config: bootstrap.Config{Payload: bootstrap.NewPayload(payload), Format: bootstrap.CloudConfig, AzureJSON: []byte(`{"a":"é"}`), Labels: map[string]string{"a": "b"}},
			parts:  []string{string(nodetest.Gunzip(t, payload))},
		}
		got := cloudInit(t, [][]byte{build(t, d.config)})[0]
		rendered := slices.ContainsFunc(got.CloudConfig.WriteFiles, func(f writtenFile) bool { return strings.Contains(f.Content, "name: '"+hostname+"'") })
		if diff := d.checkParts(t, got); diff != "" || !rendered || len(got.CloudConfig.WriteFiles) != files {
			t.Errorf("%s: rendered %t, with %d files\n%s", name, rendered, len(got.CloudConfig.WriteFiles), diff)
		}
	}
}

func drawDelivery(t *rapid.T) (d delivery) {
	flip := func(label string) bool { return rapid.Bool().Draw(t, label) }
	text := nodetest.Text().Draw(t, "text")
	d.config = bootstrap.Config{Format: bootstrap.CloudConfig, Labels: nodetest.Labels().Draw(t, "labels"), AzureJSON: nodetest.AzureJSON().Draw(t, "config"), Compress: true}
	d.config.Taints = nodetest.Taints().Draw(t, "taints")

	// Go's quoting is YAML's too, and leaves printable non-ASCII as it is.
	header, content := "#cloud-config\n", text
	if flip("jinja") {
		text = strings.ReplaceAll(text, "{", "(")
		header, text, content = "## template: jinja\n"+header, text+"{{ v1.local_hostname }}", text+hostname
	}
	config := header + "# größe — 日本 = \t \nwrite_files:\n- path: /etc/a\n  content: " + strconv.Quote(text) + "\n"
	d.files = []writtenFile{{"/etc/a", content}}
	if flip("large") {
		config += "#" + strings.ReplaceAll(string(nodetest.CloudConfig(rapid.IntRange(46_000, 70_000).Draw(t, "size"), 50)), "\n", "\n#")
	}
	if flip("CRLF") {
		config = strings.ReplaceAll(config, "\n", "\r\n")
	}

	payload, script := config, "#!/bin/sh\n# "+strconv.Quote(text)+" "
	d.parts = []string{config}
	switch rapid.SampledFrom([]string{"config", "config", "script", "message"}).Draw(t, "kind") {
	case "script":
		payload = "#!/bin/sh\n" + text + config
		d.parts, d.files, d.scripts = []string{payload}, nil, []string{payload}
	case "message":
		boundary := rapid.SampledFrom([]string{"===============1234==", "=_captf"}).Draw(t, "boundary")
		payload = fmt.Sprintf("Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n\n--%[1]s\nContent-Type: text/plain; charset=\"utf-8\"\n"+
			"Content-Transfer-Encoding: 8bit\n\n%[2]s#\n--%[1]s\nContent-Type: text/x-shellscript\n\n%[3]s\n--%[1]s--\n", boundary, config, script)
		d.parts, d.scripts = []string{config + "#", script}, []string{script}
	}
	data := []byte(rapid.SampledFrom([]string{"", "", "\uFEFF", "\n\r\n", "\uFEFF \n"}).Draw(t, "before the header") + payload)
	if flip("gzipped") {
		data, d.config.Compress = nodetest.Gzip(t, data), false
	}
	d.config.Payload = bootstrap.NewPayload(data)
	return d
}

func TestCloudInitReadsGeneratedPayloads(t *testing.T) {
	var deliveries []delivery
	var messages [][]byte
	compressed := 0
	for seed := range 600 {
		d := rapid.Custom(drawDelivery).Example(seed)
		deliveries, messages = append(deliveries, d), append(messages, build(t, d.config))
		if messages[seed][0] == 0x1f {
			compressed++
		}
	}
	for seed, got := range cloudInit(t, messages) {
		if diff := deliveries[seed].checkParts(t, got) + cmp.Diff(deliveries[seed].files, got.CloudConfig.WriteFiles); diff != "" {
			t.Fatalf("seed %d: %.2000s", seed, diff)
		}
	}
	if t.Logf("%d messages, %d of them compressed", len(messages), compressed); compressed < 100 {
		t.Error("too few are compressed")
	}
}

func TestCloudInitReadsTheEdges(t *testing.T) {
	const files = "write_files: [{path: /a, content: größe}]\n"
	for why, d := range map[string]delivery{
		"130,000 bytes that are half certificates": {parts: []string{string(nodetest.CloudConfig(130_000, 50))}},
		"an ASCII message, nested as it is":        {parts: []string{"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: text/cloud-config\r\n\r\na: b\r\n--b--", "a: b"}},
		"a message with no closing boundary":       {parts: []string{"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/cloud-config\n\n" + files, strings.TrimSpace(files)}}, // as cloud-init reads it unnested
		"a message of one part":                    {parts: []string{"MIME-Version: 1.0\nContent-Type: text/cloud-config\n\n" + files, files}},
	} {
		d.config = bootstrap.Config{Payload: bootstrap.NewPayload([]byte(d.parts[0])), Format: bootstrap.CloudConfig, Compress: true}
		d.parts = d.parts[len(d.parts)-1:]
		if diff := d.checkParts(t, cloudInit(t, [][]byte{build(t, d.config)})[0]); diff != "" {
			t.Errorf("%s: %.2000s", why, diff)
		}
	}
}
