# The power.intel.com/v1 API. From this file, scripts/generate writes config/crd/*.yaml, the chart's
# list of kinds and the docs' tables of fields. tests/unit/test_schema.c holds the C decoders to it.
#
# A field is an OpenAPI schema. Its description is Markdown, whose links start from docs/; the CRD
# gets it as plain text. These keywords are added, and never reach a CRD:
#
#   x-addition           KPM lacks the field and everything in it: † in the docs
#   x-default            the value that Wattle assumes; the API server does not fill it in
#   x-default-text       the same in words, where no value says it
#   x-range              the range in words, where `minimum` and `maximum` cannot say it
#   x-flag               the agent's flag that changes the default
#   x-optional-in-files  the CRD requires the field, as KPM's did, and the decoder does not
#   x-see                a link for the docs
#   x-page               the page that lists the fields inside this one; other pages link to it
#   x-type               the docs' name for the type, in place of rows for the fields inside
#   x-collapse           the docs only name the fields inside
#   x-same-as            fields inside that share one row, which says where they are described
#
# Every CEL rule accepts a value that is already stored, because before Kubernetes 1.33 the API
# server applies the rules to writes of the status too.

# The fields that every kind has in its status.
status: &status
  description: What became of the object. Written by the operator.
  type: object
  properties: &status-fields
    errors: &errors
      description: >-
        Problems with the object. One that nodes found ends in `(node a)` or
        `(5 nodes: a, b, c, ...)`. One that starts with `warning: ` leaves Ready true.
      type: array
      items: {type: string}
    observedGeneration:
      description: The `metadata.generation` that this status describes.
      type: integer
      format: int64
      x-addition: true
    conditions: &conditions
      description: >-
        One condition, `Ready`. It is `True` (Accepted) when there is no error, `False` (Refused)
        when there is one, and `Unknown` (Progressing) while a node still reports an older
        generation.
      type: array
      x-addition: true
      x-type: list
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [type]
      items:
        type: object
        required: [type, status]
        properties:
          type: {description: "The name of the condition: Ready.", type: string}
          status:
            description: Whether the condition holds.
            type: string
            enum: ["True", "False", Unknown]
          reason: {description: "The cause in one word, for programs.", type: string}
          message: {description: "The cause in a sentence, for people.", type: string}
          lastTransitionTime:
            description: When `status` last took another value.
            type: string
            format: date-time
          observedGeneration:
            description: The `metadata.generation` that the condition describes.
            type: integer
            format: int64

