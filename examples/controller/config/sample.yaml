# A pool of three for an existing Cluster "demo" in the same namespace, with the
# settings for production. Put your own IDs and SSH key in the exports.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: workers
spec:
  clusterName: demo
  replicas: 3
  template:
    spec:
      clusterName: demo
      version: v1.31.4
      # A new Node must stay Ready this long before an old one goes.
      minReadySeconds: 120
      # A pod or a volume that will not leave holds a Machine this long at most.
      deletion:
        nodeDrainTimeoutSeconds: 3600
        nodeVolumeDetachTimeoutSeconds: 600
      bootstrap:
        # To change how nodes join, make a KubeadmConfig with a new name, and name it here.
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfig
          name: workers
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: ScaleSetMachinePool
        name: workers
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ScaleSetMachinePool
metadata:
  name: workers
spec:
  exportsSecretName: demo-exports
  nodeLabels:
    example.com/role: worker
  variables:
    image_id: /communityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/images/capi-ubun2-2404/versions/{semver}
    vm_size: Standard_D4s_v5
    # The pool sets the capacity itself, and needs no autoscale setting.
    direct_scaling: true
    # A new image replaces the nodes, as a new version does, one at a time.
    roll_on_change: [image_id]
    roll_max_surge: 1
    # An instance with no Ready Node is replaced.
    repair_after_minutes: 15
    # A large scale-in drains this much of the pool at a time.
    max_concurrent_drains: 25%
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: workers
spec:
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        # The cluster must run cloud-provider-azure, which gives each Node its provider ID.
        - {name: cloud-provider, value: external}
---
apiVersion: v1
kind: Secret
metadata:
  name: demo-exports
  labels:
    # With these, an edit wakes the cluster's pools, and clusterctl move takes the Secret along.
    cluster.x-k8s.io/cluster-name: demo
    clusterctl.cluster.x-k8s.io/move: ""
stringData:
  value: |
    {
      "schema": "captf.io/azure-cluster/v1",
      "tenant_id": "00000000-0000-4000-8000-000000000002",
      "subscription_id": "00000000-0000-4000-8000-000000000001",
      "region": "westeurope",
      "resource_group_name": "demo",
      "failure_domains": {"1": {}, "2": {}, "3": {}},
      "worker_subnet_id": "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/demo/subnets/workers",
      "admin_username": "capi",
      "admin_ssh_public_key": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA example",
      "worker": {
        "identity_id": "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.ManagedIdentity/userAssignedIdentities/demo-worker",
        "identity_client_id": "00000000-0000-4000-8000-000000000003",
        "network_security_group_id": "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Network/networkSecurityGroups/demo-worker",
        "application_security_group_id": "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Network/applicationSecurityGroups/demo-worker"
      },
      "cloud_provider_config": {
        "cloud": "AzurePublicCloud",
        "tenantId": "00000000-0000-4000-8000-000000000002",
        "subscriptionId": "00000000-0000-4000-8000-000000000001",
        "resourceGroup": "demo",
        "location": "westeurope",
        "vmType": "vmss",
        "useManagedIdentityExtension": true
      }
    }
