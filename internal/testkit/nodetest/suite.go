package nodetest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

// HookSuite runs every test of the boot hook with one shell.
func HookSuite(t *testing.T, shell ...string) {
	s := suite{shell}
	t.Run("layouts", s.testLayouts)
	t.Run("modes", s.modes)
	t.Run("inherited flags", s.testInheritedFlags)
	t.Run("taint merge", s.testTaintMerge)
	t.Run("changed labels and taints", s.testChangedRegistration)
	t.Run("systemd reload", s.testSystemdReload)
	t.Run("generated configs", s.testGeneratedConfigs)
}

type suite struct{ shell []string }

const (
	config = "{\"cloud\": \"AzurePublicCloud\"}\n"
	flag   = "--node-labels=a=1,team=data"
	rke2   = "node-label+:\n- \"a=1\"\n- \"team=data\"\n"
)

var labels = map[string]string{"team": "data", "a": "1", "node-role.kubernetes.io/batch": ""}

// AzureJSONModes gives contents of azure.json with the mode that each must get.
var AzureJSONModes = map[string]os.FileMode{
	`{"aadClientSecret":"x"}` + "\n":                         0o600,
	`{"a":[{"AADCLIENTCERTPASSWORD":"x"}]}` + "\n":           0o600,
	`{"aadClientSecret":"","aadClientCertPath":"/a"}` + "\n": 0o644,
}

func renderHook(t fixture.T, azureJSON string, labels map[string]string, taints ...bootstrap.Taint) []byte {
	script, err := bootstrap.Config{AzureJSON: []byte(azureJSON), Labels: labels, Taints: taints}.Hook()
	fixture.Check(t, err)
	return script
}

// omitSystemdFiles returns files without the drop-in and its script, which are tested by running them.
func omitSystemdFiles(files Files) Files {
	delete(files, DropInFile)
	delete(files, FlagsScriptFile)
	return files
}

