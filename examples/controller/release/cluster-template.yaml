# A pool for an existing CAPZ cluster. It derives its exports from the AzureCluster,
# and signs in with that cluster's AzureClusterIdentity.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: ${CLUSTER_NAME}-${POOL_NAME:=workers}
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfig
          name: ${CLUSTER_NAME}-${POOL_NAME:=workers}
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: ScaleSetMachinePool
        name: ${CLUSTER_NAME}-${POOL_NAME:=workers}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ScaleSetMachinePool
metadata:
  name: ${CLUSTER_NAME}-${POOL_NAME:=workers}
spec:
  variables:
    image_id: /communityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/images/capi-ubun2-2404/versions/{semver}
    vm_size: ${AZURE_NODE_MACHINE_TYPE:=Standard_D4s_v5}
    # As in CAPZ, whose network plugins may route pod addresses.
    ip_forwarding: true
    roll_on_change: [image_id, vm_size]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: ${CLUSTER_NAME}-${POOL_NAME:=workers}
spec:
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        - {name: cloud-provider, value: external}
