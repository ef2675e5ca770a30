package planner

import (
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// removeAutoscalerTags takes cluster-autoscaler's discovery tags off each old generation.
// Its token goes stale, so an instance that the scaler added to it could not join.
func (s *snapshot) removeAutoscalerTags() (p proposal) {
	// Until the new scale set is listed, the old one is all that the scaler can grow.
	if !s.desired.AutoscalerTags || s.writable() == nil {
		return p
	}
	for _, g := range s.listed.Old {
		patch, name := model.HideFromAutoscaler(g.Resource), workName("hide", g.Name)
		// An operation in flight may be this very update.
		if len(patch.Changes) == 0 || g.Status == model.Busy || g.Status == model.Deleting {
			continue
		}
		p.add(work{
			names:    []state.Operation{name},
			kind:     UpdateScaleSet,
			what:     "update " + g.Name,
			notAfter: append(writesTo(g.Name), effect{DeleteScaleSet, g.Name}),
			steps: func(b *builder) {
				b.add(Step{
					Kind: UpdateScaleSet, Name: g.Name, IfMatch: g.Etag(), Changes: patch.Changes, Update: &patch.Body,
					Reason: "remove the tags by which cluster-autoscaler finds it, so that growth goes to " + s.desired.Spec.Name,
				})
			},
		})
		if a := s.known.Attempts.Of(name); a.Refusals() >= refusals {
			p.warnOf(a, WarnUpdateRefused, "%d updates of %s in a row have failed, for %s, so cluster-autoscaler may add instances that cannot join; %s",
				a.Failures, g.Name, fieldPaths(patch.Changes), explain(a, UpdateScaleSet, ", or remove those tags by hand"))
		}
	}
	return p
}

// boundsWarnings tells of a capacity that nothing brings within the bounds. In a
// roll the capacity is the roll's, and may be below them.
func (s *snapshot) boundsWarnings() []Notice {
	g, bounds := s.writable(), s.desired.Sizing
	if s.desired.Scaling.KeepsBounds() || s.fleet.Rolling || s.fleet.InBatch || g == nil || g.Capacity == nil || bounds.Clamp(*g.Capacity) == *g.Capacity {
		return nil
	}
	return []Notice{notice(WarnCapacityOutOfBounds, "%s has a capacity of %d, outside the bounds of %d to %d, and an outside scaler owns it; "+
		"give that scaler the same bounds, or resize the scale set by hand", g.Name, *g.Capacity, bounds.Min, bounds.Max)}
}
