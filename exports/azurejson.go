package exports

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/azurejson"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// AzureJSON renders a worker's /etc/kubernetes/azure.json: every key of
// CloudProviderConfig, plus userAssignedIdentityID set to the worker's client ID.
// With [Worker.NoIdentity] that key is omitted.
//
// Keys are sorted at every level and numbers are written exactly and plainly, so
// the way that the exports are written does not change the bytes. A string under
// one of the cloud provider's boolean or numeric keys is converted, so "true"
// becomes true. A string that cannot be converted is a [KeyError].
//
// CloudProviderConfig may have 1 MiB and 20,000 values, nested 64 deep. The
// result holds its secrets.
func (e Exports) AzureJSON() ([]byte, error) {
	if err := checkConfig(e.CloudProviderConfig); err != nil {
		return nil, err
	}
	config, err := azurejson.Decode(e.CloudProviderConfig)
	if err != nil {
		return nil, &KeyError{Key: "cloud_provider_config", Reason: "is not a JSON object; make it one"}
	}
	if invalid := config.ConvertStrings(); invalid != nil {
		reason := fmt.Sprintf("has a string at %s that cannot be converted; use %s",
			quote.Text(invalid.Path), invalid.Expected)
		return nil, &KeyError{Key: "cloud_provider_config", Reason: reason}
	}
	config.SetIdentity(e.Worker.IdentityClientID, e.Worker.NoIdentity)
	text, err := config.Encode()
	if err != nil {
		return nil, fmt.Errorf("rendering azure.json: %w", err)
	}
	return text, nil
}
