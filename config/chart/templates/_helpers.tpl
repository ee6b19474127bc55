{{/* Names are fixed, because a cluster has room for one power manager. None is KPM's. */}}

{{- define "wattle.labels" -}}
app.kubernetes.io/name: wattle
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "wattle.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "wattle.pullSecrets" -}}
imagePullSecrets:
{{- range .Values.image.pullSecrets }}
  - name: {{ quote . }}
{{- else }} []
{{- end }}
{{- end }}

{{- define "wattle.daemonArgs" -}}
- --namespace={{ .Release.Namespace }}
- --log-level={{ .Values.logLevel }}
- --log-format={{ .Values.logFormat }}
{{- end }}

{{/* The Secret whose key `token` a scrape needs to get the series that name pods. */}}
{{- define "wattle.metricsSecret" -}}
{{ .Values.agent.metricsSecret | default "wattle-metrics" | quote }}
{{- end }}

{{- define "wattle.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 1
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}

{{/* For the operator and the uninstall hook. */}}
{{- define "wattle.unprivileged" -}}
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "wattle.operatorPlacement" -}}
nodeSelector: {{ toJson .Values.operator.nodeSelector }}
tolerations: {{ toJson .Values.operator.tolerations }}
affinity: {{ toJson .Values.operator.affinity }}
{{- end }}
