package pool

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// usablePart returns what can be relied on in inputs whose document had faults.
// An input that failed to parse is zero, and would be taken for its default. So this
// also clears the name and the bootstrap data if they depend on such an input.
func (in Inputs) usablePart(failed func(name string) bool) Inputs {
	// PlanApply refuses inputs that lack these, and Refresh then sizes a roll by
	// the listed capacities alone.
	in.Contract, in.Replicas, in.Autoscaling = "", nil, Autoscaling{}

	if failed("vm_size") {
		in.Variables.VMSize = "unreadable" // instances would be compared with the default size
	}
	if failed("upgrade_on_model_limit") || failed("no_upgrade_on_model_limit") {
		in.Variables.UpgradeOnModelLimit, in.Variables.NoUpgradeOnModelLimit = false, true // the user may have forbidden upgrades
	}
	if failed("captf_cluster_outputs") {
		in.Variables.ExternalClusterExports = nil // they would be used in place of the cluster's
	}
	unparsed := slices.DeleteFunc(input.All(), func(row input.Row) bool { return !failed(row.Name) })
	if slices.ContainsFunc(unparsed, in.nameDependsOn) {
		in.MachinePoolName = ""
	}
	// With no name, the data could be meant for another Kubernetes version than a listed scale set has.
	if in.MachinePoolName == "" || slices.ContainsFunc(unparsed, func(row input.Row) bool { return row.Effect == input.InCustomData }) {
		in.BootstrapData = bootstrap.Payload{}
	}
	return in
}

// nameDependsOn reports whether some value of an input would change the scale
// set's name, while the other inputs stay as they are.
func (in Inputs) nameDependsOn(row input.Row) bool {
	switch v := in.Variables; {
	case row.Effect == input.InName || row.Name == "marketplace_image":
		return true
	case v.OSDiskEphemeral != "" && (row.Name == "vm_size" || row.Name == "os_disk_size_gib"):
		return true
	default:
		return slices.ContainsFunc(v.RollOnChange, func(name lifecycle.Input) bool { return slices.Contains(sourcesOf(string(name)), row.Name) })
	}
}