# What many fields have in common. Other anchors stand where their fragment is first used.
fragments:
  - &ready-column {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
  - &age-column {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
  - &message-column
    {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}

  - &strings {type: array, items: {type: string}}
  - &integers {type: array, items: {type: integer}}
  - &cpu-ids {type: array, items: {type: integer, minimum: 0}}
  - &labels {type: object, additionalProperties: {type: string}}
  - &name {type: string, maxLength: 253}
  - &timestamp {type: string, format: date-time}
  - &idle-states {type: object, additionalProperties: {type: boolean}, x-type: "`{state: bool}`"}
  - &unused Never written. Kept so that objects stored by Kubernetes Power Manager stay valid.

  - &node-selector
    type: object
    x-addition: true
    x-type: "[selector](#selecting-nodes)"
    x-kubernetes-map-type: atomic
    properties:
      matchLabels: &match-labels
        <<: *labels
        description: Labels that must all be present, with these values.
      matchExpressions: &match-expressions
        description: Tests on labels that must all pass.
        type: array
        items: &requirement
          type: object
          required: [key, operator]
          anyOf:
            - required: [values]
              properties:
                operator: {enum: [In, NotIn]}
                values: {minItems: 1}
            - properties:
                operator: {enum: [Exists, DoesNotExist]}
                values: {maxItems: 0}
          properties: &requirement-fields
            key: {description: The label to test., type: string}
            operator:
              description: &operators In, NotIn, Exists or DoesNotExist.
              type: string
              enum: [In, NotIn, Exists, DoesNotExist]
            values:
              <<: *strings
              description: >-
                What In and NotIn compare the label with. Leave it out for Exists and DoesNotExist.

  - &selector-or-name
    <<: *node-selector
    description: >-
      The nodes to act on; `{}` selects all. Left out, the node that the object is named after.

  - &priority
    description: >-
      Among objects that [compete](#layers), the one with the highest priority wins. Left out, 0.
    type: integer
    format: int32
    minimum: -2147483648
    maximum: 2147483647
    x-addition: true
  - &node-percent
    description: >-
      Acts on only this share of the selected nodes, chosen by a hash of their names. Raising it only
      adds nodes. Left out, all of them.
    type: integer
    minimum: 1
    maximum: 100
    x-addition: true

  - &containers
    type: array
    x-collapse: true
    items:
      type: object
      properties:
        name: {description: The container's name in its pod., type: string}
        id: {description: "The runtime's id for the container, once it has one.", type: string}
        pod: {description: The pod's name., type: string}
        exclusiveCpus:
          <<: *integers
          description: The CPUs that the kubelet granted to the container.
        powerProfile: {description: The container's profile., type: string}
        workload: {description: The generated PowerWorkload that lists the container., type: string}

  - &reserve
    type: object
    x-collapse: true
    x-default: {cpu: 4, memory: 5Gi}
    properties:
      cpu: &quantity
        description: CPUs, such as `4` or `500m`. Left out, 0.
        x-kubernetes-int-or-string: true
        minimum: 0
        pattern: '^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$'
      memory:
        <<: *quantity
        description: Bytes, such as `5Gi`. Left out, 0.

# Users write the kinds that have `policy: true`. Those are the ones in policy_kinds.def.
kinds:
  PowerConfig:
    plural: powerconfigs
    shortName: pwc
    policy: true
    description: >-
      PowerConfig turns power management on: it picks the nodes that run the agent, the base
      profiles to create and the node-wide settings. A cluster follows one; if there are several,
      the one with the highest priority wins, and then the oldest.
    columns:
      - {name: Profiles, type: string, jsonPath: .spec.powerProfiles}
      - {name: Turbo, type: boolean, jsonPath: .spec.clusterStrategy.turbo}
      - {name: Nodes, type: integer, jsonPath: .status.nodeCount}
      - {name: Selector, type: string, jsonPath: .spec.powerNodeSelector, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: The nodes to manage and their settings.
      type: object
      properties:
        powerNodeSelector:
          <<: *labels
          description: >-
            Labels that a managed node must all have. Empty or left out, every node is managed. A
            node that stops matching gets its original settings back.
        powerProfiles:
          <<: *strings
          description: >-
            Base profiles to generate: `performance`, `balance-performance`, `balance-power` or
            `power`. An existing PowerProfile of that name is left as it is; any other name must
            have one. Dropping a name removes the generated profile.
          maxItems: 256
        priority: *priority
        customDevices:
          <<: *strings
          description: >-
            Resources through which a device plugin hands out CPUs. If a [container](#pods) requests
            any, their total stands in for its `cpu` when that is compared with its request for a
            profile.
          maxItems: 256
        clusterStrategy:
          description: Node-wide settings for every managed node.
          type: object
          x-addition: true
          properties: &strategy-fields
            turbo:
              description: Turns turbo (boost) on or off.
              type: boolean
              x-default-text: as the node had it
            packagePowerLimitWatts:
              description: The long-term power limit of each CPU package.
              type: integer
              minimum: 1
              x-default-text: as the node had it
              x-see: energy.md#limiting-power
            packageBurstLimitWatts:
              description: The short-term power limit of each CPU package.
              type: integer
              minimum: 1
              x-default-text: as the node had it
              x-see: energy.md#limiting-power
            topology:
              description: NUMA topology and CPU pinning.
              type: object
              x-page: settings.md
              properties:
                publish:
                  description: >-
                    The API groups in which the node has a NodeResourceTopology: `k8s`
                    (topology.node.k8s.io) and `crane` (topology.crane.io).
                  type: array
                  maxItems: 2
                  items: {type: string, enum: [k8s, crane]}
                  x-default: []
                  x-see: topology.md#publishing
                pinning:
                  description: >-
                    Pins containers to CPUs through the container runtime, where the kubelet's CPU
                    manager policy is `none`.
                  type: boolean
                  x-default: false
                  x-see: topology.md#pinning
                defaultCPUPolicy:
                  description: For pods without the annotation `topology.crane.io/cpu-policy`.
                  type: string
                  enum: [none, exclusive, numa, immovable]
                  x-default: exclusive
                  x-flag: --default-cpu-policy
                nri:
                  description: >-
                    Has the container runtime ask the agent before it creates a container. `place`
                    gives the container its CPUs then. `observe` only tunes what others have placed.
                  # Not a string with choices, because kubectl reads an unquoted `off` as false.
                  x-kubernetes-preserve-unknown-fields: true
                  x-type: "`off`, `observe` or `place`"
                  x-default: "off"
                  x-see: nri.md
            reclaim:
              description: Offers what pods leave idle to `reclaimed_cores` pods.
              type: object
              x-page: settings.md
              properties:
                enableReclaim:
                  description: Turns reclaim on. Turning it off removes the resources and the pool.
                  type: boolean
                  x-default: false
                  x-flag: --enable-reclaim
                  x-see: reclaim.md
                powerProfile:
                  <<: *name
                  description: >-
                    The profile of the reclaim pool, which needs pinning. Without one, the pool's
                    CPUs keep the shared pool's.
                  x-default-text: none
                reservedResourceForAllocate:
                  <<: *reserve
                  description: What ordinary pods keep beyond their measured need.
                  x-flag: --reserved-resource-for-allocate
                minReclaimedResourceForAllocate:
                  <<: *reserve
                  description: The least headroom for reclaimed pods; for CPU, the smallest pool.
                  x-flag: --min-reclaimed-resource-for-allocate
                reservedResourceForReport:
                  <<: *reserve
                  description: What to take off the advertised figures.
                  x-default: {cpu: 0, memory: 0}
                  x-flag: --reserved-resource-for-report
                minReclaimedResourceForReport:
                  <<: *reserve
                  description: The least to advertise, even on a full node.
                  x-flag: --min-reclaimed-resource-for-report
        nodeStrategies:
          description: >-
            Settings for some of the nodes. A node takes each field from the first entry that
            selects the node and sets the field, else from `clusterStrategy`. A later entry that
            sets it too gets a warning.
          type: array
          x-addition: true
          items:
            description: A field's default holds only where `clusterStrategy` leaves it out too.
            type: object
            required: [nodeSelector]
            x-same-as:
              where: "`clusterStrategy`"
              fields: [turbo, packagePowerLimitWatts, packageBurstLimitWatts, topology, reclaim]
            properties:
              <<: *strategy-fields
              name: {description: What messages call this entry., type: string}
              nodeSelector:
                <<: *node-selector
                description: The nodes that take this entry; `{}` selects all.
    status:
      <<: *status
      properties:
        <<: *status-fields
        nodes:
          <<: *strings
          description: >-
            The selected nodes, up to the 250 oldest, because every agent receives this object.
            There is a PowerNode for each.
        nodeCount:
          description: How many nodes `powerNodeSelector` matches.
          type: integer
          x-addition: true

  PowerProfile:
    plural: powerprofiles
    shortName: pwp
    policy: true
    description: >-
      PowerProfile is a named set of CPU settings: frequency limits, governor, energy preference and
      idle states. Containers ask for it as the resource power.intel.com/NAME; workloads and
      schedules refer to it by name.
    columns:
      - {name: Profile, type: string, jsonPath: .spec.name}
      - {name: Min, type: string, jsonPath: .spec.min}
      - {name: Max, type: string, jsonPath: .spec.max}
      - {name: EPP, type: string, jsonPath: .spec.epp}
      - {name: Shared, type: boolean, jsonPath: .spec.shared}
      - {name: Governor, type: string, jsonPath: .spec.governor, priority: 1}
      - {name: Capacity, type: string, jsonPath: .spec.cpuCapacity, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: The settings, and where they are offered.
      type: object
      required: [name]
      x-kubernetes-validations:
        - message: min is above max
          optionalOldSelf: true
          rule: >-
            !has(self.min) || !has(self.max) || type(self.min) != int || type(self.max) != int ||
            self.max == 0 || self.min <= self.max ||
            (oldSelf.hasValue() && oldSelf.value().?min.orValue(0) == int(self.min) &&
             oldSelf.value().?max.orValue(0) == int(self.max))
      properties:
        name:
          description: >-
            The name that pods, workloads and schedules use; `metadata.name` also resolves. Of
            several objects that share it, a node takes the one named after the node, else the
            oldest.
          type: string
          x-optional-in-files: true
        shared:
          description: >-
            Keeps the profile from pods: it is not advertised, and a pod that asks for it anyway is
            refused. Meant for the shared pool.
          type: boolean
        min: &frequency
          description: >-
            The lowest frequency. A number is **MHz**. Strings † are `"2.4GHz"`, `"2400MHz"`,
            `"2400000kHz"`, `"2400"`, `"40%"` of the way from each CPU's lowest frequency to its
            highest, or [`base`](hardware.md#frequencies), each CPU's highest frequency without
            turbo. Left out or 0, Wattle asks for no floor and the driver's default holds, unless
            `epp` picks a preset.
          x-kubernetes-int-or-string: true
          minimum: 0
          pattern: '(?i)^(base|[0-9]+(\.[0-9]*)? *(%|[kmg]hz)?)$'
        max:
          <<: *frequency
          description: >-
            The highest frequency, in MHz or as a string like those of `min`. Left out or 0, Wattle
            asks for no ceiling, unless `epp` picks a preset.
        epp:
          description: >-
            The energy-performance preference: `performance`, `balance_performance`, `balance_power`
            or `power`, or † a number from 0 (fastest) to 255. With neither `min` nor `max`, a name
            also picks a [preset](#presets): a band of 200 MHz that ends at 100%, 75% or 50% of the
            machine's range, in that order, or for `power` the whole range. On a CPU without EPP, a
            name sets the [energy-performance bias](hardware.md#energy-preference). Hardware with
            neither gives a warning, and the rest applies.
          x-kubernetes-int-or-string: true
          minimum: 0
          maximum: 255
          pattern: '^(performance|balance_performance|balance_power|power|25[0-5]|(2[0-4]|[01]?[0-9]?)[0-9])?$'
        governor:
          description: >-
            A cpufreq governor that the node offers. Left out, the one that follows load:
            `powersave` under intel_pstate and amd-pstate-epp; elsewhere `schedutil` or `ondemand`
            if offered, else unchanged. [Scaled and `nohz_full` CPUs](hardware.md#governors) differ.
          type: string
        cpuCapacity:
          description: >-
            CPUs advertised on each node: a number, or a share such as `"75%"`, of at most the
            online CPUs. Left out, 40%, 60% or 80% if `epp` is `performance`, `balance_performance`
            or `balance_power`, else 100%. It never falls below what the node's unfinished pods
            request, since a kubelet that restarts would fail them.
          x-addition: true
          x-kubernetes-int-or-string: true
          minimum: 0
          pattern: '^[0-9]+((\.[0-9]*)? *%)?$'
        cstates:
          description: >-
            Idle states of the profile's CPUs: `names` or `maxLatencyUs`, not both. A CStates object
            beats it, state by state.
          type: object
          x-addition: true
          x-kubernetes-validations:
            - message: give either names or maxLatencyUs, not both
              optionalOldSelf: true
              rule: >-
                !has(self.names) || size(self.names) == 0 || !has(self.maxLatencyUs) ||
                (oldSelf.hasValue() && oldSelf.value() == self)
          properties:
            names:
              <<: *idle-states
              description: >-
                Idle states by name, as in `{C6: false}`; `true` enables and `false` disables.
            maxLatencyUs:
              description: >-
                Keeps the CPUs out of the states that take longer than this many microseconds to
                leave, and leaves the others alone.
              x-see: hardware.md#resume-latency
              type: integer
              minimum: 0
        cpuScalingPolicy:
          description: >-
            Moves the CPUs' frequency between `min` and `max`, by the load that a DPDK pod reports or
            to hold [a latency target](latency.md).
          type: object
          x-addition: true
          x-page: scaling.md#fields
          properties:
            workloadType:
              description: >-
                What to go by. The fields from `cooldownPeriod` to `fallbackFreqPercent` are for
                `polling-dpdk`, and the last two for `latency`.
              type: string
              enum: [polling-dpdk, latency]
              x-default: polling-dpdk
              x-default-text: "`latency` if that field is given, else `polling-dpdk`"
            samplePeriod:
              description: How often the pod is asked.
              type: string
              x-default: 10ms
              x-default-text: "`10ms`; for `latency`, `1s`"
              x-range: "`10ms` to `1s`; for `latency`, `100ms` to `1m`"
            cooldownPeriod:
              description: How long a CPU is left alone after a step.
              type: string
              x-default: 30ms
              x-default-text: "`30ms`, or `samplePeriod` if longer"
              x-range: from `samplePeriod`
            targetUsage:
              description: The percentage of its cycles that a CPU should be busy.
              type: integer
              minimum: 1
              maximum: 100
              x-default: 80
            allowedUsageDifference:
              description: >-
                The dead band: how many points the usage may be on either side of the target without
                a step.
              type: integer
              minimum: 0
              maximum: 50
              x-default: 5
            allowedFrequencyDifference:
              description: The smallest step worth taking, in MHz.
              type: integer
              minimum: 0
              x-default: 25
            scalePercentage:
              description: How much of the way to the target one step goes, in percent.
              type: integer
              minimum: 10
              maximum: 200
              x-default: 50
            fallbackFreqPercent:
              description: >-
                The frequency without telemetry, from 0 for the profile's `min` to 100 for its
                `max`.
              type: integer
              minimum: 0
              maximum: 100
              x-default: 100
            latency:
              description: The target, and the histogram that it is held against.
              type: object
              x-page: latency.md#fields
              required: [port, metric, target]
              properties:
                port: &metrics-port
                  description: The port on which the pod serves its metrics, over plain HTTP.
                  type: integer
                  minimum: 1
                  maximum: 65535
                path: &metrics-path
                  description: The path of the metrics.
                  type: string
                  x-default: /metrics
                metric:
                  description: The name of a histogram of requests' durations, in seconds.
                  type: string
                quantile:
                  description: The share of requests that must be within the target.
                  type: number
                  x-default: 0.99
                  x-range: 0.5 to 0.9999
                  example: 0.99
                target:
                  description: >-
                    The longest that those requests may take, such as `5ms`. Choose one of the
                    histogram's bounds.
                  type: string
                  x-range: up to `1m`
                  example: 5ms
            observeOnly:
              description: Reports the ceiling that the target seems to allow, and sets none.
              type: boolean
              x-default: false
        nodeSelector:
          <<: *node-selector
          description: The nodes that have the profile. Left out, all managed nodes.
        nodePercent: *node-percent
        priority: *priority
    status:
      <<: *status
      properties:
        <<: *status-fields
        id: {description: *unused, type: integer}

  PowerWorkload:
    plural: powerworkloads
    shortName: pww
    policy: true
    description: >-
      PowerWorkload gives a profile to the shared pool (allCores), to a fixed list of CPUs
      (workloadNodes.cpuIds) or to selected pods (pods). The operator also generates workloads named
      PROFILE-NODE, which only list the containers that use a profile.
    columns:
      - {name: Profile, type: string, jsonPath: .spec.powerProfile}
      - {name: Shared, type: boolean, jsonPath: .spec.allCores}
      - {name: Node, type: string, jsonPath: ".status.node:"}
      - {name: CPUs, type: string, jsonPath: .spec.workloadNodes.cpuIds, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: The CPUs and their profile.
      type: object
      required: [name]
      properties:
        name:
          description: By convention the same as `metadata.name`.
          type: string
          x-optional-in-files: true
        powerProfile:
          <<: *name
          description: The profile for the shared pool, for `workloadNodes.cpuIds` or for `pods`.
        allCores:
          description: >-
            Makes this the shared pool: every CPU that is neither reserved nor exclusive. A node has
            one shared pool.
          type: boolean
        reservedCPUs:
          description: >-
            CPUs kept out of the shared pool, each an id or a group such as
            `{cores: [0, 1], powerProfile: performance}`. A bare id, or a group without a valid
            profile, is not touched. Groups must not overlap, though a node refuses only an overlap
            with a group that has a profile.
          type: array
          x-type: list of int or `{cores*, powerProfile}`
          items:
            description: >-
              A CPU id, or an object with `cores` (a list of CPU ids) and an optional
              `powerProfile`.
            x-kubernetes-preserve-unknown-fields: true
        reserveSystemCPUs:
          description: >-
            With `allCores`, also keeps the CPUs that the kubelet reserves out of the pool, whichever
            they are on each node. They stay untouched, unless a group in `reservedCPUs` names them.
          type: boolean
          x-addition: true
        pods:
          description: >-
            The pods that run under `powerProfile`, with no change to their manifests. It needs
            `namespaces`, `labels` or both, and excludes `allCores` and `workloadNodes.cpuIds`.
          type: object
          x-addition: true
          x-see: pools.md
          minProperties: 1
          properties: &pod-selector-fields
            namespaces:
              <<: *strings
              description: The pods' namespaces. Left out, any.
            labels:
              <<: *node-selector
              description: The pods' labels. Left out, any.
        cpus:
          description: Bounds on the size of the pool in which the selected pods run on each node.
          type: object
          x-addition: true
          properties:
            min:
              description: >-
                The pool has at least this many CPUs, even on a node without a selected pod. Left
                out, 0.
              type: integer
              minimum: 0
              maximum: 4096
            max:
              description: >-
                The pool never has more. With 0 there is no pool, and only containers that hold
                exclusive CPUs take the profile. Left out, no bound.
              type: integer
              minimum: 0
              maximum: 4096
        shedPriority:
          <<: *priority
          description: >-
            Under a power limit, pools with a lower one are slowed first. Left out, 0.
          x-see: budgets.md#who-yields-on-a-node
        powerNodeSelector:
          <<: *labels
          description: >-
            Labels that a node must all have. With no selector and no `workloadNodes.name`, the
            workload acts on every managed node.
        nodeSelector:
          <<: *node-selector
          description: The nodes to act on. If `powerNodeSelector` is given too, both must match.
        nodePercent: *node-percent
        priority: *priority
        workloadNodes:
          description: One node, and CPUs to tune.
          type: object
          properties:
            name:
              <<: *name
              description: The node to act on.
            cpuIds:
              <<: *cpu-ids
              description: >-
                Fixed CPUs that take `powerProfile`, unless a container holds them under a profile
                of its own. In a generated workload, the CPUs of its containers.
            containers:
              <<: *containers
              description: >-
                In a generated workload, the containers that use the profile on the node. Writing it
                changes nothing.
              x-type: "[containers](#powernode)"
    status:
      <<: *status
      properties:
        <<: *status-fields
        "node:":
          description: >-
            The node, if exactly one uses the workload. The colon is part of the field's name.
          type: string

  CStates:
    plural: cstates
    shortName: cst
    policy: true
    description: >-
      CStates enables and disables idle states, by pool and by CPU. States go by the names that the
      node's cpuidle driver gives them, such as C1E or C6; a name that the node lacks refuses the
      object.
    columns:
      - {name: Shared Pool, type: string, jsonPath: .spec.sharedPoolCStates}
      - {name: Exclusive Pools, type: string, jsonPath: .spec.exclusivePoolCStates, priority: 1}
      - {name: Selector, type: string, jsonPath: .spec.nodeSelector, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: >-
        The states to set. One that is not named follows the CPU's profile, or stays as the node had
        it.
      type: object
      properties:
        sharedPoolCStates: &shared-pool-cstates
          <<: *idle-states
          description: >-
            Idle states of the shared pool, which must exist, as in `{C6: false}`; `true` enables
            and `false` disables.
        exclusivePoolCStates:
          <<: &exclusive-pool-cstates
            description: >-
              Idle states by profile, as in `{performance: {C6: false}}`. They cover the CPUs that
              containers and hand-written workloads hold under that profile, but not reserved
              groups.
            type: object
            x-type: "`{profile: {state: bool}}`"
            additionalProperties: *idle-states
          maxProperties: 256
        individualCoreCStates:
          <<: &individual-core-cstates
            description: >-
              Idle states of single CPUs, in any pool or none, by id in quotes, as in
              `{"5": {C6: false}}`. For each state named, this beats the entry of the CPU's pool.
            type: object
            x-type: '`{"cpu": {state: bool}}`'
            additionalProperties: *idle-states
          x-kubernetes-validations:
            - message: each key must be one CPU's number
              optionalOldSelf: true
              rule: >-
                self.all(cpu, cpu.matches('^(0|[1-9][0-9]*)$')) ||
                (oldSelf.hasValue() && oldSelf.value() == self)
        nodeSelector: *selector-or-name
        nodePercent: *node-percent
        priority: *priority
    status: *status

  Uncore:
    plural: uncores
    shortName: unc
    policy: true
    description: >-
      Uncore limits the uncore clock (last-level cache and interconnect) of Intel processors. Values
      are in kHz, round down to 100 MHz, and must lie between the die's initial_min_freq_khz and
      initial_max_freq_khz.
    columns:
      - {name: Min kHz, type: integer, jsonPath: .spec.sysMin}
      - {name: Max kHz, type: integer, jsonPath: .spec.sysMax}
      - {name: Selector, type: string, jsonPath: .spec.nodeSelector, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: >-
        The limits. An entry for a die beats one for its package, which beats sysMin and sysMax.
      type: object
      x-kubernetes-validations:
        - message: sysMin is above sysMax
          optionalOldSelf: true
          rule: >-
            !has(self.sysMin) || !has(self.sysMax) || self.sysMax < 100000 ||
            self.sysMin / 100000 <= self.sysMax / 100000 ||
            (oldSelf.hasValue() && oldSelf.value().?sysMin.orValue(0) == self.sysMin &&
             oldSelf.value().?sysMax.orValue(0) == self.sysMax)
      properties:
        sysMin:
          description: The lowest uncore frequency of every die, in kHz. May stand without `sysMax`.
          type: integer
          minimum: 0
        sysMax:
          description: The highest uncore frequency of every die, in kHz. May stand without `sysMin`.
          type: integer
          minimum: 0
        dieSelector:
          description: >-
            Limits for single packages or dies. One that does not exist is reported, and the rest
            applies.
          type: array
          x-kubernetes-validations:
            - message: an entry's min is above its max
              optionalOldSelf: true
              rule: >-
                self.all(die, die.max < 100000 || die.min / 100000 <= die.max / 100000) ||
                (oldSelf.hasValue() && oldSelf.value() == self)
          items:
            type: object
            required: [package, min, max]
            properties:
              package: {description: The id of the package (socket)., type: integer, minimum: 0}
              die:
                description: >-
                  A die of that package, by [the kernel's id](hardware.md#uncore) or else counted from
                  0 within the package. Left out, all of them.
                type: integer
                minimum: 0
              min: {description: "The lowest uncore frequency, in kHz.", type: integer, minimum: 0}
              max: {description: "The highest uncore frequency, in kHz.", type: integer, minimum: 0}
        nodeSelector: *selector-or-name
        nodePercent: *node-percent
        priority: *priority
    status: *status

  TimeOfDay:
    plural: timeofdays
    shortName: tod
    policy: true
    description: >-
      TimeOfDay changes the shared pool's profile, idle states, turbo and the profiles of pods by
      the clock. It is an overlay that edits no other object: for each setting, the entry that set
      it most recently is in force.
    columns:
      - {name: Zone, type: string, jsonPath: .spec.timeZone}
      - {name: Profile, type: string, jsonPath: .status.powerProfile}
      - {name: Last, type: string, jsonPath: .status.lastSchedule}
      - {name: Next, type: string, jsonPath: .status.nextSchedule}
      - {name: Next At, type: string, jsonPath: .status.nextScheduleTime, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: The schedule, and where it acts.
      type: object
      required: [schedule]
      properties:
        timeZone: &time-zone
          description: >-
            An IANA time zone, such as `Europe/Dublin`. Left out, UTC. An unknown one refuses the
            object.
          type: string
          pattern: '^[-+/\w]*$'
        schedule:
          description: >-
            The entries, in any order. A setting stays until its entry ends or another entry sets it,
            past midnight too.
          type: array
          maxItems: 256
          items:
            type: object
            required: [time]
            properties:
              time:
                description: >-
                  When to switch, on the 24-hour clock: `"9:00"`, `"21:30"` or `"21:30:15"`. Wattle
                  and kubectl need no quotes, but some YAML tools read `9:00` as a number. A time
                  that daylight saving skips fires at the jump; one that it repeats fires the first
                  time only.
                type: string
                pattern: &time-pattern '^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$'
              until: &until
                description: >-
                  When the entry ends, written like `time`: the next such time after it fired, on the
                  next day if need be. It must differ from `time`. Left out, the entry lasts until
                  another replaces it.
                type: string
                pattern: *time-pattern
                x-addition: true
              days: &days
                description: >-
                  The days on which to switch, in the time zone: `Mon` to `Sun` or full names, in
                  any letter case. Left out, every day.
                type: array
                x-addition: true
                items: {type: string, pattern: "(?i)^(sun|mon|tue|wed|thu|fri|sat)[a-z]*$"}
              powerProfile:
                <<: *name
                description: The profile that the shared pool takes.
              cState: &scheduled-cstates
                description: >-
                  The three maps of [CStates](#cstates). They stand in for the whole spec of the
                  node's CStates object.
                type: object
                x-type: object
                properties:
                  sharedPoolCStates: *shared-pool-cstates
                  exclusivePoolCStates: *exclusive-pool-cstates
                  individualCoreCStates: *individual-core-cstates
              pods: &scheduled-pods
                description: >-
                  Pods that ask for a profile, and that the label selector `labels` matches, run
                  under the profile `target` instead. Other pods are not affected, and no pod is
                  edited.
                type: array
                x-collapse: true
                items:
                  type: object
                  required: [labels, target]
                  properties:
                    labels:
                      description: The pods to retarget, by label.
                      type: object
                      x-kubernetes-map-type: atomic
                      properties:
                        matchLabels: *match-labels
                        matchExpressions:
                          <<: *match-expressions
                          items:
                            <<: *requirement
                            properties:
                              <<: *requirement-fields
                              operator: {description: *operators, type: string}
                    target: {description: The profile that their exclusive CPUs take., type: string}
              turbo: &scheduled-turbo
                description: >-
                  Turns turbo on or off for the whole node, over the PowerConfig's strategies.
                type: boolean
                x-addition: true
              packagePowerLimitWatts: &scheduled-power-limit
                description: >-
                  The long-term [power limit](energy.md#limiting-power) of each CPU package, over
                  the PowerConfig's strategies.
                type: integer
                minimum: 1
                x-addition: true
        reservedCPUs: &scheduled-reserved-cpus
          <<: *cpu-ids
          description: >-
            If no shared PowerWorkload covers the node, the schedule's profile makes a shared pool
            from all CPUs but these.
        nodeSelector: *selector-or-name
        nodePercent: *node-percent
        priority: *priority
    status:
      <<: *status
      properties:
        <<: *status-fields
        lastSchedule:
          description: The `time` of the entry that fired last, as the schedule spells it.
          type: string
        nextSchedule:
          description: The `time` of the entry that fires next, as the schedule spells it.
          type: string
        lastScheduleTime:
          <<: *timestamp
          description: The moment of the last switch.
          x-addition: true
        nextScheduleTime:
          <<: *timestamp
          description: The moment of the next switch.
          x-addition: true
        powerProfile:
          description: The profile that the schedule now gives the shared pool.
          type: string

  TimeOfDayCronJob:
    plural: timeofdaycronjobs
    shortName: todcj
    policy: true
    description: >-
      TimeOfDayCronJob is a single schedule entry. One that you write acts on every managed node.
      The operator also generates one for each entry of a TimeOfDay on each node, for display only.
    columns:
      - {name: Hour, type: integer, jsonPath: .spec.hour}
      - {name: Minute, type: integer, jsonPath: .spec.minute}
      - {name: Second, type: integer, jsonPath: .spec.second, priority: 1}
      - {name: Zone, type: string, jsonPath: .spec.timeZone}
      - {name: Profile, type: string, jsonPath: .spec.profile}
      - {name: Days, type: string, jsonPath: .spec.days, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: When to switch, and to what.
      type: object
      required: [hour, minute, timeZone, profile]
      x-same-as:
        where: "[TimeOfDay](#timeofday)"
        fields: [until, days, cState, pods, turbo, packagePowerLimitWatts, reservedCPUs]
      properties:
        hour: {description: The hour., type: integer, minimum: 0, maximum: 23}
        minute: {description: The minute., type: integer, minimum: 0, maximum: 59}
        second: {description: "The second, or 0 if left out.", type: integer, minimum: 0, maximum: 59}
        timeZone:
          <<: *time-zone
          description: >-
            An IANA time zone, such as `Europe/Dublin` or `UTC`. An unknown one refuses the object.
        profile:
          <<: *name
          description: The profile that the shared pool takes, or `""` to leave the pool alone.
          x-optional-in-files: true
        until: *until
        days: *days
        cState: *scheduled-cstates
        pods: *scheduled-pods
        turbo: *scheduled-turbo
        packagePowerLimitWatts: *scheduled-power-limit
        reservedCPUs: *scheduled-reserved-cpus
    status:
      <<: *status
      properties:
        <<: *status-fields
        lastScheduleTime:
          <<: *timestamp
          description: When a hand-written job last fired.
        lastSuccessfulTime:
          <<: *timestamp
          description: *unused
        active:
          description: *unused
          type: array
          x-type: list
          items:
            description: A reference to an object.
            type: object
            x-kubernetes-map-type: atomic
            properties:
              apiVersion: {description: The object's group and version., type: string}
              kind: {description: The object's kind., type: string}
              namespace: {description: The object's namespace., type: string}
              name: {description: The object's name., type: string}
              uid: {description: The object's UID., type: string}
              resourceVersion: {description: The object's resource version., type: string}
              fieldPath: {description: The part of the object that is meant., type: string}

  PowerExperiment:
    plural: powerexperiments
    shortName: pwx
    policy: true
    description: >-
      PowerExperiment measures what a profile saves. The CPUs that a PowerWorkload covers alternate
      between two arms, and the energy of the nodes' CPU packages is compared. It runs once; to run it
      again, delete it and create it anew.
    columns:
      - {name: Workload, type: string, jsonPath: .spec.workload}
      - {name: Phase, type: string, jsonPath: .status.phase}
      - {name: Verdict, type: string, jsonPath: .status.result.verdict}
      - {name: Saving %, type: number, jsonPath: .status.result.savingPercent}
      - {name: Low %, type: number, jsonPath: .status.result.lowPercent}
      - {name: High %, type: number, jsonPath: .status.result.highPercent}
      - {name: Package W, type: number, jsonPath: .status.result.savingWatts}
      - {name: Work, type: string, jsonPath: .status.result.work}
      - {name: Ends, type: string, jsonPath: .status.endTime, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: The arms, and how long to compare them. An edit aborts a running experiment.
      type: object
      required: [workload]
      properties:
        workload:
          <<: *name
          description: The `metadata.name` of the PowerWorkload whose CPUs alternate.
        nodeSelector:
          <<: *node-selector
          description: The nodes that take part. Left out, every node of that workload.
        baseline:
          <<: *name
          description: The profile to compare with. Left out, the machine's original settings.
        candidate:
          <<: *name
          description: The profile to try. Left out, the workload's own.
        block:
          description: How long each arm is in force at a time, from `1s` up. Left out, `5m`.
          type: string
        washout:
          description: >-
            The start of each block, which is not measured. Left out, `30s`, or half of a block that
            is shorter than a minute.
          type: string
        duration:
          description: >-
            How long the experiment runs, from four blocks up to `2160h`. Left out, `24h`.
          type: string
        work:
          description: >-
            A count of the requests that the nodes serve. It takes the load's swings out of the
            result, and a histogram adds the latency to it.
          type: object
          required: [port, metric]
          properties:
            pods:
              description: The pods that export it. Left out, those that the workload selects.
              type: object
              minProperties: 1
              properties: *pod-selector-fields
            port: *metrics-port
            path: *metrics-path
            metric:
              description: The name of a counter of requests, or of a histogram of their seconds.
              type: string
    status:
      <<: *status
      properties:
        <<: *status-fields
        phase:
          description: "`Running`, `Finished` or `Aborted`. Absent while it cannot start yet."
          type: string
        startTime: {<<: *timestamp, description: When the first block begins.}
        endTime: {<<: *timestamp, description: When the last block ends.}
        startedGeneration:
          description: The `metadata.generation` that is run.
          type: integer
          format: int64
        subjects:
          description: The generations of the workload and the profiles. An edit of one aborts it.
          type: string
        result:
          description: What was measured, once it has finished.
          type: object
          properties:
            verdict:
              description: >-
                `Saves` or `Costs` if the interval leaves out 0, else `Inconclusive`. Serving fewer
                requests is no saving.
              type: string
            savingPercent:
              description: The share of the packages' energy that the candidate saves.
              type: number
            lowPercent: {description: The lower end of its 95% interval., type: number}
            highPercent: {description: The upper end., type: number}
            savingWatts: {description: "The saving in watts, on all nodes together.", type: number}
            pairs: {description: How many pairs of blocks counted., type: integer}
            nodeCount: {description: How many nodes did., type: integer}
            baseline: &arm-result
              description: The means under the baseline. The last two need `work`.
              type: object
              x-collapse: true
              properties:
                watts: {description: The packages' power., type: number}
                requestsPerSecond: {description: The requests served., type: number}
                p99Seconds: {description: "Their 99th percentile, from the buckets.", type: number}
            candidate: {<<: *arm-result, description: The same under the candidate.}
            work: {description: Those requests and latencies in a few words., type: string}
            notes: {<<: *strings, description: "What was metered, and what was left out."}

  PowerBudget:
    plural: powerbudgets
    shortName: pwb
    policy: true
    description: >-
      PowerBudget shares watts among a group of nodes, by moving the power limits of their CPU
      packages to where the load is. The limits never add up to more than the budget.
    columns:
      - {name: Watts, type: integer, jsonPath: .spec.watts}
      - {name: Granted, type: integer, jsonPath: .status.grantedWatts}
      - {name: Used, type: integer, jsonPath: .status.usedWatts}
      - {name: Nodes, type: integer, jsonPath: .status.nodeCount}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: The members, and what they may draw together.
      type: object
      required: [nodeSelector, watts]
      properties:
        nodeSelector:
          <<: *node-selector
          description: The members, up to 1,000. Of two budgets that select a node, the newer is refused.
        watts: &budget-watts
          description: For all the members' CPU packages together.
          type: integer
          minimum: 1
          maximum: 100000000
        nodeMinWatts:
          <<: *budget-watts
          description: No member gets less. Left out, the lowest valid limit of its packages.
        releasedNodes:
          <<: *strings
          description: >-
            Silent or deleted members that are known to be off, so that their watts may be given away.
        period:
          description: How often the watts are shared out, from `1s` to `1h`. Left out, `5s`.
          type: string
    status:
      <<: *status
      properties:
        <<: *status-fields
        conditions:
          <<: *conditions
          description: >-
            One condition, `Ready`. It is `True` while every member has confirmed a limit, and the
            limits add up to no more than `watts`.
        nodeCount: {description: How many members there are., type: integer}
        grantedWatts: {description: The sum of their grants., type: integer}
        usedWatts: {description: What they last reported to draw., type: integer}
        inForce:
          description: The last good `spec`.
          type: object
          x-kubernetes-preserve-unknown-fields: true
        members:
          description: The ledger. A grant is recorded here before its node learns of it.
          type: array
          x-collapse: true
          items:
            type: object
            properties:
              node: {description: The member's name., type: string}
              grantedWatts: {description: Its latest grant. Absent before the first., type: integer}
              reservedWatts:
                description: >-
                  The most that it can have until it confirms that grant. Absent if it may have no
                  limit.
                type: integer
              ratedWatts: {description: What it can draw without a limit., type: integer}
              issued:
                description: When the entry last changed, in Unix milliseconds.
                type: integer
                format: int64

  PowerShare:
    plural: powershares
    shortName: pws
    policy: false
    description: >-
      PowerShare is one node's part in a PowerBudget, and is named after the node. The operator
      creates it, and the node's agent reports its demand and confirms its limit in the status.
    columns:
      - {name: Budget, type: string, jsonPath: .spec.budget}
      - {name: Used, type: integer, jsonPath: .status.usedWatts}
      - {name: Wanted, type: integer, jsonPath: .status.wantedWatts}
      - {name: Error, type: string, jsonPath: .status.error, priority: 1}
      - *age-column
    spec:
      description: Written by the operator.
      type: object
      properties:
        budget: {<<: *name, description: The PowerBudget that the node is a member of.}
    status:
      description: Written by the node's agent, and only when a figure has changed notably.
      type: object
      properties:
        confirmed:
          description: The `issued` of the latest grant that the node has stored and read back.
          type: integer
          format: int64
        usedWatts: {description: What its packages draw., type: integer}
        wantedWatts: {description: "That and a margin, or more if a limit holds them back.", type: integer}
        minWatts: {description: The lowest limit that they take., type: integer}
        maxWatts: {description: The highest that is of use to them., type: integer}
        ratedWatts: {description: What they can draw without a limit., type: integer}
        error: {description: Why they cannot be limited., type: string, maxLength: 640}

  PowerNode:
    plural: powernodes
    shortName: pwn
    policy: false
    description: >-
      PowerNode is the report of one managed node, and has its name. The operator creates it and the
      node's agent fills it in, spec included; editing it tunes nothing.
    columns:
      - {name: Driver, type: string, jsonPath: .status.driver}
      - {name: CPUs, type: integer, jsonPath: .status.summary.cpuCount}
      - {name: Shared CPUs, type: integer, jsonPath: .status.summary.sharedCPUs}
      - {name: Shared Profile, type: string, jsonPath: .status.summary.sharedProfile}
      - {name: Shared MHz, type: string, jsonPath: .status.summary.sharedMHz}
      - {name: Tuned Pods, type: integer, jsonPath: .status.summary.tunedPods}
      - {name: Untouched, type: string, jsonPath: .spec.unaffectedCores, priority: 1}
      - {name: Capacity, type: string, jsonPath: .status.capacity, priority: 1}
      - *ready-column
      - *age-column
      - *message-column
    spec:
      description: >-
        The pools in force, in the text form of Kubernetes Power Manager. Frequencies are in kHz.
      type: object
      properties:
        nodeName: {description: The node that the report is about., type: string}
        customDevices:
          <<: *strings
          description: A copy of the PowerConfig's `customDevices`.
        powerProfiles:
          <<: *strings
          description: "The node's profiles, each as `NAME: MAX || MIN || EPP`."
        powerWorkloads:
          <<: *strings
          description: "The exclusive pools, each as `PROFILE: PROFILE || CPULIST`."
        sharedPool:
          description: The shared pool, as `PROFILE || MAX || MIN || CPULIST`.
          type: string
        reservedPools:
          <<: *strings
          description: The reserved groups that have a profile, each as `MAX || MIN || CPULIST`.
        unaffectedCores:
          description: The CPUs that have no profile, such as `0-1,56`.
          type: string
        powerContainers:
          <<: *containers
          description: The containers that hold CPUs under a profile.
    status:
      description: The state of the node. Written by its agent.
      type: object
      properties:
        <<: *status-fields
        errors:
          <<: *errors
          description: >-
            Problems of the node itself. One that starts with `warning: ` leaves Ready true.
        conditions:
          <<: *conditions
          description: >-
            One condition, `Ready`. It is `True` (Applied) when the node is tuned as planned, and
            `False` (NotApplied) when it is not. The operator makes it `Unknown` while the node has
            no live agent.
        powerNodeCPUState:
          description: Who has which CPUs.
          type: object
          properties:
            sharedPool:
              <<: *integers
              description: The CPUs in the shared pool.
            reclaimPool:
              <<: *integers
              description: The CPUs in the [reclaim pool](reclaim.md), while it has a profile.
              x-addition: true
            guaranteedPods:
              description: The pods that hold CPUs under a profile.
              type: array
              x-collapse: true
              items:
                type: object
                properties:
                  node: {description: The pod's node., type: string}
                  name: {description: The pod's name., type: string}
                  namespace: {description: The pod's namespace., type: string}
                  uid: {description: The pod's UID., type: string}
                  containers:
                    <<: *containers
                    description: The pod's containers that hold CPUs under a profile.
        pools:
          description: >-
            Who has each CPU, and with which profile. Each online CPU is in one entry. Containers
            that have one profile for the same reason share an entry, which then has no `owner`.
            [`wattle explain`](commands.md#status-and-explain) puts these into words.
          type: array
          x-addition: true
          x-collapse: true
          items:
            type: object
            properties:
              cpus: {description: "The CPUs, such as 2-55,58.", type: string}
              pool:
                description: container, workload, reserved, pods, reclaim, shared or unclaimed.
                type: string
              owner: &reference
                description: The pod or the object that claims the CPUs.
                type: object
                properties:
                  kind: {description: Its kind., type: string}
                  namespace: {description: "Its namespace, if it is a pod.", type: string}
                  name: {description: Its name., type: string}
              container: {description: "The container that holds them, if it has no profile.", type: string}
              selectedBy:
                description: The PowerWorkload that chose the container's profile by `pods`.
                type: string
              profile: {description: The name of the profile in force., type: string}
              profileObject: {<<: *reference, description: The PowerProfile that has that name here.}
              schedule: {<<: *reference, description: The schedule that chose the profile.}
              experiment: {<<: *reference, description: The experiment that chose it for a block.}
              advisor: {description: The advisor that chose the profile., type: string}
              narrowedBy: {description: What sets the frequency within the profile., type: string}
              minKHz: {description: The profile's lowest frequency on this node., type: integer}
              maxKHz: {description: The profile's highest frequency on this node., type: integer}
              epp: {description: The profile's energy preference., type: string}
        summary:
          description: The columns of `kubectl get powernodes`.
          type: object
          x-addition: true
          x-collapse: true
          properties:
            cpuCount: {description: How many CPUs are online., type: integer}
            sharedCPUs: {description: How many are in the shared pool., type: integer}
            sharedProfile: {description: The shared pool's profile., type: string}
            sharedMHz: {description: "Its range, such as 1000-2700.", type: string}
            tunedPods: {description: How many pods hold CPUs under a profile., type: integer}
        driver:
          description: The node's cpufreq driver, such as `intel_pstate`.
          type: string
          x-addition: true
        settings:
          description: Each [node setting](settings.md) in force, and its source.
          type: array
          x-addition: true
          x-collapse: true
          items:
            type: object
            properties:
              name: {description: "The field of a strategy, such as topology.pinning.", type: string}
              value: {description: "Its value, as it would be typed after a flag.", type: string}
              source:
                description: default, flag, clusterStrategy, nodeStrategies[NAME] or a schedule.
                type: string
        hardware:
          description: What the node can do, which admission compares objects with.
          type: object
          x-addition: true
          properties:
            core: &frequency-range
              description: The range of its cores. Absent without a cpufreq driver.
              type: object
              x-collapse: true
              properties:
                minKHz: {description: The lowest frequency., type: integer}
                maxKHz: {description: The highest frequency., type: integer}
            uncore:
              <<: *frequency-range
              description: The range of its uncore. Absent if that cannot be set.
            idleStates:
              <<: *strings
              description: The names of its idle states.
            metered: {description: Whether its CPU packages' energy is metered., type: boolean}
        experiment:
          description: What the node measured in a PowerExperiment, until the operator has analysed it.
          type: object
          x-addition: true
          x-collapse: true
          properties:
            run: {description: Identifies the experiment and its start., type: string}
            rounds: {description: "The power and the requests of each arm, in each round.", type: string}
            latency:
              <<: *strings
              description: Each arm's histogram.
            workError: {description: Why some requests could not be counted., type: string}
        capacity:
          description: How many CPUs the node advertises, by profile.
          type: object
          x-addition: true
          additionalProperties: {type: integer}
        objects:
          description: >-
            The policy objects that apply on this node. The operator builds each object's own status
            from these entries.
          type: array
          x-addition: true
          x-collapse: true
          items:
            type: object
            properties:
              kind: {description: The object's kind., type: string}
              name: {description: The object's `metadata.name`., type: string}
              uid: {description: The object's `metadata.uid`., type: string}
              generation:
                description: The `metadata.generation` that the agent has processed.
                type: integer
                format: int64
              errors:
                <<: *strings
                description: The problems that this node found with the object.

  PowerPod:
    plural: powerpods
    shortName: pwpod
    policy: false
    description: >-
      PowerPod has no effect. It exists so that manifests and roles written for Kubernetes Power
      Manager still apply. A pod asks for a profile through the resource power.intel.com/NAME.
    columns: [*ready-column, *age-column]
    spec: {description: Has no fields., type: object}
    status:
      description: Has the fields that all kinds share, but is never written.
      type: object
      properties:
        <<: *status-fields
        errors:
          <<: *errors
          description: Would list problems. Never written.
        conditions:
          <<: *conditions
          description: Would hold the Ready condition. Never written.
