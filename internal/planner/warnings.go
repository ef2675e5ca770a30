package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// warnings returns the warnings about the pool as it is. Those about work come from its phase.
func (s *snapshot) warnings() []Notice {
	return slices.Concat(s.zoneWarnings(), s.versionWarnings(), modelWarnings(s.desired.Spec.Name, s.findings),
		s.foreignSettingWarnings(), s.provisioningWarnings(), s.outdatedWarnings(), s.repairWarnings(), s.boundsWarnings(),
		s.operationWarnings(), s.deadTokenWarnings(), s.notJoinedWarnings(), s.unlistedWarnings(), s.limitWarnings())
}

func (s *snapshot) zoneWarnings() (warnings []Notice) {
	for _, zone := range s.desired.Spec.Zones {
		if !slices.Contains(s.desired.Exports.FailureDomains, zone) {
			warnings = append(warnings, notice(WarnZoneGone, "the pool is pinned to zone %s, which the cluster no longer has; set failure_domains to roll out of it", zone))
		}
	}
	return warnings
}

// versionWarnings judges the step from each old generation's version. Text that is no version gets none.
func (s *snapshot) versionWarnings() (warnings []Notice) {
	for _, g := range s.listed.Old {
		from, errFrom := semver.NewVersion(cmp.Or(s.known.ScaleSets[g.Name].KubernetesVersion, s.desired.ImageTemplate.VersionOf(g.Resource)))
		to, errTo := semver.NewVersion(ptr.Value(s.desired.Generation.KubernetesVersion))
		switch {
		case errFrom != nil || errTo != nil:
		case to.LessThan(from):
			warnings = append(warnings, notice(WarnVersionDowngrade,
				"kubernetes_version goes down from v%s to v%s; check that the control plane allows a kubelet that old", from, to))
		case to.Major() > from.Major() || to.Minor() > from.Minor()+1:
			warnings = append(warnings, notice(WarnVersionSkipsMinor,
				"kubernetes_version skips a minor from v%s to v%s; check that the control plane is upgraded that far", from, to))
		}
	}
	return warnings
}

func modelWarnings(scaleSet string, findings model.Findings) (warnings []Notice) {
	for _, message := range findings.Refused {
		warnings = append(warnings, Notice{WarnNeedsRoll, message})
	}
	for _, message := range findings.Risky {
		warnings = append(warnings, Notice{WarnUpdateMayBeRefused, message})
	}
	return append(warnings, tagWarnings(scaleSet, findings.TagsLeftOut)...)
}

func tagWarnings(resource string, leftOut []string) []Notice {
	if len(leftOut) == 0 {
		return nil
	}
	return []Notice{notice(WarnTagLimit, "%s has Azure's limit of 50 tags, so it lacks %s; remove some additional_tags, or tags that others added",
		resource, strings.Join(leftOut, ", "))}
}

func (s *snapshot) foreignSettingWarnings() (warnings []Notice) {
	for _, g := range s.listed.Generations {
		if g.IsForeignSettingDisabled && g == s.listed.Desired && s.desired.Sizing.Autoscaling && s.desired.Scaling.UsesSetting() {
			warnings = append(warnings, notice(WarnForeignSetting, "autoscale setting %s is disabled and is not this pool's, "+
				"and Azure allows no second one on %s, so nothing autoscales; delete it", g.ForeignSetting, g.Name))
		} else if g.ForeignSetting != "" && !g.IsForeignSettingDisabled {
			warnings = append(warnings, notice(WarnForeignSetting, "autoscale setting %s is not this pool's and owns the capacity of %s, "+
				"where it may undo replicas, the bounds and a roll's batches; delete it to give the capacity back", g.ForeignSetting, g.Name))
		}
	}
	return warnings
}

// provisioningWarnings tells what health cannot: Azure shows such an instance as running if its power is on.
func (s *snapshot) provisioningWarnings() []Notice {
	var failed []string
	// Repair is sure to take only those that are off. It may hold the others, or not count them as broken.
	repairHelps := s.fleet.FailedRepairAfter == 0
	for _, g := range s.listed.Generations {
		for _, i := range g.Instances {
			if i.Provisioning("failed") && !s.listed.NodeOf(g, i).Ready {
				failed = append(failed, cmp.Or(g.NodeName(i), i.ID)+" ("+cmp.Or(i.FailureCode, "no code")+")")
				repairHelps = repairHelps && i.Status.State() != health.Running
			}
		}
	}
	if len(failed) == 0 {
		return nil
	}
	ways := []string{"delete it"}
	if repairHelps {
		ways = append(ways, "set repair_after_minutes")
	}
	return []Notice{notice(WarnProvisioningFailed, "provisioning failed on %s, and such an instance does not serve even if it is on; "+
		"see its boot diagnostics, then %s", some(len(failed), func(i int) string { return failed[i] }), either(ways))}
}

func (s *snapshot) outdatedWarnings() []Notice {
	g, outdated := s.writable(), 0
	if g == nil {
		return nil
	}
	for n, m := range s.fleet.Desired.Instances {
		if m.Outdated && m.Stage == fleet.Staying && g.Instances[n].Status.State() == health.Running {
			outdated++
		}
	}
	if outdated == 0 {
		return nil
	}
	return []Notice{notice(WarnInstancesOutdated, "%s has %s with another image or size than the inputs', since a change of the model reaches only new instances; "+
		"change roll_token to replace every node", g.Name, quote.Count(outdated, "running instance"))}
}
