package conformance

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	ignition3 "github.com/coreos/ignition/v2/config"
	latest "github.com/coreos/ignition/v2/config/v3_6_experimental"
	ignition2 "github.com/flatcar/ignition/config/v2_3"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

// Only the parsers run here. Ignition's fetch stage would probe a metadata address.

func wantMode(content string) int {
	if mode, ok := nodetest.AzureJSONModes[content]; ok {
		return int(mode)
	}
	return 0o644
}

// unwrap2 returns a 2.3 wrapper's child and files.
func unwrap2(t fixture.T, data []byte) ([]byte, nodetest.Files) {
	wrapper, report, err := ignition2.Parse(data)
	if err != nil || len(report.Entries) > 0 {
		t.Fatalf("the wrapper: %v: %v", err, report)
	}
	child := nodetest.DataURL(t, wrapper.Ignition.Config.Append[0].Source)
	// The kubeadm sample has a warning of its own, for an empty "tls" key.
	if _, report, err := ignition2.Parse(child); err != nil || report.IsFatal() {
		t.Fatalf("the child: %v: %v", err, report)
	}
	files := nodetest.Files{}
	for _, f := range wrapper.Storage.Files {
		files[f.Path[1:]] = string(nodetest.DataURL(t, f.Contents.Source))
		if f.Append || f.Filesystem != "root" || ptr.Value(f.Mode) != wantMode(files[f.Path[1:]]) {
			t.Fatalf("%+v", f)
		}
	}
	return child, files
}

// unwrap3 is unwrap2 for 3.x. It also merges the two as a node would.
func unwrap3(t fixture.T, data []byte) ([]byte, nodetest.Files) {
	wrapper, report, err := ignition3.Parse(data)
	if err != nil || len(report.Entries) > 0 {
		t.Fatalf("the wrapper: %v: %v", err, report)
	}
	source := wrapper.Ignition.Config.Merge[0]
	child := nodetest.DataURL(t, *source.Source)
	if ptr.Value(source.Compression) == "gzip" {
		child = nodetest.Gunzip(t, child)
	}
	parsed, report, err := ignition3.Parse(child)
	if err != nil || len(report.Entries) > 0 {
		t.Fatalf("the child: %v: %v", err, report)
	}
	if _, report, err := latest.Parse(fixture.Encode(t, latest.Merge(wrapper, parsed))); err != nil {
		t.Fatalf("merged: %v: %v", err, report)
	}
	files := nodetest.Files{}
	for _, f := range wrapper.Storage.Files {
		files[f.Path[1:]] = string(nodetest.DataURL(t, *f.Contents.Source))
		if f.Contents.Compression != nil || !ptr.Value(f.Overwrite) || len(f.Append) > 0 ||
			ptr.Value(f.Mode) != wantMode(files[f.Path[1:]]) {
			t.Fatalf("%+v", f)
		}
	}
	return child, files
}

// checkWrapper checks that the wrapper carries payload, and writes the files that the boot hook writes for c.
func checkWrapper(t fixture.T, directory, version string, payload []byte, c bootstrap.Config) {
	c.Format, c.ExtendIgnition = bootstrap.Ignition, true
	data, err := bootstrap.Build(c)
	fixture.Check(t, err)
	unwrap := unwrap3
	if version == "2.3.0" {
		unwrap = unwrap2
	}
	child, files := unwrap(t, data.Bytes())

	hook, err := c.Hook()
	fixture.Check(t, err)
	want := nodetest.NewNode(t, directory, []string{"sh"}, nil).Boot(hook)
	if diff := cmp.Diff(want, files); diff != "" || !bytes.Equal(child, payload) || !bytes.Contains(data.Bytes(), []byte(`"version":"`+version+`"`)) {
		t.Fatalf("%s: the files, the child or the version differ: %s", version, diff)
	}
}

func TestIgnitionAcceptsTheSamples(t *testing.T) {
	directory := t.TempDir()
	for version, name := range map[string]string{"2.3.0": "kubeadm-join.ignition-2.3.json", "3.3.0": "rke2-agent.ignition-3.3.json"} {
		payload := fixture.Read(t, "payloads/"+name)
		for _, arrived := range [][]byte{payload, nodetest.Gzip(t, payload)} {
			for config := range nodetest.AzureJSONModes {
				checkWrapper(t, directory, version, payload, bootstrap.Config{
					Payload: bootstrap.NewPayload(arrived), AzureJSON: []byte(config),
					Labels: map[string]string{"team": "data"},
				})
			}
		}
	}
}

func TestIgnitionAcceptsEachWrapper(t *testing.T) {
	directory := t.TempDir()
	for _, version := range []string{"2.3.0", "3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", "3.5.0"} {
		t.Run(version, func(t *testing.T) {
			proptest.Check(t, func(t *rapid.T) {
				filesystem, padding := "", 0
				if version == "2.3.0" {
					filesystem = `"filesystem":"root",`
				} else if version != "3.0.0" {
					padding = rapid.SampledFrom([]int{0, 70_000}).Draw(t, "padding")
				}
				path := rapid.SampledFrom([]string{"/etc/demo", "/" + nodetest.AzureJSONFile}).Draw(t, "path")
				payload := fmt.Appendf(nil, `{"ignition":{"version":%q},"storage":{"files":[{%s"path":%q,"mode":384,"contents":{"source":"data:,mine"}}]}}%s`,
					version, filesystem, path, strings.Repeat(" ", padding))
				checkWrapper(t, directory, version, payload, bootstrap.Config{
					Payload:   bootstrap.NewPayload(payload),
					AzureJSON: nodetest.AzureJSON().Draw(t, "config"),
					Labels:    rapid.SampledFrom([]map[string]string{nil, {"team": ""}, {"team": "data", "k8s.io/dropped": ""}}).Draw(t, "labels"),
					Taints:    nodetest.Taints().Draw(t, "taints"),
					Compress:  true,
				})
			})
		})
	}
}
