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
                    format: int32
                    type: integer
                  min:
                    format: int32
                    type: integer
                required:
                - max
                - min
                type: object
              exportsSecretName:
                description: |-
                  ExportsSecretName names a Secret in this namespace whose key "value" holds
                  the cluster's exports: its resource group, network and identity.
                maxLength: 253
                minLength: 1
                type: string
              nodeLabels:
                additionalProperties:
                  type: string
                description: NodeLabels go to the kubelet of each new node.
                type: object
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
                  Variables are the library's variables, such as image_id and vm_size. They
                  stay raw, so that one bad object cannot fail the decoding of a whole list.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - exportsSecretName
            - variables
            type: object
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
