package bootstrap

import (
	_ "embed" // for kubelet_flags.sh
	"fmt"
	"regexp"
	"strings"
)

// systemd, RKE2 and k3s apply drop-ins in the order of their names, and a later
// one can replace the values of an earlier one. The prefix "zz-" sorts last.
const (
	dropInDirectory = "/etc/systemd/system/kubelet.service.d"
	dropInPath      = dropInDirectory + "/zz-captf-node.conf"
	flagsScriptPath = dropInDirectory + "/captf-node-flags.sh"
)

// dropInFormat takes the labels and the taints. No package owns the drop-in, so dpkg never prompts for it.
// systemd removes RuntimeDirectory when the kubelet stops, so the script never inherits its own output.
const dropInFormat = `[Service]
RuntimeDirectory=captf
EnvironmentFile=-/run/captf/kubelet.env
ExecStartPre=/bin/sh ` + flagsScriptPath + ` "%s" "%s"
`

//go:embed kubelet_flags.sh
var flagsScriptSource string

var (
	flagsScript = minifyScript(flagsScriptSource)
	// labelsOnlyScript omits the script's "if" block, which is for taints and is most of its size.
	labelsOnlyScript = regexp.MustCompile(`(?ms)^if .*^fi\n`).ReplaceAllString(flagsScript, "")
)

// rancherConfigPaths are for RKE2 and k3s, which start the kubelet without kubelet.service.
var rancherConfigPaths = []string{
	"/etc/rancher/rke2/config.yaml.d/zz-captf-node.yaml",
	"/etc/rancher/k3s/config.yaml.d/zz-captf-node.yaml",
}

// registration is what the kubelet adds to its Node when it creates it. Both lists are sorted and in
// the syntax of the kubelet's flags. Valid entries contain no character that is special to a shell,
// systemd or YAML inside double quotes.
type registration struct{ labels, taints []string }

func newRegistration(c Config) registration {
	return registration{labels: labelPairs(c.Labels), taints: formatEachTaint(c.Taints)}
}

func (r registration) isEmpty() bool { return len(r.labels) == 0 && len(r.taints) == 0 }

// nodeFile is content, ending in a newline, that is written to each of paths with mode 0644.
type nodeFile struct {
	paths   []string
	content string
}

// renderFiles returns the files that deliver r. The boot hook and the Ignition wrapper both write them.
// The script precedes the drop-in that runs it.
func (r registration) renderFiles() []nodeFile {
	script := flagsScript
	if len(r.taints) == 0 {
		script = labelsOnlyScript
	}
	return []nodeFile{
		{[]string{flagsScriptPath}, script},
		{[]string{dropInPath}, fmt.Sprintf(dropInFormat, strings.Join(r.labels, ","), strings.Join(r.taints, ","))},
		{rancherConfigPaths, formatRancherList("node-label", r.labels) + formatRancherList("node-taint", r.taints)},
	}
}

// formatRancherList returns YAML that appends values to the option. It omits an
// empty list, for which RKE2 would pass an empty flag.
func formatRancherList(option string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	return option + "+:\n- \"" + strings.Join(values, "\"\n- \"") + "\"\n"
}

// rejectDelivery returns one error for the labels and one for the taints, each only if r has any.
// reason says why the custom data cannot deliver them, and what to do.
func (r registration) rejectDelivery(reason string) (errs []error) {
	if len(r.labels) > 0 {
		errs = append(errs, fmt.Errorf("%w: %s", ErrUndeliverableLabels, reason))
	}
	if len(r.taints) > 0 {
		errs = append(errs, fmt.Errorf("%w: %s", ErrUndeliverableTaints, reason))
	}
	return errs
}
