package bootstrap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/errlist"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// maxTaints keeps the kubelet's flag far below Linux's limit of 128 KiB for one argument.
const maxTaints = 100

// TaintEffect is what a taint does to pods that do not tolerate it.
type TaintEffect string

// The effects that Kubernetes defines.
const (
	// NoSchedule prevents scheduling.
	NoSchedule TaintEffect = "NoSchedule"
	// PreferNoSchedule makes the scheduler prefer other Nodes.
	PreferNoSchedule TaintEffect = "PreferNoSchedule"
	// NoExecute prevents scheduling, and evicts running pods.
	NoExecute TaintEffect = "NoExecute"
)

// Taint is a taint that a Node has from its registration. Key and Value have
// the syntax of a label's key and value, so Value may be empty.
type Taint struct {
	Key, Value string
	Effect     TaintEffect
}

// ParseTaint parses "key=value:Effect" or "key:Effect", the syntax of the kubelet's
// flag. It rejects what Kubernetes rejects, and the keys that Cluster API reserves.
func ParseTaint(text string) (Taint, error) {
	pair, effect, found := strings.Cut(text, ":")
	if !found {
		return Taint{}, fmt.Errorf("taint %s has no effect; use key[=value]:Effect", quote.Text(text))
	}
	key, value, _ := strings.Cut(pair, "=")
	taint := Taint{Key: key, Value: value, Effect: TaintEffect(effect)}
	if err := taint.validate(); err != nil {
		return Taint{}, err
	}
	return taint, nil
}

// String returns the taint in the syntax of [ParseTaint], with no "=" if Value is empty.
func (t Taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + string(t.Effect)
	}
	return t.Key + "=" + t.Value + ":" + string(t.Effect)
}

func (t Taint) validate() error {
	var problem string
	switch {
	case !isQualifiedName(t.Key):
		problem = `an invalid key; after an optional lower-case DNS name and "/", use ` + nameRule
	case t.Value != "" && !isLabelName(t.Value):
		problem = "an invalid value; use " + nameRule
	case t.Effect != NoSchedule && t.Effect != PreferNoSchedule && t.Effect != NoExecute:
		problem = "an invalid effect; use NoSchedule, PreferNoSchedule or NoExecute"
	case isReservedTaintKey(t.Key):
		problem = "a key that is reserved for the controllers of Kubernetes and Cluster API; use another key"
	default:
		return nil
	}
	return fmt.Errorf("taint %s has %s", quote.Text(t.String()), problem)
}

// isReservedTaintKey reports whether Cluster API forbids key among a Machine's taints.
func isReservedTaintKey(key string) bool {
	switch key {
	case "node.kubernetes.io/out-of-service":
		return false
	case "node.cluster.x-k8s.io/uninitialized", "node.cluster.x-k8s.io/outdated-revision":
		return true
	}
	return strings.HasPrefix(key, "node.kubernetes.io/") || strings.HasPrefix(key, "node.cloudprovider.kubernetes.io/")
}

// CheckTaints returns an error that joins one error for each taint that [ParseTaint]
// would reject, or that has the key and effect of an earlier one, which would stop
// the kubelet. There may be 100 taints.
func CheckTaints(taints []Taint) error {
	if len(taints) > maxTaints {
		return fmt.Errorf("there are %d taints, and the limit is %d; remove some", len(taints), maxTaints)
	}
	var errs errlist.List
	for i, taint := range taints {
		if err := taint.validate(); err != nil {
			errs.Add(err)
		} else if first := slices.IndexFunc(taints[:i], taint.conflictsWith); first >= 0 {
			errs.Addf("taints %s and %s have the same key and effect; remove one",
				quote.Text(taints[first].String()), quote.Text(taint.String()))
		}
	}
	return errs.Err()
}

func (t Taint) conflictsWith(other Taint) bool { return t.Key == other.Key && t.Effect == other.Effect }

// FormatTaints returns the taints sorted and comma-separated, as in the kubelet's
// flag. Lists that differ only in order give the same text, and the same custom data.
func FormatTaints(taints []Taint) string { return strings.Join(formatEachTaint(taints), ",") }

func formatEachTaint(taints []Taint) (texts []string) {
	for _, taint := range taints {
		texts = append(texts, taint.String())
	}
	slices.Sort(texts)
	return texts
}
