package conformance

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

// tool returns the path of something that conformance/run has unpacked. A
// missing one is a failure, since a skip would pass for a result.
func tool(t *testing.T, name string) string {
	t.Helper()
	path := fixture.Path(".tools/debian/" + name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run conformance/run, which installs it", err)
	}
	return path
}

func TestTheHookRunsInEachShell(t *testing.T) {
	t.Run("dash", func(t *testing.T) { nodetest.HookSuite(t, tool(t, "root/bin/dash")) })
	t.Run("bash", func(t *testing.T) { nodetest.HookSuite(t, tool(t, "root/bin/bash")) })
	t.Run("bash as sh", func(t *testing.T) { nodetest.HookSuite(t, tool(t, "root/bin/bash"), "--posix") })
	t.Run("busybox", func(t *testing.T) { nodetest.HookSuite(t, "env", "PATH="+tool(t, "applets"), "sh") })
}

func TestShellcheckPassesTheHook(t *testing.T) {
	for _, labels := range []map[string]string{nil, {"team": "data", "example.com/empty": ""}} {
		for _, azureJSON := range [][]byte{nil, []byte(`{"aadClientSecret":"x"}`), fixture.Encode(t, nodetest.Hostile)} {
			hook, err := bootstrap.Hook(azureJSON, labels)
			fixture.Check(t, err)
			runShellcheck(t, hook)
		}
	}
}

func TestShellcheckPassesTheFlagsScript(t *testing.T) {
	for _, taints := range [][]bootstrap.Taint{nil, parseTaints(t, "a:NoSchedule")} {
		node := bootNode(t, bootstrap.Config{Labels: map[string]string{"team": "data"}, Taints: taints}, nil)
		script, err := os.ReadFile(filepath.Join(node.Root, nodetest.FlagsScriptFile))
		fixture.Check(t, err)
		runShellcheck(t, script)
	}
}

func runShellcheck(t *testing.T, script []byte) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), tool(t, "root/usr/bin/shellcheck"), "-")
	cmd.Stdin = bytes.NewReader(script)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
