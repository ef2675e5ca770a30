package pool

import (
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/planner"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Plan is the work for one reconcile. Perform it with [Plan.Run].
// Then read and plan again: never keep a plan for later.
type Plan struct {
	// Settled is true if there are no steps and nothing to wait for. Warnings
	// do not unsettle a pool, and neither do stopped or failed instances
	// outside a roll: [Outputs.Health] reports those.
	Settled bool `json:"settled"`
	// Waiting is what must happen in Azure before the pool can go on, once the
	// steps have run. Its Code is empty if there is nothing.
	Waiting Notice `json:"waiting"`
	// WaitingSince is when plans first had a wait with this code, also across restarts. [WaitList] does
	// not interrupt a wait. It is zero with no wait, and in a plan of the custom data alone.
	WaitingSince time.Time `json:"waiting_since,omitzero"`
	// Warnings and Steps are never nil.
	Warnings []Notice `json:"warnings"`
	Steps    []Step   `json:"steps"`
	// Roll is nil unless an old generation exists and the target is known.
	Roll *RollProgress `json:"roll,omitempty"`
	// Counts are those of [PlanApply], and are zero in other plans.
	Counts Counts `json:"counts,omitzero"`
	// TokenDelayed is set if a write of new bootstrap data is backing off, so the next reconcile must not be postponed.
	TokenDelayed bool `json:"-"`
}

// Counts are the numbers that a pool's status needs, over every generation. They
// count the instances that this plan marks as leaving. Without a plan,
// [Outputs.Instances] gives the same for each instance.
type Counts struct {
	// Instances is how many are listed, in any state.
	Instances int `json:"instances"`
	// Serving is how many of them serve: see [Instance.Serving].
	Serving int `json:"serving"`
	// UpToDate is how many are of the desired scale set, with the inputs' image and size.
	UpToDate int `json:"up_to_date"`
	// Leaving is how many are marked for removal or are being deleted.
	Leaving int `json:"leaving"`
}

// RollProgress is how far a roll has come. All counts are of instances.
type RollProgress struct {
	// Target is the pool's size.
	Target int `json:"target"`
	// Goal is the desired scale set's size for now: the target, or less with a surge.
	Goal int `json:"goal"`
	// Serving is how many of its instances serve.
	Serving int `json:"serving"`
	// Old is how many the old generations still list.
	Old int `json:"old"`
	// Peak is the most that the pool will have from here on, which is the quota that it needs.
	Peak int `json:"peak"`
	// Started is when the roll began.
	Started time.Time `json:"started,omitzero"`
}

// publicTime takes 0 for a time that is not known.
func publicTime(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}

func (s Scope) publicPlan(p planner.Plan) Plan {
	plan := Plan{
		Settled:      len(p.Steps) == 0 && p.Waiting.Code == "",
		Waiting:      publicNotice(p.Waiting),
		Warnings:     make([]Notice, len(p.Warnings)),
		Steps:        make([]Step, len(p.Steps)),
		WaitingSince: publicTime(p.WaitingSince),
		Counts:       Counts(p.Counts),
		TokenDelayed: p.IsTokenDelayed,
	}
	if r := p.Roll; r != nil {
		plan.Roll = &RollProgress{Target: r.Target, Goal: r.Goal, Serving: r.Serving, Old: r.Old, Peak: r.Peak, Started: publicTime(r.Started)}
	}
	for i, warning := range p.Warnings {
		plan.Warnings[i] = publicNotice(warning)
	}
	for i, step := range p.Steps {
		plan.Steps[i] = publicStep(step)
		plan.Steps[i].groupPath = s.groupPath()
	}
	return plan
}

func publicNotice(n planner.Notice) Notice {
	return Notice{Code: Code(n.Code), Message: quote.EscapeUnprintable(n.Message)}
}

func publicStep(s planner.Step) Step {
	step := Step{
		Kind: StepKind(s.Kind), Name: s.Name, Reason: quote.EscapeUnprintable(s.Reason), IfMatch: s.IfMatch,
		InstanceIDs: s.InstanceIDs, ProviderIDs: s.ProviderIDs, Cause: Cause(s.Cause), State: State{s.State},
		Stalled: s.Stalled, origin: s.Origin, create: s.Create, update: s.Update, setting: s.Setting,
	}
	for _, change := range s.Changes {
		step.Changes = append(step.Changes, FieldChange{
			Field: quote.EscapeUnprintable(change.Field),
			From:  quote.EscapeUnprintable(change.From), To: quote.EscapeUnprintable(change.To),
		})
	}
	return step
}
