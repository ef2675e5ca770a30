package bootstrap

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// This file searches the payload's text for signs that the files of a [registration] would have no effect.

const (
	k0s        = "k0s"
	microK8s   = "MicroK8s"
	k8sSnap    = "k8s snap"
	customUnit = "custom kubelet.service"
)

var snapDistributions = map[string]string{"microk8s": microK8s, "k8s": k8sSnap}

// checkDelivery returns the distribution whose kubelet would ignore the labels, if any,
// or an error if the taints would be ignored or would stop the kubelet.
func checkDelivery(payload []byte, taints []Taint) (labelsIgnoredBy string, err error) {
	distribution := detectUnsupportedKubelet(payload)
	switch {
	case len(taints) == 0:
		return distribution, nil
	case distribution != "":
		return "", fmt.Errorf("%w: the payload starts a %s node, whose kubelet reads none of the files that "+
			"carry them; set the taints in the bootstrap config", ErrUndeliverableTaints, distribution)
	}
	return "", checkRancherTaints(payload, taints)
}

// detectUnsupportedKubelet returns the distribution that payload installs, if its kubelet reads
// neither KUBELET_EXTRA_ARGS nor the configuration of RKE2 or k3s. Otherwise it returns "".
func detectUnsupportedKubelet(payload []byte) string {
	for line := range findLines(payload, "k0s", "k8s") {
		if distribution := detectDistribution(line); distribution != "" {
			return distribution
		}
	}
	if bytes.Contains(payload, []byte("KUBELET_EXTRA_ARGS")) || bytes.Contains(payload, []byte("kubeadm")) {
		return ""
	}
	for line := range findLines(payload, "ExecStart=") {
		for word := range splitWords(line) {
			if bytes.HasPrefix(word, []byte("ExecStart=")) && bytes.HasSuffix(word, []byte("/kubelet")) {
				return customUnit
			}
		}
	}
	return ""
}

// detectDistribution matches whole commands, because a name alone could be that of the cluster.
func detectDistribution(line []byte) string {
	var previous []byte
	isSnapInstall := false
	for word := range splitWords(line) {
		name := word[bytes.LastIndexByte(word, '/')+1:]
		switch program, argument := string(previous), string(name); {
		case program == "k0s" && (argument == "install" || argument == "worker"):
			return k0s
		case program == "microk8s" && argument == "join", strings.Contains(argument, "install-microk8s"):
			return microK8s
		case program == "k8s" && argument == "join-cluster":
			return k8sSnap
		case !isSnapInstall:
			isSnapInstall = program == "snap" && argument == "install"
		case snapDistributions[argument] != "":
			return snapDistributions[argument]
		default:
			isSnapInstall = !strings.ContainsAny(argument, ";&|#")
		}
		previous = name
	}
	return ""
}

// checkRancherTaints rejects an RKE2 or k3s payload whose kubelet-arg replaces every node-taint, or whose
// node-taint has the key and effect of one of taints: the lists are concatenated, and a duplicate stops the kubelet.
func checkRancherTaints(payload []byte, taints []Taint) error {
	if bytes.Contains(payload, []byte("kubelet-arg")) {
		for range findLines(payload, "register-with-taints") {
			return fmt.Errorf("%w: the payload's kubelet-arg sets register-with-taints, which replaces them; "+
				"use node-taint there", ErrUndeliverableTaints)
		}
	}
	if !bytes.Contains(payload, []byte("node-taint")) {
		return nil
	}
	for line := range findLines(payload, "NoSchedule", "NoExecute") {
		for word := range splitWords(line) {
			if taint, found := findConflictingTaint(word, taints); found {
				return fmt.Errorf("%w: the payload's node-taint has the key and effect of %s, and the kubelet "+
					"does not start with a duplicate; remove one", ErrUndeliverableTaints, quote.Text(taint.String()))
			}
		}
	}
	return nil
}

// findConflictingTaint returns the one of taints that has the key and effect of word, if word is a taint.
func findConflictingTaint(word []byte, taints []Taint) (taint Taint, found bool) {
	if pair, effect, isTaint := bytes.Cut(word, []byte(":")); isTaint {
		key, _, _ := bytes.Cut(bytes.TrimPrefix(pair, []byte("--node-taint=")), []byte("="))
		for _, taint := range taints {
			if taint.Key == string(key) && string(taint.Effect) == string(effect) {
				return taint, true
			}
		}
	}
	return Taint{}, false
}

// findLines yields the lines of text that contain one of the substrings and are not comments.
func findLines(text []byte, substrings ...string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !containsAny(text, substrings) {
			return
		}
		for line := range bytes.Lines(text) {
			if containsAny(line, substrings) && bytes.TrimSpace(line)[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

func containsAny(text []byte, substrings []string) bool {
	return slices.ContainsFunc(substrings, func(s string) bool { return bytes.Contains(text, []byte(s)) })
}

// splitWords splits a shell command or a YAML flow sequence.
func splitWords(line []byte) iter.Seq[[]byte] {
	return bytes.FieldsFuncSeq(line, func(c rune) bool {
		return c <= ' ' || c == '"' || c == '\'' || c == ',' || c == '[' || c == ']' || c == '\\'
	})
}
