// Package azuretest is a simulated Azure and Kubernetes for testing a controller. It is
// to package driver what net/http/httptest is to an HTTP client.
//
// A [Cloud] is one resource group, in process: it opens no socket and needs no
// closing. Give its credential and client options to driver.New or to the SDK's
// clients, and start from [Inputs], which describe a pool in that group.
//
// A [Cluster] is one pool's Kubernetes side: Nodes that follow the Cloud's instances,
// drains, join tokens and a state store. Give it to driver.Driver.Reconcile. Afterwards
// [Cluster.Undrained] and [Cluster.Unpublished] name any Node that the pool lost.
//
// # Time
//
// Nothing happens until [Cloud.Advance]. Azure moves once for every 30 seconds
// that pass. In one move operations end, autoscale settings enforce their bounds,
// and missing instances appear. A new instance works after the next move. So a
// test alternates reconciles with Advance, and the same calls always give the same
// results. Give [Cloud.Now] to the code under test as its clock.
//
// # Faults
//
// [Cloud.Fail], [Cloud.MakeUnready] and [Cloud.Evict] strike one instance.
// [Cloud.LimitInstances], [Cloud.RefuseSize], [Cloud.RefuseImage], [Cloud.BreakImage],
// [Cloud.FailAllocation], [Cloud.SlowBoot], [Cloud.LagList] and [Cloud.Throttle] last,
// and each returns the function that lifts it. Faults can overlap, and to lift one
// twice does nothing. So it is with [Cloud.FailList], [Cloud.ThrottleList], [Cloud.FailRead],
// [Cloud.ThrottleRead] and [Cloud.LagIndex], which affect one kind of read, and with
// [Cluster.FailCalls], [Cluster.Disconnect], [Cluster.BlockDrain] and [Cluster.FailNodes].
// [Cluster.SetState] loses or restores the stored state.
//
// # What is simulated
//
// It lists scale sets, instances, network interfaces, autoscale settings, VM sizes
// and quota, and takes every kind of pool.Step. It also shows one scale set, its instance
// view, one instance, one autoscale setting and an operation.
// An operation ends only in Advance, so do not wait for one with
// PollUntilDone. Other calls get 501, and another subscription or group does not exist.
// No load is simulated, so use [Cloud.Resize] to play a scaler.
//
// It checks etags, and refuses many of the requests that Azure is documented to refuse.
// A scale set's instances may use ten models, and new custom data counts as one. A lower
// capacity takes instances from the fullest zone first.
//
// The size list has Standard_D2s_v5, Standard_D4s_v5, Standard_D8s_v5,
// Standard_D16s_v5, Standard_E4s_v5, Standard_D4ds_v5 and the Arm size
// Standard_D4ps_v5, in zones 1 to 3. [Cloud.AddSize] lists another, such as one with
// GPUs. A scale set may have any other size too.
//
// The simulation follows Azure's documentation and other projects' recordings of the
// real service. It has not run beside that service. Later releases may make it more exact.
package azuretest
