package pool

import (
	"encoding/json"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// NewInputs starts the inputs for a caller that has no CAPTF documents. It fills
// in Contract, Tags and ClusterOutputs, and names the pool after owner.Name. Set
// Replicas, the bootstrap data and its format, and the variables on the result.
// For variables in JSON, call [Inputs.WithVariablesJSON] last.
//
// The owner identifies the pool's resources, so it must never change. Values that
// are missing or wrong are left to [Inputs.Validate], which names them by
// captf_tags and captf_cluster_outputs. The one error here is a
// CloudProviderConfig that is not JSON.
func NewInputs(owner naming.Owner, cluster exports.Exports) (Inputs, error) {
	if len(cluster.CloudProviderConfig) == 0 {
		cluster.CloudProviderConfig = nil // The encoder refuses an empty one.
	}
	document, err := json.Marshal(cluster)
	if err != nil {
		// The encoder's own error quotes a character of what may be a secret.
		return Inputs{}, fault(ErrInvalid, string(exports.Cluster)+".cloud_provider_config", "is not JSON; make it a JSON object")
	}
	return Inputs{
		Contract:        Contract,
		ClusterOutputs:  document,
		MachinePoolName: owner.Name,
		Tags: map[string]string{
			"captf.io/cluster": owner.Cluster, "captf.io/namespace": owner.Namespace, "captf.io/kind": owner.Kind, "captf.io/name": owner.Name,
		},
	}, nil
}
