package pool

import (
	"cmp"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// Changes returns the effect of each input that differs, in the order of
// [lifecycle.AllInputs]. It needs nothing from Azure, and takes incomplete or
// invalid inputs, so a webhook can tell a user that an edit starts a roll.
//
// Spelling out a default, reordering zones and respacing the exports are not
// changes. The result has a [lifecycle.Replace] exactly when the scale set's name
// changes, which includes a change of an input in roll_on_change. Exports that are
// missing before or after start no roll. Another subscription, group, region or
// owner is [lifecycle.Refuse].
func Changes(before, after Inputs) []lifecycle.Change {
	e := newEdit(before, after)
	var changes []lifecycle.Change
	for _, name := range inputFields.Changed(&e.before, &e.after) {
		change, _ := lifecycle.ChangeOf(lifecycle.Input(name), lifecycle.Mode{Autoscaling: after.Autoscaling.Enabled})
		if effect, reason := e.effectOf(name); effect != "" {
			change.Effect, change.Reason = effect, reason
		}
		changes = append(changes, change)
	}
	return changes
}

// inputEdit is a pair of inputs with their defaults, and what follows from them.
type inputEdit struct {
	before, after Inputs
	// Exports that cannot be read are empty, and so never count as a move.
	from, to exports.Exports
	inUse    []exports.Source
	renaming []string
}

func newEdit(before, after Inputs) inputEdit {
	for _, v := range []*Variables{&before.Variables, &after.Variables} {
		if *v = v.withDefaults(); ptr.Value(v.SpotMaxPrice) == model.NoMaxPrice {
			v.SpotMaxPrice = nil
		}
		if v.hasDefaultOSDiskCaching() {
			v.OSDiskCaching = ""
		}
	}
	from, fromSource, _ := before.exports()
	to, toSource, _ := after.exports()
	return inputEdit{before, after, from, to, []exports.Source{fromSource, toSource}, inputsThatRename(before, after)}
}

// effectOf returns a changed input's effect if these values override the effect in
// its row. Otherwise it returns "".
func (e inputEdit) effectOf(name string) (effect lifecycle.Effect, reason string) {
	source := exports.Source(name)
	isExports := source == exports.External || source == exports.Cluster
	switch {
	case source == exports.External && !slices.Contains(e.inUse, source):
		return lifecycle.NoEffect, "the cluster's own exports are in use"
	case isExports && planner.MovedKey(e.from, e.to) != "":
		return lifecycle.Refuse, "a pool cannot move to another " + planner.MovedKey(e.from, e.to)
	case name == "captf_tags" && changesOwner(e.before, e.after):
		return lifecycle.Refuse, "these tags identify another pool"
	case slices.Contains(e.renaming, name):
		return lifecycle.Replace, input.InName.Reason
	case (isExports || name == "subnet_id") && e.waitsForARoll():
		return lifecycle.UpdateModel, "a new virtual network or admin user needs a roll, which a new roll_token starts; the other changes reach new instances"
	}
	return e.effectInMode(name)
}

// effectInMode is effectOf for the inputs that only some modes use.
func (e inputEdit) effectInMode(name string) (effect lifecycle.Effect, reason string) {
	scaling, v := e.after.Autoscaling.Enabled, e.after.Variables
	switch name {
	case "replicas":
		if !scaling && v.DirectScaling {
			return lifecycle.UpdateSetting, "with direct_scaling there is no setting: the next plan adds instances, or drains and deletes some"
		}
	case "autoscaling_scale_in_cpu_percent", "autoscaling_scale_out_cpu_percent":
		if e.after.hasOutsideScaler() {
			return lifecycle.NoEffect, "an outside scaler does not use it"
		}
	case "extend_ignition":
		if e.after.BootstrapFormat == bootstrap.CloudConfig {
			return lifecycle.NoEffect, "it is used only with Ignition"
		}
	case "bootstrap_format":
		if v.RawBootstrap {
			return lifecycle.NoEffect, "it is not used with raw_bootstrap"
		}
	case "ultra_ssd":
		if v.hasUltraDataDisk() {
			return lifecycle.NoEffect, "an Ultra data disk implies it"
		}
	case "autoscaling":
		return e.effectOfAutoscaling()
	}
	return "", ""
}

func (e inputEdit) effectOfAutoscaling() (effect lifecycle.Effect, reason string) {
	switch {
	case !e.before.Autoscaling.Enabled && !e.after.Autoscaling.Enabled:
		return lifecycle.NoEffect, "the bounds are used only while autoscaling is on"
	case e.before.scaling().UsesSetting() || e.after.scaling().UsesSetting():
		return "", ""
	case !e.after.Autoscaling.Enabled:
		return lifecycle.UpdateSetting, "with direct_scaling there is no setting: the next plan brings the capacity to replicas"
	case e.after.Variables.ClusterAutoscalerTags:
		return lifecycle.UpdateTags, "the scale set's tags give the bounds to cluster-autoscaler"
	}
	return lifecycle.NoEffect, "an outside scaler owns the capacity, and has bounds of its own"
}

// waitsForARoll reports whether the edit changes something that Azure cannot change in place.
func (e inputEdit) waitsForARoll() bool {
	network := func(in Inputs, given exports.Exports) string {
		return model.VirtualNetwork(cmp.Or(in.Variables.SubnetID, given.WorkerSubnetID))
	}
	return differ(e.from.AdminUsername, e.to.AdminUsername) || differ(network(e.before, e.from), network(e.after, e.to))
}

// differ reports whether both values are known and are not the same. An empty one is not known.
func differ[T ~string](a, b T) bool { return a != "" && b != "" && a != b }

func changesOwner(before, after Inputs) bool {
	from, errFrom := naming.OwnerOf(before.Tags)
	to, errTo := naming.OwnerOf(after.Tags)
	return errFrom == nil && errTo == nil && from != to
}
