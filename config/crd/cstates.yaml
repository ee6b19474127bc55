# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cstates.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: CStates
    listKind: CStatesList
    plural: cstates
    singular: cstates
    shortNames: [cst]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Shared Pool
      type: string
      jsonPath: .spec.sharedPoolCStates
    - name: Exclusive Pools
      type: string
      jsonPath: .spec.exclusivePoolCStates
      priority: 1
    - name: Selector
      type: string
      jsonPath: .spec.nodeSelector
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
          CStates enables and disables idle states, by pool and by CPU. States go by the names
          that the node's cpuidle driver gives them, such as C1E or C6; a name that the node
          lacks refuses the object.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: CStates.'
            type: string
          metadata:
            type: object
          spec:
            description: >-
              The states to set. One that is not named follows the CPU's profile, or stays as
              the node had it.
            type: object
            properties:
              sharedPoolCStates:
                description: >-
                  Idle states of the shared pool, which must exist, as in {C6: false}; true
                  enables and false disables.
                type: object
                additionalProperties:
                  type: boolean
              exclusivePoolCStates:
                description: >-
                  Idle states by profile, as in {performance: {C6: false}}. They cover the CPUs
                  that containers and hand-written workloads hold under that profile, but not
                  reserved groups.
                type: object
                maxProperties: 256
                additionalProperties:
                  type: object
                  additionalProperties:
                    type: boolean
              individualCoreCStates:
                description: >-
                  Idle states of single CPUs, in any pool or none, by id in quotes, as in {"5":
                  {C6: false}}. For each state named, this beats the entry of the CPU's pool.
                type: object
                x-kubernetes-validations:
                - message: each key must be one CPU's number
                  optionalOldSelf: true
                  rule: >-
                    self.all(cpu, cpu.matches('^(0|[1-9][0-9]*)$')) || (oldSelf.hasValue() &&
                    oldSelf.value() == self)
                additionalProperties:
                  type: object
                  additionalProperties:
                    type: boolean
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
