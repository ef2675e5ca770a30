// Package planner decides the next steps for a pool. It makes one pass, and no stage
// changes what an earlier one produced:
//
//  1. The [snapshot] joins what is desired, what is listed and what is stored.
//  2. Package fleet decides the capacity, and which instances leave.
//  3. Each of the [phases] turns that decision, or the model's diff, into work.
//  4. [builder.schedule] puts the work in order, and inserts the saves.
//
// # When Azure refuses
//
// A plan stops at its first failure. So work is stored as failed before its steps and
// cleared after them, and the next plan puts work that failed behind the rest. Only
// work that adds instances waits for the custom data, since they could not join.
//
//   - Writes back off, and one that Azure accepted is not repeated within a minute. See [state.Write].
//   - After a failed update, the custom data, the fields and the capacity go apart. After
//     two refusals, each field is also tried alone. See [snapshot.updates].
//   - After a refused write of the setting, it is also tried with no new tags. See [settingPut.proposal].
//   - After two refused creates, the old scale sets give up the quota that they can spare.
//   - A scale set that stays Failed gets each custom data three times. See [state.CustomData].
//   - Fields wait while an upgrade of instances may be in flight. See [snapshot.awaitsUpgrade].
//   - A removal that does not finish is split, so that one Node does not hold the others. See [removal.split].
//
// A failure that the caller reports as a timeout, a 408, 412, 429 or 5xx is no refusal. One that it does not report is.
//
// # When a list is wrong
//
// What the state knows counts as deleted only once [absences] confirm it, unless a
// plan deleted it. Until then a missing scale set stops every change of capacity, a
// missing instance takes up room and does not serve, and a missing setting is not overwritten.
// After that the lists may still turn out to be wrong. See [state.Predecessors].
package planner
