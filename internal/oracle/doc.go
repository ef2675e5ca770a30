// Package oracle has only tests. They judge a pool by the true state of the simulated Azure and of
// the simulated cluster, and never by what the planner observed.
//
// A case is a small pool, a script of edits, and at most one list fault, one write fault and one
// event. It is generated from its suite and its seed alone, and its expected size is exact. The five
// invariants take no exceptions. A combination of faults that exceeds the documented assumptions is
// excluded in the generator, by name.
//
// The script .ci/oracle runs a range of seeds, or replays one with its timeline.
package oracle
