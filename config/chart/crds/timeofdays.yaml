# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: timeofdays.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: TimeOfDay
    listKind: TimeOfDayList
    plural: timeofdays
    singular: timeofday
    shortNames: [tod]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Zone
      type: string
      jsonPath: .spec.timeZone
    - name: Profile
      type: string
      jsonPath: .status.powerProfile
    - name: Last
      type: string
      jsonPath: .status.lastSchedule
    - name: Next
      type: string
      jsonPath: .status.nextSchedule
    - name: Next At
      type: string
      jsonPath: .status.nextScheduleTime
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
          TimeOfDay changes the shared pool's profile, idle states, turbo and the profiles of
          pods by the clock. It is an overlay that edits no other object: for each setting,
          the entry that set it most recently is in force.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: TimeOfDay.'
            type: string
          metadata:
            type: object
          spec:
            description: The schedule, and where it acts.
            type: object
            required: [schedule]
            properties:
              timeZone:
                description: >-
                  An IANA time zone, such as Europe/Dublin. Left out, UTC. An unknown one refuses
                  the object.
                type: string
                pattern: ^[-+/\w]*$
              schedule:
                description: >-
                  The entries, in any order. A setting stays until its entry ends or another
                  entry sets it, past midnight too.
                type: array
                maxItems: 256
                items:
                  type: object
                  required: [time]
                  properties:
                    time:
                      description: >-
                        When to switch, on the 24-hour clock: "9:00", "21:30" or "21:30:15".
                        Wattle and kubectl need no quotes, but some YAML tools read 9:00 as
                        a number. A time that daylight saving skips fires at the jump; one that
                        it repeats fires the first time only.
                      type: string
                      pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$
                    until:
                      description: >-
                        When the entry ends, written like time: the next such time after it
                        fired, on the next day if need be. It must differ from time. Left out,
                        the entry lasts until another replaces it.
                      type: string
                      pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$
                    days:
                      description: >-
                        The days on which to switch, in the time zone: Mon to Sun or full names,
                        in any letter case. Left out, every day.
                      type: array
                      items:
                        type: string
                        pattern: (?i)^(sun|mon|tue|wed|thu|fri|sat)[a-z]*$
                    powerProfile:
                      description: The profile that the shared pool takes.
                      type: string
                      maxLength: 253
                    cState:
                      description: >-
                        The three maps of CStates. They stand in for the whole spec of the node's
                        CStates object.
                      type: object
                      properties:
                        sharedPoolCStates:
                          description: >-
                            Idle states of the shared pool, which must exist, as in {C6: false};
                            true enables and false disables.
                          type: object
                          additionalProperties:
                            type: boolean
                        exclusivePoolCStates:
                          description: >-
                            Idle states by profile, as in {performance: {C6: false}}. They cover
                            the CPUs that containers and hand-written workloads hold under that
                            profile, but not reserved groups.
                          type: object
                          additionalProperties:
                            type: object
                            additionalProperties:
                              type: boolean
                        individualCoreCStates:
                          description: >-
                            Idle states of single CPUs, in any pool or none, by id in quotes,
                            as in {"5": {C6: false}}. For each state named, this beats the entry
                            of the CPU's pool.
                          type: object
                          additionalProperties:
                            type: object
                            additionalProperties:
                              type: boolean
                    pods:
                      description: >-
                        Pods that ask for a profile, and that the label selector labels matches,
                        run under the profile target instead. Other pods are not affected, and
                        no pod is edited.
                      type: array
                      items:
                        type: object
                        required: [labels, target]
                        properties:
                          labels:
                            description: The pods to retarget, by label.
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
                                    values:
                                      description: >-
                                        What In and NotIn compare the label with. Leave it out
                                        for Exists and DoesNotExist.
                                      type: array
                                      items:
                                        type: string
                          target:
                            description: The profile that their exclusive CPUs take.
                            type: string
                    turbo:
                      description: >-
                        Turns turbo on or off for the whole node, over the PowerConfig's strategies.
                      type: boolean
                    packagePowerLimitWatts:
                      description: >-
                        The long-term power limit of each CPU package, over the PowerConfig's
                        strategies.
                      type: integer
                      minimum: 1
              reservedCPUs:
                description: >-
                  If no shared PowerWorkload covers the node, the schedule's profile makes a
                  shared pool from all CPUs but these.
                type: array
                items:
                  type: integer
                  minimum: 0
              nodeSelector:
                description: >-
                  The nodes to act on; {} selects all. Left out, the node that the object is
                  named after.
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
              lastSchedule:
                description: The time of the entry that fired last, as the schedule spells it.
                type: string
              nextSchedule:
                description: The time of the entry that fires next, as the schedule spells it.
                type: string
              lastScheduleTime:
                description: The moment of the last switch.
                type: string
                format: date-time
              nextScheduleTime:
                description: The moment of the next switch.
                type: string
                format: date-time
              powerProfile:
                description: The profile that the schedule now gives the shared pool.
                type: string
