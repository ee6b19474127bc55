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
        app.kubernetes.io/component: uninstall
        {{- include "wattle.labels" . | nindent 8 }}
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
          resources: {{ toJson .Values.operator.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- include "wattle.unprivileged" . | nindent 10 }}
