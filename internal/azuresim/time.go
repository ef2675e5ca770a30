package azuresim

import (
	"slices"
	"time"
)

// TickLength is the time between two ticks.
const TickLength = 30 * time.Second

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// Now returns the simulation's time, which starts with the year 2026 in UTC.
func (sub *Subscription) Now() time.Time { return epoch.Add(sub.elapsed) }

// Advance ticks until at least so much time has passed.
func (sub *Subscription) Advance(d time.Duration) {
	for end := sub.elapsed + d; sub.elapsed < end; {
		sub.Tick()
	}
}

// Elapse lets exactly so much time pass, with a tick at each half minute on the way.
func (sub *Subscription) Elapse(d time.Duration) {
	end := sub.elapsed + d
	for sub.nextTick() <= end {
		sub.Tick()
	}
	if end > sub.elapsed {
		sub.moveClock(end)
	}
}

// Tick moves the clock to the next half minute. In every group Autoscale enforces its
// bounds, operations advance, and instances appear, start and go.
func (sub *Subscription) Tick() {
	sub.moveClock(sub.nextTick())
	for _, c := range sub.groups {
		c.tick()
	}
}

func (sub *Subscription) nextTick() time.Duration {
	return sub.elapsed.Truncate(TickLength) + TickLength
}

func (sub *Subscription) moveClock(to time.Duration) {
	for _, c := range sub.groups {
		c.remember()
	}
	sub.elapsed = to
	for _, c := range sub.groups {
		c.endLingering()
	}
}

func (c *Cloud) tick() {
	for _, setting := range c.settings {
		if s := find(c.sets, setting.Target); s != nil && !s.Deleting && setting.Enabled {
			s.resize(min(max(s.Capacity, setting.Min), setting.Max))
		}
	}
	for _, s := range c.ScaleSets() {
		for _, op := range s.operations {
			op.ticks--
		}
		if !s.Deleting {
			c.advanceUpgrades(s)
		}
		for s.Busy() && s.operations[0].ticks <= 0 {
			c.finish(s)
		}
		if !s.Deleting {
			c.advanceInstances(s)
			c.matchCapacity(s)
			// Evictions come last, so that a list can show the capacity that they lowered.
			c.evictSteadily(s)
		}
	}
}

// advanceUpgrades runs before operations end, so that a list can show an instance
// that an upgrade has just taken down.
func (c *Cloud) advanceUpgrades(s *ScaleSet) {
	for _, i := range s.Instances {
		if i.Provisioning == "updating" {
			c.advanceBoot(s, i)
		}
	}
}

func (c *Cloud) advanceInstances(s *ScaleSet) {
	s.Instances = slices.DeleteFunc(s.Instances, func(i *Instance) bool { return i.goneIn == 1 })
	for _, i := range s.Instances {
		if i.goneIn > 0 {
			i.goneIn--
		} else if i.Provisioning == "creating" {
			c.advanceBoot(s, i)
		}
	}
}
