//go:build !race

package guard

const measuresAllocation = true
