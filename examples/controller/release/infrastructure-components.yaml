# Written by examples/controller/generate. Do not edit.
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-controller
  namespace: scaleset-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scaleset-controller}
subjects:
  - {kind: ServiceAccount, name: scaleset-controller, namespace: scaleset-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-controller
  namespace: scaleset-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scaleset-controller}
subjects:
  - {kind: ServiceAccount, name: scaleset-controller, namespace: scaleset-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-controller
  namespace: scaleset-system
spec:
  selector:
    matchLabels: {app: scaleset-controller}
  template:
    metadata:
      labels: {app: scaleset-controller}
    spec:
      serviceAccountName: scaleset-controller
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      volumes:
        - name: azure-token
          projected:
            sources:
              - serviceAccountToken:
                  audience: api://AzureADTokenExchange
                  expirationSeconds: 3600
                  path: azure-identity-token
        - {name: certs, secret: {secretName: scaleset-webhook}}
      containers:
        - name: manager
          image: example.com/azure-machinepool/scaleset-controller:v0.1.0
          args:
            - --azure-cloud=${AZURE_CLOUD:=AzurePublicCloud}
            - --own-identity-namespaces=${SCALESET_OWN_IDENTITY_NAMESPACES:=scaleset-system}
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:9440
            - --webhook-cert-dir=/certs
          env:
            - {name: AZURE_FEDERATED_TOKEN_FILE, value: /var/run/secrets/azure/tokens/azure-identity-token}
            - name: AZURE_TENANT_ID
              value: ${AZURE_TENANT_ID:=""}
            - name: AZURE_CLIENT_ID
              value: ${AZURE_CLIENT_ID:=""}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 9440}
            - {name: webhook, containerPort: 9443}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          volumeMounts:
            - {name: azure-token, mountPath: /var/run/secrets/azure/tokens, readOnly: true}
            - {name: certs, mountPath: /certs, readOnly: true}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-controller
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - bootstrap.cluster.x-k8s.io
  resources:
  - kubeadmconfigs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinepools
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines/status
  verbs:
  - patch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - azureclusteridentities
  - azureclusters
  verbs:
  - get
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - scalesetmachinepools
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - scalesetmachinepools/status
  verbs:
  - update
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - scalesetmachines
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - scalesetmachines/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-controller
  namespace: scaleset-system
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-webhook
  namespace: scaleset-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-webhook
  namespace: scaleset-system
spec:
  secretName: scaleset-webhook
  dnsNames: [scaleset-webhook.scaleset-system.svc]
  issuerRef: {kind: Issuer, name: scaleset-webhook}
---
apiVersion: v1
kind: Service
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-webhook
  namespace: scaleset-system
