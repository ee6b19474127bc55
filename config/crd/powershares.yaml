# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: powershares.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: PowerShare
    listKind: PowerShareList
    plural: powershares
    singular: powershare
    shortNames: [pws]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Budget
      type: string
      jsonPath: .spec.budget
    - name: Used
      type: integer
      jsonPath: .status.usedWatts
    - name: Wanted
      type: integer
      jsonPath: .status.wantedWatts
    - name: Error
      type: string
      jsonPath: .status.error
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: >-
          PowerShare is one node's part in a PowerBudget, and is named after the node. The operator
          creates it, and the node's agent reports its demand and confirms its limit in the
          status.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: PowerShare.'
            type: string
          metadata:
            type: object
          spec:
            description: Written by the operator.
            type: object
            properties:
              budget:
                description: The PowerBudget that the node is a member of.
                type: string
                maxLength: 253
          status:
            description: >-
              Written by the node's agent, and only when a figure has changed notably.
            type: object
            properties:
              confirmed:
                description: The issued of the latest grant that the node has stored and read
                  back.
                type: integer
                format: int64
              usedWatts:
                description: What its packages draw.
                type: integer
              wantedWatts:
                description: That and a margin, or more if a limit holds them back.
                type: integer
              minWatts:
                description: The lowest limit that they take.
                type: integer
              maxWatts:
                description: The highest that is of use to them.
                type: integer
              ratedWatts:
                description: What they can draw without a limit.
                type: integer
              error:
                description: Why they cannot be limited.
                type: string
                maxLength: 640
