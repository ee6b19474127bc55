apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: noderesourcetopologies.topology.crane.io
spec:
  group: topology.crane.io
  scope: Cluster
  names:
    kind: NodeResourceTopology
    listKind: NodeResourceTopologyList
    plural: noderesourcetopologies
    singular: noderesourcetopology
    shortNames: [nrt]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: CPU manager policy
          type: string
          jsonPath: .craneManagerPolicy.cpuManagerPolicy
        - name: Topology manager policy
          type: string
          jsonPath: .craneManagerPolicy.topologyManagerPolicy
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: >-
            NodeResourceTopology gives Crane's scheduler the NUMA zones of the node that it is named
            after. Its figures do not change as pods come and go.
          type: object
          required: [craneManagerPolicy]
          properties:
            apiVersion:
              description: >-
                The group and version: topology.crane.io/v1alpha1.
              type: string
            kind:
              description: >-
                The kind of object: NodeResourceTopology.
              type: string
            metadata:
              type: object
            craneManagerPolicy:
              description: How pods are pinned on this node.
              type: object
              required: [cpuManagerPolicy, topologyManagerPolicy]
              properties:
                cpuManagerPolicy:
                  description: >-
                    Static if the node's agent may pin pods. None if the kubelet's static CPU
                    manager does that.
                  type: string
                  enum: [None, Static]
                topologyManagerPolicy:
                  description: >-
                    Whether a pod that does not say must have all its CPUs in one zone
                    (SingleNUMANodePodLevel) or not (None).
                  type: string
                  enum: [None, SingleNUMANodePodLevel]
                  default: SingleNUMANodePodLevel
            reserved:
              description: What the kubelet holds back for itself and the system, by resource.
              type: object
              additionalProperties:
                anyOf: [{type: integer}, {type: string}]
                x-kubernetes-int-or-string: true
                pattern: >-
                  ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
            attributes:
              description: >-
                Facts about the whole node. go.crane.io/reserved-system-cpus is the kubelet's
                reservedSystemCPUs.
              type: object
              additionalProperties:
                type: string
            zones:
              description: The parts into which the node's resources are divided.
              type: array
              items:
                type: object
                required: [name, type]
                properties:
                  name:
                    description: The zone's name. NUMA node 0 is node0.
                    type: string
                  type:
                    description: What sort of part this is. A NUMA node has the type Node.
                    type: string
                    enum: [Node, Socket, Core]
                  parent:
                    description: The zone that contains this one, if any.
                    type: string
                  costs:
                    description: How far each zone's memory is from this zone, its own included.
                    type: array
                    items:
                      type: object
                      required: [name, value]
                      properties:
                        name:
                          description: The other zone.
                          type: string
                        value:
                          description: The kernel's NUMA distance, where 10 means local.
                          type: integer
                          format: int64
                  attributes:
                    description: Further facts about the zone.
                    type: object
                    additionalProperties:
                      type: string
                  resources:
                    description: What the zone has.
                    type: object
                    properties:
                      capacity:
                        description: All that the hardware has, by resource.
                        type: object
                        additionalProperties:
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      allocatable:
                        description: The capacity less the zone's share of what is reserved.
                        type: object
                        additionalProperties:
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      reservedCPUNums:
                        description: How many of the zone's CPUs are reserved.
                        type: integer
                        format: int32
