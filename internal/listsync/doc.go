// Package listsync decides whether Azure's lists can be trusted. No other package does.
//
// A list can be stale, short or empty. A 200 from a read by name is authoritative, and so is a 404, except soon after
// a create. So the lists are used as they are only for a steady pool, and every contradiction is resolved by a read:
//
//   - Unless the pool is steady, its scale sets and settings are read by name. See [Observation.isSteady].
//   - A resource that the state or a Ready Node proves, and that the lists omit, is read by name. It counts as deleted,
//     and its instances are unpublished, only after a 404. See absence.go.
//   - An accepted delete of instances is polled. If its status is unknown, the instances are read by name.
//     A deleted instance becomes a tombstone, which hides it in a stale list. See deletes.go.
//
// [Observation.PendingReads] gives those reads. [Observation.Sync] then updates the state, and returns the planner's
// copy of the lists with a [Verdict]. While the verdict is out of sync, a plan marks no instance, changes no capacity
// and sends no delete of instances. Join tokens, field updates and deletes of settings continue.
//
// Instances that are merely fewer than the capacity do not make the pool out of sync.
// Otherwise steady Spot evictions would stop a large roll.
package listsync
