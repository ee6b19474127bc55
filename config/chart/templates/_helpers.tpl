{{/* Names are fixed, because a cluster has room for one power manager. None is KPM's. */}}

{{/* Takes a list of YAML text and a value, which may be empty. The value's fields win. */}}
{{- define "wattle.overlay" -}}
{{- mergeOverwrite (first . | fromYaml) (last . | default dict | deepCopy) | toYaml }}
{{- end }}

{{/* The chart's own labels win, since selectors go by them. */}}
{{- define "wattle.labels" -}}
{{- include "wattle.overlay" (list (.Values.commonLabels | default dict | toYaml)
      (dict "app.kubernetes.io/name" "wattle" "app.kubernetes.io/version" .Chart.AppVersion)) }}
{{- end }}

{{/* Takes a list of the root, the component and further labels. */}}
{{- define "wattle.podLabels" -}}
{{- $own := dict "app.kubernetes.io/name" "wattle" "app.kubernetes.io/component" (index . 1) }}
{{- include "wattle.overlay" (list (include "wattle.labels" (first .)) (merge $own (last . | default dict))) }}
{{- end }}

{{- define "wattle.image" -}}
{{- $name := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) -}}
image: {{ list $name .Values.image.digest | compact | join "@" | quote }}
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

{{/* Not empty if the operator is to make that Secret. */}}
{{- define "wattle.makesMetricsSecret" -}}
{{- if and (.Values.podMonitor | default dict).enabled (not .Values.agent.metricsSecret) }}true{{ end }}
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
{{- $defaults := dict "runAsNonRoot" true "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true
      "capabilities" (dict "drop" (list "ALL")) "seccompProfile" (dict "type" "RuntimeDefault") -}}
securityContext:
  {{- include "wattle.overlay" (list (toYaml $defaults) .Values.operator.securityContext) | nindent 2 }}
{{- end }}

{{- define "wattle.operatorPlacement" -}}
nodeSelector: {{ toJson .Values.operator.nodeSelector }}
tolerations: {{ toJson .Values.operator.tolerations }}
affinity: {{ toJson .Values.operator.affinity }}
{{- with .Values.operator.podSecurityContext }}
securityContext: {{ toJson . }}
{{- end }}
{{- end }}

{{/*
Not empty if the uninstall hook is to be rendered. A lookup finds something only when Helm is talking
to a cluster, so the output of `helm template`, which others apply whole, has no hook by default.
*/}}
{{- define "wattle.hasUninstallHook" -}}
{{- if or .Values.uninstall.renderHook (lookup "v1" "Namespace" "" "kube-system") }}true{{ end }}
{{- end }}
