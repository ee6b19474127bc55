# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: powerconfigs.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: PowerConfig
    listKind: PowerConfigList
    plural: powerconfigs
    singular: powerconfig
    shortNames: [pwc]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Profiles
      type: string
      jsonPath: .spec.powerProfiles
    - name: Turbo
      type: boolean
      jsonPath: .spec.clusterStrategy.turbo
    - name: Nodes
      type: integer
      jsonPath: .status.nodeCount
    - name: Selector
      type: string
      jsonPath: .spec.powerNodeSelector
      priority: 1
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: >-
          PowerConfig turns power management on: it picks the nodes that run the agent, the
          base profiles to create and the node-wide settings. A cluster follows one; if there
          are several, the one with the highest priority wins, and then the oldest.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: PowerConfig.'
            type: string
          metadata:
            type: object
          spec:
            description: The nodes to manage and their settings.
            type: object
            properties:
              powerNodeSelector:
                description: >-
                  Labels that a managed node must all have. Empty or left out, every node is
                  managed. A node that stops matching gets its original settings back.
                type: object
                additionalProperties:
                  type: string
              powerProfiles:
                description: >-
                  Base profiles to generate: performance, balance-performance, balance-power
                  or power. An existing PowerProfile of that name is left as it is; any other
                  name must have one. Dropping a name removes the generated profile.
                type: array
                maxItems: 256
                items:
                  type: string
              priority:
                description: >-
                  Among objects that compete, the one with the highest priority wins. Left out,
                  0. Range: -2147483648 to 2147483647.
                type: integer
                format: int32
                minimum: -2147483648
                maximum: 2147483647
              customDevices:
                description: >-
                  Resources through which a device plugin hands out CPUs. If a container requests
                  any, their total stands in for its cpu when that is compared with its request
                  for a profile.
                type: array
                maxItems: 256
                items:
                  type: string
              clusterStrategy:
                description: Node-wide settings for every managed node.
                type: object
                properties:
                  turbo:
                    description: 'Turns turbo (boost) on or off. Default: as the node had it.'
                    type: boolean
                  packagePowerLimitWatts:
                    description: >-
                      The long-term power limit of each CPU package. Default: as the node had
                      it.
                    type: integer
                    minimum: 1
                  packageBurstLimitWatts:
                    description: >-
                      The short-term power limit of each CPU package. Default: as the node had
                      it.
                    type: integer
                    minimum: 1
                  topology:
                    description: NUMA topology and CPU pinning.
                    type: object
                    properties:
                      publish:
                        description: >-
                          The API groups in which the node has a NodeResourceTopology: k8s (topology.node.k8s.io)
                          and crane (topology.crane.io). Default: [].
                        type: array
                        maxItems: 2
                        items:
                          type: string
                          enum: [k8s, crane]
                      pinning:
                        description: >-
                          Pins containers to CPUs through the container runtime, where the kubelet's
                          CPU manager policy is none. Default: false.
                        type: boolean
                      defaultCPUPolicy:
                        description: >-
                          For pods without the annotation topology.crane.io/cpu-policy. Default:
                          exclusive.
                        type: string
                        enum: [none, exclusive, numa, immovable]
                      nri:
                        description: >-
                          Has the container runtime ask the agent before it creates a container.
                          place gives the container its CPUs then. observe only tunes what others
                          have placed. Default: off.
                        x-kubernetes-preserve-unknown-fields: true
                  reclaim:
                    description: Offers what pods leave idle to reclaimed_cores pods.
                    type: object
                    properties:
                      enableReclaim:
                        description: >-
                          Turns reclaim on. Turning it off removes the resources and the pool.
                          Default: false.
                        type: boolean
                      powerProfile:
                        description: >-
                          The profile of the reclaim pool, which needs pinning. Without one,
                          the pool's CPUs keep the shared pool's. Default: none.
                        type: string
                        maxLength: 253
                      reservedResourceForAllocate:
                        description: >-
                          What ordinary pods keep beyond their measured need. Default: cpu=4,memory=5Gi.
                        type: object
                        properties:
                          cpu:
                            description: CPUs, such as 4 or 500m. Left out, 0.
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                          memory:
                            description: Bytes, such as 5Gi. Left out, 0.
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                      minReclaimedResourceForAllocate:
                        description: >-
                          The least headroom for reclaimed pods; for CPU, the smallest pool.
                          Default: cpu=4,memory=5Gi.
                        type: object
                        properties:
                          cpu:
                            description: CPUs, such as 4 or 500m. Left out, 0.
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                          memory:
                            description: Bytes, such as 5Gi. Left out, 0.
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                      reservedResourceForReport:
                        description: 'What to take off the advertised figures. Default: cpu=0,memory=0.'
                        type: object
                        properties:
                          cpu:
                            description: CPUs, such as 4 or 500m. Left out, 0.
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                          memory:
                            description: Bytes, such as 5Gi. Left out, 0.
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                      minReclaimedResourceForReport:
                        description: >-
                          The least to advertise, even on a full node. Default: cpu=4,memory=5Gi.
                        type: object
                        properties:
                          cpu:
                            description: CPUs, such as 4 or 500m. Left out, 0.
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                          memory:
                            description: Bytes, such as 5Gi. Left out, 0.
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
              nodeStrategies:
                description: >-
                  Settings for some of the nodes. A node takes each field from the first entry
                  that selects the node and sets the field, else from clusterStrategy. A later
                  entry that sets it too gets a warning.
                type: array
                items:
                  description: A field's default holds only where clusterStrategy leaves it
                    out too.
                  type: object
                  required: [nodeSelector]
                  properties:
                    turbo:
                      description: 'Turns turbo (boost) on or off. Default: as the node had
                        it.'
                      type: boolean
                    packagePowerLimitWatts:
                      description: >-
                        The long-term power limit of each CPU package. Default: as the node
                        had it.
                      type: integer
                      minimum: 1
                    packageBurstLimitWatts:
                      description: >-
                        The short-term power limit of each CPU package. Default: as the node
                        had it.
                      type: integer
                      minimum: 1
                    topology:
                      description: NUMA topology and CPU pinning.
                      type: object
                      properties:
                        publish:
                          description: >-
                            The API groups in which the node has a NodeResourceTopology: k8s
                            (topology.node.k8s.io) and crane (topology.crane.io). Default: [].
                          type: array
                          maxItems: 2
                          items:
                            type: string
                            enum: [k8s, crane]
                        pinning:
                          description: >-
                            Pins containers to CPUs through the container runtime, where the
                            kubelet's CPU manager policy is none. Default: false.
                          type: boolean
                        defaultCPUPolicy:
                          description: >-
                            For pods without the annotation topology.crane.io/cpu-policy. Default:
                            exclusive.
                          type: string
                          enum: [none, exclusive, numa, immovable]
                        nri:
                          description: >-
                            Has the container runtime ask the agent before it creates a container.
                            place gives the container its CPUs then. observe only tunes what
                            others have placed. Default: off.
                          x-kubernetes-preserve-unknown-fields: true
                    reclaim:
                      description: Offers what pods leave idle to reclaimed_cores pods.
                      type: object
                      properties:
                        enableReclaim:
                          description: >-
                            Turns reclaim on. Turning it off removes the resources and the pool.
                            Default: false.
                          type: boolean
                        powerProfile:
                          description: >-
                            The profile of the reclaim pool, which needs pinning. Without one,
                            the pool's CPUs keep the shared pool's. Default: none.
                          type: string
                          maxLength: 253
                        reservedResourceForAllocate:
                          description: >-
                            What ordinary pods keep beyond their measured need. Default: cpu=4,memory=5Gi.
                          type: object
                          properties:
                            cpu:
                              description: CPUs, such as 4 or 500m. Left out, 0.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                            memory:
                              description: Bytes, such as 5Gi. Left out, 0.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                        minReclaimedResourceForAllocate:
                          description: >-
                            The least headroom for reclaimed pods; for CPU, the smallest pool.
                            Default: cpu=4,memory=5Gi.
                          type: object
                          properties:
                            cpu:
                              description: CPUs, such as 4 or 500m. Left out, 0.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                            memory:
                              description: Bytes, such as 5Gi. Left out, 0.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                        reservedResourceForReport:
                          description: 'What to take off the advertised figures. Default: cpu=0,memory=0.'
                          type: object
                          properties:
                            cpu:
                              description: CPUs, such as 4 or 500m. Left out, 0.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                            memory:
                              description: Bytes, such as 5Gi. Left out, 0.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                        minReclaimedResourceForReport:
                          description: >-
                            The least to advertise, even on a full node. Default: cpu=4,memory=5Gi.
                          type: object
                          properties:
                            cpu:
                              description: CPUs, such as 4 or 500m. Left out, 0.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                            memory:
                              description: Bytes, such as 5Gi. Left out, 0.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: ^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$
                    name:
                      description: What messages call this entry.
                      type: string
                    nodeSelector:
                      description: The nodes that take this entry; {} selects all.
                      type: object
                      x-kubernetes-map-type: atomic
                      properties:
                        matchLabels:
                          description: Labels that must all be present, with these values.
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          description: Tests on labels that must all pass.
                          type: array
                          items:
                            type: object
                            anyOf:
                            - required: [values]
                              properties:
                                operator:
                                  enum: [In, NotIn]
                                values:
                                  minItems: 1
                            - properties:
                                operator:
                                  enum: [Exists, DoesNotExist]
                                values:
                                  maxItems: 0
                            required: [key, operator]
                            properties:
                              key:
                                description: The label to test.
                                type: string
                              operator:
                                description: In, NotIn, Exists or DoesNotExist.
                                type: string
                                enum: [In, NotIn, Exists, DoesNotExist]
                              values:
                                description: >-
                                  What In and NotIn compare the label with. Leave it out for
                                  Exists and DoesNotExist.
                                type: array
                                items:
                                  type: string
          status:
            description: What became of the object. Written by the operator.
            type: object
            properties:
              errors:
                description: >-
                  Problems with the object. One that nodes found ends in "(node a)" or "(5 nodes:
                  a, b, c, ...)". One that starts with "warning: " leaves Ready true.
                type: array
                items:
                  type: string
              observedGeneration:
                description: The metadata.generation that this status describes.
                type: integer
                format: int64
              conditions:
                description: >-
                  One condition, Ready. It is True (Accepted) when there is no error, False
                  (Refused) when there is one, and Unknown (Progressing) while a node still
                  reports an older generation.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type:
                      description: 'The name of the condition: Ready.'
                      type: string
                    status:
                      description: Whether the condition holds.
                      type: string
                      enum: ['True', 'False', Unknown]
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      type: string
                    lastTransitionTime:
                      description: When status last took another value.
                      type: string
                      format: date-time
                    observedGeneration:
                      description: The metadata.generation that the condition describes.
                      type: integer
                      format: int64
              nodes:
                description: >-
                  The selected nodes, up to the 250 oldest, because every agent receives this
                  object. There is a PowerNode for each.
                type: array
                items:
                  type: string
              nodeCount:
                description: How many nodes powerNodeSelector matches.
                type: integer
