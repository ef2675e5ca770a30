package pool

import (
	"encoding/json"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// Contract is the version of the machine pool contract that this package follows.
const Contract = "v1alpha1"

// Inputs are what the contract hands a pool, and the user's variables. Get them
// from [ParseInputs], or build them in Go. Each field's tag is the name that
// errors use for it.
//
// They hide the bootstrap data and the secrets in the exports from fmt, log/slog
// and encoding/json, so their JSON form cannot be read back. In an unexported
// field of your own struct keep a pointer to Inputs, or fmt would print the exports.
type Inputs struct {
	// Contract must be [Contract].
	Contract string `json:"captf_contract"`
	// Cluster and Object are accepted and not used.
	Cluster ObjectRef `json:"captf_cluster"`
	Object  ObjectRef `json:"captf_object"`
	// ClusterOutputs are the cluster's exports. Nil, null and {} all select
	// [Variables.ExternalClusterExports].
	ClusterOutputs json.RawMessage `json:"captf_cluster_outputs,omitempty"`
	// Tags must have captf.io/cluster, captf.io/namespace, captf.io/kind and
	// captf.io/name, which identify the pool.
	Tags map[string]string `json:"captf_tags"`
	// MachinePoolName starts the scale set's name. Any text of 1 to 2,048 bytes will do.
	MachinePoolName string `json:"machinepool_name"`
	// Replicas is 0 to 1,000. Nil has not arrived yet, and never means 0. With
	// autoscaling it is only the size to start at, clamped into the bounds.
	Replicas *int `json:"replicas"`
	// BootstrapData is what a new node runs to join the cluster.
	BootstrapData   bootstrap.Payload `json:"bootstrap_data"`
	BootstrapFormat bootstrap.Format  `json:"bootstrap_format"`
	// FailureDomains are the pool's zones. If there are none, it uses the pinned ones.
	FailureDomains []string `json:"failure_domains"`
	// ClusterFailureDomains are pinned at the first apply. Later values change nothing.
	ClusterFailureDomains []string `json:"cluster_failure_domains"`
	// KubernetesVersion is hashed into the scale set's name exactly as written.
	// Nil is the contract's null, and gives another name than "".
	KubernetesVersion *string `json:"kubernetes_version"`
	// NodeLabels go to the kubelet of each new node.
	NodeLabels  map[string]string `json:"node_labels"`
	Autoscaling Autoscaling       `json:"autoscaling"`
	Variables   Variables         `json:"variables"`
}

// ObjectRef names a Kubernetes object.
type ObjectRef struct {
	Kind      string `json:"kind,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// Autoscaling hands the capacity to a scaler. When enabled, 0 ≤ Min ≤ Max ≤ 1,000.
type Autoscaling struct {
	Enabled bool `json:"enabled"`
	Min     int  `json:"min"`
	Max     int  `json:"max"`
}

func (a Autoscaling) bounds() autoscale.Bounds { return autoscale.Bounds{Min: a.Min, Max: a.Max} }

// Validate reports every fault that [PlanApply] would find in the inputs alone,
// and the warnings that need nothing from Azure. It cannot see the pinned zones,
// and takes ClusterFailureDomains in their place.
func (in Inputs) Validate() ([]Notice, error) {
	d, fs := in.resolve()
	zones, _ := lifecycle.Zones{Own: in.FailureDomains, Cluster: in.ClusterFailureDomains}.Resolve()
	var ns notices
	d.variables.warnOfSize(&ns, catalog{}, nil)
	d.variables.warnOfZonalDisks(&ns, zones)
	return append(ns, d.warnings...), append(fs, d.variables.zoneFaults(zones)...).err()
}

// exports parses the exports that apply.
func (in Inputs) exports() (exports.Exports, exports.Source, error) {
	document, source := exports.Choose(in.ClusterOutputs, in.Variables.ExternalClusterExports)
	e, err := exports.Parse(document)
	return e, source, err
}

// machine returns the image and the size that the inputs ask for. Either is empty
// if the inputs give none that can be used.
func (in Inputs) machine() model.Machine {
	var m model.Machine
	in.Variables = in.Variables.withDefaults()
	if vmSize.MatchString(in.Variables.VMSize) {
		m.Size = in.Variables.VMSize
	}
	if image, ok := in.image(); ok {
		m.Image = image.Key()
	}
	return m
}

func (in Inputs) hasOutsideScaler() bool {
	return in.Autoscaling.Enabled && in.Variables.Autoscaler == AutoscalerExternal
}
