package nodetest

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// Environment maps the variables of kubelet.service to their values.
type Environment map[string]string

var (
	dropInPattern = regexp.MustCompile(`^\[Service]\nRuntimeDirectory=(\S+)\nEnvironmentFile=-(\S+)\n` +
		`ExecStartPre=/bin/sh (\S+) "([^"\\$%]*)" "([^"\\$%]*)"\n$`)
	assignmentPattern = regexp.MustCompile(`(?s)^(\w+)="((?:[^"\\]|\\["\\])*)"\n$`)
)

// RunPreStart does what systemd does for the drop-in before it starts the kubelet with the
// inherited variables. It returns the content of the drop-in's environment file, or "" without a drop-in.
func (n Node) RunPreStart(inherited Environment) string {
	n.t.Helper()
	files := n.files()
	dropIn, exists := files[DropInFile]
	if !exists {
		return ""
	}
	match := dropInPattern.FindStringSubmatch(dropIn)
	if match == nil || !strings.Contains(files[match[3][1:]], `>"$CAPTF_ROOT/run/`) {
		n.t.Fatalf("the drop-in has an unexpected form, or its script ignores CAPTF_ROOT:\n%s", dropIn)
	}
	runtimeDirectory, environmentFile, script := filepath.Join(n.Root, "run", match[1]), match[2], match[3]
	fixture.Check(n.t, os.MkdirAll(runtimeDirectory, 0o750))
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(inherited)) {
		variables = append(variables, name+"="+inherited[name])
	}
	n.runScript(variables, filepath.Join(n.Root, script), match[4], match[5])
	content := n.files()[environmentFile[1:]]
	fixture.Check(n.t, os.RemoveAll(runtimeDirectory))
	return content
}

// ResolveExtraArgs returns the KUBELET_EXTRA_ARGS that the kubelet starts with.
func (n Node) ResolveExtraArgs(inherited Environment) string {
	n.t.Helper()
	content := n.RunPreStart(inherited)
	if content == "" {
		return inherited["KUBELET_EXTRA_ARGS"]
	}
	match := assignmentPattern.FindStringSubmatch(content)
	if match == nil || match[1] != "KUBELET_EXTRA_ARGS" {
		n.t.Fatalf("the environment file is not one quoted assignment of KUBELET_EXTRA_ARGS:\n%s", content)
	}
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(match[2])
}
