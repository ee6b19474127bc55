apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: noderesourcetopologies.topology.node.k8s.io
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes/enhancements/pull/1870
spec:
  group: topology.node.k8s.io
  scope: Cluster
  names:
    kind: NodeResourceTopology
    listKind: NodeResourceTopologyList
    plural: noderesourcetopologies
    singular: noderesourcetopology
    shortNames: [node-res-topo]
  versions:
    - name: v1alpha1
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          description: >-
            NodeResourceTopology tells schedulers what is free in each NUMA zone of the node that
            it is named after.
          type: object
          required: [topologyPolicies, zones]
          properties:
            apiVersion:
              description: >-
                The group and version: topology.node.k8s.io/v1alpha1.
              type: string
            kind:
              description: >-
                The kind of object: NodeResourceTopology.
              type: string
            metadata:
              type: object
            topologyPolicies:
              description: >-
                The policy and scope of the kubelet's topology manager, in one word: None,
                Restricted or BestEffort, or else SingleNUMANode, Restricted or BestEffort followed
                by ContainerLevel or PodLevel.
              type: array
              items:
                type: string
            zones:
              description: The parts into which the node's resources are divided.
              type: array
              items:
                type: object
                required: [name, type]
                properties:
                  name:
                    description: The zone's name. NUMA node 0 is node-0.
                    type: string
                  type:
                    description: What sort of part this is. A NUMA node has the type Node.
                    type: string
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
                    type: array
                    items:
                      type: object
                      required: [name, value]
                      properties:
                        name:
                          description: What the fact is about.
                          type: string
                        value:
                          description: The fact, as text.
                          type: string
                  resources:
                    description: What the zone has of each resource.
                    type: array
                    items:
                      type: object
                      required: [name, capacity, allocatable, available]
                      properties:
                        name:
                          description: The resource, as pods request it.
                          type: string
                        capacity:
                          description: All that the hardware has.
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        allocatable:
                          description: The part of the capacity that pods may be given.
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        available:
                          description: The part of the allocatable that no container holds.
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
    - name: v1alpha2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: >-
            NodeResourceTopology tells schedulers what is free in each NUMA zone of the node that
            it is named after.
          type: object
          required: [zones]
          properties:
            apiVersion:
              description: >-
                The group and version: topology.node.k8s.io/v1alpha2.
              type: string
            kind:
              description: >-
                The kind of object: NodeResourceTopology.
              type: string
            metadata:
              type: object
            topologyPolicies:
              description: >-
                Deprecated, and as in v1alpha1. The attributes topologyManagerPolicy and
                topologyManagerScope take precedence.
              type: array
              items:
                type: string
            attributes:
              description: >-
                Facts about the whole node. Schedulers read topologyManagerPolicy,
                topologyManagerScope, topologyManagerMaxNUMANodes, nodeTopologyPodsFingerprint and
                nodeTopologyPodsFingerprintMethod.
              type: array
              items:
                type: object
                required: [name, value]
                properties:
                  name:
                    description: What the fact is about.
                    type: string
                  value:
                    description: The fact, as text.
                    type: string
            zones:
              description: The parts into which the node's resources are divided.
              type: array
              items:
                type: object
                required: [name, type]
                properties:
                  name:
                    description: The zone's name. NUMA node 0 is node-0.
                    type: string
                  type:
                    description: What sort of part this is. A NUMA node has the type Node.
                    type: string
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
                    type: array
                    items:
                      type: object
                      required: [name, value]
                      properties:
                        name:
                          description: What the fact is about.
                          type: string
                        value:
                          description: The fact, as text.
                          type: string
                  resources:
                    description: What the zone has of each resource.
                    type: array
                    items:
                      type: object
                      required: [name, capacity, allocatable, available]
                      properties:
                        name:
                          description: The resource, as pods request it.
                          type: string
                        capacity:
                          description: All that the hardware has.
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        allocatable:
                          description: The part of the capacity that pods may be given.
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        available:
                          description: The part of the allocatable that no container holds.
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
