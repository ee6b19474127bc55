apiVersion: v1
kind: ConfigMap
metadata:
  name: wattle-agent-template
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
data:
  power-node-agent-ds.yaml: |
    {{- include "wattle.daemonSet" . | nindent 4 }}
