{{- /* Whoever has Kubernetes' view, edit or admin role in a namespace gets these rights there too. */}}
{{- if (.Values.userRoles | default dict).enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattle-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- include "wattle.labels" . | nindent 4 }}
rules:
  - apiGroups: [power.intel.com]
    resources: [{{ include "wattle.policyResources" . }}, powernodes, powershares, powerpods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattle-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- include "wattle.labels" . | nindent 4 }}
rules:
  - apiGroups: [power.intel.com]
    resources: [{{ include "wattle.policyResources" . }}]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
