{{- define "wattle.agentRules" -}}
- apiGroups: [power.intel.com]
  resources: [powerconfigs, powerprofiles, powerworkloads, cstates, uncores, timeofdays,
              timeofdaycronjobs, powernodes]
  verbs: [list, watch]
- apiGroups: [power.intel.com]
  resources: [powernodes, powernodes/status]
  verbs: [patch]
{{- end }}

{{- define "wattle.agentClusterRules" -}}
- apiGroups: [""]
  resources: [nodes, pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [nodes/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end }}

{{- include "wattle.account" (dict "root" . "name" "wattle-agent"
      "rules" (include "wattle.agentRules" .)
      "clusterRules" (include "wattle.agentClusterRules" .)) }}
