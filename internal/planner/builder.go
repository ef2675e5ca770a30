package planner

import (
	"cmp"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// builder collects a plan's steps, and puts a save before any step that follows a transition of the state.
type builder struct {
	*state.Journal
	listed observe.Pool
	steps  []Step
	// now is the Unix time. It is 0 only for a new pool whose caller gave none.
	now int64
	// inputs returns the pool's inputs as text, less the bootstrap data.
	inputs func() string
	// doing is the work whose steps are being added, and sent is set while a write of it is not known to be accepted.
	doing work
	sent  bool
	// deleted counts the instances that the steps so far have taken off the setting's minimum.
	deleted int
	// timesWaits is set if the plan stores since when it has had its wait.
	timesWaits bool
	// done has the effects of the steps so far.
	done map[effect]bool
}

// effect is what a step does to a resource.
type effect struct {
	kind     StepKind
	resource string
}

// These effects are no kind of step.
const (
	// hasData is a scale set that has its custom data, or gets it from an earlier step.
	// Work that adds instances must follow it, since they could not join otherwise.
	hasData StepKind = "has its custom data"
	// lowersMinimum is a write of the setting within a removal.
	lowersMinimum StepKind = "lowers the minimum"
)

// writesTo lists the effects after which a scale set's listed etag and model no longer hold.
func writesTo(scaleSet string) []effect {
	return []effect{{UpdateScaleSet, scaleSet}, {UpgradeInstances, scaleSet}, {DeleteInstances, scaleSet}}
}

func builderOn(j *state.Journal, listed observe.Pool) *builder {
	return &builder{
		Journal: j, listed: listed, now: listed.Now(), timesWaits: true,
		inputs: func() string { return "" }, done: map[effect]bool{},
	}
}

// newBuilder goes on from a snapshot, which it leaves unchanged.
func newBuilder(s *snapshot) *builder {
	b := builderOn(s.journal.Fork(), s.listed)
	b.inputs = s.desired.Inputs
	for _, g := range s.listed.Generations {
		b.done[effect{hasData, g.Name}] = s.hasCurrentData(g.Name)
	}
	return b
}

// add stores that a write is sent, before it is. A drain is no request to Azure, so it never backs off.
func (b *builder) add(step Step) {
	b.before(func(p *state.Pool) {
		for _, name := range b.doing.names {
			switch {
			case step.Kind == Drain:
				if p.Attempts.Answered(name, nil); b.sent {
					delete(p.Writes, name)
				}
			case !b.sent:
				p.Writes[name] = p.Writes[name].Sending(b.writeOf(b.doing))
			}
		}
	})
	b.save()
	step.Origin.operations, b.sent = b.doing.names, step.Kind != Drain
	step.Origin.scaleSet = cmp.Or(step.Origin.scaleSet, step.Name)
	b.steps, b.done[effect{step.Kind, step.Name}] = append(b.steps, step), true
}

// accepted notes that Azure has taken the work's writes so far.
func (b *builder) accepted() {
	if !b.sent {
		return
	}
	b.sent = false
	b.after(func(p *state.Pool) {
		for _, name := range b.doing.names {
			p.Writes[name] = p.Writes[name].Accepted()
		}
	})
}

func (b *builder) save() {
	if text, reasons := b.Flush(); text != "" {
		b.steps = append(b.steps, Step{Kind: SaveState, Reason: "record " + strings.Join(reasons, "; "), State: text})
	}
}

// before makes a transition that must be stored before the work's next step.
func (b *builder) before(transition func(*state.Pool)) {
	b.Record("an attempt to "+b.doing.what, transition)
}

// after makes a transition that holds only if the work's last step has succeeded.
func (b *builder) after(transition func(*state.Pool)) { b.Record("that it went through", transition) }

// of turns a transition of one scale set into one of the pool.
func of(name string, transition func(*state.ScaleSet)) func(*state.Pool) {
	return func(p *state.Pool) { p.Edit(name, transition) }
}

// finish returns the steps, with a last save if one is due.
func (b *builder) finish() []Step {
	b.save()
	return b.steps
}
