// Package pool is the library's entry point. It takes a machine pool's inputs and
// Azure's lists, and returns the pool's outputs and the steps to its desired state.
//
// One reconcile is:
//
//  1. [Locate] the pool from its [Inputs] and its stored [State].
//  2. Fill an [Observed] with the time, the Nodes, and the responses to [Scope.PendingReads].
//  3. [Refresh], and publish the [Outputs].
//  4. [PlanApply] or [PlanDestroy].
//  5. [Plan.Run], even if planning returned an error.
//
// Package driver does all five against Azure. A webhook needs only
// [ParseVariables], [Variables.Validate] and [Changes].
//
// # Promises
//
// The desired scale set is the one that today's inputs name, and the target is the
// size that the pool should have. [Instance.Serving] says when an instance serves.
//
//  1. A plan touches only the pool's own resources: those whose four owner tags
//     match, those with the desired name and no tag that names another owner, and
//     a scale set whose unique ID is in the State.
//  2. New instances serve before old ones are removed. No step takes the serving
//     instances below the target, or lowers them further if they are below it
//     already. The user can ask for exceptions with [Variables.RollMaxUnavailable],
//     [Node.Remove], and [Node.RemoveFirst] in a scale-in with direct scaling.
//  3. [Outputs.ProviderIDList] has every instance of every scale set of the pool, in any state. One that
//     the lists omit stays in it until its delete has succeeded or a read by name returns 404.
//  4. Capacity that an autoscaler adds stays, even through a roll, unless it only refills
//     an old scale set. Nothing reimages or restarts an instance. At Azure's limit of ten
//     models a plan may upgrade instances that should keep running, and it
//     stops if the first does not: see [Variables.UpgradeOnModelLimit].
//  5. Other people's tags, load balancer pools, identities and extensions stay.
//  6. An interruption is safe: a crash between steps, a failed step, a lost or restored State,
//     or new inputs during a roll. So is a stale, short or empty list, also together with a failed write.
//  7. A pool that matches its inputs gets no steps, however Azure spells its answers.
//  8. Join tokens keep reaching Azure. The desired scale set gets new bootstrap data
//     even while other work is refused or blocked, other lists fail, or other inputs are invalid.
//     So does an old scale set that can still grow, if the State shows that only its token differs.
//  9. Work that keeps failing holds up only what depends on it, and [Plan.Waiting]
//     or [Plan.Warnings] says why and what to do. It backs off.
//
// These rest on the assumptions in docs/limits.md.
//
// # Errors
//
// Every error holds one or more [Fault] values, which [Faults] lists, and
// matches their kinds with [errors.Is]. None shows bootstrap data.
package pool
