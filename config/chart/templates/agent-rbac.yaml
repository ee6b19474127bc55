{{- define "wattle.agentRules" -}}
- apiGroups: [power.intel.com]
  resources: [{{ include "wattle.policyResources" . }}, powernodes, powershares]
  verbs: [list, watch]
- apiGroups: [power.intel.com]
  resources: [powernodes, powernodes/status, powershares/status]
  verbs: [patch]
{{- if or (eq (toString .Values.distribution) "openshift") (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
# No other built-in constraint allows host paths, root and spc_t together.
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  resourceNames: [privileged]
  verbs: [use]
{{- end }}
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
- apiGroups: [topology.node.k8s.io, topology.crane.io]
  resources: [noderesourcetopologies]
  verbs: [list, watch, create, patch, delete]
# Where owner references are policed, making the Node such an object's owner takes this.
- apiGroups: [""]
  resources: [nodes/finalizers]
  verbs: [update]
{{- end }}

{{- include "wattle.account" (dict "root" . "name" "wattle-agent"
      "rules" (include "wattle.agentRules" .)
      "clusterRules" (include "wattle.agentClusterRules" .)) }}
