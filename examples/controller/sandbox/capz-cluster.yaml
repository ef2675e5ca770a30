# The objects that CAPZ has for a cluster, with the IDs of package azuretest.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: demo
spec:
  subscriptionID: 00000000-0000-4000-8000-000000000001
  location: westeurope
  resourceGroup: demo
  identityRef: {kind: AzureClusterIdentity, name: demo}
  networkSpec:
    vnet: {resourceGroup: demo, name: demo, cidrBlocks: [10.0.0.0/8]}
    subnets:
      - {name: control-plane-subnet, role: control-plane}
      - {name: node-subnet, role: node}
status:
  failureDomains: {"1": {controlPlane: true}, "2": {controlPlane: true}, "3": {controlPlane: true}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: demo
spec:
  type: WorkloadIdentity
  tenantID: 00000000-0000-4000-8000-000000000002
  clientID: 00000000-0000-4000-8000-000000000005
  allowedNamespaces: {}
---
apiVersion: v1
kind: Secret
metadata:
  name: demo-control-plane-azure-json
stringData:
  worker-node-azure.json: |
    {
      "cloud": "AzurePublicCloud",
      "tenantId": "00000000-0000-4000-8000-000000000002",
      "subscriptionId": "00000000-0000-4000-8000-000000000001",
      "resourceGroup": "demo",
      "location": "westeurope",
      "vmType": "vmss",
      "useInstanceMetadata": true
    }
