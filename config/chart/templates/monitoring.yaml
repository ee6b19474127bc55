{{- $rule := .Values.prometheusRule | default dict }}
{{- if $rule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: wattle
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "wattle.overlay" (list (include "wattle.labels" .) $rule.labels) | nindent 4 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- $dashboard := .Values.dashboard | default dict }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wattle-dashboard
  namespace: {{ $dashboard.namespace | default .Release.Namespace | quote }}
  labels:
    {{- include "wattle.overlay" (list (include "wattle.labels" .) $dashboard.labels) | nindent 4 }}
data:
  wattle.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
