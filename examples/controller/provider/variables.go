package provider

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// variables returns the user's variables, overridden by what the MachinePool
// says. They stay JSON, so that the driver can still send a token when one is invalid.
func (s *scope) variables(mp *clusterv1.MachinePool) ([]byte, error) {
	var overrides pool.Variables
	if seconds := ptr.Deref(mp.Spec.Template.Spec.MinReadySeconds, 0); seconds > 0 {
		overrides.MinReadySeconds = new(int(seconds))
	}
	if hasClusterAutoscaler(mp) {
		// Either way the scale set gets no autoscale setting, which would undo the scaler's work.
		if annotations.ReplicasManagedByExternalAutoscaler(mp) {
			overrides.Autoscaler = pool.AutoscalerExternal
		} else {
			overrides.DirectScaling = true
		}
	}

	variables := map[string]json.RawMessage{}
	if err := json.Unmarshal(s.pool.Spec.Variables.Raw, &variables); err != nil {
		return nil, fmt.Errorf("spec.variables: %w", err)
	}
	// A token that cannot be read stays, for the library to refuse. To replace it would start a roll.
	if v, err := parseVariable(variables, "roll_token"); err == nil && s.rollToken(v.RollToken) != v.RollToken {
		overrides.RollToken = s.rollToken(v.RollToken)
	}
	if id := s.getOutboundBackendPoolID(); id != "" {
		if v, err := parseVariable(variables, "load_balancer_backend_pool_ids"); err == nil {
			overrides.LoadBalancerBackendPoolIDs = slices.Concat(v.LoadBalancerBackendPoolIDs, []string{id})
		}
	}

	// Only the fields that are set have a JSON form, and each replaces the user's.
	set, err := json.Marshal(overrides)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(set, &variables); err != nil {
		return nil, err
	}
	return json.Marshal(variables)
}

// getOutboundBackendPoolID returns the backend pool that belongs to derived exports, or "".
func (s *scope) getOutboundBackendPoolID() string {
	if s.azureCluster == nil || s.pool.Spec.ExportsSecretName != "" {
		return ""
	}
	return s.azureCluster.OutboundBackendPoolID()
}

// parseVariable reads one variable as the library does, to which 7 and "7" are the same.
func parseVariable(variables map[string]json.RawMessage, name string) (pool.Variables, error) {
	if variables[name] == nil {
		return pool.Variables{}, nil
	}
	return pool.ParseVariables(fmt.Appendf(nil, `{%q: %s}`, name, variables[name]))
}
