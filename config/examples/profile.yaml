# A profile of your own. Pods ask for it as power.intel.com/low-latency; see pod.yaml.
apiVersion: power.intel.com/v1
kind: PowerProfile
metadata:
  name: low-latency
  namespace: intel-power
spec:
  name: low-latency
  min: 3GHz
  max: 100% # of each CPU's own range
  epp: performance
  # A quarter of each node's CPUs may run under this profile at once.
  cpuCapacity: 25%
  # Disables the idle states that take longer to leave: C1E and C6 on this machine.
  cstates:
    maxLatencyUs: 5
  # Not offered where config.yaml turns turbo off.
  nodeSelector:
    matchExpressions:
      - key: example.com/cooling
        operator: NotIn
        values: [tight]
