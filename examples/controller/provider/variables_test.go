package provider

import (
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

// The token goes into the scale set's name, so a change of these results rolls pools.
func TestTheRollTokenOfABootstrapConfig(t *testing.T) {
	for _, c := range []struct{ config, variables, want string }{
		{"first", `{}`, `{}`},
		{"first", `{"roll_token":7,"vm_sise":1e400}`, `{"roll_token":7,"vm_sise":1e400}`},
		{"second", `{}`, `{"roll_token":"dc7eab1cf04a092c076b6ebf0f3d530efc4300246a2ea8575817810920380f72"}`},
		{"second", `{"roll_token":null}`, `{"roll_token":"dc7eab1cf04a092c076b6ebf0f3d530efc4300246a2ea8575817810920380f72"}`},
		{"second", `{"roll_token":7}`, `{"roll_token":"a55ed08b2e81d0872f0a44abd2bc20a2005e768547f222f68725a3278c8c258a"}`},
		{"second", `{"roll_token":"7"}`, `{"roll_token":"a55ed08b2e81d0872f0a44abd2bc20a2005e768547f222f68725a3278c8c258a"}`},
		{"second", `{"roll_token":[7]}`, `{"roll_token":[7]}`},
	} {
		s := &scope{pool: &infrav1.ScaleSetMachinePool{}, machinePool: &clusterv1.MachinePool{}}
		s.pool.Annotations = map[string]string{infrav1.FirstBootstrapConfigAnnotation: "KubeadmConfig/first"}
		s.pool.Spec.Variables.Raw = []byte(c.variables)
		s.machinePool.Spec.Template.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{Kind: "KubeadmConfig", Name: c.config}
		if got, err := s.variables(s.machinePool); err != nil || string(got) != c.want {
			t.Errorf("%s with the %s config: got %s and %v, want %s", c.variables, c.config, got, err, c.want)
		}
	}
}
