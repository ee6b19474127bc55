{{- if include "wattle.hasUninstallHook" . }}
# Disarms the Job below. A tool that knows hooks has no such ConfigMap in place at an uninstall, while
# one that applies every object, as kubectl does, has made it before the Job.
apiVersion: v1
kind: ConfigMap
metadata:
  name: wattle-hook-was-rendered
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: post-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data:
  WATTLE_HOOK_WAS_RENDERED: "true"
---
# Restores the nodes while the agents still have their rights. A failed Job stays, for its log.
apiVersion: batch/v1
kind: Job
metadata:
  name: wattle-uninstall
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        {{- include "wattle.podLabels" (list . "uninstall" .Values.operator.podLabels) | nindent 8 }}
    spec:
      restartPolicy: Never
      serviceAccountName: wattle-uninstall
      {{- include "wattle.pullSecrets" . | nindent 6 }}
      {{- include "wattle.operatorPlacement" . | nindent 6 }}
      containers:
        - name: uninstall
          {{- include "wattle.image" . | nindent 10 }}
          command: [/wattle, uninstall]
          args:
            - --namespace={{ .Release.Namespace }}
            - --operator=wattle-operator
            - --timeout={{ .Values.uninstall.timeoutSeconds }}
          envFrom:
            - configMapRef: {name: wattle-hook-was-rendered, optional: true}
          resources: {{ toJson .Values.operator.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- include "wattle.unprivileged" . | nindent 10 }}
{{- end }}
