package bootstrap_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

func cloudConfig[T string | []byte](payload T) bootstrap.Config {
	return bootstrap.Config{Payload: bootstrap.NewPayload([]byte(payload)), Format: bootstrap.CloudConfig}
}

func build(t fixture.T, c bootstrap.Config) bootstrap.CustomData {
	t.Helper()
	data, err := bootstrap.Build(c)
	fixture.Check(t, err)
	return data
}

func TestHook(t *testing.T) { nodetest.HookSuite(t, "sh") }

func TestPayloadsAsPeopleWriteThem(t *testing.T) {
	const plain = "#cloud-config\nruncmd: [größe — 日本]\n"
	multipart := func(boundary, part string) string {
		return "Content-Type: multipart/mixed; boundary=\"" + boundary + "\"\r\nMIME-Version: 1.0\r\n\r\n--" + boundary + "\r\n" + part + "\r\n--" + boundary + "--\r\n"
	}
	for _, c := range []struct{ why, payload, wantType, want string }{
		{"non-ASCII", plain, "text/plain", plain},
		{"CRLF", "#cloud-config\r\na: b\r\n", "text/plain", "#cloud-config\r\na: b\r\n"},
		{"a BOM and blank lines go", "\uFEFF\r\n \n" + plain, "text/plain", plain},
		{"gzip is unpacked", string(nodetest.Gzip(t, []byte("\uFEFF"+plain))), "text/plain", plain},
		{"a shell script", "#!/bin/sh\necho hi", "text/plain", "#!/bin/sh\necho hi"},
		{"a config that mentions MIME", "#cloud-config\nMIME-Version: 1.0\n\n", "text/plain", "#cloud-config\nMIME-Version: 1.0\n\n"},
		{"a MIME message is nested", multipart("b", "Content-Type: text/x-shellscript\r\n\r\n#!/bin/sh\n"), "text/x-shellscript", "#!/bin/sh\n"},
		{"even with our boundary", multipart("=_captf", "Content-Type: text/cloud-config\r\n\r\na: b"), "text/cloud-config", "a: b"},
		{"its raw non-ASCII is encoded", multipart("b", multipart("c", "Content-Type: text/cloud-config\r\nContent-Transfer-Encoding: 8bit\r\n\r\n"+plain)), "text/cloud-config", plain},
		{"a message of one part", "MIME-Version: 1.0\nContent-Type: text/cloud-config\n\n" + plain, "text/cloud-config", plain},
	} {
		data := build(t, cloudConfig(c.payload))
		hook, err := bootstrap.Hook(nil, nil)
		fixture.Check(t, err)
		want := []nodetest.Part{{Type: "text/cloud-boothook", Body: string(hook)}, {Type: c.wantType, Body: c.want}}
		if diff := cmp.Diff(want, nodetest.Parts(t, data.Bytes())); diff != "" || !data.Recognized() {
			t.Errorf("%s: recognized %t: %s", c.why, data.Recognized(), diff)
		}
		if slices.Max(data.Bytes()) > '~' {
			t.Errorf("%s: the message is not ASCII", c.why)
		}
	}
	if build(t, cloudConfig("runcmd: [reboot]\n\n")).Recognized() {
		t.Error("a config with no header is recognized")
	}
}

