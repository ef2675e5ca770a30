//go:build race

package guard

// The race detector makes a sync.Pool drop what it is given at random, so
// allocation then says nothing about the code. Runs without it hold the bounds.
const measuresAllocation = false
