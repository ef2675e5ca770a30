package capz

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func readTestFile(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// formatConversion returns the findings as comments, followed by the manifest.
func formatConversion(t *testing.T, text []byte) string {
	t.Helper()
	conversion, err := Convert(text, "-ss")
	if err != nil {
		t.Fatal(err)
	}
	var output []byte
	for _, finding := range conversion.Findings {
		output = fmt.Appendf(output, "# %s\n", finding)
	}
	return string(append(output, conversion.Manifest...))
}

func TestConvertMatchesGoldenFiles(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("got %v and %v, want manifests", paths, err)
	}
	for _, path := range paths {
		got, goldenPath := formatConversion(t, readTestFile(t, path)), strings.TrimSuffix(path, ".yaml")+".golden"
		if *update {
			if err := os.WriteFile(goldenPath, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got != string(readTestFile(t, goldenPath)) || strings.Contains(got, "s3cr3t") {
			t.Errorf("%s differs from its golden file or shows a secret:\n%s", path, got)
		}
	}
}

// These fields exclude those of every-supported-field.yaml.
func TestConvertAlternativeFields(t *testing.T) {
	const gallery, sshKey, diskSize = "gallery: g, name: n, version: 1.2.3", `sshPublicKey: ""`, "diskSizeGB: 30"
	const privateID = "image_id: /subscriptions/s/resourceGroups/r" +
		"/providers/Microsoft.Compute/galleries/g/images/n/versions/1.2.3"
	for _, c := range []struct{ old, replacement, want string }{
		{sshKey, "image: {id: /communityGalleries/c/images/n}", "image_id: /communityGalleries/c/images/n\n"},
		{sshKey, "image: {computeGallery: {" + gallery + "}}", "/communityGalleries/g/images/n/versions/1.2.3"},
		{sshKey, "image: {computeGallery: {subscriptionID: s, resourceGroup: r, " + gallery + "}}", privateID},
		{sshKey, "image: {sharedGallery: {subscriptionID: s, resourceGroup: r, " + gallery + "}}", privateID},
		{sshKey, "image: {computeGallery: {plan: {publisher: p, offer: o, sku: k}, " + gallery + "}}",
			"name: k\n      product: o"},
		{sshKey, "image: {sharedGallery: {publisher: p, offer: o, sku: k, " + gallery + "}}",
			"name: k\n      product: o"},
		{sshKey, "spotVMOptions: {}", "spot: true"},
		{sshKey, "spotVMOptions: {maxPrice: -1}", "spot_max_price: -1"},
		{sshKey, "terminateNotificationTimeout: 5", "vm_size"},
		{sshKey, "subnetName: node-subnet", "subnetName: node-subnet"},
		{sshKey, "acceleratedNetworking: false", "accelerated_networking: false"},
		{diskSize, "diffDiskSettings: {option: Local, placement: NvmeDisk}", "os_disk_ephemeral: NvmeDisk"},
		{"storageAccountType: Premium_LRS", "securityProfile: {securityEncryptionType: VMGuestStateOnly}",
			"confidential_vm: VMGuestStateOnly"},
		{"  files:", "  format: ignition\n  files:", "extend_ignition: true"},
	} {
		text := strings.Replace(
			string(readTestFile(t, "testdata/machinepool.yaml")),
			c.old,
			strings.ReplaceAll(c.replacement, "name: n", `name: "n"`),
			1,
		)
		if got := formatConversion(
			t,
			[]byte(text),
		); !strings.Contains(got, c.want) ||
			strings.Contains(got, "unsupported") {
			t.Errorf("%s: want %q and nothing unsupported in\n%s", c.replacement, c.want, got)
		}
	}
}

func TestConvertIgnoresEncodingAndLineEndings(t *testing.T) {
	clean := readTestFile(t, "testdata/machinepool.yaml")
	windows := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string][]byte{
		"CRLF": windows, "UTF-8 with a BOM": append([]byte("\uFEFF"), clean...), "UTF-16": utf16,
		"empty documents": fmt.Appendf(nil, "---\n# comment\n---\n%s---\n", clean),
	} {
		if got := formatConversion(t, text); got != formatConversion(t, clean) {
			t.Errorf("%s: the result differs:\n%s", name, got)
		}
	}
}

func TestConvertRejectsInvalidManifests(t *testing.T) {
	clean := string(readTestFile(t, "testdata/machinepool.yaml"))
	for want, text := range map[string]string{
		"has no AzureMachinePool":           "",
		"document 1: it is not an object":   "[s3cr3t]",
		"document 2: yaml":                  "kind: A\n---\n{",
		"exceeds the limit":                 strings.Repeat("#", MaxManifestSize+1),
		"no MachinePool in the manifest":    strings.Replace(clean, "kind: MachinePool", "kind: Other", 1),
		"KubeadmConfig demo-mp-0 is not in": strings.Replace(clean, "\nkind: KubeadmConfig", "\nkind: Other", 1),
		"spec.replicas":                     strings.Replace(clean, "replicas: 2", "replicas: ${COUNT}", 1),
		"expected v1beta1 or v1beta2": strings.Replace(clean,
			": cluster.x-k8s.io/v1beta1", ": cluster.x-k8s.io/v1alpha3", 1),
		`key "diskSizeGB" already set in map`: strings.Replace(clean, "osType: Linux", "diskSizeGB: 40", 1),
	} {
		if _, err := Convert(
			[]byte(text),
			"-ss",
		); !strings.Contains(fmt.Sprint(err), want) ||
			strings.Contains(fmt.Sprint(err), "s3cr3t") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
