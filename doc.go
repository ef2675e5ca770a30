// Package machinepool makes every decision for a Cluster API machine pool on an
// Azure scale set: names, provider IDs, custom data, scaling, rolls, repair and
// health. This package is only the overview. To write a controller, start at
// [github.com/azuremachinepool/azure-machinepool/pool/driver]. The decisions, and
// the nine promises that they keep, are in
// [github.com/azuremachinepool/azure-machinepool/pool].
//
// The driver is the one package that does I/O, and it is optional. Decision code
// reads no clock, environment or random source, logs nothing, starts no goroutine
// and never changes its arguments. Equal arguments give equal results, and it is
// safe for concurrent use.
//
// The library manages one uniform Linux scale set of workers for each pool. It
// does not make networks, identities, control planes, or Windows or flexible
// scale sets. It is tested against a simulated Azure, and has not run against the
// real one.
//
// # Packages
//
//	pool            inputs, observations and state in; outputs and steps out
//	pool/driver     one reconcile against Azure
//	pool/azuretest  a simulated Azure and cluster for tests
//	pool/vmsize     what a region's VM sizes can do, and its quota
//
// Package pool is built from seven small packages, each of which is useful alone.
// They import neither pool nor each other, and only autoscale and health import the Azure SDK.
//
//	naming      resource and host names; tags and ownership
//	providerid  provider IDs
//	exports     the cluster's exports; azure.json
//	bootstrap   custom data: the boot hook, labels, MIME and Ignition
//	autoscale   the autoscale setting, and whether an observed one matches
//	health      instance states and the pool's health
//	lifecycle   what a change does; pinned zones; the moves of a roll
//
// # The caller's duties
//
//  1. Never reconcile one pool concurrently, and leave some seconds between its
//     reconciles. Requeue soon until it is settled, every few minutes after that,
//     and whenever its bootstrap data changes.
//  2. Store the state durably when asked, and pass the latest one back. Keep it in
//     an annotation, because clusterctl move drops status.
//  3. Keep the finalizer until the destroy plan is settled.
//
// The driver lists, publishes the outputs, and runs the steps in order until one fails.
//
// docs/controller.md shows a controller with and without the driver,
// docs/architecture.md has the glossary, and docs/troubleshooting.md every wait and warning.
package machinepool
