# Every supported field that can go together, as "kubectl get -o yaml" prints live objects.
apiVersion: v1
kind: List
items:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: demo}
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: demo-azure}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureCluster
    metadata: {name: demo-azure}
    spec:
      location: westeurope
      subscriptionID: 00000000-0000-4000-8000-000000000001
      resourceGroup: demo
      additionalTags: {team: platform, cost-center: "4711"}
      networkSpec:
        vnet: {name: demo, resourceGroup: demo, cidrBlocks: [10.0.0.0/8, "2001:db8::/56"]}
        subnets: [{name: node-subnet, role: node}, {name: storage-subnet, role: node}]
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachinePool
    metadata:
      name: full
      uid: 00000000-0000-4000-8000-000000000009
      resourceVersion: "7"
      labels: {cluster.x-k8s.io/cluster-name: demo, team: data}
      annotations:
        cluster.x-k8s.io/replicas-managed-by: cluster-autoscaler
        kubectl.kubernetes.io/last-applied-configuration: "{}"
    spec:
      clusterName: demo
      replicas: 2
      failureDomains: ["1", "2"]
      providerIDList: ["azure:///subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Compute/virtualMachineScaleSets/full/virtualMachines/0"]
      template:
        spec:
          clusterName: demo
          version: v1.31.4
          bootstrap:
            configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: full}
            dataSecretName: full
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: full}
    status: {replicas: 2}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureMachinePool
    metadata:
      name: full
      finalizers: [azuremachinepool.infrastructure.cluster.x-k8s.io]
    spec:
      location: westeurope
      additionalTags: {team: data, cluster-autoscaler-enabled: "true", cluster-autoscaler-name: demo, min: "1", max: "9"}
      identity: UserAssigned
      userAssignedIdentities:
        - providerID: azure:///subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.ManagedIdentity/userAssignedIdentities/first
        - providerID: azure:///subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.ManagedIdentity/userAssignedIdentities/second
      systemAssignedIdentityRole: {}
      strategy:
        type: RollingUpdate
        rollingUpdate: {deletePolicy: Oldest, maxSurge: 2, maxUnavailable: 10%}
      orchestrationMode: Uniform
      zoneBalance: true
      providerID: azure:///subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Compute/virtualMachineScaleSets/full
      providerIDList: ["azure:///subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Compute/virtualMachineScaleSets/full/virtualMachines/0"]
      template:
        vmSize: Standard_D4ds_v5
        image:
          marketplace: {publisher: example, offer: nodes, sku: gen2, version: 1.31.4, thirdPartyImage: true}
        osDisk:
          osType: Linux
          diskSizeGB: 64
          cachingType: ReadWrite
          managedDisk:
            storageAccountType: StandardSSD_LRS
            diskEncryptionSet: {id: /subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Compute/diskEncryptionSets/key}
        dataDisks:
          - nameSuffix: logs
            diskSizeGB: 32
            cachingType: ReadOnly
            managedDisk:
              storageAccountType: Premium_LRS
              diskEncryptionSet: {id: /subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Compute/diskEncryptionSets/key}
          - lun: 0
            diskSizeGB: 256
            managedDisk:
              diskEncryptionSet: {id: /subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Compute/diskEncryptionSets/key}
        sshPublicKey: c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUEgZXhhbXBsZQo=
        additionalCapabilities: {ultraSSDEnabled: true}
        diagnostics:
          boot: {storageAccountType: Disabled}
        securityProfile:
          encryptionAtHost: true
          securityType: TrustedLaunch
          uefiSettings: {secureBootEnabled: true, vTpmEnabled: true}
        spotVMOptions: {maxPrice: "0.125", evictionPolicy: Delete}
        vmExtensions:
          - name: CustomScript
            publisher: Microsoft.Azure.Extensions
            version: "2.1"
            settings: {commandToExecute: "true"}
        disableVMBootstrapExtension: true
        networkInterfaces:
          - {subnetName: node-subnet, acceleratedNetworking: false, privateIPConfigs: 4}
          - {subnetName: storage-subnet, privateIPConfigs: 1}
    status: {ready: true}
  - apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfig
    metadata: {name: full}
    spec:
      preKubeadmCommands: [echo carried over]
      files:
        - {path: /etc/motd, content: hello}
        - path: /etc/kubernetes/azure.json
          contentFrom:
            secret: {name: full-azure-json, key: worker-node-azure.json}
      joinConfiguration:
        discovery:
          bootstrapToken: {token: abcdef.0123456789abcdef, apiServerEndpoint: "127.0.0.1:6443"}
