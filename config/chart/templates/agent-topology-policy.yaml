{{- if .Values.admissionPolicy.enabled }}
# An agent may write the NodeResourceTopology of the node that its token names, and no other.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: wattle-agent-topology
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [topology.node.k8s.io, topology.crane.io]
        apiVersions: ["*"]
        resources: [noderesourcetopologies]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: is-agent
      expression: >-
        request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:wattle-agent'
  validations:
    - message: an agent may write only its own node's objects
      reason: Forbidden
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) ==
        [request.name]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: wattle-agent-topology
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
spec:
  policyName: wattle-agent-topology
  validationActions: [Deny]
{{- end }}
