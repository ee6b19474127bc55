{{/*
A ServiceAccount, with a Role and a ClusterRole of its name. Takes a dict of `root`, `name`,
`rules`, `clusterRules` and optionally `annotations`.
*/}}
{{- define "wattle.account" -}}
apiVersion: v1
kind: ServiceAccount
{{ include "wattle.accountMetadata" (merge (dict "namespaced" true) .) }}
{{- range $kind, $rules := dict "Role" .rules "ClusterRole" .clusterRules }}
{{- $metadata := include "wattle.accountMetadata" (merge (dict "namespaced" (eq $kind "Role")) $) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
  {{- $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.name }}, namespace: {{ quote $.root.Release.Namespace }}}
{{- end }}
{{- end }}

{{- define "wattle.accountMetadata" -}}
metadata:
  name: {{ .name }}
  {{- if .namespaced }}
  namespace: {{ quote .root.Release.Namespace }}
  {{- end }}
  labels:
    {{- include "wattle.labels" .root | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- . | nindent 4 }}
  {{- end }}
{{- end }}
