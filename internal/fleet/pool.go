package fleet

import "slices"

// MaxCapacity is the most instances that a scale set can have.
const MaxCapacity = 1000

// NoLimit is a surge or a number of drains that no pool reaches.
const NoLimit = 1_000_000

// Pool is one observation of a pool, with the limits that its inputs set.
type Pool struct {
	// Target is the pool's size. Min and Max are its bounds, and equal it unless a scaler owns it.
	Target, Min, Max int
	Scaling          Scaling

	// Rolling is set from when another scale set is desired until it alone holds the pool.
	// InBatch is set while instances of the desired scale set are being replaced, outside a roll.
	Rolling, InBatch bool
	// hasBatch is set if the desired scale set has an unfinished batch, which waits while a roll is under way.
	hasBatch bool
	// Fall is how far the inputs have lowered the target in a roll, with no instance removed for that yet.
	Fall int
	// Surge and BatchSurge are how far the instances may go above the target, in a roll and in a batch.
	// MaxUnavailable is how far the serving ones may fall below it.
	Surge, BatchSurge, MaxUnavailable int
	// MaxDrains is how many instances may be drained at a time. MaxCordoned is how many a roll or a batch
	// may have cordoned, which differs only by stalled drains. See [DrainWeight].
	MaxDrains, MaxCordoned int
	// Closed is set outside every maintenance window. It and Paused hold rolls and batches.
	Paused, Closed bool
	// Now is the Unix time.
	Now int64
	Settings

	// NoNodeReady is set if the caller gives Nodes and none is Ready, in this pool or
	// any other. Most likely it cannot reach the cluster.
	NoNodeReady bool

	// Desired is the scale set with DesiredName, or nil if that is not listed.
	DesiredName string
	Desired     *ScaleSet
	// Refused is set if Azure keeps refusing its create, or a higher capacity for it.
	Refused bool
	Old     []*ScaleSet
}

// ScaleSet is one listed generation.
type ScaleSet struct {
	Name string
	// Capacity is 0 if Azure gave none, and NoCapacity is then set.
	Capacity   int
	NoCapacity bool
	// SettingMin is the minimum of its autoscale setting, and Resizing is the change of capacity that the setting is about to make.
	SettingMin, Resizing int
	Deleting             bool
	ForeignSetting       bool
	// Outdated is set if its model has another image or size than the inputs'.
	Outdated bool
	// Unlisted counts instances that the list lacks and that may still exist.
	// They take up room, but they neither serve nor can be marked.
	Unlisted int
	// UnlistedLeaving counts those of them that are marked for removal.
	UnlistedLeaving int
	// ShortOfCapacity is set once it has lacked instances for its capacity for longer than a list lags.
	ShortOfCapacity bool
	Instances       []Instance
}

// Member is an instance with its scale set.
type Member struct {
	Set *ScaleSet
	*Instance
}

// sets returns the old scale sets, then the desired one.
func (p *Pool) sets() []*ScaleSet {
	if p.Desired == nil {
		return p.Old
	}
	return append(slices.Clip(p.Old), p.Desired)
}

// desiredSets returns the desired scale set if it is listed and not being deleted.
func (p *Pool) desiredSets() []*ScaleSet {
	if p.Desired == nil || p.Desired.Deleting {
		return nil
	}
	return []*ScaleSet{p.Desired}
}

// replacing reports whether the pool keeps a stored target while its instances are replaced.
func (p *Pool) replacing() bool { return p.Rolling || p.InBatch }

// isHeld reports whether nothing may be marked for a roll or a batch.
func (p *Pool) isHeld() bool { return p.Paused || p.Closed }

// isFrozen reports whether no surge may start either. A paused roll still starts its canaries.
func (p *Pool) isFrozen() bool { return p.replacing() && (p.Closed || (p.Paused && p.InBatch)) }

// members returns the instances that match.
func members(sets []*ScaleSet, match func(*Instance) bool) (found []Member) {
	for _, set := range sets {
		for n := range set.Instances {
			if match(&set.Instances[n]) {
				found = append(found, Member{set, &set.Instances[n]})
			}
		}
	}
	return found
}

// count is len(members(sets, match)), without the list.
func count(sets []*ScaleSet, match func(*Instance) bool) (n int) {
	for _, set := range sets {
		n += set.count(match)
	}
	return n
}

func (s *ScaleSet) count(match func(*Instance) bool) (n int) {
	for i := range s.Instances {
		if match(&s.Instances[i]) {
			n++
		}
	}
	return n
}

// live counts the instances that the capacity stands for.
func (s *ScaleSet) live() int { return s.count((*Instance).isLive) + s.Unlisted }

// listed counts the instances that take up quota.
func listed(sets []*ScaleSet) (n int) {
	for _, set := range sets {
		n += len(set.Instances) + set.Unlisted
	}
	return n
}

// Counts are the numbers of listed instances that a status needs.
type Counts struct{ Instances, Serving, UpToDate, Leaving int }

// Counts counts the instances of every generation.
func (p *Pool) Counts() Counts {
	sets := p.sets()
	return Counts{
		Instances: count(sets, func(*Instance) bool { return true }),
		Serving:   count(sets, (*Instance).Serves),
		UpToDate:  count(sets, func(i *Instance) bool { return !i.Outdated }),
		Leaving:   count(sets, (*Instance).isLeaving),
	}
}

// clone returns a copy in which the budget can mark instances.
func (p Pool) clone() Pool {
	copyOf := func(set *ScaleSet) *ScaleSet {
		c := *set
		c.Instances = slices.Clone(set.Instances)
		for n := range c.Instances {
			i := &c.Instances[n]
			i.removeFirstApplies = i.RemoveFirst && p.Scaling.isDirect() && (p.Min == p.Max || !p.replacing())
			if c.Deleting {
				i.Stage = Deleting
			}
		}
		return &c
	}
	if p.Desired != nil {
		p.Desired = copyOf(p.Desired)
	}
	p.Old = slices.Clone(p.Old)
	for n, set := range p.Old {
		p.Old[n] = copyOf(set)
	}
	return p
}
