apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: powerprofiles.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: PowerProfile
    listKind: PowerProfileList
    plural: powerprofiles
    singular: powerprofile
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
          jsonPath: .spec.name
        - name: Min
          type: string
          jsonPath: .spec.min
        - name: Max
          type: string
          jsonPath: .spec.max
        - name: EPP
          type: string
          jsonPath: .spec.epp
        - name: Shared
          type: boolean
          jsonPath: .spec.shared
        - name: Governor
          type: string
          jsonPath: .spec.governor
          priority: 1
        - name: Capacity
          type: string
          jsonPath: .spec.cpuCapacity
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
            PowerProfile is a named set of CPU settings: frequency limits, governor, energy
            preference and idle states. Containers ask for it as the resource power.intel.com/NAME;
            workloads and schedules refer to it by name.
          type: object
          properties:
            apiVersion:
              description: >-
                The group and version: power.intel.com/v1.
              type: string
            kind:
              description: >-
                The kind of object: PowerProfile.
              type: string
            metadata:
              type: object
            spec:
              description: The settings, and where they are offered.
              type: object
              # Each rule lets stored values be: before 1.33 a server applies it to writes of the status too.
              x-kubernetes-validations:
                - message: min is above max
                  optionalOldSelf: true
                  rule: >-
                    !has(self.min) || !has(self.max) || type(self.min) != int || type(self.max) != int ||
                    self.max == 0 || self.min <= self.max ||
                    (oldSelf.hasValue() && oldSelf.value().?min.orValue(0) == int(self.min) &&
                     oldSelf.value().?max.orValue(0) == int(self.max))
              required: [name]
              properties:
                name:
                  description: >-
                    The name that pods, workloads and schedules use. Several objects may share it:
                    on each node the one named after the node wins, then the oldest.
                  type: string
                shared:
                  description: >-
                    If true, the profile is not advertised on nodes, so pods cannot ask for it.
                    Meant for the shared pool.
                  type: boolean
                min:
                  description: >-
                    The lowest frequency: a number in MHz, or a string such as "2.4GHz", "2400MHz",
                    "2400000kHz" or "40%" of each CPU's own range. Left out or 0, it is the
                    hardware's lowest, unless epp picks a preset.
                  x-kubernetes-int-or-string: true
                  minimum: 0
                  pattern: '(?i)^[0-9]+(\.[0-9]*)? *(%|[kmg]hz)?$'
                max:
                  description: >-
                    The highest frequency: a number in MHz, or a string such as "2.4GHz", "2400MHz",
                    "2400000kHz" or "40%" of each CPU's own range. Left out or 0, it is the
                    hardware's highest, unless epp picks a preset.
                  x-kubernetes-int-or-string: true
                  minimum: 0
                  pattern: '(?i)^[0-9]+(\.[0-9]*)? *(%|[kmg]hz)?$'
                epp:
                  description: >-
                    The energy-performance preference: performance, balance_performance,
                    balance_power or power. With neither min nor max it also picks a preset: a band
                    of 200 MHz that ends at 100%, 75% or 50% of the machine's range, in that order,
                    or for power the whole range. On hardware without the preference it gives a
                    warning, and the rest applies.
                  type: string
                  enum: [performance, balance_performance, balance_power, power, ""]
                governor:
                  description: >-
                    The cpufreq governor, from those the node offers. Left out, it is the one that
                    follows load: powersave under intel_pstate and amd-pstate-epp; elsewhere
                    schedutil or ondemand if offered, else unchanged.
                  type: string
                cpuCapacity:
                  description: >-
                    How many CPUs each node advertises for the profile: a number, or a share of its
                    online CPUs such as "75%". Left out, it is 40% if epp is performance, 60% if
                    balance_performance, 80% if balance_power, else 100%.
                  x-kubernetes-int-or-string: true
                  minimum: 0
                  pattern: '^[0-9]+((\.[0-9]*)? *%)?$'
                cstates:
                  description: >-
                    Idle states for the CPUs under this profile: names or maxLatencyUs, not both. A
                    CStates object beats it, state by state.
                  type: object
                  x-kubernetes-validations:
                    - message: give either names or maxLatencyUs, not both
                      optionalOldSelf: true
                      rule: >-
                        !has(self.names) || size(self.names) == 0 || !has(self.maxLatencyUs) ||
                        (oldSelf.hasValue() && oldSelf.value() == self)
                  properties:
                    names:
                      description: >-
                        Idle states by name: true enables a state and false disables it, as in {C6:
                        false}.
                      type: object
                      additionalProperties:
                        type: boolean
                    maxLatencyUs:
                      description: >-
                        Disables the states that take longer than this many microseconds to leave.
                        The others stay as they are.
                      type: integer
                      minimum: 0
                cpuScalingPolicy:
                  description: >-
                    Moves the frequency of each CPU that a container holds, between min and max, by
                    the load that the pod reports through DPDK's telemetry socket.
                  type: object
                  properties:
                    workloadType:
                      description: Where the load comes from. There is only polling-dpdk.
                      type: string
                      enum: [polling-dpdk]
                    samplePeriod:
                      description: How often the pod is asked, from 10ms, the default, to 1s.
                      type: string
                    cooldownPeriod:
                      description: >-
                        How long a CPU is left alone after a step; no less than samplePeriod. Left
                        out, the longer of that and 30ms.
                      type: string
                    targetUsage:
                      description: >-
                        The percentage of its cycles that a CPU should be busy; 80 if left out.
                      type: integer
                      minimum: 1
                      maximum: 100
                    allowedUsageDifference:
                      description: >-
                        How many points the usage may be off its target without a step; 5 if left
                        out.
                      type: integer
                      minimum: 0
                      maximum: 50
                    allowedFrequencyDifference:
                      description: The smallest step worth taking, in MHz; 25 if left out.
                      type: integer
                      minimum: 0
                    scalePercentage:
                      description: >-
                        How much of the way to the target one step goes, in percent; 50 if left out.
                      type: integer
                      minimum: 10
                      maximum: 200
                    fallbackFreqPercent:
                      description: >-
                        The frequency without telemetry, from 0 for the profile's min to 100, the
                        default, for its max.
                      type: integer
                      minimum: 0
                      maximum: 100
                nodeSelector:
                  description: >-
                    The nodes that have this profile, by label. Left out, all managed nodes do.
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
                              operator: {enum: [In, NotIn]}
                              values: {minItems: 1}
                          - properties:
                              operator: {enum: [Exists, DoesNotExist]}
                              values: {maxItems: 0}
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
                              What In and NotIn compare the label with. Leave it out for Exists and
                              DoesNotExist.
                            type: array
                            items:
                              type: string
            status:
              description: What became of the object. Written by the operator.
              type: object
              properties:
                id:
                  description: >-
                    Not used. Kept so that objects stored by Kubernetes Power Manager stay valid.
                  type: integer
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
                        description: >-
                          The name of the condition: Ready.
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
                errors:
                  description: >-
                    Problems with the object. One that nodes found ends with their names. An entry
                    that starts with "warning: " leaves Ready True.
                  type: array
                  items:
                    type: string
