{{/*
The directories of /sys that the agent gets. Each exists on every machine, or the pod could not start: so `virtual`
stands for powercap, and `class` for hwmon, whose links may lead anywhere in `devices`. AMD's cap is in `platform`.
Only a simulated machine may lack those that can be created.
*/}}
{{- define "wattle.sysMounts" -}}
{{- $rapl := .Values.agent.rapl | default "limit" }}
{{- if eq $rapl "none" }}
- {path: devices/system}
{{- else }}
- {path: class, type: DirectoryOrCreate}
- {path: devices}
{{- end }}
- {path: devices/system/cpu, writable: true}
{{- if eq $rapl "limit" }}
- {path: devices/virtual, writable: true}
- {path: devices/platform, writable: true, type: DirectoryOrCreate}
{{- end }}
{{- end }}

{{- define "wattle.agentSecurity" -}}
runAsUser: 0
runAsGroup: 0
readOnlyRootFilesystem: true
{{- if .Values.agent.allowMsr }}
privileged: true
{{- else }}
allowPrivilegeEscalation: false
seccompProfile: {type: RuntimeDefault}
capabilities:
  drop: [ALL]
  # The supervisor gives each worker a uid of its own, and must still signal it.
  add: [SETUID, SETGID, KILL{{ if .Values.agent.idleStates }}, SYS_ADMIN{{ end }}]
{{- if not (include "wattle.node" . | fromJson).ownSELinuxPolicy }}
# Under container-selinux, no other type may write sysfs or reach the kubelet.
seLinuxOptions: {type: spc_t}
{{- end }}
{{- end }}
{{- end }}

