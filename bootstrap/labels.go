package bootstrap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/errlist"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// maxLabels is about as many short labels as custom data has room for.
const maxLabels = 2000

// maxLabelBytes keeps --node-labels below Linux's limit of 128 KiB for one argument.
const maxLabelBytes = 120 << 10

const nameRule = `at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`

var (
	// kubeletLabels are the single keys that a kubelet may set under a reserved prefix.
	kubeletLabels = []string{
		"kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch",
		"beta.kubernetes.io/os", "beta.kubernetes.io/arch", "beta.kubernetes.io/instance-type",
		"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
		"failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region",
	}
)

// CheckLabels returns an error that joins one fault for each key or value that
// Kubernetes would refuse, and counts the rest once it has about 3 KB. There may
// be 2,000 labels, of 120 KiB in all.
func CheckLabels(labels map[string]string) error {
	if len(labels) > maxLabels {
		return fmt.Errorf("there are %d labels, and the limit is %d; remove some", len(labels), maxLabels)
	}
	var faults errlist.List
	byteCount := 0
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		byteCount += len(key) + len("=,") + len(labels[key])
		name := key
		if prefix, rest, ok := strings.Cut(key, "/"); ok {
			name = rest
			if !isLabelPrefix(prefix) {
				faults.Addf(`key %s is no label key; before the "/" use a lower-case DNS name of at most 253 characters`, quote.Text(key))
			}
		}
		if !isLabelName(name) {
			faults.Addf("key %s is no label key; after an optional prefix use %s", quote.Text(key), nameRule)
		}
		if value := labels[key]; value != "" && !isLabelName(value) {
			faults.Addf("the value %s of %s is no label value; use %s", quote.Text(value), quote.Text(key), nameRule)
		}
	}
	if faults.Err() == nil && byteCount > maxLabelBytes {
		return fmt.Errorf("the labels have %d bytes, and the limit is %d; remove some", byteCount, maxLabelBytes)
	}
	return faults.Err()
}

// DroppedLabels returns the sorted keys that a kubelet may not give itself, and
// is never nil. [Build] leaves them out, since one would stop the kubelet.
//
// They are the keys under kubernetes.io, k8s.io and their subdomains, except
// those under kubelet.kubernetes.io and node.kubernetes.io, and the well-known
// hostname, OS, architecture, instance type, zone and region keys.
func DroppedLabels(labels map[string]string) []string {
	dropped := []string{}
	for key := range labels {
		if !kubeletMaySet(key) {
			dropped = append(dropped, key)
		}
	}
	slices.Sort(dropped)
	return dropped
}

// labelPairs returns the kept labels as "key=value", sorted by key.
func labelPairs(labels map[string]string) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if kubeletMaySet(key) {
			pairs = append(pairs, key+"="+labels[key])
		}
	}
	return pairs
}

func kubeletMaySet(key string) bool {
	prefix, _, ok := strings.Cut(key, "/")
	under := func(domain string) bool { return prefix == domain || strings.HasSuffix(prefix, "."+domain) }
	if !ok || (!under("kubernetes.io") && !under("k8s.io")) {
		return true
	}
	return under("kubelet.kubernetes.io") || under("node.kubernetes.io") || slices.Contains(kubeletLabels, key)
}

// isQualifiedName reports whether key is valid as the key of a label or a taint.
func isQualifiedName(key string) bool {
	if prefix, name, found := strings.Cut(key, "/"); found {
		return isLabelPrefix(prefix) && isLabelName(name)
	}
	return isLabelName(key)
}

// isLabelPrefix reports whether s is a DNS name in lower case.
func isLabelPrefix(s string) bool {
	for segment := range strings.SplitSeq(s, ".") {
		if !isAlphanumericWithInner(segment, "-") {
			return false
		}
	}
	return len(s) <= 253 && s == strings.ToLower(s)
}

func isLabelName(s string) bool { return len(s) <= 63 && isAlphanumericWithInner(s, "-_.") }

// isAlphanumericWithInner reports whether s is ASCII letters and digits, with any of punctuation except at its ends.
func isAlphanumericWithInner(s, punctuation string) bool {
	for i, c := range s {
		isAlphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !isAlphanumeric && (i == 0 || i == len(s)-1 || !strings.ContainsRune(punctuation, c)) {
			return false
		}
	}
	return s != ""
}
