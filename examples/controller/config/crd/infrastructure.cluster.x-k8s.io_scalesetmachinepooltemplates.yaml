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
                          Variables are the library's variables, such as image_id and vm_size. They
                          stay raw, so that one bad object cannot fail the decoding of a whole list.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - exportsSecretName
                    - variables
                    type: object
                    x-kubernetes-validations:
                    - message: only the controller sets provider IDs
                      rule: '!has(self.providerID) && !has(self.providerIDList)'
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
