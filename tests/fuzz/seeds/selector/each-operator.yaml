labels: {rack: a, zone: east}
selector:
  matchLabels: {rack: a}
  matchExpressions:
    - {key: zone, operator: In, values: [east, west]}
    - {key: rack, operator: NotIn, values: [b]}
    - {key: rack, operator: Exists}
    - {key: example.org/spare, operator: DoesNotExist}
