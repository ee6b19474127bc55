# Start here: which nodes are managed, and their node-wide settings.
#
# The files in this folder form one policy for a two-socket Xeon with cores at 1000-4000 MHz,
# idle states POLL, C1, C1E and C6, and an uncore at 1200-2400 MHz. Adjust the numbers to your
# machines. With the CRDs installed and the namespace intel-power in place:
#
#   kubectl label node NODE feature.node.kubernetes.io/power-node=true
#   kubectl apply -f config/examples
#   kubectl -n intel-power get power
apiVersion: power.intel.com/v1
kind: PowerConfig
metadata:
  name: power-config
  namespace: intel-power
spec:
  powerNodeSelector:
    feature.node.kubernetes.io/power-node: "true"
  # Each becomes a PowerProfile and a resource that pods can ask for.
  powerProfiles:
    - performance # 3800-4000 MHz on this machine
    - balance-performance # 3050-3250 MHz
    - balance-power # 2300-2500 MHz
  clusterStrategy:
    turbo: true
  # A node takes each field from the first entry that selects it and sets that field, and the
  # rest from the cluster's strategy.
  nodeStrategies:
    - name: tight-cooling
      nodeSelector:
        matchLabels:
          example.com/cooling: tight
      turbo: false
