# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: powernodes.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: PowerNode
    listKind: PowerNodeList
    plural: powernodes
    singular: powernode
    shortNames: [pwn]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Driver
      type: string
      jsonPath: .status.driver
    - name: CPUs
      type: integer
      jsonPath: .status.summary.cpuCount
    - name: Shared CPUs
      type: integer
      jsonPath: .status.summary.sharedCPUs
    - name: Shared Profile
      type: string
      jsonPath: .status.summary.sharedProfile
    - name: Shared MHz
      type: string
      jsonPath: .status.summary.sharedMHz
    - name: Tuned Pods
      type: integer
      jsonPath: .status.summary.tunedPods
    - name: Untouched
      type: string
      jsonPath: .spec.unaffectedCores
      priority: 1
    - name: Capacity
      type: string
      jsonPath: .status.capacity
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
          PowerNode is the report of one managed node, and has its name. The operator creates
          it and the node's agent fills it in, spec included; editing it tunes nothing.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: PowerNode.'
            type: string
          metadata:
            type: object
          spec:
            description: >-
              The pools in force, in the text form of Kubernetes Power Manager. Frequencies
              are in kHz.
            type: object
            properties:
              nodeName:
                description: The node that the report is about.
                type: string
              customDevices:
                description: A copy of the PowerConfig's customDevices.
                type: array
                items:
                  type: string
              powerProfiles:
                description: 'The node''s profiles, each as "NAME: MAX || MIN || EPP".'
                type: array
                items:
                  type: string
              powerWorkloads:
                description: 'The exclusive pools, each as "PROFILE: PROFILE || CPULIST".'
                type: array
                items:
                  type: string
              sharedPool:
                description: The shared pool, as "PROFILE || MAX || MIN || CPULIST".
                type: string
              reservedPools:
                description: >-
                  The reserved groups that have a profile, each as "MAX || MIN || CPULIST".
                type: array
                items:
                  type: string
              unaffectedCores:
                description: The CPUs that have no profile, such as 0-1,56.
                type: string
              powerContainers:
                description: The containers that hold CPUs under a profile.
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
            description: The state of the node. Written by its agent.
            type: object
            properties:
              errors:
                description: >-
                  Problems of the node itself. One that starts with "warning: " leaves Ready
                  true.
                type: array
                items:
                  type: string
              observedGeneration:
                description: The metadata.generation that this status describes.
                type: integer
                format: int64
              conditions:
                description: >-
                  One condition, Ready. It is True (Applied) when the node is tuned as planned,
                  and False (NotApplied) when it is not. The operator makes it Unknown while
                  the node has no live agent.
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
              powerNodeCPUState:
                description: Who has which CPUs.
                type: object
                properties:
                  sharedPool:
                    description: The CPUs in the shared pool.
                    type: array
                    items:
                      type: integer
                  reclaimPool:
                    description: The CPUs in the reclaim pool, while it has a profile.
                    type: array
                    items:
                      type: integer
                  guaranteedPods:
                    description: The pods that hold CPUs under a profile.
                    type: array
                    items:
                      type: object
                      properties:
                        node:
                          description: The pod's node.
                          type: string
                        name:
                          description: The pod's name.
                          type: string
                        namespace:
                          description: The pod's namespace.
                          type: string
                        uid:
                          description: The pod's UID.
                          type: string
                        containers:
                          description: The pod's containers that hold CPUs under a profile.
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                description: The container's name in its pod.
                                type: string
                              id:
                                description: The runtime's id for the container, once it has
                                  one.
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
              pools:
                description: >-
                  Who has each CPU, and with which profile. Each online CPU is in one entry.
                  Containers that have one profile for the same reason share an entry, which
                  then has no owner. "wattle explain" puts these into words.
                type: array
                items:
                  type: object
                  properties:
                    cpus:
                      description: The CPUs, such as 2-55,58.
                      type: string
                    pool:
                      description: container, workload, reserved, pods, reclaim, shared or unclaimed.
                      type: string
                    owner:
                      description: The pod or the object that claims the CPUs.
                      type: object
                      properties:
                        kind:
                          description: Its kind.
                          type: string
                        namespace:
                          description: Its namespace, if it is a pod.
                          type: string
                        name:
                          description: Its name.
                          type: string
                    container:
                      description: The container that holds them, if it has no profile.
                      type: string
                    selectedBy:
                      description: The PowerWorkload that chose the container's profile by pods.
                      type: string
                    profile:
                      description: The name of the profile in force.
                      type: string
                    profileObject:
                      description: The PowerProfile that has that name here.
                      type: object
                      properties:
                        kind:
                          description: Its kind.
                          type: string
                        namespace:
                          description: Its namespace, if it is a pod.
                          type: string
                        name:
                          description: Its name.
                          type: string
                    schedule:
                      description: The schedule that chose the profile.
                      type: object
                      properties:
                        kind:
                          description: Its kind.
                          type: string
                        namespace:
                          description: Its namespace, if it is a pod.
                          type: string
                        name:
                          description: Its name.
                          type: string
                    experiment:
                      description: The experiment that chose it for a block.
                      type: object
                      properties:
                        kind:
                          description: Its kind.
                          type: string
                        namespace:
                          description: Its namespace, if it is a pod.
                          type: string
                        name:
                          description: Its name.
                          type: string
                    advisor:
                      description: The advisor that chose the profile.
                      type: string
                    narrowedBy:
                      description: What sets the frequency within the profile.
                      type: string
                    minKHz:
                      description: The profile's lowest frequency on this node.
                      type: integer
                    maxKHz:
                      description: The profile's highest frequency on this node.
                      type: integer
                    epp:
                      description: The profile's energy preference.
                      type: string
              summary:
                description: The columns of "kubectl get powernodes".
                type: object
                properties:
                  cpuCount:
                    description: How many CPUs are online.
                    type: integer
                  sharedCPUs:
                    description: How many are in the shared pool.
                    type: integer
                  sharedProfile:
                    description: The shared pool's profile.
                    type: string
                  sharedMHz:
                    description: Its range, such as 1000-2700.
                    type: string
                  tunedPods:
                    description: How many pods hold CPUs under a profile.
                    type: integer
              driver:
                description: The node's cpufreq driver, such as intel_pstate.
                type: string
              settings:
                description: Each node setting in force, and its source.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: The field of a strategy, such as topology.pinning.
                      type: string
                    value:
                      description: Its value, as it would be typed after a flag.
                      type: string
                    source:
                      description: default, flag, clusterStrategy, nodeStrategies[NAME] or a
                        schedule.
                      type: string
              hardware:
                description: What the node can do, which admission compares objects with.
                type: object
                properties:
                  core:
                    description: The range of its cores. Absent without a cpufreq driver.
                    type: object
                    properties:
                      minKHz:
                        description: The lowest frequency.
                        type: integer
                      maxKHz:
                        description: The highest frequency.
                        type: integer
                  uncore:
                    description: The range of its uncore. Absent if that cannot be set.
                    type: object
                    properties:
                      minKHz:
                        description: The lowest frequency.
                        type: integer
                      maxKHz:
                        description: The highest frequency.
                        type: integer
                  idleStates:
                    description: The names of its idle states.
                    type: array
                    items:
                      type: string
                  metered:
                    description: Whether its CPU packages' energy is metered.
                    type: boolean
              experiment:
                description: >-
                  What the node measured in a PowerExperiment, until the operator has analysed
                  it.
                type: object
                properties:
                  run:
                    description: Identifies the experiment and its start.
                    type: string
                  rounds:
                    description: The power and the requests of each arm, in each round.
                    type: string
                  latency:
                    description: Each arm's histogram.
                    type: array
                    items:
                      type: string
                  workError:
                    description: Why some requests could not be counted.
                    type: string
              capacity:
                description: How many CPUs the node advertises, by profile.
                type: object
                additionalProperties:
                  type: integer
              objects:
                description: >-
                  The policy objects that apply on this node. The operator builds each object's
                  own status from these entries.
                type: array
                items:
                  type: object
                  properties:
                    kind:
                      description: The object's kind.
                      type: string
                    name:
                      description: The object's metadata.name.
                      type: string
                    uid:
                      description: The object's metadata.uid.
                      type: string
                    generation:
                      description: The metadata.generation that the agent has processed.
                      type: integer
                      format: int64
                    errors:
                      description: The problems that this node found with the object.
                      type: array
                      items:
                        type: string
