# The preset `saver`: the shared pool follows the load, but never runs at a turbo frequency.
# The kubelet's reserved CPUs, and CPUs that a container holds, are left alone.
# Any object of your own has a higher priority, and so replaces its counterpart here.
apiVersion: power.intel.com/v1
kind: PowerConfig
metadata:
  name: wattle-preset
spec:
  priority: -100
---
apiVersion: power.intel.com/v1
kind: PowerProfile
metadata:
  name: wattle-preset
spec:
  name: wattle-preset
  priority: -100
  shared: true
  max: base # each CPU's highest frequency without turbo
  epp: balance_power
---
apiVersion: power.intel.com/v1
kind: PowerWorkload
metadata:
  name: wattle-preset
spec:
  name: wattle-preset
  priority: -100
  nodeSelector: {}
  allCores: true
  reserveSystemCPUs: true
  powerProfile: wattle-preset
