{{- /* The token for the PodMonitor. Without a PodMonitor, the chart makes none. */}}
{{- if and (.Values.podMonitor | default dict).enabled (not .Values.agent.metricsSecret) }}
{{- $found := lookup "v1" "Secret" .Release.Namespace "wattle-metrics" }}
{{- $owner := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found }}
{{- /* An upgrade keeps the token, and leaves alone a Secret that was made by hand. */}}
{{- if or (not $found) (eq $owner .Release.Name) }}
apiVersion: v1
kind: Secret
metadata:
  name: wattle-metrics
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
data:
  token: {{ dig "data" "token" "" $found | default (randAlphaNum 43 | b64enc) | quote }}
{{- end }}
{{- end }}
