// Package driver runs one reconcile of a pool against Azure. It is optional, and
// the only package of the library that does I/O. Package pool makes every decision.
//
// Make one [Driver] for each credential and keep it, since it remembers sizes, quota
// and throttling, and paces its pools together. Give each pool a [Kubernetes]. Then call
// [Driver.Reconcile] whenever a pool's objects change, and again after
// [Result.RequeueAfter]. To test a controller, take the credential, the client
// options and the clock from package azuretest.
//
// # A reconcile
//
//  1. It locates the pool, and renews the region's VM sizes and quota if they are old.
//  2. It sends the reads of [pool.Scope.PendingReads]. A steady pool needs only lists: the group's scale sets
//     and autoscale settings, then its own instances and network interfaces. Any other pool also polls its
//     deletes of instances, and reads its scale sets and settings by name.
//  3. It reads the Nodes, and then by name what a Ready Node proves and the lists omit.
//  4. It publishes the pool's members.
//  5. It runs the plan's steps in order, up to the first that fails or has to wait.
//
// If steps 2 and 3 take over a minute, they run once more, so that a stalled replica publishes no stale list.
// The driver never sleeps and never waits for an operation of Azure's to end.
// [Driver.Preview] stops before it would publish.
//
// # Failures
//
// After a failed list of scale sets or instances, nothing is published and only the join token is written.
// The scale set is read by name for that if its list failed. A failed Publish also stops all but the token, and so
// does a failed read by name of a scale set or a setting. A resource counts as missing only after a 404 that has
// one of Azure's error codes for that, and never after a 403.
//
// The driver stores the status and the code of a write that fails, and reads why a scale
// set is Failed. The plan's warnings then give Azure's code and the remediation.
//
// Invalid inputs do not hide a pool. Its members are still published, it can still be deleted,
// and new bootstrap data still reaches its scale set as far as [pool.PlanApply] allows.
//
// Nodes, addresses, sizes, quota, polls and the list of settings are optional. Their failures go to
// [Result.Tolerated], and the work goes on. Only the destroy of a pool that uses a setting requires that list.
// Sizes and quota get at most 30 seconds of a reconcile, and are not retried for five minutes after a failure.
// If the context has a deadline, each kind of call gets only a share of the time that is left.
//
// # Many pools
//
// A subscription runs out of list calls first. With [Options.ShareListsFor] the pools of a group
// share its lists of scale sets and settings, and a pool waits up to 30 seconds for one that is in flight.
// A list that failed or is over 16 MiB is not shared, and neither is a read by name. The driver knows only of
// its own reconciles, so a pool that comes from another driver can get one list from before the move.
//
// The driver reads x-ms-ratelimit-remaining-resource. A subscription has 1,080 list calls in each region. Once fewer
// than 900 are left, the driver stretches [Result.RequeueAfter]. At 360 that is between 3 and 4 minutes, and differs
// among pools. The limits on listed instances and on one scale set's lists count in the same way.
//
// Each region's last calls are kept for join tokens: about one for each pool that makes its own lists, and 360 at
// most. A reconcile that would need them writes only a new token, and sets [Result.Postponed]. After ten minutes of
// that, the pool gets a whole reconcile anyway. A pool whose token could not be written is neither slowed nor
// postponed.
//
// The driver keeps each pool's custom data in memory, and builds it again only after its inputs change.
// Any reconcile drops that of the pools that have had none for 15 minutes.
//
// # Requests
//
// Requests go through azcore's pipeline, for Compute API 2024-03-01, Autoscale API
// 2022-10-01, network interfaces at 2018-10-01 and sizes at 2021-07-01. None is
// retried, except that azcore answers a 401 that asks for a token with more claims.
// When a reconcile is refused with a Retry-After, the driver makes no request with that method
// and path, for any pool, until that time has passed. It waits an hour at most,
// and stops waiting if its clock steps back to before the refusal.
//
// The driver follows no redirect, and follows a next link only to the scheme, host
// and port of the configured endpoint. It refuses a page that is empty, cut short
// or over 64 MiB, and a list that repeats a link or passes 256 MiB or 2,000 pages.
//
// No request's or response's body reaches azcore's log. An [AzureError] has Azure's
// message, less anything that repeats the request's bootstrap data.
//
// docs/prerequisites.md lists the permissions that the identity needs.
package driver
