# A policy for every node, which any object of your own overrides:
#   none      no policy
#   observe   meter energy, and change nothing
#   balanced  CPUs that no container holds follow the load, and lean to saving
#   saver     the same, and they never run at a turbo frequency
preset: none

# Sets the kubelet's and the runtime's paths: kubeadm, k3s, rke2, k0s, microk8s, talos, openshift,
# eks or bottlerocket. If empty they are kubeadm's, and the kubelet's settings are mounted only for
# a preset or for `topology`.
distribution: ""

commonLabels: {} # on every object and pod

# One image holds the operator, the agent and the uninstall hook.
image:
  repository: wattle
  tag: "" # the chart's appVersion if empty
  digest: "" # such as sha256:..., which then decides
  pullPolicy: IfNotPresent
  pullSecrets: [] # names of Secrets in the release's namespace

logLevel: info # debug, info, warning or error
logFormat: text # or json

operator:
  replicas: 1 # one leads, and the others stand by
  resources:
    requests: {cpu: 10m, memory: 32Mi} # for up to 500 nodes; see "Sizing" in docs/install.md
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  podLabels: {}
  podSecurityContext: {}
  securityContext: {} # merged over the chart's own
  extraArgs: []

# The PowerConfig, not the chart, says which nodes get an agent.
agent:
  # What a node goes back to: the settings `found` before the first write, or the hardware's
  # `defaults`. Use `defaults` only while taking over from KPM.
  originals: found
  # The kernel lets only CAP_SYS_ADMIN switch idle states. false drops that capability.
  idleStates: true
  # Sets the uncore through MSR 0x620 where its driver is missing. This makes the container
  # privileged, because the device cgroup bars /dev/cpu otherwise.
  allowMsr: false
  # Where to get the pods while the API server is down. This puts the agent on the host's network.
  kubeletReadOnlyPort: 0
  # Whether the agent may `limit` the packages' power, only `meter` their energy, or do `none`.
  rapl: limit
  # Lets programs on the node steer the pools, through sockets below hostPaths.katalyst.
  advisors: false
  # The Secret whose key `token` a scrape needs to get the series that name pods. If empty, it is
  # wattle-metrics, which the operator makes along with the PodMonitor.
  metricsSecret: ""
  hostPaths:
    sys: /sys # only parts are mounted; see `rapl`
    kubelet: "" # its root, if not the distribution's; only pod-resources and its settings are mounted
    telemetry: /var/lib/power-node-agent/pods # where DPDK pods put their sockets
    run: /run/wattle # holds the journal of original values
    state: /var/lib/wattle
    katalyst: /var/lib/katalyst # only qrm_advisor and plugin-socks, and only with advisors
    dev: /dev # only cpu is mounted, and only with allowMsr
    proc: /proc # only stat and meminfo are mounted, and cpuinfo with allowMsr
  maxUnavailable: 10% # during an upgrade
  priorityClassName: system-node-critical
  resources:
    requests: {cpu: 10m, memory: 32Mi} # for up to 200 pods that hold CPUs
  tolerations:
    - operator: Exists
  podAnnotations: {}
  podLabels: {}
  podSecurityContext: {}
  securityContext: {} # merged over the chart's own
  extraArgs: []

topology:
  # The NodeResourceTopology CRDs to add where the cluster lacks them: k8s, crane or both.
  crds: []
  # The container runtime's socket, which pinning needs. Whoever has it is as good as root.
  runtimeSocket: "" # a path, or `auto` for the distribution's
  # Its socket for NRI plugins, which the setting `topology.nri` needs. It is as good as root too.
  nriSocket: "" # a path, or `auto` for /run/nri/nri.sock
  # The kubelet's settings, in place of the distribution's: a file, or a list of files and of
  # directories of drop-ins. A directory ends in a slash.
  kubeletConfig: ""

# For the Prometheus Operator, whose CRDs must be installed.
podMonitor:
  enabled: false
  labels: {} # what your Prometheus selects PodMonitors by
  interval: "" # Prometheus's own if empty
prometheusRule:
  enabled: false
  labels: {} # what your Prometheus selects rules by

# The Grafana dashboard, as a ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  namespace: "" # the release's if empty
  labels: {grafana_dashboard: "1"}

# Adds Wattle's kinds to Kubernetes' roles view, edit and admin.
userRoles:
  enabled: true

# Confines each agent's writes to its own node's objects.
admissionPolicy:
  enabled: true

# Checks objects as they are applied. While no operator answers, they are let through.
webhook:
  enabled: true
  timeoutSeconds: 5
  pods: true # warns of a pod that asks for a profile and would not get it
  # With either of the next two, any pod that reaches the webhook can learn the nodes' names.
  nodes: false # denies a change of labels after which a node matches two selectors
  koordinator:
    enabled: false # checks Koordinator's SLO ConfigMap
    namespace: koordinator-system
    name: slo-controller-config
  requireStrategyNames: false
  # The operator makes a certificate, unless this names a TLS Secret for wattle-webhook.NAMESPACE.svc.
  existingSecret: ""
  caBundle: "" # PEM, of the authority behind existingSecret
  annotations: {} # of the ValidatingWebhookConfiguration, such as cert-manager's to inject a CA

uninstall:
  # How long `helm uninstall` waits for the nodes to be restored. Keep it under Helm's --timeout.
  timeoutSeconds: 120
  # Whether `helm template` prints the hook too. Argo CD runs it from version 3.3.
  renderHook: false
