apiVersion: topology.node.k8s.io/v1alpha2
kind: NodeResourceTopologyList
items:
  - metadata: {name: a, annotations: {topology.node.k8s.io/fingerprint: pfp0v001}}
    topologyPolicies: [SingleNUMANodePodLevel]
    attributes: [{name: topologyManagerPolicy, value: restricted}]
    zones:
      - name: node-0
        type: Node
        costs: [{name: node-0, value: 10}]
        resources:
          - {name: cpu, capacity: 8, allocatable: 7500m, available: "4"}
          - {name: memory, capacity: 16Gi, allocatable: 15Gi, available: 1.5e9}
      - {name: node-1, type: Node}
---
apiVersion: topology.crane.io/v1alpha1
kind: NodeResourceTopology
metadata: {name: b}
craneManagerPolicy: {cpuManagerPolicy: Static, topologyManagerPolicy: None}
attributes: {a: b}
zones:
  - name: node-0
    type: Node
    resources: {capacity: {cpu: "8"}, allocatable: {cpu: "2", memory: 1Gi}, reservedCPUNums: 1}
