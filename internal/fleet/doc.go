// Package fleet decides how many instances a pool's desired scale set gets, and
// which instances leave. It works on plain values and knows nothing of Azure's API,
// so that a test can visit every state of a small pool.
//
// [Pool.SetTarget] works out the pool's size. In [Pool.Decide] each cause then proposes
// instances, in its file cause_*.go, and the budget marks as many as the pool can
// afford. The budget names no cause, and only scaling.go tells the ways of scaling apart.
//
// # Rules
//
// An instance is marked and stored before its drain. Nothing uncordons a Node, so it
// keeps leaving even if its cause goes away. Requests and repairs count toward a
// scale-in or a roll.
//
//   - Goal. In a roll the desired scale set gets target + surge − old instances, and at
//     most the target. The goal does not fall below what that scale set has or is
//     getting, unless Azure fails to supply it. See [budget.goal].
//   - Progress. Old instances go down to target − max unavailable − serving new ones.
//     With no max unavailable, none goes until nine tenths of the goal serve. See [budget.replace].
//   - Old instances that do not serve go early, except as many as the pool lacks. See [budget.freeQuota].
//   - A leaving instance that still works is not drained while the pool is short without
//     it. So a revert never removes the last working nodes. See [budget.stillNeeded].
//   - While no Node is Ready, a roll or a scale-in marks nothing that may be running. See [budget.mark].
//   - A scale-out during a roll raises its target. See [Pool.NextRollout].
//   - A paused roll marks nothing, and the desired scale set still grows to its goal. Outside the
//     maintenance windows no surge starts either. A lower target then takes old instances. See [afterFall].
//   - A successor takes over only after the minimum ready time. See [Instance.takesOver].
//   - An instance is not marked before its drain has a slot. See [budget.countFreeDrainSlots].
//   - Instances of the desired scale set are replaced in a batch. See batch.go.
package fleet
