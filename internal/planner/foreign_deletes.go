package planner

import (
	"cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// drainForeignDeletes drains the Ready Nodes whose instances another client is deleting, such as Azure Autoscale.
// A terminate notification leaves them a few minutes. No other step waits for these drains.
func (s *snapshot) drainForeignDeletes(b *builder) {
	for _, g := range s.listed.Generations {
		var ids []string
		for n, m := range s.counted[g.Name].Instances {
			if m.Stage == fleet.Deleting && m.Cause == "" && s.listed.NodeOf(g, g.Instances[n]).Ready {
				ids = append(ids, m.ID)
			}
		}
		if len(ids) == 0 {
			continue
		}
		// If the delete fails, these records make the pool remove the cordoned Nodes itself.
		b.Record("the drain of instances that another client deletes", of(g.Name, func(set *state.ScaleSet) {
			for _, id := range ids {
				drain := state.Drain{StartedAt: cmp.Or(set.Leaving[id].Drain.StartedAt, b.now)}
				set.Leaving[id] = state.Leaving{UID: g.Instance(id).UID(), Phase: state.Deleting, Drain: drain}
			}
		}))
		b.save()
		step := instanceStep(Drain, g, ids, "Azure is deleting "+quote.Count(len(ids), "instance")+" that no plan has marked")
		step.Cause, step.Origin.isBestEffort = OtherCause, true
		b.steps = append(b.steps, step)
	}
}

// OtherCause is the cause of a delete that no plan asked for.
const OtherCause fleet.Cause = "other"
