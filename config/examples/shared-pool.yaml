# Slows down every CPU that nothing else has a claim on.
apiVersion: power.intel.com/v1
kind: PowerProfile
metadata:
  name: shared
  namespace: intel-power
spec:
  name: shared
  shared: true # not offered to pods
  min: 1000 # plain numbers are MHz
  max: 2000
  epp: balance_power
---
apiVersion: power.intel.com/v1
kind: PowerWorkload
metadata:
  name: shared-pool
  namespace: intel-power
spec:
  name: shared-pool
  allCores: true
  powerProfile: shared
  powerNodeSelector:
    feature.node.kubernetes.io/power-node: "true"
  # Usually the kubelet's reservedSystemCPUs, so that system daemons are not slowed down.
  reservedCPUs:
    - cores: [0] # no profile: left as it is
    - cores: [1]
      powerProfile: balance-performance