// testLayouts checks that the hook neither creates nor changes a file of the image or of a package.
func (s suite) testLayouts(t *testing.T) {
	for name, layout := range map[string]Files{
		"Ubuntu":                {"etc/default/kubelet": "KUBELET_EXTRA_ARGS="},
		"no kubelet package":    {"etc/default/locale": "", "etc/sysconfig/network": ""},
		"Azure Linux":           {"etc/sysconfig/kubelet": "KUBELET_EXTRA_ARGS="},
		"another drop-in":       {"etc/systemd/system/kubelet.service.d/10-kubeadm.conf": "[Service]\n"},
		"RKE2":                  {"etc/rancher/rke2/config.yaml": "token: x\n"},
		"k3s":                   {"etc/rancher/k3s/config.yaml": "token: x\n"},
		"existing azure.json":   {AzureJSONFile: "mine"},
		"azure.json of 0 bytes": {AzureJSONFile: ""},
	} {
		node := NewNode(t, t.TempDir(), s.shell, layout)
		want := Files{AzureJSONFile: config, RKE2File: rke2, K3sFile: rke2}
		maps.Copy(want, layout)
		if diff := cmp.Diff(want, omitSystemdFiles(node.Boot(renderHook(t, config, labels)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if got := node.ResolveExtraArgs(nil); got != " "+flag {
			t.Errorf("%s: got KUBELET_EXTRA_ARGS %q", name, got)
		}
	}
}

func (s suite) modes(t *testing.T) {
	for config, mode := range AzureJSONModes {
		for _, interrupted := range []bool{false, true} {
			node := NewNode(t, t.TempDir(), s.shell, nil)
			want := map[string]os.FileMode{
				AzureJSONFile: mode, DropInFile: 0o644, FlagsScriptFile: 0o644, RKE2File: 0o644, K3sFile: 0o644,
				"etc/rancher": 0o755, "etc/kubernetes": 0o755,
			}
			if interrupted { // an earlier boot left a file that anyone can read
				left := filepath.Join(node.Root, AzureJSONFile+".new")
				fixture.Check(t, os.MkdirAll(filepath.Dir(left), 0o750))
				fixture.Check(t, os.WriteFile(left, nil, 0o600))
				fixture.Check(t, os.Chmod(left, 0o644)) //nolint:gosec // this is the mode under test
				delete(want, "etc/kubernetes")
			}
			if got := node.Boot(renderHook(t, config, labels))[AzureJSONFile]; got != config {
				t.Errorf("azure.json is %q, not %q", got, config)
			}
			for name, mode := range want {
				info, err := os.Stat(filepath.Join(node.Root, name))
				if fixture.Check(t, err); info.Mode().Perm() != mode {
					t.Errorf("with %s%s has mode %o, not %o", config, name, info.Mode().Perm(), mode)
				}
			}
		}
	}
}

func (s suite) testInheritedFlags(t *testing.T) {
	node := NewNode(t, t.TempDir(), s.shell, nil)
	node.Boot(renderHook(t, "", labels))
	flags := []string{"--a=1 --b=2 ", `--a="x y" --b='\d'`, "-n *", "--node-labels=z=1"}
	for _, inherited := range append(flags, Hostile...) {
		got := node.ResolveExtraArgs(Environment{"KUBELET_EXTRA_ARGS": inherited})
		if want := inherited + " " + flag; got != want {
			t.Errorf("got KUBELET_EXTRA_ARGS %q, want %q", got, want)
		}
	}
	if _, exists := node.files()["pwned"]; exists {
		t.Error("the script executed the value of KUBELET_EXTRA_ARGS")
	}
}

func (s suite) testTaintMerge(t *testing.T) {
	const option, uninitialized = "--register-with-taints", "node.cluster.x-k8s.io/uninitialized:NoSchedule"
	node := NewNode(t, t.TempDir(), s.shell, nil)
	node.Boot(renderHook(t, "", nil, bootstrap.Taint{Key: "gpu", Value: "1", Effect: bootstrap.NoSchedule}))
	for _, c := range []struct{ name, configArgs, kubeadmArgs, extraArgs, want string }{
		{name: "no earlier flag", want: "gpu=1:NoSchedule"},
		{name: "kubeadm's flag", kubeadmArgs: "--a=b " + option + "=" + uninitialized + ",a=b:NoExecute --c",
			want: uninitialized + ",a=b:NoExecute,gpu=1:NoSchedule"},
		{name: "duplicate", kubeadmArgs: option + "=gpu=1:NoSchedule", want: "gpu=1:NoSchedule"},
		{name: "same key and effect", kubeadmArgs: option + "=gpu:NoSchedule", want: "gpu:NoSchedule"},
		{name: "same key", kubeadmArgs: option + "=gpu=2:PreferNoSchedule",
			want: "gpu=2:PreferNoSchedule,gpu=1:NoSchedule"},
		{name: "key with the same suffix", kubeadmArgs: option + "=a/gpu:NoSchedule",
			want: "a/gpu:NoSchedule,gpu=1:NoSchedule"},
		{name: "three flags", configArgs: option + "=a=1:NoExecute,b:NoExecute",
			kubeadmArgs: option + "=" + uninitialized, extraArgs: option + "=a=2:NoExecute",
			want: "a=2:NoExecute," + uninitialized + ",b:NoExecute,gpu=1:NoSchedule"},
		{name: "separate value", extraArgs: option + "\ta:NoExecute --b", want: "a:NoExecute,gpu=1:NoSchedule"},
		{name: "quotes and underscores", extraArgs: `--register_with_taints="a:NoExecute" '` + option + `=b:NoExecute'`,
			want: "b:NoExecute,a:NoExecute,gpu=1:NoSchedule"},
		{name: "empty value", extraArgs: option + "= --b", want: "gpu=1:NoSchedule"},
		{name: "empty separate value", extraArgs: option + ` "" --b`, want: "gpu=1:NoSchedule"},
	} {
		got := node.ResolveExtraArgs(Environment{
			"KUBELET_CONFIG_ARGS":  c.configArgs,
			"KUBELET_KUBEADM_ARGS": c.kubeadmArgs,
			"KUBELET_EXTRA_ARGS":   c.extraArgs,
		})
		if want := c.extraArgs + " " + option + "=" + c.want; got != want {
			t.Errorf("%s: got KUBELET_EXTRA_ARGS %q, want %q", c.name, got, want)
		}
	}
}

// testChangedRegistration boots one root with several hooks, as an image that was captured from a node would.
func (s suite) testChangedRegistration(t *testing.T) {
	node := NewNode(t, t.TempDir(), s.shell, nil)
	taints := []bootstrap.Taint{{Key: "t", Effect: bootstrap.NoExecute}}
	const taintFlag, taintList = " --register-with-taints=t:NoExecute", "node-taint+:\n- \"t:NoExecute\"\n"
	for _, c := range []struct {
		labels              map[string]string
		taints              []bootstrap.Taint
		wantArgs, wantFiles string
	}{
		{labels, taints, " " + flag + taintFlag, rke2 + taintList},
		{map[string]string{"b": ""}, nil, " --node-labels=b=", "node-label+:\n- \"b=\"\n"},
		{nil, taints, taintFlag, taintList},
	} {
		files := omitSystemdFiles(node.Boot(renderHook(t, "", c.labels, c.taints...)))
		diff := cmp.Diff(Files{RKE2File: c.wantFiles, K3sFile: c.wantFiles}, files) +
			cmp.Diff(c.wantArgs, node.ResolveExtraArgs(nil))
		if diff != "" {
			t.Error(diff)
		}
	}
	if files := node.Boot(renderHook(t, "", nil)); len(files) > 0 {
		t.Errorf("got the files %q with no labels and no taints", files)
	}
}

// testSystemdReload replaces systemctl with a shell function that logs its arguments.
func (s suite) testSystemdReload(t *testing.T) {
	const stub = "systemctl() { echo \"$*\" >>\"$CAPTF_ROOT/systemctl.log\"; }\n"
	running := NewNode(t, t.TempDir(), s.shell, Files{"run/systemd/system/": ""})
	for _, c := range []struct {
		name        string
		node        Node
		labels      map[string]string
		reloadCount int
	}{
		{"systemd is not running", NewNode(t, t.TempDir(), s.shell, nil), labels, 0},
		{"no drop-in", running, nil, 0},
		{"drop-in written", running, labels, 1},
		{"drop-in unchanged", running, labels, 1},
		{"drop-in removed", running, nil, 2},
	} {
		got := c.node.Boot(append([]byte(stub), renderHook(t, "", c.labels)...))["systemctl.log"]
		if want := strings.Repeat("daemon-reload\n", c.reloadCount); got != want {
			t.Errorf("%s: got the systemctl calls %q, want %q", c.name, got, want)
		}
	}
}

func (s suite) testGeneratedConfigs(t *testing.T) {
	directory := t.TempDir()
	proptest.Check(t, func(t *rapid.T) {
		labels, taints := Labels().Draw(t, "labels"), Taints().Draw(t, "taints")
		config := string(AzureJSON().Draw(t, "config"))
		var labelTexts, taintTexts []string
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			labelTexts = append(labelTexts, key+"="+labels[key])
		}
		for _, taint := range taints {
			taintTexts = append(taintTexts, strings.TrimSuffix(taint.Key+"="+taint.Value, "=")+":"+string(taint.Effect))
		}
		slices.Sort(taintTexts)

		wantFiles, wantArgs := Files{AzureJSONFile: config}, ""
		expect := func(kubeletFlag, rancherOption string, texts []string) {
			if len(texts) > 0 {
				wantArgs += " " + kubeletFlag + "=" + strings.Join(texts, ",")
				wantFiles[RKE2File] += rancherOption + "+:\n- \"" + strings.Join(texts, "\"\n- \"") + "\"\n"
				wantFiles[K3sFile] = wantFiles[RKE2File]
			}
		}
		expect("--node-labels", "node-label", labelTexts)
		expect("--register-with-taints", "node-taint", taintTexts)

		node := NewNode(t, directory, s.shell, nil)
		files := omitSystemdFiles(node.Boot(renderHook(t, config, labels, taints...)))
		if diff := cmp.Diff(wantFiles, files) + cmp.Diff(wantArgs, node.ResolveExtraArgs(nil)); diff != "" {
			t.Fatal(diff)
		}
	})
}
