package planner

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// resolveZones returns the zones for a new scale set, and the pin to store.
func resolveZones(desired Desired, listed observe.Pool, stored *state.Pool) ([]string, lifecycle.Pin) {
	zones := lifecycle.Zones{
		Own:     desired.Generation.FailureDomains,
		Stored:  lifecycle.Pin{Known: stored.Zones != nil, Zones: stored.Zones},
		Cluster: desired.ClusterZones,
	}
	// While Azure has rejected every create, the pin can still follow the zones that offer the size.
	if !stored.EverObserved && len(listed.Generations) == 0 && !mayHaveScaleSet(stored, listed.Now()) {
		zones.Stored = lifecycle.Pin{}
	}
	if !zones.Stored.Known {
		zones.Existing = recoverPin(desired, listed)
	}
	return zones.Resolve()
}

func mayHaveScaleSet(stored *state.Pool, now int64) bool {
	for _, scaleSet := range stored.ScaleSets {
		if scaleSet.Create.IsRecent(now) || scaleSet.Data.Digest != "" {
			return true
		}
	}
	return false
}

// recoverPin takes a lost pin from a scale set that was made without zones of
// its own. Only a scale set's name tells whether it was, so the name is compared
// with the hash for either case. If neither fits, the pool is taken to have
// chosen its zones in the way that it does now.
func recoverPin(desired Desired, listed observe.Pool) (pin lifecycle.Pin) {
	for _, g := range slices.Concat([]*observe.Generation{listed.Desired}, listed.Old) {
		if g == nil {
			continue
		}
		zones := ptr.Values(g.Resource.Zones)
		switch {
		case len(zones) == 0 || couldBeNamed(desired, g, nil):
			return lifecycle.Pin{Known: true, Zones: zones}
		case !pin.Known && len(desired.Generation.FailureDomains) == 0 && !couldBeNamed(desired, g, zones):
			pin = lifecycle.Pin{Known: true, Zones: zones}
		}
	}
	return pin
}

// couldBeNamed reports whether g has the name for today's inputs with these
// failure domains, at today's version or at that of its image.
func couldBeNamed(desired Desired, g *observe.Generation, failureDomains []string) bool {
	guess := desired.Generation
	guess.FailureDomains = failureDomains
	fromImage := desired.ImageTemplate.VersionOf(g.Resource)
	return slices.ContainsFunc([]*string{guess.KubernetesVersion, &fromImage, new("v" + fromImage)}, func(version *string) bool {
		guess.KubernetesVersion = version
		return naming.ScaleSet(desired.PoolName, guess) == g.Name
	})
}
