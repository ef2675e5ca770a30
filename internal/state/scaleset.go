package state

import (
	"maps"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
)

// ScaleSet is the stored record of one scale set. Its times are Unix times, and 0 is none.
type ScaleSet struct {
	// UniqueID is Azure's, from the latest read that gave one. Every other field describes that scale set.
	UniqueID string `json:"unique_id,omitempty"`
	// IsPending is set from before its create is sent until it is observed.
	IsPending bool   `json:"pending,omitempty"`
	Create    Create `json:"create,omitzero"`
	// MissingSince is set while a scale set that was observed is not.
	MissingSince int64 `json:"missing_since,omitempty"`
	// IsDeleting is set if its delete was accepted or observed, and no read has shown otherwise since.
	IsDeleting bool `json:"deleting,omitempty"`
	// DeleteTried is set once Azure has accepted a delete of it, and is never cleared.
	DeleteTried bool `json:"delete_tried,omitempty"`
	// KubernetesVersion is that of the inputs that gave the scale set its name.
	KubernetesVersion string `json:"kubernetes_version,omitempty"`
	// LatestEtag is the etag of the latest observation. A list with a lower one is stale.
	LatestEtag string `json:"latest_etag,omitempty"`

	Data   CustomData  `json:"custom_data,omitzero"`
	Update FieldUpdate `json:"field_update,omitzero"`
	Canary Canary      `json:"canary,omitzero"`
	// UpgradeSentAt is the time of the latest upgrade of instances. It is kept while that may be in flight.
	UpgradeSentAt int64 `json:"upgrade_sent_at,omitempty"`
	// Failure is kept from when an operation has failed until the scale set is idle and has its instances.
	Failure Failure `json:"failure,omitzero"`
	// MixedImages is set before another kind of image is sent, and is never cleared.
	MixedImages bool `json:"mixed_images,omitempty"`
	// Claims holds every tag, identity, security group, backend pool and extension that the pool may have added.
	Claims model.Claims `json:"claims,omitempty"`
	// ForeignSetting is the name of another owner's autoscale setting on it, until a read by name returns 404.
	ForeignSetting string `json:"foreign_setting,omitempty"`
	// IsForeignSettingDisabled is set if that setting sets no capacity.
	IsForeignSettingDisabled bool `json:"foreign_setting_disabled,omitempty"`
	// ImagePin is the version at which an image with no version is held.
	ImagePin ImagePin `json:"image_pin,omitzero"`

	// Members are the instances that the next list must have, less those in Leaving. It is nil until one list
	// was complete.
	Members *IDs `json:"members,omitempty"`
	// Unlisted has the members that are missing from the latest list.
	Unlisted Records[FirstSeen] `json:"unlisted,omitempty"`
	// ShortSince is set while fewer instances are listed than the capacity.
	ShortSince int64 `json:"short_since,omitempty"`
	// Leaving has the instances that are marked for removal, being deleted or recently deleted.
	Leaving Records[Leaving] `json:"leaving,omitempty"`
	// DeleteOperations has the path of each unfinished delete of instances, by [Leaving.Operation].
	DeleteOperations map[string]string `json:"delete_operations,omitempty"`
	// Broken has the instances that repair is timing.
	Broken Records[FirstSeen] `json:"broken,omitempty"`
	// Ready has the instances with a Ready Node that reports no transition time, if there is a minimum ready time.
	Ready Records[FirstSeen] `json:"ready,omitempty"`
	// NotJoined has the instances with no Ready, schedulable Node, if Azure lists no creation time for them.
	NotJoined Records[FirstSeen] `json:"not_joined,omitempty"`
	// AllLeaving marks every listed instance for a roll. Only the migration from version 1 sets it.
	AllLeaving bool `json:"all_leaving,omitempty"`
}

// ImagePin holds a scale set's model at one version of an image. The zero value is none.
type ImagePin struct {
	// Image is a digest of the inputs' image.
	Image   string `json:"image"`
	Version string `json:"version"`
	// IsWithdrawn is set once Azure has rejected Version, which is then not pinned again.
	IsWithdrawn bool `json:"withdrawn,omitempty"`
}

// HasActiveForeignSetting reports whether another owner's setting sets the capacity.
func (s ScaleSet) HasActiveForeignSetting() bool {
	return s.ForeignSetting != "" && !s.IsForeignSettingDisabled
}

