# The preset `observe`: every node meters its energy, and nothing is changed.
# Any object of your own has a higher priority, and so replaces its counterpart here.
apiVersion: power.intel.com/v1
kind: PowerConfig
metadata:
  name: wattle-preset
spec:
  priority: -100
