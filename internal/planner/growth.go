package planner

import "github.com/azuremachinepool/azure-machinepool/internal/ptr"

// Growth is how the desired scale set is to grow from here on. It is the zero
// value while the lists leave the capacities in doubt.
type Growth struct {
	// Have is how many instances it has. It is to have Next without waiting for an
	// old instance to go, and Final in the end.
	Have, Next, Final int
	// Surge is how far a roll may take the pool above Final, or fleet.NoLimit.
	Surge int
}

func (d decided) growth() Growth {
	g := Growth{Next: max(d.Floor, min(d.Capacity, d.Ceiling)), Surge: d.fleet.Surge}
	if w := d.fleet.Desired; w != nil {
		g.Have = len(w.Instances) + w.Unlisted
	} else if len(d.fleet.Old) == 0 {
		g.Next = d.Target
	}
	if g.Final = g.Next; d.fleet.Rolling {
		g.Final = max(g.Next, d.Target)
	}
	return g
}

func (d decided) rollProgress() *RollProgress {
	if len(d.listed.Old) == 0 {
		return nil
	}
	return &RollProgress{Target: d.Target, Goal: d.Goal, Serving: d.Serving, Old: d.Old, Peak: d.Peak(d.Floor), Started: ptr.Value(d.known.Rollout).Started}
}
