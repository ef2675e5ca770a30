package state

import (
	"cmp"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// This file migrates format version 1. It reads every key that still has a meaning. The others described
// stale lists, which reads by name now resolve: accepted_etag, accepted_at, none_ready_since, booting_victims,
// undrained, timed_out, missing_victims, leaving_missing_since, a roll's requested capacity, the counters of
// unseen resources, and the predecessors that were replaced. pool/released_test.go lists each dropped key.

type poolV1 struct {
	Owner            naming.Owner          `json:"owner"`
	SubscriptionID   string                `json:"subscription_id"`
	ResourceGroup    string                `json:"resource_group"`
	Region           string                `json:"region"`
	Zones            []string              `json:"zones"`
	Desired          string                `json:"wanted"`
	EverObserved     bool                  `json:"seen"`
	ScaleSets        map[string]scaleSetV1 `json:"scale_sets"`
	PendingScaleSets []pendingV1           `json:"unseen_scale_sets"`
	PendingSettings  []pendingV1           `json:"unseen_settings"`
	Predecessors     []predecessorV1       `json:"predecessors"`
	DroppedTags      []model.Key           `json:"dropped_tags"`
	Rollout          *rolloutV1            `json:"roll"`
	Attempts         []attemptV1           `json:"attempts"`
	Writes           map[Operation]Write   `json:"writes"`
	Payload          Payload               `json:"payload"`
	OutageOngoing    bool                  `json:"outage"`
	OutageStarted    int64                 `json:"outage_started"`
	OutageEnded      int64                 `json:"outage_ended"`
	EarlierOutages   [][2]int64            `json:"earlier_outages"`
	Repairs          Repairs               `json:"repairs"`
	Wait             Wait                  `json:"wait"`
}

type scaleSetV1 struct {
	UniqueID          string `json:"unique_id"`
	MissingSince      int64  `json:"missing_since"`
	IsDeleting        bool   `json:"deleting"`
	KubernetesVersion string `json:"kubernetes_version"`
	LatestEtag        string `json:"latest_etag"`

	DataDigest   string `json:"custom_data"`
	ConfigDigest string `json:"frame"`
	Rewrites     struct {
		Digest string `json:"custom_data"`
		Count  int    `json:"count"`
	} `json:"rewrites"`
	UpdateSpec     string `json:"update"`
	UpdateAccepted bool   `json:"accepted"`
	UpdateRepeats  int    `json:"repeats"`
	UpdateEtag     string `json:"etag"`
	Canary         struct {
		ID       string      `json:"id"`
		UID      string      `json:"identity"`
		Since    int64       `json:"since"`
		Stage    CanaryStage `json:"stage"`
		Upgraded bool        `json:"upgraded"`
	} `json:"canary"`
	UpgradeSentAt int64   `json:"upgrade_sent"`
	Failure       Failure `json:"failure"`
	MixedImages   bool    `json:"mixed_images"`

	Claims        model.Claims `json:"claims"`
	SettingClaims model.Claims `json:"setting_claims"`
	// Setting and ForeignSetting are empty if there is none.
	Setting        string `json:"setting"`
	ForeignSetting string `json:"foreign_setting"`

	Members    *IDs          `json:"members"`
	Unlisted   map[int64]IDs `json:"unlisted"`
	ShortSince int64         `json:"short_since"`
	Gone       IDs           `json:"gone"`

	AllLeaving      bool                `json:"victim"`
	LeavingUIDs     map[string]string   `json:"victims"`
	Causes          map[fleet.Cause]IDs `json:"causes"`
	Drained         IDs                 `json:"emptied"`
	DeletesSent     IDs                 `json:"deletes_sent"`
	Deleted         IDs                 `json:"gone_victims"`
	DrainsStarted   map[int64]IDs       `json:"drains_began"`
	DrainsRequested map[int64]IDs       `json:"drains_asked"`
	DrainsPaused    IDs                 `json:"drains_paused"`

	Broken        map[int64]IDs     `json:"broken"`
	BrokenUIDs    map[string]string `json:"broken_marks"`
	Ready         map[int64]IDs     `json:"ready"`
	ReadyUIDs     map[string]string `json:"ready_marks"`
	NotJoined     map[int64]IDs     `json:"not_joined"`
	NotJoinedUIDs map[string]string `json:"not_joined_marks"`
}

type pendingV1 struct {
	Name string `json:"name"`
}

// predecessorV1 is a scale set that the lists had omitted for long enough to count as deleted.
type predecessorV1 struct {
	Name          string       `json:"name"`
	UniqueID      string       `json:"unique_id"`
	Since         int64        `json:"since"`
	IsDeleted     bool         `json:"deleted"`
	IsReplaced    bool         `json:"replaced"`
	Claims        model.Claims `json:"claims"`
	SettingClaims model.Claims `json:"setting_claims"`
	// DrainedUIDs has the instances that were drained for the delete of the scale set.
	DrainedUIDs map[string]string `json:"drained"`
}

type rolloutV1 struct {
	Target  int            `json:"target"`
	Split   bool           `json:"overlapped"`
	Batch   bool           `json:"batch"`
	BatchOf string         `json:"batch_of"`
	Fall    int            `json:"fall"`
	Started int64          `json:"started"`
	Staying map[string]int `json:"staying"`
	Highest map[string]int `json:"highest"`
}

type attemptV1 struct {
	Operation   Operation `json:"work"`
	Failures    int       `json:"failures"`
	Since       int64     `json:"since"`
	Response    *Response `json:"answer"`
	Transient   int       `json:"transient"`
	BadRequests int       `json:"bad_requests"`
}

// maxPendingV1 is the most unseen resources of one kind that a release has stored.
const maxPendingV1 = 32

func decodeVersion1(text []byte) (*Pool, error) {
	var v1 poolV1
	if jsonv2.Unmarshal(text, &v1) != nil || max(len(v1.PendingScaleSets), len(v1.PendingSettings)) > maxPendingV1 {
		return nil, errDamaged
	}
	instanceCount := 0
	for _, scaleSet := range v1.ScaleSets {
		instanceCount += scaleSet.countInstances()
	}
	if instanceCount > maxInstances {
		return nil, errTooManyInstances
	}
	return v1.migrate(), nil
}

func (v1 poolV1) migrate() *Pool {
	p := &Pool{
		Owner: v1.Owner, SubscriptionID: v1.SubscriptionID, ResourceGroup: v1.ResourceGroup, Region: v1.Region,
		Zones: v1.Zones, Desired: v1.Desired, EverObserved: v1.EverObserved, DroppedTags: v1.DroppedTags,
		Writes: v1.Writes, Payload: v1.Payload, Repairs: v1.Repairs, Wait: v1.Wait,
		Outages: Outages{Ongoing: v1.OutageOngoing, Started: v1.OutageStarted, Ended: v1.OutageEnded, Earlier: v1.EarlierOutages},
	}
	p.allocateMaps()
	if r := v1.Rollout; r != nil {
		p.Rollout = &fleet.Rollout{
			Target: r.Target, Split: r.Split, Batch: r.Batch, BatchOf: r.BatchOf, Fall: r.Fall, Started: r.Started,
			Staying: r.Staying, Highest: r.Highest,
		}
	}
	for _, attempt := range v1.Attempts {
		p.Attempts = append(p.Attempts, Attempt(attempt))
	}
	for name, scaleSet := range v1.ScaleSets {
		if p.ScaleSets[name] = scaleSet.migrate(name); scaleSet.Setting != "" || len(scaleSet.SettingClaims) > 0 {
			p.Settings[name] = Setting{Claims: scaleSet.SettingClaims}
		}
	}
	for _, predecessor := range v1.Predecessors {
		predecessor.migrateInto(p)
	}
	for _, pending := range v1.PendingScaleSets {
		sentAt := v1.Writes[CreateOperation(pending.Name)].At
		p.Edit(pending.Name, func(s *ScaleSet) {
			// The pool's own create starts with no instances, so its first list needs no confirmation.
			s.IsPending, s.Create.SentAt, s.Members = true, sentAt, cmp.Or(s.Members, new(IDs("")))
		})
	}
	for _, pending := range v1.PendingSettings {
		sentAt := v1.Writes[Operation("put "+naming.AutoscaleSetting(pending.Name))].At
		p.EditSetting(pending.Name, func(s *Setting) { s.Create.SentAt = sentAt })
	}
	return p
}

// migrateInto stores a predecessor that may exist as a missing scale set, which a read by name then resolves.
func (v1 predecessorV1) migrateInto(p *Pool) {
	if _, exists := p.ScaleSets[v1.Name]; exists || v1.IsReplaced {
		return
	}
	scaleSet := ScaleSet{
		UniqueID: v1.UniqueID, MissingSince: v1.Since, IsDeleting: v1.IsDeleted, DeleteTried: v1.IsDeleted,
		Claims: v1.Claims, Members: new(IDs("")), Leaving: Records[Leaving]{},
	}
	for id, uid := range v1.DrainedUIDs {
		scaleSet.Leaving[id] = Leaving{UID: uid, Cause: fleet.Roll, Phase: DeleteTried}
	}
	if p.ScaleSets[v1.Name] = scaleSet; len(v1.SettingClaims) > 0 {
		p.Settings[v1.Name] = Setting{Claims: v1.SettingClaims}
	}
}

func (v1 scaleSetV1) migrate(name string) ScaleSet {
	s := ScaleSet{
		UniqueID: v1.UniqueID, MissingSince: v1.MissingSince, IsDeleting: v1.IsDeleting, DeleteTried: v1.IsDeleting,
		KubernetesVersion: v1.KubernetesVersion, LatestEtag: v1.LatestEtag,
		Data:   CustomData{Digest: v1.DataDigest, ConfigDigest: v1.ConfigDigest, Rewrites: Rewrites(v1.Rewrites)},
		Update: FieldUpdate{Spec: v1.UpdateSpec, Accepted: v1.UpdateAccepted, Repeats: v1.UpdateRepeats, Etag: v1.UpdateEtag},
		Canary: Canary(v1.Canary), UpgradeSentAt: v1.UpgradeSentAt, Failure: v1.Failure, MixedImages: v1.MixedImages,
		Claims: v1.Claims, Members: v1.Members, ShortSince: v1.ShortSince, AllLeaving: v1.AllLeaving,
		Leaving: v1.migrateLeaving(), Unlisted: migrateFirstSeen(v1.Unlisted, nil),
		Broken: migrateFirstSeen(v1.Broken, v1.BrokenUIDs), Ready: migrateFirstSeen(v1.Ready, v1.ReadyUIDs),
		NotJoined: migrateFirstSeen(v1.NotJoined, v1.NotJoinedUIDs),
	}
	if v1.ForeignSetting != "" {
		s.ForeignSetting = naming.AutoscaleSetting(name) // Version 1 has no name. The next list corrects it.
	}
	return s
}

func (v1 scaleSetV1) migrateLeaving() Records[Leaving] {
	records := Records[Leaving]{}
	for _, id := range v1.Gone.List() {
		records[id] = Leaving{Phase: Deleted}
	}
	causes, started, requested := ungroup(v1.Causes), ungroup(v1.DrainsStarted), ungroup(v1.DrainsRequested)
	paused := v1.DrainsPaused.Set()
	// Of these, the latest phase applies.
	phases := ungroup(map[int]IDs{1: v1.Drained, 2: v1.DeletesSent, 3: v1.Deleted})
	for id, uid := range v1.LeavingUIDs {
		l := Leaving{UID: uid, Cause: cmp.Or(causes[id], fleet.Roll)}
		l.Phase = []Phase{Marked, Drained, DeleteSent, Deleted}[phases[id]]
		if l.Phase != Deleted && requested[id] != 0 {
			startedAt := cmp.Or(started[id], requested[id])
			l.Drain = Drain{StartedAt: startedAt, RequestedAt: requested[id], Elapsed: Period(requested[id] - startedAt)}
			l.Drain.IsRunning = started[id] != 0 && !paused[id] && l.IsLive()
		}
		records[id] = l
	}
	return records
}

func migrateFirstSeen(since map[int64]IDs, uids map[string]string) Records[FirstSeen] {
	records := Records[FirstSeen]{}
	for id, at := range ungroup(since) {
		records[id] = FirstSeen{Since: at, UID: uids[id]}
	}
	return records
}

// countInstances goes by the key that names the most.
func (v1 scaleSetV1) countInstances() int {
	return max(len(v1.LeavingUIDs), ptr.Value(v1.Members).count(), v1.Gone.count(), v1.Drained.count(),
		v1.DeletesSent.count(), v1.Deleted.count(), v1.DrainsPaused.count(), countAll(v1.Causes), countAll(v1.Unlisted),
		countAll(v1.DrainsStarted), countAll(v1.DrainsRequested), countAll(v1.Broken), countAll(v1.Ready),
		countAll(v1.NotJoined))
}

func countAll[V comparable](groups map[V]IDs) (instanceCount int) {
	for _, ids := range groups {
		instanceCount += ids.count()
	}
	return instanceCount
}

// ungroup turns a set of IDs for each value into a value for each ID. The highest value applies.
func ungroup[V cmp.Ordered](groups map[V]IDs) map[string]V {
	byID := map[string]V{}
	for _, value := range slices.Sorted(maps.Keys(groups)) {
		for _, id := range groups[value].List() {
			byID[id] = value
		}
	}
	return byID
}
