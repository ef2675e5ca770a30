package bootstrap

import (
	"bytes"
	_ "embed" // for hook.sh
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/redact"
)

const (
	azureJSONPath = "/etc/kubernetes/azure.json"

	// maxAzureJSON is far more than compression could fit into custom data.
	maxAzureJSON = 1 << 20
)

//go:embed hook.sh
var hookSource string

var hookFunctions = minifyScript(hookSource)

// Hook returns the POSIX shell script that [Build] puts before a cloud-config
// payload. It uses only AzureJSON, Labels and Taints. cloud-init runs it on every
// boot, and a second run changes nothing. It
//
//  1. writes AzureJSON, ending in a newline, to /etc/kubernetes/azure.json,
//     unless AzureJSON is empty or the file exists. The mode is 0600 if it holds
//     a secret, as [Config] defines one, and 0644 otherwise;
//  2. writes a drop-in and its script to /etc/systemd/system/kubelet.service.d.
//     Whenever the kubelet starts, they append the labels and taints to
//     KUBELET_EXTRA_ARGS, and retain the taints of earlier flags;
//  3. lists the labels and taints for RKE2 and k3s, in zz-captf-node.yaml under
//     /etc/rancher/rke2/config.yaml.d and /etc/rancher/k3s/config.yaml.d;
//  4. removes the files of 2 and 3 if there are no labels and no taints;
//  5. reloads systemd if it is running and one of those files changed.
//
// To try it without touching /etc, set CAPTF_ROOT to a scratch directory.
func (c Config) Hook() ([]byte, error) {
	if err := checkFileContents(c); err != nil {
		return nil, err
	}
	return renderHook(c.AzureJSON, newRegistration(c)), nil
}

// Hook is [Config.Hook] for a node with no taints.
func Hook(azureJSON []byte, labels map[string]string) ([]byte, error) {
	return Config{AzureJSON: azureJSON, Labels: labels}.Hook()
}

// checkFileContents prevents injection into the hook: valid labels and taints are
// inert (see [registration]), and no line of valid JSON can end a here-document.
func checkFileContents(c Config) error {
	var err error
	switch size := len(c.AzureJSON); {
	case size > maxAzureJSON:
		err = fmt.Errorf("%w: azure.json has %d bytes, and the limit is %d; make cloud_provider_config smaller",
			ErrTooLarge, size, maxAzureJSON)
	case size > 0 && (!jsonread.IsValid(c.AzureJSON) || !utf8.Valid(c.AzureJSON)):
		err = errors.New("the content of azure.json is not JSON in UTF-8")
	}
	return errors.Join(CheckLabels(c.Labels), CheckTaints(c.Taints), err)
}

func renderHook(azureJSON []byte, r registration) []byte {
	script := bytes.NewBufferString(hookFunctions)
	if len(azureJSON) > 0 {
		// The rename is atomic. An existing file is never rewritten, so a partial one would persist.
		fmt.Fprintf(script, "f=$root%s\nif [ ! -e \"$f\" ]; then\nmkdir -p \"${f%%/*}\"\n", azureJSONPath)
		write := `cat >"$f.new"` + formatHereDocument(string(withFinalNewline(azureJSON)))
		if redact.HasSecret(azureJSON) {
			// The file is private from its first byte. One that an earlier boot left would keep its own mode.
			write = "rm -f \"$f.new\"\numask 077\n" + write + "umask 022\n"
		}
		script.WriteString(write + "mv \"$f.new\" \"$f\"\nfi\n")
	}
	for _, file := range r.renderFiles() {
		command := "remove_file \"$root$f\"\n"
		if !r.isEmpty() {
			command = `write_file "$root$f"` + formatHereDocument(file.content)
		}
		// With a loop, content that has several paths is in the custom data once.
		if len(file.paths) > 1 {
			fmt.Fprintf(script, "for f in %s; do\n%sdone\n", strings.Join(file.paths, " "), command)
		} else {
			fmt.Fprintf(script, "f=%s\n%s", file.paths[0], command)
		}
	}
	script.WriteString("reload_systemd\n")
	return script.Bytes()
}

// formatHereDocument returns the redirection that gives a command content, unexpanded, as standard input.
func formatHereDocument(content string) string { return " <<'CAPTF_EOF'\n" + content + "CAPTF_EOF\n" }

// minifyScript removes indentation, blank lines and whole-line comments.
func minifyScript(script string) string {
	var out strings.Builder
	for line := range strings.Lines(script) {
		line = strings.TrimLeft(line, "\t")
		if line != "\n" && !strings.HasPrefix(line, "# ") {
			out.WriteString(line)
		}
	}
	return out.String()
}
