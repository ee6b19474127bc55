# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: powerworkloads.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: PowerWorkload
    listKind: PowerWorkloadList
    plural: powerworkloads
    singular: powerworkload
    shortNames: [pww]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Profile
      type: string
      jsonPath: .spec.powerProfile
    - name: Shared
      type: boolean
      jsonPath: .spec.allCores
    - name: Node
      type: string
      jsonPath: '.status.node:'
    - name: CPUs
      type: string
      jsonPath: .spec.workloadNodes.cpuIds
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
          PowerWorkload gives a profile to the shared pool (allCores), to a fixed list of CPUs
          (workloadNodes.cpuIds) or to selected pods (pods). The operator also generates workloads
          named PROFILE-NODE, which only list the containers that use a profile.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: PowerWorkload.'
            type: string
          metadata:
            type: object
          spec:
            description: The CPUs and their profile.
            type: object
            required: [name]
            properties:
              name:
                description: By convention the same as metadata.name.
                type: string
              powerProfile:
                description: The profile for the shared pool, for workloadNodes.cpuIds or for
                  pods.
                type: string
                maxLength: 253
              allCores:
                description: >-
                  Makes this the shared pool: every CPU that is neither reserved nor exclusive.
                  A node has one shared pool.
                type: boolean
              reservedCPUs:
                description: >-
                  CPUs kept out of the shared pool, each an id or a group such as {cores: [0,
                  1], powerProfile: performance}. A bare id, or a group without a valid profile,
                  is not touched. Groups must not overlap, though a node refuses only an overlap
                  with a group that has a profile.
                type: array
                items:
                  description: >-
                    A CPU id, or an object with cores (a list of CPU ids) and an optional powerProfile.
                  x-kubernetes-preserve-unknown-fields: true
              reserveSystemCPUs:
                description: >-
                  With allCores, also keeps the CPUs that the kubelet reserves out of the pool,
                  whichever they are on each node. They stay untouched, unless a group in reservedCPUs
                  names them.
                type: boolean
              pods:
                description: >-
                  The pods that run under powerProfile, with no change to their manifests. It
                  needs namespaces, labels or both, and excludes allCores and workloadNodes.cpuIds.
                type: object
                minProperties: 1
                properties:
                  namespaces:
                    description: The pods' namespaces. Left out, any.
                    type: array
                    items:
                      type: string
                  labels:
                    description: The pods' labels. Left out, any.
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
                                What In and NotIn compare the label with. Leave it out for Exists
                                and DoesNotExist.
                              type: array
                              items:
                                type: string
              cpus:
                description: >-
                  Bounds on the size of the pool in which the selected pods run on each node.
                type: object
                properties:
                  min:
                    description: >-
                      The pool has at least this many CPUs, even on a node without a selected
                      pod. Left out, 0. Range: 0 to 4096.
                    type: integer
                    minimum: 0
                    maximum: 4096
                  max:
                    description: >-
                      The pool never has more. With 0 there is no pool, and only containers
                      that hold exclusive CPUs take the profile. Left out, no bound. Range:
                      0 to 4096.
                    type: integer
                    minimum: 0
                    maximum: 4096
              shedPriority:
                description: >-
                  Under a power limit, pools with a lower one are slowed first. Left out, 0.
                  Range: -2147483648 to 2147483647.
                type: integer
                format: int32
                minimum: -2147483648
                maximum: 2147483647
              powerNodeSelector:
                description: >-
                  Labels that a node must all have. With no selector and no workloadNodes.name,
                  the workload acts on every managed node.
                type: object
                additionalProperties:
                  type: string
              nodeSelector:
                description: >-
                  The nodes to act on. If powerNodeSelector is given too, both must match.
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
                            What In and NotIn compare the label with. Leave it out for Exists
                            and DoesNotExist.
                          type: array
                          items:
                            type: string
              nodePercent:
                description: >-
                  Acts on only this share of the selected nodes, chosen by a hash of their names.
                  Raising it only adds nodes. Left out, all of them. Range: 1 to 100.
                type: integer
                minimum: 1
                maximum: 100
              priority:
                description: >-
                  Among objects that compete, the one with the highest priority wins. Left out,
                  0. Range: -2147483648 to 2147483647.
                type: integer
                format: int32
                minimum: -2147483648
                maximum: 2147483647
              workloadNodes:
                description: One node, and CPUs to tune.
                type: object
                properties:
                  name:
                    description: The node to act on.
                    type: string
                    maxLength: 253
                  cpuIds:
                    description: >-
                      Fixed CPUs that take powerProfile, unless a container holds them under
                      a profile of its own. In a generated workload, the CPUs of its containers.
                    type: array
                    items:
                      type: integer
                      minimum: 0
                  containers:
                    description: >-
                      In a generated workload, the containers that use the profile on the node.
                      Writing it changes nothing.
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          description: The container's name in its pod.
                          type: string
                        id:
                          description: The runtime's id for the container, once it has one.
                          type: string
                        pod:
                          description: The pod's name.
                          type: string
                        exclusiveCpus:
                          description: The CPUs that the kubelet granted to the container.
                          type: array
                          items:
                            type: integer
                        powerProfile:
                          description: The container's profile.
                          type: string
                        workload:
                          description: The generated PowerWorkload that lists the container.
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
              'node:':
                description: >-
                  The node, if exactly one uses the workload. The colon is part of the field's
                  name.
                type: string
