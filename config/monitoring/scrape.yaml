# What the chart's PodMonitor does, for a Prometheus without the Prometheus Operator.
scrape_configs:
  - job_name: wattle
    honor_labels: true
    # For the series that name pods: a copy of the key `token` of the Secret wattle-metrics. The file
    # must exist, or every scrape fails. To do without those series, remove this line.
    authorization: {credentials_file: /etc/prometheus/secrets/wattle-metrics/token}
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [intel-power]}
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: wattle;metrics
      - action: drop
        source_labels: [__meta_kubernetes_pod_phase]
        regex: Failed|Succeeded
      - action: replace
        source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
        target_label: job
        replacement: wattle-$1
      - action: replace
        source_labels: [__meta_kubernetes_pod_node_name]
        target_label: node
