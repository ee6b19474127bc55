defaultPolicy: exclusive
pods:
  - &pod
    metadata: {annotations: {kubernetes.io/config.hash: c0ffee}}
    spec: {containers: [{resources: {requests: {cpu: "2"}, limits: {cpu: "2"}}}]}
  - *pod
