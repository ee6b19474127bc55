# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: uncores.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: Uncore
    listKind: UncoreList
    plural: uncores
    singular: uncore
    shortNames: [unc]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Min kHz
      type: integer
      jsonPath: .spec.sysMin
    - name: Max kHz
      type: integer
      jsonPath: .spec.sysMax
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
          Uncore limits the uncore clock (last-level cache and interconnect) of Intel processors.
          Values are in kHz, round down to 100 MHz, and must lie between the die's initial_min_freq_khz
          and initial_max_freq_khz.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: Uncore.'
            type: string
          metadata:
            type: object
          spec:
            description: >-
              The limits. An entry for a die beats one for its package, which beats sysMin and
              sysMax.
            type: object
            x-kubernetes-validations:
            - message: sysMin is above sysMax
              optionalOldSelf: true
              rule: >-
                !has(self.sysMin) || !has(self.sysMax) || self.sysMax < 100000 || self.sysMin
                / 100000 <= self.sysMax / 100000 || (oldSelf.hasValue() && oldSelf.value().?sysMin.orValue(0)
                == self.sysMin &&
                 oldSelf.value().?sysMax.orValue(0) == self.sysMax)
            properties:
              sysMin:
                description: >-
                  The lowest uncore frequency of every die, in kHz. May stand without sysMax.
                type: integer
                minimum: 0
              sysMax:
                description: >-
                  The highest uncore frequency of every die, in kHz. May stand without sysMin.
                type: integer
                minimum: 0
              dieSelector:
                description: >-
                  Limits for single packages or dies. One that does not exist is reported, and
                  the rest applies.
                type: array
                x-kubernetes-validations:
                - message: an entry's min is above its max
                  optionalOldSelf: true
                  rule: >-
                    self.all(die, die.max < 100000 || die.min / 100000 <= die.max / 100000)
                    || (oldSelf.hasValue() && oldSelf.value() == self)
                items:
                  type: object
                  required: [package, min, max]
                  properties:
                    package:
                      description: The id of the package (socket).
                      type: integer
                      minimum: 0
                    die:
                      description: >-
                        A die of that package, by the kernel's id or else counted from 0 within
                        the package. Left out, all of them.
                      type: integer
                      minimum: 0
                    min:
                      description: The lowest uncore frequency, in kHz.
                      type: integer
                      minimum: 0
                    max:
                      description: The highest uncore frequency, in kHz.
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
