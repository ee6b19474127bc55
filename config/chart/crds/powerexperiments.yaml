# Generated from config/schema/power.yaml by scripts/generate; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: powerexperiments.power.intel.com
spec:
  group: power.intel.com
  scope: Namespaced
  names:
    kind: PowerExperiment
    listKind: PowerExperimentList
    plural: powerexperiments
    singular: powerexperiment
    shortNames: [pwx]
    categories: [power]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Workload
      type: string
      jsonPath: .spec.workload
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Verdict
      type: string
      jsonPath: .status.result.verdict
    - name: Saving %
      type: number
      jsonPath: .status.result.savingPercent
    - name: Low %
      type: number
      jsonPath: .status.result.lowPercent
    - name: High %
      type: number
      jsonPath: .status.result.highPercent
    - name: Package W
      type: number
      jsonPath: .status.result.savingWatts
    - name: Work
      type: string
      jsonPath: .status.result.work
    - name: Ends
      type: string
      jsonPath: .status.endTime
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
          PowerExperiment measures what a profile saves. The CPUs that a PowerWorkload covers
          alternate between two arms, and the energy of the nodes' CPU packages is compared.
          It runs once; to run it again, delete it and create it anew.
        type: object
        properties:
          apiVersion:
            description: 'The group and version: power.intel.com/v1.'
            type: string
          kind:
            description: 'The kind of object: PowerExperiment.'
            type: string
          metadata:
            type: object
          spec:
            description: >-
              The arms, and how long to compare them. An edit aborts a running experiment.
            type: object
            required: [workload]
            properties:
              workload:
                description: The metadata.name of the PowerWorkload whose CPUs alternate.
                type: string
                maxLength: 253
              nodeSelector:
                description: The nodes that take part. Left out, every node of that workload.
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
              baseline:
                description: >-
                  The profile to compare with. Left out, the machine's original settings.
                type: string
                maxLength: 253
              candidate:
                description: The profile to try. Left out, the workload's own.
                type: string
                maxLength: 253
              block:
                description: How long each arm is in force at a time, from 1s up. Left out,
                  5m.
                type: string
              washout:
                description: >-
                  The start of each block, which is not measured. Left out, 30s, or half of
                  a block that is shorter than a minute.
                type: string
              duration:
                description: >-
                  How long the experiment runs, from four blocks up to 2160h. Left out, 24h.
                type: string
              work:
                description: >-
                  A count of the requests that the nodes serve. It takes the load's swings out
                  of the result, and a histogram adds the latency to it.
                type: object
                required: [port, metric]
                properties:
                  pods:
                    description: The pods that export it. Left out, those that the workload
                      selects.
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
                                    What In and NotIn compare the label with. Leave it out for
                                    Exists and DoesNotExist.
                                  type: array
                                  items:
                                    type: string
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
                    description: The name of a counter of requests, or of a histogram of their
                      seconds.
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
              phase:
                description: Running, Finished or Aborted. Absent while it cannot start yet.
                type: string
              startTime:
                description: When the first block begins.
                type: string
                format: date-time
              endTime:
                description: When the last block ends.
                type: string
                format: date-time
              startedGeneration:
                description: The metadata.generation that is run.
                type: integer
                format: int64
              subjects:
                description: >-
                  The generations of the workload and the profiles. An edit of one aborts it.
                type: string
              result:
                description: What was measured, once it has finished.
                type: object
                properties:
                  verdict:
                    description: >-
                      Saves or Costs if the interval leaves out 0, else Inconclusive. Serving
                      fewer requests is no saving.
                    type: string
                  savingPercent:
                    description: The share of the packages' energy that the candidate saves.
                    type: number
                  lowPercent:
                    description: The lower end of its 95% interval.
                    type: number
                  highPercent:
                    description: The upper end.
                    type: number
                  savingWatts:
                    description: The saving in watts, on all nodes together.
                    type: number
                  pairs:
                    description: How many pairs of blocks counted.
                    type: integer
                  nodeCount:
                    description: How many nodes did.
                    type: integer
                  baseline:
                    description: The means under the baseline. The last two need work.
                    type: object
                    properties:
                      watts:
                        description: The packages' power.
                        type: number
                      requestsPerSecond:
                        description: The requests served.
                        type: number
                      p99Seconds:
                        description: Their 99th percentile, from the buckets.
                        type: number
                  candidate:
                    description: The same under the candidate.
                    type: object
                    properties:
                      watts:
                        description: The packages' power.
                        type: number
                      requestsPerSecond:
                        description: The requests served.
                        type: number
                      p99Seconds:
                        description: Their 99th percentile, from the buckets.
                        type: number
                  work:
                    description: Those requests and latencies in a few words.
                    type: string
                  notes:
                    description: What was metered, and what was left out.
                    type: array
                    items:
                      type: string
