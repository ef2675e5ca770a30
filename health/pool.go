package health

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// The reasons that concern a whole pool. The others are an instance's
// [Status.Reason], then ":" and its hostname, or its ID if it has none yet.
const (
	// ReasonScaleSetNotFound means that the pool's scale set has disappeared.
	ReasonScaleSetNotFound = "ScaleSetNotFound"
	// ReasonNoMembers means that the pool has no instance yet.
	ReasonNoMembers = "NoMembers"
	// ReasonScalingInProgress means that the number of instances differs from the capacity, or that a roll is under way.
	ReasonScalingInProgress = "ScalingInProgress"
)

// Pool is one observation of a pool.
type Pool struct {
	// ScaleSets is how many of the pool's scale sets are listed: more than one in a roll.
	ScaleSets int
	// SeenBefore is whether any of them was ever listed.
	SeenBefore bool
	// Capacity is the scale set's capacity, or in a roll the target. Nil means
	// that Azure gave none, which counts as scaling in progress.
	Capacity *int
	// Instances are those of every scale set, in any order.
	Instances []Instance
}

// Report is a pool's health, in the form of the contract's "health" output.
type Report struct {
	State   State `json:"state"`
	Healthy bool  `json:"healthy"`
	// Message is for people. Its wording may change.
	Message string `json:"message"`
	// Reasons are for programs. It is never nil.
	Reasons []string `json:"reasons"`
}

// Assess returns the first of these that holds:
//
//  1. A scale set was seen before and none is listed: [Terminated].
//  2. The capacity is 0: [Running] and healthy.
//  3. There is no scale set or no instance: [Pending].
//  4. An instance is [Degraded], [Stopped] or [Unknown]: the first of those.
//  5. An instance is pending, the count differs from the capacity, or there are
//     several scale sets: [Running], but not healthy.
//  6. Otherwise: [Running] and healthy.
//
// In cases 4 and 5, the sorted reasons name each instance that is not running. In case 5,
// [ReasonScalingInProgress] comes last if the count differs or there are several scale sets.
func Assess(p Pool) Report {
	switch {
	case p.ScaleSets == 0 && p.SeenBefore:
		return Report{State: Terminated, Message: "the scale set no longer exists", Reasons: []string{ReasonScaleSetNotFound}}
	case p.ScaleSets == 0:
		return Report{State: Pending, Message: "the scale set is not listed yet", Reasons: []string{ReasonNoMembers}}
	case p.Capacity != nil && *p.Capacity == 0:
		return Report{State: Running, Healthy: true, Message: "the pool is scaled to zero", Reasons: []string{}}
	case len(p.Instances) == 0:
		return Report{State: Pending, Message: "the scale set has no instances yet", Reasons: []string{ReasonNoMembers}}
	}

	report := Report{State: Running, Reasons: []string{}}
	for _, instance := range p.Instances {
		state, reason := instance.Status.judge()
		if state == Running {
			continue
		}
		report.Reasons = append(report.Reasons, reason+":"+cmp.Or(instance.Hostname, instance.ID))
		if severity(state) > severity(report.State) {
			report.State = state
		}
	}
	slices.Sort(report.Reasons)

	listed := len(p.Instances)
	report.Message = fmt.Sprintf("%d of %s running", listed-len(report.Reasons), quote.Count(listed, "instance"))
	if scaling := p.scaling(); scaling != "" {
		report.Message += "; " + scaling
		if report.State == Running {
			report.Reasons = append(report.Reasons, ReasonScalingInProgress)
		}
	}
	report.Healthy = len(report.Reasons) == 0
	return report
}

// scaling says why the pool is not at its size, or is empty if it is.
func (p Pool) scaling() string {
	switch {
	case p.ScaleSets > 1:
		return fmt.Sprintf("a roll is under way across %d scale sets", p.ScaleSets)
	case p.Capacity == nil:
		return "Azure gave no capacity"
	case *p.Capacity != len(p.Instances):
		return fmt.Sprintf("the capacity is %d", *p.Capacity)
	}
	return ""
}

// severity ranks the states that an instance passes on to its pool.
func severity(s State) int { return slices.Index([]State{Unknown, Stopped, Degraded}, s) }
