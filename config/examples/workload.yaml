# Gives a profile to fixed CPUs, for work that Kubernetes does not place, such as a network
# card's interrupts. It does not keep pods off them: reserve them in the kubelet for that.
apiVersion: power.intel.com/v1
kind: PowerWorkload
metadata:
  name: interrupts
  namespace: intel-power
spec:
  name: interrupts
  powerProfile: performance
  # To act on one node only, drop the selector and set workloadNodes.name.
  powerNodeSelector:
    feature.node.kubernetes.io/power-node: "true"
  workloadNodes:
    cpuIds: [2, 3]
