package pool

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
)

// afterLimits returns a fault for each value that [input.Binding.Limit] cut, and
// then fs, without the faults that the cutting itself may have caused.
func (fs faults) afterLimits(cut []input.Fault) faults {
	if len(cut) == 0 {
		return fs
	}
	var tooLarge faults
	tooLarge.addInvalid(cut...)
	rows := input.All()
	return append(tooLarge, slices.DeleteFunc(fs, func(f Fault) bool {
		row, _ := input.Find(rows, rootOf(f.Field))
		return tooLarge.has(row.Name) || slices.ContainsFunc(row.CheckedWith, tooLarge.has)
	})...)
}
