package fleet

import (
	"cmp"
	"maps"
	"slices"
)

// Sizing is what the inputs say of the pool's size.
type Sizing struct {
	Replicas int
	// Autoscaling is whether a scaler owns the size, between Min and Max.
	Autoscaling bool
	Min, Max    int
}

// Clamp returns the nearest size within the bounds.
func (s Sizing) Clamp(n int) int { return min(max(n, s.Min), s.Max) }

// Rollout is what a roll or a batch must store to keep the pool's size.
type Rollout struct {
	// Target is the pool's size as last decided.
	Target int `json:"target"`
	// Split is set once no single scale set's capacity tells the pool's size any more,
	// because two have been listed together or a removal has begun. It holds until the end.
	Split bool `json:"split,omitempty"`
	// Batch is set for a batch, until a roll takes it over. BatchOf names the batch's scale set, also during that roll.
	Batch   bool   `json:"batch,omitempty"`
	BatchOf string `json:"batch_of,omitempty"`
	// Fall is [Pool.Fall].
	Fall int `json:"pending_scale_in_count,omitempty"`
	// Started is the Unix time at which a roll began, or 0.
	Started int64 `json:"started_at,omitempty"`
	// Staying has each capacity less its leaving instances, while the target follows a scaler down.
	Staying map[string]int `json:"staying_capacities,omitempty"`
	// Highest is the most capacity that each scale set has had or been asked for. It falls
	// with a plan's deletes, and when the target follows a scaler down. What a scaler adds above it raises the target.
	Highest map[string]int `json:"peak_capacities,omitempty"`
	// QuotaSurge lowers an unset surge to what the quota allows.
	QuotaSurge QuotaSurge `json:"quota_surge,omitzero"`
}

// RecordDeletes lowers a scale set's highest capacity by instanceCount before their delete is sent, so that what
// a scaler adds afterwards raises the target. A negative count undoes that for deletes that have failed.
// r may be nil.
func (r *Rollout) RecordDeletes(scaleSet string, instanceCount int) {
	if r == nil {
		return
	}
	if highest, isTracked := r.Highest[scaleSet]; isTracked {
		r.Highest[scaleSet] = max(0, highest-instanceCount)
	}
}

// RecordRequestedCapacity notes a capacity that a scale set is about to be asked for, so that it is not later
// read as a scale-out. A write that fails may still take effect, so this comes before the write.
func (r *Rollout) RecordRequestedCapacity(scaleSet string, capacity int) {
	if r.Highest == nil {
		r.Highest = map[string]int{}
	}
	r.Highest[scaleSet] = max(r.Highest[scaleSet], capacity)
}

// SetTarget fills in the target, its bounds, and whether a roll or a batch is under way.
// last is the stored rollout, or nil, and pending names the scale sets that may exist although they are not listed.
// It returns the rollout to store, or nil.
func (p *Pool) SetTarget(s Sizing, last *Rollout, pending []string) (next *Rollout) {
	// With a max unavailable of 2, the last old instances go when 8 of 10 serve, and only the
	// rollout knows of the 10. So under a scaler a roll lasts until the capacity has reached its target.
	owed := last != nil && last.Split && !last.Batch && s.Autoscaling &&
		(p.desiredSets() == nil || p.Desired.capacityAfterScaleIn() < s.Clamp(last.Target))
	p.Rolling, p.Target = p.hasRollLeft() || owed, s.Replicas
	p.hasBatch = last != nil && p.desiredSets() != nil && last.BatchOf == p.Desired.Name
	p.InBatch = !p.Rolling && last != nil && (last.Batch || (p.hasBatch && p.Desired.hasBatchLeft(*last)))
	if p.replacing() {
		next = p.NextRollout(s, last, pending)
		p.Target, p.Fall = next.Target, next.Fall
	}
	p.Min, p.Max = p.Target, p.Target
	if s.Autoscaling {
		if !p.replacing() && p.Desired != nil {
			p.Target = p.Desired.Capacity - p.Desired.count((*Instance).awaitsSuccessor)
		}
		p.Target, p.Min, p.Max = s.Clamp(p.Target), s.Min, s.Max
	}
	return next
}

// hasBatchLeft reports whether a batch has work left in the scale set: a surge,
// or instances that leave for their age. Only such a batch goes on after a reverted roll.
func (s *ScaleSet) hasBatchLeft(r Rollout) bool {
	return s.settledCapacity()+max(0, s.Resizing) > r.Target || s.count(func(i *Instance) bool { return i.Cause == Age }) > 0
}

