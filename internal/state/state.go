// Package state holds what Azure cannot report about a pool, as typed records that change by named transitions.
// The records' JSON tags are the stored format. version1.go migrates the earlier format.
package state

import (
	"maps"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// Pool is the state of one pool. A plan changes it only within [Journal.Record].
type Pool struct {
	Version int `json:"version"`
	// Owner never changes. The state of another owner is ignored.
	Owner naming.Owner `json:"owner"`
	// SubscriptionID, ResourceGroup and Region are stored before anything is
	// created, and do not change while any resource of the pool may exist.
	SubscriptionID string `json:"subscription_id"`
	ResourceGroup  string `json:"resource_group"`
	Region         string `json:"region"`
	// Zones is nil until the cluster's zones are pinned. It may then be empty, and does not change
	// while any scale set may exist.
	Zones []string `json:"zones"`
	// Desired is the scale set name that valid inputs last gave. It is used when the inputs give none.
	Desired string `json:"desired,omitempty"`
	// DesiredSince is the Unix time at which Desired was recorded, or 0.
	DesiredSince int64 `json:"desired_since,omitempty"`
	// EverObserved is set once any scale set of the pool has been observed, and is never cleared.
	EverObserved bool `json:"ever_observed,omitempty"`
	// ScaleSets has an entry for each scale set that may exist. It is never nil.
	ScaleSets map[string]ScaleSet `json:"scale_sets,omitempty"`
	// Settings has an entry for each autoscale setting of the pool that may exist, by the name of its
	// scale set, which it can outlive. It is never nil.
	Settings map[string]Setting `json:"settings,omitempty"`
	// DroppedTags are tags that a setting of the pool had and that the inputs no longer have.
	// A write that is based on a stale list can restore one after its claim has ended.
	DroppedTags []model.Key `json:"dropped_tags,omitempty"`
	// Rollout is nil outside a roll or a batch. It is stored before any instance is added for one.
	Rollout *fleet.Rollout `json:"rollout,omitempty"`
	// Attempts holds only operations that are still needed.
	Attempts Attempts `json:"attempts,omitempty"`
	// Writes also holds operations that were needed within the last minute. It is never nil.
	Writes  map[Operation]Write `json:"writes,omitempty"`
	Payload Payload             `json:"payload,omitzero"`
	// Outages and Repairs are kept only while repair is on.
	Outages Outages `json:"outages,omitzero"`
	Repairs Repairs `json:"repairs,omitzero"`
	Wait    Wait    `json:"wait,omitzero"`
	// DestroyStartedAt is the Unix time of the first plan of a destroy, or 0.
	DestroyStartedAt int64 `json:"destroy_started_at,omitempty"`
	// NoNodeReadySince is the Unix time from which no Node has been Ready, while every instance is to be removed.
	NoNodeReadySince int64 `json:"no_node_ready_since,omitempty"`

	// openedText is the text that [Open] decoded, or empty.
	openedText string
}

// Wait is the code of the latest plan's wait, and the Unix time from which plans have had it. The zero value is none.
type Wait struct {
	Code  string `json:"code"`
	Since int64  `json:"since"`
}

// Clone returns a copy that shares nothing that a transition changes.
func (p *Pool) Clone() *Pool {
	c := *p
	c.openedText = ""
	c.ScaleSets = make(map[string]ScaleSet, len(p.ScaleSets))
	for name, scaleSet := range p.ScaleSets {
		c.ScaleSets[name] = scaleSet.clone()
	}
	c.Settings = make(map[string]Setting, len(p.Settings))
	for name, setting := range p.Settings {
		setting.Claims = maps.Clone(setting.Claims)
		c.Settings[name] = setting
	}
	c.Attempts, c.Writes = slices.Clone(p.Attempts), maps.Clone(p.Writes)
	if p.Rollout != nil {
		c.Rollout = new(*p.Rollout)
		c.Rollout.Highest, c.Rollout.Staying = maps.Clone(p.Rollout.Highest), maps.Clone(p.Rollout.Staying)
	}
	return &c
}

// HasLocation reports whether the subscription, the resource group, the region and the zones are stored.
func (p *Pool) HasLocation() bool {
	return p.Zones != nil && p.SubscriptionID != "" && p.ResourceGroup != "" && p.Region != ""
}

// SetLocation stores where the pool's resources are, and pins the zones.
func (p *Pool) SetLocation(subscriptionID, resourceGroup, region string, zones []string) {
	p.SubscriptionID, p.ResourceGroup, p.Region = subscriptionID, resourceGroup, region
	p.Zones = append([]string{}, zones...)
}

// Reset clears everything but the owner.
func (p *Pool) Reset() { *p = *Open("", p.Owner) }

// RecordDroppedTags records which of the settings' tags are missing from desired.
func (p *Pool) RecordDroppedTags(desired map[string]string) {
	var claimed []model.Claims
	for _, setting := range p.Settings {
		claimed = append(claimed, setting.Claims)
	}
	p.DroppedTags = model.DroppedTags(p.DroppedTags, claimed, desired)
}

// RecordRemoval stores the target that the budget has left. From now on no single capacity is the pool's size.
func (p *Pool) RecordRemoval(target int) {
	if p.Rollout != nil {
		p.Rollout.Target, p.Rollout.Split = target, true
	}
}

// RecordRequestedCapacity is [fleet.Rollout.RecordRequestedCapacity], if there is a rollout.
func (p *Pool) RecordRequestedCapacity(name string, capacity int) {
	if p.Rollout != nil {
		p.Rollout.RecordRequestedCapacity(name, capacity)
	}
}

// Edit applies a transition to one scale set's entry, which it adds if there is none.
func (p *Pool) Edit(name string, transition func(*ScaleSet)) {
	scaleSet := p.ScaleSets[name]
	transition(&scaleSet)
	p.ScaleSets[name] = scaleSet
}

// EditSetting applies a transition to the entry of one scale set's setting, which it adds if there is none.
func (p *Pool) EditSetting(scaleSet string, transition func(*Setting)) {
	setting := p.Settings[scaleSet]
	transition(&setting)
	p.Settings[scaleSet] = setting
}

// HasSetting reports whether the pool gave a scale set a setting that may still exist.
func (p *Pool) HasSetting(scaleSet string) bool {
	_, exists := p.Settings[scaleSet]
	return exists
}

// UniqueIDs returns the scale sets that are the pool's whatever their tags say, by name, with their
// unique IDs. The ID is empty if Azure has accepted the create and no read has shown the scale set yet.
func (p *Pool) UniqueIDs() map[string]string {
	uniqueIDs := make(map[string]string, len(p.ScaleSets))
	for name, scaleSet := range p.ScaleSets {
		if scaleSet.UniqueID != "" || (scaleSet.IsPending && scaleSet.Data.Digest != "") {
			uniqueIDs[name] = scaleSet.UniqueID
		}
	}
	return uniqueIDs
}
