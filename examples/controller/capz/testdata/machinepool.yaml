# The shape of CAPZ's flavor "machinepool", with Cluster API's v1beta1.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: demo}
spec:
  location: westeurope
  subscriptionID: 00000000-0000-4000-8000-000000000001
  resourceGroup: demo
  networkSpec:
    vnet: {name: demo}
    subnets: [{name: control-plane-subnet, role: control-plane}, {name: node-subnet, role: node}]
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {name: demo-mp-0}
spec:
  clusterName: demo
  replicas: 2
  template:
    spec:
      clusterName: demo
      version: v1.31.4
      nodeDrainTimeout: 10m
      bootstrap:
        configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfig, name: demo-mp-0}
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachinePool, name: demo-mp-0}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata: {name: demo-mp-0}
spec:
  location: westeurope
  strategy:
    type: RollingUpdate
    rollingUpdate: {deletePolicy: Oldest, maxSurge: 25%, maxUnavailable: 1}
  template:
    vmSize: Standard_D2s_v5
    sshPublicKey: ""
    osDisk:
      osType: Linux
      diskSizeGB: 30
      managedDisk: {storageAccountType: Premium_LRS}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfig
metadata: {name: demo-mp-0}
spec:
  files:
    - path: /etc/kubernetes/azure.json
      owner: root:root
      permissions: "0644"
      contentFrom:
        secret: {name: demo-mp-0-azure-json, key: worker-node-azure.json}
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs: {cloud-provider: external}