func TestRefusalsGiveTheCauseAndQuoteNothing(t *testing.T) {
	const secret = "s3cr3t"
	packed := nodetest.Gzip(t, []byte("#cloud-config\n"+secret))
	ignition := func(payload string, extend bool, labels map[string]string) bootstrap.Config {
		return bootstrap.Config{Payload: bootstrap.NewPayload([]byte(payload)), Format: bootstrap.Ignition, ExtendIgnition: extend, Labels: labels}
	}
	const spec3 = `{"ignition":{"version":"3.3.0"},"x":"` + secret + `"}`
	team := map[string]string{"team": "data"}
	for _, c := range []struct {
		config bootstrap.Config
		cause  string
	}{
		{cloudConfig(""), "empty"},
		{cloudConfig("\uFEFF \n"), "empty"},
		{cloudConfig(nodetest.Gzip(t, nil)), "empty"},
		{bootstrap.Config{Payload: bootstrap.PayloadFromBase64("#" + secret), Format: bootstrap.CloudConfig}, "not base64"},
		{cloudConfig("#cloud-config\n\xe9" + secret), "UTF-8"},
		{cloudConfig(packed[:len(packed)-3]), "broken gzip"},
		{cloudConfig(append(bytes.Clone(packed), secret+secret...)), "broken gzip"},
		{cloudConfig("\n" + spec3), "bootstrap_format"},
		{cloudConfig("Content-Type: multipart/mixed; boundary=b\n\n--b\n" + secret + "\n\n--b--"), "broken MIME"},
		{cloudConfig("Content-Type: multipart/mixed; boundary=b\n\n" + secret), "broken MIME"},
		{bootstrap.Config{Payload: bootstrap.NewPayload(packed), Format: "shell"}, "no bootstrap format"},
		{bootstrap.Config{Payload: bootstrap.NewPayload(packed), Format: bootstrap.CloudConfig, AzureJSON: []byte("\nCAPTF_EOF\n")}, "not JSON"},
		{ignition(string(nodetest.Gzip(t, []byte(spec3))), false, nil), "extend_ignition"},
		{ignition(spec3, false, team), "extend_ignition"},
		{ignition("#cloud-config\n"+secret, true, nil), "ignition.version"},
		{ignition(`{"ignition":{"version":"2.2.0"}}`, true, nil), "unknown Ignition spec version (2.2.0)"},
		{ignition(`{"ignition":{"version":"`+secret+`"}}`, true, nil), "unknown Ignition spec version"},
	} {
		data, err := bootstrap.Build(c.config)
		if fixture.WantError(t, c.cause, err, c.cause); strings.Contains(err.Error(), secret) || data.Len() > 0 {
			t.Errorf("%s: got %v, %v", c.cause, data, err)
		}
	}
}

func TestUnpackingStopsAt4MiB(t *testing.T) {
	exact := append([]byte("#cloud-config\n"), bytes.Repeat([]byte("#"), 4<<20-14)...)
	build(t, cloudConfig(nodetest.Gzip(t, exact)))

	bomb := cloudConfig(bytes.Repeat(nodetest.Gzip(t, exact), 250)) // members add up to a gigabyte
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := bootstrap.Build(bomb)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, bootstrap.ErrTooLarge) || used > 64<<20 {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}

