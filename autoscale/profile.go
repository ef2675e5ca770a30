// Package autoscale builds the Azure Autoscale setting that holds a scale set's
// capacity, and tells whether an observed setting already matches.
//
// A [Pinned] profile holds a fixed size. A [CPU] profile moves between bounds.
// Either way Azure changes the capacity, so no update of the scale set needs to.
package autoscale

import (
	"errors"
	"fmt"
)

// MaxCapacity is the most instances that a scale set can have.
const MaxCapacity = 1000

// Bounds are the least and the most instances, inclusive.
type Bounds struct{ Min, Max int }

// Validate checks that 0 ≤ Min ≤ Max ≤ [MaxCapacity].
func (b Bounds) Validate() error {
	if b.Min < 0 || b.Min > b.Max || b.Max > MaxCapacity {
		return fmt.Errorf("min is %d and max is %d; choose them so that 0 <= min <= max <= %d", b.Min, b.Max, MaxCapacity)
	}
	return nil
}

// Clamp returns the capacity within the bounds that is nearest to n.
func (b Bounds) Clamp(n int) int { return min(max(n, b.Min), b.Max) }

// Thresholds are average CPU percentages over ten minutes.
type Thresholds struct {
	// ScaleIn is the load below which one instance is removed.
	ScaleIn int
	// ScaleOut is the load above which one instance is added.
	ScaleOut int
}

// Validate checks that 1 ≤ ScaleIn < ScaleOut ≤ 100.
func (t Thresholds) Validate() error {
	if t.ScaleIn < 1 || t.ScaleIn >= t.ScaleOut || t.ScaleOut > 100 {
		return fmt.Errorf("scale-in is at %d%% and scale-out at %d%%; choose them so that 1 <= in < out <= 100", t.ScaleIn, t.ScaleOut)
	}
	return nil
}

// Profile is how a setting holds the capacity. Its default capacity is Bounds.Min.
type Profile struct {
	Bounds Bounds
	// Thresholds is the zero value in a profile with no rules.
	Thresholds Thresholds
}

// Pinned returns the profile that holds exactly capacity instances.
func Pinned(capacity int) Profile { return Profile{Bounds: Bounds{capacity, capacity}} }

// CPU returns the profile that follows CPU load within the bounds.
func CPU(b Bounds, t Thresholds) Profile { return Profile{Bounds: b, Thresholds: t} }

func (p Profile) hasRules() bool { return p.Thresholds != Thresholds{} }

// Validate checks the bounds, and the thresholds if there are any.
func (p Profile) Validate() error {
	if !p.hasRules() {
		return p.Bounds.Validate()
	}
	return errors.Join(p.Bounds.Validate(), p.Thresholds.Validate())
}

// SkipsScaleIn reports whether Azure would skip some scale-ins within the
// bounds, and if so the smallest capacity that it may fail to go below.
//
// Azure skips a scale-in when the same load on one instance fewer would pass
// the scale-out threshold. That is likeliest in the smallest pool.
func (p Profile) SkipsScaleIn() (capacity int, skips bool) {
	after := max(p.Bounds.Min, 1)
	now := after + 1
	if now > p.Bounds.Max || p.Thresholds.ScaleIn*now <= p.Thresholds.ScaleOut*after {
		return 0, false
	}
	return now, true
}

// String describes the profile for a person.
func (p Profile) String() string {
	switch {
	case p.hasRules():
		return fmt.Sprintf("%d to %d, in below %d%% CPU and out above %d%%", p.Bounds.Min, p.Bounds.Max, p.Thresholds.ScaleIn, p.Thresholds.ScaleOut)
	case p.Bounds.Min == p.Bounds.Max:
		return fmt.Sprintf("pinned at %d", p.Bounds.Min)
	}
	return fmt.Sprintf("%d to %d, with no rules", p.Bounds.Min, p.Bounds.Max)
}
