package azuresim

import (
	"slices"
	"strings"
	"time"
)

// snapshot is a copy of the group as it was at one time.
type snapshot struct {
	at       time.Duration
	sets     []*ScaleSet
	settings []*Setting
}

// takeSnapshot shares with the one before it the instances of each scale set in which none has changed.
func (c *Cloud) takeSnapshot(before *snapshot) *snapshot {
	now := &snapshot{at: c.elapsed, sets: copies(c.withLingering(c.sets)), settings: c.Settings()}
	for _, s := range now.sets {
		s.operations = slices.Clone(s.operations)
		if was := find(before.sets, s.Name); was != nil && slices.EqualFunc(was.Instances, s.Instances, func(a, b *Instance) bool { return *a == *b }) {
			s.Instances = was.Instances
		} else {
			s.Instances = copies(s.Instances)
		}
	}
	return now
}

// Freeze makes the list of scale sets, settings or instances stale: until [Cloud.ClearListLag]
// it shows what is true now. It outweighs a lag.
func (c *Cloud) Freeze(list List) {
	if list == ScaleSets || list == Settings || list == Instances {
		c.frozen[list] = c.takeSnapshot(&snapshot{})
	}
}

// KeepHistory makes the group remember, from now on, at least so much of its past. That
// slows each tick, so nothing is kept before this or [Cloud.Lag] is called.
func (c *Cloud) KeepHistory(length time.Duration) { c.historyLength = max(c.historyLength, length) }

// DiscardHistory undoes [Cloud.KeepHistory], so that ticks are fast again. No list may lag.
func (c *Cloud) DiscardHistory() { c.history, c.historyLength = nil, 0 }

// Lag makes the list of scale sets, settings, instances or interfaces show what was true
// so long ago. 0 ends that. A longer lag than before takes the list back in time, as far
// as the history goes: see [Cloud.KeepHistory].
func (c *Cloud) Lag(list List, lag time.Duration) {
	if delete(c.lags, list); lag > 0 && list != Sizes && list != Usages {
		c.lags[list] = lag
		c.KeepHistory(lag)
	}
}

// remember must run just before the clock moves, so that a snapshot has all that happened at its time.
func (c *Cloud) remember() {
	if c.historyLength <= 0 {
		return
	}
	before := &snapshot{}
	if len(c.history) > 0 {
		before = c.history[len(c.history)-1]
	}
	c.history = append(c.history, c.takeSnapshot(before))
	for len(c.history) > 1 && c.history[1].at <= c.elapsed-c.historyLength {
		c.history = c.history[1:]
	}
}

// past returns the snapshot that a list shows, or nil if it shows the present.
func (c *Cloud) past(list List) *snapshot {
	if frozen := c.frozen[list]; frozen != nil {
		return frozen
	}
	lag := c.lags[list]
	switch at := c.elapsed - lag; {
	case lag == 0:
	case at < c.created:
		return &snapshot{}
	case len(c.history) > 0:
		for _, s := range slices.Backward(c.history) {
			if s.at <= at {
				return s
			}
		}
		return c.history[0]
	}
	return nil
}

// lingering is a deleted scale set that its list still shows.
type lingering struct {
	set   *ScaleSet
	until time.Duration
}

func (c *Cloud) endLingering() {
	c.lingering = slices.DeleteFunc(c.lingering, func(l lingering) bool { return l.until <= c.elapsed })
}

// ClearListLag makes every list fresh again: none is frozen or lags, and no deleted scale set lingers.
func (c *Cloud) ClearListLag() {
	clear(c.frozen)
	clear(c.lags)
	c.lingering = nil
}

// Stale reports whether any list is frozen, lags or has a deleted scale set in it.
func (c *Cloud) Stale() bool { return len(c.frozen)+len(c.lags)+len(c.lingering) > 0 }

func (c *Cloud) isStale(list List) bool {
	return c.frozen[list] != nil || c.lags[list] > 0 || (list == ScaleSets && len(c.lingering) > 0)
}

// ListedScaleSets returns copies of the scale sets as their list shows them, but
// for omissions.
func (c *Cloud) ListedScaleSets() []ScaleSet { return values(c.shownScaleSets()) }

// ListedInstances returns copies of a scale set's instances as their list shows
// them, but for omissions.
func (c *Cloud) ListedInstances(scaleSet string) []Instance {
	return values(c.shownInstances(Instances, strings.ToLower(scaleSet)))
}

func (c *Cloud) shownScaleSets() []*ScaleSet {
	if past := c.past(ScaleSets); past != nil {
		return past.sets
	}
	return c.withLingering(c.sets)
}

func (c *Cloud) withLingering(sets []*ScaleSet) []*ScaleSet {
	for _, l := range slices.Backward(c.lingering) {
		if find(sets, l.set.Name) == nil {
			sets = stored(slices.Clone(sets), l.set)
		}
	}
	return sets
}

func (c *Cloud) shownSettings() []*Setting {
	if past := c.past(Settings); past != nil {
		return past.settings
	}
	return c.settings
}

// shownInstances returns the entries of a list of instances, or the owners of those of interfaces.
func (c *Cloud) shownInstances(list List, scaleSet string) []*Instance {
	s, past := find(c.sets, scaleSet), c.past(list)
	if s == nil {
		return nil
	}
	if past == nil {
		return s.Instances
	}
	switch was := find(past.sets, scaleSet); {
	case was != nil && was.Serial == s.Serial:
		return was.Instances
	case c.frozen[list] != nil: // A freeze may last for ever, so it leaves a later scale set alone.
		return s.Instances
	}
	return nil
}

func values[V any](pointers []*V) []V {
	out := slices.Grow([]V(nil), len(pointers))
	for _, p := range pointers {
		out = append(out, *p)
	}
	return out
}

func copies[V any](pointers []*V) []*V {
	out, all := make([]*V, len(pointers)), values(pointers)
	for n := range all {
		out[n] = &all[n]
	}
	return out
}
