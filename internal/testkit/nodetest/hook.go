package nodetest

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// The files that the hook keeps, from the root.
const (
	AzureJSONFile   = "etc/kubernetes/azure.json"
	DropInFile      = "etc/systemd/system/kubelet.service.d/zz-captf-node.conf"
	FlagsScriptFile = "etc/systemd/system/kubelet.service.d/captf-node-flags.sh"
	RKE2File        = "etc/rancher/rke2/config.yaml.d/zz-captf-node.yaml"
	K3sFile         = "etc/rancher/k3s/config.yaml.d/zz-captf-node.yaml"
)

// Files maps paths from the root to their content. In a layout, a path that
// ends in "/" is an empty folder.
type Files map[string]string

// Node is a scratch root.
type Node struct {
	t     fixture.T
	shell []string
	// Root stands for "/".
	Root string
}

// NewNode lays out a scratch root in a new folder under dir.
func NewNode(t fixture.T, dir string, shell []string, layout Files) Node {
	t.Helper()
	root, err := os.MkdirTemp(dir, "a root") // the space finds missing quotes
	fixture.Check(t, err)
	for name, content := range layout {
		fixture.Check(t, os.MkdirAll(filepath.Join(root, path.Dir(name)), 0o750))
		if !strings.HasSuffix(name, "/") {
			fixture.Check(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
		}
	}
	return Node{t, shell, root}
}

// Boot runs the hook and returns every file. It runs it twice, and fails the
// test if it says anything or if the second run writes.
func (n Node) Boot(hook []byte) Files {
	n.t.Helper()
	if !strings.Contains(string(hook), "\nroot=${CAPTF_ROOT:-}\n") ||
		strings.Count(string(hook), `_file "$root$f"`) < 3 {
		n.t.Fatalf("this hook would not stay in the scratch root")
	}
	script := n.Root + ".sh"
	fixture.Check(n.t, os.WriteFile(script, hook, 0o600))
	n.runScript(nil, script)
	files, long := n.files(), time.Unix(1, 0)
	for name := range files {
		fixture.Check(n.t, os.Chtimes(filepath.Join(n.Root, name), long, long))
	}
	n.runScript(nil, script)
	for name := range n.files() {
		if info, err := os.Stat(filepath.Join(n.Root, name)); err != nil || !info.ModTime().Equal(long) {
			n.t.Fatalf("a second boot wrote %s", name)
		}
	}
	if again := n.files(); !maps.Equal(files, again) {
		n.t.Fatalf("a second boot changed\n%q to\n%q", files, again)
	}
	return files
}

// runScript runs a script with its arguments, and with variables added to a minimal environment.
func (n Node) runScript(variables []string, scriptAndArguments ...string) {
	cmd := exec.CommandContext(context.Background(), n.shell[0], slices.Concat(n.shell[1:], scriptAndArguments)...)
	cmd.Dir = n.Root
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "CAPTF_ROOT=" + n.Root, "LANG=C.UTF-8"}, variables...)
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		n.t.Fatalf("%v: %v\n%s", n.shell, err, out)
	}
}

func (n Node) files() Files {
	files, root := Files{}, os.DirFS(n.Root)
	fixture.Check(n.t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = fs.ReadFile(root, name)
			files[name] = string(content)
		}
		return err
	}))
	return files
}
