selectors:
  - {pods: {namespaces: [shop]}, cpus: {min: 2, max: 6}}
  - {pods: {labels: {matchLabels: {class: batch}}}}
pools: {w0: {cpus: 4, cores: [5, 3]}}
poolCpus: 2
defaultPolicy: exclusive
pods:
  - metadata: {name: web, namespace: shop}
    spec: {containers: [{resources: {requests: {cpu: 1500m}}}]}
  - metadata: {name: job, namespace: default, labels: {class: batch}}
    spec:
      initContainers: [{name: setup, resources: {requests: {cpu: "2"}}}]
      containers: [{resources: {requests: {cpu: "1"}, limits: {cpu: "1"}}}, {}]
