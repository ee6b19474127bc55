defaultPolicy: exclusive
poolCpus: 2
nodeLabels: {topology.crane.io/topology-awareness: "false"}
placements:
  uid0: {policy: exclusive, containers: {name0: 4-5}}
  uid1: {policy: numa, zones: {"3": 2}}
pods:
  - metadata: {}
    spec: &two {containers: [{resources: {requests: {cpu: "2"}, limits: {cpu: 2000m}}}]}
  - metadata:
      annotations: {topology.crane.io/cpu-policy: numa, topology.crane.io/topology-awareness: "true"}
    spec: *two
  - metadata:
      annotations:
        kubernetes.io/config.hash: c0ffee
        topology.crane.io/cpu-policy: immovable
        topology.crane.io/exclude-reserved-cpus: "true"
        topology.crane.io/topology-result: '[{"name":"node3","type":"Node","resources":{"capacity":{"cpu":"2"}}}]'
    spec: *two
  - metadata: {annotations: {katalyst.kubewharf.io/qos_level: reclaimed_cores}}
