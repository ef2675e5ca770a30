package lifecycle

import (
	"errors"
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

// Instance is one listed instance. It serves if it is Up, and neither it nor
// its scale set has Deleting or Victim set.
type Instance struct {
	// ID is Azure's decimal instance ID.
	ID string
	// Zone is empty in a region without zones.
	Zone string
	// Up is whether it is running, and its Node is Ready where that is known.
	Up bool
	// Deleting is whether its deletion is under way.
	Deleting bool
	// Victim is whether it is marked for removal: an earlier [Removal] named it.
	Victim bool
}

// ScaleSet is one listed scale set of a pool.
type ScaleSet struct {
	Name     string
	Capacity int
	// Resizing is the change of capacity that its autoscale setting is about to
	// make: negative if the capacity is above the setting's bounds.
	Resizing int
	// Deleting is whether its deletion is under way.
	Deleting bool
	// Victim is whether the whole scale set is marked for removal: an earlier
	// [Removal] named it, with Whole set.
	Victim    bool
	Instances []Instance
}

// Roll is one observation of a pool that is moving to a new scale set.
type Roll struct {
	// Target is the pool's size: see [Sizing].
	Target int
	// Surge may be 0 only together with MaxUnavailable.
	Surge Surge
	// MaxUnavailable is how far the serving instances may fall below the target. With a surge of 0, it comes to at least 1.
	MaxUnavailable Allowance
	// Paused marks no more instances. The desired scale set still grows to its goal, and earlier removals go on.
	Paused bool
	// OutsideScaler is whether an external autoscaler sets the desired scale set's
	// capacity. The roll may then raise that capacity, and never lowers it.
	OutsideScaler bool
	// Wanted is the desired scale set, which the inputs name. It is nil if it is not listed.
	Wanted *ScaleSet
	// Old are all the pool's other scale sets, in any order.
	Old []ScaleSet
}

// Moves is what to do next in a roll, with the numbers behind it.
type Moves struct {
	// Goal is the capacity that the desired scale set should have now. It includes
	// that scale set's leaving instances while they wait for their replacements.
	Goal int
	// Hold says to leave the desired scale set's capacity alone and give it no
	// autoscale setting, because it or some of its instances are being removed.
	// Azure would scale in the wrong instances, or refill it beyond the surge.
	Hold bool
	// Remove is in the order of the scale sets' names.
	Remove []Removal
	// Serving is how many of the desired scale set's instances serve and will stay.
	Serving int
	// Old is how many instances the old scale sets list, in any state.
	Old int
	// Peak is the most instances that the pool will have from here on, unless
	// someone else adds some.
	Peak int
}

// Removal names the instances to remove from one scale set. Store them, so that later
// rolls have Victim set. Then delete the scale set's autoscale setting, drain their Nodes,
// and delete them. [Roll.Next] repeats a removal until its deletion is under way.
type Removal struct {
	ScaleSet string
	// Whole says to delete the scale set, and not single instances.
	Whole bool
	// InstanceIDs are in numeric order. With Whole there may be none.
	InstanceIDs []string
}

// Next returns the roll's next moves. The order of scale sets and instances
// does not matter. It decides as package pool does.
//
// The goal is the target. With a surge it is
//
//	min(target, max(1, new instances, target + surge − old instances))
//
// The minimum of 1, which a surge of 0 lacks, lets a roll start even if old scale sets fill the
// surge. Old instances are removed down to target − max unavailable − serving, but with no
// max unavailable only once nine tenths of the goal serve: first those that do not serve, then evenly over the zones.
// Old instances that do not serve are removed sooner, but if the pool is short
// by n, n of them stay in case they recover.
//
// An instance that is marked for removal stays marked even after a revert, because
// nothing uncordons its Node. If it is Up, it is kept until its replacement serves.
//
// If the whole desired scale set is marked, nothing else is removed, and it is
// deleted only once the other scale sets serve in its place. If they never will,
// mark its instances one by one instead, so that replacements can start beside them.
func (r Roll) Next() (Moves, error) {
	if err := r.validate(); err != nil {
		return Moves{}, err
	}
	d := r.pool().Decide()
	m := Moves{Goal: d.Goal, Serving: d.Serving, Old: d.Old, Peak: d.Peak(d.Goal)}
	for _, removal := range d.Removals {
		public := Removal{ScaleSet: removal.Set.Name, Whole: removal.Whole}
		for _, leaving := range removal.Members {
			public.InstanceIDs = append(public.InstanceIDs, leaving.ID)
		}
		m.Remove = append(m.Remove, public)
	}
	w := r.Wanted
	if w == nil {
		return m, nil
	}

	isDesired := func(removal Removal) bool { return removal.ScaleSet == w.Name }
	isBeingRemoved := func(i Instance) bool { return i.Victim && i.Deleting }
	m.Hold = w.Deleting || w.Victim || slices.ContainsFunc(m.Remove, isDesired) || slices.ContainsFunc(w.Instances, isBeingRemoved)
	if !m.Hold && d.Floor > d.Goal {
		m.Goal, m.Peak = d.Floor, d.Peak(d.Floor)
	}
	// The whole scale set is marked for removal, so a replacement started in it would be removed too.
	if w.Victim && !w.Deleting {
		whole := Removal{ScaleSet: w.Name, Whole: true}
		if n := slices.IndexFunc(m.Remove, isDesired); n >= 0 {
			whole.InstanceIDs = m.Remove[n].InstanceIDs
		}
		m.Remove = nil
		if len(whole.InstanceIDs) == w.live() {
			m.Remove = []Removal{whole}
		}
	}
	return m, nil
}

func (r Roll) pool() fleet.Pool {
	p := fleet.Pool{Target: r.Target, Min: r.Target, Max: r.Target, Rolling: true, Surge: fleet.NoLimit, MaxDrains: fleet.NoLimit}
	p.MaxUnavailable, p.Paused = r.MaxUnavailable.Instances(r.Target), r.Paused
	if r.hasSurgeOf0() {
		p.Surge, p.MaxUnavailable = 0, max(1, p.MaxUnavailable)
	} else if !r.Surge.IsZero() {
		p.Surge = r.Surge.Instances(r.Target)
	}
	if r.OutsideScaler {
		p.Scaling = fleet.ByOutsideScaler
	}
	if r.Wanted != nil {
		p.Desired = r.Wanted.plain()
	}
	for _, set := range r.Old {
		p.Old = append(p.Old, set.plain())
	}
	return p
}

func (r Roll) hasSurgeOf0() bool { return !r.Surge.IsZero() && r.Surge.n == 0 }

// plain converts s for package fleet. It trusts the caller's list, because a Roll has no earlier one to compare it with.
func (s ScaleSet) plain() *fleet.ScaleSet {
	set := &fleet.ScaleSet{Name: s.Name, Capacity: s.Capacity, Resizing: s.Resizing, Deleting: s.Deleting, ShortOfCapacity: len(s.Instances) < s.Capacity}
	for _, i := range s.Instances {
		instance := fleet.Instance{ID: i.ID, Zone: i.Zone, Condition: fleet.Unproven}
		if i.Up {
			instance.Condition = fleet.Up
		}
		if i.Victim || s.Victim {
			instance.Stage, instance.Cause = fleet.Marked, fleet.Roll
		}
		if i.Deleting {
			instance.Stage = fleet.Deleting
		}
		set.Instances = append(set.Instances, instance)
	}
	return set
}

func (s ScaleSet) live() (n int) {
	for _, i := range s.Instances {
		if !i.Deleting {
			n++
		}
	}
	return n
}

func (r Roll) validate() error {
	faults := []error{r.MaxUnavailable.Validate()}
	if !r.hasSurgeOf0() || r.MaxUnavailable.IsZero() {
		faults = append(faults, r.Surge.Validate())
	}
	if r.Target < 0 || r.Target > maxSurge {
		faults = append(faults, fmt.Errorf("the target is %d; use 0 to %d", r.Target, maxSurge))
	}
	names := map[string]bool{}
	if r.Wanted != nil {
		names[r.Wanted.Name] = true
	}
	for _, set := range r.Old {
		if names[set.Name] {
			faults = append(faults, fmt.Errorf("scale set %q is given twice; give each generation once", set.Name))
		}
		names[set.Name] = true
	}
	return errors.Join(faults...)
}
