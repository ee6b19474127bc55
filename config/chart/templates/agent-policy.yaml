{{- if .Values.admissionPolicy.enabled }}
# RBAC grants all agents the same rights. This narrows each to the node that its token names.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: wattle-agent
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [nodes/status, events]
        operations: [CREATE, UPDATE]
      - apiGroups: [power.intel.com]
        apiVersions: ["*"]
        resources: [powernodes, powernodes/status, powershares/status]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: is-agent
      expression: >-
        request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:wattle-agent'
  variables:
    - name: node
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([''])[0]
    - name: kind
      expression: request.kind.kind
    # Untyped, because they are of several kinds and their fields are compared by name.
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - message: the token is not bound to a pod on a node
      reason: Forbidden
      expression: variables.node != ''
    - message: an agent may write only its own node's objects
      reason: Forbidden
      expression: variables.kind == 'Event' || request.name == variables.node
    - message: an agent may report only on pods, and in its own node's name
      reason: Forbidden
      expression: >-
        variables.kind != 'Event' ||
        (variables.new.?involvedObject.?kind.orValue('') == 'Pod' &&
         variables.new.?source.?component.orValue('') == 'wattle' &&
         variables.new.?source.?host.orValue('') == variables.node &&
         variables.new.?reportingComponent.orValue('') in ['', 'wattle'] &&
         variables.new.?reportingInstance.orValue('') in ['', variables.node])
    # A write to a Node's status can change its labels too.
    - message: an agent may not change metadata
      reason: Forbidden
      expression: >-
        variables.kind == 'Event' ||
        [variables.new.metadata, variables.old.metadata].all(side, side.all(field,
          field in ['generation', 'managedFields', 'resourceVersion'] ||
          variables.new.metadata[?field] == variables.old.metadata[?field]))
    - message: of a Node, an agent may change only the power.intel.com and the reclaimed resources
      reason: Forbidden
      expression: >-
        variables.kind != 'Node' ||
        [variables.new.status, variables.old.status].all(side, side.all(field,
          field in ['capacity', 'allocatable']
            ? side[field].all(name, name.startsWith('power.intel.com/') ||
                name in ['resource.katalyst.kubewharf.io/reclaimed_millicpu',
                         'resource.katalyst.kubewharf.io/reclaimed_memory'] ||
                variables.new.status[?field][?name] == variables.old.status[?field][?name])
            : variables.new.status[?field] == variables.old.status[?field]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: wattle-agent
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
spec:
  policyName: wattle-agent
  validationActions: [Deny]
{{- end }}
