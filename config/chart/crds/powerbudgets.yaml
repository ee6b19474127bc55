# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: powerbudgets.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: PowerBudget
    listKind: PowerBudgetList
    plural: powerbudgets
    singular: powerbudget
    shortNames: [pwb]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Watts
      type: integer
      jsonPath: .spec.watts
    - name: Granted
      type: integer
      jsonPath: .status.grantedWatts
    - name: Used
      type: integer
      jsonPath: .status.usedWatts
    - name: Nodes
      type: integer
      jsonPath: .status.nodeCount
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
          PowerBudget shares watts among a group of nodes, by moving the power limits of their
          CPU packages to where the load is. The limits never add up to more than the budget.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: PowerBudget.'
            type: string
          metadata:
            type: object
          spec:
            description: The members, and what they may draw together.
            type: object
            required: [nodeSelector, watts]
            properties:
              nodeSelector:
                description: >-
                  The members, up to 1,000. Of two budgets that select a node, the newer is
                  refused.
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
              watts:
                description: 'For all the members'' CPU packages together. Range: 1 to 100000000.'
                type: integer
                minimum: 1
                maximum: 100000000
              nodeMinWatts:
                description: >-
                  No member gets less. Left out, the lowest valid limit of its packages. Range:
                  1 to 100000000.
                type: integer
                minimum: 1
                maximum: 100000000
              releasedNodes:
                description: >-
                  Silent or deleted members that are known to be off, so that their watts may
                  be given away.
                type: array
                items:
                  type: string
              period:
                description: How often the watts are shared out, from 1s to 1h. Left out, 5s.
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
                  One condition, Ready. It is True while every member has confirmed a limit,
                  and the limits add up to no more than watts.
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
              nodeCount:
                description: How many members there are.
                type: integer
              grantedWatts:
                description: The sum of their grants.
                type: integer
              usedWatts:
                description: What they last reported to draw.
                type: integer
              inForce:
                description: The last good spec.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              members:
                description: The ledger. A grant is recorded here before its node learns of
                  it.
                type: array
                items:
                  type: object
                  properties:
                    node:
                      description: The member's name.
                      type: string
                    grantedWatts:
                      description: Its latest grant. Absent before the first.
                      type: integer
                    reservedWatts:
                      description: >-
                        The most that it can have until it confirms that grant. Absent if it
                        may have no limit.
                      type: integer
                    ratedWatts:
                      description: What it can draw without a limit.
                      type: integer
                    issued:
                      description: When the entry last changed, in Unix milliseconds.
                      type: integer
                      format: int64
