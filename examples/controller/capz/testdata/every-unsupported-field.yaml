# Every field and value of an AzureMachinePool that cannot be carried over.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: other
  annotations: {cluster.x-k8s.io/replicas-managed-by: cluster-autoscaler}
spec:
  clusterName: demo
  replicsa: 2
  template:
    spec:
      clusterName: demo
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: RKE2Config, name: other}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: other}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata: {name: other}
spec:
  location: westeurope
  identity: SystemAssigned
  systemAssignedIdentityRole: {scope: /subscriptions/00000000-0000-4000-8000-000000000001}
  roleAssignmentName: 00000000-0000-4000-8000-000000000007
  strategy:
    type: Recreate
    rollingUpdate: {deletePolicy: Newest, maxSurge: many}
  orchestrationMode: Flexible
  platformFaultDomainCount: 3
  zoneBalance: true
  template:
    vmSize: Standard_D4s_v5
    osDisk:
      osType: Windows
      diskSizeGB: 8
      diffDiskSettings: {option: Local}
      managedDisk:
        securityProfile:
          diskEncryptionSet: {id: /subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Compute/diskEncryptionSets/guest-state}
    dataDisks:
      - diskSizeGB: 32
        managedDisk:
          diskEncryptionSet: {id: /subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/demo/providers/Microsoft.Compute/diskEncryptionSets/data}
    sshPublicKey: ssh-rsa not in base64
    diagnostics:
      boot:
        storageAccountType: UserManaged
        userManaged: {storageAccountURI: "https://example.com/"}
    terminateNotificationTimeout: 15
    securityProfile:
      securityType: ConfidentialVM
      uefiSettings: {secureBootEnabled: true}
    spotVMOptions: {evictionPolicy: Deallocate}
    vmExtensions:
      - name: CustomScript
        publisher: Microsoft.Azure.Extensions
        version: "2.1"
        protectedSettings: {commandToExecute: echo s3cr3t}
    disableVMBootstrapExtension: false
    subnetName: first
    acceleratedNetworking: true
    networkInterfaces:
      - {subnetName: second}
      - {subnetName: third, privateIPConfigs: 2, acceleratedNetworking: false}