func TestExactlyAtTheLimit(t *testing.T) {
	ignition := func(size int) bootstrap.Config {
		const start = `{"ignition":{"version":"3.3.0"}}`
		return bootstrap.Config{Payload: bootstrap.NewPayload([]byte(start + strings.Repeat(" ", size-len(start)))), Format: bootstrap.Ignition}
	}
	// Base64 grows in fours, and a nested message byte by byte.
	nested := func(padding int) bootstrap.Config {
		return cloudConfig("Content-Type: text/cloud-config\n\n" + strings.Repeat("#", padding))
	}
	overhead := build(t, nested(0)).Len()
	for format, sized := range map[string]func(int) bootstrap.Config{
		"Ignition": ignition,
		"MIME":     func(size int) bootstrap.Config { return nested(size - overhead) },
	} {
		if data := build(t, sized(65535)); data.Len() != 65535 || len(data.Base64()) != 87380 {
			t.Errorf("%s: %v", format, data)
		}
		_, err := bootstrap.Build(sized(65536))
		if fixture.WantError(t, format, err, "65536", "65535", "smaller"); !errors.Is(err, bootstrap.ErrTooLarge) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

// TestCapacity measures the figures in docs/custom-data.md.
func TestCapacity(t *testing.T) {
	testkit.SkipUnlessLong(t)
	e, err := exports.Parse(fixture.Encode(t, fixture.Decode[map[string]any](t, fixture.Inputs(t, "{}"))["captf_cluster_outputs"]))
	fixture.Check(t, err)
	azureJSON, err := e.AzureJSON()
	fixture.Check(t, err)
	for _, c := range []struct {
		compress              bool
		certificates, atLeast int
	}{{false, 50, 45_900}, {true, 100, 85_000}, {true, 50, 130_000}, {true, 0, 360_000}} {
		whole := nodetest.CloudConfig(1<<19, c.certificates)
		capacity := 100 * sort.Search(len(whole)/100, func(n int) bool {
			config := cloudConfig(whole[:100*(n+1)])
			config.AzureJSON, config.Labels, config.Compress = azureJSON, map[string]string{"team": "data"}, c.compress
			_, err := bootstrap.Build(config)
			return err != nil
		})
		if t.Logf("compress %t, %d%% certificates: %d bytes", c.compress, c.certificates, capacity); capacity < c.atLeast {
			t.Errorf("want at least %d", c.atLeast)
		}
	}
}

func TestCompressionIsOnlyForWhatWouldNotFit(t *testing.T) {
	large := nodetest.CloudConfig(100_000, 50)
	_, err := bootstrap.Build(cloudConfig(large))
	fixture.WantError(t, "not asked for", err, "compress_bootstrap")

	asked, small := cloudConfig(large), cloudConfig("#cloud-config\n")
	asked.Compress, small.Compress = true, true
	if a, b := build(t, asked), build(t, cloudConfig(nodetest.Gzip(t, large))); a.Digest() != b.Digest() || !bytes.Equal(a.Bytes(), b.Bytes()) {
		t.Errorf("a payload that arrived gzipped gives %v, and one compressed on request %v", b, a)
	}
	if data := build(t, small); !bytes.HasPrefix(data.Bytes(), []byte("MIME-Version")) || data.Digest() != fmt.Sprintf("%x", sha256.Sum256(data.Bytes())) {
		t.Errorf("a message that fits became %v", data)
	}
	// It is pinned, so a compressor that writes other bytes would show here if it counted.
	const digest = "051dd7806c01074b2de88864d3ffc8888be870010b9d084ae3e5f1e2cd14e338"
	if got := build(t, asked).Digest(); got != digest {
		t.Errorf("the digest is %s; a change rewrites every pool's model once", got)
	}
}

func TestThePayloadComesBackByteForByte(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{14, 14, 44_000, 60_000, 200_000}).Draw(t, "size")
		payload := string(nodetest.CloudConfig(size, 50)) + nodetest.Text().Draw(t, "text")
		config := cloudConfig(payload)
		config.Labels, config.AzureJSON, config.Compress = nodetest.Labels().Draw(t, "labels"), nodetest.AzureJSON().Draw(t, "config"), rapid.Bool().Draw(t, "compress")

		data, err := bootstrap.Build(config)
		if errors.Is(err, bootstrap.ErrTooLarge) && (size == 200_000 || (size > 14 && !config.Compress)) {
			return
		}
		fixture.Check(t, err)
		if parts := nodetest.Parts(t, data.Bytes()); len(parts) != 2 || parts[1].Body != payload || data.Len() > 65535 {
			t.Fatalf("%v has %d parts, or another payload", data, len(parts))
		}
		if again := build(t, config); !bytes.Equal(data.Bytes(), again.Bytes()) || !data.Equal(again) {
			t.Fatalf("equal configs give %v and %v", data, again)
		}
	})
}

func TestIgnitionGoesInUnchanged(t *testing.T) {
	payload := fixture.Read(t, "payloads/kubeadm-join.ignition-2.3.json")
	data := build(t, bootstrap.Config{
		Payload: bootstrap.NewPayload(payload), Format: bootstrap.Ignition, AzureJSON: []byte("{}"), Labels: map[string]string{"k8s.io/dropped": ""},
	})
	if !bytes.Equal(data.Bytes(), payload) || !data.Recognized() {
		t.Errorf("got %v", data)
	}
}

