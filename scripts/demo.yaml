# The policy that scripts/demo applies.
apiVersion: power.intel.com/v1
kind: PowerProfile
metadata: {name: thrifty}
spec: {name: thrifty, shared: true, min: 1000, max: 1500, epp: power}
---
apiVersion: power.intel.com/v1
kind: PowerProfile
metadata: {name: fast}
spec: {name: fast, min: "90%", max: "100%", epp: performance, cstates: {names: {C6: false}}}
---
apiVersion: power.intel.com/v1
kind: PowerWorkload
metadata: {name: everything}
spec: {name: everything, allCores: true, powerProfile: thrifty, reservedCPUs: [0, 1]}
---
apiVersion: power.intel.com/v1
kind: PowerWorkload
metadata: {name: database}
spec: {name: database, powerProfile: fast, workloadNodes: {cpuIds: [4, 5, 6, 7]}}
