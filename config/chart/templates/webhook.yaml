{{- $webhook := include "wattle.webhook" . | fromJson }}
{{- if $webhook.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: wattle-webhook
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
spec:
  selector:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/component: operator
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
{{- /* Without an existingSecret, the operator fills in the CA bundle. */}}
{{- $bundle := and $webhook.existingSecret (b64enc $webhook.caBundle) }}
{{- $common := dict "namespace" .Release.Namespace "timeout" $webhook.timeoutSeconds "caBundle" $bundle }}
# No hook sees a deletion or a subresource, and a request that gets no answer is let through.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: wattle
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
  {{- with $webhook.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
webhooks:
  - name: policy.power.intel.com
    {{- include "wattle.hook" (merge (dict "path" "/validate-power") $common) | nindent 4 }}
    rules:
      - apiGroups: [power.intel.com]
        apiVersions: [v1]
        resources: [{{ include "wattle.policyResources" . }}]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: is-not-the-operator
        expression: >-
          request.userInfo.username !=
          'system:serviceaccount:{{ .Release.Namespace }}:wattle-operator'
  {{- if $webhook.pods }}
  # Only ever warns.
  - name: pods.power.intel.com
    {{- include "wattle.hook" (merge (dict "path" "/validate-power") $common) | nindent 4 }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
    matchConditions:
      - name: asks-for-a-profile
        expression: >-
          (object.spec.containers + object.spec.?initContainers.orValue([])).exists(container,
            container.?resources.?limits.orValue({}).exists(name,
              name.startsWith('power.intel.com/')))
  {{- end }}
  {{- if $webhook.koordinator.enabled }}
  - name: slo-config.power.intel.com
    {{- include "wattle.hook" (merge (dict "path" "/validate-configmap") $common) | nindent 4 }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ quote $webhook.koordinator.namespace }}
    matchConditions:
      - name: is-the-slo-config
        expression: object.metadata.name == '{{ $webhook.koordinator.name }}'
  {{- end }}
  {{- if $webhook.nodes }}
  - name: nodes.power.intel.com
    {{- include "wattle.hook" (merge (dict "path" "/validate-node") $common) | nindent 4 }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [nodes], operations: [UPDATE]}
    matchConditions:
      - name: changes-labels
        expression: object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({})
      - name: is-not-a-kubelet
        expression: "!('system:nodes' in request.userInfo.?groups.orValue([]))"
  {{- end }}
{{- end }}
