{{- $monitor := .Values.podMonitor | default dict }}
{{- if $monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: wattle
  namespace: {{ quote .Release.Namespace }}
  labels: {{ include "wattle.labels" . | fromYaml | merge (dict) ($monitor.labels | default dict) | toJson }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: wattle}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [agent, operator]}
  podMetricsEndpoints:
    - port: metrics
      {{- with $monitor.interval }}
      interval: {{ quote . }}
      {{- end }}
      authorization:
        credentials: {name: {{ include "wattle.metricsSecret" . }}, key: token}
      # The `namespace` and `pod` of an energy series name the pod that used it, not the agent.
      honorLabels: true
      # The dashboard and the alerts go by these.
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: job
          replacement: wattle-$1
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
{{- end }}
