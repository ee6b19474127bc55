{{- /* Hooks as well, so that these rights exist only during an uninstall. */}}
{{- define "wattle.uninstallAnnotations" -}}
helm.sh/hook: pre-delete
helm.sh/hook-weight: "-1"
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- define "wattle.uninstallRules" -}}
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [wattle-operator]
  verbs: [get, delete]
- apiGroups: [apps]
  resources: [daemonsets]
  resourceNames: [power-node-agent]
  verbs: [get, delete]
- apiGroups: [power.intel.com]
  resources: [powernodes]
  verbs: [patch]
- apiGroups: [power.intel.com]
  resources: [powernodes, powerprofiles, powerworkloads, timeofdaycronjobs]
  verbs: [list, delete]
- apiGroups: [power.intel.com]
  resources: [powershares]
  verbs: [deletecollection]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [power-operator-6846766c]
  verbs: [delete]
{{- end }}

{{- define "wattle.uninstallClusterRules" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list]
# To tell an empty namespace from the wrong one.
- apiGroups: [power.intel.com]
  resources: [powernodes]
  verbs: [list]
{{- end }}

{{- if include "wattle.hasUninstallHook" . }}
{{ include "wattle.account" (dict "root" . "name" "wattle-uninstall"
      "annotations" (include "wattle.uninstallAnnotations" .)
      "rules" (include "wattle.uninstallRules" .)
      "clusterRules" (include "wattle.uninstallClusterRules" .)) }}
{{- end }}
