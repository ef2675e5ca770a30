package planner

import (
	"cmp"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// snapshot is everything that a plan rests on. Nothing changes it once it is taken.
type snapshot struct {
	// desired has its spec completed from the state.
	desired Desired
	limits  limits
	listed  observe.Pool
	// known is the stored state, brought up to date with the lists. The journal holds those transitions.
	known   *state.Pool
	journal *state.Journal
	// onlyData is set if the inputs give no more than the custom data.
	onlyData bool
	// observation is what listed was synced from, and verdict says whether instances may be added or removed.
	observation listsync.Observation
	verdict     listsync.Verdict
	// unlisted has the IDs of the instances that are not observed and may exist, by scale set.
	unlisted map[string][]string
	// soakEnds is the Unix time at which the last serving successor has been Ready for the minimum time, or 0.
	soakEnds int64
	// fleet is the pool as the budget sees it, and counted has its scale sets by name.
	fleet   fleet.Pool
	counted map[string]*fleet.ScaleSet
	// diff is what the desired scale set's model lacks, and findings are what cannot simply be applied.
	diff     model.Update
	findings model.Findings
}

func newSnapshot(desired Desired, observation listsync.Observation) *snapshot {
	journal, listed := state.NewJournal(observation.Stored), observation.Observed
	observation.Stored = journal.State()
	limits := resolveLimits(desired, listed.HasReadiness())
	return &snapshot{
		desired: desired, limits: limits, observation: observation, listed: listed, known: journal.State(), journal: journal,
		counted: map[string]*fleet.ScaleSet{},
		fleet: fleet.Pool{
			DesiredName: desired.Spec.Name, Settings: limits.causes, Now: listed.Now(), NoNodeReady: listed.NoNodeReady(),
		},
	}
}

func takeSnapshot(desired Desired, observation listsync.Observation) (*snapshot, error) {
	listed, stored := observation.Observed, observation.Stored
	if err := cmp.Or(checkPlace(desired, listed, stored), checkNames(desired, listed)); err != nil {
		return nil, err
	}
	s := newSnapshot(desired, observation)
	zones, pin := resolveZones(desired, listed, stored)
	s.desired.Spec.Zones = zones
	if !stored.HasLocation() || !slices.Equal(pin.Zones, stored.Zones) {
		s.journal.Record("the pool's place and pinned zones", func(p *state.Pool) {
			p.SetLocation(listed.Scope.SubscriptionID, listed.Scope.ResourceGroup, desired.Exports.Region, pin.Zones)
		})
	}
	if stored.Desired != desired.Spec.Name {
		s.journal.Record("that "+desired.Spec.Name+" is desired", func(p *state.Pool) {
			p.Desired, p.DesiredSince = desired.Spec.Name, listed.Now()
		})
	}
	var err error
	s.journal.Record("what the lists show", func(p *state.Pool) {
		p.RecordDroppedTags(desired.Spec.Tags)
		s.recordLists(p)
		s.pinImage(p)
		p.DestroyStartedAt = 0
		err = s.diffModel(p)
	})
	s.sizePool()
	s.expire()
	return s, err
}

func (s *snapshot) diffModel(p *state.Pool) (err error) {
	g := s.writable()
	if g == nil {
		return nil
	}
	// A diff against nothing would overwrite everything, others' load balancer pools included.
	if g.Resource.Properties == nil {
		return refuse(Unreadable, "scale_sets", `%s has no "properties"; the az command prints them flattened, so pass Azure's own JSON, such as from az rest`, g.Name)
	}
	recordClaims(p, s.desired, g)
	known := p.ScaleSets[g.Name]
	s.desired.Spec.MixedImages = known.MixedImages
	if s.diff, s.findings, err = s.desired.Spec.Diff(g.Resource, known.Claims); err != nil {
		return refuse(Unreadable, "scale_sets", "%v", err)
	}
	if len(s.diff.Changes) == 0 && g.Status != model.Busy {
		p.Edit(g.Name, (*state.ScaleSet).FieldsMatch)
	}
	return nil
}

// settingName returns the name of the pool's setting on a scale set.
func (s *snapshot) settingName(scaleSet string) string {
	return listsync.SettingName(s.listed, s.known, scaleSet)
}

// writable returns the desired scale set if it is listed and takes writes, or nil.
func (s *snapshot) writable() *observe.Generation {
	if g := s.listed.Desired; g != nil && g.Status != model.Deleting {
		return g
	}
	return nil
}
