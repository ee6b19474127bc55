{{- define "wattle.operatorRules" -}}
- apiGroups: [power.intel.com]
  resources: [powernodes, powershares]
  verbs: [list, watch]
- apiGroups: [power.intel.com]
  resources: [powernodes, powershares, powerprofiles, powerworkloads, timeofdaycronjobs]
  verbs: [create, patch, delete]
# To say that a node's agent is gone, which that agent cannot.
- apiGroups: [power.intel.com]
  resources: [powernodes/status]
  verbs: [patch]
# The agents' pods, to tell whether each node's report is still to be believed.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
# RBAC cannot confine `create` to a name.
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [create]
- apiGroups: [apps]
  resources: [daemonsets]
  resourceNames: [power-node-agent]
  verbs: [list, watch, update, delete]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [power-operator-6846766c]
  verbs: [get, update]
{{- $webhook := include "wattle.webhook" . | fromJson }}
{{- $makesCertificate := and $webhook.enabled (not $webhook.existingSecret) }}
{{- if or $makesCertificate (include "wattle.makesMetricsSecret" .) }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
{{- end }}
{{- if $makesCertificate }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [wattle-webhook-tls]
  verbs: [list, watch, patch]
{{- end }}
{{- if include "wattle.makesMetricsSecret" . }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [wattle-metrics]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "wattle.operatorClusterRules" -}}
# In every namespace, to tell those who put an object in the wrong one.
- apiGroups: [power.intel.com]
  resources: [{{ include "wattle.policyResources" . }}]
  verbs: [list, watch]
- apiGroups: [power.intel.com]
  resources: [{{ regexReplaceAll "[a-z]+" (include "wattle.policyResources" .) "${0}/status" }}]
  verbs: [patch]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- with include "wattle.webhook" . | fromJson }}
{{- if and .enabled (not .existingSecret) }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [wattle]
  verbs: [list, watch, patch]
{{- end }}
{{- if and .enabled .koordinator.enabled .nodes }}
# Not in a Role, because Koordinator's namespace may not exist yet.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ quote .koordinator.name }}]
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- end }}

{{- include "wattle.account" (dict "root" . "name" "wattle-operator"
      "rules" (include "wattle.operatorRules" .)
      "clusterRules" (include "wattle.operatorClusterRules" .)) }}