spec:
  selector: {app: scaleset-controller}
  ports: [{port: 443, targetPort: webhook}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
  name: scaleset-webhook
  annotations:
    cert-manager.io/inject-ca-from: scaleset-system/scaleset-webhook
webhooks:
  - name: scalesetmachinepools.infrastructure.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: scaleset-webhook
        namespace: scaleset-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1alpha1-scalesetmachinepool
    rules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1alpha1]
        resources: [scalesetmachinepools]
        operations: [CREATE, UPDATE]
    # The controller saves its State before it sends a join token. An expired
    # certificate or an invalid variable must not stop that.
    matchConditions:
      - name: not-the-controller
        expression: "!request.userInfo.username.endsWith(':scaleset-controller')"
  - name: scalesetmachinepooltemplates.infrastructure.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: scaleset-webhook
        namespace: scaleset-system
        path: /validate-infrastructure-cluster-x-k8s-io-v1alpha1-scalesetmachinepooltemplate
    rules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1alpha1]
        resources: [scalesetmachinepooltemplates]
        operations: [CREATE, UPDATE]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: scalesetmachinepools.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ScaleSetMachinePool
    listKind: ScaleSetMachinePoolList
    plural: scalesetmachinepools
    shortNames:
    - ssmp
    singular: scalesetmachinepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.replicas
      name: Instances
      type: integer
    - jsonPath: .status.servingReplicas
      name: Serving
      type: integer
    - jsonPath: .status.upToDateReplicas
      name: Up-to-date
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Settled')].reason
      name: Status
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.image
      name: Image
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ScaleSetMachinePool is the infrastructure of a MachinePool: an Azure scale
          set, or several while it rolls.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              ScaleSetMachinePoolSpec is what the MachinePool does not say. The size, the
              version, the zones and the bootstrap data come from there.
            properties:
              autoscaling:
                description: |-
                  Autoscaling bounds the capacity while the MachinePool has the annotation
                  cluster.x-k8s.io/replicas-managed-by, and is required then.
                properties:
                  max:
                    description: Max is the maximum instance count.
                    format: int32
                    maximum: 1000
                    type: integer
                  min:
                    description: Min is the minimum instance count.
                    format: int32
                    minimum: 0
                    type: integer
                required:
                - max
                - min
                type: object
                x-kubernetes-validations:
                - message: min must not exceed max
                  rule: self.min <= self.max
              azureCluster:
                description: AzureCluster completes the exports that are derived from
                  the Cluster's AzureCluster.
                properties:
                  cloudProviderSecretName:
                    description: |-
                      CloudProviderSecretName names a Secret in this namespace whose key "worker-node-azure.json"
                      becomes the nodes' azure.json. The default is "<cluster>-control-plane-azure-json".
                      The controller keeps a copy, which it uses after that Secret is deleted.
                    maxLength: 253
                    type: string
                  identityID:
                    description: IdentityID is the resource ID of the instances' user-assigned
                      identity. By default they have none.
                    type: string
                  sshPublicKey:
                    description: |-
                      SSHPublicKey is a line of authorized_keys for the user "capi", not in base64.
                      By default the controller generates a key pair and discards the private key.
                    type: string
                  subnetName:
                    description: SubnetName selects one of the AzureCluster's subnets.
                      The default is its only node subnet.
                    type: string
                type: object
              exportsSecretName:
                description: |-
                  ExportsSecretName names a Secret in this namespace whose key "value" holds
                  the cluster's exports: its resource group, network and identity. Without
                  it, the exports are derived from the Cluster's AzureCluster.
                maxLength: 253
                minLength: 1
                type: string
              nodeLabels:
                additionalProperties:
                  description: LabelValue is the value of a Kubernetes label.
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                  type: string
                description: NodeLabels go to the kubelet of each new node.
                maxProperties: 2000
                type: object
                x-kubernetes-validations:
                - message: each key must be a valid label key
                  rule: self.all(key, key.matches('^([-a-z0-9.]+/)?[-A-Za-z0-9_.]{1,63}$'))
              providerID:
                description: ProviderID is the scale set's. The controller sets it,
                  and never clears it.
                type: string
              providerIDList:
                description: |-
                  ProviderIDList has every instance. The controller sets it, and Cluster API
                  deletes the Node of an ID that leaves it.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              variables:
                description: |-
                  Variables configure the scale set and its rolls. Only an image is required.
                  A string may stand for any other type, as in "true" or "64".
                properties:
                  accelerated_networking:
                    description: |-
                      Type: boolean. Default: true.
                      Enables accelerated networking on each NIC. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  additional_identity_ids:
                    description: |-
                      Type: array of string. Default: unset.
                      Resource IDs of up to 50 more user-assigned identities. A change reaches only new instances, unless roll_on_change lists it.
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  additional_subnet_ids:
                    description: |-
                      Type: array of string. Default: unset.
                      Resource IDs of subnets in the pool's virtual network. Each adds one NIC, in the given order. A change starts a roll.
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  additional_tags:
                    description: |-
                      Type: map of string. Default: unset.
                      Up to 44 tags for the scale set and its autoscale setting.
                    x-kubernetes-preserve-unknown-fields: true
                  autoscaler:
                    description: |-
                      Type: string. Default: "native". Values: native, external.
                      Owner of the capacity while autoscaling is enabled: Azure Autoscale on CPU load, or an external autoscaler such as cluster-autoscaler.
                    pattern: ^(?i:native|external)?$
                    type: string
                  autoscaling_scale_in_cpu_percent:
                    description: |-
                      Type: integer. Default: 25. Range: 1 to 100.
                      CPU load below which Azure Autoscale removes an instance. Must be below the scale-out threshold.
                    x-kubernetes-int-or-string: true
                  autoscaling_scale_out_cpu_percent:
                    description: |-
                      Type: integer. Default: 75. Range: 1 to 100.
                      CPU load above which Azure Autoscale adds an instance.
                    x-kubernetes-int-or-string: true
                  boot_diagnostics:
                    description: |-
                      Type: boolean. Default: true.
                      Enables boot diagnostics in Azure-managed storage. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  capacity_reservation_group_id:
                    description: |-
                      Type: string. Default: unset.
                      Resource ID of a capacity reservation group. Conflicts with spot and with Ultra disks. A change starts a roll.
                    type: string
                  cluster_autoscaler_tags:
                    description: |-
                      Type: boolean. Default: false.
                      Adds cluster-autoscaler's discovery and node template tags. Requires autoscaler set to external.
                    x-kubernetes-preserve-unknown-fields: true
                  compress_bootstrap:
                    description: |-
                      Type: boolean. Default: false.
                      Compresses custom data that would exceed Azure's size limit. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  confidential_vm:
                    description: |-
                      Type: string. Default: unset. Values: VMGuestStateOnly, DiskWithVMGuestState.
                      Makes instances confidential VMs, and selects whether the OS disk is encrypted too. Conflicts with trusted_launch. A change starts a roll.
                    pattern: ^(?i:VMGuestStateOnly|DiskWithVMGuestState)?$
                    type: string
                  data_disks:
                    description: |-
                      Type: array of object. Default: unset.
                      Empty, unformatted data disks of each instance. A change starts a roll.
                    items:
                      properties:
                        caching:
                          description: |-
                            Type: string. Default: "None". Values: None, ReadOnly, ReadWrite.
                            Host caching. Must be None for Premium v2, for Ultra and from 4096 GiB.
                          pattern: ^(?i:None|ReadOnly|ReadWrite)?$
                          type: string
                        iops:
                          description: |-
                            Type: integer. Default: unset. Range: 100 to 400000.
                            Provisioned IOPS of an Ultra disk, or 3000 to 80000 for Premium v2. If unset, Azure chooses.
                          maximum: 400000
                          minimum: 100
                          x-kubernetes-int-or-string: true
                        lun:
                          description: |-
                            Type: integer. Required. Range: 0 to 63.
                            Logical unit number, unique among the disks.
                          maximum: 63
                          minimum: 0
                          x-kubernetes-int-or-string: true
                        mbps:
                          description: |-
                            Type: integer. Default: unset. Range: 1 to 10000.
                            Provisioned MB/s of an Ultra disk, or 125 to 2000 for Premium v2. If unset, Azure chooses.
                          maximum: 10000
                          minimum: 1
                          x-kubernetes-int-or-string: true
                        size_gib:
                          description: |-
                            Type: integer. Required. Range: 1 to 32767.
                            Size in GiB, at least 4 for an Ultra disk.
                          maximum: 32767
                          minimum: 1
                          x-kubernetes-int-or-string: true
                        storage_account_type:
                          description: |-
                            Type: string. Default: "Premium_LRS". Values: Premium_LRS, Premium_ZRS, Standard_LRS, StandardSSD_LRS, StandardSSD_ZRS, PremiumV2_LRS, UltraSSD_LRS.
                            Storage type.
                          pattern: ^(?i:Premium_LRS|Premium_ZRS|Standard_LRS|StandardSSD_LRS|StandardSSD_ZRS|PremiumV2_LRS|UltraSSD_LRS)?$
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  direct_scaling:
                    description: |-
                      Type: boolean. Default: false.
                      Sets the capacity directly, with no autoscale setting, while autoscaling is disabled.
                    x-kubernetes-preserve-unknown-fields: true
                  disk_controller_type:
                    description: |-
                      Type: string. Default: unset. Values: SCSI, NVMe.
                      Disk controller. If unset, Azure chooses. A change starts a roll.
                    pattern: ^(?i:SCSI|NVMe)?$
                    type: string
                  disk_encryption_set_id:
                    description: |-
                      Type: string. Default: unset.
                      Resource ID of the disk encryption set for all disks. A change starts a roll.
                    type: string
                  drain_timeout_seconds:
                    description: |-
                      Type: integer. Default: unset. Range: 60 to 604800.
                      Seconds after the start of a drain at which the instance is deleted with its remaining pods. If unset, no timeout, except 3600 when the pool is deleted.
                    maximum: 604800
                    minimum: 60
                    x-kubernetes-int-or-string: true
                  encryption_at_host:
                    description: |-
                      Type: boolean. Default: false.
                      Encrypts disks and caches on the host. The subscription must have the feature registered. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  extend_ignition:
                    description: |-
                      Type: boolean. Default: false.
                      Adds azure.json, labels and taints to an Ignition payload, and accepts gzipped Ignition. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  extensions:
                    description: |-
                      Type: array of object. Default: unset.
                      VM extensions of each instance. A change reaches only new instances, unless roll_on_change lists it.
                    items:
                      properties:
                        key_vault_id:
                          description: |-
                            Type: string. Default: unset.
                            Resource ID of the vault that holds the protected settings.
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: |-
                            Type: string. Default: unset.
                            Name, unique among the extensions. Required.
                          x-kubernetes-preserve-unknown-fields: true
                        protected_settings_secret_url:
                          description: |-
                            Type: string. Default: unset.
                            URL of the Key Vault secret version that holds the protected settings. Requires key_vault_id.
                          x-kubernetes-preserve-unknown-fields: true
                        publisher:
                          description: |-
                            Type: string. Default: unset.
                            Publisher of the extension handler. Required.
                          x-kubernetes-preserve-unknown-fields: true
                        settings:
                          description: |-
                            Type: object. Default: unset.
                            Public settings. They must contain no secret.
                          x-kubernetes-preserve-unknown-fields: true
                        type:
                          description: |-
                            Type: string. Default: unset.
                            Type of the extension handler, unique for its publisher. Required.
                          x-kubernetes-preserve-unknown-fields: true
                        version:
                          description: |-
                            Type: string. Default: unset.
                            Handler version as a string of the form major.minor, such as "1.10". Required.
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  external_cluster_exports:
                    description: |-
                      Type: object. Default: unset.
                      Cluster exports to use when the cluster publishes none. May contain secrets. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  host_group_id:
                    description: |-
                      Type: string. Default: unset.
                      Resource ID of a dedicated host group. Allows at most one zone. Conflicts with spot and with single_placement_group. A change starts a roll.
                    type: string
                  image_id:
                    description: |-
                      Type: string. Default: unset.
                      Resource ID of a managed or gallery image, or /communityGalleries/G/images/I[/versions/V], or the same under /sharedGalleries. {version} and {semver} expand to the Kubernetes version. Required unless marketplace_image is set. A change reaches only new instances, unless roll_on_change lists it.
                    type: string
                  image_plan:
                    description: |-
                      Type: object. Default: unset.
                      Purchase plan of a paid image. Its values are case-sensitive. A change starts a roll.
                    properties:
                      name:
                        description: |-
                          Type: string. Default: unset.
                          Name of the plan. Required.
                        x-kubernetes-preserve-unknown-fields: true
                      product:
                        description: |-
                          Type: string. Default: unset.
                          Product, which is the image's offer. Required.
                        x-kubernetes-preserve-unknown-fields: true
                      publisher:
                        description: |-
                          Type: string. Default: unset.
                          Publisher of the plan. Required.
                        x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  ip_forwarding:
                    description: |-
                      Type: boolean. Default: false.
                      Lets instances send traffic from addresses that are not their own. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  ipv6:
                    description: |-
                      Type: boolean. Default: false.
                      Adds an IPv6 address to the primary NIC. A change starts a roll.
                    x-kubernetes-preserve-unknown-fields: true
                  load_balancer_backend_pool_ids:
                    description: |-
                      Type: array of string. Default: unset.
                      Resource IDs of backend pools for the primary IPv4 address. A change reaches only new instances, unless roll_on_change lists it.
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  maintenance_windows:
                    description: |-
                      Type: array of object. Default: unset.
                      Up to 20 weekly windows in which a roll or the maximum age may start a replacement. If unset, any time.
                    items:
                      properties:
                        days:
                          description: |-
                            Type: array of string. Default: unset.
                            Days on which the window opens, such as Sat or Saturday. If unset, every day.
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        hours:
                          description: |-
                            Type: integer. Required. Range: 1 to 168.
                            Duration in hours.
                          maximum: 168
                          minimum: 1
                          x-kubernetes-int-or-string: true
                        start:
                          description: |-
                            Type: string. Required.
                            Opening time as HH:MM.
                          x-kubernetes-preserve-unknown-fields: true
                        utc_offset:
                          description: |-
                            Type: string. Default: unset.
                            Offset of start from UTC, such as +01:00. If unset, UTC.
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  marketplace_image:
                    description: |-
                      Type: object. Default: unset.
                      Marketplace image to use instead of image_id. A change reaches only new instances, unless roll_on_change lists it.
                    properties:
                      offer:
                        description: |-
                          Type: string. Default: unset.
                          Offer of the image. Required.
                        x-kubernetes-preserve-unknown-fields: true
                      publisher:
                        description: |-
                          Type: string. Default: unset.
                          Publisher of the image. Required.
                        x-kubernetes-preserve-unknown-fields: true
                      sku:
                        description: |-
                          Type: string. Default: unset.
                          SKU of the image. Required.
                        x-kubernetes-preserve-unknown-fields: true
                      version:
                        description: |-
                          Type: string. Default: unset.
                          Three numbers, {semver} or latest. Required.
                        x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  max_concurrent_drains:
                    description: |-
                      Type: int-or-string. Default: unset.
                      Count or percentage of instances that are drained at a time. If unset, 10%, rounded up. "100%" removes the limit.
                    x-kubernetes-int-or-string: true
                  max_node_age_hours:
                    description: |-
                      Type: integer. Default: unset. Range: 1 to 8760.
                      Age in hours at which an instance is replaced. If unset, no limit.
                    maximum: 8760
                    minimum: 1
                    x-kubernetes-int-or-string: true
                  min_ready_seconds:
                    description: |-
                      Type: integer. Default: unset. Range: 0 to 86400.
                      Seconds for which a new Node must be Ready before it replaces another. If unset, 300, waived once half of the new scale set's serving instances have passed it.
                    maximum: 86400
                    minimum: 0
                    x-kubernetes-int-or-string: true
                  node_taints:
                    description: |-
                      Type: array of string. Default: unset.
                      Taints of the form key[=value]:Effect, which each new Node has from its registration. A change reaches only new instances, unless roll_on_change lists it.
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  os_disk_caching:
                    description: |-
                      Type: string. Default: unset. Values: None, ReadOnly, ReadWrite.
                      Host caching of the OS disk. If unset, ReadWrite. An ephemeral OS disk always has ReadOnly. A change starts a roll.
                    pattern: ^(?i:None|ReadOnly|ReadWrite)?$
                    type: string
                  os_disk_ephemeral:
                    description: |-
                      Type: string. Default: unset. Values: CacheDisk, ResourceDisk, NvmeDisk.
                      Location of an ephemeral OS disk on the host. If unset, the OS disk is a managed disk. A change starts a roll.
                    pattern: ^(?i:CacheDisk|ResourceDisk|NvmeDisk)?$
                    type: string
                  os_disk_size_gib:
                    description: |-
                      Type: integer. Default: 128. Range: 30 to 4095.
                      Size of the OS disk in GiB. A change reaches only new instances, unless roll_on_change lists it.
                    maximum: 4095
                    minimum: 30
                    x-kubernetes-int-or-string: true
                  os_disk_storage_account_type:
                    description: |-
                      Type: string. Default: "Premium_LRS". Values: Premium_LRS, Premium_ZRS, Standard_LRS, StandardSSD_LRS, StandardSSD_ZRS.
                      Storage type of the OS disk. A change starts a roll.
                    pattern: ^(?i:Premium_LRS|Premium_ZRS|Standard_LRS|StandardSSD_LRS|StandardSSD_ZRS)?$
                    type: string
                  proximity_placement_group_id:
                    description: |-
                      Type: string. Default: unset.
                      Resource ID of a proximity placement group. A change starts a roll.
                    type: string
                  public_ip:
                    description: |-
                      Type: boolean. Default: false.
                      Gives each instance a public IPv4 address, which is reported as its ExternalIP. A change starts a roll.
                    x-kubernetes-preserve-unknown-fields: true
                  public_ip_prefix_id:
                    description: |-
                      Type: string. Default: unset.
                      Resource ID of the prefix from which public addresses are allocated. Requires public_ip. A change starts a roll.
                    type: string
                  raw_bootstrap:
                    description: |-
                      Type: boolean. Default: false.
                      Uses the bootstrap data unchanged as the custom data, as Talos requires. Nodes get no azure.json, labels or taints. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  repair_after_minutes:
                    description: |-
                      Type: integer. Default: unset. Range: 5 to 1440.
                      Minutes after which an unhealthy instance is replaced. If unset, only an instance that is failed and not running is replaced, after 10 minutes.
                    maximum: 1440
                    minimum: 5
                    x-kubernetes-int-or-string: true
                  roll_max_surge:
                    description: |-
                      Type: int-or-string. Default: unset.
                      Count or percentage of extra instances in a roll. If unset, a full second scale set, reduced to fit the quota. 0 requires roll_max_unavailable.
                    x-kubernetes-int-or-string: true
                  roll_max_unavailable:
                    description: |-
                      Type: int-or-string. Default: unset.
                      Count or percentage by which a roll may take the serving instances below its target. 0 if unset.
                    x-kubernetes-int-or-string: true
                  roll_on_change:
                    description: |-
                      Type: array of string. Default: unset.
                      Names of inputs, such as image_id or vm_size, whose change starts a roll instead of reaching only new instances. A change starts a roll.
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  roll_paused:
                    description: |-
                      Type: boolean. Default: false.
                      Stops a roll from marking more old instances for removal.
                    x-kubernetes-preserve-unknown-fields: true
                  roll_token:
                    description: |-
                      Type: string. Default: unset.
                      Any string of up to 256 bytes. A new value starts a roll. A change starts a roll.
                    x-kubernetes-preserve-unknown-fields: true
                  secondary_ip_count:
                    description: |-
                      Type: integer. Default: unset. Range: 0 to 255.
                      Number of private IPv4 addresses on the primary NIC besides its primary one, for Azure CNI. A change starts a roll.
                    maximum: 255
                    minimum: 0
                    x-kubernetes-int-or-string: true
                  single_placement_group:
                    description: |-
                      Type: boolean. Default: false.
                      Keeps all instances in one placement group, as InfiniBand requires. Limits the pool to 100 instances, or 300 on request. Conflicts with capacity_reservation_group_id. A change starts a roll.
                    x-kubernetes-preserve-unknown-fields: true
                  spot:
                    description: |-
                      Type: boolean. Default: false.
                      Uses Spot instances, which are deleted on eviction. A change starts a roll.
                    x-kubernetes-preserve-unknown-fields: true
                  spot_max_price:
                    description: |-
                      Type: number. Default: unset.
                      Maximum Spot price in US dollars per hour, with at most five decimals. If unset or -1, the price of a regular instance. Requires spot. A change reaches only new instances, unless roll_on_change lists it.
                    x-kubernetes-preserve-unknown-fields: true
                  subnet_id:
                    description: |-
                      Type: string. Default: unset.
                      Resource ID of the subnet to use instead of the exports' worker subnet. A change reaches only new instances, unless roll_on_change lists it.
                    type: string
                  trusted_launch:
                    description: |-
                      Type: boolean. Default: false.
                      Enables trusted launch, with secure boot and a vTPM. A change starts a roll.
                    x-kubernetes-preserve-unknown-fields: true
                  ultra_ssd:
                    description: |-
                      Type: boolean. Default: false.
                      Lets instances attach Ultra disks. An Ultra disk in data_disks implies it. A change starts a roll.
                    x-kubernetes-preserve-unknown-fields: true
                  upgrade_on_model_limit:
                    description: |-
                      Type: boolean. Default: true.
                      Upgrades instances in place when Azure's limit of ten models blocks an update, if that does not restart them.
                    x-kubernetes-preserve-unknown-fields: true
                  vm_size:
                    description: |-
                      Type: string. Default: "Standard_D4s_v5".
                      VM size of new instances, in any letter case. A change reaches only new instances, unless roll_on_change lists it.
                    type: string
                  zone_balance:
                    description: |-
                      Type: boolean. Default: false.
                      Makes Azure reject scaling that would unbalance the zones. Requires two zones or more. A change starts a roll.
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - variables
            type: object
            x-kubernetes-validations:
            - message: set exportsSecretName or azureCluster, not both
              rule: '!has(self.exportsSecretName) || !has(self.azureCluster)'
          status:
            description: ScaleSetMachinePoolStatus is rebuilt from Azure, so losing
              it costs nothing.
            properties:
              bootstrapData:
                description: BootstrapData is the bootstrap data that Azure last accepted.
                properties:
                  digest:
                    description: Digest is the start of the data's SHA-256.
                    type: string
                  since:
                    description: Since is when the controller first knew Azure to
                      have that data.
                    format: date-time
                    type: string
                required:
                - digest
                - since
                type: object
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Capacity is the CPU and memory of one node, for cluster-autoscaler
                  to scale from zero.
                type: object
              conditions:
                description: Conditions are Ready, Settled, Warning, ClusterReachable
                  and Paused.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              image:
                description: Image is the image with which the pool last settled,
                  in lower case.
                type: string
              infrastructureMachineKind:
                description: InfrastructureMachineKind makes Cluster API keep a Machine
                  for each instance.
                type: string
              initialization:
                description: Initialization tells Cluster API that it may read the
                  list and the count.
                properties:
                  provisioned:
                    description: Provisioned never goes back to false.
                    type: boolean
                type: object
              modelDigests:
                additionalProperties:
                  type: string
                description: ModelDigests has a digest of each input that reaches
                  only new instances, as Azure last accepted it.
                type: object
              nodeInfo:
                description: NodeInfo is the platform of a node, for the same purpose.
                properties:
                  architecture:
                    type: string
                  operatingSystem:
                    type: string
                required:
                - architecture
                - operatingSystem
                type: object
              ready:
                description: Ready repeats initialization.provisioned, for Cluster
                  API's MachinePool controller.
                type: boolean
              replicas:
                description: |-
                  Replicas is the number of instances. The capacity can be higher, as when
                  the quota is short.
                format: int32
                type: integer
              servingReplicas:
                description: ServingReplicas is how many instances run, have a Ready
                  Node that takes pods, and are not leaving.
                format: int32
                type: integer
              upToDateReplicas:
                description: UpToDateReplicas is how many instances match the spec.
                format: int32
                type: integer
              version:
                description: Version is the Kubernetes version with which the pool
                  last settled. It changes at the end of a roll.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: scalesetmachinepooltemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ScaleSetMachinePoolTemplate
    listKind: ScaleSetMachinePoolTemplateList
    plural: scalesetmachinepooltemplates
    shortNames:
    - ssmpt
    singular: scalesetmachinepooltemplate
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ScaleSetMachinePoolTemplate is what a ClusterClass makes pools from. The
          controller never reads one.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ScaleSetMachinePoolTemplateSpec has the shape that Cluster
              API expects of a template.
            properties:
              template:
                description: ScaleSetMachinePoolTemplateResource is the pool to make.
                properties:
                  metadata:
                    description: ObjectMeta has the pool's labels and annotations.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: Spec is the pool's.
                    properties:
                      autoscaling:
                        description: |-
                          Autoscaling bounds the capacity while the MachinePool has the annotation
                          cluster.x-k8s.io/replicas-managed-by, and is required then.
                        properties:
                          max:
                            description: Max is the maximum instance count.
                            format: int32
                            maximum: 1000
                            type: integer
                          min:
                            description: Min is the minimum instance count.
                            format: int32
                            minimum: 0
                            type: integer
                        required:
                        - max
                        - min
                        type: object
                        x-kubernetes-validations:
                        - message: min must not exceed max
                          rule: self.min <= self.max
                      azureCluster:
                        description: AzureCluster completes the exports that are derived
                          from the Cluster's AzureCluster.
                        properties:
                          cloudProviderSecretName:
                            description: |-
                              CloudProviderSecretName names a Secret in this namespace whose key "worker-node-azure.json"
                              becomes the nodes' azure.json. The default is "<cluster>-control-plane-azure-json".
                              The controller keeps a copy, which it uses after that Secret is deleted.
                            maxLength: 253
                            type: string
                          identityID:
                            description: IdentityID is the resource ID of the instances'
                              user-assigned identity. By default they have none.
                            type: string
                          sshPublicKey:
                            description: |-
                              SSHPublicKey is a line of authorized_keys for the user "capi", not in base64.
                              By default the controller generates a key pair and discards the private key.
                            type: string
                          subnetName:
                            description: SubnetName selects one of the AzureCluster's
                              subnets. The default is its only node subnet.
                            type: string
                        type: object
                      exportsSecretName:
                        description: |-
                          ExportsSecretName names a Secret in this namespace whose key "value" holds
                          the cluster's exports: its resource group, network and identity. Without
                          it, the exports are derived from the Cluster's AzureCluster.
                        maxLength: 253
                        minLength: 1
                        type: string
                      nodeLabels:
                        additionalProperties:
                          description: LabelValue is the value of a Kubernetes label.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: NodeLabels go to the kubelet of each new node.
                        maxProperties: 2000
                        type: object
                        x-kubernetes-validations:
                        - message: each key must be a valid label key
                          rule: self.all(key, key.matches('^([-a-z0-9.]+/)?[-A-Za-z0-9_.]{1,63}$'))
                      providerID:
                        description: ProviderID is the scale set's. The controller
                          sets it, and never clears it.
                        type: string
                      providerIDList:
                        description: |-
                          ProviderIDList has every instance. The controller sets it, and Cluster API
                          deletes the Node of an ID that leaves it.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      variables:
                        description: |-
                          Variables configure the scale set and its rolls. Only an image is required.
                          A string may stand for any other type, as in "true" or "64".
                        properties:
                          accelerated_networking:
                            description: |-
                              Type: boolean. Default: true.
                              Enables accelerated networking on each NIC. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          additional_identity_ids:
                            description: |-
                              Type: array of string. Default: unset.
                              Resource IDs of up to 50 more user-assigned identities. A change reaches only new instances, unless roll_on_change lists it.
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          additional_subnet_ids:
                            description: |-
                              Type: array of string. Default: unset.
                              Resource IDs of subnets in the pool's virtual network. Each adds one NIC, in the given order. A change starts a roll.
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          additional_tags:
                            description: |-
                              Type: map of string. Default: unset.
                              Up to 44 tags for the scale set and its autoscale setting.
                            x-kubernetes-preserve-unknown-fields: true
                          autoscaler:
                            description: |-
                              Type: string. Default: "native". Values: native, external.
                              Owner of the capacity while autoscaling is enabled: Azure Autoscale on CPU load, or an external autoscaler such as cluster-autoscaler.
                            pattern: ^(?i:native|external)?$
                            type: string
                          autoscaling_scale_in_cpu_percent:
                            description: |-
                              Type: integer. Default: 25. Range: 1 to 100.
                              CPU load below which Azure Autoscale removes an instance. Must be below the scale-out threshold.
                            x-kubernetes-int-or-string: true
                          autoscaling_scale_out_cpu_percent:
                            description: |-
                              Type: integer. Default: 75. Range: 1 to 100.
                              CPU load above which Azure Autoscale adds an instance.
                            x-kubernetes-int-or-string: true
                          boot_diagnostics:
                            description: |-
                              Type: boolean. Default: true.
                              Enables boot diagnostics in Azure-managed storage. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          capacity_reservation_group_id:
                            description: |-
                              Type: string. Default: unset.
                              Resource ID of a capacity reservation group. Conflicts with spot and with Ultra disks. A change starts a roll.
                            type: string
                          cluster_autoscaler_tags:
                            description: |-
                              Type: boolean. Default: false.
                              Adds cluster-autoscaler's discovery and node template tags. Requires autoscaler set to external.
                            x-kubernetes-preserve-unknown-fields: true
                          compress_bootstrap:
                            description: |-
                              Type: boolean. Default: false.
                              Compresses custom data that would exceed Azure's size limit. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          confidential_vm:
                            description: |-
                              Type: string. Default: unset. Values: VMGuestStateOnly, DiskWithVMGuestState.
                              Makes instances confidential VMs, and selects whether the OS disk is encrypted too. Conflicts with trusted_launch. A change starts a roll.
                            pattern: ^(?i:VMGuestStateOnly|DiskWithVMGuestState)?$
                            type: string
                          data_disks:
                            description: |-
                              Type: array of object. Default: unset.
                              Empty, unformatted data disks of each instance. A change starts a roll.
                            items:
                              properties:
                                caching:
                                  description: |-
                                    Type: string. Default: "None". Values: None, ReadOnly, ReadWrite.
                                    Host caching. Must be None for Premium v2, for Ultra and from 4096 GiB.
                                  pattern: ^(?i:None|ReadOnly|ReadWrite)?$
                                  type: string
                                iops:
                                  description: |-
                                    Type: integer. Default: unset. Range: 100 to 400000.
                                    Provisioned IOPS of an Ultra disk, or 3000 to 80000 for Premium v2. If unset, Azure chooses.
                                  maximum: 400000
                                  minimum: 100
                                  x-kubernetes-int-or-string: true
                                lun:
                                  description: |-
                                    Type: integer. Required. Range: 0 to 63.
                                    Logical unit number, unique among the disks.
                                  maximum: 63
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                mbps:
                                  description: |-
                                    Type: integer. Default: unset. Range: 1 to 10000.
                                    Provisioned MB/s of an Ultra disk, or 125 to 2000 for Premium v2. If unset, Azure chooses.
                                  maximum: 10000
                                  minimum: 1
                                  x-kubernetes-int-or-string: true
                                size_gib:
                                  description: |-
                                    Type: integer. Required. Range: 1 to 32767.
                                    Size in GiB, at least 4 for an Ultra disk.
                                  maximum: 32767
                                  minimum: 1
                                  x-kubernetes-int-or-string: true
                                storage_account_type:
                                  description: |-
                                    Type: string. Default: "Premium_LRS". Values: Premium_LRS, Premium_ZRS, Standard_LRS, StandardSSD_LRS, StandardSSD_ZRS, PremiumV2_LRS, UltraSSD_LRS.
                                    Storage type.
                                  pattern: ^(?i:Premium_LRS|Premium_ZRS|Standard_LRS|StandardSSD_LRS|StandardSSD_ZRS|PremiumV2_LRS|UltraSSD_LRS)?$
                                  type: string
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          direct_scaling:
                            description: |-
                              Type: boolean. Default: false.
                              Sets the capacity directly, with no autoscale setting, while autoscaling is disabled.
                            x-kubernetes-preserve-unknown-fields: true
                          disk_controller_type:
                            description: |-
                              Type: string. Default: unset. Values: SCSI, NVMe.
                              Disk controller. If unset, Azure chooses. A change starts a roll.
                            pattern: ^(?i:SCSI|NVMe)?$
                            type: string
                          disk_encryption_set_id:
                            description: |-
                              Type: string. Default: unset.
                              Resource ID of the disk encryption set for all disks. A change starts a roll.
                            type: string
                          drain_timeout_seconds:
                            description: |-
                              Type: integer. Default: unset. Range: 60 to 604800.
                              Seconds after the start of a drain at which the instance is deleted with its remaining pods. If unset, no timeout, except 3600 when the pool is deleted.
                            maximum: 604800
                            minimum: 60
                            x-kubernetes-int-or-string: true
                          encryption_at_host:
                            description: |-
                              Type: boolean. Default: false.
                              Encrypts disks and caches on the host. The subscription must have the feature registered. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          extend_ignition:
                            description: |-
                              Type: boolean. Default: false.
                              Adds azure.json, labels and taints to an Ignition payload, and accepts gzipped Ignition. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          extensions:
                            description: |-
                              Type: array of object. Default: unset.
                              VM extensions of each instance. A change reaches only new instances, unless roll_on_change lists it.
                            items:
                              properties:
                                key_vault_id:
                                  description: |-
                                    Type: string. Default: unset.
                                    Resource ID of the vault that holds the protected settings.
                                  x-kubernetes-preserve-unknown-fields: true
                                name:
                                  description: |-
                                    Type: string. Default: unset.
                                    Name, unique among the extensions. Required.
                                  x-kubernetes-preserve-unknown-fields: true
                                protected_settings_secret_url:
                                  description: |-
                                    Type: string. Default: unset.
                                    URL of the Key Vault secret version that holds the protected settings. Requires key_vault_id.
                                  x-kubernetes-preserve-unknown-fields: true
                                publisher:
                                  description: |-
                                    Type: string. Default: unset.
                                    Publisher of the extension handler. Required.
                                  x-kubernetes-preserve-unknown-fields: true
                                settings:
                                  description: |-
                                    Type: object. Default: unset.
                                    Public settings. They must contain no secret.
                                  x-kubernetes-preserve-unknown-fields: true
                                type:
                                  description: |-
                                    Type: string. Default: unset.
                                    Type of the extension handler, unique for its publisher. Required.
                                  x-kubernetes-preserve-unknown-fields: true
                                version:
                                  description: |-
                                    Type: string. Default: unset.
                                    Handler version as a string of the form major.minor, such as "1.10". Required.
                                  x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          external_cluster_exports:
                            description: |-
                              Type: object. Default: unset.
                              Cluster exports to use when the cluster publishes none. May contain secrets. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          host_group_id:
                            description: |-
                              Type: string. Default: unset.
                              Resource ID of a dedicated host group. Allows at most one zone. Conflicts with spot and with single_placement_group. A change starts a roll.
                            type: string
                          image_id:
                            description: |-
                              Type: string. Default: unset.
                              Resource ID of a managed or gallery image, or /communityGalleries/G/images/I[/versions/V], or the same under /sharedGalleries. {version} and {semver} expand to the Kubernetes version. Required unless marketplace_image is set. A change reaches only new instances, unless roll_on_change lists it.
                            type: string
                          image_plan:
                            description: |-
                              Type: object. Default: unset.
                              Purchase plan of a paid image. Its values are case-sensitive. A change starts a roll.
                            properties:
                              name:
                                description: |-
                                  Type: string. Default: unset.
                                  Name of the plan. Required.
                                x-kubernetes-preserve-unknown-fields: true
                              product:
                                description: |-
                                  Type: string. Default: unset.
                                  Product, which is the image's offer. Required.
                                x-kubernetes-preserve-unknown-fields: true
                              publisher:
                                description: |-
                                  Type: string. Default: unset.
                                  Publisher of the plan. Required.
                                x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          ip_forwarding:
                            description: |-
                              Type: boolean. Default: false.
                              Lets instances send traffic from addresses that are not their own. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          ipv6:
                            description: |-
                              Type: boolean. Default: false.
                              Adds an IPv6 address to the primary NIC. A change starts a roll.
                            x-kubernetes-preserve-unknown-fields: true
                          load_balancer_backend_pool_ids:
                            description: |-
                              Type: array of string. Default: unset.
                              Resource IDs of backend pools for the primary IPv4 address. A change reaches only new instances, unless roll_on_change lists it.
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          maintenance_windows:
                            description: |-
                              Type: array of object. Default: unset.
                              Up to 20 weekly windows in which a roll or the maximum age may start a replacement. If unset, any time.
                            items:
                              properties:
                                days:
                                  description: |-
                                    Type: array of string. Default: unset.
                                    Days on which the window opens, such as Sat or Saturday. If unset, every day.
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-preserve-unknown-fields: true
                                hours:
                                  description: |-
                                    Type: integer. Required. Range: 1 to 168.
                                    Duration in hours.
                                  maximum: 168
                                  minimum: 1
                                  x-kubernetes-int-or-string: true
                                start:
                                  description: |-
                                    Type: string. Required.
                                    Opening time as HH:MM.
                                  x-kubernetes-preserve-unknown-fields: true
                                utc_offset:
                                  description: |-
                                    Type: string. Default: unset.
                                    Offset of start from UTC, such as +01:00. If unset, UTC.
                                  x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          marketplace_image:
                            description: |-
                              Type: object. Default: unset.
                              Marketplace image to use instead of image_id. A change reaches only new instances, unless roll_on_change lists it.
                            properties:
                              offer:
                                description: |-
                                  Type: string. Default: unset.
                                  Offer of the image. Required.
                                x-kubernetes-preserve-unknown-fields: true
                              publisher:
                                description: |-
                                  Type: string. Default: unset.
                                  Publisher of the image. Required.
                                x-kubernetes-preserve-unknown-fields: true
                              sku:
                                description: |-
                                  Type: string. Default: unset.
                                  SKU of the image. Required.
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                description: |-
                                  Type: string. Default: unset.
                                  Three numbers, {semver} or latest. Required.
                                x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          max_concurrent_drains:
                            description: |-
                              Type: int-or-string. Default: unset.
                              Count or percentage of instances that are drained at a time. If unset, 10%, rounded up. "100%" removes the limit.
                            x-kubernetes-int-or-string: true
                          max_node_age_hours:
                            description: |-
                              Type: integer. Default: unset. Range: 1 to 8760.
                              Age in hours at which an instance is replaced. If unset, no limit.
                            maximum: 8760
                            minimum: 1
                            x-kubernetes-int-or-string: true
                          min_ready_seconds:
                            description: |-
                              Type: integer. Default: unset. Range: 0 to 86400.
                              Seconds for which a new Node must be Ready before it replaces another. If unset, 300, waived once half of the new scale set's serving instances have passed it.
                            maximum: 86400
                            minimum: 0
                            x-kubernetes-int-or-string: true
                          node_taints:
                            description: |-
                              Type: array of string. Default: unset.
                              Taints of the form key[=value]:Effect, which each new Node has from its registration. A change reaches only new instances, unless roll_on_change lists it.
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          os_disk_caching:
                            description: |-
                              Type: string. Default: unset. Values: None, ReadOnly, ReadWrite.
                              Host caching of the OS disk. If unset, ReadWrite. An ephemeral OS disk always has ReadOnly. A change starts a roll.
                            pattern: ^(?i:None|ReadOnly|ReadWrite)?$
                            type: string
                          os_disk_ephemeral:
                            description: |-
                              Type: string. Default: unset. Values: CacheDisk, ResourceDisk, NvmeDisk.
                              Location of an ephemeral OS disk on the host. If unset, the OS disk is a managed disk. A change starts a roll.
                            pattern: ^(?i:CacheDisk|ResourceDisk|NvmeDisk)?$
                            type: string
                          os_disk_size_gib:
                            description: |-
                              Type: integer. Default: 128. Range: 30 to 4095.
                              Size of the OS disk in GiB. A change reaches only new instances, unless roll_on_change lists it.
                            maximum: 4095
                            minimum: 30
                            x-kubernetes-int-or-string: true
                          os_disk_storage_account_type:
                            description: |-
                              Type: string. Default: "Premium_LRS". Values: Premium_LRS, Premium_ZRS, Standard_LRS, StandardSSD_LRS, StandardSSD_ZRS.
                              Storage type of the OS disk. A change starts a roll.
                            pattern: ^(?i:Premium_LRS|Premium_ZRS|Standard_LRS|StandardSSD_LRS|StandardSSD_ZRS)?$
                            type: string
                          proximity_placement_group_id:
                            description: |-
                              Type: string. Default: unset.
                              Resource ID of a proximity placement group. A change starts a roll.
                            type: string
                          public_ip:
                            description: |-
                              Type: boolean. Default: false.
                              Gives each instance a public IPv4 address, which is reported as its ExternalIP. A change starts a roll.
                            x-kubernetes-preserve-unknown-fields: true
                          public_ip_prefix_id:
                            description: |-
                              Type: string. Default: unset.
                              Resource ID of the prefix from which public addresses are allocated. Requires public_ip. A change starts a roll.
                            type: string
                          raw_bootstrap:
                            description: |-
                              Type: boolean. Default: false.
                              Uses the bootstrap data unchanged as the custom data, as Talos requires. Nodes get no azure.json, labels or taints. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          repair_after_minutes:
                            description: |-
                              Type: integer. Default: unset. Range: 5 to 1440.
                              Minutes after which an unhealthy instance is replaced. If unset, only an instance that is failed and not running is replaced, after 10 minutes.
                            maximum: 1440
                            minimum: 5
                            x-kubernetes-int-or-string: true
                          roll_max_surge:
                            description: |-
                              Type: int-or-string. Default: unset.
                              Count or percentage of extra instances in a roll. If unset, a full second scale set, reduced to fit the quota. 0 requires roll_max_unavailable.
                            x-kubernetes-int-or-string: true
                          roll_max_unavailable:
                            description: |-
                              Type: int-or-string. Default: unset.
                              Count or percentage by which a roll may take the serving instances below its target. 0 if unset.
                            x-kubernetes-int-or-string: true
                          roll_on_change:
                            description: |-
                              Type: array of string. Default: unset.
                              Names of inputs, such as image_id or vm_size, whose change starts a roll instead of reaching only new instances. A change starts a roll.
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          roll_paused:
                            description: |-
                              Type: boolean. Default: false.
                              Stops a roll from marking more old instances for removal.
                            x-kubernetes-preserve-unknown-fields: true
                          roll_token:
                            description: |-
                              Type: string. Default: unset.
                              Any string of up to 256 bytes. A new value starts a roll. A change starts a roll.
                            x-kubernetes-preserve-unknown-fields: true
                          secondary_ip_count:
                            description: |-
                              Type: integer. Default: unset. Range: 0 to 255.
                              Number of private IPv4 addresses on the primary NIC besides its primary one, for Azure CNI. A change starts a roll.
                            maximum: 255
                            minimum: 0
                            x-kubernetes-int-or-string: true
                          single_placement_group:
                            description: |-
                              Type: boolean. Default: false.
                              Keeps all instances in one placement group, as InfiniBand requires. Limits the pool to 100 instances, or 300 on request. Conflicts with capacity_reservation_group_id. A change starts a roll.
                            x-kubernetes-preserve-unknown-fields: true
                          spot:
                            description: |-
                              Type: boolean. Default: false.
                              Uses Spot instances, which are deleted on eviction. A change starts a roll.
                            x-kubernetes-preserve-unknown-fields: true
                          spot_max_price:
                            description: |-
                              Type: number. Default: unset.
                              Maximum Spot price in US dollars per hour, with at most five decimals. If unset or -1, the price of a regular instance. Requires spot. A change reaches only new instances, unless roll_on_change lists it.
                            x-kubernetes-preserve-unknown-fields: true
                          subnet_id:
                            description: |-
                              Type: string. Default: unset.
                              Resource ID of the subnet to use instead of the exports' worker subnet. A change reaches only new instances, unless roll_on_change lists it.
                            type: string
                          trusted_launch:
                            description: |-
                              Type: boolean. Default: false.
                              Enables trusted launch, with secure boot and a vTPM. A change starts a roll.
                            x-kubernetes-preserve-unknown-fields: true
                          ultra_ssd:
                            description: |-
                              Type: boolean. Default: false.
                              Lets instances attach Ultra disks. An Ultra disk in data_disks implies it. A change starts a roll.
                            x-kubernetes-preserve-unknown-fields: true
                          upgrade_on_model_limit:
                            description: |-
                              Type: boolean. Default: true.
                              Upgrades instances in place when Azure's limit of ten models blocks an update, if that does not restart them.
                            x-kubernetes-preserve-unknown-fields: true
                          vm_size:
                            description: |-
                              Type: string. Default: "Standard_D4s_v5".
                              VM size of new instances, in any letter case. A change reaches only new instances, unless roll_on_change lists it.
                            type: string
                          zone_balance:
                            description: |-
                              Type: boolean. Default: false.
                              Makes Azure reject scaling that would unbalance the zones. Requires two zones or more. A change starts a roll.
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - variables
                    type: object
                    x-kubernetes-validations:
                    - message: only the controller sets provider IDs
                      rule: '!has(self.providerID) && !has(self.providerIDList)'
                    - message: set exportsSecretName or azureCluster, not both
                      rule: '!has(self.exportsSecretName) || !has(self.azureCluster)'
                required:
                - spec
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/provider: infrastructure-scaleset
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: scalesetmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ScaleSetMachine
    listKind: ScaleSetMachineList
    plural: scalesetmachines
    shortNames:
    - ssm
    singular: scalesetmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.nodeName
      name: Node
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: State
      type: string
    - jsonPath: .status.upToDate
      name: Up-to-date
      type: boolean
    - jsonPath: .status.outdated
      name: Outdated
      type: string
    - jsonPath: .status.leaving
      name: Leaving
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ScaleSetMachine stands for one instance of a pool. The controller creates it,
          and Cluster API then creates a Machine of the same name.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ScaleSetMachineSpec names the instance.
            properties:
              providerID:
                description: ProviderID is the instance's.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
            required:
            - providerID
            type: object
          status:
            description: ScaleSetMachineStatus is the instance as Azure last listed
              it.
            properties:
              addresses:
                description: Addresses are the internal IP address and the hostname,
                  once known.
                items:
                  description: MachineAddress contains information for the node's
                    address.
                  properties:
                    address:
                      description: address is the machine address.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: type is the machine address type, one of Hostname,
                        ExternalIP, InternalIP, ExternalDNS or InternalDNS.
                      enum:
                      - Hostname
                      - ExternalIP
                      - InternalIP
                      - ExternalDNS
                      - InternalDNS
                      type: string
                  required:
                  - address
                  - type
                  type: object
                type: array
              conditions:
                description: Conditions has Ready, whose reason is the instance's
                  state. Its message has Azure's failure code.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              drainTimedOut:
                description: DrainTimedOut is true if a timeout ended the drain of
                  its Node.
                type: boolean
              failureDomain:
                description: FailureDomain is the zone, if the instance has one.
                type: string
              initialization:
                description: Initialization tells Cluster API that it may read the
                  provider ID.
                properties:
                  provisioned:
                    description: Provisioned never goes back to false.
                    type: boolean
                type: object
              interruptible:
                description: Interruptible is true for a Spot instance. Cluster API
                  then labels its Node.
                type: boolean
              leaving:
                description: Leaving is why the instance is being removed, and is
                  empty if it stays.
                type: string
              leavingMessage:
                description: LeavingMessage explains Leaving.
                type: string
              nodeName:
                description: NodeName is the name under which the instance joins the
                  cluster.
                type: string
              outdated:
                description: Outdated lists what differs from the pool's spec, separated
                  by commas.
                type: string
              upToDate:
                description: |-
                  UpToDate is whether the instance matches the pool's spec. Cluster API calls
                  every Machine of a pool up to date, so look here instead.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
