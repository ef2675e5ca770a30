package pool

import (
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/azurejson"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// checkVMType returns a warning if azure.json selects a vmType under which the cloud provider does not
// look up instances of a uniform scale set.
func (d desired) checkVMType() (warnings notices) {
	if vmType := azurejson.ReadVMType(d.azureJSON); vmType != "" && !strings.EqualFold(vmType, "vmss") {
		warnings.add(WarnUnsupportedCombination,
			"%s.cloud_provider_config has vmType %s, with which the cloud provider cannot find instances of a "+
				`uniform scale set; set vmType to "vmss" here and on the control plane`, d.source, quote.Text(vmType))
	}
	return warnings
}
