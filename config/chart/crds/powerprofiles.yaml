# Generated from config/schema/power.yaml by scripts/generate; do not edit.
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
    shortNames: [pwp]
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
          PowerProfile is a named set of CPU settings: frequency limits, governor, energy preference
          and idle states. Containers ask for it as the resource power.intel.com/NAME; workloads
          and schedules refer to it by name.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: PowerProfile.'
            type: string
          metadata:
            type: object
          spec:
            description: The settings, and where they are offered.
            type: object
            x-kubernetes-validations:
            - message: min is above max
              optionalOldSelf: true
              rule: >-
                !has(self.min) || !has(self.max) || type(self.min) != int || type(self.max)
                != int || self.max == 0 || self.min <= self.max || (oldSelf.hasValue() && oldSelf.value().?min.orValue(0)
                == int(self.min) &&
                 oldSelf.value().?max.orValue(0) == int(self.max))
            required: [name]
            properties:
              name:
                description: >-
                  The name that pods, workloads and schedules use; metadata.name also resolves.
                  Of several objects that share it, a node takes the one named after the node,
                  else the oldest.
                type: string
              shared:
                description: >-
                  Keeps the profile from pods: it is not advertised, and a pod that asks for
                  it anyway is refused. Meant for the shared pool.
                type: boolean
              min:
                description: >-
                  The lowest frequency. A number is MHz. Strings are "2.4GHz", "2400MHz", "2400000kHz",
                  "2400", "40%" of the way from each CPU's lowest frequency to its highest,
                  or base, each CPU's highest frequency without turbo. Left out or 0, Wattle
                  asks for no floor and the driver's default holds, unless epp picks a preset.
                x-kubernetes-int-or-string: true
                minimum: 0
                pattern: (?i)^(base|[0-9]+(\.[0-9]*)? *(%|[kmg]hz)?)$
              max:
                description: >-
                  The highest frequency, in MHz or as a string like those of min. Left out or
                  0, Wattle asks for no ceiling, unless epp picks a preset.
                x-kubernetes-int-or-string: true
                minimum: 0
                pattern: (?i)^(base|[0-9]+(\.[0-9]*)? *(%|[kmg]hz)?)$
              epp:
                description: >-
                  The energy-performance preference: performance, balance_performance, balance_power
                  or power, or a number from 0 (fastest) to 255. With neither min nor max, a
                  name also picks a preset: a band of 200 MHz that ends at 100%, 75% or 50%
                  of the machine's range, in that order, or for power the whole range. On a
                  CPU without EPP, a name sets the energy-performance bias. Hardware with neither
                  gives a warning, and the rest applies. Range: 0 to 255.
                x-kubernetes-int-or-string: true
                minimum: 0
                maximum: 255
                pattern: >-
                  ^(performance|balance_performance|balance_power|power|25[0-5]|(2[0-4]|[01]?[0-9]?)[0-9])?$
              governor:
                description: >-
                  A cpufreq governor that the node offers. Left out, the one that follows load:
                  powersave under intel_pstate and amd-pstate-epp; elsewhere schedutil or ondemand
                  if offered, else unchanged. Scaled and nohz_full CPUs differ.
                type: string
              cpuCapacity:
                description: >-
                  CPUs advertised on each node: a number, or a share such as "75%", of at most
                  the online CPUs. Left out, 40%, 60% or 80% if epp is performance, balance_performance
                  or balance_power, else 100%. It never falls below what the node's unfinished
                  pods request, since a kubelet that restarts would fail them.
                x-kubernetes-int-or-string: true
                minimum: 0
                pattern: ^[0-9]+((\.[0-9]*)? *%)?$
              cstates:
                description: >-
                  Idle states of the profile's CPUs: names or maxLatencyUs, not both. A CStates
                  object beats it, state by state.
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
                      Idle states by name, as in {C6: false}; true enables and false disables.
                    type: object
                    additionalProperties:
                      type: boolean
                  maxLatencyUs:
                    description: >-
                      Keeps the CPUs out of the states that take longer than this many microseconds
                      to leave, and leaves the others alone.
                    type: integer
                    minimum: 0
              cpuScalingPolicy:
                description: >-
                  Moves the CPUs' frequency between min and max, by the load that a DPDK pod
                  reports or to hold a latency target.
                type: object
                properties:
                  workloadType:
                    description: >-
                      What to go by. The fields from cooldownPeriod to fallbackFreqPercent are
                      for polling-dpdk, and the last two for latency. Default: latency if that
                      field is given, else polling-dpdk.
                    type: string
                    enum: [polling-dpdk, latency]
                  samplePeriod:
                    description: >-
                      How often the pod is asked. Range: 10ms to 1s; for latency, 100ms to 1m.
                      Default: 10ms; for latency, 1s.
                    type: string
                  cooldownPeriod:
                    description: >-
                      How long a CPU is left alone after a step. Range: from samplePeriod. Default:
                      30ms, or samplePeriod if longer.
                    type: string
                  targetUsage:
                    description: >-
                      The percentage of its cycles that a CPU should be busy. Range: 1 to 100.
                      Default: 80.
                    type: integer
                    minimum: 1
                    maximum: 100
                  allowedUsageDifference:
                    description: >-
                      The dead band: how many points the usage may be on either side of the
                      target without a step. Range: 0 to 50. Default: 5.
                    type: integer
                    minimum: 0
                    maximum: 50
                  allowedFrequencyDifference:
                    description: 'The smallest step worth taking, in MHz. Default: 25.'
                    type: integer
                    minimum: 0
                  scalePercentage:
                    description: >-
                      How much of the way to the target one step goes, in percent. Range: 10
                      to 200. Default: 50.
                    type: integer
                    minimum: 10
                    maximum: 200
                  fallbackFreqPercent:
                    description: >-
                      The frequency without telemetry, from 0 for the profile's min to 100 for
                      its max. Range: 0 to 100. Default: 100.
                    type: integer
                    minimum: 0
                    maximum: 100
                  latency:
                    description: The target, and the histogram that it is held against.
                    type: object
                    required: [port, metric, target]
                    properties:
                      port:
                        description: >-
                          The port on which the pod serves its metrics, over plain HTTP. Range:
                          1 to 65535.
                        type: integer
                        minimum: 1
                        maximum: 65535
                      path:
                        description: 'The path of the metrics. Default: /metrics.'
                        type: string
                      metric:
                        description: The name of a histogram of requests' durations, in seconds.
                        type: string
                      quantile:
                        description: >-
                          The share of requests that must be within the target. Range: 0.5 to
                          0.9999. Default: 0.99.
                        type: number
                        example: 0.99
                      target:
                        description: >-
                          The longest that those requests may take, such as 5ms. Choose one
                          of the histogram's bounds. Range: up to 1m.
                        type: string
                        example: 5ms
                  observeOnly:
                    description: >-
                      Reports the ceiling that the target seems to allow, and sets none. Default:
                      false.
                    type: boolean
              nodeSelector:
                description: The nodes that have the profile. Left out, all managed nodes.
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
              id:
                description: >-
                  Never written. Kept so that objects stored by Kubernetes Power Manager stay
                  valid.
                type: integer
