# Idle states: true enables one, false disables it, and one left out is not changed.
# A node lists its names in /sys/devices/system/cpu/cpu0/cpuidle/state*/name.
apiVersion: power.intel.com/v1
kind: CStates
metadata:
  name: idle-states
  namespace: intel-power
spec:
  # Without a selector, the object acts on the node that it is named after.
  nodeSelector:
    matchLabels:
      feature.node.kubernetes.io/power-node: "true"
  sharedPoolCStates:
    C6: true
  # By profile. The states follow a CPU as containers take it and give it back.
  exclusivePoolCStates:
    performance:
      C6: false
  # By CPU id, over the pool's entry: CPU 2 ends up with both C1E and C6 disabled.
  individualCoreCStates:
    "2":
      C1E: false
