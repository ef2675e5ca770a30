package planner

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file keeps join tokens flowing to a pool whose image has no version. At Azure's limit of ten models,
// instances must be upgraded, and that reimages one whose own image reference has no version.

// pinImage holds the desired scale set's model at the version that its newest Ready instance runs,
// once the token is seen to rotate. Each new scale set starts from the latest version again.
func (s *snapshot) pinImage(p *state.Pool) {
	g, image := s.writable(), s.desired.Spec.Image
	if g == nil {
		return
	}
	p.Edit(g.Name, func(set *state.ScaleSet) {
		pin := &set.ImagePin
		if imageDigest := state.Digest(image.ID); pin.Image != imageDigest {
			*pin = state.ImagePin{}
		}
		if !p.Payload.Expires || !image.IsUnversioned() {
			return
		}
		if pin.Version != "" && !pin.IsWithdrawn {
			pin.IsWithdrawn = isImageRejected(p, set, g)
		} else if version := s.findNewestImageVersion(g); version != "" && version != pin.Version && !isImageRejected(p, set, g) {
			*pin = state.ImagePin{Image: state.Digest(image.ID), Version: version}
		}
		if pin.Version != "" && !pin.IsWithdrawn {
			s.desired.Spec.Image = image.WithVersion(pin.Version)
		}
	})
}

func (s *snapshot) findNewestImageVersion(g *observe.Generation) (version string) {
	var newest int64
	for n, i := range g.Instances {
		instanceVersion := s.desired.Spec.Image.VersionOfInstance(*i.Machine)
		if s.counted[g.Name].Instances[n].Serves() && instanceVersion != "" && i.Created >= newest {
			version, newest = instanceVersion, i.Created
		}
	}
	return version
}

// isImageRejected reports whether a write, an operation or an instance has failed because the image is missing
// or deprecated.
func isImageRejected(p *state.Pool, set *state.ScaleSet, g *observe.Generation) bool {
	concernsImage := func(response state.Response) bool {
		has := codeHas(response)
		return has("Image") && (has("NotFound") || has("Deprecated"))
	}
	for _, instance := range g.Instances {
		if concernsImage(state.Response{Code: instance.FailureCode}) {
			return true
		}
	}
	return concernsImage(state.Response{Code: set.Failure.Code}) ||
		slices.ContainsFunc(p.Attempts, func(a state.Attempt) bool { return concernsImage(ptr.Value(a.Response)) })
}
