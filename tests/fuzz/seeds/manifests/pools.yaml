apiVersion: v1
kind: List
items:
  - &profile
    apiVersion: power.intel.com/v1
    kind: PowerProfile
    metadata: {name: top, creationTimestamp: "2024-01-01T00:00:00Z"}
    spec:
      name: top
      min: 2.4GHz
      max: 90%
      governor: performance
      epp: performance
      cpuCapacity: 50%
      cpuScalingPolicy: {workloadType: polling-dpdk, targetUsage: 80}
      cstates: {names: {C6: no}}
      nodeSelector: {matchExpressions: [{key: rack, operator: DoesNotExist}]}
  - <<: *profile
    metadata: {name: low}
    spec: {shared: yes, max: 0x5dc, cstates: {maxLatencyUs: 1_000}}
---
apiVersion: power.intel.com/v1
kind: PowerWorkload
metadata: {name: pool}
spec: {allCores: true, powerProfile: low, reservedCPUs: [0, {cores: [2], powerProfile: top}]}
---
apiVersion: power.intel.com/v1
kind: PowerWorkload
metadata: {name: db}
spec: {powerProfile: top, workloadNodes: {name: here, cpuIds: [1, 3]}}
