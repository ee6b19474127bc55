apiVersion: power.intel.com/v1
kind: CStates
metadata: {name: here}
spec:
  sharedPoolCStates: {C1: true}
  exclusivePoolCStates: {top: {C6: false}}
  individualCoreCStates: {"3": {C10: false}}
---
apiVersion: power.intel.com/v1
kind: Uncore
metadata: {name: any}
spec:
  nodeSelector: {}
  sysMin: 1200000
  sysMax: 2000000
  dieSelector: [{package: 1, die: 0, min: 1800000, max: 2500000}]
