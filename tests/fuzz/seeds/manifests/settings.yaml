apiVersion: power.intel.com/v1
kind: PowerConfig
metadata: {name: config, namespace: intel-power}
spec:
  powerNodeSelector: {rack: a}
  powerProfiles: [performance, balance-power]
  customDevices: [example.org/core]
  clusterStrategy:
    turbo: false
    topology: {publish: [k8s, crane], pinning: true, defaultCPUPolicy: exclusive}
  nodeStrategies:
    - name: rack-a
      nodeSelector: {matchLabels: {rack: a}}
      packagePowerLimitWatts: 100
      reclaim: {enableReclaim: true, powerProfile: low, reservedResourceForReport: {cpu: 500m, memory: 1Gi}}
---
{apiVersion: v1, kind: Node, metadata: {name: here, labels: {rack: a}}}
