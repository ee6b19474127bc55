colocation-config: |
  {"enable": true, "resourceDiffThreshold": 0.1, "metricAggregatePolicy": {"durations": ["5m"]},
   "nodeConfigs": [{"name": "a", "nodeSelector": {"matchLabels": {"zone": "east"}}, "enable": false}]}
resource-threshold-config: |
  {"clusterStrategy": {"cpuSuppressThresholdPercent": 65, "memoryEvictLowerPercent": 60, "memoryEvictThresholdPercent": 70}}
resource-qos-config: |
  {"clusterStrategy": {"beClass": {"networkQOS": {"enable": true, "egressRequest": "10M", "egressLimit": 50}}}}
system-config: '{"clusterStrategy": {"totalNetworkBandwidth": "1G"}}'
cpu-burst-config: |
  {"nodeStrategies": [
    {"name": "a", "nodeSelector": {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["west"]}]}},
    {"name": "b", "nodeSelector": {"matchLabels": {"rack": "a"}}, "cpuBurstPercent": 500}]}
