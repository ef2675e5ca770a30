package oracle

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// exclusion is a combination of faults that exceeds the documented assumptions. It reads only the case.
type exclusion struct {
	name    string
	matches func(testCase) bool
	// removeFault takes one part of the combination out of the case.
	removeFault func(*testCase)
}

func removeListFault(c *testCase) { c.listFault = listFault{} }

var exclusions = []exclusion{
	{
		// Expectations cover only the pool's own writes. Nothing shows that a list is missing another client's.
		name: "staleListHidesForeignWrite",
		matches: func(c testCase) bool {
			return c.listFault.isStale() && (c.event.isScaler() || c.event.kind == deletedScaleSet)
		},
		removeFault: removeListFault,
	},
	{
		// The expectations are in the State. A pool survives a stale list or a lost State, and not both at once.
		name:        "staleListWithReplacedState",
		matches:     func(c testCase) bool { return c.listFault.isStale() && c.event.replacesState() },
		removeFault: removeListFault,
	},
	{
		// The assumption is that lists catch up before Azure reuses a deleted instance's ID.
		name: "staleListWithReusedID",
		matches: func(c testCase) bool {
			return c.listFault.isStale() && c.event.kind == reusedIDs &&
				slices.Contains(c.listFault.lists, azuresim.Instances)
		},
		removeFault: removeListFault,
	},
	{
		// After a resize with an unknown outcome, a higher capacity can be the pool's or the scaler's.
		name:        "scaleOutWithWriteFault",
		matches:     func(c testCase) bool { return c.event.kind == scaleOut && c.writeFault.kind != "" },
		removeFault: func(c *testCase) { c.writeFault = writeFault{} },
	},
	{
		// The target of a roll does not follow a scaler down, and in a batch a scale-in first takes the surge.
		// So the capacity must have fallen before the first edit.
		name:        "scaleInDuringReplacement",
		matches:     func(c testCase) bool { return c.event.kind == scaleIn },
		removeFault: func(c *testCase) { c.event.at, c.azure.lowersCapacityLate = 0, false },
	},
	{
		// An old scale set gets no join token after a version change, and the plan warns. The pool deletes its
		// own autoscale setting then, but cannot stop an external autoscaler.
		name: "scaleOutWithoutJoinToken",
		matches: func(c testCase) bool {
			return c.event.kind == scaleOut && c.pool.mode == externalScaling &&
				c.pool.rotatesToken && c.hasEdit(setVersion)
		},
		removeFault: func(c *testCase) { c.pool.rotatesToken = false },
	},
	{
		// Only the State tells a scale-out from the surge of an age replacement, or from a revert's successors.
		name: "replacedStateInAutoscaledSurge",
		matches: func(c testCase) bool {
			return c.event.replacesState() && c.pool.mode.isAutoscaled() && (c.hasEdit(setMaxNodeAge) || c.hasRevert())
		},
		removeFault: func(c *testCase) { c.pool.mode = pinnedScaling },
	},
	{
		// With max unavailable, the last old scale set can go while the pool is short. Only the State then has
		// an autoscaled pool's size, or tells a reverted roll's cordon from an operator's.
		name: "replacedStateWithMaxUnavailable",
		matches: func(c testCase) bool {
			return c.event.replacesState() && c.pool.limits.unavailable > 0 &&
				(c.pool.mode.isAutoscaled() || c.hasRevert())
		},
		removeFault: func(c *testCase) { c.pool.limits = rollLimits{surge: 1} },
	},
	{
		// Without Nodes, nothing shows a forgotten cordon or names an unlisted scale set, and a pinned pool
		// leaves a forgotten surge to Azure's scale-in.
		name: "replacedStateWithoutNodes",
		matches: func(c testCase) bool {
			needsNodes := c.hasRevert() || c.hasEdit(setMaxNodeAge) || c.listFault.kind != ""
			return c.event.replacesState() && !c.pool.hasNodes && needsNodes
		},
		removeFault: func(c *testCase) { c.pool.hasNodes = true },
	},
}

// applyExclusions returns c without the excluded combinations, except those that are named in included.
func applyExclusions(c testCase, included []string) testCase {
	for _, e := range exclusions {
		if e.matches(c) && !slices.Contains(included, e.name) {
			e.removeFault(&c)
			c.exclusions = append(c.exclusions, e.name)
		}
	}
	return c
}