{{/* The agents' DaemonSet. The operator creates it, with the PowerConfig's node selector. */}}
{{- define "wattle.daemonSet" -}}
{{- $agent := .Values.agent -}}
{{- $node := include "wattle.node" . | fromJson -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: power-node-agent
  labels:
    {{- include "wattle.labels" . | nindent 4 }}
spec:
  # KPM's, because a selector cannot change and this replaces KPM's DaemonSet in place.
  selector:
    matchLabels: {name: power-node-agent-pod}
  updateStrategy:
    rollingUpdate: {maxUnavailable: {{ toJson $agent.maxUnavailable }}}
  template:
    metadata:
      labels:
        {{- include "wattle.podLabels" (list . "agent" (merge (dict "name" "power-node-agent-pod") ($agent.podLabels | default dict))) | nindent 8 }}
      annotations: {{ toJson $agent.podAnnotations }}
    spec:
      serviceAccountName: wattle-agent
      {{- if $agent.kubeletReadOnlyPort }}
      hostNetwork: true
      {{- end }}
      {{- with $agent.podSecurityContext }}
      securityContext: {{ toJson . }}
      {{- end }}
      priorityClassName: {{ quote $agent.priorityClassName }}
      tolerations: {{ toJson $agent.tolerations }}
      {{- include "wattle.pullSecrets" . | nindent 6 }}
      containers:
        - name: power-node-agent
          {{- include "wattle.image" . | nindent 10 }}
          command: [/nodeagent]
          args:
            {{- include "wattle.daemonArgs" . | nindent 12 }}
            - --host-root=/host
            - --originals={{ $agent.originals }}
            - --metrics-token-file=/metrics-token/token
            {{- if $agent.allowMsr }}
            - --allow-msr
            {{- end }}
            {{- with $node.runtime }}
            - {{ print "--remote-runtime-endpoint=unix:///host/cri/" (base .) | quote }}
            {{- end }}
            {{- with $node.nri }}
            - {{ print "--nri-socket=/host/nri/" (base .) | quote }}
            {{- end }}
            {{- range $node.files }}
            - {{ print .flag "=" .path | quote }}
            {{- end }}
            {{- with $agent.kubeletReadOnlyPort }}
            - --kubelet-read-only-port={{ . }}
            {{- end }}
            {{- if $agent.advisors }}
            - --cpu-resource-plugin-advisor
            {{- end }}
            {{- range $agent.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: metrics, containerPort: 10001}
          {{- include "wattle.probes" . | nindent 10 }}
          resources: {{ toJson $agent.resources }}
          securityContext:
            {{- include "wattle.overlay" (list (include "wattle.agentSecurity" .) $agent.securityContext) | nindent 12 }}
          volumeMounts:
            # Not at /sys, which the container runtime protects by path.
            {{- range include "wattle.sysMounts" . | fromYamlArray }}
            - {name: {{ base .path }}, mountPath: /host/sys/{{ .path }}{{ if not .writable }}, readOnly: true{{ end }}}
            {{- end }}
            - {name: pod-resources, mountPath: /host/var/lib/kubelet/pod-resources, readOnly: true}
            - {name: cgroup, mountPath: /host/sys/fs/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: stat, mountPath: /host/proc/stat, readOnly: true}
            - {name: meminfo, mountPath: /host/proc/meminfo, readOnly: true}
            - {name: telemetry, mountPath: /host/var/lib/power-node-agent/pods, readOnly: true}
            - {name: run, mountPath: /run/wattle}
            - {name: state, mountPath: /var/lib/wattle}
            - {name: metrics-token, mountPath: /metrics-token, readOnly: true}
            {{- if $agent.advisors }}
            - {name: advisor, mountPath: /host/var/lib/katalyst/qrm_advisor}
            - {name: plugins, mountPath: /host/var/lib/katalyst/plugin-socks, readOnly: true}
            {{- end }}
            {{- if $agent.allowMsr }}
            - {name: msr, mountPath: /host/dev/cpu}
            - {name: cpuinfo, mountPath: /host/proc/cpuinfo, readOnly: true}
            {{- end }}
            {{- range $index, $file := $node.files }}
            - {name: kubelet-{{ $index }}, mountPath: {{ print "/host" $file.path | quote }}, readOnly: true}
            {{- end }}
            {{- if $node.runtime }}
            # The directory, since the runtime makes its socket anew. Other containers' mounts are
            # below it, and must be free to go.
            - {name: cri, mountPath: /host/cri, readOnly: true, mountPropagation: HostToContainer}
            {{- end }}
            {{- if $node.nri }}
            - {name: nri, mountPath: /host/nri, readOnly: true}
            {{- end }}
      volumes:
        # While the Secret is missing, no scrape gets the series that name pods. Only root may read it.
        - name: metrics-token
          secret: {secretName: {{ include "wattle.metricsSecret" . }}, optional: true, defaultMode: 256}
        {{- range $index, $file := $node.files }}
        - name: kubelet-{{ $index }}
          hostPath: {path: {{ quote $file.path }}, type: {{ $file.type }}}
        {{- end }}
        {{- with $node.runtime }}
        - name: cri
          hostPath: {path: {{ dir . | quote }}, type: Directory}
        {{- end }}
        {{- with $node.nri }}
        # A runtime with NRI off has no such directory, and the agent must start there too.
        - name: nri
          hostPath: {path: {{ dir . | quote }}, type: DirectoryOrCreate}
        {{- end }}
        {{- range include "wattle.sysMounts" . | fromYamlArray }}
        - name: {{ base .path }}
          hostPath: {path: {{ print $agent.hostPaths.sys "/" .path | quote }}, type: {{ .type | default "Directory" }}}
        {{- end }}
        {{- with $agent.hostPaths }}
        - name: pod-resources
          hostPath: {path: {{ print $node.root "/pod-resources" | quote }}, type: Directory}
        - name: cgroup
          hostPath: {path: {{ print .sys "/fs/cgroup" | quote }}, type: Directory}
        - name: stat
          hostPath: {path: {{ print .proc "/stat" | quote }}, type: File}
        - name: meminfo
          hostPath: {path: {{ print .proc "/meminfo" | quote }}, type: File}
        - name: telemetry
          hostPath: {path: {{ .telemetry | default "/var/lib/power-node-agent/pods" | quote }}, type: DirectoryOrCreate}
        - name: run
          hostPath: {path: {{ quote .run }}, type: DirectoryOrCreate}
        - name: state
          hostPath: {path: {{ quote .state }}, type: DirectoryOrCreate}
        {{- if $agent.advisors }}
        {{- $katalyst := .katalyst | default "/var/lib/katalyst" }}
        - name: advisor
          hostPath: {path: {{ print $katalyst "/qrm_advisor" | quote }}, type: DirectoryOrCreate}
        - name: plugins
          hostPath: {path: {{ print $katalyst "/plugin-socks" | quote }}, type: DirectoryOrCreate}
        {{- end }}
        {{- if $agent.allowMsr }}
        - name: msr
          hostPath: {path: {{ print .dev "/cpu" | quote }}, type: Directory}
        - name: cpuinfo
          hostPath: {path: {{ print .proc "/cpuinfo" | quote }}, type: File}
        {{- end }}
        {{- end }}
{{- end }}
