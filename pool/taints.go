package pool

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
)

// parseTaints returns the parsed node_taints. If they are invalid, it adds the faults and returns nil.
func (v Variables) parseTaints(fs *faults) (taints []bootstrap.Taint) {
	previousFaultCount := len(*fs)
	// One item above the limit is enough for CheckTaints to reject the list.
	for index, text := range v.NodeTaints[:min(len(v.NodeTaints), input.MaxItems+1)] {
		if taint, err := bootstrap.ParseTaint(text); err != nil {
			fs.addAll(ErrInvalid, fmt.Sprintf("node_taints[%d]", index), err)
		} else {
			taints = append(taints, taint)
		}
	}
	if fs.addAll(ErrInvalid, "node_taints", bootstrap.CheckTaints(taints)); len(*fs) > previousFaultCount {
		return nil
	}
	return taints
}