// NextRollout brings a rollout up to date with the listed capacities. stored is nil at its start, or after a lost state.
//
// A scale-out during a roll raises its target. So a scaler that takes the old scale set from
// 10 to 30 adds 20, and a setting that takes it from 9 back to 10 after an eviction adds nothing.
func (p *Pool) NextRollout(s Sizing, stored *Rollout, unlisted []string) *Rollout {
	var last Rollout
	if stored != nil {
		last = *stored
	}
	sets := p.sets()
	next := &Rollout{Split: last.Split || len(sets) > 1, Batch: p.InBatch, Highest: map[string]int{}, QuotaSurge: last.QuotaSurge}
	maps.Copy(next.Highest, last.Highest)
	isGone := func(name string) bool {
		return !slices.Contains(unlisted, name) && !slices.ContainsFunc(sets, func(set *ScaleSet) bool { return set.Name == name })
	}
	maps.DeleteFunc(next.Highest, func(name string, _ int) bool { return isGone(name) })
	if p.InBatch {
		next.BatchOf = p.DesiredName
	} else {
		next.BatchOf, next.Started = last.BatchOf, cmp.Or(last.Started, p.Now)
	}
	if isGone(next.BatchOf) {
		next.BatchOf = ""
	}
	sets = slices.DeleteFunc(slices.Clone(sets), func(set *ScaleSet) bool { return set.NoCapacity })
	largest, added := 0, 0
	for _, set := range sets {
		capacity := set.settledCapacity()
		highest, tracked := last.Highest[set.Name]
		if !tracked {
			// A refill that the setting is about to make was asked for before the roll started.
			highest, capacity = last.Target, max(capacity, set.SettingMin)
			// A delete that the state does not know of may yet fail, and bring back the capacity of its instances.
			if next.Split {
				next.RecordRequestedCapacity(set.Name, len(set.Instances))
			}
		}
		// What the pool's own setting refills is no scale-out.
		if !set.Deleting {
			added += max(0, capacity-max(highest, set.SettingMin))
		}
		largest = max(largest, capacity)
		next.RecordRequestedCapacity(set.Name, max(capacity, set.SettingMin))
	}

	size := last.Target + added
	if p.followsScaler(s) {
		size = p.followScaler(size, last, next)
	}
	// Until the pool is split, its one scale set tells its size, also when the scaler lowers that.
	alone := !next.Split && len(sets) == 1
	switch {
	case !s.Autoscaling:
		next.Target = s.Replicas
	case alone || (stored == nil && len(sets) == 1):
		next.Target = s.Clamp(largest)
	case stored == nil:
		next.Target = s.Clamp(max(s.Replicas, largest))
	default:
		next.Target = s.Clamp(size)
	}
	// A roll can start in the very reconcile that lowers the target.
	switch {
	case !p.Rolling:
	case stored == nil && len(sets) == 1:
		// Azure itself takes the instances above the capacity.
		next.Fall = max(0, min(sets[0].count((*Instance).isStaying), sets[0].Capacity)-next.Target)
	case stored != nil && !s.Autoscaling:
		next.Fall = max(0, last.Fall+last.Target-next.Target)
	case stored != nil && !alone:
		next.Fall = max(0, last.Fall+min(size, last.Target)-next.Target)
	}
	if alone {
		// Until the pool is split, Highest follows a scaler down. With no scaler, a lower capacity may come from a stale list.
		if s.Autoscaling {
			delete(next.Highest, sets[0].Name)
		}
		// The scale set may have been given the target by a write that no list shows yet.
		next.RecordRequestedCapacity(sets[0].Name, max(largest, next.Target))
	}
	// At the maximum, record the capacity, so that it is not later read as a scale-out.
	if !s.Autoscaling || next.Target >= s.Max {
		for _, set := range sets {
			next.RecordRequestedCapacity(set.Name, set.Capacity)
		}
	}
	return next
}

// settledCapacity leaves out the instances whose deletes may have been sent. Azure
// lowers the capacity for them early or late, and raises it again if the delete fails.
// A capacity that covers no more than the other instances has been lowered already.
func (s *ScaleSet) settledCapacity() int {
	going := s.count(func(i *Instance) bool { return i.DeleteTried })
	others := s.count(func(i *Instance) bool { return !i.DeleteTried && i.isLive() })
	return max(s.Capacity-going, min(s.Capacity, others), 0)
}

// capacityAfterScaleIn is the settled capacity less the instances that a scale-in has marked.
// A scaler's pool can have such instances if it used direct scaling before.
func (s *ScaleSet) capacityAfterScaleIn() int {
	return max(0, s.settledCapacity()-s.count(func(i *Instance) bool { return i.Cause == ScaleIn && i.awaitsSuccessor() && !i.DeleteTried }))
}
