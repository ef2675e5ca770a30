package exports_test

import (
	"encoding/json"
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/exports"
)

func ExampleExports_AzureJSON() {
	document, source := exports.Choose([]byte(`{}`), []byte(`{
		"schema": "captf.io/azure-cluster/v1",
		"worker": {"identity_client_id": "66666666-7777-4888-9999-000000000000"},
		"cloud_provider_config": {"vmType": "vmss", "cloud": "AzureUSGovernmentCloud"}
	}`))
	e, err := exports.Parse(document)
	fmt.Println(source, err)

	azureJSON, _ := e.AzureJSON()
	fmt.Printf("%s", azureJSON)
	// Output:
	// external_cluster_exports <nil>
	// {
	//   "cloud": "AzureUSGovernmentCloud",
	//   "userAssignedIdentityID": "66666666-7777-4888-9999-000000000000",
	//   "vmType": "vmss"
	// }
}

// A caller with no exports document builds one from a typed value.
func ExampleParse() {
	document, _ := json.Marshal(exports.Exports{
		Region:         "westeurope",
		FailureDomains: []string{"2", "1"},
		Worker:         exports.Worker{NoApplicationSecurityGroup: true},
	})
	e, err := exports.Parse(document)
	fmt.Println(e.Region, e.FailureDomains, e.Worker.NoApplicationSecurityGroup, err)
	// Output: westeurope [1 2] true <nil>
}
