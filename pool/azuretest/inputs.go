package azuretest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// Inputs returns valid inputs for a pool in a [Cloud]: three instances of the default
// size in three zones, on Kubernetes v1.31.4, in the cluster "demo" and the namespace
// "default". The image's ID ends with the version, so a new version is a new image.
//
// Pools with different names can share a Cloud. Each call returns a value of its
// own, for the test to change. Its ClusterOutputs are the cluster's exports.
func Inputs(name string) pool.Inputs {
	// Only a name of megabytes fails, and planning then refuses what this returns.
	in, _ := pool.ParseInputs(TFVars(name))
	return in
}

// TFVars returns [Inputs] as a terraform.tfvars.json.
func TFVars(name string) []byte {
	quoted, _ := json.Marshal(name) // Every string has a JSON form.
	const bootstrapData = "#cloud-config\nruncmd:\n  - kubeadm join --token abcdef.0123456789abcdef 10.0.0.100:6443\n"
	return fmt.Appendf(nil, tfvars, quoted, base64.StdEncoding.EncodeToString([]byte(bootstrapData)))
}

const (
	tenantID = "00000000-0000-4000-8000-000000000002"
	groupID  = "/subscriptions/" + SubscriptionID + "/resourceGroups/" + ResourceGroup
	network  = groupID + "/providers/Microsoft.Network"
)

const tfvars = `{
  "captf_contract": "v1alpha1",
  "captf_cluster": {"name": "demo", "namespace": "default"},
  "captf_object": {"kind": "TerraformMachinePool", "name": %[1]s, "namespace": "default"},
  "captf_cluster_outputs": {
    "schema": "captf.io/azure-cluster/v1",
    "tenant_id": "` + tenantID + `",
    "subscription_id": "` + SubscriptionID + `",
    "region": "` + Region + `",
    "resource_group_name": "` + ResourceGroup + `",
    "failure_domains": {"1": {}, "2": {}, "3": {}},
    "worker_subnet_id": "` + network + `/virtualNetworks/demo/subnets/workers",
    "admin_username": "captf",
    "admin_ssh_public_key": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA example",
    "worker": {
      "identity_id": "` + groupID + `/providers/Microsoft.ManagedIdentity/userAssignedIdentities/demo-worker",
      "identity_client_id": "00000000-0000-4000-8000-000000000003",
      "network_security_group_id": "` + network + `/networkSecurityGroups/demo-worker",
      "application_security_group_id": "` + network + `/applicationSecurityGroups/demo-worker"
    },
    "cloud_provider_config": {
      "cloud": "AzurePublicCloud",
      "tenantId": "` + tenantID + `",
      "subscriptionId": "` + SubscriptionID + `",
      "resourceGroup": "` + ResourceGroup + `",
      "location": "` + Region + `",
      "vmType": "vmss",
      "useManagedIdentityExtension": true
    }
  },
  "captf_tags": {
    "captf.io/cluster": "demo",
    "captf.io/namespace": "default",
    "captf.io/kind": "TerraformMachinePool",
    "captf.io/name": %[1]s
  },
  "machinepool_name": %[1]s,
  "replicas": 3,
  "bootstrap_data": "%[2]s",
  "bootstrap_format": "cloud-config",
  "cluster_failure_domains": ["1", "2", "3"],
  "kubernetes_version": "v1.31.4",
  "image_id": "/communityGalleries/demo-00000000-0000-4000-8000-000000000004/images/node/versions/{semver}"
}
`
