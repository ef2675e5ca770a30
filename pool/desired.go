package pool

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// forPlanner hands valid inputs to the planner.
func (in Inputs) forPlanner(want desired) planner.Desired {
	d := planner.Desired{
		PoolName:            in.MachinePoolName,
		Generation:          want.generation,
		Exports:             want.exports,
		ExportsSource:       want.source,
		ClusterZones:        in.ClusterFailureDomains,
		Spec:                want.spec,
		ImageTemplate:       want.imageTemplate,
		CustomData:          want.customData,
		Sizing:              in.sizing(),
		Profile:             want.profile,
		Scaling:             in.scaling(),
		Machine:             model.Machine{Image: want.spec.Image.Key(), Size: want.spec.Size},
		AutoscalerTags:      in.Variables.ClusterAutoscalerTags,
		Surge:               in.Variables.RollMaxSurge,
		MaxUnavailable:      in.Variables.RollMaxUnavailable,
		Paused:              in.Variables.RollPaused,
		Causes:              in.Variables.causeSettings(),
		UpgradeOnModelLimit: !in.Variables.NoUpgradeOnModelLimit,
		MaxDrains:           in.Variables.MaxConcurrentDrains,
		DrainTimeout:        in.Variables.drainTimeout(),
		MaskedDigest:        in.maskedDigest(want),
		Windows:             in.Variables.windows(new(faults)),
		PayloadDigest:       in.BootstrapData.Digest()[:16],
		Frame:               in.frame(want),
		Inputs:              in.withoutPayload(),
	}
	if seconds := in.Variables.MinReadySeconds; seconds != nil {
		d.MinReady = new(state.Period(*seconds))
	}
	for _, warning := range want.warnings {
		d.Warnings = append(d.Warnings, planner.Notice{Code: planner.Code(warning.Code), Message: warning.Message})
	}
	return d
}

// frame is a digest of the Kubernetes version, and of all that the custom data is made from but the payload.
func (in Inputs) frame(want desired) string {
	text := fmt.Appendf(nil, "%q %q %q %t %t %s", ptr.Value(in.KubernetesVersion), in.BootstrapFormat, in.NodeLabels, in.Variables.ExtendIgnition, in.Variables.RawBootstrap, want.azureJSON)
	text = append(text, bootstrap.FormatTaints(in.Variables.parseTaints(new(faults)))...)
	return fmt.Sprintf("%x", sha256.Sum256(text))[:16]
}

// maskedDigest returns a function, since only a pool whose token rotates needs the digest.
// It covers the payload less its kubeadm tokens, and the rest of the custom data. It omits the Kubernetes version.
func (in Inputs) maskedDigest(want desired) func() string {
	in.KubernetesVersion = nil
	var digest string
	return func() string {
		if digest == "" {
			digest = fmt.Sprintf("%x", sha256.Sum256([]byte(in.frame(want)+in.BootstrapData.DigestWithoutTokens())))[:16]
		}
		return digest
	}
}

func (v Variables) drainTimeout() state.Period {
	return state.Period(max(0, ptr.Value(v.DrainTimeoutSeconds)))
}

// withoutPayload returns a function, since only a plan with a write needs the text.
func (in Inputs) withoutPayload() func() string {
	// Neither the order of the zones nor letter case is an edit. A request that differs has its own digest.
	in.BootstrapData, in.FailureDomains = bootstrap.Payload{}, slices.Sorted(slices.Values(in.FailureDomains))
	var text []byte
	return func() string {
		if text == nil {
			text, _ = in.MarshalJSON() // Inputs that cannot be encoded only never start a back-off afresh.
			text = bytes.ToLower(text)
		}
		return string(text)
	}
}

// requirements also takes invalid inputs.
func (in Inputs) requirements() listsync.Requirements {
	sizing := in.sizing()
	profile := autoscale.Pinned(sizing.Replicas)
	if sizing.Autoscaling {
		profile = autoscale.CPU(autoscale.Bounds{Min: sizing.Min, Max: sizing.Max}, in.Variables.withDefaults().thresholds())
	}
	return listsync.Requirements{
		Profile: profile, Tags: in.resolveTags(new(faults)),
		UsesSetting: in.scaling().UsesSetting(), MayStartBatch: in.Variables.MaxNodeAgeHours != nil,
	}
}

func (in Inputs) scaling() fleet.Scaling {
	switch {
	case in.hasOutsideScaler():
		return fleet.ByOutsideScaler
	case in.Variables.DirectScaling && !in.Autoscaling.Enabled:
		return fleet.Directly
	}
	return fleet.BySetting
}

// sizing also takes invalid inputs, because [Refresh] does. Where replicas or
// the bounds are unusable, the size goes by the listed capacities alone.
func (in Inputs) sizing() fleet.Sizing {
	bounds := in.Autoscaling.bounds()
	s := fleet.Sizing{Replicas: ptr.Value(in.Replicas), Autoscaling: in.Autoscaling.Enabled, Min: bounds.Min, Max: bounds.Max}
	replicasUsable := in.Replicas != nil && autoscale.Pinned(s.Replicas).Validate() == nil
	if !replicasUsable {
		s.Replicas = 0
	}
	if (s.Autoscaling && bounds.Validate() != nil) || (!s.Autoscaling && !replicasUsable) {
		s.Autoscaling, s.Min, s.Max = true, 0, autoscale.MaxCapacity
	}
	return s
}
