# Limits the clock of the last-level cache and the interconnect. Values are kHz, not MHz.
apiVersion: power.intel.com/v1
kind: Uncore
metadata:
  name: uncore-limits
  namespace: intel-power
spec:
  # Without a selector, the object acts on the node that it is named after.
  nodeSelector:
    matchLabels:
      feature.node.kubernetes.io/power-node: "true"
  sysMin: 1200000
  sysMax: 2000000
  # Package 0 stays fast. Add `die` to narrow an entry to one die.
  dieSelector:
    - package: 0
      min: 1800000
      max: 2400000