// Create times the creates of a resource, because Azure can return 404 for a new resource that exists.
type Create struct {
	// SentAt is the Unix time of the latest create that Azure has not rejected.
	SentAt int64 `json:"sent_at,omitempty"`
	// PreviousSentAt is the value that SentAt takes if Azure rejects that create.
	PreviousSentAt int64 `json:"previous_sent_at,omitempty"`
}

// Sending records a create that is about to be sent.
func (c *Create) Sending(now int64) { *c = Create{SentAt: now, PreviousSentAt: c.SentAt} }

// Rejected records that the latest create had no effect.
func (c *Create) Rejected() { *c = Create{SentAt: c.PreviousSentAt} }

// IsRecent reports whether a 404 for the resource can still be wrong.
func (c Create) IsRecent(now int64) bool { return !MaxListLag.HasPassed(c.SentAt, now) }

// Failure is why the scale set's last operation failed, after Azure had accepted it.
type Failure struct {
	Code string `json:"code,omitempty"`
	// IsRead is set while the lists show the failure that Code was read for, which had this Etag.
	IsRead bool   `json:"read,omitempty"`
	Etag   string `json:"etag,omitempty"`
}

// Setting is the stored record of an autoscale setting of the pool.
type Setting struct {
	// Name is set only if it differs from the name that the scale set gives, as for an adopted setting.
	Name   string `json:"name,omitempty"`
	Create Create `json:"create,omitzero"`
	// Claims holds every tag that the pool may have added.
	Claims model.Claims `json:"claims,omitempty"`
}

func (s ScaleSet) clone() ScaleSet {
	s.Claims, s.Leaving = maps.Clone(s.Claims), maps.Clone(s.Leaving)
	s.DeleteOperations = maps.Clone(s.DeleteOperations)
	return s
}

// Creating resets a scale set's entry for a create that is about to be sent. An earlier create may have succeeded
// unobserved, and Azure then rejects this one. So its highest capacity is kept, and so is an equal dataDigest.
func (p *Pool) Creating(name string, capacity int, dataDigest string, now int64) {
	earlier := p.ScaleSets[name]
	if p.Rollout != nil && !earlier.IsPending {
		delete(p.Rollout.Highest, name)
	}
	p.RecordRequestedCapacity(name, capacity)
	next := ScaleSet{IsPending: true, Create: earlier.Create, Claims: earlier.Claims, Members: new(IDs(""))}
	if next.Create.Sending(now); earlier.Data.Is(dataDigest) {
		next.Data.Digest = dataDigest
	}
	p.ScaleSets[name] = next
}

// IsReplacedBy reports whether uniqueID belongs to another scale set than the stored one.
func (s ScaleSet) IsReplacedBy(uniqueID string) bool {
	return uniqueID != "" && s.UniqueID != "" && uniqueID != s.UniqueID
}

// Observed records that the scale set exists. If it was recreated, nothing that was stored of it holds.
func (s *ScaleSet) Observed(uniqueID string, isDeleting bool) {
	if s.IsReplacedBy(uniqueID) {
		*s = ScaleSet{}
	}
	if uniqueID != "" {
		s.UniqueID = uniqueID
	}
	s.IsPending, s.MissingSince, s.IsDeleting = false, 0, isDeleting
}

// DeleteAccepted records that Azure accepted the delete of the scale set.
func (s *ScaleSet) DeleteAccepted() { s.IsDeleting, s.DeleteTried = true, true }

// HasEtagRegressed reports whether etag is lower than [ScaleSet.LatestEtag]. Azure's etags are counters.
func (s ScaleSet) HasEtagRegressed(etag string) bool {
	observed, err := strconv.Atoi(strings.Trim(etag, `"`))
	latest, errLatest := strconv.Atoi(strings.Trim(s.LatestEtag, `"`))
	return err == nil && errLatest == nil && observed < latest
}

// RecordsOfUnlisted returns those of records whose instances are unlisted, so that a wrong list resets no timer.
func (s *ScaleSet) RecordsOfUnlisted(records Records[FirstSeen]) Records[FirstSeen] {
	kept := Records[FirstSeen]{}
	for id := range s.Unlisted {
		if record, exists := records[id]; exists {
			kept[id] = record
		}
	}
	return kept
}
