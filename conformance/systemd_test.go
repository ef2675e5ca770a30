package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

// Only systemd's parsers run here. No service manager is started.

// kubeletUnit has the structure of the kubelet and kubeadm packages' units, and a later drop-in of the user.
var kubeletUnit = nodetest.Files{
	"usr/lib/systemd/system/kubelet.service": "[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/usr/bin/kubelet\n",
	"usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": "[Service]\n" +
		"EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env\nEnvironmentFile=-/etc/default/kubelet\n",
	"etc/systemd/system/kubelet.service.d/override.conf": "[Service]\n" +
		"EnvironmentFile=/etc/custom.env\nExecStartPre=/bin/sh /etc/custom.sh\n",
	"usr/bin/kubelet": "",
	"bin/sh":          "",
}

// bootNode runs the hook of config in a new scratch root with layout.
func bootNode(t *testing.T, config bootstrap.Config, layout nodetest.Files) nodetest.Node {
	t.Helper()
	hook, err := config.Hook()
	fixture.Check(t, err)
	node := nodetest.NewNode(t, t.TempDir(), []string{tool(t, "root/bin/dash")}, layout)
	node.Boot(hook)
	return node
}

// runSystemdTool runs a program of the unpacked systemd package, and returns its output.
func runSystemdTool(t *testing.T, variables []string, program string, arguments ...string) string {
	t.Helper()
	libraries, err := filepath.Glob(tool(t, "root/usr/lib") + "/*-linux-gnu")
	if fixture.Check(t, err); len(libraries) != 1 {
		t.Fatalf("got the library directories %q, expected one", libraries)
	}
	command := exec.CommandContext(t.Context(), tool(t, program), arguments...)
	command.Env = append([]string{"LD_LIBRARY_PATH=" + libraries[0] + ":" + libraries[0] + "/systemd"}, variables...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

func TestSystemdAppliesTheDropInLast(t *testing.T) {
	node := bootNode(t, bootstrap.Config{Taints: parseTaints(t, "a=b:NoSchedule", "c:NoExecute")}, kubeletUnit)
	for _, program := range []string{"usr/bin/kubelet", "bin/sh"} {
		fixture.Check(t, os.Chmod(filepath.Join(node.Root, program), 0o700)) //nolint:gosec // systemd checks the mode
	}
	dump := runSystemdTool(t, []string{"SYSTEMD_LOG_LEVEL=debug", "SYSTEMD_ENVIRONMENT_GENERATOR_PATH=" + t.TempDir()},
		"root/usr/bin/systemd-analyze", "verify", "--root="+node.Root, "--man=no", "--generators=no", "kubelet.service")
	got := regexp.MustCompile(`(EnvironmentFile|RuntimeDirectory(Preserve)?|Command Line): .*`).FindAllString(dump, -1)
	want := []string{
		"EnvironmentFile: -/var/lib/kubelet/kubeadm-flags.env",
		"EnvironmentFile: -/etc/default/kubelet",
		"EnvironmentFile: /etc/custom.env",
		"EnvironmentFile: -/run/captf/kubelet.env",
		"RuntimeDirectoryPreserve: no",
		"RuntimeDirectory: captf",
		"Command Line: /bin/sh /etc/custom.sh",
		"Command Line: /bin/sh /" + nodetest.FlagsScriptFile + ` "" a=b:NoSchedule,c:NoExecute`,
		"Command Line: /usr/bin/kubelet",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// The generator for environment.d has the parser of EnvironmentFile, and prints assignments for a shell.
// It also expands "$", which EnvironmentFile does not, so the values here have none.
func TestSystemdParsesTheEnvironmentFile(t *testing.T) {
	node := bootNode(t, bootstrap.Config{Labels: map[string]string{"team": "data"}}, nil)
	for _, inherited := range append([]string{"", `--a="x y" --b='\d' \\`, "--a\\\n--b", "# ;"}, nodetest.Hostile...) {
		inherited = strings.ReplaceAll(inherited, "$", "")
		environmentFile := node.RunPreStart(nodetest.Environment{"KUBELET_EXTRA_ARGS": inherited})
		files := nodetest.Files{"environment.d/kubelet.conf": environmentFile}
		configRoot := nodetest.NewNode(t, t.TempDir(), nil, files).Root
		output := runSystemdTool(t, []string{"XDG_CONFIG_HOME=" + configRoot},
			"root/usr/lib/systemd/user-environment-generators/30-systemd-environment-d-generator")
		match := regexp.MustCompile(`(?m)^KUBELET_EXTRA_ARGS="(.*)"$`).FindStringSubmatch(output)
		if match == nil {
			t.Fatalf("systemd found no assignment in %q: %s", environmentFile, output)
		}
		got := strings.NewReplacer(`\\`, `\`, `\"`, `"`, "\\`", "`", `\n`, "\n", `\r`, "\r", `\t`, "\t").
			Replace(match[1])
		if want := inherited + " --node-labels=team=data"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
