kubeReserved: {memory: 1}
systemReserved: {memory: 100Ei}
