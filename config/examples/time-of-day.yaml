# Slows the shared pool further at night and over the weekend. The entry that fired last is in
# force, so Friday evening's lasts until Monday morning. Entries can also set cState, pods and
# turbo.
apiVersion: power.intel.com/v1
kind: TimeOfDay
metadata:
  name: office-hours
  namespace: intel-power
spec:
  # Without a selector, the object acts on the node that it is named after.
  nodeSelector:
    matchLabels:
      feature.node.kubernetes.io/power-node: "true"
  timeZone: Europe/Dublin
  schedule:
    - time: "07:00"
      days: [Mon, Tue, Wed, Thu, Fri]
      powerProfile: shared
    - time: "20:00"
      powerProfile: night
---
apiVersion: power.intel.com/v1
kind: PowerProfile
metadata:
  name: night
  namespace: intel-power
spec:
  name: night
  shared: true
  max: 1.4GHz # min is left out: the hardware's lowest
  epp: power
