package pool

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

const (
	autoscalerMinTag   = "min"
	autoscalerMaxTag   = "max"
	autoscalerLabelTag = "k8s.io_cluster-autoscaler_node-template_label_"
	autoscalerTaintTag = "k8s.io_cluster-autoscaler_node-template_taint_"
)

// tagKeyEscaper writes a label's or taint's key as cluster-autoscaler reads it, since a tag's name can hold no "/".
var tagKeyEscaper = strings.NewReplacer("_", "~2", "/", "_")

// checkAutoscalerTags adds the faults in cluster_autoscaler_tags that need no other input.
func (v Variables) checkAutoscalerTags(fs *faults) {
	if !v.ClusterAutoscalerTags {
		return
	}
	if v.Autoscaler == AutoscalerNative {
		fs.add(ErrInvalid, "cluster_autoscaler_tags", "is set and autoscaler is %s, so both Azure Autoscale and cluster-autoscaler would set the capacity; set autoscaler to %s", v.Autoscaler, AutoscalerExternal)
	}
	for _, name := range []string{model.AutoscalerEnabledTag, model.AutoscalerNameTag, autoscalerMinTag, autoscalerMaxTag} {
		if _, taken := spellingIn(v.AdditionalTags, name); taken {
			fs.addTagClash(name, "additional_tags")
		}
	}
}

// addAutoscalerTags adds the tags by which cluster-autoscaler finds the scale set,
// and learns a node's labels and taints when it scales from 0. The other tags must be valid.
func (in Inputs) addAutoscalerTags(fs *faults, tags map[string]string) {
	if !in.Variables.ClusterAutoscalerTags || !in.hasOutsideScaler() || fs.has("cluster_autoscaler_tags") {
		return
	}
	added := map[string]string{
		model.AutoscalerEnabledTag: "true",
		model.AutoscalerNameTag:    tags["captf.io_cluster"],
		autoscalerMinTag:           strconv.Itoa(in.Autoscaling.Min),
		autoscalerMaxTag:           strconv.Itoa(in.Autoscaling.Max),
	}
	for key, value := range in.keptLabels() {
		added[autoscalerLabelTag+tagKeyEscaper.Replace(key)] = value
	}
	maps.Copy(added, formatTaintTags(in.Variables.parseTaints(new(faults))))
	if total := len(tags) + len(added); total > naming.MaxTags {
		fs.add(ErrInvalid, "cluster_autoscaler_tags", "adds %d tags, which makes %d, and Azure allows %d; "+
			"remove some additional_tags, node_labels or node_taints", len(added), total, naming.MaxTags)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		other, taken := spellingIn(tags, name)
		_, isUsers := in.Variables.AdditionalTags[other]
		_, isAdded := added[other]
		switch {
		case !taken:
			tags[name] = added[name]
		case isUsers:
			fs.addTagClash(name, "additional_tags")
		case isAdded && other != name:
			fs.add(ErrInvalid, "cluster_autoscaler_tags", "two node_labels or node_taints give the tags %s and %s, "+
				"which differ only in letter case; rename one", quote.Text(other), quote.Text(name))
		default:
			fs.addTagClash(name, "captf_tags")
		}
	}
}

// formatTaintTags returns one tag for each taint key. A tag holds one effect, so the later
// effect in this order replaces the earlier: only the last two keep a pod off the node.
func formatTaintTags(taints []bootstrap.Taint) map[string]string {
	tags := map[string]string{}
	effects := []bootstrap.TaintEffect{bootstrap.PreferNoSchedule, bootstrap.NoExecute, bootstrap.NoSchedule}
	for _, effect := range effects {
		for _, taint := range taints {
			if taint.Effect == effect {
				tags[autoscalerTaintTag+tagKeyEscaper.Replace(taint.Key)] = taint.Value + ":" + string(effect)
			}
		}
	}
	return tags
}

func (fs *faults) addTagClash(name, other string) {
	fs.add(ErrInvalid, "cluster_autoscaler_tags", "sets the tag %s and so does %s; remove it there", quote.Text(name), other)
}

func spellingIn(tags map[string]string, name string) (spelling string, found bool) {
	for other := range tags {
		if strings.EqualFold(other, name) {
			return other, true
		}
	}
	return "", false
}
