{{- $webhook := include "wattle.webhook" . | fromJson -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wattle-operator
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: wattle
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        {{- include "wattle.podLabels" (list . "operator" .Values.operator.podLabels) | nindent 8 }}
      annotations:
        # The operator reads the template only when it starts.
        checksum/agent-template: {{ include "wattle.daemonSet" . | sha256sum | quote }}
        {{- with .Values.operator.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: wattle-operator
      {{- include "wattle.pullSecrets" . | nindent 6 }}
      {{- include "wattle.operatorPlacement" . | nindent 6 }}
      containers:
        - name: manager
          {{- include "wattle.image" . | nindent 10 }}
          command: [/manager]
          args:
            {{- include "wattle.daemonArgs" . | nindent 12 }}
            - --enable-leader-election
            {{- with $webhook }}
            {{- if .enabled }}
            - --webhook-addr=:9443
            - {{ empty .existingSecret | ternary "--webhook-service=wattle-webhook" "--webhook-cert-dir=/webhook-tls" }}
            - --webhook-koordinator={{ .koordinator.enabled }}
            - --webhook-nodes={{ .nodes }}
            - --config-namespace={{ .koordinator.namespace }}
            - --slo-config-name={{ .koordinator.name }}
            - --watch-slo-config={{ and .koordinator.enabled .nodes }}
            - --node-strategy-name-need-check={{ .requireStrategyNames }}
            {{- end }}
            {{- end }}
            {{- if include "wattle.makesMetricsSecret" . }}
            - --metrics-secret=wattle-metrics
            {{- end }}
            {{- range .Values.operator.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            {{- if $webhook.enabled }}
            - {name: webhook, containerPort: 9443}
            {{- end }}
          {{- include "wattle.probes" . | nindent 10 }}
          resources: {{ toJson .Values.operator.resources }}
          {{- include "wattle.unprivileged" . | nindent 10 }}
          volumeMounts:
            - {name: run, mountPath: /run/wattle}
            - {name: agent-template, mountPath: /power-manifests, readOnly: true}
            {{- if and $webhook.enabled $webhook.existingSecret }}
            - {name: webhook-tls, mountPath: /webhook-tls, readOnly: true}
            {{- end }}
      volumes:
        - name: run
          emptyDir: {medium: Memory}
        - name: agent-template
          configMap: {name: wattle-agent-template}
        {{- if and $webhook.enabled $webhook.existingSecret }}
        # Optional, so that the operator's other work does not wait for a certificate.
        - name: webhook-tls
          secret:
            secretName: {{ quote $webhook.existingSecret }}
            optional: true
        {{- end }}
