package planner

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/internal/window"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// Desired is the pool that valid inputs ask for.
type Desired struct {
	// PoolName and Generation give the scale set's name.
	PoolName   string
	Generation naming.Generation

	Exports       exports.Exports
	ExportsSource exports.Source
	ClusterZones  []string

	// Spec lacks the zones, which depend on the state.
	Spec model.Spec
	// ImageTemplate is the image with its placeholders unfilled.
	ImageTemplate model.Image
	// Machine is the image and the size of an instance that is up to date.
	Machine    model.Machine
	CustomData bootstrap.CustomData
	// PayloadDigest and Frame are digests of the bootstrap data, and of all else that must match for an old scale set to get it.
	PayloadDigest, Frame string
	// MaskedDigest returns a digest of all that the custom data is made from, with kubeadm's tokens masked.
	MaskedDigest func() string
	// Inputs returns all the inputs but the bootstrap data, as text that changes when they do.
	Inputs func() string

	Sizing  fleet.Sizing
	Scaling fleet.Scaling
	// Profile holds the capacity outside a roll.
	Profile autoscale.Profile
	// AutoscalerTags is whether the pool tags its scale sets for cluster-autoscaler.
	AutoscalerTags bool

	Surge               lifecycle.Surge
	MaxUnavailable      lifecycle.Allowance
	Paused              bool
	Causes              fleet.Settings
	UpgradeOnModelLimit bool
	MaxDrains           lifecycle.DrainLimit
	// MinReady is nil and DrainTimeout is 0 if they are unset.
	MinReady     *state.Period
	DrainTimeout state.Period
	Windows      []window.Window

	// Warnings are those that follow from the inputs alone.
	Warnings []Notice
}

// Apply plans the way from what is listed to what is desired. Its error is an [*Error].
func Apply(desired Desired, observation listsync.Observation) (Plan, error) {
	if canStartOver(desired, observation.Observed, observation.Stored) {
		return startOver(desired, observation), nil
	}
	s, err := takeSnapshot(desired, observation)
	if err != nil {
		return Plan{}, err
	}
	b := newBuilder(s)
	s.drainForeignDeletes(b)
	var plan Plan
	var all proposal
	if s.verdict.IsOutOfSync() {
		all = s.phasesOutOfSync().inOrder()
		plan = b.plan(all, s.syncWait())
		plan.Counts = s.fleet.Counts()
	} else {
		d := decided{s, s.fleet.Decide()}
		all = d.phases().inOrder()
		all.warnings = append(all.warnings, d.heldWarnings()...)
		d.recordLeaving(b)
		b.forgetOtherWork(all.work, slices.Concat(d.removalsUnderWay(), d.heldFields(), all.suspended))
		plan = b.plan(all, d.wait())
		plan.Counts, plan.Growth, plan.Roll = d.Counts, d.growth(), d.rollProgress()
	}
	if all.err != nil {
		return Plan{}, all.err
	}
	plan.Zones, plan.Warnings = s.desired.Spec.Zones, slices.Compact(slices.Concat(desired.Warnings, s.warnings(), plan.Warnings))
	return plan, nil
}

// Token plans only the custom data. It is for when [Apply] cannot run, and desired needs no more than the
// custom data and the scale set's name. If isComplete is false, only the scale sets have been read.
func Token(desired Desired, observation listsync.Observation, isComplete bool) (Plan, error) {
	if err := checkPlace(desired, observation.Observed, observation.Stored); err != nil {
		return Plan{}, err
	}
	s := newSnapshot(desired, observation)
	s.onlyData = true
	s.journal.Record("what the lists show", func(p *state.Pool) {
		if isComplete {
			s.recordLists(p)
			return
		}
		s.observation.RecordScaleSets()
		s.recordModels(p)
	})
	if isComplete {
		s.expire()
	}
	s.desired.Spec.MixedImages = s.known.ScaleSets[desired.Spec.Name].MixedImages

	b, g := newBuilder(s), s.writable()
	b.timesWaits = false // The pool's own wait goes on behind this plan's.
	if g == nil {
		return b.plan(s.oldCustomData(), notice(WaitScaleSet,
			"%s is not listed or is being deleted, and nothing is created until the inputs are valid and every read succeeds", desired.Spec.Name)), nil
	}
	data := s.customData(g)
	if len(data.work) == 0 {
		b.Record("that work which failed is no longer needed", func(p *state.Pool) { p.Attempts.Succeeded(dataWork) })
	}
	data.join(s.oldCustomData())
	return b.plan(data, Notice{}), nil
}