func TestIgnitionWrapperCarriesThePayload(t *testing.T) {
	type source struct{ Source, Compression string }
	type wrapper struct {
		Ignition struct {
			Version string
			Config  struct{ Append, Merge []source }
		}
		Storage struct{ Files []struct{ Path string } }
	}
	for _, c := range []struct {
		version     string
		padding     int
		compression string
		fits        bool
	}{{"2.3.0", 0, "", true}, {"3.0.0", 0, "", true}, {"3.3.0", 60_000, "gzip", true}, {"3.0.0", 60_000, "", false}, {"2.3.0", 60_000, "", false}} {
		payload := []byte(`{"ignition": {"version": "` + c.version + `"}}` + strings.Repeat("\n", c.padding))
		data, err := bootstrap.Build(bootstrap.Config{
			Payload: bootstrap.NewPayload(nodetest.Gzip(t, payload)), Format: bootstrap.Ignition, ExtendIgnition: true,
			AzureJSON: []byte("{}"), Labels: map[string]string{"team": "data"},
		})
		if !c.fits && errors.Is(err, bootstrap.ErrTooLarge) {
			continue
		}
		fixture.Check(t, err)
		w := fixture.Decode[wrapper](t, data.Bytes())
		child := append(w.Ignition.Config.Append, w.Ignition.Config.Merge...)[0]
		if !c.fits || w.Ignition.Version != c.version || child.Compression != c.compression ||
			len(w.Storage.Files) != 5 || !bytes.Equal(nodetest.Gunzip(t, nodetest.DataURL(t, child.Source)), payload) {
			t.Errorf("%+v gave %+v", c, w)
		}
	}
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		why, key, value string
		valid, dropped  bool
	}{
		{"the longest", strings.Repeat("a", 253) + "/" + strings.Repeat("A", 63), strings.Repeat("v", 63), true, false},
		{"a role", "node-role.kubernetes.io/batch", "", true, true},
		{"a subdomain of an allowed prefix", "x.node.kubernetes.io/a", "", true, false},
		{"a lookalike", "xk8s.io/a", "", true, false},
		{"a domain with no name is a name", "kubernetes.io", "", true, false},
		{"an upper-case prefix", "Example.com/a", "", false, false},
		{"two slashes", "a/b/c", "", false, false},
		{"an empty prefix", "/a", "", false, false},
		{"a newline at the end", "a", "b\n", false, false},
		{"a command", "a", "$(reboot)", false, false},
	} {
		labels := map[string]string{c.key: c.value}
		_, err := bootstrap.Hook(nil, labels)
		if diff := cmp.Diff([]bool{c.valid, c.valid, c.dropped}, []bool{bootstrap.CheckLabels(labels) == nil, err == nil, len(bootstrap.DroppedLabels(labels)) > 0}); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
}

func FuzzBuild(f *testing.F) {
	f.Add([]byte("#cloud-config\na: é \n"), false)
	f.Add([]byte("Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain\n\né\n--b--\n"), false)
	f.Add(fixture.Read(f, "payloads/rke2-agent.cloud-config.yaml.gz"), false)
	f.Add([]byte(`{"ignition":{"version":"3.3.0"},"storage":{"files":[{"path":"/a"}]}}`), true)
	f.Fuzz(func(t *testing.T, payload []byte, ignition bool) {
		config := cloudConfig(payload)
		if ignition {
			config.Format, config.ExtendIgnition = bootstrap.Ignition, true
		}
		data, err := bootstrap.Build(config)
		if err != nil {
			return
		}
		if data.Len() == 0 || data.Len() > bootstrap.MaxSize {
			t.Fatalf("got %v", data)
		}
		if !ignition && payload[0] == '#' && nodetest.Parts(t, data.Bytes())[1].Body != string(payload) {
			t.Fatal("the payload changed")
		}
	})
}
