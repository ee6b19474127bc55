cpuManagerPolicy: static
topologyManagerPolicy: single-numa-node
topologyManagerScope: pod
topologyManagerPolicyOptions: {max-allowable-numa-nodes: "16"}
kubeReserved: {cpu: 500m, memory: 1Gi, ephemeral-storage: 1G, pid: "1000"}
systemReserved: {cpu: 1, memory: 100Mi}
reservedSystemCPUs: 0-1,8
