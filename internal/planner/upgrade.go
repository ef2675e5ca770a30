package planner

import (
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

const (
	// modelLimit is how many models a scale set's instances may use. Azure refuses a write that would make one more.
	modelLimit = 10
	// maxUpgrades is the most instances that one step upgrades.
	maxUpgrades = 100
	// canaryWatch is how long the first upgraded instance must keep serving.
	canaryWatch = 2 * state.Minute
	// upgradeTime is how long an upgrade may be in flight although no list shows that.
	upgradeTime = 3 * state.Minute
)

// atModelLimit reports whether the limit can be why Azure refuses the custom data.
// Azure shows no model's ID, so all that can be counted is instances that lack the latest.
func (s *snapshot) atModelLimit(g *observe.Generation) bool {
	a := s.known.Attempts.Of(s.workOn(g, dataWork))
	// The limit's response is 400. A lock or a policy must not upgrade every node.
	hasOtherCause := a.Response != nil && a.Response.IsRefusal() && obstacleOf(*a.Response, UpdateScaleSet)+objectionOf(*a.Response, UpdateScaleSet) != ""
	if a.BadRequests < refusals || hasOtherCause || s.hasCurrentData(g.Name) {
		return false
	}
	behind := slices.DeleteFunc(slices.Clone(g.Instances), func(i *observe.Instance) bool { return !i.BehindModel })
	return len(behind) >= modelLimit-1
}

// upgradable returns the instances that an upgrade is expected to leave running.
func (s *snapshot) upgradable(g *observe.Generation) (found []fleet.Instance) {
	latest := model.MachineOf(g.Resource)
	for n, i := range g.Instances {
		if m := s.counted[g.Name].Instances[n]; i.BehindModel && m.Stage != fleet.Deleting && !i.IsProtectedFromActions &&
			latest.UpgradesInPlace(*i.Machine) && latest.HasClaimedPoolsOf(*i.Machine, s.known.ScaleSets[g.Name].Claims) {
			found = append(found, m)
		}
	}
	return found
}

func (s *snapshot) dataWayOut(g *observe.Generation) string {
	a, limit := s.known.Attempts.Of(s.workOn(g, dataWork)), "this is most likely Azure's limit of ten models in use by one scale set; "
	if a.Response != nil {
		limit = describe(*a.Response) + ", and " + limit
	}
	switch {
	case !s.atModelLimit(g):
		return explain(a, UpdateScaleSet, "")
	case s.onlyData:
		return limit + "mend the inputs so that the other ways out are open, or delete the oldest instances"
	case len(s.upgradable(g)) == 0 || s.known.ScaleSets[g.Name].Canary.Stage == state.CanaryFailed:
		return limit + "no instance can be upgraded without a restart, so change roll_token, or delete the oldest instances"
	case s.desired.UpgradeOnModelLimit:
		return limit + "instances are being upgraded; if this lasts, change roll_token"
	}
	return limit + "set upgrade_on_model_limit, change roll_token, or delete the oldest instances"
}

// upgrades free models by moving instances to the latest one.
func (s *snapshot) upgrades() (p proposal) {
	for _, g := range s.tokenTakers() {
		if canary := s.known.ScaleSets[g.Name].Canary; canary.Stage == state.CanaryFailed && s.atModelLimit(g) {
			p.warn(WarnUpgradeStopped, "instance %s of %s stopped serving after its upgrade to the latest model, so no other is upgraded; "+
				"change roll_token, or delete the oldest instances", canary.ID, g.Name)
		} else if s.desired.UpgradeOnModelLimit && s.atModelLimit(g) && s.hasStableModel(g) {
			p.add(s.upgrade(g)...)
		}
	}
	return p
}

// hasStableModel reports whether no write of the model is in flight or about to be sent.
// An upgrade restarts or reimages an instance that differs from the model.
func (s *snapshot) hasStableModel(g *observe.Generation) bool {
	fields, stage := s.fieldsUpdate()
	isRejected := stage == state.Ineffective || s.known.Attempts.Of(fields.name).Refusals() > 0
	return g.Status != model.Busy && (g != s.listed.Desired || len(s.diff.Changes) == 0 || isRejected)
}

// awaitsUpgrade reports whether the desired scale set's fields must wait. An upgrade
// that is in flight would apply them to running instances, and could restart those.
func (s *snapshot) awaitsUpgrade() bool {
	sent := s.known.ScaleSets[s.desired.Spec.Name].UpgradeSentAt
	return len(s.diff.Changes) > 0 && sent != 0 && (s.listed.Desired.Status == model.Busy || !upgradeTime.HasPassed(sent, s.listed.Now()))
}

// heldFields names the update that waits for an upgrade. Its refusals must be kept, since they allow the next upgrade.
func (s *snapshot) heldFields() []state.Operation {
	if !s.awaitsUpgrade() {
		return nil
	}
	fields, _ := s.fieldsUpdate()
	return []state.Operation{fields.name}
}

func (s *snapshot) upgrade(g *observe.Generation) []work {
	instances, isCanary := s.nextToUpgrade(g)
	if len(instances) == 0 {
		return nil
	}
	var ids []string
	for _, i := range instances[:min(len(instances), maxUpgrades)] {
		ids = append(ids, i.ID)
	}
	reason := fmt.Sprintf("move %s to the latest model, to get below Azure's limit of ten; they have its image, size, disk, key and network, so they keep running",
		quote.Count(len(ids), "instance"))
	canaryIs := func(stage state.CanaryStage) func(*state.Pool) {
		return of(g.Name, func(set *state.ScaleSet) {
			if isCanary {
				set.Canary = state.Canary{ID: ids[0], UID: g.Instance(ids[0]).UID(), Since: s.listed.Now(), Stage: stage}
			}
		})
	}
	return []work{{
		names: []state.Operation{s.workOn(g, upgradeWork)}, kind: UpgradeInstances, what: "upgrade instances of " + g.Name,
		request: fmt.Sprint(ids), notAfter: writesTo(g.Name),
		steps: func(b *builder) {
			b.before(canaryIs(state.CanarySent))
			b.before(of(g.Name, func(set *state.ScaleSet) { set.UpgradeSentAt = b.now }))
			b.add(instanceStep(UpgradeInstances, g, ids, reason))
			b.after(canaryIs(state.CanaryWatched))
		},
	}}
}

// nextToUpgrade returns one serving instance first, since nobody has verified that an upgrade restarts nothing.
// Until that one has passed, only those that do no work can go too.
func (s *snapshot) nextToUpgrade(g *observe.Generation) (instances []fleet.Instance, isCanary bool) {
	canary, all := s.known.ScaleSets[g.Name].Canary, s.upgradable(g)
	if canary.Stage == state.CanaryPassed {
		return all, false
	}
	if canary.Stage == state.CanaryWatched {
		return nil, false
	}
	for n, i := range all {
		if i.Serves() && (canary.Stage == "" || i.ID == canary.ID) {
			return all[n : n+1], true
		}
	}
	return slices.DeleteFunc(all, func(i fleet.Instance) bool { return i.Condition.NeedsDrain() && (!i.Broken || s.fleet.NoNodeReady) }), false
}

// watchCanary moves a generation's canary on by what the lists and its Node show.
func (s *snapshot) watchCanary(set *state.ScaleSet, g *observe.Generation) {
	c, now := &set.Canary, s.listed.Now()
	_, unlisted := set.Unlisted[c.ID]
	if c.Stage == "" || c.Stage == state.CanaryPassed || unlisted {
		return
	}
	n := slices.IndexFunc(g.Instances, func(i *observe.Instance) bool { return i.ID == c.ID && i.HasUID(c.UID) })
	if n < 0 || s.counted[g.Name].Instances[n].Stage != fleet.Staying {
		// A deleted instance's Node can stop being Ready before any list shows the delete.
		if c.Stage != state.CanaryFailed || !listsync.UnknownTimeout.HasPassed(c.Since, now) {
			*c = state.Canary{}
		}
		return
	}
	i, node := s.counted[g.Name].Instances[n], s.listed.NodeOf(g, g.Instances[n])
	// Azure can accept an upgrade and drop it, which would prove nothing.
	c.Upgraded = c.Upgraded || !g.Instances[n].BehindModel
	switch {
	case c.Stage == state.CanaryFailed || s.fleet.NoNodeReady:
	case node.Since > c.Since || i.Condition < fleet.Likely:
		c.Stage, c.Since = state.CanaryFailed, now
	case !canaryWatch.HasPassed(c.Since, now) || g.Status == model.Busy:
	case c.Upgraded:
		c.Stage = state.CanaryPassed
	default:
		*c = state.Canary{}
	}
}
