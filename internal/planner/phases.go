package planner

import (
	"cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// phases hold a plan's work, in the order in which it runs unless it has failed before.
type phases struct {
	// updates come first: new instances need the custom data, and a write under If-Match must be the first to its scale set.
	updates proposal
	// oldData is the custom data of the old scale sets that get tokens.
	oldData  proposal
	upgrades proposal
	// settingDeletes come before the create, as a setting outlives its target.
	settingDeletes proposal
	create         proposal
	// fallback grows an old scale set while Azure rejects the create.
	fallback       proposal
	autoscalerTags proposal
	// earlyRemovals take the desired scale set's instances whose successors serve.
	// The setting would otherwise start successors for instances that go at once.
	earlyRemovals proposal
	setting       proposal
	removals      proposal
}

func (p phases) inOrder() (all proposal) {
	for _, phase := range []proposal{p.updates, p.oldData, p.upgrades, p.settingDeletes, p.create, p.fallback, p.autoscalerTags, p.earlyRemovals, p.setting, p.removals} {
		all.join(phase)
	}
	return all
}

// phasesOutOfSync is the work while the lists are out of sync. No instance is added or removed.
func (s *snapshot) phasesOutOfSync() phases {
	return phases{
		updates:        s.updates(nil),
		oldData:        s.oldCustomData(),
		upgrades:       s.upgrades(),
		settingDeletes: s.settingDeletes(),
		autoscalerTags: s.removeAutoscalerTags(),
		setting:        s.steadySetting(),
	}
}

// decided is a snapshot whose lists are whole, with what the budget grants.
type decided struct {
	*snapshot
	fleet.Decision
}

func (d decided) phases() phases {
	early, others := d.removals()
	return phases{
		updates:        d.updates(&d.Capacity),
		oldData:        d.oldCustomData(),
		upgrades:       d.upgrades(),
		settingDeletes: d.settingDeletes(),
		create:         d.create(),
		fallback:       d.growFallback(),
		autoscalerTags: d.removeAutoscalerTags(),
		earlyRemovals:  early,
		setting:        d.setting(),
		removals:       others,
	}
}

// proposal is work, with the warnings that concern it.
type proposal struct {
	work     []work
	warnings []Notice
	// explained has the work whose failures one of the warnings is about.
	explained []state.Operation
	// suspended has work that is no longer tried, and whose records must be kept for that.
	suspended []state.Operation
	err       error
}

func (p *proposal) add(w ...work) { p.work = append(p.work, w...) }

func (p *proposal) warn(code Code, format string, args ...any) {
	p.warnings = append(p.warnings, notice(code, format, args...))
}

// warnOf is warn for the failures of an attempt.
func (p *proposal) warnOf(a state.Attempt, code Code, format string, args ...any) {
	p.warn(code, format, args...)
	p.explained = append(p.explained, a.Operation)
}

func (p *proposal) join(q proposal) {
	p.explained, p.suspended = append(p.explained, q.explained...), append(p.suspended, q.suspended...)
	p.work, p.warnings, p.err = append(p.work, q.work...), append(p.warnings, q.warnings...), cmp.Or(p.err, q.err)
}
