package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

const kubeletConffile = "etc/default/kubelet"

// installKubeletPackage builds a stub package with the real one's conffile, and installs it into root
// without a terminal. Each version has other content in the conffile.
func installKubeletPackage(t *testing.T, root, version string) (output string, err error) {
	t.Helper()
	source := nodetest.NewNode(t, t.TempDir(), nil, nodetest.Files{
		"DEBIAN/control": "Package: kubelet\nVersion: " + version +
			"\nArchitecture: all\nMaintainer: none\nDescription: stub\n",
		"DEBIAN/conffiles": "/" + kubeletConffile + "\n",
		kubeletConffile:    "# " + version + "\nKUBELET_EXTRA_ARGS=\n",
	}).Root
	archive := source + ".deb"
	build := exec.CommandContext(t.Context(), "dpkg-deb", "--nocheck", "--build", source, archive)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("dpkg-deb: %v\n%s", err, output)
	}
	// dpkg reads the host's configuration, which may answer conffile prompts. --refuse restores the defaults.
	command := exec.CommandContext(t.Context(), "dpkg", "--root="+root, "--log="+source+".log",
		"--force-not-root,bad-path", "--refuse-confold,confnew,confdef", "--install", archive)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "DEBIAN_FRONTEND=noninteractive", "LC_ALL=C"}
	text, err := command.CombinedOutput()
	return string(text), err
}

func TestDpkgInstallsTheKubeletAfterTheHook(t *testing.T) {
	config := bootstrap.Config{Labels: map[string]string{"team": "data"}, Taints: parseTaints(t, "a:NoSchedule")}
	image := nodetest.Files{
		"etc/default/locale": "", "var/lib/dpkg/status": "", "var/lib/dpkg/info/": "", "var/lib/dpkg/updates/": "",
	}
	node := bootNode(t, config, image)
	for _, version := range []string{"1.0", "1.1"} {
		if output, err := installKubeletPackage(t, node.Root, version); err != nil {
			t.Fatalf("version %s: %v\n%s", version, err, output)
		}
		content, err := os.ReadFile(filepath.Join(node.Root, kubeletConffile))
		if fixture.Check(t, err); !strings.HasPrefix(string(content), "# "+version) {
			t.Errorf("got the conffile %q, expected that of version %s", content, version)
		}
	}
	const want = " --node-labels=team=data --register-with-taints=a:NoSchedule"
	if got := node.ResolveExtraArgs(nil); got != want {
		t.Errorf("got KUBELET_EXTRA_ARGS %q, want %q", got, want)
	}

	// The control: this dpkg does fail if the conffile precedes the package.
	image[kubeletConffile] = "KUBELET_EXTRA_ARGS=--node-labels=team=data\n"
	output, err := installKubeletPackage(t, bootNode(t, config, image).Root, "1.0")
	if err == nil || !strings.Contains(output, "conffile prompt") {
		t.Errorf("got %v, expected a failure at the conffile prompt\n%s", err, output)
	}
}
