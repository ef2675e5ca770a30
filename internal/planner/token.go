package planner

import (
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file keeps a live join token in every scale set that can grow. An
// instance that starts with a dead one runs, costs money and never joins.

// hasCurrentData reports whether a scale set is known to have the desired custom data.
func (s *snapshot) hasCurrentData(scaleSet string) bool {
	return s.known.ScaleSets[scaleSet].Data.Is(s.desired.CustomData.Digest())
}

// needsTokens reports whether an old scale set can still grow, with a payload that expires. One
// that never does, such as RKE2's, would only carry a canary's change to the old generation.
func (s *snapshot) needsTokens(old *observe.Generation) bool {
	known := s.known.ScaleSets[old.Name]
	canGrow := s.known.HasSetting(old.Name) || known.HasActiveForeignSetting() || !s.desired.Scaling.KeepsBounds() || known.ShortSince != 0 ||
		old == s.fallback()
	return s.known.Payload.Expires && canGrow && old.Status != model.Deleting
}

// canTakeTokens reports whether the desired custom data is safe for an old scale set. It is if only the payload
// differs, or under another Kubernetes version only the token. With neither digest, the image must be the inputs'.
func (s *snapshot) canTakeTokens(old *observe.Generation) bool {
	data := s.known.ScaleSets[old.Name].Data
	if data.ConfigDigest == "" && data.MaskedDigest == "" {
		machine, image := model.MachineOf(old.Resource), s.desired.Spec.Image
		isPinned := image.IsUnversioned() && image.VersionOfInstance(machine) != ""
		return !s.onlyData && (machine.Image == s.desired.Machine.Image || isPinned)
	}
	return data.ConfigDigest == s.desired.Frame || data.MaskedDigest == s.desired.MaskedDigest()
}

// dataDigests returns the record of a scale set once it has the desired custom data.
// An old one keeps its config digest, which has its own Kubernetes version.
func (s *snapshot) dataDigests(scaleSet string) state.CustomData {
	data := state.CustomData{Digest: s.desired.CustomData.Digest(), ConfigDigest: s.desired.Frame}
	if scaleSet != s.desired.Spec.Name {
		data.ConfigDigest = s.known.ScaleSets[scaleSet].Data.ConfigDigest
	}
	if s.known.Payload.Expires {
		data.MaskedDigest = s.desired.MaskedDigest()
	}
	return data
}

// tokenTakers returns the scale sets that get the desired custom data.
func (s *snapshot) tokenTakers() (all []*observe.Generation) {
	for _, g := range s.listed.Generations {
		if g == s.writable() || (g != s.listed.Desired && s.needsTokens(g) && s.canTakeTokens(g)) {
			all = append(all, g)
		}
	}
	return all
}

// workOn names work that every scale set with tokens can have. The desired one's has the plain name.
func (s *snapshot) workOn(g *observe.Generation, name state.Operation) state.Operation {
	if g == s.listed.Desired {
		return name
	}
	return workName(string(name), g.Name)
}

// customData writes a scale set's custom data on its own, unless an earlier update in the plan has carried it.
func (s *snapshot) customData(g *observe.Generation) (p proposal) {
	if s.hasCurrentData(g.Name) {
		if s.known.ScaleSets[g.Name].Data.StaysFailed() {
			p.warn(WarnScaleSetFailed, "%s is still Failed after %d writes of its custom data, which is now taken to have arrived; see its activity log, "+
				"and delete instances that failed, or change roll_token to replace it", g.Name, state.MaxWrites)
		}
		return p
	}
	w := update{snapshot: s, to: g, name: s.workOn(g, dataWork)}.work()
	w.notAfter, w.request, w.isToken = []effect{{hasData, g.Name}}, g.Name+s.desired.CustomData.Digest(), true
	p.add(w)
	if a := s.known.Attempts.Of(w.names[0]); a.Refusals() >= refusals {
		p.warnOf(a, WarnUpdateRefused, "%d updates of %s in a row have failed, for custom_data alone, so new instances may not join and none are added; %s",
			a.Failures, g.Name, s.dataWayOut(g))
	}
	return p
}

// oldCustomData is [snapshot.customData] for the old scale sets that get tokens.
func (s *snapshot) oldCustomData() (p proposal) {
	for _, g := range s.tokenTakers() {
		if g != s.listed.Desired {
			p.join(s.customData(g))
		}
	}
	return p
}

// deadTokenWarnings tells of an old scale set that gets no tokens, if growth cannot simply go to the desired one.
func (s *snapshot) deadTokenWarnings() (warnings []Notice) {
	for _, g := range s.listed.Old {
		if !s.known.Payload.Expires || s.canTakeTokens(g) || g.Status == model.Deleting {
			continue
		}
		known, why := s.known.ScaleSets[g.Name], ""
		isTagged := !s.desired.AutoscalerTags || len(model.HideFromAutoscaler(g.Resource).Changes) > 0
		switch {
		case known.HasActiveForeignSetting() || (s.desired.Scaling == fleet.ByOutsideScaler && isTagged):
			why = "an outside scaler may still add instances to it that cannot join; keep that scaler off it"
		case known.ShortSince != 0 && known.ShortSince != s.listed.Now():
			why = "Azure may still add instances to it that cannot join; lower its capacity"
		case s.fleet.Refused || (s.fleet.Desired != nil && s.fleet.Desired.ShortOfCapacity):
			why = "Azure does not supply " + s.desired.Spec.Name + ", so the pool cannot grow; see the other warnings and the quota"
		default:
			continue
		}
		warnings = append(warnings, notice(WarnOldScaleSetHasNoToken,
			"%s gets no new join token, since more than the token has changed, and %s, or revert the change", g.Name, why))
	}
	return warnings
}
